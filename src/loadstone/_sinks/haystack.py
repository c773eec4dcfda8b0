"""A Haystack `DocumentStore` as a sink. A document that it already holds keeps its embedding."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from loadstone._errors import SinkError
from loadstone._hashes import hash_of
from loadstone._model import Document
from loadstone._sinks.sink import Sink

_NO_ID = hash_of()


class HaystackSink(Sink):
    _can_filter = True

    def upsert(self, documents: list[Document]) -> None:
        from haystack import Document as Theirs

        held = {} if self._can_filter else self._listing
        if old := [document for document in documents if document.id in held]:
            self.update(old)
        self._write(
            [Theirs(id=d.id, content=d.text, meta=dict(d.metadata)) for d in documents if d.id not in held]
        )

    def update(self, documents: list[Document]) -> None:
        """Writing a document back as it was read would wipe an embedding that the store did not return."""
        with self._returning_embeddings() as is_whole:
            held = self._held([document.id for document in documents])
        unsure = [d for d in documents if d.id not in held or (not is_whole and held[d.id].embedding is None)]
        if unsure and self._can_filter and hasattr(self.target, "update_by_filter"):
            for document in unsure:  # it merges, so a key that has gone can only be blanked
                meta = (
                    dict.fromkeys(held.pop(document.id).meta if document.id in held else ())
                    | document.metadata
                )
                self.target.update_by_filter({"field": "id", "operator": "==", "value": document.id}, meta)
        elif len(held) < len(documents) or (len(unsure) == len(documents) and not self._returns_embeddings()):
            raise SinkError(
                "it does not return embeddings and can't update by id, so new metadata would wipe them. "
                "Set it to return embeddings, or empty it to have all sent anew"
            )
        self._write(
            [dataclasses.replace(held[d.id], meta=dict(d.metadata)) for d in documents if d.id in held]
        )

    def delete(self, ids: list[str]) -> None:
        self.target.delete_documents(ids)

    def can_read(self) -> bool:
        from haystack.errors import FilterError

        try:
            self._held([_NO_ID])
        except FilterError:
            self._can_filter = False
        return self._can_filter

    def read(self, ids: list[str]) -> list[Document]:
        return list(map(_ours, self._held(ids).values()))

    def count(self) -> int:
        return int(self.target.count_documents())

    def documents(self) -> Iterator[Document]:
        return map(_ours, self.target.filter_documents())

    def _write(self, documents: list[Any]) -> None:
        from haystack.document_stores.types import DuplicatePolicy

        if documents:
            self.target.write_documents(documents, policy=DuplicatePolicy.OVERWRITE)

    def _held(self, ids: list[str]) -> dict[str, Any]:
        from haystack.document_stores.in_memory import InMemoryDocumentStore
        from haystack.errors import FilterError

        if isinstance(self.target, InMemoryDocumentStore):  # its filters compare each document with each id
            return {id: self.target.storage[id] for id in ids if id in self.target.storage}
        if not self._can_filter:
            return {id: self._listing[id] for id in ids if id in self._listing}
        found = self.target.filter_documents
        try:
            return {d.id: d for d in found({"field": "id", "operator": "in", "value": ids})}
        except FilterError:  # Chroma's takes one id at a time
            return {d.id: d for id in ids for d in found({"field": "id", "operator": "==", "value": id})}

    @functools.cached_property
    def _listing(self) -> dict[str, Any]:
        """For a store that can't filter by id. A run sends a document once, so one listing lasts it."""
        from haystack.errors import FilterError

        with contextlib.suppress(FilterError), self._returning_embeddings():
            return {document.id: document for document in self.target.filter_documents()}
        return {}

    @contextlib.contextmanager
    def _returning_embeddings(self) -> Iterator[bool]:
        """Turns on the store's own setting for a while, and says whether it has one."""
        names = [name for name in ("return_embedding", "_return_embedding") if name in vars(self.target)]
        before = {name: vars(self.target)[name] for name in names}
        vars(self.target).update(dict.fromkeys(names, True))
        try:
            yield bool(names)
        finally:
            vars(self.target).update(before)

    def _returns_embeddings(self) -> bool:
        """Only a trial tells a store that has none yet from one that keeps them to itself."""
        from haystack import Document as Theirs

        if not self._can_filter:
            return any(document.embedding is not None for document in self._listing.values())
        try:
            self._write([Theirs(id=_NO_ID, content="", embedding=[1.0])])
        except Exception:  # noqa: BLE001 - it wants vectors of another length, so it may well hold some
            return False
        try:
            return any(found.embedding is not None for found in self._held([_NO_ID]).values())
        finally:
            self.delete([_NO_ID])


def _ours(document: Any) -> Document:
    return Document(document.id, document.content or "", document.meta)
