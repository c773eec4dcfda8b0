"""The cells that a chart refers to, for a chart that keeps no copy of their values."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._parsers.office.parts import DAMAGE, Package, number
from loadstone._parsers.office.sheets.spreadsheetml import column_index, format_codes, unescaped
from loadstone._parsers.run import check_unpacked

_CELL = r"\$?([A-Z]{1,3})\$?(\d{1,7})"
_RANGE = re.compile(rf"(?:'((?:[^']|'')++)'|([^'!,()]++))!{_CELL}(?::{_CELL})?")
_RANGES = re.compile(rf"\(?(?:{_RANGE.pattern},?)+\)?")


class CellValue(NamedTuple):
    text: str
    # A number's format. Text has none.
    code: str | None = None


class ChartSource:
    """The workbook that is embedded with a chart, or that the chart is in."""

    def __init__(self, package: Package, chart: str) -> None:
        self._package = package
        self._sheets: dict[str, list[tuple[tuple[int, int], CellValue]]] = {}
        for name in package.linked(chart, "package"):
            with suppress(*DAMAGE):
                check_unpacked(embedded := replace(package.file, content=package.read(name)))
                self._package = Package(embedded, embedded.read())

    def levels(self, reference: str) -> list[dict[int, CellValue]] | None:
        """Each column of a tall range, or each row of a wide one. None if the cells are not to be had."""
        if not _RANGES.fullmatch(reference):
            return None
        levels: dict[int, dict[int, CellValue]] = {}
        start = 0
        for quoted, bare, left, top, right, bottom in _RANGE.findall(reference):
            if not (part := self._parts.get((bare or quoted.replace("''", "'")).lower())):
                return None
            rows = range(int(top), int(bottom or top) + 1)
            columns = range(column_index(left), column_index(right or left) + 1)
            for row, column, value in self._within(part, rows, columns):
                place, level = (row, column) if len(rows) >= len(columns) else (column, row)
                levels.setdefault(level, {})[start + place] = value
            start += max(len(rows), len(columns))
        return [levels[level] for level in sorted(levels)]

    def _within(self, part: str, rows: range, columns: range) -> Iterator[tuple[int, int, CellValue]]:
        if part not in self._sheets:
            self._sheets[part] = sorted(self._cells(part), key=lambda cell: cell[0])
        cells = self._sheets[part]
        for column in columns:
            first, end = (
                bisect_left(cells, (column, row), key=lambda cell: cell[0]) for row in (rows.start, rows.stop)
            )
            yield from (
                (row - rows.start, column - columns.start, value) for (_, row), value in cells[first:end]
            )

    def _cells(self, part: str) -> Iterator[tuple[tuple[int, int], CellValue]]:
        """By column and row. One that does not say where it is follows the last."""
        row = 0
        for line in self._package.xml(part).iterfind("sheetData/row"):
            row, column = number(line.get("r"), row + 1), -1
            for cell in line.iterfind("c"):
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_index(letters) if letters else column + 1
                if (value := self._value(cell)).text:
                    yield (column, row), value

    def _value(self, cell: Element) -> CellValue:
        text = cell.findtext("v", "")
        match cell.get("t", "n"):
            case "n":
                return CellValue(text, self._codes.get(number(cell.get("s")), "General"))
            case "s":
                return CellValue(self._strings.get(number(text, -1), ""))
        return CellValue(text or "".join(map(_string, cell.iterfind("is"))))

    @cached_property
    def _parts(self) -> dict[str, str]:
        package = self._package
        sheets = package.xml(package.main).iterfind("sheets/sheet") if package.main.endswith(".xml") else ()
        return {
            each.get("name", "").lower(): package.target(package.main, each.get("r:id")) for each in sheets
        }

    @cached_property
    def _strings(self) -> dict[int, str]:
        return dict(enumerate(map(_string, self._linked("sharedStrings").iterfind("si"))))

    @cached_property
    def _codes(self) -> dict[int, str]:
        styles = self._linked("styles")
        codes = format_codes(styles)
        kinds = (number(each.get("numFmtId")) for each in styles.iterfind("cellXfs/xf"))
        return {index: codes.get(kind, "General") for index, kind in enumerate(kinds)}

    def _linked(self, kind: str) -> Element:
        return self._package.xml(next(self._package.linked(self._package.main, kind), ""))


def _string(item: Element) -> str:
    return unescaped("".join(text.text or "" for text in (*item.iterfind("t"), *item.iterfind("r/t"))))
