"""Keep each heading to the text that it heads, in a format whose sections end only at the next heading."""

from itertools import chain, takewhile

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
_NOTE = "[role=note], [role=alert], [role=doc-notice], [role=doc-tip]"
_BOX = "aside, details, figure, fieldset, [role=complementary], [role=tabpanel], [role=doc-example]"
# How far above a heading its box may be.
_MAX_WRAPPERS = 4
# A longer box with several headings is better cited by those.
_MAX_BOX = 3000
# A label or a link before a heading belongs to it.
_MAX_LEAD = 40


def quote_boxes(root: Element, headings: list[Element]) -> None:
    """Make a quotation of each note, and of each other box whose heading would name the text after it."""
    first, judged = root.select_one(ANY_HEADING), set()
    for heading in headings:
        for box in reversed(list(takewhile(root.__ne__, parents(heading, _MAX_WRAPPERS)))):
            if box not in judged and not box.closest("blockquote"):
                judged.add(box)
                if _must_close(box, is_first=heading == first):
                    box.wrap(Element("blockquote"))


def _must_close(box: Element, *, is_first: bool) -> bool:
    if (
        box.tag not in ("div", "section", "aside", "details", "figure", "fieldset", "table")
        and "-" not in box.tag
    ):
        return False
    words = class_words(box)
    is_note = box.matches(_NOTE) or not words.isdisjoint(_NOTE_WORDS)
    if not (is_note or box.matches(_BOX) or not words.isdisjoint(_BOX_WORDS)):
        return False
    inner = box.iter_elements(HEADINGS)
    title, has_more = next(inner), next(inner, None) is not None
    is_short = bool(short_text(box, _MAX_BOX))
    if box.select_one("h1") or (has_more and not is_short):
        return False
    # A wrapper of the title alone, such as "card-header", ends before the box does.
    if box.text.strip() == title.text.strip():
        return False
    return (is_note and not is_first and not has_more) or _text_follows(box)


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


def unlist_sections(headings: list[Element]) -> None:
    """A list whose items are sections, as of an API's members, is only their layout."""
    lists = {parent: None for heading in headings for parent in parents(heading, 3) if parent.tag == "ul"}
    for listed in lists:
        if listed.select_one("section, pre, dl, table"):
            for element in (listed, *children(listed)):
                element.tag = "div" if element.tag in ("ul", "li") else element.tag
