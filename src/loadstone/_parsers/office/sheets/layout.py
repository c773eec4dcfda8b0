"""Which of a sheet's rows and columns are hidden, and where its cells belong.

calamine sets aside memory for every place between A1 and the farthest cell. So the cells of a sheet that is
mostly empty are packed side by side before it reads them, and put back afterwards.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

# The rows that have cells, by their index from 0.
Values: TypeAlias = dict[int, list[Any]]

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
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
    # The rows of each filter, from its header. There a file doesn't say if the filter hid one or a person.
    filters: list[range] = field(default_factory=list)
    # The true row and column of each packed cell.
    _places: list[tuple[int, int] | None] = field(default_factory=list)
    # The true column of each of the grid's, if its runs of empty columns were closed up.
    _columns: list[int] = field(default_factory=list)

    def hide_columns(self, first: int, last: int) -> None:
        self.hidden_columns.update(range(max(first, 0), min(last + 1, MOST_COLUMNS)))

    def rows_hidden_by_hand(self, grid: Values) -> set[int]:
        height = max(grid, default=0) + 1
        hidden = {row for rows in self.hidden_rows for row in range(rows.start, min(rows.stop, height))}
        for rows in self.filters if hidden else ():
            end = min(rows.stop, height)
            # Some writers give only the header, and mean the table below it.
            while len(rows) == 1 and any(grid.get(end, ())):
                end += 1
            hidden.difference_update(range(rows.start + 1, end))
        return hidden

    def hidden_in_grid(self) -> set[int]:
        if not self._columns:
            return self.hidden_columns
        return {index for index, column in enumerate(self._columns) if column in self.hidden_columns}

    def grid_column(self, column: int) -> int:
        return bisect_right(self._columns, column) - 1 if self._columns else column

    def true_column(self, column: int) -> int:
        return self._columns[column] if self._columns else column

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
        self._close_up()
        values: Values = {}
        for index, packed in enumerate(rows):
            places = self._places[index * PACKED_WIDTH : (index + 1) * PACKED_WIDTH]
            for place, value in zip(places, packed, strict=False):
                if place and value != "":
                    put(values, place[0], self.grid_column(place[1]), value)
        return values

    def _close_up(self) -> None:
        """If many rows reach far to the right, let one empty column stand for each run of them."""
        places = list(filter(None, self._places))
        widths = dict(sorted(places))
        if is_sparse(1, sum(widths.values()), len(places)):
            self._columns = sorted({0} | {column + step for _, column in places for step in (0, 1)})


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
