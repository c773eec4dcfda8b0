"""Fetching, rendering and parsing in this process and its workers. A cluster's workers run the same."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
import re
import threading
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loadstone._content import Content, Spool
from loadstone._engine.executors.calls import SMALL_FILE, Call, with_parts
from loadstone._engine.executors.pool import BATCH, Pool, cores
from loadstone._errors import Failed, Problem
from loadstone._net.messages import Request, Response
from loadstone._parsers.file import File
from loadstone._parsers.registry import FORMATS
from loadstone._parsers.run import has_added_parser, has_own_parser, known_kind
from loadstone._parsers.spooling import download
from loadstone._text import Shaper
from loadstone._threads import Threads

if TYPE_CHECKING:
    from loadstone._net.browser import Browser
    from loadstone._net.client import Client
    from loadstone._net.tab import Rendered, Visit

_MAX_CONNECTIONS = 256
_DOWNLOADS = 32
# Seconds of parsing here after which a job is big enough to repay the workers' start.
_SMALL_JOB = 0.2
# Seconds in which a small file comes from a disk that is well.
_QUICK_READ = 1
# The largest that are read here. A page costs by its tags more than by its bytes.
_LIGHT_PAGE, _LIGHT_TAGS = 300_000, 5000
# A link that is left open has its address repeated in every later block.
_LONG_ADDRESS = re.compile(rb"""(?i)href\s*+=\s*+(?:"[^"]{2000}|'[^']{2000}|[^\s>]{2000})""")
# Several times the bytes and the seconds that the worst of those take. Only a worker can keep to less.
_AMPLE_MEMORY, _AMPLE_TIME = 10**9, 10
# Their parsers run no native code of note.
_TEXT_KINDS = ("text", "code", "yaml", "markdown", "csv", "tsv", "json", "jsonl", "html")
_BLANK_PAGE = File("", b"<p>", url="http://example.invalid/", media_type="text/html")


class LocalExecutor:
    is_cluster = False

    def __init__(self, processes: int | None = None, *, unpacks: bool = True) -> None:
        """A cluster's worker unpacks no container, as its members are the coordinator's to hand out."""
        self._unpacks, self._closing = unpacks, threading.Event()
        self._processes = processes or cores()
        # A long file at the head of the line must not leave the other workers idle. Small files fill a few
        # batches, which are as many as this process can keep up with.
        self.width = 4 * self._processes + 3 * BATCH
        self._pool = Pool(self._processes)
        self._connections = asyncio.Semaphore(_MAX_CONNECTIONS)
        self._callers_turn = asyncio.Lock()
        self._spent = 0.0
        # Light files are read here until the workers have started, so that none waits for that.
        self._warm_up: asyncio.Future[Any] | None = None

    @cached_property
    def _client(self) -> Client:
        from loadstone._net.client import Client  # aiohttp is slow to import, and folders don't need it

        return Client()

    @cached_property
    def _browser(self) -> Browser:
        from loadstone._net.browser import Browser

        return Browser(self.send)

    @cached_property
    def _threads(self) -> Threads:
        return Threads(_DOWNLOADS)

    async def send(self, request: Request) -> Response:
        async with self._connections:
            return await self._client.send(request)

    async def render(self, visit: Visit) -> Rendered:
        return await self._browser.render(visit)

    async def parse(
        self, file: File, previous: Content | None = None, shaper: Shaper | None = None
    ) -> Content:
        try:
            await self.download(file)
            content = await self._read(Call(file, previous.content_hash if previous else "", shaper))
        except Problem as problem:
            return Content(problem=problem)
        if content is None:
            assert previous
            return previous
        if content.container and self._unpacks:
            await self._unpack(file, content)
        return content

    async def download(self, file: File) -> None:
        if file.origin:
            await self._threads.call(partial(download, file, self._closing))

    async def _unpack(self, file: File, content: Content) -> None:
        module = importlib.import_module(f"loadstone._parsers.{FORMATS[content.container].module}")
        try:
            await self._threads.call(partial(module.unpack, file, content, self._closing))
        except Problem as problem:
            content.problem, content.members = problem.with_traceback(None), []

    async def _read(self, call: Call) -> Content | None:
        if has_own_parser(call.file):
            async with self._callers_turn:
                return await _on_thread(partial(_read_here, call), call.file.options.parse_timeout)
        if not self._is_warm:
            call = await self._in_memory(call)
        if self._is_warm or not _is_light(call.file):
            return await self._pool.read(call)
        started = time.perf_counter()
        content = _read_here(call)
        self._spent += time.perf_counter() - started
        if self._spent > _SMALL_JOB and self._processes > 1 and not self._warm_up:
            self._warm_up = asyncio.gather(
                *(self._pool.read(Call(_BLANK_PAGE)) for _ in range(self._processes)), return_exceptions=True
            )
        return content

    @property
    def _is_warm(self) -> bool:
        return bool(self._warm_up and self._warm_up.done())

    async def _in_memory(self, call: Call) -> Call:
        """A mount that is slow or fails is left to a worker."""
        if isinstance(call.file.content, Path):
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(self._threads.call(call.in_memory), _QUICK_READ)
        return call

    async def close(self) -> None:
        self._closing.set()
        if "_threads" in self.__dict__:
            self._threads.close()
        if self._warm_up and self._warm_up.cancel():
            await asyncio.gather(self._warm_up, return_exceptions=True)
        browsers = [self._browser] if "_browser" in self.__dict__ else []
        await asyncio.gather(self._pool.close(), *(browser.close() for browser in browsers))
        if "_client" in self.__dict__:
            await self._client.close()


def _read_here(call: Call) -> Content | None:
    spool = Spool()
    return with_parts(call.read(spool.append), spool)


def _is_light(file: File) -> bool:
    """Whether it is read in a moment whatever it holds, and so needs no process that can be killed."""
    if not isinstance(file.content, bytes) or len(file.content) > _LIGHT_PAGE or has_added_parser(file):
        return False
    if file.options.max_memory < _AMPLE_MEMORY or file.options.parse_timeout < _AMPLE_TIME:
        return False
    if known_kind(file) == "html":
        if file.content.count(b"<") > _LIGHT_TAGS or _LONG_ADDRESS.search(file.content.replace(b"\0", b"")):
            return False
        if file.url:
            return True
    is_plain = not file.options.jq and (file.url or not file.reader)
    return bool(is_plain) and len(file.content) <= SMALL_FILE and known_kind(file) in _TEXT_KINDS


async def _on_thread(work: Callable[[], Content | None], seconds: float) -> Content | None:
    """A caller's parser can't be sent to another process. A thread can at least be left behind."""
    try:
        with contextlib.closing(Threads()) as thread:
            return await asyncio.wait_for(thread.call(work), min(seconds, threading.TIMEOUT_MAX))
    except TimeoutError:
        raise Failed("timeout", f"Your parser took over {seconds:g} s. Raise --parse-timeout.") from None
