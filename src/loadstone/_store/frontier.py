"""The frontier and the ledger are one table, so an input that was met cannot vanish."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loadstone._content import Content
from loadstone._errors import Failed, Outcome, Problem
from loadstone._model import Input
from loadstone._omissions import most_first
from loadstone._tokens import masked_in_message

# A row with no outcome is open. One with an outcome that was never taken is closed by a rule,
# and opens again if a later link or another source admits it.
SCHEMA = """
CREATE TEMP TABLE inputs (
    position INTEGER PRIMARY KEY,
    input TEXT NOT NULL UNIQUE,
    lane INTEGER NOT NULL,
    source INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    found_on TEXT,
    data TEXT,
    tag TEXT,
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
    change TEXT,
    omitted TEXT,
    words INTEGER,
    listing TEXT
);
CREATE INDEX temp.open_inputs ON inputs (lane, position) WHERE outcome IS NULL;
CREATE INDEX temp.tagged_inputs ON inputs (lane, tag) WHERE tag IS NOT NULL;
"""
# The columns that make up the ledger, and those that a store keeps of what an input came to.
LINE = """position, input, lane, found_on, outcome, reason, detail, documents, warnings, preview,
    stale_since, change, omitted, words"""
KEPT = ("documents", "preview", "recipe", "fingerprint", "omitted", "words", "listing")
# For the rows that no pipeline reads.
LAST_LANE = 2**31
_INPUT = "input, depth, found_on, data, source"
# What is listed goes before what is found by reading, however the two interleave in time.
_FOUND = 2**40
_NEXT_FOUND = f"(SELECT max(coalesce(max(position), 0), {_FOUND}) + 1 FROM inputs)"

_ADD_UNCHANGED = f"""
    INSERT OR IGNORE INTO inputs (
        position, {_INPUT}, lane, taken, outcome, {", ".join(KEPT)})
    SELECT ?8, input, ?2, ?3, ?4, ?5, ?6, 1, 'unchanged', {", ".join(KEPT)}
    FROM known JOIN visits USING (input, fingerprint)
    WHERE input = ?1 AND listing = ?7 AND recipe IS NOT NULL AND signature != ''"""


class Loaded(NamedTuple):
    """What an input's content came to."""

    documents: int = 0
    preview: str | None = None
    # The words that were kept. They are counted only where some were omitted.
    words: int | None = None
    # A hash of all that went into the documents.
    output_key: str | None = None
    # The store holds these same documents.
    unchanged: bool = False


class Frontier:
    """One pipeline's view of the table."""

    def __init__(self, db: sqlite3.Connection, lane: int, positions: Iterator[int]) -> None:
        """`positions` numbers the listed inputs of all lanes."""
        self._db, self._lane, self._positions = db, lane, positions
        # Open inputs that have more to them than a row holds.
        self.held: dict[str, Input] = {}

    def add(self, item: Input, *, listed: bool = False, tag: str | None = None) -> bool:
        """Add an input, open or closed by its problem. Say whether it was new, or has opened again.

        Closed inputs with one tag can be opened together.
        """
        problem = item.problem
        closed = (problem.outcome, *_reason_and_detail(problem)) if problem else (None, None, None)
        values = (next(self._positions) if listed else None, *_row(item), self._lane, tag, *closed)
        insert = f"""INTO inputs (position, {_INPUT}, lane, tag, outcome, reason, detail)
            VALUES (coalesce(?, {_NEXT_FOUND}), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
        if not self._db.execute(f"INSERT OR IGNORE {insert}", values).rowcount:
            # A rule's refusal gives way to an admission, or to a listing that knows the input has failed.
            if (problem and not isinstance(problem, Failed)) or self.admitted_by(item.key) is not None:
                return False
            self._db.execute(f"INSERT OR REPLACE {insert}", values)
        if not problem and (listed or item.metadata):
            self.held[item.key] = item
        return True

    def add_unchanged(self, item: Input, listing_key: str) -> bool:
        """In a sync, close an input as it is listed if the store has its documents by this key."""
        values = (*_row(item), self._lane, listing_key, next(self._positions))
        return bool(self._db.execute(_ADD_UNCHANGED, values).rowcount)

    def reserve(self, items: Iterable[Input]) -> None:
        """Keep these from being read until they are released, and added by their own sources."""
        aside = Frontier(self._db, LAST_LANE, self._positions)
        for item in items:
            aside.add(item)

    def release(self, keys: Iterable[str]) -> None:
        query = f"DELETE FROM inputs WHERE input = ? AND lane = {LAST_LANE}"
        self._db.executemany(query, ((key,) for key in keys))

    def admitted_by(self, key: str) -> int | None:
        """The source that reads an input, if one does."""
        query = "SELECT source FROM inputs WHERE input = ? AND (taken OR outcome IS NULL)"
        row = self._db.execute(query, (key,)).fetchone()
        return int(row[0]) if row else None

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
        rows = self._db.execute(query, (self._lane, position, count))
        return [(row[0], self.held.pop(row[1]) if row[1] in self.held else _input(*row[1:])) for row in rows]

    def take(self, key: str) -> bool:
        """Claim an open input, to close it. Another that leads to it may have claimed it first."""
        self.held.pop(key, None)
        return bool(
            self._db.execute("UPDATE inputs SET taken = 1 WHERE input = ? AND NOT taken", (key,)).rowcount
        )

    def requeue(self, key: str) -> None:
        """Send an input to the back of the line."""
        self._db.execute(
            f"UPDATE inputs SET position = {_NEXT_FOUND}, taken = 0, tag = NULL,"
            " outcome = NULL, reason = NULL, detail = NULL WHERE input = ?",
            (key,),
        )

    def reopen(self, tag: str, count: int) -> int:
        """Open the first inputs with a tag, and say how many."""
        query = "SELECT input FROM inputs WHERE lane = ? AND tag = ? ORDER BY position LIMIT ?"
        keys = self._db.execute(query, (self._lane, tag, count)).fetchall()
        for (key,) in keys:
            self.requeue(key)
        return len(keys)

    def close(
        self, key: str, content: Content, loaded: Loaded | None = None, listing_key: str | None = None
    ) -> Outcome:
        problem, (documents, preview, words, output_key, unchanged) = content.problem, loaded or Loaded()
        outcome = problem.outcome if problem else Outcome.UNCHANGED if unchanged else Outcome.LOADED
        warnings = json.dumps(list(map(masked_in_message, content.warnings))) if content.warnings else None
        line = (outcome, *(_reason_and_detail(problem) if problem else (None, None)), documents, warnings)
        omitted = json.dumps(most_first(content.omitted)) if content.omitted and not problem else None
        self._db.execute(
            """UPDATE inputs SET taken = 1, tag = NULL, outcome = ?, reason = ?, detail = ?, documents = ?,
            warnings = ?, omitted = ?, words = ?, preview = ?, recipe = ?, fingerprint = ?, moved = ?,
            listing = ? WHERE input = ?""",
            (*line, omitted, words, preview, output_key, content.text_hash, content.moved, listing_key, key),
        )
        return outcome

    def warn(self, key: str, warning: str) -> None:
        """Add to a closed input's warnings."""
        added = "json_insert(coalesce(warnings, '[]'), '$[#]', ?)"
        self._db.execute(f"UPDATE inputs SET warnings = {added} WHERE input = ?", (warning, key))

    def problem(self, key: str) -> Problem | None:
        """The problem that closed an input, if one did."""
        query = "SELECT outcome, reason, detail FROM inputs WHERE input = ? AND reason IS NOT NULL"
        row = self._db.execute(query, (key,)).fetchone()
        return Problem.of(*row) if row else None

    def has(self, key: str) -> bool:
        return self._db.execute("SELECT 1 FROM inputs WHERE input = ?", (key,)).fetchone() is not None

    def reasons(self, source: int) -> Iterator[tuple[str, str | None, int]]:
        """How many of a source's inputs ended with each outcome and reason."""
        # Most runs never ask, and are spared the index.
        self._db.execute("CREATE INDEX IF NOT EXISTS temp.inputs_by_source ON inputs (source)")
        query = (
            "SELECT outcome, reason, count(*) FROM inputs WHERE source = ? GROUP BY 1, 2 ORDER BY 3 DESC, 2"
        )
        return self._db.execute(query, (source,))


def _reason_and_detail(problem: Problem) -> tuple[str, str]:
    return problem.reason, masked_in_message(problem.detail)


def _row(item: Input) -> tuple[str, int, str | None, str | None, int]:
    return item.key, item.depth, item.found_on, json.dumps(item.data) if item.data else None, item.source


def _input(key: str, depth: int, found_on: str | None, data: str | None, source: int) -> Input:
    return Input(key, depth=depth, found_on=found_on, data=json.loads(data) if data else {}, source=source)
