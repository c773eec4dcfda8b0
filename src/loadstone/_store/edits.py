"""What each input's text was and is, as wording that can be compared with any other's."""

import heapq
import sqlite3
import zlib
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from loadstone._content import Content
from loadstone._omissions import WORD
from loadstone._store.content_cache import ContentCache

SCHEMA = """
-- The new text of each input that has collapsed, which no cache holds.
CREATE TEMP TABLE collapses (input TEXT PRIMARY KEY, fingerprint TEXT, text TEXT);
CREATE TEMP TABLE sketches (name TEXT, hash INTEGER, input TEXT, PRIMARY KEY (name, hash));
"""
NEW_INPUTS = "SELECT input FROM inputs WHERE outcome = 'loaded' AND input NOT IN (SELECT input FROM known)"
# Two wordings are nearly the same if this much of the smaller is in the other.
ALIKE = 0.6
# Texts are compared by this many of their first characters, and looked up by this many of their hashes.
_OPENING, _SKETCH = 8000, 6

# The hashes of a text's runs of three words.
Wording: TypeAlias = frozenset[int]


class Text(NamedTuple):
    fingerprint: str
    wording: Wording
    size: int


class Edit(NamedTuple):
    old: Text
    new: Text

    @property
    def lost(self) -> Wording:
        return self.old.wording - self.new.wording

    @property
    def gained(self) -> Wording:
        return self.new.wording - self.old.wording

    @property
    def is_replacement(self) -> bool:
        return 2 * len(self.lost) > len(self.old.wording)


def overlap(first: Wording, second: Wording) -> float:
    return len(first & second) / max(1, min(len(first), len(second)))


def opening(content: Content | None) -> str:
    text = ""
    for part in content.parts if content else ():
        if len(text := f"{text}{part.text[:_OPENING]}\n") > _OPENING:
            break
    return text[:_OPENING]


class Sketches:
    """Finds inputs by their wording: two that are alike very likely share one of their smallest hashes."""

    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self._db, self._name = db, name

    def add(self, key: str, wording: Wording) -> None:
        rows = ((self._name, hash, key) for hash in heapq.nsmallest(_SKETCH, wording))
        self._db.executemany("INSERT OR IGNORE INTO sketches VALUES (?, ?, ?)", rows)

    def near(self, wording: Wording) -> Iterable[str]:
        query = "SELECT input FROM sketches WHERE name = ? AND hash = ?"
        rows = (self._db.execute(query, (self._name, hash)) for hash in heapq.nsmallest(_SKETCH, wording))
        return dict.fromkeys(key for found in rows for (key,) in found)


class Edits:
    """Of this run, once all its inputs have been read."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._cache = db, ContentCache(db, "readings")
        self.of = lru_cache(64)(self._read)

    def has_moved(self, key: str) -> bool:
        """Whether a new input has most of this one's stored text."""
        wording = self.of(key).old.wording
        others = (self.of(other).new.wording for other in self._new_inputs.near(wording))
        return any(len(wording & other) >= ALIKE * len(wording) for other in others)

    @cached_property
    def _new_inputs(self) -> Sketches:
        sketches = Sketches(self._db, "new")
        for (key,) in self._db.execute(NEW_INPUTS):
            sketches.add(key, self.of(key).new.wording)
        return sketches

    def _read(self, key: str) -> Edit:
        old, new, text = self._db.execute(
            """SELECT (SELECT fingerprint FROM known WHERE input = :key),
                coalesce(collapses.fingerprint, inputs.fingerprint), text
            FROM (SELECT :key AS input) LEFT JOIN inputs USING (input) LEFT JOIN collapses USING (input)""",
            {"key": key},
        ).fetchone()
        before = self._cache.with_text(old)
        if text is None:
            now = self._cache.with_text(new)
            is_reread = before and now and before.content_hash == now.content_hash  # with other options
            text = opening(before if is_reread else now)
        return Edit(_text(key, old, opening(before)), _text(key, new, text))


def _text(key: str, fingerprint: str | None, text: str) -> Text:
    """A notice may name the URL, the time or the request, so those words don't count."""
    echoes = set(WORD.findall(key.lower()))
    words = ["", "", *(word for word in WORD.findall(text.lower()) if word.isalpha() and word not in echoes)]
    runs = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    return Text(fingerprint or key, frozenset(zlib.crc32(run.encode()) for run in runs), len(text))
