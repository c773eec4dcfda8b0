"""A worker process: files in on standard input, contents out on standard output."""

import contextlib
import functools
import gc
import os
import pickle
import signal
import struct
import sys
import threading
import time
from typing import BinaryIO

from loadstone._content import Content
from loadstone._engine.executors.calls import Call, Pickler
from loadstone._errors import Failed, unexpected

LENGTH = struct.Struct("!Q")
PIPE_SIZE = 1 << 20
# After this long, a worker begins no further file of a batch.
BATCH_SECONDS = 0.1
_PR_SET_PDEATHSIG = 1


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def main() -> None:
    # Whatever a parser prints must not end up among our messages.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _die_with_parent(int(sys.argv[1]))
    _widen_pipes(0, replies.fileno())
    # Parsers make many objects and few cycles.
    gc.set_threshold(50_000)
    pickler = Pickler()
    while header := sys.stdin.buffer.read(LENGTH.size):
        calls = pickle.loads(sys.stdin.buffer.read(LENGTH.unpack(header)[0]))
        _read_batch(calls, pickler, replies)


def _read_batch(calls: list[bytes], pickler: Pickler, replies: BinaryIO) -> None:
    """Each answer says whether the rest of the batch is given up."""
    deadline = time.monotonic() + BATCH_SECONDS
    calls.reverse()  # each is dropped once unpickled, as its bytes count against the memory limit
    while calls:
        content = _read(pickler.loads(calls.pop()), replies)
        is_out_of_time = time.monotonic() > deadline
        replies.write(frame((content, is_out_of_time)))
        replies.flush()
        del content
        if is_out_of_time:
            return


def _read(call: Call, replies: BinaryIO) -> Content | None:
    def emit(batch: bytes) -> None:
        replies.write(frame(batch))

    _limit_memory(most := call.file.options.max_memory)
    try:
        return call.in_memory().read(emit)
    except MemoryError:
        detail = f"Parsing needs over {most:,} bytes of memory. Raise --max-memory."
        return Content(problem=Failed("too-large", detail))
    except Exception as error:  # noqa: BLE001 - a ledger line
        return Content(problem=unexpected(error))


def _widen_pipes(*pipes: int) -> None:
    """A page that fits the pipe passes in one step, with no waiting for the other side."""
    if sys.platform == "linux":
        import fcntl

        for pipe in pipes:
            # The user's share of pipe memory may be spent, and some builds of Python lack the name.
            with contextlib.suppress(OSError, AttributeError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_SIZE)


@functools.lru_cache(maxsize=1)  # it stays set
def _limit_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (size if hard < 0 else min(size, hard), hard))


def _die_with_parent(parent: int) -> None:
    if sys.platform == "linux":
        import ctypes

        # The kernel can end us even while a native parser holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    elif sys.platform != "win32":
        threading.Thread(target=_watch, args=(parent,), daemon=True).start()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    main()
