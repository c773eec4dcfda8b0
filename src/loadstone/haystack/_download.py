"""Gets a URL with httpx: retries, redirects, the address guard, and the caps on size and time.

Both of httpx's clients stand behind one async interface, so that this is written once. Both are needed, as
`client_kwargs` may hold a transport, hooks or auth that suit only one of them.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeAlias, TypeVar

import httpx

from loadstone._errors import Failed, Missing, Problem
from loadstone._net import Response, compression, guard
from loadstone._options import Options

T = TypeVar("T")

_MAX_ERROR_BODY = 1_000_000
# What a redirect to another site may carry. Any other header may be a credential.
_HARMLESS_HEADERS = ("host", "connection", "user-agent", "accept", "accept-encoding", "accept-language")

_INCURABLE = (httpx.TooManyRedirects, httpx.UnsupportedProtocol, httpx.LocalProtocolError)


@dataclass
class _PeerCheck:
    """Watches httpcore's trace for a direct connection to a private address, before it is used."""

    host: str
    _is_direct: bool = field(default=False, init=False)

    def refuses(self, event: str, info: dict[str, Any]) -> bool:
        if event == "connection.connect_tcp.started":
            self._is_direct = info["host"] == self.host  # else it leads to the proxy
        if event != "connection.connect_tcp.complete" or not self._is_direct:
            return False
        return not guard.is_public(info["return_value"].get_extra_info("server_addr")[0])


@dataclass
class AsyncTransport:
    client: httpx.AsyncClient
    # Seconds before each retry; the last repeats. Haystack's two methods differ in this.
    waits = (2.0, 4.0, 8.0, 10.0)

    async def send(self, request: httpx.Request, auth: httpx.Auth | None) -> httpx.Response:
        return await self.client.send(request, stream=True, auth=auth, follow_redirects=False)

    def chunks(self, response: httpx.Response, *, raw: bool) -> AsyncIterator[bytes]:
        return response.aiter_raw() if raw else response.aiter_bytes()

    async def close(self, response: httpx.Response) -> None:
        await response.aclose()

    def tracer(self, check: _PeerCheck) -> Callable[[str, dict[str, Any]], Awaitable[None]]:
        async def trace(event: str, info: dict[str, Any]) -> None:
            if check.refuses(event, info):
                await info["return_value"].aclose()
                raise guard.refusal(check.host)

        return trace


@dataclass
class ThreadedTransport:
    client: httpx.Client
    threads: Executor
    waits = (2.0, 2.0, 4.0, 8.0, 10.0)

    async def send(self, request: httpx.Request, auth: httpx.Auth | None) -> httpx.Response:
        return await self._call(
            lambda: self.client.send(request, stream=True, auth=auth, follow_redirects=False)
        )

    async def chunks(self, response: httpx.Response, *, raw: bool) -> AsyncIterator[bytes]:
        chunks = response.iter_raw() if raw else response.iter_bytes()
        while (chunk := await self._call(lambda: next(chunks, None))) is not None:
            yield chunk

    async def close(self, response: httpx.Response) -> None:
        response.close()

    def tracer(self, check: _PeerCheck) -> Callable[[str, dict[str, Any]], None]:
        def trace(event: str, info: dict[str, Any]) -> None:
            if check.refuses(event, info):
                info["return_value"].close()
                raise guard.refusal(check.host)

        return trace

    def _call(self, action: Callable[[], T]) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self.threads, action)


Transport: TypeAlias = AsyncTransport | ThreadedTransport


def as_ours(response: httpx.Response) -> Response:
    return Response(str(response.url), response.status_code, response.headers.multi_items(), response.content)


def origins_of(url: httpx.URL) -> frozenset[str]:
    """Its origin, and the https origin that it may upgrade to."""
    return frozenset({_origin(url), _origin(url).replace("http://", "https://", 1)})


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


@dataclass
class Downloader:
    transport: Transport
    options: Options
    # The origins that the caller named, which may be private addresses.
    named: frozenset[str]
    headers: httpx.Headers
    agents: Sequence[str]
    retries: int

    def __post_init__(self) -> None:
        self._turns = asyncio.Semaphore(self.options.connections)

    async def get(self, url: str) -> httpx.Response:
        """A successful answer. Each URL begins with the first user agent; each retry takes the next."""
        tries, waits = 0, self.transport.waits
        while True:
            try:
                async with self._turns:
                    return (await self._try(url, self.agents[tries % len(self.agents)])).raise_for_status()
            except httpx.HTTPError as error:
                asked = _wait_asked(error)
                if tries >= self.retries or not _may_pass(error) or asked > self.options.max_wait:
                    raise
            await asyncio.sleep(max(asked, waits[min(tries, len(waits) - 1)]))
            tries += 1

    async def _try(self, url: str, agent: str) -> httpx.Response:
        """The last answer, whatever its status. Raises httpx's errors, and `Failed` for our own refusals."""
        client, headers = self.transport.client, self.headers.copy()
        headers["User-Agent"] = agent
        request = client.build_request("GET", url, headers=headers)
        home, auth = origins_of(request.url), client.auth
        history: list[httpx.Response] = []
        while len(history) <= client.max_redirects:
            if _origin(request.url) not in home:
                auth = None
                self._leave_home(request)
            response = await self._exchange(request, auth)
            response.history = list(history)
            if not (client.follow_redirects and response.next_request):
                return response
            history.append(response)
            request = response.next_request
        raise httpx.TooManyRedirects("Exceeded maximum allowed redirects.", request=request)

    def _leave_home(self, request: httpx.Request) -> None:
        request.headers = httpx.Headers(
            [(name, value) for name, value in request.headers.items() if name in _HARMLESS_HEADERS]
        )
        self.transport.client.cookies.set_cookie_header(request)

    async def _exchange(self, request: httpx.Request, auth: httpx.Auth | None) -> httpx.Response:
        request.extensions.pop("trace", None)
        if self.options.public_only or _origin(request.url) not in self.named:
            host = request.url.raw_host.decode()
            await guard.check_before_proxy(host)
            request.extensions["trace"] = self.transport.tracer(_PeerCheck(host))  # DNS may change its answer
        started = time.monotonic()
        streamed = await self._send(request, auth)
        try:
            response = _with_body(streamed, await self._read(streamed))
        finally:
            await self.transport.close(streamed)
        response.elapsed = timedelta(seconds=time.monotonic() - started)
        return response

    async def _send(self, request: httpx.Request, auth: httpx.Auth | None) -> httpx.Response:
        """httpx times each read, so headers that trickle in would never time out."""
        limits = self.transport.client.timeout.as_dict().values()
        try:
            async with asyncio.timeout(None if None in limits else sum(filter(None, limits))):
                return await self.transport.send(request, auth)
        except TimeoutError:
            raise httpx.ReadTimeout("The headers came too slowly.", request=request) from None

    async def _read(self, response: httpx.Response) -> bytes:
        if response.is_success:
            length = response.headers.get("content-length", "")
            self._check_caps(int(length) if length.isdecimal() else 0, 0)
        # httpx would take a packed body that breaks off for a whole one. A hook may have read it already.
        coding = response.headers.get("content-encoding", "")
        raw = compression.CODINGS.issuperset(compression.layers(coding)) and not response.is_stream_consumed
        if not raw:
            _check_encoding(response)
        chunks, size, started = [], 0, time.monotonic()
        async for chunk in self.transport.chunks(response, raw=raw):
            chunks.append(chunk)
            size += len(chunk)
            if not response.is_success and size > _MAX_ERROR_BODY:
                break
            self._check_caps(size, time.monotonic() - started)
        return self._unpacked(b"".join(chunks), coding, response) if raw else b"".join(chunks)

    def _unpacked(self, body: bytes, coding: str, response: httpx.Response) -> bytes:
        most = self.options.max_size + 1 if response.is_success else _MAX_ERROR_BODY
        try:
            body = compression.decompress(body, coding, most)
        except Failed as problem:
            if not response.is_success:  # the status says enough
                return b""
            raise httpx.DecodingError(problem.detail, request=response.request) from problem
        if response.is_success:
            self._check_caps(len(body), 0)
        return body

    def _check_caps(self, size: int, seconds: float) -> None:
        most, slowest = self.options.max_size, self.options.min_speed
        if size > most:
            raise Failed("too-large", f"The body is over {most:,} bytes. Raise max_size to fetch it.")
        if (seconds - (self.transport.client.timeout.read or math.inf)) * slowest > size:
            detail = (
                f"The download averaged under {slowest:,} bytes a second. Lower min_speed to wait for it."
            )
            raise Failed("too-slow", detail)


def _check_encoding(response: httpx.Response) -> None:
    """httpx unpacks each read whole, and under these a small one can fill the memory."""
    coding = response.headers.get("content-encoding", "").lower()
    unasked = coding in ("br", "zstd") and coding not in response.request.headers.get("accept-encoding", "")
    if unasked or "," in coding:
        raise Failed("corrupt", "The body is packed in a way that was not asked for. Tell the site's owner.")


def _with_body(streamed: httpx.Response, body: bytes) -> httpx.Response:
    """httpx has no capped read, so this is the response as it would stand after `read()`."""
    response = httpx.Response(
        streamed.status_code,
        content=body,
        request=streamed.request,
        extensions=streamed.extensions,
        default_encoding=streamed.default_encoding,
    )
    # Only now, lest the body be decompressed again.
    response.headers, response.next_request = streamed.headers, streamed.next_request
    return response


def _may_pass(error: httpx.HTTPError) -> bool:
    """A refusal such as 403 counts, as the next user agent may be let in."""
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_error and not isinstance(problem_of(error), Missing)
    return not isinstance(error, _INCURABLE)


def _wait_asked(error: httpx.HTTPError) -> float:
    return as_ours(error.response).retry_after if isinstance(error, httpx.HTTPStatusError) else 0.0


def problem_of(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case httpx.HTTPStatusError() if problem := as_ours(error.response).problem():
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
