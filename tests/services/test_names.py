import pytest

from loadstone import UsageError
from loadstone._net.access import Service
from loadstone._options import Options
from loadstone._sources.arxiv.names import search_query
from loadstone._sources.registry import source_from

ID = "tram_ride-1"


def source(name):
    return source_from(name, Options())


@pytest.mark.parametrize(
    "name",
    [
        f"youtube:{ID}",
        f"YouTube: {ID}",
        f"https://www.youtube.com/watch?v={ID}",
        f"http://youtube.com/watch?feature=share&v={ID}&t=90s#top",
        f"https://www.youtube.com/watch?app=desktop&amp;v={ID}",
        f"https://www.youtube.com/watch?v={ID}&list=PL1&index=2",
        f"https://www.youtube.com/watch/?v={ID}?t=5",
        f"HTTPS://M.YOUTUBE.COM/watch?v={ID}",
        f"music.youtube.com/watch?v={ID}",
        f"youtu.be/{ID}/",
        f"https://youtu.be/{ID}?si=abc",
        f"https://youtu.be/{ID}&t=5",
        f"www.youtube.com/shorts/{ID}/",
        f"https://www.youtube.com/live/{ID}?feature=share",
        f"https://www.youtube.com/v/{ID}",
        f"//www.youtube-nocookie.com/embed/{ID}?list=PL1",
    ],
)
def test_a_videos_spellings(name):
    assert source(name).name == f"https://www.youtube.com/watch?v={ID}"


@pytest.mark.parametrize(
    "form",
    [
        "youtube:{}",
        "youtube.com/playlist?list={}",
        "https://music.youtube.com/watch?list={}",
        "https://www.youtube.com/embed/videoseries?si=x&list={}",
    ],
)
def test_a_playlists_spellings(form):
    id = "PL0123456789abcdef"
    assert source(form.format(id)).name == f"https://www.youtube.com/playlist?list={id}"


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("arxiv:0704.0001", "0704.0001"),
        ("arXiv:2104.12255V2 [cs.CL]", "2104.12255v2"),
        ("arxiv: arXiv:2104.12255", "2104.12255"),
        ("arxiv:2104.12255, arxiv.org/abs/2104.12255", "2104.12255"),
        ("arxiv:hep-th/9901001", "hep-th/9901001"),
        ("arxiv:math.GT/0309136v1", "math/0309136v1"),
        ("arxiv:solv-int/9901001", "solv-int/9901001"),
        ("https://arxiv.org/abs/2104.12255/?context=cs", "2104.12255"),
        ("http://export.arxiv.org/abs/quant-ph%2F0201082v1", "quant-ph/0201082v1"),
        ("www.arxiv.org/pdf/2104.12255v1.pdf#page=3", "2104.12255v1"),
        ("https://doi.org/10.48550/arXiv.2104.12255", "2104.12255"),
    ],
)
def test_a_papers_spellings(name, id):
    assert source(name).name == f"https://arxiv.org/abs/{id}"


@pytest.mark.parametrize(
    "name",
    [
        "youtube:",
        "youtube:short",
        "https://www.youtube.com/watch?v=short&list=PL1",
        "https://www.youtube.com/embed/videoseries",
        "https://www.youtube.com/@trams",
        "arxiv:",
        "arxiv: : ",
        "https://arxiv.org/abs/abc",
    ],
)
def test_a_name_that_holds_no_id_is_misuse(name):
    with pytest.raises(UsageError, match="names no"):
        source(name)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (f"https://youtube.com.example.org/watch?v={ID}", "WebSource"),
        ("https://www.youtube.com/t/terms", "WebSource"),
        ("https://info.arxiv.org/help/", "WebSource"),
        ("https://example.org/arxiv.org/abs/2104.12255", "WebSource"),
        ("my-handbook", "FolderSource"),
        ("2104.12255", "FolderSource"),
    ],
)
def test_lookalikes_are_left_to_other_sources(name, kind):
    assert type(source(name)).__name__ == kind


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://consent.youtube.com/m?a=b", "http://127.0.0.1:1/m?a=b"),
        ("https://youtube.com/", "http://127.0.0.1:1/"),
        ("https://notyoutube.com/", "https://notyoutube.com/"),
    ],
)
def test_a_mirror_stands_for_every_host_of_its_service(url, address):
    assert Service("youtube.com", "http://127.0.0.1:1/").address(url) == address
    assert Service("youtube.com", None).address(url) == url


@pytest.mark.parametrize(
    "query",
    [
        "self-attention",
        "au:del_maestro AND (ti:checkerboard OR cat:hep-th) ANDNOT abs:spin",
        'ti:"quantum criticality" AND submittedDate:[202301010600 TO 202401010600]',
    ],
)
def test_a_query_is_sent_as_it_is(query):
    assert search_query(query) == query


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("MetaGPT: Meta Programming", "MetaGPT Meta Programming"),
        ("Attention for all: a survey", "Attention for all a survey"),
        ("CAT: Cross Attention, 3:1", "CAT Cross Attention, 3 1"),
        ("Multi:modal", "Multi modal"),
        ('ti:"One for all: MetaGPT" AND au:Hong', 'ti:"One for all MetaGPT" AND au:Hong'),
        ("au: Hong AND (ti: MetaGPT)", "au:Hong AND (ti:MetaGPT)"),
        ("au:Hong+AND+ti:C++", "au:Hong AND ti:C++"),
    ],
)
def test_only_a_fields_colon_is_kept(text, query):
    assert search_query(text) == query
