"""Code blocks: their language, without line numbers."""

from __future__ import annotations

import re
from itertools import islice

from turbohtml import Element, Node

from loadstone._html.visible import has_text

_LINE_NUMBERS = (
    ":is(span, td, div, a)[class]:is(.linenos, .lineno, .line-number, .linenumber, .lnt, .ln, .gutter, "
    ".rouge-gutter, .hljs-ln-numbers)"
)
_COUNTING = "0123456789.: \t\n"
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([\w+#.-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "txt", "wrapper", "container"})


def tidy_listings(listings: list[Element]) -> None:
    for listing in listings:
        _drop_line_numbers(listing)
        # Markdown has no code block within a code span.
        while outer := listing.closest("code"):
            outer.tag = "div"
        code = listing.select_one("code")
        language = _language([code, listing, *islice(listing.ancestors, 2)])
        if not has_text(listing):
            listing.tag = "div"
        for element in filter(None, (listing, code)):
            element.attrs["class"] = f"language-{language}" if language else ""


def _drop_line_numbers(listing: Element) -> None:
    """They stand within the code, or in a block of their own beside it."""
    text = listing.text
    if not text.strip(_COUNTING) and listing.closest(_LINE_NUMBERS):
        listing.extract()
    elif text.lstrip()[:1].isdigit():
        for numbers in listing.select(_LINE_NUMBERS):
            if not numbers.text.strip(_COUNTING):
                numbers.extract()


def _language(candidates: list[Node | None]) -> str:
    for element in candidates:
        if isinstance(element, Element):
            match = _LANGUAGE.search(element.attr("class") or "")
            name = element.attr("data-language") or element.attr("data-lang") or (match[1] if match else "")
            if _LANGUAGE_NAME.fullmatch(name) and name not in _NO_LANGUAGE:
                return name
    return ""
