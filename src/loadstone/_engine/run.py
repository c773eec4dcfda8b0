"""Runs the pipelines of one job side by side."""

import asyncio
import os
from collections import Counter
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from loadstone._embedding import EmbeddingModel
from loadstone._engine.executors.local import LocalExecutor
from loadstone._engine.groups import Groups, Witness
from loadstone._engine.pipeline import Output, Pipeline
from loadstone._errors import Outcome, Problem, Skipped
from loadstone._model import Input
from loadstone._net.fetcher import Hosts
from loadstone._options import RunOptions
from loadstone._sources.files import FolderSource
from loadstone._sources.protocol import Executor, RunContext, Source
from loadstone._sources.source_list import SourceList
from loadstone._store.frontier import LAST_LANE
from loadstone._store.ledger import Notes
from loadstone._store.sync_cache import SyncCache
from loadstone._store.temp_tables import TempTables

_PIPELINES_AT_ONCE = 64


@dataclass
class Job:
    sources: Sequence[Source]
    options: RunOptions = field(default_factory=RunOptions)
    # The run's own files by their real paths, each with why it is no input.
    own_files: dict[str, Problem] = field(default_factory=dict)
    caller_loop: asyncio.AbstractEventLoop | None = None
    ended: Counter[Outcome] = field(default_factory=Counter)
    # How many inputs have ended or are known to be waiting.
    found: int = 0
    notes: Notes = field(default_factory=Notes)
    is_sync: bool = False
    # In place of the one that the options name.
    executor: Executor | None = None
    # More sources, which follow those above.
    source_list: SourceList | None = None
    # What a sync embeds with.
    model: EmbeddingModel | None = None

    def will_write(self, *paths: str | os.PathLike[str] | None) -> None:
        """Lest a folder that holds these feed on its own output."""
        for path in filter(None, paths):
            self.own_files[os.path.realpath(path)] = Skipped("own-output", "This run writes it.")

    @property
    def has_own_parsers(self) -> bool:
        in_list = bool(self.source_list and self.source_list.has_own_parsers)
        return in_list or any(source.options.parsers for source in self.sources)

    def has_source_at(self, real_path: str) -> bool:
        return real_path in self._places or bool(self.source_list and self.source_list.has_place(real_path))

    @cached_property
    def _places(self) -> set[str]:
        return {os.path.realpath(source.path) for source in self.sources if isinstance(source, FolderSource)}

    def source(self, index: int) -> Source:
        is_listed = index >= len(self.sources)
        return self.source_list.source(index) if self.source_list and is_listed else self.sources[index]


class _FirstFailure(Exception):
    """Ends a run that was told to fail fast."""


async def run(
    job: Job, tables: TempTables, cache: SyncCache, output: Output, witness: Witness | None = None
) -> bool:
    """Read every input, and say whether the run came to its end. Otherwise some rows stay open."""

    def ended(outcome: Outcome) -> None:
        job.ended[outcome] += 1
        if not (done := job.ended.total()) % (1 + job.found // 100):  # counting takes longer as they grow
            job.found = done + tables.count_open()
        if job.options.fail_fast and outcome == Outcome.FAILED:
            raise _FirstFailure

    executor = job.executor or await _executor(job)
    context = RunContext(
        executor,
        Hosts(executor.send),
        job.notes,
        tables.frontier(0).problem,
        job.own_files,
        job.options.prune,
        job.caller_loop,
        Path(job.options.store) if job.is_sync and not job.options.dry_run and job.options.store else None,
        tuple(source.name for source in job.sources),
    )

    def pipelines(*, outside: bool) -> Iterator[Pipeline]:
        for group in groups.each(outside=outside):
            yield Pipeline(group, tables, cache, output, ended)

    try:
        groups = Groups(job.sources, job.source_list, context, witness or Witness())
        await _run_all(pipelines(outside=True), pipelines(outside=False))
        tables.note_copies(job.notes)
    except _FirstFailure:
        return False
    finally:
        for source in job.sources:
            source.close()
        await _uninterrupted(executor.close())
    return True


def account_for_stop(job: Job, tables: TempTables, undelivered: Iterable[str]) -> None:
    """Leave no input without an outcome, nor a source that was never listed to its end."""
    named = (Input(each.name, source=index) for index, each in enumerate(job.sources) if not each.listed_all)
    frontier = tables.frontier(LAST_LANE)
    for item in chain(named, job.source_list.unlisted() if job.source_list else ()):
        frontier.add(item)
    tables.close_unreached(undelivered)


async def _uninterrupted(work: Awaitable[None]) -> None:
    """A caller may stop the run just as it ends, and that must not leave its processes behind."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    finally:
        await task


async def _executor(job: Job) -> Executor:
    if job.options.cluster is None:
        return LocalExecutor()
    from loadstone._engine.executors.dask import DaskExecutor

    return await DaskExecutor.connect(job.options.cluster)


async def _run_all(outsiders: Iterable[Pipeline], waiting: Iterator[Pipeline]) -> None:
    """Callers' sources list first, so that timing does not decide whose a key is."""

    async def work() -> None:
        for pipeline in waiting:
            await pipeline.run()

    try:
        async with asyncio.TaskGroup() as group:
            for outside in outsiders:
                group.create_task(outside.run())
                await outside.listed.wait()
            for _ in range(_PIPELINES_AT_ONCE):
                group.create_task(work())
    except ExceptionGroup as errors:
        error: Exception = errors
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error from error.__cause__
