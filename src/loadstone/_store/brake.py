"""Finds the sources that a run would wipe out, or that are largely under a notice."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import NamedTuple

from loadstone._store.evidence import Fate


class _Limit(NamedTuple):
    """It is passed by more than this share of a source's inputs or documents, and more than this many."""

    share: float
    inputs: int
    documents: float


_LIMITS = (_Limit(0.2, 10, 1000), _Limit(0.5, 2, 50))
# What the user's own rule leaves out is no mishap, so only a slip of some size is held.
_LIMIT_BY_RULE = _Limit(0.2, 10, float("inf"))
_BY_RULE = ("excluded", "hidden", "ignored", "own-output")
_NEVER_WANTED = ("secret", "installed")
# These keep their documents, but the page that stands in for them would be indexed.
_DIVERTED = ("soft-404", "out-of-scope")


class _Case(NamedTuple):
    root: str
    documents: int
    fate: str
    outcome: str | None
    reason: str | None
    moved: int | None
    doubt: str | None
    # The last run that was applied found the same.
    is_old_news: int
    # Another input of the run has its text, as when a folder is renamed.
    lives_on: int | None

    def is_hit(self, named: Container[str]) -> bool:
        if self.fate in (Fate.GONE, Fate.PRUNED):
            has_had_its_grace = self.doubt == Fate.COLLAPSED and self.outcome == "skipped"
            return not (self.lives_on or has_had_its_grace or self.reason in _NEVER_WANTED)
        if self.outcome == "failed":
            return self.reason == "collapsed" or (self.reason == "error-page" and not self.is_old_news)
        is_diverted = self.moved == 0 or self.reason in _DIVERTED or self.fate == Fate.SPARED
        return is_diverted and self.root in named and bool(self.outcome) and not self.is_old_news


@dataclass
class _Size:
    inputs: int = 0
    documents: int = 0

    def add(self, case: _Case) -> None:
        self.inputs += 1
        self.documents += case.documents

    def passes(self, limit: _Limit, whole: "_Size") -> bool:
        by_inputs = self.inputs > max(limit.inputs, limit.share * whole.inputs)
        by_documents = self.documents > max(limit.documents, limit.share * whole.documents)
        return by_inputs or by_documents or self.inputs == whole.inputs > 1


def mass_changes(
    db: sqlite3.Connection, named: Container[str], is_replaced: Callable[[str], bool]
) -> dict[str, str]:
    """By root, a sentence for each source that is hit too hard. `named` has this run's roots."""
    hits, mishaps, removals = (defaultdict[str, _Size](_Size) for _ in range(3))
    rows = db.execute("""
        SELECT root, known.documents, fate, outcome, reason, moved, doubt, reason IS stale_reason,
            known.fingerprint IN (
                SELECT fingerprint FROM inputs WHERE input IN with_text AND fingerprint != '')
        FROM fates JOIN known USING (input) LEFT JOIN inputs USING (input)""")
    for case in (case for case in map(_Case._make, rows) if case.is_hit(named)):
        hits[case.root].add(case)
        if case.reason not in _BY_RULE:
            mishaps[case.root].add(case)
        if case.fate in (Fate.GONE, Fate.PRUNED):
            removals[case.root].add(case)
    found = {}
    for root, hit in hits.items():
        whole = _Size(
            *db.execute("SELECT count(*), sum(documents) FROM known WHERE root = ?", (root,)).fetchone()
        )
        # A start page is never a soft 404 or unlisted, so under a notice it alone may pass for rewritten.
        start = db.execute("SELECT 1 FROM inputs WHERE input = ? AND change = 'changed'", (root,)).fetchone()
        if start and hit.inputs == whole.inputs - 1 and is_replaced(root):
            hit = whole
        # One input that keeps its documents is left to the grace period, however large.
        is_lone = hit.inputs == 1 and not removals[root].inputs
        is_mass = hit.passes(_LIMIT_BY_RULE, whole) or any(
            mishaps[root].passes(each, whole) for each in _LIMITS
        )
        if is_mass and not is_lone:
            harm = "or have collapsed" if root in named else "as it is no longer a source"
            found[root] = (
                f"{hit.inputs:,} of the {whole.inputs:,} inputs of {root}, with {hit.documents:,} of its "
                f"{whole.documents:,} documents, would be removed {harm}"
            )
    return found
