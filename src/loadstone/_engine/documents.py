"""From an input's parts to its documents."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator

from loadstone._content import Input
from loadstone._model import Document, Part
from loadstone._options import Options
from loadstone._store.temp_tables import Occurrences
from loadstone._text import shape


def identity(item: Input) -> str:
    return str(item.data.get("identity", item.key))


def documents_of(
    item: Input, parts: Iterable[Part], options: Options, db: sqlite3.Connection
) -> Iterator[Document]:
    """An id leaves out the position, so a text that only moves keeps it."""
    prefix = identity(item).encode() + b"\0"
    occurrences = Occurrences(db, item.key)
    for part in shape(parts, options):
        digest = hashlib.blake2b(prefix + part.text.encode(), digest_size=16).digest()
        if (number := occurrences.count(digest)) > 1:
            digest = hashlib.blake2b(b"%s\0%d" % (digest, number), digest_size=16).digest()
        yield Document(digest.hex(), part.text, {"source": item.key, **part.metadata})


def attachment(parent: Input, name: str) -> Input:
    data = {"identity": f"{identity(parent)}#{name}", "parent": parent.key}
    return Input(f"{parent.key}#{name}", parent.depth, parent.key, data, source=parent.source)
