import asyncio
import gc
import logging
import threading

import pytest
from runs import write_files
from sites import html, prose

import loadstone


def engine_threads():
    for thread in threading.enumerate():
        if thread.name == "loadstone":
            thread.join(5)
    return [thread for thread in threading.enumerate() if thread.name == "loadstone"]


@pytest.fixture
def stalling(site):
    """Ten pages that load, then some that never answer."""
    site.page("/", *map(str, range(14)))
    for number in range(10):
        site.page(f"/{number}")
    site.routes.update({f"/{number}": lambda call: call.stall() for number in range(10, 14)})
    return site


def assert_stopped_after_two(run):
    assert [entry.reason for entry in run.ledger] == [None, None] + ["not-reached"] * 13
    assert not engine_threads()


def test_nothing_happens_until_it_is_iterated(site):
    with loadstone.load(site.url()) as run:
        assert not list(run.ledger)
    assert not site.seen
    assert [(entry.input, entry.reason) for entry in run.ledger] == [(site.url(), "not-reached")]


def test_break_stops_all_work_and_the_ledger_shows_what_was_not_delivered(stalling, caplog):
    run = loadstone.load(stalling.url(), timeout=60)
    for number, _ in enumerate(run):
        if number == 1:
            break
    assert_stopped_after_two(run)
    assert not caplog.records


def test_close_does_the_same(stalling):
    run = loadstone.load(stalling.url(), timeout=60)
    next(run), next(run)
    run.close()
    assert_stopped_after_two(run)
    assert list(run) == []


def test_a_run_that_is_dropped_stops(stalling):
    run = loadstone.load(stalling.url(), timeout=60)
    next(run)
    del run
    gc.collect()
    assert not engine_threads()


def test_a_caller_that_stops_taking_stops_the_reading(site):
    site.page("/", *map(str, range(600)))
    site.otherwise = lambda call: call.answer(html(prose(call.path)), 200 if call.path[1:].isdigit() else 404)
    with loadstone.load(site.url()) as run:
        next(run)
        site.closing.wait(1.5)
        assert len(site.seen) < 150


def test_load_works_inside_a_running_loop(site):
    site.page("/")

    async def main():
        return list(loadstone.load(site.url()))

    assert len(asyncio.run(main())) == 1


def test_aload_leaves_the_loop_free(site):
    answered = threading.Event()
    site.routes["/"] = lambda call: call.answer(html(prose(f"free {answered.wait(30)}")))

    async def main():
        asyncio.get_running_loop().call_later(0.2, answered.set)
        return [document.text async for document in loadstone.aload(site.url(), timeout=60)]

    assert "free True" in asyncio.run(main())[0]


def test_aload_stops_on_leaving_or_on_cancellation(stalling):
    async def main():
        async with loadstone.aload(stalling.url(), timeout=60) as run:
            await anext(run), await anext(run)
        assert_stopped_after_two(run)
        run = loadstone.aload(stalling.url("/10"), timeout=60)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(run), 0.3)
        assert [entry.reason for entry in run.ledger] == ["not-reached"]

    asyncio.run(main())


def test_failures_log_one_warning_and_raise_only_when_asked(tmp_path, caplog):
    write_files(tmp_path, {"a.pdf": "%PDF-1.4 torn", "b.pdf": "%PDF-1.4 torn", "c.txt": "Fine"})
    with loadstone.load(tmp_path) as run:
        assert len(list(run)) == 1
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
    with pytest.raises(loadstone.LoadError, match=r"2 of 3 inputs failed.*a\.pdf \(corrupt\)"):
        run.raise_for_failures()
    assert run.ledger.counts() == {"loaded": 1, "failed": 2}
    assert run.ledger[-1] == run.ledger.get(tmp_path / "c.txt")


def test_parse_reads_bytes():
    documents = loadstone.parse(b"plan;price\nBasic;9,99\n", name="plans.csv")
    assert [(d.text, d.metadata) for d in documents] == [
        ("plan: Basic\nprice: 9,99", {"source": "plans.csv", "type": "csv", "row": 1})
    ]
    with pytest.raises(loadstone.Failed) as caught:
        loadstone.parse(b"%PDF-1.4 torn", name="a.pdf")
    assert caught.value.reason == "corrupt"


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (["x"], {"max_page": 1}, "did you mean 'max_pages'"),
        (["x"], {"depth": -1}, "depth must be a whole number"),
        (["x"], {"depth": True}, "depth must be a whole number"),
        (["x"], {"by": "page"}, "one of unit, section, file"),
        (["x"], {"select": "p >"}, "not a CSS selector"),
        (["x"], {"jq": ".a |"}, "jq"),
        (["x"], {"encoding": "klingon"}, "not a known encoding"),
        (["x"], {"delimiter": ";;"}, "one character"),
        (["x"], {"header": "A: b\r\nC: d"}, "one line each"),
        (["x"], {"ca_bundle": "no-such.pem"}, "PEM"),
        (["x"], {"proxy": "socks5://127.0.0.1:1"}, "HTTP proxy"),
        (["x"], {"chunk_size": 10, "chunk_overlap": 10}, "smaller"),
        (["ftp://example.org/"], {}, "not supported"),
        (["http://"], {}, "not a valid"),
        ([["a", "b"]], {}, "separate arguments"),
        ([{"form": "x"}], {}, "did you mean 'from'"),
    ],
)
def test_misuse_is_refused_at_once(sources, options, message):
    with pytest.raises(loadstone.UsageError, match=message):
        loadstone.load(*sources, **options)


@pytest.mark.own_processes
def test_small_texts_are_parsed_with_no_process_but_a_query_is_not(monkeypatch):
    started = []
    start = asyncio.create_subprocess_exec
    monkeypatch.setattr(
        asyncio, "create_subprocess_exec", lambda *a, **k: started.append(a) or start(*a, **k)
    )
    assert [document.text for document in loadstone.parse(b'{"a": "text"}', "a.json")] == ["a: text"]
    assert not started
    with pytest.raises(loadstone.Failed, match="timeout"):
        loadstone.parse(b"1", "a.json", jq="until(false; .)", parse_timeout=0.5)


def test_ids_are_those_that_users_indexes_already_hold():
    ids = [document.id for document in loadstone.parse(b"a\n1\n1\n", "a.csv")]
    assert ids == ["52da4cd48b70d46215eeb3e64edb90c0", "036077144ad17612d5686718d9872a37"]
