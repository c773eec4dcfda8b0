"""The functions that the package exports."""

from __future__ import annotations

import logging
from typing import Any

from loadstone._errors import Failed, Outcome, UsageError
from loadstone._model import Document
from loadstone._options import Options
from loadstone._plan import Plan, plan
from loadstone._run import AsyncRun, Run
from loadstone._sources.registry import SourceName


def load(*sources: SourceName, **options: Any) -> Run:
    """Load URLs, folders, files, videos and papers lazily, as documents.

    A source may also be a mapping of "from" and its own options. With none, loadstone.toml lists them.
    The options are the command's, with underscores. An input that fails raises nothing: see `Run.ledger`.
    """
    return Run(plan(sources, options))


def aload(*sources: SourceName, **options: Any) -> AsyncRun:
    """`load`, for `async for`."""
    return AsyncRun(plan(sources, options))


def parse(data: bytes, name: str = "", **options: Any) -> list[Document]:
    """The documents in one file's bytes. The name's ending, if it has one, helps to tell the format.

    There is no ledger here, so bytes that give nothing raise `Failed`, and warnings are logged.
    """
    from loadstone._engine.run import Job
    from loadstone._sources.data import DataSource

    if not isinstance(data, bytes | bytearray | memoryview):
        raise UsageError(f"parse takes bytes, not {type(data).__name__}; for a path or URL, use load")
    source = DataSource(bytes(data), name, Options().merge(options))
    run = Run(Plan(Job([source]), {"quiet": True}))
    documents = list(run)
    for entry in run.ledger:
        if entry.outcome == Outcome.FAILED and not documents:
            raise Failed(entry.reason or "", entry.detail or "")
        for worry in [*entry.warnings, *([entry.detail] if entry.outcome == Outcome.FAILED else [])]:
            logging.getLogger("loadstone").warning("%s: %s", entry.input, worry)
    return documents
