"""XLS workbooks, from Excel 95's on. Records are those of MS-XLS."""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from loadstone._errors import Failed
from loadstone._parsers.compound import CompoundFile
from loadstone._parsers.detect import encrypted
from loadstone._parsers.file import File, report_damage
from loadstone._parsers.office.code_pages import codec_of
from loadstone._parsers.office.model import PLAIN, Look
from loadstone._parsers.office.number_formats import BUILT_IN
from loadstone._parsers.office.officeart import PictureStore, Record, record_at
from loadstone._parsers.office.sheets import xls_objects
from loadstone._parsers.office.sheets.biff import BEGIN, END, PAIR, BiffCursor, Pieces, records
from loadstone._parsers.office.sheets.binary import flag_text, font_look, in_runs, pieces_of, rk_number
from loadstone._parsers.office.sheets.sheet import (
    GENERAL,
    MOST_ROWS,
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
from loadstone._parsers.office.sheets.xls_objects import SheetObjects

# The workbook's records.
_NAME, _DATE_SYSTEM, _LOCK, _FONT, _CODE_PAGE, _SHEET, _STYLE = 0x18, 0x22, 0x2F, 0x31, 0x42, 0x85, 0xE0
_PICTURES, _STRINGS, _FORMAT = 0xEB, 0xFC, 0x41E
# A sheet's.
_FORMULA, _NUMBERS, _RICH, _SHARED, _NUMBER, _TEXT, _FLAG, _RK = (
    0x06,
    0xBD,
    0xD6,
    0xFD,
    0x203,
    0x204,
    0x205,
    0x27E,
)
_COLUMNS, _MERGED, _LINK, _RESULT, _ROW = 0x7D, 0xE5, 0x1B8, 0x207, 0x208
_MARGINS, _FILTERS, _TABLES = {0x14: "header", 0x15: "footer"}, (0x9B, 0x9D), (0x872, 0x878)
_OTHER_MARGINS = 0x89C

_EXCEL_97 = 0x600
_MACROS = 6
_WHITE = (1, 9)
_OUTLINE_LEVEL, _NO_HEIGHT = 0x07, 0x20
# The built-in name _FilterDatabase, with its sheet and the cells of that sheet's filter.
_FILTER_RANGE = re.compile(rb"[\x20\x21]..\x01.{4}(..).{4}\0\x0d\x3b..(.{8})", re.DOTALL)
_URL_MONIKER = bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b")
_HAS_PLACE = 0x08
_CELL, _WITH_INTEGER, _WITH_DOUBLE = struct.Struct("<3H"), struct.Struct("<3Hi"), struct.Struct("<3Hd")


class XlsReader:
    def __init__(self, file: File, data: bytes) -> None:
        self._file, self._compound = file, CompoundFile(data)
        self._stream = self._compound.read("Workbook") or self._compound.read("Book")
        # Text is Unicode from Excel 97 on, and then there is no codec.
        self._codec = "" if self._stream[4:6] == _EXCEL_97.to_bytes(2, "little") else "cp1252"
        self._looks: dict[int, Look] = {}
        self._styles: dict[int, CellStyle] = {}
        self._strings: list[str | Rich] = []
        self._sheets: list[tuple[int, Sheet]] = []
        self._filters: dict[int, Area] = {}
        self._pictures = PictureStore(Record(), b"")
        self._damaged: dict[str, None] = {}
        self._read_workbook()

    def sheets(self) -> Iterator[Sheet]:
        starts = sorted({start for start, _ in self._sheets})
        ends = dict(pairwise([*starts, len(self._stream)]))
        for index, (start, sheet) in enumerate(self._sheets, 1):
            end = min(ends.pop(start, start), len(self._stream))
            self._read_sheet(records(self._stream, start, end), sheet)
            if sheet.filters and (filtered := self._filters.get(index)):
                sheet.filters, sheet.filtered = [filtered.rows], [filtered]
            if sheet.name not in self._damaged:
                sheet.stored = _stored(self._stream, start, end, self._strings)
            yield sheet

    def report(self, *, has_text: bool) -> None:
        report_damage(self._file, map(repr, self._damaged), has_text=has_text, what="sheets")

    def _read_workbook(self) -> None:
        codes, is_1904, budget = dict(BUILT_IN), False, CellBudget()
        styles: list[bytes] = []
        pictures: Pieces = []
        for kind, pieces in records(self._stream, 0, len(self._stream)):
            body = pieces[0]
            if kind == END:
                break
            if kind == _LOCK:
                raise encrypted()
            if kind == _CODE_PAGE and self._codec:
                page = int.from_bytes(body[:2], "little")
                self._codec = codec_of(10000 if page == 0x8000 else page) or self._codec
            elif kind == _DATE_SYSTEM:
                is_1904 = body.startswith(b"\1")
            elif kind == _FONT and len(body) > 14:
                name = BiffCursor(pieces, 14, self._codec).text(1)
                # There is no font 4.
                self._looks[len(self._looks) + (len(self._looks) > 3)] = font_look(
                    name, *struct.unpack_from("<2xH2xHH", body)
                )
            elif kind == _FORMAT:
                codes[int.from_bytes(body[:2], "little")] = BiffCursor(pieces, 2, self._codec).text(
                    1 if self._codec else 2
                )
            elif kind == _STYLE:
                styles.append(body.ljust(20, b"\0"))
            elif kind == _SHEET and len(body) > 6 and body[5] != _MACROS:
                sheet = Sheet(BiffCursor(pieces, 6, self._codec).text(1), budget, body[4] & 3 != 0)
                self._sheets.append((int.from_bytes(body[:4], "little"), sheet))
            elif kind == _STRINGS:
                self._read_strings(BiffCursor(pieces, 8))
            elif kind == _PICTURES:
                pictures += pieces
            elif kind == _NAME and (named := _FILTER_RANGE.match(body)):
                self._filters[int.from_bytes(named[1], "little")] = _area(named[2])
        if not self._sheets:
            raise Failed("corrupt", "The workbook's list of sheets is damaged or gone. Get a whole copy.")
        self._pictures = PictureStore(record_at(b"".join(pictures), 0), b"")
        for index, body in enumerate(styles):
            font, code = PAIR.unpack_from(body)
            pattern, colour = (body[10] & 0x3F, body[8]) if self._codec else (body[17] >> 2, body[18])
            is_shaded = pattern != 0 and colour & 0x7F not in _WHITE
            self._styles[index] = style_of(
                codes.get(code, ""), self._looks.get(font, PLAIN), is_shaded, is_1904
            )

    def _read_strings(self, cursor: BiffCursor) -> None:
        with suppress(struct.error):  # a sheet that needs the rest is then damaged
            while cursor.has_more():
                self._strings.append(cursor.rich(self._looks))

    def _read_sheet(self, stream: Iterator[tuple[int, Pieces]], sheet: Sheet) -> None:
        """A chart's records lie within the sheet's, and some of them look like cells."""
        objects: list[SheetObjects] = []
        put, styles, strings = sheet.put, self._styles, self._strings
        row = column = style = 0
        for kind, pieces in stream:
            body = pieces[0]
            try:
                if kind == BEGIN:
                    objects.append(
                        SheetObjects(self._looks, self._codec, self._pictures, self._compound.take)
                    )
                    is_chart = len(objects) > 1 or body[2:3] == b"\x20"
                elif not objects:
                    break
                elif kind == END:
                    objects.pop().finish(sheet)
                    if not objects:
                        return
                    is_chart = len(objects) > 1
                elif kind in xls_objects.KINDS:
                    objects[-1].add(kind, pieces)
                elif is_chart:
                    if kind in _MARGINS and len(objects) == 1:
                        self._read_setting(kind, pieces, sheet)
                elif kind in (_SHARED, _RK):
                    row, column, style, value = _WITH_INTEGER.unpack_from(body)
                    put(
                        row,
                        column,
                        strings[value] if kind == _SHARED else rk_number(value),
                        styles.get(style, GENERAL),
                    )
                elif kind == _NUMBERS:
                    row, first = PAIR.unpack_from(body)
                    for column, (style, value) in enumerate(struct.iter_unpack("<Hi", body[4:-2]), first):
                        put(row, column, rk_number(value), styles.get(style, GENERAL))
                elif kind in (_NUMBER, _FORMULA, _TEXT, _RICH, _FLAG):
                    row, column, style = _CELL.unpack_from(body)
                    put(row, column, self._value(kind, pieces), styles.get(style, GENERAL))
                elif kind == _RESULT:  # of the formula before it
                    put(row, column, BiffCursor(pieces, 0, self._codec).text(), styles.get(style, GENERAL))
                else:
                    self._read_setting(kind, pieces, sheet)
            except (struct.error, IndexError):
                self._damaged[sheet.name] = None
        self._damaged[sheet.name] = None

    def _value(self, kind: int, pieces: Pieces) -> Value:
        body = pieces[0]
        if kind == _FORMULA and body[12:14] == b"\xff\xff":
            return flag_text(body[8], is_error=body[6] == 2) if body[6] in (1, 2) else ""
        if kind in (_NUMBER, _FORMULA):
            return float(_WITH_DOUBLE.unpack_from(body)[3])
        if kind == _FLAG:
            return flag_text(body[6], is_error=body[7] != 0)
        cursor, size = BiffCursor(pieces, 6, self._codec), 1 if self._codec else 2
        text = cursor.text()
        runs = cursor.take(2 * size * cursor.number(size)) if kind == _RICH else b""
        return (
            in_runs(text, struct.iter_unpack("<BB" if self._codec else "<HH", runs), self._looks)
            if runs
            else text
        )

    def _read_setting(self, kind: int, pieces: Pieces, sheet: Sheet) -> None:
        body = pieces[0]
        if kind == _ROW and len(body) > 12 and body[12] & (_NO_HEIGHT | _OUTLINE_LEVEL) == _NO_HEIGHT:
            row, _ = PAIR.unpack_from(body)
            sheet.hidden_rows.append(range(row, row + 1))
        elif kind == _COLUMNS:
            first, last, width, flags = struct.unpack_from("<HHH2xB", body)
            if flags & 1 or not width:
                sheet.hidden_columns.append(range(first, last + 1))
        elif kind in _FILTERS:
            sheet.filters = [range(MOST_ROWS)]
        elif kind == _MERGED:
            sheet.merged += [_area(body[at : at + 8]) for at in range(2, len(body) - 7, 8)]
        elif kind in _TABLES and body[43:44] == b"\1":
            sheet.tables.append(_area(body[27:35]))
        elif kind in _MARGINS:
            sheet.add_margin(_MARGINS[kind], BiffCursor(pieces, 0, self._codec).text(1 if self._codec else 2))
        elif kind == _OTHER_MARGINS and not any(body[12:28]):  # else they are those of a saved view
            flags, *lengths = struct.unpack_from("<5H", body, 28)
            cursor = BiffCursor(pieces, 38)
            for index, length in enumerate(lengths):
                codes = cursor.text() if length else ""
                sheet.add_margin(
                    "footer" if index % 2 else "header", codes, is_used=bool(flags >> index // 2 & 1)
                )
        elif kind == _LINK and (at := body.find(_URL_MONIKER)) > 0:
            cursor, (rows, columns) = BiffCursor(pieces, at + len(_URL_MONIKER)), _area(body)
            target = _terminated(cursor.take(cursor.number(4)))
            place = _terminated(cursor.take(2 * cursor.number(4))) if body[28] & _HAS_PLACE else ""
            sheet.links.append((rows.start, columns.start, "#".join(filter(None, (target, place)))))


def _stored(stream: bytes, at: int, end: int, strings: Sequence[str | Rich]) -> Iterator[Stored]:
    """The second reading: the cells that hold a typed number or a shared string, up to any chart."""
    is_begun = False
    while at + 4 <= end:
        kind, size = PAIR.unpack_from(stream, at)
        if kind in (_SHARED, _RK):
            row, column, _, value = _WITH_INTEGER.unpack_from(stream, at + 4)
            yield row, column, pieces_of(strings[value]) if kind == _SHARED else rk_number(value)
        elif kind == _NUMBER:
            row, column, _, number = _WITH_DOUBLE.unpack_from(stream, at + 4)
            yield row, column, number
        elif kind == _NUMBERS:
            row, first = PAIR.unpack_from(stream, at + 4)
            for column, (value,) in enumerate(
                struct.iter_unpack("<2xi", stream[at + 8 : at + 2 + size]), first
            ):
                yield row, column, rk_number(value)
        elif kind == END or (kind == BEGIN and (is_begun or stream[at + 6 : at + 7] == b"\x20")):
            return
        at, is_begun = at + 4 + size, True


def _area(body: bytes) -> Area:
    return area(*struct.unpack_from("<4H", body))


def _terminated(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").partition("\0")[0]
