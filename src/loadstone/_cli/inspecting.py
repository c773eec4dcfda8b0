"""`loadstone export`, `why` and `report`: they read a store, and work while a sync is running."""

from __future__ import annotations

import os
from pathlib import Path

from loadstone._cli.output import say, write_out
from loadstone._config import DEFAULT_FILE, read_config
from loadstone._errors import UsageError
from loadstone._store import corpus, database, history
from loadstone._store.ledger import RunLedger, json_line
from loadstone._sync.store import Store


def find_store(store: str | None, config: str | None) -> Path:
    if not store and (config or os.path.exists(DEFAULT_FILE)):
        store = read_config(config).run.get("store")
    if not store:
        raise UsageError("name the store with --store DIR")
    return Path(store)


def export(store: Path, output: str | None) -> int:
    with database.reading(store) as db:
        if not history.runs(db):
            say("No sync has finished in this store yet, so it holds no document.")
        lines = (json_line(document.to_dict()) for document in corpus.documents(db))
        return write_out(output, lambda file: file.writelines(lines))


def report(store: Path, output: str | None) -> int:
    from loadstone._report import write_report

    with database.reading(store) as db:
        if not (runs := history.runs(db)):
            raise UsageError("no sync has finished in this store yet")
        return write_out(output, lambda file: write_report(file, RunLedger(db, "ledger"), runs[0], runs[1:]))


def why(store: Path, name: str) -> int:
    text = Store(store).why(name)
    return write_out(None, lambda file: file.write(text.encode()))
