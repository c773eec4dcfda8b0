"""What a DOC file defines for its text to refer to: fonts, styles and lists."""

from functools import reduce
from typing import NamedTuple

from loadstone._parsers.office.code_pages import charset_codec, language_codec
from loadstone._parsers.office.numbering import Level
from loadstone._parsers.office.styles import Role, role_of
from loadstone._parsers.office.word.doc import sprms
from loadstone._parsers.office.word.doc.binary import Fib, WordBinary
from loadstone._parsers.office.word.doc.sprms import number, settings
from loadstone._parsers.office.word.legacy import (
    Font,
    WordLists,
    font_named,
    level_template,
    lineage,
    number_format,
    role_in,
)

_TOGGLES = (sprms.BOLD, sprms.ITALIC, sprms.STRUCK, sprms.HIDDEN, sprms.TWICE_STRUCK, sprms.DELETED)
_AS_STYLE, _AGAINST_STYLE = 0x80, 0x81
_PARAGRAPH_STYLE, _CHARACTER_STYLE = 1, 2
# A built-in style's name is stored in the author's language, so its number tells.
_BUILT_IN = {level: f"heading {level}" for level in range(1, 10)}
_BUILT_IN |= {45: "macro", 62: "title", 84: "block text", 101: "html preformatted"}
_MACINTOSH = 256


class DocStyle(NamedTuple):
    role: Role
    paragraph: dict[int, int]
    characters: dict[int, int]


PLAIN_STYLE = DocStyle(Role(), {}, {})


def default_font(binary: WordBinary) -> Font:
    is_from_mac = number(binary.stream, 0x14) == _MACINTOSH
    return Font("mac-roman" if is_from_mac else language_codec(number(binary.stream, 6)))


def fonts_of(binary: WordBinary) -> dict[int, Font]:
    table, at, default = binary.table(Fib.FONTS), 2 if binary.is_old else 4, default_font(binary).codec
    fonts: dict[int, Font] = {}
    while at < len(table):
        entry = table[at + 1 : (at := at + 1 + table[at])]
        name = entry[5:].decode("latin-1") if binary.is_old else entry[39:].decode("utf-16-le", "replace")
        charset = number(entry, 3, 1)
        fonts[len(fonts)] = font_named(
            name.partition("\0")[0], charset_codec(charset) if charset else "", default
        )
    return fonts


def toggled(style: dict[int, int], own: dict[int, int]) -> dict[int, int]:
    """A style's properties with more on top, some of which say "as the style" or "not as the style"."""
    merged = style | own
    for code in _TOGGLES:
        if own.get(code, 0) >= _AS_STYLE:
            merged[code] = style.get(code, 0) ^ (own[code] == _AGAINST_STYLE)
    return merged


def combined(paragraph: DocStyle, character: DocStyle) -> dict[int, int]:
    """What both of a run's styles turn on is off."""
    own = character.characters
    return toggled(paragraph.characters, own | {code: _AS_STYLE + own.get(code, 0) for code in _TOGGLES})


def styles_of(binary: WordBinary) -> dict[int, DocStyle]:
    table = binary.table(Fib.STYLES)
    at, own, parents = 2 + number(table), {}, {}
    for index in range(number(table, 2)):
        size = number(table, at)
        if entry := table[at + 2 : (at := at + 2 + size + size % 2)]:
            own[index], parents[index] = _style_of(entry, number(table, 4), binary), number(entry, 2) >> 4
    lines = {index: [own[each] for each in lineage(index, parents)] for index in own}
    return {
        index: DocStyle(
            role_in([style.role for style in line]),
            {code: value for style in line for code, value in style.paragraph.items()},
            reduce(toggled, (style.characters for style in line), {}),
        )
        for index, line in lines.items()
    }


def _style_of(entry: bytes, at: int, binary: WordBinary) -> DocStyle:
    if binary.is_old:
        name = entry[at + 1 : at + 1 + number(entry, at, 1)].decode("latin-1")
        at += len(name) + 2
    else:
        name, at = counted_text(entry, at)
        at += 2
    parts = []
    for _ in range(2):
        at += at % 2
        parts.append(entry[at + 2 : (at := at + 2 + number(entry, at))])
    kinds = {_PARAGRAPH_STYLE: (parts[0][2:], parts[1]), _CHARACTER_STYLE: (b"", parts[0])}
    paragraph, characters = (
        settings(sprms.modern(part) if binary.is_old else part)
        for part in kinds.get(number(entry, 2) & 0xF, (b"", b""))
    )
    return DocStyle(role_of(_BUILT_IN.get(number(entry) & 0xFFF, name)), paragraph, characters)


def counted_text(data: bytes, at: int) -> tuple[str, int]:
    """Text after its length, and where it ends."""
    end = at + 2 + 2 * number(data, at)
    return data[at + 2 : end].decode("utf-16-le", "replace"), end


def lists_of(binary: WordBinary, fonts: dict[int, Font]) -> WordLists:
    lists, table = WordLists(), binary.table(Fib.LISTS)
    # The levels of all lists follow their table.
    count = min(number(table), len(table) // 28)
    at, defined = binary.place(Fib.LISTS)[0] + 2 + 28 * count, {}
    for start in range(2, 2 + 28 * count, 28):
        levels: dict[int, Level] = {}
        for depth in range(1 if number(table, start + 26, 1) & 1 else 9):
            levels[depth], at = _level_at(binary.tables, at, fonts)
        defined[number(table, start, 4)] = levels
    table = binary.table(Fib.LIST_OVERRIDES)
    count = min(number(table, 0, 4), len(table) // 16)
    at = 4 + 16 * count
    for index in range(count):
        identity, at = number(table, 4 + 16 * index, 4), at + 4
        levels, starts = dict(defined.get(identity, {})), {}
        for _ in range(min(number(table, 16 + 16 * index, 1), 9)):
            start, flags, at = number(table, at, 4), number(table, at + 4, 1), at + 8
            if flags & 0x20:
                levels[flags & 0xF], at = _level_at(table, at, fonts)
                start = levels[flags & 0xF].start
            if flags & 0x10:
                starts[flags & 0xF] = start
        lists.define(index + 1, identity, levels, starts)
    return lists


def _level_at(table: bytes, at: int, fonts: dict[int, Font]) -> tuple[Level, int]:
    head = table[at : at + 28].ljust(28, b"\0")
    at += 28 + head[25]
    font = fonts.get(settings(table[at : at + head[24]]).get(sprms.FONT, -1))
    text, at = counted_text(table, at + head[24])
    restarts_after = head[26] if head[5] & 0x8 else Level().restarts_after
    format, start, is_legal = number_format(head[4]), number(head, 0, 4), bool(head[5] & 0x4)
    return Level(format, level_template(text), start, font.name if font else "", is_legal, restarts_after), at
