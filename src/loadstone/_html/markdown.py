"""Write the chosen content as Markdown."""

from __future__ import annotations

import re

from turbohtml import Element, Markdown, Node, Text

from loadstone._html.formulas import TEX, TEX_BACKSLASH
from loadstone._html.headings import Headings
from loadstone._html.links import tidy_images, tidy_links, usable_base
from loadstone._html.listings import tidy_listings
from loadstone._html.spacing import EMPHASIS, SPACED, plain_spaces, tidy_lines, tidy_spacing
from loadstone._html.tables import simplify_tables
from loadstone._html.tag_index import TagIndex
from loadstone._html.visible import HEADINGS
from loadstone._model import Part

_TIDIED = (*HEADINGS, *SPACED, "pre", "table", "img")
_WORD = re.compile(r"[^\W_]")


def render(root: Element, base_url: str | None) -> Part:
    base_url = usable_base(base_url)
    plain_spaces(root)
    tags = TagIndex(root, _TIDIED)
    tidy_listings(tags.of("pre"))
    tidy_images(tags.of("img"), base_url)
    if tables := tags.of("table"):
        simplify_tables(tables)
        # Merged cells may have been copied.
        tags = TagIndex(root, _TIDIED)
    headings = Headings(tags.of(*HEADINGS), base_url)
    tidy_links(root, base_url)
    tidy_spacing(root, tags)
    style = Markdown(
        inline=Markdown.Inline(ignore_emphasis=True),
        tables=Markdown.Tables(cell_blocks="text"),
        # An escaped snake_case name could not be searched for.
        escaping=Markdown.Escaping(underscores=False),
        converters={TEX: _formula}
        | dict.fromkeys(EMPHASIS, _emphasis)
        | dict.fromkeys(HEADINGS, headings.write),
    )
    text = tidy_lines(root.to_markdown(style))
    # Rules and bullets with nothing beside them are not text.
    return Part(text, anchors=headings.anchors) if text.strip("-*>|\\ \n") else Part("")


def _formula(element: Element, _: str) -> str:
    return element.text.replace("\\", TEX_BACKSLASH)


def _emphasis(element: Element, inner: str) -> str:
    """Mark whole words only. Elsewhere Markdown needs raw HTML, and the marks would split a word."""
    if _WORD.match(inner) and "\n" not in inner and _ends_word(element.previous_sibling, -1):
        after = element.next_sibling
        if _ends_word(after, 0):
            return f"{EMPHASIS[element.tag]}{inner}{EMPHASIS[element.tag]}"
    return inner


def _ends_word(neighbour: Node | None, side: int) -> bool:
    if isinstance(neighbour, Text):
        return not neighbour.data or not neighbour.data[side].isalnum()
    return neighbour is None or (isinstance(neighbour, Element) and neighbour.tag in ("br", "div"))
