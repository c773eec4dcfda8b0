"""What the page says about a run, read from its ledger's table."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from loadstone._errors import Outcome
from loadstone._store.history import PastRun
from loadstone._store.ledger import Ledger

_EXAMPLES = 5
# The ways to mark an input, besides its outcome.
_MARKS = {
    "added": "change = 'added'",
    "changed": "change = 'changed'",
    "removed": "change = 'removed'",
    "stale": "stale_since IS NOT NULL",
    "warned": "warnings IS NOT NULL",
}
# Skipped for these reasons, an input may still have been wanted.
_DOUBTFUL_SKIPS = ("empty", "limit", "trap")


@dataclass(frozen=True)
class Example:
    input: str
    found_on: str | None
    detail: str | None
    stale_since: str | None
    warnings: str | None


@dataclass(frozen=True)
class Group:
    """Inputs that have something in common, and the first few of them."""

    count: int
    examples: list[Example]


class Facts:
    def __init__(self, db: sqlite3.Connection, table: str, run: PastRun) -> None:
        self._db, self._from = db, f"FROM {table} WHERE outcome IS NOT NULL"
        ledger = Ledger(db, table)
        self.run = run
        self.outcomes = ledger.counts()
        self.reasons = ledger.reasons()
        self.inputs = sum(self.outcomes.values())
        self.documents = ledger.count_documents()
        self.marked = {mark: self._group(condition) for mark, condition in _MARKS.items()}
        self.is_sync = "added" in run.summary
        self.is_dry_run = bool(run.summary.get("dry_run"))
        self.held: list[str] = run.summary.get("held", [])

    def count(self, outcome: Outcome, reason: str | None = None) -> int:
        return self.reasons.get(outcome, {}).get(reason, 0) if reason else self.outcomes.get(outcome, 0)

    def problems(self) -> list[tuple[Outcome, str]]:
        """What calls for a look, the gravest first. A deleted file is only a change."""
        return [
            (outcome, reason)
            for outcome in (Outcome.FAILED, Outcome.MISSING, Outcome.SKIPPED)
            for reason in self.reasons.get(outcome, {})
            if (reason in _DOUBTFUL_SKIPS if outcome == Outcome.SKIPPED else reason != "deleted")
        ]

    def with_problem(self, outcome: Outcome, reason: str) -> Group:
        return Group(
            self.count(outcome, reason), self._examples("outcome = ? AND reason = ?", outcome, reason)
        )

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """In the ledger's order, but with the links out of scope last, as they may be most of it."""
        columns = (
            "input, preview, documents, outcome, reason, detail, found_on, stale_since, change, warnings"
        )
        query = f"SELECT {columns} {self._from} ORDER BY reason IS 'out-of-scope', lane, position"
        return ((*row, _lines(warnings)) for *row, warnings in self._db.execute(query))

    def _group(self, condition: str) -> Group:
        (count,) = self._db.execute(f"SELECT count(*) {self._from} AND {condition}").fetchone()
        return Group(count, self._examples(condition) if count else [])

    def _examples(self, condition: str, *values: str) -> list[Example]:
        columns = "input, found_on, detail, stale_since, warnings"
        query = f"SELECT {columns} {self._from} AND {condition} ORDER BY position LIMIT {_EXAMPLES}"
        return [
            Example(name, found_on, detail, stale_since, _lines(warnings))
            for name, found_on, detail, stale_since, warnings in self._db.execute(query, values)
        ]


def _lines(warnings: str | None) -> str | None:
    return "\n".join(json.loads(warnings)) if warnings else None
