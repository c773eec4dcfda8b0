"""Sends one request with aiohttp, within the limits on size and time."""

import asyncio
import contextlib
import math
import ssl
import time
import urllib.request
from collections import Counter
from collections.abc import AsyncIterator

import aiohttp
from yarl import URL

from loadstone._errors import Failed, Skipped
from loadstone._net import compression, environment, guard
from loadstone._net.messages import REDIRECTS, Request, Response, Transient
from loadstone._options import NetOptions

_MAX_ERROR_BODY = 1_000_000
# Idle connections to thousands of hosts would use up the process's files.
_HOSTS_CONNECTED = 100


class Client:
    def __init__(self) -> None:
        # By host and trust. The one that was last used comes last.
        self._sessions: dict[tuple[str, bool], aiohttp.ClientSession] = {}
        self._users = Counter[tuple[str, bool]]()
        self._certificates: dict[str | None, ssl.SSLContext] = {}
        self._proxies = urllib.request.getproxies()

    async def close(self) -> None:
        for session in list(self._sessions.values()):
            await session.close()

    async def send(self, request: Request) -> Response:
        try:
            return await self._exchange(request)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise network_failure(error, request) from None  # the cause may quote a proxy's password

    async def _exchange(self, request: Request) -> Response:
        options = request.options
        url = URL(request.url.partition("#")[0], encoded=True)
        proxy = self._proxy(request)
        trusted = request.named and not options.public_only
        if proxy and not trusted:
            await guard.check_before_proxy(url.raw_host or "")
        uses_tls = url.scheme == "https" or (proxy or "").startswith("https:")
        sent = [header for header in request.headers.items() if header[0].lower() != "accept-encoding"]
        started = time.monotonic()
        async with (
            self._session(url.raw_authority, trusted or bool(proxy)) as session,
            asyncio.timeout(_finite(options.timeout)) as silence,
            session.request(
                request.method,
                url,
                headers=[*sent, ("Accept-Encoding", compression.ACCEPTED)],
                data=request.body,
                proxy=proxy,
                ssl=self._verification(options) if uses_tls else True,
                allow_redirects=False,
            ) as answer,
        ):
            headers = [(name.lower(), _printable(value)) for name, value in answer.headers.items()]
            response = Response(request.url, answer.status, headers, latency=time.monotonic() - started)
            if response.ok:
                _check_headers(request, response, answer.content_length or 0)
            try:
                body = await _read(answer, options, silence, started)
            except aiohttp.ClientPayloadError:
                if response.status not in REDIRECTS:  # whose body is of no use
                    raise
                body = b""
        response.body = _unpacked(body, response, options)
        return response

    def _proxy(self, request: Request) -> str | None:
        """An empty option asks for none, whatever the environment says."""
        if (proxy := request.options.proxy) is None:
            proxy = environment.proxy_for(request.url, self._proxies)
        return (proxy if "://" in proxy else f"http://{proxy}") if proxy else None

    def _verification(self, options: NetOptions) -> ssl.SSLContext | bool:
        if options.insecure:
            return False
        if (bundle := options.ca_bundle) not in self._certificates:
            context = (
                ssl.create_default_context(cadata=bundle) if bundle else environment.trusted_certificates()
            )
            context.set_alpn_protocols(["http/1.1"])
            self._certificates[bundle] = context
        return self._certificates[bundle]

    @contextlib.asynccontextmanager
    async def _session(self, host: str, trusted: bool) -> AsyncIterator[aiohttp.ClientSession]:
        # Apart, so that a connection opened in trust is never reused without it.
        key = (host, trusted)
        session = self._sessions.pop(key) if key in self._sessions else _new_session(trusted)
        self._sessions[key] = session
        self._users[key] += 1
        try:
            if len(self._sessions) > _HOSTS_CONNECTED:
                await self._close_an_idle_one()
            yield session
        finally:
            self._users[key] -= 1

    async def _close_an_idle_one(self) -> None:
        if key := next((key for key in self._sessions if not self._users[key]), None):
            del self._users[key]
            await self._sessions.pop(key).close()


def _new_session(trusted: bool) -> aiohttp.ClientSession:
    connector = aiohttp.TCPConnector(
        limit=0, resolver=aiohttp.ThreadedResolver(), socket_factory=None if trusted else guard.public_socket
    )
    return aiohttp.ClientSession(
        connector=connector,
        auto_decompress=False,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        max_field_size=65536,
        max_line_size=65536,
    )


def _finite(seconds: float) -> float | None:
    return seconds if math.isfinite(seconds) else None


def _printable(value: str) -> str:
    """aiohttp keeps bytes that are not UTF-8 as surrogates, which nothing downstream can write."""
    return (
        value
        if value.isascii()
        else "".join(f"%{ord(c) - 0xDC00:02X}" if "\udc80" <= c <= "\udcff" else c for c in value)
    )


def _check_headers(request: Request, response: Response, length: int) -> None:
    if response.media_type.startswith(request.unwanted):
        raise Skipped("not-a-document", f"The server sent {response.media_type}.")
    if length > request.options.max_size:
        raise _too_large(request.options)


async def _read(
    answer: aiohttp.ClientResponse, options: NetOptions, silence: asyncio.Timeout, started: float
) -> bytes:
    chunks, size = [], 0
    async for chunk in answer.content.iter_any():
        chunks.append(chunk)
        size += len(chunk)
        if answer.status >= 300 and size > _MAX_ERROR_BODY:
            break
        if size > options.max_size:
            raise _too_large(options)
        if (time.monotonic() - started - options.timeout) * options.min_speed > size:
            raise Failed(
                "too-slow",
                f"The download averaged under {options.min_speed:,} bytes a second. "
                "Lower --min-speed to wait for it.",
            )
        if answer.content.at_eof():
            break
        if math.isfinite(options.timeout):
            silence.reschedule(asyncio.get_running_loop().time() + options.timeout)
    return b"".join(chunks)


def _unpacked(body: bytes, response: Response, options: NetOptions) -> bytes:
    coding = ",".join(response.all("content-encoding"))
    if not response.ok:
        try:
            return compression.decompress(body, coding, _MAX_ERROR_BODY)
        except Failed:  # the status says enough
            return b""
    if len(body := compression.decompress(body, coding, options.max_size + 1)) > options.max_size:
        raise _too_large(options)
    return body


def _too_large(options: NetOptions) -> Failed:
    return Failed("too-large", f"The body is over {options.max_size:,} bytes. Raise --max-size to load it.")


def network_failure(error: Exception, request: Request) -> Failed:
    host = request.url.split("/")[2]
    cause = getattr(error, "os_error", None)
    match error:
        case TimeoutError():
            return Transient(
                "timeout",
                f"{host} was silent for {request.options.timeout:g} s. Try later, or raise --timeout.",
            )
        case aiohttp.ClientSSLError() | ssl.SSLError():
            why = (
                getattr(getattr(error, "certificate_error", cause), "verify_message", None)
                or "the handshake failed"
            )
            return Failed("tls-error", f"TLS with {host}: {why}. For a private CA, pass --ca-bundle.")
        case aiohttp.ClientHttpProxyError():
            return Transient(
                "proxy-error", f"The proxy answered {error.status}. Check --proxy and its login."
            )
        case aiohttp.ClientProxyConnectionError():
            return Transient(
                "proxy-error", "The proxy can't be reached. Check --proxy, HTTP_PROXY and HTTPS_PROXY."
            )
        case aiohttp.ClientConnectorDNSError():
            return Transient(
                "dns-error", f"The name {host} does not resolve. Check its spelling and your network."
            )
        case aiohttp.ClientConnectorError() if isinstance(
            cause, guard.PrivateAddress
        ) or "not a public address" in str(cause):
            return guard.refusal(host)
        case aiohttp.ClientConnectorError():
            return Transient("connection-failed", f"{host} accepts no connection. Check that it is up.")
        case aiohttp.ClientPayloadError():
            return compression.cut_short()
        case ValueError():
            return Failed(
                "bad-url",
                "No request can be made of this URL through this proxy and these headers. Check them.",
            )
    return Transient("connection-dropped", f"{host} hung up or did not speak HTTP. Try later.")
