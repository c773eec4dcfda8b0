"""What was left out of a run's inputs: the totals by kind, and the inputs that lost most."""

import heapq
import statistics
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from loadstone._omissions import PICTURES, describe, meaning_of, words_in
from loadstone._report.markup import Children, Html, place, section, show, tag
from loadstone._report.sections import Facts
from loadstone._store.ledger import Loss, RunLedger
from loadstone._wording import count_of, share_of

_SHOWN = 10
_NOTABLE_SHARE = 0.1
# Their text is in the documents all the same, once.
_COPIES = ("boilerplate", "repeated")


def left_out(facts: Facts) -> Html | None:
    if not facts.omitted:
        return None
    inputs = kept = 0
    for loss in facts.ledger.losses():
        inputs, kept = inputs + 1, kept + loss.kept
    note = f"The words of the {count_of(inputs, 'input')} that lost any. "
    return section(
        "What was left out",
        tag("p.note", note, tag("code", "loadstone inspect INPUT"), " shows one input's text."),
        totals(facts.omitted, kept, lambda kind: show(kind, kind=kind)),
        _lost_most(facts.ledger),
        id="omitted",
    )


def totals(
    omitted: Mapping[str, int], kept: int, label: Callable[[str], Children], first: Children = "kept"
) -> Html:
    """The words that were kept, and those of each kind, each against them all. `first` labels the kept."""
    whole = kept + words_in(omitted)
    rows = (
        tag("li.omitted", tag("b", label(kind)), tag("small", meaning_of(kind)), _amount(count, whole, kind))
        for kind, count in omitted.items()
    )
    top = tag("li.kept", tag("b", first), tag("small", "The text of the documents."), _amount(kept, whole))
    return tag("ul.card.amounts.kinds", top, rows)


def _amount(count: int, whole: int, kind: str = "") -> Children:
    if kind == PICTURES:
        return tag("span.number", count_of(count, "picture"))
    bar = tag("svg", tag("rect", width=f"{count / (whole or 1):.2%}", height="100%"), aria_hidden="true")
    return tag("span.number", count_of(count, "word")), tag("span.number", share_of(count, whole)), bar


def _lost_most(ledger: RunLedger) -> Children:
    ranked = heapq.nlargest(_SHOWN, _notable(ledger), key=lambda each: each[0])
    if not ranked:
        return None
    items = (
        tag(
            "li.omitted",
            tag(
                "div",
                place(loss.input),
                tag("small", f"Kept {loss.kept:,}; left out {describe(loss.omitted)}"),
            ),
            _amount(lost, lost + loss.kept),
        )
        for lost, loss in ranked
    )
    note = "Not counting their site's usual page-chrome or copies of kept text, these lost a tenth or more."
    return tag("h3", "Inputs that lost most"), tag("p.note", note), tag("ul.card.amounts.losses", items)


def _notable(ledger: RunLedger) -> Iterator[tuple[int, Loss]]:
    """Every page has its site's menus, so only the chrome beyond the median page's counts as lost."""
    usual = {
        lane: statistics.median_high(loss.omitted.get("page-chrome", 0) for loss in losses)
        for lane, losses in groupby(ledger.losses(), lambda loss: loss.lane)
    }
    for loss in ledger.losses():
        menus = min(usual[loss.lane], loss.omitted.get("page-chrome", 0))
        lost = words_in(loss.omitted) - menus - sum(loss.omitted.get(kind, 0) for kind in _COPIES)
        if lost and lost >= _NOTABLE_SHARE * (lost + loss.kept):
            yield lost, loss
