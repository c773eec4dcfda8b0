"""A Haystack `DocumentStore` as a sink. A document that it already holds keeps its embedding."""

from __future__ import annotations

import dataclasses
from typing import Any

from loadstone._model import Document
from loadstone._sync.sinks import Sink


class HaystackSink(Sink):
    def lacks(self, ids: list[str]) -> bool:
        held = self._held(ids)
        return not self.target.count_documents() if held is None else len(held) < len(ids)

    def upsert(self, documents: list[Document]) -> None:
        from haystack import Document as Theirs
        from haystack.document_stores.types import DuplicatePolicy

        held = self._held([document.id for document in documents]) or {}
        theirs = [
            dataclasses.replace(held.get(d.id) or Theirs(id=d.id, content=d.text), meta=dict(d.metadata))
            for d in documents
        ]
        self.target.write_documents(theirs, policy=DuplicatePolicy.OVERWRITE)

    def update(self, documents: list[Document]) -> None:
        self.upsert(documents)

    def delete(self, ids: list[str]) -> None:
        self.target.delete_documents(ids)

    def _held(self, ids: list[str]) -> dict[str, Any] | None:
        """None if the store can't filter by id."""
        from haystack.errors import FilterError

        try:
            found = self.target.filter_documents({"field": "id", "operator": "in", "value": ids})
        except FilterError:
            return None
        return {document.id: document for document in found}
