"""The level and upright lines that a page draws: strokes, thin bars, and the edges of shaded boxes."""

import ctypes
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import Any, TypeAlias

import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.model import Page, Rect, Rule

_Point: TypeAlias = tuple[float, float]
_Place: TypeAlias = Callable[[_Point], _Point]

# A page with more is a map or a plan.
_MAX_PATHS = 20_000
_MAX_SEGMENTS = 5_000
_MAX_DEPTH = 8
# In points: the thickest bar that is seen as a line, and the shortest line.
_THIN = 3.5
_WHITE = (255, 255, 255)


def read(source: Any, page: Page, place: _Place) -> None:
    """Fill in the page's rules. `place` leads from the file's coordinates to the upright page's."""
    paths = list(
        islice(_paths(source.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, place), _MAX_PATHS)
    )
    if len(paths) < _MAX_PATHS:
        tracer = _Tracer(page)
        for path in paths:
            tracer.trace(*path)


def _paths(
    parent: Any, count: Any, child: Any, place: _Place, depth: int = 0
) -> Iterator[tuple[Any, _Place]]:
    for index in range(count(parent)):
        drawn = child(parent, index)
        kind = raw.FPDFPageObj_GetType(drawn)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield drawn, place
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            inner = _within(drawn, place)
            yield from _paths(
                drawn, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, inner, depth + 1
            )


def _within(drawn: Any, place: _Place) -> _Place:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f
    return lambda point: place((a * point[0] + c * point[1] + e, b * point[0] + d * point[1] + f))


def _box(points: list[_Point]) -> Rect:
    xs, ys = zip(*points, strict=True)
    return Rect(min(xs), min(ys), max(xs), max(ys))


class _Tracer:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._shaded: list[tuple[Rect, tuple[int, ...]]] = []
        self._floats = [ctypes.c_float() for _ in range(4)]
        self._modes = ctypes.c_int(), ctypes.c_int()
        self._colour = [ctypes.c_uint() for _ in "rgba"]

    def trace(self, path: Any, place: _Place) -> None:
        raw.FPDFPageObj_GetBounds(path, *self._floats)
        x0, y0, x1, y1 = (each.value for each in self._floats)
        bounds = _box([place((x0, y0)), place((x1, y1))])
        if min(bounds.width, bounds.height) <= _THIN:
            self._add_line(bounds)
        elif (segments := raw.FPDFPath_CountSegments(path)) <= _MAX_SEGMENTS:
            raw.FPDFPath_GetDrawMode(path, *self._modes)
            filled, stroked = (mode.value for mode in self._modes)
            outlines = self._outlines(path, segments, _within(path, place))
            sides = [_box([start, end]) for points in outlines for start, end in pairwise(points)]
            if not outlines or any(min(side.width, side.height) > _THIN for side in sides):
                self._page.drawings.append(bounds)
            elif stroked:
                for side in sides:
                    self._add_line(side)
            elif filled:
                for points in outlines:
                    self._add_shading(_box(points), path)

    def _outlines(self, path: Any, segments: int, place: _Place) -> list[list[_Point]]:
        """The corners of each part of a path, unless it has more curves than a box's round corners take."""
        outlines: list[list[_Point]] = []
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
            outlines[-1].append(place((x.value, y.value)))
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
            self._page.across += (Rule(y, box.left, box.right, shading=True) for y in (box.top, box.bottom))
            self._page.down += (Rule(x, box.top, box.bottom, shading=True) for x in (box.left, box.right))
