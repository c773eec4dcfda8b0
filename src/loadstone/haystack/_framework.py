"""What the classes share: a ledger, and what differs between farm-haystack (1.x) and haystack-ai."""

from __future__ import annotations

import inspect
import logging
from typing import TYPE_CHECKING, Any

from loadstone import Ledger, Outcome

try:
    from haystack import Document, __version__  # type: ignore[attr-defined]
except ModuleNotFoundError as error:
    raise ImportError("loadstone.haystack needs Haystack. Run: pip install 'loadstone[haystack]'") from error

__all__ = ["IS_1X", "Document", "KeepsLedger", "Node", "document_from", "hash128", "log"]

log = logging.getLogger("loadstone")
IS_1X = __version__.startswith("1.")
_LOST = (Outcome.FAILED, Outcome.MISSING)
_NAMED = 3

if TYPE_CHECKING or not IS_1X:

    class Node:
        """Only 1.x has a base class for a pipeline's nodes."""

else:
    from haystack.nodes.base import BaseComponent

    class Node(BaseComponent):
        outgoing_edges = 1  # the base class refuses a subclass without it

        def get_params(self, return_defaults: bool = False) -> dict[str, Any]:
            """The base class fails on a keyword that the signature does not name."""
            named = inspect.signature(type(self)).parameters.values()
            defaults = {each.name: each.default for each in named if each.default is not each.empty}
            return (defaults if return_defaults else {}) | self._component_config["params"]


def hash128(text: str) -> int:
    """MurmurHash3. 1.x has a copy of its own."""
    try:
        if TYPE_CHECKING or not IS_1X:
            import mmh3
        else:
            from haystack import mmh3
    except ModuleNotFoundError as error:
        raise ImportError("Crawler needs mmh3. Run: pip install 'loadstone[haystack]'") from error
    return mmh3.hash128(text)


def document_from(record: dict[str, Any]) -> Document:
    """The installed Haystack's document, from the fields of a 1.x one."""
    if IS_1X:
        return Document(**record)
    return Document(id=record["id"], content=record["content"], meta=record["meta"])


class KeepsLedger:
    _ledger: Ledger | None = None

    @property
    def ledger(self) -> Ledger:
        """What became of each input of the latest call."""
        return Ledger.of(()) if self._ledger is None else self._ledger

    def _log_ledger(self) -> None:
        """One line on what was left out, and one on the pages that were returned in spite of a doubt."""
        if lost := [entry for entry in self.ledger if entry.outcome in _LOST or entry.reason == "login-page"]:
            named = "; ".join(f"{entry.input} ({entry.reason}: {entry.detail})" for entry in lost[:_NAMED])
            rest = "; the ledger has the rest" if len(lost) > _NAMED else ""
            log.warning("%d of %d inputs were not loaded: %s%s", len(lost), len(self.ledger), named, rest)
        warned = (entry for entry in self.ledger.warned() if entry.outcome is Outcome.LOADED)
        if first := next(warned, None):
            more = sum(1 for _ in warned)
            rest = f" The ledger has warnings for {more} more." if more else ""
            log.warning("%s: %s%s", first.input, " ".join(first.warnings), rest)
