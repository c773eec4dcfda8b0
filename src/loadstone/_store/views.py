"""Steady views of a store's last finished sync, which take no right to write to it.

SQLite keeps a view steady by locks in files beside the database, which are there only while it is open.
A reader that may not make them reads without locks, and then checks that nothing was written meanwhile.
"""

import contextlib
import functools
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ParamSpec, TypeVar

from loadstone._errors import StoreError
from loadstone._store import database
from loadstone._store.database import FILE_NAME

P = ParamSpec("P")
T = TypeVar("T")

_LOG, _LOCKS = f"{FILE_NAME}-wal", f"{FILE_NAME}-shm"
_ATTEMPTS = 10


class _Overtaken(StoreError):
    """A sync wrote to the store under a reader that had no lock."""


def retried(read: Callable[P, T]) -> Callable[P, T]:
    """For a function that reads `in_place`."""

    @functools.wraps(read)
    def attempt(*arguments: P.args, **options: P.kwargs) -> T:
        for _ in range(_ATTEMPTS - 1):
            with contextlib.suppress(_Overtaken):
                return read(*arguments, **options)
        return read(*arguments, **options)

    return attempt


@contextlib.contextmanager
def in_place(folder: Path) -> Iterator[sqlite3.Connection]:
    """A view for brief work that can be `retried`. If it is a private copy, the caller may keep it."""
    with database.translating(folder), contextlib.ExitStack() as stack:
        db = _with_locks(folder) or stack.enter_context(_without_locks(folder))
        if not database.is_private(db):
            stack.callback(db.close)
        yield db


@retried
def open_to_read(folder: Path) -> sqlite3.Connection:
    """A view that lasts until it is closed. Without locks, that takes a private copy."""
    with database.translating(folder):
        if db := _with_locks(folder):
            return db
        with _without_locks(folder) as db:
            return db if database.is_private(db) else database.private_copy(db)


@contextlib.contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A view that lasts, for work that may write other files."""
    with contextlib.closing(open_to_read(folder)) as db, database.translating(folder, other_files=True):
        yield db


@retried
def check(folder: Path) -> None:
    """Raise unless there is a store that can be read."""
    with in_place(folder):
        pass


def signature(folder: Path) -> dict[str, tuple[int, int, int]]:
    """It changes with any write to a store."""
    stats = {}
    for name in (FILE_NAME, _LOG):
        with contextlib.suppress(FileNotFoundError):
            stats[name] = (folder / name).stat()
    return {name: (it.st_ino, it.st_size, it.st_mtime_ns) for name, it in stats.items() if it.st_size}


def _with_locks(folder: Path) -> sqlite3.Connection | None:
    """Lock files that another user had left behind would shut the store's owner out, so none are made."""
    database.refuse_unless_ours(folder)
    if not (folder / FILE_NAME).exists():
        raise StoreError(
            f"there is no store at {folder}. Make one with: loadstone sync SOURCE --store {folder}"
        )
    may_write = os.access(folder, os.W_OK) and os.access(folder / FILE_NAME, os.W_OK)
    if not (may_write or ((folder / _LOG).exists() and (folder / _LOCKS).exists())):
        return None
    try:
        db = database.opened(folder)
        db.execute("BEGIN")
        db.execute("SELECT 1 FROM runs")  # the view begins at the first read
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            return None
        raise
    return db


@contextlib.contextmanager
def _without_locks(folder: Path) -> Iterator[sqlite3.Connection]:
    """After a write, neither what was read nor any error that it led to can be believed."""
    before = signature(folder)
    try:
        yield _copy_with_log(folder) if _LOG in before else database.opened(folder, immutable=True)
    except Exception:
        if signature(folder) == before:
            raise
    if signature(folder) != before:
        raise _Overtaken(f"the store at {folder} kept changing while it was read. Try again.")


def _copy_with_log(folder: Path) -> sqlite3.Connection:
    """The log may hold the last sync, and SQLite reads it only where it has locks."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in (FILE_NAME, _LOG):
            shutil.copyfile(folder / name, Path(scratch, name))
        return database.private_copy(database.opened(Path(scratch), may_migrate=True))
