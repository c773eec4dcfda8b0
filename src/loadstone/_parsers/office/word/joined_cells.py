"""Word stores a merged cell as several, each of which says that it joins the one to its left or above."""

from collections.abc import Iterable
from typing import NamedTuple

from loadstone._parsers.office.model import Cell, Omitted, plain_text


class StoredCell(NamedTuple):
    cell: Cell
    joins_left: bool = False
    joins_above: bool = False


def joined(stored: Iterable[Iterable[StoredCell]]) -> list[list[Cell]]:
    """What a cell holds that joins the one above it does not show."""
    rows: list[list[Cell]] = []
    # By the column that each begins in, the cells that the next row may continue.
    above: dict[int, Cell] = {}
    for row in stored:
        rows.append([])
        column, reached = 0, {}
        for cell, _, joins_above in _joined_sideways(row):
            if joins_above and (upper := above.get(column)) and upper.columns == cell.columns:
                upper.content += [Omitted("hidden", cell.content)] if plain_text(cell.content).strip() else []
                upper.rows += 1
                reached[column] = upper
            else:
                rows[-1].append(cell)
                reached[column] = cell
            column += cell.columns
        above = reached
    return rows


def _joined_sideways(row: Iterable[StoredCell]) -> list[StoredCell]:
    cells: list[StoredCell] = []
    for each in row:
        if each.joins_left and cells:
            cells[-1].cell.content += each.cell.content
            cells[-1].cell.columns += each.cell.columns
        else:
            cells.append(each)
    return cells
