"""What a sink was seen to hold, and the deletions that it may have to be sent again."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from loadstone._model import Document
from loadstone._store.corpus import Batch, Cursor, document_of

# A deletion is remembered while it is among the latest so many, or twice the corpus if that is more,
# and in any case for so many deliveries that changed something.
DELETIONS_KEPT = 500
_DELIVERIES_KEPT = 7
# What a quiet night asks for: one id of each of the latest changes, and the next few of all ids.
_CHANGES_SAMPLED = 60
_IDS_SAMPLED = 200

# What the sink should be right about before anything is sent.
_WRITTEN = (
    """SELECT 'upsert' AS op, id FROM delivered JOIN documents USING (id, version) WHERE sink = :sink"""
)
_DELETED = """SELECT 'delete' AS op, id FROM receipts WHERE sink = :sink AND version IS NULL
    AND NOT EXISTS (SELECT 1 FROM delivered WHERE sink = :sink AND id = receipts.id)
    AND id NOT IN (SELECT id FROM documents)"""


@dataclass
class Receipt:
    """One document in one sink."""

    id: str
    # The version that was confirmed, or None once it is deleted; and a hash of how it looked in the sink.
    version: str | None = None
    seen: str | None = None
    # Its id in the sink, where its own was taken.
    alias: str | None = None
    # The numbers of the deliveries that first wrote it and that last changed it.
    first: int = 0
    last: int = 0
    # The metadata keys that it has ever been sent with.
    keys: list[str] = field(default_factory=list)


class Receipts:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor, self._db, self._sink = cursor, cursor.db, cursor.sink
        # Whatever delivery wants to know of the sink as a whole on the next run.
        self.notes = notes_on(self._db, self._sink)
        self._delivery: int = self.notes.get("deliveries", 0) + 1

    def of(self, ids: list[str]) -> list[Receipt]:
        query = "SELECT * FROM receipts WHERE sink = ? AND id IN (SELECT value FROM json_each(?))"
        rows = self._db.execute(query, (self._sink, json.dumps(ids)))
        found = {row[1]: replace(Receipt(*row[1:-1]), keys=json.loads(row[-1])) for row in rows}
        return [found.get(id) or Receipt(id) for id in ids]

    def save(self, receipts: Iterable[Receipt]) -> None:
        rows = ((self._sink, *(vars(each) | {"keys": json.dumps(each.keys)}).values()) for each in receipts)
        self._db.executemany("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def confirm(self, batch: Batch, receipts: list[Receipt] | None = None) -> None:
        receipts = receipts or self.of(batch.ids)
        for receipt, version in zip(receipts, batch.versions, strict=True):
            # What is only put back keeps its place in the order of changes.
            if receipt.version != version or not receipt.last:
                receipt.version, receipt.last = version, self._delivery
                receipt.first = receipt.first or self._delivery
                self.notes["deliveries"] = self._delivery
        self.save(receipts)
        self.keep_notes()
        self._cursor.confirm(batch)

    def settled(self, size: int) -> Iterator[Batch]:
        """All that the sink has confirmed and that still holds."""
        return self._cursor.batches(f"{_WRITTEN} UNION ALL {_DELETED}", size)

    def sample(self, size: int) -> Iterator[Batch]:
        """Of each change, the newest document written and the oldest deleted: an old copy differs in one."""
        query = f"""WITH settled AS ({_WRITTEN} UNION ALL {_DELETED})
            SELECT op, id FROM (
                SELECT op, id, max(iif(op = 'delete', -first, first))
                FROM settled CROSS JOIN receipts USING (id) WHERE sink = :sink
                GROUP BY last, op ORDER BY last DESC LIMIT {_CHANGES_SAMPLED})
            UNION SELECT * FROM (SELECT * FROM settled WHERE id > :after ORDER BY id LIMIT {_IDS_SAMPLED})"""
        return self._cursor.batches(query, size, after=self.notes.get("after", ""))

    def move_sample(self) -> None:
        """So that the samples come round to every id."""
        query = f"""SELECT id FROM ({_WRITTEN} UNION ALL {_DELETED}) WHERE id > :after
            ORDER BY id LIMIT 2 OFFSET {_IDS_SAMPLED - 1}"""
        rows = self._db.execute(query, {"sink": self._sink, "after": self.notes.get("after", "")}).fetchall()
        self.notes["after"] = rows[0][0] if len(rows) == 2 else ""

    def ends(self) -> dict[str, Document]:
        """Of what the sink has confirmed, the newest change, which an old copy lacks, and the oldest."""
        query = """SELECT id, text, metadata FROM delivered JOIN documents USING (id, version)
            LEFT JOIN receipts USING (sink, id) WHERE sink = ? ORDER BY last {0}, first {0}, id {0} LIMIT 1"""
        return {
            end: document_of(*row)
            for end, order in (("newest", "DESC"), ("oldest", "ASC"))
            for row in self._db.execute(query.format(order), (self._sink,)).fetchall()
        }

    def deleted(self, size: int, latest: int = -1) -> Iterator[Batch]:
        return self._cursor.batches(f"{_DELETED} ORDER BY last DESC LIMIT {latest}", size)

    def ids(self) -> set[str]:
        """All under which the sink may hold this store's documents."""
        query = """SELECT id FROM documents UNION SELECT id FROM delivered WHERE sink = :sink
            UNION SELECT alias FROM receipts WHERE sink = :sink AND alias IS NOT NULL"""
        return {id for (id,) in self._db.execute(query, {"sink": self._sink})}

    def seen_of_corpus(self) -> set[str | None]:
        query = "SELECT seen FROM receipts JOIN documents USING (id) WHERE sink = ?"
        return {seen for (seen,) in self._db.execute(query, (self._sink,))}

    def cite(self, documents: list[Document]) -> None:
        sources = {str(document.metadata["source"]) for document in documents}
        self._db.executemany("INSERT OR REPLACE INTO cited VALUES (?)", ((source,) for source in sources))

    def is_cited(self, source: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM cited WHERE source = ?", (source,)).fetchone())

    def close(self, fault: str | None = None) -> None:
        """Keep the notes. After a change, forget enough for the store's size to follow the corpus."""
        if self.notes.get("deliveries") == self._delivery:
            kept = max(DELETIONS_KEPT, 2 * self._cursor.count())
            self._db.execute(
                f"""DELETE FROM receipts WHERE sink = :sink AND last <= :old AND id IN (
                    SELECT id FROM ({_DELETED} ORDER BY last DESC LIMIT -1 OFFSET :kept))""",
                {"sink": self._sink, "old": self._delivery - _DELIVERIES_KEPT, "kept": kept},
            )
            self._db.execute(
                """DELETE FROM cited WHERE rowid IN (SELECT rowid FROM cited
                    WHERE source NOT IN (SELECT json_extract(metadata, '$.source') || '' FROM documents)
                    ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
                (kept,),
            )
        self.notes["fault"] = fault
        self.keep_notes()
        self._db.commit()

    def keep_notes(self) -> None:
        keep_notes_on(self._db, self._sink, self.notes)


def notes_on(db: sqlite3.Connection, name: str) -> dict[str, Any]:
    row = db.execute("SELECT notes FROM sinks WHERE sink = ?", (name,)).fetchone()
    return dict(json.loads(row[0])) if row else {}


def keep_notes_on(db: sqlite3.Connection, name: str, notes: dict[str, Any]) -> None:
    db.execute("INSERT OR REPLACE INTO sinks VALUES (?, ?)", (name, json.dumps(notes)))
