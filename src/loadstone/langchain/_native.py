"""The engine and its schema, as a LangChain loader."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from loadstone import _model
from loadstone._api import aload, load
from loadstone._plan import plan
from loadstone._run import AsyncRun, Run
from loadstone._sources.registry import SourceName
from loadstone._store.ledger import Ledger


class LoadstoneLoader(BaseLoader):
    """Takes the sources and options of `loadstone.load`. Each document keeps its stable id."""

    def __init__(self, *sources: SourceName, **options: Any) -> None:
        self.sources, self.options = sources, options
        self._run: Run | AsyncRun | None = None
        plan(sources, options)  # so that misuse is raised here

    def __getstate__(self) -> dict[str, object]:
        """A copy starts with no ledger, as a run can't be copied."""
        return vars(self) | {"_run": None}

    @property
    def ledger(self) -> Ledger:
        """What became of each input in the latest load."""
        return self._run.ledger if self._run else Ledger.of(())

    def raise_for_failures(self) -> None:
        """Raise `LoadError` if any input of the latest load failed."""
        if self._run:
            self._run.raise_for_failures()

    def lazy_load(self) -> Iterator[Document]:
        self._run = run = load(*self.sources, **self.options)
        with run:
            yield from map(_converted, run)

    async def alazy_load(self) -> AsyncIterator[Document]:
        self._run = run = aload(*self.sources, **self.options)
        async with run:
            async for document in run:
                yield _converted(document)


def _converted(document: _model.Document) -> Document:
    return Document(document.text, id=document.id, metadata=document.metadata)
