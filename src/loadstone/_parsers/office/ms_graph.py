"""The charts that Office embedded before 2007: Microsoft Graph objects, each with a datasheet (MS-OGRAPH)."""

import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from loadstone._parsers.compound import CompoundFile
from loadstone._parsers.office.model import Node, Omitted, Paragraph, Span
from loadstone._parsers.office.number_formats import BUILT_IN, formatted
from loadstone._parsers.office.series import Series, series_tables, unrounded

# The first record, with a version that no workbook has.
_SIGNATURE = b"\x09\x08\x10\x00\x80\x06"
_NUMBER, _LABEL, _IS_1904, _FORMAT = 0x0003, 0x0004, 0x0022, 0x041E
_TEXT, _TEXT_START, _TEXT_OWNER = 0x100D, 0x1025, 0x1027
_ROWS, _COLUMNS, _ORIENTATION = 0x1053, 0x1054, 0x1055
_OWNERS = {2: "Value axis: ", 3: "Category axis: ", 7: "Series axis: "}


def graph_chart(compound: CompoundFile) -> list[Node]:
    """Nothing for any other object."""
    if (stream := compound.read("Workbook")).startswith(_SIGNATURE):
        with suppress(ValueError, struct.error):
            records = list(_records(stream))
            return [*_titles(records), *_tables(records)]
    return []


def _records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        at += 4 + size
        yield kind, stream[at - size : at]


def _titles(records: Sequence[tuple[int, bytes]]) -> Iterator[Node]:
    text = ""
    for kind, data in records:
        if kind in (_TEXT_START, _TEXT):
            text = _string(data[3:]) if kind == _TEXT else ""
        elif kind == _TEXT_OWNER and text and data:
            yield Paragraph([Span(_OWNERS.get(data[0], "") + text)])


def _tables(records: Sequence[tuple[int, bytes]]) -> list[Node]:
    """The datasheet's first row and column name the series and the categories."""
    settings = dict(records)
    is_by_rows = settings.get(_ORIENTATION, b"").startswith(b"\1")
    lines: defaultdict[int, dict[int, str]] = defaultdict(dict)
    excluded: list[Node] = []
    rows, columns = (_bounds(settings.get(kind, b"")) for kind in (_ROWS, _COLUMNS))
    for row, column, text in _cells(records, settings):
        if _is_included(row, rows) and _is_included(column, columns):
            line, place = (row, column) if is_by_rows else (column, row)
            lines[line][place - 1] = text
        else:
            excluded.append(Paragraph([Span(text)]))
    corner, categories = lines[0].pop(-1, ""), [lines.pop(0)]
    series = [Series(points.pop(-1, ""), points, categories) for _, points in sorted(lines.items())]
    return [*series_tables(series, corner), Omitted("hidden", excluded)]


def _cells(
    records: Sequence[tuple[int, bytes]], settings: Mapping[int, bytes]
) -> Iterator[tuple[int, int, str]]:
    codes = BUILT_IN | {
        struct.unpack_from("<H", data)[0]: _string(data[4:]) for kind, data in records if kind == _FORMAT
    }
    is_1904 = any(settings.get(_IS_1904, b""))
    for kind, data in records:
        if kind == _NUMBER:
            row, column, code, number = struct.unpack_from("<HHxHd", data)
            yield row, column, formatted(number, unrounded(codes.get(code, "General")), is_1904=is_1904)
        elif kind == _LABEL:
            row, column = struct.unpack_from("<HH", data)
            yield row, column, _string(data[8:])


def _bounds(data: bytes) -> Sequence[int]:
    """Where each run of the rows or columns that the chart shows begins and ends."""
    return struct.unpack_from(f"<{len(data) // 2}H", data) or (0,)


def _is_included(index: int, bounds: Sequence[int]) -> bool:
    return bisect_right(bounds, index) % 2 == 1


def _string(data: bytes) -> str:
    """It ends its record, and a flag before it says whether its characters are wide."""
    return data[1:].decode("utf-16-le" if data.startswith(b"\1") else "latin-1", "replace")
