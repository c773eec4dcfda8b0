"""Phrases, the runs of words that tables are made of, and the rows that they stand in."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

from loadstone._parsers.pdf.model import Line, PlacedWord

# In ems: a wider gap is more than a space, even in most justified text.
_GAP = 0.7
_GAP_BETWEEN_NUMBERS = 0.5
_WIDEST_SPACE = 3
_NUMBER = re.compile(r"[^\w]{0,4}\d[\d\W]*(?:[kKMBx]|bn|[eE][-+−]?\d+)?\W{0,3}")
_CURRENCY = re.compile(r"\(?[A-Z]{0,2}[$€£¥₹₩]")
_BULLET = re.compile(r"[•●○◦▪▫■◆❖►▶▸‣⁃➢➤∙·]")
_TICK = re.compile(r"[×✓✔✗✘√X–—-]|Yes|No|N/A|n/a")
_MARKER = re.compile(r"[^\w\s]|o|[(\[]?(\d{1,3}|[a-zA-Z]|[ivx]+)[.)\]]")


class Phrase:
    """Words of one line with no more than spaces between them."""

    __slots__ = ("baseline", "left", "line", "right", "size", "text", "words")

    def __init__(self, line: Line, words: list[PlacedWord]) -> None:
        self.line, self.words = line, words
        self.text = " ".join([word.text for word in words])
        self.left = min(words[0].left, words[-1].left)
        self.right = max(words[0].right, words[-1].right)
        self.size = line.style.size
        # A raised or lowered word leaves it on its line.
        drop = min(words[0].drop, words[-1].drop, words[len(words) // 2].drop, key=abs)
        self.baseline = line.baseline + drop

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return self.baseline - 0.3 * self.size

    @property
    def is_number(self) -> bool:
        return is_number(self.text)

    @property
    def is_value(self) -> bool:
        """Whether it is a number, a tick or the like: a whole cell, and never one line of a cell."""
        return bool(_TICK.fullmatch(self.text)) or is_number(self.text)

    @property
    def is_marker(self) -> bool:
        """Whether it is the number or bullet of an item in a list."""
        return bool(_MARKER.fullmatch(self.text))

    def cut(self, borders: list[float]) -> list["Phrase"]:
        """In pieces that lie between borders. A word is never cut."""
        if bisect_left(borders, self.left) == bisect_left(borders, self.right):
            return [self]
        pieces: dict[int, list[PlacedWord]] = {}
        for word in self.words:
            pieces.setdefault(bisect_left(borders, (word.left + word.right) / 2), []).append(word)
        return [Phrase(self.line, words) for words in pieces.values()]

    def cut_between_numbers(self, borders: list[float]) -> list["Phrase"]:
        """Numbers that fill their columns may be no more than a space apart."""
        pieces = self.cut(borders)
        for before, after in pairwise(pieces):
            at_border = bisect_left(borders, before.right) < bisect_left(borders, after.left)
            at_number = is_number(before.words[-1].text) or after.is_number
            if after.left - before.right < 0.45 * self.size and not (at_border and at_number):
                return [self]
        return pieces

    def as_line(self) -> Line:
        words = [word._replace(drop=word.drop + self.line.baseline - self.baseline) for word in self.words]
        return replace(
            self.line, text=self.text, left=self.left, right=self.right, baseline=self.baseline, spans=words
        )


# Phrases on one baseline, from left to right.
TextRow: TypeAlias = list[Phrase]


def is_number(text: str) -> bool:
    """An amount, a date, a range or the like."""
    return len(text) < 40 and bool(_NUMBER.fullmatch(text)) and text[-1] not in ",/-–"


def phrases_of(line: Line) -> Iterator[Phrase]:
    words, start = line.spans, 0
    widest = (_GAP + 0.4 * line.style.monospaced) * line.style.size
    narrowest = _GAP_BETWEEN_NUMBERS * line.style.size
    for index, (before, word) in enumerate(pairwise(words), 1):
        gap = word.left - before.right if word.left > before.left else before.left - word.right
        is_apart = gap > widest or (gap > narrowest and is_number(before.text) and is_number(word.text))
        is_apart = is_apart or (word.drop != before.drop and abs(word.drop - before.drop) > 2 * widest)
        if (is_apart and not _leads(before, word)) or (before.text[-1] == "." and _ends_leader(words, index)):
            yield Phrase(line, words[start:index])
            start = index
    if words:
        yield Phrase(line, words[start:])


def phrases_by_line(lines: list[Line]) -> list[list[Phrase]]:
    """As `phrases_of`, but a line that justifying has stretched is whole: the next one shows that it is."""
    found = [list(phrases_of(line)) for line in lines]
    for below, own in pairwise(reversed(found)):
        if len(own) > 1 and below:
            start = next((at for at, each in enumerate(own) if abs(each.left - below[0].left) < 1), len(own))
            if len(own) - start > 1 and _is_stretched(own[start:], below):
                own[start:] = [Phrase(own[0].line, [word for each in own[start:] for word in each.words])]
    return found


def _is_stretched(run: list[Phrase], below: list[Phrase]) -> bool:
    """Whether the words of a sentence are evenly spaced, over a line that has no gaps."""
    size, words = run[-1].size, [word for phrase in run for word in phrase.words]
    gaps = [after.left - before.right for before, after in pairwise(words)]
    is_beneath = 0.9 * size < below[0].baseline - run[-1].baseline < 1.9 * size
    wraps = is_beneath and all(each.left >= run[-1].right for each in below[1:])
    if not wraps or any(before.is_number and after.is_number for before, after in pairwise(run)):
        return False
    if len(gaps) == 1 and (gaps[0] > _WIDEST_SPACE * size or run[-1].is_number):  # a label and its value
        return False
    is_sentence = any(word.text.islower() for word in [*words[1:], below[0].words[0]])
    return is_sentence and max(gaps) - min(gaps) < 0.2 * size


def _ends_leader(words: list[PlacedWord], index: int) -> bool:
    dots = "".join(word.text for word in words[max(0, index - 4) : index])
    return dots.endswith("....") and words[index].text[0] != "."


def _leads(sign: PlacedWord, word: PlacedWord) -> bool:
    """Whether it belongs to the word after it, however far off that is set."""
    return bool(_BULLET.fullmatch(sign.text) and word.text[0].isalnum()) or bool(
        _CURRENCY.fullmatch(sign.text) and is_number(word.text)
    )


def text_rows(phrases: Iterable[Phrase]) -> list[TextRow]:
    rows: list[TextRow] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if not rows or phrase.baseline - rows[-1][0].baseline > 0.35 * min(phrase.size, rows[-1][0].size):
            rows.append([])
        rows[-1].append(phrase)
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def interlock(rows: list[TextRow]) -> bool:
    """Whether some stand side by side on different baselines, as cells do that are centred on their row."""
    return any(
        (above.right < below.left or below.right < above.left)
        and below.baseline - above.baseline < below.size
        for (above, *_), (below, *_) in pairwise(rows)
    )


def line_up(lines: list[Line], first: Line, second: Line) -> bool:
    """Whether two of a page's lines are in neighbouring rows of a table."""
    size = first.style.size
    if abs(first.baseline - second.baseline) > 3.2 * size:
        return False
    one, other = (
        sorted(
            (each for line in lines if abs(line.baseline - height) < size / 3 for each in phrases_of(line)),
            key=lambda each: each.left,
        )
        for height in (first.baseline, second.baseline)
    )
    overlap = all(a.left < b.right and b.left < a.right for a, b in zip(one, other, strict=False))
    return (
        len(one) == len(other) > 1
        and (overlap or len(one) > 3)
        and any(len(each.words) < 4 for each in other)
    )
