"""What an agent may ask of a store. The docstrings describe the tools to it, and each answer is bounded."""

import json
import sqlite3
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from loadstone._errors import UsageError
from loadstone._model import Entry, Part, encodable
from loadstone._options import Options
from loadstone._search import Searcher, cited_place
from loadstone._sources.registry import built_in_source
from loadstone._store import corpus, history, stored_inputs, views
from loadstone._store.ledger import Ledger
from loadstone._sync.why import explain
from loadstone._text import as_markdown
from loadstone._wording import clipped

MOST_HITS = 20
# In characters: a whole answer, the text that `read` gives at once, and any other value.
LONGEST_ANSWER, LONGEST_READ, _LONGEST_VALUE = 24_000, 20_000, 500
_LONGEST_NAME = 8000
_LISTED, _FIELDS = 10, 20
# A hit's citation says these.
_CITED = ("page", "sheet", "row", "anchor", "section", "start_seconds")


class Tools:
    def __init__(self, store: Path) -> None:
        self._searcher = Searcher(store)

    def search(self, query: str, k: int = 5, where: dict[str, Any] | None = None) -> str:
        """Find the k passages (20 at most) that best answer a question or match some words.

        `where` keeps to documents with these metadata values; of a list, any will do. Each hit has a
        `citation` that opens at its place, and `stale_since` if its input has since failed to load.
        `failed` names inputs that could not be loaded and may hold the answer.
        """
        hits = self._searcher.search(query, min(k, MOST_HITS), where)
        answer = {
            "hits": [
                {"citation": hit.citation, "text": hit.text, "metadata": _brief(_uncited(hit.metadata))}
                | ({"stale_since": hit.stale_since} if hit.stale_since else {})
                for hit in hits
            ],
            "failed": [_failure(entry) for entry in hits.failed],
            "warnings": _brief(hits.warnings),
        }
        return _fitted(answer, "hits", wanted=k if len(hits) == MOST_HITS else len(hits))

    @views.retried
    def read(self, source: str, offset: int | None = None) -> str:
        """Give the stored text of one page or file, as Markdown, 20,000 characters at a time.

        `source` is a hit's citation or source. A long text begins at the cited place, or at character
        `offset`. Nothing is fetched: only what the store holds can be read.
        """
        with self._searcher.reading() as db:
            key, id, character = _place_of(db, source := _checked(source))
            ids, parts = stored_inputs.ids_of(db, key), list(stored_inputs.parts_of(db, key))
            stored = history.stored(db, key)
        text = "".join(pieces := list(as_markdown(parts)))
        if offset is None:
            is_from_start = len(text) <= LONGEST_READ or source == parts[0].metadata["source"]
            offset = 0 if is_from_start or not id else _offset_of(pieces, parts, ids.index(id), character)
        if not 0 <= offset < len(text):
            raise UsageError(f"offset must be from 0 to {len(text) - 1}")
        end = min(offset + LONGEST_READ, len(text))
        notes = []
        if stored and stored.stale_since:
            notes.append(f"Stale since {stored.stale_since}: this is its last good version.")
        if offset or end < len(text):
            notes.append(f"Characters {offset} to {end} of {len(text)}.")
        if end < len(text):
            notes.append(f"For more, pass offset={end}.")
        return f"[{' '.join(notes)}]\n\n{text[offset:end]}" if notes else text

    @views.retried
    def why(self, input: str) -> str:
        """Say what became of one URL or file in the last sync: if it is absent, why, and what to do."""
        with self._searcher.reading() as db:
            return clipped(explain(db, _checked(input)), LONGEST_ANSWER)

    @views.retried
    def status(self) -> str:
        """Say when the store was last synced, what it holds, and what failed or is stale."""
        with self._searcher.reading() as db:
            if not (runs := history.runs(db)):
                return _json({"last_sync": None, "warnings": ["No sync has finished in this store yet."]})
            ledger, summary = Ledger(db, "ledger"), runs[0].summary
            answer = {
                "last_sync": runs[0].finished,
                "sources": _brief(history.source_names(db, _LISTED + 1)),
                "documents": corpus.count(db),
                "inputs": ledger.counts(),
                "stale": ledger.count_stale(),
                **{name: _brief(summary.get(name)) for name in ("held", "embedding", "sinks", "undelivered")},
                "failed": [_failure(entry) for entry in islice(ledger.failures(), _LISTED)],
            }
        return _fitted(answer, "failed", wanted=len(answer["failed"]))


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= _LONGEST_NAME:
        raise UsageError(f"name a URL or a file, in at most {_LONGEST_NAME:,} characters")
    return encodable(name.strip())


def _place_of(db: sqlite3.Connection, source: str) -> tuple[str, str, int]:
    if place := cited_place(db, source):
        return place
    # As `why` takes it: a relative path, say, or another spelling of a URL.
    named = None if history.stored(db, source) else built_in_source(source, Options())
    if (stored := history.stored(db, key := named.name if named else source)) and stored.documents:
        return key, "", 0
    raise UsageError(f"The store holds no text of this.\n{clipped(explain(db, source), LONGEST_READ)}")


def _offset_of(pieces: list[str], parts: list[Part], number: int, character: int) -> int:
    """Of a character of one part. Its piece has marks that it lacks, so the place is found by its words."""
    words = parts[number].text[character : character + 200]
    within = pieces[number].find(words, max(0, character - _LONGEST_VALUE)) if character else 0
    return sum(map(len, pieces[:number])) + max(within, 0)


def _uncited(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in metadata.items() if name not in _CITED}


def _failure(entry: Entry) -> Any:
    return {"input": entry.input} | _brief({"reason": entry.reason, "detail": entry.detail})


def _brief(value: Any) -> Any:
    match value:
        case str():
            return clipped(value, _LONGEST_VALUE)
        case list():
            return [*map(_brief, value[:_LISTED]), *(["…"] if value[_LISTED:] else [])]
        case dict():
            return {_brief(name): _brief(each) for name, each in islice(value.items(), _FIELDS)}
    return value


def _fitted(answer: dict[str, Any], name: str, wanted: int) -> str:
    """As JSON, in which no text can pass for the answer's own. The end of one list gives way."""
    items = answer[name]
    while True:
        cut = {"truncated": f"Only the first {len(items)} are given."} if len(items) < wanted else {}
        given = {key: value for key, value in answer.items() if value or value == 0 or key == name}
        if len(text := _json(given | cut)) <= LONGEST_ANSWER or not items:
            return clipped(text, LONGEST_ANSWER)
        items.pop()


def _json(answer: object) -> str:
    return json.dumps(answer, ensure_ascii=False)
