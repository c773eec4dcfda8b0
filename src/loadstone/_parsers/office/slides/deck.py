"""What PPTX, PPT and ODP files share: a slide's shapes, and how they become a part."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import (
    Node,
    Omitted,
    Paragraph,
    Picture,
    Remark,
    Span,
    Table,
    plain_text,
)
from loadstone._parsers.office.properties import properties
from loadstone._parsers.office.slides.reading_order import Bounds, reading_order
from loadstone._parsers.office.writer import Writer

Role: TypeAlias = Literal["", "title", "header", "footer"]

# Where a shape is read that does not say where it is.
NOWHERE = Bounds(0, 1e18, 0, 0)
# The share of a slide's height, at the top and at the bottom, in which a template's text is a margin.
_MARGIN = 0.2
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Shape(NamedTuple):
    content: list[Node]
    box: Bounds = NOWHERE
    role: Role = ""


class Slide(NamedTuple):
    shapes: Sequence[Shape] = ()
    # What its layout and its master draw on it, by their names.
    templates: Mapping[str, Sequence[Shape]] = {}
    notes: Sequence[Shape] = ()
    comments: Sequence[Node] = ()
    is_hidden: bool = False
    passages: Sequence[Passage] = ()


class Deck:
    """Writes the slides of a file. A footer or a template's text is kept where it first shows."""

    def __init__(self, file: File, slides: Iterable[Slide]) -> None:
        self._file, self._writer = file, Writer(file)
        self._lines: set[str] = set()
        self._templates: set[str] = set()
        self._texts = [self._writer.write(self._content(slide), slide.passages) for slide in slides]
        self.has_text = any(self._texts)

    def parts(self, data: bytes) -> Iterator[Part]:
        self._writer.refuse_mere_pictures()
        metadata = properties(self._file, data) | {"total_pages": len(self._texts)}
        for number, text in enumerate(self._texts, 1):
            yield Part(text, metadata | {"page": number})

    def _content(self, slide: Slide) -> list[Node]:
        if slide.is_hidden and not self._file.options.hidden_text:
            stored = [node for shape in (*slide.shapes, *slide.notes) for node in shape.content]
            return [Omitted("hidden", [*stored, *slide.comments])]
        drawn = [
            each for name, shapes in slide.templates.items() if name not in self._templates for each in shapes
        ]
        self._templates.update(slide.templates)
        body = in_order([*slide.shapes, *(self._once(shape) for shape in drawn if not shape.role)])
        margins = [
            node
            for shape in (*slide.shapes, *drawn, *slide.notes)
            if shape.role in ("header", "footer")
            for node in margin(shape.role, shape.content, self._lines)
        ]
        return [*body, Remark("Notes", in_order(slide.notes)), *slide.comments, *margins]

    def _once(self, shape: Shape) -> Shape:
        text = " ".join(plain_text(shape.content).split())
        if text in self._lines:
            return Shape([Omitted("repeated", shape.content)])
        self._lines.add(text)
        return shape


def in_order(shapes: Sequence[Shape]) -> list[Node]:
    """The title, and then all but the margins."""
    titles = [_heading(shape.content) for shape in shapes if shape.role == "title"]
    others = [shape for shape in shapes if not shape.role and says_something(shape.content)]
    boxes = [_text_box(shape) for shape in others]
    if len(others) > 1 and _is_right_to_left(shapes):
        boxes = [box._replace(left=-box.left - box.width) for box in boxes]
    order = reading_order(boxes)
    return [*titles, *(node for number in order for node in others[number].content)]


def grouped(members: Sequence[Shape], box: Bounds) -> Shape:
    """A group is read as a whole."""
    return Shape(
        in_order([each._replace(role="") if each.role != "title" else each for each in members]), box
    )


def hidden(shape: Shape) -> Shape:
    content = [_heading(shape.content)] if shape.role == "title" else shape.content
    return Shape([Omitted("hidden", content)], shape.box)


def with_description(content: list[Node], description: str) -> list[Node]:
    """Some programs copy a shape's text into its alternative text."""
    is_new = description and "".join(description.split()) not in "".join(plain_text(content).split())
    return [*content, Picture(bytes, description=description)] if is_new else content


def link_text(content: list[Node], address: str) -> None:
    """Give a shape's own link to its text."""
    for line in content if address else ():
        if isinstance(line, Paragraph):
            line.content = [
                Span(node.text, node.look._replace(link=node.look.link or address))
                if isinstance(node, Span)
                else node
                for node in line.content
            ]


def template_text(shapes: Iterable[Shape], width: float, height: float) -> Iterator[Shape]:
    """Without a template's pictures, which are ornament, and its notes to authors beside the slide."""
    for content, box, _ in shapes:
        text: list[Node] = [node for node in content if isinstance(node, Paragraph | Table)]
        if -box.width < box.left < width and -box.height < box.top < height and plain_text(text).strip():
            middle = (box.top + box.height / 2) / max(height, 1)
            yield Shape(text, box, "header" if middle < _MARGIN else "footer" if middle > 1 - _MARGIN else "")


def _heading(content: Sequence[Node]) -> Paragraph:
    lines = [node for node in content if isinstance(node, Paragraph)]
    words = [node for line in lines for node in (*line.content, Span(" "))]
    others = [node for node in content if not isinstance(node, Paragraph)]
    return Paragraph([*words, *others], heading=2, label=lines[0].label if lines else "")


def says_something(content: Sequence[Node]) -> bool:
    return any(not isinstance(node, Paragraph) or plain_text(node.content).strip() for node in content)


def _is_right_to_left(shapes: Sequence[Shape]) -> bool:
    text = "".join(plain_text(shape.content) for shape in shapes)
    count = len(_RIGHT_TO_LEFT.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def _text_box(shape: Shape) -> Bounds:
    """A picture often lies behind several columns, and must not join them."""
    left, top, width, height = shape.box
    is_picture = all(isinstance(node, Picture) for node in shape.content)
    return Bounds(left + width / 2, top + height / 2, 0, 0) if is_picture else shape.box
