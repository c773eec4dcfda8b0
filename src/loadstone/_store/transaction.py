"""Stages a run's documents, and brings the corpus in line with them in one transaction."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from loadstone._errors import LASTING
from loadstone._model import Document, Part
from loadstone._store import brake, edits, frontier, labels, moves, notices, passages, roots, standings
from loadstone._store.collapse import ADVICE
from loadstone._store.evidence import Fate, decide_fates
from loadstone._store.forecast import Due, forecast
from loadstone._store.stored_inputs import stored_seam
from loadstone._tokens import masked_in_message

# `inputs` is this run's ledger, and `known` has every input with documents in the corpus.
_SCHEMA = """
CREATE TEMP TABLE staged (
    place INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, input TEXT NOT NULL, version TEXT NOT NULL,
    metadata TEXT NOT NULL, text TEXT NOT NULL, seam TEXT NOT NULL
);
CREATE INDEX temp.staged_by_input ON staged (input);
CREATE TEMP TABLE fates (input TEXT PRIMARY KEY, fate TEXT NOT NULL) WITHOUT ROWID;
-- The known inputs that nothing led to, as the cache finds them.
CREATE TEMP TABLE unmet (input TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TEMP VIEW held_roots AS SELECT root FROM held;
CREATE TEMP VIEW with_text AS SELECT input FROM inputs WHERE outcome IN ('loaded', 'unchanged');
CREATE TEMP VIEW gone AS SELECT input FROM fates WHERE fate IN ('gone', 'pruned');
CREATE TEMP VIEW outdated AS SELECT id FROM documents
    WHERE input IN (SELECT input FROM gone UNION ALL SELECT input FROM inputs WHERE change = 'changed')
    AND id NOT IN (SELECT id FROM staged);
"""
_UNLINKED = (
    "No link led to it in this run. It is kept current; --prune removes pages that are no longer linked."
)


@dataclass
class Tally:
    """What a run does to the corpus, in documents."""

    added: int = 0
    updated: int = 0
    removed: int = 0
    # In inputs.
    moved: int = 0
    # The sources that were left as they were, and for each a sentence on why.
    held_roots: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)


class SyncTransaction:
    """Its steps, in order: `stage` as documents come, `weigh`, `apply`, `close` and `forecast`."""

    def __init__(self, db: sqlite3.Connection, *, dry_run: bool = False) -> None:
        self._db, self._indexes = db, not dry_run
        parts = (brake, edits, labels, moves, notices, roots, standings)
        db.executescript(_SCHEMA + "".join(part.SCHEMA for part in parts))

    def stage(self, key: str, documents: list[Document], parts: list[Part]) -> None:
        rows = (
            (each.id, key, *labels.stored_form(each.metadata), each.text, stored_seam(part))
            for each, part in zip(documents, parts, strict=True)
        )
        self._db.executemany("INSERT OR REPLACE INTO staged VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def staged_inputs(self) -> list[str]:
        return [key for (key,) in self._db.execute("SELECT DISTINCT input FROM staged")]

    def make_durable(self) -> None:
        """What a sink is about to be told must outlast a power cut."""
        self._db.execute("PRAGMA synchronous = FULL")

    def weigh(
        self, proof_of: Callable[[int], standings.Proof], *, prune: bool, allow_mass_change: bool
    ) -> Tally:
        """Work out what the run changes, which is nothing of a source that it would change too much."""
        self._db.execute("DELETE FROM held")
        texts = edits.Edits(self._db)
        if not allow_mass_change:
            notices.fail_notices(self._db, texts, self._grace_of)
        self._standings = standings.Standings(self._db, proof_of, prune=prune)
        decide_fates(self._db, self._standings.of)
        moves.find(self._db)
        self._mark_changes()
        if held := {} if allow_mass_change else brake.mass_changes(self._db, texts):
            self._hold()
        added, updated = self._db.execute("""
            SELECT count(*) - count(old.id), count(*) FILTER (WHERE old.version != staged.version)
            FROM staged LEFT JOIN documents AS old USING (id)""").fetchone()
        (removed,) = self._db.execute("SELECT count(*) FROM outdated").fetchone()
        return Tally(added, updated, removed, held_roots=list(held), held=list(held.values()))

    def apply(self, now: str, tally: Tally) -> None:
        """The tally gets what is changed without having been read."""
        tally.updated += labels.relabel(self._db)
        with self._indexing(has_removals=bool(tally.removed)):
            self._replace_documents()
            self._note_those_with_text(now)
            self._note_those_kept(now)
        self._trim_cache()
        tally.moved = moves.write_lines(self._db)

    def note_unlinked(self) -> int:
        """Mark and count the pages that were visited only because they are known."""
        return self._db.execute(
            """UPDATE inputs SET detail = ? WHERE input IN unmet AND input IN with_text
            AND source IN (SELECT source FROM roots WHERE complete)""",
            (_UNLINKED,),
        ).rowcount

    def close(self) -> None:
        """Keep the ledger, and end the run: the next one starts afresh."""
        self._keep_ledger()
        if self._indexes:
            passages.note_gaps(self._db, "SELECT * FROM inputs LEFT JOIN roots USING (source)")
        roots.Roots(self._db).keep()
        self._db.execute("UPDATE visits SET unapplied_since = NULL WHERE unapplied_since IS NOT NULL")

    def forecast(self) -> list[Due]:
        return forecast(self._db, self._standings)

    @contextlib.contextmanager
    def _indexing(self, *, has_removals: bool) -> Iterator[None]:
        """Has the search index follow what is done to the corpus within."""
        if not self._indexes or not passages.is_current(self._db):
            yield
            if self._indexes:
                passages.rebuild(self._db)
            return
        # An input is found by its path from its source down, so another source gives it another name.
        self._db.execute("""
            CREATE TEMP TABLE touched AS SELECT input FROM staged UNION SELECT input FROM relabelled
            UNION SELECT input FROM inputs JOIN roots USING (source) JOIN known USING (input)
            WHERE known.root != roots.root""")
        if has_removals:
            passages.remove(self._db, "SELECT id FROM outdated")
        yield
        passages.update(self._db, "SELECT input FROM touched")
        if has_removals:
            passages.erase_removed(self._db)

    def _grace_of(self, source: int) -> float:
        return float(self._db.execute("SELECT grace FROM roots WHERE source = ?", (source,)).fetchone()[0])

    def _mark_changes(self) -> None:
        """An input that was read again but gave the same documents is unchanged."""
        execute = self._db.execute
        execute("""
            UPDATE inputs SET change = 'added'
            WHERE outcome = 'loaded' AND input NOT IN (SELECT input FROM known)""")
        execute("""
            UPDATE inputs SET change = 'changed' WHERE outcome = 'loaded' AND change IS NULL AND (
                documents != (SELECT documents FROM known WHERE known.input = inputs.input)
                OR EXISTS (SELECT 1 FROM staged LEFT JOIN documents AS old USING (id)
                           WHERE staged.input = inputs.input AND old.version IS NOT staged.version))""")
        execute("UPDATE inputs SET change = 'removed' WHERE input IN gone")
        execute("UPDATE inputs SET outcome = 'unchanged' WHERE outcome = 'loaded' AND change IS NULL")

    def _hold(self) -> None:
        """A secret goes all the same. A collapse does not start its grace period: it takes a person."""
        execute = self._db.execute
        execute("""
            UPDATE fates SET fate = 'unseen' WHERE fate IN ('gone', 'pruned', 'collapsed') AND input IN (
                SELECT input FROM known LEFT JOIN inputs USING (input)
                WHERE root IN held_roots AND reason IS NOT 'secret')""")
        execute("""
            UPDATE inputs SET change = 'held' WHERE iif(
                change = 'removed', input NOT IN gone,
                change IS NOT NULL AND source IN (SELECT source FROM roots JOIN held USING (root)))""")
        execute("DELETE FROM staged WHERE input IN (SELECT input FROM inputs WHERE change = 'held')")
        execute(
            """UPDATE inputs SET detail = replace(detail, ?, ?)
            WHERE reason = 'collapsed' AND source IN (SELECT source FROM roots JOIN held USING (root))""",
            (ADVICE, "Its last good version is kept, and its source is held back."),
        )

    def _replace_documents(self) -> None:
        self._db.execute("DELETE FROM documents WHERE id IN outdated")
        self._db.execute("""
            INSERT INTO documents SELECT id, input, place, version, metadata, text, seam FROM staged
            WHERE true ON CONFLICT (id) DO UPDATE SET input = excluded.input, place = excluded.place,
                version = excluded.version, metadata = excluded.metadata, seam = excluded.seam""")

    def _note_those_with_text(self, now: str) -> None:
        columns = ("depth", "found_on", "data", *frontier.KEPT)
        new, old = (", ".join(f"{table}.{name}" for name in columns) for table in ("inputs", "known"))
        self._db.execute(
            f"""INSERT OR REPLACE INTO known (
                input, root, labels, {", ".join(columns)}, loaded_at, checked_at)
            SELECT input, roots.root, roots.labels, {new}, iif(change IS NULL, known.loaded_at, :now), :now
            FROM inputs JOIN roots USING (source) LEFT JOIN known USING (input)
            WHERE outcome IN ('loaded', 'unchanged') AND change IS NOT 'held' AND (
                (roots.root, roots.labels, {new}) IS NOT (known.root, known.labels, {old})
                OR coalesce(change, doubt, known.stale_since) IS NOT NULL)""",
            {"now": now},
        )
        # The rest is most of them, and this leaves the indexes alone.
        self._db.execute(
            """UPDATE known SET checked_at = :now WHERE checked_at != :now AND EXISTS (
                SELECT 1 FROM inputs WHERE inputs.input = known.input AND outcome = 'unchanged')""",
            {"now": now},
        )
        self._db.execute("UPDATE known SET doubt = NULL WHERE doubt IS NOT NULL AND input IN with_text")

    def _note_those_kept(self, now: str) -> None:
        execute = self._db.execute
        # Some have lost their documents: all by evidence, or any number to their folder's new place.
        left = "(SELECT count(*) FROM documents WHERE documents.input = known.input)"
        execute(f"""
            UPDATE known SET documents = {left}, recipe = NULL
            WHERE input IN (SELECT input FROM fates) AND documents != {left}""")
        execute("DELETE FROM known WHERE documents = 0")
        for doubt in (Fate.ABSENT, Fate.REFUSED, Fate.COLLAPSED):
            execute(
                """UPDATE known SET doubt = :doubt, doubted_at = :time
                WHERE doubt IS NOT :doubt AND input IN (SELECT input FROM fates WHERE fate = :doubt)""",
                {"doubt": doubt, "time": time.time()},
            )
        execute(
            """UPDATE known SET stale_since = coalesce(stale_since, ?), stale_reason = iif(
                root IN held_roots, stale_reason,
                (SELECT reason FROM inputs WHERE inputs.input = known.input))
            WHERE input IN (SELECT input FROM fates JOIN inputs USING (input))""",
            (now,),
        )

    def _trim_cache(self) -> None:
        # What was not believed is asked for afresh: given a notice's date, a server calls its page unchanged.
        self._db.execute(
            """
            UPDATE visits SET signature = '' WHERE unapplied_since IS NOT NULL AND input IN (
                SELECT input FROM inputs WHERE change = 'held'
                OR (outcome = 'failed' AND reason NOT IN (SELECT value FROM json_each(?))))""",
            (json.dumps(LASTING),),
        )
        # A lost page's content goes with its documents, so that its links stop keeping other pages alive.
        # What a stale input's documents were made of stays, to judge its next content by.
        self._db.execute("""
            DELETE FROM visits WHERE input NOT IN (
                SELECT input FROM known UNION ALL SELECT value FROM known, json_each(data, '$.holders'))
            AND coalesce(fingerprint, '') NOT IN (
                SELECT known.fingerprint FROM known LEFT JOIN inputs USING (input)
                WHERE known.fingerprint != '' AND (input NOT IN with_text OR change = 'held'))
            AND input NOT IN (
                SELECT visits.input FROM roots CROSS JOIN inputs ON inputs.input = root CROSS JOIN visits
                WHERE outcome = 'failed' AND visits.input > rtrim(root, '/') || '/'
                    AND visits.input < rtrim(root, '/') || '0' AND root NOT LIKE 'http%')
            AND (
                input NOT IN (SELECT input FROM inputs WHERE taken AND outcome != 'missing')
                OR input IN (SELECT input FROM gone JOIN inputs USING (input) WHERE outcome = 'failed'))""")
        self._db.execute("DELETE FROM readings WHERE input NOT IN (SELECT input FROM visits)")
        self._db.execute("DELETE FROM verdicts WHERE input NOT IN (SELECT input FROM known)")

    def _keep_ledger(self) -> None:
        execute = self._db.execute
        execute("""
            UPDATE inputs SET (stale_since, preview) = (
                SELECT stale_since, coalesce(inputs.preview, preview) FROM known
                WHERE known.input = inputs.input)
            WHERE input IN (SELECT input FROM fates JOIN known USING (input))""")
        # A store of the first format knows URLs by their tokens.
        self._db.create_function("masked", 1, lambda url: url and masked_in_message(url))
        execute("""
            UPDATE OR REPLACE inputs SET input = masked(input), found_on = masked(found_on)
            WHERE input IN unmet AND input LIKE 'http%=%'""")
        execute("DELETE FROM ledger")
        execute(f"INSERT INTO ledger SELECT {frontier.LINE} FROM inputs")
