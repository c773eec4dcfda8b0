"""`loadstone load`."""

from __future__ import annotations

import os
import pickle
import sys
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any

from loadstone._cli.jobs import job_of
from loadstone._cli.output import Interruptions, check_ending
from loadstone._cli.progress import progress
from loadstone._cli.summary import conclude, save
from loadstone._content import Result, Spool
from loadstone._engine.documents import Documents
from loadstone._engine.run import Job
from loadstone._engine.stream import Stream, documents
from loadstone._errors import Outcome
from loadstone._model import Document, Part
from loadstone._options import names_folder
from loadstone._outputs import BROKEN_PIPE, check_files, files_to_write, opened, partial, silence
from loadstone._sources.protocol import Source
from loadstone._store.frontier import Loaded
from loadstone._store.history import PastRun, now
from loadstone._store.ledger import Ledger
from loadstone._store.sync_cache import SyncCache
from loadstone._wording import count_of


def load(sources: Sequence[str], flags: dict[str, Any]) -> int:
    job, started, began = job_of(sources, flags), time.monotonic(), now()
    output = _Folder(job, job.options.output) if names_folder(job.options.output) else _Lines(job)
    ledger, interruptions = output.stream.ledger, Interruptions()
    # Documents that scroll by on the terminal are progress enough.
    shows_progress = not job.options.quiet and (bool(job.options.output) or not os.isatty(1))
    try:
        with progress(job, wanted=shows_progress):
            output.write(interruptions)
    except KeyboardInterrupt:
        interruptions.shielded = True
    except BrokenPipeError:
        interruptions.status = BROKEN_PIPE
        silence(sys.stdout)
    finally:
        interruptions.shielded = True
        output.stream.close()
        save(ledger, job, PastRun(began, now(), {"outcomes": ledger.counts(), **vars(job.notes)}))
    verb = "Stopped early with" if interruptions.status else "Loaded"
    job.notes.advice += output.conclude()
    headline = (
        f"{verb} {count_of(ledger.count_documents(), 'document')} from {count_of(len(ledger), 'input')}"
    )
    status = conclude(f"{headline} in {time.monotonic() - started:.1f} s", ledger, job)
    return interruptions.status or status


class _Lines:
    """JSON Lines, to a file or standard output."""

    def __init__(self, job: Job) -> None:
        check_files(job, "output", "ledger", "report")
        check_ending(job.options.output)
        self._path, self.stream = files_to_write(job).get("output"), documents(job)

    def write(self, interruptions: Interruptions) -> None:
        with opened(self._path, is_whole=lambda: _is_whole(self.stream.ledger)) as file:
            # The reader need not wait with us.
            while document := self.stream.next(before_waiting=lambda: interruptions.flush(file)):
                interruptions.write(file, document.to_dict())

    def conclude(self) -> list[str]:
        if path := self._path:
            if os.path.exists(partial(path)):
                return [f"{path} is as it was. What had loaded is in {partial(path)}."]
            if not self.stream.ledger.count_documents() and os.path.isfile(path) and os.path.getsize(path):
                return [f"Nothing loaded, so {path} is as it was."]
        return []


class _Folder:
    """A Markdown file for each input. The engine writes it in the input's turn, and hands nothing over."""

    def __init__(self, job: Job, folder: str) -> None:
        from loadstone._cli.tree import MarkdownTree

        check_files(job, "ledger", "report", folder_to_come=folder)
        self._tree = MarkdownTree(folder, job.has_source_at)
        self.stream = Stream[Document](job, lambda _: self._take)

    def write(self, _: Interruptions) -> None:
        self.stream.next()

    def conclude(self) -> list[str]:
        """A load can't tell an input that is gone from one that is down, so it removes nothing."""
        return self._tree.conclude()

    async def _take(self, source: Source, result: Result) -> Loaded:
        (item, _), batches = result, Spool()

        async def keep(key: str, documents: list[Document], parts: list[Part]) -> None:
            batches.append(pickle.dumps(parts))

        loaded = await Documents(self.stream.tables, SyncCache(), keep)(source, result)
        self._tree.write(source.name, item, lambda: chain.from_iterable(map(pickle.loads, batches)))
        return loaded


def _is_whole(ledger: Ledger) -> bool:
    return bool(ledger.count_documents()) and "not-reached" not in ledger.reasons().get(Outcome.FAILED, {})
