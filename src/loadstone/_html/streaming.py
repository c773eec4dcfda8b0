"""Put what React streamed after a page in its place, as the page's own scripts would."""

from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Comment, Document, Element, Node

from loadstone._html.nodes import parents
from loadstone._regex import lazy_regex

# A boundary (B) stands before its fallback. A placeholder (P) has none. A segment (S) fills either.
_PLACES = "template:is([id*='B:'], [id*='P:'])"
_SEGMENTS = "[id*='S:']"
_PLACE_MARK = lazy_regex(r"[BP](?=:[0-9a-f]+$)")
_COMPLETION = lazy_regex(r"""\$R([CRS])\(\s*["']([^"']{1,200})["']\s*,\s*["']([^"']{1,200})["']""")


def place_streamed(tree: Document, max_depth: int) -> None:
    if not (places := tree.select(_PLACES)):
        return
    segments = {segment.attr("id"): segment for segment in tree.select(_SEGMENTS)}
    sources = _sources(tree, places)
    within: defaultdict[Element | None, list[Element]] = defaultdict(list)
    for place in places:
        within[place.closest(_SEGMENTS)].append(place)
    # From the outside in, so that each place's final depth is known.
    ready = within[None]
    while ready:
        place = ready.pop()
        segment = segments.pop(sources.get(place.attr("id") or ""), None)
        above = parents(place, max_depth)
        if segment and 0 < len(above) < max_depth and segment not in above:
            ready += within[segment]
            for node in list(_fallback(place)):
                node.extract()
            place.replace_with(*segment)
            segment.extract()


def _sources(tree: Document, places: list[Element]) -> dict[str, str]:
    """The id of each place's segment: as the scripts pair them, or else the one with the same number."""
    calls = (call for script in tree.select("script") for call in _COMPLETION.findall(script.text))
    paired = dict((second, first) if kind == "S" else (first, second) for kind, first, second in calls)
    return paired or {name: _PLACE_MARK.sub("S", name) for place in places if (name := place.attr("id"))}


def _fallback(place: Element) -> Iterator[Node]:
    """Comments open and close a boundary, and those within it."""
    opening = place.previous_sibling
    depth = int(isinstance(opening, Comment) and opening.data == "$?")
    for node in place.next_siblings:
        if isinstance(node, Comment) and depth:
            depth += node.data.startswith("$") - (node.data == "/$")
        if not depth:
            return
        yield node
