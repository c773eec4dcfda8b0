"""Whether a page has a list whose rest only a script can bring."""

import re
from collections import Counter
from collections.abc import Iterable

from turbohtml import Document, Element, Node, Text

from loadstone._html.signals.controls import NO_ADDRESS
from loadstone._html.signals.own_text import id_and_class, is_closed, is_furniture, parents_of, walk
from loadstone._regex import lazy_regex

_LOADS = lazy_regex(r"load|infinite|laden|charger|cargar|carregar|загруз|加载", re.I)
_SECOND_PAGE = lazy_regex(r"[/?&_-](?:page|paged|p|pg|seite)[/=-]?2(?!\d)", re.I)
# The names of other lists than the page's own, and of marks that serve other scripts.
_ASIDE = lazy_regex(
    r"comment|responses|review|related|recommend|recirc|facet|carousel|slider|swiper|truncat|sticky|header|toolbar|\bads?\b",
    re.I,
)
_FEWEST_ROWS = 3
_MOST_TRIED = 10
# Characters around a list's end, as in "Showing 20 of 300. Load more".
_LONGEST_END = 80
# So many of the boxes around an end may name its list.
_NEAR = 3


def has_more_rows(tree: Document, ends: list[Element]) -> bool:
    """`ends` are the buttons that offer more, and the marks that a script watches as the reader scrolls."""
    ends = [end for end in ends[-_MOST_TRIED:] if _is_scripted(end) and _is_in_content(end)]
    if not ends or _links_to_next_page(tree):
        return False
    sizes = _sizes(tree)
    return any(
        sum(sizes[row] for row in _list_at(end, sizes)) > _least_share(end) * sizes[tree] for end in ends
    )


def _least_share(end: Element) -> float:
    """Of the page's text. "Show more" below a small list mostly unfolds what the page already has."""
    return 0.03 if _LOADS.search(f"{id_and_class(end)} {end.text[:_LONGEST_END]}") or not end.text else 0.2


def _is_scripted(end: Element) -> bool:
    """The crawl follows a real link."""
    link = end.closest("a[href]") or (end.select_one("a[href]") if _is_small(end) else None)
    return link is None or NO_ADDRESS.fullmatch(link.attr("href") or "") is not None


def _is_small(box: Element) -> bool:
    return sum(map(len, box.stripped_strings)) <= _LONGEST_END


def _is_in_content(end: Element) -> bool:
    if end.matches("[disabled], [aria-expanded], [aria-haspopup], :is(pre, code, figure) *"):
        return False
    boxes = [end, *parents_of(end)]
    is_away = any(is_closed(box) or (is_furniture(box) and not _is_small(box)) for box in boxes)
    names = [*map(id_and_class, boxes[: _NEAR + 1]), end.text if _is_small(end) else ""]
    return not (is_away or any(map(_ASIDE.search, names)))


def _links_to_next_page(tree: Document) -> bool:
    hrefs = map(str, tree.xpath_iter("//a/@href"))
    return tree.select_one("[rel~=next i][href]") is not None or any(map(_SECOND_PAGE.search, hrefs))


def _sizes(tree: Document) -> Counter[Node | None]:
    """The characters of the page's own text within each node."""
    sizes = Counter[Node | None]()
    for node, _ in reversed(list(walk(tree))):
        sizes[node.parent] += len(node.data.strip()) if isinstance(node, Text) else sizes[node]
    return sizes


def _list_at(end: Element, sizes: Counter[Node | None]) -> list[Element]:
    """The rows that an end follows. A mark may also be on the list itself."""
    if sizes[end] > _LONGEST_END:
        return _rows_among(end, sizes)
    for box in [end, *parents_of(end)]:
        before = [node for node in box.previous_siblings if isinstance(node, Element) and sizes[node]]
        # A count or a notice may stand between the list and its end.
        for nodes in (before[:1], before[1:2], before):
            if rows := _rows_among(nodes, sizes):
                return rows
        if sizes[box.parent] > _LONGEST_END:
            break
    return []


def _rows_among(nodes: Iterable[Node], sizes: Counter[Node | None]) -> list[Element]:
    """Those that are alike, if nearly all are; or else the same of a node that has most of their text."""
    while boxes := [node for node in nodes if isinstance(node, Element) and sizes[node]]:
        kind, count = Counter(map(_kind, boxes)).most_common(1)[0]
        if count >= max(_FEWEST_ROWS, 0.8 * len(boxes) - 2):
            return [box for box in boxes if _kind(box) == kind]
        largest = max(boxes, key=sizes.__getitem__)
        nodes = largest if 2 * sizes[largest] > sum(sizes[box] for box in boxes) else ()
    return []


def _kind(row: Element) -> tuple[str, ...]:
    return row.tag, *re.sub(r"\d+", "", row.attr("class") or "").split()[:1]
