"""One start URL: its scope, its robots.txt, and how the URLs that belong to it are read."""

import dataclasses

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl import consent_walls, error_pages, login_links
from loadstone._crawl.pages import PageReader
from loadstone._crawl.policy import CrawlPolicy
from loadstone._crawl.scope import Scope, default_prefix, prefixes_from, surest_prefix
from loadstone._crawl.soft_404 import PROBE_NAME, Probes
from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Input
from loadstone._net.access import Access
from loadstone._net.fetcher import Fetcher
from loadstone._net.messages import Request
from loadstone._net.robots import Robots, RobotsRules
from loadstone._sources.protocol import Source
from loadstone._tokens import key_of, without_tokens


class Seed:
    def __init__(self, source: Source, address: str, policy: CrawlPolicy) -> None:
        self.source, self.policy, self.options, self.url = source, policy, source.options, source.name
        self._address = address
        self._loaded_with_tokens: set[str] = set()
        start = self.url.partition("#")[0]
        named = prefixes_from(self.options.scope, start)
        self.scope = Scope(named or [surest_prefix(start)], self.options)
        self.scope_is_settled = False
        home = _urls.with_upgrade(start) | policy.trusted
        self._access = Access(self.options, home, home.union(*map(_urls.with_upgrade, named)), policy.adjust)

    def start(self) -> None:
        self.fetcher = Fetcher(self.source.context.hosts, self._access)
        self._pages = PageReader(self.fetcher, self.source, self.policy, self.obey_robots)
        self._probes = Probes(lambda url: self._pages.read(url, self._permit_probe))

    def key_of(self, url: str) -> str:
        return self.url if url == self._address else key_of(url, self.source.tokens)

    def keyed(self, link: Input) -> Input:
        """A link under its key, with its whole URL beside that for the request."""
        if (key := self.key_of(link.key)) != link.key:
            link.key, link.data = key, {**link.data, "url": link.key}
        link.found_on = link.found_on and self.key_of(link.found_on)
        return link

    def note_loaded(self, item: Input) -> None:
        if "url" in item.data or item.key == self.url:
            self._loaded_with_tokens.add(without_tokens(item.key))

    def has_superseded(self, key: str) -> bool:
        """Whether a stored input has loaded in this run under another token."""
        return (plain := without_tokens(key)) != key and plain in self._loaded_with_tokens

    def refusal(self, url: str, depth: int) -> Problem | None:
        return self.policy.refusal(url, depth, self.scope)

    def settle_scope(self, start: Content) -> None:
        """The scope follows the start URL's redirects, so it is known only once that has been read."""
        url = start.web.url or self.url
        prefixes = prefixes_from(self.options.scope, url) or [default_prefix(url, start.web.links)]
        self.scope, self.scope_is_settled = Scope(prefixes, self.options), True
        self.policy.landed(url)

    def guesses_logins(self, item: Input) -> bool:
        """A page that was named is content, whatever its URL looks like."""
        return self.policy.checks and item.key != self.url

    async def read(self, item: Input, previous: Content | None) -> Content:
        if not previous and self.guesses_logins(item) and login_links.is_account_page(item.key, self.options):
            raise error_pages.login_page()
        moved = None

        async def permit(request: Request) -> None:
            nonlocal moved
            moved = request.moved
            try:
                if moved is not None and (problem := self._redirect_refusal(item, request.url)):
                    raise problem
                await self.obey_robots(request)
            except Skipped as refusal:
                raise (refusal if moved is None else _refused_redirect(item.key, request, refusal)) from None

        address = self._address if item.key == self.url else item.data.get("url", item.key)
        try:
            content = await self._pages.read(address, permit, previous)
        except Skipped as problem:
            return Content(problem=problem, moved=moved)
        final = content.web.url or address
        key = item.key if final == address else self.key_of(final)
        content.web.key = key if key != final else None
        if self.policy.checks and (wall := consent_walls.wall(content, address)):
            raise wall
        if self.policy.checks and content is not previous and not isinstance(content.problem, Failed):
            await self._check_it_exists(item, address, content)
            if notice := error_pages.error_notice(content, address):
                raise notice
        return content

    async def read_next_page(self, url: str) -> Content:
        """It is part of the start URL's list, so only --exclude, a given --scope and robots.txt refuse it."""

        async def permit(request: Request) -> None:
            if self.options.scope and not self.scope.contains(request.url):
                raise self.scope.outside()
            if problem := self.source.patterns.excludes(self.source.path_of(request.url)):
                raise problem
            await self.obey_robots(request)

        return await self._pages.read_next_page(self._with_own_tokens(url), permit)

    def _with_own_tokens(self, url: str) -> str:
        """An API may leave the key that it was asked with out of its links. Only its own origin gets that."""
        if _urls.origin(url) not in _urls.with_upgrade(self._address):
            return url
        names = {pair.partition("=")[0] for pair in _urls.query(url).split("&")}
        for name, _, value in (pair.partition("=") for pair in _urls.query(self._address).split("&")):
            if value in self.source.tokens and name not in names:
                url += f"{'&' if '?' in url else '?'}{name}={value}"
        return url

    async def robots(self, url: str) -> RobotsRules:
        return await self.source.context.shared(Robots).rules(url, self.fetcher)

    async def obey_robots(self, request: Request) -> None:
        if self.options.ignore_robots:
            return
        rules = await self.robots(request.url)
        if problem := rules.refusal(request.url):
            raise problem
        if rules.delay > self.options.max_wait:
            raise Failed(
                "crawl-delay",
                f"robots.txt asks for {rules.delay:g} s between requests. Raise --max-wait to accept that.",
            )
        pace = self.fetcher.pace(request.url)
        pace.delay = max(pace.delay, rules.delay)

    def _redirect_refusal(self, item: Input, target: str) -> Problem | None:
        if item.key == self.url:
            return None
        # What a named sitemap lists outside its own directory may redirect within its origin.
        if item.data.get("listed") and _urls.origin(target) in _urls.with_upgrade(item.key):
            return self.scope.refusal_by_rule(target, item.depth)
        return self.refusal(target, item.depth)

    async def _permit_probe(self, request: Request) -> None:
        if PROBE_NAME not in request.url and (problem := self.refusal(request.url, 0)):
            raise problem
        await self.obey_robots(request)
        request.options = dataclasses.replace(request.options, retries=0, max_wait=0)

    async def _check_it_exists(self, item: Input, address: str, content: Content) -> None:
        """Raise for a soft 404. The start page is never one, whatever else serves the same text."""
        if item.key == self.url or not content.web.signals or not content.text_hash:
            return
        if error_pages.says_not_found(content, item.key):
            raise error_pages.soft_404()
        catch_all = await self._probes.catch_all_beside(address, content)
        if catch_all and catch_all.matches(content, address):
            if catch_all.is_error:
                raise error_pages.soft_404()
            content.web.signals.catch_all = catch_all.home != address


def _refused_redirect(url: str, request: Request, refusal: Problem) -> Problem:
    target = request.url
    if consent_walls.is_detour(url, target, is_permanent=bool(request.moved)):
        return consent_walls.consent_required()
    is_own_login = error_pages.is_login_url(url) and not error_pages.leads_back(target, url)
    if error_pages.is_login_url(target) and not is_own_login:
        return error_pages.login_required()
    return Skipped(refusal.reason, f"It redirects to {target}. {refusal.detail}")
