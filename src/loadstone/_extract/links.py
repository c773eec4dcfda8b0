"""Links and pictures with absolute addresses that a reader can open."""

from __future__ import annotations

import re
from functools import cache

import ada_url
from turbohtml import Element, Text

from loadstone._extract.visible import ANY_HEADING

_BLOCKS = f"{ANY_HEADING}, p, div, pre, table, ul, ol, blockquote"
_NOT_AN_ADDRESS = re.compile(r"[\x00-\x20]*(?:data|javascript|vbscript|blob|about):", re.IGNORECASE)
_PLAIN_FRAGMENT = re.compile(r"[\w.:/-]+", re.ASCII)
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


def tidy_images(root: Element, base_url: str | None) -> None:
    """Keep the pictures that have both a description and an address."""
    for image in root.select("img"):
        alt = " ".join((image.attr("alt") or "").split())
        # A picture that loads late has a placeholder for its source.
        sources = filter(None, (image.attr("data-src"), image.attr("src")) if alt else ())
        if source := next(filter(None, (resolve(source, base_url) for source in sources)), None):
            image.replace_with(Element("img", {"src": source, "alt": alt}))
        else:
            image.extract()


def tidy_links(root: Element, base_url: str | None) -> None:
    for block in root.select(f"a :is({_BLOCKS})"):
        if card := block.closest("a"):
            _link_title_only(card)

    @cache
    def resolve_once(href: str) -> str | None:
        return resolve(href, base_url)

    for link in root.select("a[href]"):
        href = link.attr("href") or ""
        # A manual links to thousands of places on a few pages.
        page, _, fragment = href.partition("#")
        if _PLAIN_FRAGMENT.fullmatch(fragment) and not page[-1:].isspace():
            address = resolve_once(f"{page}#")
            address = address and address + fragment
        else:
            address = resolve_once(href)
        attributes = link.attrs
        attributes.pop("title", None)
        if address and (link.text.strip() or link.select_one("img")):
            attributes["href"] = address
        else:
            del attributes["href"]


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
