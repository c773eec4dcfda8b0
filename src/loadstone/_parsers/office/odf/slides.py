"""OpenDocument presentations, a part for each slide."""

import cmath
import math
import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.model import Omitted, Paragraph, Span
from loadstone._parsers.office.odf.content import Reader
from loadstone._parsers.office.odf.document import Container, OpenDocument
from loadstone._parsers.office.odf.objects import points
from loadstone._parsers.office.odf.stored import stored_pages
from loadstone._parsers.office.slides.deck import NOWHERE, Deck, Role, Shape, Slide, template_text
from loadstone._parsers.office.slides.reading_order import Bounds

# By a frame's class.
_MARGINS: dict[str, Role] = {"header": "header", "footer": "footer", "date-time": "footer"}
_ROLES: dict[str, Role] = {"title": "title", **_MARGINS}
_ROTATION = re.compile(r"rotate ?\((-?\d{1,9}(?:\.\d++)?)\)")
_TRANSLATION = re.compile(r"translate ?\(([^\s,()]++)[\s,]++([^\s,()]++)\)")


def parse(file: File) -> Iterator[Part]:
    container = Container(file)
    document = OpenDocument(container)
    slides, stored = _Slides(document), dict(enumerate(stored_pages(document.xml, document.styles)[1:]))
    pages = enumerate(document.body.iterfind("page"))
    deck = Deck(file, (slides.slide(page, stored.get(index, ())) for index, page in pages))
    container.package.report(has_text=deck.has_text or bool(file.attachments))
    yield from deck.parts(container.data)


class _Slides:
    def __init__(self, document: OpenDocument) -> None:
        self._document, self._reader = document, Reader(document)
        self._master_reader = Reader(document, is_master=True)
        self._declared = {(each.tag, each.get("name")): each.text or "" for each in document.body}
        self._masters: dict[tuple[str, str], list[Shape]] = {}

    def slide(self, page: Element, passages: Sequence[Passage]) -> Slide:
        style = self._document.styles.properties("drawing-page", name := page.get("style-name", ""))
        shapes = [_shape(self._reader, each) for each in page if each.tag != "notes"]
        shapes.append(Shape(self._reader.fill("drawing-page", name, page)))
        notes = [_shape(self._reader, each) for each in page.iterfind("notes/*")]
        master, templates = page.get("master-page-name", ""), {}
        if style.get("background-objects-visible") != "false":
            templates[master] = self._of_master(master, "")
        for kind in (kind for kind in _MARGINS if style.get(f"display-{kind}") != "false"):
            used = page.get(f"use-{kind}-name", "")
            declared = Paragraph([Span(self._declared.get((f"{kind}-decl", used), ""))])
            templates[f"{kind} {used}"] = [Shape([declared], role=_MARGINS[kind])]
            templates[f"{kind} of {master}"] = self._of_master(master, kind)
        is_hidden = style.get("visibility") == "hidden"
        return Slide(shapes, templates, notes, self._reader.remarks(), is_hidden, passages)

    def _of_master(self, name: str, kind: str) -> list[Shape]:
        """Its shapes of one class. Those of none are drawn on each slide as they are."""
        if (name, kind) not in self._masters:
            master = self._document.masters.get(name, Element(""))
            own = (each for each in master if each.get("class", "") == kind and each.tag != "notes")
            shapes = [_shape(self._master_reader, each) for each in own]
            layout = self._document.master_styles.properties(
                "page-layout", master.get("page-layout-name", "")
            )
            size = (points(layout.get(side, "")) or math.inf for side in ("page-width", "page-height"))
            self._masters[name, kind] = shapes if kind else list(template_text(shapes, *size))
        return self._masters[name, kind]


def _shape(reader: Reader, element: Element) -> Shape:
    kind, content = element.get("class", ""), reader.content([element])
    if kind == "page-number":
        content = [Omitted("page-numbers", content)]
    return Shape(content, _bounds(element), _ROLES.get(kind, ""))


def _bounds(shape: Element) -> Bounds:
    if not (corners := _corners(shape)):
        return NOWHERE
    across, down = zip(*corners, strict=True)
    return Bounds(min(across), min(down), max(across) - min(across), max(down) - min(down))


def _corners(shape: Element) -> list[tuple[float, float]]:
    """A group has its members', a line has two ends, and a shape that is turned was then moved."""
    if shape.tag in ("g", "a"):
        return [corner for member in shape for corner in _corners(member)]
    if "x1" in shape.attrib:
        return [(points(shape.get(f"x{end}", "")), points(shape.get(f"y{end}", ""))) for end in "12"]
    if "width" not in shape.attrib:
        return []
    transform = shape.get("transform", "")
    moved, turned = _TRANSLATION.search(transform), _ROTATION.search(transform)
    left, top = map(points, moved.groups() if moved else (shape.get("x", ""), shape.get("y", "")))
    width, height = points(shape.get("width", "")), points(shape.get("height", ""))
    turn = cmath.rect(1, -float(turned[1])) if turned else 1  # anticlockwise, about its first corner
    corners = (complex(across, down) * turn for across in (0, width) for down in (0, height))
    return [(left + corner.real, top + corner.imag) for corner in corners]
