"""Tells a table from the other things that line up: charts, formulas, lists, contents and columns of text."""

import re
from itertools import pairwise
from statistics import median
from typing import TypeAlias

from loadstone._parsers.pdf.model import BULLET, Page
from loadstone._parsers.pdf.phrases import Phrase
from loadstone._parsers.pdf.records import Record, box_of, columns_of

_Column: TypeAlias = list[list[Phrase]]

_MATHEMATICS = re.compile(r"[=∈∀∃⇒⇔→↦⊆⊂∪∩∑∏∫√{}∂]| [+−] ")
_WORD = re.compile(r"[^\W\d]{3}|[\u2e80-\ud7a3]")
_PAGE_NUMBER = re.compile(r"\d+|[ivxl]+|page", re.IGNORECASE)
_TABLE_CAPTION = re.compile(r"(?i:tab\w*|табл\w*|表)\.? ?[A-Z]?[\dIVX][\d.IVX-]*(?!\w| [a-z])")
_LEADER = re.compile(r"(\. ?){4}$")
# A box with more holds a page's text, and is no cell.
_MOST_LINES_IN_CELL = 45


class Likeness:
    """The more of a table is drawn, the less its text must show."""

    def __init__(self, page: Page) -> None:
        self._drawings, self._height = page.drawings, page.height
        self._drawn = {line: turn for turn, line in enumerate(page.lines)}
        self._before = {line: before for before, line in pairwise(page.lines)}
        self._captions = [line for line in page.lines if _TABLE_CAPTION.match(line.text)]
        self._is_typed = all(line.is_code for line in page.lines)

    def accepts_grid(self, found: list[Record]) -> bool:
        columns = _columns(found)
        cells = [cell for column in columns for cell in column]
        if len(columns) < 2:
            return False
        width = len({column for each in found for column in each.spanned | each.cells.keys()})
        tallest = max(len({each.baseline for each in cell}) for cell in cells)
        if tallest > _MOST_LINES_IN_CELL or (tallest > 10 and _mixes_sizes(found)):
            return False
        if len(found) == 1:  # the header of a table that is left to be filled in
            is_wordy = all(_WORD.search(found[0].text(column)) for column in found[0].cells)
            return is_wordy and tallest < 5 and not (found[0].spanned or self._is_figure(found))
        if self._is_captioned(found) and not self._is_figure(found):
            return True
        filled = sum(len(each.spanned | each.cells.keys()) for each in found) / width / len(found)
        if not _has_words(found) or self._is_figure(found):
            is_numeric = sum(len(cell) == 1 and cell[0].is_number for cell in cells) > len(cells) / 2
            is_plain = len(found) > 3 and all(len(cell) == 1 for cell in cells) and not self._is_figure(found)
            is_full = filled > 0.9 and (is_numeric or _has_words(found))
            return len(cells) > 8 and (is_full or (is_plain and filled > 0.7))
        is_headed = max(len(record.cells) for record in found[:3]) >= max(2, len(columns) - 1)
        # The boxes of a diagram make many columns, and put little in each.
        return is_headed or (filled > 0.5 and median(map(len, columns)) > len(found) / 4)

    def accepts(self, found: list[Record], *, rules: int) -> bool:
        """Of rows whose columns are made by white space, with so many rules across them."""
        columns = _columns(found)
        full = [record for record in found if len(record.cells) > 1]
        if rules == 2 and found and box_of(found).height > self._height / 2:  # may be the page's own
            rules = 0
        if rules and _is_blank_form(found, len(columns)):
            return True
        if rules > 1 and len(full) > max(1, len(found) / 2) and self._is_captioned(found):
            return not (self._lacks_labels(found) or self._is_figure(found))
        if not rules and len(found) == len(full) == 2:
            return self._is_pair_of_rows(found, len(columns)) and not self._is_something_else(found, columns)
        if len(full) < max(2 if rules else 3, len(found) / 2) or not all(map(_is_aligned, columns)):
            return False
        filled = sum(len(record.cells) for record in full) / len(columns) / len(full)
        if filled < (0.5 if rules else 0.6) or self._is_something_else(found, columns) or _is_contents(full):
            return False
        if self._is_figure(found) and not (filled > 0.8 and _is_headed(full, len(columns))):
            return False
        is_numeric = any(_is_numeric(column) and len(column) > len(full) / 2 for column in columns[1:])
        if not _has_words(found):
            return is_numeric and filled > 0.9 and len(full) + bool(rules) > 3 and not _is_formula(columns)
        if rules > len(found) > 3 and filled > 0.8:
            return True
        if rules > 2 and len(found) > 2 and _is_terse_row(found[0], len(columns)):
            return True
        if any(map(_runs_on, columns)) or (not is_numeric and self._is_drawn_by_column(columns)):
            return False
        if rules:
            return len(found) > 3 or min(map(_words_in_cell, columns)) < 12
        return _needs_no_rules(full, columns, is_numeric=is_numeric)

    def _is_pair_of_rows(self, found: list[Record], width: int) -> bool:
        """With no rules, two rows must be labels over numbers, or have a caption."""
        header, values = found
        if len(header.cells) < width - 1 or len(values.numbers) < max(2, width - 1) or self._is_figure(found):
            return False
        return self._is_captioned(found) or (width > 2 and _is_terse_row(header, width) and _has_words(found))

    def _is_captioned(self, found: list[Record]) -> bool:
        """Whether a table's caption, which may take a few lines, starts just above it or just below."""
        box = box_of(found)
        return any(
            0 < max(box.top - line.baseline, line.baseline - box.bottom) < 5 * line.style.size
            for line in self._captions
            if line.left < box.right and box.left < line.right
        )

    def _is_something_else(self, found: list[Record], columns: list[_Column]) -> bool:
        outer = [columns[:2], columns[:-3:-1]] if len(columns) > 2 else []
        has_text_beside = any(self._is_beside(*pair) for pair in outer)
        return has_text_beside or self._is_code(found) or self._lacks_labels(found) or _mixes_sizes(found)

    def _is_figure(self, found: list[Record]) -> bool:
        """Whether it is drawn over with curves. What is far larger is the page's backdrop."""
        box = box_of(found)
        covered = 0.0
        for drawing in self._drawings:
            width = min(box.right, drawing.right) - max(box.left, drawing.left)
            height = min(box.bottom, drawing.bottom) - max(box.top, drawing.top)
            if min(width, height) > 0 and not drawing.holds(box) and drawing.width < 0.95 * box.width:
                covered += width * height
        return covered > 0.2 * box.width * box.height

    def _is_code(self, found: list[Record]) -> bool:
        """Code and a program's output keep their columns in a fence, unless all of the page is typed so."""
        lines = [phrase.line for record in found for phrase in record.phrases]
        return sum(line.is_code for line in lines) > 0.8 * len(lines) and not self._is_typed

    def _lacks_labels(self, found: list[Record]) -> bool:
        """Whether its rows start further left, as where only a table's numbers are ruled."""
        cut = 0
        for record in found:
            first = min(record.phrases, key=lambda phrase: phrase.left)
            before = self._before.get(first.line)
            is_beside = (
                before
                and abs(before.baseline - first.baseline) < first.size / 3
                and before.right < first.left
            )
            cut += bool(is_beside) or first.line.left < first.left - first.size
        return 2 * cut > len(found) and all(record.numbers for record in found[-2:])

    def _is_beside(self, outer: _Column, inner: _Column) -> bool:
        """Whether a column is text that stands beside the table, and so is drawn before or after it."""
        own, other = ([self._drawn[cell[0].line] for cell in column] for column in (outer, inner))
        return _words_in_cell(outer) > 6 and (max(own) < min(other) or min(own) > max(other))

    def _is_drawn_by_column(self, columns: list[_Column]) -> bool:
        """A table is drawn row by row, and columns of text one after the other."""
        drawn = sorted(
            (self._drawn[cell[0].line], number) for number, column in enumerate(columns) for cell in column
        )
        moves = sum(before[1] != after[1] for before, after in pairwise(drawn))
        return (
            len(drawn) > 2 * len(columns)
            and moves < len(drawn) / 2
            and not all(_words_in_cell(column) < 2 for column in columns)
        )


def _needs_no_rules(full: list[Record], columns: list[_Column], *, is_numeric: bool) -> bool:
    """Whether numbers, a header or short cells show it to be a table."""
    if _is_formula(columns):
        return False
    is_headed = _is_headed(full, len(columns))
    if is_numeric:
        return len(columns) > 2 or len(full) > 3 or is_headed
    lengths = sorted(map(_words_in_cell, columns))
    is_list = 2 * sum(cell[0].is_marker for cell in columns[0]) > len(columns[0])
    is_terse = len(columns) > 2 + is_list and lengths[1] < 5
    has_terms = not is_list and _words_in_cell(columns[0]) < 5 and _are_terms(columns[0])
    # The gaps in justified text line up only roughly.
    is_exact = len(full) > 3 and all(_is_aligned(column, 0.2) for column in columns[1:])
    return (is_exact and (is_terse or has_terms)) or (is_headed and (lengths[0] < 7 or len(columns) > 2))


def _are_terms(column: _Column) -> bool:
    """Whether its cells are different names, as in a glossary or a list of properties."""
    names = {cell[0].text for cell in column if _WORD.search(cell[0].text) and not BULLET.match(cell[0].text)}
    return len(names) > 0.7 * len(column)


def _is_terse_row(record: Record, width: int) -> bool:
    cells = record.cells.values()
    return len(cells) == width and all(_words_in_cell([cell]) < 6 and not cell[0].is_number for cell in cells)


def _columns(found: list[Record]) -> list[_Column]:
    return [
        [record.cells[column] for record in found if column in record.cells] for column in columns_of(found)
    ]


def _has_words(found: list[Record]) -> bool:
    """Whether it has labels, along its top or down its side."""
    top = [record.text(column) for record in found[:2] for column in record.cells]
    side = [record.text(min(record.cells)) for record in found]
    return any(3 * sum(bool(_WORD.search(text)) for text in texts) >= len(texts) for texts in (top, side))


def _words_in_cell(column: _Column) -> float:
    return median(sum(max(len(each.words), len(each.text) / 12) for each in cell) for cell in column)


def _is_numeric(column: _Column) -> bool:
    return sum(cell[0].is_number for cell in column) > 0.6 * len(column)


def _is_aligned(column: _Column, slack: float = 1.3) -> bool:
    """Whether its cells keep to an edge or a middle, give or take so many ems for indents and decimals."""
    phrases = [cell[0] for cell in column[1:]]
    for places in zip(*((each.left, each.x, each.right) for each in phrases), strict=True):
        usual = median(places)
        if sum(abs(place - usual) < slack * phrases[0].size for place in places) > 0.6 * len(places):
            return True
    return len(phrases) < 3


def _mixes_sizes(found: list[Record]) -> bool:
    """As headings and the text under them do."""
    for column in _columns(found[1:]):
        sizes = sorted(phrase.size for cell in column for phrase in cell if _WORD.search(phrase.text))
        if sizes and sizes[-1 - len(sizes) // 12] > 1.36 * sizes[len(sizes) // 6]:
            return True
    return False


def _is_blank_form(found: list[Record], width: int) -> bool:
    is_headed = len(found) > 3 and len(found[0].cells) == width > 1 and _has_words(found)
    return is_headed and all(len(record.phrases) == 1 and 0 in record.cells for record in found[1:])


def _is_headed(full: list[Record], width: int) -> bool:
    corner = full[0].cells[min(full[0].cells)][0]
    body = full[-1].cells[max(full[-1].cells)][0].line.style
    is_set_off = all(phrase.line.style != body and len(phrase.words) < 6 for phrase in full[0].phrases)
    return is_set_off and len(full[0].cells) == width and not (corner.is_marker or corner.is_number)


def _is_formula(columns: list[_Column]) -> bool:
    cells = [cell for column in columns for cell in column]
    return sum(any(_MATHEMATICS.search(each.text) for each in cell) for cell in cells) > len(cells) / 6


def _is_contents(full: list[Record]) -> bool:
    """Whether its rows are titles, each with a page number that is no lower than the last."""
    last = [record.text(max(record.cells)) for record in full]
    leaders = [sum(bool(_LEADER.search(record.text(column))) for column in record.cells) for record in full]
    is_side_by_side = sum(count > 1 for count in leaders) > len(full) / 3
    if is_side_by_side or sum(bool(_LEADER.search(text)) for text in last) > len(last) / 2:
        return True
    pages = [int(text) for text in last if text.isdecimal() and len(text) < 5]
    rising = sum(before <= after for before, after in pairwise(pages))
    is_narrow = (
        all(len(record.numbers - {0}) < 2 for record in full)
        and median(len(record.cells) for record in full) < 4
    )
    is_paged = len(pages) > 0.6 * len(full) and rising >= 0.9 * (len(pages) - 1)
    return (is_narrow or median(leaders) > 0) and is_paged and bool(_PAGE_NUMBER.fullmatch(last[0]))


def _runs_on(column: _Column) -> bool:
    """Whether sentences run on from one cell to the next, or fill a great many lines."""
    run_on = sum(
        len(above[-1].words) > 4 and below[0].text[0].islower() and len(below[0].words) > 2
        for above, below in pairwise(column)
    )
    has_capitals = any(cell[0].text[0].isupper() for cell in column[1:])
    return run_on > (0.25 if has_capitals else 0.7) * len(column) or any(len(cell) > 20 for cell in column)
