"""What the readers of spreadsheets make of a sheet."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

from loadstone._errors import Failed
from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.inline import plain_line
from loadstone._parsers.office.model import PLAIN, Look, Node, Omitted, Paragraph, Remark, Span, comment
from loadstone._parsers.office.number_formats import (
    contradicts,
    formatted_text,
    formatter,
    general,
    hides,
    mask_of,
    may_mask,
)
from loadstone._parsers.office.sheets.print_codes import margin_lines
from loadstone._parsers.office.sheets.spreadsheetml import column_index
from loadstone._parsers.tables.cells import BOLD, CONCEALED, FIGURE, SHADED, is_number, marked
from loadstone._text.symbols import is_symbol_font

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
# The cells that a workbook may add by calling them repeated, merged or shared. A long one counts as several.
_MOST_ADDED, _LONG_TEXT = 5_000_000, 1000
# Numbers to try a format with.
_SAMPLES = (1234.5, -1234.5, 0.5, 1_234_567_890.0)
_ADDRESS = re.compile(r"\$?([A-Za-z]{0,3})\$?(\d{0,9})")

# A cell as the second reading finds it: its row, its column and what is stored.
Stored: TypeAlias = tuple[int, int, float | Passage]


class Area(NamedTuple):
    rows: range
    columns: range


class Rich(NamedTuple):
    """Text in runs, of which those with no look have their cell's."""

    runs: Sequence[tuple[str, Look | None]]
    guide: str = ""


Value: TypeAlias = float | str | Rich


def look_of(font: str, *, bold: bool = False, struck: bool = False, shift: int = 0) -> Look:
    return Look(bold=bold, struck=struck, shift=shift, font=font if is_symbol_font(font) else "")


class CellStyle:
    """How a cell shows its value."""

    def __init__(self, code: str, look: Look, is_shaded: bool, is_1904: bool) -> None:
        self.code, self.look = code, look
        write = formatter(code, is_1904)
        # Dates are the slowest to write, and the most repeated.
        self.number = lru_cache(4096)(write) if "y" in code.lower() else write
        self.may_mask = may_mask(code)
        marks = BOLD * look.bold | SHADED * is_shaded
        is_plain_figure = not (look.struck or self.may_mask) and all(
            is_number(text := write(number)) and not contradicts(text, number) for number in _SAMPLES
        )
        self.number_marks = marks | FIGURE * (not is_plain_figure) | CONCEALED * hides(code)
        self.text_marks = marks | CONCEALED * (hides(code) and code.endswith(";") and code.count(";") > 2)
        self.keeps_text = not (look.font or look.struck) and formatted_text("a", code).strip() == "a"


@lru_cache(1024)
def style_of(code: str, look: Look, is_shaded: bool, is_1904: bool) -> CellStyle:
    """A workbook may have thousands of styles, which differ mostly in what does not bear on the text."""
    return CellStyle(code, look, is_shaded, is_1904)


GENERAL = style_of("", PLAIN, False, False)


class CellBudget:
    """Keeps a small file from standing for a vast one."""

    def __init__(self) -> None:
        self._spent = 0

    def spend(self, cells: int) -> None:
        self._spent += cells
        if self._spent > _MOST_ADDED:
            detail = f"Over {_MOST_ADDED:,} cells are repeated, merged or scattered. Clear some of them."
            raise Failed("too-large", detail)


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str
    budget: CellBudget
    is_hidden: bool = False
    # By row and column, as they are shown.
    cells: defaultdict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    has_concealed: bool = False
    has_uncalculated: bool = False
    hidden_columns: list[range] = field(default_factory=list)
    # Not those in an outline's group, which are only folded.
    hidden_rows: list[range] = field(default_factory=list)
    # The rows of each filter, from its header. There a file doesn't say if the filter hid one or a person.
    filters: list[range] = field(default_factory=list)
    merged: list[Area] = field(default_factory=list)
    # Defined tables that have a header, and filters.
    tables: list[Area] = field(default_factory=list)
    filtered: list[Area] = field(default_factory=list)
    links: list[tuple[int, int, str]] = field(default_factory=list)
    comments: list[tuple[int, int, Remark]] = field(default_factory=list)
    # What form controls show, by the cells that they lie over.
    controls: list[tuple[int, int, str]] = field(default_factory=list)
    # What is not in a cell: shapes, charts and files, and what is left out of cells.
    objects: list[Node] = field(default_factory=list)
    # "header" or "footer", and its content.
    margins: list[tuple[str, Sequence[Node]]] = field(default_factory=list)
    # The second reading, and the stored text of the cells that show other letters.
    stored: Iterable[Stored] = ()
    respelled: dict[tuple[int, int], str] = field(default_factory=dict)

    def put(self, row: int, column: int, value: Value, style: CellStyle = GENERAL) -> None:
        if isinstance(value, float):
            text, marks = style.number(value), style.number_marks
            if style.may_mask and (mask := mask_of(value, style.code)):
                text = mask
                self.objects.append(
                    Omitted("hidden", [Paragraph([Span(f"{address(row, column)}: {general(value)}")])])
                )
            if style.look.struck:
                text = f"~~{text}~~"
        elif isinstance(value, str) and style.keeps_text and len(value) < _LONG_TEXT and value.isprintable():
            text, marks = value.strip(), style.text_marks
        else:
            text, marks = self._written(row, column, value, style)
        if text and marks:
            self.cells[row][column] = marked(text, marks)
            self.has_concealed |= marks >= CONCEALED
        elif text:
            self.cells[row][column] = text

    def add_note(self, row: int, column: int, author: str, text: str | Rich) -> None:
        """Excel begins a note with its author's name."""
        spans = spans_of(text)
        if spans and spans[0].text.lstrip().startswith(f"{author}:"):
            spans[0] = Span(spans[0].text.lstrip().removeprefix(f"{author}:"), spans[0].look)
        self.comments.append((row, column, comment(author, [Paragraph([*spans])])))

    def add_margin(self, place: str, codes: str, *, is_used: bool = True) -> None:
        """From Excel's codes."""
        if is_used:
            self.margins.append((place, margin_lines(codes)))
        else:
            self.objects.append(Omitted("hidden", margin_lines(codes)))

    def _written(self, row: int, column: int, value: str | Rich, style: CellStyle) -> tuple[str, int]:
        spans = spans_of(value, style.look)
        self.budget.spend(sum(len(span.text) // 100 for span in spans) + len(spans) // 10)
        if isinstance(value, Rich) and value.guide:
            self.objects.append(Omitted("reading-guides", [Span(f"{value.guide}\n")]))
        if any(span.look.font for span in spans):
            self.respelled[row, column] = "".join(span.text for span in spans)
        text = line_of(spans).strip()
        is_bold = all(span.look.bold for span in spans if span.text.strip())
        return text and formatted_text(text, style.code).strip(), style.text_marks & ~BOLD | BOLD * is_bold


def spans_of(text: str | Rich, usual: Look = PLAIN) -> list[Span]:
    return (
        [Span(text, usual)]
        if isinstance(text, str)
        else [Span(run, look or usual) for run, look in text.runs]
    )


def line_of(spans: Sequence[Span]) -> str:
    """Struck text no longer holds, so it is marked and set apart, as in "~~30~~ 14"."""
    line = ""
    for is_struck, run in groupby(spans, lambda span: span.look.struck and bool(span.text.strip())):
        text = plain_line(list(run))
        text = text.replace(text.strip(), f"~~{text.strip()}~~", 1) if is_struck and text.strip() else text
        line += " " * bool(line[-1:].strip() and text[:1].strip()) + text
    return line


def area(top: int, bottom: int, left: int, right: int) -> Area:
    return Area(range(top, min(bottom + 1, MOST_ROWS)), range(left, min(right + 1, MOST_COLUMNS)))


def area_of(reference: str) -> Area:
    """From "B2:C9", "B2" or "B:C". Anything else is empty."""
    start, _, end = reference.partition(":")
    first, last = _ADDRESS.fullmatch(start), _ADDRESS.fullmatch(end or start)
    if not (start and first and last):
        return Area(range(0), range(0))
    right = column_index(last[1]) if last[1] else MOST_COLUMNS
    return area(
        max(int(first[2] or 0) - 1, 0), int(last[2] or MOST_ROWS) - 1, max(column_index(first[1]), 0), right
    )


def address(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"
