"""Marks text that a line strikes out. It no longer holds, and 30 struck out for 14 must not read as 3014."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby, product

from loadstone._parsers.pdf.model import STRUCK, Line, Page, PlacedWord, Rule
from loadstone._parsers.pdf.objects import Point

# In ems: how far a stroke may lie from the letters' middle and reach beyond them, and its least length.
_OFF_MIDDLE, _OVERSHOOT, _SHORTEST = 0.14, 0.9, 0.4
# More at one height are the dashes of a drawing.
_MOST_STROKES = 50


def marked(lines: list[Line], page: Page, by_letter: Callable[[Line], Line]) -> list[Line]:
    """Some lines again. The strokes that strike them are taken out of the page's rules."""
    across, corners = sorted(page.across), _Corners(page.down)
    found = []
    strokes: set[Rule] = set()
    for line in lines:
        near = [rule for rule in _within(line, across) if not corners.end(rule)]
        placed = by_letter(line) if near else line
        struck = {rule: letters for rule in near if (letters := _letters_struck(placed, rule))}
        found.append(_set_apart(placed, set().union(*struck.values())) if struck else line)
        strokes.update(struck)
    page.across = [rule for rule in page.across if rule not in strokes]
    return found


class _Corners:
    """Where upright rules end. A level one that ends there too is the side of a box."""

    def __init__(self, down: list[Rule]) -> None:
        self._down = down

    @cached_property
    def _places(self) -> set[tuple[int, int]]:
        return {(round(rule.at), round(y)) for rule in self._down for y in (rule.start, rule.end)}

    def end(self, rule: Rule) -> bool:
        around = product((rule.start, rule.end), (-1, 0, 1), (-1, 0, 1))
        return any((round(x) + dx, round(rule.at) + dy) in self._places for x, dx, dy in around)


def _within(line: Line, across: list[Rule]) -> list[Rule]:
    """The rules that run through a line. A chart's or a table's reach beyond it."""
    size, middle = line.style.size, line.middle
    start = bisect_left(across, (middle - _OFF_MIDDLE * size,))
    end = bisect_left(across, (middle + _OFF_MIDDLE * size,), start)
    left, right = line.left - _OVERSHOOT * size, line.right + _OVERSHOOT * size
    rules = across[start:end] if end - start <= _MOST_STROKES else []
    return [rule for rule in rules if left < rule.start < rule.end - _SHORTEST * size and rule.end < right]


def _letters_struck(line: Line, rule: Rule) -> set[Point]:
    """None if the rule is a fraction's bar, or underlines something raised."""
    size = line.style.size
    letters = (each for word in line.spans for each in zip(word.letters, word.text, strict=False))
    own = {place: text for place, text in letters if rule.start < place[0] < rule.end}
    if not any(map(str.isalnum, own.values())):
        return set()
    (first, height), (last, _) = min(own), max(own)
    fits = max(first - rule.start, rule.end - last) < _OVERSHOOT * size
    return set(own) if fits and abs(height - rule.at) < _OFF_MIDDLE * size else set()


def _set_apart(line: Line, struck: set[Point]) -> Line:
    spans: list[PlacedWord] = []
    pieces = (piece for word in line.spans for piece in _pieces(word, struck))
    for is_struck, run in groupby(pieces, lambda piece: piece.letters[0] in struck):
        words = list(run)
        if is_struck:
            first = words[0]
            words[0] = first._replace(text=STRUCK + first.text, letters=first.letters[:1] + first.letters)
            last = words[-1]
            words[-1] = last._replace(text=last.text + STRUCK, letters=last.letters + last.letters[-1:])
        spans += words
    return replace(line, text=" ".join(word.text for word in spans), spans=spans)


def _pieces(word: PlacedWord, struck: set[Point]) -> Iterator[PlacedWord]:
    start, step = 0, (word.right - word.left) / len(word.text)
    for _, run in groupby(word.letters, struck.__contains__):
        end = start + len(letters := tuple(run))
        yield PlacedWord(
            word.text[start:end], word.left + start * step, word.left + end * step, word.drop, letters
        )
        start = end
