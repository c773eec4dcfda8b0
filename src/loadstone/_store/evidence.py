"""Deletion needs evidence: the fate of each input that has documents but gave no text in this run."""

import functools
import sqlite3
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from loadstone._errors import Evidence, Outcome
from loadstone._store.edits import NEW_INPUTS

REFUSED_SECONDS = 30 * 24 * 3600


class Fate(StrEnum):
    GONE = "gone"
    # Nothing leads to it any more, and its source is being pruned.
    PRUNED = "pruned"
    # It would be pruned, but the page that led to it had a mishap.
    SPARED = "spared"
    # We could not see it, which proves nothing.
    UNSEEN = "unseen"
    # The doubts, which the store keeps by these names. Each may be a mishap, and is believed if it lasts.
    ABSENT = "absent"
    REFUSED = "refused"
    COLLAPSED = "collapsed"


@dataclass(frozen=True)
class Standing:
    """How far this run can speak for one source."""

    # It showed some of its content, so what it lacks is absent and not just unmounted.
    is_up: bool
    # --prune was given, and no failure cut the source's listing short.
    prunable: bool
    # What each outcome and reason proves about its inputs.
    evidence: Callable[[Outcome, str], Evidence]
    grace: float = 0


class _Case(NamedTuple):
    input: str
    root: str
    doubt: str | None
    doubted_at: float
    # None if the run never met it.
    outcome: str | None
    reason: str
    # If it redirects: whether for good, and whether to the very text that we hold for it.
    moved: int | None
    same_text: int | None
    # A new input has that text.
    is_renamed: int | None
    shows_a_notice: int

    def after(self, seconds: float, doubt: Fate) -> Fate:
        """Gone if it has been in this doubt for so long."""
        return Fate.GONE if self.doubt == doubt and self.doubted_at <= time.time() - seconds else doubt


def has_lasted(db: sqlite3.Connection, key: str, doubt: Fate, seconds: float) -> bool:
    """Whether an earlier run, at least this long ago, had the same doubt of an input."""
    query = "SELECT 1 FROM known WHERE input = ? AND doubt = ? AND doubted_at <= ?"
    return db.execute(query, (key, doubt, time.time() - seconds)).fetchone() is not None


def decide_fates(db: sqlite3.Connection, standing_of: Callable[[str], Standing]) -> None:
    """Fill the table `fates`. `standing_of` takes a root."""
    db.executemany("INSERT INTO fates VALUES (?, ?)", fates_of(db, standing_of))
    _spare_those_behind_a_mishap(db)


def fates_of(db: sqlite3.Connection, standing_of: Callable[[str], Standing]) -> Iterator[tuple[str, Fate]]:
    standing_of = functools.lru_cache(64)(standing_of)
    rows = db.execute(f"""
        SELECT input, root, doubt, doubted_at, outcome, reason, moved, inputs.fingerprint = known.fingerprint,
            known.fingerprint IN (SELECT nullif(fingerprint, '') FROM inputs WHERE input IN ({NEW_INPUTS})),
            input IN (SELECT input FROM doubted WHERE shows_a_notice)
        FROM known LEFT JOIN inputs USING (input) WHERE input NOT IN with_text""")
    for case in map(_Case._make, rows):
        yield case.input, _fate(case, standing_of(case.root))


def _fate(case: _Case, source: Standing) -> Fate:
    evidence = source.evidence(Outcome(case.outcome), case.reason) if case.outcome else Evidence.UNLISTED
    if evidence is Evidence.DOUBTED:
        return Fate.UNSEEN if case.shows_a_notice else Fate.COLLAPSED
    if evidence is Evidence.REFUSED:
        return case.after(REFUSED_SECONDS, Fate.REFUSED) if source.is_up else Fate.UNSEEN
    if evidence is Evidence.NONE:
        return Fate.UNSEEN
    if case.moved is not None:
        return Fate.GONE if case.moved or case.same_text else Fate.UNSEEN
    if evidence is Evidence.EXCLUDED:
        return Fate.GONE
    if evidence is Evidence.UNLISTED:
        return Fate.PRUNED if source.prunable else Fate.UNSEEN
    if not source.is_up:
        return Fate.UNSEEN
    # A blank that counted as a collapse has had its grace.
    has_waited = case.reason == "empty" and case.doubt == Fate.COLLAPSED
    if evidence is Evidence.ABSENT or case.is_renamed or has_waited:
        return Fate.GONE
    return case.after(source.grace, Fate.ABSENT)


def _spare_those_behind_a_mishap(db: sqlite3.Connection) -> None:
    """A page that we could not see may still link to what it linked to before, and so on down."""
    db.execute("""
        WITH RECURSIVE hidden (input) AS (
            SELECT input FROM inputs WHERE outcome = 'failed' OR (outcome = 'skipped' AND moved = 0)
            UNION SELECT input FROM fates JOIN inputs USING (input)
                WHERE taken AND fate IN ('unseen', 'absent')
            UNION SELECT known.input FROM hidden JOIN known ON known.found_on = hidden.input
                JOIN fates ON fates.input = known.input WHERE fate = 'pruned'
        )
        UPDATE fates SET fate = 'spared' WHERE fate = 'pruned' AND input IN hidden""")
