"""What an RTF file defines before its text: styles, lists and properties."""

from itertools import islice
from typing import NamedTuple

from loadstone._parsers.office.model import BULLET
from loadstone._parsers.office.numbering import Level, ListCounter, bullet
from loadstone._parsers.office.styles import Role, role_of
from loadstone._parsers.office.word.legacy import WordLists, level_template, lineage, number_format, role_in
from loadstone._parsers.office.word.rtf.syntax import RtfGroup

_OLD_FORMATS = {"pnucrm": "upperRoman", "pnlcrm": "lowerRoman", "pnucltr": "upperLetter", "pnord": "ordinal"}
_OLD_FORMATS |= {"pnlcltr": "lowerLetter", "pncard": "cardinalText", "pnordt": "ordinalText"}
_SIMPLE_LIST = 9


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
    lines = {number: [entries[each] for each in lineage(number, parents)] for number in entries}
    return {
        number: RtfStyle(
            role_in([role for _, role in line]),
            {word: value for words, _ in line for word, value in words.items()},
        )
        for number, line in lines.items()
    }


def lists_of(document: RtfGroup) -> WordLists:
    tables = RtfGroup([each for each in document.groups() if each.name in ("listtable", "listoverridetable")])
    defined = {
        each.words.get("listid"): dict(enumerate(map(_level_of, islice(each.groups("listlevel"), 9))))
        for each in tables.groups("list")
    }
    lists = WordLists()
    for override in tables.groups("listoverride"):
        identity = override.words.get("listid", 0)
        levels, starts = dict(defined.get(identity, {})), {}
        for depth, change in enumerate(override.groups("lfolevel")):
            if (level := change.find("listlevel")).items:
                levels[depth] = _level_of(level)
            if "listoverridestartat" in change.words:
                starts[depth] = (level.words | change.words).get("levelstartat", 1)
        lists.define(override.words.get("ls", -1), identity, levels, starts)
    return lists


class OldList:
    r"""Word 6 numbers paragraphs by their own \pn groups, and so do WordPad and many other writers."""

    def __init__(self) -> None:
        self._level: Level | None = None
        self._depth = 0
        self._levels: dict[int, Level] = {}
        self._counter = ListCounter()

    def define(self, group: RtfGroup | None) -> None:
        """It holds until the paragraph's settings are reset."""
        self._level = None
        if group is None or "pnlvlcont" in (words := group.words):
            return
        before, after = (group.find(name).text for name in ("pntxtb", "pntxta"))
        # A simple list stands below the nine levels of an outline.
        self._depth = min(max(words.get("pnlvl", _SIMPLE_LIST + 1) - 1, 0), _SIMPLE_LIST)
        depths = range(0 if words.get("pnprev") and "pnlvl" in words else self._depth, self._depth + 1)
        self._level = self._levels[self._depth] = Level(
            "bullet" if "pnlvlblt" in words else next(filter(None, map(_OLD_FORMATS.get, words)), "decimal"),
            before + ".".join(f"%{depth + 1}" for depth in depths) + after,
            words.get("pnstart", 1),
        )

    def label(self) -> str:
        """Count a paragraph. Any that is no item of a simple list ends it."""
        if self._level is None:
            self._counter.end(_SIMPLE_LIST)
            return ""
        return self._counter.label(self._levels, self._depth)


def label_of(stored: RtfGroup | None, counted: str) -> str:
    """Most writers store each item's number as they showed it."""
    if stored is None or counted == BULLET:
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
