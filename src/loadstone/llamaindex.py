"""The engine as a LlamaIndex reader, and any LlamaIndex reader as a source."""

from collections.abc import Iterator
from typing import Any

try:
    from llama_index.core.readers.base import BaseReader
    from llama_index.core.schema import Document
except ModuleNotFoundError as error:
    raise ImportError("loadstone.llamaindex needs LlamaIndex: pip install 'loadstone[llamaindex]'") from error

from loadstone import AsyncRun, Ledger, Run, _model, aload, load
from loadstone._errors import UsageError
from loadstone._model import SourceName
from loadstone._sources import FrameworkSource, TheirDocument

__all__ = ["LoadstoneReader", "ReaderSource"]

# LlamaIndex puts metadata before each chunk's text. These say what a text is about; the rest say where it is.
_EMBEDDED = ("title", "section")
_CITED = (*_EMBEDDED, "source", "page", "date")


class LoadstoneReader(BaseReader):
    """`loadstone.load` as a LlamaIndex reader, with the same sources and options.

    They go to the constructor, or to `load_data`, `lazy_load_data` or `aload_data`, whose own win. Documents
    keep their stable ids. Of their metadata only `title` and `section` are embedded, and a language model
    also sees `source`, `page` and `date`.
    """

    def __init__(self, *sources: SourceName, **options: Any) -> None:
        self.sources, self.options = sources, options
        self._run: Run | AsyncRun | None = None

    def __getstate__(self) -> dict[str, object]:
        """A copy starts with no ledger, as a run can't be copied."""
        return vars(self) | {"_run": None}

    @property
    def ledger(self) -> Ledger:
        """What became of each input in the latest load."""
        return self._latest().ledger

    def raise_for_failures(self) -> None:
        """Raise `LoadError` if any input of the latest load failed."""
        self._latest().raise_for_failures()

    def lazy_load_data(
        self, *sources: SourceName, extra_info: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[Document]:
        """`extra_info` joins each document's metadata, as `SimpleDirectoryReader` expects."""
        self._run = run = load(*(sources or self.sources), **self.options | options)
        return (_converted(document, extra_info) for document in run)

    async def aload_data(
        self, *sources: SourceName, extra_info: dict[str, Any] | None = None, **options: Any
    ) -> list[Document]:
        self._run = run = aload(*(sources or self.sources), **self.options | options)
        return [_converted(document, extra_info) async for document in run]

    def _latest(self) -> Run | AsyncRun:
        if not self._run:
            raise UsageError("nothing has been loaded yet; call load_data first")
        return self._run


class ReaderSource(FrameworkSource):
    """Any LlamaIndex reader as a source for `loadstone.load` or `loadstone.sync`.

    `name` is its name in the store, and other keywords go to the reader's `load_data`. Documents with the
    same `source`, `file_path` or `url` form one input. Readers skip things silently, so a sync deletes an
    absent input only with `prune`.
    """

    def __init__(self, reader: Any, name: str, **arguments: Any) -> None:
        if isinstance(reader, type) or not hasattr(reader, "load_data"):
            raise UsageError(f"ReaderSource takes a reader that has load_data, not {reader!r}")
        super().__init__(name)
        self.reader, self.arguments = reader, arguments

    def _documents(self) -> Iterator[TheirDocument]:
        for document in self.reader.load_data(**self.arguments):
            yield TheirDocument(document.text, document.metadata, document.id_)


def _converted(document: _model.Document, extra_info: dict[str, Any] | None) -> Document:
    return Document(
        id_=document.id,
        text=document.text,
        metadata=document.metadata | (extra_info or {}),
        excluded_embed_metadata_keys=[name for name in document.metadata if name not in _EMBEDDED],
        excluded_llm_metadata_keys=[name for name in document.metadata if name not in _CITED],
    )
