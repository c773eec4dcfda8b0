"""A DOCX file's tables, whose rows and cells may stand within content controls."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from loadstone._parsers.office.docx.styles import is_on, value_of
from loadstone._parsers.office.model import Cell, Node, Table
from loadstone._parsers.office.parts import chosen, number


def table(element: Element, read: Callable[[Element, str], list[Node]]) -> Table:
    """`read` gives a cell's content, all left out if it is given a kind of omission."""
    rows: list[list[Cell]] = []
    # By the column that each begins in, the cells that the next row may continue.
    above: dict[int, Cell] = {}
    elements = list(_within(element, "tr"))
    for row in elements:
        properties = row.find("trPr")
        omitted = (
            "deleted" if value_of(properties, "del") is not None else "hidden" * is_on(properties, "hidden")
        )
        column = max(number(value_of(properties, "gridBefore")), 0)
        cells, reached = [Cell(columns=column)] if column else [], {}
        for each in _within(row, "tc"):
            about = each.find("tcPr")
            width = max(number(value_of(about, "gridSpan")), 1)
            kind = omitted or "deleted" * (value_of(about, "cellDel") is not None)
            if _continues(about, "vMerge") and column in above:
                cell = above[column]
                cell.rows += 1
                cell.content += read(each, kind or "hidden") if each.find(".//t") is not None else []
            elif _continues(about, "hMerge") and cells:
                cell = cells[-1]
                cell.columns += width
                cell.content += read(each, kind) if each.find(".//t") is not None else []
            else:
                cells.append(cell := Cell(read(each, kind), width))
            if not _continues(about, "hMerge") or _continues(about, "vMerge"):
                reached[column] = cell
            column += width
        rows.append(cells)
        above = reached
    return Table(rows, has_header=bool(elements) and is_on(elements[0].find("trPr"), "tblHeader"))


def _continues(properties: Element | None, merge: str) -> bool:
    return value_of(properties, merge) in ("", "continue")


def _within(parent: Element, tag: str) -> Iterator[Element]:
    for child in chosen(parent) if parent.tag == "AlternateContent" else parent:
        if child.tag == tag:
            yield child
        elif child.tag not in ("p", "tbl") and not child.tag.endswith("Pr"):
            yield from _within(child, tag)
