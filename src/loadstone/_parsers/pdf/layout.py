"""Groups each page's lines into paragraphs, and puts those and its tables in reading order."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from loadstone._parsers.pdf import order, tables
from loadstone._parsers.pdf.model import BULLET, Line, Page, Paragraph, Table
from loadstone._parsers.pdf.phrases import Phrase, phrases_of

_MOST_COLUMNS = 6

_NUMBERED = re.compile(r"(\(?\d{1,3}[.)]|\(?[a-z]\)|[a-z]\.|\[\d{1,3}\]|\d{1,2}(\.\d{1,2})+\.?) ")
_EMS_IN_FULL_LINE = 20
_SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’)\]]?\d{0,3}$")
_LEADER = re.compile(r"(\. ?){5}\s?\w{1,5}$")


def arrange(pages: list[Page]) -> None:
    """Fill in the pages' blocks."""
    for page, items in zip(pages, tables.find(pages), strict=True):
        spacing = _Spacing(page.lines)
        drawn = spacing.group(_cut_at_gutters(items))
        page.blocks = []
        for block in order.in_reading_order(drawn, page):
            last = page.blocks[-1] if page.blocks else None
            if isinstance(last, Paragraph) and isinstance(block, Paragraph) and spacing.resumes(last, block):
                last.lines += block.lines
            else:
                page.blocks.append(block)


def _cut_at_gutters(items: list[Line | Table]) -> Iterator[Line | Table]:
    """PDFium makes one line of what is drawn side by side. It is cut where other text starts a column."""
    phrases = {line: list(phrases_of(line)) for line in items if isinstance(line, Line) and not line.is_code}
    starts = Counter(round(each.left / 2) for own in phrases.values() for each in own if len(each.text) > 6)
    wide = Counter(round(each.left / 2) for own in phrases.values() for each in own if len(each.words) > 4)
    for item in items:
        own = phrases.get(item, []) if isinstance(item, Line) else []
        pieces = [own[0].words] if own else []
        for before, after in pairwise(own):
            near = range(round(after.left / 2) - 1, round(after.left / 2) + 2)
            gap = (after.left - before.right) / after.size
            is_column = sum(wide[x] for x in near) > 3 or (gap > 2 and sum(starts[x] for x in near) > 1)
            is_wordy = min(len(before.text), len(after.text)) > 6
            is_elsewhere = abs(after.baseline - before.baseline) > 1.5 * after.size
            if (is_wordy and (is_column or gap > 4)) or (gap > 2 and after.size > 20) or is_elsewhere:
                pieces.append([])
            pieces[-1] += after.words
        yield from (Phrase(own[0].line, words).as_line() for words in pieces) if len(pieces) > 1 else [item]


class _Spacing:
    """How far apart a page sets the lines of a paragraph, for each size of type."""

    def __init__(self, lines: list[Line]) -> None:
        steps: dict[int, Counter[int]] = {}
        for above, below in pairwise(lines):
            step, size = below.baseline - above.baseline, above.style.size
            if 0.8 * size < step < 2.6 * size and _runs_on(above, below):
                steps.setdefault(round(size), Counter())[round(step)] += 1
        self._usual = {size: counts.most_common(1)[0][0] for size, counts in steps.items()}

    def group(self, items: Iterable[Line | Table]) -> list[Paragraph | Table]:
        """Columns may be drawn a line of each in turn, so a line can continue one of the last few."""
        blocks: list[Paragraph | Table] = []
        recent: deque[Paragraph] = deque(maxlen=_MOST_COLUMNS)
        for item in items:
            if isinstance(item, Table):
                blocks.append(item)
                recent.clear()
                continue
            above = next((each for each in reversed(recent) if _is_over(each.lines[-1], item)), None)
            if above and self._continues(above, item):
                recent.remove(above)
                above.lines.append(item)
            else:
                blocks.append(above := Paragraph([item]))
            recent.append(above)
        return blocks

    def resumes(self, first: Paragraph, second: Paragraph) -> bool:
        """Whether two paragraphs that meet in reading order are one, as at the top of a new column."""
        last, line = first.lines[-1], second.lines[0]
        is_same_line = line.characters == last.characters and len(first.lines) == len(second.lines) == 1
        if self._continues(first, line) or (is_same_line and line.characters and line.left > last.left):
            return True
        mid_sentence = line.text[0].islower() and not _SENTENCE_END.search(last.text)
        new_column = line.baseline < last.baseline and len(first.lines) > 1
        return mid_sentence and new_column and last.style == line.style and not _NUMBERED.match(line.text)

    def _continues(self, paragraph: Paragraph, line: Line) -> bool:
        last = paragraph.lines[-1]
        size, step = last.style.size, line.baseline - last.baseline
        if BULLET.fullmatch(last.text) or _NUMBERED.fullmatch(last.text + " "):
            return abs(step) < line.style.size and line.left > last.left
        if _is_raised_mark(line, last):
            return True
        if last.turned != line.turned or last.tagged_level != line.tagged_level:
            return False
        if last.is_code and line.is_code and 0 < step < 3.1 * size:
            return True
        usual = self._usual.get(round(size), 1.3 * size)
        beneath = 0.5 * size < step < 1.2 * usual and line.left < last.right and last.left < line.right
        return beneath and not _changes_style(last, line) and not _starts_afresh(paragraph, line)


def _runs_on(above: Line, below: Line) -> bool:
    """Whether a sentence goes on: in lower case or, in a script with no cases, after a full line."""
    first, size = below.text[0], above.style.size
    if not first.isalpha() or first.upper() != first.lower():
        return first.islower()
    is_full = above.right - above.left > _EMS_IN_FULL_LINE * size and above.right > below.right - size
    return is_full and not _SENTENCE_END.search(above.text)


def _is_raised_mark(line: Line, last: Line) -> bool:
    """Whether it is a note's mark that follows a line, set as text of its own."""
    size = last.style.size
    is_beside = abs(line.left - last.right) < size and 0 < last.baseline - line.baseline < size
    return is_beside and len(line.text) < 4 and not last.text[-1].isdigit()


def _is_over(last: Line, line: Line) -> bool:
    """Whether it is the line that another might follow: one above it, or a bullet or number before it."""
    is_marker = (
        len(last.text) < 8
        and abs(line.baseline - last.baseline) < line.style.size
        and 0 < line.left - last.right < 4 * line.style.size
    )
    return (
        is_marker
        or _is_raised_mark(line, last)
        or (line.left < last.right and last.left < line.right)
        or (last.is_code and line.is_code)
    )


def _changes_style(last: Line, line: Line) -> bool:
    above, below = last.style, line.style
    ratio = max(above.size, below.size) / min(above.size, below.size)
    if line.text[0].islower() and not (last.is_code or line.is_code):
        is_short = last.right - line.left < 0.6 * (line.right - line.left)
        return ratio > 1.4 or (is_short and last.uniform and above.bold and not below.bold)
    if ratio > 1.08 or (ratio > 1.04 and above.font != below.font):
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
