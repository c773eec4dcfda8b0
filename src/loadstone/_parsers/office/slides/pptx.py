"""PPTX files (ECMA-376, 19), a part for each slide."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import Passage
from loadstone._parsers.office.activex import control_text
from loadstone._parsers.office.drawingml import graphic, pictures, text_body
from loadstone._parsers.office.drawingml.graphics import description
from loadstone._parsers.office.drawingml.text import address, unescaped
from loadstone._parsers.office.model import Node, Paragraph, Picture, Span, comment
from loadstone._parsers.office.parts import ON, Package, number
from loadstone._parsers.office.slides.deck import (
    NOWHERE,
    Deck,
    Role,
    Shape,
    Slide,
    grouped,
    hidden,
    link_text,
    says_something,
    template_text,
    with_description,
)
from loadstone._parsers.office.slides.reading_order import Bounds, turned
from loadstone._parsers.office.stored_text import stored_text

_OFF = ("0", "false")
_DEGREE = 60_000
_SHAPES = ("sp", "pic", "cxnSp", "graphicFrame", "grpSp")
_ROLES: dict[str, Role] = {
    "title": "title",
    "hdr": "header",
    "ftr": "footer",
    "dt": "footer",
    "sldNum": "footer",
}
_HIDES = re.compile(rb"""(?:hidden|Merge)=["'][1t]|show=["'][0f]""")
_SLIDE = re.compile(r"ppt/slides/slide(\d{1,9})\.xml", re.IGNORECASE)


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    package = Package(file, data)
    deck = Deck(file, _Presentation(package).slides())
    package.report(has_text=deck.has_text)
    yield from deck.parts(data)


class _Template:
    """A layout or a master, whose placeholders lend their places and bullets to those of slides."""

    def __init__(self, name: str, root: Element) -> None:
        self.name, self.root = name, root
        self._by_kind: dict[str, Element] = {}
        self._by_index: dict[str, Element] = {}
        for shape in root.iter("sp"):
            if (placeholder := _placeholder(shape)) is not None:
                self._by_kind.setdefault(_kind(placeholder), shape)
                self._by_index.setdefault(placeholder.get("idx", "0"), shape)

    def match(self, placeholder: Element) -> Element | None:
        kind = _kind(placeholder)
        if kind == "body" and self.root.tag == "sldLayout":  # which may have several
            return self._by_index.get(placeholder.get("idx", ""), self._by_kind.get(kind))
        return self._by_kind.get(kind)


class _Page(NamedTuple):
    """A part that has shapes."""

    name: str
    # Its layout and that layout's master.
    templates: Sequence[_Template] = ()
    # A template's placeholders hold only prompts, and show on no slide.
    is_template: bool = False


class _Presentation:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._name = package.main or "ppt/presentation.xml"
        self._root = package.xml(self._name)
        self._templates: dict[str, _Template] = {}
        self._drawn: dict[str, list[Shape]] = {}

    def slides(self) -> Iterator[Slide]:
        package = self._package
        listed = [
            package.target(self._name, each.get("r:id")) or f"slide {place}"
            for place, each in enumerate(self._root.iterfind("sldIdLst/sldId"), 1)
        ]
        # The list may be lost, though the slides are not.
        if (listed or package.is_lost(self._name)) and not any(name in package for name in listed):
            found = sorted(filter(None, map(_SLIDE.fullmatch, package.names)), key=lambda name: int(name[1]))
            listed = [name[0] for name in found] or listed
        return map(self._slide, dict.fromkeys(listed))

    def _slide(self, name: str) -> Slide:
        package = self._package
        passages: list[Passage] = []

        def read(part: str) -> Element:
            xml = unescaped(package.read(part))
            root = package.tree(part, xml)
            if not (package.is_lost(part) and _HIDES.search(xml)):  # past damage, hidden text can't be told
                passages.extend(stored_text(xml, "t|text", "br|cm"))
            return root

        root = read(name)
        layouts = self._linked(name, "slideLayout")
        templates = [
            *layouts,
            *(master for each in layouts for master in self._linked(each.name, "slideMaster")),
        ]
        shapes = [
            *self._shapes(_Page(name, templates), root),
            *self._controls(name, root),
            *self._background(name, root),
        ]
        notes = [
            each
            for part in package.linked(name, "notesSlide")
            for each in self._shapes(_Page(part), read(part))
        ]
        comments = [
            each for part in package.linked(name, "comments") for each in self._comments(part, read(part))
        ]
        is_hidden = root.get("show") in _OFF
        return Slide(shapes, dict(self._shown_under(root, templates)), notes, comments, is_hidden, passages)

    def _linked(self, part: str, kind: str) -> list[_Template]:
        """A template that is gone takes none of the slide's own text with it."""
        name = next(self._package.linked(part, kind), "")
        if name not in self._package:
            return []
        if name not in self._templates:
            self._templates[name] = _Template(name, self._package.xml(name))
        return [self._templates[name]]

    def _shown_under(
        self, root: Element, templates: Sequence[_Template]
    ) -> Iterator[tuple[str, list[Shape]]]:
        for template in templates:
            if root.get("showMasterSp") in _OFF:
                return
            name, root = template.name, template.root
            if name not in self._drawn:
                shapes = self._shapes(_Page(name, is_template=True), root)
                self._drawn[name] = list(template_text(shapes, *self._size))
            yield name, self._drawn[name]

    @cached_property
    def _size(self) -> tuple[int, int]:
        return _pair(self._root.find("sldSz"), "cx", "cy") or (12_192_000, 6_858_000)

    def _shapes(self, page: _Page, root: Element) -> list[Shape]:
        return [shape for tree in root.iterfind("cSld/spTree") for shape in self._members(page, tree, 1)]

    def _members(self, page: _Page, group: Element, scale: float) -> Iterator[Shape]:
        for element in group:
            if element.tag == "AlternateContent":  # a kind that we don't know, such as ink, has a fallback
                branches = (list(self._members(page, branch, scale)) for branch in element)
                filled = (each for each in branches if any(says_something(one.content) for one in each))
                yield from next(filled, ())
            elif element.tag in _SHAPES and not (page.is_template and _placeholder(element) is not None):
                read = self._group if element.tag == "grpSp" else self._shape
                shape, about = read(page, element, scale), next(element.iterfind("*/cNvPr"), element)
                link_text(shape.content, address(self._package, page.name, about))
                yield hidden(shape) if about.get("hidden") in ON else shape

    def _group(self, page: _Page, group: Element, scale: float) -> Shape:
        outer, inner = (_pair(group.find(f"grpSpPr/xfrm/{tag}"), "cx", "cy") for tag in ("ext", "chExt"))
        if outer and inner and sum(inner) > 0:  # its members are measured in units of its own
            scale *= sum(outer) / sum(inner)
        shape = grouped(list(self._members(page, group, scale)), _box([group]))
        return shape._replace(content=with_description(shape.content, description(group)))

    def _shape(self, page: _Page, element: Element, scale: float) -> Shape:
        package, part = self._package, page.name
        placeholder = _placeholder(element)
        kind = "" if placeholder is None else _kind(placeholder)
        matches = () if placeholder is None else (template.match(placeholder) for template in page.templates)
        models = [model for model in matches if model is not None]
        styles = [style for model in models for style in model.iterfind("txBody/lstStyle")]
        styles += [style for each in page.templates for style in each.root.iterfind(f"txStyles/{kind}Style")]
        content: list[Node] = []
        for body in element.iterfind("txBody"):
            content += text_body(package, part, body, styles)
        for data in element.iterfind("graphic/graphicData"):
            content += graphic(package, part, data)
        shown = [_scaled(picture, scale) for picture in pictures(package, part, element)]
        content = [*content, *shown] if shown else with_description(content, description(element))
        return Shape(content, _box([element, *models]), _ROLES.get(kind, ""))

    def _background(self, name: str, root: Element) -> Iterator[Shape]:
        for blip in root.iterfind("cSld/bg//blip"):
            part = self._package.target(name, blip.get("r:embed"))
            yield Shape([Picture(partial(self._package.read, part, holds_text=False))])

    def _controls(self, name: str, root: Element) -> Iterator[Shape]:
        """A form's fields. Only a fallback, which comes last, has a control's place and its picture."""
        package = self._package
        for key, control in {
            each.get("r:id"): each for each in root.iterfind("cSld/controls//control")
        }.items():
            shown = control.findall("pic")
            if text := control_text(package, package.target(name, key)):
                yield Shape([Paragraph([Span(text)])], _box(shown))
            else:
                yield Shape(
                    [picture for each in shown for picture in pictures(package, name, each)], _box(shown)
                )

    def _comments(self, part: str, root: Element) -> Iterator[Node]:
        """The old kind has plain text. The new has paragraphs, and its replies within it."""
        for thread in root.iterfind("cm"):
            for each in (thread, *thread.iterfind("replyLst/reply")):
                content = [
                    node for body in each.iterfind("txBody") for node in text_body(self._package, part, body)
                ]
                author = self._authors.get(each.get("authorId"), "")
                yield comment(author, [*content, Paragraph([Span(each.findtext("text", ""))])])

    @cached_property
    def _authors(self) -> dict[str | None, str]:
        parts = (
            part for kind in ("commentAuthors", "authors") for part in self._package.linked(self._name, kind)
        )
        return {each.get("id"): each.get("name", "") for part in parts for each in self._package.xml(part)}


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/nvPr/ph")


def _kind(placeholder: Element) -> str:
    """As a master knows it."""
    kind = placeholder.get("type", "").replace("ctrTitle", "title")
    return kind if kind in _ROLES else "body"


def _box(shapes: Sequence[Element]) -> Bounds:
    """That of the first to have one."""
    for shape in shapes:
        for place in (*shape.findall("xfrm"), *shape.iterfind("*/xfrm")):
            corner, size = _pair(place.find("off"), "x", "y"), _pair(place.find("ext"), "cx", "cy")
            if corner and size:
                return turned(Bounds(*corner, *size), math.radians(number(place.get("rot")) / _DEGREE))
    return NOWHERE


def _pair(element: Element | None, one: str, other: str) -> tuple[int, int] | None:
    return None if element is None else (number(element.get(one)), number(element.get(other)))


def _scaled(picture: Picture, scale: float) -> Picture:
    return picture._replace(size=picture.size and (picture.size[0] * scale, picture.size[1] * scale))
