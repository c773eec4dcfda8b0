"""The stored documents, and what each sink has yet to be told about them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, starmap
from typing import Literal

from loadstone._model import Document

_UNWRITTEN = """FROM documents LEFT JOIN delivered ON delivered.sink = :sink AND delivered.id = documents.id
    WHERE delivered.version IS NOT documents.version"""
_UNDELETED = "FROM delivered WHERE sink = :sink AND id NOT IN (SELECT id FROM documents)"


def document_of(id: str, text: str, metadata: str) -> Document:
    return Document(id, text, json.loads(metadata))


def documents(db: sqlite3.Connection) -> Iterator[Document]:
    return starmap(document_of, db.execute("SELECT id, text, metadata FROM documents ORDER BY input, place"))


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM documents").fetchone()[0])


def longest_first(db: sqlite3.Connection) -> Iterator[Document]:
    query = "SELECT id, text, metadata FROM documents WHERE rowid = ?"
    for row in db.execute("SELECT rowid FROM documents ORDER BY length(text) DESC").fetchall():
        yield document_of(*db.execute(query, row).fetchone())


@dataclass
class Batch:
    # "update" is for documents that the sink has, with other metadata.
    op: Literal["upsert", "update", "delete"]
    documents: list[Document] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)

    @property
    def ids(self) -> list[str]:
        return [document.id for document in self.documents]

    def only(self, chosen: list[bool]) -> "Batch":
        return Batch(self.op, list(compress(self.documents, chosen)), list(compress(self.versions, chosen)))


@dataclass
class Cursor:
    """What one sink holds. Its changes are the difference from the corpus, so no log of them has to grow."""

    db: sqlite3.Connection
    sink: str

    def pending(self, size: int) -> Iterator[Batch]:
        """New before old, so that a search never finds a page absent while it is being replaced."""
        yield from self.writes(size)
        yield from self.deletions(size)

    def writes(self, size: int) -> Iterator[Batch]:
        query = f"""SELECT iif(delivered.version IS NULL, 'upsert', 'update'), documents.id {_UNWRITTEN}
            ORDER BY 1 DESC, input, place"""
        return self.batches(query, size)

    def deletions(self, size: int) -> Iterator[Batch]:
        return self.batches(f"SELECT 'delete', id {_UNDELETED}", size)

    def corpus(self, size: int) -> Iterator[Batch]:
        """All of it, whatever the sink holds."""
        return self.batches("SELECT 'upsert', id FROM documents", size)

    def count_pending(self, *, deletions: bool = True) -> int:
        tables = (_UNWRITTEN, _UNDELETED) if deletions else (_UNWRITTEN,)
        return sum(
            self.db.execute(f"SELECT count(*) {each}", {"sink": self.sink}).fetchone()[0] for each in tables
        )

    def batches(self, listing: str, size: int, **values: object) -> Iterator[Batch]:
        """Of a query for operations and ids. It is run first, so the caller may change what it reads."""
        self.db.execute("CREATE TEMP TABLE IF NOT EXISTS pending (op TEXT, id TEXT)")
        self.db.execute("DELETE FROM pending")
        self.db.execute(f"INSERT INTO pending {listing}", {"sink": self.sink, **values})
        query = """SELECT op, id, text, metadata, version FROM pending LEFT JOIN documents USING (id)
            WHERE pending.rowid > ? ORDER BY pending.rowid LIMIT ?"""
        done = 0
        while rows := self.db.execute(query, (done, size)).fetchall():
            batch = Batch(rows[0][0])
            for _, id, text, metadata, version in (row for row in rows if row[0] == batch.op):
                batch.documents.append(document_of(id, text or "", metadata or "{}"))
                batch.versions.append(version)
            done += len(batch.documents)
            yield batch

    def begin(self, batch: Batch) -> None:
        """Note that the sink may get these. If we die now, the next run sends or deletes them again."""
        self.doubt(batch.ids)
        self.db.commit()

    def confirm(self, batch: Batch) -> None:
        ids = batch.ids
        if batch.op == "delete":
            self.db.executemany(
                "DELETE FROM delivered WHERE sink = ? AND id = ?", ((self.sink, id) for id in ids)
            )
        else:
            rows = ((version, self.sink, id) for id, version in zip(ids, batch.versions, strict=True))
            self.db.executemany("UPDATE delivered SET version = ? WHERE sink = ? AND id = ?", rows)
        self.db.commit()

    def unconfirmed(self) -> set[str]:
        """The ids whose delivery was cut off."""
        query = "SELECT id FROM delivered WHERE sink = ? AND version IS NULL"
        return {id for (id,) in self.db.execute(query, (self.sink,))}

    def ids(self) -> list[str]:
        """All that the sink has been sent, confirmed or not."""
        return [id for (id,) in self.db.execute("SELECT id FROM delivered WHERE sink = ?", (self.sink,))]

    def count(self) -> int:
        """How many documents the sink has confirmed."""
        query = "SELECT count(version) FROM delivered WHERE sink = ?"
        return int(self.db.execute(query, (self.sink,)).fetchone()[0])

    def doubt(self, ids: Iterable[str]) -> None:
        """Have these written again or, if the corpus lacks them, deleted."""
        self.db.executemany(
            "INSERT OR REPLACE INTO delivered VALUES (?, ?, NULL)", ((self.sink, id) for id in ids)
        )

    def doubt_all(self) -> None:
        self.db.execute("UPDATE delivered SET version = NULL WHERE sink = ?", (self.sink,))

    def assume_caught_up(self) -> None:
        """Start a new cursor at the corpus as it stands."""
        self.db.execute("INSERT INTO delivered SELECT ?, id, version FROM documents", (self.sink,))
