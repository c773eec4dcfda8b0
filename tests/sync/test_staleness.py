"""Nothing stays stale."""

import contextlib
import json
import os
import time
from email.utils import formatdate, parsedate_to_datetime
from unittest import mock

import pytest
from sites import html, prose
from sync.syncing import Nights, fill, write

from loadstone._store.transaction import SyncTransaction

DAY = 24 * 3600


def dated(body, days_ago, *, repeats_date=False):
    """As a file server with no ETags answers."""
    modified = int(time.time()) - days_ago * DAY
    date = {"Last-Modified": formatdate(modified, usegmt=True)}

    def answer(call):
        since = call.headers["If-Modified-Since"]
        if since and parsedate_to_datetime(since).timestamp() >= modified:
            call.answer("", 304, date if repeats_date else {})
        else:
            call.answer(body, 200, date)

    return answer


def tagged(body, headers, *, repeats_them=True):
    def answer(call):
        is_same = call.headers["If-None-Match"] == '"1"'
        extra = headers if repeats_them or not is_same else {}
        call.answer("" if is_same else body, 304 if is_same else 200, {"ETag": '"1"', **extra})

    return answer


def later(seconds):
    return mock.patch("time.time", lambda now=time.time: now() + seconds)


def cut_off(nights):
    with (
        mock.patch.object(SyncTransaction, "weigh", side_effect=InterruptedError),
        contextlib.suppress(Exception),
    ):
        nights()


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize("title", ["Service unavailable", "Kurze Pause"])
def test_a_notices_date_does_not_hide_the_page(web, site, title, is_known):
    fill(site, 4)
    page, notice = dated(html(prose("back")), 9), dated(html("<p>Try again later.</p>", title=title), 1)
    for site.routes["/p0"] in [page] * is_known + [notice, notice, notice, page]:
        web()
    assert web.corpus() == web.fresh()


def test_an_older_file_that_is_put_back_is_read(web, site):
    for mark, age in (("new", 1), ("old", 9)):
        site.routes["/"] = dated(html(prose(mark)), age, repeats_date=True)
        web()
    assert "about old" in web.text()


def test_a_robots_header_is_seen_behind_a_304(web, site):
    fill(site, 2)
    site.routes["/p0"] = tagged(html(prose("/p0")), headers := {})
    web()
    headers["X-Robots-Tag"] = "noindex"
    assert web().removed == 1
    headers.clear()
    assert web().added == 1


def test_a_304_is_not_believed_for_ever(web, site):
    fill(site, 2)
    site.routes["/p0"] = tagged(html(prose("/p0")), headers := {}, repeats_them=False)
    web()
    headers["X-Robots-Tag"] = "noindex"
    assert web().removed == 0
    with later(31 * DAY):
        assert web().removed == 1


def test_a_page_with_its_own_date_keeps_the_site_wide_paragraph(web, site):
    paths = fill(site, 9)
    for path in paths:
        day = "2026-09-15" if path == "/p8" else "2026-03-01"
        site.serve(path, html(f"{prose(path)}<p>Orders placed before {day} are refunded.</p>"))
    web()
    assert (web.text().count("2026-03-01"), web.text().count("2026-09-15")) == (1, 1)


def test_a_known_page_is_asked_for_again_after_a_stopped_run(web, site):
    fill(site, 2)
    web()
    site.serve("/p0", html(prose("passing")))
    cut_off(web)
    site.serve("/p0", html(prose("lasting")))
    web()
    assert web.corpus() == web.fresh()


@pytest.mark.parametrize(("minutes", "requests"), [(1, 1), (31, 2)])
def test_a_new_page_is_trusted_only_by_a_run_that_goes_on_soon(web, site, minutes, requests):
    fill(site, 2)
    cut_off(web)
    with later(60 * minutes):
        web()
    assert len(site.hits("/p0")) == requests


def test_nothing_is_trusted_from_a_run_that_failed_fast(web, site):
    fill(site, 2)
    site.serve("/p0", html("<p>Kurze Pause.</p>"))
    site.serve("/p1", status=500)
    web(fail_fast=True)
    fill(site, 2)
    web()
    assert web.corpus() == web.fresh()


@pytest.mark.parametrize("first", ["docs", ".", "docs/0.note"])
def test_another_spelling_of_a_source_changes_nothing(tmp_path, folder, monkeypatch, first):
    monkeypatch.chdir(folder if first == "." else tmp_path)
    nights, place = Nights(tmp_path), os.path.abspath(first)
    nights(first)
    os.symlink(place, tmp_path / "link.note")
    for spelling in (place, f"../{os.path.relpath(place, '..')}", tmp_path / "link.note", first):
        result = nights(spelling, prune=True)
        assert (nights.changes, result.advice, result.held) == ([], [], [])
    write(folder, {"0.note": "Edited", "new.note": "New"})
    nights(place)
    assert nights.corpus() == Nights(tmp_path, first).fresh()


@pytest.mark.parametrize(("count", "removed"), [(1, [1, 0]), (60, [0, 60])])
@pytest.mark.parametrize("source", ["folder", "file", "url"])
def test_records_go_when_their_list_empties(tmp_path, site, source, count, removed):
    def publish(tickets):
        site.serve("/", data := json.dumps({"tickets": tickets}), type="application/json")
        write(tmp_path, {"in/a.json": data})

    nights = Nights(
        tmp_path, {"folder": tmp_path / "in", "file": tmp_path / "in/a.json", "url": site.url()}[source]
    )
    publish([{"body": f"Tray {number} is stuck."} for number in range(count)])
    nights(jq=".tickets[]")
    publish([])
    assert [nights(jq=".tickets[]").removed for _ in removed] == removed
