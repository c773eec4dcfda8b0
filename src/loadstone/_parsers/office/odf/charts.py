"""An OpenDocument chart as its titles and a table, from the copy of its data that it holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Cell, Node, Paragraph, Span, Table
from loadstone._parsers.office.odf.document import OpenDocument
from loadstone._parsers.office.odf.tables import rows_of

_OWN_CELL = re.compile(r"local-table\.\$?([A-Z]{1,3})\$?(\d{1,9})")
_TITLES = ("title", "subtitle")
_NUMBER_STYLES = ("date-style", "time-style", "percentage-style", "currency-style")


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
    formats: dict[int, Element] = {}
    for address, name in _formats(document, plot):
        styles = (document.styles.find(kind, name) for kind in _NUMBER_STYLES)
        style = next((style for style in styles if style is not None), None)
        if (place := _own_place(address) or places.get(address)) and style is not None:
            formats[place[0] if by_rows else place[1]] = style
    epoch = next((day.get("date-value") for day in document.body.iter("null-date")), None) or "1899-12-30"
    texts = [
        [_shown(cell, formats.get(top if by_rows else left), epoch) for left, cell in enumerate(row)]
        for top, row in enumerate(rows)
    ]
    return Table([[Cell([Paragraph([Span(text)])]) for text in row] for row in texts], has_header=True)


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


def _shown(cell: Element, style: Element | None, epoch: str) -> str:
    value = cell.get("value", "")
    if value.lower() in ("nan", "1.#nan"):  # a gap
        return ""
    # Categories of several levels are a list, and a paragraph that repeats it.
    lines = cell.findall("list/list-item/p") or cell.findall("p")
    text = " ".join("".join(line.itertext()) for line in lines) or value
    if value and style is not None:
        with suppress(ArithmeticError, ValueError):  # what is no such number stays as it is stored
            return _formatted(value, style, epoch)
    return text


def _formatted(value: str, style: Element, epoch: str) -> str:
    if style.tag == "percentage-style":
        return f"{Decimal(f'{float(value) * 100:.13g}'):f}%"
    if style.tag == "currency-style":
        return f"{value} {style.findtext('currency-symbol', '')}".strip()
    elapsed = timedelta(seconds=round(float(value) * 86400))
    if style.tag == "time-style" and elapsed.days == 0:
        return str(elapsed)
    moment = datetime.fromisoformat(epoch) + elapsed
    return moment.isoformat(" ").removesuffix(" 00:00:00") if style.tag == "date-style" else value
