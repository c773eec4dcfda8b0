"""Excel and OpenDocument spreadsheets, read by calamine."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import TypeAlias

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from loadstone._model import Part
from loadstone._parsers.detect import COMPOUND, encrypted
from loadstone._parsers.file import File
from loadstone._parsers.office.hidden import named, report_hidden
from loadstone._parsers.office.package import open_package, read_xml, refuse_locked, spelled
from loadstone._parsers.office.sheets import ods, xls, xlsb, xlsx
from loadstone._parsers.office.sheets.layout import SheetLayout, Values, column_index, column_letters, put
from loadstone._parsers.tables.header import Range, Row, fill_merged, find_tables, trimmed
from loadstone._parsers.tables.rows import Tables

_Writer: TypeAlias = Callable[[float], str]

# More empty rows than this say nothing more about where a table ends.
_LONGEST_GAP = 20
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
    prepared, layouts = _prepared(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(prepared))
    except PasswordError as error:
        raise encrypted() from error
    formats = _CellFormats(file, data)
    tables = Tables(file)
    hidden_sheets, hidden_cells = [], []
    for index, about in enumerate(workbook.sheets_metadata):
        if about.typ != SheetTypeEnum.WorkSheet:
            continue  # a chart or a macro, which has no rows
        sheet = workbook.get_sheet_by_index(index)
        if about.visible != SheetVisibleEnum.Visible and not file.options.hidden_text:
            hidden_sheets += [repr(about.name)] if sheet.start else []
            continue
        layout = layouts[index] if index < len(layouts) else SheetLayout()
        grid = layout.unpacked(sheet.to_python(skip_empty_area=False))
        formats.apply(about.name, grid, layout)
        for cells in grid.values():
            cells[:] = [value if type(value) is str else _text(value) for value in cells]
        merged = [
            ((top, layout.grid_column(left)), (bottom, layout.grid_column(right)))
            for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
        ]
        fill_merged(grid, merged)
        hidden_rows = layout.rows_hidden_by_hand(grid)
        if not file.options.hidden_text:
            hidden_cells += _remove_hidden(grid, hidden_rows, layout, merged, f" of sheet {about.name!r}")
        if any(rows := _in_order(grid, hidden_rows, file)):
            yield from tables.read(
                find_tables(rows) if file.options.header_row is None else [rows], about.name
            )
    report_hidden(file, named("sheet", hidden_sheets) + hidden_cells)
    tables.finish()


def _prepared(data: bytes) -> tuple[bytes, list[SheetLayout]]:
    """By what the file holds, as calamine goes by that too."""
    if package := open_package(data):
        for part, prepare in {xlsx.WORKBOOK: xlsx.prepare, xlsb.WORKBOOK: xlsb.prepare}.items():
            if spelled(package, part):
                return prepare(data, package)
        if ods.CONTENT in package.namelist():
            return ods.prepare(data, package)
    return xls.prepare(data) if data.startswith(COMPOUND) else (data, [])


def _remove_hidden(
    grid: Values, rows: set[int], layout: SheetLayout, merged: Iterable[Range], place: str
) -> list[str]:
    """Take out the rows and columns that are hidden, and name those that had text."""
    columns = layout.hidden_in_grid()
    for (top, left), (bottom, right) in merged:
        # A merged cell shows for as long as any part of it does.
        if (top in rows or left in columns) and (value := "".join(grid.get(top, [])[left : left + 1])):
            row = next((row for row in range(top, bottom + 1) if row not in rows), None)
            column = next((column for column in range(left, right + 1) if column not in columns), None)
            if row is not None and column is not None:
                put(grid, top, left, "")
                put(grid, row, column, value)
    lost_rows = [row + 1 for row in sorted(rows) if any(grid.pop(row, ()))]
    lost_columns: set[int] = set()
    for cells in grid.values() if columns else ():
        lost_columns.update(column for column, cell in enumerate(cells) if cell and column in columns)
        cells[:] = [cell for column, cell in enumerate(cells) if column not in columns]
    letters = (column_letters(layout.true_column(column)) for column in sorted(lost_columns))
    return named("column", letters, place) + named("row", lost_rows, place)


def _in_order(grid: Values, hidden: set[int], file: File) -> list[Row]:
    """The rows, in their true places as far as --header-row counts. Below that a hidden one is no gap."""
    counted = min(file.options.header_row or 0, max(grid, default=0) + 1)
    rows = [trimmed(grid.get(index, ())) for index in range(counted)]
    following = counted
    for index in sorted(index for index in grid if index >= counted):
        rows += [[] for gap in range(following, index)[:_LONGEST_GAP] if gap not in hidden]
        rows.append(trimmed(grid[index]))
        following = index + 1
    return rows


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
        if package and set(package.namelist()) >= _NEEDED:
            self._writers = _writers(package)
            self._members = {sheet: name for sheet, name in xlsx.members(package).items() if name}

    def apply(self, sheet: str, values: Values, layout: SheetLayout) -> None:
        """Replace the sheet's formatted numbers and errors with their text."""
        if not self._package or sheet not in self._members:
            return
        markup = self._package.read(self._members[sheet])
        if _has_uncalculated(markup):
            self._file.warn(f"Sheet {sheet!r} has formulas with no saved result. Open the file and save it.")
        for cell in _CELL.finditer(markup) if self._writers else ():
            if writer := self._writers.get(cell[3]):
                cells, column = values.get(int(cell[2]) - 1, []), layout.grid_column(column_index(cell[1]))
                if column < len(cells) and type(cells[column]) is float:
                    cells[column] = writer(cells[column])
        for cell in _ERROR.finditer(markup) if b' t="e"' in markup else ():
            column = layout.grid_column(column_index(cell[1]))
            put(values, int(cell[2]) - 1, column, cell[3].decode(errors="replace"))


def _number_text(number: float) -> str:
    """To Excel's 15 digits, which hides the noise of binary fractions."""
    return str(int(number)) if number.is_integer() and abs(number) < 2**53 else f"{number:.15g}"


def _has_uncalculated(markup: bytes) -> bool:
    # A formula whose result is the empty string looks the same, but its cell has a type.
    starts = (match.start() for match in _UNCALCULATED.finditer(markup))
    return any(b' t="str"' not in markup[markup.rfind(b"<c ", 0, start) : start] for start in starts)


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
