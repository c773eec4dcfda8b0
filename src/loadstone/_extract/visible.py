"""Reduce a page to what a reader can read: no scripts, controls or decoration."""

from __future__ import annotations

from turbohtml import Document, Element

from loadstone._extract.formulas import keep_formulas_as_tex

_NEVER_TEXT = (
    "script, style, template, head, svg, canvas, iframe, embed, audio, video, select, datalist, input, "
    "textarea, noframes, noembed, rp, rt, button:not([aria-expanded], [aria-controls], :is(h2, h3, h4, h5) *)"
)


def attach_shadow_roots(tree: Document) -> None:
    """Put the content of each declarative shadow root where a browser shows it."""
    hosts = [element for element in tree.iter_elements() if element.shadow_root]
    for host in hosts:
        shown = host.flattened_children
        host.clear()
        host.extend(shown)


def keep_readable(root: Element) -> None:
    keep_formulas_as_tex(root)
    root.remove(_NEVER_TEXT)
    for noscript in root.select("noscript"):
        if len(noscript.text) < 400:
            noscript.decompose()
