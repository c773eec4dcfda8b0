"""Brings out the rest of a page's lists as a reader would: by scrolling, and by pressing "Load more"."""

from __future__ import annotations

import asyncio
import time
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from loadstone import _urls
from loadstone._html.signals.controls import CONTROLS, LONGEST_LABEL, NO_ADDRESS, Purpose, purpose_of
from loadstone._net import intents
from loadstone._net.messages import Request
from loadstone._options import NetOptions

if TYPE_CHECKING:
    from playwright import async_api

# Each warning about a list starts so.
MAY_GO_ON = "A list may go on beyond what was read"
# A page's lists may take this many times --timeout.
TIMEOUTS = 3
# Seconds for which a timer that a move has set is awaited.
_LONGEST_TIMER = 3.2
# A move's first requests are for its rows; later ones are more likely polling.
_LOADING_REQUESTS = 20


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

        self._page.on("pageerror", lambda _: self._note_error())
        try:
            self._idle_timers = await call(self._page, "begin")
            while await self._scroll() or await self._remind() or await self._press():
                self._check_bounds()
        except _Stop:
            pass
        except Error:
            self.note_trouble("the page could not be scrolled")
        return [f"{MAY_GO_ON}: {self._trouble}."] if self._trouble else []

    def allows(self, request: Request) -> bool:
        """Not if it might change something on the server."""
        self._requests += 1
        if intents.only_reads(request):
            return True
        is_own = _urls.origin(request.url) == _urls.origin(self._page.url)
        if self._is_pressing or (is_own and not intents.only_tells(request)):
            self._hold_back(request.method)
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
            self._hold_back(method)
        elif intents.names_a_place(url):
            self.next_page = url

    def _hold_back(self, method: str) -> None:
        self.note_trouble(f"a {method} that might change something was not sent")

    def _note_error(self) -> None:
        if self._is_pressing and not self._trouble:
            self.note_trouble("its button's script failed")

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
