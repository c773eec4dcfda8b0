"""What a sync says of each sink, as it goes and at its end."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class SinkTally:
    """What one sink was sent in one run, in documents."""

    added: int = 0
    # With other metadata or another vector.
    updated: int = 0
    removed: int = 0
    # Of this store's documents, how many it has confirmed by now.
    holds: int = 0
    # After an error, how many changes it has yet to get.
    lacking: int = 0
    error: str | None = None


@dataclass
class Meter:
    tally: SinkTally
    # It is told how many documents are done, and of how many.
    progress: Callable[[int, int], None]
    # The documents that were taken out to make way for another model's vectors. They are not new.
    cleared: set[str] = field(default_factory=set)
    _done: int = 0
    _total: int = 0

    def start(self, total: int) -> None:
        self._done, self._total = 0, total
        self.advance(0)

    def advance(self, documents: int) -> None:
        self._done += documents
        self.progress(self._done, self._total)

    def count(self, op: str, ids: list[str]) -> None:
        if op == "delete":
            self.tally.removed += len(ids)
        else:
            updated = len(ids if op == "update" else self.cleared.intersection(ids))
            self.tally.updated += updated
            self.tally.added += len(ids) - updated
