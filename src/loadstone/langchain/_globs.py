"""Which of a folder's files DirectoryLoader takes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from loadstone._errors import Failed, Missing, Problem, Skipped
from loadstone._sources.patterns import Patterns

DEFAULT_GLOB = "**/[!.]*"


def matches(root: Path, globs: Sequence[str], *, recursive: bool) -> list[Path]:
    """Each path once, by name. Hidden files are among them, to be loaded or accounted for."""
    search = root.rglob if recursive else root.glob
    return sorted({path for glob in globs for path in search("**/*" if glob == DEFAULT_GLOB else glob)})


def judge(
    root: Path, paths: Sequence[Path], exclude: Sequence[str], *, hidden: bool
) -> Iterator[tuple[Path, Problem | None]]:
    """Each file, with the reason not to load it if there is one."""
    # Floating, as `Path.match` anchors at the right; but these also cover all below a folder.
    subtrees = Patterns((), [f"**/{Path(pattern).as_posix()}" for pattern in exclude if pattern[:1] != "/"])
    named = [Path(pattern) for pattern in exclude if Path(pattern).is_relative_to(root)]
    for path in paths:
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            continue  # its files speak for it
        below = path.relative_to(root)
        if not hidden and any(part.startswith(".") for part in below.parts):
            yield path, Skipped("hidden", "Pass load_hidden=True to load hidden files.")
        elif (
            any(map(path.match, exclude))
            or any(map(path.is_relative_to, named))
            or subtrees.excludes(below.as_posix())
        ):
            yield path, Skipped("excluded", "It matches exclude.")
        else:
            yield path, _unloadable(path)


def _unloadable(path: Path) -> Problem | None:
    if path.is_file():
        return None
    if path.is_dir():
        return Failed("unreadable", "The folder can't be listed. Check its permissions.")
    if not path.exists():
        return Missing("broken-link", "It points to nothing. Mend or remove the link.")
    return Skipped("not-a-document", "It is a pipe, a socket or a device.")
