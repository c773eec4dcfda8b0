"""The one walk over a tree of files, with the rules that leave things out."""

from collections.abc import Iterator
from typing import Protocol

from loadstone._errors import Problem
from loadstone._model import Input
from loadstone._sources.patterns import Patterns, name_rule


class Tree(Protocol):
    """A path lies below the root, which is "", and has "/" between its names."""

    def key(self, path: str) -> str:
        """The path's name in the ledger."""

    def names(self, folder: str) -> list[str]:
        """What a folder holds, or raise why that is not known."""

    def examine(self, path: str) -> Input | None:
        """A file as an input, or None for a folder. Anything else raises its problem."""


def walk(tree: Tree, patterns: Patterns, *, hidden: bool) -> Iterator[Input]:
    """Depth first and by name, with no recursion. A folder that is not entered is one input."""
    stack = [("", iter(sorted(tree.names(""))))]
    while stack:
        prefix, names = stack[-1]
        for name in names:
            path = prefix + name
            try:
                if problem := name_rule(name, hidden) or patterns.excludes(path):
                    raise problem
                item = tree.examine(path)
                if problem := patterns.leaves_out(path) if item else patterns.excludes(path + "/"):
                    raise problem
                if not item:
                    stack.append((path + "/", iter(sorted(tree.names(path)))))
                    break
            except Problem as problem:
                item = Input(tree.key(path), problem=problem)
            yield item
        else:
            stack.pop()
