"""A table's cells and rows, and what their text and their looks say of them."""

import re
from collections.abc import Iterable
from typing import TypeAlias

# Stripped cells. An empty row has none once it is `trimmed`.
Row: TypeAlias = list[str]

# `NAMED` is for a cell that the file says names a column, and `FIGURE` for a number, however it is shown.
BOLD, SHADED, NAMED, FIGURE, CONCEALED = 1, 2, 4, 8, 16

_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[-\d.,:/'’\sTZ+]*+(?:[eE][-+]?\d+)?[%$€£¥)]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DAY = re.compile(r"\d+([-./])\d+\1\d+(?:T[\d:.]+)?|\d{4}-\d\d")
_NO_VALUE = re.compile(r"\W*|#?n\W?a\W?|nan|null|none|tb[acd]|unknown|#\S+[!?]", re.IGNORECASE)


class Marked(str):
    """A cell of which a sheet tells more than its text. Its `note`, a link or comments, follows that once."""

    __slots__ = ("marks", "note")
    marks: int
    note: str


def marked(cell: str, marks: int = 0, note: str = "") -> Marked:
    """A copy with more marks, or a longer note."""
    copy = Marked(cell)
    copy.marks, copy.note = (cell.marks | marks, cell.note + note) if type(cell) is Marked else (marks, note)
    return copy


def marks_of(cell: str) -> int:
    return cell.marks if type(cell) is Marked else 0


def shared_marks(cells: Iterable[str]) -> int:
    """Those that set off all the cells that have text."""
    marks, has_text = BOLD | SHADED | NAMED, False
    for cell in filter(None, cells):
        if not (marks := marks & marks_of(cell)):
            break
        has_text = True
    return marks * has_text


def with_note(cell: str) -> str:
    """Its text and its note, which is then spent."""
    if type(cell) is not Marked:
        return cell
    text, cell.note = cell + cell.note, ""
    return text


def trimmed(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or marks_of(cell) & FIGURE)


def kind_of(cell: str) -> str:
    """One of "year", "day", "number" and "text", or "" for a cell that stands for no value."""
    if is_number(cell):
        return "year" if _YEAR.fullmatch(cell) else "day" if _DAY.fullmatch(cell) else "number"
    return "" if _NO_VALUE.fullmatch(cell) else "text"


def has_number(row: Row) -> bool:
    return any(map(is_number, row))


def is_labels(row: Row) -> bool:
    """Whether a row could name columns. Years can, if there are several."""
    numbers = list(filter(is_number, row))
    return not numbers or (len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers)))
