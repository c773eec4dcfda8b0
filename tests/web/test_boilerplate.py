import pytest
from runs import crawl
from sites import html, prose
from sync.syncing import command

PROMO = "Join us at the spring fair, where the whole team will be."


def fill(site, pages, extra):
    for number in range(pages):
        site.serve(f"/{number}", html(prose(f"page {number}") + extra(number), links=map(str, range(pages))))


@pytest.mark.parametrize("pages", [8, 60])
def test_one_copy_is_kept_even_among_the_first_pages(site, pages):
    fill(site, pages, lambda _: f"<p>{PROMO}</p>")
    result = crawl(site, "/0")
    assert [PROMO in document.text for document in result.documents] == [True] + [False] * (pages - 1)
    assert crawl(site, "/0", keep_boilerplate=True).text.count(PROMO) == pages


def test_the_summary_says_what_was_removed(site):
    fill(site, 8, lambda _: f"<p>{PROMO}</p>")
    assert f"removed from 7 pages: {PROMO}" in command("load", site.url("/0")).stderr


@pytest.mark.parametrize(
    "block",
    [
        f"<pre>first\n\n{PROMO}\n\nlast</pre>",
        f"<table><tr><th>Plan<th>Note<tr><td>Basic<td>{PROMO}</table>",
        f"<h2>{PROMO}</h2><p>Yes.</p>",
        f"<ul><li>Run:<pre>{PROMO}</pre></li></ul>",
    ],
)
def test_code_tables_and_headings_stay(site, block):
    fill(site, 10, lambda _: block)
    assert crawl(site, "/0").text.count(PROMO) == 10


def test_a_passage_on_only_some_pages_stays(site):
    fill(site, 20, lambda number: f"<p>{PROMO}</p>" if number < 12 else "")
    assert crawl(site, "/0").text.count(PROMO) == 12


def test_the_shared_terms_of_a_family_of_pages_stay(site):
    site.page("/", *map(str, range(20)))
    for number in range(20):
        site.serve(f"/{number}", html(prose("terms") + f"<p>This plan has {number} seats.</p>"))
    assert crawl(site).text.count("about terms") == 20


def test_a_page_that_is_all_boilerplate_keeps_its_text(site):
    fill(site, 10, lambda _: f"<p>{PROMO}</p>")
    site.serve("/9", html(f"<p>{PROMO}</p>", title="The fair"))
    assert crawl(site, "/0").documents[-1].text == f"# The fair\n\n{PROMO}"
