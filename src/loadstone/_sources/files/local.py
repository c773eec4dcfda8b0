"""A tree of files on this machine."""

import os
import stat
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePath

from loadstone._errors import Failed, Missing, Problem, Skipped
from loadstone._model import Input
from loadstone._sources.files.gitignore import IgnoreRule, rules_at_root, rules_in
from loadstone._sources.files.walker import Folder, as_named, walk
from loadstone._sources.patterns import Patterns
from loadstone._wording import printable

# Some file systems keep time this coarsely, so a newer file could change again unnoticed.
_SETTLED_SECONDS = 2


class LocalTree:
    def __init__(self, root: str, name: str = "", own_files: Mapping[str, Problem] | None = None) -> None:
        self._root, self._real_root = root, os.path.realpath(root)
        # Ids depend on this and not on where the folder happens to be.
        self._name = PurePath(printable(name)).as_posix()
        self._name_prefix = PurePath(self._name, "_").as_posix().removesuffix("_")
        self._prefix, self._real_prefix = os.path.join(root, ""), os.path.join(self._real_root, "")
        self._own_files = own_files or {}
        self.above = Path(self._real_root).parts

    def key(self, path: str) -> str:
        return printable(self._place(path))

    def folder(self, prefix: str) -> Folder:
        try:
            names = dict.fromkeys(sorted(os.listdir(self._place(prefix))))
        except OSError as error:
            raise _unreadable(error) from None
        return Folder(names, names)

    def examine(self, path: str) -> Input | None:
        if problem := self._own_files.get(self._real_prefix + path.replace("/", os.sep)):
            raise problem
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
        data = {"identity": self._name_prefix + printable(path) if path else self._name, "version": version}
        item = Input(printable(place), version if is_settled else None, data=data, size=status.st_size)
        if item.key != place:
            item.data["path"] = place
        if not stat.S_ISREG(status.st_mode):
            item.problem = Skipped("not-a-document", "It is a pipe, a socket or a device.")
        return item if path else as_named(item)

    def ignore_rules(self, prefix: str, holds: Collection[str]) -> list[IgnoreRule]:
        return rules_in(Path(self._real_root, prefix)) if prefix else rules_at_root(Path(self._real_root))

    def _place(self, path: str) -> str:
        return self._prefix + path.replace("/", os.sep) if path else self._root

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


def refusals(
    root: str, paths: Sequence[PurePath], patterns: Patterns, *, hidden: bool
) -> dict[PurePath, Problem]:
    """Those of some paths below a folder that a walk would not read, for their own sake or a folder's."""
    tree = LocalTree(root)
    ways = {path: [step.as_posix() for step in (path, *path.parents)] for path in paths}
    only = {step for way in ways.values() for step in way}
    try:
        closed = {item.key: item.problem for item in walk(tree, patterns, hidden=hidden, only=only)}
    except Problem as problem:
        return dict.fromkeys(paths, problem)
    return {
        path: found for path, way in ways.items() for step in way if (found := closed.get(tree.key(step)))
    }


def _unreadable(error: OSError) -> Problem:
    advice = (
        "Check its permissions." if isinstance(error, PermissionError) else "Check its path and its disk."
    )
    return Failed("unreadable", f"{error.strerror}. {advice}")
