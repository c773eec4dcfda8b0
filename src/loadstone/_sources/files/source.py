"""A folder on this machine and all below it, or one file."""

import functools
import os
from collections.abc import AsyncGenerator
from pathlib import Path, PurePath
from typing import Any

from loadstone._errors import Evidence, Failed, Missing, Outcome, Problem, Skipped
from loadstone._model import Input
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.files.local import LocalTree
from loadstone._sources.files.walker import walk
from loadstone._sources.patterns import name_rule
from loadstone._sources.protocol import Source
from loadstone._wording import printable


class FolderSource(Source):
    def __init__(self, name: str, options: Options, base: Path = Path()) -> None:
        """`base` is where a relative name starts."""
        self.path = Path(os.path.abspath(base / os.path.expanduser(name)))
        super().__init__(printable(self.path), "files", options)
        self._given = self._spelling = PurePath(name)
        self._is_empty = functools.lru_cache(64)(_holds_no_file)

    async def inputs(self) -> AsyncGenerator[Input, None]:
        tree = LocalTree(str(self.path), str(self._spelling), self.context.own_files)
        try:
            file = tree.examine("")
        except Missing:
            raise Failed("not-found", f"There is no such file or folder. {self._hint()}") from None
        if not file:
            self._advise_on_patterns()
        is_empty = True
        for item in [file] if file else walk(tree, self.patterns, hidden=self.options.hidden):
            is_empty = False
            yield item
        if is_empty:
            raise Failed("empty", "The folder holds no file. If it is a mount, check that it is mounted.")

    async def fetch(self, item: Input) -> File:
        return File(os.path.basename(item.key), Path(item.data.get("path", item.key)), self.options)

    def path_of(self, key: str) -> str:
        return PurePath(key).relative_to(self.name).as_posix() if key != self.name else os.path.basename(key)

    def revisit(self, item: Input) -> Problem | None:
        """Absence is evidence only below folders that were listed."""
        for folder in PurePath(item.key).parents:
            if folder.is_relative_to(self.name) and (problem := self.context.problem_of(str(folder))):
                if isinstance(problem, Skipped):
                    return problem
                return Failed(
                    "not-listed", f"The folder {folder} could not be listed ({problem.reason}). Mend that."
                )
        folder = next((folder for folder in Path(item.key).parents if os.path.isdir(folder)), self.path)
        if folder != self.path and self._is_empty(folder):
            detail = f"The folder {folder} is suddenly empty. If it is a mount, check that it is mounted."
            return Missing("empty-folder", detail)
        return Missing("deleted", "It is no longer in its folder.")

    def evidence(self, outcome: Outcome, reason: str) -> Evidence:
        """An emptied file that is no collapse is believed at once."""
        is_blank = (outcome, reason) == (Outcome.SKIPPED, "empty")
        return Evidence.ABSENT if is_blank else super().evidence(outcome, reason)

    def goes_on_from(self, root: str, key: str, identity: str) -> bool:
        """Ids follow the folder's name as the store first heard it, however it is spelt or linked now."""
        try:
            if root != self.name and not os.path.samefile(root, self.path):
                return False
        except OSError:
            return False
        below = PurePath(key).relative_to(root).parts
        self._spelling = PurePath(*PurePath(identity).parts[: -len(below) or None])
        if root != self.name:
            self.name, self.path = root, Path(root)
        return True

    def rules(self) -> dict[str, Any]:
        rules = {name: getattr(self.options, name) for name in ("include", "exclude", "hidden")}
        return {"kind": "folder", **rules}

    def _hint(self) -> str:
        if "*" in str(self._given):
            return "For a pattern, name the folder and pass --include."
        if not self._given.is_absolute() and "." in str(self._given).split(os.sep)[0].strip("."):
            return "Check its spelling; a URL needs its https://."
        return "Check its spelling, and that its disk is mounted."

    def _advise_on_patterns(self) -> None:
        """A pattern that begins with the folder itself, as a shell completes it, would miss in silence."""
        for pattern in (*self.options.include, *self.options.exclude):
            written = PurePath(pattern)
            start = next(filter(written.is_relative_to, (self.path, self._given)), None)
            if start and start.parts and not os.path.exists(self.path / str(start).lstrip("/")):
                self.context.notes.advice.append(
                    f"The pattern {pattern} matches nothing, as patterns apply below {self.name}. "
                    f"Write it as /{written.relative_to(start).as_posix()}"
                )


def _holds_no_file(folder: Path) -> bool:
    """But for hidden ones, which a mount point often has."""
    return not any(not name_rule(name, hidden=False) for _, _, names in os.walk(folder) for name in names)
