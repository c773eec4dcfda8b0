"""Where changes go. Any object with `upsert` and `delete` will do; other kinds of sink adapt to this."""

from collections.abc import Sized
from typing import Any

from loadstone._model import Document
from loadstone._store.corpus import Batch


class Sink:
    """An object with `upsert(documents)` and `delete(ids)`, and perhaps `update_metadata(documents)`."""

    batch_size = 100

    def __init__(self, target: Any) -> None:
        self.target = target

    def prepare(self, unconfirmed: set[str]) -> None:
        """Called before any batch, with the ids whose last delivery was cut off."""

    def lacks(self, ids: list[str]) -> bool:
        """Whether it is known to lack one of these, as a new or emptied index would."""
        return isinstance(self.target, Sized) and not len(self.target)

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
