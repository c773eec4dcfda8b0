"""Tell a tick from a cross by its outline, for icons that have neither a label nor a name."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from turbohtml import Element

from loadstone._regex import lazy_regex

TICK, CROSS = "✓", "✗"

# Points are complex numbers. A stroke is the points that it passes through.
_Stroke = list[complex]

# Each mark's strokes in a unit square, and the least and greatest ratio of its width to its height.
_MARKS = {
    TICK: ([(0.55j, 0.35 + 1j), (0.35 + 1j, 1 + 0j)], 0.85, 1.8),
    CROSS: ([(0j, 1 + 1j), (1j, 1 + 0j)], 0.85, 1.18),
}
_TOLERANCE = 0.21
_COMMAND = lazy_regex(r"([MLHVCSQTAZ])([^MLHVCSQTAZ]*)", re.IGNORECASE)
_NUMBER = r"[\s,]*+([-+]?(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d)?+)"
# An arc's two flags need nothing between them.
_ARGUMENTS = {
    **{
        name: lazy_regex(_NUMBER * count)
        for name, count in zip("MLHVCSQT", (2, 2, 1, 1, 6, 4, 4, 2), strict=True)
    },
    "A": lazy_regex(_NUMBER * 3 + r"[\s,]*+[01]" * 2 + _NUMBER * 2),
}
# More path data, or more points, draw something else.
_MAX_PATH = 2500
_MAX_POINTS = 80


def shape_of(icon: Element) -> str:
    """The mark that an SVG draws, alone or within a ring or box, or ""."""
    parts = []
    for part in icon.iter_elements(("path", "polyline", "polygon", "line")):
        ends = " ".join(part.attr(name) or "0" for name in ("x1", "y1", "x2", "y2"))
        parts.append(f"M0 0{data}" if (data := part.attr("d")) else f"M{part.attr('points') or ends}")
    path = "".join(parts)
    return _mark_within(path) if len(path) <= _MAX_PATH else ""


# A table draws the same few icons in every row.
@lru_cache(maxsize=128)
def _mark_within(path: str) -> str:
    strokes = sorted((stroke for stroke in _strokes(path) if len(set(stroke)) > 1), key=_size)
    if sum(map(len, strokes)) > _MAX_POINTS:
        return ""
    for frames in range(min(4, len(strokes))):
        inner, outer = strokes[: len(strokes) - frames], strokes[len(strokes) - frames :]
        if outer and _size(outer[0]) < 1.2 * _size(inner[-1]):
            break
        if mark := _mark(inner):
            return mark if not outer or _is_centred(inner, outer[-1]) else ""
    return ""


def _strokes(path: str) -> Iterator[_Stroke]:
    """Curves count as straight lines."""
    stroke = [0j]
    for letter, arguments in _COMMAND.findall(path):
        name, at = letter.upper(), 0
        if name == "Z":
            stroke.append(stroke[0])
        while name != "Z" and (match := _ARGUMENTS[name].match(arguments, at)):
            point = _end(letter, [float(number) for number in match.groups()], stroke[-1])
            if name == "M" and not at:
                yield stroke
                stroke = []
            stroke.append(point)
            at = match.end()
    yield stroke


def _end(letter: str, numbers: list[float], start: complex) -> complex:
    origin = start if letter.islower() else 0j
    if letter in "Hh":
        return complex(origin.real + numbers[0], start.imag)
    if letter in "Vv":
        return complex(start.real, origin.imag + numbers[0])
    return origin + complex(*numbers[-2:])


def _bounds(points: _Stroke) -> tuple[complex, complex]:
    """The top left corner, and the width and height."""
    across, down = [point.real for point in points], [point.imag for point in points]
    corner = complex(min(across), min(down))
    return corner, complex(max(across), max(down)) - corner


def _size(stroke: _Stroke) -> float:
    extent = _bounds(stroke)[1]
    return max(extent.real, extent.imag)


def _is_centred(strokes: list[_Stroke], frame: _Stroke) -> bool:
    corner, extent = _bounds([point for stroke in strokes for point in stroke])
    frame_corner, frame_extent = _bounds(frame)
    return abs(corner + extent / 2 - frame_corner - frame_extent / 2) < 0.15 * _size(frame)


def _mark(strokes: list[_Stroke]) -> str:
    corner, extent = _bounds([point for stroke in strokes for point in stroke])
    for mark, (lines, narrowest, widest) in _MARKS.items():
        if 0 < narrowest * extent.imag <= extent.real <= widest * extent.imag:
            unit = [
                [complex((at - corner).real / extent.real, (at - corner).imag / extent.imag) for at in stroke]
                for stroke in strokes
            ]
            if _traces(unit, lines) and (mark == TICK or _is_even(unit)):
                return mark
    return ""


def _along(start: complex, end: complex) -> _Stroke:
    return [start + (end - start) * step / 4 for step in range(5)]


def _traces(strokes: list[_Stroke], lines: list[tuple[complex, complex]]) -> bool:
    """Whether the strokes keep to the lines and cover them, each by way of the place where those meet."""
    drawn = [[point for ends in pairwise(stroke) for point in _along(*ends)] for stroke in strokes]
    points = [point for stroke in drawn for point in stroke]
    return (
        all(any(_distance(point, *line) < _TOLERANCE for line in lines) for point in points)
        and all(_is_near(place, points, _TOLERANCE) for line in lines for place in _along(*line))
        and all(
            any(all(_distance(point, *line) < _TOLERANCE for line in lines) for point in stroke)
            for stroke in drawn
        )
    )


def _is_even(strokes: list[_Stroke]) -> bool:
    """Whether a drawing is its own mirror image, as scissors and crossed tools are not."""
    points = [point for stroke in strokes for point in stroke]
    images = (image for at in points for image in (1 - at.conjugate(), complex(at.imag, at.real)))
    return all(_is_near(image, points, 0.6 * _TOLERANCE) for image in images)


def _is_near(place: complex, points: _Stroke, reach: float) -> bool:
    return any(abs(point - place) < reach for point in points)


def _distance(point: complex, start: complex, end: complex) -> float:
    along = min(1.0, max(0.0, ((point - start) / (end - start)).real))
    return abs(point - start - along * (end - start))
