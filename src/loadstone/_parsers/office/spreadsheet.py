"""Excel and OpenDocument spreadsheets, read by calamine."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, TypeAlias

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from loadstone._model import Part
from loadstone._parsers.detect import encrypted
from loadstone._parsers.file import File
from loadstone._parsers.office.package import open_package, read_xml, refuse_locked
from loadstone._parsers.tables.header import Row, fill_merged, find_tables, trimmed
from loadstone._parsers.tables.rows import Tables

_Writer: TypeAlias = Callable[[float], str]

_NEEDED = {"xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"}
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_CURRENCY = re.compile(r"\[\$([^\]-]+)[^\]]*\]|(?<!\[)([$€£¥₹₩₽₺₪])")
_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>]*? s="([0-9]+)"')
_ERROR = re.compile(
    rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>]*? t="e"[^>]*+>(?:<f[^>]*+>[^<]*+(?:</f>)?)?<v>([^<]++)'
)
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    refuse_locked(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise encrypted() from error
    formats = _CellFormats(file, data)
    tables = Tables(file)
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            rows = _rows(workbook.get_sheet_by_name(sheet.name), formats)
            if any(rows):
                yield from tables.read(
                    find_tables(rows) if file.options.header_row is None else [rows], sheet.name
                )
    tables.finish()


def _rows(sheet: CalamineSheet, formats: _CellFormats) -> list[Row]:
    values = sheet.to_python(skip_empty_area=False)
    formats.apply(sheet.name, values)
    grid = [[value if type(value) is str else _text(value) for value in row] for row in values]
    fill_merged(grid, sheet.merged_cell_ranges or ())
    return list(map(trimmed, grid))


def _text(value: object) -> str:
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case float():
            return _number_text(value)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
            return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


class _CellFormats:
    """What calamine omits of an XLSX file: errors, and which numbers were typed as 15%, 01234 or 9.99 €."""

    def __init__(self, file: File, data: bytes) -> None:
        self._file = file
        self._writers: dict[bytes, _Writer] = {}
        self._members: dict[str, str] = {}
        self._package = package = open_package(data)
        if package and (names := set(package.namelist())) >= _NEEDED:
            self._writers = _writers(package)
            self._members = {sheet: name for sheet, name in _members(package).items() if name in names}

    def apply(self, sheet: str, values: list[list[Any]]) -> None:
        """Replace the sheet's formatted numbers and errors with their text."""
        if not self._package or sheet not in self._members:
            return
        markup = self._package.read(self._members[sheet])
        if _has_uncalculated(markup):
            self._file.warn(f"Sheet {sheet!r} has formulas with no saved result. Open the file and save it.")
        for cell in _CELL.finditer(markup) if self._writers else ():
            if writer := self._writers.get(cell[3]):
                row, column = int(cell[2]) - 1, _column_index(cell[1])
                if row < len(values) and column < len(values[row]) and type(values[row][column]) is float:
                    values[row][column] = writer(values[row][column])
        for cell in _ERROR.finditer(markup) if b' t="e"' in markup else ():
            row, column = int(cell[2]) - 1, _column_index(cell[1])
            if row < len(values) and column < len(values[row]):
                values[row][column] = cell[3].decode(errors="replace")


def _number_text(number: float) -> str:
    """To Excel's 15 digits, which hides the noise of binary fractions."""
    return str(int(number)) if number.is_integer() and abs(number) < 2**53 else f"{number:.15g}"


def _has_uncalculated(markup: bytes) -> bool:
    # A formula whose result is the empty string looks the same, but its cell has a type.
    starts = (match.start() for match in _UNCALCULATED.finditer(markup))
    return any(b' t="str"' not in markup[markup.rfind(b"<c ", 0, start) : start] for start in starts)


def _members(package: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's place in the package."""
    targets = {
        link.get("Id"): link.get("Target", "") for link in read_xml(package, "xl/_rels/workbook.xml.rels")
    }
    return {
        sheet.get("name", ""): target[1:] if target.startswith("/") else f"xl/{target}"
        for sheet in read_xml(package, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        for name, value in sheet.items()
        if name.endswith("}id") and (target := targets.get(value))
    }


def _writers(package: zipfile.ZipFile) -> dict[bytes, _Writer]:
    """By style number, how to write the numbers whose format is part of their meaning."""
    styles = read_xml(package, "xl/styles.xml")
    codes = _BUILT_IN | {
        custom.get("numFmtId", ""): custom.get("formatCode", "")
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        b"%d" % index: writer
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (writer := _writer(codes.get(style.get("numFmtId", ""), "")[:255].partition(";")[0]))
    }


def _writer(code: str) -> _Writer | None:
    if "%" in re.sub(r'"[^"]*"|[\\_].', "", code):
        return lambda number: _number_text(number * 100) + "%"
    if re.fullmatch(r"00+", code):
        return lambda number: _number_text(number).zfill(len(code))
    if currency := _CURRENCY.search(re.sub(r"_.", "  ", code)):
        symbol = currency[1] or currency[2]
        follows = re.search(r"[0#]", code[: currency.start()])
        return partial(
            _amount, "" if follows else symbol + " " * symbol.isalpha(), f" {symbol}" if follows else ""
        )
    return None


def _amount(before: str, after: str, number: float) -> str:
    return f"{'-' * (number < 0)}{before}{_number_text(abs(number))}{after}"


def _column_index(letters: bytes) -> int:
    index = 0
    for letter in letters:
        index = 26 * index + letter - ord("A") + 1
    return index - 1
