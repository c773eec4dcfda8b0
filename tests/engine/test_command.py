import contextlib
import os
import pty
import signal
import subprocess
import sys

import pytest
from runs import COMMAND, command, records, write_files


def test_documents_go_out_and_the_summary_goes_aside(tmp_path):
    write_files(tmp_path, {"in/a.txt": "One\u2028line", "in/b.pdf": "%PDF-1.4 torn", "in/.c": "x"})
    done = command("load", "in", "--ledger", "ledger.jsonl", cwd=tmp_path)
    assert done.returncode == 1
    assert [list(record) for record in records(done.stdout)] == [["id", "text", "metadata"]]
    ledger = records((tmp_path / "ledger.jsonl").read_text())
    assert [line.get("reason") for line in ledger] == ["hidden", None, "corrupt"]
    assert "Loaded 1 document from 3 inputs" in done.stderr
    assert f"{tmp_path}/in/b.pdf\n    corrupt: {ledger[2]['detail']}" in done.stderr
    assert "\r" not in done.stderr and "\x1b" not in done.stderr


def test_strict_also_fails_on_what_is_missing(site):
    site.page("/", "gone")
    assert [command("load", site.url(), *flags).returncode for flags in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["load"], "loadstone.toml"),
        (["load", "x", "--max-page", "3"], "--max-pages"),
        (["load", "x", "--depth", "deep"], "whole number"),
        (["load", "x", "-o", "no/such/folder"], "can't write"),
        (["sync", "x"], "--store"),
        (["export", "--store", "nowhere"], "no store"),
    ],
)
def test_wrong_usage_exits_2_with_no_traceback(tmp_path, arguments, message):
    done = command(*arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_a_config_file_lists_sources_with_their_own_options(tmp_path):
    config = (
        'by = "section"\noutput = "out.jsonl"\n[[source]]\nfrom = "a/"\nexclude = '
        '["drafts/"]\n[[source]]\nfrom = "b.md"\nby = "file"'
    )
    text = "# One\n\nFirst.\n\n# Two\n\nSecond."
    write_files(
        tmp_path,
        {"job/loadstone.toml": config, "job/a/a.md": text, "job/a/drafts/d.md": text, "job/b.md": text},
    )
    for where, flags in ((tmp_path / "job", []), (tmp_path, ["--config", "job/loadstone.toml"])):
        assert command("load", *flags, cwd=where).returncode == 0
        assert len(records((tmp_path / "job/out.jsonl").read_text())) == 3
        (tmp_path / "job/out.jsonl").unlink()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('chunksize = 5\n[[source]]\nfrom = "a"', "did you mean 'chunk-size'"),
        ('[[source]]\nfrom = "a"\nexlude = ["x"]', "did you mean 'exclude'"),
        ('[[source]]\nfrom = "a"\nmaxpages = 1', "did you mean 'max-pages'"),
        ('[[sources]]\nfrom = "a"', "did you mean 'source'"),
        ('[source]\nfrom = "a"', "two brackets"),
        ("depth = ", "loadstone.toml: "),
    ],
)
def test_a_faulty_config_file_names_its_fault(tmp_path, config, message):
    done = command("load", cwd=write_files(tmp_path, {"loadstone.toml": config}))
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_folder_does_not_feed_on_the_runs_own_output(tmp_path):
    write_files(tmp_path, {"a.txt": "One", "out.jsonl": '{"old": 1}'})
    command("load", ".", "-o", "out.jsonl", cwd=tmp_path)
    assert [record["text"] for record in records((tmp_path / "out.jsonl").read_text())] == ["One"]


def test_the_output_may_not_overwrite_a_source(tmp_path):
    write_files(tmp_path, {"a.jsonl": '{"precious": 1}'})
    assert command("load", "a.jsonl", "-o", "a.jsonl", cwd=tmp_path).returncode == 2
    assert "precious" in (tmp_path / "a.jsonl").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_whole_lines_and_a_whole_ledger(site, tmp_path, number):
    site.page("/", *map(str, range(9)))
    for page in range(8):
        site.page(f"/{page}")
    site.routes["/8"] = lambda call: call.stall()
    arguments = [*COMMAND, "load", site.url(), "--timeout", "100", "--ledger", tmp_path / "ledger"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(9)]
        process.send_signal(number)
        _, errors = process.communicate(timeout=30)
    assert (process.returncode, len(records("".join(lines))), "Traceback" in errors) == (
        128 + number,
        9,
        False,
    )
    assert [line.get("reason") for line in records((tmp_path / "ledger").read_text())] == [None] * 9 + [
        "not-reached"
    ]


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    write_files(tmp_path, {"a.csv": "n,m\n" + "1,2\n" * 20_000})
    with subprocess.Popen(
        [*COMMAND, "load", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        errors = process.stderr.read()
    assert (process.returncode, b"Traceback" in errors, b"Exception" in errors) == (141, False, False)


def test_a_terminal_gets_progress_and_no_control_character_of_an_inputs(site, tmp_path):
    write_files(tmp_path, {"in/\x1b]0;owned\x07.pdf": "%PDF-1.4 torn"})
    site.routes["/"] = lambda call: (site.closing.wait(0.6), call.answer("<p>Late</p>"))
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "load", "in", site.url(), "-o", "out"], cwd=tmp_path, stderr=theirs, timeout=60)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert b"\r\x1b[K" in shown
    assert b"\\x1b]0;owned\\x07.pdf" in shown and b"\x07" not in shown


def test_help_and_import_load_nothing_heavy():
    script = "import sys, loadstone, loadstone._cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"aiohttp", "asyncio", "turbohtml", "sqlite3", "chardet"}
