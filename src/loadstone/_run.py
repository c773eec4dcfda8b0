"""A load in progress, as its caller holds it."""

from __future__ import annotations

import asyncio
import logging
import weakref
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Self

from loadstone._engine.stream import Stream
from loadstone._errors import LoadError
from loadstone._model import Document
from loadstone._plan import Plan
from loadstone._store.ledger import Ledger

_log = logging.getLogger("loadstone")
_NAMED = 3


def describe_failures(ledger: Ledger, *, strict: bool = False, stopped: bool = False) -> str | None:
    """One line on what failed, if anything did. What a caller chose not to wait for is no news to them."""
    failures = (
        entry for entry in ledger.failures(strict=strict) if not (stopped and entry.reason == "not-reached")
    )
    if not (first := list(islice(failures, _NAMED))):
        return None
    named = "; ".join(f"{entry.input} ({entry.reason or 'warning'})" for entry in first)
    more = sum(1 for _ in failures)
    return (
        f"{len(first) + more} of {len(ledger)} inputs failed: {named}{'; ...' if more else ''}. "
        "The ledger says why."
    )


class _Load:
    def __init__(self, plan: Plan) -> None:
        self._stream = Stream(plan.job)
        self._strict = bool(plan.settings.get("strict"))
        self._reported = bool(plan.settings.get("quiet"))
        weakref.finalize(self, self._stream.cancel)

    @property
    def ledger(self) -> Ledger:
        """What became of each input. It is whole once the run has ended or been closed."""
        return Ledger(self._stream.db)

    def raise_for_failures(self) -> None:
        """Raise `LoadError` if any input has failed."""
        if message := describe_failures(self.ledger, strict=self._strict):
            raise LoadError(message)

    def _finish(self) -> None:
        self._stream.close()
        if not self._reported:
            self._reported = True
            if message := describe_failures(self.ledger, stopped=True):
                _log.warning("%s", message)


class Run(_Load):
    """Iterate it for documents. Nothing is read before that, and leaving the loop stops all work."""

    def __iter__(self) -> Iterator[Document]:
        try:
            while (document := next(self, None)) is not None:
                yield document
        finally:
            self.close()

    def __next__(self) -> Document:
        try:
            while isinstance(taken := self._stream.take(), Future):
                taken.result()
        except BaseException:
            self.close()
            raise
        if taken is None:
            self.close()
            raise StopIteration
        return taken

    def close(self) -> None:
        """Stop all work. Inputs that were not delivered stand in the ledger as `not-reached`."""
        self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncRun(_Load):
    """The same as `Run`, for `async for`. The work is done off the caller's event loop."""

    async def __aiter__(self) -> AsyncIterator[Document]:
        try:
            while (document := await anext(self, None)) is not None:
                yield document
        finally:
            await self.aclose()

    async def __anext__(self) -> Document:
        try:
            while isinstance(taken := self._stream.take(), Future):
                await asyncio.wrap_future(taken)
        except BaseException:
            await self.aclose()
            raise
        if taken is None:
            await self.aclose()
            raise StopAsyncIteration
        return taken

    async def aclose(self) -> None:
        if stopping := self._stream.cancel():
            await asyncio.wait([asyncio.wrap_future(stopping)])
        self._finish()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
