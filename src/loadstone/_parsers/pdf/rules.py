"""The level and upright lines that a page draws: strokes, thin bars, and the edges of shaded boxes."""

import ctypes
from itertools import pairwise
from typing import Any

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.model import Page, Rect, Rule
from loadstone._parsers.pdf.objects import Matrix, Point

# A page with more is a map or a plan.
_MAX_PATHS = 20_000
_MAX_SEGMENTS = 5_000
# In points: the thickest bar that is seen as a line, and the shortest line.
_THIN = 3.5
_WHITE = (255, 255, 255)


def read(paths: list[tuple[Any, Matrix]], page: Page) -> None:
    """Fill in the page's rules. Each path's matrix leads from its bounds to the upright page."""
    if len(paths) < _MAX_PATHS:
        tracer = _Tracer(page)
        for path, matrix in paths:
            tracer.trace(path, matrix)


def _box(points: list[Point]) -> Rect:
    xs, ys = zip(*points, strict=True)
    return Rect(min(xs), min(ys), max(xs), max(ys))


class _Tracer:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._shaded: list[tuple[Rect, tuple[int, ...]]] = []
        self._floats = [ctypes.c_float() for _ in range(4)]
        self._modes = ctypes.c_int(), ctypes.c_int()
        self._colour = [ctypes.c_uint() for _ in "rgba"]

    def trace(self, path: Any, matrix: Matrix) -> None:
        raw.FPDFPageObj_GetBounds(path, *self._floats)
        x0, y0, x1, y1 = (each.value for each in self._floats)
        bounds = _box([matrix.place((x0, y0)), matrix.place((x1, y1))])
        if min(bounds.width, bounds.height) <= _THIN:
            self._add_line(bounds)
        elif (segments := raw.FPDFPath_CountSegments(path)) <= _MAX_SEGMENTS:
            raw.FPDFPath_GetDrawMode(path, *self._modes)
            filled, stroked = (mode.value for mode in self._modes)
            outlines = self._outlines(path, segments, Matrix.of(path).then(matrix))
            sides = [_box([start, end]) for points in outlines for start, end in pairwise(points)]
            if not outlines or any(min(side.width, side.height) > _THIN for side in sides):
                self._page.drawings.append(bounds)
            elif stroked:
                for side in sides:
                    self._add_line(side)
            elif filled:
                for points in outlines:
                    self._add_shading(_box(points), path)

    def _outlines(self, path: Any, segments: int, matrix: Matrix) -> list[list[Point]]:
        """The corners of each part of a path, unless it has more curves than a box's round corners take."""
        outlines: list[list[Point]] = []
        x, y, *_ = self._floats
        curved = 0
        for index in range(segments):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            kind = raw.FPDFPathSegment_GetType(segment)
            if (curved := curved + (kind == raw.FPDF_SEGMENT_BEZIERTO)) > 12:
                return []
            if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
                outlines.append([])
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            outlines[-1].append(matrix.place((x.value, y.value)))
        return outlines

    def _add_line(self, bar: Rect) -> None:
        if bar.width > _THIN:
            self._page.across.append(Rule((bar.top + bar.bottom) / 2, bar.left, bar.right))
        elif bar.height > _THIN:
            self._page.down.append(Rule((bar.left + bar.right) / 2, bar.top, bar.bottom))

    def _add_shading(self, box: Rect, path: Any) -> None:
        if min(box.width, box.height) <= _THIN:
            self._add_line(box)
            return
        raw.FPDFPageObj_GetFillColor(path, *self._colour)
        *colour, opacity = (each.value for each in self._colour)
        # Word shades a cell, and then each of its lines again. Such edges don't show, nor do white on white.
        beneath = next((shade for other, shade in self._shaded[:-30:-1] if other.holds(box)), _WHITE)
        if opacity and beneath != tuple(colour):
            self._shaded.append((box, tuple(colour)))
            self._page.across += (Rule(y, box.left, box.right) for y in (box.top, box.bottom))
            self._page.down += (Rule(x, box.top, box.bottom) for x in (box.left, box.right))
