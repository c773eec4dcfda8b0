"""Where changes go. Any object with `upsert` and `delete` will do; other kinds of sink adapt to this."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

from loadstone._errors import SinkError
from loadstone._hashes import hash_of
from loadstone._model import Document
from loadstone._store.corpus import Batch


class Sink:
    """An object with `upsert(documents)` and `delete(ids)`, and perhaps the optional methods used below."""

    batch_size = 100

    def __init__(self, target: Any) -> None:
        self.target = target
        # For one that can be read: gives the ids of this store's documents.
        self.own_ids: Callable[[], set[str]] = set

    def prepare(self, unconfirmed: set[str]) -> None:
        """For a trusted one: called before any batch, with the ids that it may or may not hold."""

    def send(self, batch: Batch) -> None:
        if batch.op == "delete":
            self.delete(batch.ids)
        else:
            (self.update if batch.op == "update" else self.upsert)(batch.documents)

    def upsert(self, documents: list[Document]) -> None:
        self.target.upsert(documents)

    def update(self, documents: list[Document]) -> None:
        """Give other metadata to documents that it holds."""
        getattr(self.target, "update_metadata", self.upsert)(documents)

    def delete(self, ids: list[str]) -> None:
        self.target.delete(ids)

    def can_read(self) -> bool:
        return hasattr(self.target, "read_back")

    def read(self, ids: list[str]) -> list[Document]:
        """Those of these documents that it holds."""
        return list(self.target.read_back(ids))

    def count(self) -> int | None:
        """Of all that it holds, from whoever. None if it can't tell."""
        return len(self.target) if isinstance(self.target, Sized) else None

    def documents(self) -> Iterable[Document]:
        """All that it holds, if it can list them."""
        return ()

    def taken(self, ids: list[str]) -> set[str]:
        """Those of these ids, none of which it holds, that a neighbouring collection keeps it from using."""
        return set()

    def alias(self, id: str, source: object) -> str:
        """The id for a document whose own is taken."""
        return hash_of(id, source)


@contextlib.contextmanager
def blaming() -> Iterator[None]:
    """Whatever a sink raises is its own fault, even an error of SQLite's or of a disk."""
    try:
        yield
    except SinkError:
        raise
    except Exception as error:
        raise SinkError(f"{type(error).__name__}: {error}") from error
