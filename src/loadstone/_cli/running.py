"""`loadstone load` and `loadstone sync`."""

from __future__ import annotations

import os
import sqlite3
import sys
import time
from collections.abc import Sequence
from typing import Any, BinaryIO

from loadstone._cli import terminal
from loadstone._cli.output import Interruptions, check_writable, opened, silence_stdout
from loadstone._engine.stream import Stream
from loadstone._errors import UsageError
from loadstone._model import Document
from loadstone._plan import Plan, plan
from loadstone._store.history import PastRun, now
from loadstone._store.ledger import Ledger
from loadstone._wording import count_of, one_line

_SETTINGS = (
    "output",
    "ledger",
    "report",
    "quiet",
    "store",
    "changes",
    "dry_run",
    "prune",
    "allow_mass_change",
    "refresh",
)
_BROKEN_PIPE = 141


def _plan(sources: Sequence[str], flags: dict[str, Any]) -> Plan:
    settings = {name: flags.pop(name, None) for name in _SETTINGS}
    planned = plan(sources, flags, **settings)
    written = [planned.settings.get(name) for name in ("output", "ledger", "report", "changes")]
    check_writable(*written)
    planned.job.own_files.update(os.path.abspath(path) for path in written if path)
    if overwritten := planned.job.own_files & {source.root for source in planned.job.sources}:
        raise UsageError(f"{overwritten.pop()} is a source; write to another file")
    return planned


def load(sources: Sequence[str], flags: dict[str, Any]) -> int:
    planned, started, began = _plan(sources, flags), time.monotonic(), now()
    settings, stream, interruptions = planned.settings, Stream(planned.job), Interruptions()
    # Documents that scroll by on the terminal are progress enough.
    show_progress = not settings["quiet"] and (bool(settings.get("output")) or not sys.stdout.isatty())
    try:
        with (
            opened(settings.get("output")) as file,
            terminal.progress(planned.job.ended, wanted=show_progress),
        ):
            _copy(stream, file, interruptions)
    except KeyboardInterrupt:
        interruptions.shielded = True
    except BrokenPipeError:
        interruptions.status = _BROKEN_PIPE
        silence_stdout()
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
    try:
        with terminal.progress(planned.job.ended, wanted=not planned.settings["quiet"]):
            result = (job := Sync(planned)).run()
    except KeyboardInterrupt:
        terminal.say("Stopped. The store is whole, and the next sync goes on from here.")
        return interruptions.status
    with opened(None) as file:
        for change in result.changes:
            interruptions.write(file, change.to_dict())
    _save(job.ledger_db, planned, job.record)
    tally = f"{result.added:,} added, {result.updated:,} updated, {result.removed:,} removed"
    verb = "Held back" if result.held else "Dry run of" if planned.settings.get("dry_run") else "Synced"
    headline = (
        f"{verb} {count_of(len(result.ledger), 'input')} in {time.monotonic() - started:.1f} s. "
        f"Documents: {tally}"
    )
    status = _conclude(headline, result.ledger, planned)
    if message := describe_hold(result.held):
        terminal.say(f"\n{one_line(message)}")
    return 3 if result.held else status


def _save(db: sqlite3.Connection, planned: Plan, run: PastRun) -> None:
    if path := planned.settings.get("ledger"):
        Ledger(db).write(path)
    if path := planned.settings.get("report"):
        from loadstone._report import write_report

        with opened(path) as file:
            write_report(file, db, "inputs", run)


def _conclude(headline: str, ledger: Ledger, planned: Plan) -> int:
    strict = bool(planned.settings.get("strict"))
    failed = next(ledger.failures(strict=strict), None) is not None
    if failed or not planned.settings["quiet"]:
        terminal.summarise(headline, ledger, planned.job.notes, strict=strict)
    return int(failed)
