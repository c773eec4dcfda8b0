"""Finds the sources that a run would wipe out, by removal or with a maintenance page."""

import re
import sqlite3
from itertools import pairwise

# A run is held if it would wipe out over this share of a source, and over this many inputs.
_MASS_SHARE = 0.2
_MASS_COUNT = 10
# By the overlap of their openings: one text has replaced another, or two are nearly the same.
_REPLACED, _ALIKE = 0.5, 0.75

# A folder that has moved keeps its ids, so its old paths lose nothing.
_REMOVED = """
    SELECT input FROM known WHERE root = :root AND input IN gone AND EXISTS (
        SELECT 1 FROM documents WHERE documents.input = known.input AND id NOT IN (SELECT id FROM staged))"""
# The largest group of inputs that had different texts and now have one.
_OVERWRITTEN = """
    SELECT input FROM known JOIN inputs USING (input)
    WHERE root = :root AND inputs.fingerprint IS NOT known.fingerprint AND inputs.fingerprint = (
        SELECT inputs.fingerprint FROM known JOIN inputs USING (input)
        WHERE root = :root AND inputs.fingerprint NOT IN ('', known.fingerprint) AND outcome != 'failed'
        GROUP BY 1 HAVING count(DISTINCT known.fingerprint) > 1 ORDER BY count(*) DESC LIMIT 1)"""
# A notice may name the URL or the request, and so differ a little from page to page.
_LIKE_THE_NOTICE = f"""
    SELECT input FROM known JOIN inputs USING (input)
    WHERE root = :root AND :notice IS NOT NULL AND input != :root AND change = 'changed'
        AND overlap(:notice, inputs.preview) > {_ALIKE}
        AND overlap(known.preview, inputs.preview) <= {_REPLACED}"""
# These keep their documents for now, but the page that stands in for them would be indexed.
_DIVERTED = """
    SELECT input FROM known JOIN inputs USING (input) JOIN fates USING (input)
    WHERE root = :root AND :named AND outcome != 'failed' AND reason IS NOT stale_reason
        AND (moved = 0 OR reason IN ('soft-404', 'out-of-scope') OR fate = 'spared')"""
# These keep theirs too. They count so that a notice ends the same way whether or not we can read it.
_UNDER_A_NOTICE = """
    SELECT input FROM known JOIN inputs USING (input)
    WHERE root = :root AND reason = 'error-page' AND reason IS NOT stale_reason"""
_COUNT_HITS = f"""
    SELECT count(*), total(input = :root) FROM (
        {_REMOVED} UNION {_OVERWRITTEN} UNION {_LIKE_THE_NOTICE} UNION {_DIVERTED} UNION {_UNDER_A_NOTICE})"""
_TOUCHED_SOURCES = """
    SELECT root, count(*) FROM known LEFT JOIN inputs USING (input) GROUP BY root
    HAVING total(input IN (SELECT input FROM fates) OR change IS NOT NULL)"""


def mass_changes(db: sqlite3.Connection, named: set[str]) -> list[str]:
    """A sentence for each source that is hit too hard. `named` has the roots of this run's sources."""
    db.create_function("overlap", 2, _overlap, deterministic=True)
    found = []
    for root, total in db.execute(_TOUCHED_SOURCES).fetchall():
        notice = _in_place_of_start(db, root)
        values = {"root": root, "named": root in named, "notice": notice}
        hits, start_is_hit = db.execute(_COUNT_HITS, values).fetchone()
        # A start page is never a duplicate, a soft 404 or unlisted, so nothing above need have caught it.
        if notice is not None and not start_is_hit and hits == total - 1:
            hits = total
        if (hits > _MASS_SHARE * total and hits > _MASS_COUNT) or hits == total >= 2:
            harm = "or show one same text" if root in named else "as it is no longer a source"
            found.append(f"{hits:,} of the {total:,} inputs of {root} would be removed, {harm}")
    return found


def _in_place_of_start(db: sqlite3.Connection, root: str) -> str | None:
    """How the start page now begins ("" if it gave nothing), unless that is much as before."""
    query = """SELECT known.preview, coalesce(inputs.preview, '') FROM known JOIN inputs USING (input)
        WHERE input = ?"""
    row = db.execute(query, (root,)).fetchone()
    return str(row[1]) if row and _overlap(*row) <= _REPLACED else None


def _overlap(first: str, second: str) -> float:
    """How much of the shorter text the other has, by pairs of words."""
    ours, theirs = (set(pairwise(["", *re.findall(r"\w+", text.lower())])) for text in (first, second))
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))
