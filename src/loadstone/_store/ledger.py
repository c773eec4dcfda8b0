"""The ledger as callers and the report read it."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice, starmap
from typing import Any, NamedTuple, Self, overload

from loadstone._errors import REASONS, Outcome
from loadstone._model import Entry
from loadstone._store.database import connect
from loadstone._tokens import key_of, without_tokens

_ENTRY = "input, outcome, reason, detail, documents, warnings, found_on, stale_since, omitted"
_DOUBTFUL = ", ".join(repr(code) for (_, code), reason in REASONS.items() if reason.doubt)
_WORRIES = f"outcome = 'missing' OR reason IN ({_DOUBTFUL}) OR warnings IS NOT NULL"
# The ways to mark an input, besides its outcome.
_MARKS = {
    "added": "change = 'added'",
    "changed": "change = 'changed'",
    "removed": "change = 'removed'",
    "held": "change = 'held'",
    "stale": "stale_since IS NOT NULL",
    "warned": "warnings IS NOT NULL",
}
_NAMED, _EXAMPLES = 3, 5
_MOST_ADVICE = 20


@dataclass
class Notes:
    """What a run has to say beyond single inputs."""

    advice: list[str] = field(default_factory=list)
    # Each repeated passage, with the number of pages that it was removed from.
    boilerplate: dict[str, int] = field(default_factory=dict)
    # How many of the files that loaded are copies of another. Of the largest sets, the size and some names.
    copies: int = 0
    identical: list[tuple[int, list[str]]] = field(default_factory=list)

    def trim(self) -> None:
        """Each of many sources may have its advice."""
        if len(self.advice) > _MOST_ADVICE:
            self.advice[_MOST_ADVICE:] = ["More sources have advice, which is left out."]


class Ledger(Sequence[Entry]):
    """One entry for each input met. It is read from disk as needed, so its size costs no memory."""

    def __init__(self, db: sqlite3.Connection, table: str = "inputs") -> None:
        self._db = db
        self._from = f"FROM {table} WHERE outcome IS NOT NULL"

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        """A ledger of lines that no run's database holds."""
        db = connect()
        db.execute(f"CREATE TABLE inputs (position INTEGER PRIMARY KEY, lane, {_ENTRY}, UNIQUE (input))")
        rows = (
            asdict(entry) | {"warnings": _json(entry.warnings), "omitted": _json(entry.omitted)}
            for entry in entries
        )
        db.executemany(f"INSERT INTO inputs ({_ENTRY}) VALUES (:{_ENTRY.replace(', ', ', :')})", rows)
        return cls(db)

    def __reduce__(self) -> tuple[object, ...]:
        """Loaders get copied and sent to other processes, where a database can't go."""
        return Ledger.of, (list(self),)

    def __iter__(self) -> Iterator[Entry]:
        return self._select("1")

    def __len__(self) -> int:
        return sum(self.counts().values())

    @overload
    def __getitem__(self, index: int) -> Entry: ...
    @overload
    def __getitem__(self, index: slice) -> list[Entry]: ...
    def __getitem__(self, index: int | slice) -> Entry | list[Entry]:
        if isinstance(index, slice):
            return list(self)[index]
        return next(self._select("1", limit=f"LIMIT 1 OFFSET {range(len(self))[index]}"))

    def __repr__(self) -> str:
        return f"<Ledger: {', '.join(f'{count} {outcome}' for outcome, count in self.counts().items())}>"

    def get(self, input: str | os.PathLike[str]) -> Entry | None:
        """The entry for an absolute path or URL."""
        name = os.fspath(input)
        return next(self._select("input IN (?, ?, ?)", name, key_of(name), without_tokens(name)), None)

    def counts(self) -> dict[Outcome, int]:
        """How many inputs had each outcome."""
        found = dict(self._db.execute(f"SELECT outcome, count(*) {self._from} GROUP BY 1"))
        return {outcome: found[outcome] for outcome in Outcome if outcome in found}

    def reasons(self) -> dict[Outcome, dict[str, int]]:
        """For each outcome, how many inputs had each reason, the commonest first."""
        found: dict[Outcome, dict[str, int]] = {}
        query = (
            f"SELECT outcome, reason, count(*) {self._from} AND reason IS NOT NULL GROUP BY 1, 2 "
            "ORDER BY 3 DESC, 2"
        )
        for outcome, reason, count in self._db.execute(query):
            found.setdefault(Outcome(outcome), {})[reason] = count
        return found

    def failures(self, *, strict: bool = False) -> Iterator[Entry]:
        """The failed inputs; if strict, also the missing, empty, cut off and warned about."""
        return self._select(f"outcome = 'failed' OR {_WORRIES}" if strict else "outcome = 'failed'")

    def describe_failures(self, *, strict: bool = False, stopped: bool = False) -> str | None:
        """One line on what failed, if anything did. What a caller chose not to wait for is no news."""
        failures = (
            entry for entry in self.failures(strict=strict) if not (stopped and entry.reason == "not-reached")
        )
        if not (first := list(islice(failures, _NAMED))):
            return None
        named = "; ".join(f"{entry.input} ({entry.reason or 'warning'})" for entry in first)
        more = sum(1 for _ in failures)
        return (
            f"{len(first) + more} of {len(self)} inputs failed: {named}{'; ...' if more else ''}. "
            "The ledger says why."
        )

    def warned(self) -> Iterator[Entry]:
        """The inputs that have warnings."""
        return self._select("warnings IS NOT NULL")

    def count_documents(self) -> int:
        return int(self._db.execute(f"SELECT total(documents) {self._from}").fetchone()[0])

    def omitted(self) -> dict[str, int]:
        """The totals of what was left out of the inputs, by kind, the most first."""
        query = f"""SELECT key, sum(value) FROM (SELECT omitted {self._from}), json_each(omitted)
            GROUP BY 1 ORDER BY 2 DESC, 1"""
        return dict(self._db.execute(query))

    def count_stale(self) -> int:
        """How many inputs a sync has kept in their last good version."""
        return int(self._db.execute(f"SELECT count(stale_since) {self._from}").fetchone()[0])

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the ledger as JSON Lines."""
        with open(path, "wb") as file:
            file.writelines(json_line(entry.to_dict()) for entry in self)

    def _select(
        self, condition: str, *values: object, order: str = "lane, position", limit: str = ""
    ) -> Iterator[Entry]:
        query = f"SELECT {_ENTRY} {self._from} AND ({condition}) ORDER BY {order} {limit}"
        return starmap(_entry, self._db.execute(query, values))


def _entry(key: str, outcome: str, *columns: Any) -> Entry:
    reason, detail, documents, warnings, found_on, stale_since, omitted = columns
    warnings, omitted = json.loads(warnings or "[]"), json.loads(omitted) if omitted else {}
    return Entry(key, Outcome(outcome), reason, detail, documents, warnings, found_on, stale_since, omitted)


def _json(values: Collection[str]) -> str | None:
    return json.dumps(values) if values else None


class Group(NamedTuple):
    """Inputs that have something in common, and the first few of them."""

    size: int
    examples: list[Entry]
    # How many different ones they have.
    details: int


class Loss(NamedTuple):
    """An input of which something was left out."""

    input: str
    omitted: dict[str, int]
    kept: int
    # It is the same for the pages of one site.
    lane: int


class RunLedger(Ledger):
    """A run's own ledger, which also knows each input's opening words and how it changed the corpus."""

    def marked(self) -> dict[str, Group]:
        return {mark: self._group(condition) for mark, condition in _MARKS.items()}

    def with_reason(self, outcome: Outcome, reason: str) -> Group:
        return self._group("outcome = ? AND reason = ?", outcome, reason)

    def losses(self) -> Iterator[Loss]:
        query = f"""SELECT input, omitted, coalesce(words, 0), lane {self._from} AND omitted IS NOT NULL
            ORDER BY lane, position"""
        for key, omitted, kept, lane in self._db.execute(query):
            yield Loss(key, json.loads(omitted), kept, lane)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """In the ledger's order, but with the links out of scope last, as they may be most of it."""
        query = f"""
            SELECT input, preview, documents, words, outcome, reason, detail, found_on, stale_since, change,
                omitted, warnings
            {self._from} ORDER BY reason IS 'out-of-scope', lane, position"""
        for *row, warnings in self._db.execute(query):
            yield (*row, warnings and "\n".join(json.loads(warnings)))

    def _group(self, condition: str, *values: str) -> Group:
        query = f"SELECT count(*), count(DISTINCT detail) {self._from} AND {condition}"
        size, details = self._db.execute(query, values).fetchone()
        examples = self._select(condition, *values, order="position", limit=f"LIMIT {_EXAMPLES}")
        return Group(size, list(examples) if size else [], details)


_ENCODER = json.JSONEncoder(ensure_ascii=False)


def json_line(record: dict[str, Any]) -> bytes:
    line = _ENCODER.encode(record)
    if not line.isascii():
        # JSON allows these bare, but `str.splitlines` and some other readers end a line at them.
        line = line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    return line.encode(errors="replace") + b"\n"
