"""Finding the row that names a table's columns, below any title and notes. Rows come `trimmed`."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from loadstone._parsers.tables.cells import (
    BOLD,
    NAMED,
    SHADED,
    Row,
    filled,
    is_labels,
    is_number,
    kind_of,
    marks_of,
    shared_marks,
)

MOST_NOTES = 15
_LONGEST_NAME = 1000
_STEP = re.compile(r"\d{1,9}(?:\.\d+)?")
_COMMENT = re.compile(r"#+ *\w")
_UNIT = re.compile(
    r"[(\[][^\d]{1,12}[)\]]|[$€£¥%]|°[CF]|USD|EUR|GBP|CHF|[kmc]?[gmlsWVA][²³h]?(?:/\w{1,3})?|h|min|lbs?|pcs"
)


class Header(NamedTuple):
    """The columns' names, and the slice of rows that they were read from."""

    names: Row
    start: int
    end: int


def heads_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row of labels has one that stands over numbers, as a row of data would not."""
    body = [other for other in below if filled(other) > 1][:2]
    if not body or not is_labels(row):
        return False
    return any(
        kind_of(label) and all(map(is_number, cells)) for label, *cells in zip(row, *body, strict=False)
    )


def is_named(row: Row) -> bool:
    """Whether the file says that it is a header, and it holds no other table's data."""
    return any(marks_of(cell) & NAMED for cell in row) and is_labels(
        [cell for cell in row if not marks_of(cell) & NAMED]
    )


def stands_out(row: Row, below: Sequence[Row], marks: int = BOLD | SHADED) -> bool:
    """Whether it alone is bold or shaded, and is neither a total nor a subheading of fewer cells."""
    marks &= shared_marks(row)
    body = [other for other in below[:4] if filled(other) > 1][:2] if marks else []
    if not body or not marks & ~shared_marks(body[0]) or filled(row) < 2 or _has_amount(row):
        return False
    is_band = not marks & BOLD and any(shared_marks(other) & SHADED for other in body)
    has_corner = row.index(next(filter(None, row))) > body[0].index(next(filter(None, body[0])))
    return not is_band and filled(row) + has_corner >= max(map(filled, body)) and not _is_like(row, body[0])


def is_data(row: Row, below: list[Row]) -> bool:
    """Whether a would-be header holds prose, or the same kinds of number as the row below it."""
    if max(map(len, row)) > _LONGEST_NAME:
        return True
    following = next(filter(None, below))
    if is_named(row) or (shared_marks(row) & ~shared_marks(following) and not _has_amount(row)):
        return False
    return _is_like(row, following)


def _has_amount(row: Row) -> bool:
    """A header may have dates, a scale or small numbers, but no other."""
    return not _is_scale(row) and any(kind_of(cell) == "number" and len(cell) > 3 for cell in row)


def _is_like(row: Row, other: Row) -> bool:
    if is_labels(row) or _is_scale(row):
        return False
    kinds = [(kind_of(above), kind_of(below)) for above, below in zip(row, other, strict=False)]
    return all(
        above in (below, "") or not below or (below == "text" and above != "year") for above, below in kinds
    )


def _is_scale(row: Row) -> bool:
    """Whether it is a name and then even steps, as in "size, 8, 10, 12", or an empty corner and then any."""
    if len(row) < 4 or is_number(row[0]) or not all(_STEP.fullmatch(cell) for cell in row[1:]):
        return False
    steps = {round(float(later) - float(earlier), 9) for earlier, later in pairwise(row[1:])}
    return min(steps) > 0 and (len(steps) == 1 or not row[0])


def find_header(rows: list[Row]) -> Header:
    """The header among a table's first rows, of which at least one has text."""
    used = [index for index, row in enumerate(rows) if row]
    wide = [index for index in used if filled(rows[index]) > 1]
    index = next((index for index in wide[:MOST_NOTES] if is_named(rows[index])), None)
    if index is None:
        marked = _widest_standing_out(rows, wide)
        if marked is None and (not wide or (used[0] < wide[0] and not _has_title(rows, wide, used))):
            return Header(rows[used[0]], used[0], used[0] + 1)
        index = max(marked or 0, _below_notes(rows, wide))
    header = Header(rows[index], index, index + 1)
    if index > wide[0] and _names_groups(rows[index - 1]):
        header = Header(_joined(rows[index - 1], rows[index]), index - 1, index + 1)
    return _with_units(header, rows[index + 1 :])


def _widest_standing_out(rows: list[Row], wide: list[int]) -> int | None:
    """The first row that stands out and is wider than all above it."""
    width = 0
    for index in wide[:MOST_NOTES]:
        names = len(set(rows[index]) - {""})
        if names > width and stands_out(rows[index], rows[index + 1 :]):
            return index
        width = max(width, names)
    return None


def _with_units(header: Header, below: list[Row]) -> Header:
    """Take a row such as ",,kg,€" into the names, if each of its cells stands over a number."""
    units, first = [*below[:2], [], []][:2]
    if not units or len(units) > min(len(first), len(header.names)):
        return header
    pairs = [(unit, cell) for unit, cell in zip(units, first, strict=False) if unit]
    if not all(_UNIT.fullmatch(unit) and is_number(cell) for unit, cell in pairs):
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
    return is_labels(first) or len(first) > 2 or not rows[wide[0] - 1]


def _below_notes(rows: list[Row], wide: list[int]) -> int:
    """Pass over notes such as "Exported by, Ann", if a row below is plainly the header."""
    first = next((index for index in wide if not _COMMENT.match(rows[index][0])), wide[0])
    if first > wide[0] and heads_numbers(rows[first], rows[first + 1 :]):
        return first
    if not is_labels(rows[wide[0]]):
        for index in wide[1:MOST_NOTES]:
            if not rows[index - 1] and heads_numbers(rows[index], rows[index + 1 :]):
                return index
    usual = sorted(filled(rows[index]) for index in wide)[len(wide) // 2]
    width = max(usual, filled(rows[wide[-1]]))
    for previous, index in pairwise(wide[:-1]):
        row, above = rows[index], rows[previous]
        if len(set(above) - {""}) >= width and not _is_note(above):
            break
        if filled(row) >= width - (not row[0]) and is_labels(row) and not _is_note(row):
            stands_apart = not rows[index - 1] or 2 * filled(above) <= width or _is_note(above)
            is_wider = filled(row) > len(set(above) - {""}) or _is_note(above)
            if is_wider and (stands_apart or heads_numbers(row, rows[index + 1 :])):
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
