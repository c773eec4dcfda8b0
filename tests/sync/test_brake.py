"""A mass change is held until the user allows it."""

import itertools

import pytest
from sites import html, prose
from sync.syncing import Nights, command, fill, notes, write

NOTICE = "<p>We are down for maintenance, and will be back shortly.</p>"
NOINDEX = '<meta name="robots" content="noindex">'
_requests = itertools.count(1000)


def redirecting(to, status):
    def answer(call):
        if call.path == to:
            call.answer(html(NOTICE, title="Maintenance"))
        else:
            call.answer("", status, {"Location": to})

    return answer


def notice(body, head=""):
    return lambda call: call.answer(html(body(call), title="Maintenance", head=head))


MAINTENANCE = {
    "short": notice(lambda call: NOTICE),
    "long": notice(lambda call: prose("the works", 9)),
    "noindex": notice(lambda call: NOTICE, NOINDEX),
    "short, with an id": notice(lambda call: f"{NOTICE}<p>Request {next(_requests)}</p>"),
    "long, with an id": notice(lambda call: f"{prose('the works', 9)}<p>Request {next(_requests)}</p>"),
    "naming the URL": notice(lambda call: f"<p>{call.path} is resting.</p>{prose('the works', 9)}"),
    "known as an error": lambda call: call.answer(html(NOTICE + "Try again.", title="Under maintenance")),
    "302": redirecting("/maintenance.html", 302),
    "302 to a directory": redirecting("/status/index.html", 302),
    "301": redirecting("/maintenance.html", 301),
}


@pytest.mark.parametrize("pages", [1, 12])
@pytest.mark.parametrize("form", MAINTENANCE)
def test_a_maintenance_page_changes_nothing(web, site, form, pages):
    fill(site, pages)
    web()
    before, healthy, absent = web.corpus(), site.routes, site.otherwise
    site.routes, site.otherwise = {}, MAINTENANCE[form]
    for prune in (False, True):
        assert web(prune=prune).held
        assert (web.corpus(), web.changes) == (before, [])
    site.routes, site.otherwise = healthy, absent
    assert web(prune=True).ledger.counts() == {"unchanged": pages + 1}


def test_maintenance_is_held_after_a_night_of_errors(web, site):
    fill(site, 3)
    web()
    site.routes, site.otherwise = {}, lambda call: call.answer("", 503)
    web()
    site.otherwise = MAINTENANCE["302"]
    assert web().held
    web(allow_mass_change=True)
    assert not web().held


def test_a_notice_is_forgotten_though_it_is_newer_than_the_pages(web, site):
    def publish(body, year):
        date = f"Mon, 01 Jan {year} 00:00:00 GMT"

        def answer(call):
            unchanged = (call.headers["If-Modified-Since"] or "") >= date
            call.answer("" if unchanged else body, 304 if unchanged else 200, {"Last-Modified": date})

        return answer

    healthy = {path: publish(html(prose(path), links=["/a"]), 2018) for path in ("/", "/a")}
    site.routes = healthy
    web()
    site.routes = dict.fromkeys(healthy, publish(html(NOTICE), 2024))
    assert web().held
    site.routes = healthy
    assert web().ledger.counts() == {"unchanged": 2}


def test_a_robots_txt_that_forbids_everything_is_held(web, site):
    fill(site, 3)
    web()
    site.serve("/robots.txt", "User-agent: *\nDisallow: /", type="text/plain")
    assert web().held


def test_a_site_may_be_rewritten_in_one_night(web, site):
    paths = fill(site, 12)
    web()
    for path in ["/", *paths]:
        site.serve(path, html(prose(f"new {path}"), links=paths))
    assert (web().held, web.result.added) == ([], 13)


def test_a_small_site_may_lose_its_other_page(web, site):
    site.serve("/", html('<p>Welcome to the harbour office. <a href="/a">Tides</a></p>'))
    site.page("/a")
    web()
    site.serve("/", html("<p>Welcome to the harbour office.</p>"))
    assert not web(prune=True).held
    assert web.corpus() == web.fresh()


@pytest.mark.parametrize(
    ("total", "lost", "held"),
    [
        (20, 10, False),
        (55, 11, False),
        (54, 11, True),
        (3, 2, False),
        (6, 3, False),
        (5, 3, True),
        (10, 9, True),
    ],
)
def test_the_brake_needs_a_fifth_of_a_large_source_or_most_of_a_small_one(tmp_path, total, lost, held):
    nights = Nights(tmp_path, folder := notes(tmp_path / "docs", total))
    nights()
    for number in range(lost):
        (folder / f"{number}.note").unlink()
    assert bool(nights().held) == held
    assert len(nights.corpus()) == (total if held else total - lost)


@pytest.mark.parametrize(("text", "held"), [("Same", True), ("Edit {number}", False), ("Pair {pair}", False)])
def test_overwriting_is_held_only_if_by_one_text(tmp_path, text, held):
    nights = Nights(tmp_path, folder := notes(tmp_path / "docs", 12))
    nights()
    write(folder, {f"{n}.note": text.format(number=n, pair=n // 2) for n in range(12)})
    assert bool(nights().held) == held


@pytest.mark.parametrize(("rows", "held"), [(50, False), (51, True)])
def test_the_brake_weighs_documents(files, folder, rows, held):
    write(folder, {"table.note": "\n".join(map(str, range(rows)))})
    files()
    (folder / "table.note").unlink()
    assert [bool(files().held) for _ in range(2)] == [held, held]
    assert len(files.corpus()) == 4 + rows * held


def test_a_rule_may_take_most_of_a_small_source(files):
    files()
    assert (files(include="0.note").removed, files.result.held) == (3, [])


def test_a_renamed_folder_loses_nothing_and_is_not_held(tmp_path):
    nights = Nights(tmp_path, notes(tmp_path / "docs/old", 30).parent)
    nights()
    (tmp_path / "docs/old").rename(tmp_path / "docs/new")
    assert (nights().held, nights.corpus()) == ([], nights.fresh())


def test_pages_that_move_with_an_edit_are_not_held(web, site):
    paths = fill(site, 12)
    web()
    for path in paths:
        site.redirect(path, f"/new{path}")
        site.serve(f"/new{path}", html(prose(path) + "<p>Reviewed this spring.</p>"))
    assert (web().held, web.result.removed) == ([], 12)


def test_only_the_source_in_trouble_is_held(tmp_path, site, folder):
    nights, paths = Nights(tmp_path, site.url(), folder), fill(site, 5)
    nights()
    before = nights.text()
    for path in paths[1:]:
        site.redirect(path, "/")
    site.serve("/p0", html(prose("edited")))
    write(folder, {"0.note": "Edited"})
    result = nights()
    assert (len(result.held), result.added, result.removed) == (1, 1, 1)
    assert nights.text() == before.replace("Note 0", "Edited")
    assert result.ledger.get(site.url("/p1")).stale_since
    assert nights(hours_later=1000).held
    nights(allow_mass_change=True)
    assert nights.corpus() == nights.fresh()


def test_pruning_a_whole_source_is_held(files, folder, tmp_path):
    files(folder, write(tmp_path / "other", {"a.note": "One", "b.note": "Two"}))
    assert files(prune=True).held
    assert files.changes == []
    assert len(files(prune=True, allow_mass_change=True, dry_run=True).changes) == 2
    files(prune=True, allow_mass_change=True)
    assert files.corpus() == files.fresh()


def test_the_command_exits_by_what_happened(web, site):
    def run(*flags):
        return command("sync", site.url(), "--store", web.store, "--retries", 0, *flags)

    fill(site, 13)
    assert run().returncode == 0
    site.serve("/p0", status=500)
    for number in range(1, 13):
        site.serve(f"/p{number}", status=410)
    held = run()
    assert held.returncode == 3
    assert "held back" in held.stderr and "--allow-mass-change" in held.stderr
    assert run("--allow-mass-change").returncode == 1
    assert len(command("export", "--store", web.store).stdout.splitlines()) == 2
