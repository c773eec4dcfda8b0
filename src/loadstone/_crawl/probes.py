"""Learns what a site says for URLs that can't exist, to know its soft 404s by."""

from __future__ import annotations

import asyncio
import contextlib
import hashlib
import re
from collections.abc import Awaitable, Callable

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl import phrases
from loadstone._crawl.error_pages import NOTICE, SHORT, plain_text
from loadstone._crawl.soft_404 import CatchAll
from loadstone._errors import Missing, Problem

# It says what it is to whoever reads the server's log.
PROBE_NAME = "loadstone-no-such-page-"
_REMEMBERED = 1000
# Once this many directories of one part of a site have answered 404 as they should, the rest are trusted.
_TRUSTED_AFTER = 8


def impossible_sibling(url: str, content: Content) -> str:
    """A URL beside this one and of the same form."""
    name = PROBE_NAME + hashlib.sha256(_urls.origin(url).encode()).hexdigest()[:8]
    # For a value that it doesn't know, a site often gives a real page. So ask only about one that complains.
    is_brief = content.page and content.page.size < NOTICE
    if is_brief and "=" in _urls.query(url) and phrases.NO_SUCH_PAGE.search(content.main_text()):
        return url.partition("?")[0] + "?" + re.sub(r"=[^&]*", f"={name}", _urls.query(url))
    if route := _urls.route(url):
        return url.partition("#")[0] + route.rpartition("/")[0] + "/" + name
    path = _urls.path(url)
    ending = re.search(r"\.[A-Za-z]{2,5}$|/$|$", path)
    return f"{_urls.origin(url)}{path.rstrip('/').rpartition('/')[0]}/{name}{ending[0] if ending else ''}"


class Probes:
    def __init__(self, read: Callable[[str], Awaitable[Content]]) -> None:
        self._read = read
        self._answers: dict[str, CatchAll | None] = {}
        self._asking: dict[str, asyncio.Lock] = {}
        self._honest: dict[str, int] = {}

    async def catch_all_beside(self, url: str, content: Content) -> CatchAll | None:
        sibling = impossible_sibling(url, content)
        part = "/".join(sibling.split("/")[:-1][:5])
        # A long page is doubted only until its part of the site has once answered honestly.
        enough = _TRUSTED_AFTER if content.page and content.page.size < SHORT else 1
        if sibling not in self._answers and self._honest.get(part, 0) >= enough:
            return None
        async with self._asking.setdefault(sibling, asyncio.Lock()):
            if sibling not in self._answers:
                self._answers[sibling] = await self._ask(sibling, part)
            answer = self._answers[sibling]
            if answer and answer.needs_second(content, url):
                answer.second_text = ""  # asked for once, whatever comes of it
                with contextlib.suppress(Problem):
                    answer.second_text = plain_text(await self._read(sibling))
        for remembered in (self._answers, self._asking, self._honest):
            if len(remembered) > _REMEMBERED:
                del remembered[next(iter(remembered))]
        return answer

    async def _ask(self, sibling: str, part: str) -> CatchAll | None:
        try:
            content = await self._read(sibling)
        except Problem as problem:  # any refusal is unlike a page, so there is nothing to compare
            self._honest[part] = self._honest.get(part, 0) + isinstance(problem, Missing)
            return None
        return CatchAll(content, sibling) if content.page and content.text_hash else None
