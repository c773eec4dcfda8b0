"""The numbers that paragraphs show, by which contracts and standards are cited."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from loadstone._parsers.office.model import BULLET
from loadstone._text.symbols import as_shown

_LEVELS = 10
_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"}
_ROMAN |= {10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "ganada": "가나다라마바사아자차카타파하",
    "chicago": "*†‡§",
}
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノ",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
}
_COUNTING = ("chineseCounting", "japaneseCounting", "taiwaneseCounting")
_LARGEST_SPELLED = 999
_REFERENCE = re.compile(r"%(10|[1-9])")
_TELLING_BULLETS = frozenset("☐☑☒✓✔✗✘")


class Level(NamedTuple):
    """How one level of a list is numbered."""

    # By the names of ECMA-376, 17.18.59: "decimal", "lowerRoman", "bullet", "none" and so on.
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
            is_digits = level.is_legal and other.format != "decimalZero"
            return numeral(numbers.get(index, other.start), "decimal" if is_digits else other.format)

        return _REFERENCE.sub(number, level.template[:200]).strip()


def bullet(character: str, font: str = "") -> str:
    """The label of an item with this bullet. A tick or a box says something, and is kept."""
    shown = as_shown(character, font)
    return shown if shown in _TELLING_BULLETS else BULLET


def numeral(number: int, format: str) -> str:
    """In a format that is not known, digits give the same number."""
    if format in ("none", "bullet"):
        return ""
    if not 0 < number <= _LARGEST_SPELLED:
        return str(number)
    if letters := _ALPHABETS.get(format):
        turns, index = divmod(number - 1, len(letters))
        return letters[index] * (turns + 1)
    if format.endswith("Roman"):
        return _roman(number).lower() if format == "lowerRoman" else _roman(number)
    if format.startswith(_COUNTING) and number < 100:
        tens, ones = divmod(number, 10)
        return (
            (" " + " 二三四五六七八九")[tens].strip()
            + "十" * (tens > 0)
            + " 一二三四五六七八九"[ones].strip()
        )
    if format == "ordinal":
        return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(number % 10 * (number % 100 // 10 != 1), "th")
    if format == "decimalZero":
        return f"{number:02}"
    return _SERIES.get(format, "")[number - 1 : number] or str(number)


def _roman(number: int) -> str:
    letters = ""
    for value, letter in _ROMAN.items():
        count, number = divmod(number, value)
        letters += letter * count
    return letters
