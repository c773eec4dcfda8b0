"""The tree of sites and folders, as nested lists. A script makes those fold, and answer to the arrow keys."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from loadstone._report.markup import Children, Html, badge, section, show, tag
from loadstone._report.sections import Facts
from loadstone._wording import visible

_GRAVEST_FIRST = ("failed", "missing", "loaded", "unchanged", "duplicate", "skipped")
# What does not fit is left to the table.
_MOST_ROWS, _MOST_IN_FOLDER, _DEEPEST = 2000, 200, 20
# A URL's origin is one part of its name, and its query is not cut.
_ORIGIN = re.compile(r"https?://[^/]*/?")
_IN_URL, _IN_PATH = re.compile(r"[^/?]*/"), re.compile(r"[^/\\]*[/\\]")


class _Leaf(NamedTuple):
    input: str
    # Its place in the ledger that the page embeds.
    row: int
    outcome: str
    reason: str | None
    is_stale: bool


@dataclass
class _Branch:
    name: str
    # What the names of its leaves begin with.
    prefix: str
    leaves: list[_Leaf]
    shown: list["_Branch"] = field(default_factory=list)


def tree(facts: Facts) -> Html | None:
    inside, outside = _Branch("", "", []), _Branch("Links out of scope", "", [])
    for row, (key, _, _, _, outcome, reason, _, _, stale_since, *_) in enumerate(facts.ledger.rows()):
        # A site links to many others, which would bury it.
        branch = outside if reason == "out-of-scope" else inside
        branch.leaves.append(_Leaf(key, row, outcome, reason, bool(stale_since)))
    _grow(inside, _MOST_ROWS)
    _grow(outside, _MOST_IN_FOLDER)
    items = [*_items(inside, {}), *([_folder(outside, {"reason": "out-of-scope"})] if outside.leaves else [])]
    if not items:
        return None
    keys = tag("span.scripted", "Arrow keys move and fold; Enter shows an input.")
    return section(
        "Where the inputs lie",
        tag("p.note.legend", map(badge, facts.outcomes), keys),
        tag("ul.card.tree", items, aria_label="Sites and folders"),
        id="tree",
    )


def _grow(root: _Branch, room: int) -> None:
    """Level by level, so that no large folder takes the room of the others."""
    waiting = deque([(root, 1)])
    while waiting and room:
        branch, depth = waiting.popleft()
        branch.shown = sorted(_branches_of(branch), key=_rank)[: min(room, _MOST_IN_FOLDER)]
        room -= len(branch.shown)
        waiting += [(each, depth + 1) for each in branch.shown if each.leaves[1:] and depth < _DEEPEST]


def _branches_of(parent: _Branch) -> Iterator[_Branch]:
    start, groups = len(parent.prefix), defaultdict(list)
    for leaf in parent.leaves:
        groups[leaf.input[: _end_of_part(leaf.input, start) or None]].append(leaf)
    for leaves in groups.values():
        first, last, end = min(leaves).input, max(leaves).input, start
        # A folder that holds only one other is joined with it.
        while (further := _end_of_part(first, end)) and last.startswith(first[:further]):
            end = further
        prefix = first[:end] if leaves[1:] else first
        yield _Branch(prefix[start:] or "(its own page)", prefix, leaves)


def _end_of_part(name: str, start: int) -> int:
    """Of the folder's name that begins at `start`, or 0 if none does."""
    pattern = (_IN_URL if start else _ORIGIN) if _ORIGIN.match(name) else _IN_PATH
    return found.end() if (found := pattern.match(name, start)) else 0


def _rank(branch: _Branch) -> tuple[object, ...]:
    """What went wrong comes first, then folders, and page9 before page10."""
    outcomes = {leaf.outcome for leaf in branch.leaves}
    name = re.sub(r"\d+", lambda number: number[0].zfill(20), branch.prefix.casefold())
    return "failed" not in outcomes, "missing" not in outcomes, len(branch.leaves) == 1, name


def _items(branch: _Branch, filters: dict[str, str]) -> Iterator[Html]:
    for each in branch.shown:
        yield _folder(each, filters) if each.leaves[1:] else _leaf(each.name, each.leaves[0])
    if more := len(branch.leaves) - sum(len(each.leaves) for each in branch.shown):
        link = show(f"{more:,} more in the table", search=visible(branch.prefix), **filters)
        yield tag("li", tag("div.row", link))


def _leaf(name: str, leaf: _Leaf) -> Html:
    notes = (
        tag("small", "last good kept") if leaf.is_stale else None,
        leaf.reason and tag("code", leaf.reason),
    )
    return tag("li", tag("div.row", tag("span.name", name), notes, badge(leaf.outcome)), data_row=leaf.row)


def _folder(branch: _Branch, filters: dict[str, str]) -> Html:
    found = Counter(leaf.outcome for leaf in branch.leaves)
    counts = {outcome: found[outcome] for outcome in _GRAVEST_FIRST if outcome in found}
    tally = (
        tag(f"span.badge.{outcome}", f"{count:,}", tag("span.spoken", f" {outcome}"), title=outcome)
        for outcome, count in counts.items()
    )
    row = tag("div.row", tag("b.name", branch.name), tag("span.tally", tally), _bar(counts))
    return tag("li", row, tag("ul", _items(branch, filters)))


def _bar(counts: dict[str, int]) -> Html:
    """Each outcome is drawn over the milder ones, so the gravest shows however few it has."""
    whole = left = sum(counts.values())
    shares: list[Children] = []
    for outcome, count in reversed(counts.items()):
        shares.append(tag(f"rect.{outcome}", width=f"{max(left / whole, 0.03):.0%}", height="100%"))
        left -= count
    return tag("svg.bar", shares, aria_hidden="true")
