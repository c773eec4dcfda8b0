"""A folder on this machine and all below it, or one file."""

import functools
import os
import re
from collections.abc import Generator
from pathlib import Path, PurePath
from typing import Any

from loadstone._errors import Failed, Missing, Problem, Skipped
from loadstone._model import Input
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.files.local import LocalTree
from loadstone._sources.files.moving import device_of
from loadstone._sources.files.stamp import is_made_from
from loadstone._sources.files.tree_source import TreeSource
from loadstone._sources.patterns import name_rule
from loadstone._wording import printable


class FolderSource(TreeSource):
    is_local = True

    def __init__(self, name: str, options: Options, base: Path = Path()) -> None:
        """`base` is where a relative name starts."""
        self.path = Path(os.path.abspath(base / os.path.expanduser(name)))
        super().__init__(printable(self.path), options)
        self._given = PurePath(name)
        # Ids are made of this.
        self.spelling = self._given
        # The paths in it whose ids have gone elsewhere with a source that moved.
        self.vacated: set[str] = set()
        self._is_empty = functools.lru_cache(64)(_holds_no_file)

    def files(self) -> Generator[Input, None, None]:
        tree = LocalTree(str(self.path), str(self.spelling), self.context.own_files)
        try:
            file = tree.examine("")
        except Missing:
            raise Failed("not-found", f"There is no such file or folder. {self._hint()}") from None
        if not file:
            self._advise_on_patterns()
        is_empty = True
        for item in [file] if file else self.walk(tree):
            is_empty = False
            if self.vacated:
                self._keep_apart(item)
            yield item
        if is_empty:
            raise Failed("empty", "The folder holds no file. If it is a mount, check that it is mounted.")

    async def fetch(self, item: Input) -> File:
        name = item.data.get("name") or os.path.basename(item.key)
        path = item.data.get("path", item.key)
        if name.endswith(".md") and is_made_from((self.name, *self.context.roots), path):
            raise Skipped("own-output", "It was made from a source of this run. Load its folder alone.")
        return File(name, Path(path), self.options)

    @property
    def key_prefix(self) -> str:
        return os.path.join(self.name, "")

    def path_of(self, key: str) -> str:
        return os.path.basename(key) if key == self.name else super().path_of(key).replace(os.sep, "/")

    def key_of(self, path: str) -> str:
        return self.key_prefix + printable(path).replace("/", os.sep)

    def revisit(self, item: Input) -> Problem | None:
        problem = super().revisit(item)
        if not isinstance(problem, Missing):
            return problem
        place = Path(item.data.get("path", item.key))
        folder = next((folder for folder in place.parents if os.path.isdir(folder)), self.path)
        if folder != self.path and self._is_empty(folder):
            detail = f"The folder {folder} is suddenly empty. If it is a mount, check that it is mounted."
            return Missing("empty-folder", detail)
        return problem

    def goes_on_from(self, root: str, key: str, identity: str) -> bool:
        """Ids follow the folder's name as the store first heard it, however it is spelt or linked now."""
        try:
            if root != self.name and not os.path.samefile(root, self.path):
                return False
        except OSError:
            return False
        self.spell_as(root, key, identity)
        if root != self.name:
            self.name, self.path = root, Path(root)
        return True

    def spell_as(self, root: str, key: str, identity: str) -> None:
        """Give the ids that a stored source gave, which is shown with one of its inputs."""
        below = key.removeprefix(root).replace(os.sep, "/").removeprefix("/")
        self.spelling = PurePath(identity.removesuffix(below))

    def rules(self) -> dict[str, Any]:
        return super().rules() | {"kind": "folder", "device": device_of(self.path)}

    def _keep_apart(self, item: Input) -> None:
        """The doubled slash gives other ids, and `spell_as` still finds the same spelling."""
        below = PurePath(self.path_of(item.key))
        if any(each.as_posix() in self.vacated for each in (below, *below.parents)):
            item.data["identity"] = f"{self.spelling.as_posix()}//{below.as_posix()}"

    def _hint(self) -> str:
        if "*" in str(self._given):
            return "For a pattern, name the folder and pass --include."
        if login := re.fullmatch(r"([\w.-]+@[\w.-]+):(.+)", self._given.as_posix()):
            return f"For a repository, write git+ssh://{login[1]}/{login[2].lstrip('/')}"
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
