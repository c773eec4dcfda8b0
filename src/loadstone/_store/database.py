"""The store that a sync keeps between runs: its format, its lock, and how a sync opens it."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from loadstone._errors import StoreError

FILE_NAME = "loadstone.sqlite"
_APPLICATION_ID = int.from_bytes(b"LDST")

# Step N takes a store from format N to N + 1. A released step is never edited: add another.
MIGRATIONS = (
    """
    -- The corpus. `version` hashes the metadata; the id already hashes the text.
    CREATE TABLE documents (
        id TEXT PRIMARY KEY, input TEXT NOT NULL, place INTEGER NOT NULL, version TEXT NOT NULL,
        metadata TEXT NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX documents_by_input ON documents (input, place, id, version);
    -- Every input that has documents.
    CREATE TABLE known (
        input TEXT PRIMARY KEY, root TEXT NOT NULL, depth INTEGER NOT NULL, found_on TEXT, data TEXT,
        recipe TEXT, fingerprint TEXT, documents INTEGER NOT NULL, preview TEXT,
        loaded_at TEXT NOT NULL, checked_at TEXT NOT NULL, stale_since TEXT,
        stale_reason TEXT, strikes INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX known_by_root ON known (root, input);
    CREATE INDEX known_by_finder ON known (found_on);
    -- What each sink holds. A null version marks a delivery that was begun and not confirmed.
    CREATE TABLE delivered (
        sink TEXT NOT NULL, id TEXT NOT NULL, version TEXT, PRIMARY KEY (sink, id)
    ) WITHOUT ROWID;
    -- The recent runs, and the last one's ledger and sources.
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY, started TEXT NOT NULL, finished TEXT NOT NULL, summary TEXT NOT NULL
    );
    CREATE TABLE ledger (
        position INTEGER PRIMARY KEY, input TEXT NOT NULL UNIQUE, lane INTEGER NOT NULL, found_on TEXT,
        outcome TEXT NOT NULL, reason TEXT, detail TEXT, documents INTEGER NOT NULL, warnings TEXT,
        preview TEXT, stale_since TEXT, change TEXT
    );
    CREATE TABLE sources (root TEXT NOT NULL, rules TEXT NOT NULL);
    -- Only a cache: without these, the next run reads everything again and ends with the same corpus.
    CREATE TABLE readings (
        input TEXT NOT NULL, path TEXT NOT NULL, batch INTEGER NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (input, path, batch)
    );
    CREATE TABLE visits (input TEXT PRIMARY KEY, signature TEXT NOT NULL, unapplied_since REAL);
    CREATE TABLE attempts (
        input TEXT PRIMARY KEY, version TEXT NOT NULL, crashes INTEGER NOT NULL, time REAL NOT NULL
    );
    CREATE TABLE boilerplate (lane TEXT PRIMARY KEY, passages TEXT NOT NULL);
    """,
    """
    -- By this the cache finds the content that the corpus holds, to judge a new one by.
    ALTER TABLE visits ADD COLUMN fingerprint TEXT;
    UPDATE visits SET fingerprint = (
        SELECT json_extract(data, '$.fingerprint') FROM readings
        WHERE readings.input = visits.input AND path = '' AND batch = 0 AND json_valid(data));
    CREATE INDEX visits_by_text ON visits (fingerprint);
    -- `doubt` is what would remove or replace an input if it lasts, first seen at `doubted_at`.
    ALTER TABLE known ADD COLUMN doubt TEXT;
    ALTER TABLE known RENAME COLUMN strikes TO doubted_at;
    UPDATE known SET doubt = 'absent', doubted_at = (SELECT strftime('%s', max(finished)) FROM runs)
    WHERE doubted_at;
    -- The words that were left out, by kind, and how many were kept.
    ALTER TABLE known ADD COLUMN omitted TEXT;
    ALTER TABLE known ADD COLUMN words INTEGER;
    ALTER TABLE ledger ADD COLUMN omitted TEXT;
    ALTER TABLE ledger ADD COLUMN words INTEGER;
    -- How each document looked in a sink when it was read back. A null version marks a deletion.
    CREATE TABLE receipts (
        sink TEXT NOT NULL, id TEXT NOT NULL, version TEXT, seen TEXT, alias TEXT,
        first INTEGER NOT NULL, last INTEGER NOT NULL, keys TEXT NOT NULL, PRIMARY KEY (sink, id)
    ) WITHOUT ROWID;
    -- For each page, pairs of a doubted block's mark and whether it is the page's own text.
    CREATE TABLE verdicts (input TEXT PRIMARY KEY, marks TEXT NOT NULL);
    CREATE TABLE sinks (sink TEXT PRIMARY KEY, notes TEXT NOT NULL);
    -- The sources that delivered documents have named, which tell them from another store's.
    CREATE TABLE cited (source TEXT PRIMARY KEY NOT NULL);
    INSERT OR IGNORE INTO cited SELECT json_extract(metadata, '$.source') FROM documents;
    -- The --metadata and --cite-as that an input's documents have.
    ALTER TABLE known ADD COLUMN labels TEXT;
    -- A hash of what the listing said of an input, and of the settings that its documents were made with.
    ALTER TABLE known ADD COLUMN listing TEXT;
    -- How a document joins the one before it.
    ALTER TABLE documents ADD COLUMN seam TEXT;
    -- The names that the ids of sources that have moved are made of.
    CREATE TABLE spellings (spelling TEXT PRIMARY KEY, root TEXT NOT NULL);
    -- The texts that the rules of the last run's sources refer to.
    CREATE TABLE robots (origin TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE INDEX sources_by_root ON sources (root);
    -- The sources that the last run held back, each with the name of the whole that it was weighed in.
    CREATE TABLE held (root TEXT PRIMARY KEY, whole TEXT NOT NULL);
    -- Where one `claim` has turned out to be several models, each has a `key` of its own.
    -- `address` is where it last proved to be, and `writes` tells a reader that there is more.
    CREATE TABLE models (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, claim TEXT NOT NULL,
        name TEXT NOT NULL, address TEXT NOT NULL, cuts_at INTEGER, is_searched INTEGER NOT NULL DEFAULT 0,
        writes INTEGER NOT NULL DEFAULT 0
    );
    -- A vector is little-endian 32-bit floats. `hash` is of the text that was embedded.
    CREATE TABLE vectors (
        model INTEGER NOT NULL, hash BLOB NOT NULL, vector BLOB NOT NULL, UNIQUE (model, hash)
    );
    -- The text that stands for each document. It has the title in front, so it may change with the version.
    CREATE TABLE embedded (
        model INTEGER NOT NULL, id TEXT NOT NULL, version TEXT NOT NULL, hash BLOB NOT NULL,
        PRIMARY KEY (model, id)
    ) WITHOUT ROWID;
    CREATE INDEX embedded_by_hash ON embedded (model, hash);
    -- The vectors that the last sync had no use for.
    CREATE TABLE spare_vectors (
        model INTEGER NOT NULL, hash BLOB NOT NULL, since REAL NOT NULL, PRIMARY KEY (model, hash)
    ) WITHOUT ROWID;
    """,
)


class Connection(sqlite3.Connection):
    """Closes when the last ledger that reads from it is gone."""

    def __del__(self) -> None:
        self.close()


def connect(path: str = "") -> sqlite3.Connection:
    """Open a database, by default a private one that SQLite deletes."""
    # The engine writes on its own thread while the caller may read the ledger.
    return sqlite3.connect(path, check_same_thread=False, factory=Connection, uri=True, timeout=30)


@contextlib.contextmanager
def translating(folder: Path, *, other_files: bool = False) -> Iterator[None]:
    """Callers meet our error, not SQLite's. Where other files are written, an OSError is not the store's."""
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        if other_files and isinstance(error, OSError):
            raise
        raise StoreError(
            f"the store at {folder} can't be used: {error}. Check its disk and permissions, then run again."
        ) from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise StoreError(
            f"the store at {folder} is damaged: {error}. Restore it, or sync to a new one."
        ) from error


@contextlib.contextmanager
def locked(folder: Path, *, dry_run: bool) -> Iterator[sqlite3.Connection]:
    """Open a store to write, making it if need be. What is not committed is dropped."""
    refuse_unless_ours(folder)
    if dry_run and not (folder / FILE_NAME).exists():
        with contextlib.closing(_migrated(connect())) as db:
            yield db
        return
    # It holds the text of files that others may not read. SQLite's journals take the file's mode.
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not (folder / FILE_NAME).exists():
        (folder / FILE_NAME).touch(0o600)
    with _lock(folder), contextlib.closing(opened(folder, may_migrate=not dry_run)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16000000"
        )
        db.execute("PRAGMA main.secure_delete = ON")  # what is removed may be a secret
        yield db


@contextlib.contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """SQLite's own lock works on every system, and ends with the process however that ends."""
    with contextlib.closing(sqlite3.connect(folder / "lock", timeout=0, isolation_level=None)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise StoreError(f"another sync is using the store at {folder}. Wait for it to end.") from None
        yield


def opened(folder: Path, *, may_migrate: bool = False, immutable: bool = False) -> sqlite3.Connection:
    """Whoever may not change an older store works on a private copy of it."""
    db = connect(f"{(folder / FILE_NAME).absolute().as_uri()}?immutable={immutable}")
    version = _format(db)
    _refuse_newer(folder, version)
    if version == len(MIGRATIONS) or may_migrate:
        return _migrated(db)
    return _migrated(private_copy(db))


def private_copy(db: sqlite3.Connection) -> sqlite3.Connection:
    """It takes the place of the connection, which is closed."""
    with contextlib.closing(db):
        db.backup(copy := connect())
    return copy


def is_private(db: sqlite3.Connection) -> bool:
    return not db.execute("PRAGMA database_list").fetchone()[2]


def refuse_unless_ours(folder: Path) -> None:
    """Through a connection that can change nothing: merely opening a database may checkpoint it."""
    path = folder / FILE_NAME
    if folder.exists() and not folder.is_dir():
        raise StoreError(f"{folder} is a file; a store is a folder of its own")
    if not path.exists() or not path.stat().st_size:
        return
    try:
        with contextlib.closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as db:
            is_ours = db.execute("PRAGMA application_id").fetchone() == (_APPLICATION_ID,)
            version = _format(db)
    except sqlite3.DatabaseError as error:
        # A store that is being written, or was killed then, may not make sense without its journal.
        is_ours, version = error.sqlite_errorcode != sqlite3.SQLITE_NOTADB, 0
    if not is_ours:
        raise StoreError(f"{path} is not a loadstone store, and was left as it is. Name another folder.")
    _refuse_newer(folder, version)


def _refuse_newer(folder: Path, version: int) -> None:
    if version > len(MIGRATIONS):
        raise StoreError(
            f"the store at {folder} has format {version}, from a newer loadstone. Upgrade to use it."
        )


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrated(db: sqlite3.Connection) -> sqlite3.Connection:
    version = _format(db)
    for number, step in enumerate(MIGRATIONS[version:], version + 1):
        stamp = f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {number}"
        with db:  # a step that fails is rolled back, and frees the store at once
            db.executescript(f"BEGIN IMMEDIATE; {step}; {stamp}")
        # This puts the number in the file's header, where an older release will look for it.
        db.execute("PRAGMA wal_checkpoint").fetchall()
    return db
