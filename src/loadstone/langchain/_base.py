"""What the drop-in loaders share: a ledger, and two ways to fill it."""

from __future__ import annotations

import asyncio
import os
from abc import abstractmethod
from collections.abc import AsyncGenerator, Iterator
from functools import cached_property

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from loadstone import _model
from loadstone._engine.run import Job
from loadstone._plan import Plan
from loadstone._run import AsyncRun, Run
from loadstone._sources.files.source import printable
from loadstone._store.ledger import Ledger
from loadstone.langchain._ledger_writer import LedgerWriter


def ledger_name(path: str | os.PathLike[str]) -> str:
    return printable(os.path.abspath(path))


class Loader(BaseLoader):
    @cached_property
    def account(self) -> LedgerWriter:
        return LedgerWriter()

    @property
    def ledger(self) -> Ledger:
        """What became of each input in the latest load. It is whole once that load has ended."""
        return self.account.ledger


class FileLoader(Loader):
    """Reads one file."""

    file_path: str | os.PathLike[str]

    def lazy_load(self) -> Iterator[Document]:
        self.account = account = LedgerWriter()
        warnings: list[str] = []
        yield from account.tally(self._input, self._read(warnings), warnings)
        account.log_failures()
        account.log_warnings()

    @property
    def _input(self) -> str:
        return ledger_name(self.file_path)

    @abstractmethod
    def _read(self, warnings: list[str]) -> Iterator[Document]: ...


class RunLoader(Loader):
    """Runs the engine, and reshapes its documents as they come."""

    def lazy_load(self) -> Iterator[Document]:
        self.account = account = LedgerWriter()
        run = Run(Plan(job := self._job(), {"quiet": True}))
        try:
            for document in run:
                yield from self._convert(document, account)
        finally:
            run.close()
            account.merge(run.ledger)
            account.log_warnings()
        self._conclude(account, job)

    async def alazy_load(self) -> AsyncGenerator[Document, None]:
        if type(self).lazy_load is not RunLoader.lazy_load:  # a subclass's own, which must not be bypassed
            async for own in super().alazy_load():
                yield own
            return
        self.account = account = LedgerWriter()
        run = AsyncRun(Plan(job := self._job(), {"quiet": True}))
        try:
            async for document in run:
                # The caller's functions may be slow, and must not hold up their event loop.
                for converted in await asyncio.to_thread(self._convert, document, account):
                    yield converted
        finally:
            await run.aclose()
            account.merge(run.ledger)
            account.log_warnings()
        self._conclude(account, job)

    @abstractmethod
    def _job(self) -> Job: ...

    @abstractmethod
    def _convert(self, document: _model.Document, account: LedgerWriter) -> list[Document]: ...

    @abstractmethod
    def _conclude(self, account: LedgerWriter, job: Job) -> None:
        """Raise or log the failures of a run that came to its end."""
