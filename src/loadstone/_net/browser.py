"""One Chromium for a whole run, started when a page first needs it."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
import os
import shutil
from typing import TYPE_CHECKING

from loadstone._errors import Failed
from loadstone._net.growth import TIMEOUTS
from loadstone._net.messages import Send
from loadstone._net.tab import Rendered, Tab, Visit
from loadstone._options import NetOptions

if TYPE_CHECKING:
    from playwright import async_api

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_INSTALL = "playwright install chromium (or pass --browser PATH)"
_TABS = 4
_CLOSING_SECONDS = 1.0
# Beyond the wait for a page to settle: for opening its tab and taking its snapshot.
_GRACE_SECONDS = 8.0
# Chromium gets no network of its own: a tab hands each request to our client, past the address guard.
_ARGUMENTS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
)
# Chromium would start renderers for its own address bar in every profile, at twice a page's cost.
# This switch replaces Playwright's, so its last three lines repeat what that one turns off.
_UNUSED_FEATURES = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,"
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,ThirdPartyStoragePartitioning,AimEnabled,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,AvoidCorsURLLoaderRestartOnRedirect,DestroyProfileOnBrowserClose,"
    "LensOverlay,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch"
)

_log = logging.getLogger("loadstone")


class NoBrowser(Failed):
    """Playwright or Chromium is missing, or won't start."""


def _no_browser(why: str, fix: str) -> NoBrowser:
    return NoBrowser("empty-shell", f"This page needs a browser, but {why}. Run: {fix}")


def _within(seconds: float) -> asyncio.Timeout:
    return asyncio.timeout(seconds + _GRACE_SECONDS if math.isfinite(seconds) else None)


class Browser:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._tabs = asyncio.Semaphore(_TABS)
        self._starting = asyncio.Lock()
        self._playwright: async_api.Playwright | None = None
        self._running: dict[tuple[object, ...], async_api.Browser | NoBrowser] = {}

    async def render(self, visit: Visit) -> Rendered:
        try:
            from playwright.async_api import Error
        except ImportError:
            fix = "pip install 'loadstone[browser]' && playwright install chromium"
            raise _no_browser("Playwright is not installed", fix) from None
        async with self._tabs:
            for _ in range(2):  # a crash may have been another page's doing
                with contextlib.suppress(Error):
                    return await self._render_once(visit)
        raise Failed("browser-crashed", "The browser crashed twice on this page. Try --render never.")

    async def _render_once(self, visit: Visit) -> Rendered:
        from playwright.async_api import Error

        options = visit.access.options
        browser = await self._browser(options)
        headers = visit.access.request(visit.response.url).headers
        agent = next((value for name, value in headers.items() if name.lower() == "user-agent"), None)
        context = tab = None
        try:
            async with _within(options.timeout + options.wait):
                context = await browser.new_context(
                    user_agent=agent, service_workers="block", accept_downloads=False
                )
                tab = Tab(context, visit, self._send)
                page = await tab.open()
            async with _within(TIMEOUTS * options.timeout):
                return await tab.read(page)
        except TimeoutError:
            detail = "The page's scripts kept the browser busy. Raise --timeout, or try --render never."
            raise Failed("timeout", detail) from None
        finally:
            if tab:
                tab.close()
            if context:
                with contextlib.suppress(Error, TimeoutError):
                    await asyncio.wait_for(context.close(), _CLOSING_SECONDS)

    async def _browser(self, options: NetOptions) -> async_api.Browser:
        key = (options.browser, options.browser_arg)
        async with self._starting:
            found = self._running.get(key)
            if found is None or not (isinstance(found, NoBrowser) or found.is_connected()):
                found = self._running[key] = await self._launch(options)
        if isinstance(found, NoBrowser):
            raise NoBrowser(found.reason, found.detail)
        return found

    async def _launch(self, options: NetOptions) -> async_api.Browser | NoBrowser:
        from playwright.async_api import Error, async_playwright

        named = options.browser or os.environ.get("LOADSTONE_BROWSER")
        program = next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None)
        if named and not program:
            return _no_browser(f"{named} is not a program", _INSTALL)
        self._playwright = self._playwright or await async_playwright().start()
        # The sandbox refuses root. Where else it can't start, as without user namespaces, only a try tells.
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for sandbox in (False,) if is_root else (True, False):
            try:
                return await self._playwright.chromium.launch(
                    executable_path=program,
                    args=[_UNUSED_FEATURES, *options.browser_arg, *_ARGUMENTS],
                    chromium_sandbox=sandbox,
                    handle_sigint=False,
                )
            except Error as error:
                _log.info("Chromium did not start %s its sandbox: %s", "in" if sandbox else "without", error)
        return _no_browser(
            f"{program} did not start" if program else "no Chromium or Chrome was found", _INSTALL
        )

    async def close(self) -> None:
        if self._playwright:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._playwright.stop(), 5 * _CLOSING_SECONDS)
