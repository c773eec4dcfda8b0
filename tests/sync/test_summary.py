"""What a sync says while it runs, and at its end."""

import json
import logging
import os
import re
import time
from unittest.mock import Mock

import pytest
from fake_embeddings import MODEL, FakeEmbeddings, error
from sync.syncing import Index, command, notes, write

import loadstone
from loadstone._cli.progress import progress
from loadstone._engine.run import Job


def test_the_summary_has_the_runs_figures_and_is_no_input(files, folder):
    def night(**options):
        files(summary=folder / "summary.json", **options)
        return json.loads((folder / "summary.json").read_text())

    night()
    write(folder, {"0.note": "damaged", "1.note": "Edited"})
    summary = night(to={"late": Index()})
    assert summary.pop("started") <= summary.pop("finished")
    assert summary.pop("seconds") >= 0
    assert summary == {
        "status": 1,
        "error": None,
        "dry_run": False,
        "added": 1,
        "updated": 0,
        "removed": 1,
        "moved": 0,
        "outcomes": {"loaded": 1, "unchanged": 2, "duplicate": 0, "skipped": 1, "missing": 0, "failed": 1},
        "failures": {"corrupt": 1},
        "stale": 1,
        "held": [],
        "embedding": None,
        "sinks": {
            "changes": {"added": 1, "updated": 0, "removed": 1, "holds": 4, "lacking": 0, "error": None},
            "late": {"added": 4, "updated": 0, "removed": 0, "holds": 4, "lacking": 0, "error": None},
        },
    }


def test_the_summary_is_written_however_the_run_ends(files, folder, tmp_path):
    def ending(**options):
        with pytest.raises((loadstone.SinkError, KeyboardInterrupt)):
            files(summary=tmp_path / "summary.json", **options)
        return json.loads((tmp_path / "summary.json").read_text())

    notes(folder, 40)
    (index := Index()).upsert = Mock(side_effect=KeyboardInterrupt)
    assert ending(to=index)["status"] == 130
    index.upsert.side_effect = OSError("no room")
    for number in range(35):
        (folder / f"{number}.note").unlink()
    summary = ending(to=index)
    assert (summary["status"], len(summary["held"])) == (3, 1)
    assert summary["sinks"]["Index()"]["error"] == "OSError: no room"


@pytest.mark.parametrize("name", ["missing/summary.json", "docs", "docs/0.note", "store/loadstone.sqlite"])
def test_a_summary_that_has_no_place_is_refused_before_any_work(files, folder, tmp_path, name):
    with pytest.raises(loadstone.UsageError, match="summary"):
        files(folder / "0.note", summary=tmp_path / name)
    assert not files.store.exists()


def test_long_work_prints_lines_unless_quiet_and_a_failed_embedding_exits_1(
    tmp_path, site, monkeypatch, caplog
):
    def sync(*flags):
        return command("sync", "a.txt", "--store=state", f"--embed={MODEL}", "--changes=out", *flags)

    server = FakeEmbeddings(site, monkeypatch)
    monkeypatch.chdir(write(tmp_path, {"a.txt": "One"}))
    monkeypatch.setattr("loadstone._sync.progress._FIRST_PAUSE", 0)
    caplog.set_level(logging.INFO, "loadstone")
    for text in (sync().stderr, caplog.text):
        assert re.search(
            r"Embedding: 1 of 1 documents, [\d.,]+/s\n(.|\n)*Sending to changes: 1 of 1 doc", text
        )
    write(tmp_path, {"a.txt": "Two"})
    server.outage = error(401, "No such key.")
    done = sync("-q", "--summary=-")
    assert done.returncode == json.loads(done.stdout)["status"] == 1
    assert "No such key" in done.stderr
    assert "Sent to changes: 1 added, 0 updated, 1 removed" in done.stderr
    assert "Sending" not in done.stderr


def test_a_terminal_shows_each_stage_in_one_line(monkeypatch, capsys):
    def wait_for(pattern):
        shown = ""
        for _ in range(500):
            if re.search(pattern, shown := shown + capsys.readouterr().err):
                return
            time.sleep(0.02)
        pytest.fail(shown)

    monkeypatch.setattr(os, "isatty", lambda number: True)
    monkeypatch.setenv("COLUMNS", "70")
    job = Job([], found=9)
    job.ended[loadstone.Outcome.LOADED] = 3
    with progress(job, wanted=True) as later:
        wait_for(r"\rReading: 3 of 9 inputs found, [\d.]+/s, 3 loaded")
        later.begin("Sending to \x07" + "long" * 30)(100, 1226)
        wait_for(r"\rSending to \\x07long.*…: 100 of 1,226 documents, [\d,.]+/s")
