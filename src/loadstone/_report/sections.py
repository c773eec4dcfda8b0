"""The sections of the page, and the facts about a run that they show."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from loadstone._errors import Outcome, reason_of
from loadstone._model import Entry
from loadstone._report.markup import Children, Html, badge, moment, place, section, show, tag
from loadstone._store.forecast import Due
from loadstone._store.history import PastRun
from loadstone._store.ledger import Group, RunLedger
from loadstone._sync.kept import warning_of
from loadstone._wording import count_of, share_of, visible

# In pixels: the whole stream, the thinnest ribbon, the room that a label needs, and the gap between ribbons.
_STREAM, _THINNEST, _LABEL, _GAP = 130, 2, 52, 12
_REASONS_SHOWN = 4
_MEANINGS = {Outcome.LOADED: "gave documents", Outcome.UNCHANGED: "as at the last sync"}

_MARKS = {"stale": "Their last good documents are kept.", "held": "Their changes were not applied."}
_OPEN_AT_FIRST = 3
_RUNS_SHOWN = 14
_COLUMNS = ("Run", "Read", "Missing", "Failed", "Added", "Updated", "Removed", "In the store")

_BATCH = 1000


class Facts:
    def __init__(self, ledger: RunLedger, run: PastRun) -> None:
        self.ledger, self.run = ledger, run
        self.outcomes = ledger.counts()
        self.reasons = ledger.reasons()
        self.inputs = sum(self.outcomes.values())
        self.documents = ledger.count_documents()
        self.marked = ledger.marked()
        self.omitted = ledger.omitted()
        self.is_sync = "added" in run.summary
        self.is_dry_run = bool(run.summary.get("dry_run"))
        self.held: list[str] = run.summary.get("held", [])
        self.due: list[Due] = run.summary.get("due", [])

    def count(self, outcome: Outcome, reason: str | None = None) -> int:
        return self.reasons.get(outcome, {}).get(reason, 0) if reason else self.outcomes.get(outcome, 0)

    def problems(self) -> list[tuple[Outcome, str]]:
        """What calls for a look, the gravest first."""
        return [
            (outcome, reason)
            for outcome in (Outcome.FAILED, Outcome.MISSING, Outcome.SKIPPED)
            for reason in self.reasons.get(outcome, {})
            if outcome == Outcome.FAILED or reason_of(outcome, reason).doubt
        ]

    def doubts(self) -> list[str]:
        """What may be amiss in a run in which nothing failed."""
        counts = Counter({"stale": self.marked["stale"].size})
        for outcome, reason in self.problems():
            counts[reason_of(outcome, reason).doubt] += self.count(outcome, reason)
        counts["with warnings"] = self.marked["warned"].size
        return [f"{count:,} {what}" for what, count in counts.items() if count]


def picture(facts: Facts) -> Html | None:
    """One stream of inputs that parts into outcomes, each as thick as its share."""
    if not facts.inputs:
        return None
    thickness = {
        outcome: max(_THINNEST, round(_STREAM * count / facts.inputs))
        for outcome, count in facts.outcomes.items()
    }
    heights = {outcome: max(_LABEL, thick + _GAP) for outcome, thick in thickness.items()}
    height = sum(heights.values())
    flow = tag(
        "div.flow.card",
        tag("p.total", tag("b", f"{facts.inputs:,}"), " input met" if facts.inputs == 1 else " inputs met"),
        tag(
            "svg.ribbons",
            _ribbons(thickness, heights),
            height=height,
            viewBox=f"0 0 100 {height}",
            preserveAspectRatio="none",
            aria_hidden="true",
        ),
        tag("ul", (_label(facts, outcome, room) for outcome, room in heights.items())),
    )
    return section("Inputs in, outcomes out", flow, id="outcomes")


def _ribbons(thickness: dict[Outcome, int], heights: dict[Outcome, int]) -> Iterator[Html]:
    left, row = (sum(heights.values()) - sum(thickness.values())) / 2, 0
    for outcome, thick in thickness.items():
        right = row + (heights[outcome] - thick) / 2
        top = f"M0 {left} H8 C54 {left} 46 {right} 92 {right} H100"
        bottom = f"v{thick} H92 C46 {right + thick} 54 {left + thick} 8 {left + thick} H0 Z"
        yield tag(f"path.{outcome}", d=f"{top} {bottom}")
        left, row = left + thick, row + heights[outcome]


def _label(facts: Facts, outcome: Outcome, height: int) -> Html:
    count, reasons = facts.outcomes[outcome], facts.reasons.get(outcome, {})
    why = [f"{number:,} {reason}" for reason, number in islice(reasons.items(), _REASONS_SHOWN)]
    why += [f"{len(reasons) - len(why)} more"] if len(reasons) > len(why) else []
    return tag(
        "li",
        # The page's policy forbids inline styles, so a strut gives the row its ribbon's height.
        tag("svg", width=0, height=height, aria_hidden="true"),
        show(
            tag(
                "span.line",
                tag("b", f"{count:,}"),
                " ",
                badge(outcome),
                " ",
                tag("small", share_of(count, facts.inputs)),
            ),
            tag("small.line", " · ".join(why) or _MEANINGS.get(outcome)),
            outcome=outcome,
        ),
    )


def problems(facts: Facts) -> Html | None:
    groups = [
        _problem(facts, outcome, reason, is_open=rank < _OPEN_AT_FIRST and outcome != Outcome.SKIPPED)
        for rank, (outcome, reason) in enumerate(facts.problems())
    ]
    if (warned := facts.marked["warned"]).size:
        advice = ["\n".join(example.warnings) for example in warned.examples]
        title = tag("span.badge.warned", "warnings")
        groups.append(_group(title, warned, [advice[0], *advice], {"mark": "warned"}, is_open=not groups))
    return (
        section("What needs attention", tag("div.card.problems", groups), id="problems") if groups else None
    )


def _problem(facts: Facts, outcome: Outcome, reason: str, *, is_open: bool) -> Html:
    group = facts.ledger.with_reason(outcome, reason)
    advice = [example.detail for example in group.examples]
    for_all = (group.details > 1 and reason_of(outcome, reason).explanation) or advice[0]
    title = (badge(outcome), " ", tag("code", reason))
    return _group(title, group, [for_all, *advice], {"outcome": outcome, "reason": reason}, is_open=is_open)


def _group(
    title: Children, group: Group, advice: Sequence[str | None], filters: dict[str, str], *, is_open: bool
) -> Html:
    """The first advice heads the group, and the rest is each example's. That is shown where any differs."""
    examples = (
        _example(example, own if len(set(advice)) > 1 else None)
        for example, own in zip(group.examples, advice[1:], strict=True)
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
    marks = ("added", "changed", "removed", *(["held"] if facts.held else []), "stale")
    return section(
        "What would change (nothing was applied)" if facts.is_dry_run else "Since the last run",
        tag("p.note", f"The tiles count inputs. In documents: {tally}."),
        tag(
            "div.tiles",
            (_tile(mark, facts.marked[mark]) for mark in marks),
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
        tag("small", _MARKS[mark]) if mark in _MARKS else None,
        tag("ul", (_changed(example, is_stale=mark == "stale") for example in group.examples)),
        tag("p", show(f"and {more:,} more", mark=mark)) if more else None,
    )


def _changed(example: Entry, *, is_stale: bool) -> Html:
    since = example.stale_since if is_stale else None
    return tag("li", place(example.input), tag("small", "since ", moment(since)) if since else None)


def _history(runs: Sequence[PastRun]) -> Html:
    kinds = tag("tr", tag("td"), tag("th", "Inputs", colspan=3), tag("th", "Documents", colspan=4))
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
        tag("th", moment(run.finished), (" ", badge("held")) if run.summary["held"] else None, scope="row"),
        map(_number, (*inputs, *documents)),
        _number(run.summary["documents"]) if "documents" in run.summary else tag("td"),
    )


def _number(count: int) -> Html:
    return tag("td" if count else "td.zero", f"{count:,}")


def table(facts: Facts) -> Html:
    """The page's script fills it from the ledger, which is embedded as JSON."""
    marks = [mark for mark, group in facts.marked.items() if group.size] + ["due"] * bool(facts.due)
    reasons = sorted({reason for counts in facts.reasons.values() for reason in counts})
    search = Html('<input type="search" name="search" placeholder="A name, a phrase or an error">')
    filters = tag(
        "form.filters",
        tag("label", "Search", search),
        _choice("Outcome", "outcome", facts.outcomes),
        _choice("Reason", "reason", reasons),
        _choice("Mark", "mark", marks),
        _choice("Left out", "kind", facts.omitted) if facts.omitted else None,
        tag("button", "Clear", type="reset"),
        role="search",
        autocomplete="off",
    )
    pager = tag(
        "div.pager",
        tag("span", role="status"),
        tag("button", "Previous", data_step=-1),
        tag("button", "Next", data_step=1),
    )
    head = tag(
        "tr", (tag("th", name, scope="col") for name in ("Outcome", "Input and its text", "Documents"))
    )
    rows = tag("table", tag("thead", head), tag("tbody"))
    body = tag("div.scripted", filters, pager, tag("div.card.inputs", rows))
    return section("Every input", tag("noscript", "This table needs JavaScript."), body, id="inputs")


def _choice(label: str, name: str, values: Iterable[str]) -> Html:
    options = (tag("option", value, value=value) for value in values)
    return tag("label", label, tag("select", tag("option", "any", value=""), options, name=name))


def ledger_json(facts: Facts) -> Iterator[str]:
    """In pieces. Values that repeat from row to row stand once, in `shared`, and rows hold their places."""
    shared: dict[str | None, int] = {None: 0}
    warnings = {key: warning_of(due, "this input") for due in facts.due for key in due["inputs"]}
    rows, separator = facts.ledger.rows(), ""
    yield '{"rows":['
    while batch := list(islice(rows, _BATCH)):
        packed = [
            [
                visible(name),
                visible(preview or ""),
                documents,
                words,
                *(shared.setdefault(value, len(shared)) for value in (*rest, warnings.get(name))),
            ]
            for name, preview, documents, words, *rest in batch
        ]
        yield separator + _embedded(packed)[1:-1]
        separator = ","
    yield f'],"shared":{_embedded([value and visible(value) for value in shared])}}}'


def _embedded(value: object) -> str:
    """With no "<", nothing in it can end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
