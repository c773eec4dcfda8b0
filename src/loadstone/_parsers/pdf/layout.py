"""Groups each page's lines into paragraphs, and puts those and its tables in reading order."""

import re
from collections import Counter
from functools import partial
from itertools import pairwise

from loadstone._parsers.pdf import engines
from loadstone._parsers.pdf.document import Pdf
from loadstone._parsers.pdf.draft import Draft
from loadstone._parsers.pdf.model import BULLET, Line, Page, Paragraph, Table

# Checking a draft takes time that grows with lines times characters, so a page with more gets none.
_MAX_LINES = 5000
# The engines slow down and grow with the number of pages in one call.
_BATCH = 250
# A smaller table that lost words is most often a formula or a drawing.
_FEWEST_WORDS_IN_REAL_TABLE = 20

_NUMBERED = re.compile(r"(\(?\d{1,3}[.)]|\(?[a-z]\)|[a-z]\.|\[\d{1,3}\]|\d{1,2}(\.\d{1,2})+\.?) ")
_SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’)\]]?\d{0,3}$")
_LEADER = re.compile(r"(\. ?){5}\s?\w{1,5}$")


def arrange(pages: list[Page], pdf: Pdf) -> None:
    """Fill in the pages' blocks."""
    for start in range(0, len(pages), _BATCH):
        batch = pages[start : start + _BATCH]
        drafts = _best_drafts(batch, pdf)
        for page in batch:
            draft = drafts.get(page)
            page.blocks = (
                _blocks(draft.lines, draft.tables) if draft and draft.usable else _blocks(page.lines, [])
            )


def _best_drafts(pages: list[Page], pdf: Pdf) -> dict[Page, Draft]:
    """An engine is asked only for the pages that the one before it got wrong."""
    drafts: dict[Page, Draft] = {}
    pending = [page for page in pages if 1 < len(page.lines) <= _MAX_LINES]
    for engine in engines.BEST_FIRST:
        texts = engine(pdf.data, pdf.password, [page.number for page in pending]) if pending else {}
        for page in pending:
            if page.number in texts:
                draft = Draft(texts[page.number], page.lines, partial(pdf.without_gaps, page))
                if page not in drafts or _improves(draft, drafts[page]):
                    drafts[page] = draft
        pending = [page for page in pending if page not in drafts or _deserves_second_try(drafts[page])]
    return drafts


def _deserves_second_try(draft: Draft) -> bool:
    return draft.faults > 0 and draft.words_in_tables >= _FEWEST_WORDS_IN_REAL_TABLE


def _improves(second: Draft, first: Draft) -> bool:
    finds_the_tables = second.words_in_tables >= 0.9 * first.words_in_tables
    return second.faults < first.faults and (finds_the_tables or not first.usable)


def _blocks(lines: list[Line], tables: list[Table]) -> list[Paragraph | Table]:
    spacing = _Spacing(lines)
    groups = spacing.group(lines)
    positions = range(len(groups)) if not tables and _interleaves_columns(groups) else _positions(groups)
    placed: list[tuple[float, Paragraph | Table]] = [(table.position, table) for table in tables]
    placed += zip(positions, groups, strict=True)
    blocks: list[Paragraph | Table] = []
    for _, block in sorted(placed, key=lambda pair: pair[0]):
        last = blocks[-1] if blocks else None
        if isinstance(last, Paragraph) and isinstance(block, Paragraph) and spacing.resumes(last, block):
            last.lines += block.lines
        else:
            blocks.append(block)
    return blocks


def _positions(groups: list[Paragraph]) -> list[float]:
    """Where each paragraph goes. One that the engine lacks goes first, last, or where the file has it."""
    known = {}
    for group in groups:
        if placed := [line for line in group.lines if line.position is not None]:
            known[group] = max(placed, key=lambda line: len(line.key)).position or 0
    positions: list[float] = []
    for group in groups:
        if group in known:
            positions.append(known[group])
        else:
            positions.append(_position_by_neighbours(group, known, positions[-1] if positions else -1))
    return positions


def _position_by_neighbours(group: Paragraph, known: dict[Paragraph, int], previous: float) -> float:
    baseline = group.lines[0].baseline
    if all(baseline <= other.lines[0].baseline for other in known):
        return -1
    if all(baseline > other.lines[-1].baseline for other in known):
        return float("inf")
    return previous


def _interleaves_columns(groups: list[Paragraph]) -> bool:
    """Whether the engine read straight across columns, so that other text parts a paragraph's lines."""
    parted = [
        abs(below.position - above.position - len(above.key)) > 15
        for group in groups
        for above, below in pairwise(group.lines)
        if above.position is not None and below.position is not None and len(above.key) > 20
    ]
    return sum(parted) > max(4, 0.3 * len(parted))


class _Spacing:
    """How far apart a page sets the lines of a paragraph, for each size of type."""

    def __init__(self, lines: list[Line]) -> None:
        steps: dict[int, Counter[int]] = {}
        for above, below in pairwise(lines):
            step, size = below.baseline - above.baseline, above.style.size
            if 0.8 * size < step < 2.6 * size and below.text[0].islower():
                steps.setdefault(round(size), Counter())[round(step)] += 1
        self._usual = {size: counts.most_common(1)[0][0] for size, counts in steps.items()}

    def group(self, lines: list[Line]) -> list[Paragraph]:
        paragraphs: list[Paragraph] = []
        for line in lines:
            if paragraphs and self._continues(paragraphs[-1], line):
                paragraphs[-1].lines.append(line)
            else:
                paragraphs.append(Paragraph([line]))
        return paragraphs

    def resumes(self, first: Paragraph, second: Paragraph) -> bool:
        """Whether two paragraphs that meet in reading order are one, as at the top of a new column."""
        last, line = first.lines[-1], second.lines[0]
        if self._continues(first, line):
            return True
        mid_sentence = line.text[0].islower() and not _SENTENCE_END.search(last.text)
        new_column = line.baseline < last.baseline and len(first.lines) > 1
        return mid_sentence and new_column and last.style == line.style and not _NUMBERED.match(line.text)

    def _continues(self, paragraph: Paragraph, line: Line) -> bool:
        last = paragraph.lines[-1]
        size, step = last.style.size, line.baseline - last.baseline
        if BULLET.fullmatch(last.text) or _NUMBERED.fullmatch(last.text + " "):
            return abs(step) < line.style.size and line.left > last.left
        if last.turned != line.turned or last.tagged_level != line.tagged_level:
            return False
        if last.is_code and line.is_code and 0 < step < 3.1 * size:
            return True
        usual = self._usual.get(round(size), 1.3 * size)
        beneath = 0.5 * size < step < 1.2 * usual and line.left < last.right and last.left < line.right
        return beneath and not _changes_style(last, line) and not _starts_afresh(paragraph, line)


def _changes_style(last: Line, line: Line) -> bool:
    above, below = last.style, line.style
    ratio = max(above.size, below.size) / min(above.size, below.size)
    if line.text[0].islower() and not (last.is_code or line.is_code):
        return ratio > 1.4
    if ratio > 1.08 or (last.prominent != line.prominent and above != below):
        return True
    differs = (above.bold, last.is_code, above.colour) != (below.bold, line.is_code, below.colour)
    return last.uniform and ((differs and line.uniform) or (above.bold and not below.bold))


def _starts_afresh(paragraph: Paragraph, line: Line) -> bool:
    last, size = paragraph.lines[-1], line.style.size
    right = max(line.right, *(each.right for each in paragraph.lines[-3:]))
    letter_width = (line.right - line.left) / len(line.text)
    next_word_fits = right - last.right > (len(line.text.split()[0][:20]) + 3) * letter_width
    ended = bool(_SENTENCE_END.search(last.text))
    if BULLET.match(line.text) or _LEADER.search(last.text[-30:]):
        return True
    if _NUMBERED.match(line.text):
        return ended or next_word_fits or bool(_NUMBERED.match(paragraph.lines[0].text))
    if line.text[0].islower() or (last.text.endswith("-") and last.text[-2:-1].isalnum()):
        return False
    if _is_row_of_numbers(last) and _is_row_of_numbers(line):
        return True
    indented = len(paragraph.lines) > 1 and line.left - last.left > 0.7 * size
    centred = abs(line.left + line.right - last.left - last.right) < 2 * size < abs(line.left - last.left) * 4
    return (ended and indented) or (next_word_fits and not centred)


def _is_row_of_numbers(line: Line) -> bool:
    return sum(map(str.isdecimal, line.words)) > max(2, 0.6 * len(line.words))
