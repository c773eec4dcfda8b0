"""Joins the lines of a paragraph, and the words and addresses that were broken between them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+")
_COMPOUND = re.compile(r"\b([^\W\d_]+)[-‐](?=([^\W\d_]+))")
_BREAK = re.compile(r"\b([^\W\d_]+)[-‐]\n([^\W\d_]+)")
_BREAK_IN_CELL = re.compile(r"\b([^\W\d_]+)[-‐] ([^\W\d_]+)")
# Chinese, Japanese and Thai are written without spaces.
_UNSPACED = "[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_SEAMLESS = re.compile(rf"(?<={_UNSPACED})\n(?={_UNSPACED})|(?<=\w[-‐‑‒–—])\n")

_URL = re.compile(r"(?:://|\bwww\.|\b10\.\d{4,9}/).*|\b(?:https?|ftp):/?$")
# An e-mail address, a path from a root, a domain or a file's name.
_OTHER_ADDRESS = re.compile(
    r"\w@\w|^[(\[\"'“‘]?(?:~|\.{0,2})/[\w.]|\w:\\|\\\\\w|[^\W\d]{2}\.[a-z]{2,4}(?![^\W_]|\.\w\.)"
)
_NEW_ADDRESS = re.compile(r"\W?(?:\w+://|www\.|doi:)|[^/]*@|[(\[]")
# No sentence ends on these, and no word looks like that.
_OPEN_END = re.compile(r"(?:[_=?&#%~+]|(?:https?|ftp):/{0,2}|\bwww\.)$")
_REST_OF_URL = re.compile(r"(?!and/or)\S*(?:[/=_%#?&]\w|\w/|\w\.[a-z]{2})")
_HALF_AN_EMAIL = re.compile(r"\w@(?:[\w-]+\.)?$")
_MAY_HOLD_ADDRESS = re.compile(r"://|www\.|@|\w[-‐] ")
_LONGEST_ADDRESS = 500


def bare_address(address: str) -> str:
    """An address as people print it: with no scheme, and no punctuation around it."""
    return re.sub(r"^\W*(?:https?://|mailto:|tel:)?(?:www\.)?", "", address.lower()).rstrip("/.,;:)]>")


class LineJoiner:
    """Tells by a file's own words whether a hyphen belongs to a word or only broke it."""

    def __init__(self, text: str, addresses: Iterable[str] = ()) -> None:
        """`addresses` are those that the file's links lead to."""
        self._addresses = sorted(map(bare_address, addresses))
        text = text.lower()
        self._broken = set(_BREAK.findall(text))
        self._words = Counter(_WORD.findall(_BREAK.sub(" ", text)))
        self._compounds = Counter(_COMPOUND.findall(text))

    def unwrap(self, lines: list[str]) -> str:
        text = _BREAK.sub(self._join, self._with_whole_addresses(lines, "\n"))
        return _SEAMLESS.sub("", text).replace("\n", " ")

    def mend(self, cell: str) -> str:
        """Rejoin words in a table's cell, where the line breaks have already become spaces."""
        cell = self._with_whole_addresses(cell.split(" "), " ") if _MAY_HOLD_ADDRESS.search(cell) else cell
        return _BREAK_IN_CELL.sub(
            lambda match: self._join(match) if self._is_break(match) else match[0], cell
        )

    def _with_whole_addresses(self, lines: list[str], separator: str) -> str:
        pieces, head = lines[:1], ""
        for above, below in pairwise(lines):
            head = (head + above).rpartition(" ")[2][-_LONGEST_ADDRESS:]
            if not self._is_one_address(head, below.partition(" ")[0][:_LONGEST_ADDRESS]):
                head = ""
            pieces += ("" if head else separator, below)
        return "".join(pieces)

    def _is_one_address(self, head: str, tail: str) -> bool:
        """Whether the end of a line and the start of the next are parts of a URL, a path or the like."""
        if head.endswith(("-", "‐")):
            return bool(_URL.search(head) or _OTHER_ADDRESS.search(head + tail))
        if _HALF_AN_EMAIL.search(head):
            return tail[:1].islower()
        if not _URL.search(head) or _NEW_ADDRESS.match(tail):
            return False
        if _OPEN_END.search(head) or self._linked(head + tail):
            return any(map(str.isalnum, tail))
        if self._linked(head) == bare_address(head):
            return False
        return head[-1] not in ",;)]>" and bool(_REST_OF_URL.match(tail))

    def _linked(self, start: str) -> str:
        """The first of the links' addresses that begins so."""
        at = bisect_left(self._addresses, bare := bare_address(start))
        return next((address for address in self._addresses[at : at + 1] if address.startswith(bare)), "")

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
