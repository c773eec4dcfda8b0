"""Delivery to a sink that can't be asked for an id. Its count or its search is all there is to go by."""

import contextlib

from loadstone._model import Document
from loadstone._sinks.sink import Sink, blaming, insist
from loadstone._store.corpus import Cursor
from loadstone._store.receipts import Receipts
from loadstone._wording import count_of

_HITS = 100


class UncheckedDelivery:
    def __init__(self, sink: Sink, cursor: Cursor) -> None:
        receipts = Receipts(cursor)
        # Nothing would show that two sinks share a cursor. The first keeps it, and the next gets its own.
        if sink.location and receipts.notes.setdefault("location", sink.location) != sink.location:
            cursor = cursor.branch(f"{cursor.sink} at {sink.location}")
            receipts = Receipts(cursor)
        self._sink, self._cursor, self._receipts = sink, cursor, receipts

    def run(self) -> None:
        sink, notes, surplus = self._sink, self._receipts.notes, self._surplus()
        can_be_asked = surplus is not None or sink.is_searchable
        # A search shows too little to tell an old copy by, so that sink hears the latest deletions each time.
        if sink.is_searchable or (surplus is not None and surplus != notes.get("surplus", surplus)):
            self._delete_again()
        if self._lack():
            self._cursor.doubt_all()
        self._send(remember=can_be_asked)
        try:
            insist(self._lack)
        finally:
            notes["surplus"] = self._surplus()
            self._receipts.close()

    def _send(self, *, remember: bool) -> None:
        unconfirmed = self._cursor.unconfirmed()
        with blaming():
            self._sink.prepare(unconfirmed)
        for batch in self._cursor.pending(self._sink.batch_size):
            self._cursor.begin(batch)
            with blaming():
                self._sink.send(batch)
            if remember:
                self._receipts.notes.pop("found", None)
                self._receipts.confirm(batch, self._receipts.of(batch.ids))
            else:
                self._cursor.confirm(batch)

    def _delete_again(self) -> None:
        for batch in self._receipts.deleted(self._sink.batch_size, latest_only=self._sink.is_searchable):
            # Some stores refuse an id that they don't have, which is the usual case here.
            with blaming(), contextlib.suppress(LookupError, ValueError):
                self._sink.send(batch)

    def _surplus(self) -> int | None:
        with blaming():
            count = self._sink.count()
        return None if count is None else count - self._cursor.count()

    def _lack(self) -> str | None:
        """What shows that it doesn't hold all that it has confirmed."""
        advice = "See that it keeps each write and does not replace the earlier ones"
        if (surplus := self._surplus()) is not None:
            return (
                f"it counts {count_of(-surplus, 'document')} fewer than it was sent. {advice}"
                if surplus < 0
                else None
            )
        if self._sink.is_searchable and any(self._search_misses(*end) for end in self._cursor.ends().items()):
            return f"a search for a document that it was sent does not find it. {advice}"
        return None

    def _search_misses(self, end: str, document: Document) -> bool:
        notes = self._receipts.notes
        hits = self._sink.search(document.text, _HITS, notes.setdefault(end, {}))
        if hits is None:
            return False
        found = notes.setdefault("found", {})
        if any(document.text.strip() in hit.text for hit in hits):
            found[end] = document.id
            return False
        # A full page of other hits proves nothing, unless it was among them and nothing was sent since.
        return found.pop(end, None) == document.id or len(hits) < min(_HITS, self._cursor.count())
