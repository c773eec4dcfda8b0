"""A website, crawled from one start URL."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import AsyncIterator
from typing import Any, ClassVar
from urllib.parse import unquote

from loadstone import _urls
from loadstone._content import Content, Input
from loadstone._crawl import error_pages
from loadstone._crawl.crawl import Crawl
from loadstone._crawl.pages import PageReader
from loadstone._crawl.probes import PROBE_NAME, Probes
from loadstone._crawl.scope import Scope, default_prefix, prefixes_from, surest_prefix
from loadstone._crawl.sitemaps import listed_urls
from loadstone._errors import Failed, Problem, Skipped, UsageError
from loadstone._net.access import Access
from loadstone._net.fetcher import Fetcher
from loadstone._net.messages import Request
from loadstone._options import Options
from loadstone._sources.protocol import CrawlHook, RunContext, Source, digest_of, unlisted
from loadstone._store.frontier import Frontier

_LOGIN_IN_URL = re.compile(r"\s*https?://([^/?#]*)@", re.I)


class WebSource(Source):
    read_with = (*Source.read_with, "ignore_robots", "render", "wait_for", "wait", "user_agent")
    judge: ClassVar[type[CrawlHook]] = Crawl
    page_reader: ClassVar[type[PageReader]] = PageReader

    def __init__(self, url: str, options: Options) -> None:
        if not (start := _urls.resolve(url)):
            raise UsageError(f"{re.sub(r'//.*@', '//', url)!r} is not a valid http(s) URL")
        if login := _LOGIN_IN_URL.match(url):
            options = dataclasses.replace(
                options, auth=unquote(login[1] if ":" in login[1] else login[1] + ":")
            )
        super().__init__(start + _urls.route(url), start.split("/")[2].removeprefix("www."), options)
        named = prefixes_from(options.scope, start)
        self.scope = Scope(named or [surest_prefix(start)], options)
        self.scope_is_settled = False
        origins = frozenset[str]().union(*map(_urls.with_upgrade, [start, *named]))
        self.access = Access(options, _urls.with_upgrade(start), origins)

    def start(self, index: int, context: RunContext) -> None:
        super().start(index, context)
        self.fetcher = Fetcher(context.hosts, self.access)
        self.pages = self.page_reader(self.fetcher, context.executor, self.obey_robots)
        self._probes = Probes(lambda url: self.pages.read(url, self._permit_probe))

    @property
    def width(self) -> int:
        # As many again as there are connections may be parsing, or waiting to retry.
        return 2 * self.options.connections

    async def inputs(self) -> AsyncIterator[Input]:
        yield Input(self.root)

    async def read(self, item: Input, previous: Content | None) -> Content:
        moved = None

        async def permit(request: Request) -> None:
            nonlocal moved
            moved = request.moved
            try:
                if moved is not None and (problem := self._redirect_refusal(item, request.url)):
                    raise problem
                await self.obey_robots(request)
            except Skipped as refusal:
                raise (
                    refusal if moved is None else _refused_redirect(item.key, request.url, refusal)
                ) from None

        try:
            content = await self.pages.read(item.key, permit, previous)
        except Skipped as problem:
            return Content(problem=problem, moved=moved)
        if content.page and content is not previous and not isinstance(content.problem, Failed):
            await self.check_it_exists(item, content)
        return content

    def _redirect_refusal(self, item: Input, target: str) -> Problem | None:
        if item.key == self.root:
            return None
        # What a named sitemap lists outside its own directory may redirect within its origin.
        if item.data.get("listed") and _urls.origin(target) in _urls.with_upgrade(item.key):
            return self.scope.refusal_by_rule(target, item.depth)
        return self.refusal(target, item.depth)

    async def obey_robots(self, request: Request) -> None:
        if self.options.ignore_robots:
            return
        rules = await self.context.robots.rules(request.url, self.fetcher)
        if problem := rules.refusal(request.url):
            raise problem
        if rules.delay > self.options.max_wait:
            raise Failed(
                "crawl-delay",
                f"robots.txt asks for {rules.delay:g} s between requests. Raise --max-wait to accept that.",
            )
        pace = self.fetcher.pace(request.url)
        pace.delay = max(pace.delay, rules.delay)

    async def _permit_probe(self, request: Request) -> None:
        if PROBE_NAME not in request.url and (problem := self.refusal(request.url, 0)):
            raise problem
        await self.obey_robots(request)
        request.options = dataclasses.replace(request.options, retries=0, max_wait=0)

    async def check_it_exists(self, item: Input, content: Content) -> None:
        """Raise for a soft 404. The start page is never one, whatever else serves the same text."""
        if item.key == self.root or not content.page or not content.text_hash:
            return
        if error_pages.says_not_found(content, item.key):
            raise error_pages.soft_404()
        catch_all = await self._probes.catch_all_beside(item.key, content)
        if catch_all and catch_all.matches(content, item.key):
            if catch_all.is_error:
                raise error_pages.soft_404()
            content.page.catch_all = catch_all.home != item.key

    def settle_scope(self, start: Content) -> None:
        """The scope follows the start URL's redirects, so it is known only once that has been read."""
        url = start.url or self.root
        prefixes = prefixes_from(self.options.scope, url) or [default_prefix(url, start.links)]
        self.scope, self.scope_is_settled = Scope(prefixes, self.options), True

    def refusal(self, url: str, depth: int) -> Problem | None:
        return self.scope.refusal(url, depth)

    def listed(self, start: Content) -> AsyncIterator[Input]:
        return listed_urls(self, start.url or self.root)

    def revisit(self, item: Input, frontier: Frontier) -> Problem | None:
        if self.incomplete and not self.scope.contains(item.key):
            return Failed("not-listed", "The start page failed, so the scope is not known. Try later.")
        prune = self.context.memory.prune and not self.incomplete
        return self.refusal(item.key, item.depth) or (unlisted() if prune else None)

    def rules(self) -> dict[str, Any]:
        options = self.options
        texts = {} if options.ignore_robots else self.context.robots.texts()
        origins = {_urls.origin(prefix) for prefix in self.scope.prefixes}
        return {
            "kind": "web",
            "scope": self.scope.prefixes,
            "scope_is_given": bool(options.scope),
            "include": options.include,
            "exclude": options.exclude,
            "depth": options.depth,
            "robots": {origin: text for origin, text in texts.items() if origin in origins},
        }

    def signature(self) -> str:
        # Tokens rotate, and must not be stored even as a hash; these headers choose the content.
        choosing = [header for header in self.options.header if header[0].lower().startswith("accept")]
        return digest_of(super().signature(), choosing)


def _refused_redirect(url: str, target: str, refusal: Problem) -> Problem:
    if error_pages.is_login_url(target) and not error_pages.is_login_url(url):
        return error_pages.login_required()
    return Skipped(refusal.reason, f"It redirects to {target}. {refusal.detail}")
