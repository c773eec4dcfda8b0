"""What runs on a Dask worker: batches of the same calls as in a local run."""

import asyncio
import pickle
import threading
import time
from typing import Any

from loadstone._bridge import Bridge
from loadstone._content import Content
from loadstone._engine.executors.calls import Call
from loadstone._engine.executors.local import LocalExecutor
from loadstone._errors import Failed, Problem, unexpected
from loadstone._net.messages import Request, Response
from loadstone._net.tab import Visit
from loadstone._parsers.file import File
from loadstone._sources.remote import Remote, RemoteFile
from loadstone._version import __version__

# A worker keeps its connections, parsers and browser until it has been idle this long.
_IDLE_SECONDS = 30
_ATTRIBUTE = "_loadstone_runner"
_runners = threading.Lock()


class OutOfReach(Failed):
    """This worker could not download a file. The coordinator may be able to."""


def run_batch(version: str, calls: bytes) -> bytes | str:
    """The pickled results, or our version if it is not the caller's.

    Every release keeps this name and signature, so that any two can at least tell that they differ.
    """
    from distributed import get_worker, secede

    if version != __version__:
        return __version__
    worker = get_worker()
    with _runners:
        runner = getattr(worker, _ATTRIBUTE, None)
        if runner is None or runner.closed:
            setattr(worker, _ATTRIBUTE, runner := _Runner(worker.state.nthreads))
        runner.batches += 1
    try:
        secede()  # type: ignore[no-untyped-call]  # this thread only waits, so the worker may take more
        return pickle.dumps(runner.bridge.submit(runner.run(pickle.loads(calls))).result())
    finally:
        with _runners:
            runner.batches -= 1
            runner.last_used = time.monotonic()


class _Runner:
    def __init__(self, processes: int) -> None:
        self.batches = 0
        self.last_used = time.monotonic()
        self.closed = False
        self._executor = LocalExecutor(processes, unpacks=False)
        # By identity. Each batch brings its own copy of a run's client, and the first is used.
        self._remotes: dict[str, Remote] = {}
        self.bridge = Bridge(self._serve)

    async def _serve(self) -> None:
        while not self.closed:
            await asyncio.sleep(1)
            with _runners:
                self.closed = not self.batches and time.monotonic() - self.last_used > _IDLE_SECONDS
        for remote in self._remotes.values():
            remote.close()
        await self._executor.close()

    async def run(self, calls: list[Any]) -> list[object]:
        return await asyncio.gather(*map(self._answer, calls))

    async def _answer(self, call: Request | Visit | Call) -> object:
        try:
            if isinstance(call, Request):
                return await self._send(call)
            if isinstance(call, Visit):
                return await self._executor.render(call)
            await self._download(call.file)
            previous = Content(content_hash=call.known_hash)
            content = await self._executor.parse(call.file, previous, call.shaper)
            return None if content is previous else content
        except Problem as problem:
            return problem
        except Exception as error:  # noqa: BLE001 - a ledger line at the coordinator, for this input alone
            return unexpected(error)

    async def _download(self, file: File) -> None:
        if isinstance(origin := file.origin, RemoteFile):
            origin.remote = self._remotes.setdefault(origin.remote.identity, origin.remote)
        try:
            await self._executor.download(file)
        except Problem as problem:
            raise OutOfReach(problem.reason, problem.detail) from None

    async def _send(self, request: Request) -> Response:
        response = await self._executor.send(request)
        if request.on_worker:
            await request.on_worker(response, self._executor)
        return response
