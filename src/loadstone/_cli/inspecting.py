"""`loadstone inspect`. In the terminal, each line of the input's text stands behind a mark of ours."""

import dataclasses
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import click

from loadstone._cli.colours import has_colour
from loadstone._cli.jobs import job_of
from loadstone._cli.output import say
from loadstone._embedding import model_from
from loadstone._engine.alignment import Cut, Passage
from loadstone._engine.inspection import CUT_OFF, JUDGED_ALONE, Inspection, inspect
from loadstone._engine.run import Job
from loadstone._errors import LoadstoneError, Outcome
from loadstone._omissions import meaning_of
from loadstone._outputs import check_files, write_out
from loadstone._report.inspection import write_inspection
from loadstone._wording import clipped, one_line, visible

_SHORTENED = 300
_KEPT, _REPEATED, _OMITTED = "  ", "= ", "- "
_COLOURS = {_REPEATED: "cyan", _OMITTED: "magenta"}


def run(name: str, output: str | None, flags: dict[str, Any], *, in_full: bool) -> int:
    # A config file's own output is for its documents.
    job = job_of([name], flags | {"output": output or "-"})
    check_files(job, "output")
    _fit_to_model(job)
    inspections = inspect(job, in_full=in_full)
    if output:
        cut_off = write_out(output, lambda file: write_inspection(file, inspections))
        for line in (line for each in inspections for line in _head(each)):
            say(line if has_colour(2) else click.unstyle(line))
    else:
        cut_off = write_out(None, lambda file: _Terminal(in_full).write(file, inspections))
    return cut_off or int(any(each.entry.outcome == Outcome.FAILED for each in inspections))


def _fit_to_model(job: Job) -> None:
    """Cut as a sync with the same config file would."""
    if job.options.embed and job.options.config:
        try:
            model = model_from(job.options.embed, Path(job.options.config).parent)
        except LoadstoneError as error:
            say(f"These cuts may not fit the model, which can't be used here: {one_line(str(error))}")
            return
        for source in job.sources:
            source.options = dataclasses.replace(source.options, model_limit=model.limit())


def _head(inspection: Inspection) -> Iterator[str]:
    entry = inspection.entry
    yield click.style(one_line(entry.input), bold=True)
    if inspection.redirects_to:
        yield f"It redirects to {one_line(inspection.redirects_to)}"
    yield click.style(one_line(inspection.headline), fg="red" if entry.outcome == Outcome.FAILED else None)
    if entry.detail:
        yield one_line(entry.detail)
    yield from (f"Warning: {one_line(warning)}" for warning in entry.warnings)
    if inspection.is_cut_off:
        yield CUT_OFF


class _Terminal:
    def __init__(self, in_full: bool) -> None:
        self._in_full, self._has_shortened = in_full, False
        # A pipe gets whole lines, for grep.
        room = max(shutil.get_terminal_size().columns - len(_KEPT), 20)
        self._row = re.compile(rf".{{1,{room}}}(?: |$)|.{{1,{room}}}|^$" if os.isatty(1) else r"^.*")

    def write(self, file: BinaryIO, inspections: Sequence[Inspection]) -> None:
        is_coloured = has_colour(1)
        for line in self._lines(inspections):
            file.write(
                f"{line if is_coloured else click.unstyle(line)}\n".encode(
                    sys.stdout.encoding, "backslashreplace"
                )
            )

    def _lines(self, inspections: Sequence[Inspection]) -> Iterator[str]:
        """The sums come last, where they stay in view."""
        for inspection in inspections:
            if inspection.flow and inspection is not inspections[0]:
                yield from (click.style(f"Attachment {one_line(inspection.entry.input)}", bold=True), "")
            for piece in inspection.flow:
                yield from (*self._piece(piece), "")
        for inspection in inspections:
            yield from _head(inspection)
            for kind, count in inspection.omitted.items():
                yield f"  {count:>7,} {click.style(f'{one_line(kind):<13}', fg='magenta')} {meaning_of(kind)}"
        if inspections[0].is_web_page:
            yield JUDGED_ALONE
        if self._has_shortened:
            yield "Long passages that were left out are shortened. --full shows them whole."

    def _piece(self, piece: str | Cut | Passage) -> Iterator[str]:
        match piece:
            case Cut():
                title = " | ".join(filter(None, [f"Document {piece.number:,}", piece.place, piece.size]))
                yield click.style(f"@@ {one_line(title)}", fg="green", bold=True)
                if piece.repeated:
                    yield from self._marked(_REPEATED, piece.repeated)
                for each in piece.body:
                    yield from self._piece(each)
            case Passage():
                yield click.style(
                    f"-- Left out: {one_line(piece.kind)}, {piece.size}", fg="magenta", bold=True
                )
                yield from self._marked(
                    _OMITTED, piece.text if self._in_full else self._shortened(piece.text)
                )
            case str():
                yield from self._marked(_KEPT, piece)

    def _shortened(self, text: str) -> str:
        """A menu's many short lines run on."""
        line = text.replace("\n", " | ")
        self._has_shortened |= len(line) > _SHORTENED
        return clipped(line, _SHORTENED)

    def _marked(self, mark: str, text: str) -> Iterator[str]:
        for line in visible(text).expandtabs(4).split("\n"):
            for row in self._row.findall(line):
                marked = (mark + row).rstrip()
                yield click.style(marked, fg=_COLOURS[mark]) if mark in _COLOURS else marked
