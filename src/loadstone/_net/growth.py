"""Brings out the rest of a page's lists as a reader would: by scrolling, and by pressing "Load more"."""

from __future__ import annotations

import asyncio
import re
import time
from enum import StrEnum
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote_plus

from loadstone._html.signals.controls import CONTROLS, LONGEST_LABEL, NO_ADDRESS, Purpose, purpose_of
from loadstone._net.messages import Request
from loadstone._options import NetOptions

if TYPE_CHECKING:
    from playwright import async_api

# A page's lists may take this many times --timeout.
TIMEOUTS = 3
# Seconds for which a timer that a move has set is awaited.
_LONGEST_TIMER = 3.2
# A move's first requests are for its rows; later ones are more likely polling.
_LOADING_REQUESTS = 20
_PLACE_IN_LIST = re.compile(
    r"""(?:page[d_-]?(?:n\w*|index)?|offset|skip|start|from|limit|\bp)["']?\s*[=:/]\s*["']?\d"""
    r"""|(?:cursor|after|before|continuation|page_?token)["']?\s*[=:]|load[-_]?more""",
    re.I,
)
_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(?:\s|\\n)*(?:query\b|\{)')
_CHANGE = re.compile(
    r"(?<![a-z])(?:mutation|delete|remove|create|update|save|add|cart|checkout|buy|pay|subscribe|accept"
    r"|consent|log_?out|mark|vote)(?![a-z])",
    re.I,
)


class Effect(StrEnum):
    """What a move has brought."""

    NOTHING = "nothing"
    ROWS = "rows"
    # A jump passed rows unseen, and has been taken back.
    REWOUND = "rewound"
    # The page has become another, or has lost text. What it had before is kept.
    LEFT = "left"
    SHRUNK = "shrunk"


class _Stop(Exception):
    """No further move may be made."""


async def call(page: async_api.Page, name: str, argument: object = None) -> Any:
    """Run a function of our scripts in the page."""
    return await page.evaluate(f"argument => __loadstone.{name}(argument)", argument)


class Growth:
    def __init__(self, page: async_api.Page, options: NetOptions, delay: float) -> None:
        self._page, self._options, self._delay = page, options, delay
        self._deadline = time.monotonic() + TIMEOUTS * options.timeout
        self._pending: set[asyncio.Task[Any]] = set()
        # Where a move would have led, if that is the list's next page.
        self.next_page: str | None = None
        # Why a list may have been cut short, and what to do.
        self._trouble: str | None = None
        self._idle_timers = self._batches = self._requests = 0
        self._is_pressing = self._has_just_scrolled = False

    async def run(self) -> list[str]:
        """Go on until no move brings anything. Gives a warning if a list may have been cut short."""
        from playwright.async_api import Error

        try:
            self._idle_timers = await call(self._page, "begin")
            while await self._scroll() or await self._remind() or await self._press():
                self._check_bounds()
        except _Stop:
            pass
        except Error:
            self.note_trouble("the page could not be scrolled")
        return [f"A list may go on beyond what was read: {self._trouble}."] if self._trouble else []

    def allows(self, request: Request) -> bool:
        """Not if it might change something on the server.

        Many lists ask for their rows with a POST. After a press, one must show that this is what it does.
        """
        self._requests += 1
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return True
        body = (request.body or b"").decode(errors="replace")
        asked = unquote_plus(f"{request.url.split('/', 3)[3]} {body}")
        is_query = _GRAPHQL_QUERY.search(body) and "mutation" not in body
        is_harmless = not _CHANGE.search(asked) and (not self._is_pressing or _PLACE_IN_LIST.search(asked))
        if request.method == "POST" and (is_query or is_harmless):
            return True
        self._note_refusal(request.method)
        return False

    def await_request(self, answering: asyncio.Task[Any]) -> None:
        self._pending.add(answering)
        answering.add_done_callback(self._pending.discard)

    def note_trouble(
        self, why: str, advice: str = "Load the list's other pages, or its feed, as sources"
    ) -> None:
        self._trouble = f"{why}. {advice}"

    def note_navigation(self, url: str, method: str = "GET") -> None:
        if method != "GET":
            self._note_refusal(method)
        elif _PLACE_IN_LIST.search(url):
            self.next_page = url

    def _note_refusal(self, method: str) -> None:
        if self._is_pressing:
            self.note_trouble(f"its button sends a {method} that might change something")

    async def _scroll(self) -> bool:
        if not (move := await call(self._page, "scroll")):
            return False
        await asyncio.sleep(move["polling"] / 1000)
        self._has_just_scrolled = not await self._brings_rows(is_step=move["isStep"])
        return True

    async def _remind(self) -> bool:
        if self._has_just_scrolled and not self._trouble:
            return False
        await call(self._page, "remind")
        return await self._brings_rows()

    async def _press(self) -> bool:
        controls = await call(self._page, "controls", {"selector": CONTROLS, "longest": 2 * LONGEST_LABEL})
        offers = {
            index: control["submits"]
            for index, control in enumerate(controls)
            if purpose_of(control["label"], control["names"]) is Purpose.MORE
            and NO_ADDRESS.fullmatch(control["href"])  # the crawl follows a real link
        }
        if any(offers.values()):
            self.note_trouble("its button would submit a form")
        if not (safe := [index for index, submits in offers.items() if not submits]):
            return False
        self._is_pressing, self._has_just_scrolled = True, False
        await call(self._page, "press", safe)
        # If it brings no rows, it has done something else, and what that sets off may come late.
        self._is_pressing = not await self._brings_rows()
        return not self._is_pressing

    async def _brings_rows(self, *, is_step: bool = False) -> bool:
        """A step through rows that the page already holds is no batch."""
        await self._calm()
        effect, requests = Effect(await call(self._page, "collect")), self._requests
        self._requests = 0
        if requests:
            await asyncio.sleep(min(self._delay, max(0, self._deadline - time.monotonic())))
        if effect is Effect.REWOUND:
            return await self._brings_rows(is_step=True)
        if effect is Effect.LEFT:
            self.note_navigation(self._page.url)
        elif effect is Effect.SHRUNK:
            self.note_trouble("the page lost its text when asked for more")
        elif effect is Effect.ROWS:
            self._trouble = None
            self._batches += bool(requests) or not is_step
        if effect in (Effect.LEFT, Effect.SHRUNK):
            raise _Stop
        return effect is Effect.ROWS

    async def _calm(self) -> None:
        """Wait for the requests and the timers that a move has set off."""
        since = time.monotonic()
        while await call(self._page, "timersAfterFrames") > self._idle_timers or self._pending:
            self._check_time()
            if self._pending and self._requests <= _LOADING_REQUESTS:
                since = time.monotonic()
            elif time.monotonic() - since > _LONGEST_TIMER:
                return

    def _check_bounds(self) -> None:
        self._check_time()
        if self._batches >= self._options.max_batches:
            self.note_trouble(f"it grew {self._batches} times, which is --max-batches", "Raise that")
            raise _Stop

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            seconds = TIMEOUTS * self._options.timeout
            self.note_trouble(f"it took {seconds:g} s, which is {TIMEOUTS} times --timeout", "Raise that")
            raise _Stop
