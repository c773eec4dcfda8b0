"""What an RTF file defines before its text: styles, lists and properties."""

from collections import defaultdict
from typing import NamedTuple

from loadstone._parsers.office.legacy import level_template, lineage, number_format
from loadstone._parsers.office.numbering import Level, ListCounter, bullet
from loadstone._parsers.office.rtf.syntax import RtfGroup
from loadstone._parsers.office.styles import Role, role_of


class RtfStyle(NamedTuple):
    role: Role
    # Its control words, and those that it inherits.
    words: dict[str, int]


NO_STYLE = RtfStyle(Role(), {})


def styles_of(sheet: RtfGroup) -> dict[int, RtfStyle]:
    entries = {}
    for entry in sheet.groups():
        words = entry.words
        if not words.keys() & {"ts", "ds"}:
            entries[words.get("cs", words.get("s", 0))] = words, role_of(entry.text.partition(";")[0])
    parents = {number: words.get("sbasedon", -1) for number, (words, _) in entries.items()}
    styles = {}
    for number, (_, role) in entries.items():
        line = [entries[each] for each in lineage(number, parents)]
        if not any(role):  # a style that is based on a heading's is one only by its outline level
            role = next((each for _, each in reversed(line) if any(each)), role)._replace(heading=0)
        styles[number] = RtfStyle(role, {word: value for words, _ in line for word, value in words.items()})
    return styles


class RtfLists:
    """Most writers store each item's number as they showed it. The others' are counted."""

    def __init__(self, document: RtfGroup) -> None:
        tables = [group for group in document.groups() if group.name in ("listtable", "listoverridetable")]
        lists = {
            each.words.get("listid"): dict(enumerate(map(_level_of, each.groups("listlevel"))))
            for table in tables
            for each in table.groups("list")
        }
        counters: dict[int | None, ListCounter] = defaultdict(ListCounter)
        self._lists: dict[int | None, tuple[dict[int, Level], ListCounter, dict[int, int]]] = {}
        for override in (each for table in tables for each in table.groups("listoverride")):
            words = override.words
            levels, starts = dict(lists.get(words.get("listid"), {})), {}
            for depth, change in enumerate(override.groups("lfolevel")):
                if (level := change.find("listlevel")).items:
                    levels[depth] = _level_of(level)
                if "listoverridestartat" in change.words:
                    starts[depth] = (level.words | change.words).get("levelstartat", 1)
            self._lists[words.get("ls")] = levels, counters[words.get("listid")], starts

    def label(self, number: int | None, depth: int, stored: RtfGroup | None) -> str:
        """Count an item of the list of this number. `stored` is the label that the file gives it."""
        levels, counter, starts = self._lists.get(number, ({}, None, {}))
        if counter and depth in starts:
            counter.restart(depth, starts.pop(depth))
        counted = counter.label(levels, depth) if counter and depth in levels else ""
        if stored is None or (counted and levels[depth].format == "bullet"):
            return counted
        text, font = stored.text.strip(), stored.symbol_font
        is_bullet = len(text) == 1 and (font or text == "o" or not text.isalnum())
        return bullet(text, font) if is_bullet else text or counted


def _level_of(level: RtfGroup) -> Level:
    words, template = level.words, level.find("leveltext")
    text = template.text
    return Level(
        number_format(words.get("levelnfc", words.get("levelnfcn", 0))),
        level_template(text[1 : 1 + ord(text[0])].removesuffix(";")) if text else "",
        words.get("levelstartat", 1),
        level.symbol_font,
        bool(words.get("levellegal")),
        0 if words.get("levelnorestart") else Level().restarts_after,
    )


def properties_of(info: RtfGroup) -> dict[str, str]:
    created = info.find("creatim").words
    return {
        "title": info.find("title").text.strip(),
        "authors": info.find("author").text.strip(),
        "date": "{:04}-{:02}-{:02}".format(*(created.get(word, 0) for word in ("yr", "mo", "dy"))),
    }
