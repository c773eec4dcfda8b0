"""A DOC file's streams and tables, and the text that its pieces make up."""

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from loadstone._errors import Failed
from loadstone._parsers.compound import CompoundFile
from loadstone._parsers.detect import encrypted
from loadstone._parsers.office.word.doc import sprms
from loadstone._parsers.office.word.doc.sprms import number

_FAST_SAVED, _ENCRYPTED, _SECOND_TABLE, _WIDE = 0x4, 0x100, 0x200, 0x1000
_FACING_PAGES = 0x1
_LAST_OLD_VERSION = 105
_PAGE = 512
_MARKS = re.compile(r"[\r\a\f]")
_STORIES = ("main", "footnotes", "headers", "macros", "comments", "endnotes", "boxes", "header boxes")
# Text of one byte for each character is in this code page.
_WESTERN = {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(0x80, 0xA0)}


class Fib(IntEnum):
    """The tables that we read, by their places in the file information block."""

    STYLES = 1
    FOOTNOTE_MARKS = 2
    FOOTNOTES = 3
    COMMENT_MARKS = 4
    COMMENTS = 5
    SECTIONS = 6
    HEADERS = 11
    CHARACTER_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    SETTINGS = 31
    PIECES = 33
    COMMENT_AUTHORS = 36
    ANCHORS = 40
    HEADER_ANCHORS = 41
    ENDNOTE_MARKS = 46
    ENDNOTES = 47
    DRAWINGS = 50
    BOXES = 56
    HEADER_BOXES = 58
    LISTS = 73
    LIST_OVERRIDES = 74


class _Piece(NamedTuple):
    """A stretch of the text: where it lies in the stream, its characters' size, and changes to its format."""

    stored: range
    width: int
    changes: bytes


class Formats(NamedTuple):
    """Stretches of the text or the stream: where each ends, and its properties."""

    ends: list[int]
    properties: list[bytes]


class WordBinary:
    def __init__(self, data: bytes) -> None:
        self.compound = CompoundFile(data)
        self.stream = self.compound.read("WordDocument")
        self._flags, self.is_old = number(self.stream, 0x0A), number(self.stream, 2) <= _LAST_OLD_VERSION
        if self._flags & _ENCRYPTED:
            raise encrypted()
        self.tables = self.data = self.stream
        if not self.is_old:
            self.tables = self.compound.read("1Table" if self._flags & _SECOND_TABLE else "0Table")
            self.data = self.compound.read("Data")
        lengths = (number(self.stream, (0x34 if self.is_old else 0x4C) + 4 * n, 4) for n in range(8))
        bounds = list(accumulate(lengths, initial=0))
        self._pieces = list(self._sound_pieces(bounds[-1] + 1))
        # A character for each position, so a surrogate pair is two. An old file's are not yet decoded.
        self.text = "".join(map(self._text_of, self._pieces))
        if not self.text and (bounds[-1] or not self.is_old):
            raise Failed("corrupt", "The file is damaged, and its text cannot be found. Get a whole copy.")
        self.is_whole = len(self.text) >= bounds[-1]
        whole = range(len(self.text))
        self.stories = {name: whole[bounds[n] : bounds[n + 1]] for n, name in enumerate(_STORIES)}

    def place(self, table: Fib) -> tuple[int, int]:
        """A table's offset and size."""
        at = 0x58 + 8 * table + 10 * (table > 37) if self.is_old else 0x9A + 8 * table
        if self.is_old and (
            table > Fib.HEADER_BOXES or table in (Fib.ANCHORS, Fib.HEADER_ANCHORS, Fib.DRAWINGS)
        ):
            return 0, 0
        return number(self.stream, at, 4), number(self.stream, at + 4, 4)

    def table(self, table: Fib) -> bytes:
        start, size = self.place(table)
        return self.tables[start : start + size]

    def entries(self, table: Fib, size: int, story: str) -> list[tuple[range, bytes]]:
        """A table's stretches of a story, each with its entry."""
        bounds, entries = _plc(self.table(table), size)
        # They must not overlap, or a small file could have its text read any number of times.
        stretches = (self.stories[story][start:end] for start, end in pairwise(accumulate(bounds, max)))
        return list(zip(stretches, entries, strict=True))

    def kinds_of_page(self) -> set[str]:
        """Those that have margins of their own: "odd", and perhaps "even" and "first"."""
        starts = {number(entry, 2, 4) for _, entry in self.entries(Fib.SECTIONS, 12, "main")}
        sections = (self.stream[at + 2 : at + 2 + min(number(self.stream, at), _PAGE)] for at in starts)
        has_first = any(sprms.settings(section).get(sprms.TITLE_PAGE) for section in sections)
        has_even = number(self.table(Fib.SETTINGS)) & _FACING_PAGES
        return {"odd", *["first"] * has_first, *["even"] * has_even}

    def _sound_pieces(self, length: int) -> Iterator[_Piece]:
        """Up to the first that breaks off, since all positions after it would be wrong."""
        room = len(self.stream)
        for piece in self._listed_pieces(length):
            start, size = piece.stored.start, len(piece.stored)
            held = max(min(size, room, len(self.stream) - start), 0)
            yield piece._replace(stored=range(start, start + held - held % piece.width))
            if held < size:
                return
            room -= size

    def _listed_pieces(self, length: int) -> Iterator[_Piece]:
        table, at, shared = self.table(Fib.PIECES), 0, []
        old_width = 2 if self._flags & _WIDE else 1
        if self.is_old and not (table and self._flags & (_FAST_SAVED | _WIDE)):
            start, end = number(self.stream, 0x18, 4), number(self.stream, 0x1C, 4)
            yield _Piece(range(start, min(end, start + length * old_width)), old_width, b"")
            return
        while table[at : at + 1] == b"\1":
            changes = table[at + 3 : (at := at + 3 + number(table, at + 1))]
            shared.append(sprms.modern(changes) if self.is_old else changes)
        bounds, entries = _plc(table[at + 5 : at + 5 + number(table, at + 1, 4)], 8)
        for (first, last), entry in zip(pairwise(bounds), entries, strict=True):
            start, change = struct.unpack("<2xIH", entry)
            width = old_width if self.is_old else 2
            if start & 0x40000000:
                start, width = (start & 0x3FFFFFFF) // 2, 1
            # The short form of a change is a property of Word 6.
            own = (
                shared[change >> 1 :][:1]
                if change & 1
                else [sprms.modern(bytes([change >> 1 & 0x7F, change >> 8]))]
            )
            yield _Piece(range(start, start + (last - first) * width), width, b"".join(own))

    def _text_of(self, piece: _Piece) -> str:
        stored = self.stream[piece.stored.start : piece.stored.stop]
        if piece.width == 1:
            return stored.decode("latin-1") if self.is_old else stored.decode("latin-1").translate(_WESTERN)
        text = stored.decode("utf-16-le", "surrogatepass")
        if len(text) < len(stored) // 2:
            return "".join(chr(unit) for (unit,) in struct.iter_unpack("<H", stored))
        return text

    def runs(self) -> Formats:
        """The whole text's runs of characters."""
        stored, runs, position = self._stored(Fib.CHARACTER_PAGES), Formats([], []), 0
        for span, width, changes in self._pieces:
            for index in range(
                bisect_right(stored.ends, span.start), bisect_left(stored.ends, span.stop) + 1
            ):
                runs.ends.append(position + (min(stored.ends[index], span.stop) - span.start) // width)
                runs.properties.append(stored.properties[index] + changes)
            position += len(span) // width
        return runs

    def paragraphs(self) -> Formats:
        """The whole text's paragraphs. Their properties go with their marks, and begin with a style."""
        stored, found, position = self._stored(Fib.PARAGRAPH_PAGES), Formats([], []), 0
        for span, width, changes in self._pieces:
            for mark in _MARKS.finditer(self.text, position, position + len(span) // width):
                end = span.start + (mark.end() - position) * width
                index = bisect_left(stored.ends, end)
                if mark[0] != "\f" or stored.ends[index] == end:  # a section's end, and no mere page break
                    found.ends.append(mark.end())
                    found.properties.append(stored.properties[index].ljust(2, b"\0") + changes)
            position += len(span) // width
        return Formats([*found.ends, len(self.text) + 1], [*found.properties, b""])

    def _stored(self, table: Fib) -> Formats:
        """The formats of the whole stream."""
        is_paragraph = table is Fib.PARAGRAPH_PAGES
        size = (7 if self.is_old else 13) if is_paragraph else 1
        read = self._paragraph_properties if is_paragraph else self._character_properties
        formats = {2**40: b""}
        for start in self._pages(table):
            page = self.stream[start : start + _PAGE]
            bounds, places = _plc(page[: 4 + number(page, _PAGE - 1, 1) * (4 + size)], size)
            formats.setdefault(bounds[0], b"")
            for end, place in zip(bounds[1:], places, strict=True):
                formats[end] = read(page, 2 * place[0]) if place[0] else b""
        ends = sorted(formats)
        return Formats(ends, [formats[end] for end in ends])

    def _pages(self, table: Fib) -> list[int]:
        _, entries = _plc(self.table(table), 2 if self.is_old else 4)
        pages = [number(entry, 0, 4) & 0x3FFFFF for entry in entries]
        if self.is_old:  # which may list only the first of pages that follow one another
            at = 0x18A + 2 * (table is Fib.PARAGRAPH_PAGES)
            first = pages[-1] + 1 if pages else number(self.stream, at)
            pages += range(first, first + number(self.stream, at + 4) - len(pages))
        return [page * _PAGE for page in dict.fromkeys(pages)]

    def _character_properties(self, page: bytes, at: int) -> bytes:
        properties = page[at + 1 : at + 1 + number(page, at, 1)]
        return sprms.modern(properties) if self.is_old else properties

    def _paragraph_properties(self, page: bytes, at: int) -> bytes:
        size = 2 * number(page, at, 1)
        if self.is_old:
            return page[at + 1 : at + 3] + sprms.modern(page[at + 3 : at + 1 + size])
        return page[at + 1 : at + size] if size else page[at + 2 : at + 2 + 2 * number(page, at + 1, 1)]


def _plc(table: bytes, size: int) -> tuple[list[int], list[bytes]]:
    """A table's positions, and the entries for the stretches between them."""
    count = max(len(table) - 4, 0) // (4 + size)
    starts = (4 * (count + 1) + size * index for index in range(count))
    return [number(table, 4 * n, 4) for n in range(count + 1)], [table[at : at + size] for at in starts]
