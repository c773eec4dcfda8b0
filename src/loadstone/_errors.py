"""The exception tree. Misuse is raised to the caller; an input's `Problem` becomes a ledger line."""

from __future__ import annotations

from enum import StrEnum
from typing import ClassVar


class Outcome(StrEnum):
    """What became of an input."""

    LOADED = "loaded"
    UNCHANGED = "unchanged"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"
    MISSING = "missing"
    FAILED = "failed"


class LoadstoneError(Exception):
    """The root of every error that loadstone raises."""


class UsageError(LoadstoneError, ValueError):
    """A source or an option makes no sense."""


class StoreError(LoadstoneError):
    """The store is busy, full, foreign or from a newer release."""


class ClusterError(LoadstoneError):
    """The cluster can't be reached, or a worker runs another version of loadstone."""


class SinkError(LoadstoneError):
    """A sink refused a batch of changes. The store keeps them for the next run."""


class LoadError(LoadstoneError):
    """Some inputs failed, and the caller asked to be told by an exception."""


class Problem(LoadstoneError):
    """Why one input gave no document: a short stable `reason`, and a `detail` that says what to do."""

    outcome: ClassVar[Outcome]

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"

    @staticmethod
    def of(outcome: str, reason: str, detail: str) -> Problem:
        """Rebuild a problem from its stored fields."""
        kinds = {kind.outcome.value: kind for kind in (Duplicate, Skipped, Missing, Failed)}
        return kinds[outcome](reason, detail)


class Duplicate(Problem):
    """The input's content came from another URL."""

    outcome = Outcome.DUPLICATE


class Skipped(Problem):
    """A rule left the input out."""

    outcome = Outcome.SKIPPED


class Missing(Problem):
    """The input is not there."""

    outcome = Outcome.MISSING


class Failed(Problem):
    """The input may hold content that we did not get."""

    outcome = Outcome.FAILED


def unexpected(error: Exception) -> Problem:
    """A fault of ours, as the failure of the one input that met it."""
    detail = (
        f"Reading it raised {type(error).__name__}: {error}. Please report this, with the input if you can."
    )
    return Failed("internal-error", detail.encode(errors="replace").decode())
