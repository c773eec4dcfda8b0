"""Runs the lanes of one job side by side."""

from __future__ import annotations

import asyncio
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field

from loadstone._content import Input
from loadstone._engine.executors.local import LocalExecutor
from loadstone._engine.pipeline import Deliver, Pipeline
from loadstone._errors import Outcome
from loadstone._net.fetcher import Hosts
from loadstone._sources.protocol import Executor, RunContext, Source
from loadstone._store.frontier import Frontier
from loadstone._store.ledger import Notes
from loadstone._store.sync_cache import SyncCache

_LANES_AT_ONCE = 64


@dataclass
class Job:
    sources: Sequence[Source]
    fail_fast: bool = False
    # A scheduler's address, or a dask.distributed client.
    cluster: object = None
    # What the run itself writes, lest a folder that holds it feed on its own output.
    own_files: set[str] = field(default_factory=set)
    ended: Counter[Outcome] = field(default_factory=Counter)
    notes: Notes = field(default_factory=Notes)


class _FirstFailure(Exception):
    """Ends a run that was told to fail fast."""


async def run(job: Job, db: sqlite3.Connection, memory: SyncCache, deliver: Deliver) -> bool:
    """Read every input, and say whether the run came to its end. Otherwise some rows stay open."""
    executor = await _executor(job)
    context = RunContext(executor, Hosts(executor.send), db, memory, notes=job.notes, own_files=job.own_files)
    by_lane: dict[str, list[Source]] = defaultdict(list)
    for index, source in enumerate(job.sources):
        source.start(index, context)
        by_lane[source.lane].append(source)

    def ended(outcome: Outcome) -> None:
        job.ended[outcome] += 1
        if job.fail_fast and outcome == Outcome.FAILED:
            raise _FirstFailure

    lanes = [Pipeline(number, sources, deliver, ended) for number, sources in enumerate(by_lane.values())]
    try:
        await _run_all(lanes)
    except _FirstFailure:
        return False
    finally:
        await _uninterrupted(executor.close())
    return True


def account_for_stop(job: Job, db: sqlite3.Connection) -> None:
    """A source that was never listed to its end must still be in the ledger."""
    for index, source in enumerate(job.sources):
        if not source.listed_all:
            Frontier(db, len(job.sources)).add(Input(source.root, source=index))


async def _uninterrupted(work: Awaitable[None]) -> None:
    """A caller may stop the run just as it ends, and that must not leave its processes behind."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    finally:
        await task


async def _executor(job: Job) -> Executor:
    if job.cluster is None:
        return LocalExecutor()
    from loadstone._engine.executors.dask import DaskExecutor

    return await DaskExecutor.connect(job.cluster)


async def _run_all(lanes: Sequence[Pipeline]) -> None:
    waiting = iter(lanes)

    async def work() -> None:
        for lane in waiting:
            await lane.run()

    try:
        async with asyncio.TaskGroup() as group:
            for _ in lanes[:_LANES_AT_ONCE]:
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
