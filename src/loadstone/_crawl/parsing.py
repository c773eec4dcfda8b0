"""Parses a crawl's answer once, for its text, its links and what it says about itself."""

import hashlib
import struct
import zlib
from collections.abc import Iterator
from functools import partial

from turbohtml import Document

from loadstone import _urls
from loadstone._content import Content, Doubt, PageSignals, Web
from loadstone._crawl.dates import without_counters
from loadstone._crawl.sitemap_formats import parse_llms_txt, parse_xml_sitemap
from loadstone._errors import Problem
from loadstone._html import Account, find_signals, frame_of
from loadstone._model import Part, encodable
from loadstone._parsers.file import File
from loadstone._parsers.html import parse_tree, part_of
from loadstone._parsers.masking import Masker
from loadstone._parsers.run import has_added_parser, known_kind, parse_file
from loadstone._text import without_link_targets

_OTHER_LINKS = r"area, frame, iframe, embed, object, link[rel~=next i], a[xlink\:href]"
_TARGETS = ("href", "src", "data", "xlink:href")
# Seconds. A page that moves on later than this, as a kiosk does, is there to be read.
LATEST_REFRESH = 30


def main_text(content: Content) -> str:
    """A web page's main content."""
    if content.web.signals and content.web.signals.text is not None:
        return content.web.signals.text
    return next((part.text for part in content.parts), "")


def wording_of(doubt: Doubt) -> str:
    """What a block says that will still hold when the page is asked for again."""
    return without_counters(without_link_targets(doubt.text))


def doubted_text(page: PageSignals) -> str:
    """What may turn out to be a page's own, beside its content."""
    return "".join(wording_of(doubt) for doubt in page.doubts if not (doubt.is_menu or doubt.leads))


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


def read_answer(
    file: File,
    *,
    ignore_robots: bool,
    rendered: bool = False,
    reads_paging: bool = False,
    is_paged: bool = False,
) -> Content:
    """The reader of every file that a crawl fetches."""
    assert file.url
    if known_kind(file) == "html":
        return _read_page(file, file.url, ignore_robots, rendered)
    if reads_paging and known_kind(file) in ("json", "jsonl") and not has_added_parser(file):
        return _read_api_answer(file, is_paged)
    if sitemap := parse_xml_sitemap(file.read(), file.url):
        return Content(web=Web(links=sitemap.urls, is_sitemap=True))
    listing = parse_llms_txt(file.read(), file.url) if _urls.file_name(file.url) == "llms.txt" else None
    return Content(parse_file(file), web=Web(links=listing.urls if listing else []))


def _read_api_answer(file: File, is_paged: bool) -> Content:
    """Its value is its `Paging`, once its parts have been read."""
    from loadstone._parsers.json.paging import Paging, parse_page

    content = Content()

    def note(paging: Paging) -> None:
        content.value = paging

    content.parts = parse_file(file, partial(parse_page, is_paged=is_paged, note=note))
    return content


def _read_page(file: File, url: str, ignore_robots: bool, rendered: bool) -> Content:
    tree = parse_tree(file)
    base, page = tree.base_url(url), find_signals(tree)
    tags = () if ignore_robots else tree.select("meta[name=robots i], meta[name=loadstone i]")
    rules = robots_rules([tag.attr("content") or "" for tag in tags])
    _resolve_pointers(page, tree, base)
    links = [] if "nofollow" in rules else _links(tree, base, rendered)
    content = Content(web=Web(links=links, signals=page, noindex="noindex" in rules))
    if has_added_parser(file):  # it may find text where we see a shell, so the page is to us as any file
        content.web.signals, content.parts = None, parse_file(file)
        content.web.links += [page.refresh] if page.refresh else []
        return content

    def parse(file: File) -> Iterator[Part]:
        account = Account(with_positions=file.omissions is not None, with_doubts=True)
        page.frame = frame_of(tree)
        part, text = part_of(tree, file, base, account)
        page.doubts = [_masked(doubt) for doubt in account.doubts(text)]
        page.title, page.text = str(part.metadata.get("title", "")), text if file.options.raw else None
        _hash_text(content, page, text)
        yield part

    try:
        content.parts = list(parse_file(file, parse))
    except Problem as problem:  # such as no match for --select; the links still count
        content.problem = None if problem.reason == "empty" else problem
    return content


def _resolve_pointers(page: PageSignals, tree: Document, base: str) -> None:
    if canonical := tree.select_one("link[rel~=canonical i][href]"):
        page.canonical = _urls.resolve(canonical.attr("href") or "", base)
    if (refresh := tree.meta_refresh(base)) and refresh[0] <= LATEST_REFRESH:
        page.refresh = _urls.resolve(refresh[1], base)
    if page.api_spec:
        page.api_spec = _urls.resolve(page.api_spec, base)


def _links(tree: Document, base: str, rendered: bool) -> list[str]:
    hrefs = [str(href).strip() for href in dict.fromkeys(tree.xpath_iter("//a/@href"))]
    hrefs += [href.strip() for link in tree.select(_OTHER_LINKS) for href in map(link.attr, _TARGETS) if href]
    links = _urls.resolve_all(hrefs, base)
    if rendered:
        routes = ((_urls.resolve(href, base), _urls.route(href)) for href in hrefs)
        links += dict.fromkeys(url + route for url, route in routes if url and route)
    return links


def _masked(doubt: Doubt) -> Doubt:
    return doubt._replace(text=Masker().text(encodable(doubt.text)))


def _hash_text(content: Content, page: PageSignals, text: str) -> None:
    # Duplicates differ in their links: by a session id, or by where a relative one leads.
    plain = without_link_targets(text)
    page.size = len(plain)
    if data := plain.encode():
        # Two pages are not the same if what may be put back on them differs.
        content.text_hash = hashlib.blake2b(data + doubted_text(page).encode()).hexdigest()[:32]
        blocks = data.split(b"\n\n")
        page.block_hashes = struct.pack(f"!{len(blocks)}I", *map(zlib.crc32, blocks)).hex()
