"""What the drop-in loaders share: loadstone's options as keywords, a ledger, and two ways to fill it."""

from __future__ import annotations

import asyncio
import os
from abc import abstractmethod
from collections.abc import AsyncGenerator, Collection, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from loadstone import Ledger
from loadstone._content import Result
from loadstone._engine.run import Job
from loadstone._engine.stream import results
from loadstone._errors import UsageError
from loadstone._options import Options
from loadstone._wording import printable
from loadstone.langchain._ledger_writer import LedgerWriter

SERVICES = (
    *("user_agent", "proxy", "ca_bundle", "insecure", "public_only", "delay"),
    *("retries", "timeout", "min_speed", "max_redirects", "max_size"),
)
NETWORK = (*SERVICES, "auth", "connections", "max_wait")
PARSING = ("max_memory", "max_unpacked", "parse_timeout")


def with_keywords(options: Options, given: Mapping[str, object], allowed: Collection[str]) -> Options:
    """The options with the caller's on top. One that would have no effect here is refused."""
    merged = options.merge(given)
    for name in given:
        if name not in allowed:
            raise UsageError(f"{name} does not apply to this loader. LoadstoneLoader takes every option.")
    return merged


def as_tuple(value: str | Collection[str] | None) -> tuple[str, ...]:
    """A bare string is one item, not its characters."""
    return (value,) if isinstance(value, str) else tuple(value or ())


def ledger_name(path: str | os.PathLike[str]) -> str:
    return printable(os.path.abspath(path))


def documents_of(loader: Any) -> Iterator[Document]:
    """Lazily, if the loader can."""
    try:
        documents = iter(loader.lazy_load() if hasattr(loader, "lazy_load") else loader.load())
        first = list(islice(documents, 1))
    except NotImplementedError:
        documents, first = iter(loader.load()), []
    yield from first
    yield from documents


class Loader(BaseLoader):
    @cached_property
    def writer(self) -> LedgerWriter:
        return LedgerWriter()

    @property
    def ledger(self) -> Ledger:
        """What became of each input in the latest load. It is whole once that load has ended."""
        return self.writer.ledger


class FileLoader(Loader):
    """Reads one file."""

    file_path: str | os.PathLike[str]

    def lazy_load(self) -> Iterator[Document]:
        self.writer = writer = LedgerWriter()
        warnings: list[str] = []
        yield from writer.tally(self._input, self._read(warnings), warnings)
        writer.log_failures()
        writer.log_warnings()

    @property
    def _input(self) -> str:
        return ledger_name(self.file_path)

    @abstractmethod
    def _read(self, warnings: list[str]) -> Iterator[Document]: ...


class RunLoader(Loader):
    """Runs the engine, and makes documents of its results as they come."""

    def lazy_load(self) -> Iterator[Document]:
        self.writer = writer = LedgerWriter()
        run = results(job := self._job())
        try:
            for result in iter(run.next, None):
                yield from self._convert(result, writer)
        finally:
            run.close()
            writer.merge(run.ledger)
            writer.log_warnings()
        self._conclude(writer, job)

    async def alazy_load(self) -> AsyncGenerator[Document, None]:
        if type(self).lazy_load is not RunLoader.lazy_load:  # a subclass's own, which must not be bypassed
            async for own in super().alazy_load():
                yield own
            return
        self.writer = writer = LedgerWriter()
        run = results(job := self._job())
        try:
            while result := await run.anext():
                # The caller's functions may be slow, and must not hold up their event loop.
                for converted in await asyncio.to_thread(self._convert, result, writer):
                    yield converted
        finally:
            await run.aclose()
            writer.merge(run.ledger)
            writer.log_warnings()
        self._conclude(writer, job)

    @abstractmethod
    def _job(self) -> Job: ...

    @abstractmethod
    def _convert(self, result: Result, writer: LedgerWriter) -> list[Document]: ...

    @abstractmethod
    def _conclude(self, writer: LedgerWriter, job: Job) -> None:
        """Raise or log the failures of a run that came to its end."""
