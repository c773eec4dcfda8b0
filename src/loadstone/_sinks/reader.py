"""Reads a sink: which of its documents are this store's, and whether they are as they should be."""

import dataclasses
import json
from collections.abc import Iterable

from loadstone._hashes import hash_of
from loadstone._model import Document
from loadstone._sinks.sink import Sink, blaming
from loadstone._sinks.trusted import KEEP_WRITES, TAKE_DELETIONS
from loadstone._store.corpus import Batch
from loadstone._store.receipts import Receipt, Receipts


@dataclasses.dataclass
class Holding:
    """A document of a batch, and what the sink holds of it."""

    document: Document
    # None if it is to be deleted.
    version: str | None
    receipt: Receipt
    # This store's copy, and another's document that has its id.
    copy: Document | None = None
    rival: Document | None = None

    def hash(self, document: Document) -> str:
        """Of the keys that were sent for it: the store or its user may add others."""
        return hash_of(_values(document, self.receipt.keys))[:16]

    def stands(self) -> bool:
        """Whether a change that was confirmed still holds."""
        if not self.version or not self.copy:
            return not self.version and not self.copy
        return words(self.copy) == words(self.document) and self.hash(self.copy) == self.receipt.seen

    def fault(self) -> str | None:
        """What is wrong with a change that was just sent."""
        document, copy, receipt = self.document, self.copy, self.receipt
        if not self.version:
            return f"it still holds {document.id} after deleting it. {TAKE_DELETIONS}" if copy else None
        name = f"{document.id} of {document.metadata['source']}"
        if not copy:
            return f"it does not hold {name}. {KEEP_WRITES}, and that no other collection has that id"
        if words(copy) != words(document):
            return f"it cut off or changed the text of {name}. Raise its limit, or pass a smaller chunk_size"
        # A store may rewrite values. But a new version must look new, and an old one as it did.
        is_amiss = (self.hash(copy) == receipt.seen) != (self.version == receipt.version)
        if receipt.version and receipt.seen and is_amiss and differs(copy, document, receipt.keys):
            return f"it kept the old metadata of {name}. See that it can replace a document"
        return None


def look_up(sink: Sink, receipts: Receipts, batch: Batch, *, is_written: bool = False) -> list[Holding]:
    items = list(map(Holding, batch.documents, batch.versions, receipts.of(batch.ids)))
    held = read(sink, [id for item in items for id in (item.receipt.id, item.receipt.alias) if id])
    for item in items:
        item.copy = held.get(item.receipt.alias or "")
        if not item.copy and (found := held.get(item.receipt.id)):
            if (is_written and not item.receipt.alias) or _is_ours(found, item, receipts):
                item.copy = found
            else:
                item.rival = found
    return items


def read(sink: Sink, ids: list[str]) -> dict[str, Document]:
    with blaming():
        return {found.id: found for found in sink.read(ids)} if ids else {}


def _is_ours(found: Document, item: Holding, receipts: Receipts) -> bool:
    """An id leaves out where a folder is, so another project may have it. The source tells them apart."""
    if not item.version and not item.receipt.keys and not item.receipt.last:
        return True  # 0.1.0 sent it, and left no receipt
    source = found.metadata.get("source")
    return not source or receipts.is_cited(str(source)) or item.hash(found) == item.receipt.seen


def words(document: Document) -> str:
    return " ".join(document.text.split())


def differs(held: Document, sent: Document, keys: Iterable[str]) -> bool:
    """Whether it has another value for one of these keys. A store may lack a field for some."""
    return not _values(held, keys).items() <= _values(sent, keys).items()


def _values(document: Document, keys: Iterable[str]) -> dict[str, str]:
    """Less the differences that come of a store's types, such as 1, 1.0 and "1"."""
    values = {}
    for key in sorted(keys):
        if (value := document.metadata.get(key)) is not None:
            plain = int(value) if isinstance(value, float) and value.is_integer() else value
            values[key] = plain if isinstance(plain, str) else json.dumps(plain, default=str)
    return values
