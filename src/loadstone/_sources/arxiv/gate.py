"""arXiv's terms allow one request in three seconds, on one connection, however many runs there are."""

from __future__ import annotations

import asyncio
import math
import os
import threading
import time
from collections import deque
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
        # The first in line has the turn.
        self._line: deque[Future[None]] = deque()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        ticket: Future[None] = Future()
        ticket.set_running_or_notify_cancel()  # so that a cancelled wait leaves it as it is
        with self._lock:
            self._line.append(ticket)
            self._call_first()
        try:
            await asyncio.wrap_future(ticket)
            await asyncio.sleep(max(0.0, self._last_end + INTERVAL - time.monotonic()))
            try:
                yield
            finally:
                self._last_end = time.monotonic()
        finally:
            with self._lock:
                self._line.remove(ticket)
                self._call_first()

    def _call_first(self) -> None:
        if self._line and not self._line[0].done():
            self._line[0].set_result(None)


# The terms bind the process, so this state is the process's. A forked child has none of the queue's threads.
GATE = Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=GATE.reset)
