"""A folder and all below it, or one file."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path, PurePath
from typing import Any

from loadstone._content import Content, Input
from loadstone._errors import Failed, Missing, Problem, Skipped
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.patterns import Patterns
from loadstone._sources.protocol import Source
from loadstone._store.frontier import Frontier

# Some file systems keep time this coarsely, so a newer file could change again unnoticed.
_SETTLED_SECONDS = 2
# Our own settings are among them, as they may hold passwords.
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "loadstone.toml")


def printable(path: str | Path) -> str:
    """A name that is not UTF-8 is spelt with backslashes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def name_rule(name: str, hidden: bool) -> Problem | None:
    if name.startswith(("~$", ".~lock.")):
        return Skipped("lock-file", "An office program keeps this file while a document is open.")
    if not hidden and (name.startswith(".") or name.lower() in _SYSTEM_FILES):
        return Skipped("hidden", "Pass --hidden to load hidden files and folders.")
    return None


class FolderSource(Source):
    remote = False

    def __init__(self, name: str, path: Path, options: Options) -> None:
        self._path = Path(os.path.abspath(path))
        self._real_path = Path(os.path.realpath(path))
        super().__init__(printable(self._path), "files", options)
        # Ids depend on this and not on where the folder happens to be.
        self._name = PurePath(printable(name))
        self._patterns = Patterns(options.include, options.exclude)

    async def inputs(self) -> AsyncIterator[Input]:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            raise Failed("not-found", f"There is no such file or folder. {self._hint()}") from None
        except OSError as error:
            raise _unreadable(error) from None
        if not stat.S_ISDIR(status.st_mode):
            yield self._file(self._path, "", status)
            return
        self._advise_on_patterns()
        listed = False
        for item in self._walk():
            listed = True
            yield item
        if not listed:
            raise Failed("empty", "The folder holds no file. If it is a mount, check that it is mounted.")

    def _hint(self) -> str:
        if "*" in str(self._name):
            return "For a pattern, name the folder and pass --include."
        if not self._name.is_absolute() and "." in str(self._name).split(os.sep)[0].strip("."):
            return "Check its spelling; a URL needs its https://."
        return "Check its spelling, and that its disk is mounted."

    def _advise_on_patterns(self) -> None:
        """A pattern that begins with the folder itself, as a shell completes it, would miss in silence."""
        for pattern in (*self.options.include, *self.options.exclude):
            written = PurePath(pattern)
            start = next(filter(written.is_relative_to, (self._path, self._name)), None)
            if start and start.parts and not os.path.exists(self._path / str(start).lstrip("/")):
                self.context.notes.advice.append(
                    f"The pattern {pattern} matches nothing, as patterns apply below {self.root}. "
                    f"Write it as /{written.relative_to(start).as_posix()}"
                )

    def _walk(self) -> Iterator[Input]:
        """Depth first and by name, with no recursion."""
        stack = [(self._path, "", iter(self._list(self._path)))]
        while stack:
            folder, prefix, names = stack[-1]
            if (name := next(names, None)) is None:
                stack.pop()
                continue  # this folder is done
            path, below = folder / name, prefix + printable(name)
            try:
                status = self._examine(path, below)
                if stat.S_ISDIR(status.st_mode):
                    stack.append((path, below + "/", iter(self._list(path))))
                else:
                    yield self._file(path, below, status)
            except Problem as problem:
                yield Input(printable(path), problem=problem)

    def _list(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder))
        except OSError as error:
            raise _unreadable(error) from None

    def _examine(self, path: Path, below: str) -> os.stat_result:
        """The status of a file to read or a folder to enter; anything else raises its problem."""
        if problem := name_rule(path.name, self.options.hidden) or self._patterns.excludes(below):
            raise problem
        if os.path.join(self._real_path, below) in self.context.own_files:
            raise Skipped("own-output", "This run writes it.")
        try:
            status = path.lstat()
            if stat.S_ISLNK(status.st_mode):
                status = self._follow(path)
        except FileNotFoundError:
            raise Missing("broken-link", "It points to nothing. Mend or remove the link.") from None
        except OSError as error:
            raise _unreadable(error) from None
        is_folder = stat.S_ISDIR(status.st_mode)
        if problem := self._patterns.excludes(below + "/") if is_folder else self._patterns.leaves_out(below):
            raise problem
        return status

    def _follow(self, link: Path) -> os.stat_result:
        target = Path(os.path.realpath(link))
        if not target.is_relative_to(self._real_path):
            raise Skipped(
                "link-leaves-folder", f"It points to {printable(target)}. Name that as a source to load it."
            )
        if target.is_symlink():
            raise Skipped("link-loop", "The link leads back to itself. Mend or remove it.")
        if target.is_dir():
            raise Skipped(
                "link-to-folder", f"It points to {printable(target)}, which is listed under its own name."
            )
        return link.stat()

    def _file(self, path: Path, below: str, status: os.stat_result) -> Input:
        data: dict[str, Any] = {
            "identity": (self._name / below).as_posix(),
            "version": [status.st_size, status.st_mtime_ns, status.st_ctime_ns],
        }
        item = Input(printable(path), data=data)
        if item.key != str(path):
            data["path"] = str(path)
        if not stat.S_ISREG(status.st_mode):
            item.problem = Skipped("not-a-document", "It is a pipe, a socket or a device.")
        return item

    async def read(self, item: Input, previous: Content | None) -> Content:
        version = item.data["version"]
        if previous and previous.validators.get("version") == version:
            return previous
        settled = time.time() - version[1] / 1e9 > _SETTLED_SECONDS
        path = Path(item.data.get("path", item.key))
        content = await self.context.executor.parse(File(printable(path.name), path, self.options), previous)
        content.validators = {"version": version} if settled and content.content_hash else {}
        return content

    def revisit(self, item: Input, frontier: Frontier) -> Problem | None:
        """Absence is evidence only below folders that were listed."""
        for folder in PurePath(item.key).parents:
            if folder.is_relative_to(self.root) and (problem := frontier.problem(str(folder))):
                if isinstance(problem, Skipped):
                    return problem
                return Failed(
                    "not-listed", f"The folder {folder} could not be listed ({problem.reason}). Mend that."
                )
        return Missing("deleted", "It is no longer in its folder.")

    def rules(self) -> dict[str, Any]:
        options = self.options
        return {
            "kind": "folder",
            "include": options.include,
            "exclude": options.exclude,
            "hidden": options.hidden,
        }


def _unreadable(error: OSError) -> Problem:
    advice = (
        "Check its permissions." if isinstance(error, PermissionError) else "Check its path and its disk."
    )
    return Failed("unreadable", f"{error.strerror}. {advice}")
