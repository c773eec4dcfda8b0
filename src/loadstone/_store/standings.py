"""How far a run can speak for each source, be it named or not."""

import sqlite3
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

from loadstone._errors import REASONS, Evidence, Outcome, reason_of
from loadstone._store.evidence import Standing

SCHEMA = """
CREATE TEMP TABLE up (root TEXT PRIMARY KEY);
CREATE TEMP TABLE sites_up (site TEXT PRIMARY KEY);
"""
_SITES_UP = "INSERT OR IGNORE INTO sites_up SELECT site FROM roots WHERE site NOT NULL AND root IN up"
# What each outcome and reason proves about a source's inputs.
Proof: TypeAlias = Callable[[Outcome, str], Evidence]


class Standings:
    """Once all inputs have been read. `proof_of` takes a source's index."""

    def __init__(self, db: sqlite3.Connection, proof_of: Callable[[int], Proof], *, prune: bool) -> None:
        self._db, self._proof_of, self._prune = db, proof_of, prune
        # Those that gave some text, or that are sound themselves and still hold a known, damaged input.
        db.execute("""
            WITH failed AS (SELECT input FROM inputs WHERE outcome = 'failed' AND taken)
            INSERT INTO up SELECT root FROM inputs JOIN roots USING (source) WHERE input IN with_text
            UNION SELECT root FROM known WHERE input IN failed AND root NOT IN failed""")
        db.execute(_SITES_UP)
        is_prunable = prune and not self._is_replacing()
        self._unnamed = Standing(True, is_prunable, lambda outcome, code: reason_of(outcome, code).evidence)

    def of(self, root: str) -> Standing:
        query = """
            SELECT source, complete, grace, root IN up, site IN sites_up AND 2 > (SELECT count(*) FROM (
                SELECT 1 FROM known WHERE known.root = roots.root AND json_extract(data, '$.parent') IS NULL
                LIMIT 2))
            FROM roots WHERE root = ? ORDER BY source DESC"""
        if not (row := self._db.execute(query, (root,)).fetchone()):
            return self._unnamed
        source, complete, grace, is_up, is_page_of_live_site = row
        proof = self._proof_of(source)
        if is_page_of_live_site:
            is_up, proof = True, partial(_as_for_any_page, proof)
        return Standing(bool(is_up), self._prune and bool(complete), proof, grace)

    def count_as_up(self, roots: Iterable[str]) -> bool:
        """Says whether any was not."""
        if is_news := self._db.executemany("INSERT OR IGNORE INTO up VALUES (?)", zip(roots)).rowcount > 0:
            self._db.execute(_SITES_UP)
        return is_news

    def _is_replacing(self) -> bool:
        """A new source that is down may be an old one under another name.

        A long list always has some dead line, so there it counts only if no new line is up.
        """
        query = """
            SELECT max(root NOT IN up) FILTER (WHERE NOT is_listed),
                min(root NOT IN up) FILTER (WHERE is_listed)
            FROM roots WHERE root NOT IN (SELECT root FROM known)
            AND NOT (is_listed AND root IN (SELECT root FROM sources))"""
        return any(self._db.execute(query).fetchone())


def _as_for_any_page(proof: Proof, outcome: Outcome, reason: str) -> Evidence:
    """A source that is missing has failed, but for a single page the rest of its site can speak."""
    is_missing = outcome == Outcome.FAILED and (Outcome.MISSING, reason) in REASONS
    return proof(Outcome.MISSING if is_missing else outcome, reason)
