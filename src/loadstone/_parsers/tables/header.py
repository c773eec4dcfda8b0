"""Finding the tables on a sheet, and the row that names each one's columns, below any title and notes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from statistics import median_high
from typing import NamedTuple, TypeAlias

# Stripped cells. This module takes rows `trimmed`, so that an empty row has none.
Row: TypeAlias = list[str]

_MOST_NOTES = 15
_LONGEST_NAME = 1000
_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[-\d.,:/'’\sTZ+]*+(?:[eE][-+]?\d+)?[%$€£¥)]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DAY = re.compile(r"\d+([-./])\d+\1\d+|\d{4}-\d\d")
_NO_VALUE = re.compile(r"\W*|#?n\W?a\W?|nan|null|none|tb[acd]|unknown|#\S+[!?]", re.IGNORECASE)
_COMMENT = re.compile(r"#+ *\w")
_UNIT = re.compile(
    r"[(\[][^\d]{1,12}[)\]]|[$€£¥%]|°[CF]|USD|EUR|GBP|CHF|[kmc]?[gmlsWVA][²³h]?(?:/\w{1,3})?|h|min|lbs?|pcs"
)

# The first and the last cell of a range, each as row and column.
Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]

# How far from a gap to look for a header, and from a header for its numbers.
_NEARBY = 6


class Header(NamedTuple):
    """The columns' names, and the slice of rows that they were read from."""

    names: Row
    start: int
    end: int


def trimmed(cells: Sequence[str]) -> Row:
    row = list(map(str.strip, cells))
    while row and not row[-1]:
        row.pop()
    return row


def filled(row: Row) -> int:
    return len(row) - row.count("")


def has_number(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def _is_labels(row: Row) -> bool:
    """Whether a row could name columns. Years can, if there are several."""
    numbers = list(filter(_NUMBER.fullmatch, row))
    return not numbers or (len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers)))


def _heads_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row of labels has one that stands over numbers, as a row of data would not."""
    body = [other for other in below if filled(other) > 1][:2]
    if not body or not _is_labels(row):
        return False
    return any(
        not _NO_VALUE.fullmatch(label) and all(map(_NUMBER.fullmatch, cells))
        for label, *cells in zip(row, *body, strict=False)
    )


def is_data(row: Row, below: list[Row]) -> bool:
    """Whether a would-be header holds prose, or the same kinds of number as the row below it."""
    if max(map(len, row)) > _LONGEST_NAME:
        return True
    following = next(filter(None, below))
    return not _is_labels(row) and not _is_scale(row) and list(map(_kind, row)) == list(map(_kind, following))


def _kind(cell: str) -> re.Pattern[str] | None:
    return next((pattern for pattern in (_YEAR, _DAY, _NUMBER) if pattern.fullmatch(cell)), None)


def _is_scale(row: Row) -> bool:
    """Whether it is a name and then even steps, as in "size, 8, 10, 12"."""
    if len(row) < 4 or _kind(row[0]) or not all(cell.isdecimal() and len(cell) < 10 for cell in row[1:]):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(row[1:])}
    return len(steps) == 1 and min(steps) > 0


def find_header(rows: list[Row]) -> Header:
    """The header among a table's first rows, of which at least one has text."""
    used = [index for index, row in enumerate(rows) if row]
    wide = [index for index in used if filled(rows[index]) > 1]
    if not wide or (used[0] < wide[0] and not _has_title(rows, wide, used)):
        return Header(rows[used[0]], used[0], used[0] + 1)
    index = _below_notes(rows, wide)
    header = Header(rows[index], index, index + 1)
    if index > wide[0] and _names_groups(rows[index - 1]):
        header = Header(_joined(rows[index - 1], rows[index]), index - 1, index + 1)
    return _with_units(header, rows[index + 1 :])


def _with_units(header: Header, below: list[Row]) -> Header:
    """Take a row such as ",,kg,€" into the names, if each of its cells stands over a number."""
    units, first = [*below[:2], [], []][:2]
    if not units or len(units) > min(len(first), len(header.names)):
        return header
    pairs = [(unit, cell) for unit, cell in zip(units, first, strict=False) if unit]
    if not all(_UNIT.fullmatch(unit) and _NUMBER.fullmatch(cell) for unit, cell in pairs):
        return header
    named = zip_longest(header.names, units, fillvalue="")
    names = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in named]
    return Header(names, header.start, header.end + 1)


def _has_title(rows: list[Row], wide: list[int], used: list[int]) -> bool:
    """Whether the lone cells above the first wide row are titles, and not a header and some data."""
    first = rows[wide[0]]
    below = [index for index in used if index > wide[0]]
    if not below or 2 * (len(wide) - 1) < len(below):
        return False
    return _is_labels(first) or len(first) > 2 or not rows[wide[0] - 1]


def _below_notes(rows: list[Row], wide: list[int]) -> int:
    """Pass over notes such as "Exported by, Ann", if a row below is plainly the header."""
    first = next((index for index in wide if not _COMMENT.match(rows[index][0])), wide[0])
    if first > wide[0] and _heads_numbers(rows[first], rows[first + 1 :]):
        return first
    if not _is_labels(rows[wide[0]]):
        for index in wide[1:_MOST_NOTES]:
            if not rows[index - 1] and _heads_numbers(rows[index], rows[index + 1 :]):
                return index
    usual = median_high(filled(rows[index]) for index in wide)
    width = max(usual, filled(rows[wide[-1]]))
    for previous, index in pairwise(wide[:-1]):
        row, above = rows[index], rows[previous]
        if len(set(above) - {""}) >= width and not _is_note(above):
            break
        if filled(row) >= width - (not row[0]) and _is_labels(row) and not _is_note(row):
            stands_apart = not rows[index - 1] or 2 * filled(above) <= width or _is_note(above)
            is_wider = filled(row) > len(set(above) - {""}) or _is_note(above)
            if is_wider and (stands_apart or _heads_numbers(row, rows[index + 1 :])):
                return index
            break
    return wide[0]


def _is_note(row: Row) -> bool:
    return filled(row) == 2 and row[0].endswith(":") and not row[-1].endswith(":")


def _names_groups(row: Row) -> bool:
    """Whether a row above the header names groups of columns: it is spread out, or repeats itself."""
    return filled(row) > 1 and ("" in row or len(set(row)) < len(row)) and not _COMMENT.match(row[0])


def _joined(upper: Row, lower: Row) -> Row:
    names, group = [], ""
    for above, name in zip_longest(upper, lower, fillvalue=""):
        group = above or (group if name else "")
        names.append(name if group == name else f"{group} {name}".strip())
        group = group if name else ""
    return names


def fill_merged(grid: dict[int, Row], merged: Iterable[Range]) -> None:
    """Repeat a merged cell in each row that it spans, and in each column whose label it stands over."""
    height = max(grid, default=0) + 1
    for (top, left), (bottom, right) in sorted(merged):
        if left >= len(grid.get(top, ())) or not (value := grid[top][left]):
            continue  # an empty range has nothing to repeat
        below = grid.get(bottom + 1, [])[left : right + 1]
        if filled(below) > 1 and _is_labels(below) and filled(grid[top]) > 1:
            grid[top][left : left + len(below)] = [value] * len(below)
        for row in map(grid.get, range(top + 1, min(bottom + 1, height))):
            if row and any(row):
                row += [""] * (left + 1 - len(row))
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
            after_numbers = not _is_labels(row)
    yield rows[start:]


def _begins_table(rows: list[Row]) -> bool:
    """Whether these rows open with titles, if any, and then one or two rows of labels over numbers."""
    wide = [index for index, row in enumerate(rows[:_NEARBY]) if filled(row) > 1]
    if not wide or sum(not row for row in rows[: wide[0]]) > 1 or not _is_labels(rows[wide[0]]):
        return False
    return any(_heads_numbers(rows[index], rows[index + 1 :]) for index in wide[:2] if index <= wide[0] + 1)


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
