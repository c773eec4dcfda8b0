"""The vectors that a store keeps, by model and text."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from loadstone._model import Document
from loadstone._store.corpus import document_of

_MODELS = "SELECT id, key, claim, name, address, cuts_at, writes FROM models"
_WITH_VECTORS = """documents
    LEFT JOIN embedded ON embedded.model = :model AND embedded.id = documents.id
        AND embedded.version = documents.version
    LEFT JOIN vectors ON vectors.model = :model AND vectors.hash = embedded.hash"""
_NEEDED = """model IN (SELECT value FROM json_each(:used))
    AND EXISTS (SELECT 1 FROM embedded WHERE embedded.model = own.model AND embedded.hash = own.hash)"""


@dataclass
class StoredModel:
    db: sqlite3.Connection
    id: int
    key: str
    claim: str
    name: str
    address: str
    cuts_at: int | None
    writes: int

    @property
    def dimensions(self) -> int | None:
        """Asked afresh, as two sinks may each have this model."""
        query = "SELECT length(vector) / 4 FROM vectors WHERE model = ? LIMIT 1"
        return next((size for (size,) in self.db.execute(query, (self.id,))), None)

    def move(self, name: str, address: str) -> None:
        self.name, self.address = name, address
        with self.db:
            self.db.execute("UPDATE models SET name = ?, address = ? WHERE id = ?", (name, address, self.id))

    def get(self, hash: bytes) -> bytes | None:
        query = "SELECT vector FROM vectors WHERE model = ? AND hash = ?"
        return next((vector for (vector,) in self.db.execute(query, (self.id, hash))), None)

    def has(self, hash: bytes) -> bool:
        query = "SELECT 1 FROM vectors WHERE model = ? AND hash = ?"
        return self.db.execute(query, (self.id, hash)).fetchone() is not None

    def put(self, vectors: Mapping[bytes, bytes], cuts_at: int | None) -> None:
        """At once and for good, as they have been paid for."""
        with self.db:
            rows = ((self.id, hash, vector) for hash, vector in vectors.items())
            self.db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
            query = "UPDATE models SET cuts_at = ?, writes = writes + 1 WHERE id = ?"
            self.db.execute(query, (cuts_at, self.id))

    def link(self, hashes: Mapping[str, bytes]) -> None:
        """Note which text stands for each document, by its id."""
        with self.db:
            self.db.executemany(
                "INSERT OR REPLACE INTO embedded SELECT ?, id, version, ? FROM documents WHERE id = ?",
                ((self.id, hash, id) for id, hash in hashes.items()),
            )
            self.db.execute("UPDATE models SET writes = writes + 1 WHERE id = ?", (self.id,))

    def lacking(self) -> list[str]:
        """The ids of the documents that have no vector."""
        query = f"SELECT documents.id FROM {_WITH_VECTORS} WHERE vectors.hash IS NULL ORDER BY input, place"
        return [id for (id,) in self.db.execute(query, {"model": self.id})]

    def of_corpus(self) -> Iterator[tuple[str, bytes | None]]:
        """Each document's id and vector."""
        return self.db.execute(f"SELECT documents.id, vector FROM {_WITH_VECTORS}", {"model": self.id})


def add_model(db: sqlite3.Connection, claim: str, name: str, address: str) -> StoredModel:
    with db:
        added = db.execute(
            """INSERT INTO models (key, claim, name, address) VALUES (
                :claim || coalesce((SELECT '#' || max(id) FROM models WHERE claim = :claim), ''),
                :claim, :name, :address)""",
            {"claim": claim, "name": name, "address": address},
        )
    return _models(db, "id = ?", added.lastrowid)[0]


def models_named(db: sqlite3.Connection, name: str) -> list[StoredModel]:
    return _models(db, "name = ?", name)


def models_claiming(db: sqlite3.Connection, claim: str) -> list[StoredModel]:
    return _models(db, "claim = ?", claim)


def searched_model(db: sqlite3.Connection) -> StoredModel | None:
    return next(iter(_models(db, "is_searched")), None)


def _models(db: sqlite3.Connection, condition: str, *values: object) -> list[StoredModel]:
    rows = db.execute(f"{_MODELS} WHERE {condition} ORDER BY is_searched DESC, id DESC", values)
    return [StoredModel(db, *row) for row in rows]


def documents_of(db: sqlite3.Connection, ids: Sequence[str]) -> list[Document]:
    query = "SELECT documents.id, text, metadata FROM json_each(?) JOIN documents ON documents.id = value"
    return [document_of(*row) for row in db.execute(query, (json.dumps(ids),))]


def last_run(db: sqlite3.Connection) -> object:
    """It differs once the corpus may."""
    return db.execute("SELECT * FROM runs ORDER BY number DESC LIMIT 1").fetchone()


def settle(
    db: sqlite3.Connection, searched: StoredModel | None, used: Iterable[StoredModel], grace: float
) -> None:
    """Mark the model that search is to use, and drop what has been spare for `grace` seconds."""
    values = {
        "searched": searched and searched.id,
        "used": json.dumps([model.id for model in used]),
        "now": time.time(),
        "grace": grace,
    }
    steps = (
        "UPDATE models SET is_searched = NOT is_searched WHERE is_searched != (id IS :searched)",
        "DELETE FROM embedded WHERE id NOT IN (SELECT id FROM documents)",
        f"DELETE FROM spare_vectors AS own WHERE {_NEEDED}",
        f"""INSERT OR IGNORE INTO spare_vectors
            SELECT model, hash, :now FROM vectors AS own WHERE NOT ({_NEEDED})""",
        """DELETE FROM vectors WHERE rowid IN (
            SELECT vectors.rowid FROM spare_vectors CROSS JOIN vectors USING (model, hash)
            WHERE since < :now - :grace)""",
        "DELETE FROM spare_vectors WHERE since < :now - :grace",
    )
    unused = """SELECT id FROM models WHERE id NOT IN (SELECT value FROM json_each(:used))
        AND NOT EXISTS (SELECT 1 FROM vectors WHERE model = models.id)"""
    with db:
        for step in steps:
            db.execute(step, values)
        db.execute(f"DELETE FROM embedded WHERE model IN ({unused})", values)
        db.execute(f"DELETE FROM models WHERE id IN ({unused})", values)
