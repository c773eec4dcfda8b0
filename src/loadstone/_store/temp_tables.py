"""A run's working tables. They are temporary, so that memory stays flat and nothing is left behind."""

from __future__ import annotations

import itertools
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable

from loadstone._store import content_cache, frontier, sitemap_entries
from loadstone._store.database import connect
from loadstone._store.ledger import Notes, RunLedger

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
_SETS_NAMED, _COPIES_NAMED = 200, 10


class TempTables:
    """They lie in the store's connection or, for a plain load, in one of their own."""

    def __init__(self, db: sqlite3.Connection | None = None) -> None:
        self._db = db or connect()
        self._db.execute("PRAGMA temp.cache_size = -8000")
        self._db.executescript(
            frontier.SCHEMA + sitemap_entries.SCHEMA + _SCHEMA + content_cache.schema("temp.waiting")
        )
        self._positions = itertools.count(1)
        self.ledger = RunLedger(self._db)
        self.waiting = content_cache.WaitingContents(self._db, "waiting")

    def frontier(self, number: int) -> frontier.Frontier:
        return frontier.Frontier(self._db, number, self._positions)

    def texts(self, site: str) -> Texts:
        return Texts(self._db, site)

    def sitemap_entries(self, reader: str) -> sitemap_entries.SitemapEntries:
        return sitemap_entries.SitemapEntries(self._db, reader)

    def occurrences(self, key: str) -> Occurrences:
        return Occurrences(self._db, key)

    def count_open(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM inputs WHERE outcome IS NULL").fetchone()[0])

    def close_unreached(self, undelivered: Iterable[str]) -> None:
        """Account for what a stopped run never read, or read but never handed over."""
        closing = """UPDATE inputs
            SET outcome = 'failed', reason = 'not-reached', documents = 0, omitted = NULL, detail = ?"""
        detail = "The run stopped before this input was delivered. Run it again."
        self._db.execute(f"{closing} WHERE outcome IS NULL", (detail,))
        self._db.executemany(f"{closing} WHERE input = ?", ((detail, key) for key in undelivered))

    def note_copies(self, notes: Notes) -> None:
        """The sets that would fill the most hits come first. A crawl sees to its own duplicates."""
        query = """
            SELECT sum(max(place) - 1) OVER (), max(place), json_group_array(input) FILTER (WHERE place <= ?)
            FROM (
                SELECT input, fingerprint, documents,
                    row_number() OVER (PARTITION BY fingerprint ORDER BY lane, position) AS place
                FROM inputs WHERE outcome IN ('loaded', 'unchanged') AND input NOT LIKE 'http%://%'
                AND fingerprint IN (
                    SELECT fingerprint FROM inputs WHERE fingerprint != '' GROUP BY 1 HAVING count(*) > 1))
            GROUP BY fingerprint HAVING max(place) > 1 ORDER BY sum(documents) DESC, min(input) LIMIT ?"""
        for total, size, names in self._db.execute(query, (_COPIES_NAMED, _SETS_NAMED)):
            notes.copies = total
            notes.identical.append((size, sorted(json.loads(names))))

    def copy_ledger(self) -> RunLedger:
        """In a private database, which outlasts the store's connection."""
        copy = connect()
        copy.execute(f"CREATE TABLE inputs ({frontier.LINE}, PRIMARY KEY (input))")
        rows = self._db.execute(f"SELECT {frontier.LINE} FROM inputs")
        copy.executemany(f"INSERT INTO inputs VALUES ({', '.join('?' * len(rows.description))})", rows)
        return RunLedger(copy)


class Texts:
    """The texts that a site has given, to know their duplicates by."""

    def __init__(self, db: sqlite3.Connection, site: str) -> None:
        self._db, self._site = db, site

    def add(self, url: str, text_hash: str, block_hashes: str) -> None:
        self._db.execute(
            "INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?)", (self._site, text_hash, url, block_hashes)
        )

    def url_of(self, text_hash: str) -> str | None:
        query = "SELECT url FROM texts WHERE lane = ? AND fingerprint = ?"
        row = self._db.execute(query, (self._site, text_hash)).fetchone()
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
        values, row = (self._key, digest), "input = ? AND text = ?"
        if self._db.execute("INSERT OR IGNORE INTO occurrences VALUES (?, ?, 1)", values).rowcount:
            return 1
        self._db.execute(f"UPDATE occurrences SET count = count + 1 WHERE {row}", values)
        return int(self._db.execute(f"SELECT count FROM occurrences WHERE {row}", values).fetchone()[0])
