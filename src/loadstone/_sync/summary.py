"""A run's figures as JSON, for monitoring."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator

from loadstone._engine.run import Job
from loadstone._errors import EmbeddingError, Outcome, SinkError, UsageError, exit_status
from loadstone._outputs import check_files, partial, write_out
from loadstone._store.history import PastRun, now
from loadstone._store.ledger import Ledger
from loadstone._tokens import masked_in_message


class Summary:
    def __init__(self, job: Job) -> None:
        self._job, self._options = job, job.options
        self._started, self._clock = now(), time.monotonic()
        self._run: tuple[PastRun, Ledger] | None = None
        if path := job.options.summary:
            job.will_write(path, partial(path))

    def check(self) -> None:
        """Before the work. The run itself makes the store's folder."""
        check_files(
            self._job, "summary", folder_to_come=None if self._options.dry_run else self._options.store
        )

    def note(self, record: PastRun, ledger: Ledger) -> None:
        self._run = record, ledger

    @contextlib.contextmanager
    def written(self, stopped: Callable[[], int] = lambda: 0) -> Iterator[None]:
        """However the run ends, so that the last one's figures never pass for its own.

        The command knows the status of a run that a signal has `stopped`.
        """
        try:
            yield
        except BaseException as error:
            with contextlib.suppress(OSError, UsageError):  # the first error says more
                self._write(stopped(), error)
            raise
        self._write(0, None)

    def _write(self, status: int, error: BaseException | None) -> None:
        if path := self._options.summary:
            data = self._json(status or self.status(error), error)
            write_out(path, lambda file: file.write(data))

    def status(self, error: BaseException | None) -> int:
        """What the command exits with."""
        if not self._run or (error and not isinstance(error, SinkError | EmbeddingError)):
            return exit_status(error)
        record, ledger = self._run
        has_failed = error or next(ledger.failures(strict=self._options.strict), None)
        return 3 if record.summary["held"] else int(bool(has_failed))

    def _json(self, status: int, error: BaseException | None) -> bytes:
        run, ledger = (self._run[0].summary, self._run[1]) if self._run else ({}, Ledger.of([]))
        counts = ledger.counts()
        figures = {
            "status": status,
            "error": error and masked_in_message(str(error) or type(error).__name__),
            "dry_run": self._options.dry_run,
            "started": self._started,
            "finished": now(),
            "seconds": round(time.monotonic() - self._clock, 2),
            **{name: run.get(name, 0) for name in ("added", "updated", "removed", "moved")},
            "outcomes": {outcome: counts.get(outcome, 0) for outcome in Outcome},
            "failures": ledger.reasons().get(Outcome.FAILED, {}),
            "stale": ledger.count_stale(),
            "held": run.get("held", []),
            "embedding": run.get("embedding"),
            "sinks": run.get("sinks", {}),
        }
        return f"{json.dumps(figures, indent=2)}\n".encode()
