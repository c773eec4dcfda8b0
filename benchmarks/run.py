"""Runs loadstone and its peers side by side on loopback. docs/benchmarks.md explains each table."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import HERE, measure, serving, table
from serve import generated_files

import loadstone

LOADSTONE = Path(sys.executable).with_name("loadstone")
CONTENDERS = HERE / "contenders"
MANUAL = Path("/usr/share/doc/python3.11/html")


def serving_manual():
    if not MANUAL.exists():
        raise SystemExit(f"{MANUAL} is missing: install Debian's python3.11-doc")
    return serving("--folder", MANUAL)


def manual(given):
    with serving_manual() as (url,):
        rows = {
            "loadstone": measure(LOADSTONE, "load", url, repeat=5),
            "bare loop": measure(sys.executable, CONTENDERS / "bare_loop.py", url, repeat=5),
        }
        if given.peers:
            rows["crawlberg"] = measure(given.peers, CONTENDERS / "crawlberg_http.py", url, repeat=5)
            theirs = (CONTENDERS / "recursive_loader.py", "langchain_community.document_loaders", "text")
            rows["LangChain with BeautifulSoup"] = measure(given.peers, *theirs, url)
            rows["Scrapy with trafilatura"] = measure(given.peers, CONTENDERS / "scrapy_trafilatura.py", url)
            rows["Crawl4AI"] = measure(given.peers, CONTENDERS / "crawl4ai_http.py", url)
    table("Python's manual to text", rows)


def dropin(given):
    script = CONTENDERS / "recursive_loader.py"
    with serving_manual() as (url,):
        rows = {
            "loadstone.langchain": measure(
                sys.executable, script, "loadstone.langchain", "raw", url, repeat=3
            )
        }
        if given.peers:
            rows["langchain-community"] = measure(
                given.peers, script, "langchain_community.document_loaders", "raw", url
            )
    table("RecursiveUrlLoader: Python's manual as raw HTML", rows)


def latency(_):
    with serving("--pages", 2000, "--latency", 0.1) as (url,):
        run = measure(LOADSTONE, "load", url, "--connections", 16)
    table("2,000 pages at 100 ms a response, 16 connections", {"loadstone": run})
    print(f"{2000 * 0.1 / 16 / run.wall:.0%} of what latency allows, start-up included")


def hosts(_):
    def seconds_for(quick, slow):
        started, left = time.perf_counter(), 200 * len(quick)
        for document in loadstone.load(*slow, *quick):
            left -= not document.metadata["source"].startswith(tuple(slow))
            if not left:
                return time.perf_counter() - started
        raise SystemExit("some pages did not load")

    with serving("--pages", 200, "--latency", 5, *[0.05] * 19) as (slow, *quick):
        rounds = [(seconds_for(quick, []), seconds_for(quick, [slow])) for _ in range(3)]
    alone, beside = (sorted(times)[1] for times in zip(*rounds, strict=True))
    print(f"\n19 hosts of 200 pages: {alone:.2f} s alone, {beside:.2f} s beside one that takes 5 s a page")


def scale(_):
    rows = {}
    for count in (2000, 20_000):
        with serving("--pages", count) as (url,), tempfile.TemporaryDirectory() as folder:
            generated_files(folder, count, ".html")
            for name, source in (("pages", url), ("files", folder)):
                rows[f"{count:,} {name}, load"] = measure(LOADSTONE, "load", source)
                with tempfile.TemporaryDirectory() as store:
                    rows[f"{count:,} {name}, sync"] = measure(LOADSTONE, "sync", source, "--store", store)
            slow = CONTENDERS / "slow_consumer.py"
            rows[f"{count:,} pages, slow consumer"] = measure(sys.executable, slow, url)
    table("Ten times the inputs", dict(sorted(rows.items(), key=lambda row: row[0].split(" ", 1)[1])))


def files(given):
    if not given.files:
        print("\nA mixed folder: skipped, as no --files FOLDER was given")
        return
    script, root = CONTENDERS / "markitdown_files.py", given.files.resolve()
    readable = {document.metadata["source"] for document in loadstone.load(root)}
    if given.peers:
        listed = subprocess.run([given.peers, script, root], capture_output=True, check=True).stdout
        readable &= {json.loads(line)["path"] for line in listed.splitlines()}
    with tempfile.TemporaryDirectory() as folder:
        paths = [path for path in sorted(readable) if Path(path).exists()]
        for number, path in enumerate(paths):
            shutil.copy(path, Path(folder, f"{number:04}-{Path(path).name}"))
        rows = {
            "loadstone": measure(LOADSTONE, "load", folder, repeat=5),
            "loadstone on one core": measure("taskset", "-c", "0", LOADSTONE, "load", folder, repeat=5),
        }
        # Two virtual cores may be halves of one. This row shows what the second is worth.
        twice = 'for core in 0 1; do taskset -c $core "$0" load "$1" & done; wait'
        rows["one core each, twice the work"] = measure("sh", "-c", twice, LOADSTONE, folder, repeat=3)
        if given.peers:
            rows["MarkItDown"] = measure(given.peers, script, folder)
    table(f"A mixed folder: the {len(paths)} files that all read", rows)


def startup(_):
    rows = {
        "python -c pass": measure(sys.executable, "-c", "pass", repeat=21),
        "import loadstone": measure(sys.executable, "-c", "import loadstone", repeat=21),
        "loadstone --help": measure(LOADSTONE, "--help", repeat=21),
    }
    print("\nStart-up", *(f"{name:<34}{run.wall * 1000:>6.0f} ms" for name, run in rows.items()), sep="\n")


def nights(_):
    class Index:
        embedded = 0

        def upsert(self, documents):
            self.embedded += len(documents)

        def delete(self, ids):
            pass

    print("\nPython's manual, synced in chunks of 1,500 characters")
    with serving_manual() as (url,), tempfile.TemporaryDirectory() as store:
        for night in ("first night", "unchanged night"):
            started, index = time.perf_counter(), Index()
            loadstone.sync(url, store=store, to=index, chunk_size=1500)
            print(
                f"{night:<34}{time.perf_counter() - started:>6.2f} s{index.embedded:>8,} chunks sent to "
                "be embedded"
            )


def cluster(_):
    from distributed import LocalCluster

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        serving("--pages", 20_000) as (url,),
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers,
    ):
        load = (LOADSTONE, "load", url, "--connections", 128, "--cluster", workers.scheduler_address)
        rows = {"whole pages": measure(*load), "chunks of 500": measure(*load, "--chunk-size", 500)}
    table("20,000 pages through two Dask workers (CPU and memory are the coordinator's)", rows)
    for name, run in rows.items():
        print(f"{name}: {20_000 / run.cpu:,.0f} inputs for each second of the coordinator's CPU")


BY_NAME = {
    benchmark.__name__: benchmark
    for benchmark in (manual, dropin, latency, hosts, scale, files, startup, nights, cluster)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BY_NAME)}; by default all")
    parser.add_argument("--peers", help="a Python that has peers.txt installed")
    parser.add_argument("--files", type=Path, help="a folder of mixed documents")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BY_NAME):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    for name in arguments.names or BY_NAME:
        BY_NAME[name](arguments)
