"""Headings without their permalinks, each with the fragment that opens it."""

from __future__ import annotations

import re
from itertools import islice
from urllib.parse import unquote

from turbohtml import Element, Node

from loadstone._html.links import PERMALINKS, resolve
from loadstone._html.visible import ANY_HEADING, TEX_BACKSLASH, has_text
from loadstone._text.markdown import unescaped

_WORD = re.compile(r"\w")
# Markdown would take these for the heading's closing marks.
_CLOSING_MARKS = re.compile(r"(?<!\S)#+$")
# The renderer guards against a list or a quotation, which cannot begin within a heading.
_BLOCK_ESCAPE = re.compile(r"^(\d*)\\(?=[-+.)>=#])")
# How far up, and how far back, to look for what opens a heading.
_MAX_STEPS = 5


class Headings:
    """Tidies an element's headings, then notes each one as the renderer writes it."""

    def __init__(self, headings: list[Element], base_url: str | None) -> None:
        self.anchors: list[tuple[str, str]] = []
        self._fragments: dict[Element, str] = {}
        for heading in headings:
            if (parent := heading.parent) and parent.closest(ANY_HEADING):
                heading.tag = "div"
            else:
                self._fragments[heading] = _fragment(heading)
                _unlink(heading, base_url)

    def write(self, heading: Element, inner: str) -> str:
        text = _CLOSING_MARKS.sub(r"\\\g<0>", _BLOCK_ESCAPE.sub(r"\1", " ".join(inner.split())))
        if not text:
            return ""
        line = f"{'#' * int(heading.tag[1])} {text}"
        written = unescaped(line).replace(TEX_BACKSLASH, "\\")
        self.anchors.append((written.partition(" ")[2], self._fragments.get(heading, "")))
        return line


def _fragment(heading: Element) -> str:
    if own := heading.attr("id"):
        return own
    for link in heading.select("a[href^='#']"):
        if not _WORD.search(link.text) and (fragment := (link.attr("href") or "")[1:]):
            return unquote(fragment)
    inner = heading.select_one("[id], a[name]")
    return _name(inner) if inner else _opened_by(heading)


def _opened_by(heading: Element) -> str:
    """The name of an empty target just before a heading, or of a section that the heading begins."""
    node = heading
    for _ in range(_MAX_STEPS):
        for sibling in islice(node.previous_siblings, _MAX_STEPS):
            if has_text(sibling):
                return ""
            if name := _name(sibling):
                return name
        if not isinstance(parent := node.parent, Element) or parent.tag == "body":
            return ""
        if name := _name(parent):
            return name
        node = parent
    return ""


def _name(node: Node) -> str:
    if not isinstance(node, Element):
        return ""
    return node.attr("id") or (node.tag == "a" and node.attr("name")) or ""


def _unlink(heading: Element, base_url: str | None) -> None:
    """A heading's links to its own page are no part of what it says."""
    page = (base_url or "").partition("#")[0]
    for link in heading.select("a[href]"):
        href = link.attr("href") or ""
        if href.startswith("#") or (resolve(href, base_url) or "").partition("#")[0] == page:
            is_mark = not _WORD.search(link.text) or (
                link.matches(PERMALINKS) and link.text.strip() != heading.text.strip()
            )
            if is_mark:
                link.extract()
            else:
                link.unwrap()
