"""The sheets of ODS files, in which a row or a cell says how often it is repeated and not where it lies."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from loadstone._parsers.office.editing import with_parts
from loadstone._parsers.office.sheets.layout import SheetLayout, is_sparse

CONTENT = "content.xml"

_ATTRIBUTES = rb"""(?=[\s/>])((?:"[^"]*+"|'[^']*+'|[^>"'/]++)*+)"""
_SHEET = re.compile(rb"<table:table%s(?:/>|>)" % _ATTRIBUTES)
_LINE = re.compile(rb"<(/?)table:table-(column|row-group|row)%s(/?)>" % _ATTRIBUTES)
_CELL = re.compile(rb"<(table:(?:covered-)?table-cell)%s(?:/>|>.*?</\1>)" % _ATTRIBUTES, re.DOTALL)
_REPEATED = re.compile(rb"""table:number-(?:rows|columns)-repeated=["'](\d+)["']""")
_COLLAPSED = re.compile(rb"""table:visibility=["']collapse""")
# Only a cell that has a value has attributes with this prefix.
_VALUE = b"office:"


def prepare(data: bytes, package: ZipFile) -> tuple[bytes, list[SheetLayout]]:
    content = package.read(CONTENT)
    layouts, pieces, done = [], [], 0
    for tag in _SHEET.finditer(content):
        layouts.append(layout := SheetLayout())
        end = tag.end() if tag[0].endswith(b"/>") else content.find(b"</table:table>", tag.end())
        rows = list(_rows(content, tag.end(), end, layout))
        if _needs_packing(content, rows):
            pieces += [content[done : tag.end()], *_packed(content, rows, layout)]
            done = end
    return with_parts(data, {CONTENT: b"".join([*pieces, content[done:]])} if pieces else {}), layouts


def _rows(content: bytes, at: int, end: int, layout: SheetLayout) -> Iterator[tuple[range, slice]]:
    """Note what is hidden, and yield the rows that have values, each with the place of its cells."""
    row = column = groups = 0
    while tag := _LINE.search(content, at, end):
        at = tag.end()
        closes, kind, attributes, is_empty = tag.groups()
        count = _count(attributes)
        if kind == b"row-group":
            groups += -1 if closes else not is_empty
        elif kind == b"column" and not closes:
            if _COLLAPSED.search(attributes):
                layout.hide_columns(column, column + count - 1)
            column += count
        elif not closes:
            rows, row = range(row, row + count), row + count
            at = at if is_empty else max(content.find(b"</table:table-row>", at, end), at)
            if content.find(_VALUE, tag.end(), at) >= 0:
                layout.hidden_rows += [rows] if not groups and _COLLAPSED.search(attributes) else []
                yield rows, slice(tag.end(), at)


def _needs_packing(content: bytes, rows: list[tuple[range, slice]]) -> bool:
    width = cells = 0
    for repeats, place in rows:
        markup = content[place]
        # Empty cells follow the last value, to the sheet's edge.
        used = markup[: markup.find(b">", markup.rfind(_VALUE))]
        width = max(width, used.count(b"<table:") + sum(map(int, _REPEATED.findall(used))))
        cells += len(repeats) * used.count(b"office:value-type")
    return bool(rows) and is_sparse(rows[-1][0].stop, width, cells)


def _packed(content: bytes, rows: list[tuple[range, slice]], layout: SheetLayout) -> Iterator[bytes]:
    yield b"<table:table-row>"
    for repeats, place in rows:
        column = 0
        for cell in _CELL.finditer(content[place]):
            columns = range(column, column := column + _count(cell[2]))
            if _VALUE in cell[2]:
                single = _REPEATED.sub(b"", cell[0])
                for packed in (layout.pack(row, each) for row in repeats for each in columns):
                    if packed[0] and not packed[1]:
                        yield b"</table:table-row><table:table-row>"
                    yield single
    yield b"</table:table-row>"


def _count(attributes: bytes) -> int:
    return int(match[1]) if (match := _REPEATED.search(attributes)) else 1
