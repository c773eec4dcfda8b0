"""Lists of URLs that a site publishes: sitemaps, their indexes, feeds and llms.txt."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass

from loadstone import _urls
from loadstone._errors import Failed

# The protocol's own limit on an unpacked sitemap.
_MAX_BYTES = 52_428_800
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--(?:[^-]|-[^-])*-->)*<(?:\w+:)?(urlset|sitemapindex)\b"
)
_FEED = re.compile(rb"<(rss|feed)\b")
_MARKDOWN_LINK = re.compile(r"\]\(<?([^\s()<>]+)")


@dataclass(slots=True)
class Sitemap:
    urls: list[str]
    # Its URLs are more sitemaps.
    is_index: bool = False


def is_sitemap(data: bytes) -> bool:
    return _ROOT.match(_unpack(data, 4096)[:4096]) is not None


def parse_sitemap(data: bytes, url: str) -> Sitemap | None:
    """The URLs in a sitemap of any allowed form; None if this is something else, such as a catch-all page."""
    import turbohtml

    data = _unpack(data, _MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise Failed("too-large", "The sitemap unpacks to more than the protocol's 50 MB. Split it.")
    # The HTML parser forgives the bare "&" of so many real sitemaps, and expands no entities.
    text = re.sub(r"<!\[CDATA\[([^\]]*)\]\]>", _escaped, data.decode("utf-8-sig", "replace"))
    if root := _ROOT.match(data[:4096]):
        prefix = "" if b":" + root[1] not in root[0] else r"\w+:"
        hrefs = re.findall(rf"<{prefix}loc>([^<]*)<", text)
    elif _FEED.search(data[:1024]):
        hrefs = [a or b for a, b in re.findall(r"""<link>([^<]*)<|<link\b[^<>]*?href=["']([^"']*)""", text)]
    elif text.lstrip().startswith(("http://", "https://")):
        hrefs = text.replace("&", "&amp;").split()
    else:
        return None
    # Only whole entities: "&copy=1" in a query is not a copyright sign.
    hrefs = [re.sub(r"&#?\w+;", lambda entity: turbohtml.unescape(entity[0]), href.strip()) for href in hrefs]
    return Sitemap(_urls.resolve_all(hrefs, url), is_index=root is not None and root[1] == b"sitemapindex")


def parse_llms_txt(data: bytes, url: str) -> Sitemap | None:
    text = data.decode("utf-8-sig", "replace").lstrip()
    return Sitemap(_urls.resolve_all(_MARKDOWN_LINK.findall(text), url)) if text.startswith("#") else None


def _escaped(cdata: re.Match[str]) -> str:
    return re.sub(r"&(?!amp;)", "&amp;", cdata[1])


def _unpack(data: bytes, most: int) -> bytes:
    """A ".gz" may arrive packed or not, under any type: only the bytes tell."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return zlib.decompressobj(wbits=31).decompress(data, most)
    except zlib.error as error:
        raise Failed("corrupt", f"The gzip data is damaged ({error}). Publish the file again.") from error
