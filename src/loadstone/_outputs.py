"""The files that a run writes: checked before the work, and replaced only when whole."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO

from loadstone._errors import UsageError
from loadstone._store.database import FILE_NAME

if TYPE_CHECKING:
    from loadstone._engine.run import Job

BROKEN_PIPE = 141
WRITTEN = ("output", "ledger", "report", "changes", "summary")


def files_to_write(job: Job) -> dict[str, str]:
    return {name: path for name in WRITTEN if (path := getattr(job.options, name)) and path != "-"}


def check_files(job: Job, *names: str, folder_to_come: str | None = None) -> None:
    """Each of these must be writable, and overwrite neither a source nor another of them."""
    taken: dict[str, str] = {}
    files = files_to_write(job)
    for name in filter(files.__contains__, names):
        _check_writable(files[name], folder_to_come=folder_to_come)
        place = os.path.realpath(files[name])
        if job.has_source_at(place):
            taken[place] = "a source"
        if place in taken and (os.path.isfile(place) or not os.path.exists(place)):
            raise UsageError(f"{files[name]} is {taken[place]}; give --{name} another file")
        taken[place] = f"the file of --{name}"


def _check_writable(path: str, *, folder_to_come: str | None = None) -> None:
    """Before the work, not after an hour of it. The run itself will make `folder_to_come`."""
    file = Path(os.path.abspath(path))
    if file.name == FILE_NAME:
        raise UsageError(f"{path} is a store's database; write to another file")
    if file.is_dir():
        raise UsageError(f"{path} is a folder; name a file to write")
    if folder_to_come and file.parent == Path(os.path.abspath(folder_to_come)):
        return
    if not file.parent.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise UsageError(f"can't write {path}: it or its folder is read-only, or the folder is missing")


def partial(path: str) -> str:
    """Where a file is written until it is whole."""
    return f"{os.path.realpath(path)}.partial"


@contextlib.contextmanager
def opened(path: str | None, *, is_whole: Callable[[], bool] = lambda: True) -> Iterator[BinaryIO]:
    """A file takes the place of an older one only once it is whole. No path, or "-", is standard output."""
    if path and path != "-":
        _check_writable(path)
        if os.path.exists(path) and not _is_replaceable(path):
            with open(path, "wb") as file:
                yield file
        else:
            with _replacing(os.path.realpath(path), is_whole) as file:
                yield file
    elif sys.stdout is None:
        raise UsageError("standard output is closed; name a file to write")
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


def _is_replaceable(path: str) -> bool:
    """Not a pipe or a device, what a shell has opened for us, or a file that alone is mounted or writable."""
    real = os.path.realpath(path)
    folder = os.path.dirname(real)
    is_plain = os.path.isfile(real) and not os.path.abspath(path).startswith(
        ("/dev/std", "/dev/fd/", "/proc/")
    )
    return is_plain and os.access(folder, os.W_OK) and os.stat(real).st_dev == os.stat(folder).st_dev


@contextlib.contextmanager
def _replacing(path: str, is_whole: Callable[[], bool]) -> Iterator[BinaryIO]:
    with open(partial(path), "wb") as file:
        if is_replacing := os.path.exists(path):
            shutil.copymode(path, file.name)
        yield file
        file.flush()
        os.fsync(file.fileno())
    if not is_replacing or is_whole():
        os.replace(file.name, path)
    elif not os.path.getsize(file.name):
        os.remove(file.name)


def write_out(path: str | None, write: Callable[[BinaryIO], object]) -> int:
    """Write to a file or a pipe whose reader may leave early, and give the exit status."""
    try:
        with opened(path) as file:
            write(file)
    except BrokenPipeError:
        silence(sys.stdout)
        return BROKEN_PIPE
    return 0


def silence(stream: TextIO) -> None:
    """The reader of our pipe has gone; Python's last flush must not complain of it."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
