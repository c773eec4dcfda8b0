"""Finds the input that kills the process, so that it can't stop every run."""

import asyncio
import contextlib
import json
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from pathlib import Path

from loadstone._errors import Failed
from loadstone._model import Input

_MAX_CRASHES = 4
_GIVEN_UP_SECONDS = 7 * 24 * 3600


class Attempts:
    """An input has a mark while it is read, and a mark that outlives its run points at what killed that.

    Each costs two commits, so marks are left only once a run has been killed.
    """

    def __init__(self, db: sqlite3.Connection, *, own_parsers: bool) -> None:
        self._db, self._own_parsers = db, own_parsers
        self._is_marking = False
        self._suspects = asyncio.Lock()

    @contextlib.contextmanager
    def watching(self, folder: Path) -> Iterator[None]:
        """Only a kill leaves the sign behind. It is a file, as removing one works even on a full disk."""
        sign = folder / "running"
        if not sign.exists():
            with self._db:  # a run on a full disk leaves marks, though it was not killed
                query = "DELETE FROM attempts WHERE crashes < ? OR time < ?"
                self._db.execute(query, (_MAX_CRASHES, time.time() - _GIVEN_UP_SECONDS))
        self._is_marking = sign.exists() or self._has_marks
        sign.touch()
        try:
            yield
        finally:
            sign.unlink(missing_ok=True)

    def of(self, item: Input) -> contextlib.AbstractAsyncContextManager[None]:
        """Raises if the input has been given up."""
        if not (self._is_marking or self._has_marks):
            return contextlib.nullcontext()
        version = json.dumps(item.data or item.version or {}, default=str)
        query = "SELECT crashes FROM attempts WHERE input = ? AND version = ? AND time > ?"
        row = self._db.execute(query, (item.key, version, time.time() - _GIVEN_UP_SECONDS)).fetchone()
        crashes = row[0] if row else 0
        if crashes >= self._crashes_allowed(item):
            raise Failed(
                "crashed",
                f"The process died {crashes} times before it had read this input, so it is left alone for a "
                "week or until the file changes. Exclude it, or try it again with --refresh.",
            )
        return self._marked(item.key, version, crashes) if self._is_marking else contextlib.nullcontext()

    @cached_property
    def _has_marks(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM attempts").fetchone())

    @contextlib.asynccontextmanager
    async def _marked(self, key: str, version: str, crashes: int) -> AsyncIterator[None]:
        # Suspects take turns, the least suspect first, so that the innocent ones clear themselves.
        for _ in range(crashes):
            await asyncio.sleep(0)
        async with self._suspects if crashes else contextlib.nullcontext():
            # The first kill left no marks, so it counts against any input that is still unread.
            mark = (key, version, max(crashes, 1) + 1, time.time())
            self._db.execute("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?)", mark)
            self._db.commit()
            try:
                yield
            finally:
                self._db.execute("DELETE FROM attempts WHERE input = ?", (key,))
                self._db.commit()

    def _crashes_allowed(self, item: Input) -> int:
        """A start page or a file waits out our start-up, and so is often there when we are killed by chance.

        And only a caller's parser reads a file in this process.
        """
        return _MAX_CRASHES if item.found_on or self._own_parsers else 3 * _MAX_CRASHES
