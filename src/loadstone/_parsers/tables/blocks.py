"""Finding the tables of a sheet or a file. Empty rows and columns alone part nothing."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, compress, count, groupby, islice, pairwise, repeat
from operator import itemgetter

from loadstone._parsers.tables.cells import (
    BOLD,
    NAMED,
    SHADED,
    Marked,
    Row,
    filled,
    has_number,
    is_labels,
    is_number,
    kind_of,
    marks_of,
    shared_marks,
    trimmed,
)
from loadstone._parsers.tables.forms import is_form
from loadstone._parsers.tables.header import MOST_NOTES, find_header, heads_numbers, is_named, stands_out

# How far from a gap to look for a header, and from a header for its numbers.
_NEARBY = 6
_FEW_WORDS = 2


def find_tables(rows: list[Row]) -> Iterator[list[Row]]:
    """Those of a sheet, less their margins."""
    for block in stacked(rows, is_sheet=True):
        sides = list(_side_by_side(list(block)))
        if len(sides) > 1:
            sides = [list(table) for side in sides for table in stacked(side, is_sheet=True)]
        for table in sides:
            margin = min((row.index(next(filter(None, row))) for row in table if any(row)), default=0)
            yield [row[margin:] for row in table] if margin else table


def stacked(rows: Iterable[Row], *, is_sheet: bool = False) -> Iterator[Iterator[Row]]:
    """The tables that are below each other, as a stream."""
    for _, table in groupby(_numbered(iter(rows), is_sheet), itemgetter(0)):
        yield map(itemgetter(1), table)


def _numbered(rows: Iterator[Row], is_sheet: bool) -> Iterator[tuple[int, Row]]:
    """Each row with its table's number."""
    ahead = deque(islice(rows, 2 * _NEARBY))
    number, table, after_gap = 0, _Table(is_sheet), False
    for coming in chain(rows, repeat([], len(ahead))):
        row = ahead[0]
        has_text = any(row)
        may_begin = after_gap or (is_sheet and _may_be_header(row))
        if has_text and may_begin and table.last and table.ends_at(list(map(trimmed, ahead)), after_gap):
            number, table = number + 1, _Table(is_sheet)
        if len(table.head) <= MOST_NOTES and (has_text or not after_gap):
            table.head.append(trimmed(row))
        if len(row) - row.count("") > 1:
            table.last = row
        yield number, ahead.popleft()
        ahead.append(coming)
        after_gap = not has_text


def _may_be_header(row: Row) -> bool:
    return bool(row) and type(row[-1]) is Marked and bool(shared_marks(row))


class _Table:
    """As much of a table as tells where it ends: its first rows, and the last that had several cells."""

    def __init__(self, is_sheet: bool) -> None:
        self._is_sheet = is_sheet
        self.head: list[Row] = []
        self.last: Row = []

    def ends_at(self, rows: list[Row], after_gap: bool) -> bool:
        """Whether these rows open with titles, if any, and then their own header, or labels and values."""
        first = next((index for index, row in enumerate(rows[:_NEARBY]) if filled(row) > 1), None)
        if first is None:
            return after_gap and self._is_sheet and self._is_afterword(rows)
        if rows[:first].count([]) > after_gap:
            return False
        if not after_gap:
            return first < 2 and self._is_interrupted(rows[first], rows[first + 1 :])
        if rows[first] in self._wide()[:1] and is_labels(rows[first]) and len(self._wide()) > 1:
            return True
        if self._may_go_on(rows[first], rows[first + 1]):
            return False
        return (self._is_header(rows[first:]) or self._is_form(rows[first:])) and not self._is_preface(rows)

    def _may_go_on(self, row: Row, following: Row) -> bool:
        """Whether the table is double-spaced, or has rows like its last below a row that is only odd."""
        wide = self._wide()
        is_alike = list(map(is_number, following)) == list(map(is_number, trimmed(self.last)))
        is_alike &= len(row) <= max(map(len, self.head))
        if not self._is_sheet:
            return is_alike or not following
        if any(marks_of(cell) & (BOLD | SHADED | NAMED) for cell in row) or len(wide) < 2:
            return False
        if not following:
            return not any(map(all, pairwise(self.head)))
        # A header would have the first one's looks and capitals, unlike "sold out" below "Price".
        return is_alike and (
            any(map(shared_marks, wide)) or (row[-1].islower() and not wide[0][-1].islower())
        )

    def _is_afterword(self, rows: list[Row]) -> bool:
        """Whether they are lone cells that open with a heading or a sentence, unlike the table's last row."""
        if any(filled(row) > 1 for row in rows) or len(self._wide()) < 2:
            return False
        cell, above = rows[0][-1], [*self.last[len(rows[0]) - 1 :], ""][0]
        is_heading = marks_of(cell) & ~marks_of(above) & BOLD and kind_of(cell) == "text"
        return bool(is_heading) or len(cell.split()) > len(above.split()) + _FEW_WORDS

    def _is_interrupted(self, row: Row, below: list[Row]) -> bool:
        if shared_marks(row) & NAMED:
            return has_number(self.last) or any(map(is_named, self.head))
        is_header = self._stands_out(row, below) and heads_numbers(row, below)
        return is_header and not is_labels(self.last) and len(self._wide()) > 1

    def _is_header(self, rows: list[Row]) -> bool:
        wide, first = self._wide(), rows[0]
        # A row of groups' names may come first.
        starts = [0, 1] if filled(rows[1]) > 1 and is_labels(first) else [0]
        if any(is_named(rows[at]) or self._stands_out(rows[at], rows[at + 1 :]) for at in starts):
            return True
        if not is_labels(first):
            return False
        if not is_labels(self.last):
            if any(heads_numbers(rows[at], rows[at + 1 :]) for at in starts):
                return True
        elif len(wide) < 2:
            return False
        elif filled(rows[2]) > 1 and heads_numbers(first, rows[1:]) and not any(map(has_number, wide[1:])):
            return True
        return filled(rows[1]) > 1 and filled(first) > max(map(len, wide), default=len(first))

    def _stands_out(self, row: Row, below: list[Row]) -> bool:
        is_banded = any(shared_marks(other) & SHADED for other in self._wide()[1:])
        return stands_out(row, below, BOLD if is_banded else BOLD | SHADED)

    def _is_form(self, rows: list[Row]) -> bool:
        block = rows[: rows.index([])] if [] in rows else rows
        has_body = len(self._wide()) > 1
        return (
            has_body and _look(block[0]) != _look(self.last) and is_form(block) and not self._may_hold(block)
        )

    def _may_hold(self, block: list[Row]) -> bool:
        """Whether its rows begin as this table's last did, and have the same kinds in the same columns."""
        kinds = [(kind_of(cell), look) for cell, look in zip(self.last, _look(self.last), strict=False)]
        return all(
            index < len(kinds) and kinds[index] == (kind_of(cell), look)
            for row in block
            for index, (cell, look) in enumerate(zip(row, _look(row), strict=True))
            if kind_of(cell)
        )

    def _is_preface(self, rows: list[Row]) -> bool:
        """Whether it is only notes above the header that follows."""
        wide = self._wide()
        if len(self.head) > MOST_NOTES or (self._is_sheet and (len(wide) > 2 or not is_labels(self.last))):
            return False
        is_table = stands_out(wide[0], wide[1:]) or (len(wide) > 2 and heads_numbers(wide[0], wide[1:]))
        return not (is_table or is_named(wide[0])) and find_header(self.head + rows).start >= len(self.head)

    def _wide(self) -> list[Row]:
        return [row for row in self.head if filled(row) > 1]


def _look(row: Row) -> list[tuple[bool, bool, int]]:
    return [(bool(cell), cell.endswith(":"), marks_of(cell) & BOLD) for cell in trimmed(row)]


def _side_by_side(rows: list[Row]) -> Iterator[list[Row]]:
    """Cut at an empty column where what lies to its right has a header of its own."""
    bottoms: dict[int, int] = {}
    tops: dict[int, int] = {}
    for index, row in enumerate(rows):
        if filled(row) > 1:
            used = dict.fromkeys(compress(count(), row), index)
            bottoms |= used
            tops |= {column: index for column in used if column not in tops}
    left = min(tops, default=0)
    start = 0
    for column in sorted(tops):
        if column > left and column - 1 not in tops:
            top, *below = (row[column:] for row in rows[tops[column] : tops[column] + _NEARBY])
            is_apart = column - left > 2 and bottoms[column] != bottoms[left] and _opens_records(top, below)
            if filled(top) > 1 and (is_apart or _is_own_header(top, below, tops[column] - tops[left])):
                yield [trimmed(row[start:column]) for row in rows]
                start = left = column
    yield [row[start:] for row in rows] if start else rows


def _opens_records(top: Row, below: list[Row]) -> bool:
    """Whether it is a marked header over rows that begin with a name, unlike more columns of figures."""
    first, second = ([row[at] for row in below if len(row) > at and row[at]] for at in (0, 1))
    return len(first) > 1 and bool(second) and not has_number(first) and stands_out(top, below)


def _is_own_header(top: Row, below: list[Row], lower_by: int) -> bool:
    if marks_of(top[0]) & NAMED or (abs(lower_by) > 1 and stands_out(top, below)):
        return True
    return lower_by > 1 and not has_number(top) and any(map(has_number, below))
