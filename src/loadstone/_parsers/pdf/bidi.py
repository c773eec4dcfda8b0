"""Puts Arabic, Hebrew and other right-to-left text into the order of reading.

A PDF only says where glyphs lie. PDFium's guess at their order turns numbers, Latin words and
ligatures around, so the lines of such a page are made anew.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

_SCRIPTS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(rf"[{_SCRIPTS}](?<=[^\W\d])")
_LETTER = re.compile(r"[^\W\d_]")
# In ems: the gap between two words, and that between two cells.
_SPACE, _GUTTER = 0.18, 0.9
# A letter may overhang a space, so a narrower gap will do where PDFium too sees one. Less is no gap at all.
_HAIR = 0.06
_NON_JOINER = "\u200c"

# These match a line with a letter for each glyph: L for left to right, R for the reverse, A for Arabic,
# 1 for a digit. Spaces and punctuation are themselves.
_CLASSES = {"L": "L", "R": "R", "AL": "A", "EN": "1", "AN": "1"}
_NUMBER = r"1++(?:[.,:/]1++)*+"
# Next to Arabic letters, a unit or a hyphen is no part of a number.
_MINUS = "(?:(?<![1L])−)?"
_SIGNED_NUMBER = rf"{_MINUS}[$€£₪#]?{_NUMBER}(?:[-+−]{_NUMBER})*+[%°$€£₪]?"
_LATIN = r"(?<!1)1*+L(?:[^RAL]{0,40}+L)*+(?:[^RAL1()]{0,3}+1++%?)*+"
_AMID_HEBREW = re.compile(f"{_LATIN}|{_SIGNED_NUMBER}|.")
_AMID_ARABIC = re.compile(f"{_LATIN}|{_MINUS}{_NUMBER}|.")
_AMID_LATIN = re.compile(rf"(?:{_NUMBER} ?(?=[RA]))?[RA](?:[^RAL]{{0,40}}+[RA])*+|.")

# Some programs name a bracket by its shape and others by its sense, so only its spaces tell which it is.
_MIRRORS = dict(zip("()[]{}«»", ")(][}{»«", strict=True))
_BACKWARD_BRACKET = re.compile(r"(?<!\S)[)\]}»](?=[\w\"'])|(?<=\S)[(\[{«](?=[.,;:!?،؛؟]*+(?!\S))")
# Word may draw the space after a Latin word on its other side.
_LOST_SPACE = re.compile(f"[A-Za-z](?={RIGHT_TO_LEFT.pattern})")


class Character(NamedTuple):
    """As PDFium gives it, on an upright page whose `y` runs upward."""

    text: str
    number: int
    x: float
    y: float
    left: float
    right: float
    size: float


@dataclass(slots=True)
class _Glyph:
    """A letter or ligature with its marks, in the order of reading; or a space."""

    characters: list[Character]
    left: float
    right: float
    # The numbers of the spaces that PDFium adds next to it. They take no room, and have no true place.
    spaces: set[int] = field(default_factory=set)

    @property
    def first(self) -> Character:
        return self.characters[0]


def is_right_to_left(text: str) -> bool:
    """Whether most of its letters are."""
    count = 0 if text.isascii() else len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > len(_LETTER.findall(text))


def in_reading_order(characters: Iterable[Character], *, page_leftward: bool) -> Iterator[list[Character]]:
    """The lines that a page's characters make."""
    for row in _rows(_glyphs(characters)):
        cells = _cells(_with_marks(row))
        texts = ["".join(glyph.first.text for glyph in cell) for cell in cells]
        ordered = [
            _spread(_logical(cell, _runs_leftward(text, page_leftward)), cell, page_leftward)
            for cell, text in zip(cells, texts, strict=True)
        ]
        if page_leftward or is_right_to_left("".join(texts)):
            ordered.reverse()
        if line := [each for cell in ordered for each in (*cell, cell[-1]._replace(text=" "))]:
            yield line


def _runs_leftward(shown: str, page_leftward: bool) -> bool:
    """For text as it lies from left to right. A sentence in Latin letters begins with a capital."""
    if not RIGHT_TO_LEFT.search(shown):
        return False
    starts_at_right = bool(RIGHT_TO_LEFT.match(_LETTER.findall(shown)[-1]))
    if page_leftward:
        return is_right_to_left(shown) or starts_at_right or not shown[0].isupper()
    return is_right_to_left(shown) or (starts_at_right and shown[0] in ".!?:،؟")


def _is_mark(character: Character) -> bool:
    return unicodedata.category(character.text) == "Mn"


def _glyphs(characters: Iterable[Character]) -> Iterator[_Glyph]:
    last: _Glyph | None = None
    spaces: set[int] = set()
    for (x, _, is_space), group in groupby(characters, lambda each: (each.x, each.y, each.text.isspace())):
        own = list(group)
        if is_space and all(each.right <= each.left for each in own):
            spaces.add(own[0].number)
        else:
            yield (glyph := _glyph(own, x))
            if not _is_mark(glyph.first):
                for each in filter(None, (last, glyph)):
                    each.spaces |= spaces
                last, spaces = glyph, set()


def _glyph(own: list[Character], x: float) -> _Glyph:
    letters = [each for each in own if not _is_mark(each)]
    if len(letters) > 1 and RIGHT_TO_LEFT.match(letters[0].text):
        letters = _spelt_out(letters)
    ordered = letters[:1] if own[0].text.isspace() else [*letters, *filter(_is_mark, own)]
    return _Glyph(ordered, x if letters else min(each.left for each in own), max(each.right for each in own))


def _spelt_out(ligature: list[Character]) -> list[Character]:
    """PDFium reverses the letters of most ligatures, but not of those that Unicode has a code for."""
    text = "".join(each.text for each in ligature)
    if (text in _ligatures()) != (text[::-1] in _ligatures()):
        return ligature if text in _ligatures() else ligature[::-1]
    return sorted(ligature, key=lambda each: each.left)[::-1]


@cache
def _ligatures() -> frozenset[str]:
    codes = (*range(0xFC00, 0xFDFC), *range(0xFEF5, 0xFEFD))
    return frozenset(unicodedata.normalize("NFKC", chr(code)) for code in codes)


def _rows(glyphs: Iterable[_Glyph]) -> list[list[_Glyph]]:
    rows: list[list[_Glyph]] = [[]]
    level: Character | None = None
    for glyph in glyphs:
        first = glyph.first
        if level and abs(first.y - level.y) > (0.9 if _is_mark(first) else 0.55) * max(
            level.size, first.size
        ):
            rows.append([])
            level = None
        if not (level or _is_mark(first)):
            level = first
        rows[-1].append(glyph)
    return rows


def _with_marks(row: list[_Glyph]) -> list[_Glyph]:
    """From left to right. A vowel sign that is drawn apart joins the letter that it stands over."""
    glyphs = sorted(
        (each for each in row if not _is_mark(each.first)),
        key=lambda each: each.left - _HAIR * each.first.size * each.first.text.isspace(),
    )
    letters = [glyph for glyph in glyphs if not glyph.first.text.isspace()]
    for mark in row:
        if letters and _is_mark(mark.first):
            middle = (mark.left + mark.right) / 2
            after = bisect_right(letters, middle, key=lambda each: each.left)
            near = letters[max(after - 1, 0) : after + 1]
            min(
                near, key=lambda each: max(each.left - middle, middle - each.right, 0)
            ).characters += mark.characters
    return glyphs


def _cells(glyphs: list[_Glyph]) -> list[list[_Glyph]]:
    """The stretches of a row between its gutters, with single spaces."""
    cells: list[list[_Glyph]] = []
    reach, space = float("-inf"), None
    for glyph in glyphs:
        if glyph.first.text.isspace():
            space = space or glyph
        else:
            gap = (glyph.left - reach) / glyph.first.size
            if (
                not cells
                or glyph.left - max(reach, space.right if space else reach) > _GUTTER * glyph.first.size
            ):
                cells.append([])
            elif between := _between(cells[-1][-1], space, glyph, gap):
                cells[-1].append(_Glyph([glyph.first._replace(text=between)], reach, glyph.left))
            cells[-1].append(glyph)
            reach, space = max(reach, glyph.right), None
    return cells


def _between(left: _Glyph, space: _Glyph | None, right: _Glyph, gap: float) -> str:
    """What parts two neighbours, given the space that is drawn between them and their gap in ems."""
    if space:  # Persian's non-joiner is drawn as one that takes no room
        takes_room = gap > _HAIR or abs(right.left - space.left) > _HAIR * right.first.size
        are_arabic = all(unicodedata.bidirectional(each.first.text) == "AL" for each in (left, right))
        return _NON_JOINER if are_arabic and not takes_room else " "
    ends = left.first.text + right.first.text
    if _is_mark(mark := left.characters[-1]) and mark.x == left.first.x:
        least = 2 * _SPACE  # PDFium may know the width of only the mark
    elif left.spaces & right.spaces and (ends.isalpha() or RIGHT_TO_LEFT.search(ends)):
        least = _HAIR
    else:
        least = _SPACE
    return " " if gap > least else ""


def _logical(glyphs: list[_Glyph], is_leftward: bool) -> list[Character]:
    characters = [each for glyph in _reordered(glyphs, is_leftward) for each in glyph.characters]
    text = "".join(each.text for each in characters)
    for match in _BACKWARD_BRACKET.finditer(text) if RIGHT_TO_LEFT.search(text) else ():
        characters[match.start()] = characters[match.start()]._replace(text=_MIRRORS[match[0]])
    for match in reversed(list(_LOST_SPACE.finditer(text))):
        characters.insert(match.end(), characters[match.start()]._replace(text=" "))
    return characters


def _spread(characters: list[Character], cell: list[_Glyph], leftward: bool) -> list[Character]:
    """Set evenly over their cell in the page's direction, so that a change of direction looks like no gap."""
    left, right = cell[0].left, max(glyph.right for glyph in cell)
    sums = list(accumulate((0.4 if each.text == " " else 1 for each in characters), initial=0.0))
    start, step = (right if leftward else left), (left - right if leftward else right - left) / sums[-1]
    edges = (sorted(pair) for pair in pairwise(start + step * each for each in sums))
    return [each._replace(left=low, right=high) for each, (low, high) in zip(characters, edges, strict=True)]


def _reordered(glyphs: list[_Glyph], is_leftward: bool) -> list[_Glyph]:
    """Undo Unicode's bidirectional algorithm, for a line with at most one direction within the other."""
    texts = (glyph.first.text for glyph in glyphs)
    classes = "".join(_CLASSES.get(unicodedata.bidirectional(text), text) for text in texts)
    if is_leftward:
        runs = list((_AMID_ARABIC if "A" in classes else _AMID_HEBREW).finditer(classes))
        return [glyph for run in reversed(runs) for glyph in glyphs[run.start() : run.end()]]
    pieces = (glyphs[run.start() : run.end()] for run in _AMID_LATIN.finditer(classes))
    return [glyph for piece in pieces for glyph in (_reordered(piece, True) if piece[1:] else piece)]
