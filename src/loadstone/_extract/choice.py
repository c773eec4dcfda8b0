"""Choose the part of a page that is its content."""

from __future__ import annotations

from turbohtml import Document, Element

_FURNITURE = (
    "nav, footer, [role=navigation], [role=contentinfo], [role=banner], [role=search], [role=dialog], "
    ".sidebar, .footer, .cookie-banner, .navheader, .navfooter, #footer, #sidebar"
)


def choose(body: Element, tree: Document) -> Element:
    root = body.select_one("main, [role=main], #yui-main") or body
    if not root.text.strip():
        root = body
    furniture = root.select(_FURNITURE)
    if sum(len(element.text.strip()) for element in furniture) != len(root.text.strip()):
        root.remove(_FURNITURE)
    return root
