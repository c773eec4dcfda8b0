"""Where an answer says that it goes on: in a `Link` header, or in the envelope of an API's records."""

import re

from loadstone import _urls
from loadstone._content import Content
from loadstone._net.messages import Response
from loadstone._parsers.json.paging import Paging

_LINK = re.compile(r"""<([^<>]*+)>[^<]*?\brel\s*+=\s*+(?:["']([^"']*+)|([\w-]++))""", re.I)
_NO_CONTENT = 204


def next_links(response: Response) -> list[str]:
    hrefs = [href for href, relations in _links(response) if "next" in relations]
    return _urls.resolve_all(hrefs, response.url) if hrefs else []


def is_paged(response: Response) -> bool:
    return any(relations & {"next", "prev", "previous", "first", "last"} for _, relations in _links(response))


def add_next_page(content: Content, response: Response) -> None:
    """To its links and, for JSON, to its `Paging`."""
    urls = next_links(response)
    if response.status == _NO_CONTENT:
        content.value = Paging()
    elif isinstance(paging := content.value, Paging):
        written = urls[0] if urls else paging.next
        url = _as_asked(_urls.resolve(written, response.url), response.url) if written else None
        more = "" if url else paging.more or ("next page" if written else "")
        content.value, urls = paging._replace(next=url or "", more=more), [url] if url else []
        if more:
            content.warnings.append(
                f"The list goes on, as its {more!r} shows, but it gives no URL for the next page. "
                "Name the other pages as sources, or ask the API for a larger one."
            )
    content.web.links += [url for url in urls if url not in content.web.links]


def _links(response: Response) -> list[tuple[str, set[str]]]:
    found = _LINK.findall(",".join(response.all("link")))
    return [(href, set((quoted or bare).lower().split())) for href, quoted, bare in found]


def _as_asked(url: str | None, page: str) -> str | None:
    """An API behind a proxy may know itself without the https, or without the start of its path."""
    if not url or _urls.origin(page) not in _urls.with_upgrade(url):
        return url
    path, query = _urls.path(url), _urls.query(url)
    is_shortened = query and path != "/" and _urls.path(page).endswith(path)
    return _urls.origin(page) + (_urls.path(page) if is_shortened else path) + (f"?{query}" if query else "")
