import json
from importlib.metadata import requires, version

import pytest
from fake_youtube import BOT_CHECK, PRIVATE, RATE_LIMIT, UNAVAILABLE, playlist_items, watch_url

import loadstone


def videos(youtube, count):
    ids = [f"video{number:06}" for number in range(count)]
    for id in ids:
        youtube.add(id, [(f"This is {id}.", 0, 1)])
    return ids


def load(*sources, **options):
    run = loadstone.load(*sources, **options)
    return [document.metadata["video_id"] for document in run], run.ledger


def outcomes(ledger):
    return [(entry.outcome, entry.reason) for entry in ledger]


@pytest.mark.parametrize("layout", ["renderer", "lockup", "shorts", "reels"])
def test_a_playlist_is_listed_page_by_page(youtube, layout):
    ids = videos(youtube, 5)
    playlist = youtube.playlist("PL1", [*ids, ids[0]], page_size=4, layout=layout)
    loaded, ledger = load(playlist)
    assert loaded == ids
    assert [(entry.input, entry.found_on) for entry in ledger] == [(watch_url(id), playlist) for id in ids]


@pytest.mark.parametrize(("count", "warned"), [(14, False), (20, True)])
def test_a_full_feed_is_a_warning(youtube, count, warned):
    ids = videos(youtube, count)
    loaded, ledger = load(playlist := youtube.feed("PL1", ids))
    assert loaded == ids[:15]
    assert [entry.input for entry in ledger if entry.warnings] == [playlist] * warned
    assert not list(ledger.failures())


@pytest.mark.parametrize(
    ("body", "status"), [("", 500), ("{}", 200), (json.dumps(playlist_items(["video000000"], "again")), 200)]
)
def test_a_next_page_that_fails_is_a_warning(youtube, body, status):
    ids = videos(youtube, 3)
    playlist = youtube.playlist("PL1", ids, page_size=2)
    youtube.site.serve("/youtubei/v1/browse", body, status)
    loaded, ledger = load(playlist)
    assert loaded == ids[:2]
    assert "more than the 2 videos" in ledger.get(playlist).warnings[0]


def test_a_page_with_only_the_way_to_the_next_is_passed_over(youtube):
    playlist = youtube.playlist("PL1", ids := videos(youtube, 3), page_size=1)
    youtube.continuations["PL1-1"] = playlist_items([], "PL1-2")
    loaded, ledger = load(playlist)
    assert (loaded, list(ledger.warned())) == (ids[::2], [])


def test_a_playlist_that_gives_nothing_has_failed(youtube):
    assert outcomes(load("https://www.youtube.com/playlist?list=PL0")[1]) == [("failed", "unavailable")]
    assert outcomes(load(youtube.feed("PL1", []))[1]) == [("failed", "no-results")]
    gone = youtube.playlist("PL2", ["video000000"])
    assert outcomes(load(gone)[1]) == [("missing", "unavailable"), ("failed", "nothing-loaded")]


def test_one_bad_video_does_not_cost_the_others(youtube):
    ids = videos(youtube, 4)
    youtube.refuse(ids[1], PRIVATE)
    youtube.refuse(ids[2], UNAVAILABLE)
    loaded, ledger = load(youtube.playlist("PL1", ids))
    assert loaded == [ids[0], ids[3]]
    assert outcomes(ledger)[1:3] == [("failed", "private"), ("missing", "unavailable")]


def test_a_video_that_is_named_and_listed_loads_once(youtube):
    ids = videos(youtube, 2)
    playlist = youtube.playlist("PL1", ids, page_size=1)
    youtube.site.serve("/youtubei/v1/browse", "", 400)
    loaded, ledger = load(f"youtube:{ids[0]}", playlist)
    assert loaded == ids[:1] and not list(ledger.failures())


def test_max_pages_stops_the_requests(youtube):
    loaded, ledger = load(youtube.playlist("PL1", ids := videos(youtube, 4)), max_pages=1)
    assert (loaded, outcomes(ledger)[1:], len(youtube.site.seen)) == (ids[:1], [("skipped", "limit")] * 3, 4)


@pytest.mark.parametrize(
    ("block", "requests"), [("429", 1), ("captcha", 1), ("bot check", 2), ("rate limit", 2)]
)
def test_a_block_stops_every_source_and_keeps_what_loaded(youtube, block, requests):
    ids = videos(youtube, 5)
    if block == "429":
        youtube.site.serve(f"/watch?v={ids[1]}", "", 429, {"Retry-After": "1"})
    elif block == "captcha":
        youtube.site.redirect(f"/watch?v={ids[1]}", youtube.site.url("/sorry/index"), 302)
    else:
        youtube.refuse(ids[1], BOT_CHECK if block == "bot check" else RATE_LIMIT)
    loaded, ledger = load(youtube.playlist("PL1", ids[:4]), f"youtube:{ids[4]}")
    assert loaded == ids[:1]
    assert outcomes(ledger) == [("loaded", None)] + [("failed", "blocked")] * 4
    assert len(youtube.site.seen) == 1 + 3 + requests


def test_a_long_list_is_paced(youtube, monkeypatch):
    monkeypatch.setattr("loadstone._sources.youtube.source.PAUSE", 0.3)
    load(youtube.playlist("PL1", videos(youtube, 11)))
    before, last_watch = youtube.site.seen[-4:-2]
    assert last_watch.time - before.time >= 0.3


def test_the_installed_library_is_in_the_range_that_we_declare():
    from packaging.requirements import Requirement

    (declared,) = (Requirement(line) for line in requires("loadstone") if "youtube-transcript-api" in line)
    assert version(declared.name) in declared.specifier
    assert "2" not in declared.specifier and "1.1" not in declared.specifier
