"""Carries a table's header over to the page on which the table goes on."""

import re
from itertools import pairwise
from statistics import median, mode

from loadstone._parsers.pdf.phrases import Phrase, TextRow
from loadstone._parsers.pdf.records import Record, cells_of, columns_of

_YEAR = re.compile(r"(19|20)\d\d")
# In points: how far a column may lie from where it lay on the page before.
_DRIFT = 4


class _Column:
    """Where a column's cells lie, and what they hold."""

    def __init__(self, cells: list[Phrase]) -> None:
        self.edges: list[float] = [
            median(each) for each in zip(*((c.left, c.x, c.right) for c in cells), strict=True)
        ]
        # Too few cells say nothing.
        self.kinds = {cell.is_value for cell in cells} if len(cells) > 2 else {True, False}

    def drift(self, other: "_Column", shift: float) -> float:
        """How near the two come to sharing an edge or their middle."""
        return min(abs(own + shift - edge) for own, edge in zip(self.edges, other.edges, strict=True))


class OpenTable:
    """The table with which a page ends."""

    def __init__(self, found: list[Record], *, fills_page: bool) -> None:
        # A row with a cell across columns is followed by more of the header.
        depth = next((count for count, record in enumerate(found[:3], 1) if not record.spanned), 1)
        is_headed = _is_header(found[depth - 1], found[depth:])
        self._columns = _columns(found, depth)
        self._header = cells_of(found)[:depth]
        self._may_go_on = fills_page or is_headed
        if is_headed is False:  # a row of data must not be given twice
            self._header = [[""] * len(self._columns)]

    def rest(self, found: list[Record]) -> list[list[str]] | None:
        """The header and these rows, if they are more of the table and bring no header of their own."""
        own = _columns(found, 0)
        if not self._may_go_on or _is_header(found[0], found[1:]) or 2 * len(own) <= len(self._columns):
            return None
        # Facing pages have different margins.
        shifts = [0, own[0].edges[0] - self._columns[0].edges[0]] if len(own) == len(self._columns) else [0]
        for shift in shifts:
            places = [self._place(column, shift) for column in own]
            if all(before < after for before, after in pairwise([-1, *places])):
                by_place = (dict(zip(places, row, strict=True)) for row in cells_of(found))
                rows = [[row.get(place, "") for place in range(len(self._columns))] for row in by_place]
                return rows if rows[0] == self._header[0] else self._header + rows
        return None

    def leading(self, rows: list[TextRow]) -> list[TextRow]:
        """The first of a page's rows, for as long as they keep to the columns."""
        for count, row in enumerate(rows):
            step = (row[0].baseline - rows[count - 1][0].baseline) / row[0].size
            is_near = (not count or step < 3) if len(row) > 1 else (count and step < 1.4)
            if not is_near or any(self._place(_Column([phrase]), 0) < 0 for phrase in row):
                return rows[:count]
        return rows

    def _place(self, column: _Column, shift: float) -> int:
        """Which column lies where another does and holds the same kind of thing, or -1."""
        nearest = min(self._columns, key=lambda own: own.drift(column, shift))
        is_same = nearest.drift(column, shift) < _DRIFT and nearest.kinds & column.kinds
        return self._columns.index(nearest) if is_same else -1


def _columns(found: list[Record], depth: int) -> list[_Column]:
    """By their cells below a header of some depth, or else by that."""
    columns = []
    for number in columns_of(found):
        body, everything = (
            [r.cells[number][0] for r in rows if number in r.cells] for rows in (found[depth:], found)
        )
        columns.append(_Column(body or everything))
    return columns


def _is_header(first: Record, body: list[Record]) -> bool | None:
    """A header has words or years over amounts, or is set in other type. None if nothing shows."""
    restyled = labels = amounts = 0
    for column, (cell, *_) in first.cells.items():
        if beneath := [record.cells[column][0] for record in body if column in record.cells]:
            restyled += cell.line.style != mode(each.line.style for each in beneath)
            if sum(map(_is_amount, beneath)) > 0.7 * len(beneath):
                amounts += _is_amount(cell)
                labels += not _is_amount(cell)
    if labels > amounts or (restyled > len(first.cells) / 2 and not amounts):
        return True
    return False if amounts and not restyled else None


def _is_amount(cell: Phrase) -> bool:
    return cell.is_value and not _YEAR.fullmatch(cell.text)
