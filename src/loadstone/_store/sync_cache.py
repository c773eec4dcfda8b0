"""What the engine may know of earlier runs. A plain load knows nothing."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loadstone._content import Content
from loadstone._errors import Failed, Missing, Problem
from loadstone._model import Input
from loadstone._store.attempts import Attempts
from loadstone._store.collapse import collapse_of
from loadstone._store.content_cache import ContentCache
from loadstone._store.edits import opening
from loadstone._store.evidence import Fate, has_lasted

# A run that starts this soon after one was cut off goes on with it.
_RESUME_SECONDS = 30 * 60
# By these an input that was read has no text any more. Any other problem speaks for itself.
_EMPTIED = ("empty", "no-records", "not-a-document")
# A kill loses at most this many seconds of reading that is cheap to do again.
_COMMIT_SECONDS = 0.5


@dataclass(slots=True)
class Cached:
    """An input's last good content."""

    content: Content
    # The key of the options and parsers that it was read with.
    parse_key: str
    # It is new to the store, and was read by the run that we are resuming.
    recent: bool


class SyncCache:
    # The store had documents when this run began.
    has_corpus = False

    def recall(self, key: str) -> Cached | None:
        return None

    def last_good(self, key: str, problem: Problem | None, grace: float) -> Content | None:
        """What stands for an input that is down."""
        return None

    def refuse_collapse(self, key: str, content: Content, grace: float, boilerplate: Sequence[str]) -> None:
        """Raise if new content is too unlike the corpus's to be believed."""

    def remember(self, key: str, parse_key: str, content: Content, *, same_parts: bool) -> None:
        pass

    def commit(self, *, may_wait: bool = False) -> None:
        """Have what was remembered outlast a kill."""

    def attempt(self, item: Input) -> contextlib.AbstractAsyncContextManager[None]:
        return contextlib.nullcontext()

    def documents_from(self, key: str, output_key: str) -> tuple[int, str, int | None] | None:
        """The count and a preview of the stored documents, if they were made with this same key."""
        return None

    def root_of(self, key: str) -> str | None:
        """The source from which the store has an input's documents."""
        return None

    def overrule_refusals(self, root: str, source: int) -> None:
        """Forget what other sources' rules have said of this one's known inputs."""

    def unmet(self, root: str) -> Iterator[Input]:
        """The inputs of a source that have documents but have not come up in this run."""
        return iter(())

    def loaded_elsewhere(self, key: str) -> str:
        """The hash of an input's stored text, if this run has loaded that from another."""
        return ""

    def is_diverted(self, key: str) -> bool:
        """Whether this run found an input to redirect for the time being."""
        return False

    def boilerplate(self, site: str) -> list[str] | None:
        return None

    def keep_boilerplate(self, site: str, passages: list[str]) -> None:
        pass

    def verdicts(self, key: str) -> dict[int, bool]:
        """For each of a page's doubts, by its mark, whether it was taken for the page's own text."""
        return {}

    def keep_verdicts(self, key: str, verdicts: dict[int, bool]) -> None:
        pass


class StoredSyncCache(SyncCache):
    """Contents are kept as soon as they are read, which is all that resuming needs: order does the rest."""

    def __init__(self, db: sqlite3.Connection, attempts: Attempts, *, dry_run: bool, credulous: bool) -> None:
        self._db, self._attempts = db, attempts
        self._dry_run, self._credulous = dry_run, credulous
        self._contents = ContentCache(db, "readings")
        self._committed_at = time.monotonic()
        self.has_corpus = bool(db.execute("SELECT 1 FROM known").fetchone())
        (last_read,) = db.execute("SELECT max(unapplied_since) FROM visits").fetchone()
        if last_read and last_read < time.time() - _RESUME_SECONDS:
            self.forgo_resuming()

    def recall(self, key: str) -> Cached | None:
        query = """SELECT signature, unapplied_since AND input NOT IN (SELECT input FROM known)
            FROM visits WHERE input = ?"""
        row = self._db.execute(query, (key,)).fetchone()
        if not row or not (content := self._contents.get(key)):
            return None
        return Cached(content, row[0], bool(row[1]))

    def last_good(self, key: str, problem: Problem | None, grace: float) -> Content | None:
        is_absent = isinstance(problem, Missing) and not has_lasted(self._db, key, Fate.ABSENT, grace)
        cached = self.recall(key) if isinstance(problem, Failed) or is_absent else None
        return cached.content if cached else None

    def refuse_collapse(self, key: str, content: Content, grace: float, boilerplate: Sequence[str]) -> None:
        if self._credulous or not self.has_corpus:
            return
        if content.problem and content.problem.reason not in _EMPTIED:
            return
        # A page that a redirect leads to, if it is new, stands in for the one asked for.
        for place in dict.fromkeys((content.key_after(key), key)):
            if row := self._db.execute("SELECT fingerprint FROM known WHERE input = ?", (place,)).fetchone():
                old = self._contents.with_text(row[0]) if row[0] != content.text_hash else None
                problem = collapse_of(old, content, boilerplate) if old else None
                if problem and not has_lasted(self._db, place, Fate.COLLAPSED, grace):
                    values = (key, content.text_hash, opening(content))
                    self._db.execute("INSERT OR REPLACE INTO collapses VALUES (?, ?, ?)", values)
                    raise problem
                return
        self._refuse_collapse_of_container(key, content, grace)

    def _refuse_collapse_of_container(self, key: str, content: Content, grace: float) -> None:
        """It has no documents of its own, so the doubt is kept with those of its files."""
        cached = self.recall(key)
        if cached and cached.content.members and (problem := collapse_of(cached.content, content, ())):
            query = "SELECT 1 FROM known WHERE input > ? AND input < ? AND doubt = ? AND doubted_at <= ?"
            values = (f"{key}#", f"{key}$", Fate.COLLAPSED, time.time() - grace)
            if not self._db.execute(query, values).fetchone():
                raise problem

    def remember(self, key: str, parse_key: str, content: Content, *, same_parts: bool) -> None:
        if earlier := self._db.execute("SELECT fingerprint FROM visits WHERE input = ?", (key,)).fetchone():
            if earlier[0] and earlier[0] != content.text_hash:
                self._set_aside(key, earlier[0])
            # Content counts only once its visit is written, so half of one is never recalled.
            self._db.execute("DELETE FROM visits WHERE input = ?", (key,))
        (self._contents.update if same_parts else self._contents.put)(key, content)
        visit = (key, parse_key, time.time(), content.text_hash)
        self._db.execute("INSERT INTO visits VALUES (?, ?, ?, ?)", visit)

    def _set_aside(self, key: str, text_hash: str) -> None:
        """Keep an input's earlier content under no input's name, for as long as the corpus holds it."""
        self._contents.move(key, name := f"\x01{text_hash}")
        self._db.execute("UPDATE OR REPLACE visits SET input = ? WHERE input = ?", (name, key))

    def attempt(self, item: Input) -> contextlib.AbstractAsyncContextManager[None]:
        return self._attempts.of(item)

    def documents_from(self, key: str, output_key: str) -> tuple[int, str, int | None] | None:
        query = "SELECT documents, preview, words FROM known WHERE input = ? AND recipe = ?"
        row = self._db.execute(query, (key, output_key)).fetchone()
        return (row[0], row[1], row[2]) if row else None

    def root_of(self, key: str) -> str | None:
        row = self._db.execute("SELECT root FROM known WHERE input = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def overrule_refusals(self, root: str, source: int) -> None:
        self._db.execute(
            """DELETE FROM inputs WHERE outcome = 'skipped' AND NOT taken AND source != ?
            AND input IN (SELECT input FROM known WHERE root = ?)""",
            (source, root),
        )

    def unmet(self, root: str) -> Iterator[Input]:
        # A link from some other site puts a page in the ledger as out of scope, but is no visit.
        query = """
            SELECT input, known.depth, known.found_on, known.data FROM known LEFT JOIN inputs USING (input)
            WHERE root = ? AND input > ? AND (position IS NULL OR (reason = 'out-of-scope' AND NOT taken))
            ORDER BY input LIMIT 500"""
        last = ""
        while rows := self._db.execute(query, (root, last)).fetchall():
            last = rows[-1][0]
            self._db.executemany("INSERT OR IGNORE INTO unmet VALUES (?)", (row[:1] for row in rows))
            yield from (
                Input(key, depth=depth, found_on=found_on, data=json.loads(data or "{}"))
                for key, depth, found_on, data in rows
            )

    def loaded_elsewhere(self, key: str) -> str:
        query = """
            SELECT known.fingerprint FROM known CROSS JOIN visits USING (fingerprint) CROSS JOIN inputs
            WHERE known.input = ? AND inputs.input = visits.input AND outcome IN ('loaded', 'unchanged')"""
        row = self._db.execute(query, (key,)).fetchone()
        return str(row[0]) if row else ""

    def is_diverted(self, key: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM inputs WHERE input = ? AND moved = 0", (key,)).fetchone())

    def boilerplate(self, site: str) -> list[str] | None:
        row = self._db.execute("SELECT passages FROM boilerplate WHERE lane = ?", (site,)).fetchone()
        return list(json.loads(row[0])) if row else None

    def keep_boilerplate(self, site: str, passages: list[str]) -> None:
        self._db.execute("INSERT OR REPLACE INTO boilerplate VALUES (?, ?)", (site, json.dumps(passages)))

    def verdicts(self, key: str) -> dict[int, bool]:
        row = self._db.execute("SELECT marks FROM verdicts WHERE input = ?", (key,)).fetchone()
        return dict(json.loads(row[0])) if row else {}

    def keep_verdicts(self, key: str, verdicts: dict[int, bool]) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO verdicts VALUES (?, ?)", (key, json.dumps([*verdicts.items()]))
        )

    def forget(self) -> None:
        """Have every input read again. The last good contents stay, for inputs that are down."""
        self._db.execute("UPDATE visits SET signature = ''")
        self._db.execute("UPDATE known SET recipe = NULL")
        self._db.execute("DELETE FROM attempts")
        self._db.execute("DELETE FROM boilerplate")
        self._db.execute("DELETE FROM verdicts")

    def forgo_resuming(self) -> None:
        """Have the next run ask again about all that has been read."""
        self._db.execute("UPDATE visits SET unapplied_since = NULL WHERE unapplied_since IS NOT NULL")

    def commit(self, *, may_wait: bool = False) -> None:
        if not self._dry_run and not (may_wait and time.monotonic() - self._committed_at < _COMMIT_SECONDS):
            self._db.commit()
            self._committed_at = time.monotonic()
