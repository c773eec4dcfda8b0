"""`LoadstoneSource`: the engine and its schema as a component."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from haystack import Document, component

from loadstone import AsyncRun, Run, _model, aload, load
from loadstone._model import SourceName
from loadstone._options import Options
from loadstone.haystack._framework import KeepsLedger
from loadstone.haystack._saving import from_dict, revealed, to_dict

_RUN_SETTINGS = ("config", "strict", "fail_fast", "cluster")


@component
class LoadstoneSource(KeepsLedger):
    """`loadstone.load` as a Haystack component, with the same sources and options.

    Any string among them may be a `Secret`. Documents keep loadstone's ids and metadata. With
    `raise_on_failure` or `strict`, a failed input raises `LoadError` once the rest are read.
    """

    __module__ = "loadstone.haystack"  # the name in saved pipelines

    def __init__(
        self,
        sources: SourceName | list[SourceName] | None = None,
        *,
        raise_on_failure: bool = False,
        **options: Any,
    ) -> None:
        # A misspelt option is refused now. A secret may not be set until the pipeline runs.
        Options().merge({name: None for name in options if name not in _RUN_SETTINGS})
        self.sources = _listed(sources)
        self.raise_on_failure = raise_on_failure
        self.options = options

    def to_dict(self) -> dict[str, Any]:
        given = {"sources": self.sources, "raise_on_failure": self.raise_on_failure, **self.options}
        return to_dict(self, given)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return from_dict(cls, data)

    @component.output_types(documents=list[Document])
    def run(self, sources: list[Any] | None = None) -> dict[str, Any]:
        """Load these sources, or else the constructor's, or else those of loadstone.toml."""
        if sources == []:
            return self._nothing()
        with load(*self._named(sources), **revealed(self.options)) as run:
            documents = [_theirs(document) for document in run]
        return self._conclude(run, documents)

    @component.output_types(documents=list[Document])
    async def run_async(self, sources: list[Any] | None = None) -> dict[str, Any]:
        """`run`, without blocking the event loop."""
        if sources == []:
            return self._nothing()
        async with aload(*self._named(sources), **revealed(self.options)) as run:
            documents = [_theirs(document) async for document in run]
        return self._conclude(run, documents)

    def _named(self, sources: list[Any] | None) -> list[SourceName]:
        return [revealed(source) for source in _listed(sources) or self.sources]

    def _nothing(self) -> dict[str, Any]:
        """An earlier component that found no sources does not ask for the default ones."""
        self._ledger = None
        return {"documents": []}

    def _conclude(self, run: Run | AsyncRun, documents: list[Document]) -> dict[str, Any]:
        self._ledger = run.ledger
        if self.raise_on_failure or self.options.get("strict"):
            run.raise_for_failures()
        return {"documents": documents}


def _theirs(document: _model.Document) -> Document:
    return Document(id=document.id, content=document.text, meta=dict(document.metadata))


def _listed(sources: SourceName | list[SourceName] | None) -> list[SourceName]:
    if isinstance(sources, Iterable) and not isinstance(sources, str | Mapping):
        return list(sources)
    return [sources] if sources else []
