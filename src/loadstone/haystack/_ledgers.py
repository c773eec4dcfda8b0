"""The `.ledger` that every class of this package has."""

from __future__ import annotations

from loadstone._store.ledger import Ledger


def describe_warnings(ledger: Ledger) -> str | None:
    """One line on the pages that were returned in spite of a doubt."""
    warned = ledger.warned()
    if not (first := next(warned, None)):
        return None
    more = sum(1 for _ in warned)
    rest = f" The ledger has warnings for {more} more." if more else ""
    return f"{first.input}: {' '.join(first.warnings)}{rest}"


class KeepsLedger:
    _ledger: Ledger | None = None

    @property
    def ledger(self) -> Ledger:
        """What became of each input of the latest call."""
        return Ledger.of(()) if self._ledger is None else self._ledger
