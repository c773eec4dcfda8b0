"""Finds the inputs that have turned into one text, as under a maintenance page of any size or language."""

import heapq
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from loadstone._store.collapse import ADVICE, SMALL, has_lasted
from loadstone._store.content_cache import ContentCache

SCHEMA = """
-- The text of each input that has collapsed, which no cache holds.
CREATE TEMP TABLE collapses (input TEXT PRIMARY KEY, fingerprint TEXT, text TEXT);
CREATE TEMP TABLE sketches (hash INTEGER, input TEXT, is_notice INTEGER, PRIMARY KEY (hash, is_notice));
-- The inputs to fail. No grace period lets one through that shows a notice.
CREATE TEMP TABLE doubted (input TEXT PRIMARY KEY, detail TEXT, shows_a_notice INTEGER);
"""
# Texts are compared by this many of their first characters, and paired by this many of their hashes.
_OPENING, _SKETCH = 8000, 6
# By the share of their wording that they have in common: one text has replaced another, two are nearly
# the same, and two have become more so.
_REPLACED, _ALIKE, _CLOSER = 0.5, 0.6, 0.25
# In scripts without spaces each character counts as a word.
_WORD = re.compile(r"[^\W\u2e80-\U0002ffff]+|\w")
# By these an input loses its documents for what its new text says, or is.
_SELF_REMOVING = ("same-text", "canonical", "noindex")
_CHANGED = f"""
    SELECT input, source, reason, moved, inputs.fingerprint FROM inputs JOIN known USING (input)
    WHERE reason = 'collapsed' OR moved = 0 OR (
        inputs.fingerprint IS NOT known.fingerprint AND moved IS NULL
        AND (outcome = 'loaded' OR reason IN {_SELF_REMOVING}))"""
# A copy that is read before its original makes a duplicate of that.
_LONE = f"""
    SELECT input, source, reason FROM ({_CHANGED}) WHERE reason IN {_SELF_REMOVING} OR (
        reason IS NULL AND fingerprint IN (
            SELECT known.fingerprint FROM inputs JOIN known USING (input) WHERE reason = 'same-text'))"""
_NEW = "SELECT input FROM inputs WHERE outcome = 'loaded' AND input NOT IN (SELECT input FROM known)"
_SAME_AS_OTHERS = (
    "It has turned into the same text as other inputs, as under a maintenance notice. Any last good version "
    "is kept. If the change is real, run once with --allow-mass-change."
)


class _Text(NamedTuple):
    fingerprint: str
    # Its runs of three words.
    wording: frozenset[int]
    size: int

    def overlap(self, other: "_Text") -> float:
        """How much of the shorter text the other has."""
        if self.fingerprint == other.fingerprint:
            return 1
        return len(self.wording & other.wording) / max(1, min(len(self.wording), len(other.wording)))

    def sketch(self) -> list[int]:
        """Texts that are alike very likely share one of these."""
        return heapq.nsmallest(_SKETCH, self.wording)


def opening(texts: Iterable[str]) -> str:
    joined = ""
    for text in texts:
        if len(joined := f"{joined}{text[:_OPENING]}\n") > _OPENING:
            break
    return joined[:_OPENING]


class Notices:
    """Only a whole run shows them, so it fails those inputs after they have been read."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._cache = db, ContentCache(db, "readings")
        self._old, self._new = (lru_cache(64)(read) for read in (self._read_old, self._read_new))

    def fail_their_inputs(self, grace_of: Callable[[int], float]) -> None:
        execute = self._db.execute
        if self._find():
            for (key,) in execute(f"SELECT input FROM ({_CHANGED}) WHERE moved IS NULL UNION ALL {_NEW}"):
                if self._shows_a_notice(key):
                    execute("INSERT INTO doubted VALUES (?, ?, 1)", (key, _SAME_AS_OTHERS))
        for key, source, reason in execute(_LONE):
            # A rewritten page of some length is believed, and so is its noindex.
            is_doubted = self.is_replaced(key) and (reason != "noindex" or self._new(key).size < SMALL)
            if is_doubted and not has_lasted(self._db, key, "collapsed", grace_of(source)):
                what = "a few words that say noindex" if reason == "noindex" else "another page's"
                detail = f"Its text was replaced by {what}. {ADVICE}"
                execute("INSERT OR IGNORE INTO doubted VALUES (?, ?, 0)", (key, detail))
        self._fail_the_doubted()

    def _fail_the_doubted(self) -> None:
        """Their duplicates go the same way, but for one that had the text first."""
        execute = self._db.execute
        copies = """reason IN ('same-text', 'canonical') AND fingerprint IN (
            SELECT fingerprint FROM doubted JOIN inputs USING (input) WHERE outcome = 'loaded')"""
        execute(f"""
            UPDATE inputs SET (outcome, reason, detail, documents, preview, recipe) = (
                SELECT 'unchanged', NULL, NULL, documents, preview, recipe FROM known
                WHERE known.input = inputs.input)
            WHERE {copies}
            AND fingerprint = (SELECT fingerprint FROM known WHERE known.input = inputs.input)""")
        execute(
            f"INSERT OR IGNORE INTO doubted SELECT input, ?, 0 FROM inputs WHERE {copies}", (_SAME_AS_OTHERS,)
        )
        execute("""
            UPDATE inputs SET outcome = 'failed', reason = 'collapsed', documents = 0, warnings = NULL,
                preview = NULL, detail = (SELECT detail FROM doubted WHERE doubted.input = inputs.input)
            WHERE input IN (SELECT input FROM doubted)""")

    def _find(self) -> bool:
        """Note one input for each text that several have turned into, and say whether there is any."""
        followers, is_found = Counter[str](), False
        for key in filter(self.is_replaced, (row[0] for row in self._db.execute(_CHANGED))):
            if first := next((other for other in self._paired(key, 0) if self._converge(key, other)), None):
                followers[first] += 1
                if followers[first] == (2 if self._is_a_small_file(key) else 1):
                    self._note(first, 1)
                    is_found = True
            self._note(key, 0)
        return is_found

    def _converge(self, key: str, other: str) -> bool:
        new, old = self._new(key), self._old(key)
        if new.fingerprint == self._new(other).fingerprint:
            return old.fingerprint != self._old(other).fingerprint
        overlap = new.overlap(self._new(other))
        is_closer = overlap >= max(_ALIKE, old.overlap(self._old(other)) + _CLOSER)
        return is_closer and not self._is_a_small_file(key)

    def _shows_a_notice(self, key: str) -> bool:
        new, least = self._new(key), 1 if self._is_a_small_file(key) else _ALIKE
        notices = map(self._new, self._paired(key, 1))
        # A text that only quotes the notice is much longer.
        is_alike = any(new.overlap(notice) >= least and new.size < 2 * notice.size for notice in notices)
        return is_alike and self.is_replaced(key)

    def is_replaced(self, key: str) -> bool:
        return bool(self._new(key).size) and self._new(key).overlap(self._old(key)) <= _REPLACED

    def _is_a_small_file(self, key: str) -> bool:
        return self._old(key).size < SMALL and not key.startswith(("http://", "https://"))

    def _note(self, key: str, is_notice: int) -> None:
        rows = ((hash, key, is_notice) for hash in self._new(key).sketch())
        self._db.executemany("INSERT OR IGNORE INTO sketches VALUES (?, ?, ?)", rows)

    def _paired(self, key: str, is_notice: int) -> Iterator[str]:
        query = "SELECT input FROM sketches WHERE hash = ? AND is_notice = ?"
        rows = (self._db.execute(query, (hash, is_notice)).fetchone() for hash in self._new(key).sketch())
        return iter(dict.fromkeys(row[0] for row in rows if row))

    def _read_old(self, key: str) -> _Text:
        row = self._db.execute("SELECT fingerprint FROM known WHERE input = ?", (key,)).fetchone()
        return _text(key, row[0] if row else "", self._opening_in("documents", key))

    def _read_new(self, key: str) -> _Text:
        execute = self._db.execute
        if row := execute("SELECT fingerprint, text FROM collapses WHERE input = ?", (key,)).fetchone():
            return _text(key, *row)
        (fingerprint,) = execute("SELECT fingerprint FROM inputs WHERE input = ?", (key,)).fetchone()
        if not (text := self._opening_in("staged", key)) and (content := self._cache.get(key)):
            text = opening(part.text for part in content.parts) if content.text_hash == fingerprint else ""
        return _text(key, fingerprint, text)

    def _opening_in(self, table: str, key: str) -> str:
        query = f"SELECT substr(text, 1, {_OPENING}) FROM {table} WHERE input = ? ORDER BY place"
        return opening(text for (text,) in self._db.execute(query, (key,)))


def _text(key: str, fingerprint: str, text: str) -> _Text:
    """A notice may name the URL, the time or the request, so those words don't count."""
    echoes = set(_WORD.findall(key.lower()))
    words = ["", "", *(word for word in _WORD.findall(text.lower()) if word.isalpha() and word not in echoes)]
    runs = map(" ".join, zip(words, words[1:], words[2:], strict=False))
    return _Text(fingerprint or key, frozenset(zlib.crc32(run.encode()) for run in runs), len(text))
