"""Finds the words that links and comments lie on, and writes the links as Markdown."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from loadstone._parsers.pdf.model import Line, LinkArea, Page, PlacedWord, Rect
from loadstone._text.markdown import escape, escape_inline, is_address, paragraph
from loadstone._text.wrapping import bare_address

_LETTER = re.compile(r"[^\W_]")
_IMAGE_FILE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp)$", re.IGNORECASE)


class _Covered(NamedTuple):
    """The text of one line that a box lies on."""

    line: Line
    text: str
    # The word in which it begins, and what comes before it there.
    word: int
    skipped: str


class _Anchor(NamedTuple):
    """A link's text in one line. Joining lines keeps their letters, so those are what is counted."""

    address: str
    label: str
    letters_before: int


def _count_letters(text: str) -> int:
    return len(_LETTER.findall(text))


class Words:
    """The words of some lines, by where they lie."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = sorted(lines, key=lambda line: line.middle)
        self._heights = [line.middle for line in self._lines]

    def level_with(self, box: Rect) -> list[Line]:
        return self._lines[bisect_left(self._heights, box.top) : bisect_left(self._heights, box.bottom)]

    def under(self, box: Rect) -> Iterator[_Covered]:
        for line in self.level_with(box):
            if parts := {
                index: part for index, word in enumerate(line.spans) if (part := _part_in(box, word))
            }:
                first, last = min(parts), max(parts)
                words = [word.text for word in line.spans[first : last + 1]]
                words[-1] = words[-1][: parts[last][-1] + 1]
                start = parts[first][0]
                yield _Covered(line, " ".join(words)[start:], first, words[0][:start])

    def text(self, boxes: Iterable[Rect]) -> str:
        return " ".join(each.text for box in boxes for each in self.under(box))


def _part_in(box: Rect, word: PlacedWord) -> Sequence[int]:
    """Which of a word's characters lie between a box's sides."""
    if word.letters:
        return [index for index, (x, _) in enumerate(word.letters) if box.left < x < box.right]
    overlap = min(word.right, box.right) - max(word.left, box.left)
    return range(len(word.text) if overlap > 0.4 * min(word.right - word.left, box.width) else 0)


def _strip(y: float) -> int:
    """Which of the page's level strips holds a place. The first and the last have no end."""
    return int(min(max(y, 0), 3000) // 10)


class Links:
    """One page's links. Each is written once: on its words, or else after the page's text."""

    def __init__(self, page: Page) -> None:
        self._links = [each for each in page.links if is_address(each.address)]
        self._words = Words(page.lines if self._links else ())
        self._written: set[str] = set()
        self._by_strip: dict[int, list[LinkArea]] = defaultdict(list)
        for each in self._links:
            for strip in range(_strip(each.box.top), _strip(each.box.bottom) + 1):
                self._by_strip[strip].append(each)

    def in_paragraph(self, text: str, lines: list[Line]) -> str:
        """Markdown for the text that some lines were joined to."""
        if not (linked := self._linked(lines)):
            return escape(text)
        words = [(line, index) for line in lines for index in range(len(line.spans))]
        counts = accumulate((_count_letters(line.spans[index].text) for line, index in words), initial=0)
        before = dict(zip(words, counts, strict=False))
        anchors = [
            _Anchor(address, each.text, before[each.line, each.word] + _count_letters(each.skipped))
            for address, each in linked
        ]
        return self._marked(text, anchors)

    def in_table(self, rows: list[list[str]], box: Rect) -> list[list[str]]:
        """Markdown for each cell."""
        lines = [each.line for each in self._words.under(box)]
        found: dict[tuple[int, int], list[_Anchor]] = defaultdict(list)
        if linked := self._linked(lines):
            cells = _cells_of_words(rows, lines, box)
            for address, each in linked:
                if place := cells.get((each.line, each.word)):
                    r, c, before = place
                    found[r, c].append(_Anchor(address, each.text, before + _count_letters(each.skipped)))
        return [
            [
                self._marked(cell, found[r, c]) if (r, c) in found else escape_inline(cell)
                for c, cell in enumerate(row)
            ]
            for r, row in enumerate(rows)
        ]

    def rest(self) -> Iterator[str]:
        """Those on pictures, headings and code."""
        for each in self._links:
            if each.address not in self._written:
                self._written.add(each.address)
                label = self._words.text([each.box])
                if label and bare_address(each.address) not in bare_address(label):
                    yield paragraph([(label, each.address)])
                elif not label and not _IMAGE_FILE.search(each.address):  # which is only the picture again
                    yield escape(each.address)

    def _linked(self, lines: list[Line]) -> list[tuple[str, _Covered]]:
        near = dict.fromkeys(each for line in lines for each in self._by_strip.get(_strip(line.middle), ()))
        words = Words(lines if near else ())
        return [(each.address, found) for each in near for found in words.under(each.box)]

    def _marked(self, text: str, anchors: list[_Anchor]) -> str:
        places = [match.start() for match in _LETTER.finditer(text)]
        spelt = text.lower()
        pieces: list[tuple[str, str]] = []
        done = 0
        for anchor in sorted(anchors, key=lambda each: each.letters_before):
            letters = places[anchor.letters_before : anchor.letters_before + _count_letters(anchor.label)]
            if bare_address(anchor.address) in spelt:
                self._written.add(anchor.address)
            elif letters and letters[0] >= done:
                self._written.add(anchor.address)
                between = text[done : letters[0]]
                goes_on = pieces and pieces[-1][1] == anchor.address and not _LETTER.search(between)
                done = letters[-1] + 1
                done += text[done : done + 1] == ")" and "(" in text[letters[0] : done]
                pieces += [
                    (between, anchor.address if goes_on else ""),
                    (text[letters[0] : done], anchor.address),
                ]
        return paragraph([*pieces, (text[done:], "")])


def _cells_of_words(
    rows: list[list[str]], lines: list[Line], box: Rect
) -> dict[tuple[Line, int], tuple[int, int, int]]:
    """For a line's word: its row and column, and the letters before it there. Like words go in order."""
    in_cells = defaultdict(list)
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            before = 0
            for word in cell.split():
                in_cells[word].append((r, c, before))
                before += _count_letters(word)
    on_page = defaultdict(list)
    for line in sorted(lines, key=lambda line: (round(line.baseline), line.left)):
        for index, placed in enumerate(line.spans):
            if placed.left < box.right and box.left < placed.right:
                on_page[placed.text].append((line, index))
    matched = (word for word, own in on_page.items() if len(own) == len(in_cells[word]))
    return {own: cell for word in matched for own, cell in zip(on_page[word], in_cells[word], strict=True)}
