"""What a store says about its runs and inputs."""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from loadstone._store import database, views

_RUNS_KEPT = 60
_IS_LAST = "number = (SELECT max(number) FROM runs)"


@dataclass
class PastRun:
    started: str
    finished: str
    # The fields of `Notes` and "outcomes". A sync adds those of `Tally`, "documents", "due", "embedding",
    # "sinks", "undelivered", "dry_run", "config" and "prune".
    summary: dict[str, Any]


@dataclass
class Stored:
    """The version of an input that the corpus holds."""

    root: str
    documents: int
    loaded_at: str
    checked_at: str
    stale_since: str | None
    omitted: dict[str, int]


def now() -> str:
    return datetime.fromtimestamp(time.time(), UTC).isoformat(timespec="seconds")


def record(db: sqlite3.Connection, run: PastRun) -> None:
    # Only the last forecast counts, and it may name very many inputs.
    db.execute(f"UPDATE runs SET summary = json_remove(summary, '$.due') WHERE {_IS_LAST}")
    db.execute(
        "INSERT INTO runs VALUES (NULL, ?, ?, ?)", (run.started, run.finished, json.dumps(run.summary))
    )
    db.execute("DELETE FROM runs WHERE number <= (SELECT max(number) FROM runs) - ?", (_RUNS_KEPT,))


def amend(db: sqlite3.Connection, run: PastRun) -> None:
    """Rewrite the summary of the run that has just been recorded."""
    with db:
        db.execute(f"UPDATE runs SET summary = ? WHERE {_IS_LAST}", (json.dumps(run.summary),))


def runs(db: sqlite3.Connection) -> list[PastRun]:
    """The latest first."""
    rows = db.execute("SELECT started, finished, summary FROM runs ORDER BY number DESC")
    return [PastRun(started, finished, json.loads(summary)) for started, finished, summary in rows]


@views.retried
def last_config(folder: Path) -> Path | None:
    """The config file of a store's last run, if there is a store and it had one."""
    if not (folder / database.FILE_NAME).is_file():
        return None
    with views.in_place(folder) as db:
        file = next((run.summary.get("config") for run in runs(db)), None)
    return Path(file) if file else None


def stored(db: sqlite3.Connection, key: str) -> Stored | None:
    query = """SELECT root, documents, loaded_at, checked_at, stale_since, coalesce(omitted, '{}')
        FROM known WHERE input = ?"""
    if not (row := db.execute(query, (key,)).fetchone()):
        return None
    root, documents, loaded_at, checked_at, stale_since, omitted = row
    return Stored(root, documents, loaded_at, checked_at, stale_since, json.loads(omitted))


def input_cited_as(db: sqlite3.Connection, sources: Sequence[str]) -> str | None:
    """The input whose documents have one of these as their `source`, the earlier the better."""
    query = """SELECT input, json_extract(metadata, '$.source') AS source FROM documents
        WHERE source IN (SELECT value FROM json_each(?))"""
    inputs = {source: key for key, source in db.execute(query, (json.dumps(sources),))}
    return next((inputs[source] for source in sources if source in inputs), None)


def was_removed(db: sqlite3.Connection, key: str) -> bool:
    """Whether the last run found cause to remove an input's documents."""
    return bool(db.execute("SELECT 1 FROM ledger WHERE input = ? AND change = 'removed'", (key,)).fetchone())


def inputs_containing(db: sqlite3.Connection, text: str) -> Iterator[str]:
    """The last run's inputs that have this text in their names, in any case."""
    query = "SELECT input FROM ledger WHERE instr(lower(input), lower(?)) ORDER BY position"
    return (key for (key,) in db.execute(query, (text,)))


def sources(db: sqlite3.Connection) -> list[tuple[str, dict[str, Any]]]:
    """The last run's sources, each with its rules."""
    robots = dict(db.execute("SELECT origin, text FROM robots"))
    found = [(root, json.loads(rules)) for root, rules in db.execute("SELECT root, rules FROM sources")]
    for texts in (rules.get("robots", {}) for _, rules in found):
        texts.update({origin: robots[origin] for origin in texts if origin in robots})
    return found


def source_names(db: sqlite3.Connection, most: int) -> list[str]:
    return [root for (root,) in db.execute("SELECT root FROM sources LIMIT ?", (most,))]


def is_source(db: sqlite3.Connection, name: str) -> bool:
    """Whether the last run had a source of this name."""
    return db.execute("SELECT 1 FROM sources WHERE root = ?", (name,)).fetchone() is not None


def held_with(db: sqlite3.Connection, root: str) -> str:
    """The name under which the last run held a source back, if it did: its own, its site's or the list's."""
    row = db.execute("SELECT whole FROM held WHERE root = ?", (root,)).fetchone()
    return str(row[0]) if row else root
