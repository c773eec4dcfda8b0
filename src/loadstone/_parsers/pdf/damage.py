"""Finds pages whose content is destroyed or breaks off. PDFium gives what it can of them, and no sign."""

import base64
import re
import zlib
from collections.abc import Iterator

_REFERENCE = re.compile(rb"(\d+) 0 R")
_LENGTH = re.compile(rb"/Length (\d+)")
_FILTERS = re.compile(rb"/Filter\s*(\[[^]]*+\]|/\w*+)")
# Too rare to be worth a decoder, so their streams are taken to be sound.
_RARE = re.compile(rb"/(?:LZW|RunLength|RL|ASCIIHex|AHx|Brotli|Crypt|Predictor|Filter \d)")
# Strings, comments and inline pictures may hold any bytes. Operators and their numbers are ASCII.
_FREE_FORM = re.compile(rb"\((?:\\.|[^\\)])*+\)|%[^\r\n]*+|/[^\s/(<\[]*+|\bID\s.*?EI\b", re.DOTALL)
_NOT_TEXT = re.compile(rb"[^\0\t\n\f\r -~]|\0{16}")
_BEGIN_TEXT = re.compile(rb"\bBT[\s/]")
_STREAM_START = re.compile(rb">>\s*stream(?:\r\n?|\n)")
# Pictures, fonts, colour profiles, functions and the file's own tables.
_NO_CONTENT = re.compile(
    rb"/(?:Subtype\s*/(?!Form)|Type\s*/(?!XObject)|Length1|N\s|FunctionType|ShadingType)"
)
_DRAWN_OBJECT = re.compile(rb"/([^\s/]++)\s++Do\b")
# What a compressor writes when it is flushed. Some programs never close it.
_FLUSHED = b"\0\0\xff\xff"
# In bytes. No more of a stream is unpacked or checked.
_LONGEST_CONTENT = 64_000_000
_LARGEST_PALETTE = 1030


def may_be_damaged(data: bytes) -> bool:
    """A quick look at the streams of a file that is not locked, which spares most files a `SavedPdf`."""
    end = 0
    while start := _STREAM_START.search(data, end):
        between = data[end : start.start()]
        head, end = between.rpartition(b"obj")[2], data.find(b"endstream", start.end())
        if end < 0 or bytes(16) in between or between.count(b"endstream") > 1:
            return True
        if not _NO_CONTENT.search(head) and not _looks_whole(head, data[start.end() : end]):
            return True
    return bytes(16) in data[end:].rstrip(b"\0") or data.count(b"endstream", end) > 1


def _looks_whole(head: bytes, data: bytes) -> bool:
    try:
        content = _decoded(head, data)
    except (ValueError, zlib.error):
        return False
    if b"/Fl" in head:  # a checksum vouches for what was compressed
        return not _ends_within_text(content)
    is_palette = len(content) <= _LARGEST_PALETTE and b"BT" not in content
    return is_palette or _is_content(content)


class SavedPdf:
    """PDFium gives no page's streams. But a copy that it saves has them unlocked, and in a regular form."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        start = int(data[data.rindex(b"startxref") :].split()[1])
        table, _, trailer = data[start:].partition(b"trailer")
        self._places = _places(table)
        self.pages = list(self._leaves(self._referred(b"Root", trailer)))

    def is_damaged(self, page: bytes) -> bool:
        """Whether some of a page's content, or of a form that it draws, is gone or is no content."""
        try:
            content = b"\n".join(map(self._content, self._referred(b"Contents", page)))
            forms = [self._content(number) for number in self._forms(page, content)]
        except (ValueError, zlib.error):
            return True
        return not all(map(_is_content, [content, *forms]))

    def _content(self, number: int) -> bytes:
        head, found, rest = self._object(number).partition(b">>stream\r\n")
        if not found:
            raise ValueError("no stream")
        return _decoded(head, rest[: int(length[1])] if (length := _LENGTH.search(head)) else b"")

    def _forms(self, page: bytes, content: bytes) -> Iterator[int]:
        resources = page + b"".join(map(self._object, self._referred(b"Resources", page)))
        resources += b"".join(map(self._object, self._referred(b"XObject", resources)))
        numbers = dict(re.findall(rb"/([^\s/]++) (\d+) 0 R", resources))
        for name in numbers.keys() & _DRAWN_OBJECT.findall(content):
            if b"/Subtype/Form" in self._object(int(numbers[name])).partition(b">>stream")[0]:
                yield int(numbers[name])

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


def _is_content(content: bytes) -> bool:
    operators = _FREE_FORM.sub(b" ", content)
    return not (_NOT_TEXT.search(operators) or _ends_within_text(operators))


def _ends_within_text(content: bytes) -> bool:
    """Whether a text object begins after the last one has ended."""
    begins = content.find(b"BT", content.rfind(b"ET") + 1)
    return begins >= 0 and bool(_BEGIN_TEXT.search(content, begins))


def _decoded(head: bytes, data: bytes) -> bytes:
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
