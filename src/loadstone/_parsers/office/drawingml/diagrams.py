"""A SmartArt diagram as the outline that its author typed."""

from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from loadstone._parsers.office.drawingml.text import children, joined, text_body, unescaped, with_lost
from loadstone._parsers.office.model import BULLET, Node, Paragraph
from loadstone._parsers.office.parts import Package, number
from loadstone._parsers.office.stored_text import stored_text


def diagram(package: Package, name: str) -> list[Node]:
    """`name` is that of its data part."""
    xml = unescaped(package.read(name))
    items: list[Node] = []
    for point, level in _outline(package.tree(name, xml)):
        lines = [line for body in point.iterfind("t") for line in text_body(package, name, body)]
        items.append(Paragraph(joined(lines, "\n"), label=BULLET, level=max(level, 0)))
    return with_lost(items, stored_text(xml))


def _outline(model: Element) -> Iterator[tuple[Element, int]]:
    """Each point once, with its depth. The labels of the lines to a point and to the next stand around it."""
    points = {point.get("modelId"): point for each in model.iterfind("ptLst") for point in children(each)}
    below: defaultdict[str | None, list[str | None]] = defaultdict(list)
    for link in sorted(model.iterfind("cxnLst/cxn"), key=lambda link: number(link.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            below[link.get("srcId")] += map(link.get, ("parTransId", "destId", "sibTransId"))
    roots = sorted(points, key=lambda key: points[key].get("type") != "doc")
    waiting = [(key, -1) for key in reversed(roots)]
    while waiting:
        key, level = waiting.pop()
        if (point := points.pop(key, None)) is not None:
            yield point, level
            waiting += [(child, level + 1) for child in reversed(below[key])]
