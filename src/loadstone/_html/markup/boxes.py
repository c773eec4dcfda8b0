"""Keep each heading to the text that it heads, in a format whose sections end only at the next heading."""

from collections import defaultdict
from functools import cache
from itertools import chain, islice, takewhile

from turbohtml import Element, Node, Text

from loadstone._html.nodes import children, class_words, first_written, parents, short_text
from loadstone._html.visible import ANY_HEADING, HEADINGS

_NOTE_WORDS = frozenset(
    {
        "admonition",
        "admonitionblock",
        "alert",
        "attention",
        "callout",
        "caution",
        "danger",
        "hint",
        "important",
    }
    | {"note", "notice", "tip", "warning"}
)
_BOX_WORDS = frozenset(
    {
        "accordion",
        "aside",
        "box",
        "card",
        "example",
        "exampleblock",
        "infobox",
        "panel",
        "sidebar",
        "sidebarblock",
        "tabbed",
    }
)
_BOX_TAGS = ("aside", "details", "div", "fieldset", "figure", "section")
_NOTE = "[role=note], [role=alert], [role=doc-notice], [role=doc-tip]"
_BOX = "aside, details, figure, fieldset, [role=complementary], [role=tabpanel], [role=doc-example]"
# How far above a heading its box may be.
_MAX_WRAPPERS = 4
# Longer boxes are better cited by their own headings.
_MAX_BOX = 3000
# A label or a link before a heading belongs to it.
_MAX_LEAD = 40
# With one label for this many addresses, a link names an action and not a thing.
_MIN_REPEATS = 3


def quote_boxes(root: Element) -> None:
    """Make a quotation of each note, and of other boxes whose headings would name the text after them."""
    for at, series in enumerate(_series(root)):
        is_note = at > 0 and _is_note(series[0]) and len(series[0].select(ANY_HEADING)) == 1
        # Were only the last one quoted, it would come under the heading of the one before.
        is_short = len(series) == 1 or sum(len(box.text) for box in series) <= _MAX_BOX
        if series[0].tag not in HEADINGS and (is_note or (is_short and _text_follows(series[-1]))):
            for box in series:
                box.wrap(Element("blockquote"))


def _series(root: Element) -> list[list[Element]]:
    """The box of each heading, or else the heading, with those of its kind that follow it directly."""
    found: list[list[Element]] = []
    is_box = cache(_is_box)
    for heading in root.select(f":is({ANY_HEADING}):not(blockquote *)"):
        last = found[-1][-1] if found else root
        if last == root or last not in heading.ancestors:
            above = list(takewhile(root.__ne__, parents(heading, _MAX_WRAPPERS)))
            box = next(filter(is_box, reversed(above)), heading)
            if box != heading and found and _kind(box) == _kind(last) and not _text_follows(last):
                found[-1].append(box)
            else:
                found.append([box])
    return found


def _kind(box: Element) -> tuple[str, str]:
    return box.tag, (box.attr("class") or "").partition(" ")[0]


def _is_note(box: Element) -> bool:
    return box.matches(_NOTE) or not class_words(box).isdisjoint(_NOTE_WORDS)


def _is_box(box: Element) -> bool:
    if box.tag not in _BOX_TAGS and "-" not in box.tag:
        return False
    is_note = _is_note(box)
    if not (is_note or box.matches(_BOX) or not class_words(box).isdisjoint(_BOX_WORDS)):
        return False
    title, *others = islice(box.iter_elements(HEADINGS), 2)
    if text := short_text(box, _MAX_BOX):
        # A wrapper of the title alone, such as "card-header", ends before the box does.
        return text != short_text(title, _MAX_BOX) and not box.select_one("h1")
    return is_note and not others and title.tag != "h1"


def _text_follows(box: Element) -> bool:
    """Whether text comes after a box before any heading does."""
    following = (first_written(node.next_siblings) for node in (box, *parents(box, 2 * _MAX_WRAPPERS)))
    after: Node | None = next(filter(None, following), None)
    if after is None:
        return False
    lead = 0
    for node in chain([after], after.descendants):
        if isinstance(node, Element) and node.tag in HEADINGS:
            return False
        lead += len(node.data.strip()) if isinstance(node, Text) else 0
        if lead > _MAX_LEAD:
            break
    return True


def mark_heading_links(root: Element) -> None:
    """A one-word link before many headings, such as "source", is navigation, not a section's last word."""
    by_label: defaultdict[str, dict[str | None, list[Element]]] = defaultdict(lambda: defaultdict(list))
    for heading in root.select(f"* + :is({ANY_HEADING})"):
        before = first_written(heading.previous_siblings)
        if isinstance(before, Element) and not first_written(before.previous_siblings):
            for link in before.iter_elements("a", True) if short_text(before, _MAX_LEAD) else ():
                by_label[link.text.strip()][link.attr("href")].append(link)
    for label, links in by_label.items():
        if label.isalpha() and len(links) >= _MIN_REPEATS:
            for link in chain.from_iterable(links.values()):
                link.wrap(Element("nav"))


def unlist_sections(headings: list[Element]) -> None:
    """A list whose items are sections, as of an API's members, is only their layout."""
    lists = {parent: None for heading in headings for parent in parents(heading, 3) if parent.tag == "ul"}
    for listed in lists:
        if listed.select_one("section, pre, dl, table"):
            for element in (listed, *children(listed)):
                element.tag = "div" if element.tag in ("ul", "li") else element.tag
