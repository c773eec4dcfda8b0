"""What a sync says that it has kept and will remove, against what later nights do."""

from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
import turbohtml
from fake_embeddings import MODEL, FakeEmbeddings, error
from sites import html, prose
from sync.syncing import Index, command, fill, write

import loadstone
from loadstone._errors import Outcome, reason_of
from loadstone._store import forecast, history, views


def shown(nights, selector):
    report = command("report", "--store", nights.store).stdout
    return [element.text for element in turbohtml.parse(report).select(selector)]


def due(nights):
    """Each action, in how many hours, and the ends of its inputs' names."""
    with views.reading(nights.store) as db:
        found = history.runs(db)[0].summary["due"]
    hours = (
        round((datetime.fromisoformat(each["time"]) - datetime.now(UTC)) / timedelta(hours=1))
        for each in found
    )
    names = ({key.rpartition("/")[2] for key in each["inputs"]} for each in found)
    return sorted(zip((each["action"] for each in found), hours, names, strict=True))


def test_an_outage_says_first_that_nothing_was_deleted(files, folder):
    files()
    folder.rename(folder.with_name("unmounted"))
    headline = "Nothing was deleted: the last good documents of 4 inputs are kept"
    outlook = "A later sync that finds the same will remove none of the kept inputs."
    assert command("sync", folder, "--store", files.store, "-q").stderr.startswith(f"{headline}. {outlook}\n")
    assert shown(files, "h1, h1 + p") == [headline, f"The store holds 4 documents. {outlook}"]
    assert files(hours_later=1000).removed == 0


def test_what_is_due_happens_then_and_no_sooner(web, site):
    fill(site, 12)
    web()
    for path, status in (("/p0", 404), ("/p1", 403), ("/p2", 503)):
        site.serve(path, status=status)
    site.serve("/p3", html("<p>Back soon.</p>"))
    web(grace="2h")
    assert due(web) == [("removed", 2, {"p0"}), ("removed", 720, {"p1"}), ("replaced", 2, {"p3"})]
    assert sorted(shown(web, ".forecast li")) == [site.url(path) for path in ("/p0", "/p1", "/p3")]
    assert "will remove the documents of this input" in loadstone.Store(web.store).why(site.url("/p0"))
    for hours, changed in ((1.9, set()), (0.1, {"/p0", "/p3"}), (717.9, set()), (0.1, {"/p1"})):
        before = web.corpus()
        web(hours_later=hours, grace="2h")
        lost = {before[id].metadata["source"] for id in before.keys() - web.corpus().keys()}
        assert lost == set(map(site.url, changed))
    assert (due(web), "Back soon" in web.text()) == ([], True)


@pytest.mark.parametrize(("first", "action"), [(4, "held"), (2, "removed")])
def test_the_brake_is_foreseen_for_what_comes_due_together(web, site, first, action):
    paths = fill(site, 6)
    web()
    for count in (first, 4):
        for path in paths[:count]:
            site.serve(path, status=404)
        web(hours_later=6)
    assert {each[0] for each in due(web)} == {action}
    nights = [web(hours_later=6) for _ in range(2)]
    assert [(bool(night.held), night.removed) for night in nights] == [
        (True, 0) if first == 4 else (False, 2)
    ] * 2


def test_what_goes_once_the_brake_lifts_is_foreseen(web, site):
    fill(site, 6)
    web()
    for path in ("/p0", "/p1"):
        site.serve(path, html(f"<p>{prose(f'new {path}')[3:60]}</p>"))
    web()
    for path in ("/p2", "/p3"):
        site.serve(path, status=410)
    assert web(hours_later=6).held
    assert due(web) == [("removed", 6, {"p2", "p3"}), ("replaced", 6, {"p0", "p1"})]
    assert web(hours_later=6).removed == 4


def test_what_goes_once_a_source_gives_text_again_is_foreseen(web, site):
    paths = fill(site, 8)
    web()
    for path, status in zip(["/", *paths], (503, 200, 404, 403, 410, *[503] * 4), strict=True):
        site.serve(path, html("<p>Back soon.</p>"), status=status)
    web(grace="2h")
    removals = [("removed", 2, {"p3"}), ("removed", 4, {"p1"}), ("removed", 722, {"p2"})]
    assert due(web) == [*removals, ("replaced", 2, {"p0"})]
    assert [web(hours_later=2, grace="2h").removed for _ in range(2)] == [2, 1]


def test_a_start_page_that_is_replaced_tonight_holds_nothing_back_later(web, site):
    paths = fill(site, 2)
    web()
    site.serve("/", html(f"<p>{prose('another start')}</p><p>{prose('and more')}</p>"))
    for path in paths:
        site.serve(path, status=404)
    assert web().removed == 1
    assert due(web) == [("removed", 12, {"p0", "p1"})]
    assert web(hours_later=12).removed == 2


def test_of_many_times_the_brake_is_tried_for_the_largest_removals(web, site, monkeypatch):
    monkeypatch.setattr(forecast, "_MOST_WEIGHED", 1)
    paths = fill(site, 6)
    web()
    for count in (1, 6):
        for path in paths[:count]:
            site.serve(path, status=404)
        web(hours_later=6)
    assert [(action, len(names)) for action, _, names in due(web)] == [("held", 5), ("removed", 1)]


def test_the_report_shows_what_each_sink_got_and_lacks(files, folder, site, monkeypatch):
    server, sinks = FakeEmbeddings(site, monkeypatch), {"good": Index(), "bad": Index()}
    files(to=sinks, embed=MODEL, changes=None)
    write(folder, {"0.note": "Edited"})
    sinks["bad"].upsert = Mock(side_effect=OSError("no db://me:hunter2@db"))
    server.outage = error(401, "no http://me:hunter2@models")
    with pytest.raises(loadstone.EmbeddingError):
        files(to=sinks, embed=MODEL, changes=None)
    model, good, bad = shown(files, ".sinks li")
    assert "Still lacking: 1 vector." in model and "me:REDACTED@models" in model
    assert good.endswith("1 added, 0 updated, 1 removed. It holds 4 documents.")
    assert "Still lacking: 2 changes." in bad and bad.endswith("OSError: no db://me:REDACTED@db")


def test_the_report_heads_a_group_with_no_detail_that_only_some_have(files, folder):
    other = write(folder.with_name("other"), {"a.note": "A"})
    files(folder, other)
    for each in (folder, other):
        each.rename(each.with_suffix(".away"))
    files(folder, other)
    assert reason_of(Outcome.FAILED, "not-listed").explanation in shown(files, "#problems .fix")
