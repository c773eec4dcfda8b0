"""`loadstone load` and `loadstone sync`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from loadstone._api import plan
from loadstone._cli import terminal
from loadstone._cli.output import BROKEN_PIPE, Interruptions, check_writable, opened, silence, write_out
from loadstone._engine import stream
from loadstone._engine.run import Job
from loadstone._errors import UsageError
from loadstone._options import FIELDS
from loadstone._store.history import PastRun, now
from loadstone._store.ledger import Ledger, RunLedger, json_line
from loadstone._wording import count_of, one_line

if TYPE_CHECKING:
    from loadstone._sync.run import SyncResult

_WRITTEN = ("output", "ledger", "report", "changes")
_SETTINGS = (*_WRITTEN, "quiet", "store", "dry_run", "prune", "allow_mass_change", "refresh")
_FAILED_FAST = "Stopped at the first failure and changed nothing."


def _plan(sources: Sequence[str], flags: dict[str, Any]) -> Job:
    # An absent --quiet must not outrank the file's.
    settings = {name: flags.pop(name, None) or None for name in _SETTINGS}
    # An error spells an option as it was given.
    options = {name.replace("_", "-") if name in FIELDS else name: value for name, value in flags.items()}
    job = plan(sources, options, **settings)
    # On Linux the last two lead to the files that a shell redirects to.
    ours = [*_files_to_write(job).values(), job.options.store, "/dev/stdout", "/dev/stderr"]
    job.own_files.update(os.path.realpath(path) for path in ours if path)
    return job


def _files_to_write(job: Job) -> dict[str, str]:
    return {name: path for name in _WRITTEN if (path := getattr(job.options, name)) and path != "-"}


def _check_files(job: Job, *names: str, folder_to_come: str | None = None) -> None:
    """Each of these must be writable, and overwrite neither a source nor another of them."""
    taken = dict.fromkeys(job.local_paths(), "a source")
    files = _files_to_write(job)
    for name in filter(files.__contains__, names):
        check_writable(files[name], folder_to_come=folder_to_come)
        place = os.path.realpath(files[name])
        if place in taken and (os.path.isfile(place) or not os.path.exists(place)):
            raise UsageError(f"{files[name]} is {taken[place]}; give --{name} another file")
        taken[place] = f"the file of --{name}"


def load(sources: Sequence[str], flags: dict[str, Any]) -> int:
    job, started, began = _plan(sources, flags), time.monotonic(), now()
    _check_files(job, "output", "ledger", "report")
    loading, interruptions = stream.documents(job), Interruptions()
    ledger = loading.ledger
    # Documents that scroll by on the terminal are progress enough.
    show_progress = not job.options.quiet and (bool(job.options.output) or not os.isatty(1))
    try:
        with opened(job.options.output) as file, terminal.progress(job.ended, wanted=show_progress):
            # The reader need not wait with us.
            while document := loading.next(before_waiting=lambda: interruptions.flush(file)):
                interruptions.write(file, document.to_dict())
    except KeyboardInterrupt:
        interruptions.shielded = True
    except BrokenPipeError:
        interruptions.status = BROKEN_PIPE
        silence(sys.stdout)
    finally:
        interruptions.shielded = True
        loading.close()
        _save(ledger, job, PastRun(began, now(), {"outcomes": ledger.counts(), **vars(job.notes)}))
    verb = "Stopped early with" if interruptions.status else "Loaded"
    headline = (
        f"{verb} {count_of(ledger.count_documents(), 'document')} from {count_of(len(ledger), 'input')}"
    )
    status = _conclude(f"{headline} in {time.monotonic() - started:.1f} s", ledger, job)
    return interruptions.status or status


def sync(sources: Sequence[str], flags: dict[str, Any]) -> int:
    from loadstone._sync.run import Sync, describe_hold

    job, started, interruptions = _plan(sources, flags), time.monotonic(), Interruptions()
    store, dry_run = job.options.store, job.options.dry_run
    if dry_run:
        _check_files(job, "ledger", "report")
    else:
        _check_files(job, "changes", "ledger", "report", folder_to_come=store)
    try:
        with terminal.progress(job.ended, wanted=not job.options.quiet):
            result = (run := Sync(job)).run()
    except KeyboardInterrupt:
        terminal.say("Stopped. The store is whole, and the next sync goes on from here.")
        return interruptions.status

    def print_changes(file: BinaryIO) -> None:
        for change in result.changes:
            interruptions.write(file, change.to_dict())

    cut_off = write_out(None, print_changes) if dry_run else 0
    _save(run.ledger, job, run.record)
    headline = _sync_headline(result, time.monotonic() - started, dry_run) if run.is_whole else _FAILED_FAST
    status = _conclude(headline, result.ledger, job)
    if message := describe_hold(result.held):
        terminal.say(f"\n{one_line(message)}")
    return 3 if result.held else cut_off or status


def _sync_headline(result: SyncResult, seconds: float, dry_run: bool) -> str:
    inputs = f"{count_of(len(result.ledger), 'input')} in {seconds:.1f} s"
    tally = f"{result.added:,} added, {result.updated:,} updated, {result.removed:,} removed"
    if result.held or dry_run:
        return f"Checked {inputs} and changed nothing. Documents would be: {tally}"
    return f"Synced {inputs}. Documents: {tally}"


def _save(ledger: RunLedger, job: Job, run: PastRun) -> None:
    if path := job.options.ledger:
        write_out(path, lambda file: file.writelines(json_line(entry.to_dict()) for entry in ledger))
    if path := job.options.report:
        from loadstone._report import write_report

        write_out(path, lambda file: write_report(file, ledger, run))


def _conclude(headline: str, ledger: Ledger, job: Job) -> int:
    strict = job.options.strict
    failed = next(ledger.failures(strict=strict), None) is not None
    if failed or not job.options.quiet:
        terminal.summarise(headline, ledger, job.notes, strict=strict)
    return int(failed)
