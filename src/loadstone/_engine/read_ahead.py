"""Reads a pipeline's inputs side by side, and hands them over in their order."""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Mapping

from loadstone._content import Content, Result
from loadstone._model import Input
from loadstone._sources.protocol import CrawlHook, Source
from loadstone._store.content_cache import WaitingContents
from loadstone._store.frontier import Frontier

_BATCH = 200
# Contents that wait behind a slow one: this many in memory, or more if they are small, and this many in all.
_IN_MEMORY = 64
_MOST_WAITING = 20_000
_SMALL = 100_000
# The bytes of the inputs that are being read, or that wait with their members, unless one alone is larger.
_BYTES_AHEAD = 2 * 10**9
# Behind an input that takes this many seconds, up to this many links are followed before their turn.
_SLOW = 1.0
_MOST_GUESSES = 200


class ReadAhead:
    def __init__(
        self,
        frontier: Frontier,
        sources: Mapping[int, Source],
        waiting: WaitingContents,
        read: Callable[[Input], Awaitable[Content]],
        hook: CrawlHook | None,
    ) -> None:
        self._frontier, self._sources, self._waiting = frontier, sources, waiting
        self._read, self._hook = read, hook
        self._width = max(source.width for source in sources.values())
        self._is_listing = True
        self._position = 0
        self._backlog: deque[Input] = deque()
        self._line: deque[Input] = deque()
        self._in_line: Counter[int] = Counter()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        # None stands for content that waits on disk.
        self._ready: dict[str, Content | None] = {}
        self._in_memory = 0
        # The sizes of those that can't be put aside, and their sum.
        self._bulky: dict[str, int] = {}
        self._bulk = 0
        self._unexplored: dict[str, Input] = {}
        self._guesses: set[str] = set()
        self._progress = asyncio.Event()
        self._stalled = False
        self._error: BaseException | None = None

    def wake(self) -> None:
        """More inputs have been listed."""
        self._fill()
        self._progress.set()

    def end_listing(self) -> None:
        self._is_listing = False
        self._progress.set()

    async def next(self) -> Result | None:
        """The next input and its content, which is kept until `discard`. None when no more will come."""
        self._fill()
        while not self._line:
            if not self._is_listing:
                return None
            self._progress.clear()
            await self._progress.wait()
        item = self._line[0]
        if item.key not in self._ready:
            await self._wait_for(item.key)
        self._line.popleft()
        self._in_line[item.source] -= 1
        return Result(item, self._content(item.key))

    def discard(self, key: str) -> None:
        self._in_memory -= self._ready.pop(key) is not None
        self._unexplored.pop(key, None)
        self._bulk -= self._bulky.pop(key, 0)

    async def close(self) -> None:
        self._width = 0
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _wait_for(self, key: str) -> None:
        is_slow = False

        def note_slowness() -> None:
            nonlocal is_slow
            is_slow = True
            self._progress.set()

        alarm = asyncio.get_running_loop().call_later(_SLOW, note_slowness)
        self._stalled = True
        self._fill()
        while key not in self._ready:
            if self._error:
                raise self._error
            self._progress.clear()
            if is_slow:
                self._guess()
            await self._progress.wait()
        alarm.cancel()
        self._stalled = False

    def _fill(self) -> None:
        # When it is the caller who is slow, reading ahead would only pile up work that may never be wanted.
        most = _MOST_WAITING if self._stalled else 2 * self._width
        # Inputs that start together go through each step together, and to a worker in one batch.
        if not self._stalled and len(self._line) > most - self._width // 2:
            return
        while self._width and (not self._line or (len(self._line) < most and self._has_room())):
            if not self._backlog and not self._refill():
                return
            item = self._backlog[0]
            source = self._sources[item.source]
            limit = source.options.max_pages
            if self._line and limit and source.loaded < limit <= source.loaded + self._in_line[item.source]:
                return  # those ahead of it may be enough
            self._line.append(self._backlog.popleft())
            self._in_line[item.source] += 1
            self._guesses.discard(item.key)
            self._start(item)

    def _has_room(self) -> bool:
        if len(self._tasks) >= self._width or len(self._bulky) >= self._width + _IN_MEMORY:
            return False
        return self._bulk < _BYTES_AHEAD

    def _refill(self) -> bool:
        for self._position, item in self._frontier.after(self._position, _BATCH):  # noqa: B020
            self._backlog.append(item)
        return bool(self._backlog)

    def _guess(self) -> None:
        """A guess has no place in the order yet: its content waits until a committed page links to it."""
        while self._unexplored and len(self._tasks) < self._width and len(self._guesses) < _MOST_GUESSES:
            item = self._unexplored.pop(next(iter(self._unexplored)))
            if self._hook and not self._sources[item.source].options.max_pages:
                likely = self._hook.look_ahead(item, self._content(item.key))
                for guess in likely[: _MOST_GUESSES - len(self._guesses)]:
                    self._guesses.add(guess.key)
                    self._start(guess)

    def _start(self, item: Input) -> None:
        if item.key not in self._ready and item.key not in self._tasks:
            self._bulky[item.key] = item.size
            self._bulk += item.size
            self._tasks[item.key] = asyncio.create_task(self._run(item))

    async def _run(self, item: Input) -> None:
        try:
            self._keep(item, await self._read(item))
            del self._tasks[item.key]
            self._fill()
        except Exception as error:  # noqa: BLE001 - the store's; the pipeline raises it
            self._error = error
        self._progress.set()

    def _keep(self, item: Input, content: Content) -> None:
        if not content.members:
            self._bulk -= self._bulky.pop(item.key)
        size = content.web.signals.size if content.web.signals else item.size
        room = _IN_MEMORY + (2 * self._width if 0 < size < _SMALL else 0)
        if self._in_memory < room or content.members or not content.content_hash:
            self._ready[item.key] = content
            self._in_memory += 1
        else:
            self._waiting.put(item.key, content)
            self._ready[item.key] = None
        if self._hook:
            self._unexplored[item.key] = item

    def _content(self, key: str) -> Content:
        return self._ready[key] or self._waiting.get(key)
