"""Where the command writes, in whole lines whatever interrupts it."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from loadstone._errors import UsageError
from loadstone._store.ledger import json_line


def check_writable(*paths: str | None) -> None:
    """Before the work, not after an hour of it."""
    for path in filter(None, paths):
        folder = Path(path).absolute().parent
        if not folder.is_dir() or not os.access(path if os.path.exists(path) else folder, os.W_OK):
            raise UsageError(f"can't write {path}: its folder is missing or not writable")


@contextlib.contextmanager
def opened(path: str | None) -> Iterator[BinaryIO]:
    check_writable(path)
    with open(path, "wb") if path and path != "-" else contextlib.nullcontext(sys.stdout.buffer) as file:
        yield file
        file.flush()


class Interruptions:
    """Ctrl-C and SIGTERM raise KeyboardInterrupt, but only once, and never in the middle of a line."""

    def __init__(self) -> None:
        self.status = 0
        self.shielded = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    def _handle(self, number: int, _: object) -> None:
        if self.status:  # asked twice, so stop at once
            os._exit(128 + number)
        self.status = 128 + number
        if not self.shielded:
            raise KeyboardInterrupt

    def write(self, file: BinaryIO, record: dict[str, Any]) -> None:
        self._whole(file.write, json_line(record))

    def flush(self, file: BinaryIO) -> None:
        self._whole(file.flush)

    def _whole(self, action: Callable[..., object], *arguments: bytes) -> None:
        self.shielded = True
        action(*arguments)
        self.shielded = False
        if self.status:
            raise KeyboardInterrupt


def silence_stdout() -> None:
    """The reader of our pipe has gone; Python's last flush must not complain of it."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
