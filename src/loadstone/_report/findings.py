"""The sections on what needs attention, and on what a sync did to the index."""

from __future__ import annotations

from collections.abc import Sequence

from loadstone._errors import Outcome
from loadstone._model import Entry
from loadstone._report.facts import Facts
from loadstone._report.markup import Children, Html, badge, moment, place, section, show, tag
from loadstone._store.history import PastRun
from loadstone._store.ledger import Group
from loadstone._wording import count_of

_OPEN_AT_FIRST = 3
_RUNS_SHOWN = 14
_COLUMNS = ("Run", "With text", "Missing", "Failed", "Added", "Updated", "Removed")


def problems(facts: Facts) -> Html | None:
    groups = [
        _problem(facts, outcome, reason, is_open=rank < _OPEN_AT_FIRST and outcome != Outcome.SKIPPED)
        for rank, (outcome, reason) in enumerate(facts.problems())
    ]
    if (warned := facts.marked["warned"]).size:
        advice = ["\n".join(example.warnings) for example in warned.examples]
        title = tag("span.badge.warned", "warnings")
        groups.append(_group(title, warned, advice, {"mark": "warned"}, is_open=not groups))
    return (
        section("What needs attention", tag("div.card.problems", groups), id="problems") if groups else None
    )


def _problem(facts: Facts, outcome: Outcome, reason: str, *, is_open: bool) -> Html:
    group = facts.ledger.with_reason(outcome, reason)
    advice = [example.detail for example in group.examples]
    title = (badge(outcome), " ", tag("code", reason))
    return _group(title, group, advice, {"outcome": outcome, "reason": reason}, is_open=is_open)


def _group(
    title: Children, group: Group, advice: Sequence[str | None], filters: dict[str, str], *, is_open: bool
) -> Html:
    """The first input's advice heads the group. Where the advice differs, each has its own too."""
    examples = (
        _example(example, own if len(set(advice)) > 1 else None)
        for example, own in zip(group.examples, advice, strict=True)
    )
    return tag(
        "details",
        tag("summary", title, " ", tag("b.count", count_of(group.size, "input")), tag("span.fix", advice[0])),
        tag("ul", examples),
        tag("p", show(f"Show all {group.size:,}", **filters)) if group.size > len(group.examples) else None,
        open="" if is_open else None,
    )


def _example(example: Entry, advice: str | None) -> Html:
    return tag(
        "li",
        place(example.input),
        tag("small", "found on ", place(example.found_on)) if example.found_on else None,
        tag("small", advice) if advice else None,
    )


def changes(facts: Facts, earlier: Sequence[PastRun]) -> Html | None:
    if not facts.is_sync:
        return None
    summary = facts.run.summary
    tally = f"{summary['added']:,} added, {summary['updated']:,} updated, {summary['removed']:,} removed"
    applied = not (facts.held or facts.is_dry_run)
    return section(
        "Since the last run" if applied else "What would change (nothing was applied)",
        tag("p.note", f"The tiles count inputs. In documents: {tally}."),
        tag(
            "div.tiles",
            (_tile(mark, facts.marked[mark]) for mark in ("added", "changed", "removed", "stale")),
        ),
        _history([facts.run, *earlier][:_RUNS_SHOWN]) if earlier else None,
        id="changes",
    )


def _tile(mark: str, group: Group) -> Html:
    heading = (tag("b", f"{group.size:,}"), " ", badge(mark))
    if not group.size:
        return tag("div.card.tile.none", tag("h3", heading))
    more = group.size - len(group.examples)
    return tag(
        "div.card.tile",
        tag("h3", show(heading, mark=mark)),
        tag("ul", (_changed(example, is_stale=mark == "stale") for example in group.examples)),
        tag("p", show(f"and {more:,} more", mark=mark)) if more else None,
    )


def _changed(example: Entry, *, is_stale: bool) -> Html:
    since = example.stale_since if is_stale else None
    return tag("li", place(example.input), tag("small", "since ", moment(since)) if since else None)


def _history(runs: Sequence[PastRun]) -> Html:
    kinds = tag("tr", tag("td"), tag("th", "Inputs", colspan=3), tag("th", "Documents", colspan=3))
    names = tag("tr", (tag("th", name, scope="col") for name in _COLUMNS))
    table = tag("table", tag("thead", kinds, names), tag("tbody", map(_run, runs)))
    return tag("div.card.history", table, tabindex=0, role="region", aria_label="Recent runs")


def _run(run: PastRun) -> Html:
    outcomes = run.summary["outcomes"]
    with_text = outcomes.get("loaded", 0) + outcomes.get("unchanged", 0)
    inputs = (with_text, outcomes.get("missing", 0), outcomes.get("failed", 0))
    documents = (run.summary[name] for name in ("added", "updated", "removed"))
    return tag(
        "tr",
        tag("th", moment(run.finished), scope="row"),
        map(_number, inputs),
        tag("td", badge("held"), colspan=3) if run.summary["held"] else map(_number, documents),
    )


def _number(count: int) -> Html:
    return tag("td" if count else "td.zero", f"{count:,}")
