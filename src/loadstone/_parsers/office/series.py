"""A chart's series as tables, with a row for each category and a column for each series."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from loadstone._errors import Failed
from loadstone._parsers.office.model import Cell, Node, Paragraph, Span, Table

# Texts by their places along the axis, from 0. A gap has none.
Points: TypeAlias = Mapping[int, str]

# A small table may be as empty as it likes.
_MOST_CELLS, _MOST_CELLS_PER_POINT = 100_000, 100
_LONGEST_REPEATED = 300
_SECTION = re.compile(r'(?:"[^"]*+"?|[\\_*].|[^;])++')
_TEXT = r'(?:"[^"]*+"|\[[^]]*+\]|[\\_*].|[^"[\\_*0#?.])*+'
# A section of a format with one number in it, which a fraction or a time is not.
_NUMBER = re.compile(rf"\A({_TEXT}[0#?]++(?:,[0#?]++)*+)\.?([0#?]*+)(?=(?:[Ee][-+]0++)?{_TEXT}\.?\Z)")
_MORE_DECIMALS = "#" * 9


class Series(NamedTuple):
    name: str
    values: Points
    # Its categories or x values, outermost level first. An outer label holds until the next.
    categories: Sequence[Points] = ()
    # What else it says of its points, as in ("size", sizes).
    details: Sequence[tuple[str, Mapping[int, str | list[Node]]]] = ()


@lru_cache(maxsize=256)
def unrounded(code: str) -> str:
    """The same format, with its currency, unit or percent sign, but with room for more decimals."""
    return _SECTION.sub(lambda section: _NUMBER.sub(rf"\1.\2{_MORE_DECIMALS}", section[0]), code)


def series_tables(series: Sequence[Series], axis: str = "") -> list[Node]:
    """Series share a table only if they have the same categories. `axis` heads the categories' column."""
    groups: dict[object, list[Series]] = {}
    keys: dict[int, object] = {}  # categories that are shared are compared once
    for each in series:
        if id(each.categories) not in keys:
            keys[id(each.categories)] = frozenset(
                (depth, *point) for depth, level in enumerate(each.categories) for point in level.items()
            )
        groups.setdefault(keys[id(each.categories)], []).append(each)
    return [_table(group, axis) for group in groups.values()]


def _table(series: Sequence[Series], axis: str) -> Node:
    levels = [level for level in series[0].categories if level]
    columns = [column for each in series for column in _columns(each)]
    stored = [*levels, *(points for _, points in columns)]
    places = sorted({place for points in stored for place in points})
    if not places:
        return Paragraph([Span(f"Series: {', '.join(each.name for each in series)}")])
    if len(places) * len(stored) > _MOST_CELLS + _MOST_CELLS_PER_POINT * sum(map(len, stored)):
        detail = f"A chart's table would have over {_MOST_CELLS:,} cells, nearly all empty. Remove the chart."
        raise Failed("too-large", detail)
    rows: list[Sequence[str | list[Node]]] = [
        [*[""] * (len(levels) - 1), axis, *(name for name, _ in columns)]
    ]
    for place, labels in zip(places, _labels(levels, places), strict=True):
        rows.append([*labels, *(points.get(place, "") for _, points in columns)])
    return Table([list(map(_cell, row)) for row in rows], has_header=True)


def _cell(text: str | list[Node]) -> Cell:
    return Cell([Paragraph([Span(text)] if isinstance(text, str) else text)])


def _columns(series: Series) -> Iterator[tuple[str, Mapping[int, str | list[Node]]]]:
    yield series.name, series.values
    yield from ((f"{series.name} ({what})".strip(), points) for what, points in series.details if points)


def _labels(levels: Sequence[Points], places: Sequence[int]) -> Iterator[list[str]]:
    """Without categories, a chart numbers its points."""
    labels = [""] * len(levels)
    for place in places:
        is_new = False
        for depth, level in enumerate(levels):
            is_new |= level.get(place, labels[depth]) != labels[depth]
            if is_new or depth == len(levels) - 1 or len(labels[depth]) > _LONGEST_REPEATED:
                labels[depth] = level.get(place, "")
        yield labels.copy() or [str(place + 1)]
