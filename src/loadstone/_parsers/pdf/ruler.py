"""Measures where the words of a line lie."""

from ctypes import c_double
from itertools import pairwise
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.model import PlacedWord


class Ruler:
    """For one line, which runs in a given direction. A drop is from its first word's baseline."""

    def __init__(self, textpage: Any, quarter_turns: int, size: float) -> None:
        self._textpage, self._quarter_turns, self._size = textpage, quarter_turns, size
        self._box = raw.FS_RECTF()
        self._foot = self._drop = 0.0
        self._baseline: float | None = None

    def measure(self, word: str, first: int, last: int) -> list[PlacedWord]:
        """A word, by PDFium's numbers for its characters. Cells that it has run together are parted."""
        left, right, foot = self._extent(first)
        if self._baseline is None or abs(foot - self._foot) > 1:
            self._foot, self._drop = foot, self._drop_of(first)
        if last != first:
            start, end, _ = self._extent(last)
            left, right = min(left, start), max(right, end)
            letter = 0.7 if word[0].isalpha() else 0.56
            if right - left > (letter * len(word) + 0.45) * self._size and last - first + 1 == len(word):
                return self._parted(word, first)
        return [PlacedWord(word, left, right, self._drop)]

    def _parted(self, word: str, first: int) -> list[PlacedWord]:
        """A file may space letters out to the next column, and PDFium then sees no space."""
        extents = [self._extent(index) for index in range(first, first + len(word))]
        gaps = (at for at, (a, b) in enumerate(pairwise(extents), 1) if b[0] - a[1] > 0.5 * self._size)
        pieces = []
        for start, end in pairwise([0, *gaps, len(word)]):
            lefts, rights, _ = zip(*extents[start:end], strict=True)
            pieces.append(PlacedWord(word[start:end], min(lefts), max(rights), self._drop))
        return pieces

    def _extent(self, index: int) -> tuple[float, float, float]:
        """Where a character starts and ends along the line, and where an edge of it lies across it."""
        raw.FPDFText_GetLooseCharBox(self._textpage, index, box := self._box)
        along = (
            (box.bottom, box.top, box.left) if self._quarter_turns % 2 else (box.left, box.right, box.bottom)
        )
        return along if self._quarter_turns < 2 else (-along[1], -along[0], along[2])

    def _drop_of(self, index: int) -> float:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._textpage, index, x, y)
        baseline = (-y.value, x.value, y.value, -x.value)[self._quarter_turns]
        if self._baseline is None:
            self._baseline = baseline
        return baseline - self._baseline
