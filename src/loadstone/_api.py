"""`load`, `aload` and `parse`, and a load in progress as its caller holds it."""

from __future__ import annotations

import logging
import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from typing import Any, Self

from loadstone._engine import stream
from loadstone._engine.run import Job
from loadstone._errors import Failed, LoadError, Outcome, UsageError
from loadstone._model import Document, Input, SourceName
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._plan import plan
from loadstone._sources.protocol import Source
from loadstone._store.ledger import Ledger
from loadstone._wording import printable

_log = logging.getLogger("loadstone")


def load(*sources: SourceName, **options: Any) -> Run:
    """Give the documents of the sources, with no store. Nothing is read until the run is iterated.

    A source is a URL, a path, a source object of your own, or a mapping with one of those as `"from"` and
    its own options. With none, `loadstone.toml` lists them. The options are the command's, with underscores.
    `source_list` is a file with a source on each line, or those lines.

    Misuse raises `UsageError` at once. An input that fails raises nothing: see `Run.ledger`.
    """
    return Run(plan(sources, options))


def aload(*sources: SourceName, **options: Any) -> AsyncRun:
    """`load`, for `async for`."""
    return AsyncRun(plan(sources, options))


def parse(data: bytes, name: str = "", **options: Any) -> list[Document]:
    """The documents in one file's bytes. The name's ending, if it has one, helps to tell the format.

    There is no ledger here, so bytes that give nothing raise `Failed`, and warnings are logged.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise UsageError(f"parse takes bytes, not {type(data).__name__}; for a path or URL, use load")
    loading = stream.documents(Job([_Bytes(bytes(data), name, Options().merge(options))]))
    documents = list(iter(loading.next, None))
    for entry in loading.ledger:
        if entry.outcome == Outcome.FAILED and not documents:
            raise Failed(entry.reason or "", entry.detail or "")
        for worry in [*entry.warnings, *([entry.detail] if entry.outcome == Outcome.FAILED else [])]:
            _log.warning("%s: %s", entry.input, worry)
    return documents


class _Bytes(Source):
    def __init__(self, data: bytes, name: str, options: Options) -> None:
        super().__init__(printable(name) or "bytes", "bytes", options)
        self._data = data

    async def inputs(self) -> AsyncGenerator[Input, None]:
        yield Input(self.name)

    async def fetch(self, item: Input) -> File:
        return File(self.name, self._data, self.options)


class _Load:
    def __init__(self, job: Job) -> None:
        self._stream = stream.documents(job)
        self._reported = False
        weakref.finalize(self, self._stream.cancel)

    @property
    def ledger(self) -> Ledger:
        """What became of each input. It is whole once the run has ended or been closed."""
        return self._stream.ledger

    def raise_for_failures(self) -> None:
        """Raise `LoadError` if any input has failed or, with `strict`, is in doubt."""
        if message := self.ledger.describe_failures(strict=self._stream.job.options.strict):
            raise LoadError(message)

    def _report(self) -> None:
        if not self._reported:
            self._reported = True
            if message := self.ledger.describe_failures(stopped=True):
                _log.warning("%s", message)


class Run(_Load):
    """What `load` returns. Iterate it for documents. Leaving the loop or a `with` block stops all work."""

    def __iter__(self) -> Iterator[Document]:
        with self:
            yield from iter(self._stream.next, None)

    def __next__(self) -> Document:
        if (document := self._stream.next()) is None:
            self.close()
            raise StopIteration
        return document

    def close(self) -> None:
        """Stop all work. Inputs that were not delivered stand in the ledger as `not-reached`."""
        self._stream.close()
        self._report()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncRun(_Load):
    """What `aload` returns: a `Run` for `async for`. The work is done off the caller's event loop."""

    async def __aiter__(self) -> AsyncIterator[Document]:
        async with self:
            while (document := await self._stream.anext()) is not None:
                yield document

    async def __anext__(self) -> Document:
        if (document := await self._stream.anext()) is None:
            await self.aclose()
            raise StopAsyncIteration
        return document

    async def aclose(self) -> None:
        """Stop all work, as `Run.close` does."""
        await self._stream.aclose()
        self._report()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
