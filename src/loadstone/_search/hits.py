"""What a search gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from loadstone._model import Entry, Metadata


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage. Its id is its document's, so the passages of a long document share one."""

    id: str
    text: str
    # Its document's, with the passage's own section, anchor, page or line.
    metadata: Metadata
    # Higher is better. It compares the hits of one search, and no others.
    score: float
    # The source, with a fragment that opens it at the passage.
    citation: str
    # Set if its input has since failed to load, and this is the last good version.
    stale_since: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """As `search --json` prints it."""
        fields = {"id": self.id, "text": self.text, "metadata": self.metadata, "score": self.score}
        stale = {"stale_since": self.stale_since} if self.stale_since else {}
        return {**fields, "citation": self.citation, **stale}


class Hits(list[Hit]):
    """What a search returns: a list of hits, the best first.

    Its `failed` has the ledger's entries for inputs that did not load, and whose names or links match the
    query. Its `warnings` say what else was amiss, such as a model that could not be had.
    """

    def __init__(
        self, hits: Iterable[Hit] = (), failed: Iterable[Entry] = (), warnings: Iterable[str] = ()
    ) -> None:
        super().__init__(hits)
        self.failed = list(failed)
        self.warnings = list(warnings)
