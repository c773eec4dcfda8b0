"""From a grid that has a cell in every place to a table, whose merged cells stand alone."""

from collections.abc import Iterable

from loadstone._parsers.office.model import Cell


def without_covered(grid: Iterable[list[Cell]]) -> list[list[Cell]]:
    """A merged cell takes over what the cells under it hold."""
    rows: list[list[Cell]] = []
    # For each column, the last cell that reached it and the row below that cell.
    above: dict[int, tuple[Cell, int]] = {}
    for top, row in enumerate(grid):
        rows.append([])
        for left, cell in enumerate(row):
            if left in above and top < above[left][1]:
                above[left][0].content += cell.content
            else:
                rows[top].append(cell)
                columns = range(left, min(left + cell.columns, len(row)))
                above |= dict.fromkeys(columns, (cell, top + max(cell.rows, 1)))
    return rows
