"""Reads one URL: fetch, parse, and render if it turns out to need a browser."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from loadstone import _urls
from loadstone._content import Content, PageSignals
from loadstone._crawl import error_pages
from loadstone._crawl.openapi import is_openapi, parse_openapi
from loadstone._crawl.parsing import LATEST_REFRESH, robots_rules
from loadstone._errors import Failed, Problem
from loadstone._net import status
from loadstone._net.browser import NoBrowser
from loadstone._net.fetcher import Fetcher, too_many_redirects
from loadstone._net.messages import Request, Response
from loadstone._net.tab import Rendered, Visit
from loadstone._parsers.file import File
from loadstone._sources.protocol import Executor, digest_of

# Raises if a URL may not be requested.
Permit: TypeAlias = Callable[[Request], Awaitable[None]]

# A page with more text than this is content, even if it also sends the reader on.
_STUB = 500
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_NEXT = re.compile(r"""<([^<>]*)>[^<]*?\brel\s*=\s*"?next\b""", re.I)


class PageReader:
    def __init__(self, fetcher: Fetcher, executor: Executor, permit_data: Permit) -> None:
        self._fetcher = fetcher
        self._executor = executor
        self._permit_data = permit_data
        self._options = fetcher.access.options

    async def read(self, asked: str, permit: Permit, previous: Content | None = None) -> Content:
        """Follow every kind of redirect (HTTP, meta refresh, script) to the page at the end."""
        url, moved = asked, None

        async def prepare(request: Request) -> None:
            nonlocal moved
            request.url = request.url.partition("#")[0]
            moved = request.moved = request.moved if url == asked else False
            await permit(request)
            request.skip_media = not self._options.parsers
            request.parse_there = request.skip_media and not (previous or self._must_render(url))
            if previous and previous.url == request.url:
                request.headers.update(previous.validators)

        for _ in range(self._options.max_redirects + 1):
            response = await self._fetcher.get(url, prepare)
            content = await self._read_answer(response, _urls.route(url), asked, previous)
            content.moved = None if content.url == asked else moved
            if not (target := _refresh_target(content)):
                return content
            url = target
        raise too_many_redirects(self._options)

    async def _read_answer(
        self, response: Response, route: str, asked: str, previous: Content | None
    ) -> Content:
        if response.status == 304 and previous and previous.validators:
            return previous
        if problem := self.judge_status(response):
            raise problem
        content = await self._parse(response, previous)
        content.url = response.url + route
        if not content.page or _refresh_target(content):
            return content
        if problem := self.judge_markup(content, asked):
            raise problem
        return await self.complete(content, content.page, response)

    def judge_status(self, response: Response) -> Problem | None:
        return status.problem_of(response)

    def judge_markup(self, content: Content, asked: str) -> Problem | None:
        """Before any browser runs, since running a challenge's script would be an attempt to pass it."""
        return error_pages.wall(content, asked)

    async def _parse(self, response: Response, previous: Content | None) -> Content:
        # The same bytes at another URL have other links.
        same_place = previous if previous and previous.url == response.url else None
        rules = set() if self._options.ignore_robots else robots_rules(response.all("x-robots-tag"))
        content = response.content or await self._executor.parse(response.as_file(self._options), same_place)
        content.validators = _validators(response)
        _add_pointers(content, response)
        if rules & {"noindex", "nofollow"}:
            content.content_hash = digest_of(
                content.content_hash
            )  # the same bytes may come without the header next time
            content.noindex |= "noindex" in rules
            content.links = [] if "nofollow" in rules else content.links
        return content

    async def complete(self, content: Content, page: PageSignals, response: Response) -> Content:
        """The page with all that its scripts would add."""
        if page.api_spec and not self._options.raw:
            answer = await self._fetcher.get(page.api_spec, self._permit_data)
            if problem := status.problem_of(answer):
                raise Failed(problem.reason, f"The page's OpenAPI file, {page.api_spec}: {problem.detail}")
            return _with_api(content, answer.body)
        forced = self._must_render(content.url or "")
        if not (forced or page.shell or page.maybe_shell):
            return content
        try:
            if self._options.render == "never":
                raise NoBrowser("empty-shell", "A script builds this page's text. Leave out --render never.")
            return await self._render(content, response)
        except NoBrowser as problem:
            if page.shell or forced:
                raise
            content.warnings.append(f"A script may add more text. {problem.detail}")
            content.content_hash, content.validators = (
                digest_of(content.content_hash),
                {},
            )  # so that the next sync tries again
            return content

    def _must_render(self, url: str) -> bool:
        return bool(self._options.render == "always" or self._options.wait_for or _urls.route(url))

    async def _render(self, static: Content, response: Response) -> Content:
        url = static.url or response.url
        visit = Visit(response, self._fetcher.access, self._fetcher.cookies.for_url(url), _urls.route(url))
        async with self._fetcher.pace(url).turn():
            rendered = await self._executor.render(visit)
        if rendered.leaves_for:
            return dataclasses.replace(static, parts=(), page=PageSignals(refresh=rendered.leaves_for))
        if rendered.api_spec and not self._options.raw:
            return _with_api(static, rendered.api_spec)
        return await self.read_rendered(static, rendered)

    async def read_rendered(self, static: Content, rendered: Rendered) -> Content:
        html = rendered.html.encode()
        file = File("", html, self._options, rendered.url, "text/html", "utf-8", rendered=True)
        content = await self._executor.parse(file)
        content.url = static.url
        content.noindex |= static.noindex
        content.warnings += rendered.warnings
        page = content.page or PageSignals()
        if problem := self.judge_markup(content, static.url or rendered.url):
            raise problem
        was_shell = static.page is not None and static.page.shell
        # With its data missing, an app shows its frame or an apology, and neither is the page.
        broken = was_shell and rendered.is_starved and len(content.main_text()) < _STUB / 2
        if (
            broken
            or (page.shell and not content.links)
            or (was_shell and not content.parts and not content.problem)
        ):
            why = (
                f"{rendered.trouble}. Check that"
                if rendered.trouble
                else "it never filled. Try --wait-for CSS or --wait"
            )
            content.problem = Failed("empty-shell", f"The page stayed empty in the browser: {why}.")
        return content


def _add_pointers(content: Content, response: Response) -> None:
    """Headers can stand in for a page's meta refresh and its link to the next page."""
    refresh = _REFRESH.match(response.header("refresh"))
    if content.page and refresh and int(refresh[1]) <= LATEST_REFRESH:
        content.page.refresh = _urls.resolve(refresh[2], response.url)
    if following := _NEXT.findall(",".join(response.all("link"))):
        content.links = list(dict.fromkeys(content.links + _urls.resolve_all(following, response.url)))


def _refresh_target(content: Content) -> str | None:
    target = content.page.refresh if content.page else None
    return target if target and target != content.url and len(content.main_text()) < _STUB else None


def _with_api(viewer: Content, spec: bytes) -> Content:
    if not is_openapi(spec):
        raise Failed("corrupt", "The file that this API page shows is not OpenAPI 2 or 3. Mend it.")
    parts = parse_openapi(spec)
    digest = digest_of([part.text for part in parts])
    return dataclasses.replace(
        viewer, parts=parts, page=None, problem=None, content_hash=digest, text_hash=digest, validators={}
    )


def _validators(response: Response) -> dict[str, str]:
    """The headers that ask whether this answer still holds."""
    modified = response.header("last-modified")
    # A page changed in the very second that it was served could change again under the same date.
    settled = modified != response.header("date")
    validators = {"If-None-Match": response.header("etag"), "If-Modified-Since": modified if settled else ""}
    return {name: value for name, value in validators.items() if value}
