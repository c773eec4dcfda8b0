"""Lists of URLs that a site publishes: sitemaps, their indexes, feeds and llms.txt."""

import re
from dataclasses import dataclass

from loadstone import _urls
from loadstone._errors import Failed

# The protocol's own limit on an unpacked sitemap.
_MAX_BYTES = 52_428_800
_GZIP = b"\x1f\x8b"
_ROOT = re.compile(
    r"(?:\s|<\?[^>]*+>|<!--.*?-->|<!doctype[^>]*+>)*+<(\w+:)?(urlset|sitemapindex)\b", re.S | re.I
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_FEED_LINK = re.compile(r"""<link>([^<]*)<|<link\b[^<>]*?href=["']([^"'<]*)""")
_PLAIN_LIST = re.compile(r"(?:\s|#.*+)*+https?://")
_FEED = re.compile(r"<(rss|feed)\b")
_MARKDOWN_LINK = re.compile(r"\]\(<?([^\s()<>]+)")


@dataclass(slots=True)
class Sitemap:
    urls: list[str]
    # Its URLs are more sitemaps.
    is_index: bool = False


def parse_xml_sitemap(data: bytes, url: str) -> Sitemap | None:
    """For any file that a crawl meets: there, a feed or a plain list of URLs is a document."""
    data = _unpack(data)
    return parse_sitemap(data, url) if _ROOT.match(_decode(data[:4096])) else None


def parse_sitemap(data: bytes, url: str) -> Sitemap | None:
    """The URLs in a sitemap of any allowed form; None if this is something else, such as a catch-all page."""
    import turbohtml

    data = _unpack(data)
    if len(data) > _MAX_BYTES:
        raise Failed("too-large", "The sitemap unpacks to more than the protocol's 50 MB. Split it.")
    # No XML parser: so many real sitemaps have a bare "&", and entities must not be expanded.
    text = _decode(data)
    # A script's warnings may come before the declaration.
    text = text[max(0, text.find("<?xml ", 0, 4096)) :]
    markup = _COMMENT.sub("", _CDATA.sub(_escaped, text))
    if root := _ROOT.match(text[:4096]):
        hrefs = re.findall(rf"<{root[1] or ''}loc(?:\s[^<>]*)?>([^<]*)<", markup)
    elif _FEED.search(text[:1024]):
        hrefs = [a or b for a, b in _FEED_LINK.findall(markup)]
    elif _PLAIN_LIST.match(text):
        hrefs = re.findall(r"(?<!\S)https?://\S+", re.sub(r"(?m)^#.*", "", text).replace("&", "&amp;"))
    else:
        return None
    # Only whole entities: "&copy=1" in a query is not a copyright sign.
    hrefs = [re.sub(r"&#?\w+;", lambda entity: turbohtml.unescape(entity[0]), href.strip()) for href in hrefs]
    hrefs = list(filter(None, hrefs))
    return Sitemap(_urls.resolve_all(hrefs, url), is_index=root is not None and root[2] == "sitemapindex")


def parse_llms_txt(data: bytes, url: str) -> Sitemap | None:
    text = data.decode("utf-8-sig", "replace").lstrip()
    return Sitemap(_urls.resolve_all(_MARKDOWN_LINK.findall(text), url)) if text.startswith("#") else None


def _escaped(cdata: re.Match[str]) -> str:
    return re.sub(r"&(?!amp;)", "&amp;", cdata[1])


def _decode(data: bytes) -> str:
    return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")


def _unpack(data: bytes) -> bytes:
    """A ".gz" may arrive packed or not, under any type, or packed once more: only the bytes tell."""
    if not data.startswith(_GZIP):
        return data
    from loadstone._net.compression import decompress  # `_net` is slow to import in a worker

    try:
        for _ in range(2):
            data = decompress(data, "gzip", _MAX_BYTES + 1) if data.startswith(_GZIP) else data
    except Failed as error:
        raise Failed("corrupt", "The gzip data is damaged. Publish the file again.") from error
    return data
