import asyncio
import gc
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from runs import COMMAND, load_folder, write_files
from samples import binary_workbook, converted, members, package, workbook

import loadstone
from loadstone._engine.executors import local
from loadstone._engine.executors.calls import Call
from loadstone._engine.executors.pool import Pool
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._parsers.run import installed_parsers

pytestmark = pytest.mark.own_processes

PLUGIN = """
import os, time
from loadstone import Part

def parse(file):
    order = file.read().decode()
    print("noise on standard output")
    if order == "crash":
        os.abort()
    if order.startswith("hang"):
        open(order.split()[1], "w").write(str(os.getpid()))
        time.sleep(100)
    if order == "hoard":
        bytearray(2_000_000_000)
    yield Part(order)
"""


@pytest.fixture
def plugin(tmp_path_factory, monkeypatch):
    """An installed package that adds a parser for .order files."""
    files = {
        "orders.py": PLUGIN,
        "orders-1.dist-info/METADATA": "Name: orders\nVersion: 1\n",
        "orders-1.dist-info/entry_points.txt": "[loadstone.parsers]\norder = orders:parse\n",
    }
    folder = write_files(tmp_path_factory.mktemp("site-packages"), files)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    installed_parsers.cache_clear()
    yield
    installed_parsers.cache_clear()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def test_a_parser_that_crashes_hangs_or_hoards_fails_its_file_alone(tmp_path, plugin):
    """Each comes after enough quick files to be amid a batch."""
    orders = {f"{number:03}.order": "fine" for number in range(150)}
    fates = dict.fromkeys(orders, "loaded")
    for name, order, fate in [
        ("040.order", "crash", "failed: crashed"),
        ("080.order", f"hang {os.devnull}", "failed: timeout"),
        ("120.order", "hoard", "failed: too-large" if sys.platform == "linux" else "loaded"),
    ]:
        orders[name], fates[name] = order, fate
    assert load_folder(write_files(tmp_path, orders), parse_timeout=4, max_memory="1GB").fates == fates


def test_the_files_in_a_batch_do_not_wait_for_one_that_hangs(plugin):
    async def texts():
        pool = Pool(2)
        orders = [*["early"] * 30, f"hang {os.devnull}", *["late"] * 30]
        reads = [asyncio.create_task(pool.read(Call(File("a.order", order.encode())))) for order in orders]
        hanging = reads.pop(30)
        try:
            contents = await asyncio.wait_for(asyncio.gather(*reads), 60)
            assert hanging.cancel()
        finally:
            await pool.close()
        return [part.text for content in contents for part in content.parts]

    assert asyncio.run(texts()) == ["early"] * 30 + ["late"] * 30


def test_a_file_too_large_for_a_workers_memory_takes_no_other_with_it():
    async def outcomes():
        pool, options = Pool(1), Options(max_memory=60 * 10**6)
        texts = [*[b"Small."] * 20, bytes(61 * 10**6), b"Small."]
        reads = [pool.read(Call(File("a.txt", text, options))) for text in texts]
        try:
            return await asyncio.gather(*reads, return_exceptions=True)
        finally:
            await pool.close()

    *before, large, after = asyncio.run(outcomes())
    assert [part.text for content in (*before, after) for part in content.parts] == ["Small."] * 21
    assert isinstance(large, loadstone.Failed) or large.problem


def test_workers_die_with_their_parent(tmp_path, plugin):
    mark = tmp_path / "pid"
    write_files(tmp_path, {"in/a.order": f"hang {mark}"})
    with subprocess.Popen([*COMMAND, "load", tmp_path / "in"]) as parent:
        wait_until(lambda: mark.exists() and mark.read_text())
        parent.kill()
    wait_until(lambda: not is_running(mark.read_text()))


def test_a_script_needs_no_main_guard(tmp_path):
    script = "import loadstone\nprint('once')\nprint(next(iter(loadstone.load('a.txt'))).text)"
    write_files(tmp_path, {"a.txt": "Hello", "script.py": script})
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("once\nHello\n", "")


def test_the_callers_parser_runs_in_the_callers_process(tmp_path):
    write_files(tmp_path, {"a.note": "x", "b.note": "", "c.txt": "Plain"})

    def parse(file):
        yield loadstone.Part(f"{os.getpid()} {1 / len(file.read())}")

    result = load_folder(tmp_path, parsers={"NOTE": parse})
    assert result.fates == {"a.note": "loaded", "b.note": "failed: corrupt", "c.txt": "loaded"}
    assert (result.documents[0].text, result.documents[0].metadata["type"]) == (f"{os.getpid()} 1.0", "note")


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads peak memory from /proc")
def test_memory_does_not_grow_with_a_tables_rows(tmp_path):
    script = (
        "import loadstone, re, sys; count = sum(1 for _ in loadstone.load(sys.argv[1]))\n"
        "print(count, re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    )

    def peak(rows):
        (tmp_path / "a.csv").write_text("id,note\n" + "".join(f"{n},{'word ' * 30}\n" for n in range(rows)))
        count, kilobytes = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.csv"]).split()
        assert int(count) == rows
        return int(kilobytes)

    assert peak(160_000) < 1.3 * peak(55_000)


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><th>a<td>" * 50 + "<p>ab" * 40_000,
        "<table><tr><th colspan=2>a<td>" * 120 + "<p>ab" * 20_000,
        "<table><tr>" + "<th>a" * 15 + "<tr><td>ab" * 10_000,
        "<ul><li>a<blockquote>" * 150 + "<p>ab" * 20_000,
    ],
    ids=["nested tables", "nested spans", "short rows", "nested lists"],
)
def test_a_page_loads_in_memory_that_fits_its_size(site, page):
    site.serve("/", page)
    [document] = loadstone.load(site.url(), depth=0, max_memory="200MB")
    assert document.text.count("ab") == page.count(">ab")


@pytest.mark.parametrize(
    ("page", "limits", "is_sent"),
    [
        ("<p>Short.", {}, False),
        ("<p>Short.", {"max_memory": "300MB"}, True),
        ("<p>Short.", {"parse_timeout": 9}, True),
        ("<p>ab" * 6000, {}, True),
        (f"<p><a href='#{'> ' * 2000}'>Open<p>ab", {}, True),
    ],
    ids=["light", "little memory", "little time", "many tags", "a long address"],
)
def test_a_page_that_could_pass_a_limit_goes_to_a_worker(site, monkeypatch, page, limits, is_sent):
    read, sent = Pool.read, []

    def noted(pool, call):
        sent.append(call.file.url)
        return read(pool, call)

    monkeypatch.setattr(Pool, "read", noted)
    site.serve("/", page)
    assert len(list(loadstone.load(site.url(), depth=0, **limits))) == 1
    assert (site.url() in sent) == is_sent


def test_only_a_small_text_on_a_disk_that_answers_needs_no_worker(tmp_path, monkeypatch):
    read, in_memory, sent, ended = Pool.read, Call.in_memory, set(), threading.Event()

    def noted(pool, call):
        sent.add(call.file.name)
        return read(pool, call)

    def stalling(call):
        return ended.wait(60) if call.file.name == "slow.md" else in_memory(call)

    monkeypatch.setattr(Pool, "read", noted)
    monkeypatch.setattr(Call, "in_memory", stalling)
    monkeypatch.setattr(local, "_SMALL_JOB", 60)
    files = {
        "small.md": "Short.",
        "slow.md": "Slow.",
        "large.md": "Long. " * 20_000,
        "a.rtf": r"{\rtf1 Rich}",
    }
    assert len(list(loadstone.load(write_files(tmp_path, files)))) == 4
    ended.set()
    assert sent == {"slow.md", "large.md", "a.rtf"}


def test_a_stray_cell_loads_in_little_memory(tmp_path):
    corner = workbook(["item", "price"], ["bolt", 5], change=lambda sheet: sheet.cell(2**20, 2**14, "note"))
    parts = members(converted("stray.ods"))
    parts["content.xml"] = parts["content.xml"].replace(b'"65533"', b'"1048573"')
    texts = {(0, 0): "item", (0, 1): "price", (1, 0): "bolt", (1, 1): "5", (2**20 - 1, 2**14 - 1): "note"}
    files = {"a.xlsx": corner, "b.xlsb": binary_workbook(texts), "c.xls": converted("stray.xls")}
    result = load_folder(write_files(tmp_path, files | {"d.ods": package(parts)}), max_memory="150MB")
    assert [document.text for document in result.documents] == [
        text
        for column in (16384, 16384, 256, 256)
        for text in ("item: bolt\nprice: 5", f"column {column}: note")
    ]


def test_a_stop_does_not_interrupt_the_ending_of_the_workers(tmp_path, monkeypatch):
    close, began, ended = Pool.close, threading.Event(), threading.Event()

    async def close_slowly(workers):
        began.set()
        await asyncio.sleep(0.2)
        await close(workers)
        ended.set()

    monkeypatch.setattr(Pool, "close", close_slowly)
    with loadstone.load(write_files(tmp_path, {"a.txt": "Text"})) as run:
        next(run)
        assert began.wait(30)
    assert ended.is_set()


def test_a_crawl_may_end_while_its_workers_start(site, monkeypatch, caplog):
    monkeypatch.setattr("loadstone._engine.executors.local._SMALL_JOB", 0)
    site.page("/")
    assert len(list(loadstone.load(site.url()))) == 1
    gc.collect()
    assert caplog.records == []
