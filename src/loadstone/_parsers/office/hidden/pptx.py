"""The shapes that are hidden on a PPTX file's slides and notes."""

import re
from xml.etree.ElementTree import Element

from loadstone._parsers.file import File
from loadstone._parsers.office.editing import below, keep_children, parse_part, tag_of, with_parts, written
from loadstone._parsers.office.package import read_parts

_SLIDES = re.compile(r"ppt/(?:slides|notesSlides)/[^/]+\.xml")
_HIDES = re.compile(rb"""hidden=["'][1t]""")
_SHAPES = ("sp", "pic", "cxnSp", "graphicFrame", "grpSp")


def without_hidden(file: File, data: bytes) -> bytes:
    changed = {}
    for name, xml in read_parts(data, _SLIDES):
        if _HIDES.search(xml):
            root = parse_part(file, name, xml)
            for parent in list(root.iter()):
                keep_children(parent, _is_shown)
            changed[name] = written(root)
    return with_parts(data, changed)


def _is_shown(element: Element) -> bool:
    about = (node for child in element for node in below(child, "cNvPr"))
    return tag_of(element) not in _SHAPES or all(node.get("hidden") not in ("1", "true") for node in about)
