"""Finding the separate tables on one sheet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from loadstone._parsers.tables.header import Row, filled, has_number, heads_numbers, is_labels, trimmed

# The first and the last cell of a range, each as row and column.
Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]

# How far from a gap to look for a header, and from a header for its numbers.
_NEARBY = 6


def fill_merged(grid: list[list[str]], merged: Iterable[Range]) -> None:
    """Repeat a merged cell in each row that it spans, and in each column whose label it stands over."""
    for (top, left), (bottom, right) in sorted(merged):
        if top >= len(grid) or left >= len(grid[top]) or not (value := grid[top][left]):
            continue  # an empty range has nothing to repeat
        below = grid[bottom + 1][left : right + 1] if bottom + 1 < len(grid) else []
        if filled(below) > 1 and is_labels(below) and filled(grid[top]) > 1:
            grid[top][left : left + len(below)] = [value] * len(below)
        for row in grid[top + 1 : bottom + 1]:
            if any(row):
                row[left] = value


def find_tables(rows: list[Row]) -> Iterator[list[Row]]:
    """Empty rows and columns alone separate nothing: a new table must begin with a header of its own."""
    for stacked in _stacked(rows):
        for table in _side_by_side(stacked):
            margin = min((row.index(next(filter(None, row))) for row in table if row), default=0)
            yield [row[margin:] for row in table] if margin else table


def _stacked(rows: list[Row]) -> Iterator[list[Row]]:
    start = 0
    after_numbers = False
    for index, row in enumerate(rows):
        if row and after_numbers and not rows[index - 1] and _begins_table(rows[index : index + 2 * _NEARBY]):
            yield rows[start:index]
            start, after_numbers = index, False
        elif filled(row) > 1 and index + 1 < len(rows) and not rows[index + 1]:
            after_numbers = not is_labels(row)
    yield rows[start:]


def _begins_table(rows: list[Row]) -> bool:
    """Whether these rows open with titles, if any, and then one or two rows of labels over numbers."""
    wide = [index for index, row in enumerate(rows[:_NEARBY]) if filled(row) > 1]
    if not wide or sum(not row for row in rows[: wide[0]]) > 1 or not is_labels(rows[wide[0]]):
        return False
    return any(heads_numbers(rows[index], rows[index + 1 :]) for index in wide[:2] if index <= wide[0] + 1)


def _side_by_side(rows: list[Row]) -> Iterator[list[Row]]:
    """Cut at an empty column where what lies to its right has a header lower than that on the left."""
    tops: dict[int, int] = {}
    for index, row in enumerate(rows):
        if filled(row) > 1:
            tops |= {column: index for column, cell in enumerate(row) if cell and column not in tops}
    left = min(tops, default=0)
    start = 0
    for column in sorted(tops):
        if column > left and column - 1 not in tops and tops[column] > tops[left] + 1:
            top, *below = (row[column:] for row in rows[tops[column] : tops[column] + _NEARBY])
            if filled(top) > 1 and not has_number(top) and any(map(has_number, below)):
                yield [trimmed(row[start:column]) for row in rows]
                start = left = column
    yield [row[start:] for row in rows] if start else rows
