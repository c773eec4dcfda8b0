"""What is drawn in a DOCX file, in DrawingML or the older VML: boxes, WordArt, pictures, charts, objects."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias
from xml.etree.ElementTree import Element

from loadstone._parsers.office.activex import control_text
from loadstone._parsers.office.drawingml import graphic, text_body
from loadstone._parsers.office.drawingml.graphics import in_points
from loadstone._parsers.office.model import Embedded, Gap, Node, Omitted, Paragraph, Picture, Span
from loadstone._parsers.office.parts import Package, chosen
from loadstone._parsers.office.word.docx.styles import OFF

_Size: TypeAlias = tuple[float, float] | None

_POINTS = {"pt": 1, "in": 72, "px": 0.75, "cm": 28.35, "mm": 2.835}
_LENGTH = re.compile(r"(?:^|;)\s*+(width|height):\s*+(\d{1,9}(?:\.\d++)?)(pt|in|px|cm|mm)")
_INVISIBLE = re.compile(r"visibility:\s*+hidden")
_WITH_NAME = ("anchor", "inline", "wsp", "wgp", "grpSp", "pic")


def drawing(
    package: Package, part: str, element: Element, box: Callable[[Element], list[Node]]
) -> list[Node]:
    """`box` reads a text box's content."""

    def picture(reference: str | None, size: _Size) -> list[Node]:
        name = package.target(part, reference)
        return [Picture(partial(package.read, name, holds_text=False), size)] if name else []

    def content(elements: Iterable[Element], size: _Size) -> Iterator[Node]:
        for each in elements:
            match each.tag:
                case "txbxContent":
                    yield from box(each)
                case "txBody":
                    yield from text_body(package, part, each)
                case "graphicData" if each.find("chart") is not None or each.find("relIds") is not None:
                    yield from graphic(package, part, each)
                case "textpath":
                    yield Paragraph([Span(each.get("string", ""))])
                case "blip" | "imagedata":
                    yield from picture(each.get("r:embed") or each.get("r:id"), size)
                case "AlternateContent":
                    yield from content(chosen(each), size)
                case "extLst":
                    pass
                case _:
                    inner = [*_description(each), *content(each, _size(each) or size)]
                    yield from [Omitted("hidden", inner)] if _is_hidden(each) else inner

    controls = (package.target(part, each.get("r:id")) for each in element.iterfind("control"))
    if text := "".join(control_text(package, name) for name in controls if name):
        return [Span(text)]
    nodes = list(content(element, None))
    for each in (*element.iterfind("OLEObject"), *element.iterfind("objectEmbed")):
        if name := package.target(part, each.get("r:id")):
            shown = next((node for node in nodes if isinstance(node, Picture)), None)
            nodes = [node for node in nodes if node is not shown]
            nodes.append(Embedded(name, package.read(name), shown))
    floats = any(each.tag == "anchor" or "absolute" in each.get("style", "") for each in element)
    return nodes if floats else [*nodes, Gap()]


def _name_tags(element: Element) -> list[Element]:
    if element.tag not in _WITH_NAME:
        return []
    return [*element.iterfind("docPr"), *element.iterfind("cNvPr"), *element.iterfind("nvPicPr/cNvPr")]


def _is_hidden(element: Element) -> bool:
    is_marked = any(tag.get("hidden", "0") not in OFF for tag in _name_tags(element))
    return is_marked or _INVISIBLE.search(element.get("style", "")) is not None


def _description(element: Element) -> list[Node]:
    """A picture repeats the description of the drawing that holds it."""
    about = element.find("docPr")
    text = element.get("alt", "") if about is None else about.get("descr") or about.get("title", "")
    return [Picture(bytes, None, text)] if text else []


def _size(element: Element) -> _Size:
    extent = element.find("extent") if element.tag != "pic" else element.find("spPr/xfrm/ext")
    if extent is not None:
        return in_points(extent)
    lengths = {
        name: float(amount) * _POINTS[unit]
        for name, amount, unit in _LENGTH.findall(element.get("style", ""))
    }
    return (lengths["width"], lengths["height"]) if len(lengths) == 2 else None
