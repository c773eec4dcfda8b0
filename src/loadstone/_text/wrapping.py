"""Joins the lines of a paragraph, and the words that were hyphenated between them."""

import re
from collections import Counter

_WORD = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"\b([^\W\d_]+)[-‐](?=([^\W\d_]+))")
_BREAK = re.compile(r"\b([^\W\d_]+)[-‐]\n([^\W\d_]+)")
_BREAK_IN_CELL = re.compile(r"\b([^\W\d_]+)[-‐] ([^\W\d_]+)")
# Chinese, Japanese and Thai are written without spaces.
_UNSPACED = "[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_SEAMLESS = re.compile(rf"(?<={_UNSPACED})\n(?={_UNSPACED})|(?<=\w[-‐–—])\n")


class LineJoiner:
    """Tells by a file's own words whether a hyphen belongs to a word or only broke it."""

    def __init__(self, text: str) -> None:
        text = text.lower()
        self._broken = set(_BREAK.findall(text))
        self._words = Counter(_WORD.findall(_BREAK.sub(" ", text)))
        self._compounds = Counter(_COMPOUND.findall(text))

    def unwrap(self, lines: list[str]) -> str:
        text = _BREAK.sub(self._join, "\n".join(lines))
        return _SEAMLESS.sub("", text).replace("\n", " ")

    def mend(self, cell: str) -> str:
        """Rejoin words in a table's cell, where the line breaks have already become spaces."""
        return _BREAK_IN_CELL.sub(
            lambda match: self._join(match) if self._is_break(match) else match[0], cell
        )

    def _is_break(self, match: re.Match[str]) -> bool:
        head, tail = match[1].lower(), match[2].lower()
        return (head, tail) in self._broken or head + tail in self._words

    def _join(self, match: re.Match[str]) -> str:
        head, tail = match[1].lower(), match[2].lower()
        whole, hyphenated = self._words[head + tail], self._compounds[head, tail]
        if whole or hyphenated:
            keep = hyphenated > whole
        else:
            keep = self._are_two_words(head, tail) or match[1][-1].isupper() != match[2][0].isupper()
        return match[1] + ("-" if keep else "") + match[2]

    def _are_two_words(self, head: str, tail: str) -> bool:
        if len(head) < 3 or len(tail) < 4:
            return False
        return tail in self._words and (head in self._words or (len(head) > 3 and len(tail) > 7))
