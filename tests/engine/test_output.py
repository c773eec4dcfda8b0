"""The files that the command writes are whole, or as they were."""

import signal
import stat
import subprocess
import threading

import pytest
from runs import COMMAND, records, write_files
from sites import html, prose
from sync.syncing import command

import loadstone

OLD = '{"id": "1", "text": "Last night", "metadata": {}}\n'


@pytest.fixture
def output(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"docs/a.md": "Tonight", "out.jsonl": OLD}))
    return tmp_path / "out.jsonl"


def test_a_run_that_loads_nothing_leaves_the_old_file(output):
    done = command("load", "unmounted", "-o", output)
    assert (done.returncode, output.read_text()) == (1, OLD)
    assert "is as it was" in done.stderr
    assert sorted(path.name for path in output.parent.iterdir()) == ["docs", "out.jsonl"]


def test_a_run_that_fails_fast_leaves_the_old_file(output):
    write_files(output.parent, {"docs/b.pdf": "%PDF-1.4 torn", "docs/c.md": "Never reached"})
    assert command("load", "docs", "--fail-fast", "-o", output).returncode == 1
    assert output.read_text() == OLD
    assert "Tonight" in output.with_suffix(".jsonl.partial").read_text()


def test_the_new_file_keeps_the_old_ones_mode_and_links(output):
    output.chmod(0o600)
    (output.parent / "link").symlink_to(output)
    assert command("load", "docs", "-o", "link").returncode == 0
    assert [record["text"] for record in records(output.read_text())] == ["Tonight"]
    assert stat.S_IMODE(output.stat().st_mode) == 0o600


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGTERM"])
def test_a_kill_leaves_no_half_file_under_the_name(output, site, stop):
    reached = threading.Event()
    site.serve("/", html(prose("/"), links=["/slow"]))
    site.routes["/slow"] = lambda call: (reached.set(), call.stall())
    with subprocess.Popen([*COMMAND, "load", "docs", site.url(), "-q", "-o", output]) as process:
        assert reached.wait(60)
        process.send_signal(getattr(signal, stop))
    assert output.read_text() == OLD
    assert command("load", "docs", "-o", output).returncode == 0
    assert not list(output.parent.glob("*.partial"))


def test_a_sink_that_fails_costs_neither_the_result_nor_the_ledger(output, monkeypatch):
    def refuse(*_):
        raise OSError("no room at postgresql://app:sesame@db/index")

    monkeypatch.setattr("loadstone._sinks.changes.ChangesFile.send", refuse)
    done = command("sync", "docs", "--store", "s", "--changes", "c", "--ledger", "l", "--report", "r.html")
    assert (done.returncode, "no room" in done.stderr) == (1, True)
    assert [line["outcome"] for line in records((output.parent / "l").read_text())] == ["loaded"]
    report = (output.parent / "r.html").read_text()
    assert "no room" in report and "sesame" not in report
    with pytest.raises(loadstone.SinkError) as raised:
        loadstone.sync("docs", store="other", changes="c")
    assert (raised.value.result.added, len(raised.value.result.ledger)) == (1, 1)


def test_a_new_store_is_private_to_its_owner(output):
    (output.parent / "made").mkdir()
    for store in ("new", "made"):
        loadstone.sync("docs", store=store)
        assert stat.S_IMODE((output.parent / store / "loadstone.sqlite").stat().st_mode) == 0o600
    assert stat.S_IMODE((output.parent / "new").stat().st_mode) == 0o700
