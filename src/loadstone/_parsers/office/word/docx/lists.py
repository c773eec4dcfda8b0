"""The numbers and bullets of a DOCX file's paragraphs."""

from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import BULLET
from loadstone._parsers.office.numbering import Level, ListCounter
from loadstone._parsers.office.numerals import format_like
from loadstone._parsers.office.parts import number
from loadstone._parsers.office.word.docx.styles import is_on, value_of


class _List(NamedTuple):
    levels: dict[int, Level]
    # The level of each style that is tied to one.
    depths: dict[str, int]
    # Lists of one definition count together, but for these levels, which each starts afresh when first used.
    counter: ListCounter
    restarts: dict[int, int]


class Lists:
    def __init__(self, numbering: Element) -> None:
        self._numbers = {each.get("numId"): each for each in numbering.iterfind("num")}
        self._definitions = {each.get("abstractNumId"): each for each in numbering.iterfind("abstractNum")}
        self._by_style = {value_of(each, "styleLink"): each for each in self._definitions.values()}
        self._counters: dict[Element | None, ListCounter] = defaultdict(ListCounter)
        self._lists: dict[str, _List] = {}

    def item(self, list_id: str, depth: int | None, style: str) -> tuple[str, int]:
        """Count a paragraph, and give its label and its level."""
        if list_id not in self._numbers:
            return ("" if self._numbers or not number(list_id) else BULLET), depth or 0
        if list_id not in self._lists:
            self._lists[list_id] = self._list(self._numbers[list_id])
        levels, depths, counter, restarts = self._lists[list_id]
        depth = depths.get(style, 0) if depth is None else depth
        if depth in restarts:
            counter.restart(depth, restarts.pop(depth))
        return counter.label(levels, depth), depth

    def _list(self, instance: Element) -> _List:
        definition = self._definitions.get(value_of(instance, "abstractNumId"))
        if style := value_of(definition, "numStyleLink"):
            definition = self._by_style.get(style, definition)
        stated = {
            number(each.get("ilvl")): each
            for each in ([] if definition is None else definition.findall("lvl"))
        }
        restarts = {}
        for override in instance.iterfind("lvlOverride"):
            depth = number(override.get("ilvl"))
            if (own := override.find("lvl")) is not None:
                stated[depth] = own
            if start := value_of(override, "startOverride"):
                restarts[depth] = number(start)
        levels = {depth: _level(level) for depth, level in stated.items()}
        depths = {style: depth for depth, level in stated.items() if (style := value_of(level, "pStyle"))}
        return _List(levels, depths, self._counters[definition], restarts)


def _level(level: Element) -> Level:
    fonts = level.find("rPr/rFonts")
    # Of several alternatives, the first is the richest.
    stated = next(level.iter("numFmt"), Element(""))
    return Level(
        format=format_like(sample) if (sample := stated.get("format")) else stated.get("val", "decimal"),
        template="" if is_on(level, "rPr/vanish") else value_of(level, "lvlText") or "",
        start=number(value_of(level, "start")),
        font="" if fonts is None else fonts.get("ascii", ""),
        is_legal=is_on(level, "isLgl"),
        restarts_after=number(value_of(level, "lvlRestart"), Level().restarts_after),
    )
