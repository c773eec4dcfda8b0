"""A run's working tables. They are temporary, so that memory stays flat and nothing is left behind."""

from __future__ import annotations

import sqlite3
from collections import Counter

from loadstone._store import content_cache, frontier

_SCHEMA = """
CREATE TEMP TABLE texts (
    lane TEXT NOT NULL, fingerprint TEXT NOT NULL, url TEXT NOT NULL, sketch TEXT NOT NULL,
    UNIQUE (lane, fingerprint)
);
CREATE INDEX temp.texts_by_url ON texts (url);
CREATE TEMP TABLE occurrences (
    input TEXT NOT NULL, text BLOB NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (input, text)
) WITHOUT ROWID;
"""
_COUNTED_IN_MEMORY = 50_000


class Connection(sqlite3.Connection):
    """Closes when the last ledger that reads from it is gone."""

    def __del__(self) -> None:
        self.close()


def connect(path: str = "") -> sqlite3.Connection:
    """Open a database, by default a private one that SQLite deletes."""
    # The engine writes on its own thread while the caller may read the ledger.
    return sqlite3.connect(path, check_same_thread=False, factory=Connection, uri=True, timeout=30)


def prepare(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA temp.cache_size = -8000")
    frontier.create(db)
    db.executescript(_SCHEMA + content_cache.schema("temp.waiting"))


class Texts:
    """The texts that a site has given, to know their twins by."""

    def __init__(self, db: sqlite3.Connection, lane: str) -> None:
        self._db, self._lane = db, lane

    def add(self, url: str, text_hash: str, block_hashes: str) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)", (self._lane, text_hash, url, block_hashes)
        )

    def url_of(self, text_hash: str) -> str | None:
        query = "SELECT url FROM texts WHERE lane = ? AND fingerprint = ?"
        row = self._db.execute(query, (self._lane, text_hash)).fetchone()
        return str(row[0]) if row else None

    def block_hashes_of(self, url: str) -> str:
        row = self._db.execute("SELECT sketch FROM texts WHERE url = ?", (url,)).fetchone()
        return str(row[0]) if row else ""


class Occurrences:
    """Counts how often each text has come in one input: on disk, once there are many."""

    def __init__(self, db: sqlite3.Connection, key: str) -> None:
        self._db, self._key = db, key
        self._first: Counter[bytes] = Counter()

    def count(self, digest: bytes) -> int:
        if digest in self._first or len(self._first) < _COUNTED_IN_MEMORY:
            self._first[digest] += 1
            return self._first[digest]
        values = (self._key, digest)
        if self._db.execute("INSERT OR IGNORE INTO occurrences VALUES (?, ?, 1)", values).rowcount:
            return 1
        self._db.execute("UPDATE occurrences SET count = count + 1 WHERE input = ? AND text = ?", values)
        return int(
            self._db.execute("SELECT count FROM occurrences WHERE input = ? AND text = ?", values).fetchone()[
                0
            ]
        )


def copy_ledger(db: sqlite3.Connection) -> sqlite3.Connection:
    """The run's ledger in a private database of its own."""
    copy = connect()
    frontier.create(copy)
    rows = db.execute("SELECT * FROM inputs")
    copy.executemany(f"INSERT INTO inputs VALUES ({', '.join('?' * len(rows.description))})", rows)
    return copy
