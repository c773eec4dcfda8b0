"""A page's lines of text, with their places and styles, from PDFium."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf import rules
from loadstone._parsers.pdf.model import Line, Page, PlacedWord, Style
from loadstone._parsers.pdf.ruler import Ruler

# PDFium writes U+FFFE for a hyphen that ends a line, and no line break after it.
_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")
_SPAN = re.compile(r"\S+")
_LETTER = re.compile(r"[^\W_]")
_NUMBER = re.compile(r"[0-9]{2,}(?![0-9/]|[.,][0-9])")
_LAST_LETTER = re.compile(r".*([^\W_])")
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ufffd-\uffff\ud800-\uf8ff]")
_SYMBOL_BULLET = re.compile("^[\ue000-\uf8ff\x7f-\x9f](?= |$)")
_NOT_LATIN = re.compile("[^ -~\xa0-\xff]")
_BOLD = re.compile(
    r"bold|black|heavy|demi|-medi(ital)?$|[-.](bd?|sb)(it?|cn)?$|cmbx|cmb\d|sfbx|sfsx|ssbx", re.I
)
_MONOSPACED = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|cmtt|sftt|nimbusmon|code", re.I
)
_FORCE_BOLD = 1 << 18


class _Run(NamedTuple):
    """A line as it lies in the file's own coordinates."""

    text: str
    start: tuple[float, float]
    end: tuple[float, float]
    quarter_turns: int
    styles: list[Style]
    tagged_level: int
    garbled: bool
    characters: range
    # Each word, with where it starts and ends along the line, and how far below the line's start it is.
    spans: list[PlacedWord]


def clean(text: str) -> str:
    """Text with ligatures spelt out, single spaces, and nothing unprintable."""
    if not (text.isascii() and text.isprintable()):
        text = re.sub("[\ufffe\xad]$", "-", _SYMBOL_BULLET.sub("•", text.rstrip()))
        text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))
    return " ".join(text.split())


def read(source: Any, page: Page, tagged_levels: dict[int, int]) -> None:
    """Fill in the page's lines and height. `tagged_levels` maps marked content to heading levels."""
    runs = list(_TextLayer(source.get_textpage(), tagged_levels).runs())
    if 2 * sum(len(run.text) for run in runs if run.garbled) > sum(len(run.text) for run in runs):
        page.scanned = True
        runs = [run for run in runs if not run.garbled]
    directions: Counter[int] = Counter()
    for run in runs:
        directions[run.quarter_turns] += len(run.text)
    upright = _UprightPage(source.get_bbox(), max(directions, key=directions.__getitem__, default=0))
    page.height = upright.height
    for run in runs:
        if upright.shows(run):
            _append(page.lines, upright.line(run))
        else:
            _append(page.outside, upright.line(run))
    if len(page.lines) > 1:
        rules.read(source, page, upright.place)


def _append(lines: list[Line], line: Line) -> None:
    """Add a line, or extend the last one if PDFium only broke it at a raised or lowered character."""
    if lines and len(lines[-1].text) < 500 and not (line.turned or lines[-1].turned):
        last = lines[-1]
        main = max(last, line, key=lambda each: len(each.text))
        size, gap = main.style.size, line.left - last.right
        if abs(line.baseline - last.baseline) < 0.65 * size and -size < gap < size:
            space = "" if gap < 0.3 * size and not last.text[-1].isalnum() else " "
            if (
                last.text[-1].isdigit()
                and line.text[0].isdigit()
                and line.baseline < last.baseline - size / 5
            ):
                space = "^"
            text, characters = (
                last.text + space + line.text,
                range(last.characters.start, line.characters.stop),
            )
            spans = [
                word._replace(drop=word.drop + each.baseline - main.baseline)
                for each in (last, line)
                for word in each.spans
            ]
            if space != " " and last.spans and line.spans:
                count = len(last.spans)
                end, start = spans[count - 1 : count + 1]
                spans[count - 1 : count + 1] = [
                    end._replace(text=end.text + space + start.text, right=start.right)
                ]
            lines[-1] = replace(
                main, text=text, left=last.left, right=line.right, characters=characters, spans=spans
            )
            return
    lines.append(line)


class _UprightPage:
    """The page, turned so that most of its text is upright."""

    def __init__(self, box: tuple[float, float, float, float], quarter_turns: int) -> None:
        self._quarter_turns = quarter_turns
        (x0, y0), (x1, y1) = self._turn(box[:2]), self._turn(box[2:])
        self._left, self._top = min(x0, x1), max(y0, y1)
        self.width, self.height = abs(x1 - x0), abs(y1 - y0)

    def shows(self, run: _Run) -> bool:
        (x0, y0), (x1, y1) = self.place(run.start), self.place(run.end)
        size = run.styles[0].size
        across = max(x0, x1) > -size and min(x0, x1) < self.width
        return across and max(y0, y1) > 0 and min(y0, y1) < self.height + size

    def line(self, run: _Run) -> Line:
        (x0, y0), (x1, y1) = self.place(run.start), self.place(run.end)
        first, middle, last = run.styles
        style = first if first == last else middle
        turned = run.quarter_turns != self._quarter_turns
        baseline = y0 if first.size >= last.size else y1
        spans = [
            PlacedWord(text, start - self._left, end - self._left, y0 + drop - baseline)
            for text, start, end, drop in run.spans
        ]
        return Line(
            run.text,
            left=min(x0, x1),
            right=max(x0, x1) + style.size / 2,
            baseline=baseline,
            style=style,
            uniform=first.bold == middle.bold == last.bold,
            is_code=all(each.monospaced for each in run.styles),
            characters=run.characters,
            turned=turned,
            spans=[] if turned else spans,
            tagged_level=run.tagged_level,
        )

    def _turn(self, point: tuple[float, float]) -> tuple[float, float]:
        x, y = point
        return ((x, y), (y, -x), (-x, -y), (-y, x))[self._quarter_turns]

    def place(self, point: tuple[float, float]) -> tuple[float, float]:
        x, y = self._turn(point)
        return x - self._left, self._top - y


class _TextLayer:
    """PDFium's characters. A call for each would be slow, so three of them stand for a line."""

    def __init__(self, textpage: Any, tagged_levels: dict[int, int]) -> None:
        self._textpage = textpage
        self._handle = textpage.raw
        self._text: str = textpage.get_text_range(errors="surrogatepass")
        self._astral = [match.start() for match in re.finditer("[\U00010000-\U0010ffff]", self._text)]
        self._tagged_levels = tagged_levels
        self._fonts: dict[bytes, tuple[str, bool, bool]] = {}
        self._matrix = raw.FS_MATRIX()
        self._name = ctypes.create_string_buffer(256)
        self._flags = ctypes.c_int()
        self._point = ctypes.c_double(), ctypes.c_double()
        self._colour = [ctypes.c_uint() for _ in "rgba"]

    def runs(self) -> Iterator[_Run]:
        marked = re.sub("\ufffe", self._hyphen_or_unknown, self._text)
        for match in _LINE.finditer(marked):
            if text := clean(self._with_shifted_digits(match)):
                yield self._run(match[0].rstrip(), text, match.start())

    def _index(self, place: int) -> int:
        """PDFium's number for a character of the text, in which it counts an astral one twice."""
        return int(
            raw.FPDFText_GetCharIndexFromTextIndex(self._handle, place + bisect_left(self._astral, place))
        )

    def _hyphen_or_unknown(self, match: re.Match[str]) -> str:
        return match[0] if raw.FPDFText_IsHyphen(self._handle, self._index(match.start())) else "\ufffd"

    def _with_shifted_digits(self, line: re.Match[str]) -> str:
        return _NUMBER.sub(lambda number: self._number(number[0], line.start() + number.start()), line[0])

    def _number(self, digits: str, start: int) -> str:
        """Write 10^23, for 1023 would be another number."""
        first = self._index(start)
        x, y = self._origin(first)
        for count in range(len(digits), 0, -1):
            other_x, other_y = self._origin(self._index(start + count - 1))
            if min(abs(other_x - x), abs(other_y - y)) < 1:
                break
        if count == len(digits):
            return digits
        shifted = self._index(start + count)
        if self._style(shifted).size > 0.9 * self._style(first).size:
            return digits
        return digits[:count] + ("^" if self._origin(shifted)[1] > y else "_") + digits[count:]

    def _run(self, drawn: str, text: str, offset: int) -> _Run:
        first, last = _LETTER.search(drawn), _LAST_LETTER.match(drawn)
        middle = _LETTER.search(drawn, len(drawn) // 2) or first
        letters = (first.start(), middle.start(), last.start(1)) if first and middle and last else (0, 0, 0)
        index = {place: self._index(offset + place) for place in {0, *letters, len(drawn) - 1}}
        styles = {place: self._style(index[place]) for place in set(letters)}
        sample = index[letters[1]]
        quarter_turns = round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4
        return _Run(
            text,
            start=self._origin(index[0]),
            end=self._origin(index[len(drawn) - 1]),
            quarter_turns=quarter_turns,
            styles=[styles[place] for place in letters],
            tagged_level=self._tagged_level(sample),
            garbled=self._is_garbled(drawn, index.values()),
            characters=range(index[0], index[len(drawn) - 1] + 1),
            spans=self._spans(drawn, text, offset, quarter_turns, styles[letters[1]].size),
        )

    def _spans(self, drawn: str, text: str, offset: int, quarter_turns: int, size: float) -> list[PlacedWord]:
        places, words = list(_SPAN.finditer(drawn)), text.split()
        if len(places) != len(words):  # some were unprintable, or ligatures of several words
            places = [place for place in places if clean(place[0])]
            words = words if len(places) == len(words) else [clean(place[0]) for place in places]
        start = self._index(offset)
        in_step = self._index(offset + len(drawn) - 1) == start + len(drawn) - 1
        ruler = Ruler(self._handle, quarter_turns, size)
        spans: list[PlacedWord] = []
        for word, place in zip(words, places, strict=True):
            first, last = place.start(), place.end() - 1
            if in_step:
                spans += ruler.measure(word, start + first, start + last)
            else:
                spans += ruler.measure(word, self._index(offset + first), self._index(offset + last))
        return spans

    def _origin(self, index: int) -> tuple[float, float]:
        x, y = self._point
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        return x.value, y.value

    def _style(self, index: int) -> Style:
        raw.FPDFText_GetMatrix(self._handle, index, self._matrix)
        raw.FPDFText_GetFillColor(self._handle, index, *self._colour)
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(self._matrix.c, self._matrix.d)
        red, green, blue, _ = self._colour
        colour = red.value // 64, green.value // 64, blue.value // 64
        return Style(max(round(size, 1), 1.0), *self._font(index), colour)

    def _font(self, index: int) -> tuple[str, bool, bool]:
        self._name.value = b""
        raw.FPDFText_GetFontInfo(self._handle, index, self._name, len(self._name), self._flags)
        if (given := self._name.value) not in self._fonts:
            name = given.decode("latin-1").rpartition("+")[2]
            bold = bool(_BOLD.search(name) or self._flags.value & _FORCE_BOLD)
            self._fonts[given] = name, bold, bool(_MONOSPACED.search(name))
        return self._fonts[given]

    def _tagged_level(self, index: int) -> int:
        if not self._tagged_levels:
            return 0
        drawn = raw.FPDFText_GetTextObject(self._handle, index)
        return self._tagged_levels.get(raw.FPDFPageObj_GetMarkedContentID(drawn), 0)

    def _is_garbled(self, drawn: str, samples: Iterable[int]) -> bool:
        """Without a map to Unicode, PDFium gives a font's own codes. Those of old Latin fonts are right."""
        if len(_NOT_LATIN.findall(drawn)) <= 0.08 * len(drawn):
            return False
        unmapped = [raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1 for index in samples]
        return 2 * sum(unmapped) >= len(unmapped) or len(_UNPRINTABLE.findall(drawn)) > 0.5 * len(drawn)
