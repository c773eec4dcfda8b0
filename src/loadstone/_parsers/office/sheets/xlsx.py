"""The sheets of XLSX and XLSM files."""

import re
from zipfile import ZipFile

from loadstone._parsers.office.editing import with_parts
from loadstone._parsers.office.package import read_xml, related, spelled
from loadstone._parsers.office.sheets.layout import (
    MOST_ROWS,
    SheetLayout,
    column_index,
    column_letters,
    is_sparse,
)

WORKBOOK = "xl/workbook.xml"

_ROW_OR_CELL = re.compile(rb"<((?:\w+:)?(?:(row)|c))(?=[\s/>])([^>]*+)>")
_ROW, _COLUMN, _FILTER = (
    re.compile(rb"<(?:\w+:)?%s(?=[\s/>])([^>]*+)>" % tag) for tag in (b"row", b"col", b"autoFilter")
)
_ATTRIBUTE = re.compile(rb"""([\w:]++)\s*=\s*["']([^"']*+)["']""")
_PLACE = re.compile(rb"""\sr=["']([A-Za-z]{0,3})(\d+)["']""")
_LETTERS, _DIGITS = re.compile(rb"""r=["']([A-Z]{1,3})\d"""), re.compile(rb"""r=["'][A-Z]{0,3}(\d{1,9})""")
_HIDDEN = re.compile(rb"""hidden=["'][1t]""")
_HIDDEN_ROW = re.compile(_HIDDEN.pattern + rb"""|\sht=["']0[.0]*["']""")
_FILTERED = re.compile(rb"""filterMode=["'][1t]""")


def members(package: ZipFile) -> dict[str, str]:
    """Each sheet's place in the package, in order."""
    targets = related(package, WORKBOOK)
    return {
        sheet.get("name", ""): targets.get(value, "")
        for sheet in read_xml(package, spelled(package, WORKBOOK)).iterfind("{*}sheets/{*}sheet")
        for name, value in sheet.items()
        if name.endswith("}id")
    }


def prepare(data: bytes, package: ZipFile) -> tuple[bytes, list[SheetLayout]]:
    layouts, packed = [], {}
    for name in members(package).values():
        markup = package.read(name) if name else b""
        layouts.append(layout := SheetLayout())
        _find_hidden(markup, layout)
        if layout.hidden_rows:
            tables = (package.read(part) for part in related(package, name).values() if "/tables/" in part)
            layout.filters = [rows for xml in (markup, *tables) for rows in _filters(xml)]
        width = 1 + max(map(column_index, set(_LETTERS.findall(markup))), default=0)
        if is_sparse(max(map(int, set(_DIGITS.findall(markup))), default=0), width, markup.count(b"c>")):
            packed[name] = _packed(markup, layout)
    return with_parts(data, packed), layouts


def _find_hidden(markup: bytes, layout: SheetLayout) -> None:
    start = max(markup.find(b"sheetData"), 0)
    for tag in _COLUMN.finditer(markup, 0, start):
        column = dict(_ATTRIBUTE.findall(tag[1]))
        if _HIDDEN.search(tag[1]) or re.fullmatch(rb"0[.0]*", column.get(b"width", b"")):
            layout.hide_columns(int(column.get(b"min", 0)) - 1, int(column.get(b"max", 0)) - 1)
    row = -1
    for tag in _ROW.finditer(markup, start) if _HIDDEN_ROW.search(markup, start) else ():
        row = int(place[2]) - 1 if (place := _PLACE.search(tag[1])) else row + 1
        if _HIDDEN_ROW.search(tag[1]) and dict(_ATTRIBUTE.findall(tag[1])).get(b"outlineLevel", b"0") == b"0":
            layout.hidden_rows.append(range(row, row + 1))


def _filters(markup: bytes) -> list[range]:
    ranges = (dict(_ATTRIBUTE.findall(tag)).get(b"ref", b"") for tag in _FILTER.findall(markup))
    # "A:C" has no rows' numbers, and an advanced filter leaves only a flag.
    ends = [re.findall(rb"\d+", cells) for cells in ranges] or ([[]] if _FILTERED.search(markup) else [])
    return [range(int(rows[0]) - 1, int(rows[-1])) if rows else range(MOST_ROWS) for rows in ends]


def _packed(markup: bytes, layout: SheetLayout) -> bytes:
    row = column = -1

    def moved(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        place = _PLACE.search(tag[3])
        if tag[2]:
            row, column = int(place[2]) - 1 if place else row + 1, -1
            return tag[0]
        cell_row, column = (int(place[2]) - 1, column_index(place[1])) if place else (row, column + 1)
        if tag[3].endswith(b"/"):
            return b""
        packed_row, packed_column = layout.pack(cell_row, column)
        letters = column_letters(packed_column).encode()
        return b'<%s r="%s%d"%s>' % (tag[1], letters, packed_row + 1, _PLACE.sub(b"", tag[3]))

    return _ROW_OR_CELL.sub(moved, markup)
