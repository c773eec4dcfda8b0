"""Delivery to a sink that can't be asked anything, and what the other kinds of delivery share."""

import contextlib
import logging
import time
from collections.abc import Callable

from loadstone._errors import SinkError
from loadstone._sinks.sink import Sink, blaming
from loadstone._store.corpus import Batch, Cursor
from loadstone._store.receipts import Receipts

# Some stores show a change only after a while. These seconds pass before one is blamed.
_PAUSES = (0.1, 0.2, 0.4, 0.8, 1.5, 3, 3, 3)
_log = logging.getLogger("loadstone")

KEEP_WRITES = "See that it keeps each write and does not replace the earlier ones"
TAKE_DELETIONS = "See that its delete() takes effect"


class Delivery:
    def __init__(self, sink: Sink, cursor: Cursor) -> None:
        self.sink, self.cursor, self.receipts = sink, cursor, Receipts(cursor)
        self.notes = self.receipts.notes

    def run(self) -> None:
        unconfirmed = self.cursor.unconfirmed()
        with blaming():
            self.sink.prepare(unconfirmed)
        for batch in self.cursor.pending(self.sink.batch_size):
            self.send(batch)
            self.cursor.confirm(batch)

    def send(self, batch: Batch) -> None:
        self.cursor.begin(batch)
        with blaming():
            self.sink.send(batch)

    def delete_if_held(self, ids: list[str]) -> None:
        """Some stores refuse a whole call for one id that they don't have."""
        try:
            if ids:
                self.sink.delete(ids)
        except Exception:  # noqa: BLE001 - each store has an error of its own for that
            for id in ids:
                with contextlib.suppress(Exception):
                    self.sink.delete([id])

    def insist(self, fault: Callable[[], str | None]) -> None:
        """Raise what `fault` says once a slow store has had its time. The last run's fault has had it."""
        pauses = list(_PAUSES)
        while message := fault():
            if not pauses or message == self.notes.get("fault"):
                raise SinkError(message)
            time.sleep(pauses.pop(0))

    def warn(self, finding: str, *, once: str = "") -> None:
        """`once` names a finding that is not to be repeated."""
        if once not in self.notes:
            _log.warning("%s %s.", self.cursor.sink, finding)
        if once:
            self.notes[once] = True
