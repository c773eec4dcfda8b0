"""A table in a PPT file is a group of rectangles, whose places give its grid."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from loadstone._parsers.office.merged_cells import without_covered
from loadstone._parsers.office.model import Cell, Table
from loadstone._parsers.office.slides.deck import Shape

_MOST_PLACES_PER_CELL = 20
# In the file's units, of which a point has eight. Edges that are nearer than this are one.
_NEAR = 4


def table(members: Sequence[Shape]) -> Table | None:
    """None if the shapes are too scattered to be one."""
    shapes = [each for each in members if each.content or min(each.box.width, each.box.height) > _NEAR]
    lefts, tops = _edges(each.box.left for each in shapes), _edges(each.box.top for each in shapes)
    if len(lefts) * len(tops) > _MOST_PLACES_PER_CELL * len(shapes):
        return None
    starting: dict[tuple[int, int], Cell] = {}
    for content, box, _ in shapes:
        top, bottom = (bisect_left(tops, edge - _NEAR) for edge in (box.top, box.top + box.height))
        left, right = (bisect_left(lefts, edge - _NEAR) for edge in (box.left, box.left + box.width))
        cell = starting.setdefault((top, left), Cell([], right - left, bottom - top))
        cell.content += content
    grid = ([starting.get((top, left), Cell()) for left in range(len(lefts))] for top in range(len(tops)))
    return Table(without_covered(grid))


def _edges(places: Iterable[float]) -> list[float]:
    edges: list[float] = []
    for place in sorted(places):
        if not edges or place - edges[-1] > _NEAR:
            edges.append(place)
    return edges
