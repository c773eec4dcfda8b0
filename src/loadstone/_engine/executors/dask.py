"""Does the work on a dask.distributed cluster. The frontier, the store and each host's pace stay here."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import logging
import pickle
import uuid
from collections import Counter
from typing import Any, Self

from loadstone._content import Content
from loadstone._engine.executors.calls import Call
from loadstone._engine.executors.dask_worker import OutOfReach, run_batch
from loadstone._engine.executors.local import LocalExecutor
from loadstone._errors import ClusterError, Failed, Problem, UsageError
from loadstone._net.messages import Request, Response
from loadstone._net.tab import Rendered, Visit
from loadstone._parsers.detect import is_archive_name
from loadstone._parsers.file import File
from loadstone._parsers.run import has_own_parser, portable
from loadstone._text import Shaper
from loadstone._version import __version__

_BATCH = 32
_GATHER_SECONDS = 0.005
# A file over this size travels alone, and one over the next is not worth sending.
_SMALL_FILE, _HUGE_FILE = 50_000, 200_000_000
_MAX_LOSSES = 3

_ROLL_CALL_SECONDS = 0.5
_PATIENCE_SECONDS = 300

_log = logging.getLogger("loadstone")


class DaskExecutor:
    is_cluster = True

    def __init__(self, cluster: _Cluster) -> None:
        self.width = _BATCH * max(cluster.threads, 2)
        self._cluster = cluster
        self._here = LocalExecutor()
        self._shipping = asyncio.Semaphore(2 * max(cluster.threads, 2))
        self._batches: dict[str, list[tuple[Any, asyncio.Future[Any]]]] = {}
        self._told: set[str] = set()
        self._tasks = {asyncio.create_task(cluster.watch())}

    @classmethod
    async def connect(cls, given: Any) -> Self:
        """With a client of our own, as the caller's belongs to another event loop."""
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("a cluster needs Dask: pip install 'loadstone[dask]'") from None
        address = (
            given if isinstance(given, str) else getattr(getattr(given, "scheduler", None), "address", None)
        )
        if not address:
            raise UsageError("cluster must be a scheduler's address or a dask.distributed Client")
        security = getattr(given, "security", None)
        try:
            client: Any = Client(
                address, asynchronous=True, set_as_default=False, timeout=10, security=security
            )  # type: ignore[no-untyped-call]
            cluster = _Cluster(await client)
        except (OSError, ValueError) as error:
            raise ClusterError(f"no Dask scheduler answers at {address} ({error})") from None
        try:
            await cluster.call_roll()
            await cluster.check_versions()
        except BaseException:
            await cluster.close()
            raise
        return cls(cluster)

    async def send(self, request: Request) -> Response:
        # A batch comes back whole, so it holds one host's requests: a slow host delays no other.
        response: Response = await self._call(request, request.url.split("/")[2], request.spacing)
        return response

    async def render(self, visit: Visit) -> Rendered:
        rendered: Rendered = await self._call(visit)
        return rendered

    async def parse(
        self, file: File, previous: Content | None = None, shaper: Shaper | None = None
    ) -> Content:
        if has_own_parser(file) or is_archive_name(file.name):
            return await self._here.parse(file, previous, shaper)
        try:
            content = await self._parse_there(file, previous, shaper)
        except OSError:  # the local executor knows how to report it
            content = None
        except Problem as problem:
            return Content(problem=problem)
        if not content or (content.container and content is not previous):
            return await self._here.parse(file, previous, shaper)
        return content

    async def _parse_there(
        self, file: File, previous: Content | None, shaper: Shaper | None
    ) -> Content | None:
        """None for a file that is not worth sending. A worker fetches a remote one itself."""
        if file.origin and not file.origin.is_remote:
            await self._here.download(file)
        size = file.size()
        if size > _HUGE_FILE:
            return None
        async with self._shipping if size > _SMALL_FILE else contextlib.nullcontext():
            sent = portable(dataclasses.replace(file, content=file.read()))
            is_small = (file.origin.size if file.origin else size) <= _SMALL_FILE
            call = Call(sent, previous.content_hash if previous else "", shaper)
            try:
                content: Content | None = await self._call(call, "small files" if is_small else "")
                return content or previous
            except OutOfReach as problem:
                await self._here.download(file)
                self._tell_of(problem)
        return await self._parse_there(file, previous, shaper)

    def _tell_of(self, problem: Problem) -> None:
        if problem.reason not in self._told:
            self._told.add(problem.reason)
            _log.warning("Files that a worker could not download are sent from here. It said %s", problem)

    async def _call(self, call: object, group: str = "", spacing: float = 0.0) -> Any:
        for _ in range(_MAX_LOSSES):
            try:
                result = await self._in_batch(call, group) if group else (await self._cluster.run([call]))[0]
            except _WorkerLost:
                group = ""  # alone from now on, in case it was the cause
                await asyncio.sleep(spacing + _ROLL_CALL_SECONDS)
            else:
                if isinstance(result, Exception):
                    raise result
                return result
        raise Failed("crashed", f"{_MAX_LOSSES} workers died while reading it. Check their logs and memory.")

    def _in_batch(self, call: object, group: str) -> asyncio.Future[Any]:
        if group not in self._batches:
            task = asyncio.create_task(self._send_batch(group, self._batches.setdefault(group, [])))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        batch = self._batches[group]
        batch.append((call, result := asyncio.get_running_loop().create_future()))
        if len(batch) == _BATCH:
            del self._batches[group]
        return result

    async def _send_batch(self, group: str, batch: list[tuple[Any, asyncio.Future[Any]]]) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        if self._batches.get(group) is batch:
            del self._batches[group]
        try:
            results = await self._cluster.run([call for call, _ in batch])
        except Exception as error:  # noqa: BLE001 - raised in each call that waits on the batch
            for _, waiting in batch:
                if not waiting.done():
                    waiting.set_exception(error)
        else:
            for (_, waiting), result in zip(batch, results, strict=True):
                if not waiting.done():
                    waiting.set_result(result)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(self._here.close(), self._cluster.close())


class _WorkerLost(Exception):
    """The worker died, or left, before its batch came back."""


class _Cluster:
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
            await asyncio.sleep(_ROLL_CALL_SECONDS)
            await self.call_roll()

    async def check_versions(self) -> None:
        with contextlib.suppress(_WorkerLost):
            await asyncio.gather(*(self._run_on(worker, []) for worker in self._threads))

    async def run(self, calls: list[Any]) -> list[Any]:
        for _ in range(int(_PATIENCE_SECONDS / _ROLL_CALL_SECONDS)):
            if self._error:
                raise self._error
            if self._threads:
                return await self._run_on(
                    min(self._threads, key=lambda w: self._busy[w] / self._threads[w]), calls
                )
            await asyncio.sleep(_ROLL_CALL_SECONDS)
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
    advice = f"Install loadstone {__version__}, with the extras that the sources need, on every worker."
    if not done.done() or done.cancelled():
        raise _WorkerLost
    if isinstance(error := done.exception(), ImportError | AttributeError | pickle.UnpicklingError):
        raise ClusterError(f"the worker at {worker} can't run loadstone ({error}). {advice}")
    if error:
        raise _WorkerLost from error
    if isinstance(result := done.result(), str):
        raise ClusterError(f"the worker at {worker} has loadstone {result}. {advice}")
    return list(pickle.loads(result))
