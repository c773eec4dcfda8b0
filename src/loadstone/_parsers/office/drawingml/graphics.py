"""What a graphic frame holds: a table, a chart, a SmartArt diagram, a picture or an embedded object."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from loadstone._parsers.office.drawingml.charts import chart
from loadstone._parsers.office.drawingml.diagrams import diagram
from loadstone._parsers.office.drawingml.text import ON, text_body
from loadstone._parsers.office.model import Cell, Embedded, Node, Omitted, Picture, Table
from loadstone._parsers.office.parts import Package, chosen, number

_EMUS_IN_POINT = 12_700


def graphic(package: Package, part: str, graphic_data: Element) -> list[Node]:
    if (embedded := graphic_data.find(".//oleObj")) is not None:
        return _object(package, part, embedded, graphic_data)
    return [node for child in graphic_data for node in _content(package, part, child)]


def pictures(package: Package, part: str, shape: Element) -> list[Picture]:
    """The picture that a `pic` shows, or that fills any other shape."""
    blips = shape.findall("blipFill/blip") or shape.findall("spPr/blipFill/blip")
    if not blips and shape.tag != "pic":
        return []
    name = package.target(part, blips[0].get("r:embed")) if blips else ""
    sizes = [
        (number(extent.get("cx")) / _EMUS_IN_POINT, number(extent.get("cy")) / _EMUS_IN_POINT)
        for extent in shape.iterfind("spPr/xfrm/ext")
    ]
    read = partial(package.read, name, holds_text=False)
    return [Picture(read, next(iter(sizes), None), description(shape))]


def description(shape: Element) -> str:
    """Its alternative text."""
    texts = (about.get(key, "") for about in shape.iterfind("*/cNvPr") for key in ("title", "descr"))
    return ": ".join(dict.fromkeys(filter(str.strip, texts)))


def _content(package: Package, part: str, element: Element) -> Iterator[Node]:
    match element.tag:
        case "tbl":
            yield _table(package, part, element)
        case "chart":
            yield from chart(package, package.target(part, element.get("r:id")))
        case "relIds":
            yield from diagram(package, package.target(part, element.get("r:dm")))
        case "pic":
            yield from pictures(package, part, element)
        case "txBody":
            yield from text_body(package, part, element)
        case tag:  # such as a canvas of shapes
            for child in chosen(element) if tag == "AlternateContent" else element:
                yield from _content(package, part, child)


def _object(package: Package, part: str, embedded: Element, graphic_data: Element) -> list[Node]:
    """Only an object's fallback has its picture."""
    shown = [picture for each in graphic_data.iter("pic") for picture in pictures(package, part, each)][:1]
    name = package.target(part, embedded.get("r:id"))
    return [Embedded(name, package.read(name), *shown)] if name else [*shown]


def _table(package: Package, part: str, table: Element) -> Table:
    """The places that a merged cell covers have cells too, whose text does not show."""
    stored = [row.findall("tc") for row in table.iterfind("tr")]
    cells = [cell for row in stored for cell in row]
    # Some writers leave those cells out, as HTML does.
    is_full = len(set(map(len, stored))) == 1 or any(
        "hMerge" in cell.attrib or "vMerge" in cell.attrib for cell in cells
    )
    rows: list[list[Cell]] = [[] for _ in stored]
    # For each column, the last cell that reached it and the row below that cell.
    above: dict[int, tuple[Cell, int]] = {}
    for top, row in enumerate(stored):
        for left, each in enumerate(row):
            content = [node for body in each.iterfind("txBody") for node in text_body(package, part, body)]
            cover, end = above.get(left, (None, 0))
            if cover and top < end:
                cover.content.append(Omitted("hidden", content))
            else:
                cell = Cell(
                    content, max(number(each.get("gridSpan")), 1), max(number(each.get("rowSpan")), 1)
                )
                rows[top].append(cell)
                columns = range(left, min(left + cell.columns, len(row))) if is_full else ()
                above |= dict.fromkeys(columns, (cell, top + cell.rows))
    return Table(rows, has_header=any(each.get("firstRow") in ON for each in table.iterfind("tblPr")))
