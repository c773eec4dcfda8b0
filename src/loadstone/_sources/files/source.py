"""A folder on this machine and all below it, or one file."""

import os
import stat
import time
from collections.abc import AsyncGenerator, Collection
from pathlib import Path, PurePath
from typing import Any

from loadstone._errors import Evidence, Failed, Missing, Outcome, Problem, Skipped
from loadstone._model import Input
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.files.walker import walk
from loadstone._sources.protocol import Source
from loadstone._wording import printable

# Some file systems keep time this coarsely, so a newer file could change again unnoticed.
_SETTLED_SECONDS = 2


class LocalTree:
    def __init__(self, root: str, name: str = "", own_files: Collection[str] = ()) -> None:
        self._root, self._real_root = root, os.path.realpath(root)
        # Ids depend on this and not on where the folder happens to be.
        self._name = PurePath(printable(name))
        self._own_files = own_files

    def key(self, path: str) -> str:
        return printable(self._place(path))

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._place(folder))
        except OSError as error:
            raise _unreadable(error) from None

    def examine(self, path: str) -> Input | None:
        if os.path.join(self._real_root, path.replace("/", os.sep)) in self._own_files:
            raise Skipped("own-output", "This run writes it.")
        place = self._place(path)
        try:
            status = os.lstat(place) if path else os.stat(place)
            if stat.S_ISLNK(status.st_mode):
                status = self._follow(place)
        except FileNotFoundError:
            raise Missing("broken-link", "It points to nothing. Mend or remove the link.") from None
        except OSError as error:
            raise _unreadable(error) from None
        if stat.S_ISDIR(status.st_mode):
            return None
        version = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        is_settled = time.time() - status.st_mtime_ns / 1e9 > _SETTLED_SECONDS
        data = {"identity": (self._name / printable(path)).as_posix(), "version": version}
        item = Input(printable(place), version if is_settled else None, data=data)
        if item.key != place:
            item.data["path"] = place
        if not stat.S_ISREG(status.st_mode):
            item.problem = Skipped("not-a-document", "It is a pipe, a socket or a device.")
        return item

    def _place(self, path: str) -> str:
        return os.path.join(self._root, path.replace("/", os.sep)) if path else self._root

    def _follow(self, link: str) -> os.stat_result:
        target = Path(os.path.realpath(link))
        if not target.is_relative_to(self._real_root):
            raise Skipped(
                "link-leaves-folder", f"It points to {printable(target)}. Name that as a source to load it."
            )
        if target.is_symlink():
            raise Skipped("link-loop", "The link leads back to itself. Mend or remove it.")
        if target.is_dir():
            raise Skipped(
                "link-to-folder", f"It points to {printable(target)}, which is listed under its own name."
            )
        return os.stat(link)


class FolderSource(Source):
    def __init__(self, name: str, options: Options, base: Path = Path()) -> None:
        """`base` is where a relative name starts."""
        self.path = Path(os.path.abspath(base / os.path.expanduser(name)))
        super().__init__(printable(self.path), "files", options)
        self._given = PurePath(name)

    async def inputs(self) -> AsyncGenerator[Input, None]:
        tree = LocalTree(str(self.path), str(self._given), self.context.own_files)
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
        return Missing("deleted", "It is no longer in its folder.")

    def evidence(self, outcome: Outcome, reason: str) -> Evidence:
        """A disk is believed at once."""
        evidence = super().evidence(outcome, reason)
        return Evidence.ABSENT if evidence is Evidence.SUSPECTED else evidence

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


def _unreadable(error: OSError) -> Problem:
    advice = (
        "Check its permissions." if isinstance(error, PermissionError) else "Check its path and its disk."
    )
    return Failed("unreadable", f"{error.strerror}. {advice}")
