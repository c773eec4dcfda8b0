"""What stands beside the cells of an OpenDocument spreadsheet: comments, shapes, pictures and charts."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Node
from loadstone._parsers.office.odf.content import Reader
from loadstone._parsers.office.odf.document import Container, OpenDocument
from loadstone._parsers.office.odf.tables import rows_of, times

_DRAWN = re.compile(rb"<(?:draw:|office:annotation)")


class Beside(NamedTuple):
    # Each counts from 0. What is anchored to the page has no row or column.
    sheet: int
    row: int | None
    column: int | None
    # A comment is a `Remark`.
    content: list[Node]


def beside_cells(container: Container) -> Iterator[Beside]:
    """Hidden sheets and cells included. A file of nothing but cells is not parsed."""
    if not _DRAWN.search(container.package.read("content.xml")):
        return
    document = OpenDocument(container)
    reader = Reader(document)
    for index, sheet in enumerate(document.body.iterfind("table")):
        for row, column, elements in _anchors(sheet):
            if content := [*reader.content(elements), *reader.remarks()]:
                yield Beside(index, row, column, content)


def _anchors(sheet: Element) -> Iterator[tuple[int | None, int | None, list[Element]]]:
    yield None, None, sheet.findall("shapes/*")
    top = 0
    for row in rows_of(sheet):
        left = 0
        for cell in row:
            if elements := [child for child in cell if child.tag not in ("p", "h")]:
                yield top, left, elements
            left += times(cell, "number-columns-repeated")
        top += times(row, "number-rows-repeated")
