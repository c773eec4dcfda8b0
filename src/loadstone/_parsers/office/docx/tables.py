"""A DOCX file's tables, whose rows and cells may stand within content controls and tracked changes."""

from collections.abc import Callable, Iterable, Iterator
from xml.etree.ElementTree import Element

from loadstone._parsers.office.docx.styles import is_on, value_of
from loadstone._parsers.office.model import Cell, Node, Table
from loadstone._parsers.office.parts import chosen, number


def table(element: Element, read: Callable[[Iterable[Element], str], list[Node]]) -> list[Node]:
    """With any blocks that stand in no cell. `read` leaves out all content if given a kind of omission."""
    strays: list[Node] = []

    def within(parent: Element, tag: str, omitted: str) -> Iterator[tuple[Element, str]]:
        for child in chosen(parent) if parent.tag == "AlternateContent" else parent:
            if child.tag == tag:
                yield child, omitted
            elif child.tag in ("p", "tbl"):
                strays.extend(read([child], omitted))
            elif not child.tag.endswith("Pr"):
                yield from within(child, tag, "deleted" if child.tag in ("del", "moveFrom") else omitted)

    rows: list[list[Cell]] = []
    # By the column that each begins in, the cells that the next row may continue.
    above: dict[int, Cell] = {}
    has_header = False
    for row, outer in within(element, "tr", ""):
        properties = row.find("trPr")
        has_header |= not rows and is_on(properties, "tblHeader")
        is_deleted = value_of(properties, "del") is not None
        column = max(number(value_of(properties, "gridBefore")), 0)
        cells, reached = [Cell(columns=column)] if column else [], {}
        for each, kind in within(
            row, "tc", "deleted" if is_deleted else outer or "hidden" * is_on(properties, "hidden")
        ):
            about = each.find("tcPr")
            width = max(number(value_of(about, "gridSpan")), 1)
            omitted = kind or "deleted" * (value_of(about, "cellDel") is not None)
            if _continues(about, "vMerge") and column in above:
                cell = above[column]
                cell.rows += 1
                cell.content += read(each, omitted or "hidden") if each.find(".//t") is not None else []
            elif _continues(about, "hMerge") and cells:
                cell = cells[-1]
                cell.columns += width
                cell.content += read(each, omitted) if each.find(".//t") is not None else []
            else:
                cells.append(cell := Cell(read(each, omitted), width))
            if not _continues(about, "hMerge") or _continues(about, "vMerge"):
                reached[column] = cell
            column += width
        rows.append(cells)
        above = reached
    return [Table(rows, has_header), *strays]


def _continues(properties: Element | None, merge: str) -> bool:
    return value_of(properties, merge) in ("", "continue")
