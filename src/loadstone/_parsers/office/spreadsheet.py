"""Excel and OpenDocument spreadsheets, read by calamine."""

from __future__ import annotations

import io
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.office.package import refuse_locked
from loadstone._parsers.signatures import encrypted
from loadstone._parsers.tables.cell_formats import CellFormats, number_text
from loadstone._parsers.tables.header import Row, trimmed
from loadstone._parsers.tables.rows import Tables
from loadstone._parsers.tables.sheet import fill_merged, find_tables


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    refuse_locked(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise encrypted() from error
    formats = CellFormats(file, data)
    tables = Tables(file)
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            rows = _rows(workbook.get_sheet_by_name(sheet.name), formats)
            if any(rows):
                yield from tables.read(
                    find_tables(rows) if file.options.header_row is None else [rows], sheet.name
                )
    tables.finish()


def _rows(sheet: CalamineSheet, formats: CellFormats) -> list[Row]:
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
            return number_text(value)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
            return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
