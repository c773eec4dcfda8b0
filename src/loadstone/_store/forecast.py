"""What later runs will do with the inputs that are in doubt, if they find the same as this one."""

import sqlite3
from collections import defaultdict
from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import Literal, TypeAlias, TypedDict

from loadstone._store import brake
from loadstone._store.edits import Edits
from loadstone._store.evidence import REFUSED_SECONDS, Fate
from loadstone._tokens import masked_in_message

# "held" is a removal that the brake will stop.
Action: TypeAlias = Literal["removed", "replaced", "held"]

# A store of the first format may know a URL by a token, which the ledger masks.
_IN_DOUBT = """
    SELECT CAST(doubted_at + iif(fate = 'refused', ?, coalesce(
            (SELECT grace FROM roots WHERE roots.root = known.root ORDER BY source DESC), 0)) AS INTEGER),
        input, root, fate, EXISTS (SELECT 1 FROM inputs WHERE inputs.input = known.input)
    FROM fates CROSS JOIN known USING (input) WHERE fate IN ('absent', 'refused', 'collapsed')
    ORDER BY 1, 2"""


class Due(TypedDict):
    action: Action
    # A run at this time or later does it.
    time: str
    inputs: list[str]


def forecast(db: sqlite3.Connection) -> list[Due]:
    """Once the run has been applied. Each time's removals are tried on the brake, and then undone."""
    if not (in_doubt := db.execute(_IN_DOUBT, (REFUSED_SECONDS,)).fetchall()):
        return []
    found: defaultdict[tuple[Action, int], list[str]] = defaultdict(list)
    held = _held(db)
    db.execute("SAVEPOINT forecast")
    for time, rows in groupby(in_doubt, itemgetter(0)):
        due = list(rows)
        held |= _try_out(db, [(key, fate) for _, key, _, fate, _ in due])
        for _, key, root, fate, is_in_ledger in due:
            action: Action = "held" if root in held else "replaced" if fate == Fate.COLLAPSED else "removed"
            found[action, time].append(key if is_in_ledger else masked_in_message(key))
    db.execute("ROLLBACK TO forecast")
    db.execute("RELEASE forecast")
    return [
        Due(action=action, time=datetime.fromtimestamp(time, UTC).isoformat(), inputs=inputs)
        for (action, time), inputs in found.items()
    ]


def _try_out(db: sqlite3.Connection, due: list[tuple[str, Fate]]) -> set[str]:
    """Act as the run that believes these doubts, and give the sources that it holds back."""
    db.executemany("DELETE FROM fates WHERE input = ? AND ? = 'collapsed'", due)
    db.executemany("UPDATE fates SET fate = 'gone' WHERE input = ?", (row[:1] for row in due))
    brake.mass_changes(db, Edits(db))
    db.execute("DELETE FROM known WHERE input IN gone AND root NOT IN held_roots")
    return _held(db)


def _held(db: sqlite3.Connection) -> set[str]:
    return {root for (root,) in db.execute("SELECT root FROM held")}
