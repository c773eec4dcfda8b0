"""An OpenDocument chart as its titles and a table, from the copy of its data that it holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from loadstone._parsers.office.drawingml.text import joined
from loadstone._parsers.office.model import Node, Paragraph, Span
from loadstone._parsers.office.number_formats import formatted
from loadstone._parsers.office.odf.document import OpenDocument
from loadstone._parsers.office.odf.tables import rows_of, times
from loadstone._parsers.office.series import Points, Series, series_tables, unrounded
from loadstone._parsers.office.sheets.ods_formats import code_of
from loadstone._parsers.office.sheets.spreadsheetml import column_index

_Read: TypeAlias = Callable[[Iterable[Element]], list[Node]]

_OWN_CELL = re.compile(r"local-table\.\$?([A-Z]{1,3})\$?(\d{1,9})")
_TITLES = ("title", "subtitle")
_USUAL_EPOCH = date(1899, 12, 30)


class _Format(NamedTuple):
    code: str
    # The days by which a date's epoch is later than the usual one.
    offset: int


def chart(document: OpenDocument, read: _Read) -> list[Node]:
    """`read` gives the text of titles, labels and shapes."""
    parts = document.body.findall("chart/*")
    plot = next(document.body.iter("plot-area"), Element(""))
    nodes = read(part for part in parts if part.tag in _TITLES)
    has_x_values = plot.find("series/domain") is not None
    for axis in plot.iterfind("axis"):
        name = "Value axis" if axis.get("dimension") != "x" else "X axis" if has_x_values else "Category axis"
        nodes += [Paragraph([Span(f"{name}: "), *title])] if (title := joined(read(axis))) else []
    data = _Data(document, plot)
    tables = series_tables(list(data.series(read)), "x" if has_x_values else data.corner)
    trends = (each for each in plot.iterfind("series/*") if each.tag != "data-point")
    others = (part for part in parts if part.tag not in (*_TITLES, "table", "plot-area"))
    return [*nodes, *tables, *read([*trends, *others])]


class _Data:
    """The chart's table in lines, which are its rows or columns. The first holds the categories."""

    def __init__(self, document: OpenDocument, plot: Element) -> None:
        self._plot = plot
        self._by_rows = _style(document, plot, "series-source") == "rows"
        # Each line's cells by their places. Its name is at -1.
        self._lines: defaultdict[int, dict[int, Element]] = defaultdict(dict)
        rows = (row for table in document.body.iterfind("chart/table") for row in rows_of(table))
        for top, row in enumerate(rows):
            for left, cell in enumerate(row.iterfind("table-cell")):
                line, place = (top, left) if self._by_rows else (left, top)
                self._lines[line][place - 1] = cell
        # A chart of a sheet's cells notes each range at the first cell of its copy.
        self._noted = {
            note.text: line
            for line, cells in self._lines.items()
            for cell in cells.values()
            for note in cell.iter("desc")
        }
        styles = {
            each.get("name", ""): each
            for each in document.root.iterfind("*/*")
            if each.tag.endswith("-style")
        }
        self._formats: dict[int | None, _Format] = {}
        for address, name in _formats(document, plot):
            if name in styles:
                start = _epoch(document) if styles[name].tag == "date-style" else _USUAL_EPOCH
                code = unrounded(code_of(name, styles))
                self._formats[self._line(address)] = _Format(code, (start - _USUAL_EPOCH).days)
        self.corner = self._name(0)

    def series(self, read: _Read) -> Iterator[Series]:
        """One for each line but those that only hold another's x or y values."""
        drawn: defaultdict[int | None, list[Element]] = defaultdict(list)
        for each in self._plot.iterfind("series"):
            drawn[self._line(each.get("values-cell-range-address", ""))].append(each)
        points = {line: self._points(line) for line in list(self._lines)}
        categories = self._categories()
        # Points that have x values may have names too, or else their numbers.
        names = [level for level in categories if any(text != str(at + 1) for at, text in level.items())]
        lines = map(self._domain, self._plot.iterfind("series/domain"))
        domains = {line: [*names * bool(line), points.get(line, {})] for line in lines}
        for line in sorted(points.keys() - {0} - (domains.keys() - drawn.keys())):
            own = [domains[self._domain(each)] for one in drawn[line][:1] for each in one.iterfind("domain")]
            labels = {place: text for each in drawn[line] for place, text in _labels(each, read) if text}
            name, details = self._name(line), [("label", labels)]
            if len(own) > 1:  # bubbles, whose own line holds their sizes
                yield Series(name, own[0][-1], own[1], [("size", points[line]), *details])
            else:
                yield Series(name, points[line], own[0] if own else categories, details)

    def _line(self, address: str) -> int | None:
        place = _own_place(address)
        return place[0 if self._by_rows else 1] if place else self._noted.get(address)

    def _domain(self, domain: Element) -> int:
        return self._line(domain.get("cell-range-address", "")) or 0

    def _name(self, line: int) -> str:
        return _shown(self._lines[line].get(-1, Element("")), None)

    def _points(self, line: int) -> Points:
        texts = ((place, _shown(cell, self._formats.get(line))) for place, cell in self._lines[line].items())
        return {place: text for place, text in texts if text and place >= 0}

    def _categories(self) -> list[Points]:
        """Those of several levels are a list in each cell, whose outer level some files leave blank."""
        levels: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for place, cell in self._lines[0].items():
            for depth, item in enumerate(cell.iterfind("list/list-item")):
                if place >= 0 and (text := "".join(item.itertext()).strip()):
                    levels[depth][place] = text
        return [levels[depth] for depth in sorted(levels)] if 0 in levels else [self._points(0)]


def _labels(series: Element, read: _Read) -> Iterator[tuple[int, list[Node]]]:
    place = 0
    for point in series.iterfind("data-point"):
        yield place, joined(read([point]))
        place += times(point, "repeated")


def _epoch(document: OpenDocument) -> date:
    with suppress(ValueError):
        for day in document.body.iterfind("calculation-settings/null-date"):
            return date.fromisoformat(day.get("date-value", ""))
    return _USUAL_EPOCH


def _style(document: OpenDocument, element: Element, name: str) -> str:
    return document.styles.properties("chart", element.get("style-name", "")).get(name, "")


def _formats(document: OpenDocument, plot: Element) -> Iterator[tuple[str, str]]:
    """Each range of cells that is drawn, and the name of its numbers' style."""
    axes = {axis.get("name"): _style(document, axis, "data-style-name") for axis in plot.iterfind("axis")}
    for axis in plot.iterfind("axis[categories]"):
        yield axis.findall("categories")[0].get("cell-range-address", ""), axes[axis.get("name")]
    # The formats of a chart of shares would make 4.3 into 430%.
    is_of_shares = _style(document, plot, "percentage") == "true"
    for series in () if is_of_shares else plot.iterfind("series"):
        axis_style = axes.get(series.get("attached-axis", "primary-y"), "")
        own = _style(document, series, "data-style-name")
        yield series.get("values-cell-range-address", ""), own or axis_style
        for domain in series.findall("domain")[-1:]:
            yield domain.get("cell-range-address", ""), axes.get("primary-x", "")


def _own_place(address: str) -> tuple[int, int] | None:
    cell = _OWN_CELL.match(address)
    return (int(cell[2]) - 1, column_index(cell[1])) if cell else None


def _shown(cell: Element, format: _Format | None) -> str:
    value = cell.get("value", "")
    if value.lower() in ("nan", "1.#nan"):  # a gap
        return ""
    # A name of several cells is a list, and a paragraph that repeats it.
    lines = cell.findall("p") or cell.findall("list/list-item/p")
    text = " ".join("".join(line.itertext()) for line in lines) or value
    if value and format:
        with suppress(ValueError):  # what is no number stays as it is stored
            return formatted(float(value) + format.offset, format.code)
    return text
