"""What a store says about its runs and inputs."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

_RUNS_KEPT = 60


@dataclass
class PastRun:
    started: str
    finished: str
    # "outcomes", "added", "updated", "removed", "held", "advice" and "boilerplate".
    summary: dict[str, Any]


@dataclass
class Stored:
    """The version of an input that the corpus holds."""

    root: str
    documents: int
    loaded_at: str
    checked_at: str
    stale_since: str | None
    # It was absent once, so the next run that finds it absent removes it.
    strikes: int = 0


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def record(db: sqlite3.Connection, run: PastRun) -> None:
    db.execute(
        "INSERT INTO runs VALUES (NULL, ?, ?, ?)", (run.started, run.finished, json.dumps(run.summary))
    )
    db.execute("DELETE FROM runs WHERE number <= (SELECT max(number) FROM runs) - ?", (_RUNS_KEPT,))


def runs(db: sqlite3.Connection) -> list[PastRun]:
    """The latest first."""
    rows = db.execute("SELECT started, finished, summary FROM runs ORDER BY number DESC")
    return [PastRun(started, finished, json.loads(summary)) for started, finished, summary in rows]


def stored(db: sqlite3.Connection, key: str) -> Stored | None:
    query = "SELECT root, documents, loaded_at, checked_at, stale_since, strikes FROM known WHERE input = ?"
    row = db.execute(query, (key,)).fetchone()
    return Stored(*row) if row else None


def was_removed(db: sqlite3.Connection, key: str) -> bool:
    """Whether the last run found cause to remove an input's documents."""
    return bool(db.execute("SELECT 1 FROM ledger WHERE input = ? AND change = 'removed'", (key,)).fetchone())


def inputs_containing(db: sqlite3.Connection, text: str) -> Iterator[str]:
    """The last run's inputs that have this text in their names, in any case."""
    query = "SELECT input FROM ledger WHERE instr(lower(input), lower(?)) ORDER BY position"
    return (key for (key,) in db.execute(query, (text,)))


def sources(db: sqlite3.Connection) -> list[tuple[str, dict[str, Any]]]:
    """The last run's sources, each with its rules."""
    return [(root, json.loads(rules)) for root, rules in db.execute("SELECT root, rules FROM sources")]


def unnamed_sources(db: sqlite3.Connection) -> list[str]:
    """Sources that have documents in the corpus but were not part of the last run."""
    query = "SELECT DISTINCT root FROM known WHERE root NOT IN (SELECT root FROM sources) ORDER BY root"
    return [root for (root,) in db.execute(query)]
