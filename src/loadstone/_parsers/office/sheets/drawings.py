"""What lies over the cells of an XLSX or XLSB sheet. Both formats keep it in XML parts."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from loadstone._parsers.office.activex import control_text
from loadstone._parsers.office.drawingml import graphic, pictures, text_body
from loadstone._parsers.office.drawingml.graphics import description
from loadstone._parsers.office.model import (
    TICKED,
    UNTICKED,
    Embedded,
    Node,
    Omitted,
    Paragraph,
    Span,
)
from loadstone._parsers.office.parts import ON, Package, chosen, number, tree_of
from loadstone._parsers.office.sheets.sheet import MOST_COLUMNS, Sheet

_TICKS = ("Checkbox", "Radio")
# In pixels, of a row that was not resized.
_ROW_HEIGHT = 20
# VML is written as HTML was.
_BREAK = re.compile(rb"<br>", re.IGNORECASE)
_UNDISPLAYED = re.compile(r"visibility:\s*hidden")


def read_drawings(package: Package, part: str, sheet: Sheet) -> None:
    for name in package.linked(part, "drawing"):
        sheet.objects += _shapes(package, name, package.xml(name))
    for name in package.linked(part, "vmlDrawing"):
        for shape in tree_of(_BREAK.sub(b"<br/>", package.read(name, holds_text=False)))[0].iter("shape"):
            _read_control(shape, sheet)
    sheet.objects += [
        Paragraph([Span(control_text(package, name))]) for name in package.linked(part, "control")
    ]
    for kind in ("oleObject", "package"):
        sheet.objects += [Embedded(name, package.read(name)) for name in package.linked(part, kind)]


def _shapes(package: Package, part: str, parent: Element) -> Iterator[Node]:
    for shape in chosen(parent) if parent.tag == "AlternateContent" else parent:
        if shape.find("*/cNvPr//compatExt") is not None:
            content: list[Node] = []  # a form's control, which the VML part has with its state
        elif shape.tag in ("sp", "cxnSp", "pic"):
            content = [*pictures(package, part, shape)] or [Paragraph([Span(description(shape))])]
            content += [node for body in shape.iterfind("txBody") for node in text_body(package, part, body)]
        elif shape.tag == "graphicFrame":
            content = [Paragraph([Span(description(shape))])]
            content += [node for data in shape.iterfind("graphic/*") for node in graphic(package, part, data)]
        else:
            content = list(_shapes(package, part, shape))
        is_hidden = any(about.get("hidden") in ON for about in shape.iterfind("*/cNvPr"))
        yield from [Omitted("hidden", content)] if is_hidden else content


def _read_control(shape: Element, sheet: Sheet) -> None:
    data = shape.find("ClientData")
    if data is None or data.get("ObjectType") == "Note":
        return
    lines = ("".join(line.itertext()) for line in shape.iterfind("textbox/*"))
    label = " ".join(" ".join(lines).split())
    anchor = [number(each) for each in data.findtext("Anchor", "").split(",")]
    if _UNDISPLAYED.search(shape.get("style", "")):
        sheet.objects.append(Omitted("hidden", [Paragraph([Span(label)])]))
    elif data.get("ObjectType") in _TICKS and len(anchor) == 8:
        left, _, top, above, _, _, bottom, below = anchor
        middle = (top + min(above / _ROW_HEIGHT, 0.9) + bottom + min(below / _ROW_HEIGHT, 0.9)) / 2
        tick = TICKED if number(data.findtext("Checked")) == 1 else UNTICKED
        sheet.controls.append(
            (max(int(middle), 0), min(max(left, 0), MOST_COLUMNS - 1), f"{tick} {label}".strip())
        )
    else:
        sheet.objects.append(Paragraph([Span(label)]))
