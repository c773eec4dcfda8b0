"""Ways from an element to its neighbours, and the words that it is named by."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, takewhile

from turbohtml import Element, Node, Text

# How many neighbours without text to look past.
_MAX_BLANKS = 8
_MAX_NAME = 500
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNWRITTEN = ("script", "style", "template")


def children(element: Node) -> list[Element]:
    return [child for child in element if isinstance(child, Element)]


def parents(node: Node, levels: int) -> list[Element]:
    """The nearest first."""
    return [parent for parent in islice(node.ancestors, levels) if isinstance(parent, Element)]


def holders(nodes: Iterable[Node], root: Node) -> set[Node]:
    """The root, and all between it and any of the nodes."""
    found = {root}
    for node in nodes:
        found.update(takewhile(lambda parent: parent not in found, node.ancestors))
    return found


def is_written(node: Node) -> bool:
    """Whether a node has text for a reader."""
    if isinstance(node, Element):
        return node.tag not in _UNWRITTEN and any(node.stripped_strings)
    return isinstance(node, Text) and bool(node.data.strip())


def first_written(siblings: Iterator[Node]) -> Node | None:
    return next(filter(is_written, islice(siblings, _MAX_BLANKS)), None)


def short_text(node: Node, limit: int) -> str:
    """A node's text on one line, or "" if that is longer than the limit. A long text is not read."""
    size = 0
    for text in node.stripped_strings:
        size += len(text)
        if size > limit:
            return ""
    return " ".join(node.text.split())


def name_words(name: str) -> tuple[str, ...]:
    """The words of "codeLine" or "code-line"."""
    return _words(name[:_MAX_NAME])


def class_words(element: Element) -> set[str]:
    return set(name_words(element.attr("class") or ""))


# A page has few names, and uses each many times.
@lru_cache(maxsize=2048)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _NAME_WORD.findall(name))
