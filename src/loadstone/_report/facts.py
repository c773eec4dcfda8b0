"""What the page says about a run, and first of all whether it can be trusted."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from loadstone._errors import Outcome, reason_of
from loadstone._store.history import PastRun
from loadstone._store.ledger import RunLedger
from loadstone._wording import count_of


class Facts:
    def __init__(self, ledger: RunLedger, run: PastRun) -> None:
        self.ledger, self.run = ledger, run
        self.outcomes = ledger.counts()
        self.reasons = ledger.reasons()
        self.inputs = sum(self.outcomes.values())
        self.documents = ledger.count_documents()
        self.marked = ledger.marked()
        self.is_sync = "added" in run.summary
        self.is_dry_run = bool(run.summary.get("dry_run"))
        self.held: list[str] = run.summary.get("held", [])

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


@dataclass(frozen=True)
class Verdict:
    tone: Literal["good", "doubt", "bad"]
    headline: str
    because: str


def verdict_on(facts: Facts) -> Verdict:
    if facts.held:
        advice = "If that is right, run the sync once with --allow-mass-change."
        return Verdict("bad", "Held back: the index was not changed", f"{'; '.join(facts.held)}. {advice}")
    with_text = facts.count(Outcome.LOADED) + facts.count(Outcome.UNCHANGED)
    gave = f"{count_of(with_text, 'input')} gave {count_of(facts.documents, 'document')}."
    if stale := facts.marked["stale"].size:
        gave += f" The index keeps an older version of {count_of(stale, 'input')}."
    if unreached := facts.count(Outcome.FAILED, "not-reached"):
        return Verdict("bad", f"Stopped early: {count_of(unreached, 'input')} not delivered", gave)
    if failed := facts.count(Outcome.FAILED):
        return Verdict("bad", f"Incomplete: {count_of(failed, 'input')} failed", gave)
    if not facts.documents:
        return Verdict("bad", "Empty: no input gave a document", gave)
    if doubts := facts.doubts():
        return Verdict("doubt", f"Nothing failed, but take a look: {', '.join(doubts)}", gave)
    return Verdict("good", "Complete: nothing failed", gave)
