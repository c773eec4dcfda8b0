import gzip
import socket
import threading
import time
import zlib
from email.utils import formatdate

import pytest
from runs import crawl, run
from sites import html, prose

from loadstone._net.messages import Response
from loadstone._net.pace import Pace

pytestmark = pytest.mark.usefixtures("quick_retries")


def cut_short(call):
    call.begin(200, {"Content-Length": "9999"})
    call.wfile.write(html(prose("half")).encode())
    call.hang_up()


def broken_chunks(call):
    call.begin(200, {"Transfer-Encoding": "chunked"})
    call.wfile.write(b"b\r\n<p>half</p>\r\n")
    call.hang_up()


FAULTS = {
    "http-500": lambda call: call.answer(html(prose("half")), 500),
    "http-503": lambda call: call.answer(html(prose("half")), 503),
    "connection-dropped": lambda call: call.hang_up(),
    "cut-short": cut_short,
    "cut-short ": broken_chunks,
    "timeout": lambda call: call.stall(),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_passing_fault_is_retried_and_a_lasting_one_reported(site, reason):
    site.page("/", "passing", "lasting")
    site.page("/passing")
    site.fail_first("/passing", 1, FAULTS[reason])
    site.routes["/lasting"] = FAULTS[reason]
    result = crawl(site, timeout=1 if reason == "timeout" else 20, retries=1)
    assert result.fates == {"/": "loaded", "/passing": "loaded", "/lasting": f"failed: {reason.strip()}"}
    assert "half" not in result.text


@pytest.mark.parametrize(
    ("status", "outcome"), [(404, "missing"), (410, "missing"), (401, "failed"), (403, "failed")]
)
def test_a_refusal_is_not_retried_or_indexed(site, status, outcome):
    site.page("/", "a")
    site.serve("/a", html(prose("refusal")), status)
    result = crawl(site)
    assert (result.fates["/a"], result.sources, len(site.hits("/a"))) == (
        f"{outcome}: http-{status}",
        ["/"],
        1,
    )
    assert crawl(site, "/a").fates == {"/a": f"failed: http-{status}"}


def test_retry_after_pauses_the_whole_host_and_spends_no_retry(site):
    site.page("/", "a", "b")
    site.page("/a")
    site.page("/b")
    site.fail_first("/a", 1, lambda call: call.answer("", 429, {"Retry-After": "2"}))
    assert crawl(site, retries=0, connections=1).sources == ["/", "/a", "/b"]
    refused = site.hits("/a")[0].time
    assert min(seen.time for seen in site.seen if seen.time > refused) >= refused + 2


def test_a_burst_of_429s_is_one_step_of_backoff():
    pace, started = Pace(16), time.monotonic()
    pace.connections = 8
    for _ in range(8):
        pace.throttle(started, 0)
    assert pace.connections == 4
    assert 0 < pace.pause_left <= 1


def test_the_pace_rises_with_quick_answers_and_falls_with_slow_ones():
    pace = Pace(16)
    assert pace.connections == 2
    for _ in range(30):
        pace.answered(0.05, time.monotonic())
    assert pace.connections == 16
    for _ in range(6):
        pace.answered(2.0, time.monotonic())
    assert pace.connections < 6


def test_connections_grow_to_the_limit_and_no_further(site):
    lock, busy, most = threading.Lock(), set(), []

    def answer(call):
        with lock:
            busy.add(call.path)
            most.append(len(busy))
        time.sleep(0.1)
        busy.remove(call.path)
        call.answer(html(prose(call.path)))

    site.page("/", *map(str, range(30)))
    site.routes.update({f"/{number}": answer for number in range(30)})
    crawl(site, connections=5)
    assert max(most) == 5


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 37),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 37),
        ("Sun Nov  6 08:49:37 1994", 37),
        ("Sun, 06 Nov 1990 08:49:37 GMT", 0),
        ("-5", 0),
        ("soon", 0),
    ],
)
def test_retry_after_in_each_form(value, seconds):
    assert Response("", 429, [("retry-after", value), ("date", formatdate(784111740))]).retry_after == seconds


@pytest.mark.parametrize("header", [{}, {"Retry-After": "3600"}])
def test_the_wait_for_a_throttling_host_is_bounded(site, header):
    site.page("/", "a", "b")
    site.serve("/a", "", 429, header)
    site.page("/b")
    assert crawl(site, max_wait=1.5).fates == {"/": "loaded", "/a": "failed: http-429", "/b": "loaded"}
    assert len(site.hits("/a")) <= (1 if header else 3)


@pytest.mark.parametrize("fault", ["connection-dropped", "http-503", "timeout"])
def test_a_dead_host_fails_its_remaining_urls_unasked(site, fault):
    site.page("/", *map(str, range(300)))
    site.routes["/0"] = lambda call: (
        site.routes.clear(),
        setattr(site, "otherwise", FAULTS[fault]),
        call.hang_up(),
    )
    site.routes.update({f"/{number}": FAULTS[fault] for number in range(1, 300)})
    result = crawl(site, timeout=1 if fault == "timeout" else 20)
    assert [entry.outcome for entry in result.ledger].count("failed") == 300
    assert list(result.fates.values()).count("failed: host-down") > 200


def test_many_broken_pages_do_not_condemn_a_live_host(site):
    site.page("/", *map(str, range(12)), "good")
    site.routes.update({f"/{number}": FAULTS["http-500"] for number in range(12)})
    site.page("/good")
    assert set(crawl(site).fates.values()) == {"loaded", "failed: http-500"}
    assert site.hits("/good")


def test_a_refused_connection_names_itself():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        (entry,) = run(f"http://127.0.0.1:{bound.getsockname()[1]}/").ledger
    assert (entry.outcome, entry.reason) == ("failed", "connection-failed")


def drip(call):
    call.begin(200, {"Connection": "close"})
    for _ in range(600):
        call.wfile.write(b" ")
        time.sleep(0.05)


def test_each_limit_fails_its_own_page(site):
    site.page("/", "big", "bomb", "drip", "deep", "r0", "garbled", "odd")
    site.serve("/big", "x" * 200_000)
    site.serve("/bomb", gzip.compress(bytes(50_000_000), 1)[:90_000], headers={"Content-Encoding": "gzip"})
    site.routes["/drip"] = drip
    site.serve("/deep", "<div>" * 10_000 + "Deep")
    site.serve("/garbled", "not gzip at all", headers={"Content-Encoding": "gzip"})
    site.redirect("/odd", "mailto:someone@example.org")
    for number in range(4):
        site.redirect(f"/r{number}", f"r{number + 1}")
    assert crawl(site, max_size="100KB", timeout=1.5, max_redirects=3).fates == {
        "/": "loaded",
        "/big": "failed: too-large",
        "/bomb": "failed: too-large",
        "/drip": "failed: too-slow",
        "/deep": "failed: too-deep",
        "/r0": "failed: too-many-redirects",
        "/garbled": "failed: corrupt",
        "/odd": "failed: bad-redirect",
    }


def test_a_slow_page_delays_output_but_not_fetching(site):
    """The first page answers only once pages two links past its successors have been asked for."""
    reached = threading.Event()
    site.page("/", "slow", *map(str, range(100)))
    site.routes["/slow"] = lambda call: call.answer(html(prose(f"waited {reached.wait(30)}")))
    for number in range(100):
        site.page(f"/{number}", "deeper")
    site.page("/deeper", "deepest")
    site.routes["/deepest"] = lambda call: (reached.set(), call.answer(html(prose("deepest"))))
    result = crawl(site, timeout=60)
    assert "waited True" in result.text
    assert result.sources == ["/", "/slow", *(f"/{number}" for number in range(100)), "/deeper", "/deepest"]
    assert len(site.hits("/deeper")) == 1


def test_a_slow_host_does_not_hold_up_another(site, new_site):
    quick, done = new_site(), threading.Event()
    site.routes["/"] = lambda call: call.answer(html(prose(f"waited {done.wait(30)}")))
    quick.page("/", "last")
    quick.routes["/last"] = lambda call: (done.set(), call.answer(html(prose("last"))))
    assert "waited True" in run(site.url(), quick.url(), timeout=60).text


@pytest.mark.parametrize(("rest", "fate"), [(0, "loaded"), (500, "failed: cut-short")])
def test_partial_content_loads_only_if_it_is_the_whole(site, quick_retries, rest, fate):
    page = site.page("/")
    site.serve("/", page, 206, {"Content-Range": f"bytes 0-{len(page) - 1}/{len(page) + rest}"})
    assert crawl(site).fates == {"/": fate}


PAGE = html(prose("packed")).encode()
WHOLE, FIRST, SECOND = map(gzip.compress, (PAGE, PAGE[:150], PAGE[150:]))
PACKED = {
    "a comment after it": ("gzip", WHOLE + b"\n<!-- from the cache -->", "loaded"),
    "members": ("x-gzip", FIRST + b"\0\0" + gzip.compress(b"") * 2000 + SECOND + b"\n", "loaded"),
    "deflate": ("deflate", zlib.compress(PAGE) + b"\n", "loaded"),
    "bare deflate": ("Deflate", zlib.compress(PAGE, wbits=-15), "loaded"),
    "layers": ("deflate, identity, gzip", gzip.compress(zlib.compress(PAGE)), "loaded"),
    "no checksum": ("gzip", WHOLE[:-8], "failed: cut-short"),
    "a cut member": ("gzip", FIRST + SECOND[:-20], "failed: cut-short"),
    "a member's first byte": ("gzip", FIRST + SECOND[:1], "failed: cut-short"),
    "a wrong checksum": ("gzip", FIRST + SECOND[:-8] + bytes(8), "failed: corrupt"),
    "endless layers": ("gzip," * 99, WHOLE, "failed: corrupt"),
}


@pytest.mark.parametrize("kind", PACKED)
def test_a_packed_body_loads_only_if_it_is_whole(site, kind):
    coding, body, fate = PACKED[kind]
    site.serve("/", body, headers={"Content-Encoding": coding})
    result = crawl(site, raw=True, retries=0)
    assert (result.fates, result.text) == ({"/": fate}, PAGE.decode() if fate == "loaded" else "")


def test_a_redirect_needs_no_whole_body(site):
    site.routes["/"] = lambda call: (
        call.begin(302, {"Location": "/a", "Content-Length": "9"}),
        call.hang_up(),
    )
    site.page("/a")
    assert crawl(site).sources == ["/a"]
