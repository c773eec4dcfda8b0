"""What later runs will do with the inputs that are in doubt, if they find the same as this one."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeAlias, TypedDict

from loadstone._store import brake
from loadstone._store.edits import Edits
from loadstone._store.evidence import REFUSED_SECONDS
from loadstone._tokens import masked_in_message

# "held" is a removal that the brake will stop.
Action: TypeAlias = Literal["removed", "replaced", "held"]

# While a source is held, its removals and collapses count as unseen. They go ahead once the brake lifts.
_UNHOLD = """
    UPDATE fates SET fate = coalesce((
        SELECT iif(change = 'held', 'gone', 'collapsed') FROM inputs JOIN known USING (input)
        WHERE input = fates.input AND root IN held_roots AND (change = 'held'
            OR reason = 'collapsed' AND input NOT IN (SELECT input FROM doubted WHERE shows_a_notice))
    ), fate)"""
_PENDING = """
    SELECT iif(doubt = fate, CAST(doubted_at + grace AS INTEGER), 0), grace, input, root, fate = 'collapsed',
        EXISTS (SELECT 1 FROM inputs WHERE inputs.input = pending.input)
    FROM (
        SELECT *, iif(fate = 'refused', ?, coalesce(
            (SELECT grace FROM roots WHERE roots.root = known.root ORDER BY source DESC), 0)) AS grace
        FROM fates CROSS JOIN known USING (input) WHERE fate NOT IN ('unseen', 'spared')
    ) AS pending"""


class Due(TypedDict):
    action: Action
    # No run does it sooner.
    time: str
    inputs: list[str]


class _Pending(NamedTuple):
    # When its doubt will have lasted, or 0 if it waits for the brake alone.
    time: int
    grace: float
    input: str
    root: str
    is_collapse: bool
    # A store of the first format may know a URL by a token, which the ledger masks.
    is_in_ledger: bool


def forecast(db: sqlite3.Connection) -> list[Due]:
    """Once the run has been applied. The later runs are tried out, and then undone."""
    found: defaultdict[tuple[Action, int], list[str]] = defaultdict(list)
    db.execute("SAVEPOINT forecast")
    db.execute(_UNHOLD)
    pending = list(map(_Pending._make, db.execute(_PENDING, (REFUSED_SECONDS,))))
    for action, time, each in _outcomes(db, pending):
        found[action, time].append(each.input if each.is_in_ledger else masked_in_message(each.input))
    db.execute("ROLLBACK TO forecast")
    db.execute("RELEASE forecast")
    return [
        Due(action=action, time=datetime.fromtimestamp(time, UTC).isoformat(), inputs=inputs)
        for (action, time), inputs in found.items()
    ]


def _outcomes(db: sqlite3.Connection, pending: list[_Pending]) -> Iterator[tuple[Action, int, _Pending]]:
    by_time = defaultdict(list)
    for each in pending:
        by_time[each.time].append(each)
    held, waiting = _held(db), by_time.pop(0, [])
    while by_time:
        due = by_time.pop(time := min(by_time))
        # Only a collapse that is believed at last takes weight off the brake.
        held = held - {each.root for each in due if each.is_collapse} | _try_out(db, due)
        for each in (each for each in waiting + due if each.root not in held):
            if each.is_collapse and not each.time:  # its grace period begins only now
                by_time[later := time + int(each.grace)].append(each._replace(time=later))
            else:
                yield "replaced" if each.is_collapse else "removed", time, each
        waiting = [each for each in waiting + due if each.root in held]
    yield from (("held", each.time, each) for each in waiting if each.time)


def _try_out(db: sqlite3.Connection, due: list[_Pending]) -> set[str]:
    """Act as the run that believes these doubts, and give the sources that it holds back."""
    db.executemany("DELETE FROM fates WHERE input = ?", ((each.input,) for each in due if each.is_collapse))
    db.executemany("UPDATE fates SET fate = 'gone' WHERE input = ?", ((each.input,) for each in due))
    brake.mass_changes(db, Edits(db))
    db.execute("DELETE FROM known WHERE input IN gone AND root NOT IN held_roots")
    return _held(db)


def _held(db: sqlite3.Connection) -> set[str]:
    return {root for (root,) in db.execute("SELECT root FROM held")}
