"""The first thing on the page: can this run be trusted?"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from loadstone._errors import Outcome
from loadstone._report.facts import Facts
from loadstone._report.markup import Html, tag
from loadstone._report.pieces import moment
from loadstone._wording import count_of


@dataclass(frozen=True)
class Verdict:
    tone: Literal["good", "doubt", "bad"]
    headline: str
    because: str


def judge(facts: Facts) -> Verdict:
    if facts.held:
        advice = "If that is right, run the sync once with --allow-mass-change."
        return Verdict("bad", "Held back: the index was not changed", f"{'; '.join(facts.held)}. {advice}")
    with_text = facts.count(Outcome.LOADED) + facts.count(Outcome.UNCHANGED)
    gave = f"{count_of(with_text, 'input')} gave {count_of(facts.documents, 'document')}."
    if stale := facts.marked["stale"].count:
        gave += f" The index keeps an older version of {count_of(stale, 'input')}."
    if unreached := facts.count(Outcome.FAILED, "not-reached"):
        return Verdict("bad", f"Stopped early: {count_of(unreached, 'input')} not delivered", gave)
    if failed := facts.count(Outcome.FAILED):
        return Verdict("bad", f"Incomplete: {count_of(failed, 'input')} failed", gave)
    if not facts.documents:
        return Verdict("bad", "Empty: no input gave a document", gave)
    if doubts := _doubts(facts):
        return Verdict("doubt", f"Nothing failed, but take a look: {', '.join(doubts)}", gave)
    return Verdict("good", "Complete: nothing failed", gave)


def _doubts(facts: Facts) -> list[str]:
    counts = {
        "stale": facts.marked["stale"].count,
        "missing": facts.count(Outcome.MISSING) - facts.count(Outcome.MISSING, "deleted"),
        "empty": facts.count(Outcome.SKIPPED, "empty"),
        "cut off": facts.count(Outcome.SKIPPED, "limit") + facts.count(Outcome.SKIPPED, "trap"),
        "with warnings": facts.marked["warned"].count,
    }
    return [f"{count:,} {what}" for what, count in counts.items() if count]


def banner(verdict: Verdict, facts: Facts) -> Html:
    kind = "Dry run" if facts.is_dry_run else "Sync" if facts.is_sync else "Load"
    took = datetime.fromisoformat(facts.run.finished) - datetime.fromisoformat(facts.run.started)
    minutes, seconds = divmod(round(took.total_seconds()), 60)
    duration = f"{minutes:,} min {seconds} s" if minutes else f"{seconds} s" if seconds else "under 1 s"
    return tag(
        "header",
        tag(
            "p.masthead",
            tag("b", "loadstone"),
            f" {kind} that ended ",
            moment(facts.run.finished),
            f" and took {duration}",
        ),
        tag(
            f"div.verdict.{verdict.tone}",
            tag("h1", verdict.headline),
            tag("p", verdict.because),
            (tag("p.advice", advice) for advice in facts.run.summary.get("advice", ())),
        ),
    )
