"""A LangChain `VectorStore` as a sink. An id hashes its text, so what a store holds is not embedded again."""

from collections.abc import Callable
from typing import Any

from loadstone._errors import SinkError
from loadstone._model import Document
from loadstone._sinks.sink import Sink


class LangChainSink(Sink):
    def lacks(self, ids: list[str]) -> bool:
        held = self._held(ids)
        return held is not None and len(held) < len(ids)

    def upsert(self, documents: list[Document]) -> None:
        self._write(documents, self._held([document.id for document in documents]) or set())

    def update(self, documents: list[Document]) -> None:
        ids = [document.id for document in documents]
        if (held := self._held(ids)) is None:
            self._remove(ids)
        self._write(documents, held or set())

    def delete(self, ids: list[str]) -> None:
        """Some stores refuse an id that they don't have."""
        held = self._held(ids)
        if present := [id for id in ids if held is None or id in held]:
            self._remove(present)

    def _write(self, documents: list[Document], held: set[str]) -> None:
        from langchain_core.documents import Document as Theirs

        old = [document for document in documents if document.id in held]
        kinds = (kind.__name__ for kind in type(self.target).__mro__)
        relabel = next(filter(None, map(_RELABELLERS.get, kinds)), None)
        if old and relabel:
            relabel(self.target, old)
            documents = [document for document in documents if document.id not in held]
        elif old:
            # Stores differ on an id that they already have: some replace it, and some refuse or add it twice.
            self._remove([document.id for document in old])
        if documents:
            theirs = [Theirs(d.text, metadata=d.metadata, id=d.id) for d in documents]
            self.target.add_documents(theirs, ids=[document.id for document in documents])

    def _remove(self, ids: list[str]) -> None:
        if self.target.delete(ids) is False:
            raise SinkError("the store's delete() returned False")

    def _held(self, ids: list[str]) -> set[str] | None:
        """None if the store can't tell."""
        try:
            found = self.target.get_by_ids(ids)
        except NotImplementedError:
            return None
        # Qdrant has the id in the metadata, and stores that keep UUIDs give ours back with hyphens.
        return {str(document.id or document.metadata.get("_id")).replace("-", "") for document in found}


def _relabel_in_memory(store: Any, documents: list[Document]) -> None:
    for document in documents:
        store.store[document.id]["metadata"] = document.metadata


def _relabel_chroma(store: Any, documents: list[Document]) -> None:
    """Chroma merges metadata, and drops a key that is given as None."""
    ids = [document.id for document in documents]
    cleared = {found.id: dict.fromkeys(found.metadata) for found in store.get_by_ids(ids)}
    store._collection.update(ids=ids, metadatas=[cleared[d.id] | d.metadata for d in documents])


def _relabel_qdrant(store: Any, documents: list[Document]) -> None:
    for document in documents:
        payload = {store.metadata_payload_key: document.metadata}
        store.client.set_payload(store.collection_name, payload, [document.id])


def _relabel_faiss(store: Any, documents: list[Document]) -> None:
    from langchain_core.documents import Document as Theirs

    store.docstore.delete([document.id for document in documents])
    store.docstore.add({d.id: Theirs(d.text, metadata=d.metadata, id=d.id) for d in documents})


# LangChain has no common way to change metadata without embedding. These classes have their own.
_RELABELLERS: dict[str, Callable[[Any, list[Document]], None]] = {
    "InMemoryVectorStore": _relabel_in_memory,
    "Chroma": _relabel_chroma,
    "QdrantVectorStore": _relabel_qdrant,
    "FAISS": _relabel_faiss,
}
