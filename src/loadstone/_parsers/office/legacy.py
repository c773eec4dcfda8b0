"""What DOC and RTF have in common, as two ways to store Word's own model."""

from collections.abc import Mapping, Sequence

from loadstone._parsers.office.model import TICKED, UNTICKED

# By their numbers (MS-OSHARED, 2.2.1.3), the formats that `numbering.py` knows.
_NUMBER_FORMATS = {1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal"}
_NUMBER_FORMATS |= {9: "chicago", 11: "japaneseCounting", 18: "decimalEnclosedCircle", 20: "aiueoFullWidth"}
_NUMBER_FORMATS |= {22: "decimalZero", 23: "bullet", 24: "ganada", 28: "decimalEnclosedCircleChinese"}
_NUMBER_FORMATS |= {30: "ideographTraditional", 33: "taiwaneseCounting", 35: "taiwaneseCounting"}
_NUMBER_FORMATS |= {37: "chineseCounting", 39: "chineseCounting", 47: "hebrew2", 58: "russianLower"}
_NUMBER_FORMATS |= {59: "russianUpper", 255: "none"}
_PLACEHOLDERS = {depth: f"%{depth + 1}" for depth in range(9)}
_CHECK_BOX, _DROP_DOWN = 1, 2
_AS_BY_DEFAULT = 25
# In half points. Less only adjusts the line.
_LEAST_SHIFT = 4


def number_format(code: int) -> str:
    return _NUMBER_FORMATS.get(code, "decimal")


def level_template(text: str) -> str:
    """In a list level's text, the characters 0 to 8 stand for the levels' numbers."""
    return text.translate(_PLACEHOLDERS)


def form_value(kind: int, value: int, default: int, choices: Sequence[str]) -> str:
    """What a check box or a drop-down list shows. A text field has a result like any other field."""
    value = default if value == _AS_BY_DEFAULT else value
    if kind == _CHECK_BOX:
        return TICKED if value else UNTICKED
    return choices[value] if kind == _DROP_DOWN and 0 <= value < len(choices) else ""


def shift_of(position: int) -> int:
    """For text that is moved off the line by so many half points."""
    return (position >= _LEAST_SHIFT) - (position <= -_LEAST_SHIFT)


def lineage(style: int, parents: Mapping[int, int]) -> list[int]:
    """A style and those that it is based on, the most basic first. Word allows no long lines."""
    line = [style]
    while len(line) < 20 and (parent := parents.get(line[0], -1)) in parents and parent not in line:
        line.insert(0, parent)
    return line
