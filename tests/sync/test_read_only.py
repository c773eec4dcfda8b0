"""A store, for a reader that may write neither to it nor to its folder."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from fake_embeddings import MODEL, FakeEmbeddings
from sync.syncing import write

import loadstone
from loadstone._store import database, history, views

READER = """
import json, os, pathlib, sys, loadstone
from loadstone._cli.commands import loadstone as command
from loadstone._mcp.tools import Tools

for name in sys.argv[1:]:
    store = loadstone.Store(name)
    hits, key = store.search("edited plans"), store.ledger[0].input
    for arguments in (["report"], ["export"], ["why", key], ["search", "plans"]):
        assert command([*arguments, "--store", name], standalone_mode=False) == 0
    assert "last_sync" in Tools(pathlib.Path(name)).status()
    assert hits[0].text in [document.text for document in store.documents()]
    print(json.dumps([hits[0].text, hits.warnings]), file=sys.stderr)
"""


def test_every_way_of_reading_works_and_leaves_no_file(files, folder, tmp_path, site, monkeypatch):
    def copy(name, *endings):
        (tmp_path / name).mkdir()
        for ending in ("", *endings):
            shutil.copy(files.store / (database.FILE_NAME + ending), tmp_path / name)
        return tmp_path / name

    FakeEmbeddings(site, monkeypatch)
    write(folder, {"0.note": "Plans"})
    files(embed=MODEL)
    closed, shared = copy("closed"), copy("shared")
    with closing(sqlite3.connect((old := copy("old")) / "first")) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
        db.execute("PRAGMA journal_mode = WAL")
    (old / "first").replace(old / database.FILE_NAME)
    with views.reading(files.store):  # this keeps the next night in the log
        write(folder, {"0.note": "Edited plans"})
        files(embed=MODEL)
        stores = [closed, shared, old, copy("killed", "-wal", "-shm"), copy("log", "-wal"), files.store]
        with database.locked(files.store, dry_run=False) as db:
            db.execute("DELETE FROM documents")
            before = [path for store in stores for path in store.iterdir()]
            for path in {*before, *stores} - {shared}:
                path.chmod(0o555)
            # Root may write anything, unless it gives that up.
            as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
            done = subprocess.run([*as_user, sys.executable, "-c", READER, *stores], capture_output=True)
            assert before == [path for store in stores for path in store.iterdir()]
            for store in stores:
                store.chmod(0o700)
    assert done.returncode == 0, done.stderr.decode()
    texts = ["Plans", "Plans", "# Plans\n\nThe plans.", *["Edited plans"] * 3]
    assert list(map(json.loads, done.stderr.splitlines())) == [[text, []] for text in texts]


@pytest.mark.parametrize("is_torn", [False, True])
def test_a_sync_that_overtakes_a_reader_without_locks(files, folder, monkeypatch, is_torn):
    @views.retried
    def count_runs():
        with views.in_place(files.store) as db:
            seen.append(len(history.runs(db)))
            if len(seen) == 1:
                write(folder, {"3.note": "Edited"})
                files()
                assert not is_torn
            return seen[-1]

    files()
    monkeypatch.setattr(views, "_with_locks", lambda folder: None)
    seen, documents = [], loadstone.export(files.store)
    assert (count_runs(), seen) == (2, [1, 2])
    assert [document.text for document in documents][-1] == "Note 3"
