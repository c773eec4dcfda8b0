"""The one walk over a tree of files, with the rules that leave things out."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Input
from loadstone._parsers.credentials import secret_by_name
from loadstone._sources.files import exports, maildir
from loadstone._sources.files.gitignore import IgnoreRule, ignoring
from loadstone._sources.files.installed import is_installed
from loadstone._sources.globs import Glob
from loadstone._sources.patterns import Patterns, name_rule
from loadstone._wording import printable

_EVICTED = re.compile(r"\..+\.icloud", re.DOTALL)
_BRING_BACK = "To load it, name it in --include or as a source."


class Folder(NamedTuple):
    # In the order of the walk. Going through them may raise why the listing broke off.
    names: Iterable[str]
    # As many of them as can be known beforehand.
    holds: Collection[str]


class Tree(Protocol):
    """A path has "/" between its names. A folder's prefix is its path and a "/", or "" for the root."""

    # The names that lead to the root, from as far up as its ignore rules may come.
    above: tuple[str, ...]

    def key(self, path: str) -> str:
        """The path's name in the ledger."""

    def folder(self, prefix: str) -> Folder:
        """What a folder holds, or raise why that is not known."""

    def examine(self, path: str) -> Input | None:
        """A file as an input, or None for a folder. Anything else raises its problem."""

    def ignore_rules(self, prefix: str, holds: Collection[str]) -> list[IgnoreRule]:
        """Those that begin to apply in the root, or in a folder that holds a .gitignore or a .git."""


def walk(
    tree: Tree, patterns: Patterns, *, hidden: bool, only: Collection[str] | None = None
) -> Iterator[Input]:
    """Depth first and by name, with no recursion. A folder that is not entered is one input.

    `only` has the paths to look at, with the folders above them.
    """
    names, holds = tree.folder(start := patterns.start)
    lifted = ("installed",) if is_installed("".join(tree.above[-1:]), holds) else ()
    rules = _Rules(tree.ignore_rules(start, holds), patterns.naming, lifted)
    stack = [(start, iter(names), rules.entering(start, "".join(tree.above[-1:]), holds))]
    while stack:
        prefix, remaining, rules = stack[-1]
        for path in (prefix + name for name in remaining if only is None or prefix + name in only):
            try:
                found = _look_at(tree, path, patterns, rules, hidden)
            except Problem as problem:
                found = Input(tree.key(path), problem=problem)
            if not isinstance(found, Input):
                stack.append((path + "/", *found))
                break
            yield found
        else:
            stack.pop()


def as_named(item: Input) -> Input:
    """The user asked for this very file, which then reads differently if it holds credentials."""
    return replace(item, version=item.version and [item.version, "named"], data=item.data | {"named": True})


@dataclass(frozen=True)
class _Rules:
    """What a folder hands down."""

    ignores: Sequence[IgnoreRule]
    # The patterns of --include that may still bring something back.
    includes: Sequence[Glob]
    # The reasons that they have overruled here, and the problem of whatever else the folder holds.
    lifted: tuple[str, ...] = ()
    rest: Problem | None = None
    holds: Collection[str] = ()
    is_maildir: bool = False
    # The rule of each export that it lies in, with the prefix of that export's top.
    within: tuple[tuple[exports.Rule, str], ...] = ()

    def entering(self, prefix: str, name: str, holds: Collection[str]) -> "_Rules":
        rule = exports.rule_for(name, holds)
        within = (*self.within, (rule, prefix)) if rule else self.within
        return replace(self, holds=holds, is_maildir=maildir.is_maildir(holds), within=within)

    def bookkeeping(self, path: str) -> Problem | None:
        if not (self.is_maildir or self.within):
            return None
        if self.is_maildir:
            return maildir.bookkeeping(path.rpartition("/")[2])
        found = (rule(path.removeprefix(top).split("/"), self.holds) for rule, top in self.within)
        return next(filter(None, found), None)

    def overruled(self, problem: Problem, is_named_by: Callable[[list[str]], bool]) -> "_Rules":
        """Raises the problem, unless the words of an include name what it is about."""
        if not (includes := [glob for glob in self.includes if is_named_by(glob.words)]):
            raise problem
        return replace(self, includes=includes, lifted=(*self.lifted, problem.reason), rest=problem)

    def check(self, names: Sequence[str], is_folder: bool) -> None:
        if self.rest and not any(glob.reaches(names, is_folder) for glob in self.includes):
            raise Skipped(self.rest.reason, self.rest.detail)


def _look_at(
    tree: Tree, path: str, patterns: Patterns, rules: _Rules, hidden: bool
) -> Input | tuple[Iterator[str], _Rules]:
    """A file's input, or a folder's names and rules."""
    names = path.split("/")
    name = names[-1]
    if _EVICTED.fullmatch(name) and not patterns.refusal(real := _evicted(path)):
        detail = "iCloud has moved it off this disk. Choose Download Now in the Finder."
        return Input(tree.key(real), problem=Failed("shortcut", detail))
    if problem := rules.bookkeeping(path):
        rules = rules.overruled(problem, lambda words: name in words)
    if (problem := name_rule(name, hidden)) and not (rules.is_maildir and _is_mail_folder(tree, path)):
        rules = rules.overruled(problem, lambda words: name in words)
        rules.check(names, is_folder=True)
    if problem := patterns.excludes(path):
        raise problem
    try:
        item = tree.examine(path)
    except Problem:  # such as a broken link, which is no matter if it is ignored
        _past_ignores(rules, tree, names, is_folder=False).check(names, is_folder=False)
        raise
    if problem := patterns.leaves_out(path) if item else patterns.excludes(path + "/"):
        raise problem
    rules = _past_ignores(rules, tree, names, is_folder=not item)
    if item and (problem := secret_by_name(name)):
        rules = rules.overruled(problem, lambda words: any(map(secret_by_name, words)))
    rules.check(names, is_folder=not item)
    if item:
        item = maildir.as_message(item, path) or item
        return as_named(item) if "secret" in rules.lifted or patterns.names(path) else item
    within, holds = tree.folder(path + "/")
    if "installed" not in rules.lifted and is_installed(name, holds):
        problem = Skipped("installed", f"It holds installed packages. {_BRING_BACK}")
        rules = rules.overruled(problem, lambda words: name in words)
        rules.check(names, is_folder=True)
    if ".git" in holds or ".gitignore" in holds:
        outer = () if ".git" in holds else rules.ignores
        rules = replace(rules, ignores=[*outer, *tree.ignore_rules(path + "/", holds)])
    return iter(within), rules.entering(path + "/", name, holds)


def _is_mail_folder(tree: Tree, path: str) -> bool:
    """In a Maildir each has a dot before its name."""
    if maildir.is_discarded(path.rpartition("/")[2]) or tree.examine(path):
        return False
    return maildir.is_maildir(tree.folder(path + "/").holds)


def _past_ignores(rules: _Rules, tree: Tree, names: list[str], is_folder: bool) -> _Rules:
    if not rules.ignores or "ignored" in rules.lifted:
        return rules
    if not (rule := ignoring(rules.ignores, [*tree.above, *names], is_folder)):
        return rules
    problem = Skipped("ignored", f'It matches "{printable(rule.line)}" in {rule.origin}. {_BRING_BACK}')
    return rules.overruled(problem, lambda words: names[-1] in words or rule.is_named_by(words, tree.above))


def _evicted(path: str) -> str:
    """iCloud leaves ".a.pdf.icloud" in the place of "a.pdf", which is not to be taken for deleted."""
    folder, slash, name = path.rpartition("/")
    return folder + slash + name[1:].removesuffix(".icloud")
