"""Put each tab's label before its own panel."""

from collections import defaultdict
from itertools import islice

from turbohtml import Element, Node, Text

from loadstone._html.hidden import reveal
from loadstone._html.nodes import class_words, is_written, parents, short_text
from loadstone._html.visible import ANY_HEADING

_DECLARED = "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-toggle=pill], [data-bs-toggle=pill]"
_LABELS = f"{_DECLARED}, [class*=tab i] > :is(a, button, label, li, span, div)"
_POINTERS = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href")
_TAB_WORDS = frozenset({"tab", "tabs", "tabbed", "tablist", "tabset", "tabbar"})
_STRIP_WORDS = frozenset(
    {"bar", "btn", "button", "buttons", "header", "label", "labels", "links", "list", "menu", "nav", "title"}
)
_PANEL_WORDS = frozenset({"body", "content", "contents", "pane", "panel", "panels"})
# What may stand between a strip and each of its labels.
_WRAPPER = "li, [role=tablist] *"
_MAX_LABEL = 200
_MAX_TABS = 50
# How far the panels may be from the labels, in levels of wrappers.
_MAX_WRAPPERS = 3


def label_panels(root: Element) -> None:
    strips = _strips(root)
    by_id = {element.attr("id"): element for element in root.select("[id]")} if strips else {}
    for strip, labels in strips.items():
        for label in labels:
            label.insert_after(Text(" "))
        panels = _named_panels(labels, by_id) or _following_panels(strip, labels)
        # A script fills an empty panel later. Its label would seem to head the text after it.
        for label, panel in zip(labels, panels, strict=False):
            if is_written(panel) and panel not in (label, *label.ancestors) and label not in panel.ancestors:
                reveal(panel)
                _move(label, panel)


def _strips(root: Element) -> dict[Element, list[Element]]:
    """Each box that holds a row of labels, with those."""
    strips: defaultdict[Element, list[Element]] = defaultdict(list)
    taken: set[Node] = set()
    for label in root.select(_LABELS):
        if _is_label(label) and short_text(label, _MAX_LABEL):
            above = parents(label, _MAX_WRAPPERS)
            if taken.isdisjoint(above):
                taken.add(label)
                lists = (box for box in above if box.attr("role") == "tablist" or box.tag in ("ul", "ol"))
                strips[next(lists, above[0]) if above[0].matches(_WRAPPER) else above[0]].append(label)
    return {
        strip: labels
        for strip, labels in strips.items()
        if len(labels) <= _MAX_TABS and (len(labels) > 1 or labels[0].matches(f"{_DECLARED}, label"))
    }


def _is_label(element: Element) -> bool:
    if element.matches(_DECLARED):
        return True
    words = class_words(parents(element, 1)[0])
    if words.isdisjoint(_TAB_WORDS) or not words.isdisjoint(_PANEL_WORDS):
        return False
    if element.select_one(f"{_DECLARED}, label, pre, p"):
        return False
    if element.tag in ("span", "div"):
        is_named = element.tag == "span" or not _STRIP_WORDS.isdisjoint(words | class_words(element))
        return is_named and not element.select_one("a, button, div")
    link = element if element.tag == "a" else element.select_one("a")
    return not link or (link.attr("href") or "#").startswith(("#", "javascript:"))


def _named_panels(labels: list[Element], by_id: dict[str | None, Element]) -> list[Element]:
    """The panels that the labels point to, if each has its own."""
    panels = []
    for label in labels:
        pointer = label.select_one("a") or label
        names = (
            name.removeprefix("#") for key in _POINTERS if (name := label.attr(key) or pointer.attr(key))
        )
        if panel := next(filter(None, map(by_id.get, names)), None):
            panels.append(panel)
    is_box = all(
        panel.tag in ("div", "section", "article", "pre", "li") or "-" in panel.tag for panel in panels
    )
    return panels if is_box and len(set(panels)) == len(labels) else []


def _following_panels(strip: Element, labels: list[Element]) -> list[Element]:
    """As many boxes of one kind as there are labels, after the strip or in a wrapper there."""
    if "".join(short_text(strip, _MAX_TABS * _MAX_LABEL).split()) != "".join(
        "".join(label.text for label in labels).split()
    ):
        return []
    for holder in (strip, *parents(strip, _MAX_WRAPPERS - 1)):
        if boxes := _boxes(list(islice(holder.next_siblings, 4 * _MAX_TABS))):
            break
    for _ in range(_MAX_WRAPPERS):
        if declared := [box for box in boxes if box.attr("role") == "tabpanel"]:
            return declared if len(declared) == len(labels) else []
        if len(boxes) == len(labels) and _are_alike(boxes):
            return boxes
        boxes = _boxes(list(islice(boxes[0], 4 * _MAX_TABS))) if boxes else []
    return []


def _boxes(nodes: list[Node]) -> list[Element]:
    return [
        node
        for node in nodes
        if isinstance(node, Element) and (is_written(node) or node.attr("role") == "tabpanel")
    ]


def _are_alike(boxes: list[Element]) -> bool:
    tags = {box.tag for box in boxes}
    return len(tags) == 1 and (tags <= {"div", "section", "pre", "figure"} or "-" in boxes[0].tag)


def _move(label: Element, panel: Element) -> None:
    # A panel may have a title of its own, for narrow screens.
    if next(panel.stripped_strings) == label.text.strip():
        label.extract()
    elif not label.closest(ANY_HEADING):
        if panel.tag == "pre":
            panel.insert_before(label)
        else:
            panel.insert(0, label)
        _as_title(label)


def _as_title(label: Element) -> None:
    label.attrs.clear()
    label.tag = "div"
    for control in label.select("a, button"):
        control.unwrap()
    if not label.select_one(f"{ANY_HEADING}, div, p, b, strong"):
        label.wrap_children(Element("strong"))
