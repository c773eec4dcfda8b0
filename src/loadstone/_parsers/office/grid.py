"""A table with merged cells as a plain grid, in which each row reads by itself."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from loadstone._text.markdown import pipe_table

# Each cell's line of Markdown, and how many columns and rows it spans.
_Rows: TypeAlias = Sequence[Sequence[tuple[str, int, int]]]

# A longer text is prose rather than a label or a value, and is not repeated over all that it spans.
_LONGEST_REPEATED_DOWN, _LONGEST_REPEATED_ACROSS = 300, 60
_HEADER_ROWS = 3
# Past this many places for each cell, a table's spans are absurd, and only its order is kept.
_MOST_PLACES_PER_CELL = 100
_AMOUNT = re.compile(r"(?!\W*(?:19|20)\d\d\W*$)[^\w]*+\d[\d\W]*+")


class _Placed(NamedTuple):
    text: str
    rows: range
    columns: range


def table_of(rows: _Rows, *, has_header: bool) -> str:
    grid = [row for row in _grid(rows) if any(row)]
    if not grid:
        return ""
    width = max(map(len, grid))
    if not has_header and len(grid) > 1 and any(map(_AMOUNT.fullmatch, grid[0])):
        grid.insert(0, [])  # each chunk of a table repeats its header, which must then be no row of data
    grid[0] += [""] * (width - len(grid[0]))
    return pipe_table(grid)


def _grid(rows: _Rows) -> list[list[str]]:
    most = _MOST_PLACES_PER_CELL * sum(map(len, rows))
    if (cells := _placed(rows, most)) is not None:
        # A column in which no text begins is only there to line things up.
        starts = sorted({cell.columns.start for cell in cells if cell.text})
        if len(starts) * len(rows) <= most:
            return _filled(cells, starts, len(rows))
    return [[text for text, _, _ in row] for row in rows]


def _placed(rows: _Rows, most: int) -> list[_Placed] | None:
    cells = []
    covered: list[set[int]] = [set() for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for text, width, height in row:
            while left in covered[top]:
                left += 1
            cell = _Placed(
                text, range(top, min(top + max(height, 1), len(rows))), range(left, left + max(width, 1))
            )
            if (most := most - (len(cell.rows) - 1) * len(cell.columns)) < 0:
                return None
            for below in cell.rows[1:]:
                covered[below].update(cell.columns)
            cells.append(cell)
            left = cell.columns.stop
    return cells


def _filled(cells: list[_Placed], starts: list[int], height: int) -> list[list[str]]:
    grid = [[""] * len(starts) for _ in range(height)]
    # A form has many more columns than any header names.
    named = {cell.columns.start for cell in cells if cell.text and cell.rows.start < _HEADER_ROWS}
    own = {cell.rows.start for cell in cells if cell.text}
    for text, rows, columns in (cell for cell in cells if cell.text):
        first, last = bisect_left(starts, columns.start), bisect_left(starts, columns.stop)
        is_label = first == 0 and (rows.start > 0 or last == len(starts))  # such as "Total", or a title
        others = () if is_label or len(text) > _LONGEST_REPEATED_ACROSS else range(first + 1, last)
        places = [first, *(place for place in others if starts[place] in named)]
        for row in filter(own.__contains__, rows if len(text) <= _LONGEST_REPEATED_DOWN else rows[:1]):
            for place in places:
                grid[row][place] = text
    return grid
