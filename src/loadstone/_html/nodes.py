"""Ways from an element to its neighbours, and the words that it is named by."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import cast

from turbohtml import Element, Node

from loadstone._html.visible import has_text
from loadstone._regex import lazy_regex

# How many neighbours without text to look past.
_MAX_BLANKS = 8
_MAX_NAME = 500
_NAME_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNWRITTEN = ("script", "style", "template")


class ClassNames:
    """All the class names within an element, to spare it the costly tests for those that it lacks."""

    def __init__(self, root: Element) -> None:
        self.text = " ".join(set(cast("list[str]", root.xpath("descendant::*/@class")))).lower()

    def selector(self, parts: str, others: str) -> str:
        """Matches the elements with any of these words within a class, and the others."""
        return ", ".join([*(f"[class*={part} i]" for part in parts.split() if part in self.text), others])


def children(element: Node) -> list[Element]:
    return [child for child in element if isinstance(child, Element)]


def parents(node: Node, levels: int) -> list[Element]:
    """The nearest first."""
    return [parent for parent in islice(node.ancestors, levels) if isinstance(parent, Element)]


def find(element: Element, selector: str) -> Element | None:
    """The element itself if it matches, or else the first within it that does."""
    return element if element.matches(selector) else element.select_one(selector)


def holders(nodes: Iterable[Node], root: Node) -> set[Node]:
    """The root, and all between it and any of the nodes."""
    found = {root}
    for node in nodes:
        found.update(takewhile(lambda parent: parent not in found, node.ancestors))
    return found


def is_written(node: Node) -> bool:
    """Whether a node has text for a reader."""
    return not (isinstance(node, Element) and node.tag in _UNWRITTEN) and has_text(node)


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


def class_of(element: Element) -> str:
    return (element.attr("class") or "")[:_MAX_NAME]


def class_words(element: Element) -> set[str]:
    return set(_words(class_of(element)))


# A page has few names, and uses each many times.
@lru_cache(maxsize=2048)
def _words(name: str) -> tuple[str, ...]:
    return tuple(map(str.lower, _NAME_WORD.findall(name)))
