"""Reads the files within a file, be it an archive, a mailbox or a message, as if they lay in a folder."""

import asyncio
import dataclasses
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from loadstone._content import Allowance, Chunks, Content, Listed, Result, Unpacker
from loadstone._engine.cached import CachedReader, Fetch, validators_of
from loadstone._errors import Failed, Problem
from loadstone._model import Input
from loadstone._parsers.containers.limits import check_not_spent
from loadstone._parsers.detect import is_archive_name
from loadstone._parsers.file import File
from loadstone._sources.files.flat import FlatTree
from loadstone._sources.files.walker import walk
from loadstone._sources.patterns import Patterns
from loadstone._sources.protocol import Executor

_MAX_DEPTH = 8
# The bytes of the members that are read at once, unless one alone is larger.
_BYTES_AHEAD = 200 * 10**6


@dataclass
class Holder:
    key: str
    # What patterns see of it.
    path: str
    content: Content
    # Its content may have come from a store, and then has no bytes to give.
    fetch: Fetch
    is_source: bool = False
    depth: int = 1
    # That of the archive that it lies in.
    allowance: Allowance | None = None


@dataclass
class _Member:
    """The origin of a member's bytes."""

    chunks: Callable[[], Chunks]
    size: int
    is_remote = False


async def begin_members(executor: Executor, reader: CachedReader, patterns: Patterns, holder: Holder) -> None:
    """Give the holder's content its `read_members`.

    The first are read while it waits for its own turn, so small holders go side by side.
    """
    content = holder.content
    is_archive = content.container == "archive"
    patterns = patterns.within(holder.path, is_archive=is_archive, is_source=holder.is_source)
    inputs = _walk(holder.key, content.members, content.content_hash, patterns, reader.options.hidden)
    # With no way back to the content, its open and temporary files go as soon as that is dropped.
    holder = dataclasses.replace(holder, content=dataclasses.replace(content))
    width = executor.width // 2  # each may be a bomb, which only its unpacking shows
    queue = _Queue(holder.key, inputs, _MemberReader(executor, reader, patterns, holder), width)
    try:
        # Or those that wait would multiply with each level.
        await queue.begin(1 if content.container and holder.depth > 1 else width)
    except Problem as problem:
        content.problem = problem
    content.read_members = queue.results


def _walk(key: str, members: list[Listed], version: str, patterns: Patterns, hidden: bool) -> Iterator[Input]:
    """`version` is for the members that have none of their own."""
    files = {member.path: member for member in members if member.path.endswith(".gitignore")}

    def rules(path: str) -> bytes:
        if isinstance(problem := files[path].problem, Failed):
            raise Failed(problem.reason, f"{path} says what to leave out, and is unread: {problem.detail}")
        return files[path].rules.encode("latin-1")

    listing = (each._replace(version=each.version or version) for each in members)
    return walk(FlatTree(listing, f"{key}#", start=patterns.start, read=rules), patterns, hidden=hidden)


class _Queue:
    """Members are read side by side, a few ahead of their turns."""

    def __init__(self, key: str, inputs: Iterator[Input], reader: "_MemberReader", width: int) -> None:
        self._key, self._inputs, self._reader, self._width = key, inputs, reader, width
        self._ahead: deque[tuple[Input, asyncio.Task[Content]]] = deque()

    async def begin(self, count: int) -> None:
        try:
            self._fill(count)
            await asyncio.gather(*(task for _, task in self._ahead))
        except BaseException:
            await self._stop()
            raise

    async def results(self) -> AsyncGenerator[Result, None]:
        """Each input's key is what follows the holder's own."""
        try:
            self._fill(self._width)
            while self._ahead:
                item, task = self._ahead[0]
                content = await task
                self._ahead.popleft()
                self._fill(self._width)
                yield Result(dataclasses.replace(item, key=item.key.removeprefix(self._key)), content)
        finally:
            await self._stop()

    def _fill(self, most: int) -> None:
        while len(self._ahead) < most and sum(item.size for item, _ in self._ahead) < _BYTES_AHEAD:
            if not (item := next(self._inputs, None)):
                return
            self._ahead.append((item, asyncio.create_task(self._reader.read(item))))

    async def _stop(self) -> None:
        tasks = [task for _, task in self._ahead] + ([self._reader.reopened] if self._reader.reopened else [])
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class _MemberReader:
    """Each member has its own place in the cache."""

    def __init__(self, executor: Executor, reader: CachedReader, patterns: Patterns, holder: Holder) -> None:
        self._executor, self._patterns, self._holder = executor, patterns, holder
        # A member that could not be unpacked has the same checksum in a whole or an unlocked archive.
        self._of_holder = {"holder": holder.content.content_hash}
        self._reader = dataclasses.replace(
            reader, resumable=False, is_remote=True, shared_validators=self._of_holder
        )
        self.reopened: asyncio.Future[Content] | None = None

    async def read(self, item: Input) -> Content:
        holder = self._holder
        if item.problem:
            return Content(problem=item.problem)
        if holder.depth > _MAX_DEPTH:
            detail = f"It lies within more than {_MAX_DEPTH} other files. Save it as a file of its own."
            return Content(problem=Failed("too-deep", detail))
        content = await self._reader.read(item, fetch := partial(self._fetch, item))
        if content.members:
            path = self._patterns.start + item.data["below"]
            inner = Holder(item.key, path, content, fetch, False, holder.depth + 1, self._allowance())
            await begin_members(self._executor, self._reader, self._patterns, inner)
        return content

    async def _fetch(self, item: Input, previous: Content | None) -> Content:
        unpacker, path = await self._unpacker(), item.data["below"]
        file = File(item.data.get("name") or path.rpartition("/")[2], b"", self._reader.options)
        file.is_named, file.allowance = "named" in item.data, self._allowance()
        if is_archive_name(file.name):
            check_not_spent(file.allowance)
        file.origin = _Member(partial(unpacker.chunks, path), item.size)
        content = await self._executor.parse(file, previous)
        content.validators = self._of_holder if file.origin else validators_of(item)
        return content

    def _allowance(self) -> Allowance | None:
        unpacker = self._holder.content.unpacker
        return (unpacker and unpacker.allowance) or self._holder.allowance

    async def _unpacker(self) -> Unpacker:
        """An unchanged holder is fetched only if one of its members has to be read after all."""
        content = self._holder.content
        if not content.unpacker:
            self.reopened = self.reopened or asyncio.ensure_future(self._holder.fetch(None))
            fresh = await asyncio.shield(self.reopened)
            if not fresh.unpacker or fresh.content_hash != content.content_hash:
                why = fresh.problem or "it changed while it was read"
                raise Failed("not-listed", f"The file that holds it could not be opened ({why}). Run again.")
            content.unpacker = fresh.unpacker
        return content.unpacker
