"""Parses files in processes that can be killed.

They are plain subprocesses: `multiprocessing` would break a script with no `__main__` guard.
"""

import asyncio
import contextlib
import math
import os
import pickle
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable

from loadstone._content import Content
from loadstone._engine.executors.worker import LENGTH, PIPE_SIZE, frame
from loadstone._errors import Failed
from loadstone._parsers.file import File
from loadstone._parsers.run import portable


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, count: int) -> None:
        self._turns = asyncio.Semaphore(count)
        self._idle: list[Process] = []
        self._all: set[Process] = set()

    async def read(self, file: File, known_hash: str, emit: Callable[[bytes], None]) -> Content | None:
        limit = file.options.parse_timeout
        async with self._turns:
            worker = await self._worker()
            try:
                async with asyncio.timeout(limit if math.isfinite(limit) else None):
                    content = await _exchange(worker, file, known_hash, emit)
            except BaseException as error:
                await self._end(worker)
                if isinstance(error, TimeoutError):
                    raise Failed(
                        "timeout", f"Parsing took over {limit:g} s. Raise --parse-timeout."
                    ) from None
                if isinstance(error, asyncio.IncompleteReadError | ConnectionError):
                    detail = (
                        "Its parser crashed or ran out of memory. "
                        "Save the file afresh, or raise --max-memory."
                    )
                    raise Failed("crashed", detail) from None
                raise
            self._idle.append(worker)
            return content

    async def close(self) -> None:
        for worker in list(self._all):
            await self._end(worker)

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


async def _exchange(
    worker: Process, file: File, known_hash: str, emit: Callable[[bytes], None]
) -> Content | None:
    assert worker.stdin and worker.stdout
    worker.stdin.write(frame((portable(file), known_hash)))
    while True:
        (size,) = LENGTH.unpack(await worker.stdout.readexactly(LENGTH.size))
        message = pickle.loads(await worker.stdout.readexactly(size))
        if not isinstance(message, bytes):
            content: Content | None = message
            return content
        emit(message)
