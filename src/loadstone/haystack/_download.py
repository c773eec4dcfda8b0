"""One try at one URL with httpx: redirects, the address guard, and the caps on size and time."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import dataclass
from datetime import timedelta

import httpx

from loadstone._errors import Failed
from loadstone._net import Response, compression, guard
from loadstone._options import Options
from loadstone.haystack._transports import PeerCheck, Transport

_MAX_ERROR_BODY = 1_000_000
# What a redirect to another site may carry. Any other header may be a credential.
_HARMLESS_HEADERS = ("host", "connection", "user-agent", "accept", "accept-encoding", "accept-language")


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

    async def get(self, url: str, headers: httpx.Headers) -> httpx.Response:
        """The last answer, whatever its status. Raises httpx's errors, and `Failed` for our own refusals."""
        client = self.transport.client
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
            request.extensions["trace"] = self.transport.tracer(PeerCheck(host))  # DNS may change its answer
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
        _check_encoding(response)
        if response.is_success:
            length = response.headers.get("content-length", "")
            self._check_caps(int(length) if length.isdecimal() else 0, 0)
        # httpx would take a packed body that breaks off for a whole one. A hook may have read it already.
        coding = response.headers.get("content-encoding", "").strip().lower()
        raw = response.is_success and coding in compression.CODINGS and not response.is_stream_consumed
        chunks, size, started = [], 0, time.monotonic()
        async for chunk in self.transport.chunks(response, raw=raw):
            chunks.append(chunk)
            size += len(chunk)
            if not response.is_success and size > _MAX_ERROR_BODY:
                break
            self._check_caps(size, time.monotonic() - started)
        return self._unpacked(b"".join(chunks), coding, response) if raw else b"".join(chunks)

    def _unpacked(self, body: bytes, coding: str, response: httpx.Response) -> bytes:
        try:
            body = compression.decompress(body, coding, self.options.max_size + 1)
        except Failed as problem:
            raise httpx.DecodingError(problem.detail, request=response.request) from problem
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
