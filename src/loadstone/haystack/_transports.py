"""Both of httpx's clients behind one async interface, so that fetching is written once.

`client_kwargs` may hold a transport, hooks or auth that suit only one of them, so both are needed.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import httpx

from loadstone._net import guard

T = TypeVar("T")


@dataclass
class PeerCheck:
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

    async def send(self, request: httpx.Request, auth: httpx.Auth | None) -> httpx.Response:
        return await self.client.send(request, stream=True, auth=auth, follow_redirects=False)

    def chunks(self, response: httpx.Response, *, raw: bool) -> AsyncIterator[bytes]:
        return response.aiter_raw() if raw else response.aiter_bytes()

    async def close(self, response: httpx.Response) -> None:
        await response.aclose()

    def tracer(self, check: PeerCheck) -> Callable[[str, dict[str, Any]], Awaitable[None]]:
        async def trace(event: str, info: dict[str, Any]) -> None:
            if check.refuses(event, info):
                await info["return_value"].aclose()
                raise guard.refusal(check.host)

        return trace


@dataclass
class ThreadedTransport:
    client: httpx.Client
    threads: Executor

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

    def tracer(self, check: PeerCheck) -> Callable[[str, dict[str, Any]], None]:
        def trace(event: str, info: dict[str, Any]) -> None:
            if check.refuses(event, info):
                info["return_value"].close()
                raise guard.refusal(check.host)

        return trace

    def _call(self, action: Callable[[], T]) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self.threads, action)


Transport: TypeAlias = AsyncTransport | ThreadedTransport
