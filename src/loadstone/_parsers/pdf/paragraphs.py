"""Decides where one paragraph ends and the next begins."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

from loadstone._parsers.pdf.model import Line, Paragraph

BULLET = re.compile(r"[•●○◦▪▫■□◆◇❖►▶▸‣⁃➢➤✓✔∙·] ?|[-–*] ")
_NUMBERED = re.compile(r"(\(?\d{1,3}[.)]|\(?[a-z]\)|[a-z]\.|\[\d{1,3}\]|\d{1,2}(\.\d{1,2})+\.?) ")
_SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’)\]]?\d{0,3}$")
_LEADER = re.compile(r"(\. ?){5}\s?\w{1,5}$")


class Spacing:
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
