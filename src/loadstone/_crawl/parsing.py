"""A crawled page, parsed once for its links, its text and what it says about itself."""

from __future__ import annotations

import hashlib
import re
import struct
import zlib

from turbohtml import Document

from loadstone import _urls
from loadstone._content import Content, PageSignals
from loadstone._errors import Problem
from loadstone._html.signals import find_signs
from loadstone._parsers.file import File
from loadstone._parsers.html import as_raw, content_of, parse_tree

_LINK_TARGET = re.compile(r"\]\([^()\n]*+(?:\([^()\n]*+\)[^()\n]*+)*+\)")
_OTHER_LINKS = r"area, frame, iframe, embed, object, link[rel~=next i], a[xlink\:href]"
_TARGETS = ("href", "src", "data", "xlink:href")
# Seconds. A page that moves on later than this, as a kiosk does, is there to be read.
LATEST_REFRESH = 30


def without_link_targets(markdown: str) -> str:
    """Twins differ in these: by a session id, or by where a relative link leads."""
    return _LINK_TARGET.sub("]", markdown)


def robots_rules(values: list[str]) -> set[str]:
    """The directives meant for us in robots meta tags or X-Robots-Tag headers."""
    rules: set[str] = set()
    for value in values:
        ours = True
        for word in value.lower().split(","):
            agent, colon, rule = (piece.strip() for piece in word.rpartition(":"))
            if colon and not agent.startswith(("max-", "unavailable_after")):
                ours = agent == "loadstone"
            if ours and not agent.startswith("max-"):
                rules.update(rule.split())
    return rules | {"noindex", "nofollow"} if "none" in rules else rules


def read_page(file: File, url: str) -> Content:
    tree = parse_tree(file)
    base = tree.base_url(url)
    page = find_signs(tree)
    tags = tree.select("meta[name=robots i], meta[name=loadstone i]")
    rules = set() if file.options.ignore_robots else robots_rules([tag.attr("content") or "" for tag in tags])
    _resolve_pointers(page, tree, base)
    links = [] if "nofollow" in rules else _links(tree, base, file.rendered)
    content = Content(page=page, links=links, noindex="noindex" in rules)
    try:
        part = content_of(tree, file, base)
    except Problem as problem:  # such as no match for --select; the links still count
        content.problem = problem
        return content
    page.title = str(part.metadata.get("title", ""))
    _fingerprint(content, page, part.text)
    if file.options.raw:
        page.text, part = part.text, as_raw(part, tree, file)
    content.parts = [part] if part.text.strip() else []
    return content


def _resolve_pointers(page: PageSignals, tree: Document, base: str) -> None:
    if canonical := tree.select_one("link[rel~=canonical i][href]"):
        page.canonical = _urls.resolve(canonical.attr("href") or "", base)
    if (refresh := tree.meta_refresh(base)) and refresh[0] <= LATEST_REFRESH:
        page.refresh = _urls.resolve(refresh[1], base)
    if page.api_spec:
        page.api_spec = _urls.resolve(page.api_spec, base)


def _links(tree: Document, base: str, rendered: bool) -> list[str]:
    hrefs = [str(href).strip() for href in tree.xpath_iter("//a/@href")]
    hrefs += [href.strip() for link in tree.select(_OTHER_LINKS) for href in map(link.attr, _TARGETS) if href]
    links = _urls.resolve_all(hrefs, base)
    if rendered:
        routes = ((_urls.resolve(href, base), _urls.route(href)) for href in hrefs)
        links += dict.fromkeys(url + route for url, route in routes if url and route)
    return links


def _fingerprint(content: Content, page: PageSignals, text: str) -> None:
    plain = without_link_targets(text)
    page.size = len(plain)
    if data := plain.encode():
        content.text_hash = hashlib.blake2b(data).hexdigest()[:32]
        blocks = data.split(b"\n\n")
        page.block_hashes = struct.pack(f"!{len(blocks)}I", *map(zlib.crc32, blocks)).hex()
