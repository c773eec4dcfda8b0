"""A DOC file's hidden text, which is overwritten where it lies. Names and offsets are those of MS-DOC."""

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from loadstone._parsers.detect import COMPOUND
from loadstone._parsers.file import File
from loadstone._parsers.office.editing import read_stream, with_stream
from loadstone._parsers.office.hidden import inherited

_WORD_97, _ENCRYPTED, _SECOND_TABLE = b"\xec\xa5", 0x100, 0x200
# Where the FIB has the place and size of each table, and the lengths of the document's stories.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES, _STORIES = 0xA2, 0xFA, 0x102, 0x1A2, 0x4C
# For footnotes and endnotes: the tables of their references and their texts, and the stories before theirs.
_NOTES = ((0xAA, 0xB2, 1), (0x20A, 0x212, 5))
_VANISH, _CHARACTER_STYLE, _SHORT_VANISH = 0x083C, 0x4A30, 0x5C
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
_PAGE = 512
# Marks of paragraphs, cells and fields stay. All else becomes an optional hyphen, which shows nothing.
_ENDS = frozenset(b"\x07\x0c\x0d")
_MARKS = _ENDS | frozenset(b"\x0e\x13\x14\x15")
_NOTHING = 0x1F


class _Piece(NamedTuple):
    """A stretch of the text: its characters' positions, where it lies in the stream, and their size."""

    characters: range
    start: int
    width: int
    properties: bytes

    def offset(self, position: int) -> int:
        return self.start + (position - self.characters.start) * self.width

    def position(self, offset: int) -> int:
        inside = self.characters.start + max(offset - self.start, 0) // self.width
        return min(inside, self.characters.stop)


def without_hidden(file: File, data: bytes) -> bytes:
    stream = read_stream(data, "WordDocument") if data.startswith(COMPOUND) else b""
    if not stream.startswith(_WORD_97) or (flags := _number(stream, 0x0A, 2)) & _ENCRYPTED:
        return data
    document = _Document(stream, read_stream(data, "1Table" if flags & _SECOND_TABLE else "0Table"))
    if not (hidden := document.hidden()):
        return data
    changed = bytearray(stream)
    for piece in document.pieces:
        for match in re.compile(b"\1+").finditer(hidden, piece.characters.start, piece.characters.stop):
            for offset in map(piece.offset, range(*match.span())):
                if _number(stream, offset, piece.width) not in _MARKS:
                    changed[offset : offset + piece.width] = _NOTHING.to_bytes(piece.width, "little")
    return with_stream(data, "WordDocument", bytes(changed))


class _Document:
    def __init__(self, stream: bytes, tables: bytes) -> None:
        self._stream, self._tables = stream, tables
        self.pieces = list(self._pieces())

    def hidden(self) -> bytearray:
        """A byte for each character, 1 if it is hidden; or none at all if none is."""
        hides = self._styles()
        runs = sorted(self._runs(_CHARACTER_PAGES, 1))
        run_ends = [end for _, end, _ in runs]
        paragraphs = self._paragraph_styles() if any(hides.values()) else [(2**32, 0)]
        hidden = bytearray(max((piece.characters.stop for piece in self.pieces), default=0))
        for piece in self.pieces:
            first = bisect_right(run_ends, piece.start)
            last = bisect_left(run_ends, piece.offset(piece.characters.stop))
            for start, end, properties in runs[first : last + 1]:
                position, stop = piece.position(start), piece.position(end)
                while position < stop:
                    until, style = paragraphs[bisect_left(paragraphs, (position + 1,))]
                    until = min(until, stop)
                    if _is_hidden(properties + piece.properties, hides.get(str(style), False), hides):
                        hidden[position:until] = b"\1" * (until - position)
                    position = until
        for note in self._notes_of(hidden):
            hidden[note] = b"\1" * len(hidden[note])
        return hidden if 1 in hidden else bytearray()

    def _table(self, field: int) -> bytes:
        start = _number(self._stream, field, 4)
        return self._tables[start : start + _number(self._stream, field + 4, 4)]

    def _pieces(self) -> Iterator[_Piece]:
        table, at = self._table(_PIECES), 0
        shared = []
        while table[at : at + 1] == b"\1":
            shared.append(table[at + 3 : (at := at + 3 + _number(table, at + 1, 2))])
        bounds, entries = _plc(table[at + 5 :], 8)
        for (first, last), entry in zip(pairwise(bounds), entries, strict=True):
            place, modifier = _number(entry, 2, 4), _number(entry, 6, 2)
            if modifier & 1:
                properties = b"".join(shared[modifier >> 1 : (modifier >> 1) + 1])
            else:
                is_vanish = modifier >> 1 & 0x7F == _SHORT_VANISH
                properties = struct.pack("<HB", _VANISH, modifier >> 8) if is_vanish else b""
            start, width = ((place & 0x3FFFFFFF) // 2, 1) if place & 0x40000000 else (place, 2)
            if start + (last - first) * width <= len(self._stream) and last <= len(self._stream):
                yield _Piece(range(first, last), start, width, properties)

    def _runs(self, field: int, entry_size: int) -> Iterator[tuple[int, int, bytes]]:
        """Stretches of the stream, each with its properties. A paragraph's begin with its style."""
        for entry in _plc(self._table(field), 4)[1]:
            start = (_number(entry, 0, 4) & 0x3FFFFF) * _PAGE
            page = self._stream[start : start + _PAGE]
            bounds, places = _plc(page[: 4 + _number(page, _PAGE - 1, 1) * (4 + entry_size)], entry_size)
            for (first, last), place in zip(pairwise(bounds), places, strict=True):
                at = 2 * place[0]
                if field == _PARAGRAPH_PAGES:
                    at += 1 if _number(page, at, 1) else 2
                    yield first, last, page[at : at + 2] if place[0] else b""
                else:
                    yield first, last, page[at + 1 : at + 1 + _number(page, at, 1)] if at else b""

    def _paragraph_styles(self) -> list[tuple[int, int]]:
        """The position at which each paragraph ends, and its style, which is kept with its last mark."""
        runs = sorted((end, _number(style, 0, 2)) for _, end, style in self._runs(_PARAGRAPH_PAGES, 13))
        found = []
        for piece in self.pieces:
            first = bisect_left(runs, (piece.start + 1,))
            last = bisect_left(runs, (piece.offset(piece.characters.stop) + 1,))
            for end, style in runs[first:last]:
                if _number(self._stream, end - piece.width, piece.width) in _ENDS:
                    found.append((piece.position(end), style))
        return [*sorted(found), (2**32, 0)]

    def _styles(self) -> dict[str, bool]:
        table = self._table(_STYLES)
        at, fixed_size = 2 + _number(table, 0, 2), _number(table, 4, 2)
        own: dict[str, bool | None] = {}
        parents = {}
        for number in map(str, range(_number(table, 2, 2))):
            size = _number(table, at, 2)
            style, at = table[at + 2 : at + 2 + size], at + 2 + size + size % 2
            kind, parents[number] = _number(style, 2, 2) & 0xF, str(_number(style, 2, 2) >> 4)
            place = fixed_size + 4 + 2 * _number(style, fixed_size, 2)  # past its name
            if kind == 1:  # a paragraph's style has its paragraph's properties first
                place += 2 + (_number(style, place, 2) + 1) // 2 * 2
            properties = style[place + 2 : place + 2 + _number(style, place, 2)] if kind in (1, 2) else b""
            own[number] = {0: False, 1: True, 0x81: True}.get(_operands(properties).get(_VANISH, 0x80))
        return inherited(own, parents)

    def _notes_of(self, hidden: bytearray) -> Iterator[slice]:
        """The texts of the notes whose references are hidden."""
        for references, texts, stories in _NOTES:
            start = sum(_number(self._stream, _STORIES + 4 * story, 4) for story in range(stories))
            places, bounds = _plc(self._table(references), 2)[0][:-1], _plc(self._table(texts), 0)[0]
            for place, (first, last) in zip(places, pairwise(bounds), strict=False):
                if any(hidden[place : place + 1]):
                    yield slice(start + first, start + last)


def _is_hidden(properties: bytes, by_paragraph: bool, hides: dict[str, bool]) -> bool:
    operands = _operands(properties)
    by_style = by_paragraph != hides.get(str(operands.get(_CHARACTER_STYLE)), False)
    return {0: False, 1: True, 0x81: not by_style}.get(operands.get(_VANISH, 0x80), by_style)


def _operands(properties: bytes) -> dict[int, int]:
    """The last value of each of a run's properties."""
    operands, at = {}, 0
    while at + 2 < len(properties):
        code = _number(properties, at, 2)
        size = _OPERAND_SIZES[code >> 13] or 1 + properties[at + 2]
        operands[code] = _number(properties, at + 2, size)
        at += 2 + size
    return operands


def _plc(table: bytes, entry_size: int) -> tuple[list[int], list[bytes]]:
    """A table of positions, and the entries for the stretches between them."""
    count = max(len(table) - 4, 0) // (4 + entry_size)
    starts = (4 * (count + 1) + entry_size * index for index in range(count))
    bounds = [_number(table, 4 * index, 4) for index in range(count + 1)]
    return bounds, [table[start : start + entry_size] for start in starts]


def _number(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size], "little")
