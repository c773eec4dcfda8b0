"""The sheets of XLSB files. Records are those of MS-XLSB."""

import struct
from collections.abc import Iterator
from zipfile import ZipFile

from loadstone._parsers.office.editing import with_parts
from loadstone._parsers.office.package import related, spelled
from loadstone._parsers.office.sheets.layout import SheetLayout, is_sparse

WORKBOOK = "xl/workbook.bin"

_ROW, _COLUMNS, _SHEET, _FILTER = 0, 60, 156, 161
_BLANK, _CELLS = 1, frozenset({*range(2, 12), 62})
# As the first seven kinds of cell, but in the column after the last. SheetJS writes these.
_SHORT_CELLS = range(12, 19)
_NUMBER = struct.Struct("<I")
_NO_PART = 0xFFFFFFFF
_OUTLINE_LEVEL, _NO_HEIGHT = 0x07, 0x10


def prepare(data: bytes, package: ZipFile) -> tuple[bytes, list[SheetLayout]]:
    layouts, packed = [], {}
    for name in _members(package):
        sheet = package.read(name) if name else b""
        layouts.append(layout := SheetLayout())
        if _survey(sheet, layout):
            packed[name] = b"".join(_packed(sheet, layout))
        for part in related(package, name).values() if layout.hidden_rows else ():
            if "/tables/" in part:
                _survey(package.read(part), layout)
    return with_parts(data, packed), layouts


def _members(package: ZipFile) -> Iterator[str]:
    targets = related(package, WORKBOOK)
    for kind, body in _records(package.read(spelled(package, WORKBOOK))):
        if kind == _SHEET and (length := _NUMBER.unpack_from(body, 8)[0]) != _NO_PART:
            yield targets.get(body[12 : 12 + 2 * length].decode("utf-16-le"), "")


def _survey(part: bytes, layout: SheetLayout) -> bool:
    """Note what is hidden, and say whether the cells need packing."""
    row = height = width = cells = 0
    for kind, body in _with_columns(part):
        if kind in _CELLS:
            height, width = max(height, row + 1), max(width, _NUMBER.unpack_from(body)[0] + 1)
            cells += 1
        elif kind == _ROW:
            (row,) = _NUMBER.unpack_from(body)
            if len(body) > 11 and body[11] & (_NO_HEIGHT | _OUTLINE_LEVEL) == _NO_HEIGHT:
                layout.hidden_rows.append(range(row, row + 1))
        elif kind == _COLUMNS:
            first, last, size, flags = struct.unpack_from("<III4xH", body)
            if flags & 1 or not size:
                layout.hide_columns(first, last)
        elif kind == _FILTER:
            first, last = struct.unpack_from("<II", body)
            layout.filters.append(range(first, last + 1))
    return is_sparse(height, width, cells)


def _packed(sheet: bytes, layout: SheetLayout) -> Iterator[bytes]:
    row = 0
    for kind, body in _with_columns(sheet):
        if kind == _ROW:
            (row,) = _NUMBER.unpack_from(body)
        elif kind in _CELLS:
            packed_row, column = layout.pack(row, _NUMBER.unpack_from(body)[0])
            if column == 0:
                yield _record(_ROW, struct.pack("<I13x", packed_row))
            yield _record(kind, _NUMBER.pack(column) + body[4:])
        else:
            yield _record(kind, body)


def _with_columns(part: bytes) -> Iterator[tuple[int, bytes]]:
    """The records, with each short cell as a whole one."""
    column = -1
    for kind, body in _records(part):
        if kind in _SHORT_CELLS:
            kind, body = kind - _SHORT_CELLS.start + _BLANK, _NUMBER.pack(column + 1) + body
        if kind in _CELLS or kind in (_BLANK, _ROW):
            column = -1 if kind == _ROW else _NUMBER.unpack_from(body)[0]
        yield kind, body


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 1 < len(part):
        kind, at = _varying(part, at)
        size, at = _varying(part, at)
        yield kind, part[at : at + size]
        at += size


def _record(kind: int, body: bytes) -> bytes:
    header = bytearray()
    for number in (kind, len(body)):
        while number > 0x7F:
            header.append(number & 0x7F | 0x80)
            number >>= 7
        header.append(number)
    return bytes(header) + body


def _varying(part: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits to the byte, and where it ends."""
    number = 0
    for shift, byte in enumerate(part[at : at + 4]):
        number, at = number | (byte & 0x7F) << 7 * shift, at + 1
        if byte < 0x80:
            break
    return number, at
