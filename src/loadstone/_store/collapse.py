"""A collapse is not an edit: tells, by what an input was, whether its new content can be believed."""

import json
import re
import sqlite3
import time
from typing import NamedTuple

from loadstone._content import Content
from loadstone._errors import Failed

# Characters of text. Less than this may come and go in any edit.
SMALL = 400
_FEW_PARTS = 10
_TAIL = 60
_SENTENCE_ENDS = ".!?。！？"
ADVICE = (
    "Its last good version is kept. If the change is real, a sync takes it once --grace has passed, "
    "or at once with --allow-mass-change."
)


class Extent(NamedTuple):
    """What a content is like. A store keeps it as a list, so add fields at the end."""

    size: int
    parts: int
    kind: str
    is_closed: bool
    content_hash: str
    # The key of the options that it was read with, or "" if that is not known.
    settings: str

    @classmethod
    def of(cls, content: Content, settings: str) -> "Extent":
        size, count, kind = 0, 0, ""
        for part in content.parts:
            size, count, kind = size + len(part.text), count + 1, kind or str(part.metadata.get("type", ""))
        for attached in (cls.of(each, settings) for each in content.attachments.values()):
            size += attached.size
        return cls(size, count, kind, content.is_closed, content.content_hash, settings)


def keep_extent(db: sqlite3.Connection, key: str, content: Content, settings: str) -> None:
    """If the corpus holds this content, note what it is like, as the cache is about to lose it."""
    unmeasured = "input = ? AND fingerprint = ? AND extent IS NULL"
    if db.execute(f"SELECT 1 FROM known WHERE {unmeasured}", (key, content.text_hash)).fetchone():
        extent = json.dumps(Extent.of(content, settings))
        db.execute(f"UPDATE known SET extent = ? WHERE {unmeasured}", (extent, key, content.text_hash))


def has_lasted(db: sqlite3.Connection, key: str, doubt: str, seconds: float) -> bool:
    """Whether an earlier run, at least this long ago, had the same doubt of an input."""
    query = "SELECT 1 FROM known WHERE input = ? AND doubt = ? AND doubted_at <= ?"
    return db.execute(query, (key, doubt, time.time() - seconds)).fetchone() is not None


def collapse_of(db: sqlite3.Connection, key: str, content: Content, settings: str) -> Failed | None:
    query = "SELECT extent FROM known WHERE input = ? AND fingerprint IS NOT ? AND extent IS NOT NULL"
    if not (row := db.execute(query, (key, content.text_hash)).fetchone()):
        return None
    old, new = Extent(*json.loads(row[0])), Extent.of(content, settings)
    if old.content_hash == new.content_hash or old.settings not in ("", new.settings):
        return None  # it is our reading that has changed
    is_cut = new.size < old.size and not new.is_closed and _is_cut(db, key, content, old)
    what = _loss(old, new) or ("It breaks off before its end." if is_cut else "")
    return Failed("collapsed", f"{what} {ADVICE}") if what else None


def _loss(old: Extent, new: Extent) -> str:
    # A server gives its notices as pages, whatever was asked for.
    if old.kind and new.kind not in ("", old.kind) and (old.size >= SMALL or new.kind == "html"):
        return f"It was {old.kind} and is now {new.kind}."
    if old.size >= SMALL and 2 * new.size < old.size:
        return f"Its text fell from {old.size:,} to {new.size:,} characters."
    if old.size >= SMALL and old.parts >= _FEW_PARTS and 2 * new.parts < old.parts:
        return f"Its rows, pages or records fell from {old.parts:,} to {new.parts:,}."
    return ""


def _is_cut(db: sqlite3.Connection, key: str, content: Content, old: Extent) -> bool:
    """Whether it has lost its closing tag, or stops where the stored text goes on."""
    if old.kind == "html" and old.is_closed:
        return True
    tail = ""
    for part in content.parts:
        tail = part.text[-_TAIL:].rstrip("\ufffd")
    if old.size < SMALL or not tail or tail[-1] in _SENTENCE_ENDS:
        return False
    texts = db.execute("SELECT text FROM documents WHERE input = ? AND instr(text, ?)", (key, tail))
    following = [found[1] for (text,) in texts for found in re.finditer(f"{re.escape(tail)}(.?)", text, re.S)]
    if old.is_closed:
        return bool(following) and all(following)
    # It never had a last line end, so only a cut within a word tells.
    return bool(following) and all((tail[-1] + character).isalnum() and character for character in following)
