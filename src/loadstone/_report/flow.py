"""The picture: one stream of inputs that parts into outcomes, each as thick as its share."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from loadstone._errors import Outcome
from loadstone._report.facts import Facts
from loadstone._report.markup import Html, badge, section, show, tag

# In pixels: the whole stream, the thinnest ribbon, the room that a label needs, and the gap between ribbons.
_STREAM, _THINNEST, _LABEL, _GAP = 130, 2, 52, 12
_REASONS_SHOWN = 4
_MEANINGS = {Outcome.LOADED: "gave documents", Outcome.UNCHANGED: "as at the last sync"}


def picture(facts: Facts) -> Html | None:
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
                tag("small", _share(count, facts.inputs)),
            ),
            tag("small.line", " · ".join(why) or _MEANINGS.get(outcome)),
            outcome=outcome,
        ),
    )


def _share(count: int, total: int) -> str:
    """Rounding never makes a few into none, or most into all."""
    percent = round(100 * count / total)
    return "<1%" if not percent else ">99%" if percent == 100 and count < total else f"{percent}%"
