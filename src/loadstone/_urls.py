"""URLs by the WHATWG rules. Past `resolve`, every URL is normalised, so plain string work is safe."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_PLAIN_PATH = re.compile(r"[\w./-]", re.ASCII)


@lru_cache(maxsize=8192)
def resolve(href: str, base: str = "about:blank") -> str | None:
    """The http(s) URL that a link leads to, without credentials or fragment; None if there is none."""
    from ada_url import join_url

    try:
        url = join_url(base, href).partition("#")[0]
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url:
        url = _CREDENTIALS.sub(r"\1", url)
    address, mark, query = url.partition("?")
    return _ESCAPE.sub(_one_spelling, address) + mark + query if "%" in address else url


def _one_spelling(escape: re.Match[str]) -> str:
    character = unquote(escape[0])
    return character if _UNRESERVED.fullmatch(character) else escape[0].upper()


def resolve_all(hrefs: Iterable[str], base: str) -> list[str]:
    """A page's distinct link targets, in order."""
    # Most links resolve alike from every page of a directory, which lets the cache answer.
    folder = directory(base) if base.startswith("http") else base
    distinct = dict.fromkeys(href.partition("#")[0] for href in hrefs)
    urls = (
        resolve(href, folder if _PLAIN_PATH.match(href) and ":" not in href else base) for href in distinct
    )
    return list(dict.fromkeys(filter(None, urls)))


def route(href: str) -> str:
    """The `#/route` of a single-page app's link, or "". Docsify's `?id=` only scrolls."""
    fragment = href.partition("#")[2]
    if not fragment.startswith(("/", "!/")):
        return ""
    fragment = re.sub(r"\?id=[^&]*$", "", fragment.partition("#")[0])
    return "" if fragment in ("/", "!/") else "#" + fragment


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def path(url: str) -> str:
    return url[url.index("/", 8) :].partition("#")[0].partition("?")[0]


def query(url: str) -> str:
    return url.partition("#")[0].partition("?")[2]


def directory(url: str) -> str:
    return origin(url) + path(url).rpartition("/")[0] + "/"


def file_name(url: str) -> str:
    return unquote(path(url).rpartition("/")[2])


def with_upgrade(url: str) -> frozenset[str]:
    """A URL's origin, and the https origin that it may upgrade to."""
    return frozenset({origin(url), origin(url).replace("http://", "https://", 1)})
