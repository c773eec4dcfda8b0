"""One load's ledger, kept where the documents are made: in the caller's process."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Iterable, Iterator, Sequence

from langchain_core.documents import Document

from loadstone import Ledger
from loadstone._errors import Failed, Outcome, Problem, Skipped
from loadstone._model import Entry

log = logging.getLogger("loadstone")
_NAMED = 3


class LedgerWriter:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._ledger: Ledger | None = None

    @property
    def ledger(self) -> Ledger:
        """Made when asked for, since a database for each of a folder's files would be slow."""
        if self._ledger is None:
            self._ledger = Ledger.of(self.entries.values())
        return self._ledger

    def note(self, entry: Entry) -> None:
        self.entries[entry.input] = entry
        self._ledger = None

    def note_problem(self, name: str, problem: Problem, warnings: Sequence[str] = ()) -> None:
        self.note(Entry(name, problem.outcome, problem.reason, problem.detail, warnings=list(warnings)))

    def note_documents(self, name: str, documents: Sequence[Document], warnings: Sequence[str] = ()) -> None:
        if any(document.page_content for document in documents):
            self.note(Entry(name, Outcome.LOADED, documents=len(documents), warnings=list(warnings)))
        else:
            self.note_problem(name, Skipped("empty", "It holds no text, or none was extracted."), warnings)

    def merge(self, engines: Iterable[Entry]) -> None:
        """Take in the engine's lines. What was noted here came later, and has the last word."""
        ours, self.entries, self._ledger = self.entries, {}, None
        for entry in engines:
            if own := ours.pop(entry.input, None):
                entry = dataclasses.replace(own, found_on=entry.found_on)
            self.entries[entry.input] = entry
        self.entries |= ours

    def tally(self, name: str, documents: Iterable[Document], warnings: list[str]) -> Iterator[Document]:
        """Pass on one input's documents, and note how it ended unless its reader has."""
        count, has_text = 0, False
        problem: Problem | None = not_reached()
        try:
            for document in documents:
                count += 1
                has_text = has_text or bool(document.page_content.strip())
                yield document
            problem = None if has_text else Skipped("empty", "It holds no text.")
        except Exception as error:
            problem = problem_in(error)
            raise
        finally:
            entry = Entry(name, Outcome.LOADED, documents=count, warnings=warnings)
            if problem:
                entry = Entry(name, problem.outcome, problem.reason, problem.detail, count, warnings)
            if isinstance(problem, Failed) or name not in self.entries:
                self.note(entry)

    def failures(self) -> list[Entry]:
        """What a caller chose not to wait for is not among them."""
        return [
            entry
            for entry in self.entries.values()
            if entry.outcome in (Outcome.FAILED, Outcome.MISSING) and entry.reason != "not-reached"
        ]

    def log_failures(self) -> None:
        log_once(
            "Not loaded", [f"{entry.input} ({entry.reason}: {entry.detail})" for entry in self.failures()]
        )

    def log_warnings(self) -> None:
        warned = [entry for entry in self.entries.values() if entry.warnings and entry.documents]
        log_once("Loaded with a warning", [f"{entry.input} ({' '.join(entry.warnings)})" for entry in warned])


def not_reached() -> Failed:
    return Failed("not-reached", "The load stopped before this input was delivered. Run it again.")


def problem_in(error: BaseException) -> Problem:
    """The ledger's word for an exception, going by its first cause."""
    while error.__cause__ and not isinstance(error, Problem):
        error = error.__cause__
    match error:
        case Problem():
            return error
        case FileNotFoundError():
            return Failed("not-found", "There is no such file. Check the path.")
        case UnicodeDecodeError():
            return Failed("unreadable", f"It is not {error.encoding} text. Pass its encoding.")
        case OSError() if error.strerror:
            return Failed("unreadable", f"{error.strerror}. Check the path and its permissions.")
    return Failed("loader-error", f"{type(error).__name__}: {error}")


def log_once(heading: str, lines: Sequence[str]) -> None:
    if lines:
        more = f"; and {len(lines) - _NAMED} more in the loader's ledger" if len(lines) > _NAMED else ""
        log.warning("%s: %s%s", heading, "; ".join(lines[:_NAMED]), more)
