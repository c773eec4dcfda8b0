"""Reads a lane's inputs side by side, and hands them over in their order."""

from __future__ import annotations

import asyncio
import contextlib
from collections import Counter, deque
from collections.abc import Callable, Coroutine
from typing import Any

from loadstone._content import Content, Input
from loadstone._sources.protocol import CrawlHook
from loadstone._store.content_cache import ContentCache

_BATCH = 200
# Readings that wait behind a slow one: this many in memory, and this many in all.
_IN_MEMORY = 64
_MOST_WAITING = 20_000
# Behind an input that takes this many seconds, up to this many links are followed before their turn.
_SLOW = 1.0
_MOST_GUESSES = 200


class ReadAhead:
    def __init__(
        self, judge: CrawlHook, shelf: ContentCache, read: Callable[[Input], Coroutine[Any, Any, Content]]
    ) -> None:
        self._judge, self._shelf, self._read = judge, shelf, read
        self._width = max(source.width for source in judge.sources.values())
        self._position = 0
        self._backlog: deque[Input] = deque()
        self._line: deque[Input] = deque()
        self._in_line: Counter[int] = Counter()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        # None stands for a reading that is on the shelf.
        self._ready: dict[str, Content | None] = {}
        self._in_memory = 0
        self._unexplored: dict[str, Input] = {}
        self._guesses: set[str] = set()
        self._progress = asyncio.Event()
        self._stalled = False
        self._error: BaseException | None = None

    async def next(self) -> tuple[Input, Content] | None:
        """The next input and its reading, which is kept until `discard`. None when no input is open."""
        self._fill()
        if not self._line:
            return None
        item = self._line[0]
        if item.key not in self._ready:
            await self._wait_for(item.key)
        self._line.popleft()
        self._in_line[item.source] -= 1
        return item, self._reading(item.key)

    def discard(self, key: str) -> None:
        self._in_memory -= self._ready.pop(key) is not None
        self._unexplored.pop(key, None)

    async def close(self) -> None:
        self._width = 0
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _wait_for(self, key: str) -> None:
        loop = asyncio.get_running_loop()
        slow_at = loop.time() + _SLOW
        self._stalled = True
        self._fill()
        while key not in self._ready:
            if self._error:
                raise self._error
            self._progress.clear()
            is_slow = loop.time() >= slow_at
            if is_slow:
                self._guess()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(None if is_slow else slow_at):
                    await self._progress.wait()
        self._stalled = False

    def _fill(self) -> None:
        # When it is the caller who is slow, reading ahead would only pile up work that may never be wanted.
        most = _MOST_WAITING if self._stalled else 2 * self._width
        while self._width and (not self._line or (len(self._tasks) < self._width and len(self._line) < most)):
            if not self._backlog and not self._refill():
                return
            item = self._backlog[0]
            source = self._judge.sources[item.source]
            limit = source.options.max_pages
            if self._line and limit and source.loaded < limit <= source.loaded + self._in_line[item.source]:
                return  # those ahead of it may be enough
            self._line.append(self._backlog.popleft())
            self._in_line[item.source] += 1
            self._guesses.discard(item.key)
            self._start(item)

    def _refill(self) -> bool:
        for self._position, item in self._judge.frontier.after(self._position, _BATCH):  # noqa: B020
            self._backlog.append(item)
        return bool(self._backlog)

    def _guess(self) -> None:
        """A guess has no place in the order yet: its reading waits until a committed page links to it."""
        while self._unexplored and len(self._tasks) < self._width and len(self._guesses) < _MOST_GUESSES:
            item = self._unexplored.pop(next(iter(self._unexplored)))
            if not self._judge.sources[item.source].options.max_pages:
                for guess in self._judge.look_ahead(item, self._reading(item.key))[
                    : _MOST_GUESSES - len(self._guesses)
                ]:
                    self._guesses.add(guess.key)
                    self._start(guess)

    def _start(self, item: Input) -> None:
        if item.key not in self._ready and item.key not in self._tasks:
            self._tasks[item.key] = asyncio.create_task(self._run(item))

    async def _run(self, item: Input) -> None:
        try:
            self._keep(item, await self._read(item))
            del self._tasks[item.key]
            self._fill()
        except Exception as error:  # noqa: BLE001 - the store's; the lane raises it
            self._error = error
        self._progress.set()

    def _keep(self, item: Input, content: Content) -> None:
        if self._in_memory < _IN_MEMORY or not content.content_hash:
            self._ready[item.key] = content
            self._in_memory += 1
        else:
            self._shelf.put(item.key, content)
            self._ready[item.key] = None
        if content.links:
            self._unexplored[item.key] = item

    def _reading(self, key: str) -> Content:
        content = self._ready[key] or self._shelf.get(key)
        assert content
        return content
