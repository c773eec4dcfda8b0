"""An OpenDocument chart as its titles and a table, from the copy of its data that it holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Cell, Node, Paragraph, Span, Table
from loadstone._parsers.office.number_formats import formatted
from loadstone._parsers.office.odf.document import OpenDocument
from loadstone._parsers.office.odf.tables import rows_of
from loadstone._parsers.office.series import unrounded
from loadstone._parsers.office.sheets.ods_formats import code_of

_OWN_CELL = re.compile(r"local-table\.\$?([A-Z]{1,3})\$?(\d{1,9})")
_TITLES = ("title", "subtitle")
_USUAL_EPOCH = date(1899, 12, 30)


class _Format(NamedTuple):
    code: str
    # The days by which a date's epoch is later than the usual one.
    offset: int


def chart(document: OpenDocument, read: Callable[[Iterable[Element]], list[Node]]) -> list[Node]:
    """`read` gives the text of titles, labels and shapes."""
    parts = document.body.findall("chart/*")
    nodes = read(part for part in parts if part.tag in _TITLES)
    for axis in document.body.iterfind("chart/plot-area/axis"):
        lines = [line.content for line in read(axis) if isinstance(line, Paragraph)]
        name = "Category axis:" if axis.find("categories") is not None else "Value axis:"
        nodes += [Paragraph([Span(f"{name} "), *line]) for line in lines]
    others = [part for part in parts if part.tag not in (*_TITLES, "table", "plot-area")]
    return [*nodes, _data(document), *read([*document.body.iterfind("chart/plot-area/series"), *others])]


def _data(document: OpenDocument) -> Table:
    data = document.body.find("chart/table")
    rows = [] if data is None else [row.findall("table-cell") for row in rows_of(data)]
    plot = next(document.body.iter("plot-area"), Element(""))
    by_rows = _style(document, plot, "series-source") == "rows"
    # A chart of a sheet's cells notes each range at the first cell of its copy.
    places = {
        note.text: (top, left)
        for top, row in enumerate(rows)
        for left, cell in enumerate(row)
        for note in cell.iter("desc")
    }
    styles = {
        style.get("name", ""): style
        for style in document.root.iterfind("*/*")
        if style.tag.endswith("-style")
    }
    formats: dict[int, _Format] = {}
    for address, name in _formats(document, plot):
        if (place := _own_place(address) or places.get(address)) and name in styles:
            start = _epoch(document) if styles[name].tag == "date-style" else _USUAL_EPOCH
            formats[place[0] if by_rows else place[1]] = _Format(
                unrounded(code_of(name, styles)), (start - _USUAL_EPOCH).days
            )
    texts = [
        [_shown(cell, formats.get(top if by_rows else left)) for left, cell in enumerate(row)]
        for top, row in enumerate(rows)
    ]
    return Table([[Cell([Paragraph([Span(text)])]) for text in row] for row in texts], has_header=True)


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
    # An axis that shows each value's share says nothing of the values.
    is_of_shares = _style(document, plot, "percentage") == "true"
    for series in plot.iterfind("series"):
        axis_style = "" if is_of_shares else axes.get(series.get("attached-axis", "primary-y"), "")
        own = _style(document, series, "data-style-name")
        yield series.get("values-cell-range-address", ""), own or axis_style
        for domain in series.findall("domain")[-1:]:
            yield domain.get("cell-range-address", ""), axes.get("primary-x", "")


def _own_place(address: str) -> tuple[int, int] | None:
    if not (cell := _OWN_CELL.match(address)):
        return None
    column = sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(reversed(cell[1])))
    return int(cell[2]) - 1, column - 1


def _shown(cell: Element, format: _Format | None) -> str:
    value = cell.get("value", "")
    if value.lower() in ("nan", "1.#nan"):  # a gap
        return ""
    # Categories of several levels are a list, and a paragraph that repeats it.
    lines = cell.findall("list/list-item/p") or cell.findall("p")
    text = " ".join("".join(line.itertext()) for line in lines) or value
    if value and format:
        with suppress(ValueError):  # what is no number stays as it is stored
            return formatted(float(value) + format.offset, format.code)
    return text
