"""Which of a sheet's rows and columns are hidden, and where its cells belong.

calamine sets aside memory for every place between A1 and the farthest cell. So the cells of a sheet that is
mostly empty are packed side by side before it reads them, and put back afterwards.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

# The rows that have cells, by their index from 0.
Values: TypeAlias = dict[int, list[Any]]

MOST_COLUMNS = 16_384
PACKED_WIDTH = 256
_SMALL_AREA = 250_000
_MOST_PLACES_A_CELL = 8


def is_sparse(height: int, width: int, cells: int) -> bool:
    return height * width > max(_SMALL_AREA, _MOST_PLACES_A_CELL * cells)


@dataclass
class SheetLayout:
    hidden_columns: set[int] = field(default_factory=set)
    # Not those in an outline's group, which are only folded.
    hidden_rows: list[range] = field(default_factory=list)
    # The header rows of its filters. Below one, a file doesn't say whether the filter hid a row or a person.
    filters: list[int] = field(default_factory=list)
    # The true row and column of each packed cell.
    _places: list[tuple[int, int] | None] = field(default_factory=list)

    def hide_columns(self, first: int, last: int) -> None:
        self.hidden_columns.update(range(max(first, 0), min(last + 1, MOST_COLUMNS)))

    def rows_hidden_by_hand(self, height: int) -> set[int]:
        end = min([height, *self.filters])
        return {row for rows in self.hidden_rows for row in range(rows.start, min(rows.stop, end))}

    def pack(self, row: int, column: int, count: int = 1) -> tuple[int, int]:
        """The packed row and column for a cell, or for the first of several that must stay side by side."""
        if count > (room := -len(self._places) % PACKED_WIDTH):
            self._places += [None] * room
        packed = divmod(len(self._places), PACKED_WIDTH)
        self._places += [(row, column + index) for index in range(count)]
        return packed

    def unpacked(self, rows: Iterable[list[Any]]) -> Values:
        if not self._places:
            return dict(enumerate(rows))
        values: Values = {}
        for index, packed in enumerate(rows):
            places = self._places[index * PACKED_WIDTH : (index + 1) * PACKED_WIDTH]
            for place, value in zip(places, packed, strict=False):
                if place and value != "":
                    put(values, *place, value)
        return values


def put(values: Values, row: int, column: int, value: object) -> None:
    cells = values.setdefault(row, [])
    cells += [""] * (column + 1 - len(cells))
    cells[column] = value


def column_index(letters: bytes) -> int:
    index = 0
    for letter in letters.upper():
        index = 26 * index + letter - ord("A") + 1
    return index - 1


def column_letters(index: int) -> str:
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
