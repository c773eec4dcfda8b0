"""A PDF's own objects and streams, for the little that PDFium does not tell."""

import base64
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

_REFERENCE = re.compile(rb"(\d+) 0 R")
_LENGTH = re.compile(rb"/Length (\d+)")
_FILTERS = re.compile(rb"/Filter\s*(\[[^]]*+\]|/\w*+)")
# Too rare to be worth a decoder, so their streams are taken to be sound.
_RARE = re.compile(rb"/(?:LZW|RunLength|RL|ASCIIHex|AHx|Brotli|Crypt|Predictor|Filter \d)")
# What a compressor writes when it is flushed. Some programs never close it.
_FLUSHED = b"\0\0\xff\xff"
# In bytes. No more of a stream is unpacked or checked.
_LONGEST_CONTENT = 64_000_000
_BRACKET = re.compile(rb"\((?:\\.|[^\\)])*+\)|<\w*+>|<<|>>", re.DOTALL)
_PACKED = re.compile(rb"/ObjStm\b.{0,300}?stream(?:\r\n?|\n)", re.DOTALL)


class SavedPdf:
    """PDFium gives no page's streams. But a copy that it saves has them unlocked, and in a regular form."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        start = int(data[data.rindex(b"startxref") :].split()[1])
        table, _, trailer = data[start:].partition(b"trailer")
        self._places = _places(table)
        self.catalog = self.entry(b"Root", trailer)
        self.pages = list(self._leaves())

    def content(self, number: int) -> bytes:
        head, found, rest = self.object(number).partition(b">>stream\r\n")
        if not found:
            raise ValueError("no stream")
        return decoded(head, rest[: int(length[1])] if (length := _LENGTH.search(head)) else b"")

    def _leaves(self) -> Iterator[bytes]:
        pending = self.referred(b"Pages", self.catalog)
        branches = set()
        while pending:
            if b"/Kids" not in (node := self.object(number := pending.pop())):
                yield node
            elif number not in branches:
                branches.add(number)
                pending += reversed(self.referred(b"Kids", node))

    def entry(self, key: bytes, body: bytes) -> bytes:
        """The dictionary that an entry refers to or holds."""
        value = re.search(rb"/%s ?(?:<<|(\d+) 0 R)" % key, body)
        if not value:
            return b""
        return self.object(int(value[1])) if value[1] else _dictionary(body, value.end())

    def referred(self, key: bytes, body: bytes) -> list[int]:
        """The objects that an entry names: one, an array of them, or an array that is itself an object."""
        value = re.search(rb"/%s ?(?:\[[^]]*+\]|(\d+) 0 R)" % key, body)
        if value and value[1] and (array := re.match(rb"\d+ 0 obj\s*\[[^]]*+", self.object(int(value[1])))):
            value = array
        return list(map(int, _REFERENCE.findall(value[0]))) if value else []

    def object(self, number: int) -> bytes:
        return self._data[self._places.get(number, slice(0))]


def _dictionary(body: bytes, start: int) -> bytes:
    """The one that opens just before a place."""
    depth = 1
    for bracket in _BRACKET.finditer(body, start):
        if not (depth := depth + (bracket[0] == b"<<") - (bracket[0] == b">>")):
            return body[start : bracket.start()]
    return b""


def _places(table: bytes) -> dict[int, slice]:
    """Where each object lies. In the table, the entries for a run of numbers follow the first of them."""
    numbers, number = {}, 0
    for first, _, *state in map(bytes.split, table.splitlines()[1:]):
        if state == [b"n"]:
            numbers[int(first)] = number
        number = number + 1 if state else int(first)
    starts = sorted(numbers)
    return {numbers[start]: slice(start, end) for start, end in zip(starts, [*starts[1:], None], strict=True)}


def packed_objects(data: bytes) -> Iterator[bytes]:
    """The object streams of a file as it came, unpacked."""
    end = 0
    while (start := _PACKED.search(data, end)) and (end := data.find(b"endstream", start.end())) > 0:
        with suppress(ValueError, zlib.error):
            yield _inflated(data[start.end() : end])


def decoded(head: bytes, data: bytes) -> bytes:
    if _RARE.search(head):
        return b""
    for name in re.findall(rb"\w+", filters[1]) if (filters := _FILTERS.search(head)) else ():
        if name in (b"ASCII85Decode", b"A85"):
            data = base64.a85decode(data.partition(b"~")[0])
        elif name in (b"FlateDecode", b"Fl"):
            data = _inflated(data) if data.strip() else b""
        else:
            raise ValueError("no such filter")
    return data


def _inflated(data: bytes) -> bytes:
    """Sound files may lack the checksum at the end, but one that is there must be right."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    content = inflater.decompress(data[2:], _LONGEST_CONTENT)
    if len(content) == _LONGEST_CONTENT:
        return b""
    if not inflater.eof and not data.rstrip(b"\r\n").endswith(_FLUSHED):
        raise ValueError("cut short")
    checksum = inflater.unused_data.rstrip(b"\r\n")[:4]
    if any(checksum) and not zlib.adler32(content).to_bytes(4).startswith(checksum):
        raise ValueError("changed")
    return content
