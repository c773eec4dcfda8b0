"""The corpus input by input, with what it takes to make one text of each."""

import json
import sqlite3
from collections.abc import Iterator
from functools import lru_cache

from loadstone._model import Input, Part, Seam
from loadstone._text.context import is_verbatim


def stored_seam(part: Part) -> str:
    return _as_json(part.verbatim, *part.seam)


@lru_cache(maxsize=64)  # a table's rows all have the same
def _as_json(*values: object) -> str:
    return json.dumps(values, separators=(",", ":"))


def inputs(db: sqlite3.Connection) -> Iterator[tuple[str, Input]]:
    """Each with the name of its source."""
    for root, key, data in db.execute("SELECT root, input, data FROM known ORDER BY input"):
        yield root, Input(key, data=json.loads(data or "{}"))


def ids_of(db: sqlite3.Connection, key: str) -> list[str]:
    return [id for (id,) in db.execute("SELECT id FROM documents WHERE input = ? ORDER BY place", (key,))]


def parts_of(db: sqlite3.Connection, key: str) -> Iterator[Part]:
    """Its documents as they were cut. Those of the first format have no seams, and stand apart."""
    query = "SELECT text, metadata, seam FROM documents WHERE input = ? ORDER BY place"
    for text, fields, stored in db.execute(query, (key,)):
        metadata = json.loads(fields)
        verbatim, *seam = json.loads(stored) if stored else [is_verbatim(metadata)]
        yield Part(text, metadata, verbatim=verbatim, seam=Seam(*seam))


def has_root(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM known WHERE root = ?", (name,)).fetchone())


def has_moved(db: sqlite3.Connection, root: str) -> bool:
    return bool(db.execute("SELECT 1 FROM spellings WHERE root = ?", (root,)).fetchone())
