"""The second reading of an XML part: its text as stored, found by a pattern that builds no tree."""

import html
import re
from functools import cache

from loadstone._parsers.lost_text import Passage

_PREFIX = r"(?:[\w.-]++:)?"
# A fallback repeats the choice before it.
_FALLBACK = re.compile(rf"<{_PREFIX}Fallback(?:\s[^<>]*+)?(?<!/)>|(</{_PREFIX}Fallback\s*+>)")


def stored_text(
    xml: bytes, texts: str = "t", breaks: str = "br|cr|tab|ptab|noBreakHyphen|sym"
) -> list[Passage]:
    """The text of each paragraph of a part of an Office file. The arguments are patterns of tags."""
    markup = xml.decode("utf-16" if b"\0" in xml[:4] else "utf-8", "replace")
    passages: list[Passage] = []
    pieces: list[str] = []
    for text, is_break in _pattern(texts, breaks).findall(_without_fallbacks(markup)):
        if text or is_break:
            pieces.append(html.unescape(text).replace("\xad", "") or " ")
        elif pieces:
            passages.append(pieces)
            pieces = []
    return [*passages, pieces] if pieces else passages


@cache
def _pattern(texts: str, breaks: str) -> re.Pattern[str]:
    return re.compile(
        rf"<(?:/{_PREFIX}p>|{_PREFIX}(?:(?:{texts})(?:\s[^<>]*+)?(?<!/)>([^<]++)|({breaks})[\s/>]|p[\s>]))"
    )


def _without_fallbacks(markup: str) -> str:
    if "Fallback" not in markup:
        return markup
    kept, start, depth = [], 0, 0
    for tag in _FALLBACK.finditer(markup):
        if not depth:
            kept.append(markup[start : tag.start()])
        start, depth = tag.end(), max(depth + (-1 if tag[1] else 1), 0)
    return "".join(kept) + ("" if depth else markup[start:])
