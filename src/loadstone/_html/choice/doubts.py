"""What a page needs for its site to judge it: its frame, and the blocks that it alone could not decide on."""

import os
import re
import zlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import takewhile

from turbohtml import Document, Element, Node, Text

from loadstone._content import Doubt
from loadstone._html.choice.layout import Layout
from loadstone._html.choice.outline import Cutter
from loadstone._html.choice.structure import COLONS, leads_on
from loadstone._html.choice.verdicts import PERIPHERAL
from loadstone._html.markup.markdown import render
from loadstone._html.nodes import children
from loadstone._model import Part
from loadstone._omissions import count_words
from loadstone._regex import lazy_regex

_FRAME = 16
_FRAME_TAGS = frozenset(
    {"article", "aside", "div", "footer", "form", "header", "main", "nav", "section", "table"}
)
_OPENS_WITH_LINK = lazy_regex(r"[-#* ]*+\[")
_STEP = r"[^<>»›\n]{1,60} \\?[>»›] "
_BREADCRUMBS = lazy_regex(rf"(?:{_STEP}|(?=[^\n]{{0,20}}\bHome\b))(?:{_STEP})++[^>»›\n]{{1,100}}$")
_DOWNLOAD = lazy_regex(r"\.(?:pdf|zip|gz|csv|docx?|xlsx?|pptx?|od[tsp])\)", re.I)
_LABEL = 40
_NUMBER = lazy_regex(r"\d+")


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
    if not (doubted := [at for at, kind in enumerate(verdicts) if kind == PERIPHERAL]):
        return {}
    blocks, places = layout.outline.blocks, [0]
    for box in layout.outline.boxes[1:]:
        places.append(_place(places[box.parent], box.tag, box.names))
    kept = [at for at, kind in enumerate(verdicts) if not kind]

    parts = dict(zip(doubted, _rendered(list(map(cutter.nodes, doubted)), base_url), strict=True))
    opening = {at: places[blocks[at].box] for at in doubted if _OPENS_WITH_LINK.match(parts[at].text)}
    # Several blocks in one place that each open with a link are teasers.
    teasers = Counter(opening.values())
    doubts = {}
    for at, part in parts.items():
        leads_away = layout.is_links[at] or (at in opening and teasers[opening[at]] > 1)
        is_menu = (leads_away and not _DOWNLOAD.search(part.text)) or _BREADCRUMBS.match(part.text)
        is_introduced = at > 0 and layout.prose[at - 1] and blocks[at - 1].text.endswith(COLONS)
        is_inside = kept[0] < at < kept[-1] or bool(is_introduced)
        doubts[at] = Doubt(
            text=part.text,
            anchors=part.anchors,
            words=count_words(blocks[at].text),
            place=places[blocks[at].box],
            is_inside=is_inside,
            is_menu=bool(is_menu) and not is_inside,
            leads=(leads_on(layout, at) or _is_label(layout, at)) and verdicts[at + 1] == PERIPHERAL,
        )
    return doubts


def _is_label(layout: Layout, at: int) -> bool:
    """The short first half of a box of two blocks, whose second is its value."""
    group = layout.groups[layout.homes[at]]
    return (group.start, group.end) == (at, at + 2) and layout.sizes[at] < _LABEL


def _rendered(passages: Sequence[Sequence[Node]], base_url: str | None) -> Iterator[Part]:
    """A copy of each as Markdown. One pass over all of them, with dividers, takes a fraction of the time."""
    root, divider = Element("div"), os.urandom(16).hex()
    for nodes in passages:
        root.append(passage := Element("div"))
        passage.extend(map(copy, nodes))
        root.append(Element("h1", {"id": divider}, children=[Text(divider)]))
    whole = render(root, base_url)
    anchors = iter(whole.anchors)
    for text in whole.text.split(f"# {divider}")[:-1]:
        yield Part(text.strip("\n"), anchors=list(takewhile((divider, divider).__ne__, anchors)))
