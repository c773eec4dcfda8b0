"""An OpenDocument file's hidden text, sections, shapes and slides."""

import re
from xml.etree.ElementTree import Element

from loadstone._parsers.file import File
from loadstone._parsers.office.editing import (
    attribute,
    below,
    keep_children,
    parse_part,
    tag_of,
    with_parts,
    written,
)
from loadstone._parsers.office.hidden import inherited
from loadstone._parsers.office.package import read_parts

_PARTS = re.compile(r"(?:content|styles)\.xml")
_HIDES = re.compile(rb""":display=["'](?:none|printer|condition)|:hidden-(?:text|paragraph)""")
_HIDES_SLIDE = re.compile(rb""":visibility=["']hidden""")
_UNSEEN = ("none", "printer")
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text"}
# Without their text these would leave a link's address, a list's number or an empty row.
_HOLDERS = ("a", "p", "h", "list-item", "table-row", "table")


def without_hidden(file: File, data: bytes) -> bytes:
    parts = dict(read_parts(data, _PARTS))
    if "content.xml" not in parts or not any(map(_HIDES.search, parts.values())):
        return data
    trees = {name: parse_part(file, name, xml) for name, xml in parts.items()}
    content = trees["content.xml"]
    remover = _Remover(content, trees.get("styles.xml", content))
    for body in below(content, "body"):
        remover.clear(body, hidden=False)
    return with_parts(data, {"content.xml": written(content)})


def hidden_slides(file: File, data: bytes) -> list[int]:
    """Their numbers, from 1."""
    parts = dict(read_parts(data, _PARTS))
    if not _HIDES_SLIDE.search(parts.get("content.xml", b"")):
        return []
    content = parse_part(file, "content.xml", parts["content.xml"])
    styles = {
        attribute(style, "name")
        for style in below(content, "automatic-styles", "style")
        for properties in below(style, "drawing-page-properties")
        if attribute(properties, "visibility") == "hidden"
    }
    slides = enumerate(below(content, "body", "presentation", "page"), 1)
    return [number for number, slide in slides if attribute(slide, "style-name") in styles]


class _Remover:
    def __init__(self, content: Element, shared: Element) -> None:
        own: dict[str, bool | None] = {}
        parents = {}
        for style in (*below(shared, "styles", "style"), *below(content, "automatic-styles", "style")):
            family = attribute(style, "family")
            name = f"{family} {attribute(style, 'name')}"
            display = next((attribute(node, "display") for node in below(style, "text-properties")), "")
            own[name] = display == "none" if display else None
            parents[name] = f"{family} {attribute(style, 'parent-style-name')}"
        self._hides = inherited(own, parents)
        layers = below(shared, "master-styles", "layer-set", "layer")
        self._layers = {attribute(layer, "name") for layer in layers if _is_undisplayed(layer)} - {""}

    def clear(self, parent: Element, *, hidden: bool) -> bool:
        """Remove what is hidden below an element, and say whether there was any."""
        if family := _FAMILIES.get(tag_of(parent)):
            hidden = self._hides.get(f"{family} {attribute(parent, 'style-name')}", hidden)
        changed = hidden
        if hidden:
            parent.text = None
            for child in parent:
                child.tail = None

        def is_kept(child: Element) -> bool:
            nonlocal changed
            # Within hidden text, only a span's style can show some again.
            if (hidden and tag_of(child) not in _FAMILIES) or self._is_hidden(child):
                changed = True
                return False
            if self.clear(child, hidden=hidden):
                changed = True
                return tag_of(child) not in _HOLDERS or any(map(str.strip, child.itertext()))
            return True

        keep_children(parent, is_kept)
        return changed

    def _is_hidden(self, element: Element) -> bool:
        if tag_of(element) in ("p", "h"):
            fields = (*below(element, "hidden-paragraph"), *below(element, "span", "hidden-paragraph"))
            return any(attribute(field, "is-hidden") == "true" for field in fields)
        if attribute(element, "is-hidden") == "true" or attribute(element, "layer") in self._layers:
            return True
        # On a field, "display" says which part of its value shows.
        return (tag_of(element) == "section" or element.tag.startswith("draw:")) and _is_undisplayed(element)


def _is_undisplayed(element: Element) -> bool:
    return attribute(element, "display") in _UNSEEN
