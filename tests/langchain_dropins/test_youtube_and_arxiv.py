import asyncio
import importlib
from datetime import date

import pytest
import requests
import youtube_transcript_api as library
from fake_arxiv import FakeArxiv, entry, feed
from fake_youtube import UNAVAILABLE, WATCH_PAGE, FakeYouTube, watch_url

from loadstone import Failed, UsageError
from loadstone.langchain import ArxivLoader, TranscriptFormat, YoutubeLoader, to_schema

ID = "abcDEF_1-34"
TALK = [(f" Caption {n}\nof the talk ", 3.5 * n, 4.25) for n in range(12)]


@pytest.fixture(autouse=True)
def youtube(new_site, monkeypatch):
    return FakeYouTube(new_site(), monkeypatch)


@pytest.fixture(autouse=True)
def arxiv(new_site, monkeypatch):
    return FakeArxiv(new_site(), monkeypatch)


@pytest.fixture
def their_youtube(original, youtube, monkeypatch):
    """The original, with every request of its library sent to the same local server."""
    send = requests.adapters.HTTPAdapter.send

    def rerouted(adapter, request, **options):
        request.url = youtube.site.url(request.path_url)
        return send(adapter, request, **options)

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", rerouted)
    return importlib.import_module(f"{original.__name__}.youtube")


@pytest.mark.parametrize("form", ["text", "lines", "chunks"])
@pytest.mark.parametrize(
    "arguments",
    [{}, {"language": ["fr", "de"]}, {"language": "fr"}, {"translation": "fr", "chunk_size_seconds": 10}],
    ids=str,
)
def test_transcripts_are_the_originals(youtube, their_youtube, form, arguments):
    url = youtube.add(ID, tracks={"en": TALK, "de:asr": [("Hallo", 0, 1)]})
    their_form = their_youtube.TranscriptFormat(form)
    theirs = their_youtube.YoutubeLoader.from_youtube_url(
        url, transcript_format=their_form, **arguments
    ).load()
    loader = YoutubeLoader.from_youtube_url(url, transcript_format=TranscriptFormat(form), **arguments)
    assert loader.load() == theirs
    assert loader.ledger.get(url).documents == len(theirs)


def test_a_window_after_a_silence_has_its_own_time(youtube):
    youtube.add(ID)
    documents = YoutubeLoader(ID, transcript_format="chunks", chunk_size_seconds=10).load()
    assert [document.metadata["start_seconds"] for document in documents] == [0, 60, 300]
    last = {"source": watch_url(ID) + "&t=300s", "start_seconds": 300, "start_timestamp": "00:05:00"}
    assert documents[-1].metadata == last


@pytest.mark.parametrize(
    "name",
    [
        ID,
        watch_url(ID),
        f"youtu.be/{ID}/",
        f"https://music.youtube.com/watch?v={ID}",
        f"https://vid.plus/{ID}",
    ],
)
def test_a_url_will_do_for_an_id(youtube, name):
    youtube.add(ID)
    assert asyncio.run(YoutubeLoader(name).aload())[0].metadata == {"source": ID}


@pytest.mark.parametrize(
    "url", ["https://www.youtube.com/embed/videoseries?list=PL1", "https://example.org/x"]
)
def test_what_is_no_video_is_refused(url):
    with pytest.raises(ValueError, match="playlist"):
        YoutubeLoader.extract_video_id(url)


def test_video_info(youtube):
    youtube.add(ID)
    youtube.site.serve(
        "/watch", WATCH_PAGE + '<meta itemprop="datePublished" content="2021-05-06T07:00:00-07:00">'
    )
    documents = YoutubeLoader(ID, add_video_info=True).load()
    assert documents[0].metadata == {
        "source": ID,
        "title": "A tram ride",
        "description": "From end to end.",
        "view_count": 42,
        "thumbnail_url": f"https://i.ytimg.com/vi/{ID}/default.jpg",
        "publish_date": "2021-05-06 00:00:00",
        "length": 310,
        "author": "Tram Channel",
    }
    assert to_schema(documents, "youtube")[0].metadata == {
        "source": watch_url(ID),
        "type": "youtube",
        "date": "2021-05-06",
    }


def test_missing_video_info_does_not_cost_the_transcript(youtube, warned):
    youtube.add(ID)
    del youtube.players[ID]["videoDetails"]
    (document,) = YoutubeLoader(ID, add_video_info=True).load()
    assert document.page_content.startswith("Welcome aboard.")
    assert [document.metadata[name] for name in ("title", "publish_date", "length")] == [
        "Unknown",
        "Unknown",
        0,
    ]
    assert "title" in warned()[0]


def test_the_languages_on_offer_are_listed(youtube, warned):
    youtube.add(ID, tracks={"ja": TALK, "pt-BR": TALK})
    with pytest.raises(library.NoTranscriptFound, match="pt-BR"):
        YoutubeLoader(ID).load()
    assert len(YoutubeLoader(ID, language="pt").load()) == 1
    youtube.add(ID, tracks={"ja": TALK, "en": TALK})
    assert len(YoutubeLoader(ID, language="fr").load()) == 1
    assert "It has ja, en" in warned()[0]


def test_disabled_transcripts_give_nothing_and_other_errors_are_the_librarys(youtube, warned):
    youtube.add(ID, tracks={})
    assert YoutubeLoader(ID).load() == []
    youtube.refuse(ID, UNAVAILABLE)
    with pytest.raises(library.VideoUnavailable):
        YoutubeLoader(ID).load()
    loader = YoutubeLoader(ID, continue_on_failure=True)
    assert loader.load() == [] and loader.ledger[0].reason == "unavailable"
    assert "transcripts-disabled" in warned()[0] and "unavailable" in warned()[1]


def test_a_paper_is_one_document(arxiv):
    arxiv.add("1706.03762v2", "On tides", updated="2021-03-04T00:00:00Z", doi="10.1/x")
    about = {
        "Published": "2021-03-04",
        "Title": "On tides",
        "Authors": "A. Author, B. Author",
        "Summary": "What we found.",
        "source": "https://arxiv.org/abs/1706.03762v2",
    }
    (paper,) = ArxivLoader("1706.03762").load()
    assert (paper.page_content, paper.metadata) == ("The first page.\nThe second page.\n", about)
    (paper,) = ArxivLoader("tides", 9, load_all_available_meta=True).load()
    assert paper.page_content == "The first"
    assert paper.metadata == about | {
        "entry_id": "http://arxiv.org/abs/1706.03762v2",
        "published_first_time": "2020-01-02",
        "comment": None,
        "journal_ref": None,
        "doi": "10.1/x",
        "primary_category": "cs.CL",
        "categories": ["cs.CL", "cs.IR"],
        "links": ["https://arxiv.org/abs/1706.03762v2", "https://arxiv.org/pdf/1706.03762v2"],
    }


def test_summaries_download_nothing(arxiv):
    arxiv.add("hep-th/9901001v1")
    loader = ArxivLoader("hep-th/9901001")
    (summary,) = loader.get_summaries_as_docs()
    assert summary.page_content == "What we found."
    assert summary.metadata == {
        "Entry ID": "http://arxiv.org/abs/hep-th/9901001v1",
        "Published": date(2020, 1, 2),
        "Title": "A paper",
        "Authors": "A. Author, B. Author",
        "source": "https://arxiv.org/abs/hep-th/9901001v1",
    }
    assert not arxiv.downloads and loader.ledger[0].outcome == "loaded"


@pytest.mark.parametrize(
    ("query", "arguments", "count"),
    [
        ("tides", {}, 100),
        ("tides", {"load_max_docs": 10, "load_all_available_meta": True}, 10),
        ("tides", {"load_max_docs": 10, "top_k_results": 2}, 2),
        (" ".join(f"2001.{number:05}" for number in range(1, 41)), {}, 40),
        ("2001.00001 2001.00002", {"load_max_docs": 1}, 1),
    ],
    ids=["default", "load_max_docs", "top_k_results", "ids", "ids-limited"],
)
def test_how_many_papers(arxiv, query, arguments, count):
    arxiv.add_many(105, pages=())
    assert len(ArxivLoader(query, **arguments).get_summaries_as_docs()) == count


def test_load_max_docs_limits_downloads_and_the_query_is_kept(arxiv):
    arxiv.add_many(12)
    loader = ArxivLoader("au:Smith AND self-attention models", load_max_docs=10, ARXIV_MAX_QUERY_LENGTH=27)
    assert len(loader.load()) == len(arxiv.downloads) == 10
    assert arxiv.queries[0]["search_query"] == "au:Smith AND self-attention"


def test_a_paper_that_fails(arxiv, warned):
    arxiv.add("2001.00001v1", pages=("",))
    arxiv.add("2001.00002v1", pages=())
    arxiv.add("2001.00003v1")
    with pytest.raises(Failed, match=r"2001\.00002.*continue_on_failure"):
        ArxivLoader("tides").load()
    loader = ArxivLoader("tides", continue_on_failure=True)
    assert len(loader.load()) == 1
    assert [entry.reason for entry in loader.ledger] == ["no-text-layer", "http-404", None]
    assert "2001.00001" in warned()[-1]


def test_no_results_is_no_error_but_a_failed_search_is(arxiv, warned):
    assert ArxivLoader("tides").load() == [] and "no-results" in warned()[0]
    arxiv.script = [("", 500)]
    with pytest.raises(Failed, match="http-500"):
        ArxivLoader("tides", retries=0).load()
    with pytest.raises(UsageError, match="unknown option"):
        ArxivLoader("tides", load_max_doc=1)


def test_a_short_list_is_returned_with_a_warning(arxiv, warned):
    arxiv.script = [feed([entry("2001.00001v1")], total=5), feed(total=5)]
    assert len(ArxivLoader("tides", retries=0).get_summaries_as_docs()) == 1
    assert "only 1 of 5" in warned()[0]
