"""Parses files in processes that can be killed.

They are plain subprocesses: `multiprocessing` would break a script with no `__main__` guard.

Files go to a worker in batches, and come back one by one. So each has its own time limit, and the one that
a worker died of is known. Those behind it, or behind one that takes long, go to the next free worker.
"""

import asyncio
import contextlib
import math
import os
import pickle
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections import deque
from dataclasses import dataclass, field

from loadstone._content import Content, Spool
from loadstone._engine.executors.calls import Call, Pickler, with_parts
from loadstone._engine.executors.worker import BATCH_SECONDS, LENGTH, PIPE_SIZE, frame
from loadstone._errors import Failed

BATCH = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(slots=True)
class _Job:
    call: Call
    result: asyncio.Future[Content | None]
    # While a worker is reading it.
    timeout: asyncio.Timeout | None = None


@dataclass(slots=True)
class _Batch:
    # Those that have no answer yet.
    jobs: deque[_Job] = field(default_factory=deque)
    calls: list[bytes] = field(default_factory=list)
    is_handed_back: bool = False


class Pool:
    def __init__(self, count: int) -> None:
        self._count, self._pickler = count, Pickler()
        self._waiting: deque[_Job] = deque()
        self._servers: set[asyncio.Task[None]] = set()
        self._idle: list[Process] = []
        self._all: set[Process] = set()
        # It grows while files are quick to read, so that slow ones are still shared out one by one.
        self._batch_size = 1

    async def read(self, call: Call) -> Content | None:
        job = _Job(call, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._wake()
        try:
            return await job.result
        except asyncio.CancelledError:
            if job.timeout and not job.timeout.expired():
                job.timeout.reschedule(0)
            raise

    async def close(self) -> None:
        self._count = 0
        for server in self._servers:
            server.cancel()
        await asyncio.gather(*self._servers, return_exceptions=True)
        for worker in list(self._all):
            await self._end(worker)

    def _wake(self) -> None:
        if len(self._servers) < self._count:
            self._servers.add(asyncio.create_task(self._serve()))

    async def _serve(self) -> None:
        """Keep one worker busy for as long as files wait."""
        try:
            while batch := self._next_batch():
                try:
                    await self._run(await self._worker(), batch)
                except Exception as error:  # noqa: BLE001 - raised where the file is awaited
                    self._hand_back(batch)
                    _settle(batch.jobs[0], error)
        finally:
            self._servers.discard(asyncio.current_task())

    def _next_batch(self) -> _Batch | None:
        batch, size = _Batch(), 0
        while self._waiting and len(batch.jobs) < self._batch_size:
            # A large file goes alone, or its bytes would count against the memory limit of others.
            content = self._waiting[0].call.file.content
            size += len(content) if isinstance(content, bytes) else 0
            if batch.jobs and size > PIPE_SIZE:
                break
            job = self._waiting.popleft()
            try:
                if not job.result.done():
                    batch.calls.append(self._pickler.dumps(job.call))
                    batch.jobs.append(job)
            except Exception as error:  # noqa: BLE001 - as above
                _settle(job, error)
        return batch if batch.jobs else None

    async def _run(self, worker: Process, batch: _Batch) -> None:
        """An error is that of the batch's first remaining file."""
        assert worker.stdin and worker.stdout
        worker.stdin.write(frame(batch.calls))
        batch.calls.clear()
        self._batch_size = min(2 * self._batch_size, BATCH)
        # By then the worker has given up the rest, and only says so once its file is read.
        overdue = asyncio.get_running_loop().call_later(2 * BATCH_SECONDS, self._hand_back, batch)
        try:
            while batch.jobs:
                content, is_out_of_time = await _answer(worker.stdout, batch.jobs[0])
                _settle(batch.jobs[0], content)
                if is_out_of_time:
                    self._hand_back(batch)
                    break
                batch.jobs.popleft()
        except BaseException:
            await self._end(worker)
            raise
        finally:
            overdue.cancel()
        self._idle.append(worker)

    def _hand_back(self, batch: _Batch) -> None:
        """Let any worker have the files behind the one that is being read. The first answer counts."""
        self._batch_size = 1
        if not batch.is_handed_back:
            batch.is_handed_back = True
            for job in reversed(list(batch.jobs)[1:]):
                self._waiting.appendleft(job)
                self._wake()

    async def _worker(self) -> Process:
        while self._idle:
            if (worker := self._idle.pop()).returncode is None:
                return worker
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "loadstone._engine.executors.worker", str(os.getpid())),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=environment,
            limit=PIPE_SIZE,
            start_new_session=True,  # so that Ctrl-C reaches us alone, and its children end with it
        )
        self._all.add(worker)
        return worker

    async def _end(self, worker: Process) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if worker.returncode is None:
                worker.kill() if sys.platform == "win32" else os.killpg(worker.pid, signal.SIGKILL)
        await worker.communicate()
        self._all.discard(worker)


async def _answer(replies: asyncio.StreamReader, job: _Job) -> tuple[Content | None, bool]:
    spool, limit = Spool(), job.call.file.options.parse_timeout
    seconds = 0 if job.result.cancelled() else limit if math.isfinite(limit) else None
    try:
        async with asyncio.timeout(seconds) as job.timeout:
            while True:
                (size,) = LENGTH.unpack(await replies.readexactly(LENGTH.size))
                message = pickle.loads(await replies.readexactly(size))
                if not isinstance(message, bytes):
                    content, is_out_of_time = message
                    return with_parts(content, spool), is_out_of_time
                spool.append(message)
    except TimeoutError:
        raise Failed("timeout", f"Parsing took over {limit:g} s. Raise --parse-timeout.") from None
    except (asyncio.IncompleteReadError, ConnectionError):
        detail = "Its parser crashed or ran out of memory. Save the file afresh, or raise --max-memory."
        raise Failed("crashed", detail) from None
    finally:
        job.timeout = None


def _settle(job: _Job, outcome: Content | Exception | None) -> None:
    if job.result.done():
        return
    if isinstance(outcome, Exception):
        job.result.set_exception(outcome)
    else:
        job.result.set_result(outcome)
