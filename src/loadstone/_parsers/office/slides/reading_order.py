"""The order in which to read the shapes on a slide, which are stored from the back to the front."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

# Boxes are drawn larger than their text, and neighbours often overlap by this much of their size.
_SLACK = 0.15
# More shapes than this are a map or a diagram, and are simply read downwards.
_MOST_SHAPES = 120


class Bounds(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def turned(box: Bounds, radians: float) -> Bounds:
    """The bounds of a box that is turned about its middle."""
    cosine, sine = abs(math.cos(radians)), abs(math.sin(radians))
    width, height = box.width * cosine + box.height * sine, box.width * sine + box.height * cosine
    return Bounds(box.left + (box.width - width) / 2, box.top + (box.height - height) / 2, width, height)


class _Placed(NamedTuple):
    down: tuple[float, float]
    across: tuple[float, float]
    number: int


def reading_order(boxes: Sequence[Bounds]) -> list[int]:
    """The boxes' numbers, by rows from the top and by columns from the left."""
    placed = [
        _Placed(_core(box.top, box.height), _core(box.left, box.width), number)
        for number, box in enumerate(boxes)
    ]
    return [each.number for each in (sorted(placed) if len(placed) > _MOST_SHAPES else _ordered(placed))]


def _core(start: float, size: float) -> tuple[float, float]:
    return start + size * _SLACK, start + size * (1 - _SLACK)


def _ordered(shapes: list[_Placed]) -> Iterator[_Placed]:
    for block in _blocks(shapes):
        # A grid may be lists side by side or labels with their values. Its author made it in the right order.
        cuts = [pieces for pieces in (_rows(block), _columns(block)) if len(pieces) > 1]
        if cuts:
            yield from (shape for piece in min(cuts, key=_jumps) for shape in _ordered(piece))
        else:
            yield from sorted(block, key=lambda shape: (shape.down[0], shape.number))


def _blocks(shapes: list[_Placed]) -> list[list[_Placed]]:
    """The rows, of which those that line up in columns are joined."""
    blocks: list[list[_Placed]] = []
    for row in _rows(shapes):
        if blocks and len(_columns(blocks[-1])) > 1 and len(_columns(blocks[-1] + row)) > 1:
            blocks[-1] += row
        else:
            blocks.append(row)
    return blocks


def _rows(shapes: list[_Placed]) -> list[list[_Placed]]:
    return _cut([(shape.down, shape) for shape in shapes])


def _columns(shapes: list[_Placed]) -> list[list[_Placed]]:
    return _cut([(shape.across, shape) for shape in shapes])


def _cut(extents: list[tuple[tuple[float, float], _Placed]]) -> list[list[_Placed]]:
    """At each gap that no shape bridges."""
    pieces: list[list[_Placed]] = []
    reach = float("-inf")
    for (start, end), shape in sorted(extents):
        if start > reach:
            pieces.append([])
        pieces[-1].append(shape)
        reach = max(reach, end)
    return pieces


def _jumps(pieces: list[list[_Placed]]) -> int:
    """How often the stored order comes back to a piece that it has left."""
    stored = sorted((shape.number, index) for index, piece in enumerate(pieces) for shape in piece)
    return sum(one != other for (_, one), (_, other) in pairwise(stored)) - len(pieces)
