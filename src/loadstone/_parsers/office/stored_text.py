"""The second reading of an XML part: its text as stored, found by a pattern that builds no tree."""

import html
import re
from functools import cache

from loadstone._parsers.lost_text import Passage
from loadstone._text.symbols import SYMBOL_CODES

_PREFIX, _ATTRIBUTES = r"(?:[\w.-]++:)?+", r"(?:\s[^<>]*+)?"
_ENCODING = re.compile(rb"""<\?xml[^<>]*?encoding=["']((?:iso-8859|windows)-\d++)""", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# A fallback repeats the choice before it.
_FALLBACK = re.compile(rf"<{_PREFIX}Fallback{_ATTRIBUTES}(?<!/)>|(</{_PREFIX}Fallback\s*+>)")


def stored_text(
    xml: bytes, texts: str = "t", breaks: str = "br|cr|tab|ptab|noBreakHyphen|sym"
) -> list[Passage]:
    """The text of each paragraph of a part of an Office file. The arguments are patterns of tags."""
    passages: list[list[str]] = [[]]
    # A text box's paragraphs stand within the one that anchors it, perhaps in the middle of a word.
    enclosing = passages[:]
    for text, mark in _pattern(texts, breaks).findall(_without_asides(_decoded(xml))):
        if text:
            enclosing[-1] += SYMBOL_CODES.split(html.unescape(text).replace("\xad", ""))
        elif mark == "p":
            passages.append([])
            enclosing.append(passages[-1])
        elif mark:
            enclosing[-1].append(" ")
        elif len(enclosing) > 1:
            enclosing.pop()
    return list(filter(None, passages))


def _decoded(xml: bytes) -> str:
    declared = _ENCODING.match(xml)
    return xml.decode(
        "utf-16" if b"\0" in xml[:4] else declared[1].decode() if declared else "utf-8", "replace"
    )


@cache
def _pattern(texts: str, breaks: str) -> re.Pattern[str]:
    """A text, or the name of a break or of a paragraph that begins, or neither for one that ends."""
    return re.compile(
        rf"<(?:/{_PREFIX}p>|{_PREFIX}(?:(?:{texts}){_ATTRIBUTES}(?<!/)>([^<]++)"
        rf"|((?:{breaks})(?=[\s/>])|p(?={_ATTRIBUTES}(?<!/)>))))"
    )


def _without_asides(markup: str) -> str:
    markup = _COMMENT.sub("", markup) if "<!--" in markup else markup
    if "Fallback" not in markup:
        return markup
    kept, start, depth = [], 0, 0
    for tag in _FALLBACK.finditer(markup):
        if not depth:
            kept.append(markup[start : tag.start()])
        start, depth = tag.end(), max(depth + (-1 if tag[1] else 1), 0)
    return "".join(kept) + ("" if depth else markup[start:])
