"""`sync` and `export`."""

from __future__ import annotations

import contextlib
import logging
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loadstone._engine import run
from loadstone._engine.bridge import Bridge
from loadstone._errors import LoadError, UsageError
from loadstone._model import Change, Document
from loadstone._plan import Plan, plan
from loadstone._run import describe_failures
from loadstone._sinks.changes import ChangesFile, changes_of
from loadstone._sinks.delivery import deliver, sinks_from
from loadstone._sources.registry import SourceName
from loadstone._store import corpus, database, history, temp_tables
from loadstone._store.frontier import close_unreached
from loadstone._store.ledger import Ledger
from loadstone._store.sync_cache import StoredSyncCache
from loadstone._store.transaction import Root, SyncTransaction, Tally
from loadstone._wording import count_of

_CHANGES_CURSOR = "changes"
_log = logging.getLogger("loadstone")


@dataclass
class SyncResult:
    """What a sync did to the store's documents or, in a dry run or when held, what it would have done."""

    ledger: Ledger
    added: int = 0
    updated: int = 0
    removed: int = 0
    # Why the run changed nothing, if it was held back.
    held: list[str] = field(default_factory=list)
    # What the command prints below its summary, such as a source that --prune would remove.
    advice: list[str] = field(default_factory=list)
    # In a dry run, the changes that a changes file would get.
    changes: list[Change] = field(default_factory=list, repr=False)
    _strict: bool = field(default=False, repr=False)

    def raise_for_failures(self) -> None:
        """Raise `LoadError` if the run was held back or any input failed."""
        if message := describe_hold(self.held) or describe_failures(self.ledger, strict=self._strict):
            raise LoadError(message)


def sync(
    *sources: SourceName,
    store: str | os.PathLike[str] | None = None,
    to: object = None,
    changes: str | os.PathLike[str] | None = None,
    prune: bool | None = None,
    dry_run: bool = False,
    allow_mass_change: bool = False,
    refresh: bool = False,
    **options: Any,
) -> SyncResult:
    """Bring the store in step with the sources, then deliver what changed.

    `to` is a LangChain `VectorStore`, a Haystack `DocumentStore` or an object with `upsert(documents)` and
    `delete(ids)`; or a list of those, or a mapping from lasting names to them. The options are `load`'s.
    """
    settings = {"store": store, "changes": changes, "prune": prune, "dry_run": dry_run, "refresh": refresh}
    result = Sync(plan(sources, options, allow_mass_change=allow_mass_change, **settings), to).run()
    if message := describe_hold(result.held) or describe_failures(result.ledger):
        _log.warning("%s", message)
    return result


def export(store: str | os.PathLike[str]) -> Iterator[Document]:
    """The store's documents, as of the last finished sync."""
    folder = Path(store)
    with database.translating(folder):
        db = database.open_to_read(folder)

    def documents() -> Iterator[Document]:
        with database.translating(folder), contextlib.closing(db):
            yield from corpus.documents(db)

    return documents()


def describe_hold(held: list[str]) -> str | None:
    advice = (
        "Nothing was changed. If this is an outage, sync again later. If the change is real, "
        "run once with --allow-mass-change (add --dry-run to see it first)."
    )
    return f"The sync was held back: {'; '.join(held)}. {advice}" if held else None


class Sync:
    """One run. Nothing reaches the corpus before its end, and nothing reaches a sink before that."""

    db: sqlite3.Connection
    # Once it has run: a copy of its ledger, which a later run leaves alone, and its summary.
    ledger_db: sqlite3.Connection
    record: history.PastRun
    # False if --fail-fast stopped it.
    is_whole: bool

    def __init__(self, plan: Plan, to: object = None) -> None:
        self._job, self._settings = plan.job, plan.settings
        if not self._settings.get("store"):
            raise UsageError("sync needs a store: a folder to keep its state in (--store DIR)")
        self._folder = Path(self._settings["store"])
        if os.path.realpath(self._folder) in (os.path.realpath(source.root) for source in self._job.sources):
            raise UsageError(f"{self._folder} is a source; a store is a folder of its own")
        written = map(self._settings.get, ("store", "changes", "output", "ledger", "report"))
        self._job.own_files.update(os.path.realpath(path) for path in written if path)
        self._dry_run = bool(self._settings.get("dry_run"))
        self._prune = bool(self._settings.get("prune"))
        self._sinks = sinks_from(to)
        if path := self._settings.get("changes"):
            self._sinks = {_CHANGES_CURSOR: ChangesFile(path), **self._sinks}

    def run(self) -> SyncResult:
        with (
            database.translating(self._folder),
            database.locked(self._folder, dry_run=self._dry_run) as self.db,
        ):
            temp_tables.prepare(self.db)
            transaction = SyncTransaction(self.db)
            if self._dry_run:
                return self._rehearse(transaction)
            result = self._update_corpus(transaction)
            self.db.commit()
            deliver(self.db, self._sinks)
            return result

    def _rehearse(self, transaction: SyncTransaction) -> SyncResult:
        """All but the commit. With no changes file, the changes are those to the store itself."""
        cursor = corpus.Cursor(self.db, _CHANGES_CURSOR if _CHANGES_CURSOR in self._sinks else "dry run")
        if cursor.sink != _CHANGES_CURSOR:
            cursor.assume_caught_up()
        result = self._update_corpus(transaction)
        batches = cursor.pending(ChangesFile.batch_size)
        result.changes = [change for batch in batches for change in changes_of(batch)]
        return result

    def _update_corpus(self, transaction: SyncTransaction) -> SyncResult:
        started = history.now()
        self.is_whole = self._read(transaction)
        tally = self._conclude(transaction) if self.is_whole else self._abandon()
        summary = {"outcomes": Ledger(self.db).counts(), **vars(tally), **vars(self._job.notes)}
        self.record = history.PastRun(started, history.now(), summary | {"dry_run": self._dry_run})
        if self.is_whole:
            history.record(self.db, self.record)
        self.ledger_db = temp_tables.copy_ledger(self.db)
        advice, strict = self._job.notes.advice, bool(self._settings.get("strict"))
        return SyncResult(Ledger(self.ledger_db), **vars(tally), advice=advice, _strict=strict)

    def _read(self, transaction: SyncTransaction) -> bool:
        if self._settings.get("refresh"):
            history.forget_readings(self.db)

        async def stage(key: str, documents: list[Document]) -> None:
            transaction.stage(key, documents)

        own_parsers = any(source.options.parsers for source in self._job.sources)
        memory = StoredSyncCache(self.db, prune=self._prune, dry_run=self._dry_run, own_parsers=own_parsers)
        try:
            return Bridge(lambda: run.run(self._job, self.db, memory, stage)).result()
        finally:
            if not self._dry_run:
                self.db.commit()  # what has been read, for a run that resumes this one

    def _abandon(self) -> Tally:
        """A run that failed fast is no whole picture, so the corpus stays as it was."""
        run.account_for_stop(self._job, self.db)
        staged = self.db.execute("SELECT input FROM inputs WHERE outcome = 'loaded'").fetchall()
        close_unreached(self.db, {key for (key,) in staged})
        return Tally()

    def _conclude(self, transaction: SyncTransaction) -> Tally:
        if not self._dry_run:
            # What a sink is about to be told must outlast a power cut.
            self.db.execute("PRAGMA synchronous = FULL")
        roots = [Root(source.root, not source.incomplete, source.rules()) for source in self._job.sources]
        tally = transaction.weigh(roots, prune=self._prune)
        if self._settings.get("allow_mass_change"):
            tally.held = []
        if tally.held:
            transaction.hold()
        else:
            transaction.apply(history.now())
        unlinked = transaction.note_unlinked(roots)
        transaction.close(roots)
        self._advise(roots, unlinked)
        return tally

    def _advise(self, roots: list[Root], unlinked: int) -> None:
        advice = self._job.notes.advice
        if self._prune:
            advice += [
                f"{root.name} was not pruned, as a failure may hide part of it."
                for root in roots
                if not root.complete
            ]
        else:
            unnamed = history.unnamed_sources(self.db)
            advice += [f"{root} is no longer a source. --prune removes its documents." for root in unnamed]
        if unlinked:
            advice.append(
                f"Kept {count_of(unlinked, 'page')} that no link led to. --prune removes such pages."
            )
