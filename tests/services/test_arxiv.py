import pytest
from fake_arxiv import entry, error_feed, feed
from pdfs import pdf

import loadstone

ABS = "https://arxiv.org/abs/"


def load(*sources, **options):
    run = loadstone.load(*sources, **options)
    return list(run), [(line.input.removeprefix(ABS), line.outcome, line.reason) for line in run.ledger]


def search(**options):
    """The numbers of the papers found, and the query's own line in the ledger."""
    run = loadstone.load("arxiv:trams", abstracts=True, **options)
    numbers = [int(document.metadata["title"].split()[1]) for document in run]
    return numbers, run.ledger.get("arxiv:trams")


def test_a_paper_gives_a_document_a_page(arxiv):
    arxiv.add(
        "2001.00001v2",
        "Trams &\n  trains",
        summary="  We ride\ntrams.\n  Then trains.\n",
        updated="2021-06-07T08:09:10Z",
        doi="10.1000/182",
        journal_ref="Rails 3 (2021)",
        comment="2 pages",
    )
    arxiv.site.serve("/pdf/2001.00001v2", pdf(["One.", "", "Three."], info={"Title": "main.tex"}))
    (first, last), ledger = load("arxiv:2001.00001")
    assert (first.text, last.text, ledger) == ("One.", "Three.", [("2001.00001", "loaded", None)])
    assert last.metadata == {
        "source": ABS + "2001.00001v2",
        "type": "arxiv",
        "arxiv_id": "2001.00001v2",
        "page": 3,
        "page_label": "3",
        "total_pages": 3,
        "title": "Trams & trains",
        "authors": "A. Author, B. Author",
        "date": "2021-06-07",
        "first_published": "2020-01-02",
        "summary": "We ride trams.\n\nThen trains.",
        "primary_category": "cs.CL",
        "categories": "cs.CL, cs.IR",
        "doi": "10.1000/182",
        "journal_ref": "Rails 3 (2021)",
        "comment": "2 pages",
    }


def test_abstracts_download_nothing(arxiv):
    arxiv.add("hep-th/9901001v1", "0")
    (document,), _ = load("arxiv:hep-th/9901001", abstracts=True)
    assert (document.text, document.metadata["title"], len(arxiv.site.seen)) == ("What we found.", "0", 1)
    assert not {"page", "doi"} & document.metadata.keys()


def test_ids_are_looked_up_together(arxiv):
    arxiv.add_many(3, pages=())
    documents, _ = load(*(f"arxiv:{id}" for id in arxiv.latest), abstracts=True)
    assert (len(documents), len(arxiv.queries)) == (3, 1)


def test_each_version_loads_once(arxiv):
    arxiv.add("2001.00001v9", pages=["Old."])
    arxiv.add("2001.00001v10", pages=["New."])
    names = ["arxiv:2001.00001", "arxiv.org/pdf/2001.00001.pdf", "arxiv:2001.00001v10", "arxiv:2001.00001v9"]
    documents, ledger = load(*names, "arxiv:trams")
    assert [document.text for document in documents] == ["New.", "Old."]
    assert ledger == [
        ("2001.00001", "loaded", None),
        ("2001.00001v10", "duplicate", "same-version"),
        ("2001.00001v9", "loaded", None),
    ]
    assert len(arxiv.downloads) == 2


def test_an_old_version_does_not_stand_in_for_a_latest_that_a_short_page_left_out(arxiv):
    arxiv.add("2001.00001v1", summary="Old.")
    arxiv.add("2001.00001v2", summary="New.")
    arxiv.page_size = 1
    documents, _ = load("arxiv:2001.00001v1 2001.00001", abstracts=True)
    assert [document.text for document in documents] == ["Old.", "New."]


def test_an_id_that_is_not_returned_has_failed(arxiv):
    arxiv.add_many(1)
    assert load("arxiv:0808.05394")[1] == [("0808.05394", "failed", "not-found")]
    _, ledger = load("arxiv:0808.05394 2001.00001", abstracts=True)
    assert ledger == [("0808.05394", "failed", "not-found"), ("2001.00001", "loaded", None)]


def test_an_id_that_is_counted_but_never_listed_is_a_shortfall(arxiv):
    arxiv.script = [feed(total=1)] * 4
    assert load("arxiv:2001.00001")[1] == [("2001.00001", "failed", "shortfall")]


def test_an_id_that_arxiv_refuses_fails_alone(arxiv):
    arxiv.add_many(2)
    arxiv.refused_ids.add("odd/0000001")
    _, ledger = load("arxiv:2001.00001,odd/0000001,2001.00002", abstracts=True)
    assert [reason for _, _, reason in ledger] == [None, "bad-query", None]


def test_a_long_list_of_ids_is_whole_even_from_short_pages(arxiv):
    arxiv.add_many(130, pages=())
    arxiv.page_size = 60
    documents, _ = load("arxiv:" + " ".join(arxiv.latest), abstracts=True, max_results=3)
    assert [document.metadata["arxiv_id"] for document in documents] == list(arxiv.entries)
    assert len(arxiv.queries) == 3


@pytest.mark.parametrize("status", [200, 400])
def test_the_error_feed_is_never_a_paper(arxiv, status):
    arxiv.script = [(error_feed("unbalanced brackets"), status)]
    numbers, line = search()
    assert (numbers, line.outcome, line.reason, len(arxiv.queries)) == ([], "failed", "bad-query", 1)
    assert "unbalanced brackets" in line.detail


def test_a_query_and_its_order_reach_arxiv(arxiv):
    arxiv.add_many(1)
    load("arxiv:MetaGPT: R&D AND au:Hong", abstracts=True, sort="submitted", ascending=True)
    assert arxiv.queries == [
        {
            "search_query": "MetaGPT R&D AND au:Hong",
            "start": "0",
            "max_results": "100",
            "sortBy": "submittedDate",
            "sortOrder": "ascending",
        }
    ]


def test_max_results_is_met_and_the_rest_is_counted(arxiv):
    arxiv.add_many(12, pages=())
    numbers, line = search(max_results=10)
    assert (numbers, line.outcome, line.reason) == (list(range(1, 11)), "skipped", "limit")
    assert "10 of 12" in line.detail


def test_paging_advances_by_what_arrived(arxiv):
    arxiv.add_many(7, pages=())
    arxiv.page_size = 3
    assert search() == (list(range(1, 8)), None)
    assert [query["start"] for query in arxiv.queries] == ["0", "3", "6"]


@pytest.mark.parametrize("fault", [feed(), feed(total=4), "Rate exceeded.", "<html/>", ("", 503)])
@pytest.mark.parametrize("page", [0, 1])
def test_a_bad_page_is_asked_for_again(arxiv, fault, page):
    arxiv.add_many(4, pages=())
    arxiv.page_size = 2
    arxiv.script = [None] * page + [fault, fault]
    assert search() == ([1, 2, 3, 4], None)


def test_an_empty_answer_to_a_lookup_is_asked_for_again(arxiv):
    arxiv.add_many(1)
    arxiv.script = [feed()]
    assert load("arxiv:2001.00001", abstracts=True)[1] == [("2001.00001", "loaded", None)]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (feed(), "shortfall"),
        (feed([entry("2001.00001v1")], total=4), "shortfall"),
        ("Rate exceeded.", "bad-answer"),
        (("", 500), "http-500"),
    ],
)
def test_a_list_is_never_short_in_silence(arxiv, fault, reason):
    arxiv.add_many(4, pages=())
    arxiv.page_size = 2
    arxiv.script = [None] + [fault] * 4
    numbers, line = search()
    assert (numbers, line.outcome, line.reason, len(arxiv.queries)) == ([1, 2], "failed", reason, 5)


def test_a_paper_on_two_pages_counts_once(arxiv):
    arxiv.add_many(4, pages=())
    one, two, three, _ = arxiv.entries.values()
    arxiv.script = [feed([one, two], total=4), feed([two, three], total=4)]
    numbers, line = search()
    assert (numbers, line.reason) == ([1, 2, 3], "shortfall")


def test_a_query_that_finds_nothing_has_failed():
    assert load("arxiv:trams")[1] == [("arxiv:trams", "failed", "no-results")]


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("", 404, "http-404"),
        ("<html>PDF unavailable</html>", 200, "not-a-pdf"),
        ("%PDF-1.4 cut", 200, "corrupt"),
    ],
)
def test_a_bad_pdf_fails_its_paper_alone(arxiv, body, status, reason):
    arxiv.add_many(2)
    arxiv.site.serve("/pdf/2001.00001v1", body, status)
    documents, ledger = load("arxiv:trams")
    assert (len(documents), ledger) == (2, [("2001.00001", "failed", reason), ("2001.00002", "loaded", None)])


def test_a_pdf_comes_from_arxiv_whatever_its_link_says(arxiv, site):
    arxiv.add("2001.00001v1", pdf_link=site.url("/pdf/2001.00001v1"))
    arxiv.add("2001.00002v1", pdf_link=None)
    assert len(load("arxiv:trams")[0]) == 4
    assert (arxiv.downloads, site.seen) == (["2001.00001v1", "2001.00002v1"], [])
