"""arXiv's terms allow one request in three seconds, on one connection, however many runs there are."""

from __future__ import annotations

import asyncio
import math
import os
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager

INTERVAL = 3.0


class Gate:
    """A queue for turns that works across threads and their event loops."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._last_end = -math.inf
        self._last_in_line: Future[None] = Future()
        self._last_in_line.set_result(None)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        mine: Future[None] = Future()
        mine.set_running_or_notify_cancel()  # so that whoever waits for it can't cancel it
        with self._lock:
            ahead, self._last_in_line = self._last_in_line, mine
        try:
            await asyncio.wrap_future(ahead)
            await asyncio.sleep(max(0.0, self._last_end + INTERVAL - time.monotonic()))
            try:
                yield
            finally:
                self._last_end = time.monotonic()
        finally:
            # One who leaves the queue early must not let the next past those still ahead.
            ahead.add_done_callback(lambda _: mine.set_result(None))


# The terms bind the process, so this state is the process's. A forked child has none of the queue's threads.
GATE = Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=GATE.reset)
