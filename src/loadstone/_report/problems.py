"""Failures and doubts, grouped by reason, each with what to do and where it was found."""

from __future__ import annotations

from loadstone._errors import Outcome
from loadstone._report.facts import Example, Facts, Group
from loadstone._report.markup import Content, Html, tag
from loadstone._report.pieces import badge, place, section, show
from loadstone._wording import count_of

_OPEN_AT_FIRST = 3


def problems(facts: Facts) -> Html | None:
    groups = [
        _problem(facts, outcome, reason, is_open=rank < _OPEN_AT_FIRST and outcome != Outcome.SKIPPED)
        for rank, (outcome, reason) in enumerate(facts.problems())
    ]
    if (warned := facts.marked["warned"]).count:
        advice = [example.warnings for example in warned.examples]
        title = tag("span.badge.warned", "warnings")
        groups.append(_group(title, warned, advice, {"mark": "warned"}, is_open=not groups))
    return (
        section("What needs attention", tag("div.card.problems", groups), id="problems") if groups else None
    )


def _problem(facts: Facts, outcome: Outcome, reason: str, *, is_open: bool) -> Html:
    group = facts.with_problem(outcome, reason)
    advice = [example.detail for example in group.examples]
    title = (badge(outcome), " ", tag("code", reason))
    return _group(title, group, advice, {"outcome": outcome, "reason": reason}, is_open=is_open)


def _group(
    title: Content, group: Group, advice: list[str | None], filters: dict[str, str], *, is_open: bool
) -> Html:
    """The first input's advice heads the group. Where the advice differs, each has its own too."""
    examples = (
        _example(example, own if len(set(advice)) > 1 else None)
        for example, own in zip(group.examples, advice, strict=True)
    )
    return tag(
        "details",
        tag(
            "summary", title, " ", tag("b.count", count_of(group.count, "input")), tag("span.fix", advice[0])
        ),
        tag("ul", examples),
        tag("p", show(f"Show all {group.count:,}", **filters)) if group.count > len(group.examples) else None,
        open="" if is_open else None,
    )


def _example(example: Example, advice: str | None) -> Html:
    return tag(
        "li",
        place(example.input),
        tag("small", "found on ", place(example.found_on)) if example.found_on else None,
        tag("small", advice) if advice else None,
    )
