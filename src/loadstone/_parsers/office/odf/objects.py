"""What an OpenDocument frame shows other than text: pictures, formulas, charts and other files."""

import base64
import binascii
import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, tostring

from loadstone._parsers.office.model import Embedded, Formula, Node, Picture
from loadstone._parsers.office.odf.document import OpenDocument
from loadstone._parsers.pictures import may_hold_text

_LENGTH = re.compile(r"(-?(?:\d{1,9}(?:\.\d*+)?|\.\d++))(cm|mm|in|pt|pc|px)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_TOKENS = ("mi", "mn", "mo", "mtext", "ms")


def shown_in(
    frame: Element, document: OpenDocument, read: Callable[[OpenDocument], list[Node]]
) -> list[Node]:
    """A frame's children are alternatives, the best first. `read` gives the text of another document."""
    # A drawing in SVG is followed by a copy in pixels, which OCR can read.
    picture = picture_of(images[-1], frame, document) if (images := frame.findall("image")) else None
    for child in frame:
        if child.tag in ("object", "object-ole") and (shown := _object(child, document, picture, read)):
            return shown
    return [picture] if picture and frame.find("table") is None else []


def points(length: str) -> float:
    """0 if it is no length."""
    return float(match[1]) * _POINTS[match[2]] if (match := _LENGTH.match(length)) else 0


def picture_of(image: Element, area: Element, document: OpenDocument) -> Picture:
    width, height = points(area.get("width", "")), points(area.get("height", ""))
    size = (width, height) if width and height else None

    def read() -> bytes:
        name = document.path(image.get("href", ""))
        is_wanted = (not size or may_hold_text(size)) and (
            "href" not in image.attrib or document.container.is_new(name)
        )
        return _data(image, document) if is_wanted else b""

    return Picture(read, size)


def _data(element: Element, document: OpenDocument) -> bytes:
    if encoded := element.findtext("binary-data"):
        try:
            return base64.b64decode(encoded.encode())
        except binascii.Error:
            return b""
    name = document.path(element.get("href", ""))
    return document.container.package.read(name, holds_text="image" not in element.tag)


def _object(
    element: Element, outer: OpenDocument, picture: Picture | None, read: Callable[[OpenDocument], list[Node]]
) -> list[Node]:
    container, name = outer.container, outer.path(element.get("href", ""))
    flat = next((child for child in element if child.tag in ("document", "math")), None)
    if element.find("binary-data") is not None:
        return [Embedded("object", _data(element, outer), picture)]
    if flat is None and not (name and container.is_new(name)):
        return []
    if flat is None and name in container.package:
        return [Embedded(name, _data(element, outer), picture)]
    document = OpenDocument(container, name, flat)
    if document.root.tag == "math":
        return _formula(document.root)
    if document.body.tag == "spreadsheet" and flat is None:
        return [Embedded(name, container.spreadsheet(name), picture)]
    return read(document)


def _formula(math: Element) -> list[Node]:
    from loadstone._html.markup.mathml import tex_of_markup

    source = " ".join(token.text or "" for token in math.iter() if token.tag in _TOKENS)
    tex = tex_of_markup(tostring(math, "unicode", short_empty_elements=False))
    return [Formula(tex, source)] if tex else []
