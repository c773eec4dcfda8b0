"""A store, as those who only read it see it."""

import contextlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from loadstone._model import Document
from loadstone._search import Hits, Searcher, Where
from loadstone._store import corpus, database, views
from loadstone._store.ledger import Ledger


class Store:
    """Reads a store. Each call sees the last finished sync, even while the next one runs."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(os.path.abspath(path))
        views.check(self.path)

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        """What searches keep can't go to another process."""
        return Store, (self.path,)

    def documents(self) -> Iterator[Document]:
        """All of its documents, input by input."""
        db = views.open_to_read(self.path)

        def documents() -> Iterator[Document]:
            with database.translating(self.path), contextlib.closing(db):
                yield from corpus.documents(db)

        return documents()

    @property
    def ledger(self) -> Ledger:
        """What became of each input in the last sync."""
        return Ledger(views.open_to_read(self.path), "ledger")

    @views.retried
    def why(self, input: str | os.PathLike[str]) -> str:
        """What became of one input, or which rule left it out, for a person to read."""
        from loadstone._sync.why import explain  # it needs every source, and those are slow to import

        with views.in_place(self.path) as db:
            return explain(db, os.fspath(input))

    def search(self, query: str, k: int = 5, where: Where | None = None) -> Hits:
        """The `k` passages that best answer a query, of those whose metadata has all of `where`."""
        return self._searcher.search(query, k, where)

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self.path)


def export(store: str | os.PathLike[str]) -> Iterator[Document]:
    """The store's documents, as of the last finished sync."""
    return Store(store).documents()
