"""The engine as a LangChain loader, and any LangChain loader as a source."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from loadstone import AsyncRun, Ledger, Run, _model, aload, load
from loadstone._errors import UsageError
from loadstone._model import SourceName
from loadstone._sources import FrameworkSource, TheirDocument
from loadstone.langchain._base import documents_of


class LoadstoneLoader(BaseLoader):
    """`loadstone.load` as a LangChain loader, with the same sources and options.

    Documents have Markdown text, loadstone's metadata and a stable `id`.
    """

    def __init__(self, *sources: SourceName, **options: Any) -> None:
        self.sources, self.options = sources, options
        self._run: Run | AsyncRun | None = None
        load(*sources, **options)  # it reads nothing; this is so that misuse is raised here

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


class LoaderSource(FrameworkSource):
    """Any LangChain loader as a source for `loadstone.load` or `loadstone.sync`.

    `name` is its name in the store. Documents with the same `source` form one input. Loaders skip things
    silently, so a sync deletes an absent input only with `prune`.
    """

    def __init__(self, loader: BaseLoader, name: str) -> None:
        if isinstance(loader, type) or not (hasattr(loader, "lazy_load") or hasattr(loader, "load")):
            raise UsageError(f"LoaderSource takes a loader that has lazy_load or load, not {loader!r}")
        super().__init__(name)
        self.loader = loader

    def _documents(self) -> Iterator[TheirDocument]:
        for document in documents_of(self.loader):
            yield TheirDocument(document.page_content, document.metadata, document.id)


def _converted(document: _model.Document) -> Document:
    return Document(document.text, id=document.id, metadata=document.metadata)
