"""A Haystack `DocumentStore` as a sink. A document that it already holds keeps its embedding."""

import dataclasses
from typing import Any

from loadstone._model import Document
from loadstone._sinks.sink import Sink


class HaystackSink(Sink):
    def prepare(self, unconfirmed: set[str]) -> None:
        self._unconfirmed = unconfirmed
        self._is_empty = not self.target.count_documents()
        # It holds nothing that its cursor doesn't know of.
        self._is_in_step = self._is_empty

    def lacks(self, ids: list[str]) -> bool:
        held = self._held(ids)
        is_behind = self._is_empty if held is None else len(held) < len(ids)
        self._is_in_step |= not is_behind
        return is_behind

    def upsert(self, documents: list[Document]) -> None:
        """Ask only for ids that it may hold, as some stores search all their documents for each."""
        ids = [d.id for d in documents if not self._is_in_step or d.id in self._unconfirmed]
        self._write(documents, ids)

    def update(self, documents: list[Document]) -> None:
        self._write(documents, [document.id for document in documents])

    def delete(self, ids: list[str]) -> None:
        self.target.delete_documents(ids)

    def _write(self, documents: list[Document], perhaps_held: list[str]) -> None:
        from haystack import Document as Theirs
        from haystack.document_stores.types import DuplicatePolicy

        held = (self._held(perhaps_held) if perhaps_held else None) or {}
        theirs = [
            dataclasses.replace(held.get(d.id) or Theirs(id=d.id, content=d.text), meta=dict(d.metadata))
            for d in documents
        ]
        self.target.write_documents(theirs, policy=DuplicatePolicy.OVERWRITE)

    def _held(self, ids: list[str]) -> dict[str, Any] | None:
        """None if the store can't filter by id."""
        from haystack.errors import FilterError

        try:
            found = self.target.filter_documents({"field": "id", "operator": "in", "value": ids})
        except FilterError:
            return None
        return {document.id: document for document in found}
