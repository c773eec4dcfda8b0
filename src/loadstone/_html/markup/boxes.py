"""Keep each heading to the text that it heads, in a format whose sections end only at the next heading."""

from collections import defaultdict
from copy import copy
from functools import lru_cache
from itertools import chain, islice, takewhile

from turbohtml import Element, Node, Text

from loadstone._html.nodes import (
    children,
    class_of,
    class_words,
    first_written,
    name_words,
    parents,
    short_text,
)
from loadstone._html.visible import HEADINGS
from loadstone._regex import lazy_regex

_NOTE_WORD = lazy_regex(
    "admonition(block)?|alert|attention|callout|caution|danger|hint|important|note|notice|tip|warning"
)
_BOX_WORD = lazy_regex("accordion|aside|(info)?box|card|(example|sidebar)(block)?|panel|tabbed")
_NOTE_ROLES = ("note", "alert", "doc-notice", "doc-tip")
_BOX_ROLES = (*_NOTE_ROLES, "complementary", "tabpanel", "doc-example")
_BOX_TAGS = ("aside", "details", "fieldset", "figure")
_MAX_LABEL = 20
# A card with a numbered title is one of the page's own sections.
_NUMBERED = lazy_regex(r"\d+[.)] ")
# How far above a heading its box may be.
_MAX_WRAPPERS = 4
# How many boxes within each other are looked into.
_MAX_NESTING = 6
# Longer boxes are better cited by their own headings.
_MAX_QUOTED = 1000
# A label or a link before a heading belongs to it.
_MAX_LEAD = 40
_MAX_REPEATED = 1000
# With one label for this many addresses, a link names an action and not a thing.
_MIN_REPEATS = 3


def close_boxes(root: Element) -> None:
    """Quote notes and short boxes. After long ones, open the section that they interrupted again."""
    _close_within(root, [], _MAX_NESTING)


def _close_within(root: Element, path: list[Element], levels: int) -> None:
    """`path` has the headings of the open sections."""
    for series in _series(root):
        if (heading := series[0]).tag in HEADINGS:
            while path and path[-1].tag >= heading.tag:
                path.pop()
            path.append(heading)
        else:
            headings = [each for box in series for each in box.iter_elements(HEADINGS)]
            inner_path = list(path) if _close(series, headings, path) else path
            for box in series if levels else ():
                _close_within(box, inner_path, levels - 1)


def _close(series: list[Element], headings: list[Element], path: list[Element]) -> bool:
    """Returns whether the section that was open before the boxes goes on after them."""
    last, level = series[-1], min(heading.tag for heading in headings)
    is_aside = _interrupts(last, level)
    if _are_notes(series, headings) or (is_aside and _is_short(series)):
        for box in series:
            box.wrap(Element("blockquote"))
        return True
    if is_aside and not last.closest("li, td, th"):
        reopened = path[max(sum(heading.tag <= level for heading in path) - 1, 0) :]
        last.insert_after(*(copy(heading) for heading in reopened if len(heading.html) <= _MAX_REPEATED))
    return is_aside


def _series(root: Element) -> list[list[Element]]:
    """The box of each heading, or else the heading, with those of its kind that follow it directly."""
    found: list[list[Element]] = []
    last, within, seen = root, set[Element](), set[Element]()
    for heading in root.iter_elements(HEADINGS):
        if heading not in within and not heading.closest("blockquote"):
            above = list(
                takewhile(lambda box: box != root and box not in seen, parents(heading, _MAX_WRAPPERS))
            )
            seen.update(above)
            box = _box_of(heading, above)
            if box and found and _kind(box) == _kind(last) and not _interrupts(last, "h6"):
                found[-1].append(box)
            else:
                found.append([box or heading])
            last, within = box or heading, set(box.iter_elements(HEADINGS) if box else ())
    return found


def _box_of(heading: Element, above: list[Element]) -> Element | None:
    """The outermost that holds more than the heading, as "card-header" does not."""
    if not above or _NUMBERED.match(title := short_text(heading, _MAX_QUOTED)):
        return None
    for box in filter(_is_box, reversed(above)):
        if next(box.iter_elements(HEADINGS)) == heading and not box.select_one("h1"):
            return box if short_text(box, _MAX_QUOTED) != title else None
    # A plain box of paragraphs may be known by its title alone.
    is_plain = _is_note_title(title) and above[0].matches("div:has(> p):not([class*=sect])")
    return above[0] if is_plain and not first_written(heading.previous_siblings) else None


def _kind(box: Element) -> tuple[str, str]:
    return box.tag, class_of(box).partition(" ")[0]


def _is_short(series: list[Element]) -> bool:
    texts = [short_text(box, _MAX_QUOTED) for box in series]
    return all(texts) and sum(map(len, texts)) <= _MAX_QUOTED


def _are_notes(series: list[Element], headings: list[Element]) -> bool:
    """Whether each box is a note under a mere label, such as "Good to know": no name to cite it by."""
    labels = (short_text(heading, _MAX_LABEL) for heading in headings)
    is_each = len(series) == len(headings) and all(map(_is_note, series))
    return is_each and all(label and not any(map(str.isdigit, label)) for label in labels)


def _is_note_title(title: str) -> bool:
    return _NOTE_WORD.fullmatch(title.rstrip(":!").lower()) is not None


def _is_note(box: Element) -> bool:
    is_marked = box.attr("role") in _NOTE_ROLES or any(map(_NOTE_WORD.fullmatch, class_words(box)))
    return is_marked or _is_note_title(next(box.stripped_strings, ""))


def _is_box(box: Element) -> bool:
    if box.tag in _BOX_TAGS or box.attr("role") in _BOX_ROLES:
        return True
    return (box.tag in ("div", "section") or "-" in box.tag) and _is_box_name(class_of(box))


@lru_cache(maxsize=1024)
def _is_box_name(name: str) -> bool:
    return any(_NOTE_WORD.fullmatch(word) or _BOX_WORD.fullmatch(word) for word in name_words(name))


def _interrupts(box: Element, level: str) -> bool:
    """Whether what follows a box would come under its heading: text, or a lesser heading."""
    following = (first_written(node.next_siblings) for node in (box, *parents(box, 2 * _MAX_WRAPPERS)))
    after: Node | None = next(filter(None, following), None)
    if after is None:
        return False
    lead = 0
    for node in chain([after], islice(after.descendants, 200)):
        if isinstance(node, Element) and node.tag in HEADINGS:
            return node.tag > level and _is_note(box)
        lead += len(node.data.strip()) if isinstance(node, Text) else 0
        if lead > _MAX_LEAD:
            break
    return True


def mark_heading_links(root: Element) -> None:
    """A one-word link before many headings, such as "source", is navigation, not a section's last word."""
    by_label: defaultdict[str, dict[str | None, list[Element]]] = defaultdict(lambda: defaultdict(list))
    for heading in root.iter_elements(HEADINGS):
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
                if element.tag in ("ul", "li"):
                    element.tag = "div"
