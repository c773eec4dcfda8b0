"""OfficeArt (MS-ODRAW): the records in which DOC, PPT and XLS files store shapes and pictures."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

DRAWING_GROUP, BLIP_STORE, DRAWING, GROUP, SHAPE = range(0xF000, 0xF005)
BLIP_ENTRY, GROUP_SPACE, SHAPE_ID = 0xF007, 0xF009, 0xF00A
CLIENT_TEXT, CHILD_ANCHOR, CLIENT_ANCHOR, CLIENT_DATA = 0xF00D, 0xF00F, 0xF010, 0xF011

_HEADER = struct.Struct("<HHI")
_PROPERTY_TABLES = (0xF00B, 0xF121, 0xF122)
_WORD_ART, _PICTURE, _FILL_TYPE, _FILL_PICTURE, _DESCRIPTION, _FLAGS = 0xC0, 0x104, 0x180, 0x186, 0x381, 0x3BF
_FILLED_BY_PICTURE = 3
# fHidden, with the bit that says it is set.
_HIDDEN = 0x00020002
_METAFILES, _DIB = (0xF01A, 0xF01B, 0xF01C), 0xF01F


class Record(NamedTuple):
    """PowerPoint's own records have the same form."""

    kind: int = 0
    instance: int = 0
    data: memoryview = memoryview(b"")
    is_container: bool = False
    # It has as many bytes as it claims.
    is_whole: bool = False

    def all(self, *kinds: int) -> Iterator[Record]:
        """Its children of these kinds."""
        return (child for child in records(self.data) if child.kind in kinds)

    def first(self, *path: int) -> Record:
        """The record at the end of a path of kinds, or an empty one."""
        return next(self.all(path[0]), Record()).first(*path[1:]) if path else self

    def number(self, at: int = 0, size: int = 4, *, signed: bool = False) -> int:
        """A field of its data; 0 if it has none there."""
        return int.from_bytes(self.data[at : at + size], "little", signed=signed)

    @property
    def text(self) -> str:
        return str(self.data, "utf-16-le", "replace")


def records(data: bytes | memoryview, at: int = 0) -> Iterator[Record]:
    """Those that follow one another from an offset."""
    view = memoryview(data)
    while at + _HEADER.size <= len(view):
        version, kind, size = _HEADER.unpack_from(view, at)
        start, at = at + _HEADER.size, at + _HEADER.size + size
        yield Record(kind, version >> 4, view[start:at], version & 0xF == 0xF, at <= len(view))


def record_at(data: bytes | memoryview, at: int) -> Record:
    return next(records(data, at), Record())


class ShapeProperties:
    """What a shape's tables of properties say."""

    def __init__(self, shape: Record) -> None:
        self.numbers: dict[int, int] = {}
        self._texts: dict[int, memoryview] = {}
        self.is_hidden = False
        for table in shape.all(*_PROPERTY_TABLES):
            at = 6 * min(table.instance, len(table.data) // 6)
            for key, value in struct.iter_unpack("<HI", table.data[:at]):
                self.numbers[key & 0x3FFF] = value
                self.is_hidden |= key == _FLAGS and value & _HIDDEN == _HIDDEN
                if key & 0x8000:  # the value is the size of data that follows the table
                    at += _stored_size(table.data[at : at + 6], value, key & 0x3FFF)
                    self._texts[key & 0x3FFF] = table.data[at - value : at]

    @property
    def word_art(self) -> str:
        return self._text(_WORD_ART)

    @property
    def description(self) -> str:
        """Its alternative text."""
        return self._text(_DESCRIPTION)

    @property
    def picture(self) -> int:
        """The number in the store, from 1, of the picture that it shows or is filled with; or 0."""
        is_filled = self.numbers.get(_FILL_TYPE) == _FILLED_BY_PICTURE
        return self.numbers.get(_PICTURE) or (self.numbers.get(_FILL_PICTURE, 0) if is_filled else 0)

    def _text(self, key: int) -> str:
        return str(self._texts.get(key, b""), "utf-16-le", "replace").partition("\0")[0]


def _stored_size(head: memoryview, size: int, key: int) -> int:
    """Some writers leave the six bytes that head an array of points or segments out of its size."""
    if size and len(head) == 6 and 0x145 <= key <= 0x157:
        count, _, width = struct.unpack("<3H", head)
        return size + 6 if size == count * (4 if width == 0xFFF0 else width) else size
    return size


class PictureStore:
    """A file's pictures. `delayed` is the stream that holds those which are not in the store itself."""

    def __init__(self, drawing_group: Record, delayed: bytes) -> None:
        self._entries = dict(enumerate(records(drawing_group.first(BLIP_STORE).data), 1))
        self._delayed = delayed

    def read(self, number: int) -> bytes:
        return image_of(self._entries.get(number, Record()), self._delayed)


def image_of(record: Record, delayed: bytes = b"") -> bytes:
    """The image file in a picture's record or entry. A metafile, which OCR can't read, stays packed."""
    if record.kind == BLIP_ENTRY:
        within = record_at(record.data, 36 + record.number(33, 1))
        record = within if within.kind else record_at(delayed, record.number(28))
    identities = 16 * (1 + record.instance % 2)
    image = bytes(record.data[identities + (34 if record.kind in _METAFILES else 1) :])
    return bitmap_file(image) if record.kind == _DIB else image


def bitmap_file(dib: bytes) -> bytes:
    """A device-independent bitmap lacks only the header of a BMP file."""
    if len(dib) < 40:
        return b""
    size, bits, compression, colours = struct.unpack_from("<I10xHI12xI", dib)
    palette = colours or (2**bits if 0 < bits <= 8 else 3 * (compression == 3 and size == 40))
    return struct.pack("<2sI4xI", b"BM", 14 + len(dib), min(14 + size + 4 * palette, 14 + len(dib))) + dib
