import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from fake_arxiv import feed

import loadstone
from loadstone._sources.arxiv.api import Gate


def gaps(arxiv):
    return [later.time - earlier.time for earlier, later in pairwise(arxiv.site.seen)]


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr("loadstone._net.pace._FIRST_PAUSE", 0.1)


def test_the_interval_holds_across_threads_retries_and_redirects(arxiv, monkeypatch):
    monkeypatch.setattr("loadstone._sources.arxiv.api.INTERVAL", 0.15)
    arxiv.add_many(1)
    arxiv.site.routes["/moved"] = arxiv.site.routes["/api/query"]
    moved = arxiv.site.url("/moved?start=0&max_results=1")
    arxiv.script = [("", 500), feed(), ("", 302, {"Location": moved})]
    with ThreadPoolExecutor(3) as threads:
        runs = [threads.submit(list, loadstone.load("arxiv:trams", abstracts=True)) for _ in range(3)]
    assert [len(run.result()) for run in runs] == [1, 1, 1]
    assert len(arxiv.site.seen) == 6 and min(gaps(arxiv)) >= 0.15


def test_leaving_the_queue_neither_blocks_it_nor_lets_the_next_one_in():
    gate, entered = Gate(), []

    async def enter(name):
        async with gate.turn():
            entered.append(name)

    async def scene():
        async with gate.turn():
            leavers = [asyncio.create_task(enter("leaver")) for _ in range(3)]
            last = asyncio.create_task(enter("last"))
            await asyncio.sleep(0)
            for leaver in leavers:
                leaver.cancel()
            await asyncio.sleep(0.05)
            assert entered == []
        await asyncio.wait_for(last, 10)

    asyncio.run(scene())
    assert entered == ["last"]


def test_a_429_is_met_with_growing_pauses(arxiv, short_pauses):
    arxiv.add_many(1)
    arxiv.script = [("Rate exceeded.", 429)] * 3
    assert len(list(loadstone.load("arxiv:2001.00001", abstracts=True))) == 1
    assert all(gap >= least for gap, least in zip(gaps(arxiv), (0.1, 0.2, 0.4), strict=True))


def test_lasting_429s_end_in_a_clear_failure(arxiv, short_pauses):
    arxiv.script = [("Rate exceeded.", 429)] * 20
    run = loadstone.load("arxiv:trams", max_wait=0.25)
    assert list(run) == []
    (entry,) = run.ledger
    assert (entry.outcome, entry.reason) == ("failed", "http-429") and "--max-wait" in entry.detail


def test_an_outage_asks_for_no_robots_txt(arxiv):
    arxiv.script = [("", 500)] * 40
    run = loadstone.load(*(f"arxiv:topic{number}" for number in range(6)), retries=0)
    assert list(run) == []
    assert [entry.outcome for entry in run.ledger] == ["failed"] * 6
    assert len(arxiv.queries) == len(arxiv.site.seen)
