"""Runs one page in the browser until its content settles."""

from __future__ import annotations

import asyncio
import contextlib
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from loadstone import _urls
from loadstone._errors import Failed, Problem
from loadstone._net.access import Access, Cookies
from loadstone._net.fetcher import redirect_target, too_many_redirects
from loadstone._net.messages import REDIRECTS, Response, Send, Transient

if TYPE_CHECKING:
    from playwright import async_api

_UNWANTED = ("image", "font", "media", "ping", "eventsource", "manifest", "texttrack")
# Our client has already undone these, and a policy could forbid our own scripts.
_DROPPED_HEADERS = ("content-encoding", "content-length", "transfer-encoding", "content-security-policy")
_POLL = 0.05
# Seconds without change that mean "done": when nothing is pending, when a timer is, and when a request is.
_QUIET = 0.3
_QUIET_WITH_TIMER = 3.2
_QUIET_WITH_REQUEST = 8.0
_LOADING_REQUESTS = 20
_MAX_REQUESTS = 1000

# Counts short timers, since a page that waits on one is not done.
_WATCH_TIMERS = """
(() => {
  const pending = new Set(), set = window.setTimeout, clear = window.clearTimeout;
  Object.defineProperty(window, '__loadstoneTimers', {value: pending});
  window.setTimeout = (action, delay, ...rest) => {
    const id = set(action, delay, ...rest);
    if (delay > 50 && delay <= 3000) { pending.add(id); set(() => pending.delete(id), delay); }
    return id;
  };
  // We hear of a request a moment after the page makes it, so it counts as a short timer too.
  for (const [owner, name] of [[window, 'fetch'], [XMLHttpRequest.prototype, 'send']]) {
    const original = owner[name];
    owner[name] = function (...given) {
      window.setTimeout(() => {}, 100);
      return original.apply(this, given);
    };
  }
  window.clearTimeout = id => { pending.delete(id); clear(id); };
})()
"""

# What must hold still. Digits are left out, so that a ticking clock doesn't count as change.
_STATE = """
() => {
  const textOf = root => [...root.querySelectorAll('*')].reduce(
    (text, element) => element.shadowRoot ? text + textOf(element.shadowRoot) : text, root.textContent);
  const text = document.body ? textOf(document.body).replace(/[\\s\\d]+/g, '') : '';
  return {size: text.length, shown: document.body?.innerText.trim().length ?? 0,
          timers: window.__loadstoneTimers?.size ?? 0, loaded: document.readyState === 'complete'};
}
"""

# One snapshot of the page as a reader sees it: open shadow roots and their slots are flattened into it.
_SNAPSHOT = """
() => {
  const inert = document.implementation.createHTMLDocument('');
  const copyOf = node => {
    const copy = inert.importNode(node, false);
    const slotted = node.assignedNodes?.() ?? [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes)
      if (child.localName !== 'noscript') copy.appendChild(copyOf(child));
    return copy;
  };
  let spec = null;
  try {
    const held = window.ui?.specSelectors?.specJson?.();
    spec = held?.size ? JSON.stringify(held) : null;
  } catch {}
  return {html: '<!DOCTYPE html>' + copyOf(document.documentElement).outerHTML.toWellFormed(),
          text: document.body?.innerText.toWellFormed() ?? '', spec};
}
"""


@dataclass
class Visit:
    """A page that has been fetched, and what the browser needs to go on with it."""

    response: Response
    access: Access
    cookies: dict[str, str]
    route: str
    # How many of the page's requests may be open to one host.
    connections: int
    # Tells an API's description among the data that the page fetches.
    is_api_spec: Callable[[bytes], bool]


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
        self._cookies = Cookies()
        self._hosts = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(visit.connections))
        self._opened = False
        self._requests = 0
        self._pending: set[asyncio.Task[Any]] = set()

    async def render(self) -> Rendered:
        url = self._visit.response.url
        await self._context.add_cookies(
            [{"name": k, "value": v, "url": _urls.origin(url)} for k, v in self._visit.cookies.items()]
        )
        await self._context.add_init_script(_WATCH_TIMERS)
        await self._context.route("**/*", self._answer)
        page = await self._context.new_page()
        try:
            await page.goto(url + self._visit.route, wait_until="commit", timeout=0)
            await self._settle(page, time.monotonic() + self._options.timeout + self._options.wait)
            await self._take_snapshot(page)
        finally:
            for task in self._pending:
                task.cancel()
        return self._result

    async def _settle(self, page: async_api.Page, deadline: float) -> None:
        await asyncio.sleep(self._options.wait)
        before, since, was_needed = None, time.monotonic(), math.inf
        while not self._result.leaves_for:
            state, now = await page.evaluate(_STATE), time.monotonic()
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
        if self._result.leaves_for:
            return
        snapshot = await page.evaluate(_SNAPSHOT)
        if len(snapshot["html"]) > self._options.max_size:
            raise Failed("too-large", "The rendered page is over --max-size. Raise it to load the page.")
        self._result.url = _urls.resolve(page.url) or self._result.url
        self._result.html, self._result.visible_text = snapshot["html"], snapshot["text"]
        if snapshot["spec"] and not self._result.api_spec:
            self._result.api_spec = snapshot["spec"].encode()

    async def _answer(self, route: async_api.Route) -> None:
        from playwright.async_api import Error

        task = asyncio.current_task()
        assert task
        self._pending.add(task)
        try:
            with contextlib.suppress(Error):  # the page has gone, and its requests with it
                await self._fulfil(route, await self._response_to(route.request))
        finally:
            self._pending.discard(task)

    async def _response_to(self, request: async_api.Request) -> Response | None:
        url = _urls.resolve(request.url)
        if request.is_navigation_request():
            if not self._opened:
                self._opened = True
                return self._visit.response
            # A frame is a link of its own, and a new page is a redirect.
            if (
                request.frame.parent_frame is None
                and request.frame.page is self._context.pages[0]
                and url != self._visit.response.url
            ):
                self._result.leaves_for = url
            return Response(request.url, 204, [])
        if not url or request.resource_type in _UNWANTED or self._requests >= _MAX_REQUESTS:
            return None
        self._requests += 1
        try:
            response = await self._fetch(url, request)
            trouble = response.problem()
        except Problem as problem:
            response, trouble = None, problem
        if request.resource_type in ("script", "xhr", "fetch"):
            self._note(url, request.resource_type != "script", trouble)
        is_data = request.resource_type in ("xhr", "fetch")
        if response and not trouble and is_data and self._visit.is_api_spec(response.body):
            self._result.api_spec = self._result.api_spec or response.body
        return response

    def _note(self, url: str, is_data: bool, trouble: Problem | None) -> None:
        self._result.got_data |= is_data and not trouble
        # A third party that can't be reached is more likely a tracker than the page's content.
        matters = _urls.origin(url) == _urls.origin(self._result.url) or (
            trouble and trouble.reason.startswith("http-5")
        )
        if trouble and matters and not self._result.trouble:
            self._result.trouble = f"{url.partition('?')[0]} gave {trouble.reason}"
        self._result.server_failed |= bool(matters and is_data and isinstance(trouble, Transient))

    async def _fetch(self, url: str, asked: async_api.Request) -> Response:
        """Follow redirects here: the browser would follow them without asking us."""
        headers = {
            k: v for k, v in asked.headers.items() if k not in ("cookie", "accept-encoding", "content-length")
        }
        method, body = asked.method, asked.post_data_buffer
        for _ in range(self._options.max_redirects + 1):
            cookies = "; ".join(
                f"{cookie['name']}={cookie['value']}" for cookie in await self._context.cookies(url)
            )
            request = self._visit.access.request(url, headers | ({"cookie": cookies} if cookies else {}))
            request.method, request.body = method, body
            self._cookies.add_to(request)
            async with self._hosts[url.split("/")[2]]:
                response = await self._send(request)
            self._cookies.keep(response)
            if response.status not in REDIRECTS:
                return response
            url = redirect_target(response)
            if _urls.origin(url) != _urls.origin(response.url):
                headers.pop("authorization", None)
            if response.status < 307:
                method, body = "GET", None
        raise too_many_redirects(self._options)

    async def _fulfil(self, route: async_api.Route, response: Response | None) -> None:
        if response is None:
            return await route.abort()
        names = dict.fromkeys(name for name, _ in response.headers if name not in _DROPPED_HEADERS)
        headers = {name: ("\n" if name == "set-cookie" else ", ").join(response.all(name)) for name in names}
        return await route.fulfill(status=response.status, headers=headers, body=response.body)
