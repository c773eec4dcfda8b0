"""A LangChain `VectorStore` as a sink, through the methods that all of them have."""

from typing import Any

from loadstone._errors import SinkError
from loadstone._hashes import hash_of
from loadstone._model import Document
from loadstone._sinks.sink import Sink


class LangChainSink(Sink):
    def upsert(self, documents: list[Document]) -> None:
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

    def search(self, text: str, limit: int, memo: dict[str, Any]) -> list[Document]:
        """By last night's vector if it can, so that a quiet night embeds nothing."""
        store = self.target
        if store.embeddings:
            if memo.get("text") != hash_of(text):
                memo.update(vector=list(map(float, store.embeddings.embed_query(text))), text=hash_of(text))
            try:
                hits = store.similarity_search_by_vector(memo["vector"], k=limit)
                return [ours(hit.id, hit) for hit in hits]
            except Exception:  # noqa: BLE001 - it has no such search, or has another model by now
                memo.clear()
        return [ours(hit.id, hit) for hit in store.similarity_search(text, k=limit)]


def theirs(documents: list[Document]) -> list[Any]:
    from langchain_core.documents import Document as Theirs

    return [Theirs(document.text, metadata=dict(document.metadata), id=document.id) for document in documents]


def ours(id: object, document: Any) -> Document:
    """Qdrant has the id in the metadata."""
    return Document(plain_id(id or document.metadata.get("_id")), document.page_content, document.metadata)


def plain_id(id: object) -> str:
    """Stores that keep UUIDs give ours back with hyphens."""
    return str(id).replace("-", "").lower()
