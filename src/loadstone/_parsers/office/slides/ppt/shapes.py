"""The shapes that are drawn on a slide, a master or a page of notes of a PPT file."""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from loadstone._parsers.office import officeart as art
from loadstone._parsers.office.model import Embedded, Node, Omitted, Paragraph, Picture, Span
from loadstone._parsers.office.officeart import PictureStore, Record, ShapeProperties, records
from loadstone._parsers.office.slides.deck import (
    NOWHERE,
    Role,
    Shape,
    grouped,
    hidden,
    link_text,
    with_description,
)
from loadstone._parsers.office.slides.ppt import text
from loadstone._parsers.office.slides.ppt.formatting import Fields
from loadstone._parsers.office.slides.ppt.streams import extension
from loadstone._parsers.office.slides.ppt.tables import table
from loadstone._parsers.office.slides.reading_order import Bounds

NUMBERING = 0x0FAC
# Kinds of placeholder.
DATE, FOOTER = 7, 9

_DRAWING, _OUTLINE_REFERENCE, _OBJECT_REFERENCE = 0x040C, 0x0F9E, 0x0BC1
# PowerPoint 2007 marks a slide's own footers, and its new kinds of placeholder, with atoms of their own.
_PLACEHOLDER, _LATER_PLACEHOLDERS = 0x0BC3, (0x0420, 0x0BDD)
_MARGINS: dict[int, Role] = {DATE: "footer", 8: "footer", FOOTER: "footer", 10: "header"}
_TABLE_FLAGS, _IS_DELETED = 0x39F, 8
_UNITS_IN_POINT = 8


@dataclass
class Drawing:
    """Reads the shapes of one page."""

    resources: text.Resources
    pictures: PictureStore
    # An object's compound file, by its number.
    embedded: Callable[[int], bytes]
    # Its master's styles, by type of text.
    styles: Mapping[int, Sequence[Fields]] = field(default_factory=dict)
    # Its placeholders' texts, which are stored apart from it, with their numbering.
    outline: dict[int, tuple[Sequence[Record], Record]] = field(default_factory=dict)
    # A master's placeholders hold only prompts, but for these kinds. None on any other page.
    shown_placeholders: Sequence[int] | None = None

    def shapes(self, page: Record) -> list[Shape]:
        drawing = page.first(_DRAWING, art.DRAWING)
        _, *members = [*drawing.first(art.GROUP).all(art.SHAPE, art.GROUP)] or [Record()]
        background = drawing.all(art.SHAPE)
        return list(self._members([*members, *background], 1 / _UNITS_IN_POINT))

    def _members(self, members: Sequence[Record], scale: float) -> Iterator[Shape]:
        for member in members:
            # A group's first shape stands for the group.
            own = member.first(art.SHAPE) if member.kind == art.GROUP else member
            properties = ShapeProperties(own)
            shape = (
                self._shape(own, properties, scale)
                if own is member
                else self._group(member, properties, scale)
            )
            if own.first(art.SHAPE_ID).number(4) & _IS_DELETED:
                yield Shape([Omitted("deleted", shape.content)])
            else:
                yield hidden(shape) if properties.is_hidden else shape

    def _group(self, group: Record, properties: ShapeProperties, scale: float) -> Shape:
        own, *members = [*group.all(art.SHAPE, art.GROUP)] or [Record()]
        box, inner = _box(own), _rectangle(own.first(art.GROUP_SPACE))
        if inner.width + inner.height > 0:  # its members are measured in units of its own
            scale *= (box.width + box.height) / (inner.width + inner.height)
        shapes = list(self._members(members, scale))
        grid = table(shapes) if properties.numbers.get(_TABLE_FLAGS, 0) & 1 else None
        content: list[Node] = [grid] if grid else grouped(shapes, box).content
        return Shape(with_description(content, properties.description), box)

    def _shape(self, shape: Record, properties: ShapeProperties, scale: float) -> Shape:
        box, client = _box(shape), shape.first(art.CLIENT_DATA)
        later = next(client.all(*_LATER_PLACEHOLDERS), Record())
        placeholder = client.first(_PLACEHOLDER).number(4, 1) or later.number(0, 1)
        atoms, numbering = self._text(shape.first(art.CLIENT_TEXT))
        words = text.ShapeText(atoms, self.resources)
        is_prompt = placeholder or words.type != text.OTHER
        if self.shown_placeholders is not None and is_prompt and placeholder not in self.shown_placeholders:
            return Shape([])
        numbering = numbering if numbering.kind else extension(client, 9).first(NUMBERING)
        content: list[Node] = [*words.paragraphs(self.styles.get(words.type, ()), numbering)] if atoms else []
        if properties.word_art:
            content.append(Paragraph([Span(properties.word_art)]))
        link_text(content, self.resources.address(client.first(text.CLICK)))
        size = None if box is NOWHERE else (box.width * scale, box.height * scale)
        picture = (
            Picture(partial(self.pictures.read, properties.picture), size) if properties.picture else None
        )
        if (key := client.first(_OBJECT_REFERENCE).number()) and (data := self.embedded(key)):
            content.append(Embedded(f"object{key}", data, picture))
        elif picture:
            content.append(picture)
        is_title = words.type in (text.TITLE, text.CENTRED_TITLE)
        role = _MARGINS.get(placeholder, "title" if is_title else "")
        # PowerPoint describes a placeholder of text by its prompt.
        return Shape(
            with_description(content, "" if placeholder and atoms else properties.description), box, role
        )

    def _text(self, text_box: Record) -> tuple[Sequence[Record], Record]:
        reference = text_box.first(_OUTLINE_REFERENCE)
        if reference.kind and reference.number() in self.outline:
            return self.outline.pop(reference.number())
        return list(records(text_box.data)), Record()


def _box(shape: Record) -> Bounds:
    anchor = next(shape.all(art.CHILD_ANCHOR, art.CLIENT_ANCHOR), Record())
    if len(anchor.data) != 8:
        return _rectangle(anchor)
    top, left, right, bottom = struct.unpack("<4h", anchor.data)
    return Bounds(left, top, right - left, bottom - top)


def _rectangle(record: Record) -> Bounds:
    if len(record.data) != 16:
        return NOWHERE
    left, top, right, bottom = struct.unpack("<4i", record.data)
    return Bounds(left, top, right - left, bottom - top)
