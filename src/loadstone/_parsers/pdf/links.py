"""Finds the words that links and comments lie on, and writes the links as Markdown."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from loadstone._parsers.pdf.model import Line, LinkArea, Page, Rect
from loadstone._text.markdown import escape, escape_inline, is_address, paragraph
from loadstone._text.wrapping import bare_address

_LETTER = re.compile(r"[^\W_]")
_IMAGE_FILE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp)$", re.IGNORECASE)


class _Anchor(NamedTuple):
    """A link's words in one line. Joining lines keeps their letters, so those are what is counted."""

    address: str
    line: Line
    words: range

    @property
    def label(self) -> str:
        return " ".join(self.line.spans[index].text for index in self.words)

    @property
    def letters_before(self) -> int:
        return sum(len(_LETTER.findall(word.text)) for word in self.line.spans[: self.words.start])


class Words:
    """The words of some lines, by where they lie."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = sorted(lines, key=_middle)

    def under(self, box: Rect) -> Iterator[tuple[Line, range]]:
        """Each line with words in a box, and which of its words they are."""
        start, end = (bisect_left(self._lines, y, key=_middle) for y in (box.top, box.bottom))
        for line in self._lines[start:end]:
            if covered := [
                index
                for index, word in enumerate(line.spans)
                if min(word.right, box.right) - max(word.left, box.left)
                > 0.4 * min(word.right - word.left, box.width)
            ]:
                yield line, range(covered[0], covered[-1] + 1)

    def text(self, boxes: Iterable[Rect]) -> str:
        found = (each for box in boxes for each in self.under(box))
        return " ".join(line.spans[index].text for line, words in found for index in words)


def _middle(line: Line) -> float:
    return line.baseline - 0.3 * line.style.size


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
        if not (anchors := self._anchors(lines)):
            return escape(text)
        counts = accumulate((len(_LETTER.findall(line.text)) for line in lines), initial=0)
        before = dict(zip(lines, counts, strict=False))
        return self._marked(text, [(before[each.line] + each.letters_before, each) for each in anchors])

    def in_table(self, rows: list[list[str]], box: Rect) -> list[list[str]]:
        """Markdown for each cell."""
        lines = [line for line, _ in self._words.under(box)]
        found: dict[tuple[int, int], list[tuple[int, _Anchor]]] = defaultdict(list)
        if anchors := self._anchors(lines):
            cells = _cells_of_words(rows, lines, box)
            for anchor in anchors:
                if place := cells.get((anchor.line, anchor.words.start)):
                    found[place[:2]].append((place[2], anchor))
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

    def _anchors(self, lines: list[Line]) -> list[_Anchor]:
        near = dict.fromkeys(each for line in lines for each in self._by_strip.get(_strip(_middle(line)), ()))
        words = Words(lines if near else ())
        return [_Anchor(each.address, *found) for each in near for found in words.under(each.box)]

    def _marked(self, text: str, anchors: list[tuple[int, _Anchor]]) -> str:
        """`anchors` come with the count of the text's letters before each."""
        places = [match.start() for match in _LETTER.finditer(text)]
        spelt = text.lower()
        pieces: list[tuple[str, str]] = []
        done = 0
        for before, anchor in sorted(anchors, key=lambda each: each[0]):
            letters = places[before : before + len(_LETTER.findall(anchor.label))]
            if bare_address(anchor.address) in spelt:
                self._written.add(anchor.address)
            elif letters and letters[0] >= done:
                self._written.add(anchor.address)
                between = text[done : letters[0]]
                goes_on = pieces and pieces[-1][1] == anchor.address and not _LETTER.search(between)
                done = letters[-1] + 1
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
                before += len(_LETTER.findall(word))
    on_page = defaultdict(list)
    for line in sorted(lines, key=lambda line: (round(line.baseline), line.left)):
        for index, placed in enumerate(line.spans):
            if placed.left < box.right and box.left < placed.right:
                on_page[placed.text].append((line, index))
    matched = (word for word, own in on_page.items() if len(own) == len(in_cells[word]))
    return {own: cell for word in matched for own, cell in zip(on_page[word], in_cells[word], strict=True)}
