"""What a page declares about itself: title, description, language and date."""

import json
from collections.abc import Iterator
from functools import cache

from turbohtml import Document

from loadstone._model import Metadata
from loadstone._regex import lazy_regex
from loadstone._text.dates import best_date

_PUBLISHED = (
    "article:published_time",
    "og:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dcterms.issued",
    "dc.date.issued",
    "dcterms.date",
    "dc.date",
    "dcterms.created",
    "date",
    "pubdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "parsely-pub-date",
)
_MODIFIED = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "last-modified")
# A date in one of these belongs to the site or to another page.
_ELSEWHERE = (
    "nav, aside, footer, [role=contentinfo], [role=complementary], .footer, #footer, .sidebar, #sidebar, "
    ".comments, #comments"
)
_MAX_BYLINE = 100
_MAX_BYLINE_DATES = 4
_LANGUAGE_TAG = lazy_regex(r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{2,8})*")


def page_metadata(tree: Document) -> Metadata:
    """The page's title, description, language and date, each only if it has one."""
    meta = meta_tags(tree)
    found = {
        "title": page_title(tree, meta),
        "description": meta.get("description")
        or meta.get("og:description")
        or meta.get("twitter:description"),
        "language": _language(tree, meta),
        "date": best_date(_declared_dates(tree, meta)),
    }
    return {name: value for name, value in found.items() if value}


def page_title(tree: Document, meta: dict[str, str]) -> str:
    return _text(tree, "title:not(svg *)") or meta.get("og:title") or _text(tree, "h1").rstrip("¶ ")


def meta_tags(tree: Document) -> dict[str, str]:
    """The first value given under each lower-cased name."""
    values: dict[str, str] = {}
    for tag in tree.select("meta"):
        content = " ".join((tag.attr("content") or "").split())
        for key in ("name", "property", "http-equiv"):
            if content and (name := tag.attr(key)):
                values.setdefault(name.strip().lower(), content)
    return values


def _text(tree: Document, selector: str) -> str:
    element = tree.select_one(selector)
    return " ".join(element.text.split()) if element else ""


def _language(tree: Document, meta: dict[str, str]) -> str | None:
    on_root = (tree.root.attr("lang"), tree.root.attr("xml:lang")) if tree.root else ()
    for declared in (*on_root, meta.get("content-language"), meta.get("og:locale")):
        tag = (declared or "").partition(",")[0].strip().replace("_", "-")
        if _LANGUAGE_TAG.fullmatch(tag):
            return tag
    return None


def _declared_dates(tree: Document, meta: dict[str, str]) -> Iterator[str]:
    """The page's dates as written, the most trustworthy first: publication before modification."""
    marked = cache(lambda: tree.select("[itemprop]"))
    for names, schema_name in ((_PUBLISHED, "datePublished"), (_MODIFIED, "dateModified")):
        yield from (meta[name] for name in names if name in meta)
        yield from _linked_data(tree, schema_name)
        for element in marked():
            if element.matches(f"[itemprop~={schema_name}]") and not element.closest(_ELSEWHERE):
                yield element.attr("content") or element.attr("datetime") or element.text
    yield from _byline_dates(tree)


def _linked_data(tree: Document, name: str) -> Iterator[str]:
    """A property of the top-level JSON-LD items. Nested items describe reviews, comments and other pages."""
    for script in tree.select('script[type="application/ld+json" i]'):
        try:
            data = json.loads(script.text, strict=False)
        except (ValueError, RecursionError):
            data = []
        items = data.get("@graph", [data]) if isinstance(data, dict) else data
        for item in items if isinstance(items, list) else [items]:
            if isinstance(item, dict) and isinstance(value := item.get(name), str):
                yield value


def _byline_dates(tree: Document) -> Iterator[str]:
    """The `<time>` of the article that holds the page's heading, outside its running text."""
    heading = tree.select_one("article h1") or tree.select_one("main h1")
    home = heading and heading.closest("article, main")
    times = home.select("time") if home else []
    own = [time for time in times if time.closest(f"article, main, li, td, {_ELSEWHERE}") == home]
    # Many dates make a list of events or of other pages.
    for time in own if len(own) <= _MAX_BYLINE_DATES else ():
        if len((time.closest("p") or time).text) < len(time.text) + _MAX_BYLINE:
            yield time.attr("datetime") or time.text
