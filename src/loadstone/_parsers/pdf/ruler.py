"""Measures where the words of a line lie."""

from collections.abc import Iterator
from itertools import pairwise

from loadstone._parsers.pdf.characters import Characters
from loadstone._parsers.pdf.model import PlacedWord
from loadstone._parsers.pdf.objects import Point, View


class Ruler:
    """For one line, whose size and baseline in the view are given."""

    def __init__(
        self, characters: Characters, view: View, size: float, baseline: float, *, by_letter: bool
    ) -> None:
        self._by_letter = by_letter
        self._characters, self._size, self._baseline = characters, size, baseline
        self._matrix, self._is_mirrored = view.from_upright, view.is_mirrored
        self._foot, self._drop = float("inf"), 0.0

    def measure(self, word: str, first: int, last: int) -> list[PlacedWord]:
        """A word, by the places of its characters. Cells that PDFium has run together are parted."""
        left, right, foot = self._characters.extent(first)
        if abs(foot - self._foot) > 1:
            self._foot = foot
            self._drop = self._matrix.place(self._characters.origin(first))[1] - self._baseline
        if last != first:
            start, end, _ = self._characters.extent(last)
            left, right = min(left, start), max(right, end)
            letter = 0.7 if word[0].isalpha() else 0.56
            if right - left > (letter * len(word) + 0.45) * self._size and last - first + 1 == len(word):
                return self._parted(word, first)
        return [self._placed(word, left, right, first, last)]

    def _parted(self, word: str, first: int) -> list[PlacedWord]:
        """A file may space letters out to the next column, and PDFium then sees no space."""
        extents = [self._characters.extent(place) for place in range(first, first + len(word))]
        gaps = (at for at, (a, b) in enumerate(pairwise(extents), 1) if b[0] - a[1] > 0.5 * self._size)
        pieces = []
        for start, end in pairwise([0, *gaps, len(word)]):
            lefts, rights, _ = zip(*extents[start:end], strict=True)
            pieces.append(
                self._placed(word[start:end], min(lefts), max(rights), first + start, first + end - 1)
            )
        return pieces

    def _placed(self, word: str, left: float, right: float, first: int, last: int) -> PlacedWord:
        edge = self._matrix.e
        letters = tuple(self._middles(len(word), first, last)) if self._by_letter else ()
        if self._is_mirrored:
            return PlacedWord(word, edge - right, edge - left, self._drop, letters)
        return PlacedWord(word, edge + left, edge + right, self._drop, letters)

    def _middles(self, count: int, first: int, last: int) -> Iterator[Point]:
        """A word may have more or fewer characters than are drawn, as with a ligature."""
        for index in range(count):
            x, y = self._matrix.place(self._characters.middle(first + index * (last + 1 - first) // count))
            yield x, y - 0.3 * self._size
