"""The frontier and the ledger are one table, so an input that was met cannot vanish."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field

from loadstone._content import Input
from loadstone._errors import Failed, Outcome, Problem

# A row with no outcome is open. One with an outcome that was never taken is closed by a rule,
# and opens again if a later link or another source admits it.
_SCHEMA = """
CREATE TEMP TABLE inputs (
    position INTEGER PRIMARY KEY,
    input TEXT NOT NULL UNIQUE,
    lane INTEGER NOT NULL,
    source INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    found_on TEXT,
    data TEXT,
    taken INTEGER NOT NULL DEFAULT 0,
    outcome TEXT,
    reason TEXT,
    detail TEXT,
    documents INTEGER NOT NULL DEFAULT 0,
    warnings TEXT,
    preview TEXT,
    recipe TEXT,
    fingerprint TEXT,
    moved INTEGER,
    stale_since TEXT,
    change TEXT
);
CREATE INDEX temp.open_inputs ON inputs (lane, position) WHERE outcome IS NULL;
CREATE INDEX temp.trapped_inputs ON inputs (lane, recipe) WHERE reason = 'trap';
"""
_INPUT = "input, depth, found_on, data, source"


@dataclass(slots=True)
class Result:
    """How an input ended."""

    outcome: Outcome
    reason: str | None = None
    detail: str | None = None
    documents: int = 0
    warnings: list[str] = field(default_factory=list)
    preview: str | None = None
    # For a sync: a hash of all that went into the documents, the text's own hash, and `Reading.moved`.
    output_key: str | None = None
    text_hash: str | None = None
    moved: bool | None = None


def create(db: sqlite3.Connection) -> None:
    db.executescript(_SCHEMA)


def close_unreached(db: sqlite3.Connection, undelivered: set[str]) -> None:
    """Account for what a stopped run never read, or read but never handed over."""
    closing = "UPDATE inputs SET outcome = 'failed', reason = 'not-reached', documents = 0, detail = ?"
    detail = "The run stopped before this input was delivered. Run it again."
    db.execute(f"{closing} WHERE outcome IS NULL", (detail,))
    db.executemany(f"{closing} WHERE input = ?", ((detail, key) for key in undelivered))


class Frontier:
    """One lane's view of the table."""

    def __init__(self, db: sqlite3.Connection, lane: int) -> None:
        self._db = db
        self._lane = lane

    def add(self, item: Input) -> bool:
        """Add an input, open or closed by its problem. Say whether it was new, or has opened again."""
        problem = item.problem
        closed = (problem.outcome, problem.reason, problem.detail) if problem else (None, None, None)
        data = json.dumps(item.data) if item.data else None
        values = (item.key, item.depth, item.found_on, data, item.source, self._lane, *closed)
        insert = f"INTO inputs ({_INPUT}, lane, outcome, reason, detail) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        if self._db.execute(f"INSERT OR IGNORE {insert}", values).rowcount:
            return True
        # A rule's refusal gives way to an admission, or to a listing that knows the input has failed.
        if (problem and not isinstance(problem, Failed)) or self.is_admitted(item.key):
            return False
        self._db.execute(f"INSERT OR REPLACE {insert}", values)
        return True

    def is_admitted(self, key: str) -> bool:
        query = "SELECT 1 FROM inputs WHERE input = ? AND (taken OR outcome IS NULL)"
        return self._db.execute(query, (key,)).fetchone() is not None

    def waiting(self, key: str) -> Input | None:
        """The input, if it is open in this lane and its turn has not come."""
        query = f"SELECT {_INPUT} FROM inputs WHERE input = ? AND lane = ? AND outcome IS NULL AND NOT taken"
        row = self._db.execute(query, (key, self._lane)).fetchone()
        return _input(*row) if row else None

    def after(self, position: int, count: int) -> list[tuple[int, Input]]:
        """The next open inputs, each with its position."""
        query = (
            f"SELECT position, {_INPUT} FROM inputs WHERE lane = ? AND position > ? AND outcome IS NULL "
            "AND NOT taken ORDER BY position LIMIT ?"
        )
        return [(row[0], _input(*row[1:])) for row in self._db.execute(query, (self._lane, position, count))]

    def take(self, key: str) -> bool:
        """Claim an open input for its verdict. A redirect may have claimed it first."""
        return bool(
            self._db.execute("UPDATE inputs SET taken = 1 WHERE input = ? AND NOT taken", (key,)).rowcount
        )

    def requeue(self, key: str) -> None:
        """Send an input to the back of the line."""
        self._db.execute(
            "UPDATE inputs SET position = (SELECT max(position) + 1 FROM inputs), taken = 0,"
            " outcome = NULL, reason = NULL, detail = NULL WHERE input = ?",
            (key,),
        )

    def mark_trap(self, key: str, shape: str) -> None:
        self._db.execute("UPDATE inputs SET recipe = ? WHERE input = ? AND reason = 'trap'", (shape, key))

    def release_traps(self, shape: str, count: int) -> int:
        """Open some inputs that were taken for a trap, and say how many."""
        query = (
            "SELECT input FROM inputs WHERE lane = ? AND reason = 'trap' AND recipe = ? "
            "ORDER BY position LIMIT ?"
        )
        keys = self._db.execute(query, (self._lane, shape, count)).fetchall()
        for (key,) in keys:
            self.requeue(key)
        return len(keys)

    def close(self, key: str, result: Result) -> None:
        self._db.execute(
            "UPDATE inputs SET taken = 1, outcome = ?, reason = ?, detail = ?, documents = ?, warnings = ?,"
            " preview = ?, recipe = ?, fingerprint = ?, moved = ? WHERE input = ?",
            (
                result.outcome,
                result.reason,
                result.detail,
                result.documents,
                json.dumps(result.warnings) if result.warnings else None,
                result.preview,
                result.output_key,
                result.text_hash,
                result.moved,
                key,
            ),
        )

    def problem(self, key: str) -> Problem | None:
        """The problem that closed an input, if one did."""
        query = "SELECT outcome, reason, detail FROM inputs WHERE input = ? AND reason IS NOT NULL"
        row = self._db.execute(query, (key,)).fetchone()
        return Problem.of(*row) if row else None

    def has(self, key: str) -> bool:
        return self._db.execute("SELECT 1 FROM inputs WHERE input = ?", (key,)).fetchone() is not None

    def reasons(self, source: int) -> Iterator[tuple[str, str | None, int]]:
        """How many of a source's inputs ended with each outcome and reason."""
        query = (
            "SELECT outcome, reason, count(*) FROM inputs WHERE source = ? GROUP BY 1, 2 ORDER BY 3 DESC, 2"
        )
        return self._db.execute(query, (source,))


def _input(key: str, depth: int, found_on: str | None, data: str | None, source: int) -> Input:
    return Input(key, depth, found_on, json.loads(data) if data else {}, source=source)
