"""Real workers and a real browser that outlast a run, as starting them costs more than most tests' work.

To them the tests are one long run. A test of how they start or end is marked `own_processes`.
"""

import asyncio
import contextlib
import os
import sys
import threading
from unittest import mock

from loadstone._engine.executors.pool import Pool, cores
from loadstone._net.browser import Browser
from loadstone._options import Options

_read, _render = Pool.read, Browser.render
_DEFAULTS = Options()
_POOLS_KEPT = 3


class Lasting:
    """They live on a loop of their own, since a run's loop ends with it."""

    def __init__(self):
        self._pools, self._browser, self._home = {}, Browser(send=None), _home()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    @contextlib.contextmanager
    def lent(self):
        with (
            mock.patch.object(Pool, "read", lambda own, call: self._read(own, call)),
            mock.patch.object(Browser, "render", lambda own, visit: self._render(own, visit)),
        ):
            yield
        self._keep_pools(_POOLS_KEPT)

    def close(self):
        self._keep_pools(0)
        self._close(self._browser)

    async def _read(self, own, call):
        if call.file.options.max_memory != _DEFAULTS.max_memory:  # earlier imports would count against it
            return await _read(own, call)
        key = (os.environ["PATH"], *sys.path)  # where a worker finds Tesseract, and plug-ins
        pool = self._pools[key] = self._pools.pop(key, None) or Pool(cores())
        return await _on(self._loop, _shielded(_read(pool, call)))

    async def _render(self, own, visit):
        """Each page has a profile of its own, so none sees another test's."""
        options, loop = visit.access.options, asyncio.get_running_loop()
        if options.browser or options.browser_arg or _home() != self._home:
            return await _render(own, visit)
        self._browser._send = lambda request: _on(loop, own._send(request))
        return await _on(self._loop, _render(self._browser, visit))

    def _keep_pools(self, count):
        """Those that were last used come last."""
        while len(self._pools) > count:
            self._close(self._pools.pop(next(iter(self._pools))))

    def _close(self, kept):
        asyncio.run_coroutine_threadsafe(kept.close(), self._loop).result(60)


def _home():
    """What decides which browser starts, and where."""
    return os.getcwd(), *map(os.environ.get, ("PATH", "HOME", "LOADSTONE_BROWSER"))


def _on(loop, work):
    return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


async def _shielded(read):
    """Cancelling a read would kill its worker."""
    return await asyncio.shield(read)
