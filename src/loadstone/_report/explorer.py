"""The tree and the table. The page's scripts fill them from the ledger, which is embedded as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import islice

from loadstone._report.facts import Facts
from loadstone._report.markup import Html, badge, section, tag
from loadstone._wording import visible

_BATCH = 1000


def tree(facts: Facts) -> Html:
    return section(
        "Where the inputs lie",
        tag("p.note.legend", map(badge, facts.outcomes)),
        tag("div.card.tree", tag("noscript", "The tree and the table need JavaScript.")),
        id="tree",
    )


def table(facts: Facts) -> Html:
    reasons = sorted({reason for counts in facts.reasons.values() for reason in counts})
    search = Html('<input type="search" name="search" placeholder="A name, a phrase or an error">')
    filters = tag(
        "form.filters",
        tag("label", "Search", search),
        _choice("Outcome", "outcome", facts.outcomes),
        _choice("Reason", "reason", reasons),
        _choice("Mark", "mark", (mark for mark, group in facts.marked.items() if group.size)),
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
    return section("Every input", filters, pager, tag("div.card.inputs", rows), id="inputs")


def _choice(label: str, name: str, values: Iterable[str]) -> Html:
    options = (tag("option", value, value=value) for value in values)
    return tag("label", label, tag("select", tag("option", "any", value=""), options, name=name))


def ledger_json(facts: Facts) -> Iterator[str]:
    """In pieces. Values that repeat from row to row stand once, in `shared`, and rows hold their places."""
    shared: dict[str | None, int] = {None: 0}
    rows, separator = facts.ledger.rows(), ""
    yield '{"rows":['
    while batch := list(islice(rows, _BATCH)):
        packed = [
            [
                visible(name),
                visible(preview or ""),
                documents,
                *(shared.setdefault(value, len(shared)) for value in rest),
            ]
            for name, preview, documents, *rest in batch
        ]
        yield separator + _embedded(packed)[1:-1]
        separator = ","
    yield f'],"shared":{_embedded([value and visible(value) for value in shared])}}}'


def _embedded(value: object) -> str:
    """With no "<", nothing in it can end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
