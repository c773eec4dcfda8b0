"""One ordered stream of inputs: the files of a run, or one site. Order, not timing, decides every verdict."""

from __future__ import annotations

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from loadstone._content import Input, Reading
from loadstone._engine.documents import attachment, documents_of, identity
from loadstone._engine.read_ahead import Window
from loadstone._errors import Failed, LoadstoneError, Missing, Outcome, Problem, unexpected
from loadstone._model import Document
from loadstone._sources.protocol import Services, Source, Verdict, digest_of
from loadstone._store.content_cache import Shelf
from loadstone._store.frontier import Frontier, Result

Deliver: TypeAlias = Callable[[str, list[Document]], Awaitable[None]]

_BATCH = 250
_PREVIEW = 280
_log = logging.getLogger("loadstone")


class Lane:
    def __init__(
        self, number: int, sources: Sequence[Source], deliver: Deliver, ended: Callable[[Outcome], None]
    ) -> None:
        self._services: Services = sources[0].services
        self._sources = {source.index: source for source in sources}
        self._signatures = {source.index: source.signature() for source in sources}
        self._deliver, self._ended = deliver, ended
        self._frontier = Frontier(self._services.db, number)
        self._judge = sources[0].judge(self._frontier, sources)
        self._window = Window(self._judge, Shelf(self._services.db, "waiting"), self._read)

    async def run(self) -> None:
        try:
            for source in self._sources.values():
                await self._list(source)
            await self._drain()
            await self._settle_all(self._judge.release_all())
            for source in self._sources.values():
                await self._revisit(source)
            await self._settle_all(self._judge.release_all())
            for source in self._sources.values():
                self._account_for(source)
        finally:
            await self._window.close()

    async def _list(self, source: Source) -> None:
        count = 0
        try:
            async for item in source.inputs():
                item.source = source.index
                self._frontier.add(item)
                if isinstance(item.problem, Failed):
                    self._ended(Outcome.FAILED)
                if not (count := count + 1) % _BATCH:
                    await asyncio.sleep(0)
        except Problem as problem:
            source.incomplete = True
            self._fail_root(source, problem)
        source.listed_all = True

    async def _drain(self) -> None:
        while turn := await self._window.next():
            item, reading = turn
            verdicts = await self._decide(item, reading) if self._frontier.take(item.key) else None
            if verdicts != []:
                self._window.discard(item.key)
            for verdict in verdicts or ():
                self._sources[verdict.item.source].loaded += not verdict.problem
                await self._settle_all(self._judge.release(verdict))
            await asyncio.sleep(0)

    async def _decide(self, item: Input, reading: Reading) -> list[Verdict]:
        if problem := self._sources[item.source].over_limit():
            return [Verdict(item, Reading(), problem)]
        is_down = isinstance(reading.problem, Failed | Missing)
        last_good = self._services.memory.recall(item.key, "") if is_down else None
        return await self._judge.decide(item, reading, last_good.reading if last_good else None)

    async def _read(self, item: Input) -> Reading:
        source, memory, signature = (
            self._sources[item.source],
            self._services.memory,
            self._signatures[item.source],
        )
        if problem := source.over_limit():
            return Reading(problem=problem)
        recalled = memory.recall(item.key, signature)
        previous = (
            recalled.reading if recalled and recalled.reusable and _is_whole(recalled.reading) else None
        )
        if previous and recalled and recalled.recent and source.remote:
            return previous
        try:
            async with memory.attempt(item):
                reading = await _read_safely(source, item, previous)
                if reading.digest and not isinstance(reading.problem, Failed | Missing):
                    memory.remember(item.key, signature, reading, same_parts=reading is previous)
        except Problem as given_up:
            return Reading(problem=given_up)
        return reading

    async def _settle_all(self, verdicts: Sequence[Verdict]) -> None:
        for verdict in verdicts:
            await self._settle(verdict)

    async def _settle(self, verdict: Verdict) -> None:
        item, reading, problem = verdict.item, verdict.reading, verdict.problem
        source = self._sources[item.source]
        if isinstance(problem, Missing) and item.key == source.root:
            problem = Failed(problem.reason, problem.detail)
        result = (
            Result(problem.outcome, problem.reason, problem.detail)
            if problem
            else await self._load(item, reading)
        )
        result.fingerprint, result.moved = reading.fingerprint, reading.moved
        if problem is reading.problem:
            result.warnings = reading.warnings
        self._frontier.close(item.key, result)
        source.gave_text |= result.documents > 0
        self._ended(result.outcome)
        if problem is reading.problem and not isinstance(problem, Failed):
            for name, attached in reading.attachments.items():
                self._frontier.add(child := attachment(item, name))
                await self._settle(Verdict(child, attached, attached.problem))

    async def _load(self, item: Input, reading: Reading) -> Result:
        options = self._sources[item.source].options
        shaping = (options.by, options.chunk_size, options.chunk_overlap, options.count_tokens)
        recipe = digest_of(reading.digest, self._signatures[item.source], identity(item), *shaping)
        if reading.digest and (stored := self._services.memory.documents_from(item.key, recipe)):
            return Result(Outcome.UNCHANGED, documents=stored[0], preview=stored[1], recipe=recipe)
        result = Result(Outcome.LOADED, recipe=recipe)
        for batch in _batches(documents_of(item, reading.parts, options, self._services.db)):
            result.documents += len(batch)
            result.preview = result.preview or batch[0].text[:_PREVIEW]
            await self._deliver(item.key, batch)
        return result if result.documents else Result(Outcome.SKIPPED, "empty", "It has no text of its own.")

    async def _revisit(self, source: Source) -> None:
        """Every input that has documents in the store gets a line, whether or not anything led to it."""
        attachments = []
        for item in self._services.memory.unmet(source.root):
            item.source = source.index
            if "parent" in item.data:
                attachments.append(item)
            else:
                item.problem = source.revisit(item, self._frontier)
                self._frontier.add(item)
        await self._drain()
        for item in attachments:
            if not self._frontier.has(item.key):
                problem = self._frontier.problem(item.data["parent"])
                held_less = not problem or problem.reason == "empty"
                item.problem = Missing("deleted", "It is no longer attached.") if held_less else problem
                self._frontier.add(item)

    def _account_for(self, source: Source) -> None:
        """A source that the user named and that gave nothing has failed."""
        if source.gave_text:
            return
        reasons = list(self._frontier.reasons(source.index))
        own = self._frontier.problem(source.root)
        # With no rows, all its inputs are another source's. With a failed one, the run has failed already.
        if not reasons or any(outcome == Outcome.FAILED for outcome, _, _ in reasons):
            return
        counted = ", ".join(f"{count} {reason}" for _, reason, count in reasons)
        nothing = Failed(
            "nothing-loaded", f"None of its inputs gave a document ({counted}). See their lines."
        )
        self._fail_root(source, own if own and own.reason != "redirect" else nothing)

    def _fail_root(self, source: Source, problem: Problem) -> None:
        self._frontier.add(Input(source.root, source=source.index))
        self._frontier.close(source.root, Result(Outcome.FAILED, problem.reason, problem.detail))
        self._ended(Outcome.FAILED)


async def _read_safely(source: Source, item: Input, previous: Reading | None) -> Reading:
    try:
        return await source.read(item, previous)
    except Problem as problem:
        return Reading(problem=problem.with_traceback(None))
    except (LoadstoneError, sqlite3.Error):  # the run's own trouble, such as a lost cluster or a full disk
        raise
    except Exception as error:  # noqa: BLE001 - one input must not end the run
        _log.debug("reading %s", item.key, exc_info=True)
        return Reading(problem=unexpected(error))


def _is_whole(reading: Reading) -> bool:
    """A failed attachment deserves another try, even if the file that holds it is the same."""
    return all(
        not isinstance(inner.problem, Failed) and _is_whole(inner) for inner in reading.attachments.values()
    )


def _batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    while batch := list(islice(documents, _BATCH)):
        yield batch
