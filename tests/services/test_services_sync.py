import pytest
from fake_arxiv import feed
from fake_youtube import BOT_CHECK

import loadstone


@pytest.fixture
def sync(tmp_path):
    """Gives the ledger's outcomes, and the corpus afterwards."""

    def run(*sources, **options):
        result = loadstone.sync(*sources, store=tmp_path / "store", **options)
        return [entry.outcome for entry in result.ledger], list(loadstone.export(store=tmp_path / "store"))

    return run


def test_a_version_is_downloaded_once(arxiv, sync):
    arxiv.add("2001.00001v1")
    _, corpus = sync("arxiv:2001.00001")
    assert sync("arxiv:2001.00001") == (["unchanged"], corpus)

    arxiv.add("2001.00001v1", doi="10.1000/182")
    _, relabelled = sync("arxiv:2001.00001")
    assert [(each.id, each.text) for each in relabelled] == [(each.id, each.text) for each in corpus]
    assert [(each.metadata["page"], each.metadata["doi"]) for each in relabelled] == [
        (1, "10.1000/182"),
        (2, "10.1000/182"),
    ]
    assert arxiv.downloads == ["2001.00001v1"]


def test_a_new_version_replaces_the_old(arxiv, sync):
    arxiv.add("2001.00001v1")
    sync("arxiv:trams")
    arxiv.add("2001.00001v2", pages=["Revised."])
    assert [document.text for document in sync("arxiv:trams")[1]] == ["Revised."]


def test_abstracts_are_not_taken_for_the_full_text(arxiv, sync):
    arxiv.add("2001.00001v1")
    assert len(sync("arxiv:2001.00001", abstracts=True)[1]) == 1
    assert len(sync("arxiv:2001.00001")[1]) == 2


def test_only_a_whole_listing_lets_a_paper_be_pruned(arxiv, sync):
    arxiv.add_many(3, pages=())
    options = {"abstracts": True, "prune": True}
    _, corpus = sync("arxiv:trams", **options)
    arxiv.page_size, arxiv.script = 2, [None] + [feed()] * 4
    assert sync("arxiv:trams", **options)[1] == corpus
    del arxiv.latest["2001.00003"]
    assert sync("arxiv:trams", **options)[1] == corpus[:2]


def test_a_failed_lookup_keeps_the_paper(arxiv, sync):
    arxiv.add_many(1, pages=())
    _, corpus = sync("arxiv:2001.00001", abstracts=True)
    arxiv.latest.clear()
    for _ in range(2):
        assert sync("arxiv:2001.00001", abstracts=True, prune=True) == (["failed"], corpus)


def test_a_video_is_unchanged_until_its_captions_change(youtube, sync):
    video = youtube.add("tram_ride-1", [("Welcome.", 0, 1), ("Godbye.", 200, 1)])
    _, corpus = sync(video)
    youtube.players["tram_ride-1"]["videoDetails"]["viewCount"] = "43"
    assert sync(video) == (["unchanged"], corpus)

    youtube.add("tram_ride-1", [("Welcome.", 0, 1), ("Goodbye.", 200, 1)])
    outcomes, (same, mended) = sync(video)
    assert (outcomes, same, mended.text) == (["loaded"], corpus[0], "Goodbye.")

    youtube.refuse("tram_ride-1", BOT_CHECK)
    assert sync(video) == (["failed"], [same, mended])


def test_only_a_whole_listing_lets_a_video_be_pruned(youtube, sync):
    ids = [f"video{number:06}" for number in range(3)]
    for id in ids:
        youtube.add(id, [(f"This is {id}.", 0, 1)])
    playlist = youtube.playlist("PL1", ids, page_size=2)
    _, corpus = sync(playlist)
    youtube.site.serve("/youtubei/v1/browse", "", 400)
    assert sync(playlist, prune=True) == (["skipped", *["unchanged"] * 3], corpus)
    youtube.playlist("PL1", ids[:2])
    assert sync(playlist, prune=True)[1] == corpus[:2]
