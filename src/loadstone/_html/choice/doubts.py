"""What a page needs for its site to judge it: its frame, and the blocks that it alone could not decide on."""

import re
import zlib
from collections import deque
from collections.abc import Sequence
from copy import copy

from turbohtml import Document, Element

from loadstone._content import Doubt
from loadstone._html.choice.layout import Layout
from loadstone._html.choice.outline import Cutter
from loadstone._html.choice.structure import leads_on
from loadstone._html.choice.verdicts import PERIPHERAL
from loadstone._html.markup.markdown import render
from loadstone._html.nodes import children
from loadstone._omissions import count_words

_FRAME = 16
_FRAME_TAGS = frozenset(
    {"article", "aside", "div", "footer", "form", "header", "main", "nav", "section", "table"}
)
_NUMBER = re.compile(r"\d+")


def frame_of(tree: Document) -> list[int]:
    """The places of a page's outermost boxes, which the pages of one template share."""
    places: dict[int, None] = {0: None}
    waiting = deque((body, 0) for body in tree.select("body"))
    while waiting and len(places) < _FRAME:
        parent, above = waiting.popleft()
        for box in (child for child in children(parent) if child.tag in _FRAME_TAGS or "-" in child.tag):
            place = _place(above, box.tag, box.attr("class") or box.attr("id") or "")
            if place not in places and len(places) < _FRAME:
                places[place] = None
                waiting.append((box, place))
    return list(places)


def _place(above: int, tag: str, names: str) -> int:
    """A hash of the tags and first names on the way down to a box."""
    name = _NUMBER.sub("", names.partition(" ")[0])
    return zlib.crc32(f"{tag}.{name}".encode(errors="replace"), above)


def doubts_in(
    cutter: Cutter, layout: Layout, verdicts: Sequence[str], base_url: str | None
) -> dict[int, Doubt]:
    """By their blocks' numbers."""
    if PERIPHERAL not in verdicts:
        return {}
    places = [0]
    for box in layout.outline.boxes[1:]:
        places.append(_place(places[box.parent], box.tag, box.names))
    kept = [at for at, kind in enumerate(verdicts) if not kind]
    doubts = {}
    for at in (at for at, kind in enumerate(verdicts) if kind == PERIPHERAL):
        block, passage = layout.outline.blocks[at], Element("div")
        passage.extend(map(copy, cutter.nodes(at)))
        part = render(passage, base_url)
        is_introduced = (
            at > 0 and layout.outline.blocks[at - 1].text.endswith((":", "：")) and layout.prose[at - 1]
        )
        doubts[at] = Doubt(
            text=part.text,
            anchors=part.anchors,
            words=count_words(block.text),
            place=places[block.box],
            is_menu=layout.is_links[at] and not (kept[0] < at < kept[-1] or is_introduced),
            leads=leads_on(layout, at) and verdicts[at + 1] == PERIPHERAL,
        )
    return doubts
