"""What a sync has kept of the inputs that it could not read, and until when, in words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from loadstone._store.forecast import Action, Due
from loadstone._store.history import PastRun
from loadstone._store.ledger import RunLedger
from loadstone._wording import count_of, minute_of

_ACTIONS: dict[Action, str] = {
    "removed": "will remove the documents of {inputs}",
    "replaced": "will replace the documents of {inputs} with what is there now, even if that is nothing",
    "held": "will keep the documents of {inputs} and hold back the source, unless it has --allow-mass-change",
}


class Kept(NamedTuple):
    headline: str
    explanation: str
    due: list[Due]


def kept_by(run: PastRun, ledger: RunLedger) -> Kept | None:
    """None if no input's old documents stand in for what the run found."""
    summary, stale = run.summary, ledger.count_stale()
    if not (stale or summary.get("held")):
        return None
    was, were, are = ["would be"] * 3 if summary.get("dry_run") else ["was", "were", "are"]
    whose = f" of {count_of(stale, 'input')}" if stale else ""
    kept, sentences = f"last good documents{whose} {are} kept", list(_outlook(summary))
    if removed := ledger.marked()["removed"].size:
        headline = f"The {kept}"
        others = count_of(removed, "other input")
        sentences.insert(0, f"Those of {others} {were} removed, as gone, moved or left out.")
    else:
        headline = f"Nothing {was} deleted: the {kept}"
        if summary["removed"]:
            sentences.insert(0, f"Only the old texts of edited inputs {were} replaced.")
    return Kept(headline, " ".join(sentences), summary.get("due", []))


def _outlook(summary: dict[str, Any]) -> Iterator[str]:
    if "due" not in summary:  # a run of 0.1 made no forecast
        return
    going = [key for due in summary["due"] if due["action"] != "held" for key in due["inputs"]]
    if going:
        yield "Of the kept inputs, only those named below will go if a later sync finds the same."
    else:
        yield "A later sync that finds the same will remove none of the kept inputs."
    if summary["prune"] and any(key.startswith(("http://", "https://")) for key in going):
        yield "--prune will also remove any page that is linked only from them."


def warning_of(due: Due, inputs: str = "") -> str:
    action = _ACTIONS[due["action"]].format(inputs=inputs or count_of(len(due["inputs"]), "input"))
    return f"From {minute_of(due['time'])}, a sync that finds the same {action}"
