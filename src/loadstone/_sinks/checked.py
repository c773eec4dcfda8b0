"""Delivery to a sink that can be read: nothing is confirmed until it has been read back."""

import dataclasses
import logging
from collections.abc import Callable, Iterable, Iterator

from loadstone._errors import SinkError
from loadstone._model import Document
from loadstone._sinks.reader import Holding, SinkReader
from loadstone._sinks.sink import Sink, blaming, insist
from loadstone._sinks.strays import outdated_strays
from loadstone._store.corpus import Batch, Cursor
from loadstone._store.receipts import Receipts
from loadstone._wording import count_of

# An index with so many more documents than this store has is mostly others', and not worth listing.
_MAX_SURPLUS = 20_000
_SEARCHES = _HITS = 100
_log = logging.getLogger("loadstone")


class CheckedDelivery:
    def __init__(self, sink: Sink, cursor: Cursor) -> None:
        self._sink, self._cursor, self._receipts = sink, cursor, Receipts(cursor)
        self._notes = self._receipts.notes
        self._reader = SinkReader(sink, self._receipts)
        self._taken_over = 0
        # It has changes that this store never sent, as when the store is new or a restored backup.
        self._is_ahead = False
        self._new_texts: list[str] = []

    def run(self) -> None:
        known_surplus = self._notes.get("surplus")
        if self._surplus() != known_surplus or not self._sample_is_right():
            self._audit(warn=True)
        wrote = self._deliver(self._cursor.writes, self._write)
        deleted = self._deliver(self._cursor.deletions, self._delete)
        if (surplus := self._surplus()) is None:
            self._sweep(self._neighbours() if self._is_ahead else ())
        elif 0 < surplus <= max(_MAX_SURPLUS, self._cursor.count()) and (deleted or surplus != known_surplus):
            self._sweep(self._listed())
        if (wrote or deleted) and not self._sample_is_right() and (lost := self._audit(warn=False)):
            self._receipts.close()
            raise SinkError(
                f"taking the changes undid {count_of(lost, 'earlier one')}. See that a write does not "
                "replace what it holds, and that a deletion removes only the ids that it names"
            )
        if self._taken_over:
            self._warn(
                f"held {count_of(self._taken_over, 'document')} with another store's metadata, now replaced"
            )
        self._notes["surplus"] = self._surplus()
        self._receipts.move_sample()
        self._receipts.close()

    def _deliver(self, pending: Callable[[int], Iterator[Batch]], send: Callable[[Batch], None]) -> bool:
        """All is sent before it is read back, as a later batch may undo an earlier one."""
        sent = 0
        for sent, batch in enumerate(pending(self._sink.batch_size), 1):
            send(batch)
            if sent == 1 and batch.op == "upsert":  # don't embed a corpus for a store that keeps nothing
                self._read_back(batch, enough=any)
        for batch in pending(self._sink.batch_size) if sent else ():
            items = self._read_back(batch, enough=all)
            for item in items:
                if item.copies:
                    item.receipt.seen = self._reader.hash(item.copies[0])
            self._receipts.confirm(batch, [item.receipt for item in items])
        return bool(sent)

    def _write(self, batch: Batch) -> None:
        self._receipts.cite(batch.documents)
        items = self._reader.look_up(batch)
        if displaced := self._displaced(items):
            for item in displaced:
                item.receipt.alias = self._sink.alias(item.receipt.id, item.document.metadata["source"])
            self._receipts.save(item.receipt for item in displaced)
            items = self._reader.look_up(batch)  # an earlier store may have used these aliases
        self._receipts.keep_notes()
        self._cursor.begin(batch)
        new, old = [], []
        for item in items:
            if not item.copies:
                new.append(dataclasses.replace(item.document, id=item.receipt.alias or item.receipt.id))
            elif batch.op == "update" or self._reader.hash(item.copies[0]) != self._reader.hash(
                item.document
            ):
                old.append(dataclasses.replace(item.document, id=item.copies[0].id))
                self._taken_over += not item.receipt.last and batch.op != "update" and item.differs
        self._is_ahead |= any(item.copies and not item.receipt.last for item in items)
        self._new_texts += [document.text for document in new[: _SEARCHES - len(self._new_texts)]]
        with blaming():
            if new:
                self._sink.upsert(new)
            if old:
                self._sink.update(old)

    def _displaced(self, items: list[Holding]) -> list[Holding]:
        """Those that need an alias and have none."""
        absent = [item for item in items if not item.copies and not item.receipt.alias]
        with blaming():
            taken = self._sink.taken([item.receipt.id for item in absent]) if absent else ()
        return [i for i in absent if i.needs_alias or i.receipt.id in taken]

    def _delete(self, batch: Batch) -> None:
        """Only what it holds, as some stores refuse other ids and some delete them from a neighbour."""
        ids = [copy.id for item in self._reader.look_up(batch) for copy in item.copies]
        self._is_ahead |= len(ids) < len(batch.documents)
        self._cursor.begin(batch)
        if ids:
            with blaming():
                self._sink.delete(ids)

    def _read_back(self, batch: Batch, enough: Callable[[Iterator[bool]], bool]) -> list[Holding]:
        items: list[Holding] = []

        def fault() -> str | None:
            items[:] = self._reader.look_up(batch, is_written=batch.op != "delete")
            faults = [self._reader.fault(batch, item) for item in items]
            return None if enough(not fault for fault in faults) else next(filter(None, faults))

        insist(fault)
        return items

    def _sample_is_right(self) -> bool:
        batches = self._receipts.sample(self._sink.batch_size)
        return all(
            self._reader.is_right(batch, item) for batch in batches for item in self._reader.look_up(batch)
        )

    def _audit(self, *, warn: bool) -> int:
        """Read all that it has confirmed, and have what is wrong sent again. Returns how much that is."""
        lost, returned, newest = [], 0, -1
        for batch in self._receipts.settled(self._sink.batch_size):
            for item in self._reader.look_up(batch):
                if self._reader.is_right(batch, item):
                    newest = max(newest, item.receipt.first if item.copies else -1)
                else:
                    self._cursor.doubt([item.receipt.id])
                    returned += batch.op == "delete"
                    lost += [item.receipt] if batch.op != "delete" else []
        # An old copy of the index lacks only changes that are later than all its documents.
        undone = [receipt for receipt in lost if 0 < receipt.last <= newest]
        self._receipts.save(dataclasses.replace(receipt, losses=receipt.losses + 1) for receipt in undone)
        if warn and (returned or (lost and newest >= 0)):  # a new, empty index is no surprise
            self._is_ahead |= bool(undone)
            self._warn(
                f"had {count_of(len(lost), 'document')} missing or altered and {returned:,} that had been "
                "deleted, and is sent those changes again"
            )
        return len(lost) + returned

    def _listed(self) -> Iterator[Document]:
        with blaming():
            yield from self._sink.documents()

    def _neighbours(self) -> Iterator[Document]:
        """Where there is no listing: a text's earlier versions are likely to be near it."""
        hits = (hit for text in self._new_texts for hit in self._sink.search(text, _HITS, {}) or ())
        return iter({hit.id: hit for hit in hits}.values())

    def _sweep(self, held: Iterable[Document]) -> None:
        if strays := list(outdated_strays(self._sink, self._cursor, held)):
            self._receipts.cite(strays)
            self._cursor.doubt(stray.id for stray in strays)
            self._deliver(self._cursor.deletions, self._delete)
            self._warn(
                f"held {count_of(len(strays), 'outdated document')} from an earlier store, now deleted"
            )

    def _surplus(self) -> int | None:
        with blaming():
            count = self._sink.count()
        return None if count is None else count - self._cursor.count()

    def _warn(self, finding: str) -> None:
        _log.warning(
            "%s %s. That is expected after a restore or with a new store. Otherwise, give each index a name "
            "of its own in to={...}, and each project its own collection.",
            self._cursor.sink,
            finding,
        )
