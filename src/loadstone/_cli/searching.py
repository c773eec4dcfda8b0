"""`loadstone search`. Crawled text reaches the terminal only as text."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from loadstone._cli.colours import has_colour
from loadstone._cli.output import say
from loadstone._model import Entry
from loadstone._outputs import write_out
from loadstone._search import Hit, Searcher
from loadstone._search.excerpts import Excerpt
from loadstone._store.ledger import json_line
from loadstone._wording import clipped, one_line

_EXCERPT, _WIDEST, _LONGEST = 280, 110, 400
_INDENT = "   "


def search(query: str, store: Path, k: int, where: Sequence[str], *, as_json: bool) -> int:
    hits, excerpts = Searcher(store.absolute()).with_excerpts(query, k, where, _EXCERPT)
    notes = [*_lacking(hits.failed), *(f"Warning: {one_line(warning)}" for warning in hits.warnings)]
    if not hits:
        notes.insert(0, f"No passage matches{' among those that --where admits' if where else ''}.")
    if as_json:
        status = write_out(None, lambda file: file.writelines(json_line(hit.to_dict()) for hit in hits))
        for note in notes:
            say(note)
        return status
    shown = [_shown(rank, *each) for rank, each in enumerate(zip(hits, excerpts, strict=True), 1)]
    text = "\n\n".join(shown + notes) + "\n"
    text = text if has_colour(1) else click.unstyle(text)
    return write_out(None, lambda file: file.write(text.encode(errors="replace")))


def _shown(rank: int, hit: Hit, excerpt: Excerpt) -> str:
    lines = [
        f"{rank}. {click.style(_heading(hit), bold=True)}",
        click.style(one_line(hit.citation), fg="cyan"),
    ]
    if hit.stale_since:
        mark = f"stale since {hit.stale_since[:10]}: this is its last good version"
        lines.append(click.style(mark, fg="yellow"))
    text = "".join(
        click.style(one_line(piece), fg="red", bold=True) if found else one_line(piece)
        for piece, found in excerpt
    )
    return f"\n{_INDENT}".join([*lines, *_wrapped(text)])


def _heading(hit: Hit) -> str:
    metadata = hit.metadata
    name = str(metadata["source"]).rstrip("/").rpartition("/")[2]
    heading = str(metadata.get("section_path") or metadata.get("title") or name)
    return one_line(heading if len(heading) <= _WIDEST else "…" + heading[1 - _WIDEST :])


def _wrapped(text: str) -> Iterator[str]:
    """Colours take no room, which textwrap does not know."""
    width, line = min(shutil.get_terminal_size().columns, _WIDEST) - len(_INDENT), ""
    for word in text.split():
        if line and len(click.unstyle(f"{line} {word}")) > width:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line


def _lacking(failed: list[Entry]) -> Iterator[str]:
    lines = [click.style("The answer may be in an input that did not load:", fg="yellow")]
    for entry in failed:
        kept = f" (stale since {entry.stale_since[:10]})" if entry.stale_since else ""
        reason = click.style(one_line(entry.reason or ""), fg="red")
        lines += [
            f"  {one_line(entry.input)}{kept}",
            f"    {reason}: {one_line(clipped(entry.detail or '', _LONGEST))}",
        ]
    if failed:
        yield "\n".join(lines)
