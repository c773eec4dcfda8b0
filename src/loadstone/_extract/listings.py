"""Code blocks: their language, without line numbers."""

from __future__ import annotations

import re
from itertools import islice

from turbohtml import Element

_LINE_NUMBERS = (
    ".linenos, .lineno, .linenodiv, .line-number, .line-numbers-rows, .linenumber, .lnt, .ln, .gutter, "
    ".rouge-gutter, .hljs-ln-numbers, .react-syntax-highlighter-line-number"
)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([\w+#.-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "txt", "wrapper", "container"})


def tidy_listings(root: Element) -> None:
    for listing in root.select("pre"):
        listing.remove(_LINE_NUMBERS)
        code = listing.select_one("code")
        language = _language([*([code] if code else []), listing, *islice(listing.ancestors, 2)])
        for element in filter(None, (listing, code)):
            element.attrs["class"] = f"language-{language}" if language else ""
    for cell in root.select(f"td:is({_LINE_NUMBERS})"):
        cell.decompose()


def _language(candidates: list[object]) -> str:
    for element in candidates:
        if isinstance(element, Element):
            match = _LANGUAGE.search(element.attr("class") or "")
            name = element.attr("data-language") or element.attr("data-lang") or (match[1] if match else "")
            if _LANGUAGE_NAME.fullmatch(name) and name not in _NO_LANGUAGE:
                return name
    return ""
