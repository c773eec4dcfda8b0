"""A page's text as PDFium finds it, mended to say what is shown, with each character's place and style."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf import bidi
from loadstone._parsers.pdf.model import Level, Style
from loadstone._parsers.pdf.objects import Point, quarter_turns
from loadstone._text.symbols import as_shown, is_symbol_font, shift_mark

UNKNOWN = "\ufffd"
# PDFium writes this for a hyphen that ends a line, and no line break after it.
HYPHEN = "\ufffe"
EAST_ASIAN = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]")

# It keeps a place in the text, and `clean` takes it out.
_NOTHING = "\u200b"
_LONE_LETTERS = re.compile(r"(?<![^\n])(?:\S\r\n){3,}\S(?![^\r])")
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
_NO_TEXT = "\0-\x08\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffd-\uffff\ud800-\uf8ff"
_UNPRINTABLE = re.compile(f"[{_NO_TEXT}\xad\u200b\u200e\u200f\u202a-\u202e\ufeff]")
_UNREADABLE = re.compile(f"[{_NO_TEXT}]")
_UNREADABLE_IN_NUMBER = re.compile(f"(?<=[0-9])[{_NO_TEXT}]+(?=[0-9])")
_MAY_BE_BULLET = re.compile(r"[\ue000-\uf0ff\x7f-\x9f](?<![^\n].)(?!\S)")
# Old TeX files draw an accent apart from its letter.
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_NOT_LATIN = re.compile("[^ -~\xa0-\xff]")
_DOUBTFUL = re.compile(f"[{_NO_TEXT}\xad]")
_MAY_BE_SIGN = re.compile(f"[{_NO_TEXT}] ?[0-9.]")
# No symbol font has Latin letters, and no font of ornaments has anything of Latin-1.
_CODE_IN_SYMBOL_FONT = re.compile("[A-Za-z]")
_CODE_IN_DINGBATS = re.compile("[!-\xff]")
# A lone digit after a space has nothing to be parted from.
_NUMBER = re.compile(r"[0-9](?:[0-9.,%/+−–-]*[0-9]|[a-z]|(?<=\S.))")
_SIGNS = "-+−–"
_BOLD = re.compile(
    r"bold|black|heavy|demi|-medi(ital)?$|[-.](bd?|sb)(it?|cn)?$|cmbx|cmb\d|sfbx|sfsx|ssbx", re.I
)
_MONOSPACED = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|cmtt|sftt|nimbusmon|code", re.I
)
# The tangent of 15 degrees.
_SLANT = 0.27
_FORCE_BOLD = 1 << 18


def clean(text: str) -> str:
    """Text with ligatures spelt out, single spaces, and nothing unprintable."""
    if not (text.isascii() and text.isprintable()):
        text = re.sub("[\ufffe\xad]$", "-", text.rstrip())
        text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = UNKNOWN.join(_UNPRINTABLE.sub("", piece) for piece in _UNREADABLE_IN_NUMBER.split(text))
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def string(getter: Any, *arguments: object) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16."""
    return clean(_as_it_is(getter, *arguments))


def _as_it_is(getter: Any, *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "ignore")


def shift_between(before: Level, after: Level) -> int:
    """For two characters: 1 if the second stands higher, -1 if lower, 0 if level."""
    rise, (smaller, larger) = after.height - before.height, sorted((before.size, after.size))
    least = 0.06 if smaller < 0.9 * larger else 0.25
    return (1 if rise > 0 else -1) if least * larger < abs(rise) < 0.8 * larger else 0


class Characters:
    """A place is an offset in `text`. A call to PDFium for each would be slow, so only doubts cost one."""

    def __init__(self, textpage: Any, in_symbol_fonts: Iterable[Any]) -> None:
        self._textpage = textpage
        self._handle = textpage.raw
        self._fonts: dict[bytes, tuple[str, bool, bool]] = {}
        self._styles: dict[bytes, Style] = {}
        # Whether any of the characters whose style was asked for is turned.
        self.has_turned_text = False
        self._matrix = raw.FS_MATRIX()
        self._box = raw.FS_RECTF()
        self._name = ctypes.create_string_buffer(256)
        self._flags = ctypes.c_int()
        self._font_size = 0.0
        self._point = ctypes.c_double(), ctypes.c_double()
        self._colour = [ctypes.c_uint() for _ in "rgba"]

        self.text = self._all_text()
        # PDFium's number for the character at each place.
        self._numbers: Sequence[int] = range(len(self.text))
        # By those numbers, the left and right edges of characters that were put in another order.
        self.moved: dict[int, tuple[float, float]] = {}
        self.text = _DOUBTFUL.sub(self._resolved, self.text)
        self._spell_symbols(in_symbol_fonts)
        if not self.text.isascii() and EAST_ASIAN.search(self.text):
            self.text = _LONE_LETTERS.sub(self._as_columns, self.text)
        self.is_leftward = bidi.is_right_to_left(self.text)
        if not self.text.isascii() and bidi.RIGHT_TO_LEFT.search(self.text):
            self._reorder()
        if not self.text.isascii():
            self.text = _MAY_BE_BULLET.sub(self._as_bullet, self.text)
            self._place_accents()
        self._part_numbers()

    @property
    def plain_text(self) -> str:
        return self.text.replace(_NOTHING, "").replace(UNKNOWN, "")

    def origin(self, place: int) -> Point:
        x, y = self._point
        raw.FPDFText_GetCharOrigin(self._handle, self._numbers[place], x, y)
        return x.value, y.value

    def extent(self, place: int) -> tuple[float, float, float]:
        """The left, right and bottom edges of the room that a character takes."""
        raw.FPDFText_GetLooseCharBox(self._handle, self._numbers[place], box := self._box)
        if self.moved and (edges := self.moved.get(self._numbers[place])):
            return *edges, box.bottom
        return box.left, box.right, box.bottom

    def box(self, place: int) -> tuple[float, float, float, float]:
        """The left, bottom, right and top edges of that room."""
        left, right, bottom = self.extent(place)
        if self.moved:  # PDFium knows only the outlines of ligatures and marks
            baseline, size = self.origin(place)[1], self._size(place)
            return left, baseline - 0.2 * size, right, baseline + 0.8 * size
        return left, bottom, right, self._box.top

    def middle(self, place: int) -> Point:
        """Halfway along a character's baseline, where it is truly drawn."""
        raw.FPDFText_GetLooseCharBox(self._handle, self._numbers[place], box := self._box)
        return (box.left + box.right) / 2, self.origin(place)[1]

    def style(self, place: int) -> Style:
        drawn = bytes(self._object(place))
        if drawn not in self._styles:
            raw.FPDFText_GetFillColor(self._handle, self._numbers[place], *self._colour)
            red, green, blue, _ = self._colour
            colour = red.value // 64, green.value // 64, blue.value // 64
            self._styles[drawn] = Style(self._size(place), *self._font(place), colour)
            self.has_turned_text |= bool(quarter_turns(self._matrix.a, self._matrix.b, self._font_size))
        return self._styles[drawn]

    def is_aslant(self, place: int) -> bool:
        """Whether a character is far from level and from upright too, as a watermark is."""
        raw.FPDFText_GetMatrix(self._handle, self._numbers[place], self._matrix)
        less, more = sorted((abs(self._matrix.a), abs(self._matrix.b)))
        return bool(less > _SLANT * more)

    def marked_content(self, place: int) -> int:
        return int(raw.FPDFPageObj_GetMarkedContentID(self._object(place)))

    def is_garbled(self, drawn: str, samples: set[int]) -> bool:
        """Without a map to Unicode, PDFium gives a font's own codes. Those of old Latin fonts are right."""
        if len(_NOT_LATIN.findall(drawn)) <= 0.08 * len(drawn):
            return False
        unmapped = sum(map(self._is_unmapped, samples))
        return 2 * unmapped >= len(samples) or len(_UNREADABLE.findall(drawn)) > 0.5 * len(drawn)

    def _is_unmapped(self, place: int) -> bool:
        is_unmapped = raw.FPDFText_HasUnicodeMapError(self._handle, self._numbers[place]) == 1
        return is_unmapped and not is_symbol_font(self._font(place)[0])

    def _object(self, place: int) -> Any:
        return raw.FPDFText_GetTextObject(self._handle, self._numbers[place])

    def _size(self, place: int) -> float:
        raw.FPDFText_GetMatrix(self._handle, self._numbers[place], self._matrix)
        self._font_size = raw.FPDFText_GetFontSize(self._handle, self._numbers[place])
        return max(round(abs(self._font_size) * math.hypot(self._matrix.c, self._matrix.d), 1), 1.0)

    def _font(self, place: int) -> tuple[str, bool, bool]:
        self._name.value = b""
        raw.FPDFText_GetFontInfo(self._handle, self._numbers[place], self._name, len(self._name), self._flags)
        if (given := self._name.value) not in self._fonts:
            name = given.decode("latin-1").rpartition("+")[2]
            bold = bool(_BOLD.search(name) or self._flags.value & _FORCE_BOLD)
            self._fonts[given] = name.partition(",")[0], bold, bool(_MONOSPACED.search(name))
        return self._fonts[given]

    def _all_text(self) -> str:
        """A character for each of PDFium's, which counts an astral one twice and leaves some codes out."""
        text: str = _ASTRAL.sub(rf"\g<0>{_NOTHING}", self._textpage.get_text_range(errors="surrogatepass"))
        if len(text) >= self._textpage.count_chars():
            return text

        def left_out_before(place: int) -> int:
            return int(raw.FPDFText_GetCharIndexFromTextIndex(self._handle, place)) - place

        pieces: list[str] = []
        start = done = 0
        while start < len(text):
            count = left_out_before(start)
            end = bisect_right(range(len(text)), count, start + 1, key=left_out_before)
            pieces += (UNKNOWN * (count - done), text[start:end])
            start, done = end, count
        return "".join(pieces)

    def _resolved(self, match: re.Match[str]) -> str:
        """What a soft hyphen, or a code that is no text, is drawn as."""
        code, place = match[0], match.start()
        if code == HYPHEN and raw.FPDFText_IsHyphen(self._handle, place):
            return code
        if code == "\xad":
            return "-" if self._is_bar(place, 0.1) else code
        if "\uf020" <= code <= "\uf0ff" and is_symbol_font(font := self._font(place)[0]):
            return as_shown(code, font)
        if _MAY_BE_SIGN.match(self.text, place) and self._is_bar(place, 0.4):
            return "−"
        return UNKNOWN if code == HYPHEN else code

    def _is_bar(self, place: int, ems: float) -> bool:
        """Whether a character is a level stroke of some length above the baseline."""
        left, bottom, right, top = self._textpage.get_charbox(place)
        size, is_level = self._size(place), top - bottom < 0.5 * (right - left)
        return bool(is_level and right - left > ems * size and bottom > self.origin(place)[1] + 0.1 * size)

    def _spell_symbols(self, in_symbol_fonts: Iterable[Any]) -> None:
        """A file may give the codes of Symbol or Wingdings as if they were letters: mg for µg."""
        if doubted := {
            bytes(drawn)
            for drawn in in_symbol_fonts
            if _CODE_IN_DINGBATS.search(_as_it_is(raw.FPDFTextObj_GetText, drawn, self._handle))
        }:
            self.text = _CODE_IN_DINGBATS.sub(
                lambda match: (
                    self._symbol(match) if bytes(self._object(match.start())) in doubted else match[0]
                ),
                self.text,
            )

    def _symbol(self, match: re.Match[str]) -> str:
        font = self._font(match.start())[0]
        is_right = "symbol" in font.lower() and not _CODE_IN_SYMBOL_FONT.match(match[0])
        return match[0] if is_right else as_shown(match[0], font)

    def _as_columns(self, match: re.Match[str]) -> str:
        """PDFium makes a line of each letter in a column that is set letter by letter."""
        if not EAST_ASIAN.search(match[0]):
            return match[0]
        pieces = [match[0][0]]
        for above, place in pairwise(range(match.start(), match.end(), 3)):
            (x0, y0), (x1, y1), size = self.origin(above), self.origin(place), self._size(place)
            is_below = abs(x1 - x0) < 0.6 * size and 0 < y0 - y1 < 1.25 * size
            pieces += (_NOTHING * 2 if is_below else "\r\n", self.text[place])
        return "".join(pieces)

    def _reorder(self) -> None:
        found = (
            bidi.Character(text, at, *self.origin(at), *self.extent(at)[:2], self._size(at))
            for at, text in enumerate(self.text.replace(HYPHEN, "-"))
        )
        lines = bidi.in_reading_order(found, page_leftward=self.is_leftward)
        ordered = [each for line in lines for each in (*line, line[-1]._replace(text="\n"))]
        self.text, self._numbers = "".join(each.text for each in ordered), [each.number for each in ordered]
        self.moved = {each.number: (each.left, each.right) for each in ordered if not each.text.isspace()}

    def _as_bullet(self, match: re.Match[str]) -> str:
        """An unreadable sign that begins a line, unless PDFium only broke the line before it."""
        place = match.start()
        if place > len("\r\n"):
            (x0, y0), (x1, y1), size = self.origin(place - 1), self.origin(place), self._size(place)
            if abs(y1 - y0) < size and abs(x1 - x0) < size:
                return match[0]
        return "•"

    def _place_accents(self) -> None:
        """Write Müller for M¨uller, if the accent stands over or under a letter next to it."""
        letters = list(self.text) if (accents := list(_ACCENT.finditer(self.text))) else []
        for place in (accent.start() for accent in accents):
            middle = sum(self.extent(place)[:2]) / 2
            for other in (place + 1, place - 1):
                if (letter := "".join(letters[other : other + 1])).isalpha() and letter not in _ACCENTS:
                    left, right, _ = self.extent(other)
                    if left < middle < right:
                        pair = letter.replace("ı", "i"), _ACCENTS[letters[place]]
                        letters[min(place, other)], letters[max(place, other)] = pair
                        break
        self.text = "".join(letters) or self.text

    def _part_numbers(self) -> None:
        """Write 10^23, for 1023 would be another number."""
        if marks := [each for number in _NUMBER.finditer(self.text) for each in self._marks(number)]:
            pieces: list[str] = []
            numbers: list[int] = []
            for (start, mark), (end, _) in pairwise([(0, ""), *marks, (len(self.text), "")]):
                pieces += (mark, self.text[start:end])
                numbers += (*[self._numbers[start]] * len(mark), *self._numbers[start:end])
            self.text, self._numbers = "".join(pieces), numbers

    def _marks(self, number: re.Match[str]) -> Iterator[tuple[int, str]]:
        """What to put before each character of a number that does not simply follow the one before."""
        text, (start, end) = self.text, number.span()
        start -= start > 0 and text[start - 1] in _SIGNS
        start -= start > 0 and not text[start - 1].isspace()
        if bytes(self._object(start)) == bytes(self._object(end - 1)):
            return
        for place, ((x0, y0), (x1, y1)) in enumerate(
            pairwise(map(self.origin, range(start, end))), start + 1
        ):
            sizes = (self._size(place - 1), self._size(place)) if abs(y1 - y0) > 0.3 else None
            if sizes and (shift := shift_between(Level(y0, sizes[0]), Level(y1, sizes[1]))):
                yield place, joint(text[place - 1], text[place : place + 8], shift, *sizes)
            elif x1 < x0 - 1 and text[place - 1 : place + 1].isdigit():  # one number is set over another
                yield place, " "


def joint(before: str, text: str, shift: int, size_before: float, size: float) -> str:
    """What parts a character from text that stands higher or lower."""
    if size > size_before / 0.9 or (shift < 0 and size > 0.9 * size_before):  # back on the line
        return " " if before.isalnum() and (text[0].isalnum() if shift < 0 else text[0].isdigit()) else ""
    return shift_mark(before, text.partition(" ")[0], is_raised=shift > 0)
