"""The engine's crawl, under RecursiveUrlLoader's rules for which links to follow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from loadstone import _urls
from loadstone._content import Content, Input
from loadstone._crawl.scope import Scope, default_prefix, prefixes_from
from loadstone._crawl.source import WebSource
from loadstone._errors import Failed, Missing, Problem, Skipped, UsageError
from loadstone._options import Options
from loadstone._sources.protocol import RunContext
from loadstone.langchain._raw_pages import Manner, RawPages
from loadstone.langchain._requests import CrawlAccess


@dataclass(frozen=True)
class Rules:
    prevent_outside: bool
    base_url: str | None
    exclude_dirs: tuple[str, ...]
    skipped_endings: tuple[str, ...]
    proxies: Mapping[str, Any]
    stop_at_missing: bool


class Crawl(WebSource):
    def __init__(self, url: str, options: Options, rules: Rules, manner: Manner) -> None:
        super().__init__(url, options)
        self._rules, self._manner = rules, manner
        self._landed = self.root
        # Links that the original would follow, since it takes the whole host by default.
        self.left_out: set[str] = set()
        self._base = _absolute(rules.base_url, self.root, "base_url") if rules.base_url else None
        self._excluded = self._excluded_from(self.root)
        if self.root.startswith(self._excluded):
            raise UsageError(f"Base url is included in exclude_dirs: {self.root} in {rules.exclude_dirs}")
        widened = _urls.with_upgrade(self._base or self.root)
        home, named = self.access.home | widened, self.access.named | widened
        self.access = CrawlAccess(self.options, home, named, rules.proxies)

    def start(self, index: int, services: RunContext) -> None:
        super().start(index, services)
        self.pages = RawPages(self.fetcher, services.executor, self.obey_robots, self._manner)

    async def read(self, item: Input, previous: Content | None) -> Content:
        try:
            reading = await super().read(item, previous)
        except Missing as missing:
            if self._rules.stop_at_missing:  # only a failure stops a run
                raise Failed(missing.reason, missing.detail) from None
            raise
        if item.key == self.root:
            self._landed = reading.url or self.root
        if self.options.keep_duplicates:
            reading.url = item.key  # a URL that redirects gives a document of its own
        return reading

    async def check_it_exists(self, item: Input, reading: Content) -> None:
        """Only the status says so, and no probe is sent."""

    def settle_scope(self, start: Content) -> None:
        prefixes = prefixes_from(self.options.scope, self._landed)
        self.scope = Scope(prefixes or [default_prefix(self._landed, start.links)], self.options)
        self._excluded += self._excluded_from(self._landed)
        self.scope_is_settled = True

    def refusal(self, url: str, depth: int) -> Problem | None:
        problem = self._refusal_by_rule(url, depth)
        if not self._rules.prevent_outside or self._is_inside(url):
            return problem
        if not (problem or self._base) and _urls.origin(url) == _urls.origin(self._landed):
            self.left_out.add(url)
        root = self._base or " or ".join(self.scope.prefixes)
        return Skipped("out-of-scope", f"It is not below {root}. Widen base_url to load it.")

    def _refusal_by_rule(self, url: str, depth: int) -> Problem | None:
        if url.startswith(self._excluded):
            return Skipped("excluded", "It starts with one of exclude_dirs.")
        if _urls.path(url).lower().endswith(self._rules.skipped_endings):
            return Skipped("not-a-document", "By its ending it is not a page. LoadstoneLoader reads files.")
        if self.options.depth is not None and depth > self.options.depth:
            return Skipped("limit", "It is deeper than the greatest depth. Raise max_depth.")
        problem = self.scope.refusal_by_rule(url, depth)
        return None if problem and problem.reason == "not-a-document" else problem  # endings are judged above

    def _is_inside(self, url: str) -> bool:
        if not self._base:
            return self.scope.contains(url)
        named = bool(self.options.scope) and self.scope.contains(url)
        return named or url.startswith((self._base, self._base.replace("http://", "https://", 1)))

    def _excluded_from(self, start: str) -> tuple[str, ...]:
        """The prefixes as given, and as the normalised URLs that they are compared with."""
        given = self._rules.exclude_dirs
        return given + tuple(_absolute(prefix, start, "exclude_dirs") for prefix in given)


def _absolute(prefix: str, start: str, argument: str) -> str:
    if url := _urls.resolve(prefix, start):
        return url
    raise UsageError(f"{argument} takes http(s) URLs or paths such as /docs/, not {prefix!r}")
