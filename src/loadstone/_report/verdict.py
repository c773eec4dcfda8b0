"""The first screen: what is safe, and then whether the run can be trusted."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from loadstone._errors import Outcome
from loadstone._report.markup import Children, Html, moment, place, tag
from loadstone._report.sections import Facts
from loadstone._store.forecast import Due
from loadstone._sync.kept import kept_by, warning_of
from loadstone._wording import count_of

_NAMED = 3


class _Finding(NamedTuple):
    tone: Literal["good", "doubt", "bad"]
    headline: str
    because: str | None = None


class Verdict:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._kept = facts, kept_by(facts.run, facts.ledger)
        self._findings = list(_troubles(facts)) or [_no_trouble(facts)]
        if self._kept:
            self._findings.insert(0, _Finding("doubt", self._kept.headline, self._kept.explanation))
        self.headline = self._findings[0].headline

    def banner(self) -> Html:
        first, *others = self._findings
        due = self._kept.due if self._kept else []
        verdict = tag(
            f"div.verdict.{first.tone}",
            tag("h1", first.headline),
            tag("p", _size(self._facts), " ", first.because),
            map(_due, due[:_NAMED]),
            _folded("Later", list(map(_due, due[_NAMED:]))),
            (tag("p.advice", tag(f"b.badge.{tone}", headline), " ", why) for tone, headline, why in others),
            (tag("p.advice", advice) for advice in self._facts.run.summary.get("advice", ())),
        )
        return tag("header", _masthead(self._facts), verdict)


def _troubles(facts: Facts) -> Iterator[_Finding]:
    """The gravest first."""
    if undelivered := facts.run.summary.get("undelivered"):
        is_shown_below = "sinks" in facts.run.summary
        because = "The next sync sends the rest. The errors are below." if is_shown_below else undelivered
        yield _Finding("bad", "Not delivered: an index is behind the store", because)
    if facts.held:
        advice = "If that is right, run the sync once with --allow-mass-change."
        headline = f"Held back: {count_of(len(facts.held), 'source')} not changed"
        yield _Finding("bad", headline, f"Otherwise {'; '.join(facts.held)}. {advice}")
    if unreached := facts.count(Outcome.FAILED, "not-reached"):
        yield _Finding("bad", f"Stopped early: {count_of(unreached, 'input')} not delivered")
    elif failed := facts.count(Outcome.FAILED):
        yield _Finding("bad", f"Incomplete: {count_of(failed, 'input')} failed")


def _no_trouble(facts: Facts) -> _Finding:
    if not facts.documents:
        return _Finding("bad", "Empty: no input gave a document")
    if doubts := facts.doubts():
        return _Finding("doubt", f"Nothing failed, but take a look: {', '.join(doubts)}")
    return _Finding("good", "Complete: nothing failed")


def _size(facts: Facts) -> str | None:
    if not facts.is_sync:
        inputs = count_of(facts.count(Outcome.LOADED), "input")
        return f"{inputs} gave {count_of(facts.documents, 'document')}."
    if (stored := facts.run.summary.get("documents")) is None:  # a run of 0.1 did not count them
        return None
    return f"The store {'would hold' if facts.is_dry_run else 'holds'} {count_of(stored, 'document')}."


def _due(due: Due) -> Html:
    first, rest = due["inputs"][:_NAMED], due["inputs"][_NAMED:]
    return tag(
        "div.advice.forecast",
        tag("p", warning_of(due), ":"),
        tag("ul", (tag("li", place(name)) for name in first)),
        _folded(f"and {len(rest):,} more", rest and tag("ul", (tag("li.name", name) for name in rest))),
    )


def _folded(summary: str, content: Children) -> Html | None:
    return tag("details", tag("summary", summary), content) if content else None


def _masthead(facts: Facts) -> Html:
    kind = "Dry run" if facts.is_dry_run else "Sync" if facts.is_sync else "Load"
    took = datetime.fromisoformat(facts.run.finished) - datetime.fromisoformat(facts.run.started)
    minutes, seconds = divmod(round(took.total_seconds()), 60)
    duration = f"{minutes:,} min {seconds} s" if minutes else f"{seconds} s" if seconds else "under 1 s"
    ended = moment(facts.run.finished)
    return tag("p.masthead", tag("b", "loadstone"), f" {kind} that ended ", ended, f" and took {duration}")
