"""Reads one URL: fetch, parse, and render if it turns out to need a browser."""

import dataclasses
import re
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias, cast

from loadstone import _urls
from loadstone._content import Content, PageSignals, Web
from loadstone._crawl.error_pages import NOTICE
from loadstone._crawl.next_pages import add_next_page, is_paged, next_links
from loadstone._crawl.openapi import is_openapi, read_openapi
from loadstone._crawl.parsing import LATEST_REFRESH, main_text, read_answer, robots_rules
from loadstone._crawl.policy import CrawlPolicy
from loadstone._errors import Failed
from loadstone._hashes import hash_of
from loadstone._net.browser import NoBrowser
from loadstone._net.fetcher import Fetcher, too_many_redirects
from loadstone._net.growth import MAY_GO_ON
from loadstone._net.messages import Request, Response
from loadstone._net.tab import Rendered, Visit
from loadstone._parsers.file import File
from loadstone._parsers.run import has_added_parser, portable
from loadstone._sources.protocol import Executor, Source
from loadstone._text import Shaper

# Raises if a URL may not be requested.
Permit: TypeAlias = Callable[[Request], Awaitable[None]]

# A page with more text than this is content, even if it also sends the reader on.
_STUB = 500
# A page that keeps less of its text in the browser has broken there.
_MOST_OF_IT = 0.8
# Seconds after which a 304 is no longer taken on trust, since it hides a change of headers or an older file.
_REFETCH_AFTER = 30 * 24 * 3600
_MEDIA = ("audio/", "video/", "font/")
# A page in the browser takes a quarter of its host's connections, within these bounds.
_FEWEST_CONNECTIONS, _MOST_CONNECTIONS = 2, 6
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)


class PageReader:
    def __init__(self, fetcher: Fetcher, source: Source, policy: CrawlPolicy, permit_data: Permit) -> None:
        executor, options = source.context.executor, source.options
        self._fetcher, self._executor, self._options, self._policy = fetcher, executor, options, policy
        self._permit_data = permit_data
        reader = partial(read_answer, ignore_robots=options.ignore_robots, reads_paging=policy.grows_lists)
        self._blank = File("", b"", options, reader=reader)
        self._parse_on_worker = partial(_parse_there, portable(self._blank), source.shaper({}).portable())
        self._unwanted = () if options.parsers else _MEDIA if options.ocr else (*_MEDIA, "image/")

    async def read(self, asked: str, permit: Permit, previous: Content | None = None) -> Content:
        """Follow every kind of redirect (HTTP, meta refresh, script) to the page at the end."""
        url, moved = asked, None

        async def prepare(request: Request) -> None:
            nonlocal moved
            request.url = request.url.partition("#")[0]
            moved = request.moved = request.moved if url == asked else False
            await permit(request)
            request.unwanted = self._unwanted
            if not (self._options.parsers or previous or self._must_render(url)):
                request.on_worker = self._parse_on_worker
            if previous and previous.web.url == request.url and _is_recent(previous):
                request.headers.update(previous.validators)

        for _ in range(self._options.max_redirects + 1):
            response = await self._fetcher.get(url, prepare)
            if response.status == 304 and previous and not self._confirms(response, previous):
                previous.validators = {}
                response = await self._fetcher.get(url, prepare)
            content = await self._read_answer(response, _urls.route(url), asked, previous)
            content.moved = None if content.web.url == asked else moved
            if not (target := _refresh_target(content)):
                return content
            url = target
        raise too_many_redirects(self._options)

    async def read_next_page(self, url: str, permit: Permit) -> Content:
        """Of an API's list. Whatever else it turns out to be is not followed or rendered."""
        response = await self._fetcher.get(url, permit)
        if problem := response.problem():
            raise problem
        content = await self._executor.parse(_filled(self._blank, response, is_next_page=True))
        add_next_page(content, response)
        return content

    def _confirms(self, response: Response, previous: Content) -> bool:
        """A 304 may bring a new rule or next page, or show an older file to be back in a notice's place."""
        modified, asked = response.header("last-modified"), previous.validators
        is_other_file = "If-None-Match" not in asked and modified not in ("", asked.get("If-Modified-Since"))
        is_longer = any(url not in previous.web.links for url in next_links(response))
        return not (is_other_file or is_longer or self._rules_in(response))

    def _rules_in(self, response: Response) -> set[str]:
        rules = set() if self._options.ignore_robots else robots_rules(response.all("x-robots-tag"))
        return rules & {"noindex", "nofollow"}

    async def _read_answer(
        self, response: Response, route: str, asked: str, previous: Content | None
    ) -> Content:
        if response.status == 304 and previous and previous.validators:
            return previous
        if problem := self._policy.response_problem(response):
            raise problem
        content, rendered = await self._parse(response, previous), None
        content.web.url = response.url + route
        if (page := content.web.signals) and not _refresh_target(content):
            if problem := self._policy.markup_problem(content, asked):
                raise problem
            if self._policy.may_render(response):
                content, rendered = await self._complete(content, page, response)
            if previous and (problem := _loss_of_rows(previous, content)):
                raise problem
        if not _refresh_target(content):
            self._policy.finish(content, response, rendered)
        return content

    async def _parse(self, response: Response, previous: Content | None) -> Content:
        if not self._policy.parses:
            return Content(content_hash=hash_of(response.url))
        # The same bytes at another URL have other links, and under another header another next page.
        is_same = (
            previous and previous.web.url == response.url and (previous.web.signals or not is_paged(response))
        )
        same_place = previous if is_same else None
        content = response.result or await self._executor.parse(_filled(self._blank, response), same_place)
        content.validators, content.web.fetched_at = _validators(response, content), int(time.time())
        if not content.web.signals:
            content.text_hash = content.content_hash
        _add_pointers(content, response)
        if rules := self._rules_in(response):
            # The same bytes may come without the header next time, and a 304 need not show that.
            content.content_hash, content.validators = hash_of(content.content_hash), {}
            content.web.noindex |= "noindex" in rules
            content.web.links = [] if "nofollow" in rules else content.web.links
        return content

    async def _complete(
        self, content: Content, page: PageSignals, response: Response
    ) -> tuple[Content, Rendered | None]:
        """The page with all that its scripts would add, and what the browser saw if it ran."""
        if page.api_spec and not self._options.raw:
            answer = await self._fetcher.get(page.api_spec, self._permit_data)
            if problem := answer.problem():
                raise Failed(problem.reason, f"The page's OpenAPI file, {page.api_spec}: {problem.detail}")
            return await self._with_api(content, answer.body), None
        is_needed = page.shell or self._must_render(content.web.url or "")
        if not (is_needed or page.maybe_shell):
            has_more = page.more_rows and self._policy.grows_lists
            return await self._with_all_rows(content, page, response) if has_more else content, None
        try:
            rendered = await self._render(content.web.url or response.url, response)
        except NoBrowser as problem:
            return _unfinished(content, self._policy.without_browser(problem, is_needed=is_needed)), None
        if rendered.leaves_for:
            web = dataclasses.replace(content.web, signals=PageSignals(refresh=rendered.leaves_for))
            return dataclasses.replace(content, parts=(), web=web), rendered
        if rendered.api_spec and not self._options.raw:
            return await self._with_api(content, rendered.api_spec), rendered
        return await self._read_rendered(content.web, rendered), rendered

    async def _with_all_rows(self, static: Content, page: PageSignals, response: Response) -> Content:
        """The page needs no browser for what it has, so it loses nothing if that fails."""
        warning = f"{MAY_GO_ON}: a script loads the rest."
        if self._options.render == "never" or not self._options.max_batches:
            option = "--render never" if self._options.max_batches else "--max-batches 0"
            return _unfinished(static, f"{warning} Leave out {option}.")
        try:
            rendered = await self._render(response.url, response, is_static=True)
            grown = await self._read_rendered(static.web, rendered)
        except Failed as problem:
            return _unfinished(static, f"{warning} {problem.detail}")
        size = _size(grown)
        if size < page.size * _MOST_OF_IT or (size <= page.size and rendered.trouble):
            why = rendered.trouble or "it showed less"
            return _unfinished(static, f"{warning} In the browser, {why}. Check that, or try --wait.")
        grown.web.links = list(dict.fromkeys(static.web.links + grown.web.links))
        return grown

    async def _with_api(self, viewer: Content, spec: bytes) -> Content:
        content = await self._executor.parse(File("", spec, self._options, kind="yaml", reader=read_openapi))
        if content.problem:
            raise content.problem.as_failure()
        content.warnings += viewer.warnings
        content.web = dataclasses.replace(viewer.web, signals=None)
        return content

    def _must_render(self, url: str) -> bool:
        return bool(self._options.render == "always" or self._options.wait_for or _urls.route(url))

    async def _render(self, url: str, response: Response, *, is_static: bool = False) -> Rendered:
        if self._options.render == "never":
            raise NoBrowser("empty-shell", "A script builds this page's text. Leave out --render never.")
        fetcher, pace = self._fetcher, self._fetcher.pace(url)
        share = min(max(pace.most // 4, _FEWEST_CONNECTIONS), _MOST_CONNECTIONS, pace.most)
        cookies = fetcher.cookies.for_url(url)
        grows = self._policy.grows_lists and self._options.max_batches > 0
        route = _urls.route(url)
        async with pace.turn(connections=share):
            visit = Visit(
                response, fetcher.access, cookies, route, share, is_openapi, grows, pace.delay, is_static
            )
            return await self._executor.render(visit)

    async def _read_rendered(self, static: Web, rendered: Rendered) -> Content:
        reader = partial(read_answer, ignore_robots=self._options.ignore_robots, rendered=True)
        file = File(
            "", rendered.html.encode(), self._options, rendered.url, "text/html", "utf-8", reader=reader
        )
        content = await self._executor.parse(file)
        content.web.url = static.url
        content.web.noindex |= static.noindex
        content.warnings += rendered.warnings
        if problem := self._policy.markup_problem(content, static.url or rendered.url):
            raise problem
        was_shell, is_shell = (bool(web.signals and web.signals.shell) for web in (static, content.web))
        # With its data missing, an app shows its frame or an apology, and neither is the page.
        broken = was_shell and rendered.is_starved and len(main_text(content)) < _STUB / 2
        is_blank = was_shell and not content.parts and not content.problem
        if broken or is_blank or (is_shell and not content.web.links):
            why = (
                f"{rendered.trouble}. Check that"
                if rendered.trouble
                else "it never filled. Try --wait-for CSS or --wait"
            )
            content.problem = Failed("empty-shell", f"The page stayed empty in the browser: {why}.")
        return content


def _unfinished(content: Content, warning: str) -> Content:
    """Its scripts were not run, and the next sync is to try again."""
    content.warnings.append(warning)
    content.content_hash, content.validators = hash_of(content.content_hash), {}
    return content


def _loss_of_rows(previous: Content, content: Content) -> Failed | None:
    """A list that some new trouble has cut short must not replace the longer one that a sync holds."""
    news = (warning for warning in content.warnings if warning not in previous.warnings)
    trouble = next((warning for warning in news if warning.startswith(MAY_GO_ON)), None)
    if not trouble or _size(content) >= _size(previous):
        return None
    return Failed("list-cut-short", f"{trouble} To take the shorter list, sync once with --refresh.")


def _size(content: Content) -> int:
    return content.web.signals.size if content.web.signals else 0


def _filled(blank: File, response: Response, *, is_next_page: bool = False) -> File:
    """The answer as a file, with the blank one's options and reader."""
    charset, media_type = blank.options.encoding or response.charset, response.media_type or None
    reader = partial(
        cast("Callable[..., Content]", blank.reader), is_paged=is_next_page or is_paged(response)
    )
    return File(
        response.file_name, response.body, blank.options, response.url, media_type, charset, reader=reader
    )


async def _parse_there(blank: File, shaper: Shaper | None, response: Response, executor: Executor) -> None:
    """A cluster parses and cuts a page where it was fetched, and drops a body that no browser will need."""
    if response.ok and not has_added_parser(file := _filled(blank, response)):
        response.result = await executor.parse(file, shaper=shaper)
        if response.result.container:  # the coordinator unpacks it
            response.result = None
            return
        page = response.result.web.signals
        if not (page and (page.shell or page.maybe_shell or page.more_rows)):
            response.body = b""


def _add_pointers(content: Content, response: Response) -> None:
    """Headers can stand in for a page's meta refresh and its link to the next page."""
    refresh = _REFRESH.match(response.header("refresh"))
    if content.web.signals and refresh and int(refresh[1]) <= LATEST_REFRESH:
        content.web.signals.refresh = _urls.resolve(refresh[2], response.url)
    add_next_page(content, response)


def _refresh_target(content: Content) -> str | None:
    target = content.web.signals.refresh if content.web.signals else None
    return target if target and target != content.web.url and len(main_text(content)) < _STUB else None


def _is_recent(content: Content) -> bool:
    return time.time() - content.web.fetched_at < _REFETCH_AFTER


def _validators(response: Response, content: Content) -> dict[str, str]:
    """The headers that ask whether this answer still holds."""
    modified = response.header("last-modified")
    # A page changed in the very second that it was served could change again under the same date.
    settled = modified != response.header("date")
    # And a notice is newer than the page that will be back, which its date would hide.
    settled &= not (content.web.signals and content.web.signals.size < NOTICE)
    validators = {"If-None-Match": response.header("etag"), "If-Modified-Since": modified if settled else ""}
    return {name: value for name, value in validators.items() if value}
