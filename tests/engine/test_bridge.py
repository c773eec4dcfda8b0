"""The private loop."""

import asyncio
import sys

import pytest

from loadstone._bridge import Bridge

pytestmark = pytest.mark.filterwarnings("ignore:.*(policy|Policy):DeprecationWarning")


@pytest.fixture
def policy_without_processes():
    """Its loop starts none, as in Jupyter on Windows, and like uvloop's it has no child watcher."""

    class Policy(asyncio.AbstractEventLoopPolicy):
        def new_event_loop(self):
            return asyncio.selector_events.BaseSelectorEventLoop()

    before = asyncio.get_event_loop_policy()
    asyncio.set_event_loop_policy(Policy())
    yield
    asyncio.set_event_loop_policy(before)


def test_processes_start_and_end_whatever_the_policy(policy_without_processes):
    async def work():
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-Sc", "print('up'); raise SystemExit(3)", stdout=asyncio.subprocess.PIPE
        )
        return await process.communicate(), process.returncode

    assert Bridge(work).result() == ((b"up\n", None), 3)
