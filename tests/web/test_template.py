"""In a crawl, the site's other pages tell a page's own text from the template's."""

from itertools import count

import pytest
from runs import crawl
from sites import HOURS, fact, prose, themed

import loadstone


def fill(site, numbers, make=themed):
    for number in numbers:
        site.serve(f"/{number}", make(number))


def texts(result):
    return [document.text for document in result.documents]


@pytest.mark.parametrize("pages", [3, 40])
def test_what_only_one_page_has_is_put_back_under_its_heading(site, pages):
    assert fact(0) not in loadstone.extract(themed(0))
    fill(site, range(pages))
    result = crawl(site, "/0")
    assert len(result.documents) == pages
    for number, text in enumerate(texts(result)):
        assert text == f"{loadstone.extract(themed(number))}\n\n### Facts\n\n{fact(number)}"
    assert result.entry("/1").omitted.keys() == {"page-chrome"}


def test_it_is_put_back_in_its_place_with_its_anchor(site):
    def make(number):
        story = prose(f"berth {number}", 5) + "<h3 id=later>Facts</h3>" + prose(f"more {number}")
        box = f"<div class=promo-widget-meta><h3 id=first>Facts</h3><p>Tide {number}</p></div>"
        return themed(number, text=story).replace("<div class=columns>", f"{box}<div class=columns>")

    assert "Tide 1" not in loadstone.extract(make(1))
    fill(site, range(6), make)
    sections = [each for each in crawl(site, "/0", by="section").documents if "Facts" in each.text][:3]
    assert [each.metadata["anchor"] for each in sections] == ["first", "later", "facts"]
    assert sections[0].text == "### Facts\n\nTide 0"


def test_a_lone_pages_evidence_is_its_own(site):
    fill(site, range(2))
    assert texts(crawl(site, "/0")) == [loadstone.extract(themed(number)) for number in range(2)]


CLUTTER = {
    "comments": "<div class=comments><div class=comment><p>WORD {0} is my favourite.</p></div></div>",
    "adverts": "<div class=ad>WORD {0} is half price.</div>",
    "teasers": "".join(
        f"<div class=item><h4><a href=/x{at}>WORD {{0}}</a></h4><p>Of quay {at}, berth {{0}}.</p></div>"
        for at in range(2)
    ),
    "hidden": "<div hidden>WORD {0}</div>",
}


@pytest.mark.parametrize("kind", CLUTTER)
def test_what_is_plainly_clutter_stays_out_though_no_other_page_has_it(site, kind):
    fill(site, range(8), lambda number: themed(number, side=CLUTTER[kind].format(number)))
    result = crawl(site, "/0")
    assert "WORD" not in result.text and fact(7) in result.text
    assert result.entry("/7").omitted[kind] >= 2


def test_a_value_that_a_few_pages_share_is_not_chrome(site):
    colours = ["red", "green", "blue", "grey"]
    fill(site, range(16), lambda number: themed(number, side=f"Colour: {colours[number % 4]}"))
    assert crawl(site, "/0").text.count("Colour: ") == 16


def test_a_plain_page_gets_back_what_stands_outside_its_article(site):
    def make(number):
        aside = f"<aside><p>{fact(number)}</p><p>{HOURS}</p></aside>"
        return f"<a href=/{number + 1}>Next</a><main><h1>Berth</h1>{prose(number)}</main>{aside}"

    fill(site, range(5), make)
    assert [text.rpartition("\n")[2] for text in texts(crawl(site, "/0"))] == list(map(fact, range(5)))


def test_a_lead_in_the_sites_header_is_put_back(site):
    def make(number):
        header = (
            f"<header><a href=/{number + 1}>Next</a><p>{fact(number)} at the lowest spring tide.</p></header>"
        )
        return f"{header}<main><h1>Berth</h1>{prose(number)}</main>"

    fill(site, range(4), make)
    assert all(fact(number) in text for number, text in enumerate(texts(crawl(site, "/0"))))


def test_pages_that_differ_only_in_what_is_put_back_are_no_duplicates(site):
    fill(
        site,
        range(8),
        lambda number: themed(number, text=prose("terms", 5)).replace(f"<h1>Berth {number}", "<h1>A"),
    )
    result = crawl(site, "/0")
    assert all(fact(number) in result.text for number in range(8))


def test_a_secret_in_what_is_put_back_is_masked(site):
    token = "ghp_" + "q7Zk2" * 8
    fill(site, range(4), lambda number: themed(number, side=f"Key {number} {token}"))
    result = crawl(site, "/0")
    assert "Key 3 (access token masked)" in result.text and token not in result.text


def test_facts_keep_their_labels_and_a_notice_on_a_few_pages_stays(site):
    def make(number):
        row = f"<div class=row><div>Width</div><div>{number} m</div></div>"
        return themed(
            number, side=row + ("<p class=status>Closed for dredging</p>" if number % 9 == 1 else "")
        )

    fill(site, range(30), make)
    result = crawl(site, "/0")
    assert all(f"Width\n\n{number} m" in text for number, text in enumerate(texts(result)))
    assert result.text.count("Closed for dredging") == 4


FACTS = [
    "<a href=/x>Its builder</a> made hull {0} in the yard by the old bridge.",
    "Needs a depth > {0} m",
    "<ul><li><a href=/{0}.pdf>Plan {0}</a><li><a href=/{0}.zip>All drawings</a></ul>",
    "ISBN 978-3-16-148{0}-0",
    "Winning time 2:10:{0}",
    "Holds {0} visitors",
]


@pytest.mark.parametrize("html", FACTS)
def test_a_fact_is_not_taken_for_a_menu_or_a_counter(site, html):
    fill(site, range(4), lambda number: themed(number, side=html.format(number + 40)))
    assert all(str(number + 40) in text for number, text in enumerate(texts(crawl(site, "/0"))))


def test_variants_of_a_page_that_differ_in_their_facts_all_load(site):
    variants = "".join(f"<a href=/0?size={size}>Size</a>" for size in range(3))
    site.serve("/0", themed(0) + variants)
    for size in range(3):
        site.serve(f"/0?size={size}", themed(0, side=f"Weighs {size} kg") + variants)
    assert crawl(site, "/0").text.count("Weighs") == 3


ECHOES = {
    "breadcrumbs": "<p>WORD > Quays > Berth {0}</p>",
    "short breadcrumbs": "<p>WORD: Home > Berth {0}</p>",
    "its own address": "<p>WORD this as /{0}?cite</p>",
    "an excerpt": "<p><a href=/x>Berth {0}</a> WORD is the story of another berth than this, number {0}.</p>"
    * 2,
    "a box named after its page": "<div class=of-{1}><p>WORD is run by the town.</p></div>",
    "a hidden word": "<p>{0} m <span hidden>WORD</span></p>",
    "comments": "<div class=said><time>May {0}</time><p>WORD {0}</p><a href=#r>Reply</a></div>" * 2,
}


@pytest.mark.parametrize("html", ECHOES.values(), ids=ECHOES)
def test_chrome_is_known_though_it_differs_from_page_to_page(site, html):
    fill(site, range(100, 110), lambda number: themed(number, side=html.format(number, chr(number))))
    result = crawl(site, "/100")
    assert "WORD" not in result.text and fact(109) in result.text


def test_chrome_that_begins_late_in_a_crawl_is_known(site):
    fill(site, range(50), lambda number: themed(number, side="Only the east quay" if number >= 35 else ""))
    result = crawl(site, "/0")
    assert "east quay" not in result.text and fact(49) in result.text


def test_a_template_that_changes_during_a_crawl_costs_no_text(site):
    fill(site, range(45), lambda number: themed(number, theme="new" if number >= 35 else ""))
    result = crawl(site, "/0")
    assert HOURS not in result.text
    assert all(text.endswith(fact(number)) for number, text in enumerate(texts(result)))


def sync(site, store):
    result = loadstone.sync(site.url("/0"), store=store)
    return {document.id: document.text for document in loadstone.export(store)}, result


def test_ids_hold_from_night_to_night_though_the_sample_and_the_counters_change(site, tmp_path):
    ticks = count(100)

    def serve(number, notice=""):
        def answer(call):
            side = f"<p>You are visitor {next(ticks)}</p><p>Served at 10:00:{next(ticks) % 60:02}</p>{notice}"
            call.answer(themed(number, side=side))

        site.routes[f"/{number}"] = answer

    for number in range(35):
        serve(number)
    first, _ = sync(site, tmp_path)
    assert len(first) == 35 and "visitor" not in "".join(first.values())
    for number in range(35):
        serve(number, notice="<p>Closed for the regatta</p>")
    site.serve("/1", status=503)
    assert sync(site, tmp_path)[0] == first


def test_a_new_template_changes_no_document(site, tmp_path):
    fill(site, range(10))
    first, _ = sync(site, tmp_path)
    fill(site, range(10), lambda number: themed(number, theme="new"))
    assert sync(site, tmp_path)[0] == first
    assert all(fact(number) in "".join(first.values()) for number in range(10))


def test_a_page_keeps_its_text_when_others_come_to_share_it(site, tmp_path):
    fill(site, range(12), lambda number: themed(number, side="Has a crane" if number == 2 else ""))
    first, _ = sync(site, tmp_path)
    fill(site, range(12), lambda number: themed(number, side="Has a crane"))
    assert "Has a crane" in "".join(first.values())
    assert sync(site, tmp_path)[0] == first
