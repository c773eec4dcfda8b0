"""`LinkContentFetcher`, with the interface of Haystack's: from URLs to `ByteStream`s."""

import asyncio
import codecs
import contextlib
import dataclasses
import importlib.util
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from typing import Any, TypeAlias

import httpx
from haystack import component, default_to_dict
from haystack.dataclasses import ByteStream
from haystack.version import __version__ as haystack_version

from loadstone import Ledger, _urls
from loadstone._crawl.policy import error_in
from loadstone._engine.session import Session
from loadstone._errors import Outcome, Problem, UsageError
from loadstone._html import is_shell, parse_html
from loadstone._model import Entry
from loadstone._options import Options, unknown_name
from loadstone._tokens import key_of
from loadstone.haystack._download import (
    AsyncTransport,
    Downloader,
    ThreadedTransport,
    Transport,
    as_ours,
    origins_of,
    problem_of,
)
from loadstone.haystack._framework import KeepsLedger, log

_AGENT_PREFIX = "haystack/LinkContentFetcher/"
_HEADERS = {"Accept-Encoding": "gzip, deflate", "Accept-Language": "en-US,en;q=0.9,it;q=0.8,es;q=0.7"}
_OPTIONS = ("max_size", "min_speed", "max_wait", "connections", "public_only", "check_response_status")

Handler: TypeAlias = Callable[[httpx.Response], ByteStream]

_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_OWN_CHARSET = re.compile(rb"<meta[^>]{0,200}charset", re.I)
_LARGEST_SHELL = 1_000_000


@component
class LinkContentFetcher(KeepsLedger):
    """Fetches URLs as `ByteStream`s, in their order.

    - `raise_on_failure`: raise httpx's error when a call's only URL fails. Other failures are logged.
    - `user_agents`: each URL starts with the first, and takes the next on each retry.
    - `retry_attempts`: the retries for each URL, 2 to 10 seconds apart or as `Retry-After` asks.
    - `timeout`: the seconds for each connection and each read. `None` lifts every limit on time.
    - `http2`: offer HTTP/2.
    - `client_kwargs`: keywords for `httpx.Client` or `httpx.AsyncClient`.
    - `request_headers`: sent to the origin of each URL.
    - `check_response_status`: a 200 that says it is an error page, a bot challenge or a login wall is a
      failure too. True by default.

    Other keywords are loadstone's `max_size`, `min_speed`, `max_wait`, `connections` and `public_only`. A
    refusal by one of those is an `httpx.RequestError`.

    `handlers` maps a media type, or a pattern such as `image/*`, to a function from an `httpx.Response` to a
    `ByteStream`.
    """

    __module__ = "loadstone.haystack"  # the name in saved pipelines

    def __init__(
        self,
        raise_on_failure: bool = True,
        user_agents: list[str] | None = None,
        retry_attempts: int = 2,
        timeout: float | None = 3,
        http2: bool = False,
        client_kwargs: dict[str, Any] | None = None,
        request_headers: dict[str, str] | None = None,
        **options: Any,
    ) -> None:
        if name := next((name for name in options if name not in _OPTIONS), None):
            raise UsageError(f"{unknown_name('option', name, _OPTIONS)} (httpx's own go in client_kwargs)")
        if isinstance(user_agents, str):
            raise UsageError("user_agents is a list of strings")
        self.raise_on_failure = raise_on_failure
        self.user_agents = user_agents or [_AGENT_PREFIX + haystack_version]
        self.retry_attempts = retry_attempts
        self.timeout = timeout
        self.http2 = http2
        self.client_kwargs = {"timeout": timeout, "follow_redirects": True, **(client_kwargs or {})}
        self.request_headers = request_headers or {}
        self.handlers = dict(_HANDLERS)
        self._given_options = dict(options)
        self.check_response_status = options.pop("check_response_status", True)
        self._options = Options().merge(options)
        self._client: httpx.Client | None = None
        self._async_client: httpx.AsyncClient | None = None
        self._loop: asyncio.AbstractEventLoop | None = None

    def to_dict(self) -> dict[str, Any]:
        return default_to_dict(
            self,
            raise_on_failure=self.raise_on_failure,
            user_agents=self.user_agents,
            retry_attempts=self.retry_attempts,
            timeout=self.timeout,
            http2=self.http2,
            client_kwargs=self.client_kwargs,
            request_headers=self.request_headers,
            **self._given_options,
        )

    def warm_up(self) -> None:
        """Make the client that `run` uses."""
        self._open()

    async def warm_up_async(self) -> None:
        """Make the client that `run_async` uses on this event loop."""
        self._open_async()

    def close(self) -> None:
        """Release the client of `run`."""
        client, self._client = self._client, None
        if client:
            client.close()

    async def close_async(self) -> None:
        """Release the client of `run_async`."""
        client, self._async_client = self._async_client, None
        if client and self._loop is asyncio.get_running_loop():
            await client.aclose()

    @component.output_types(streams=list[ByteStream])
    def run(self, urls: list[str]) -> dict[str, Any]:
        """A failure is logged and left out. A lone URL's is raised, if `raise_on_failure`."""
        transport = ThreadedTransport(self._open(), ThreadPoolExecutor(self._options.connections))
        try:
            with Session() as session:
                return session.run(self._fetch_all(urls, transport))
        finally:
            transport.threads.shutdown(wait=False, cancel_futures=True)

    @component.output_types(streams=list[ByteStream])
    async def run_async(self, urls: list[str]) -> dict[str, Any]:
        """`run`, on the caller's event loop."""
        return await self._fetch_all(urls, AsyncTransport(self._open_async()))

    def _open(self) -> httpx.Client:
        self._client = self._client or httpx.Client(**self._client_arguments())
        return self._client

    def _open_async(self) -> httpx.AsyncClient:
        """Connections belong to their loop, and each `asyncio.run` has another."""
        loop = asyncio.get_running_loop()
        if not self._async_client or self._loop is not loop:
            self._async_client, self._loop = httpx.AsyncClient(**self._client_arguments()), loop
        return self._async_client

    def _client_arguments(self) -> dict[str, Any]:
        if self.http2 and not importlib.util.find_spec("h2"):
            log.warning("HTTP/2 needs the h2 package, so HTTP/1.1 is used. Run: pip install 'httpx[http2]'")
            self.http2 = False
        return self.client_kwargs | ({"http2": True} if self.http2 else {})

    def _downloader(self, urls: Sequence[str], transport: Transport) -> Downloader:
        headers = httpx.Headers(_HEADERS)
        for given in (self.client_kwargs.get("headers"), self.request_headers):
            # One by one, so that the last of two spellings of a name replaces the first.
            for name, value in httpx.Headers(given).raw:
                headers.update([(name, value)])
        # A saved pipeline spells out the default agent, which must not outrank the caller's header.
        is_default = all(agent.startswith(_AGENT_PREFIX) for agent in self.user_agents)
        agents = [headers["user-agent"]] if is_default and "user-agent" in headers else self.user_agents
        named: set[str] = set()
        for url in urls:
            with contextlib.suppress(httpx.InvalidURL):  # it fails in its turn
                named |= origins_of(transport.client.build_request("GET", url).url)
        return Downloader(transport, self._options, frozenset(named), headers, agents, self.retry_attempts)

    async def _fetch_all(self, urls: Sequence[str], transport: Transport) -> dict[str, Any]:
        if isinstance(urls, str):
            raise UsageError("urls is a list of URLs")
        downloader = self._downloader(urls, transport)
        fetched = await asyncio.gather(*(self._fetch(url, downloader) for url in urls))
        latest = dict(zip((key_of(_urls.resolve(url) or url) for url in urls), fetched, strict=True))
        self._ledger = Ledger.of(map(_entry_for, latest, latest.values()))
        match fetched:
            case [Problem() as refusal] if self.raise_on_failure:
                raise httpx.RequestError(str(refusal), request=httpx.Request("GET", urls[0])) from refusal
            case [Exception() as error] if self.raise_on_failure:
                raise error
        self._log_ledger()
        return {"streams": [stream for stream in fetched if isinstance(stream, ByteStream)]}

    async def _fetch(self, url: str, downloader: Downloader) -> ByteStream | Exception:
        try:
            response = await downloader.get(url)
            if self.check_response_status:
                asked = str((response.history or [response])[0].url)
                if problem := await asyncio.to_thread(error_in, as_ours(response), asked):
                    return problem
            return _stream_of(response, url, self.handlers)
        except Exception as error:  # noqa: BLE001 - it becomes a ledger entry
            return error


def _entry_for(url: str, fetched: ByteStream | Exception) -> Entry:
    if isinstance(fetched, ByteStream):
        return Entry(url, Outcome.LOADED, documents=1, warnings=_doubts_about(fetched))
    problem = problem_of(fetched)
    return Entry(url, Outcome.FAILED, problem.reason, problem.detail)  # a named URL is never merely missing


def _as_bytes(response: httpx.Response) -> ByteStream:
    return ByteStream(response.content)


def _as_utf8(response: httpx.Response) -> ByteStream:
    return ByteStream.from_string(response.text)


def _as_html(response: httpx.Response) -> ByteStream:
    """A stream has no place for a charset, so a page that has one only in its header becomes UTF-8."""
    page = response.content
    says_its_own = page.startswith(_BOMS) or _OWN_CHARSET.search(page, 0, 1024)
    is_foreign = response.charset_encoding and codecs.lookup(response.encoding or "utf-8").name != "utf-8"
    return _as_utf8(response) if is_foreign and not says_its_own else _as_bytes(response)


_HANDLERS: dict[str, Handler] = {
    "text/*": _as_utf8,
    "text/html": _as_html,
    "application/json": _as_utf8,
    **dict.fromkeys(("application/*", "image/*", "audio/*", "video/*"), _as_bytes),
}


def _stream_of(response: httpx.Response, url: str, handlers: Mapping[str, Handler]) -> ByteStream:
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    stream = _handler_for(media_type, handlers)(response)
    without_login = (_urls.resolve(url) if "@" in url else None) or url
    meta = {**stream.meta, "content_type": media_type, "url": key_of(without_login)}
    return dataclasses.replace(stream, meta=meta, mime_type=media_type)


def _handler_for(media_type: str, handlers: Mapping[str, Handler]) -> Handler:
    patterns = (handler for pattern, handler in handlers.items() if fnmatch(media_type, pattern))
    # With no type at all, nothing says that the body is text.
    fallback = handlers.get("text/plain", _as_utf8) if media_type else _as_bytes
    return handlers.get(media_type) or next(patterns, fallback)


def _doubts_about(stream: ByteStream) -> list[str]:
    is_small_page = stream.mime_type == "text/html" and len(stream.data) < _LARGEST_SHELL
    if is_small_page and is_shell(parse_html(stream.data)):
        return ["A script builds this page's text, so the stream lacks it. LoadstoneSource runs scripts."]
    return []
