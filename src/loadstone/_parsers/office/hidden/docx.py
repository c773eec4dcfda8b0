"""A DOCX file's hidden runs, rows and drawings, and the notes and comments that only those refer to."""

import re
from collections.abc import Iterable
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

_STYLES = re.compile(r"word/styles\d*\.xml")
_NOTES = re.compile(r"word/(?:footnotes|endnotes|comments)\d*\.xml")
_TEXT = re.compile(r"word/(?!styles|numbering|settings|webSettings|fontTable)[^/]+\.xml")
_HIDES = r"""vanish|:hidden\b|hidden=["'][1t]|visibility: ?hidden"""
_OFF = ("0", "false", "off")
# Without their text these would leave a link's address, a list's number or an empty row.
_HOLDERS = ("hyperlink", "fldSimple", "p", "tr", "tbl")
_CONTENT = ("t", "drawing", "pict", "object", "footnoteReference", "endnoteReference", "fldChar")


def without_hidden(file: File, data: bytes) -> bytes:
    sheets = [parse_part(file, name, xml) for name, xml in read_parts(data, _STYLES) if _has("vanish", xml)]
    remover = _Remover(sheets[0] if sheets else Element("styles"))
    changed = {}
    # Notes come last, when it is known which of them are hidden.
    for name, xml in sorted(read_parts(data, _TEXT), key=lambda part: bool(_NOTES.fullmatch(part[0]))):
        if _has(remover.sign, xml) or (remover.notes and _NOTES.fullmatch(name)):
            root = parse_part(file, name, xml)
            remover.clear(root)
            changed[name] = written(root)
    return with_parts(data, changed)


def _has(pattern: str, xml: bytes) -> bool:
    return re.search(pattern.encode(), xml.replace(b"\0", b"")) is not None


def _switch(elements: Iterable[Element]) -> bool | None:
    return next((attribute(element, "val") not in _OFF for element in elements), None)


def _value(elements: Iterable[Element]) -> str:
    return next((attribute(element, "val") for element in elements), "")


class _Remover:
    def __init__(self, sheet: Element) -> None:
        styles = {attribute(style, "styleId"): style for style in below(sheet, "style")}
        self._hides = inherited(
            {name: _switch(below(style, "rPr", "vanish")) for name, style in styles.items()},
            {name: _value(below(style, "basedOn")) for name, style in styles.items()},
        )
        self._by_default = bool(_switch(below(sheet, "docDefaults", "rPrDefault", "rPr", "vanish")))
        self._defaults = {
            attribute(style, "type"): name
            for name, style in styles.items()
            if attribute(style, "default", "0") not in _OFF
        }
        hiding = [name for name, hides in self._hides.items() if hides]
        # What a part must have for anything in it to be hidden.
        self.sign = "|".join([_HIDES, *(f"""["']{re.escape(name)}["']""" for name in hiding)])
        if self._by_default or not set(hiding).isdisjoint(self._defaults.values()):
            self.sign = ""
        # Each one's tag and id.
        self.notes: set[tuple[str, str]] = set()

    def clear(self, parent: Element, table: str = "", paragraph: str = "") -> bool:
        """Remove what is hidden below an element that has these styles, and say whether there was any."""
        if tag_of(parent) == "tbl":
            table = self._style("table", below(parent, "tblPr", "tblStyle"))
        elif tag_of(parent) == "p":
            paragraph = self._style("paragraph", below(parent, "pPr", "pStyle"))
        changed = False

        def is_kept(child: Element) -> bool:
            nonlocal changed
            if self._is_hidden(child, table, paragraph):
                changed = True
                return self._empty(child)
            if len(child) and not child.tag.endswith("Pr") and self.clear(child, table, paragraph):
                changed = True
                return tag_of(child) not in _HOLDERS or any(tag_of(node) in _CONTENT for node in child.iter())
            return True

        keep_children(parent, is_kept)
        return changed

    def _style(self, kind: str, references: Iterable[Element]) -> str:
        return _value(references) or self._defaults.get(kind, "")

    def _is_hidden(self, element: Element, table: str, paragraph: str) -> bool:
        match tag_of(element):
            case "r":
                if (direct := _switch(below(element, "rPr", "vanish"))) is not None:
                    return direct
                styles = (table, paragraph, self._style("character", below(element, "rPr", "rStyle")))
                # Each kind of style that hides text reverses the one before it (ECMA-376, 17.7.3).
                said = [self._hides[style] for style in styles if style in self._hides]
                return sum(said) % 2 == 1 if said else self._by_default
            case "tr":
                return bool(_switch(below(element, "trPr", "hidden")))
            case "anchor" | "inline" | "wsp":
                about = (*below(element, "docPr"), *below(element, "cNvPr"))
                return any(attribute(node, "hidden", "0") not in _OFF for node in about)
            case "shape" | "rect" | "group":
                return "visibility:hidden" in attribute(element, "style").replace(" ", "")
            case "footnote" | "endnote" | "comment" as kind:
                return (kind, attribute(element, "id")) in self.notes
        return False

    def _empty(self, hidden: Element) -> bool:
        """Says whether it must stay, as the mark of a field whose other marks may be visible."""
        for node in hidden.iter():
            if tag_of(node).endswith("Reference"):
                self.notes.add((tag_of(node).removesuffix("Reference"), attribute(node, "id")))
        keep_children(hidden, lambda child: tag_of(child) == "fldChar")
        return len(hidden) > 0
