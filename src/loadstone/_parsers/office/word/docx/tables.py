"""A DOCX file's tables, whose rows and cells may stand within content controls and tracked changes."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import Cell, Node, Table
from loadstone._parsers.office.parts import chosen, number
from loadstone._parsers.office.word.docx.styles import is_on, value_of
from loadstone._parsers.office.word.joined_cells import StoredCell, joined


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

    def cells(row: Element, omitted: str) -> Iterator[StoredCell]:
        properties = row.find("trPr")
        if (skipped := number(value_of(properties, "gridBefore"))) > 0:
            yield StoredCell(Cell(columns=skipped))
        omitted = "deleted" * _has(properties, "del") or omitted or "hidden" * is_on(properties, "hidden")
        for each, kind in within(row, "tc", omitted):
            about = each.find("tcPr")
            joins = _continues(about, "hMerge"), _continues(about, "vMerge")
            # An empty item of a list, in a cell that is merged away, must take no number.
            is_void = any(joins) and each.find(".//t") is None
            content = [] if is_void else read(each, kind or "deleted" * _has(about, "cellDel"))
            yield StoredCell(Cell(content, max(number(value_of(about, "gridSpan")), 1)), *joins)

    rows = list(within(element, "tr", ""))
    has_header = any(is_on(row.find("trPr"), "tblHeader") for row, _ in rows[:1])
    return [Table(joined(starmap(cells, rows)), has_header), *strays]


def _has(properties: Element | None, tag: str) -> bool:
    return value_of(properties, tag) is not None


def _continues(properties: Element | None, merge: str) -> bool:
    return value_of(properties, merge) in ("", "continue")
