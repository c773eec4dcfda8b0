"""An OpenDocument table's rows and cells, with their repeats written out."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Cell, Node, Omitted, Paragraph, Span, Table, plain_text
from loadstone._parsers.office.odf.document import Container
from loadstone._parsers.office.parts import number

_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")


def table(element: Element, read: Callable[[Element], list[Node]], container: Container) -> list[Node]:
    """`read` gives the content of a cell."""
    rows: list[list[Cell]] = []
    # The text that merged cells cover, and that of hidden rows.
    hidden: list[Node] = []
    merged_until = 0
    for row in rows_of(element):
        cells = [cell for each in row.iterfind("table-cell") for cell in _cells(each, read(each), container)]
        hidden += [node for each in row.iterfind("covered-table-cell") for node in read(each)]
        content = [node for cell in cells for node in cell.content]
        if row.get("visibility") == "collapse":
            hidden += content
            cells, content = [Cell([], cell.columns, cell.rows) for cell in cells], []
        merged_until = max([merged_until, *(len(rows) + cell.rows for cell in cells)])
        count = times(row, "number-rows-repeated")
        if not content:  # empty rows matter only to the cells that are merged across them
            count = min(count, max(merged_until - len(rows), 1))
        if count > 1:
            container.repeat((count - 1) * (1 + len(cells) + len(plain_text(content))))
        rows += [cells] * count
    first = next((child for child in element if child.tag in (*_GROUPS, "table-row")), element)
    has_header = first.tag == "table-header-rows" or element.get("use-first-row-styles") == "true"
    titles = [Paragraph([Span(child.text or "")]) for child in element if child.tag in ("title", "desc")]
    shapes = [node for each in element.iterfind("shapes") for node in read(each)]
    return [*titles, Table(rows, has_header), *shapes, Omitted("hidden", hidden)]


def rows_of(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == "table-row":
            yield child
        elif child.tag in _GROUPS:
            yield from rows_of(child)


def _cells(element: Element, content: list[Node], container: Container) -> list[Cell]:
    if not len(element):  # a program may store a value and leave its text to the reader
        value = next(filter(None, map(element.get, _VALUES)), "")
        content = [Span(value)] if value else []
    columns, rows = times(element, "number-columns-spanned"), times(element, "number-rows-spanned")
    count = times(element, "number-columns-repeated")
    if not content:
        return [Cell([], columns * count, rows)]
    if count > 1:
        container.repeat((count - 1) * (1 + len(plain_text(content))))
    return [Cell(content, columns, rows)] * count


def times(element: Element, attribute: str) -> int:
    return max(number(element.get(attribute), 1), 1)
