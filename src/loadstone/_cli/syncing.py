"""`loadstone sync`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, BinaryIO

from loadstone._cli.jobs import job_of
from loadstone._cli.output import Interruptions, say
from loadstone._cli.progress import progress
from loadstone._cli.summary import conclude, save
from loadstone._errors import EmbeddingError, SinkError
from loadstone._outputs import check_files, write_out
from loadstone._sinks.tally import SinkTally
from loadstone._sync.kept import Kept, kept_by, warning_of
from loadstone._sync.run import Sync, SyncResult, describe_hold
from loadstone._wording import count_of, one_line

_NAMED = 5
_FAILED_FAST = "Stopped at the first failure and changed nothing."


def sync(sources: Sequence[str], flags: dict[str, Any]) -> int:
    job, started, interruptions = job_of(sources, flags, is_sync=True), time.monotonic(), Interruptions()
    store, dry_run = job.options.store, job.options.dry_run
    if dry_run:
        check_files(job, "ledger", "report", "summary")
    else:
        check_files(job, "changes", "ledger", "report", "summary", folder_to_come=store)
    run, undelivered = Sync(job), None
    try:
        with (
            run.summary.written(lambda: interruptions.status),
            progress(job, wanted=not job.options.quiet) as shown,
        ):
            result = run.run(shown)
    except (SinkError, EmbeddingError) as error:
        result, undelivered = error.result, error
    except KeyboardInterrupt:
        say("Stopped. The store is whole, and the next sync goes on from here.")
        return interruptions.status

    def print_changes(file: BinaryIO) -> None:
        for change in result.changes:
            interruptions.write(file, change.to_dict())

    status = run.summary.status(undelivered)
    cut_off = write_out(None, print_changes) if dry_run else 0
    save(run.ledger, job, run.record)
    headline = _sync_headline(result, time.monotonic() - started, dry_run) if run.is_whole else _FAILED_FAST
    if (kept := kept_by(run.record, run.ledger)) and (status or not job.options.quiet):
        _say_what_is_kept(kept)
    if conclude(headline, result.ledger, job) or undelivered or not job.options.quiet:
        _say_what_was_sent(result)
    if message := describe_hold(result.held):
        say(f"\n{one_line(message)}")
    if undelivered:
        say(f"\nError: {one_line(str(undelivered))}")
    return status if result.held else cut_off or status


def _say_what_is_kept(kept: Kept) -> None:
    say(f"{kept.headline}. {kept.explanation}")
    for due in kept.due:
        say(f"{warning_of(due)}:")
        for key in due["inputs"][:_NAMED]:
            say(f"  {one_line(key)}")
        if more := len(due["inputs"][_NAMED:]):
            say(f"  and {more:,} more, which loadstone report lists")
    say("")


def _say_what_was_sent(result: SyncResult) -> None:
    if result.embedding or result.sinks:
        say("")
    if vectors := result.embedding:
        counts = f"{vectors.embedded:,} embedded, {vectors.reused:,} reused"
        lacking = f", {vectors.lacking:,} lacking" if vectors.lacking else ""
        say(f"Vectors of {one_line(vectors.model)}: {counts}{lacking}")
    for name, tally in result.sinks.items():
        end = f"It holds {count_of(tally.holds, 'document')}"
        if tally.error:
            end = f"Then it failed, and lacks {count_of(tally.lacking, 'change')}"
        say(f"Sent to {one_line(name)}: {_changes(tally)}. {end}")


def _changes(tally: SyncResult | SinkTally) -> str:
    return f"{tally.added:,} added, {tally.updated:,} updated, {tally.removed:,} removed"


def _sync_headline(result: SyncResult, seconds: float, dry_run: bool) -> str:
    inputs = f"{count_of(len(result.ledger), 'input')} in {seconds:.1f} s"
    tally = _changes(result)
    if result.moved:
        tally += f". {count_of(result.moved, 'input')} moved"
    if dry_run:
        return f"Checked {inputs} and changed nothing. Documents would be: {tally}"
    return f"Synced {inputs}. Documents: {tally}"
