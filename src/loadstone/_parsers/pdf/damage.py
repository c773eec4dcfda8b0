"""Telling a page whose content is destroyed from a blank one. To PDFium both are blank."""

import base64
import re
import zlib
from collections.abc import Iterator

_REFERENCE = re.compile(rb"(\d+) 0 R")
_LENGTH = re.compile(rb"/Length (\d+)")
_FILTERS = re.compile(rb"/Filter ?(\[[^]]*+\]|/\w*+)")
# Too rare to be worth a decoder, so their streams are taken to be sound.
_RARE = re.compile(rb"/(?:LZW|RunLength|RL|ASCIIHex|AHx|Brotli|Crypt|Predictor|Filter \d)")
# Strings, comments and inline pictures may hold any bytes. Operators and their numbers are ASCII.
_FREE_FORM = re.compile(rb"\((?:\\.|[^\\)])*+\)|%[^\r\n]*+|/[^\s/(<\[]*+|\bID\s.*?EI\b", re.DOTALL)
_NOT_TEXT = re.compile(rb"[^\0\t\n\f\r -~]")


class SavedPdf:
    """PDFium gives no page's streams. But a copy that it saves has them unlocked, and in a regular form."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        start = int(data[data.rindex(b"startxref") :].split()[1])
        table, _, trailer = data[start:].partition(b"trailer")
        self._places = _places(table)
        self.pages = list(self._leaves(self._referred(b"Root", trailer)))

    def is_destroyed(self, page: bytes) -> bool:
        """Whether a page's content is gone, cannot be decoded, or is no content."""
        return not _is_content([self._object(number) for number in self._referred(b"Contents", page)])

    def _leaves(self, roots: list[int]) -> Iterator[bytes]:
        pending = [tree for root in roots for tree in self._referred(b"Pages", self._object(root))]
        branches = set()
        while pending:
            if b"/Kids" not in (node := self._object(number := pending.pop())):
                yield node
            elif number not in branches:
                branches.add(number)
                pending += reversed(self._referred(b"Kids", node))

    def _referred(self, key: bytes, body: bytes) -> list[int]:
        """The objects that an entry names: one, an array of them, or an array that is itself an object."""
        value = re.search(rb"/%s ?(?:\[[^]]*+\]|(\d+) 0 R)" % key, body)
        if value and value[1] and (array := re.match(rb"\d+ 0 obj\s*\[[^]]*+", self._object(int(value[1])))):
            value = array
        return list(map(int, _REFERENCE.findall(value[0]))) if value else []

    def _object(self, number: int) -> bytes:
        return self._data[self._places.get(number, slice(0))]


def _places(table: bytes) -> dict[int, slice]:
    """Where each object lies. In the table, the entries for a run of numbers follow the first of them."""
    numbers, number = {}, 0
    for first, _, *state in map(bytes.split, table.splitlines()[1:]):
        if state == [b"n"]:
            numbers[int(first)] = number
        number = number + 1 if state else int(first)
    starts = sorted(numbers)
    return {numbers[start]: slice(start, end) for start, end in zip(starts, [*starts[1:], None], strict=True)}


def _is_content(streams: list[bytes]) -> bool:
    try:
        content = b"\n".join(map(_decoded, streams))
    except (ValueError, zlib.error):
        return False
    return not _NOT_TEXT.search(_FREE_FORM.sub(b"", content))


def _decoded(stream: bytes) -> bytes:
    head, found, rest = stream.partition(b">>stream\r\n")
    if not found:
        raise ValueError("no stream")
    if _RARE.search(head):
        return b""
    data = rest[: int(length[1])] if (length := _LENGTH.search(head)) else b""
    for name in re.findall(rb"\w+", filters[1]) if (filters := _FILTERS.search(head)) else ():
        if name in (b"ASCII85Decode", b"A85"):
            data = base64.a85decode(data.partition(b"~")[0])
        elif name in (b"FlateDecode", b"Fl"):
            data = zlib.decompress(data) if data.strip() else b""
        else:
            raise ValueError("no such filter")
    return data
