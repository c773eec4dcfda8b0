"""Our side of a dask.distributed cluster: which workers it has, and running a batch on one of them."""

from __future__ import annotations

import asyncio
import contextlib
import pickle
import uuid
from collections import Counter
from typing import Any

from loadstone._engine.executors.dask_worker import run_batch
from loadstone._errors import ClusterError
from loadstone._version import __version__

ROLL_CALL_SECONDS = 0.5
_PATIENCE_SECONDS = 300


class WorkerLost(Exception):
    """The worker died, or left, before its batch came back."""


class Cluster:
    """We choose each batch's worker, as Dask would repeat a lost batch out of its host's pace."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._threads: dict[str, int] = {}
        self._gone: dict[str, asyncio.Event] = {}
        self._busy: Counter[str] = Counter()
        self._error: ClusterError | None = None

    @property
    def threads(self) -> int:
        return sum(self._threads.values())

    async def call_roll(self) -> None:
        try:
            self._threads = await self._client.nthreads()
        except (OSError, RuntimeError, AttributeError) as error:
            self._threads, self._error = {}, ClusterError(f"the cluster's scheduler has gone ({error})")
        for worker in self._gone.keys() - self._threads.keys():
            self._gone.pop(worker).set()

    async def watch(self) -> None:
        while not self._error:
            await asyncio.sleep(ROLL_CALL_SECONDS)
            await self.call_roll()

    async def check_versions(self) -> None:
        with contextlib.suppress(WorkerLost):
            await asyncio.gather(*(self._run_on(worker, []) for worker in self._threads))

    async def run(self, calls: list[Any]) -> list[Any]:
        for _ in range(int(_PATIENCE_SECONDS / ROLL_CALL_SECONDS)):
            if self._error:
                raise self._error
            if self._threads:
                return await self._run_on(
                    min(self._threads, key=lambda w: self._busy[w] / self._threads[w]), calls
                )
            await asyncio.sleep(ROLL_CALL_SECONDS)
        raise ClusterError(
            f"the cluster has had no worker for {_PATIENCE_SECONDS} s. Start some, then run again."
        )

    async def _run_on(self, worker: str, calls: list[Any]) -> list[Any]:
        key = f"loadstone-{uuid.uuid4().hex}"
        future = self._client.submit(run_batch, __version__, pickle.dumps(calls), key=key, workers=[worker])
        done = asyncio.ensure_future(future.result())
        gone = asyncio.ensure_future(self._gone.setdefault(worker, asyncio.Event()).wait())
        self._busy[worker] += len(calls)
        try:
            await asyncio.wait([done, gone], return_when=asyncio.FIRST_COMPLETED)
            return _results(done, worker)
        finally:
            self._busy[worker] -= len(calls)
            done.cancel()
            gone.cancel()
            future.release()

    async def close(self) -> None:
        await self._client.close()


def _results(done: asyncio.Future[Any], worker: str) -> list[Any]:
    advice = f"Install loadstone {__version__} on every worker."
    if not done.done() or done.cancelled():
        raise WorkerLost
    if isinstance(error := done.exception(), ImportError | AttributeError | pickle.UnpicklingError):
        raise ClusterError(f"the worker at {worker} can't run loadstone ({error}). {advice}")
    if error:
        raise WorkerLost from error
    if isinstance(result := done.result(), str):
        raise ClusterError(f"the worker at {worker} has loadstone {result}. {advice}")
    return list(pickle.loads(result))
