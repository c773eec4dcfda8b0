"""The engine's crawl, under the rules of Haystack 1.x."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Sequence
from typing import cast

from loadstone import _urls
from loadstone._content import Content, Input
from loadstone._crawl.source import WebSource
from loadstone._errors import Problem, Skipped
from loadstone._options import Options
from loadstone._sources.protocol import CrawlHook, Verdict
from loadstone.haystack._pages import AllText, VisibleText


class EveryPage(CrawlHook):
    """Each URL gives its own document, though it redirects or repeats another."""

    async def decide(self, item: Input, reading: Content, last_good: Content | None) -> list[Verdict]:
        source = cast("StartPage", self.sources[item.source])
        # A start page that has moved takes its site along. Any other may have left the site.
        origins = {_urls.origin(url) for url in (item.key, None if item.depth else reading.url) if url}
        for url in reading.links:
            problem = source.link_refusal(url, item.depth + 1, origins)
            self.frontier.add(Input(url, item.depth + 1, item.key, problem=problem, source=item.source))
        noindex = Skipped("noindex", "The page asks not to be indexed.") if reading.noindex else None
        return [Verdict(item, reading, reading.problem or noindex)]


class StartPage(WebSource):
    judge = EveryPage
    page_reader = AllText

    def __init__(self, url: str, options: Options, filters: Sequence[re.Pattern[str]]) -> None:
        super().__init__(url, options)
        # One lane for all start pages orders the documents by level, then by start page.
        self.lane = "haystack"
        # The caller's spelling, less any login.
        self.as_given = re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url)
        self._filters = filters

    async def inputs(self) -> AsyncIterator[Input]:
        yield Input(self.root, problem=self._filtered(self.as_given))

    def link_refusal(self, url: str, depth: int, origins: set[str]) -> Problem | None:
        if _urls.origin(url) not in origins:
            return Skipped("out-of-scope", "It is on another site than its link. Add it to urls to crawl it.")
        if problem := self._filtered(url):
            return problem
        if depth > (self.options.depth or 0):
            return Skipped("limit", f"It is {depth} links from the start. Raise crawler_depth to crawl it.")
        return self.refusal(url, depth)

    def refusal(self, url: str, depth: int) -> Problem | None:
        """A redirect may lead to any site."""
        return self.scope.refusal_by_rule(url, depth)

    async def check_it_exists(self, item: Input, reading: Content) -> None:
        """An error page is returned like any other, so none is looked for."""

    def _filtered(self, url: str) -> Problem | None:
        if self._filters and not any(pattern.search(url) for pattern in self._filters):
            return Skipped("excluded", "It matches none of filter_urls.")
        return None


class VisibleStartPage(StartPage):
    page_reader = VisibleText
