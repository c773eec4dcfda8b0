"""The plain rules of style sheets, as far as they bear on what a text says."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from turbohtml import Document, Element

from loadstone._regex import lazy_regex

_COMMENT = lazy_regex(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_BLOCK = lazy_regex(r"([^{}]*+)([{}]|\Z)")
_ON_SCREEN = lazy_regex(r"@media\s++(?:only\s++)?(?:all|screen)\s*+$|@supports\s*+\(", re.IGNORECASE)
_IMPORT = lazy_regex(r"""@import\s++(?:url\(\s*+)?["']?([^"'()\s;]++)["']?\)?\s*+;""")
_DECLARATION = lazy_regex(
    r"(?<![\w-])(display|visibility|vertical-align|position|top|float|text-decoration|font-family|list-style)"
    r"(?:-line|-type)?\s*+:\s*+([^;!]*+)(!)?",
    re.IGNORECASE,
)
_SELECTOR = lazy_regex(r"(?:\([^()]*+\)|\[[^][]*+\]|[^,])++")
# A selector's ids, its classes and the like, and its tags.
_WEIGHED = tuple(map(lazy_regex, (r"#", r"\[[^][]*+\]|[.:]\w", r"(?:^|[\s>+~])[A-Za-z]")))
# Each rule that is applied costs a walk of the page.
MOST_RULES = 2000


class CssRule(NamedTuple):
    # Whether it is important, and how specific.
    weight: tuple[int, ...]
    selector: str
    name: str
    value: str


def own_rules(page: Document) -> list[CssRule]:
    """Those that stand in the page itself."""
    sheets = "".join(sheet.text for sheet in page.select("style:not([media*=print])"))
    return list(rules_of(re.sub("<!--|-->", "", sheets)))


def imports_of(sheet: str) -> list[str]:
    return _IMPORT.findall(_COMMENT.sub("", sheet))


def rules_of(sheet: str) -> Iterator[CssRule]:
    """Less those for print, or for some screens or devices only."""
    return (
        CssRule((bool(important), *(len(kind.findall(selector)) for kind in _WEIGHED)), selector, *declared)
        for selectors, body in _blocks(_COMMENT.sub("", sheet))
        for *declared, important in _declarations(body)
        for selector in (each.strip().replace("epub|", r"epub\:") for each in _SELECTOR.findall(selectors))
    )


def _declarations(body: str) -> list[tuple[str, str, str]]:
    return [(name.lower(), value.strip().lower(), mark) for name, value, mark in _DECLARATION.findall(body)]


def _blocks(sheet: str) -> Iterator[tuple[str, str]]:
    # For each open block: its selectors, or "" if it only groups others, and whether it applies.
    heads: list[tuple[str, bool]] = [("", True)]
    for text, brace in _BLOCK.findall(sheet):
        if brace == "{":
            head = text.rpartition(";")[2].strip()
            is_group = head.startswith("@")
            applies = heads[-1][1] and not heads[-1][0] and (not is_group or bool(_ON_SCREEN.match(head)))
            heads.append(("" if is_group else head, applies))
        elif len(heads) > 1:
            selectors, applies = heads.pop()
            if selectors and applies:
                yield selectors, text


class CssCascade:
    """Settles which rule holds for an element of one page."""

    def __init__(self, body: Element, rules: Sequence[CssRule]) -> None:
        self._body, self._rules = body, sorted(rules[:MOST_RULES], key=lambda rule: rule.weight)
        self._own = [
            (element, name, value)
            for element in body.select("[style]")
            for name, value, _ in _declarations(element.attr("style") or "")
        ]
        self._matches: dict[str, list[Element]] = {}

    def having(self, name: str, is_sought: Callable[[str], object]) -> dict[Element, str]:
        """The elements whose value for a property is one that is sought, with that value."""
        own = {element: value for element, declared, value in self._own if declared == name}
        values: dict[Element, str] = {}
        for rule in (rule for rule in self._rules if rule.name == name):
            if values or is_sought(rule.value):
                values |= dict.fromkeys(self._matched(rule.selector), rule.value)
        return {element: value for element, value in (values | own).items() if is_sought(value)}

    def _matched(self, selector: str) -> list[Element]:
        if selector not in self._matches:
            try:
                self._matches[selector] = self._body.select(selector)
            except (ValueError, RecursionError):  # a reader passes over a rule that it does not know
                self._matches[selector] = []
        return self._matches[selector]
