import calendar
import datetime
import itertools
import random
import re

import pytest
from pdfs import pdf
from runs import crawl
from sites import html, prose


@pytest.mark.parametrize(
    "twin",
    [
        "a/?utm_source=x&fbclid=1",
        "a/index.html",
        "a/?print=1",
        "print/a/",
        "A/",
        "m/a/",
        "a//",
    ],
)
def test_the_best_url_wins_even_when_it_comes_second(site, twin):
    site.page("/", twin, "a/")
    site.serve(f"/{twin}", site.page("/a/"))
    result = crawl(site)
    assert result.sources == ["/", "/a/"]
    assert result.entry(f"/{twin}").outcome == "duplicate"
    assert result.entry(f"/{twin}").detail.endswith(site.url("/a/"))


def test_a_canonical_link_counts_only_when_the_text_agrees(site):
    head = '<link rel="canonical" href="/real">'
    site.page("/", "copy", "shorter", "other", "one-more-sentence", "orphan")
    site.serve("/real", html(prose("real", 8) + "<p>Share this.</p>", head=head))
    site.serve("/copy", html(prose("real", 8) + "<p>Share this.</p>", head=head, footer="Printed"))
    site.serve("/shorter", html(prose("real", 8), head=head))
    site.serve("/one-more-sentence", html(prose("real", 8) + "<p>Refunds take a week.</p>", head=head))
    site.page("/other", head=head)
    site.page("/orphan", head='<link rel="canonical" href="/gone">')
    result = crawl(site)
    assert sorted(result.sources) == ["/", "/one-more-sentence", "/orphan", "/other", "/real"]
    assert result.fates["/copy"] == result.fates["/shorter"] == "duplicate: canonical"


def test_pages_that_name_each_other_canonical_both_load(site):
    site.page("/", "a", "b")
    site.page("/a", head='<link rel="canonical" href="b">')
    site.page("/b", head='<link rel="canonical" href="a">')
    assert sorted(crawl(site).sources) == ["/", "/a", "/b"]


def test_a_file_under_two_urls_loads_once_unless_asked(site):
    site.page("/", "a.pdf", "b.pdf")
    for path in ("/a.pdf", "/b.pdf"):
        site.serve(path, pdf(["One text"]), type="application/pdf")
    assert crawl(site).fates["/b.pdf"] == "duplicate: same-text"
    assert crawl(site, keep_duplicates=True).fates["/b.pdf"] == "loaded"


def test_changing_session_ids_end_and_give_each_page_once(site):
    ids = itertools.count(10**8)

    def answer(call):
        links = "".join(f'<a href="p{number}?s={next(ids)}">Next</a> ' for number in range(12))
        call.answer(html(prose(call.path.partition("?")[0]) + f"<p>{links}</p>"))

    site.routes.update(dict.fromkeys(["/", *(f"/p{number}" for number in range(12))], answer))
    assert len(crawl(site).documents) == 13
    assert len(site.seen) < 250


def test_twin_hubs_still_lead_to_their_own_pages(site):
    site.page("/", "one/", "two/")
    for version in ("one", "two"):
        site.serve(f"/{version}/", html(prose("hub"), links=[f"p{number}" for number in range(100)]))
        for number in range(100):
            site.page(f"/{version}/p{number}")
    result = crawl(site)
    assert len(result.documents) == 202
    assert "skipped: trap" not in result.fates.values()


def month_page(number, _):
    year, month = divmod(number, 12)
    grid = calendar.HTMLCalendar().formatmonth(year, month + 1)
    return f"<p>No events in {calendar.month_name[month + 1]} {year}.</p>{grid}", [
        f"?n={number + 1}",
        f"?n={number - 1}",
    ]


ENDLESS = {
    "calendar": month_page,
    "days": lambda number, _: (
        f"<p>The hall is free on {datetime.date.fromordinal(number + 700_000):%A, %B %d (%d/%m/%y)}.</p>",
        [f"?n={number + 1}"],
    ),
    "offsets": lambda number, _: (f"<p>No results from {number * 20} on.</p>", [f"?n={number + 1}"]),
    "timings": lambda number, _: (
        f"<p>The hall is free.</p><p>Rendered in {number * 7} ms.</p>",
        [f"?n={number + 1}"],
    ),
    "counter": lambda number, _: (
        f"<p>Page {number} is empty.</p>",
        [f"?n={number + step}" for step in range(1, 6)],
    ),
    "query": lambda _, path: ("<p>No match.</p>", [f"{path}&{key}=1" for key in "abcdef"]),
    "path": lambda _, path: (f"<p>You are at {path}.</p>", ["more/", "help/", "up/"]),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_a_trap_ends_by_itself(site, kind):
    def answer(call):
        if "no-such-page" in call.path or not call.path.startswith("/t/"):
            return call.answer("", 404)
        number = int(match[1]) if (match := re.search(r"n=(\d+)", call.path)) else 0
        body, links = ENDLESS[kind](number, call.path)
        return call.answer(html(body, title=f"View {number}", links=links if len(site.seen) < 2000 else []))

    site.page("/", "t/?n=24300", "after")
    site.page("/after")
    site.otherwise = answer
    result = crawl(site)
    assert "skipped: trap" in result.fates.values()
    assert result.fates["/after"] == "loaded"
    assert len(site.seen) < 500


@pytest.mark.parametrize(
    "row",
    [
        "<p>Invoice {invoice} is paid.</p>",
        "<p>Loaded {figure} rows, no items lost.</p>",
        "<h2>Order 70{figure}</h2><p>Paid.</p>",
        "<table><tr><th>Day<th>Rain<tr><td>2024-01-05<td>{figure}.5</table>",
    ],
)
def test_pagination_that_differs_only_in_figures_is_followed_to_its_end(site, row):
    figures = random.Random(1).sample(range(200, 999), 90)
    for number in range(90):
        body = row.format(invoice=1900 + number, figure=figures[number])
        site.serve(f"/log?page={number}", html(body, title="Log", links=[f"?page={min(number + 1, 89)}"]))
    assert len(crawl(site, "/log?page=0").documents) == 90


def test_one_page_served_at_every_depth_ends_soon(site):
    folders = [f"{name}/" for name in "abcdefgh"]
    page = html(prose("help"), links=folders)
    site.page("/", "help/")
    site.otherwise = lambda call: call.answer(
        page, 200 if len(site.seen) < 500 and "/help/" in call.path else 404
    )
    result = crawl(site)
    assert result.sources == ["/", "/help/"]
    assert result.fates["/help/a/b/c/"] == "skipped: trap"
    assert len(site.seen) < 100


@pytest.mark.parametrize(
    ("note", "fate"),
    [
        ("Generated at 2024-05-06 10:11:12", "duplicate: same-text"),
        ("Viewed 12 times", "duplicate: same-text"),
        ("Printed from the manual.", "duplicate: same-text"),
        ("Refunds take 12 days.", "loaded"),
    ],
)
def test_a_passing_note_does_not_set_a_view_apart_but_a_sentence_does(site, note, fate):
    site.page("/", "a?view=2", "a")
    site.serve("/a", html(prose("a")))
    site.serve("/a?view=2", html(f"{prose('a')}<p>{note}</p>"))
    assert crawl(site).fates == {"/": "loaded", "/a": "loaded", "/a?view=2": fate}


def test_a_pages_markdown_copy_is_its_twin_if_the_text_agrees(site):
    site.page("/", "a.html.md", "a.html", "b.md", "b")
    site.page("/a.html")
    site.page("/b")
    source = prose("/a.html").replace("<p>", "").replace(". ", ".\n").replace("</p>", "\n\n")
    site.serve("/a.html.md", f"# A page\n\n{source}", type="text/markdown")
    site.serve("/b.md", "# A page\n\nNotes that the page lacks.", type="text/markdown")
    assert sorted(crawl(site).sources) == ["/", "/a.html", "/b", "/b.md"]


def test_a_parameter_that_two_pages_ignore_may_still_choose_content(site):
    site.page("/", *(f"{path}?item=sku00{number}" for path in "ab" for number in (1, 2)), "next")
    site.page("/next", "view?item=sku001", "view?item=sku002")
    for path in ("/a", "/b", "/view?item=sku001", "/view?item=sku002"):
        site.page(path)
    assert crawl(site).sources[-2:] == ["/view?item=sku001", "/view?item=sku002"]
