"""`loadstone load` and `loadstone sync`."""

from __future__ import annotations

import os
import sqlite3
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from loadstone._cli import terminal
from loadstone._cli.output import BROKEN_PIPE, Interruptions, check_writable, opened, silence, write_out
from loadstone._engine.stream import Stream
from loadstone._errors import UsageError
from loadstone._model import Document
from loadstone._options import FIELDS
from loadstone._plan import Plan, plan
from loadstone._store.history import PastRun, now
from loadstone._store.ledger import Ledger, json_line
from loadstone._wording import count_of, one_line

if TYPE_CHECKING:
    from loadstone._sync.api import SyncResult

_WRITTEN = ("output", "ledger", "report", "changes")
_SETTINGS = (*_WRITTEN, "quiet", "store", "dry_run", "prune", "allow_mass_change", "refresh")
_FAILED_FAST = "Stopped at the first failure and changed nothing."


def _plan(sources: Sequence[str], flags: dict[str, Any]) -> Plan:
    # An absent --quiet must not outrank the file's.
    settings = {name: flags.pop(name, None) or None for name in _SETTINGS}
    # An error spells an option as it was given.
    options = {name.replace("_", "-") if name in FIELDS else name: value for name, value in flags.items()}
    planned = plan(sources, options, **settings)
    # On Linux the last two lead to the files that a shell redirects to.
    ours = [*_files_to_write(planned).values(), planned.settings.get("store"), "/dev/stdout", "/dev/stderr"]
    planned.job.own_files.update(os.path.realpath(path) for path in ours if path)
    return planned


def _files_to_write(planned: Plan) -> dict[str, str]:
    return {name: path for name in _WRITTEN if (path := planned.settings.get(name)) and path != "-"}


def _check_files(planned: Plan, *names: str, folder_to_come: str | None = None) -> None:
    """Each of these must be writable, and overwrite neither a source nor another of them."""
    taken = {os.path.realpath(source.root): "a source" for source in planned.job.sources}
    files = _files_to_write(planned)
    for name in filter(files.__contains__, names):
        check_writable(files[name], folder_to_come=folder_to_come)
        place = os.path.realpath(files[name])
        if place in taken and (os.path.isfile(place) or not os.path.exists(place)):
            raise UsageError(f"{files[name]} is {taken[place]}; give --{name} another file")
        taken[place] = f"the file of --{name}"


def load(sources: Sequence[str], flags: dict[str, Any]) -> int:
    planned, started, began = _plan(sources, flags), time.monotonic(), now()
    _check_files(planned, "output", "ledger", "report")
    settings, stream, interruptions = planned.settings, Stream(planned.job), Interruptions()
    # Documents that scroll by on the terminal are progress enough.
    show_progress = not settings.get("quiet") and (bool(settings.get("output")) or not os.isatty(1))
    try:
        with (
            opened(settings.get("output")) as file,
            terminal.progress(planned.job.ended, wanted=show_progress),
        ):
            _copy(stream, file, interruptions)
    except KeyboardInterrupt:
        interruptions.shielded = True
    except BrokenPipeError:
        interruptions.status = BROKEN_PIPE
        silence(sys.stdout)
    finally:
        interruptions.shielded = True
        stream.close()
        ledger = Ledger(stream.db)
        _save(
            stream.db,
            planned,
            PastRun(began, now(), {"outcomes": ledger.counts(), **vars(planned.job.notes)}),
        )
    verb = "Stopped early with" if interruptions.status else "Loaded"
    headline = (
        f"{verb} {count_of(ledger.count_documents(), 'document')} from {count_of(len(ledger), 'input')}"
    )
    status = _conclude(f"{headline} in {time.monotonic() - started:.1f} s", ledger, planned)
    return interruptions.status or status


def _copy(stream: Stream, file: BinaryIO, interruptions: Interruptions) -> None:
    while taken := stream.take():
        if isinstance(taken, Document):
            interruptions.write(file, taken.to_dict())
        else:
            interruptions.flush(file)  # the reader need not wait with us
            taken.result()


def sync(sources: Sequence[str], flags: dict[str, Any]) -> int:
    from loadstone._sync.api import Sync, describe_hold

    planned, started, interruptions = _plan(sources, flags), time.monotonic(), Interruptions()
    store, dry_run = planned.settings.get("store"), bool(planned.settings.get("dry_run"))
    if dry_run:
        _check_files(planned, "ledger", "report")
    else:
        _check_files(planned, "changes", "ledger", "report", folder_to_come=store)
    try:
        with terminal.progress(planned.job.ended, wanted=not planned.settings.get("quiet")):
            result = (job := Sync(planned)).run()
    except KeyboardInterrupt:
        terminal.say("Stopped. The store is whole, and the next sync goes on from here.")
        return interruptions.status

    def print_changes(file: BinaryIO) -> None:
        for change in result.changes:
            interruptions.write(file, change.to_dict())

    cut_off = write_out(None, print_changes) if dry_run else 0
    _save(job.ledger_db, planned, job.record)
    headline = _sync_headline(result, time.monotonic() - started, dry_run) if job.is_whole else _FAILED_FAST
    status = _conclude(headline, result.ledger, planned)
    if message := describe_hold(result.held):
        terminal.say(f"\n{one_line(message)}")
    return 3 if result.held else cut_off or status


def _sync_headline(result: SyncResult, seconds: float, dry_run: bool) -> str:
    inputs = f"{count_of(len(result.ledger), 'input')} in {seconds:.1f} s"
    tally = f"{result.added:,} added, {result.updated:,} updated, {result.removed:,} removed"
    if result.held or dry_run:
        return f"Checked {inputs} and changed nothing. Documents would be: {tally}"
    return f"Synced {inputs}. Documents: {tally}"


def _save(db: sqlite3.Connection, planned: Plan, run: PastRun) -> None:
    if path := planned.settings.get("ledger"):
        write_out(path, lambda file: file.writelines(json_line(entry.to_dict()) for entry in Ledger(db)))
    if path := planned.settings.get("report"):
        from loadstone._report import write_report

        write_out(path, lambda file: write_report(file, db, "inputs", run))


def _conclude(headline: str, ledger: Ledger, planned: Plan) -> int:
    strict = bool(planned.settings.get("strict"))
    failed = next(ledger.failures(strict=strict), None) is not None
    if failed or not planned.settings.get("quiet"):
        terminal.summarise(headline, ledger, planned.job.notes, strict=strict)
    return int(failed)
