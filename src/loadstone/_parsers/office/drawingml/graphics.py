"""What a graphic frame holds: a table, a chart, a SmartArt diagram, a picture or an embedded object."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from loadstone._parsers.office.drawingml.charts import chart
from loadstone._parsers.office.drawingml.diagrams import diagram
from loadstone._parsers.office.drawingml.text import text_body
from loadstone._parsers.office.merged_cells import without_covered
from loadstone._parsers.office.model import Cell, Embedded, Node, Omitted, Picture, Table
from loadstone._parsers.office.parts import ON, Package, chosen, number

_EMUS_IN_POINT = 12_700


def graphic(package: Package, part: str, graphic_data: Element) -> list[Node]:
    if (embedded := graphic_data.find(".//oleObj")) is not None:
        return _object(package, part, embedded, graphic_data)
    return [node for child in graphic_data for node in _content(package, part, child)]


def in_points(extent: Element) -> tuple[float, float]:
    return number(extent.get("cx")) / _EMUS_IN_POINT, number(extent.get("cy")) / _EMUS_IN_POINT


def pictures(package: Package, part: str, shape: Element) -> list[Picture]:
    """The picture that a `pic` shows, or that fills any other shape."""
    blips = shape.findall("blipFill/blip") or shape.findall("spPr/blipFill/blip")
    if not blips and not (shape.tag == "pic" and description(shape)):
        return []
    name = package.target(part, blips[0].get("r:embed")) if blips else ""
    sizes = [in_points(extent) for extent in shape.iterfind("spPr/xfrm/ext")]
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
            yield from chart(package, package.target(part, element.get("r:id")) or f"a chart of {part}")
        case "relIds":
            yield from diagram(package, package.target(part, element.get("r:dm")) or f"a diagram of {part}")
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
    rows = [[_cell(package, part, cell) for cell in row.iterfind("tc")] for row in table.iterfind("tr")]
    # Some writers leave out the cells that a merged one covers, as HTML does.
    is_full = len(set(map(len, rows))) == 1 or any(map(_is_covered, table.iterfind("tr/tc")))
    has_header = any(each.get("firstRow") in ON for each in table.iterfind("tblPr"))
    return Table(without_covered(rows) if is_full else rows, has_header)


def _cell(package: Package, part: str, cell: Element) -> Cell:
    content = [node for body in cell.iterfind("txBody") for node in text_body(package, part, body)]
    if _is_covered(cell):
        return Cell([Omitted("hidden", content)])
    return Cell(content, number(cell.get("gridSpan"), 1), number(cell.get("rowSpan"), 1))


def _is_covered(cell: Element) -> bool:
    return cell.get("hMerge") in ON or cell.get("vMerge") in ON
