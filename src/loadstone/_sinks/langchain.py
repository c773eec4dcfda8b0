"""A LangChain `VectorStore` as a sink, through the methods that all of them have."""

import contextlib
from typing import Any

from loadstone._errors import SinkError
from loadstone._hashes import hash_of
from loadstone._model import Document
from loadstone._sinks.sink import Sink


class LangChainSink(Sink):
    is_searchable = True
    _unconfirmed: frozenset[str] | set[str] = frozenset()

    def prepare(self, unconfirmed: set[str]) -> None:
        self._unconfirmed = unconfirmed

    def upsert(self, documents: list[Document]) -> None:
        if perhaps_held := [document.id for document in documents if document.id in self._unconfirmed]:
            with contextlib.suppress(LookupError, ValueError):  # how stores refuse an id that they don't have
                self.delete(perhaps_held)
        self.target.add_documents(theirs(documents), ids=[document.id for document in documents])

    def update(self, documents: list[Document]) -> None:
        """Stores differ on an id that they already have: some replace it, and some refuse or add it twice."""
        self.delete([document.id for document in documents])
        self.upsert(documents)

    def delete(self, ids: list[str]) -> None:
        if self.target.delete(ids) is False:
            raise SinkError("its delete() returned False")

    def can_read(self) -> bool:
        try:
            self.read([hash_of()])
        except NotImplementedError:
            return False
        return True

    def read(self, ids: list[str]) -> list[Document]:
        found = [ours(document.id, document) for document in self.target.get_by_ids(ids) if document]
        if {document.id for document in found} <= set(ids):
            return found
        # It gives back ids of its own making, or none.
        return [ours(id, document) for id in ids for document in self.target.get_by_ids([id]) if document]

    def count(self) -> int | None:
        return None

    def search(self, text: str, limit: int, notes: dict[str, Any]) -> list[Document] | None:
        try:
            return [ours(hit.id, hit) for hit in self._search(text, limit, notes)]
        except Exception:  # noqa: BLE001 - it needs other arguments, or has no table yet
            notes.pop("query", None)
            return None

    def _search(self, text: str, limit: int, notes: dict[str, Any]) -> Any:
        """By last night's vector if it can, so that a quiet night embeds nothing."""
        if self.target.embeddings:
            if notes.get("query", [None])[0] != hash_of(text):
                notes["query"] = hash_of(text), list(map(float, self.target.embeddings.embed_query(text)))
            with contextlib.suppress(NotImplementedError):
                return self.target.similarity_search_by_vector(notes["query"][1], k=limit)
        return self.target.similarity_search(text, k=limit)


def theirs(documents: list[Document]) -> list[Any]:
    from langchain_core.documents import Document as Theirs

    return [Theirs(document.text, metadata=dict(document.metadata), id=document.id) for document in documents]


def ours(id: object, document: Any) -> Document:
    """Qdrant has the id in the metadata."""
    return Document(plain_id(id or document.metadata.get("_id")), document.page_content, document.metadata)


def plain_id(id: object) -> str:
    """Stores that keep UUIDs give ours back with hyphens."""
    return str(id).replace("-", "").lower()
