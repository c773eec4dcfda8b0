"""Where changes go: a file, a LangChain or Haystack store, or the caller's own object."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from loadstone._errors import UsageError
from loadstone._model import Change, Document
from loadstone._store.corpus import Batch
from loadstone._store.ledger import json_line

_NAME_ATTRIBUTES = ("name", "collection_name", "_collection_name", "index_name", "table_name")
_TAIL = 1 << 16


class Sink:
    """An object with `upsert(documents)` and `delete(ids)`, and perhaps `update_metadata(documents)`."""

    batch_size = 100

    def __init__(self, target: Any) -> None:
        self.target = target

    def send(self, batch: Batch) -> None:
        if batch.op == "delete":
            self.delete([document.id for document in batch.documents])
        else:
            (self.update if batch.op == "update" else self.upsert)(batch.documents)

    def upsert(self, documents: list[Document]) -> None:
        self.target.upsert(documents)

    def update(self, documents: list[Document]) -> None:
        getattr(self.target, "update_metadata", self.upsert)(documents)

    def delete(self, ids: list[str]) -> None:
        self.target.delete(ids)

    def lacks(self, ids: list[str]) -> bool:
        """Whether it is known to lack one of these, as a new or emptied index would."""
        return False


class LangChainSink(Sink):
    def upsert(self, documents: list[Document]) -> None:
        from langchain_core.documents import Document as Theirs

        theirs = [Theirs(document.text, metadata=document.metadata, id=document.id) for document in documents]
        # Stores differ on an id that they already have: some replace it, and some refuse or add it twice.
        if held := self._held([document.id for document in documents]):
            self.target.delete(held)
        self.target.add_documents(theirs, ids=[document.id for document in documents])

    def update(self, documents: list[Document]) -> None:
        """LangChain has no common way to change metadata without embedding; these stores have their own."""
        kinds = {kind.__name__ for kind in type(self.target).__mro__}
        ids = [document.id for document in documents]
        if len(self._held(ids) or ()) < len(ids):
            self.upsert(documents)
        elif "InMemoryVectorStore" in kinds:
            for document in documents:
                self.target.store[document.id]["metadata"] = document.metadata
        elif "Chroma" in kinds:
            # Chroma merges metadata, and drops a key that is given as None.
            before = {found.id: dict.fromkeys(found.metadata) for found in self.target.get_by_ids(ids)}
            self.target._collection.update(ids=ids, metadatas=[before[d.id] | d.metadata for d in documents])
        elif "QdrantVectorStore" in kinds:
            for document in documents:
                payload = {self.target.metadata_payload_key: document.metadata}
                self.target.client.set_payload(self.target.collection_name, payload, [document.id])
        else:
            self.upsert(documents)

    def delete(self, ids: list[str]) -> None:
        held = self._held(ids)
        if present := ids if held is None else held:
            self.target.delete(present)

    def lacks(self, ids: list[str]) -> bool:
        held = self._held(ids)
        return held is not None and len(held) < len(ids)

    def _held(self, ids: list[str]) -> list[str] | None:
        try:
            # Stores that keep UUIDs give our ids back with hyphens.
            return [str(found.id).replace("-", "") for found in self.target.get_by_ids(ids)]
        except NotImplementedError:
            return None


class HaystackSink(Sink):
    def upsert(self, documents: list[Document]) -> None:
        from haystack import Document as Theirs

        self._write([Theirs(id=d.id, content=d.text, meta=dict(d.metadata)) for d in documents])

    def update(self, documents: list[Document]) -> None:
        """The stored document keeps its embedding."""
        held = {found.id: found for found in self._held([document.id for document in documents])}
        self._write(
            [dataclasses.replace(held[d.id], meta=dict(d.metadata)) for d in documents if d.id in held]
        )
        self.upsert([document for document in documents if document.id not in held])

    def delete(self, ids: list[str]) -> None:
        self.target.delete_documents(ids)

    def lacks(self, ids: list[str]) -> bool:
        return not self.target.count_documents()

    def _held(self, ids: list[str]) -> list[Any]:
        return list(self.target.filter_documents({"field": "id", "operator": "in", "value": ids}))

    def _write(self, documents: list[Any]) -> None:
        from haystack.document_stores.types import DuplicatePolicy

        if documents:
            self.target.write_documents(documents, policy=DuplicatePolicy.OVERWRITE)


def changes_of(batch: Batch) -> list[Change]:
    if batch.op == "delete":
        return [Change("delete", document.id) for document in batch.documents]
    return [Change("upsert", document.id, document.text, document.metadata) for document in batch.documents]


class ChangesFile(Sink):
    """JSON Lines that the consumer reads and then removes."""

    batch_size = 2000

    def send(self, batch: Batch) -> None:
        with Path(self.target).open("a+b") as file:
            _drop_torn_line(file)
            file.write(b"".join(json_line(change.to_dict()) for change in changes_of(batch)))
            file.flush()
            os.fsync(file.fileno())

    def prepare(self) -> None:
        """The file exists after every sync, even one with nothing to say."""
        with Path(self.target).open("a+b") as file:
            _drop_torn_line(file)


def _drop_torn_line(file: BinaryIO) -> None:
    """A kill or a full disk may have cut the last line short. Its batch will come again."""
    size = end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - _TAIL))
        if (last := file.read(end - start).rfind(b"\n")) >= 0:
            end = start + last + 1
            break
        end = start
    if end < size:
        file.truncate(end)


def sinks_from(to: object) -> dict[str, Sink]:
    """Each sink under the name of its cursor."""
    if isinstance(to, Mapping) and not hasattr(to, "upsert"):
        return {f"named:{name}": _sink(target) for name, target in to.items()}
    several = isinstance(to, list | tuple) and not hasattr(to, "upsert")
    sinks, seen = {}, Counter[str]()
    for target in [] if to is None else to if several else [to]:  # type: ignore[attr-defined]
        labels = (getattr(target, attribute, None) for attribute in _NAME_ATTRIBUTES)
        name = f"{type(target).__name__}:{next((label for label in labels if isinstance(label, str)), '')}"
        seen[name] += 1
        sinks[f"{name}:{seen[name]}"] = _sink(target)
    return sinks


def _sink(target: object) -> Sink:
    langchain = sys.modules.get("langchain_core.vectorstores.base")
    if langchain and isinstance(target, langchain.VectorStore):
        return LangChainSink(target)
    if hasattr(target, "write_documents") and hasattr(target, "delete_documents"):
        return HaystackSink(target)
    if hasattr(target, "upsert") and hasattr(target, "delete"):
        return Sink(target)
    raise UsageError(
        f"can't sync to a {type(target).__name__}: pass a LangChain VectorStore, a Haystack DocumentStore, "
        "or an object with upsert(documents) and delete(ids)"
    )
