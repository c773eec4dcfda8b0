"""Make every table a plain grid, or else plain blocks."""

from __future__ import annotations

import re
from copy import copy

from turbohtml import Element

_ROWS = ":scope > tr, :scope > * > tr"
_HEADINGS = "h1, h2, h3, h4, h5, h6"
# Merged cells may make a table this many times larger. Past that, their spans are ignored.
_MAX_GROWTH = 8
# A longer cell is not repeated in each row that it spans.
_MAX_REPEATED = 200
_SPAN = re.compile(r"\s*\+?(\d{1,6})")

_Rows = list[list[Element]]


def simplify_tables(root: Element) -> None:
    """Turn layout tables into blocks, and spread merged cells so that values stay under their headers."""
    for table in reversed(root.select("table")):
        rows = [(row, _cells(row)) for row in table.select(_ROWS)]
        if is_layout(table):
            _dissolve(table)
        else:
            for heading in table.select(_HEADINGS):
                heading.tag = "p"
            _spread(table, rows)


def is_layout(table: Element) -> bool:
    """Whether a table only positions its content, so that its rows mean nothing."""
    if table.attr("role") in ("presentation", "none"):
        return True
    rows = table.select(_ROWS)
    widths = [len(_cells(row)) for row in rows]
    if max(widths, default=0) < 2 and not table.select_one("th"):
        return True
    if any(row.select_one(":scope > th") for row in rows[:2]):
        return False
    if table.select_one("table, h1, h2, article, form, nav"):
        return True
    return len(rows) == 1 and table.select_one("p, pre, div, ul, ol, br") is not None


def _cells(row: Element) -> list[Element]:
    return [cell for cell in row if isinstance(cell, Element) and cell.tag in ("td", "th")]


def _dissolve(table: Element) -> None:
    for row in table.select(_ROWS):
        for element in (row, *_cells(row)):
            element.tag = "div"
    for element in (*table.select(":scope > *"), table):
        element.tag = "div"


def _spread(table: Element, rows: list[tuple[Element, list[Element]]]) -> None:
    if not table.select_one("[rowspan], [colspan]"):
        return
    written = [cells for _, cells in rows]
    grid = _grid(written) or written
    for (row, _), cells in zip(rows, grid, strict=True):
        for cell in cells:
            cell.attrs.pop("rowspan", None)
            cell.attrs.pop("colspan", None)
        row.clear()
        row.extend(cells)


def _grid(rows: _Rows) -> _Rows | None:
    """The cell at each position of each row, or None if the spans make the table too large."""
    budget = _MAX_GROWTH * sum(map(len, rows)) + 100
    placed: list[dict[int, Element]] = [{} for _ in rows]
    for top, cells in enumerate(rows):
        left = 0
        for cell in cells:
            while left in placed[top]:
                left += 1
            width, height = _span(cell, "colspan") or 1, _span(cell, "rowspan") or len(rows)
            height = min(height, len(rows) - top)
            budget -= width * height
            if budget < 0:
                return None
            for down in range(height):
                for across in range(width):
                    placed[top + down].setdefault(left + across, _stand_in(cell, down, across))
    columns = sorted({column for row in placed for column in row})
    return [[row.get(column) or Element("td") for column in columns] for row in placed]


def _span(cell: Element, name: str) -> int:
    match = _SPAN.match(cell.attr(name) or "")
    return int(match[1]) if match else 1


def _stand_in(cell: Element, down: int, across: int) -> Element:
    """A merged cell repeats in each of its rows, so that a row reads alone, and leaves its other columns empty."""
    if not down and not across:
        return cell
    return Element(cell.tag) if across or len(cell.text) > _MAX_REPEATED else copy(cell)
