"""Put each tab's label before its own panel."""

from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import islice
from typing import TypeAlias

from turbohtml import Element, Node, Text

from loadstone._html.hidden import HIDDEN, reveal
from loadstone._html.nodes import (
    ClassNames,
    class_words,
    find,
    first_written,
    is_written,
    parents,
    short_text,
)
from loadstone._html.visible import ANY_HEADING, names_of, text_length
from loadstone._regex import lazy_regex

_Panels: TypeAlias = dict[tuple[str, str | None], deque[Element]]

_DECLARED = "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-toggle=pill], [data-bs-toggle=pill]"
_IN_STRIP = "[class*=tab i] > :is(a, button, label, li, span, div)"
_TAB_NAME = lazy_regex("tab(?!le)")
_POINTERS = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href")
_TAB_WORDS = frozenset({"tab", "tabs", "tabbed", "tablist", "tabset", "tabbar"})
_STRIP_WORDS = frozenset(
    {"bar", "btn", "button", "buttons", "header", "label", "labels", "links", "list", "menu", "nav", "title"}
)
_PANEL_WORDS = frozenset({"body", "content", "contents", "pane", "panel", "panels"})
_PANEL_NAME = lazy_regex("tab(?!le)|pane|content")
# What may stand between a strip and each of its labels.
_WRAPPER = "li, [role=tablist] *"
_MAX_LABEL = 200
_MAX_TABS = 50
# How far the panels may be from the labels, in levels of wrappers.
_MAX_WRAPPERS = 3


def label_panels(root: Element, names: ClassNames) -> None:
    strips = _strips(root.select(f"{_DECLARED}, {_IN_STRIP}" if _TAB_NAME.search(names.text) else _DECLARED))
    by_name = _panels_by_name(root) if strips else {}
    for strip, labels in strips.items():
        for label in labels:
            label.insert_after(Text(" "))
        # Labels may share one panel, which shows what is selected.
        selected_first = sorted(labels, key=lambda label: not find(label, "[aria-selected=true]"))
        named = {label: panel for label in selected_first if (panel := _named_panel(label, by_name))}
        placed = [] if named else _adjacent_panels(labels) or _following_panels(strip, labels)
        for label, panel in named.items() or zip(labels, placed, strict=False):
            # A script fills an empty panel later. Its label would seem to head the text after it.
            if is_written(panel) and panel not in (label, *label.ancestors) and label not in panel.ancestors:
                _join(label, panel)


def _strips(candidates: list[Element]) -> dict[Element, list[Element]]:
    """Each box that holds a row of labels, with those."""
    strips: defaultdict[Element, list[Element]] = defaultdict(list)
    taken: set[Node] = set()
    for label in candidates:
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


def _panels_by_name(root: Element) -> _Panels:
    """By their own ids and by their labels'. Sets of tabs often use the same ones again."""
    by_name: _Panels = defaultdict(deque)
    for element in root.select("[id]"):
        by_name["id", element.attr("id")].append(element)
    for element in root.select("[role=tabpanel]"):
        by_name["label", element.attr("aria-labelledby")].append(element)
    return by_name


def _named_panel(label: Element, by_name: _Panels) -> Element | None:
    """The first panel not yet taken that a label points to, or that points to the label."""
    link = label.select_one("a") or label
    pointers = (label.attr(key) or link.attr(key) for key in _POINTERS)
    keys = [("id", name.removeprefix("#")) for name in pointers if name]
    keys += [("label", name) for name in (label.attr("id"), link.attr("id")) if name]
    panels = next(filter(None, map(by_name.get, keys)), None)
    return panels.popleft() if panels and _is_box(panels[0]) else None


def _adjacent_panels(labels: list[Element]) -> list[Element]:
    """The box after each label, if labels and boxes take turns."""
    boxes = _boxes([first_written(label.next_siblings) for label in labels])
    is_each = len(boxes) == len(labels) > 1 and set(boxes).isdisjoint(labels)
    return boxes if is_each and _are_alike(boxes) else []


def _following_panels(strip: Element, labels: list[Element]) -> list[Element]:
    """As many boxes of one kind as there are labels, after the strip or in a wrapper there."""
    if text_length(strip) != sum(map(text_length, labels)):
        return []
    for holder in (strip, *parents(strip, _MAX_WRAPPERS - 1)):
        if boxes := _boxes(islice(holder.next_siblings, 4 * _MAX_TABS)):
            break
    for _ in range(_MAX_WRAPPERS):
        if declared := [box for box in boxes if box.attr("role") == "tabpanel"]:
            return declared if len(declared) == len(labels) else []
        if len(boxes) == len(labels) and _are_alike(boxes):
            # Buttons above a list may only filter it.
            is_set = labels[0].matches(f"{_DECLARED}, label") or any(map(_looks_like_panel, boxes))
            return boxes if is_set else []
        boxes = _boxes(islice(boxes[0], 4 * _MAX_TABS)) if boxes else []
    return []


def _boxes(nodes: Iterable[Node | None]) -> list[Element]:
    return [
        node
        for node in nodes
        if isinstance(node, Element) and (is_written(node) or node.attr("role") == "tabpanel")
    ]


def _is_box(element: Element) -> bool:
    return element.tag in ("div", "section", "article", "figure", "pre", "li") or "-" in element.tag


def _are_alike(boxes: list[Element]) -> bool:
    tags = {box.tag for box in boxes}
    return len(tags) == 1 and _is_box(boxes[0]) and not boxes[0].matches(f"article, li, {_DECLARED}")


def _looks_like_panel(box: Element) -> bool:
    is_named = _PANEL_NAME.search(f"{names_of(box)} {names_of(parents(box, 1)[0])}")
    return bool(is_named or box.matches(f"{HIDDEN}, .active, .hidden") or find(box, "pre"))


def _join(label: Element, panel: Element) -> None:
    reveal(panel)
    panel.attrs["role"] = panel.attr("role") or "tabpanel"
    # A panel may have a title of its own, for narrow screens.
    first = next(node for node in panel.descendants if isinstance(node, Text) and is_written(node))
    if first.data.strip() == label.text.strip() and not (first.parent or panel).closest("pre, code"):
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
