"""The engine's worker processes and HTTP client, lent to loaders of single files."""

from __future__ import annotations

import asyncio
import contextlib
import threading
import weakref
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, TypeVar

from loadstone import _urls
from loadstone._content import Content
from loadstone._engine.bridge import Bridge
from loadstone._engine.executors.local import LocalExecutor
from loadstone._net.access import Access
from loadstone._net.fetcher import Fetcher, Hosts
from loadstone._net.messages import Response
from loadstone._options import Options
from loadstone._parsers.file import File

T = TypeVar("T")

# DirectoryLoader's, while one of its files loads: a worker takes longer to start than a small file to parse.
SHARED: ContextVar[Session | None] = ContextVar("workshop", default=None)


class Session:
    """Nothing starts until it is needed. Any thread may use it."""

    def __init__(self) -> None:
        self._executor = LocalExecutor()
        self._loop: Future[asyncio.AbstractEventLoop] = Future()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._starting = threading.Lock()
        self._stop: weakref.finalize[Any, Any] | None = None

    def parse(self, file: File) -> Content:
        return self._run(self._executor.parse(file))

    def download(self, url: str, options: Options) -> Response:
        named = _urls.with_upgrade(url)
        return self._run(Fetcher(Hosts(self._executor.send), Access(options, named, named)).get(url))

    def close(self) -> None:
        if self._stop:
            self._stop()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._starting:
            if not self._stop:
                # This also runs at exit, while the bridge's thread can still answer.
                self._stop = weakref.finalize(self, _stop, Bridge(self._serve))
        return asyncio.run_coroutine_threadsafe(self._tracked(work), self._loop.result()).result()

    async def _tracked(self, work: Coroutine[Any, Any, T]) -> T:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return await task

    async def _serve(self) -> None:
        self._loop.set_result(asyncio.get_running_loop())
        try:
            await asyncio.Future()
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            await self._executor.close()


def _stop(bridge: Bridge[None]) -> None:
    bridge.cancel()
    bridge.join()


@contextlib.contextmanager
def workshop() -> Iterator[Session]:
    """The shared one, or else one that closes after use."""
    if shared := SHARED.get():
        yield shared
    else:
        with contextlib.closing(Session()) as own:
            yield own
