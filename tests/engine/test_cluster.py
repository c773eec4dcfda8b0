import os
import subprocess
import sys
from itertools import pairwise

import pytest
from pdfs import pdf
from runs import crawl, run, write_files
from sites import fact, html, prose, themed

import loadstone

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def client():
    """A scheduler with no workers yet."""
    from distributed import Client, LocalCluster

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def start_worker(client, tmp_path_factory):
    workers = []

    def start(before="pass"):
        script = f"{before}; from distributed.cli.dask_worker import main; main()"
        flags = [
            "--host",
            "127.0.0.1",
            "--dashboard-address",
            "127.0.0.1:0",
            "--no-dashboard",
            "--no-nanny",
            "--nthreads",
            "1",
        ]
        arguments = [sys.executable, "-c", script, client.scheduler.address, *flags]
        workers.append(
            subprocess.Popen(arguments, cwd=tmp_path_factory.mktemp("worker"), stderr=subprocess.DEVNULL)
        )
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
        worker.wait()


def test_the_corpus_is_a_local_runs_though_a_worker_dies_and_another_joins(
    site, tmp_path, client, start_worker
):
    site.page("/", "gone", "moved", "a.pdf", *map(str, range(40)))
    site.redirect("/moved", "/3")
    site.serve("/a.pdf", pdf(["Linked"]), type="application/pdf")
    for number in range(40):
        site.serve(f"/{number}", themed(number))
    folder = write_files(
        tmp_path / "in", {"a.csv": "a,b\n1,2\n", "b.pdf": pdf(["One", "Two"]), "c.pdf": "%PDF-1.4 torn"}
    )
    local = run(site.url(), folder, chunk_size=300)
    first = start_worker()
    client.wait_for_workers(1)
    site.fail_first("/20", 2, lambda call: (first.kill(), start_worker(), call.hang_up()))
    remote = run(site.url(), folder, chunk_size=300, cluster=client)
    assert first.wait(10) == -9
    assert sorted(remote.documents, key=lambda d: d.id) == sorted(local.documents, key=lambda d: d.id)
    assert remote.ledger == local.ledger
    assert fact(39) in remote.text
    assert remote.entry(site.url()).omitted

    options = {"store": tmp_path / "store", "chunk_size": 300, "cluster": client.scheduler.address}
    for added in (len(local.documents), 0):
        assert loadstone.sync(site.url(), folder, **options).added == added


def test_workers_fetch_objects_themselves_and_are_sent_what_they_cannot_reach(
    bucket, sshd, client, start_worker, caplog
):
    bucket.put({"a.csv": "a,b\n1,2\n", "b.md": "Berth 2 is free.", "c.txt": "Long " * 20_000})
    write_files(sshd.home, {"docs/a.md": "One.", "docs/b.md": "Two.", ".ssh/config": "IdentityFile ~/user"})
    local = run(bucket.url, folder := f"sftp://127.0.0.1:{sshd.port}/~/docs")
    # It knows neither the bucket's endpoint, which it is told, nor the SFTP server's key.
    start_worker(
        "import os; os.environ.update(AWS_SDK_UA_APP_ID='worker', AWS_ENDPOINT_URL='http://127.0.0.1:1'); "
        "os.environ['HOME'] = os.getcwd()"
    )
    client.wait_for_workers(1)
    asked = []
    bucket.fault = lambda request, key, answer: asked.append((key, "app/worker" in request.user_agent.string))
    remote = run(bucket.url, folder, cluster=client)
    assert (remote.text, {*remote.fates.values()}) == (local.text, {"loaded"})
    assert sorted(asked) == [("", False), ("a.csv", True), ("b.md", True), ("c.txt", True)]
    assert caplog.text.count("host-key") == 1
    assert sshd.connections == 3


def test_crawl_delay_holds_across_workers_and_their_deaths(site, client, start_worker):
    workers = {worker.pid: worker for worker in (start_worker(), start_worker())}
    client.wait_for_workers(2)
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.2", type="text/plain")
    site.page("/", *"abcd")
    for name in "abcd":
        site.page(f"/{name}")
    site.routes["/b"] = lambda call: (next(iter(workers.values())).kill(), call.answer(html(prose("b"))))
    assert len(crawl(site, cluster=client).documents) == 5
    assert min(later.time - earlier.time for earlier, later in pairwise(site.seen)) >= 0.2


def test_a_worker_of_another_version_is_refused(site, client, start_worker, here):
    start_worker("import loadstone._version as v; v.__version__ = '0.0.0'")
    client.wait_for_workers(1)
    done = here("load", site.url(), "--cluster", client.scheduler.address, "-o", os.devnull)
    assert (done.returncode, "has loadstone 0.0.0" in done.stderr, site.seen) == (2, True, [])
