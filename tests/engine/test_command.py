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
    assert " \n" not in done.stderr and "\r" not in done.stderr and "\x1b" not in done.stderr


def test_the_summary_names_a_failed_source_before_inputs_that_failed_alike(here, tmp_path):
    write_files(tmp_path, dict.fromkeys(["z.pdf", *(f"in/{n}.pdf" for n in range(6))], "%PDF-1.4 torn"))
    write_files(tmp_path, {"in/good.txt": "It loads."})
    assert f"Failed:\n  {tmp_path}/z.pdf\n    corrupt" in here("load", "in", "z.pdf").stderr


def test_strict_also_fails_on_what_is_missing(here, site):
    site.page("/", "gone")
    assert [here("load", site.url(), *flags).returncode for flags in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["load"], "loadstone.toml"),
        (["load", "x", "--max-page", "3"], "--max-pages"),
        (["load", "x", "--depth", "deep"], "whole number"),
        (["load", "x", "-o", "no/such/folder"], "can't write"),
        (["load", "x", "--chunk-size", "0"], "chunk-size must"),
        (["load", "x", "-o", "out", "--ledger", "./out"], "is the file of --output"),
        (["load", "x", "-o", "state/loadstone.sqlite"], "a store's database"),
        (["load", "x", "-o", "out.parquet"], "JSON Lines, not as .parquet"),
        (["load", "x", "-o", "OUT.CSV"], "Name a .jsonl file"),
        (["load", "x", "-o", "out.jsonl.gz"], "pipe the output"),
        (["export", "--store", "state", "-o", "out.md"], "-o DIR/"),
        (["sync", "x"], "--store"),
        (["sync", "x", "--store", "x/"], "a folder of its own"),
        (["sync", "x", "--store", "state", "--changes", "-"], "plain file"),
        (["sync", "x", "--store", "state", "--changes", os.devnull], "plain file"),
        (["export", "--store", "nowhere"], "no store"),
    ],
)
def test_wrong_usage_exits_2_with_no_traceback(here, tmp_path, arguments, message):
    done = here(*arguments)
    assert (done.returncode, message in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize("name", ["out.json", "corpus.csv.2026-01"])
def test_an_ending_that_names_no_other_format_gets_json_lines(here, tmp_path, name):
    write_files(tmp_path, {"a.md": "Lunch is at noon."})
    assert here("load", "a.md", "-o", name).returncode == 0
    assert records((tmp_path / name).read_text())[0]["text"] == "Lunch is at noon."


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
        ('[[source]]\nfrom = "a"\nstore = "s"', "move it above the first [[source]]"),
        ('from = "a"', "[[source]] above each from"),
        ("allow-mass-change = true", "for one run only"),
        ('ledger = "."\n[[source]]\nfrom = "a"', "is a folder"),
        ("depth = ", "loadstone.toml: "),
    ],
)
def test_a_faulty_config_file_names_its_fault(here, tmp_path, config, message):
    write_files(tmp_path, {"loadstone.toml": config})
    done = here("load")
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_folder_does_not_feed_on_the_runs_own_output(here, tmp_path):
    write_files(tmp_path, {"in/a.txt": "One", "in/out.jsonl": '{"old": 1}'})
    (tmp_path / "alias").symlink_to("in")
    here("load", "alias", "-o", "in/out.jsonl")
    assert [record["text"] for record in records((tmp_path / "in/out.jsonl").read_text())] == ["One"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells where a stream leads")
def test_nor_on_the_file_that_the_shell_appends_to(tmp_path):
    out = write_files(tmp_path, {"a.txt": "One", "out.jsonl": '{"text": "Old"}\n'}) / "out.jsonl"
    with out.open("ab") as file:
        subprocess.run([*COMMAND, "load", tmp_path, "-q"], stdout=file, timeout=60)
    assert [record["text"] for record in records(out.read_text())] == ["Old", "One"]


def test_a_job_may_keep_all_its_files_in_the_folder_that_it_loads(here, tmp_path):
    config = 'store = "s"\nchanges = "s/changes"\nledger = "-"\nquiet = true\n[[source]]\nfrom = "."'
    done = here(
        "sync",
        "--config",
        str(write_files(tmp_path, {"a.txt": "One", "loadstone.toml": config}) / "loadstone.toml"),
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [line.get("reason") for line in records(done.stdout)] == [None, "secret", "own-output"]
    assert [change["text"] for change in records((tmp_path / "s/changes").read_text())] == ["One"]
    (tmp_path / "loadstone.toml").rename("job.toml")
    assert [record["text"] for record in records(here("export", "--config", "job.toml").stdout)] == ["One"]


def test_a_pattern_that_begins_with_the_folder_is_pointed_out(here, tmp_path):
    def summary(pattern):
        return here("load", "docs/", "--exclude", pattern, "--exclude", "*.png").stderr

    write_files(tmp_path, {"docs/private/a.png": ""})
    assert "Write it as /private" in summary("docs/private/")
    assert "Write it as /private" in summary(f"{tmp_path}/docs/private")
    assert "Write it as" not in summary("private/")
    (tmp_path / "docs/docs").mkdir()
    assert "Write it as" not in summary("docs/private/")


def test_a_sync_that_fails_fast_does_not_claim_to_have_synced(here):
    done = here("sync", "typo", "--store", "s", "--fail-fast")
    assert (done.returncode, done.stderr.startswith("Stopped at the first failure")) == (1, True)
    assert "No sync has finished" in here("export", "--store", "s").stderr


def test_the_output_may_not_overwrite_a_source(here, tmp_path):
    write_files(tmp_path, {"a.jsonl": '{"precious": 1}'})
    assert here("load", "a.jsonl", "-o", "a.jsonl").returncode == 2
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


@pytest.mark.parametrize("arguments", [["export"], ["report"], ["why", "a"], ["sync", "--dry-run"], ["load"]])
def test_every_command_stops_quietly_when_both_its_pipes_are_closed(
    here, site, tmp_path, monkeypatch, arguments
):
    site.page("/")
    write_files(tmp_path, {"loadstone.toml": f'store = "s"\n[[source]]\nfrom = "{site.url()}"'})
    here("sync")
    site.serve("/", site.page("/").replace("about", "all about"))
    with contextlib.ExitStack() as stack:
        patch = stack.enter_context(monkeypatch.context())
        for stream in ("stdout", "stderr"):
            reader, writer = os.pipe()
            os.close(reader)
            patch.setattr(sys, stream, stack.enter_context(open(writer, "w")))
        assert here(*arguments).returncode == 141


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
