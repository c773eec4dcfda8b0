"""Runs one page in the browser until its content settles.

Its requests are taken over with Chromium's own protocol, as Playwright's routes never see a redirect's next
hop. So the browser follows redirects and judges cookies and origins itself, as it would on the network.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import dataclasses
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from http.client import responses
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from loadstone import _urls
from loadstone._errors import Failed, Missing, Problem
from loadstone._net import intents
from loadstone._net.access import Access, add_cookies
from loadstone._net.fetcher import redirect_target, too_many_redirects
from loadstone._net.growth import Growth, call
from loadstone._net.messages import REDIRECTS, Request, Response, Send, Transient

if TYPE_CHECKING:
    from playwright import async_api

_UNWANTED = ("Image", "Font", "Media", "Ping", "EventSource", "Manifest", "TextTrack", "CSPViolationReport")
_DATA = ("XHR", "Fetch")
_DROPPED_HEADERS = (
    # Our client has already undone these.
    *("content-encoding", "content-length", "transfer-encoding"),
    # These could forbid our own scripts, or make a download of the page.
    *("content-security-policy", "content-disposition"),
)
_POLL = 0.05
# Seconds without change that mean "done": when nothing is pending, when a timer is, and when a request is.
_QUIET = 0.3
_QUIET_WITH_TIMER = 3.2
_QUIET_WITH_REQUEST = 8.0
_LOADING_REQUESTS = 20
_MAX_REQUESTS = 1000
_SCRIPTS = ("page.js", "rows.js", "moves.js")


@dataclass
class Visit:
    """A page that has been fetched, and what the browser needs to go on with it."""

    response: Response
    access: Access
    # As Set-Cookie lines.
    cookies: list[str]
    route: str
    # How many of the page's requests may be open to one host.
    connections: int
    # Tells an API's description among the data that the page fetches.
    is_api_spec: Callable[[bytes], bool]
    # Whether to bring out the rest of its lists, and the seconds between two batches of their rows.
    grows: bool
    delay: float
    # It is rendered only for those rows, so it may change nothing from the start.
    is_static: bool = False


@dataclass
class Rendered:
    url: str
    html: str = ""
    visible_text: str = ""
    warnings: list[str] = field(default_factory=list)
    # A script sent the page elsewhere: a redirect, for the crawl to check and follow.
    leaves_for: str | None = None
    api_spec: bytes | None = None
    # Why a script or its data did not arrive.
    trouble: str | None = None
    got_data: bool = False
    server_failed: bool = False

    @property
    def is_starved(self) -> bool:
        """An optional file may be missing while others arrive; a server's fault is never optional."""
        return self.server_failed or bool(self.trouble and not self.got_data)


class Tab:
    def __init__(self, context: async_api.BrowserContext, visit: Visit, send: Send) -> None:
        self._context, self._visit, self._send = context, visit, send
        self._options = visit.access.options
        self._result = Rendered(visit.response.url)
        self._hosts = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(visit.connections))
        self._main_frame: str | None = None
        self._requests = 0
        # For each request that was redirected, the URLs that led to it.
        self._trails: dict[str, list[str]] = {}
        self._pending: set[asyncio.Task[Any]] = set()
        self._growth: Growth | None = None

    async def open(self) -> async_api.Page:
        url = self._visit.response.url
        await self._context.add_init_script(_script())
        page = await self._context.new_page()
        session = await self._context.new_cdp_session(page)
        session.on("Fetch.requestPaused", lambda paused: self._answer(session, paused))
        await session.send("Fetch.enable")
        await page.goto(url + self._visit.route, wait_until="commit", timeout=0)
        await self._settle(page, time.monotonic() + self._options.timeout + self._options.wait)
        return page

    async def read(self, page: async_api.Page) -> Rendered:
        if self._result.leaves_for:
            return self._result
        self._result.url = _urls.resolve(page.url) or self._result.url
        # A page that never settled has had its time and its warning.
        if self._visit.grows and not self._result.warnings:
            self._growth = Growth(page, self._options, self._visit.delay)
            self._result.warnings += await self._growth.run()
        await self._take_snapshot(page)
        return self._result

    def close(self) -> None:
        for task in self._pending:
            task.cancel()

    async def _settle(self, page: async_api.Page, deadline: float) -> None:
        await asyncio.sleep(self._options.wait)
        before, since, was_needed = None, time.monotonic(), math.inf
        while not self._result.leaves_for:
            state, now = await call(page, "state"), time.monotonic()
            awaited = (
                not self._options.wait_for or await page.locator(f"css={self._options.wait_for}").count()
            )
            # A page's first requests are progress; later ones are more likely polling.
            seen = (state["size"], state["loaded"], min(self._requests, _LOADING_REQUESTS))
            needed = self._quiet_needed(state)
            if seen != before or needed == _QUIET < was_needed:
                before, since = seen, now
            elif awaited and now - since >= needed:
                return
            was_needed = needed
            if now > deadline:
                missing = (
                    "its content never settled" if awaited else f"{self._options.wait_for} never appeared"
                )
                self._result.warnings.append(f"In the browser, {missing}; the page was read as it stood.")
                return
            await asyncio.sleep(_POLL)

    def _quiet_needed(self, state: dict[str, Any]) -> float:
        if self._pending or not state["loaded"]:
            return _QUIET_WITH_REQUEST if state["shown"] > 200 else math.inf
        return _QUIET_WITH_TIMER if state["timers"] or not state["shown"] else _QUIET

    async def _take_snapshot(self, page: async_api.Page) -> None:
        snapshot = await call(page, "snapshot", self._growth and self._growth.next_page)
        if len(snapshot["html"]) > self._options.max_size:
            raise Failed("too-large", "The rendered page is over --max-size. Raise it to load the page.")
        self._result.html, self._result.visible_text = snapshot["html"], snapshot["text"]
        if snapshot["spec"] and not self._result.api_spec:
            self._result.api_spec = snapshot["spec"].encode()

    async def _answer(self, session: async_api.CDPSession, paused: dict[str, Any]) -> None:
        from playwright.async_api import Error

        task, which = asyncio.current_task(), {"requestId": paused["requestId"]}
        assert task
        self._pending.add(task)
        task.add_done_callback(self._pending.discard)
        if self._growth:
            self._growth.await_request(task)
        is_page = paused["resourceType"] == "Document"
        if response := self._navigate(paused) if is_page else await self._load(paused):
            with contextlib.suppress(Error):  # Chromium refuses the answer
                await session.send("Fetch.fulfillRequest", which | _for_chromium(response))
                return
        with contextlib.suppress(Error):  # the page has gone, and its requests with it
            await session.send("Fetch.failRequest", which | {"errorReason": "Failed"})

    def _navigate(self, paused: dict[str, Any]) -> Response:
        page, url = self._visit.response, paused["request"]["url"]
        if not self._main_frame:
            self._main_frame = paused["frameId"]
            cookies = [("set-cookie", line) for line in self._visit.cookies]
            return dataclasses.replace(page, headers=cookies + page.headers)
        # A frame is a link of its own, and a new page is a redirect.
        if paused["frameId"] == self._main_frame and self._growth:
            self._growth.note_navigation(url, paused["request"]["method"])
        elif paused["frameId"] == self._main_frame and _urls.resolve(url) != page.url:
            self._result.leaves_for = _urls.resolve(url)
        return Response(url, 204, [])

    async def _load(self, paused: dict[str, Any]) -> Response | None:
        url, kind = _urls.resolve(paused["request"]["url"]), paused["resourceType"]
        is_icon = kind == "Other" and paused["request"]["headers"].get("Accept", "").startswith("image/")
        if not url or is_icon or kind in _UNWANTED:
            return None
        request = self._request(url, paused["request"])
        if not self._admits(request):
            return None
        self._requests += 1
        trail = [*self._trails.pop(paused.get("redirectedRequestId", ""), ()), url]
        try:
            response = await self._fetch(request)
            if response.status in REDIRECTS:
                redirect_target(response)  # it raises unless that is a web address
                if len(trail) > self._options.max_redirects:
                    raise too_many_redirects(self._options)
                self._trails[paused["requestId"]] = trail
                return response
            trouble = response.problem()
        except Problem as problem:
            response, trouble = None, problem
        # A preflight's answer is not yet the data.
        is_data = kind in _DATA and paused["request"]["method"] != "OPTIONS"
        if is_data or kind == "Script":
            self._note(trail[0], is_data, trouble)
        if response and not trouble and is_data and self._visit.is_api_spec(response.body):
            self._result.api_spec = self._result.api_spec or response.body
        return response

    def _admits(self, request: Request) -> bool:
        if self._requests >= _MAX_REQUESTS:
            if self._growth:
                self._growth.note_trouble(
                    f"the page has made {_MAX_REQUESTS} requests, the most that one may"
                )
            return False
        if self._growth:
            return self._growth.allows(request)
        return not self._visit.is_static or intents.only_reads(request) or not intents.only_tells(request)

    def _note(self, url: str, is_data: bool, trouble: Problem | None) -> None:
        # A third party that can't be reached is more likely a tracker than the page's content.
        matters = (
            _urls.origin(url) == _urls.origin(self._result.url)
            or (trouble and trouble.reason.startswith(("http-5", "http-429")))
            or (self._growth and is_data and intents.names_a_place(url))
        )
        failure = f"{url.partition('?')[0]} gave {trouble.reason}" if trouble and matters else None
        if self._growth:
            if failure and not isinstance(trouble, Missing):  # a 404 is how many lists end
                self._growth.note_trouble(failure, "Try later")
            return
        self._result.got_data |= is_data and not trouble
        self._result.trouble = self._result.trouble or failure
        self._result.server_failed |= bool(matters and is_data and isinstance(trouble, Transient))

    def _request(self, url: str, asked: dict[str, Any]) -> Request:
        headers = {name.lower(): value for name, value in asked["headers"].items()}
        cookies = headers.pop("cookie", "")
        request = self._visit.access.request(url, headers)
        add_cookies(request, cookies.split("; ") if cookies else [])
        request.method = asked["method"]
        if pieces := asked.get("postDataEntries"):
            request.body = b"".join(base64.b64decode(piece.get("bytes", "")) for piece in pieces)
        return request

    async def _fetch(self, request: Request) -> Response:
        async with self._hosts[request.url.split("/")[2]]:
            return await self._send(request)


@cache
def _script() -> str:
    sources = (files(__package__).joinpath(name).read_text("utf-8") for name in _SCRIPTS)
    return "(() => {\n" + "".join(sources) + "})()"


def _for_chromium(response: Response) -> dict[str, Any]:
    headers = [
        {"name": name, "value": value} for name, value in response.headers if name not in _DROPPED_HEADERS
    ]
    return {
        "responseCode": response.status,
        # Without one, a status that Chromium doesn't know is refused.
        "responsePhrase": responses.get(response.status, "Unknown"),
        "responseHeaders": headers,
        "body": base64.b64encode(response.body).decode(),
    }
