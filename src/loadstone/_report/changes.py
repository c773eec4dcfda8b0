"""What a sync did to the index, and how it compares with the runs before it."""

from __future__ import annotations

from collections.abc import Sequence

from loadstone._report.facts import Example, Facts, Group
from loadstone._report.markup import Html, tag
from loadstone._report.pieces import badge, moment, place, section, show
from loadstone._store.history import PastRun

_RUNS_SHOWN = 14
_COLUMNS = ("Run", "With text", "Missing", "Failed", "Added", "Updated", "Removed")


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
    heading = (tag("b", f"{group.count:,}"), " ", badge(mark))
    if not group.count:
        return tag("div.card.tile.none", tag("h3", heading))
    more = group.count - len(group.examples)
    return tag(
        "div.card.tile",
        tag("h3", show(heading, mark=mark)),
        tag("ul", (_example(example, is_stale=mark == "stale") for example in group.examples)),
        tag("p", show(f"and {more:,} more", mark=mark)) if more else None,
    )


def _example(example: Example, *, is_stale: bool) -> Html:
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
