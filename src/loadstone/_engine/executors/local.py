"""Fetching, rendering and parsing in this process and its workers. A cluster's workers run the same."""

from __future__ import annotations

import asyncio
import concurrent.futures
import os
import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from loadstone._content import Content, Packed, Spool
from loadstone._engine.executors.pool import Pool, cores
from loadstone._errors import Failed, Problem
from loadstone._net.browser import Browser
from loadstone._net.messages import Request, Response
from loadstone._net.tab import Rendered, Visit
from loadstone._parsers.file import File
from loadstone._parsers.run import has_own_parser, is_light, read

if TYPE_CHECKING:
    from loadstone._net.client import Client

_MAX_CONNECTIONS = 256
_MAX_ATTACHMENT_DEPTH = 8
# Seconds of parsing here after which a job is big enough to repay the workers' start.
_SMALL_JOB = 0.2
_BLANK_PAGE = File("", b"<p>", url="http://example.invalid/", media_type="text/html")


class LocalExecutor:
    def __init__(self, processes: int | None = None) -> None:
        self._processes = processes or cores()
        # A long file at the head of the line must not leave the other workers idle.
        self.width = 4 * self._processes
        self._workers = Pool(self._processes)
        self._browser = Browser(self.send)
        self._connections = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._callers_turn = asyncio.Lock()
        self._spent = 0.0
        # Light files are read here until the workers have started, so that none waits for that.
        self._warm_up: asyncio.Future[Any] | None = None

    @cached_property
    def _client(self) -> Client:
        from loadstone._net.client import Client  # aiohttp is slow to import, and folders don't need it

        return Client()

    async def send(self, request: Request) -> Response:
        async with self._connections:
            return await self._client.send(request)

    async def render(self, visit: Visit) -> Rendered:
        return await self._browser.render(visit)

    async def parse(self, file: File, previous: Content | None = None, depth: int = 0) -> Content:
        spool = Spool()
        try:
            content = await self._read(file, previous.content_hash if previous else "", spool.append)
        except Problem as problem:
            return Content(problem=problem)
        if content is None:
            assert previous
            return previous
        if spool and not content.problem:
            content.parts = Packed(spool)
        for name, data in file.attachments:
            attachment = File(PurePosixPath(name).name, data, file.options)
            content.attachments[_unused(name, content.attachments)] = await self._attached(
                attachment, depth + 1
            )
        return content

    async def _attached(self, file: File, depth: int) -> Content:
        if depth > _MAX_ATTACHMENT_DEPTH:
            detail = f"It is attached more than {_MAX_ATTACHMENT_DEPTH} deep. Save it as a file of its own."
            return Content(problem=Failed("too-deep", detail))
        return await self.parse(file, depth=depth)

    async def _read(self, file: File, known_hash: str, emit: Callable[[bytes], None]) -> Content | None:
        if has_own_parser(file):
            async with self._callers_turn:
                return await _on_thread(lambda: read(file, known_hash, emit), file.options.parse_timeout)
        if (self._warm_up and self._warm_up.done()) or not is_light(file):
            return await self._workers.read(file, known_hash, emit)
        started = time.perf_counter()
        content = read(file, known_hash, emit)
        self._spent += time.perf_counter() - started
        if self._spent > _SMALL_JOB and self._processes > 1 and not self._warm_up:
            self._warm_up = asyncio.gather(
                *(self._workers.read(_BLANK_PAGE, "", emit) for _ in range(self._processes)),
                return_exceptions=True,
            )
        return content

    async def close(self) -> None:
        if self._warm_up and self._warm_up.cancel():
            await asyncio.gather(self._warm_up, return_exceptions=True)
        await asyncio.gather(self._browser.close(), self._workers.close())
        if "_client" in self.__dict__:
            await self._client.close()


def _unused(name: str, taken: dict[str, Content]) -> str:
    stem, ending = os.path.splitext(name)
    names = (name if number == 1 else f"{stem} ({number}){ending}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


async def _on_thread(work: Callable[[], Content | None], seconds: float) -> Content | None:
    """A caller's parser can't be sent to another process. A daemon thread can at least be left behind."""
    result: concurrent.futures.Future[Content | None] = concurrent.futures.Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again by whoever awaits it
            result.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    threading.Thread(target=run, daemon=True).start()
    try:
        return await asyncio.wait_for(asyncio.wrap_future(result), min(seconds, threading.TIMEOUT_MAX))
    except TimeoutError:
        raise Failed("timeout", f"Your parser took over {seconds:g} s. Raise --parse-timeout.") from None
