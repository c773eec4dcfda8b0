"""Reads one URL: fetch, parse, and render if it turns out to need a browser."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from loadstone import _urls
from loadstone._content import Page, Reading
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
from loadstone._sources.protocol import Steps, digest_of

# Raises if a URL may not be requested.
Permit: TypeAlias = Callable[[Request], Awaitable[None]]

# A page with more text than this is content, even if it also sends the reader on.
_STUB = 500
_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.I)
_NEXT = re.compile(r"""<([^<>]*)>[^<]*?\brel\s*=\s*"?next\b""", re.I)


class PageReader:
    def __init__(self, fetcher: Fetcher, steps: Steps, permit_data: Permit) -> None:
        self._fetcher = fetcher
        self._steps = steps
        self._permit_data = permit_data
        self._options = fetcher.access.options

    async def read(self, asked: str, permit: Permit, previous: Reading | None = None) -> Reading:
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
                request.headers.update(previous.stamp)

        for _ in range(self._options.max_redirects + 1):
            response = await self._fetcher.get(url, prepare)
            reading = await self._read_answer(response, _urls.route(url), asked, previous)
            reading.moved = None if reading.url == asked else moved
            if not (target := _refresh_target(reading)):
                return reading
            url = target
        raise too_many_redirects(self._options)

    async def _read_answer(
        self, response: Response, route: str, asked: str, previous: Reading | None
    ) -> Reading:
        if response.status == 304 and previous and previous.stamp:
            return previous
        if problem := self.judge_status(response):
            raise problem
        reading = await self._parse(response, previous)
        reading.url = response.url + route
        if not reading.page or _refresh_target(reading):
            return reading
        if problem := self.judge_markup(reading, asked):
            raise problem
        return await self.complete(reading, reading.page, response)

    def judge_status(self, response: Response) -> Problem | None:
        return status.problem_of(response)

    def judge_markup(self, reading: Reading, asked: str) -> Problem | None:
        """Before any browser runs, since running a challenge's script would be an attempt to pass it."""
        return error_pages.wall(reading, asked)

    async def _parse(self, response: Response, previous: Reading | None) -> Reading:
        # The same bytes at another URL have other links.
        same_place = previous if previous and previous.url == response.url else None
        rules = set() if self._options.ignore_robots else robots_rules(response.all("x-robots-tag"))
        reading = response.reading or await self._steps.parse(response.as_file(self._options), same_place)
        reading.stamp = _validators(response)
        _add_pointers(reading, response)
        if rules & {"noindex", "nofollow"}:
            reading.digest = digest_of(reading.digest)  # the same bytes may come without the header next time
            reading.noindex |= "noindex" in rules
            reading.links = [] if "nofollow" in rules else reading.links
        return reading

    async def complete(self, reading: Reading, page: Page, response: Response) -> Reading:
        """The page with all that its scripts would add."""
        if page.api_spec and not self._options.raw:
            answer = await self._fetcher.get(page.api_spec, self._permit_data)
            if problem := status.problem_of(answer):
                raise Failed(problem.reason, f"The page's OpenAPI file, {page.api_spec}: {problem.detail}")
            return _with_api(reading, answer.body)
        forced = self._must_render(reading.url or "")
        if not (forced or page.shell or page.maybe_shell):
            return reading
        try:
            if self._options.render == "never":
                raise NoBrowser("empty-shell", "A script builds this page's text. Leave out --render never.")
            return await self._render(reading, response)
        except NoBrowser as problem:
            if page.shell or forced:
                raise
            reading.warnings.append(f"A script may add more text. {problem.detail}")
            reading.digest, reading.stamp = digest_of(reading.digest), {}  # so that the next sync tries again
            return reading

    def _must_render(self, url: str) -> bool:
        return bool(self._options.render == "always" or self._options.wait_for or _urls.route(url))

    async def _render(self, static: Reading, response: Response) -> Reading:
        url = static.url or response.url
        visit = Visit(response, self._fetcher.access, self._fetcher.cookies.for_url(url), _urls.route(url))
        async with self._fetcher.pace(url).turn():
            rendered = await self._steps.render(visit)
        if rendered.leaves_for:
            return dataclasses.replace(static, parts=(), page=Page(refresh=rendered.leaves_for))
        if rendered.api_spec and not self._options.raw:
            return _with_api(static, rendered.api_spec)
        return await self.read_rendered(static, rendered)

    async def read_rendered(self, static: Reading, rendered: Rendered) -> Reading:
        html = rendered.html.encode()
        file = File("", html, self._options, rendered.url, "text/html", "utf-8", rendered=True)
        reading = await self._steps.parse(file)
        reading.url = static.url
        reading.noindex |= static.noindex
        reading.warnings += rendered.warnings
        page = reading.page or Page()
        if problem := self.judge_markup(reading, static.url or rendered.url):
            raise problem
        was_shell = static.page is not None and static.page.shell
        # With its data missing, an app shows its frame or an apology, and neither is the page.
        broken = was_shell and rendered.is_starved and len(reading.main_text()) < _STUB / 2
        if (
            broken
            or (page.shell and not reading.links)
            or (was_shell and not reading.parts and not reading.problem)
        ):
            why = (
                f"{rendered.trouble}. Check that"
                if rendered.trouble
                else "it never filled. Try --wait-for CSS or --wait"
            )
            reading.problem = Failed("empty-shell", f"The page stayed empty in the browser: {why}.")
        return reading


def _add_pointers(reading: Reading, response: Response) -> None:
    """Headers can stand in for a page's meta refresh and its link to the next page."""
    refresh = _REFRESH.match(response.header("refresh"))
    if reading.page and refresh and int(refresh[1]) <= LATEST_REFRESH:
        reading.page.refresh = _urls.resolve(refresh[2], response.url)
    if following := _NEXT.findall(",".join(response.all("link"))):
        reading.links = list(dict.fromkeys(reading.links + _urls.resolve_all(following, response.url)))


def _refresh_target(reading: Reading) -> str | None:
    target = reading.page.refresh if reading.page else None
    return target if target and target != reading.url and len(reading.main_text()) < _STUB else None


def _with_api(viewer: Reading, spec: bytes) -> Reading:
    if not is_openapi(spec):
        raise Failed("corrupt", "The file that this API page shows is not OpenAPI 2 or 3. Mend it.")
    parts = parse_openapi(spec)
    digest = digest_of([part.text for part in parts])
    return dataclasses.replace(
        viewer, parts=parts, page=None, problem=None, digest=digest, fingerprint=digest, stamp={}
    )


def _validators(response: Response) -> dict[str, str]:
    """The headers that ask whether this answer still holds."""
    modified = response.header("last-modified")
    # A page changed in the very second that it was served could change again under the same date.
    settled = modified != response.header("date")
    validators = {"If-None-Match": response.header("etag"), "If-Modified-Since": modified if settled else ""}
    return {name: value for name, value in validators.items() if value}
