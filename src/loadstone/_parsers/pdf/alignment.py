"""Finds tables that have no upright rules: between level ones, or where text alone lines up."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from math import inf
from statistics import median
from typing import TypeAlias

from loadstone._parsers.pdf import columns
from loadstone._parsers.pdf.columns import TextColumns
from loadstone._parsers.pdf.likeness import Likeness
from loadstone._parsers.pdf.model import CAPTION, SUBSECTION, Rect, Rule
from loadstone._parsers.pdf.phrases import Phrase, TextRow, interlock, text_rows
from loadstone._parsers.pdf.records import Record, box_of

_Gap: TypeAlias = tuple[float, float]

# In points: rules whose ends are nearer than this are of one length.
_SAME_END = 6
_NARROWEST = 60
# A page with more sets of rules is a drawing.
_MAX_FRAMES = 40
# In ems, from baseline to baseline: the most between the lines of a cell, and between rows.
_LINE_STEP, _ROW_STEP = 1.45, 3.6


def frames(across: list[Rule]) -> list[list[Rule]]:
    """Sets of level rules of one length, from the narrowest up."""
    found: list[list[Rule]] = []
    for rule in (rule for rule in across if rule.end - rule.start > _NARROWEST):
        alike = (
            each
            for each in found
            if max(abs(each[0].start - rule.start), abs(each[0].end - rule.end)) < _SAME_END
        )
        if frame := next(alike, None):
            frame.append(rule)
        else:
            found.append([rule])
    found = sorted(
        (frame for frame in found if len(frame) > 1), key=lambda frame: frame[0].end - frame[0].start
    )
    return found[-_MAX_FRAMES:]


def between(
    frame: list[Rule], phrases: list[Phrase], across: list[Rule], likeness: Likeness
) -> Iterator[list[Record]]:
    """The tables that a set of rules encloses. Other text may lie between one table and the next."""
    left, right = frame[0].start - _SAME_END, frame[0].end + _SAME_END
    rows = text_rows(phrase for phrase in phrases if phrase.right > left and phrase.left < right)
    longer = [
        rule.at for rule in across if abs(rule.start - frame[0].start) < 2 * _SAME_END and rule.end > right
    ]
    heights = [rule.at for rule in frame]
    parted = (row[0] for row in rows if len(row) > 1)
    size = max((each.size for each in parted if heights[0] < each.y < heights[-1]), default=inf)

    def band_of(number: int) -> int:
        return bisect_left(heights, rows[number][0].y)

    def holds_rows(numbers: list[int]) -> bool:
        if not 0 < (band := band_of(numbers[0])) < len(frame):
            return False
        box = Rect(left, heights[band - 1], right, heights[band])
        holds_other_table = bisect_left(longer, box.bottom) - bisect_left(longer, box.top) > 1
        return not holds_other_table and _are_rows([rows[number] for number in numbers], box, size)

    done = 0
    for is_tabular, run in groupby((list(own) for _, own in groupby(range(len(rows)), band_of)), holds_rows):
        bands = list(run)
        start, end = max(bands[0][0], done), bands[-1][-1] + 1
        if is_tabular and any(len(row) > 1 for row in rows[start:end]):
            end += _more_rows(rows[start:end], rows[end - 1], rows[end:])
            start -= _more_rows(rows[start:end], rows[start], rows[done:start][::-1])
            start -= _more_header(rows[start:end], rows[done:start])
            if likeness.accepts(found := columns.read(rows[start:end], across), rules=len(bands) + 1):
                done = end
                yield found


def _are_rows(band: list[TextRow], box: Rect, size: float) -> bool:
    """Whether what lies between two rules is rows of a table in that size, and not what parts two tables."""
    if any(row[0].left < box.left or row[-1].right > box.right or _is_caption(row) for row in band):
        return False
    lone = [row[0] for row in band if len(row) == 1]
    wide = [each for each in lone if each.left < box.left + 30 and each.right > box.right - 0.3 * box.width]
    if any(each.size > 1.15 * size and each.left < box.left + 30 for each in lone):  # a heading
        return False
    if len(lone) == len(band) and not interlock(band):
        is_snug = box.height < (1.3 * len(band) + 2) * lone[0].size
        return is_snug and (len(band) == 1 or (len(band) < 4 and not wide))
    return len(wide) <= len(band) / 8 and all(_step(above, below) < 6 for above, below in pairwise(band))


def _is_caption(row: TextRow) -> bool:
    return len(row) < 3 and bool(CAPTION.match(row[0].text)) and not row[-1].is_number


def _step(one: TextRow, other: TextRow) -> float:
    return abs(other[0].baseline - one[0].baseline) / other[0].size


def _more_rows(rows: list[TextRow], edge: TextRow, beyond: list[TextRow]) -> int:
    """How many of the rows outside the rules keep to the columns."""
    known, kept = TextColumns(rows), 0
    for count, (last, row) in enumerate(pairwise([edge, *beyond]), 1):
        under = [known.under(phrase.left, phrase.right) for phrase in row]
        fits = all(len(each) <= 1 for each in under) and len({each.start for each in under}) == len(row)
        if (
            not fits
            or _step(row, last) > 3.2
            or row[0].size > 1.25 * last[0].size
            or CAPTION.match(row[0].text)
        ):
            break
        is_close = _step(row, last) < _LINE_STEP
        is_row = len(row) > 1 and (len(row) > len(known) / 2 or row[-1].is_number or _step(row, last) < 0.9)
        if is_row or (is_close and kept and kept == count - 1):
            kept = count
        elif not is_close and count - kept > 1:
            break
    return kept


def _more_header(rows: list[TextRow], above: list[TextRow]) -> int:
    """How many rows above are lines of the header, which may span columns or leave most of them empty."""
    first, style = rows[0], rows[0][-1].line.style
    left, right = min(row[0].left for row in rows), max(row[-1].right for row in rows)
    second_column = next((row[1].left for row in rows if len(row) > 1), right)
    for count, row in enumerate(reversed(above[-4:])):
        step, is_inset = _step(row, first), row[0].left > first[0].right
        if len(row) > 1:
            belongs = step < (2.4 if is_inset else _LINE_STEP)
        else:
            belongs = step < _LINE_STEP and (is_inset or (style.bold and row[0].right < second_column))
        is_alike = all(each.line.style == style and left - 2 < each.x < right for each in row)
        if not (belongs and is_alike) or CAPTION.match(row[0].text):
            return count
        first = row
    return len(above[-4:])


def unruled(phrases: list[Phrase], across: list[Rule], likeness: Likeness) -> Iterator[list[Record]]:
    """The tables that white space alone makes."""
    rows, done = text_rows(phrases), 0
    for start, end in _runs(rows):
        if sum(len(row) > 1 for row in rows[start:end]) > 1:
            end = start + _without_trailing_text(rows[start:end])
            start += _starts_with_running_header(rows[start:end])
            start -= _more_header(rows[start:end], rows[done:start])
            found = columns.read(rows[start:end], across)
            if likeness.accepts(found, rules=int(_has_ruled_header(found, across))):
                done = end
                yield found


def _starts_with_running_header(rows: list[TextRow]) -> bool:
    """Whether the first row is a title and a page number, set well above the others."""
    if len(rows) < 3:
        return False
    first, second, third = rows[:3]
    has_page_number = len(first) == 2 and any(each.text.isdecimal() and len(each.text) < 4 for each in first)
    return has_page_number and _step(first, second) > max(2, 1.5 * _step(second, third))


def _has_ruled_header(found: list[Record], across: list[Rule]) -> bool:
    if len(found) < 3:
        return False
    box, below = box_of(found), box_of(found[1:2]).top
    near = (rule for rule in across if found[0].baseline < rule.at < below)
    return any(-30 < rule.start - box.left < _SAME_END and rule.end > box.right - _SAME_END for rule in near)


def _runs(rows: list[TextRow]) -> Iterator[tuple[int, int]]:
    """Where rows start and end that follow closely, with white space running down between their phrases."""
    start = 0
    gaps: list[_Gap] = []
    for number, row in enumerate(rows):
        own = [(before.right, after.left) for before, after in pairwise(row)]
        left_open = [part for gap in gaps for part in _open_part(gap, row)]
        is_cut = 2 * len(left_open) < len(gaps) or (len(gaps) > 1 and _is_caption(row))
        if _is_heading(row):
            own, is_cut = [], True
        if not gaps or is_cut or _step(rows[number - 1], row) > _ROW_STEP:
            yield start, number
            start, gaps = number, own
        else:  # a header may have fewer columns than the rows beneath it
            gaps = own if len(own) > len(left_open) and number - start < 3 else left_open
    yield start, len(rows)


def _is_heading(row: TextRow) -> bool:
    """Whether it is a section's number and its title, in bold."""
    is_bold = len(row) < 3 and all(each.line.style.bold and not each.is_number for each in row[1:] or row)
    return is_bold and bool(SUBSECTION.fullmatch(" ".join(each.text for each in row)))


def _open_part(gap: _Gap, row: TextRow) -> list[_Gap]:
    """The widest part of a gap that a row leaves white, if that is wider than a space."""
    inside = [phrase for phrase in row if phrase.right > gap[0] and phrase.left < gap[1]]
    starts, ends = [gap[0], *(each.right for each in inside)], [*(each.left for each in inside), gap[1]]
    start, end = max(zip(starts, ends, strict=True), key=lambda part: part[1] - part[0])
    return [(start, end)] if end - start > 0.4 * row[0].size else []


def _without_trailing_text(rows: list[TextRow]) -> int:
    """How many are the table's. Lone phrases after its last row must be further lines of its cells."""
    end = max(number for number, row in enumerate(rows) if len(row) > 1) + 1
    for above, row in pairwise(rows[end - 1 :]):
        if _step(above, row) > _LINE_STEP or not (row[0].text[0].islower() or row[0].left > rows[0][0].right):
            break
        end += 1
    return end


def page_columns(phrases: list[Phrase]) -> list[list[Phrase]]:
    """The phrases in and beside each column of running text, if the page is not all one."""
    lines: dict[int, list[Phrase]] = defaultdict(list)
    for phrase in phrases:
        if len(phrase.words) > 4:
            lines[round(phrase.left / 3)].append(phrase)
    texts = [(own[0].left - 3, median(each.right for each in own)) for own in lines.values() if len(own) > 4]
    starts = [left for left, _ in texts if not any(start < left < end for start, end in texts)]
    # The last column ends a little beyond its ragged edge.
    ends = [right + 0.1 * (right - left) for left, right in texts if all(other < right for other, _ in texts)]
    borders = sorted(starts + sorted(ends)[-1:])
    parts: dict[int, list[Phrase]] = defaultdict(list)
    for phrase in phrases:
        parts[bisect_left(borders, phrase.left + 5)].append(phrase)
    return list(parts.values()) if sum(len(own) > 4 for own in parts.values()) > 1 else []
