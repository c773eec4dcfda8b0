"""Write the chosen content as Markdown."""

from __future__ import annotations

from functools import cache

import ada_url
from turbohtml import Element, Markdown

from loadstone._extract.formulas import TEX
from loadstone._extract.listings import tidy_listings
from loadstone._extract.tables import simplify_tables
from loadstone._model import Part

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def render(root: Element, base_url: str | None) -> Part:
    root.remove("a.headerlink, img:not([alt]), img[alt=''], img[src^='data:' i]")
    root.strip_tags("a[href^='data:' i], a[href^='javascript:' i], :is(h1, h2, h3, h4, h5, h6) a")
    tidy_listings(root)
    simplify_tables(root)

    @cache
    def absolute(href: str) -> str | None:
        try:
            return ada_url.join_url(base_url, href) if base_url else None
        except ValueError:
            return None

    root.rewrite_links(absolute)
    anchors: list[tuple[str, str]] = []

    def heading(element: Element, inner: str) -> str:
        text = " ".join(inner.split())
        if not text:
            return ""
        parent = element.parent
        anchors.append(
            (text, element.attr("id") or (isinstance(parent, Element) and parent.attr("id")) or "")
        )
        return f"{'#' * int(element.tag[1])} {text}"

    style = Markdown(
        tables=Markdown.Tables(cell_blocks="text"),
        escaping=Markdown.Escaping(underscores=False),
        converters={TEX: lambda element, _: element.text} | dict.fromkeys(_HEADINGS, heading),
    )
    return Part(root.to_markdown(style), anchors=anchors)
