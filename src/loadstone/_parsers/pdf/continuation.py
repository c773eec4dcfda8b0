"""Carries a table's header over to the page on which the table goes on."""

import re
from itertools import pairwise
from statistics import median, mode

from loadstone._parsers.pdf.phrases import Phrase, TextRow
from loadstone._parsers.pdf.records import Record, cells_of

_YEAR = re.compile(r"(19|20)\d\d")
_NO_VALUE = {"-", "–", "—", "n/a", "na", "nil", "none"}
# In points: how far a column may lie from where it lay on the page before.
_DRIFT = 4


class OpenTable:
    """The table with which a page ends."""

    def __init__(self, found: list[Record], *, fills_page: bool) -> None:
        depth = next((count for count, record in enumerate(found[:3], 1) if not record.spanned), 1)
        depth = min(depth, max(1, len(found) - 1))
        self.header = cells_of(found)[:depth]
        self.fills_page = fills_page
        self._is_headed = _is_header(found[depth - 1], found[depth:]) or len(found) == 1
        self._columns = _columns(found, depth)

    def rest(self, found: list[Record]) -> list[list[str]] | None:
        """The header and these rows, if they are more of the table and bring no header of their own."""
        if not (self._is_headed or self.fills_page) or _is_header(found[0], found[1:]):
            return None
        own = _columns(found, 0)
        # Facing pages have different margins.
        shifts = [0, own[0].edges[0] - self._columns[0].edges[0]] if len(own) == len(self._columns) else [0]
        for shift in shifts:
            places = [self._place(column, shift) for column in own]
            if (
                min(places) >= 0
                and all(a < b for a, b in pairwise(places))
                and 2 * len(own) > len(self._columns)
            ):
                return self._rows(cells_of(found), places)
        return None

    def leading(self, rows: list[TextRow]) -> list[TextRow]:
        """The first of a page's rows, for as long as they keep to the columns."""
        for count, row in enumerate(rows):
            is_near = not count or row[0].baseline - rows[count - 1][0].baseline < 3 * row[0].size
            is_wrapped = count and row[0].baseline - rows[count - 1][0].baseline < 1.4 * row[0].size
            if not (
                is_near
                and (len(row) > 1 or is_wrapped)
                and all(self._place(_Column([[each]]), 0) >= 0 for each in row)
            ):
                return rows[:count]
        return rows

    def _place(self, column: "_Column", shift: float) -> int:
        """The column that shares an edge or its middle with another, and holds the same kind of thing."""
        drifts = [
            min(abs(a + shift - b) for a, b in zip(own.edges, column.edges, strict=True))
            for own in self._columns
        ]
        place = drifts.index(min(drifts))
        return (
            place
            if drifts[place] < _DRIFT
            and abs(self._columns[place].numeric - column.numeric) < 0.95 + (column.size < 3)
            else -1
        )

    def _rows(self, rows: list[list[str]], places: list[int]) -> list[list[str]]:
        by_place = (dict(zip(places, row, strict=True)) for row in rows)
        rows = [[row.get(place, "") for place in range(len(self._columns))] for row in by_place]
        return rows if rows[0] == self.header[0] else self.header + rows


class _Column:
    def __init__(self, cells: list[list[Phrase]]) -> None:
        phrases = [cell[0] for cell in cells]
        self.edges = [
            median(each) for each in zip(*((each.left, each.x, each.right) for each in phrases), strict=True)
        ]
        self.size = len(phrases)
        self.numeric = sum(each.is_number for each in phrases) / self.size


def _columns(found: list[Record], depth: int) -> list[_Column]:
    numbers = sorted({column for record in found for column in record.cells})
    held = (
        [record.cells[number] for record in found[depth:] if number in record.cells]
        or [record.cells[number] for record in found if number in record.cells]
        for number in numbers
    )
    return list(map(_Column, held))


def _is_header(first: Record, body: list[Record]) -> bool:
    """Whether a row is set in other type than those beneath it, or has words or years over their numbers."""
    restyled = worded = numbered = 0
    for column, cell in first.cells.items():
        if beneath := [record.cells[column][0] for record in body if column in record.cells]:
            restyled += cell[0].line.style != mode(each.line.style for each in beneath)
            if sum(each.is_number and not _YEAR.fullmatch(each.text) for each in beneath) > 0.7 * len(
                beneath
            ):
                is_label = _YEAR.fullmatch(cell[0].text) or (
                    not cell[0].is_number and cell[0].text.lower() not in _NO_VALUE
                )
                worded, numbered = worded + bool(is_label), numbered + (not is_label)
    return worded > numbered or (restyled > len(first.cells) / 2 and not numbered)
