"""What a page draws, and the views in which its places are measured."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.model import Rect
from loadstone._text.symbols import is_symbol_font

Point: TypeAlias = tuple[float, float]

# PDFium reads no text from an object that is narrower.
_NO_WIDTH = 0.01


class Matrix(NamedTuple):
    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    e: float = 0
    f: float = 0

    @classmethod
    def of(cls, drawn: Any) -> "Matrix":
        found = raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(drawn, found)
        return cls(found.a, found.b, found.c, found.d, found.e, found.f)

    def place(self, point: Point) -> Point:
        (x, y), (a, b, c, d, e, f) = point, self
        return a * x + c * y + e, b * x + d * y + f

    def rect(self, x0: float, y0: float, x1: float, y1: float) -> Rect:
        xs, ys = zip(*map(self.place, ((x0, y0), (x0, y1), (x1, y0), (x1, y1))), strict=True)
        return Rect(min(xs), min(ys), max(xs), max(ys))

    def then(self, outer: "Matrix") -> "Matrix":
        linear = outer._replace(e=0, f=0)
        return Matrix(*linear.place(self[:2]), *linear.place(self[2:4]), *outer.place(self[4:]))


# Each sets text upright that is turned anticlockwise by so many quarters.
_UPRIGHT = (Matrix(), Matrix(0, -1, 1, 0), Matrix(-1, 0, 0, -1), Matrix(0, 1, -1, 0))


def quarter_turns(a: float, b: float, font_size: float) -> int:
    """Of text whose matrix begins so."""
    return round(math.atan2(b * font_size, a * font_size) / (math.pi / 2)) % 4


class View:
    """A page as it is held to read some of its text. Places are measured from where the reading starts.

    So a page that is read from right to left is mirrored, and is laid out like any other.
    """

    def __init__(self, box: tuple[float, float, float, float], turns: int, is_mirrored: bool = False) -> None:
        self.turns, self.is_mirrored = turns, is_mirrored
        edges = _UPRIGHT[turns].rect(*box)
        self.width, self.height = edges.width, edges.height
        sign, start = (-1, edges.right) if is_mirrored else (1, -edges.left)
        # From the coordinates of objects that `Objects.upright` has turned, and from the file's own.
        self.from_upright = Matrix(sign, 0, 0, -1, start, edges.bottom)
        self.from_file = _UPRIGHT[turns].then(self.from_upright)

    def seen_from(self, other: "View") -> Matrix:
        """From this view's places to another's."""
        a, b, c, d, e, f = self.from_file
        return Matrix(e=-e, f=-f).then(Matrix(a, c, b, d)).then(other.from_file)


def bounds(drawn: Any) -> tuple[float, float, float, float]:
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    raw.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
    return left.value, bottom.value, right.value, top.value


class Objects:
    """A loaded page's objects, with those within forms. Changes to them last until the page is closed."""

    def __init__(self, source: Any, *, has_inactive: bool = False) -> None:
        self._has_inactive = has_inactive
        # By kind: those of the page or of one form, and the matrix that leads from there to the page.
        self._groups: dict[int, list[tuple[list[Any], Matrix]]] = defaultdict(list)
        self._outermost = self._gather(
            source.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, Matrix()
        )
        self.texts = [drawn for group, _ in self._groups[raw.FPDF_PAGEOBJ_TEXT] for drawn in group]
        fonts = defaultdict(list)
        for font, drawn in zip(map(raw.FPDFTextObj_GetFont, self.texts), self.texts, strict=True):
            fonts[bytes(font)].append(drawn)
        self._by_font = list(fonts.values())
        modes = (raw.FPDFTextObj_GetTextRenderMode(group[len(group) // 2]) for group in self._by_font)
        # Such as OCR leaves over a picture.
        self.has_unseen_text = raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes

    def _gather(self, parent: Any, count: Any, child: Any, matrix: Matrix) -> list[Any]:
        children = list(map(child, repeat(parent), range(count(parent))))
        children = list(filter(_is_active, children)) if self._has_inactive else children
        kinds = defaultdict(list)
        for kind, drawn in zip(map(raw.FPDFPageObj_GetType, children), children, strict=True):
            kinds[kind].append(drawn)
        for kind, group in kinds.items():
            self._groups[kind].append((group, matrix))
        for form in kinds[raw.FPDF_PAGEOBJ_FORM]:
            inner = Matrix.of(form).then(matrix)
            self._gather(form, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inner)
        return kinds[raw.FPDF_PAGEOBJ_TEXT] + kinds[raw.FPDF_PAGEOBJ_FORM]

    def of_kind(self, kind: int, outer: Matrix = _UPRIGHT[0]) -> Iterator[tuple[Any, Matrix]]:
        """Each with the matrix that leads from its bounds to the page, and on by `outer`."""
        for group, matrix in self._groups[kind]:
            yield from zip(group, repeat(matrix.then(outer)))

    def in_symbol_fonts(self) -> Iterator[Any]:
        name = ctypes.create_string_buffer(256)
        for group in self._by_font:
            raw.FPDFFont_GetBaseFontName(raw.FPDFTextObj_GetFont(group[0]), name, len(name))
            if is_symbol_font(name.value.decode("latin-1").partition(",")[0]):
                yield from group

    def widen_blank_text(self) -> None:
        """PDFium drops a letter that stands alone if its font has no shape for it, as a missing font hasn't.

        But the line with which a letter is outlined counts towards its width.
        """
        for group in self._by_font:
            samples = group[:: len(group) // 5 + 1]
            if not raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(group[0])) or all(
                map(_is_blank, samples)
            ):
                for drawn in filter(_is_blank, group):
                    _, _, c, d, _, _ = Matrix.of(drawn)
                    raw.FPDFTextObj_SetTextRenderMode(drawn, raw.FPDF_TEXTRENDERMODE_STROKE)
                    raw.FPDFPageObj_SetStrokeWidth(drawn, 0.45 * abs(_font_size(drawn)) * math.hypot(c, d))
                    raw.FPDFPageObj_Transform(drawn, *Matrix())

    def by_direction(self) -> dict[int, list[Any]]:
        """The text objects, by their quarter turns."""
        directions = defaultdict(list)
        for drawn, outer in self.of_kind(raw.FPDF_PAGEOBJ_TEXT):
            own = Matrix.of(drawn)
            a, b = outer.a * own.a + outer.c * own.b, outer.b * own.a + outer.d * own.b
            directions[quarter_turns(a, b, _font_size(drawn))].append(drawn)
        return directions

    @contextmanager
    def upright(self, texts: list[Any], turns: int) -> Iterator[None]:
        """While this lasts the page has only these texts, and they are level, as PDFium needs them to be."""
        self.show_only(texts)
        self._turn(turns)
        yield
        self._turn(-turns)

    def show_only(self, texts: list[Any]) -> None:
        for group, is_active in ((self.texts, False), (texts, True)):
            for drawn in group:
                raw.FPDFPageObj_SetIsActive(drawn, is_active)

    def _turn(self, turns: int) -> None:
        for drawn in self._outermost if turns else ():
            raw.FPDFPageObj_Transform(drawn, *_UPRIGHT[turns])


def _is_active(drawn: Any) -> bool:
    raw.FPDFPageObj_GetIsActive(drawn, is_active := ctypes.c_int())
    return bool(is_active.value)


def _is_blank(drawn: Any) -> bool:
    left, bottom, right, top = bounds(drawn)
    return min(right - left, top - bottom) < _NO_WIDTH


def _font_size(drawn: Any) -> float:
    raw.FPDFTextObj_GetFontSize(drawn, size := ctypes.c_float())
    return size.value
