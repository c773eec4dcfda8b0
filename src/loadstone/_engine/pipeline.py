"""One ordered stream of inputs, such as a run's files or one site. Order, not timing, decides outcomes."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeAlias

from loadstone._content import Content, Result
from loadstone._engine import reading, revisiting
from loadstone._engine.cached import validators_of
from loadstone._engine.copies import Copies
from loadstone._engine.documents import identity, member_of
from loadstone._engine.groups import SourceGroup
from loadstone._engine.read_ahead import ReadAhead
from loadstone._errors import Failed, Missing, Outcome, Problem, Skipped
from loadstone._hashes import hash_of
from loadstone._model import Input
from loadstone._sources.protocol import CrawlHook, Source
from loadstone._store.frontier import Loaded
from loadstone._store.sync_cache import SyncCache
from loadstone._store.temp_tables import TempTables

# It is shown every result, in order, and says what the content came to.
Output: TypeAlias = Callable[[Source, Result], Awaitable[Loaded]]

_LISTED_AT_ONCE = 250
# A listing runs no further ahead of the reading than this.
_MOST_UNREAD = 2000
_SLICE_SECONDS = 0.02


class Pipeline:
    # These three are of the batch that is being read.
    _sources: dict[int, Source]
    _hook: CrawlHook | None
    _read_ahead: ReadAhead

    def __init__(
        self,
        group: SourceGroup,
        tables: TempTables,
        cache: SyncCache,
        output: Output,
        ended: Callable[[Outcome], None],
    ) -> None:
        self._batches, self._tables = group.batches, tables
        self._cache, self._output, self._ended = cache, output, ended
        self._frontier = tables.frontier(group.number)
        self._copies = Copies(tables)
        self._turn_taken = asyncio.Event()
        self._slice_ends = 0.0
        self._repeated: set[str] = set()
        # The callers' sources that failed to list.
        self._down: set[str] = set()
        self.listed = asyncio.Event()

    async def run(self) -> None:
        with contextlib.closing(self._batches):
            for number, (sources, to_come) in enumerate(self._batches):
                self._sources = {source.index: source for source in sources}
                self._hook = sources[0].crawl_hook(sources, self._frontier, self._tables, self._cache)
                if self._hook and number:
                    self._frontier.release(source.name for source in sources)
                elif self._hook:  # a link to the start page of a later batch must find it taken
                    self._frontier.reserve(to_come)
                await self._run_batch()
        for key in self._repeated:
            self._frontier.warn(key, "Its key was listed again, and only the first was read.")

    async def _run_batch(self) -> None:
        waiting = self._tables.waiting
        self._read_ahead = ReadAhead(self._frontier, self._sources, waiting, self._read, self._hook)
        try:
            async with asyncio.TaskGroup() as group:
                listing = group.create_task(self._list_all())
                if self._hook:  # a link to another start page must find it listed
                    await listing
                await self._drain()
            await self._settle_held()
            for source in self._sources.values():
                await self._revisit(source)
            await self._settle_held()
            for source in self._sources.values():
                self._account_for(source)
        finally:
            await self._read_ahead.close()

    async def _list_all(self) -> None:
        for source in self._sources.values():
            try:
                await self._list(source)
            except Problem as problem:
                source.incomplete = True
                self._fail_source(source, problem)
            source.listed_all = True
            if source.incomplete and source.is_outside:
                self._down.add(source.name)
        self._read_ahead.end_listing()
        self.listed.set()

    async def _list(self, source: Source) -> None:
        count, clash = 0, None
        async with contextlib.aclosing(source.inputs()) as inputs:
            async for item in inputs:
                item.source = source.index
                # An outage hands no key to another source.
                is_owned = bool(self._down) and self._cache.root_of(item.key) in self._down
                if is_owned:
                    clash = item.key
                elif self._is_unchanged(source, item):
                    source.gave_text = True
                    self._ended(Outcome.UNCHANGED)
                elif not self._frontier.add(item, listed=True) and self._clashes(source, item):
                    clash = item.key
                if isinstance(item.problem, Failed):
                    self._ended(Outcome.FAILED)
                if not self._hook:
                    await self._let_reading_catch_up(count := count + 1)
        if clash:
            detail = f"Keys such as {clash!r} are another source's too, and were not read. Make them differ."
            raise Failed("duplicate-key", detail)

    def _is_unchanged(self, source: Source, item: Input) -> bool:
        """If so it has its line now, and need not wait for a turn."""
        key = self._cache.has_corpus and self._listing_key(source, item, validators_of(item))
        return bool(key and self._frontier.add_unchanged(item, key))

    def _listing_key(self, source: Source, item: Input, validators: dict[str, str]) -> str | None:
        """All that decides an input's documents, if its version and the settings do so alone."""
        options = source.options
        if self._hook or options.max_pages or options.skip_copies or item.problem or not validators:
            return None
        settings = (source.parse_key, source.shape_key, options.metadata)
        return hash_of(validators, identity(item), item.metadata, settings)

    def _clashes(self, source: Source, item: Input) -> bool:
        """For an input that was met before. To our own sources one key is one thing, so the first answers."""
        if item.problem or (first := self._frontier.admitted_by(item.key)) is None:
            return False
        if first != source.index:
            source.gave_text = True
            return source.is_outside
        if source.is_outside:
            self._repeated.add(item.key)
        return False

    async def _let_reading_catch_up(self, listed: int) -> None:
        if self._frontier.held:
            self._read_ahead.wake()
        if not listed % _LISTED_AT_ONCE:
            await asyncio.sleep(0)
        while len(self._frontier.held) > _MOST_UNREAD:
            self._turn_taken.clear()
            await self._turn_taken.wait()

    def _read(self, item: Input) -> Awaitable[Content]:
        return reading.read(self._sources[item.source], item, self._cache, self._hook)

    async def _drain(self) -> None:
        while turn := await self._read_ahead.next():
            results = await self._decide(*turn) if self._frontier.take(turn.item.key) else None
            if results != []:
                self._read_ahead.discard(turn.item.key)
            for result in results or ():
                self._sources[result.item.source].loaded += not (
                    result.content.problem or result.content.container
                )
                await self._settle_all(self._hook.release(result) if self._hook else [result])
            self._turn_taken.set()
            await self._give_way()

    async def _give_way(self) -> None:
        """Not after each input: a step that is done for many in a row finds its code in the CPU's cache."""
        if time.monotonic() > self._slice_ends:
            await asyncio.sleep(0)
            self._slice_ends = time.monotonic() + _SLICE_SECONDS

    async def _decide(self, item: Input, content: Content) -> list[Result]:
        if problem := self._sources[item.source].over_limit():
            return [Result(item, Content(problem=problem))]
        if not self._hook:
            return [Result(item, content)]
        last_good = self._cache.last_good(item.key, content.problem, self._sources[item.source].options.grace)
        return await self._hook.decide(item, content, last_good)

    async def _settle_held(self) -> None:
        await self._settle_all(self._hook.release_all() if self._hook else ())

    async def _settle_all(self, results: Iterable[Result]) -> None:
        for result in results:
            await self._settle(*result)

    async def _settle(self, item: Input, content: Content) -> None:
        """Hand over an input's content, write its line in the ledger, and go on to its members."""
        source = self._sources[item.source]
        if isinstance(content.problem, Missing) and item.key == source.name:
            failure = content.problem.as_failure()
            failure.__cause__ = content.problem.__cause__
            content = content.refused(failure)
        content = self._copies.checked(source, item, content)
        loaded = await self._output(source, Result(item, content))
        source.gave_text |= loaded.documents > 0
        if content.container:  # its line comes last, so that a run that stops leaves it not reached
            await self._settle_members(item, content)
        problem = content.problem or (None if loaded.documents else _without_text(content))
        # The store's row has no room for members or warnings, so such an input takes its turn each night.
        is_plain = loaded.output_key and not (content.members or content.warnings)
        key = self._listing_key(source, item, content.validators) if is_plain else None
        line = content if problem is content.problem else dataclasses.replace(content, problem=problem)
        self._ended(self._frontier.close(item.key, line, loaded, key))
        if not content.container:
            await self._settle_members(item, content)

    async def _settle_members(self, holder: Input, content: Content) -> None:
        if not content.read_members:
            return
        source = self._sources[holder.source]
        async with contextlib.aclosing(content.read_members()) as members:
            async for member, read in members:
                item = member_of(holder, member)
                item.problem = member.problem
                if not self._frontier.add(item):
                    self._frontier.warn(holder.key, f"Another input has the name of {item.key}, its member.")
                elif item.problem:
                    self._ended(item.problem.outcome)
                else:
                    self._frontier.take(item.key)
                    if not read.problem and (problem := source.over_limit()):
                        read = read.refused(problem)
                    source.loaded += not (read.problem or read.container)
                    await self._settle(item, read)
                await self._give_way()

    async def _revisit(self, source: Source) -> None:
        """Every input that has documents in the store gets a line, whether or not anything led to it."""
        if source.incomplete or source.is_outside:  # otherwise its own rules may have said the same
            self._cache.overrule_refusals(source.name, source.index)
        has_members = False
        for item in self._cache.unmet(source.name):
            if holders := revisiting.holders_of(item):
                has_members = True
                item = Input(holders[0], depth=item.depth)
            if not (holders and self._frontier.has(item.key)):
                item.source, item.problem = source.index, source.revisit(item)
                self._frontier.add(item)
        await self._drain()
        await self._settle_held()
        for item in self._cache.unmet(source.name) if has_members else ():
            if revisiting.holders_of(item):
                fate = revisiting.fate_of(item, self._frontier.problem, self._cache)
                item.source, item.problem = source.index, fate.problem
                if self._frontier.add(item) and fate.text_hash:
                    self._frontier.close(item.key, fate)

    def _account_for(self, source: Source) -> None:
        """A source that the user named and that gave nothing has failed."""
        if source.gave_text:
            return
        reasons = list(self._frontier.reasons(source.index))
        own = self._frontier.problem(source.name)
        # With no rows, all its inputs are another source's. With a failed one, the run has failed already.
        if not reasons or any(outcome == Outcome.FAILED for outcome, _, _ in reasons):
            return
        counted = ", ".join(f"{count} {reason}" for _, reason, count in reasons)
        nothing = Failed(
            "nothing-loaded", f"None of its inputs gave a document ({counted}). See their lines."
        )
        self._fail_source(source, own if own and own.reason not in ("redirect", "container") else nothing)

    def _fail_source(self, source: Source, problem: Problem) -> None:
        self._frontier.add(Input(source.name, source=source.index), listed=not source.listed_all)
        self._frontier.take(source.name)
        self._ended(self._frontier.close(source.name, Content(problem=problem.as_failure())))


def _without_text(content: Content) -> Skipped:
    if content.members:
        return Skipped("container", "It only holds other files, each of which is an input of its own.")
    return Skipped("empty", "It has no text of its own.")
