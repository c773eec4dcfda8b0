"""A private event loop on a thread, so that the engine works from any caller and blocks none."""

import asyncio
import atexit
import concurrent.futures
import contextlib
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Parsers run in processes, which the loop of the caller's policy may be unable to start.
if sys.platform == "win32":
    _Loop = asyncio.ProactorEventLoop
elif sys.version_info >= (3, 14):
    _Loop = asyncio.SelectorEventLoop
else:

    class _Loop(asyncio.SelectorEventLoop):
        """Waits for its processes itself. Its base asks the policy to, which one like uvloop's can't."""

        async def _make_subprocess_transport(self, *arguments: Any, **options: Any) -> Any:
            kind, started = vars(asyncio.unix_events)["_UnixSubprocessTransport"], self.create_future()
            transport = kind(self, *arguments, waiter=started, **options)
            process = transport.get_extra_info("subprocess")

            def watch() -> None:
                status = process.wait()
                with contextlib.suppress(RuntimeError):  # the loop has closed
                    self.call_soon_threadsafe(transport._process_exited, status)

            threading.Thread(target=watch, daemon=True).start()
            try:
                await started
            except BaseException:
                transport.close()
                await transport._wait()
                raise
            return transport


def wait_for(future: concurrent.futures.Future[R]) -> R:
    """In short waits: a signal that the system hands to another thread would not end a long one."""
    while not concurrent.futures.wait([future], 0.25).done:
        pass
    return future.result()


class Bridge(Generic[T]):
    """Runs one coroutine to its end, or until it is cancelled."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self.ended: concurrent.futures.Future[None] = concurrent.futures.Future()
        self.ended.set_running_or_notify_cancel()
        self._loop = _Loop()
        self._task = self._loop.create_task(work())
        self._cancelled = False
        self._thread = threading.Thread(target=self._run, name="loadstone", daemon=True)
        atexit.register(self.stop)  # later, the thread could no longer answer
        self._thread.start()

    def call(self, action: Callable[[], object]) -> None:
        """Do something on the loop, if it still runs."""
        try:
            self._loop.call_soon_threadsafe(action)
        except RuntimeError:
            assert self._loop.is_closed()

    def submit(self, work: Coroutine[Any, Any, R]) -> concurrent.futures.Future[R]:
        """Run something more on the loop."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def cancel(self) -> None:
        # Only once: a second would interrupt the clean-up.
        if not self._cancelled:
            self._cancelled = True
            self.call(self._task.cancel)

    def join(self) -> None:
        # The collector may run on the loop's own thread, and a forked child has no such thread.
        if threading.current_thread() is not self._thread and self._thread.is_alive():
            wait_for(self.ended)

    def stop(self) -> None:
        self.cancel()
        self.join()

    def result(self) -> T:
        """Wait for the end. An interruption cancels the work."""
        try:
            self.join()
        finally:
            self.stop()
        return self._task.result()

    def _run(self) -> None:
        try:
            self._loop.run_until_complete(asyncio.wait([self._task]))
            for stray in asyncio.all_tasks(self._loop):
                stray.cancel()
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        finally:
            self._loop.close()  # without waiting for a name lookup that hangs
            atexit.unregister(self.stop)
            self.ended.set_result(None)
