"""Deletion needs evidence: the fate of each input that has documents but gave no text in this run."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

# Rules, the user's or the site's, that say an input is not to be indexed.
_EXCLUSIONS = ("excluded", "hidden", "own-output", "robots")


class Fate(StrEnum):
    GONE = "gone"
    # Absent, perhaps by mishap. It is gone if another run finds the same before it loads again.
    STRIKE = "strike"
    # Nothing leads to it any more, and its source is being pruned.
    PRUNED = "pruned"
    # It would be pruned, but the page that led to it had a mishap.
    SPARED = "spared"
    # We could not see it, which proves nothing.
    UNSEEN = "unseen"


@dataclass(frozen=True)
class Standing:
    """How far this run can speak for one source."""

    # It showed some of its content, so what it lacks is absent and not just unmounted.
    is_up: bool
    # --prune was given, and no failure cut the source's listing short.
    prunable: bool
    # The user set its scope. Otherwise that follows the start page's redirects, which may be passing.
    scope_is_given: bool = False


class _Case(NamedTuple):
    input: str
    root: str
    strikes: int
    # None if the run never met it.
    outcome: str | None
    reason: str | None
    # If it redirects: whether for good, and whether to the very text that we hold for it.
    moved: int | None
    same_text: int | None


def decide_fates(db: sqlite3.Connection, standings: Mapping[str, Standing], *, prune: bool) -> None:
    """Fill the table `fates`. `standings` has the sources that this run names, by root."""
    db.executemany("INSERT INTO fates VALUES (?, ?)", _fates(db, standings, Standing(True, prune)))
    _spare_those_behind_a_mishap(db)


def _fates(
    db: sqlite3.Connection, standings: Mapping[str, Standing], unnamed: Standing
) -> Iterator[tuple[str, Fate]]:
    rows = db.execute("""
        SELECT input, root, strikes, outcome, reason, moved, inputs.fingerprint = known.fingerprint
        FROM known LEFT JOIN inputs USING (input) WHERE input NOT IN with_text""")
    for case in map(_Case._make, rows):
        yield case.input, _fate(case, standings.get(case.root, unnamed))


def _fate(case: _Case, source: Standing) -> Fate:
    if case.reason == "noindex":  # even if it was all that its source had, and so counts as failed
        return Fate.GONE
    if case.outcome == "failed" or case.reason == "login-page":
        return Fate.UNSEEN
    if case.moved is not None:
        return Fate.GONE if case.moved or case.same_text else Fate.UNSEEN
    if case.outcome == "missing" or case.reason == "empty":
        return _fate_of_absent(case) if source.is_up else Fate.UNSEEN
    if case.outcome == "duplicate" or case.reason in _EXCLUSIONS:
        return Fate.GONE
    if case.reason == "out-of-scope" and source.scope_is_given:
        return Fate.GONE
    return Fate.PRUNED if source.prunable else Fate.UNSEEN


def _fate_of_absent(case: _Case) -> Fate:
    """A disk is believed at once. A server may lose or blank a page in the course of a deployment."""
    is_local = not case.input.startswith(("http://", "https://"))
    certain = is_local or case.reason in ("http-410", "deleted")
    return Fate.GONE if certain or case.strikes else Fate.STRIKE


def _spare_those_behind_a_mishap(db: sqlite3.Connection) -> None:
    """A page that we could not see may still link to what it linked to before, and so on down."""
    db.execute("""
        WITH RECURSIVE hidden (input) AS (
            SELECT input FROM inputs WHERE outcome = 'failed' OR (outcome = 'skipped' AND moved = 0)
            UNION SELECT input FROM fates JOIN inputs USING (input)
                WHERE taken AND fate IN ('unseen', 'strike')
            UNION SELECT known.input FROM hidden JOIN known ON known.found_on = hidden.input
                JOIN fates ON fates.input = known.input WHERE fate = 'pruned'
        )
        UPDATE fates SET fate = 'spared' WHERE fate = 'pruned' AND input IN hidden""")
