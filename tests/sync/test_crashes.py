"""Kills and full disks."""

import contextlib
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sites import html, prose
from sync.syncing import COMMAND, OPTIONS, fill, read_lines, write

import loadstone

pytest.importorskip("resource", reason="these need POSIX")
REPOSITORY = Path(__file__).parents[2]


def in_a_child(code, *arguments):
    """Run code that has `sync()` for a folder, a store and a changes file."""
    opening = (
        "import os, sys, loadstone; from sync.syncing import OPTIONS, read_note\n"
        "def sync(**options): return loadstone.sync("
        "sys.argv[1], store=sys.argv[2], changes=sys.argv[3], **OPTIONS | options)\n"
    )
    command = [sys.executable, "-c", opening + code, *map(str, arguments)]
    return subprocess.run(command, cwd=REPOSITORY / "tests", capture_output=True, text=True, timeout=120)


def test_random_kills_lose_and_duplicate_nothing():
    command = [sys.executable, REPOSITORY / "scripts/kill_test.py", "--kills", "3", "--pages", "6"]
    assert subprocess.check_output(command, text=True, timeout=300).startswith("3 kills")


def test_a_killed_run_goes_on_from_where_it_was(web, site):
    fill(site, 3)
    site.page("/p2", "/last")
    site.routes["/last"] = lambda call: process.kill()
    with subprocess.Popen(
        [*COMMAND, "sync", site.url(), "--store", web.store, "--connections", "1"]
    ) as process:
        assert process.wait(120) == -9
    assert web.corpus() == {}
    site.serve("/last", html(prose("/last")))
    web(parsers=None, render=None)
    assert [len(site.hits(path)) for path in ("/", "/p2", "/last")] == [1, 1, 2]
    assert web.corpus() == web.fresh()


@pytest.mark.parametrize("step", ["transaction.SyncTransaction.close", "corpus.Cursor.confirm"])
def test_a_kill_on_either_side_of_the_commit(files, folder, step):
    files()
    write(folder, {"0.note": "Edited"})
    files.file.unlink()
    kill = f"{step} = lambda *_: os.kill(os.getpid(), 9)"
    code = f"from loadstone._store import corpus, transaction; {kill}; sync()"
    assert in_a_child(code, folder, files.store, files.file).returncode == -9
    assert (files.corpus() == files.fresh()) == step.endswith("confirm")
    loadstone.sync(folder, store=files.store, changes=files.file, **OPTIONS)
    assert [change.get("text") for change in read_lines(files.file)] == ["Edited", None]


def test_an_input_that_kills_the_process_is_given_up(files, folder):
    write(folder, {"1.note": "Poison"})
    parser = "lambda file: os.kill(os.getpid(), 9) if b'Poison' in file.read() else read_note(file)"
    code = f"sync(parsers={{'.note': {parser}}})"
    statuses = [in_a_child(code, folder, files.store, files.file).returncode for _ in range(5)]
    assert statuses == [-9, -9, -9, -9, 0]
    assert files().ledger.counts() == {"unchanged": 3, "failed": 1}
    assert files.verdict(folder / "1.note") == ("failed", "crashed")
    write(folder, {"1.note": "Mended"})
    assert files().added == 1


def test_a_start_page_is_not_soon_blamed_for_kills(web, site):
    fill(site, 1)
    web()
    with contextlib.closing(sqlite3.connect(web.store / "loadstone.sqlite")) as db, db:
        marks = [(site.url(path), time.time()) for path in ("/", "/p0")]
        db.executemany("INSERT INTO attempts VALUES (?, '{}', 4, ?)", marks)
    web(parsers=None)
    assert web.verdict(site.url()) == ("unchanged", None)
    assert web.verdict(site.url("/p0")) == ("failed", "crashed")
    assert web(refresh=True).ledger.counts() == {"unchanged": 2}


def test_a_full_disk_stops_the_run_and_loses_nothing(files, folder):
    """A limit on the size of files stands in for the disk, and rises until the run fits."""
    files()
    before = files.corpus()
    write(
        folder, {f"big{n}.note": "\n".join(f"{n} {row} {'x' * 300}" for row in range(100)) for n in range(8)}
    )
    files.file.unlink()
    code = """
import resource
for size in range(20_000, 5_000_000, 60_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    try:
        sync().raise_for_failures()
        break
    except loadstone.StoreError:
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        print(len(list(loadstone.export(sys.argv[2]))))
"""
    child = in_a_child(code, folder, files.store, files.file)
    assert (child.returncode, child.stderr) == (0, "")
    counts = list(map(int, child.stdout.split()))
    assert len(counts) > 3 and set(counts) <= {len(before), 804}
    assert files.corpus() == files.fresh()
    assert sorted(change["id"] for change in read_lines(files.file)) == sorted(files.corpus().keys() - before)


def test_a_full_disk_leaves_the_changes_file_in_whole_lines(files, folder):
    earlier = '{"op": "delete", "id": "0"}\n' * 100_000
    files.file.write_text(earlier)
    code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(earlier) + 200},) * 2); sync()"
    assert "SinkError" in in_a_child(code, folder, files.store, files.file).stderr
    assert files.file.read_text() == earlier
    files()
    assert len(files.changes) == 4
