"""The sheets of XLS files. Records are those of MS-XLS."""

import re
import struct
from collections.abc import Iterator

from loadstone._parsers.office.editing import read_stream, with_stream
from loadstone._parsers.office.sheets.layout import MOST_ROWS, SheetLayout, is_sparse

_END, _LOCK, _COLUMNS, _SHEET, _DIMENSIONS, _ROW = 0x0A, 0x2F, 0x7D, 0x85, 0x200, 0x208
_FILTERS = (0x9B, 0x9D)
# The built-in name _FilterDatabase, with its sheet and the first and last row of that sheet's filter.
_NAME, _FILTER_RANGE = 0x18, re.compile(rb"[\x20\x21]..\x01.{4}(..).{4}\0\x0d\x3b..(....)", re.DOTALL)
_NUMBERS = 0xBD  # several cells side by side
_CELLS = frozenset({_NUMBERS, 0x06, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E})
_PAIR = struct.Struct("<HH")
_OUTLINE_LEVEL, _NO_HEIGHT = 0x07, 0x20


def prepare(data: bytes) -> tuple[bytes, list[SheetLayout]]:
    name = "Workbook"
    stream = read_stream(data, name) or read_stream(data, name := "Book")
    records = list(_records(stream, 0))
    if any(kind == _LOCK for kind, _, _ in records):
        return data, []
    layouts, changed = [], bytearray(stream)
    for start in (struct.unpack_from("<I", stream, at)[0] for kind, at, _ in records if kind == _SHEET):
        layouts.append(layout := SheetLayout())
        _prepare_sheet(stream, start, layout, changed)
    for kind, at, size in records:
        if kind == _NAME and (name_of := _FILTER_RANGE.match(stream, at, at + size)):
            sheet, (first, last) = int.from_bytes(name_of[1], "little"), _PAIR.unpack(name_of[2])
            for layout in layouts[sheet - 1 : sheet]:
                layout.filters = layout.filters and [range(first, last + 1)]
    return data if changed == stream else with_stream(data, name, bytes(changed)), layouts


def _prepare_sheet(stream: bytes, start: int, layout: SheetLayout, changed: bytearray) -> None:
    height = width = cells = 0
    for kind, at, size in _records(stream, start):
        if kind in _CELLS:
            row, column = _PAIR.unpack_from(stream, at)
            count = _count(kind, size)
            height, width, cells = max(height, row + 1), max(width, column + count), cells + count
        elif kind == _ROW and size > 12 and stream[at + 12] & (_NO_HEIGHT | _OUTLINE_LEVEL) == _NO_HEIGHT:
            row, _ = _PAIR.unpack_from(stream, at)
            layout.hidden_rows.append(range(row, row + 1))
        elif kind == _COLUMNS:
            first, last, extent, flags = struct.unpack_from("<HHH2xH", stream, at)
            if flags & 1 or not extent:
                layout.hide_columns(first, last)
        elif kind in _FILTERS:
            layout.filters = [range(MOST_ROWS)]
        elif kind == _DIMENSIONS:  # calamine reserves memory for as much as this claims
            changed[at : at + size] = bytes(size)
    for kind, at, size in _records(stream, start) if is_sparse(height, width, cells) else ():
        if kind in _CELLS:
            row, column = _PAIR.unpack_from(stream, at)
            row, column = layout.pack(row, column, _count(kind, size))
            _PAIR.pack_into(changed, at, row, column)
            if kind == _NUMBERS:
                struct.pack_into("<H", changed, at + size - 2, column + _count(kind, size) - 1)


def _count(kind: int, size: int) -> int:
    return size // 6 - 1 if kind == _NUMBERS else 1


def _records(stream: bytes, at: int) -> Iterator[tuple[int, int, int]]:
    """The kind of each record of one sheet, or of the workbook itself, and its body's place and size."""
    while at + _PAIR.size <= len(stream):
        kind, size = _PAIR.unpack_from(stream, at)
        at += _PAIR.size + size
        if kind == _END or at > len(stream):
            return
        yield kind, at - size, size
