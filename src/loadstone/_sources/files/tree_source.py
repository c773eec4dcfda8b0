"""What the sources of files share, be their tree a folder, a bucket or a commit."""

import contextlib
from abc import abstractmethod
from collections.abc import AsyncGenerator, Generator, Iterator
from itertools import chain
from typing import Any, TypeAlias
from urllib.parse import quote

from loadstone._errors import Evidence, Failed, Missing, Outcome, Problem, Skipped
from loadstone._model import Input
from loadstone._options import NetOptions, Options, is_default
from loadstone._parsers.file import File, Origin
from loadstone._sources.files.walker import Tree, walk
from loadstone._sources.protocol import Source
from loadstone._threads import Threads

_Batches: TypeAlias = Generator[list[Input], None, None]

_LISTED_AT_ONCE = 100
# A download goes to disk, so unless the user sets a limit it may be far larger than a page.
_MAX_SIZE = 10 * 10**9


class TreeSource(Source):
    """Its name is that of its root, which is a folder or a single file."""

    # For a caller that wants one file: what to raise if the root turns out to be a folder.
    unless_one_file: Exception | None = None

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, "files", options)

    @abstractmethod
    def files(self) -> Generator[Input, None, None]:
        """The root, if that is a file, or else a `walk` of it. Raise if there is nothing there."""

    def listing(self) -> Generator[Input, None, None]:
        """Its `files`, when its turn has come."""
        return self.files()

    @property
    def key_prefix(self) -> str:
        """What each key has before its path."""
        return self.name.removesuffix("/") + "/"

    def walk(self, tree: Tree) -> Iterator[Input]:
        for item in walk(tree, self.patterns, hidden=self.options.hidden):
            if self.unless_one_file:
                raise self.unless_one_file
            yield item

    async def inputs(self) -> AsyncGenerator[Input, None]:
        take = _on_a_thread if self.is_remote else _here
        async with contextlib.aclosing(take(_in_batches(self.listing()))) as listing:
            async for item in listing:
                if source := not item.problem and self.citation(item):
                    item.metadata = {"source": source}
                yield item

    def citation(self, item: Input) -> str | None:
        """Where a reader can open a file, if not by its key."""
        if not self.options.cite_as:
            return None
        return self.options.cite_as + quote(self.path_below(item), errors="surrogateescape")

    def file(self, item: Input, origin: Origin) -> File:
        name = item.data.get("name") or self.path_of(item.key).rpartition("/")[2]
        return File(name, b"", self.options, origin=origin)

    def path_of(self, key: str) -> str:
        if key == self.name:
            return key.rpartition("/")[2]
        return key.removeprefix(self.key_prefix if key.startswith(self.key_prefix) else self.name)

    def path_below(self, item: Input) -> str:
        """A file's real path, which its key may only resemble."""
        return str(item.data.get("below") or self.path_of(item.data.get("path", item.key)))

    def key_of(self, path: str) -> str:
        return self.key_prefix + path

    def revisit(self, item: Input) -> Problem | None:
        """Absence is evidence only below folders that were listed."""
        names = self.path_below(item).split("/")
        folders = [self.key_of("/".join(names[:end])) for end in range(len(names) - 1, 0, -1)]
        for folder in (*folders, self.name):
            if folder != item.key and (problem := self.problem_of_folder(folder)):
                if isinstance(problem, Skipped):
                    return problem
                detail = f"The folder {folder} could not be listed ({problem.reason}). Mend that."
                return Failed("not-listed", detail)
        return Missing("deleted", "It is no longer in its folder.")

    def problem_of_folder(self, key: str) -> Problem | None:
        return self.context.problem_of(key)

    def evidence(self, outcome: Outcome, reason: str) -> Evidence:
        """An emptied file that is no collapse is believed at once."""
        is_blank = (outcome, reason) == (Outcome.SKIPPED, "empty")
        return Evidence.ABSENT if is_blank else super().evidence(outcome, reason)

    def rules(self) -> dict[str, Any]:
        rules = {name: getattr(self.options, name) for name in ("include", "exclude", "hidden")}
        return {"kind": "remote", "prefix": self.key_prefix, **rules}


def check_size(size: int, options: NetOptions) -> None:
    if size > (most := _MAX_SIZE if is_default(options, "max_size") else options.max_size):
        raise Failed("too-large", f"It is over {most:,} bytes. Raise --max-size to load it.")


def _in_batches(files: Generator[Input, None, None]) -> _Batches:
    """A walk is quicker for not being interrupted. What was listed before a break is given first."""
    batch: list[Input] = []
    with contextlib.closing(files):
        try:
            for item in files:
                batch.append(item)
                if len(batch) == _LISTED_AT_ONCE:
                    yield batch
                    batch = []
        except Problem:
            yield batch
            raise
    yield batch


async def _here(batches: _Batches) -> AsyncGenerator[Input, None]:
    for item in chain.from_iterable(batches):
        yield item


async def _on_a_thread(batches: _Batches) -> AsyncGenerator[Input, None]:
    with contextlib.closing(Threads()) as thread:
        try:
            while (batch := await thread.call(lambda: next(batches, None))) is not None:
                for item in batch:
                    yield item
        finally:
            thread.submit(batches.close)
