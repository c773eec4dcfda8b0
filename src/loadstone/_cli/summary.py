"""What a run says and writes at its end. Crawled text reaches the terminal only as text."""

from __future__ import annotations

from collections import Counter
from itertools import islice

import click

from loadstone._cli.output import say
from loadstone._engine.run import Job
from loadstone._errors import Outcome
from loadstone._omissions import PICTURES, words_in
from loadstone._outputs import write_out
from loadstone._store.history import PastRun
from loadstone._store.ledger import Ledger, Notes, RunLedger, json_line
from loadstone._wording import clipped, count_of, one_line

_COLOURS = {Outcome.LOADED: "green", Outcome.MISSING: "yellow", Outcome.FAILED: "red"}
_SHOWN = 5
_LONGEST = 400


def save(ledger: RunLedger, job: Job, run: PastRun) -> None:
    if path := job.options.ledger:
        write_out(path, lambda file: file.writelines(json_line(entry.to_dict()) for entry in ledger))
    if path := job.options.report:
        from loadstone._report import write_report

        write_out(path, lambda file: write_report(file, ledger, run))


def conclude(headline: str, ledger: Ledger, job: Job) -> int:
    strict = job.options.strict
    failed = next(ledger.failures(strict=strict), None) is not None
    if failed or not job.options.quiet:
        _summarise(headline, ledger, job)
    return int(failed)


def _clipped(text: str, most: int = _LONGEST) -> str:
    return one_line(clipped(text, most))


def _summarise(headline: str, ledger: Ledger, job: Job) -> None:
    say(headline)
    reasons, notes = ledger.reasons(), job.notes
    for outcome, count in ledger.counts().items():
        why = ", ".join(
            f"{number:,} {one_line(reason)}" for reason, number in reasons.get(outcome, {}).items()
        )
        label = click.style(f"{outcome:<10}" if why else outcome, fg=_COLOURS.get(outcome))
        say(f"  {count:>7,} {label}{why}")
    if words := words_in(omitted := ledger.omitted()):
        kind = one_line(next(kind for kind in omitted if kind != PICTURES))
        say(f"\nLeft out {count_of(words, 'word')}, chiefly {kind}. To see them: loadstone inspect INPUT")
    if pictures := omitted.get(PICTURES):
        say(f"\nDid not read {count_of(pictures, 'picture')} that may hold text. --ocr reads most.")
    _list_failures(ledger, job)
    _list_warnings(ledger)
    _list_copies(notes)
    if notes.boilerplate:
        say(
            f"\nKept one copy of {count_of(len(notes.boilerplate), 'site-wide passage')} "
            "(--keep-boilerplate keeps all):"
        )
        for passage, pages in islice(notes.boilerplate.items(), _SHOWN):
            say(f"  removed from {count_of(pages, 'page')}: {_clipped(' '.join(passage.split()), 70)}")
    for advice in notes.advice:
        say(f"\n{one_line(advice)}")


def _list_failures(ledger: Ledger, job: Job) -> None:
    """The first of each reason come first, so that one common fault does not hide the others.

    Before those come the sources that failed, since the failures of their inputs only follow from that.
    """
    sources = {source.name for source in job.sources}
    shown, seen, total = [], Counter[tuple[bool, str]](), 0
    for entry in ledger.failures(strict=job.options.strict):
        if entry.reason:
            is_within = entry.input not in sources
            seen[kind := (is_within, entry.reason)] += 1
            total += 1
            if seen[kind] <= _SHOWN:
                shown.append(((is_within, seen[kind]), entry))
    if shown:
        say("\nFailed:")
    for _, entry in sorted(shown, key=lambda ranked: ranked[0])[:_SHOWN]:
        say(
            f"  {_clipped(entry.input)}\n    {click.style(one_line(entry.reason or ''), fg='red')}: "
            f"{_clipped(entry.detail or '')}"
        )
    if total > _SHOWN:
        say(f"  The other {total - _SHOWN:,} are in the ledger (--ledger FILE).")


def _list_copies(notes: Notes) -> None:
    if notes.copies:
        files = count_of(notes.copies, "file")
        say(f"\nLoaded {files} identical to another (--skip-copies loads one of each):")
    for size, names in notes.identical[:_SHOWN]:
        say(f"  {size} times: {_clipped(', '.join(names))}")


def _list_warnings(ledger: Ledger) -> None:
    every = ((entry.input, warning) for entry in ledger.warned() for warning in entry.warnings)
    if first := list(islice(every, _SHOWN + 1)):
        say("\nWarnings:")
    for key, warning in first[:_SHOWN]:
        say(f"  {_clipped(key)}\n    {_clipped(warning)}")
    if len(first) > _SHOWN:
        say("  The rest are in the ledger (--ledger FILE).")
