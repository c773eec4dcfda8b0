"""XLSB workbooks. Records are those of MS-XLSB."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from loadstone._parsers.office.model import PLAIN, Look
from loadstone._parsers.office.number_formats import BUILT_IN
from loadstone._parsers.office.parts import NO_LINK
from loadstone._parsers.office.sheets.binary import flag_text, font_look, in_runs, pieces_of, rk_number
from loadstone._parsers.office.sheets.sheet import (
    GENERAL,
    MOST_COLUMNS,
    Area,
    CellBudget,
    CellStyle,
    Rich,
    Sheet,
    Stored,
    Value,
    area,
    style_of,
)
from loadstone._parsers.office.sheets.workbook import Workbook

_ROW, _BLANK, _RK, _ERROR, _FLAG, _REAL, _TEXT, _SHARED = range(8)
_CALCULATED = {8: _TEXT, 9: _REAL, 10: _FLAG, 11: _ERROR}
# As the first seven kinds of cell, but in the column after the last. SheetJS writes these.
_SHORT_CELLS = range(12, 19)
_STRING, _FONT, _FORMAT, _FILL, _STYLE, _COLUMNS, _RICH = 19, 43, 44, 45, 47, 60, 62
_SHEET_END, _PROPERTIES, _SHEET, _FILTER, _MERGED, _TABLE, _MARGINS, _LINK = (
    130,
    153,
    156,
    161,
    176,
    343,
    479,
    494,
)
_CELL_STYLES, _AUTHOR, _NOTE, _NOTE_TEXT = 617, 632, 635, 637
_NUMBER, _SIGNED, _DOUBLE = struct.Struct("<I"), struct.Struct("<i"), struct.Struct("<d")
_NO_TEXT = 0xFFFFFFFF
_OUTLINE_LEVEL, _NO_HEIGHT = 0x07, 0x10


def sheets(package: Workbook, main: str) -> Iterator[Sheet]:
    records = list(_records(package.read(main)))
    is_1904 = any(kind == _PROPERTIES and body[0] & 1 for kind, body in records)
    reader, done, budget = _Reader(package, main, is_1904=is_1904), {""}, CellBudget()
    for body in (body for kind, body in records if kind == _SHEET):
        key, name = _strings(body, 8, 2)
        if (part := package.target(main, key)) not in done:
            done.add(part)
            reader.read(part, sheet := Sheet(name, budget, body[0] != 0))
            yield sheet
        elif not part and key:
            package.lose(main)


class _Reader:
    def __init__(self, package: Workbook, main: str, *, is_1904: bool) -> None:
        self._package = package
        self._looks: dict[int, Look] = {}
        self._styles: dict[int, CellStyle] = {}
        self._strings: list[str | Rich] = []
        with self._part(package.part_of(main, "styles")) as records:
            self._read_styles(records, is_1904=is_1904)
        with self._part(package.part_of(main, "sharedStrings")) as records:
            self._strings.extend(self._rich(body, 0) for kind, body in records if kind == _STRING)

    @contextmanager
    def _part(self, name: str) -> Iterator[Iterator[tuple[int, bytes]]]:
        """Its records, as far as they are sound."""
        try:
            yield _records(self._package.read(name))
        except (struct.error, IndexError):
            self._package.lose(name)

    def read(self, part: str, sheet: Sheet) -> None:
        package = self._package
        with self._part(part) as records:
            self._read_sheet(records, sheet, part)
        if not package.is_lost(part):
            sheet.stored = _stored(package.read(part), self._strings)
        for name in package.linked(part, "table"):
            with self._part(name) as records:
                for kind, body in records:
                    if kind == _TABLE and _NUMBER.unpack_from(body, 24)[0]:
                        sheet.tables.append(_area(body))
                    elif kind == _FILTER:
                        sheet.filters.append(_area(body).rows)
        for name in package.linked(part, "comments"):
            with self._part(name) as records:
                self._read_notes(records, sheet)
        package.read_overlays(part, sheet)

    def _read_styles(self, records: Iterator[tuple[int, bytes]], *, is_1904: bool) -> None:
        codes, are_for_cells = dict(BUILT_IN), False
        shaded: dict[int, bool] = {}
        for kind, body in records:
            are_for_cells |= kind == _CELL_STYLES
            if kind == _FORMAT:
                codes[int.from_bytes(body[:2], "little")] = _string(body, 2)[0]
            elif kind == _FONT:
                self._looks[len(self._looks)] = font_look(
                    _string(body, 21)[0], *struct.unpack_from("<2x3H", body)
                )
            elif kind == _FILL:
                shaded[len(shaded)] = body[0] != 0 and body[8:11] != b"\xff\xff\xff"
            elif kind == _STYLE and are_for_cells:
                code, font, fill = struct.unpack_from("<2x3H", body)
                style = style_of(
                    codes.get(code, ""), self._looks.get(font, PLAIN), shaded.get(fill, False), is_1904
                )
                self._styles[len(self._styles)] = style

    def _read_sheet(self, records: Iterator[tuple[int, bytes]], sheet: Sheet, part: str) -> None:
        row, column, kind = 0, -1, 0
        for kind, body in records:
            if kind == _ROW:
                (row,), column = _NUMBER.unpack_from(body), -1
                if len(body) > 11 and body[11] & (_NO_HEIGHT | _OUTLINE_LEVEL) == _NO_HEIGHT:
                    sheet.hidden_rows.append(range(row, row + 1))
            elif kind < _SHORT_CELLS.stop or kind == _RICH:
                if kind in _SHORT_CELLS:
                    kind, body = kind - _SHORT_CELLS.start + _BLANK, _NUMBER.pack(column + 1) + body
                column, style = struct.unpack_from("<II", body)
                value = self._value(_CALCULATED.get(kind, kind), body)
                sheet.put(row, column % MOST_COLUMNS, value, self._styles.get(style & 0xFFFFFF, GENERAL))
            else:
                self._read_setting(kind, body, sheet, part)
        if kind != _SHEET_END:
            self._package.lose(part)

    def _value(self, kind: int, body: bytes) -> Value:
        if kind == _SHARED:
            return self._strings[int(*_NUMBER.unpack_from(body, 8))]
        if kind in (_RK, _REAL):
            return (
                rk_number(*_SIGNED.unpack_from(body, 8))
                if kind == _RK
                else float(*_DOUBLE.unpack_from(body, 8))
            )
        if kind in (_ERROR, _FLAG):
            return flag_text(body[8], is_error=kind == _ERROR)
        return _string(body, 8)[0] if kind == _TEXT else self._rich(body, 8) if kind == _RICH else ""

    def _read_setting(self, kind: int, body: bytes, sheet: Sheet, part: str) -> None:
        if kind == _COLUMNS:
            first, last, width, flags = struct.unpack_from("<III4xH", body)
            if flags & 1 or not width:
                sheet.hidden_columns.append(range(first, last + 1))
        elif kind == _FILTER:
            sheet.filtered.append(_area(body))
            sheet.filters.append(_area(body).rows)
        elif kind == _MERGED:
            sheet.merged.append(_area(body))
        elif kind == _LINK:
            (rows, columns), (key, place) = _area(body), _strings(body, 16, 2)
            if (link := self._package.links(part).get(key, NO_LINK)).is_external:
                sheet.links.append((rows.start, columns.start, "#".join(filter(None, (link.target, place)))))
        elif kind == _MARGINS:
            # A header and a footer for odd pages, and then, if switched on, for even ones and the first.
            for index, codes in enumerate(_strings(body, 2, 6)):
                is_used = index < 2 or body[0] & index // 2
                sheet.add_margin("footer" if index % 2 else "header", codes, is_used=bool(is_used))

    def _read_notes(self, records: Iterator[tuple[int, bytes]], sheet: Sheet) -> None:
        authors: dict[int, str] = {}
        author = row = column = 0
        for kind, body in records:
            if kind == _AUTHOR:
                authors[len(authors)] = _string(body, 0)[0]
            elif kind == _NOTE:
                author, row, column = struct.unpack_from("<II4xI", body)
            elif kind == _NOTE_TEXT:
                sheet.add_note(row, column % MOST_COLUMNS, authors.get(author, ""), self._rich(body, 0))

    def _rich(self, body: bytes, at: int) -> str | Rich:
        flags, (text, at) = body[at], _string(body, at + 1)
        runs = b""
        if flags & 1:
            runs = body[at + 4 : at + 4 + 4 * _NUMBER.unpack_from(body, at)[0]]
            at += 4 + len(runs)
        guide = _string(body, at)[0] if flags & 2 else ""
        return in_runs(text, struct.iter_unpack("<HH", runs), self._looks, guide) if runs or guide else text


def _stored(part: bytes, strings: Sequence[str | Rich]) -> Iterator[Stored]:
    """The second reading: the cells that hold a typed number or a shared string."""
    row = 0
    for kind, body in _records(part):
        if kind == _ROW:
            (row,) = _NUMBER.unpack_from(body)
        elif kind == _REAL:
            column, number = struct.unpack_from("<I4xd", body)
            yield row, column, number
        elif kind in (_RK, _SHARED):
            column, value = struct.unpack_from("<I4xi", body)
            yield row, column, rk_number(value) if kind == _RK else pieces_of(strings[value])


def _area(body: bytes) -> Area:
    return area(*struct.unpack_from("<4I", body))


def _string(body: bytes, at: int) -> tuple[str, int]:
    """And where it ends."""
    (length,) = _NUMBER.unpack_from(body, at)
    end = at + 4 + 2 * length * (length != _NO_TEXT)
    return body[at + 4 : end].decode("utf-16-le", "replace"), end


def _strings(body: bytes, at: int, count: int) -> Iterator[str]:
    for _ in range(count):
        text, at = _string(body, at)
        yield text


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    at, end = 0, len(part) - 1
    while at < end:
        kind, size = part[at], part[at + 1]
        if kind < 0x80 > size:
            at += 2
        else:
            kind, at = _varying(part, at)
            size, at = _varying(part, at)
        if at + size <= len(part):
            yield kind, part[at : at + size]
        at += size


def _varying(part: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits to the byte, and where it ends."""
    number = 0
    for shift, byte in enumerate(part[at : at + 4]):
        number, at = number | (byte & 0x7F) << 7 * shift, at + 1
        if byte < 0x80:
            break
    return number, at
