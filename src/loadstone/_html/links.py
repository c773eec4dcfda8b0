"""Links and pictures with absolute addresses that a reader can open."""

from __future__ import annotations

import re
from functools import cache
from html import unescape

import ada_url
from turbohtml import Element, Text

from loadstone._html.visible import ANY_HEADING

PERMALINKS = "a:is(.headerlink, .header-anchor, .hash-link, .anchorjs-link, .heading-anchor, .permalink)"

_BLOCKS = f"{ANY_HEADING}, p, div, pre, table, ul, ol, blockquote"
_NOT_AN_ADDRESS = re.compile(r"[\x00-\x20]*(?:data|javascript|vbscript|blob|about):", re.IGNORECASE)
# A page, and a fragment that needs no encoding.
_PLACE = re.compile(r"([^#\s]*+#)([\w.:/-]++)", re.ASCII)
_WORD = re.compile(r"\w")
_IGNORED = str.maketrans("", "", "\t\r\n")


def usable_base(url: str | None) -> str | None:
    """The address, if relative links can be resolved against it."""
    return url if url and resolve("page", url) else None


def resolve(href: str, base_url: str | None) -> str | None:
    """The absolute address, or None if there is nothing to open. With no base, it stays as written."""
    try:
        address = ada_url.join_url(base_url, href) if base_url else href.translate(_IGNORED).strip()
    except ValueError:
        return None
    return None if _NOT_AN_ADDRESS.match(address) else address


def tidy_images(images: list[Element], base_url: str | None) -> None:
    """Keep the pictures that have both a description and an address."""
    for image in images:
        # Templates often escape a description twice.
        alt = " ".join(unescape(image.attr("alt") or "").split())
        # A picture that loads late has a placeholder for its source.
        sources = filter(None, (image.attr("data-src"), image.attr("src")) if alt else ())
        if source := next(filter(None, (resolve(source, base_url) for source in sources)), None):
            image.replace_with(Element("img", {"src": source, "alt": alt}))
        else:
            image.extract()


def tidy_links(root: Element, base_url: str | None) -> None:
    for card in root.select(f"a:has({_BLOCKS})"):
        _link_title_only(card)

    # A manual links to thousands of places on a few pages.
    resolve_once = cache(lambda href: resolve(href, base_url))
    for link in root.select("a[href]"):
        href = link.attr("href") or ""
        if not (text := link.text)[:1].isalnum() and _is_blank(link, text):
            del link.attrs["href"]
            if text.strip():
                link.clear()
        elif address := resolve_once(place[1] if (place := _PLACE.fullmatch(href)) else href):
            attributes = link.attrs
            attributes["href"] = address + place[2] if place else address
            if "title" in attributes:
                del attributes["title"]
        else:
            del link.attrs["href"]


def _is_blank(link: Element, text: str) -> bool:
    """Whether a link shows nothing, or only a permalink's mark."""
    if text.strip():
        return not _WORD.search(text) and link.matches(PERMALINKS)
    return not link.select_one("img")


def _link_title_only(card: Element) -> None:
    """A link cannot span blocks in Markdown, so it moves to the card's heading or else its first text."""
    card.tag = "div"
    if not (href := card.attr("href")):
        return
    title = card.select_one(ANY_HEADING)
    texts = (node for node in card.descendants if isinstance(node, Text) and node.data.strip())
    if title and not title.select_one(f"a, {_BLOCKS}"):
        title.wrap_children(Element("a", {"href": href}))
    elif first := next(texts, None):
        first.wrap(Element("a", {"href": href}))
