"""The formatting of paragraphs and characters, in which a mask says which fields follow (MS-PPT, 2.9)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from loadstone._parsers.office.officeart import Record

Fields: TypeAlias = dict[str, int]
# For each field in order: the bits of the mask that announce it, its size, and its name if we need it.
# A "list" counts the entries of four bytes that follow it.
_Layout: TypeAlias = Sequence[tuple[int, int, str]]

_PARAGRAPH: _Layout = (
    (0xF, 2, "bullet_flags"),
    (1 << 7, 2, "bullet"),
    (1 << 4, 2, "bullet_font"),
    (1 << 6, 2, ""),
    (1 << 5, 4, ""),
    *((1 << bit, 2, "") for bit in (11, 12, 13, 14, 8, 10, 15)),
    (1 << 20, 2, "list"),
    *((bits, 2, "") for bits in (1 << 16, 7 << 17, 1 << 21)),
)
_CHARACTERS: _Layout = (
    (0xFFFF, 2, "style"),
    (1 << 16, 2, "font"),
    (1 << 21, 2, ""),
    (1 << 22, 2, ""),
    (1 << 23, 2, "symbol_font"),
    (1 << 17, 2, ""),
    (1 << 18, 4, ""),
    (1 << 19, 2, "position"),
)
# PowerPoint 2000's additions to a paragraph, to characters and to their languages.
_NUMBERING: _Layout = (
    (1 << 23, 2, ""),
    (1 << 25, 2, "is_numbered"),
    (1 << 24, 2, "scheme"),
    (1 << 24, 2, "start"),
)
_LATER_CHARACTERS: _Layout = ((1 << 20, 4, ""),)
_LANGUAGES: _Layout = (
    (1, 2, ""),
    (2, 2, ""),
    (4, 2, ""),
    (1 << 6, 2, ""),
    (1 << 5, 4, ""),
    (1 << 9, 4, "list"),
)
# From this type of text on, a master's style says which level each of its entries is for.
_FIRST_DERIVED_TYPE = 5


class Stretch(NamedTuple):
    """Characters that are formatted alike, up to an offset."""

    end: int
    fields: Fields


class _Cursor:
    def __init__(self, atom: Record) -> None:
        self._atom, self._at = atom, 0

    def __bool__(self) -> bool:
        return self._at < len(self._atom.data)

    def number(self, size: int) -> int:
        self._at += size
        return self._atom.number(self._at - size, size)

    def fields(self, layout: _Layout) -> Fields:
        mask, fields = self.number(4), {}
        for bits, size, name in layout:
            if mask & bits:
                fields[name] = self.number(size)
                self._at += 4 * fields[name] if name == "list" else 0
        # Each flag counts only if the mask has its bit.
        if "style" in fields:
            fields["style"] &= mask | ~3
        if "bullet_flags" in fields:
            fields |= {
                name: fields["bullet_flags"] & bit
                for bit, name in ((1, "has_bullet"), (2, "has_bullet_font"))
                if mask & bit
            }
        return fields


def stretches(atom: Record, length: int) -> tuple[list[Stretch], list[Stretch]]:
    """Those of a text's paragraphs and of its characters. Each list covers the text and a last line break."""
    cursor = _Cursor(atom)

    def read(layout: _Layout) -> Iterator[Stretch]:
        end = 0
        while cursor and end <= length:
            end += cursor.number(4)
            level = {"level": cursor.number(2)} if layout is _PARAGRAPH else {}
            yield Stretch(end, level | cursor.fields(layout))
        yield Stretch(max(end, length + 1), {})

    return list(read(_PARAGRAPH)), list(read(_CHARACTERS))


def master_levels(atom: Record) -> list[Fields]:
    """What a master sets for each level of one type of text."""
    cursor = _Cursor(atom)
    levels: list[Fields] = []
    for _ in range(min(cursor.number(2), 5)):
        cursor.number(2 * (atom.instance >= _FIRST_DERIVED_TYPE))
        levels.append((levels[-1] if levels else {}) | cursor.fields(_PARAGRAPH) | cursor.fields(_CHARACTERS))
    return levels


def numberings(atom: Record) -> Iterator[Fields]:
    cursor = _Cursor(atom)
    while cursor:
        yield cursor.fields(_NUMBERING)
        cursor.fields(_LATER_CHARACTERS)
        cursor.fields(_LANGUAGES)
