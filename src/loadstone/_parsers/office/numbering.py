"""The numbers that paragraphs show, by which contracts and standards are cited."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from loadstone._parsers.office.model import BULLET
from loadstone._parsers.office.numerals import numeral
from loadstone._text.symbols import as_shown

_LEVELS = 10
_REFERENCE = re.compile(r"%(10|[1-9])")
_TELLING_BULLETS = frozenset("☐☑☒✓✔✗✘")


class Level(NamedTuple):
    """How one level of a list is numbered."""

    # "bullet", "none", or one of `numerals.py`, such as "lowerRoman".
    format: str = "decimal"
    # Where "%2" stands for the second level's number; or the bullet.
    template: str = ""
    start: int = 1
    font: str = ""
    # It shows the levels above it in digits, whatever their formats.
    is_legal: bool = False
    # It starts again after an item of any of this many top levels. By default, all above it.
    restarts_after: int = _LEVELS


class ListCounter:
    """Counts the items of one list."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def restart(self, depth: int, number: int) -> None:
        """Give the next item of a level this number."""
        self._numbers[depth] = number - 1

    def end(self, depth: int) -> None:
        """The next item of a level starts afresh."""
        self._numbers.pop(depth, None)

    def label(self, levels: Mapping[int, Level], depth: int) -> str:
        """Count an item, and give what stands before it. Depths count from 0."""
        level, numbers = levels.get(depth, Level("bullet")), self._numbers
        numbers[depth] = numbers.get(depth, level.start - 1) + 1
        for other in range(_LEVELS):
            if other < depth:
                numbers.setdefault(other, levels.get(other, Level()).start)
            elif other > depth and depth < levels.get(other, Level()).restarts_after:
                numbers.pop(other, None)
        if level.format == "bullet":
            return bullet(level.template, level.font)

        def number(reference: re.Match[str]) -> str:
            other = levels.get(index := int(reference[1]) - 1, Level())
            is_digits = level.is_legal and not other.format.startswith("decimalZero")
            return numeral(numbers.get(index, other.start), "decimal" if is_digits else other.format)

        return _REFERENCE.sub(number, level.template[:200]).strip()


def bullet(character: str, font: str = "") -> str:
    """The label of an item with this bullet. A tick or a box says something, and is kept."""
    shown = as_shown(character, font)
    return shown if shown in _TELLING_BULLETS else BULLET
