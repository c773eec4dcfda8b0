"""What lies over the cells of an XLS sheet: notes, shapes, pictures, controls, charts' titles and files."""

import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from loadstone._parsers.office import officeart
from loadstone._parsers.office.model import (
    TICKED,
    UNTICKED,
    Embedded,
    Look,
    Node,
    Omitted,
    Paragraph,
    Picture,
    Span,
)
from loadstone._parsers.office.officeart import PictureStore, Record, ShapeProperties
from loadstone._parsers.office.sheets.biff import PAIR, BiffCursor, Pieces
from loadstone._parsers.office.sheets.binary import in_runs
from loadstone._parsers.office.sheets.sheet import MOST_COLUMNS, Rich, Sheet, spans_of

_NOTE, _OBJECT, _DRAWING, _TEXT, _CHART_TEXT = 0x1C, 0x5D, 0xEC, 0x1B6, 0x100D
KINDS = frozenset({_NOTE, _OBJECT, _DRAWING, _TEXT, _CHART_TEXT})
# Kinds of object, and the parts of an object's record.
_TICKS, _COMMENT = (0x0B, 0x0C), 0x19
_SOURCE, _STATE = 0x09, 0x12
_MORE_OF_NOTE = 0xFFFF
_ROW_PARTS = 256


@dataclass
class _Object:
    kind: int
    # The parts of its record, by their kinds.
    parts: dict[int, bytes]
    # How much of the drawing came before it.
    offset: int
    text: Rich = Rich([])  # noqa: RUF009 - a tuple


class SheetObjects:
    """Gathers the records of one sheet or chart. `storage` gives an embedded object by its name."""

    def __init__(
        self, looks: Mapping[int, Look], codec: str, pictures: PictureStore, storage: Callable[[str], bytes]
    ) -> None:
        self._looks, self._codec, self._pictures, self._storage = looks, codec, pictures, storage
        self._drawing = bytearray()
        self._objects: list[_Object] = []
        self._by_id: dict[int, _Object] = {}
        self._notes: list[tuple[int, int, str, Rich]] = []
        self._titles: dict[str, None] = {}

    def add(self, kind: int, pieces: Pieces) -> None:
        body = pieces[0]
        if kind == _DRAWING:
            self._drawing += b"".join(pieces)
        elif kind == _CHART_TEXT:
            self._titles[BiffCursor(pieces, 2, self._codec).text(1)] = None
        elif kind == _NOTE:
            self._add_note(pieces)
        elif kind == _OBJECT and not self._codec:
            sort, key = PAIR.unpack_from(body, 4)
            self._objects.append(_Object(sort, dict(_parts(body)), len(self._drawing)))
            self._by_id[key] = self._objects[-1]
            self._drawing += b"".join(pieces[1:])  # a long drawing goes on in records that continue others
        elif kind == _TEXT and self._objects:
            count, size = PAIR.unpack_from(body, 10)
            cursor = BiffCursor([b"", *pieces[1:]])
            text, starts = cursor.characters(count), cursor.take(size // 8 * 8 if count else 0)
            self._objects[-1].text = in_runs(text, struct.iter_unpack("<HH4x", starts), self._looks)
            self._drawing += cursor.take(sum(map(len, pieces)))

    def _add_note(self, pieces: Pieces) -> None:
        row, column = PAIR.unpack_from(pieces[0])
        if not self._codec:
            if owner := self._by_id.get(PAIR.unpack_from(pieces[0], 4)[1]):
                self._notes.append((row, column, BiffCursor(pieces, 8).text(), owner.text))
            return
        if row == _MORE_OF_NOTE and self._notes:
            row, column, *_ = self._notes[-1]
        self._notes.append((row, column, "", Rich([(BiffCursor(pieces, 4, self._codec).text(), None)])))

    def finish(self, sheet: Sheet) -> None:
        for row, column, author, text in self._notes:
            sheet.add_note(row, column % MOST_COLUMNS, author, text)
        sheet.objects += [Paragraph([Span(title)]) for title in self._titles]
        shapes = dict(_shapes(bytes(self._drawing)))
        for each in self._objects:
            if each.kind != _COMMENT:
                self._place(each, shapes.get(each.offset, Record()), sheet)

    def _place(self, each: _Object, shape: Record, sheet: Sheet) -> None:
        properties, spans = ShapeProperties(shape), spans_of(each.text)
        anchor = shape.first(officeart.CLIENT_ANCHOR)
        if each.kind in _TICKS:
            tick = TICKED if each.parts.get(_STATE, b"").startswith(b"\1") else UNTICKED
            spans = [Span(f"{tick} "), *spans]
        if each.kind in _TICKS and len(anchor.data) >= 18 and not properties.is_hidden:
            left, top, above, bottom, below = struct.unpack_from("<2xH2xHH4xHH", anchor.data)
            middle = (top + bottom + (above + below) / _ROW_PARTS) / 2
            sheet.controls.append(
                (int(middle), left % MOST_COLUMNS, " ".join("".join(span.text for span in spans).split()))
            )
            return
        content: list[Node] = [Paragraph([*spans]), Paragraph([Span(properties.word_art)])]
        picture = Picture(partial(self._pictures.read, properties.picture), None, properties.description)
        source = each.parts.get(_SOURCE, b"")
        at = 2 + int.from_bytes(source[:2], "little")
        name = f"MBD{int.from_bytes(source[at : at + 4], 'little'):08X}"
        if source and (data := self._storage(name)):
            content.append(Embedded(name, data, picture))
        else:
            content.append(picture if properties.picture else Paragraph([Span(properties.description)]))
        sheet.objects += [Omitted("hidden", content)] if properties.is_hidden else content


def _parts(body: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 4 <= len(body):
        kind, size = PAIR.unpack_from(body, at)
        at += 4 + size
        yield kind, body[at - size : at]


def _shapes(drawing: bytes) -> Iterator[tuple[int, Record]]:
    """Each shape, by where its client's data ends, which is where its object's record stood."""
    at, shape = 0, Record()
    while (record := officeart.record_at(drawing, at)).kind:
        shape = record if record.kind == officeart.SHAPE else shape
        at += 8 + (0 if record.is_container else len(record.data))
        if record.kind == officeart.CLIENT_DATA:
            yield at, shape
