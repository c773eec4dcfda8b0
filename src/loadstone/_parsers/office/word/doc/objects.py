"""A DOC file's pictures, shapes and form fields."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from loadstone._parsers.office import officeart
from loadstone._parsers.office.model import Node, Paragraph, Picture, Span
from loadstone._parsers.office.officeart import PictureStore, Record, ShapeProperties, record_at, records
from loadstone._parsers.office.word.doc.binary import Fib, WordBinary
from loadstone._parsers.office.word.doc.definitions import counted_text
from loadstone._parsers.office.word.doc.sprms import number, signed
from loadstone._parsers.office.word.legacy import TWIPS_IN_POINT, form_value

_SHAPE, _NAMED_SHAPE = 0x64, 0x66
_OBJECT = 0x10B
_FORM_FIELD = b"\xff" * 4


class DocShape(NamedTuple):
    identity: int
    is_hidden: bool
    lettering: list[Node]
    picture: Picture | None
    # Its number in the object pool, or 0.
    object: int


def _body(data: bytes, at: int) -> memoryview:
    """What follows the header of a picture or a field's data."""
    return memoryview(data)[at + number(data, at + 4) : at + number(data, at, 4)]


def inline_picture(data: bytes, at: int) -> tuple[Picture, list[Node]]:
    """With the text of the WordArt that it may be."""
    width, height = (
        signed(number(data, at + side)) * number(data, at + side + 4) / 1000 / TWIPS_IN_POINT
        for side in (28, 30)
    )
    body, kind = _body(data, at), number(data, at + 6)
    if kind not in (_SHAPE, _NAMED_SHAPE):
        return Picture(body.tobytes, (width, height)), []
    found = records(body, 1 + body[0] if kind == _NAMED_SHAPE and body else 0)
    properties = ShapeProperties(next(found, Record()))
    read = partial(officeart.image_of, next(found, Record()))
    return Picture(read, (width, height), properties.description), _lettering(properties)


def _lettering(properties: ShapeProperties) -> list[Node]:
    return [Paragraph([Span(properties.word_art)])] if properties.word_art else []


def anchored_shapes(binary: WordBinary) -> dict[int, list[DocShape]]:
    """By the position of each anchor, its shape or the members of its group."""
    table = binary.table(Fib.DRAWINGS)
    head = record_at(table, 0)
    store, at, tops = PictureStore(head, binary.stream), 8 + len(head.data), {}
    while (drawing := record_at(table, at + 1)).kind == officeart.DRAWING:  # a byte says whose it is
        at += 9 + len(drawing.data)
        for top in drawing.first(officeart.GROUP).all(officeart.SHAPE, officeart.GROUP):
            own = top if top.kind == officeart.SHAPE else top.first(officeart.SHAPE)
            tops[own.first(officeart.SHAPE_ID).number()] = top
    shapes = {}
    for anchors, story in ((Fib.ANCHORS, "main"), (Fib.HEADER_ANCHORS, "headers")):
        for stretch, entry in binary.entries(anchors, 26, story):
            left, top_edge, right, bottom = (
                signed(number(entry, 4 * n)) / TWIPS_IN_POINT for n in range(1, 5)
            )
            top = tops.pop(number(entry, 0, 4), Record())
            shapes[stretch.start] = list(
                _members(top, store, (right - left, bottom - top_edge), is_hidden=False)
            )
    return shapes


def _members(
    record: Record, store: PictureStore, size: tuple[float, float] | None, *, is_hidden: bool
) -> Iterator[DocShape]:
    if record.kind == officeart.GROUP:
        is_hidden |= ShapeProperties(record.first(officeart.SHAPE)).is_hidden
        for member in record.all(officeart.SHAPE, officeart.GROUP):
            yield from _members(member, store, None, is_hidden=is_hidden)
    else:
        own = ShapeProperties(record)
        yield DocShape(
            record.first(officeart.SHAPE_ID).number(),
            is_hidden or own.is_hidden,
            _lettering(own),
            Picture(partial(store.read, own.picture), size, own.description) if own.picture else None,
            own.numbers.get(_OBJECT, 0),
        )


def form_text(data: bytes, at: int) -> str:
    """The tick or the choice in a field's data, if it is a form field's."""
    if (body := _body(data, at))[:4] != _FORM_FIELD:
        return ""
    stored = bytes(body[:0x10000])
    at = counted_text(stored, 10)[1] + 2  # past its name
    default, at = number(stored, at), at + 2
    for _ in range(5):  # its format, its two help texts and its two macros
        at = counted_text(stored, at)[1] + 2
    choices: list[str] = []
    count, at = number(stored, at + 2), at + 6
    while len(choices) < count and at < len(stored):
        choice, at = counted_text(stored, at)
        choices.append(choice)
    return form_value(number(stored, 4) & 0x3, number(stored, 4) >> 2 & 0x1F, default, choices)
