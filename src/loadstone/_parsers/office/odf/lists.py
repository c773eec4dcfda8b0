"""The numbers and bullets of an OpenDocument text's lists and headings."""

import re
from collections import defaultdict
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._parsers.office.numbering import Level, ListCounter
from loadstone._parsers.office.numerals import format_like
from loadstone._parsers.office.odf.styles import StyleTree
from loadstone._parsers.office.parts import number

_REFERENCE = re.compile(r"%(\d++)%")
_LEVELS = 10


class List(NamedTuple):
    style: str
    counter: ListCounter
    depth: int = 0


class Labels:
    def __init__(self, styles: StyleTree) -> None:
        self._styles = styles
        self._levels: dict[str, dict[int, Level]] = {}
        self._by_id: defaultdict[str, ListCounter] = defaultdict(ListCounter)
        self._last_by_style: dict[str, ListCounter] = {}
        self._outline = List(styles.outline.get("name", "Outline"), ListCounter())

    def begin(self, element: Element, outer: List | None) -> List:
        """A list, which may be within another or go on from an earlier one."""
        style = element.get("style-name", "")
        if outer:
            return List(style or outer.style, outer.counter, outer.depth + 1)
        if style == self._outline.style:
            counter = self._outline.counter
        elif earlier := element.get("continue-list") or element.get("list-id"):
            counter = self._by_id[earlier]
        elif element.get("continue-numbering") == "true":
            counter = self._last_by_style.get(style) or ListCounter()
        else:
            counter = ListCounter()
        self._by_id[element.get("id", "")] = self._last_by_style[style] = counter
        return List(style, counter, max(number(element.get("level"), 1), 1) - 1)

    def item(self, within: List, item: Element, paragraph_style: str) -> str:
        """Count a list's item, and give its label."""
        own = self._styles.properties("paragraph", paragraph_style).get("list-style-name", "")
        if (start := number(item.get("start-value"), -1)) >= 0:
            within.counter.restart(within.depth, start)
        levels = self._levels_of(item.get("style-override") or within.style or own)
        return within.counter.label(levels, within.depth)

    def heading(self, heading: Element, level: int) -> str:
        """The same for a heading that is in no list. Its style may take it out of the outline."""
        outline, depth = self._outline, level - 1
        properties = self._styles.properties("paragraph", heading.get("style-name", ""))
        levels = self._levels_of(outline.style)
        if depth not in levels or properties.get("list-style-name", outline.style) != outline.style:
            return ""
        if heading.get("restart-numbering") == "true":
            outline.counter.restart(depth, number(heading.get("start-value"), levels[depth].start))
        return outline.counter.label(levels, depth)

    def _levels_of(self, name: str) -> dict[int, Level]:
        if name not in self._levels:
            style = self._styles.find("list-style", name)
            style = self._styles.outline if style is None and name == self._outline.style else style
            depths = {number(level.get("level"), 1) - 1: level for level in (() if style is None else style)}
            self._levels[name] = {
                depth: self._level(depth, depths) for depth in range(_LEVELS) if depth in depths
            }
        return self._levels[name]

    def _level(self, depth: int, levels: dict[int, Element]) -> Level:
        level = levels[depth]
        if not level.tag.endswith(("number", "outline-level-style")):
            fonts = [
                each.get("font-family") or each.get("font-name") for each in level.iter("text-properties")
            ]
            return Level(
                "bullet", level.get("bullet-char", ""), font=next(filter(None, fonts), "").strip("'")
            )
        format = format_like(sample) if (sample := level.get("num-format")) else "none"
        if not (template := _REFERENCE.sub(r"%\1", level.get("num-list-format", ""))):
            shown = range(max(depth + 1 - number(level.get("display-levels"), 1), 0), depth + 1)
            numbers = ".".join(f"%{each + 1}" for each in shown if levels.get(each, level).get("num-format"))
            template = level.get("num-prefix", "") + numbers + level.get("num-suffix", "")
        is_legal = level.get("is-legal") == "true"
        return Level(format, template, number(level.get("start-value"), 1), is_legal=is_legal)
