"""Brings the corpus in line with a finished run, in one transaction. Deletion needs evidence."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

from loadstone._model import Document

# A run is held if it would wipe out over this share of a source, and over this many inputs.
_MASS_SHARE = 0.2
_MASS_COUNT = 10

_SCHEMA = """
CREATE TEMP TABLE staged (
    place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, input TEXT NOT NULL, version TEXT NOT NULL,
    metadata TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX temp.staged_by_input ON staged (input);
CREATE TEMP TABLE roots (source INTEGER PRIMARY KEY, root TEXT, prunable INTEGER, scope_is_given INTEGER);
CREATE TEMP TABLE doomed (input TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_HAS_TEXT = "outcome IN ('loaded', 'unchanged')"
# A web page may be missing or blank for one night by mishap, so those take two.
_STRIKE = "(outcome = 'missing' OR reason = 'empty')"
_EVIDENCE = f"""CASE
    WHEN reason = 'http-410' AND moved IS NOT 0 THEN true
    WHEN {_STRIKE} THEN known.strikes > 0 OR inputs.input NOT LIKE 'http%' OR reason = 'deleted'
    WHEN moved IS NOT NULL THEN moved
    WHEN reason = 'out-of-scope' THEN prunable OR scope_is_given
    WHEN reason IN ('unlisted', 'limit', 'trap') THEN prunable
    ELSE reason != 'login-page'
END"""
_OUTDATED = """(input IN doomed OR input IN (SELECT input FROM inputs WHERE outcome = 'loaded'))
    AND id NOT IN (SELECT id FROM staged)"""


@dataclass(frozen=True)
class Root:
    name: str
    # It was listed in full, so what it no longer lists may be pruned.
    complete: bool
    rules: dict[str, object] = field(default_factory=dict)


@dataclass
class Tally:
    """What a run does to the corpus, in documents."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    # Why none of it was done.
    held: list[str] = field(default_factory=list)


class Night:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.executescript(_SCHEMA)

    def stage(self, key: str, documents: list[Document]) -> None:
        rows = []
        for document in documents:
            metadata = json.dumps(document.metadata, ensure_ascii=False)
            rows.append(
                (
                    document.id,
                    key,
                    hashlib.sha256(metadata.encode()).hexdigest()[:16],
                    metadata,
                    document.text,
                )
            )
        self._db.executemany(
            "INSERT OR REPLACE INTO staged (id, input, version, metadata, text) VALUES (?, ?, ?, ?, ?)", rows
        )

    def weigh(self, roots: Sequence[Root], *, prune: bool) -> Tally:
        """Work out what the run would change, and whether that is too much."""
        execute = self._db.execute
        for index, root in enumerate(roots):
            values = (index, root.name, prune and root.complete, root.rules.get("scope_is_given", False))
            execute("INSERT INTO roots VALUES (?, ?, ?, ?)", values)
        # Below a source that failed as a whole, nothing is evidence.
        execute(f"""
            INSERT INTO doomed SELECT input FROM inputs JOIN known USING (input) JOIN roots USING (source)
            WHERE outcome != 'failed' AND NOT {_HAS_TEXT} AND ({_EVIDENCE})
            AND NOT (reason = 'deleted' AND roots.root IN (SELECT input FROM inputs
                WHERE outcome = 'failed'))""")
        if prune:
            execute(
                "INSERT INTO doomed SELECT input FROM known WHERE input NOT IN (SELECT input FROM inputs)"
            )
        self._mark_changes()
        tally = Tally(held=list(self._mass_changes()))
        tally.added, tally.updated = execute("""
            SELECT count(*) - count(documents.id), count(*) FILTER (WHERE documents.version != staged.version)
            FROM staged LEFT JOIN documents USING (id)""").fetchone()
        (tally.removed,) = execute(f"SELECT count(*) FROM documents WHERE {_OUTDATED}").fetchone()
        return tally

    def _mark_changes(self) -> None:
        execute = self._db.execute
        execute(
            "UPDATE inputs SET change = 'added' WHERE outcome = 'loaded' "
            "AND input NOT IN (SELECT input FROM known)"
        )
        execute("""
            UPDATE inputs SET change = 'changed' WHERE outcome = 'loaded' AND change IS NULL AND (
                documents != (SELECT documents FROM known WHERE known.input = inputs.input)
                OR EXISTS (SELECT 1 FROM staged LEFT JOIN documents AS old USING (id)
                           WHERE staged.input = inputs.input AND old.version IS NOT staged.version))""")
        execute("UPDATE inputs SET change = 'removed' WHERE input IN doomed")

    def _mass_changes(self) -> list[str]:
        """A maintenance page shows as many inputs that suddenly have one text, or a passing redirect."""
        query = """
            WITH turned AS (
                SELECT input, inputs.fingerprint, reason FROM inputs JOIN known USING (input)
                WHERE inputs.fingerprint IS NOT known.fingerprint AND outcome != 'failed'
            ), alike AS (
                SELECT fingerprint FROM turned WHERE fingerprint != '' GROUP BY 1 HAVING count(*) > 1
            ), hit AS (
                SELECT input FROM doomed
                UNION SELECT input FROM turned WHERE reason = 'soft-404' OR fingerprint IN alike
                UNION SELECT input FROM inputs JOIN known USING (input)
                WHERE outcome != 'failed' AND (moved = 0 OR reason = 'out-of-scope')
                    AND known.stale_since IS NULL
            )
            SELECT root, count(*), total(input IN hit) FROM known GROUP BY root"""
        return [
            f"{root} would lose, or have overwritten by one same text, {int(hit)} of its {total} inputs"
            for root, total, hit in self._db.execute(query)
            if (hit > _MASS_SHARE * total and hit > _MASS_COUNT) or hit == total >= 2
        ]

    def apply(self, now: str) -> None:
        execute = self._db.execute
        execute(f"DELETE FROM documents WHERE {_OUTDATED}")
        execute("""
            INSERT INTO documents SELECT id, input, place, version, metadata, text FROM staged WHERE true
            ON CONFLICT (id) DO UPDATE
            SET input = excluded.input, place = excluded.place, version = excluded.version,
                metadata = excluded.metadata""")
        execute("DELETE FROM known WHERE input IN doomed")
        execute(
            f"""
            INSERT OR REPLACE INTO known
            SELECT input, roots.root, inputs.depth, inputs.found_on, inputs.data, inputs.recipe,
                inputs.fingerprint,
                   inputs.documents, inputs.preview, iif(change IS NULL, known.loaded_at, :now), :now, NULL, 0
            FROM inputs JOIN roots USING (source) LEFT JOIN known USING (input) WHERE {_HAS_TEXT}""",
            {"now": now},
        )
        # A folder that has moved keeps its ids, and takes its documents along.
        execute(
            "DELETE FROM known WHERE NOT EXISTS (SELECT 1 FROM documents WHERE documents.input = known.input)"
        )
        execute(
            "UPDATE known SET strikes = strikes + 1 WHERE input IN (SELECT input FROM inputs "
            f"WHERE {_STRIKE})"
        )
        execute(
            "UPDATE known SET stale_since = coalesce(stale_since, ?) "
            f"WHERE input IN (SELECT input FROM inputs WHERE NOT {_HAS_TEXT})",
            (now,),
        )
        execute("UPDATE inputs SET outcome = 'unchanged' WHERE outcome = 'loaded' AND change IS NULL")
        execute("""
            DELETE FROM visits WHERE input IN (SELECT input FROM inputs WHERE outcome = 'missing')
            OR input NOT IN (SELECT input FROM inputs WHERE taken UNION ALL SELECT input FROM known)""")
        execute("DELETE FROM readings WHERE input NOT IN (SELECT input FROM visits)")

    def close(self, roots: Sequence[Root]) -> None:
        """Keep the ledger, and end the run: the next one starts afresh."""
        execute = self._db.execute
        execute(
            "UPDATE inputs SET stale_since = (SELECT stale_since FROM known WHERE known.input = inputs.input)"
        )
        execute("DELETE FROM ledger")
        execute("""
            INSERT INTO ledger SELECT position, input, lane, found_on, outcome, reason, detail, documents,
                warnings,
            coalesce(preview, (SELECT preview FROM known
                WHERE known.input = inputs.input)), stale_since, change FROM inputs""")
        execute("DELETE FROM sources")
        self._db.executemany(
            "INSERT INTO sources VALUES (?, ?)", ((root.name, json.dumps(root.rules)) for root in roots)
        )
        execute("UPDATE visits SET unapplied_since = NULL WHERE unapplied_since IS NOT NULL")
        execute("DELETE FROM attempts WHERE input NOT IN (SELECT input FROM inputs WHERE reason = 'crashed')")
