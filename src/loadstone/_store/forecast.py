"""What later runs will do with the inputs that are in doubt, if they find the same as this one."""

import heapq
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeAlias, TypedDict

from loadstone._store import brake
from loadstone._store.edits import Edits
from loadstone._store.evidence import REFUSED_SECONDS, Fate, fates_of
from loadstone._store.standings import Standings
from loadstone._tokens import masked_in_message

# "held" is a removal that the brake will stop.
Action: TypeAlias = Literal["removed", "replaced", "held"]

# Each costs a pass over the store. What comes due at other times, in smaller numbers, is taken to go ahead.
_MOST_WEIGHED = 4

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


def forecast(db: sqlite3.Connection, standings: Standings) -> list[Due]:
    """Once the run has been applied. The later runs are tried out, and then undone."""
    found: defaultdict[tuple[Action, int], list[str]] = defaultdict(list)
    db.execute("SAVEPOINT forecast")
    db.execute(_UNHOLD)
    db.execute("UPDATE inputs SET change = NULL WHERE change = 'changed'")  # it is no news to them
    for action, time, each in _outcomes(db, standings):
        found[action, time].append(each.input if each.is_in_ledger else masked_in_message(each.input))
    db.execute("ROLLBACK TO forecast")
    db.execute("RELEASE forecast")
    return [
        Due(action=action, time=datetime.fromtimestamp(time, UTC).isoformat(), inputs=inputs)
        for (action, time), inputs in found.items()
    ]


def _outcomes(db: sqlite3.Connection, standings: Standings) -> Iterator[tuple[Action, int, _Pending]]:
    by_time, waiting = defaultdict[int, list[_Pending]](list), defaultdict[str, list[_Pending]](list)
    for each in _pending(db):
        (by_time[each.time] if each.time else waiting[each.root]).append(each)
    held = _held(db)
    largest = heapq.nlargest(_MOST_WEIGHED, by_time, key=lambda time: len(by_time[time]))
    unweighed = by_time.keys() - largest
    while by_time:
        due = by_time.pop(time := min(by_time))
        believed = {each.root for each in due if each.is_collapse}
        # Only a collapse that is believed at last takes weight off the brake.
        with_brake = time not in unweighed or not held.isdisjoint(believed)
        held = held - believed | _try_out(db, due, with_brake=with_brake)
        # A source that gives no text proves nothing, but now it gives some.
        for each in _newly_doubted(db, standings, time) if standings.count_as_up(believed) else ():
            by_time[each.time].append(each)
        for each in due:
            waiting[each.root].append(each)
        for each in (each for root in sorted(waiting.keys() - held) for each in waiting.pop(root)):
            if each.is_collapse and not each.time:  # its grace period begins only now
                by_time[later := time + int(each.grace)].append(each._replace(time=later))
            else:
                yield "replaced" if each.is_collapse else "removed", time, each
    yield from (("held", each.time, each) for kept in waiting.values() for each in kept if each.time)


def _pending(db: sqlite3.Connection) -> Iterator[_Pending]:
    return map(_Pending._make, db.execute(_PENDING, (REFUSED_SECONDS,)))


def _newly_doubted(db: sqlite3.Connection, standings: Standings, now: int) -> list[_Pending]:
    query = "UPDATE fates SET fate = ? WHERE input = ? AND fate = 'unseen'"
    changed = {
        key: fate
        for key, fate in list(fates_of(db, standings.of))
        if fate in (Fate.GONE, Fate.ABSENT, Fate.REFUSED) and db.execute(query, (fate, key)).rowcount
    }
    return [
        each._replace(time=now if fate is Fate.GONE else max(now, each.time or now + int(each.grace)))
        for each in _pending(db)
        if (fate := changed.get(each.input))
    ]


def _try_out(db: sqlite3.Connection, due: list[_Pending], *, with_brake: bool) -> set[str]:
    """Act as the run that believes these doubts, and give the sources that it holds back."""
    keys, collapses = [(each.input,) for each in due], [(each.input,) for each in due if each.is_collapse]
    db.executemany("DELETE FROM fates WHERE input = ?", collapses)
    db.executemany("UPDATE fates SET fate = 'gone' WHERE input = ?", keys)
    if with_brake:
        brake.mass_changes(db, Edits(db))
    db.executemany("UPDATE inputs SET reason = NULL WHERE input = ?", collapses)
    db.execute("DELETE FROM known WHERE input IN gone AND root NOT IN held_roots")
    return _held(db) if with_brake else set()


def _held(db: sqlite3.Connection) -> set[str]:
    return {root for (root,) in db.execute("SELECT root FROM held")}
