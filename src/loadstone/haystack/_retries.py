"""When `LinkContentFetcher` tries again, and what its failures mean for the ledger."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import httpx

from loadstone._errors import Failed, Missing, Problem
from loadstone._net import status
from loadstone.haystack._download import Downloader, as_ours

# Seconds before each retry; the last repeats. Haystack's two methods differ in this.
SYNC_WAITS = (2.0, 2.0, 4.0, 8.0, 10.0)
ASYNC_WAITS = (2.0, 4.0, 8.0, 10.0)
_INCURABLE = (httpx.TooManyRedirects, httpx.UnsupportedProtocol, httpx.LocalProtocolError)


@dataclass
class Retrier:
    downloader: Downloader
    headers: httpx.Headers
    agents: Sequence[str]
    retries: int
    waits: Sequence[float]

    def __post_init__(self) -> None:
        self._turns = asyncio.Semaphore(self.downloader.options.connections)

    async def get(self, url: str) -> httpx.Response:
        """A successful answer. Each URL begins with the first user agent; each retry takes the next."""
        tries = 0
        while True:
            try:
                return await self._try(url, self.agents[tries % len(self.agents)])
            except httpx.HTTPError as error:
                asked = _wait_asked(error)
                if tries >= self.retries or not _may_pass(error) or asked > self.downloader.options.max_wait:
                    raise
            await asyncio.sleep(max(asked, self.waits[min(tries, len(self.waits) - 1)]))
            tries += 1

    async def _try(self, url: str, agent: str) -> httpx.Response:
        headers = self.headers.copy()
        headers["User-Agent"] = agent
        async with self._turns:
            return (await self.downloader.get(url, headers)).raise_for_status()


def _may_pass(error: httpx.HTTPError) -> bool:
    """A refusal such as 403 counts, as the next user agent may be let in."""
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_error and not isinstance(problem_of(error), Missing)
    return not isinstance(error, _INCURABLE)


def _wait_asked(error: httpx.HTTPError) -> float:
    return status.retry_after(as_ours(error.response)) if isinstance(error, httpx.HTTPStatusError) else 0.0


def problem_of(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case httpx.HTTPStatusError() if problem := status.problem_of(as_ours(error.response)):
            return problem
        case httpx.TimeoutException():
            return Failed("timeout", "The site was silent for too long. Try later, or raise timeout.")
        case httpx.TooManyRedirects():
            return Failed("too-many-redirects", "It redirects in a loop, or too often. Mend the redirect.")
        case httpx.InvalidURL() | httpx.UnsupportedProtocol() | httpx.LocalProtocolError():
            return Failed(
                "bad-url", "No http(s) request can be made of this URL and these headers. Check them."
            )
        case httpx.DecodingError(__cause__=Problem() as problem):
            return problem
        case httpx.DecodingError():
            return Failed("corrupt", "The body does not decompress as its Content-Encoding says.")
        case httpx.ProxyError():
            return Failed("proxy-error", f"The proxy answered {error}. Check it and its login.")
        case httpx.ConnectError():
            return Failed(
                "connection-failed", f"No connection could be made: {error}. Check that the site is up."
            )
        case httpx.RequestError():
            return Failed("connection-dropped", "The site hung up or did not speak HTTP. Try later.")
    return Failed("unreadable", f"{type(error).__name__}: {error}. Check your handlers and client_kwargs.")
