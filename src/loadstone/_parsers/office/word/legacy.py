"""What DOC and RTF have in common, as two ways to store Word's own model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from loadstone._parsers.office.model import TICKED, UNTICKED, Paragraph
from loadstone._parsers.office.numbering import Level, ListCounter
from loadstone._parsers.office.styles import Role, heading_of
from loadstone._text.symbols import is_symbol_font

TWIPS_IN_POINT = 20
# In the order of their numbers (MS-OSHARED, 2.2.1.3).
_NUMBER_FORMATS = """decimal upperRoman lowerRoman upperLetter lowerLetter ordinal cardinalText ordinalText
    hex chicago ideographDigital japaneseCounting aiueo iroha decimalFullWidth decimalHalfWidth japaneseLegal
    japaneseDigitalTenThousand decimalEnclosedCircle decimalFullWidth2 aiueoFullWidth irohaFullWidth
    decimalZero bullet ganada chosung decimalEnclosedFullstop decimalEnclosedParen
    decimalEnclosedCircleChinese ideographEnclosedCircle ideographTraditional ideographZodiac
    ideographZodiacTraditional taiwaneseCounting ideographLegalTraditional taiwaneseCountingThousand
    taiwaneseDigital chineseCounting chineseLegalSimplified chineseCountingThousand decimal koreanDigital
    koreanCounting koreanLegal koreanDigital2 hebrew1 arabicAlpha hebrew2 arabicAbjad hindiVowels
    hindiConsonants hindiNumbers hindiCounting thaiLetters thaiNumbers thaiCounting vietnameseCounting
    numberInDash russianLower russianUpper"""
_FORMAT_BY_NUMBER = dict(enumerate(_NUMBER_FORMATS.split())) | {255: "none"}
_PLACEHOLDERS = {depth: f"%{depth + 1}" for depth in range(9)}
_CHECK_BOX, _DROP_DOWN = 1, 2
_AS_BY_DEFAULT = 25
# Before fonts had character sets, their names told.
_NAME_ENDINGS = {"CE": "cp1250", "Cyr": "cp1251", "Greek": "cp1253", "Tur": "cp1254", "Baltic": "cp1257"}
_NAME_ENDINGS |= {"(Hebrew)": "cp1255", "(Arabic)": "cp1256", "(Vietnamese)": "cp1258"}


class Font(NamedTuple):
    codec: str
    # Only a symbol font is named.
    name: str = ""


def font_named(name: str, codec: str, default: str) -> Font:
    """`codec` is that of a character set other than the Western, which writers give to any font."""
    if is_symbol_font(name):
        return Font("latin-1", name)
    return Font(codec or _NAME_ENDINGS.get(name.rpartition(" ")[2], default))


class WordLists:
    """Paragraphs name a list by the number of an override of it. All of a list's overrides count on."""

    def __init__(self) -> None:
        self._counters: dict[int, ListCounter] = defaultdict(ListCounter)
        self._overrides: dict[int, tuple[int, dict[int, Level], dict[int, int]]] = {}

    def define(self, number: int, identity: int, levels: dict[int, Level], starts: dict[int, int]) -> None:
        """`starts` has the levels that start again when the override is first used, and their numbers."""
        self._overrides[number] = identity, levels, starts

    def label(self, number: int, depth: int) -> str:
        """Count an item, and give what stands before it."""
        identity, levels, starts = self._overrides.get(number, (0, {}, {}))
        if depth in starts:
            self._counters[identity].restart(depth, starts.pop(depth))
        label = self._counters[identity].label(levels, depth) if depth in levels else ""
        return label if label and levels[depth].template else ""


def paragraph_of(role: Role, outline_level: int, label: str, depth: int) -> Paragraph:
    return Paragraph([], role.heading or heading_of(outline_level), label, depth, role.is_quote, role.is_code)


def role_in(line: Sequence[Role]) -> Role:
    """That of a lineage's last style. One based on a heading's is a heading only by its outline level."""
    return line[-1] if any(line[-1]) else next(filter(any, reversed(line)), Role())._replace(heading=0)


def number_format(code: int) -> str:
    return _FORMAT_BY_NUMBER.get(code, "decimal")


def level_template(text: str) -> str:
    """In a list level's text, the characters 0 to 8 stand for the levels' numbers."""
    return text.translate(_PLACEHOLDERS)


def form_value(kind: int, value: int, default: int, choices: Sequence[str]) -> str:
    """What a check box or a drop-down list shows. A text field has a result like any other field."""
    value = default if value == _AS_BY_DEFAULT else value
    if kind == _CHECK_BOX:
        return TICKED if value else UNTICKED
    return choices[value] if kind == _DROP_DOWN and 0 <= value < len(choices) else ""


def lineage(style: int, parents: Mapping[int, int]) -> list[int]:
    """A style and those that it is based on, the most basic first. Word allows no long lines."""
    line = [style]
    while len(line) < 20 and (parent := parents.get(line[0], -1)) in parents and parent not in line:
        line.insert(0, parent)
    return line
