"""What a sink was seen to hold, and the deletions that it may have to be sent again."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from typing import Any

from loadstone._model import Document
from loadstone._store.corpus import Batch, Cursor

# A deletion is remembered while it is among the latest so many, or twice the corpus if that is more,
# and in any case for so many deliveries that changed something.
_DELETIONS_KEPT = 500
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
    # The version that was confirmed, or None once it is deleted; and a hash of its metadata as read back.
    version: str | None = None
    seen: str | None = None
    # Its id in the sink, where its own was taken.
    alias: str | None = None
    # The numbers of the deliveries that first wrote it and that last changed it.
    first: int = 0
    last: int = 0
    # How often something else has removed or changed it.
    losses: int = 0


class Receipts:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor, self._db, self._sink = cursor, cursor.db, cursor.sink
        row = self._db.execute("SELECT notes FROM sinks WHERE sink = ?", (self._sink,)).fetchone()
        # Whatever delivery wants to know of the sink as a whole on the next run.
        self.notes: dict[str, Any] = json.loads(row[0]) if row else {}
        self._delivery: int = self.notes.get("deliveries", 0) + 1

    def of(self, ids: list[str]) -> list[Receipt]:
        query = "SELECT * FROM receipts WHERE sink = ? AND id IN (SELECT value FROM json_each(?))"
        rows = {row[1]: row[1:] for row in self._db.execute(query, (self._sink, json.dumps(ids)))}
        return [Receipt(*rows.get(id, [id])) for id in ids]

    def save(self, receipts: Iterable[Receipt]) -> None:
        rows = ((self._sink, *astuple(receipt)) for receipt in receipts)
        self._db.executemany("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def keep_notes(self) -> None:
        self._db.execute("INSERT OR REPLACE INTO sinks VALUES (?, ?)", (self._sink, json.dumps(self.notes)))

    def confirm(self, batch: Batch, receipts: list[Receipt]) -> None:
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
        query = "SELECT id FROM delivered WHERE sink = ? AND id > ? ORDER BY id LIMIT 2 OFFSET ?"
        rows = self._db.execute(query, (self._sink, self.notes.get("after", ""), _IDS_SAMPLED - 1)).fetchall()
        self.notes["after"] = rows[0][0] if len(rows) == 2 else ""

    def deleted(self, size: int, *, latest_only: bool) -> Iterator[Batch]:
        limit = _DELETIONS_KEPT if latest_only else -1
        return self._cursor.batches(f"{_DELETED} ORDER BY last DESC LIMIT {limit}", size)

    def cite(self, documents: list[Document]) -> None:
        sources = {str(document.metadata["source"]) for document in documents}
        self._db.executemany("INSERT OR REPLACE INTO cited VALUES (?)", ((source,) for source in sources))

    def is_cited(self, source: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM cited WHERE source = ?", (source,)).fetchone())

    def close(self) -> None:
        """Keep the notes. After a change, forget enough for the store's size to follow the corpus."""
        if self.notes.get("deliveries") == self._delivery:
            kept = max(_DELETIONS_KEPT, 2 * self._cursor.count())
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
        self.keep_notes()
        self._db.commit()
