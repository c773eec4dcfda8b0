"""The properties of characters, paragraphs and rows, each of which is a code and an operand (a "sprm")."""

import struct
from collections.abc import Iterator

from loadstone._parsers.office.word.story import CellLayout, RowLayout

BOLD, ITALIC, STRUCK, HIDDEN, TWICE_STRUCK, DELETED = 0x0835, 0x0836, 0x0837, 0x083C, 0x2A53, 0x0800
SCRIPT, POSITION, FONT, SYMBOL, CHARACTER_STYLE = 0x2A48, 0x4845, 0x4A4F, 0x6A09, 0x4A30
IS_SPECIAL, HAS_DATA, IS_OBJECT, LOCATION = 0x0855, 0x0806, 0x080A, 0x6A03
IN_TABLE, ENDS_ROW, DEPTH, ENDS_INNER_CELL, ENDS_INNER_ROW = 0x2416, 0x2417, 0x6649, 0x244B, 0x244C
LIST, LIST_LEVEL, OUTLINE_LEVEL = 0x460B, 0x260A, 0x2640
TITLE_PAGE = 0x300A
_HEADER_ROW, _CELLS, _MERGE, _MERGE_DOWN, _TABS = 0x3404, 0xD608, 0x5624, 0xD62B, 0xC615
# The properties are too long for their page, and stand in the Data stream.
_ELSEWHERE = (0x6645, 0x6646, 0x646B)
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)

# Word 6 has codes of one byte, which don't tell their operands' sizes. Those not listed have two bytes.
_OLD_CODES = {24: IN_TABLE, 25: ENDS_ROW, 65: DELETED, 80: CHARACTER_STYLE, 85: BOLD, 86: ITALIC, 87: STRUCK}
_OLD_CODES |= {92: HIDDEN, 93: FONT, 101: POSITION, 104: SCRIPT, 117: IS_SPECIAL, 186: _HEADER_ROW}
_OLD_SYMBOL, _OLD_CELLS = 74, 190
_OLD_SIZES = dict.fromkeys([*range(4, 12), 13, 14, 24, 25, 29, 37, 44, 50, 51, 65, 66, 67, 71, 75], 1)
_OLD_SIZES |= dict.fromkeys([*range(85, 93), 94, 98, 100, 102, 104, 117, 118, 119, 185, 186], 1)
_OLD_SIZES |= {
    0: 0,
    20: 4,
    70: 4,
    73: 3,
    83: 0,
    95: 3,
    187: 12,
    192: 4,
    193: 5,
    194: 4,
    196: 4,
    199: 5,
    200: 4,
}
_OLD_COUNTED = frozenset([3, 12, 15, 23, 68, _OLD_SYMBOL, 81, 82, 103, 105, 106, 108, 191])


def number(data: bytes, at: int = 0, size: int = 2) -> int:
    """A field; 0 if the data has none there."""
    return int.from_bytes(data[at : at + size], "little")


def signed(value: int) -> int:
    return (value + 0x8000) % 0x10000 - 0x8000


def operands(properties: bytes, data: bytes = b"") -> Iterator[tuple[int, bytes]]:
    """Each one's code and operand. `data` is the Data stream."""
    at = 0
    while at + 2 < len(properties):
        code, at = number(properties, at), at + 2
        if code == _CELLS:
            size, at = max(number(properties, at) - 1, 0), at + 2
        elif code == _TABS and properties[at] == 255:
            size = 2 + 4 * number(properties, at + 1, 1)
            size += 1 + 3 * number(properties, at + size, 1)
        elif not (size := _OPERAND_SIZES[code >> 13]):
            size, at = properties[at], at + 1
        if code in _ELSEWHERE and data:
            start = number(properties, at, 4)
            yield from operands(data[start + 2 : start + 2 + number(data, start)])
        yield code, properties[at : (at := at + size)]


def settings(properties: bytes, data: bytes = b"") -> dict[int, int]:
    """The last value of each."""
    return {code: number(operand, 0, 4) for code, operand in operands(properties, data)}


def modern(properties: bytes) -> bytes:
    """Those properties of Word 6 that we read, as Word 97 would store them."""
    at, found = 0, b""
    while at < len(properties):
        code, at = properties[at], at + 1
        size = _OLD_SIZES.get(code, 2)
        if code in _OLD_COUNTED:
            size, at = number(properties, at, 1), at + 1
        elif code in (188, _OLD_CELLS):
            size, at = max(number(properties, at) - 1, 0), at + 2
        operand = properties[at : (at := at + size)]
        if code == _OLD_SYMBOL:
            found += struct.pack("<H4s", SYMBOL, operand[:3])
        elif code == _OLD_CELLS:
            found += _modern_cells(operand)
        elif code in _OLD_CODES:
            found += struct.pack("<H", _OLD_CODES[code]) + operand.ljust(size, b"\0")
    return found


def _modern_cells(operand: bytes) -> bytes:
    """Each cell's entry is half as long, and has only the flags for merging sideways."""
    count = number(operand, 0, 1)
    start = 3 + 2 * count
    flags = (bytes([number(operand, start + 10 * n, 1) & 3]).ljust(20, b"\0") for n in range(count))
    operand = operand[:start] + b"".join(flags)
    return struct.pack("<2H", _CELLS, len(operand) + 1) + operand


def row_layout(properties: bytes, data: bytes) -> RowLayout:
    row = RowLayout()
    for code, operand in operands(properties, data):
        first, second = number(operand, 0, 1), number(operand, 1, 1)
        if code == _CELLS:
            edges = [signed(number(operand, 1 + 2 * n)) for n in range(first + 1)]
            flags = (number(operand, 3 + 2 * first + 20 * n) for n in range(first))
            row.left = edges[0]
            row.cells = [
                CellLayout(right, each & 0x3 == 0x2, each & 0x60 == 0x20)
                for right, each in zip(edges[1:], flags, strict=True)
            ]
        elif code == _HEADER_ROW:
            row.is_header = bool(first)
        elif code == _MERGE:
            for cell in row.cells[first + 1 : second]:
                cell.joins_left = True
        elif code == _MERGE_DOWN and first < len(row.cells):
            row.cells[first].joins_above = second == 1
    return row
