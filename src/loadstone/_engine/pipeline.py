"""One ordered stream of inputs: the files of a run, or one site. Order, not timing, decides every verdict."""

from __future__ import annotations

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from loadstone._content import Content, Input
from loadstone._engine.documents import attachment, documents_of, identity
from loadstone._engine.read_ahead import ReadAhead
from loadstone._errors import Failed, LoadstoneError, Missing, Outcome, Problem, unexpected
from loadstone._model import Document
from loadstone._sources.protocol import RunContext, Source, Verdict, digest_of
from loadstone._store.content_cache import ContentCache
from loadstone._store.frontier import Frontier, Result

Deliver: TypeAlias = Callable[[str, list[Document]], Awaitable[None]]

_BATCH = 250
_PREVIEW = 280
_log = logging.getLogger("loadstone")


class Pipeline:
    def __init__(
        self, number: int, sources: Sequence[Source], deliver: Deliver, ended: Callable[[Outcome], None]
    ) -> None:
        self._context: RunContext = sources[0].context
        self._sources = {source.index: source for source in sources}
        self._signatures = {source.index: source.signature() for source in sources}
        self._deliver, self._ended = deliver, ended
        self._frontier = Frontier(self._context.db, number)
        self._judge = sources[0].judge(self._frontier, sources)
        self._read_ahead = ReadAhead(self._judge, ContentCache(self._context.db, "waiting"), self._read)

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
            await self._read_ahead.close()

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
        while turn := await self._read_ahead.next():
            item, content = turn
            verdicts = await self._decide(item, content) if self._frontier.take(item.key) else None
            if verdicts != []:
                self._read_ahead.discard(item.key)
            for verdict in verdicts or ():
                self._sources[verdict.item.source].loaded += not verdict.problem
                await self._settle_all(self._judge.release(verdict))
            await asyncio.sleep(0)

    async def _decide(self, item: Input, content: Content) -> list[Verdict]:
        if problem := self._sources[item.source].over_limit():
            return [Verdict(item, Content(), problem)]
        is_down = isinstance(content.problem, Failed | Missing)
        last_good = self._context.memory.recall(item.key, "") if is_down else None
        return await self._judge.decide(item, content, last_good.content if last_good else None)

    async def _read(self, item: Input) -> Content:
        source, memory, signature = (
            self._sources[item.source],
            self._context.memory,
            self._signatures[item.source],
        )
        if problem := source.over_limit():
            return Content(problem=problem)
        recalled = memory.recall(item.key, signature)
        previous = (
            recalled.content if recalled and recalled.reusable and _is_whole(recalled.content) else None
        )
        if previous and recalled and recalled.recent and source.remote:
            return previous
        try:
            async with memory.attempt(item):
                content = await _read_safely(source, item, previous)
                if content.content_hash and not isinstance(content.problem, Failed | Missing):
                    memory.remember(item.key, signature, content, same_parts=content is previous)
        except Problem as given_up:
            return Content(problem=given_up)
        return content

    async def _settle_all(self, verdicts: Sequence[Verdict]) -> None:
        for verdict in verdicts:
            await self._settle(verdict)

    async def _settle(self, verdict: Verdict) -> None:
        item, content, problem = verdict.item, verdict.content, verdict.problem
        source = self._sources[item.source]
        if isinstance(problem, Missing) and item.key == source.root:
            problem = Failed(problem.reason, problem.detail)
        result = (
            Result(problem.outcome, problem.reason, problem.detail)
            if problem
            else await self._load(item, content)
        )
        result.text_hash, result.moved = content.text_hash, content.moved
        if problem is content.problem:
            result.warnings = content.warnings
        self._frontier.close(item.key, result)
        source.gave_text |= result.documents > 0
        self._ended(result.outcome)
        if problem is content.problem and not isinstance(problem, Failed):
            for name, attached in content.attachments.items():
                self._frontier.add(child := attachment(item, name))
                await self._settle(Verdict(child, attached, attached.problem))

    async def _load(self, item: Input, content: Content) -> Result:
        options = self._sources[item.source].options
        shaping = (options.by, options.chunk_size, options.chunk_overlap, options.count_tokens)
        output_key = digest_of(content.content_hash, self._signatures[item.source], identity(item), *shaping)
        if content.content_hash and (stored := self._context.memory.documents_from(item.key, output_key)):
            return Result(Outcome.UNCHANGED, documents=stored[0], preview=stored[1], output_key=output_key)
        result = Result(Outcome.LOADED, output_key=output_key)
        for batch in _batches(documents_of(item, content.parts, options, self._context.db)):
            result.documents += len(batch)
            result.preview = result.preview or batch[0].text[:_PREVIEW]
            await self._deliver(item.key, batch)
        return result if result.documents else Result(Outcome.SKIPPED, "empty", "It has no text of its own.")

    async def _revisit(self, source: Source) -> None:
        """Every input that has documents in the store gets a line, whether or not anything led to it."""
        attachments = []
        for item in self._context.memory.unmet(source.root):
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


async def _read_safely(source: Source, item: Input, previous: Content | None) -> Content:
    try:
        return await source.read(item, previous)
    except Problem as problem:
        return Content(problem=problem.with_traceback(None))
    except (LoadstoneError, sqlite3.Error):  # the run's own trouble, such as a lost cluster or a full disk
        raise
    except Exception as error:  # noqa: BLE001 - one input must not end the run
        _log.debug("reading %s", item.key, exc_info=True)
        return Content(problem=unexpected(error))


def _is_whole(content: Content) -> bool:
    """A failed attachment deserves another try, even if the file that holds it is the same."""
    return all(
        not isinstance(inner.problem, Failed) and _is_whole(inner) for inner in content.attachments.values()
    )


def _batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    while batch := list(islice(documents, _BATCH)):
        yield batch
