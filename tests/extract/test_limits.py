"""Deep, huge and senseless markup."""

import re

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstone._errors import Failed
from loadstone._html import check_nesting, extract, main_content, page_metadata, parse_html

# Enough kinds of box to bring in the model.
CLUTTER = "".join(f'<div class="c{number}">x</div>' for number in range(12))


@pytest.mark.parametrize("limit", [3, 31, 32, 33, 64, 500])
def test_the_nesting_limit_is_exact(limit):
    # The html and body elements are two levels.
    check_nesting(turbohtml.parse("<div>" * (limit - 2)), limit)
    with pytest.raises(Failed, match=r"too-deep.*--max-nesting"):
        check_nesting(turbohtml.parse("<div>" * (limit - 1)), limit)


def test_a_limit_past_the_parsers_own_admits_any_page():
    tree = turbohtml.parse("<div>" * 20_000 + "Deep down")
    check_nesting(tree, 10**9)
    assert main_content(tree, None).text == "Deep down"


@pytest.mark.parametrize("clutter", ["", CLUTTER], ids=["rules", "model"])
@pytest.mark.parametrize(
    "opening",
    [
        "<div>",
        "<b>",
        "<blockquote>",
        "<ul><li>",
        "<table><tr><td>",
        "<h2><span>",
        "<details>",
        "<div class=note><h3>",
        "<div role=table><div role=row>",
        "<div class=code><div class=line>",
        "<x-a><template shadowrootmode=open>",
    ],
)
def test_deep_markup_keeps_its_text(opening, clutter):
    assert "Deep down" in extract(clutter + opening * 2000 + "Deep down, there is a sentence. " * 20)


BOMBS = {
    "spans": "<tr><th>a<th>b" + "<tr><td colspan=1000 rowspan=65534>cell" * 2000,
    "one wide row": "<tr>" + "<th>a" * 2000 + "<tr><td>cell" * 2000,
    "a long merged cell": f"<tr><th>a<th>b<tr><td rowspan=0>{'long ' * 2000}" + "<tr><td>cell" * 2000,
}


@pytest.mark.parametrize("rows", BOMBS.values(), ids=BOMBS)
def test_a_table_cannot_outgrow_its_markup(rows):
    text = extract(f"<table>{rows}</table>")
    assert text.count("cell") == 2000
    assert len(text) < 2 * len(rows)


def test_streamed_parts_cannot_deepen_a_page_without_end():
    parts = (
        f"<div hidden id=S:{n:x}><div>a<template id=P:{n + 1:x}></template></div></div>" for n in range(2000)
    )
    tree = parse_html("<template id=P:0></template>" + "".join(parts))
    assert 500 < max(len(list(box.ancestors)) for box in tree.select("div")) < 520


def test_repeated_cells_and_addresses_stay_in_proportion():
    merged = f"<th rowspan=0>{'word ' * 70}" * 14
    text = extract(f"<table><tr>{merged}" + "<tr><td>cell" * 2000)
    assert text.count("cell") == 2000
    assert len(text) < 1_500_000
    text = extract(f"<p><a href=/{'x' * 20_000}>first" + "<p>next" * 2000, "https://example.org/")
    assert text.startswith("[first](https://example.org/xxx")
    assert text.count("next") == 2000
    assert len(text) < 1_000_000


def test_the_model_scores_a_long_page_in_batches_as_it_would_at_once(monkeypatch):
    page = CLUTTER + "".join(
        f"<p class=c{n % 7}>{'A sentence. ' * (n % 13)}<a href=a>{n}</a>" for n in range(99)
    )
    whole = extract(page)
    monkeypatch.setattr("loadstone._html.choice.model._BATCH", 8)
    assert extract(page) == whole


TAGS = (
    "a b br button caption code details div footer h1 h2 img li main "
    "iframe math nav noscript p pre slot span svg table td "
    "template th tr ul x-a"
)
ATTRIBUTES = [
    *("", " hidden", " class=math", " class=linenos", " class=menu", " id=a", " role=tabpanel", " role=main"),
    *(
        " href=#a",
        " href=//[",
        " href=data:,x",
        " src=a alt=b",
        " rowspan=0",
        " colspan=3",
        " shadowrootmode=open",
    ),
    *(" class=line", " class=code", " class=note", " class=fa-times", " class='diff add'", " srcdoc=a"),
    *(
        " role=table",
        " role=row",
        " role=tab",
        " role=tooltip",
        " id=B:0",
        " id=S:0",
    ),
]
tags = st.sampled_from(TAGS.split())
soup = st.lists(
    st.builds("<{}{}>".format, tags, st.sampled_from(ATTRIBUTES))
    | tags.map("</{}>".format)
    | st.sampled_from(["word", " ", "\n", "\xa0", "漢字", "\\(x\\)", "\ud800", "\0", "#", "|", "`", CLUTTER]),
    max_size=40,
).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(soup)
def test_any_markup_gives_clean_markdown(html):
    tree = parse_html(html)
    assert all(page_metadata(tree).values())
    part = main_content(tree, "https://example.org/")
    assert part.text == part.text.strip()
    assert "```" in part.text or "\n\n\n" not in part.text
    assert not re.search(r"data:|</?(table|td|strong|em)>", part.text)
    assert all(f"# {heading}" in part.text for heading, _ in part.anchors)
