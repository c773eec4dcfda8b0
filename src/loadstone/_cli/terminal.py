"""Progress and the closing summary, for a person. Crawled text reaches the terminal only as text."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import click

from loadstone._cli.output import silence
from loadstone._errors import Outcome
from loadstone._store.ledger import Ledger, Notes
from loadstone._wording import count_of, one_line

_COLOURS = {Outcome.LOADED: "green", Outcome.MISSING: "yellow", Outcome.FAILED: "red"}
_SHOWN = 5
_LONGEST = 400


def say(line: str = "") -> None:
    try:
        click.echo(line, err=True)
    except BrokenPipeError:
        silence(sys.stderr)


def _clipped(text: str, most: int = _LONGEST) -> str:
    return one_line(text if len(text) <= most else text[: most - 1] + "…")


@contextlib.contextmanager
def progress(ended: Counter[Outcome], *, wanted: bool) -> Iterator[None]:
    """One line that rewrites itself, on a terminal only."""
    if not (wanted and os.isatty(2)):
        yield
        return
    done, started = threading.Event(), time.monotonic()

    def draw() -> None:
        while not done.wait(0.2):
            counts = "".join(f", {ended[outcome]:,} {outcome}" for outcome in Outcome if ended[outcome])
            line = f"{time.monotonic() - started:.0f} s{counts or ', starting'}"
            click.echo(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", err=True, nl=False)
        click.echo("\r\x1b[K", err=True, nl=False)

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def summarise(headline: str, ledger: Ledger, notes: Notes, *, strict: bool) -> None:
    say(headline)
    reasons = ledger.reasons()
    for outcome, count in ledger.counts().items():
        why = ", ".join(
            f"{number:,} {one_line(reason)}" for reason, number in reasons.get(outcome, {}).items()
        )
        label = click.style(f"{outcome:<10}" if why else outcome, fg=_COLOURS.get(outcome))
        say(f"  {count:>7,} {label}{why}")
    if stale := ledger.count_stale():
        say(f"\nKept the last good version of {count_of(stale, 'input')}.")
    _list_failures(ledger, strict)
    _list_warnings(ledger)
    if notes.boilerplate:
        say(
            f"\nKept one copy of {count_of(len(notes.boilerplate), 'site-wide passage')} "
            "(--keep-boilerplate keeps all):"
        )
        for passage, pages in islice(notes.boilerplate.items(), _SHOWN):
            say(f"  removed from {count_of(pages, 'page')}: {_clipped(' '.join(passage.split()), 70)}")
    for advice in notes.advice:
        say(f"\n{one_line(advice)}")


def _list_failures(ledger: Ledger, strict: bool) -> None:
    """The first of each reason come first, so that one common fault does not hide the others."""
    shown, seen, total = [], Counter[str](), 0
    for entry in ledger.failures(strict=strict):
        if entry.reason:
            seen[entry.reason] += 1
            total += 1
            if seen[entry.reason] <= _SHOWN:
                shown.append((seen[entry.reason], entry))
    if shown:
        say("\nFailed:")
    for _, entry in sorted(shown, key=lambda ranked: ranked[0])[:_SHOWN]:
        say(
            f"  {_clipped(entry.input)}\n    {click.style(one_line(entry.reason or ''), fg='red')}: "
            f"{_clipped(entry.detail or '')}"
        )
    if total > _SHOWN:
        say(f"  The other {total - _SHOWN:,} are in the ledger (--ledger FILE).")


def _list_warnings(ledger: Ledger) -> None:
    every = ((entry.input, warning) for entry in ledger.warned() for warning in entry.warnings)
    if first := list(islice(every, _SHOWN + 1)):
        say("\nWarnings:")
    for key, warning in first[:_SHOWN]:
        say(f"  {_clipped(key)}\n    {_clipped(warning)}")
    if len(first) > _SHOWN:
        say("  The rest are in the ledger (--ledger FILE).")
