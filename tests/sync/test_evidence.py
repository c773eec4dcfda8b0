"""Deletion needs evidence."""

import random
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from pdfs import pdf
from sites import html, prose
from sync.syncing import Nights, fill, notes, write

LOGIN = html("<form><input name=user><input type=password name=pass></form>", title="Sign in")
SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'
MISHAPS = {
    "timeout": lambda call: call.stall(),
    "hang-up": lambda call: call.hang_up(),
    "403": lambda call: call.answer("No", 403),
    "429": lambda call: call.answer("Slow down", 429, {"Retry-After": "3600"}),
    "500": lambda call: call.answer("Oops", 500),
    "login form": lambda call: call.answer(LOGIN),
    "login redirect": lambda call: call.answer("", 302, {"Location": "/login"}),
    "shell": lambda call: call.answer(SHELL),
    "passing redirect": lambda call: call.answer("", 302, {"Location": "/p1"}),
    "passing redirect away": lambda call: call.answer("", 307, {"Location": "http://127.0.0.1:1/"}),
}


@pytest.fixture
def hub(web, site):
    """A synced site whose /p0 alone links to /child, and that to /grandchild."""
    fill(site, 3)
    site.page("/p0", "/child")
    site.page("/child", "/grandchild")
    site.page("/grandchild")
    site.serve("/login", LOGIN)
    web()
    return site.url("/p0")


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_keeps_the_page_and_those_behind_it(web, site, hub, mishap):
    before, healthy = web.corpus(), site.routes["/p0"]
    site.routes["/p0"] = MISHAPS[mishap]
    since = set()
    for _ in range(2):
        result = web(prune=True, max_wait=0, timeout=0.4 if mishap == "timeout" else None)
        since.add(result.ledger.get(hub).stale_since)
        assert (web.corpus(), web.changes, result.held) == (before, [], [])
    assert len(since) == 1 and None not in since
    site.routes["/p0"] = healthy
    assert web(prune=True).ledger.count_stale() == 0
    assert web.changes == []


def test_a_failed_hub_does_not_hide_an_edit_to_its_child(web, site, hub):
    site.serve("/p0", status=503)
    site.serve("/child", html(prose("edited")))
    assert (web().added, web.result.removed) == (1, 1)


def test_a_mishap_at_an_old_address_keeps_the_new_one(web, site, hub):
    site.redirect("/p1", "/new")
    site.page("/new")
    web()
    site.routes["/p1"] = MISHAPS["passing redirect away"]
    assert web(prune=True).removed == 0


def test_prune_follows_a_start_page_that_always_redirects(web, site):
    for version in ("/v1/", "/v2/"):
        site.redirect("/", version, 302)
        site.page(version, "a")
        site.page(version + "a")
        web(prune=True, allow_mass_change=True)
        assert web.corpus() == web.fresh()


def test_a_404_and_then_a_403_prune_nothing(web, site, hub):
    for status in (404, 403, 403):
        site.serve("/p0", status=status)
        assert web(prune=True).removed == 0


@pytest.mark.parametrize(
    "answer", [("", 404), (html("<p>Sorry, no such page.</p>", title="Page not found"), 200), ("", 200)]
)
def test_an_absent_page_goes_on_the_second_night(web, site, hub, answer):
    healthy = site.routes["/p0"]
    site.serve("/p0", *answer)
    assert web(prune=True).removed == 0
    site.routes["/p0"] = healthy
    web()
    site.serve("/p0", *answer)
    assert web(prune=True).removed == 0
    assert web(prune=True).removed == 3
    assert web.corpus() == web.fresh()


@pytest.mark.parametrize(
    "evidence",
    [
        lambda site: site.serve("/p2", status=410),
        lambda site: site.redirect("/p2", "/p1"),
        lambda site: site.page("/p2", head='<meta name="robots" content="noindex">'),
        lambda site: site.serve("/p2", html(prose("/p2")), headers={"X-Robots-Tag": "noindex"}),
        lambda site: site.serve("/robots.txt", "User-agent: *\nDisallow: /p2", type="text/plain"),
        lambda site: (site.redirect("/p2", "/new", 302), site.serve("/new", html(prose("/p2")))),
        lambda site: {"exclude": "p2"},
    ],
    ids=["410", "301", "noindex", "noindex header", "robots", "302 to its own text", "excluded"],
)
def test_evidence_removes_a_page_at_once(web, site, hub, evidence):
    options = given if isinstance(given := evidence(site), dict) else {}
    assert web(**options).removed == 1
    assert web.corpus() == web.fresh(**options)


def test_two_404s_count_only_if_they_are_the_grace_period_apart(web, site, hub):
    site.serve("/p2", status=404)
    assert [web(hours_later=hours).removed for hours in (0, 0, 11, 1)] == [0, 0, 0, 1]


@pytest.mark.parametrize("grace", [0, "0s", "30m", timedelta(minutes=59)])
def test_the_grace_period_can_be_set(web, site, hub, grace):
    site.serve("/p2", status=404)
    assert [web(hours_later=1, grace=grace).removed for _ in range(2)] == [0, 1]


def test_a_404_whose_text_is_at_a_new_url_goes_at_once(web, site, hub):
    site.serve("/p2", status=404)
    site.page("/p1", "/new")
    site.serve("/new", html(prose("/p2")))
    assert (web().added, web.result.removed) == (1, 1)


@pytest.mark.parametrize("status", [401, 403])
def test_a_page_that_is_refused_for_thirty_days_has_been_made_private(web, site, hub, status):
    site.serve("/p0", status=status)
    assert [web(hours_later=24 * days).removed for days in (1, 29, 1)] == [0, 0, 1]
    assert hub not in web.inputs() and site.url("/child") in web.inputs()
    with closing(sqlite3.connect(web.store / "loadstone.sqlite")) as db:
        assert not db.execute("SELECT * FROM readings WHERE input = ?", (hub,)).fetchall()


def test_a_site_that_refuses_everything_loses_nothing(web, site, hub):
    site.routes, site.otherwise = {}, lambda call: call.answer("", 401)
    assert [web(hours_later=24 * 40, allow_mass_change=True).removed for _ in range(3)] == [0, 0, 0]


@pytest.mark.parametrize("left", [{}, {".keep": "", "Thumbs.db": ""}])
def test_a_subfolder_that_is_suddenly_empty_must_stay_so(files, folder, left):
    write(folder, {"share/a.note": "Shared", "share/deep/b.note": "Deep"})
    files()
    shutil.rmtree(folder / "share")
    (folder / "share").mkdir()
    write(folder / "share", left)
    assert [files(hours_later=hours, prune=True).removed for hours in (0, 1)] == [0, 0]
    assert files.verdict(folder / "share/deep/b.note") == ("missing", "empty-folder")
    assert files().removed == 2


def test_a_file_that_leaves_its_folder_empty_by_moving_goes_at_once(files, folder):
    write(folder, {"inbox/a.note": "Filed"})
    files()
    (folder / "inbox/a.note").rename(folder / "a.note")
    assert (files().added, files.result.removed) == (1, 1)


def test_an_unlinked_page_is_kept_current_until_it_is_pruned(web, site, hub):
    site.page("/p0")
    site.serve("/grandchild", html(prose("edited")))
    assert web().added == 1
    assert site.url("/child") in web.inputs()
    assert web(prune=True).removed == 2
    assert web.corpus() == web.fresh()


def test_a_lower_limit_removes_only_with_prune(web, hub):
    assert web(depth=1).removed == 0
    assert web(depth=1, prune=True).removed == 2


def test_a_failing_sitemap_stops_the_pruning(web, site):
    fill(site, 1)
    site.page("/listed")
    urls = f"<url><loc>{site.url('/listed')}</loc></url>"
    site.serve("/sitemap.xml", f"<urlset>{urls}</urlset>", type="application/xml")
    assert web().added == 3
    site.serve("/sitemap.xml", status=503)
    assert web(prune=True).removed == 0


@pytest.mark.parametrize("fault", ["503", "404", "410", "blank", "robots.txt 503", "refused"])
def test_a_site_that_is_down_loses_nothing(web, site, hub, fault):
    before = web.corpus()
    if fault == "refused":
        site.close()
        site.close = lambda: None
    elif fault == "robots.txt 503":
        site.serve("/robots.txt", status=503)
    else:
        site.routes.clear()
        site.otherwise = lambda call: call.answer("", 200 if fault == "blank" else int(fault))
    for prune in (False, True, True):
        result = web(prune=prune, allow_mass_change=True)
        assert (web.corpus(), web.changes) == (before, [])
        assert result.ledger.count_stale() == len(before)
        assert result.ledger.get(site.url()).outcome == "failed"


def test_a_link_from_another_site_is_no_evidence(tmp_path, new_site):
    one, other = new_site(), new_site()
    one.page("/", other.url("/p0"))
    fill(other, 2)
    nights = Nights(tmp_path, {"from": one.url(), "scope": "/"}, other.url())
    nights()
    assert not nights(nights.sources[0]).held
    assert nights.result.removed == 0
    other.page("/", "/p1")
    other.serve("/p0", html(prose("edited")))
    assert nights().added == 1
    other.serve("/", status=503)
    assert nights(prune=True).removed == 0


def test_files_that_are_deleted_renamed_emptied_or_excluded_go(files, folder):
    write(folder, {"sub/a.note": "Deep", "drafts/b.note": "Draft"})
    files()
    (folder / "0.note").unlink()
    (folder / "1.note").rename(folder / "renamed.note")
    write(folder, {"2.note": ""})
    shutil.rmtree(folder / "sub")
    assert (files(exclude="drafts/").added, files.result.removed) == (1, 5)
    assert files.corpus() == files.fresh(exclude="drafts/")


def test_a_newly_corrupt_file_keeps_its_last_good_version(files, folder):
    good, noise = pdf(["A page of text."]), random.Random(1).randbytes(4000)
    damage = {"cut.pdf": good[:60], "zeros.pdf": bytes(4000), "noise.pdf": noise, "noise.md": noise}
    for name in damage:
        (folder / name).write_bytes(good if name.endswith("pdf") else b"Some text.")
    files()
    before = files.corpus()
    for name, data in damage.items():
        (folder / name).write_bytes(data)
    assert files(prune=True).ledger.count_stale() == len(damage)
    assert files.corpus() == before


def test_a_deletion_counts_beside_a_corrupt_file(tmp_path):
    nights = Nights(tmp_path, folder := notes(tmp_path / "docs", 2))
    nights()
    write(folder, {"0.note": "damaged"})
    (folder / "1.note").unlink()
    assert nights().removed == 1


def test_a_folder_that_cannot_be_listed_keeps_its_files(files, folder):
    write(folder, {"mount/a.note": "Deep"})
    files()
    shutil.rmtree(folder / "mount")
    (folder / "mount").symlink_to("unplugged")
    assert files(prune=True).removed == 0
    assert files.verdict(folder / "mount/a.note") == ("failed", "not-listed")


@pytest.mark.parametrize("left", [None, {}, {".keep": ""}, {"lost.note": "damaged"}])
def test_a_missing_or_emptied_root_is_never_evidence(files, folder, left):
    files()
    before = files.corpus()
    shutil.rmtree(folder)
    if left is not None:
        folder.mkdir()
        write(folder, left)
    for _ in range(2):
        result = files(prune=True, allow_mass_change=True)
        assert (files.corpus(), result.ledger.count_stale()) == (before, 4)
        assert any(result.ledger.failures())


def test_a_source_no_longer_named_goes_only_with_prune(files, folder, tmp_path):
    other = notes(tmp_path / "other", 1)
    files(folder, other)
    assert files().removed == 0
    assert files(prune=True).removed == 1
    assert files.corpus() == files.fresh()


def test_a_source_is_not_pruned_for_one_that_is_down(files, folder, tmp_path):
    files(folder, write(tmp_path / "old", {"a.note": "Terms"}))
    assert files(folder, tmp_path / "new", prune=True).removed == 0
