"""The store: its lock, its format, its size and what it must not hold."""

import base64
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sites import html, prose
from sync.syncing import COMMAND, Index, fill, write

import loadstone
from loadstone._cli import commands
from loadstone._store import database


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def execute(store, statement):
    db = sqlite3.connect(store / database.FILE_NAME, isolation_level=None)
    rows = db.execute(statement).fetchall()
    db.close()
    return rows


def test_a_second_sync_is_refused_while_readers_work(web, site):
    fill(site, 2)
    web()
    before, asked, go_on = web.corpus(), threading.Event(), threading.Event()
    site.page("/", "/p0", "/p1", "/slow")
    site.serve("/p0", html(prose("edited")))
    site.routes["/slow"] = lambda call: (asked.set(), go_on.wait(60), call.answer(html(prose("slow"))))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(web, timeout=60)
        try:
            assert asked.wait(60)
            with pytest.raises(loadstone.StoreError, match="another sync"):
                loadstone.sync(site.url(), store=web.store)
            assert web.corpus() == before
            second = subprocess.run(
                [*COMMAND, "sync", site.url(), "--store", web.store],
                capture_output=True,
                text=True,
                timeout=120,
            )
            reader = loadstone.export(web.store)
        finally:
            go_on.set()
    assert (second.returncode, "another sync" in second.stderr) == (2, True)
    assert first.result().added == 2
    assert list(reader) == list(before.values())


@pytest.mark.parametrize("kind", ["newer", "another program's", "text"])
def test_a_store_that_is_not_for_us_is_refused_untouched(files, kind):
    files.store.mkdir()
    if kind == "newer":
        files()
        execute(files.store, "PRAGMA user_version = 99")
    elif kind == "text":
        write(files.store, {database.FILE_NAME: "My notes"})
    else:
        execute(files.store, "CREATE TABLE theirs (x)")
    before = contents(files.store)
    for use in (files, files.corpus, lambda: files(dry_run=True)):
        with pytest.raises(loadstone.StoreError, match="newer" if kind == "newer" else "not a loadstone"):
            use()
        assert contents(files.store) == before


def test_a_file_or_nothing_is_no_store(files):
    with pytest.raises(loadstone.StoreError, match="no store"):
        files.corpus()
    files.store.write_text("Mine")
    with pytest.raises(loadstone.StoreError, match="is a file"):
        files()
    assert files.store.read_text() == "Mine"


def test_a_damaged_store_says_so(files):
    files()
    path = files.store / database.FILE_NAME
    path.write_bytes(path.read_bytes()[:6000])
    with pytest.raises(loadstone.StoreError, match="damaged"):
        files()


def test_damage_met_halfway_through_an_export_says_so(files, folder):
    write(folder, {"long.note": "Needle " * 5000})
    files()
    path = files.store / database.FILE_NAME
    data = path.read_bytes()
    pages = (data[start : start + 4096] for start in range(0, len(data), 4096))
    path.write_bytes(b"".join(b"\xff" * 4096 if page.count(b"Needle") > 500 else page for page in pages))
    with pytest.raises(loadstone.StoreError, match="damaged"):
        commands.export.callback(str(files.store), None, str(folder / "out.jsonl"))


def test_only_a_real_sync_migrates_and_a_failed_step_leaves_no_trace(files, monkeypatch):
    files()
    before, released = files.corpus(), database.MIGRATIONS
    step = "ALTER TABLE runs RENAME TO old; CREATE TABLE runs AS SELECT * FROM old"
    monkeypatch.setattr(database, "MIGRATIONS", (*released, f"{step}; SELECT no_such_function()"))
    with pytest.raises(loadstone.StoreError) as failure:  # kept, with all that its traceback holds
        files()
    assert "no_such_function" in str(failure.value)
    monkeypatch.setattr(database, "MIGRATIONS", (*released, step))
    assert (files.corpus(), files(dry_run=True).changes) == (before, [])
    assert execute(files.store, "PRAGMA user_version") == [(len(released),)]
    files()
    assert (files.corpus(), files.changes) == (before, [])
    assert execute(files.store, "PRAGMA user_version") == [(len(released) + 1,)]
    assert execute(files.store, "SELECT count(*) FROM old") == [(1,)]


def test_the_store_does_not_grow_with_the_nights(files, folder, monkeypatch):
    monkeypatch.setattr("loadstone._store.history._RUNS_KEPT", 5)
    index, sizes = Index(), []
    tables = "documents known delivered runs ledger sources readings visits attempts"
    for night in range(30):
        (folder / f"night{night - 1}.note").unlink(missing_ok=True)
        write(folder, {f"night{night}.note": "\n".join(f"{night} {row} {'x' * 400}" for row in range(50))})
        files(to=index)
        rows = [execute(files.store, f"SELECT count(*) FROM {table}") for table in tables.split()]
        sizes.append((rows, sum(map(len, contents(files.store).values()))))
    assert sizes[-1][0] == sizes[9][0]
    assert sizes[-1][1] <= 1.1 * sizes[9][1]


def test_no_credential_reaches_the_store(web, site):
    fill(site, 2)
    site.serve("/p0", html(prose("/p0")), headers={"Set-Cookie": "session=secret-cookie"})
    site.serve("/p1", status=401)
    start = site.url().replace("//", "//reader:secret-login@")
    options = {"header": ["X-Key: secret-header", "Cookie: a=secret-given"], "password": "secret-file"}
    web(start, **options)
    web(start, **options, proxy=f"http://user:secret-proxy@127.0.0.1:{site.port}")
    login = base64.b64encode(b"reader:secret-login")
    assert site.hits("/p0")[0].headers["Authorization"] == f"Basic {login.decode()}"
    stored = b"".join(contents(web.store).values())
    assert b"This is about /p0" in stored
    assert b"secret" not in stored
    assert login not in stored


def test_a_store_with_a_stale_page_opens_whole(tmp_path, folder):
    (store := tmp_path / "old").mkdir()
    with closing(sqlite3.connect(store / database.FILE_NAME)) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text(encoding="utf-8"))
    result = loadstone.sync(folder, store=store)
    pages = [document.text for document in loadstone.export(store) if document.metadata["type"] == "html"]
    assert (result.removed, sorted(pages)) == (0, ["# Home\n\nThe home page.", "# Plans\n\nThe plans."])
