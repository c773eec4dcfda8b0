"""Reads a sink: which of its documents are this store's, and whether they are as they should be."""

import dataclasses
import json
import os

from loadstone._hashes import hash_of
from loadstone._model import Document
from loadstone._sinks.sink import Sink, blaming
from loadstone._sinks.strays import has_vanished
from loadstone._store.corpus import Batch
from loadstone._store.receipts import Receipt, Receipts

# A document that something else has undone this often is given an id that nothing else knows.
_MAX_LOSSES = 2


@dataclasses.dataclass
class Holding:
    """A document of a batch, and what the sink holds under its id and its alias."""

    document: Document
    version: str
    receipt: Receipt
    copies: list[Document] = dataclasses.field(default_factory=list)
    # Another store's document has its id.
    is_displaced: bool = False

    @property
    def needs_alias(self) -> bool:
        return self.is_displaced or self.receipt.losses >= _MAX_LOSSES

    @property
    def differs(self) -> bool:
        """Whether the sink's copy has another value for some key."""
        held = _values(self.copies[0])
        return any(held.get(key, value) != value for key, value in _values(self.document).items())


class SinkReader:
    def __init__(self, sink: Sink, receipts: Receipts) -> None:
        self._sink, self._receipts, self._notes = sink, receipts, receipts.notes
        # Only these metadata keys are compared: a store or its user may add others.
        self._keys = set(self._notes.get("keys", ()))

    def look_up(self, batch: Batch, *, is_written: bool = False) -> list[Holding]:
        self._keys.update(key for document in batch.documents for key in document.metadata)
        self._notes["keys"] = list(self._keys)
        items = list(map(Holding, batch.documents, batch.versions, self._receipts.of(batch.ids)))
        ids = [id for item in items for id in _ids(item.receipt)]
        with blaming():
            held = {found.id: found for found in self._sink.read(ids)} if ids else {}
        for item in items:
            found = [held[id] for id in _ids(item.receipt) if id in held]
            is_surely_ours = is_written and not item.receipt.alias
            item.copies = [each for each in found if is_surely_ours or self._is_ours(each, item)]
            item.is_displaced = len(item.copies) < len(found)
        return items

    def _is_ours(self, found: Document, item: Holding) -> bool:
        """An id leaves out where a folder is, so another project may have it. The source tells them apart."""
        source, receipt = str(found.metadata.get("source") or ""), item.receipt
        if source in ("", str(item.document.metadata.get("source"))) or found.id == receipt.alias:
            return True
        if self.hash(found) == receipt.seen or self._receipts.is_cited(source):
            return True
        if receipt.seen:
            return False
        # This store has not read it before. It may be from the folder's last place, or sent by 0.1.0.
        return has_vanished(source) or not (item.document.metadata or os.path.isabs(source))

    def hash(self, document: Document) -> str:
        return hash_of(sorted(item for item in _values(document).items() if item[0] in self._keys))[:16]

    def is_right(self, batch: Batch, item: Holding) -> bool:
        """Whether a change that was confirmed still stands."""
        if batch.op == "delete" or not item.copies:
            return (batch.op == "delete") != bool(item.copies)
        # Deliveries of 0.1.0 left no receipts.
        return self.hash(item.copies[0]) == item.receipt.seen if item.receipt.seen else not item.differs

    def fault(self, batch: Batch, item: Holding) -> str | None:
        """What is wrong with a change that was just sent."""
        document, receipt = item.document, item.receipt
        if batch.op == "delete":
            still = f"it still holds {document.id} after deleting it. See that its delete() takes effect"
            return still if item.copies else None
        name = f"{document.id} of {document.metadata.get('source')}"
        if not item.copies:
            return (
                f"it does not hold {name} after writing it. See that it keeps each write under the id given, "
                "and that no other collection in the same table has that id"
            )
        held, sent = item.copies[0].text.strip(), document.text.strip()
        if held and held != sent and sent.startswith(held):
            return f"it cut off the text of {name}. Raise its limit, or pass a smaller chunk_size"
        # A store may rewrite values. But a new version must look new, and an old one as it did.
        is_as_before = self.hash(item.copies[0]) == receipt.seen
        if (
            receipt.seen
            and receipt.version
            and is_as_before != (item.version == receipt.version)
            and item.differs
        ):
            return f"it kept the old metadata of {name}. See that it can replace a document"
        return None


def _ids(receipt: Receipt) -> list[str]:
    """Under which a sink may hold a document."""
    ids = [receipt.alias] if receipt.alias else []
    return ids if receipt.losses >= _MAX_LOSSES else [*ids, receipt.id]


def _values(document: Document) -> dict[str, str]:
    """Its metadata, less the differences that come of a store's types, such as 1, 1.0 and "1"."""
    values = {}
    for key, value in document.metadata.items():
        if value is not None:
            plain = int(value) if isinstance(value, float) and value.is_integer() else value
            values[key] = plain if isinstance(plain, str) else json.dumps(plain, default=str)
    return values
