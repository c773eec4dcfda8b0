"""The text of a shape in a PPT file, with its bullets, numbers, fonts and links."""

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from loadstone._model import without_surrogates
from loadstone._parsers.office.drawingml.text import AutoNumbers, shift_of, symbol_spans
from loadstone._parsers.office.model import BULLET, Gap, Look, Node, Omitted, Paragraph, Span
from loadstone._parsers.office.numbering import bullet
from loadstone._parsers.office.officeart import Record
from loadstone._parsers.office.slides.ppt.formatting import Fields, Stretch, numberings, stretches

TEXT_HEADER, WIDE_TEXT, NARROW_TEXT, CLICK = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FF2
# Types of text.
TITLE, BODY, OTHER, CENTRED_TITLE = 0, 1, 4, 6

_FORMATTING, _CLICK_ACTION, _CLICK_RANGE, _SLIDE_NUMBER = 0x0FA1, 0x0FF3, 0x0FDF, 0x0FD8
# A star stands in the text for the slide's number, a date, the header or the footer.
_FIELDS = (_SLIDE_NUMBER, 0x0FF7, 0x0FF8, 0x0FF9, 0x0FFA, 0x1015)
_LINE = re.compile(r"[^\r]*+\r")
# By DrawingML's names (TextAutoNumberSchemeEnum). The later ones are of other scripts.
_SCHEMES = (
    *("alphaLcPeriod", "alphaUcPeriod", "arabicParenR", "arabicPeriod", "romanLcParenBoth", "romanLcParenR"),
    *("romanLcPeriod", "romanUcPeriod", "alphaLcParenBoth", "alphaLcParenR", "alphaUcParenBoth"),
    *("alphaUcParenR", "arabicParenBoth", "arabicPlain", "romanUcParenBoth", "romanUcParenR", "ea1ChsPlain"),
    *("ea1ChsPeriod", "circleNumDbPlain", "circleNumWdWhitePlain", "circleNumWdBlackPlain"),
    *("ea1ChtPlain", "ea1ChtPeriod"),
)
_DIGITS = 3


class Resources(NamedTuple):
    """What a file's texts refer to by number."""

    fonts: Mapping[int, str]
    addresses: Mapping[int, str]

    def address(self, click: Record) -> str:
        return self.addresses.get(click.first(_CLICK_ACTION).number(4), "")


class ShapeText:
    """`atoms` run from a text's header to the next one's."""

    def __init__(self, atoms: Sequence[Record], resources: Resources) -> None:
        by_kind = {atom.kind: atom for atom in atoms}
        self.type = by_kind[TEXT_HEADER].number() if TEXT_HEADER in by_kind else OTHER
        self._fonts = resources.fonts
        self._text = _units(by_kind.get(WIDE_TEXT) or by_kind.get(NARROW_TEXT, Record()))
        self._lines, self._runs = stretches(by_kind.get(_FORMATTING, Record()), len(self._text))
        self._fields = {atom.number(): atom.kind for atom in atoms if atom.kind in _FIELDS}
        self._links = sorted(
            (where.number(), where.number(4), resources.address(click))
            for click, where in pairwise(atoms)
            if (click.kind, where.kind) == (CLICK, _CLICK_RANGE)
        )
        cuts = {run.end for run in self._runs} | {at + step for at in self._fields for step in (0, 1)}
        self._cuts = sorted(cuts.union(*(link[:2] for link in self._links)))

    def paragraphs(self, levels: Sequence[Fields], numbering: Record) -> Iterator[Paragraph]:
        """`levels` is the master's style for its type."""
        numbers, schemes, place = AutoNumbers(), list(numberings(numbering)), 0
        for line in _LINE.finditer(f"{self._text}\r"):
            start, end = line.start(), line.end() - 1
            own, first = _at(self._lines, start), _at(self._runs, start)
            level = min(own.get("level", 0), 8)
            style = (levels[min(level, len(levels) - 1)] if levels else {}) | own
            # A run names its scheme by four bits, which wrap around.
            named = first.get("style", 0) >> 10 & 0xF
            place += (named - place) % 16
            place = place if place < len(schemes) else named
            scheme = schemes[place] if place < len(schemes) else {}
            if style.get("has_bullet") and scheme.get("is_numbered"):
                kind = scheme.get("scheme", _DIGITS)
                name = _SCHEMES[kind if kind < len(_SCHEMES) else _DIGITS]
                label = numbers.label(level, name, scheme.get("start", 1)) if line[0].strip() else ""
            else:
                numbers.interrupt(level)
                label = self._bullet(style, first) if line[0].strip() else ""
            inner = self._cuts[bisect_right(self._cuts, start) : bisect_left(self._cuts, end)]
            content = [node for cut in pairwise([start, *inner, end]) for node in self._spans(*cut, style)]
            yield Paragraph(content, label=label, level=level)

    def _bullet(self, style: Fields, run: Fields) -> str:
        if not style.get("has_bullet"):
            return ""
        font = style.get("bullet_font", -1) if style.get("has_bullet_font") else run.get("font", -1)
        return bullet(chr(style.get("bullet", ord(BULLET))), self._fonts.get(font, ""))

    def _spans(self, start: int, end: int, inherited: Fields) -> Iterator[Node]:
        text = without_surrogates(self._text[start:end])
        if text == "*" and start in self._fields:
            if self._fields[start] == _SLIDE_NUMBER:
                yield Omitted("page-numbers", [Span(text)])
            yield Gap()
            return
        own = _at(self._runs, start)
        style, position = own.get("style", 0), own.get("position", 0)
        index = bisect_right(self._links, start, key=lambda link: link[0]) - 1
        look = Look(
            bold=bool(style & 1),
            italic=bool(style & 2),
            shift=shift_of(position - 0x10000 if position & 0x8000 else position),
            link=self._links[index][2] if index >= 0 and start < self._links[index][1] else "",
        )
        fonts = (self._fonts.get(own.get(key, inherited.get(key, -1)), "") for key in ("font", "symbol_font"))
        yield from symbol_spans(text, look, *fonts)


def _units(atom: Record) -> str:
    """Offsets count UTF-16's units, so surrogates stay apart until the text is cut."""
    if atom.kind == NARROW_TEXT:
        return str(atom.data, "latin-1")
    return "".join(map(chr, struct.unpack_from(f"<{len(atom.data) // 2}H", atom.data)))


def _at(stretches: Sequence[Stretch], offset: int) -> Fields:
    return stretches[bisect_right(stretches, offset, key=lambda each: each.end)].fields
