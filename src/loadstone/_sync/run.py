"""`sync`: one run against a store."""

import logging
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from loadstone._bridge import Bridge
from loadstone._embedding import EmbeddingTally, VectorCache, settle_vectors
from loadstone._engine.documents import Documents
from loadstone._engine.run import Job, account_for_stop, run
from loadstone._errors import EmbeddingError, LoadError, SinkError, UsageError
from loadstone._model import Change, Document, Part, SourceName
from loadstone._plan import plan
from loadstone._sinks.changes import ChangesFile, changes_of
from loadstone._sinks.delivery import NAMED, deliver, sinks_from
from loadstone._sinks.langchain_embeddings import doubt_embeddings
from loadstone._sinks.sink import NEEDS_MODEL
from loadstone._sinks.supply import VectorSupply
from loadstone._sinks.tally import Meter, SinkTally
from loadstone._store import corpus, database, history, vectors
from loadstone._store.attempts import Attempts
from loadstone._store.ledger import Ledger, RunLedger
from loadstone._store.roots import Roots
from loadstone._store.sync_cache import StoredSyncCache
from loadstone._store.temp_tables import TempTables
from loadstone._store.transaction import SyncTransaction, Tally
from loadstone._sync.progress import Progress
from loadstone._sync.registrar import Registrar
from loadstone._sync.summary import Summary
from loadstone._wording import count_of

_CHANGES_CURSOR = "changes"
# Of sources that have the same said of them.
_NAMED = 5
_log = logging.getLogger("loadstone")


@dataclass
class SyncResult:
    """What a sync did to the store's documents or, in a dry run, what it would have done."""

    ledger: Ledger
    # This and the next two count documents.
    added: int = 0
    updated: int = 0
    removed: int = 0
    # For each source that the brake left as it was, why.
    held: list[str] = field(default_factory=list)
    # What the command prints below its summary, such as a source that --prune would remove.
    advice: list[str] = field(default_factory=list)
    # In a dry run, the changes that a changes file would get.
    changes: list[Change] = field(default_factory=list, repr=False)
    # How many inputs have moved to another path.
    moved: int = 0
    # By name, what each sink got: `added`, `updated`, `removed`, `holds`, `lacking` and `error`.
    sinks: dict[str, SinkTally] = field(default_factory=dict)
    # With `embed=`: the `model`, the documents `embedded`, `reused` and `lacking`, and any `error`.
    embedding: EmbeddingTally | None = None
    _strict: bool = field(default=False, repr=False)

    def raise_for_failures(self) -> None:
        """Raise `LoadError` if a source was held back or any input failed."""
        if message := describe_hold(self.held) or self.ledger.describe_failures(strict=self._strict):
            raise LoadError(message)


def sync(
    *sources: SourceName,
    store: str | os.PathLike[str] | None = None,
    to: object = None,
    embed: str | None = None,
    changes: str | os.PathLike[str] | None = None,
    summary: str | os.PathLike[str] | None = None,
    prune: bool | None = None,
    dry_run: bool = False,
    allow_mass_change: bool = False,
    refresh: bool = False,
    **options: Any,
) -> SyncResult:
    """Bring the store in step with the sources, then deliver what changed.

    `to` is an address such as `postgresql://host/db#table`, a LangChain `VectorStore`, a Haystack
    `DocumentStore` or an object with `upsert(documents)` and `delete(ids)`; or a list of those, or a mapping
    from lasting names to them. The sources and the other options are `load`'s.

    A failed input or a held source raises nothing: see `SyncResult`. `SinkError` and `EmbeddingError` are
    raised once the store is up to date.
    """
    of_run: dict[str, object] = {"store": store, "changes": changes, "prune": prune, "refresh": refresh}
    of_run |= {"to": to, "embed": embed, "summary": summary, "dry_run": dry_run}
    job = plan(sources, options, is_sync=True, allow_mass_change=allow_mass_change, **of_run)
    run = Sync(job)
    run.summary.check()
    with run.summary.written():
        result = run.run(Progress())
    if message := describe_hold(result.held) or result.ledger.describe_failures():
        _log.warning("%s", message)
    return result


def describe_hold(held: list[str]) -> str | None:
    advice = (
        "Its documents are as they were. If this is an outage, sync again later. If the change is real, "
        "run once with --allow-mass-change (add --dry-run to see it first)."
    )
    more = "; and more" if len(held) > _NAMED else ""
    return f"A source was held back: {'; '.join(held[:_NAMED])}{more}. {advice}" if held else None


def _for_each(roots: Iterator[str], sentence: str) -> list[str]:
    """The sentence for the first few, and a count of the rest."""
    advice = [f"{root} {sentence}" for root in islice(roots, _NAMED)]
    more = sum(1 for _ in roots)
    return [*advice, f"The same goes for {count_of(more, 'more source')}."] if more else advice


def _error_of(result: SyncResult) -> EmbeddingError | SinkError | None:
    unembedded = result.embedding and result.embedding.error
    faults = [f"embedding failed ({unembedded})"] if unembedded else []
    if failed := "; ".join(f"{name}: {tally.error}" for name, tally in result.sinks.items() if tally.error):
        faults.append(f"delivery failed ({failed})")
    message = f"The store is up to date, but {' and '.join(faults)}. The next sync sends the rest."
    return (EmbeddingError if unembedded else SinkError)(message) if faults else None


class Sync:
    """One run. Nothing reaches the corpus before its end, and nothing reaches a sink before that."""

    # Once it has run: a copy of its ledger, which a later run leaves alone, and its summary.
    ledger: RunLedger
    record: history.PastRun
    # False if --fail-fast stopped it.
    is_whole: bool

    def __init__(self, job: Job) -> None:
        self._job, self._options = job, (options := job.options)
        if not options.store:
            raise UsageError("sync needs a store: a folder to keep its state in (--store DIR)")
        self._folder = Path(options.store)
        if job.has_source_at(os.path.realpath(self._folder)):
            raise UsageError(f"{self._folder} is a source; a store is a folder of its own")
        self._sinks = sinks_from(options.to, [Path(), Path(options.config or "").parent])
        for name, sink in self._sinks.items():
            if not job.model and sink.needs_vectors():
                raise UsageError(f"{name} {NEEDS_MODEL}")
            if sink.folder and job.has_source_at(sink.folder):
                raise UsageError(f"{sink.folder} is a source; give the index a folder of its own")
        job.will_write(options.store, options.changes, options.output, options.ledger, options.report)
        self.summary = Summary(job)
        job.will_write(*(sink.folder for sink in self._sinks.values()))
        if options.changes:
            self._sinks = {_CHANGES_CURSOR: ChangesFile(options.changes), **self._sinks}

    def run(self, progress: Progress) -> SyncResult:
        with (
            database.translating(self._folder),
            database.locked(self._folder, dry_run=self._options.dry_run) as self._db,
        ):
            self._tables = TempTables(self._db)
            self._transaction = SyncTransaction(self._db, dry_run=self._options.dry_run)
            self._attempts = Attempts(self._db, own_parsers=self._job.has_own_parsers)
            if self._options.dry_run:
                return self._rehearse()
            with self._attempts.watching(self._folder):
                result = self._update_corpus()
                self._db.commit()
            cause = self._deliver(result, self._embed(result, progress), progress)
            supplies = filter(None, (sink.vectors for sink in self._sinks.values()))
            settle_vectors(self._db, self._job.model, [supply.cache.model for supply in supplies])
            error = _error_of(result)
            self._note(result, error)
        if error:
            error.result = result
            raise error from cause
        return result

    def _embed(self, result: SyncResult, progress: Progress) -> VectorSupply | None:
        if self._options.refresh:
            doubt_embeddings(self._db)
        if not self._job.model:
            return None
        cache = VectorCache(self._db, self._job.model, refresh=self._options.refresh)
        result.embedding = cache.embed_corpus(progress.begin("Embedding"))
        return VectorSupply(cache, is_whole=not result.embedding.error)

    def _deliver(
        self, result: SyncResult, embedded: VectorSupply | None, progress: Progress
    ) -> BaseException | None:
        """One sink's failure does not keep the changes from the others. Returns the cause of the first."""
        cause = None
        for cursor, sink in self._sinks.items():
            # A sink that the caller has named "changes" is not the changes file.
            name = cursor if cursor.removeprefix(NAMED) in self._sinks else cursor.removeprefix(NAMED)
            result.sinks[name] = tally = SinkTally()
            meter = Meter(tally, progress.begin(f"Sending to {name}"))
            try:
                deliver(sink, corpus.Cursor(self._db, cursor), meter, embedded)
            except SinkError as error:
                tally.error = sink.masked(str(error))
                if tally.error == str(error):  # or else its cause has a secret too
                    cause = cause or error.__cause__
        return cause

    def _note(self, result: SyncResult, error: Exception | None) -> None:
        summary = self.record.summary
        summary["embedding"] = result.embedding and asdict(result.embedding)
        summary["sinks"] = {name: asdict(tally) for name, tally in result.sinks.items()}
        if error:
            summary["undelivered"] = str(error)
        if self.is_whole:
            history.amend(self._db, self.record)

    def _rehearse(self) -> SyncResult:
        """All but the commit. With no changes file, the changes are those to the store itself."""
        cursor = corpus.Cursor(self._db, _CHANGES_CURSOR if _CHANGES_CURSOR in self._sinks else "dry run")
        if cursor.sink != _CHANGES_CURSOR:
            cursor.assume_caught_up()
        result = self._update_corpus()
        batches = cursor.pending(ChangesFile.batch_size)
        result.changes = [change for batch in batches for change in changes_of(batch)]
        return result

    def _update_corpus(self) -> SyncResult:
        started, tally = history.now(), Tally()
        self.is_whole = self._read()
        if self.is_whole:
            tally = self._conclude()
        else:  # it is no whole picture, so the corpus stays as it was
            account_for_stop(self._job, self._tables, self._transaction.staged_inputs())
        self.ledger = self._tables.copy_ledger()
        summary = {"outcomes": self.ledger.counts(), **vars(tally), **vars(self._job.notes)}
        summary |= {name: getattr(self._options, name) for name in ("dry_run", "config", "prune")}
        summary["documents"] = corpus.count(self._db)
        summary["due"] = self._transaction.forecast() if self.is_whole else []
        self.record = history.PastRun(started, history.now(), summary)
        if self.is_whole:
            history.record(self._db, self.record)
        self.summary.note(self.record, self.ledger)
        counts, advice = (tally.added, tally.updated, tally.removed), self._job.notes.advice
        return SyncResult(
            self.ledger, *counts, tally.held, advice, moved=tally.moved, _strict=self._options.strict
        )

    def _read(self) -> bool:
        async def stage(key: str, documents: list[Document], parts: list[Part]) -> None:
            self._transaction.stage(key, documents, parts)

        cache = StoredSyncCache(
            self._db, self._attempts, dry_run=self._options.dry_run, credulous=self._options.allow_mass_change
        )
        if self._options.refresh:
            cache.forget()
        output, registrar = Documents(self._tables, cache, stage), Registrar(self._db, self._job)
        try:
            is_whole = Bridge(lambda: run(self._job, self._tables, cache, output, registrar)).result()
            if not is_whole:  # something was wrong with the sources, and may be right next time
                cache.forgo_resuming()
            return is_whole
        finally:
            cache.commit()  # what has been read, for a run that resumes this one

    def _conclude(self) -> Tally:
        transaction, options = self._transaction, self._options
        if not options.dry_run:
            transaction.make_durable()
        tally = transaction.weigh(
            lambda index: self._job.source(index).evidence,
            prune=options.prune,
            allow_mass_change=options.allow_mass_change,
        )
        transaction.apply(history.now(), tally)
        unlinked = transaction.note_unlinked()
        transaction.close()
        self._advise(unlinked)
        if options.prune and not options.dry_run and not Roots(self._db).has_any("git+"):
            from loadstone._sources.git.clones import keep_only

            keep_only((), self._folder)  # otherwise the repositories see to it
        return tally

    def _advise(self, unlinked: int) -> None:
        advice, roots = self._job.notes.advice, Roots(self._db)
        if self._options.prune:
            advice += _for_each(roots.incomplete(), "was not pruned, as a failure may hide part of it.")
        else:
            advice += _for_each(roots.unnamed(), "is no longer a source. --prune removes its documents.")
        if not self._job.model and (model := vectors.searched_model(self._db)):
            advice.append(
                f"Without --embed, search goes by words alone. To keep {model.name}, name it in every sync."
            )
        if unlinked:
            advice.append(
                f"Kept {count_of(unlinked, 'page')} that no link led to. --prune removes such pages."
            )
