"""Carries a load's documents from the engine's thread to the caller's, no faster than they are taken."""

from __future__ import annotations

import asyncio
import concurrent.futures
import threading
from collections import deque

from loadstone._engine import run
from loadstone._engine.bridge import Bridge
from loadstone._model import Document
from loadstone._store import frontier, temp_tables
from loadstone._store.sync_cache import SyncCache

_BATCHES_AHEAD = 16
# Seconds for which documents gather before the caller is woken: a switch of threads costs as much as a page.
_GATHERING = 0.02


class Stream:
    def __init__(self, job: run.Job) -> None:
        self.job = job
        self.db = temp_tables.connect()
        temp_tables.prepare(self.db)
        self._batches: deque[tuple[str, deque[Document]]] = deque()
        self._bridge: Bridge[bool] | None = None
        self._room = asyncio.Event()
        self._lock = threading.Lock()
        self._arrival: concurrent.futures.Future[None] | None = None
        self._closed = False

    def take(self) -> Document | concurrent.futures.Future[None] | None:
        """The next document, or something to wait on before asking again, or None at the end."""
        if self._closed:
            return None
        bridge = self._bridge or self._start()
        with self._lock:
            if not self._batches and not bridge.ended.done():
                self._arrival = concurrent.futures.Future()
                self._arrival.set_running_or_notify_cancel()
                return self._arrival
        if not self._batches:
            if not self._closed:  # another thread may have stopped the run while we waited
                self.close()
                bridge.result()
            return None
        documents = self._batches[0][1]
        document = documents.popleft()
        if not documents:
            self._batches.popleft()
            if len(self._batches) == _BATCHES_AHEAD // 2:
                bridge.call(self._room.set)
        return document

    def cancel(self) -> concurrent.futures.Future[None] | None:
        """Begin to stop, and give something to wait on."""
        if not self._bridge:
            return None
        self._bridge.cancel()
        return self._bridge.ended

    def close(self) -> None:
        """Stop all work, and leave no input without an outcome."""
        if self._closed:
            return
        self._closed = True
        if self._bridge:
            self._bridge.cancel()
            self._bridge.join()
        run.account_for_stop(self.job, self.db)
        frontier.close_unreached(self.db, {key for key, _ in self._batches})
        self._batches.clear()

    def _start(self) -> Bridge[bool]:
        self._bridge = Bridge(lambda: run.run(self.job, self.db, SyncCache(), self._deliver))
        self._bridge.ended.add_done_callback(lambda _: self._announce())
        return self._bridge

    async def _deliver(self, key: str, documents: list[Document]) -> None:
        self._batches.append((key, deque(documents)))
        if len(self._batches) == 1:
            asyncio.get_running_loop().call_later(_GATHERING, self._announce)
        elif len(self._batches) >= _BATCHES_AHEAD:
            self._room.clear()
            self._announce()
            await self._room.wait()

    def _announce(self) -> None:
        with self._lock:
            arrival, self._arrival = self._arrival, None
        if arrival:
            arrival.set_result(None)
