"""Books. All hidden text says "secret"."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PNG, Loaded, epub, members, package

from loadstone._errors import Failed
from loadstone._omissions import words_of
from loadstone._options import Options
from loadstone._parsers.epub import chapter
from loadstone._parsers.file import File
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.run import parse_file

PICTURE = b"a picture in an unknown format" * 9


def page(body, head=""):
    return f'<html xmlns="http://www.w3.org/1999/xhtml"><head><title/>{head}</head><body>{body}</body></html>'


def book(pages, spine=None, files=None):
    """`pages` are by their addresses. Each is stored under its address, unless `files` is given."""
    items = "".join(
        f'<item id="{name}" href="{name}" media-type="{"image/png" if "png" in name else "text/html"}"'
        f' properties="{"nav" * name.startswith("nav")}"/>'
        for name in pages
    )
    order = "".join(f'<itemref idref="{name}" linear="no"/>' for name in spine or pages)
    return package(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="OPS/b.opf"/></container>',
            "OPS/b.opf": f"<package><manifest>{items}</manifest><spine>{order}</spine></package>",
            **{f"OPS/{name}": content for name, content in (pages if files is None else files).items()},
        }
    )


def styled(body, css="", **options):
    pages = {"text/a.xhtml": page(body, '<link rel="stylesheet" href="../a.css"/>')}
    sheets = {"a.css": '@charset "utf-8"; @import url("b.css");', "b.css": f'@import "a.css"; {css}'}
    return Loaded("a.epub", book(pages, files=pages | sheets | {"a.png": PICTURE, "b.png": PNG}), **options)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<p>Salt & pepper, ni&ntilde;o</p>", "Salt & pepper, niño"),
        ('<script src="a.js"/><p><b/>One<br/>two <![CDATA[1 < 2]]></p>', "One  \ntwo 1 < 2"),
        ("<nav>Up</nav><aside class='advert'>Buy</aside><footer>End</footer>", "Up\n\nBuy\n\nEnd"),
        (
            '<p><a href="b.xhtml#x">See</a> <a href="https://a.example/">it</a></p>',
            "See [it](https://a.example/)",
        ),
        ("<p>10<sup>6</sup> and 10<span class='up'>9</span></p>", "10^6 and 10^9"),
        ('<p>In 1990<a href="#n">1</a> it fell.<sup><a href="#m">2</a></sup></p>', "In 1990^1 it fell.^2"),
        ('<p>See page <a href="#p">12</a>.</p>', "See page 12."),
        ("<p><span class='line'>1</span><span class='line'>2</span></p>", "1  \n2"),
        ("<p><span class='line first'>T</span>he <span class='gone'>30</span></p>", "The ~~30~~"),
        ('<p><img alt="T" src="../b.png"/>he<img alt="map" src="../b.png"/>end</p>', "The map end"),
        ("<m:math><m:mfrac><m:mn>1</m:mn><m:mn>2</m:mn></m:mfrac></m:math>", r"$\frac{1}{2}$"),
        (
            "<epub:switch><epub:case><math><msup><mi>x</mi><mn>2</mn></msup></math></epub:case>"
            "<epub:default>x2</epub:default></epub:switch>",
            "$x^{2}$",
        ),
        ('<svg><text><tspan y="1">1</tspan><tspan y="2">2</tspan></text><text>3</text></svg>', "1 2\n\n3"),
        ('<p>So</p><div hidden=""><aside epub:type="footnote">A note.</aside></div>', "So\n\nA note."),
    ],
)
def test_a_chapter(body, text):
    css = ".up { vertical-align: super } .line { display: block } .first { float: left }"
    loaded = styled(body, css + ".gone { text-decoration: line-through }")
    assert (loaded.texts, loaded.warnings) == ([text], [])


@pytest.mark.parametrize(
    ("body", "css"),
    [
        ('<p hidden="">secret</p>', ""),
        ('<p style="DISPLAY : none">se<b>cret</b></p>', ""),
        ("<h1>secret</h1>", "p::bad(, h1 { display: none } h1, h2 { color: red; visibility: hidden }"),
        ('<p epub:type="x">secret</p>', '@media screen { [epub|type~="x"] { display: none } }'),
        ("<p id='a'>secret</p>", "#a { display: none } p { display: block }"),
        ("<p>secret</p>", "p { display: none !important } div.kept, body p { display: block }"),
    ],
)
def test_hidden_text_is_counted_and_loads_if_asked_for(body, css):
    loaded = styled(f"<div>Kept.</div>{body}", css)
    assert (loaded.texts, loaded.omitted, loaded.warnings) == (["Kept."], {"hidden": 1}, [])
    assert "secret" in styled(body, css, hidden_text=True).texts[0].replace("*", "")


@pytest.mark.parametrize(
    "css",
    [
        "@media print { p { display: none } }",
        "@media amzn-mobi { @media screen { p { display: none } } }",
        "/* p { display: none } */ p::before { display: none } p:hover { display: none }",
        ".a { display: block } p { display: none }",
        "p { display: none } p { display: block }",
    ],
)
def test_a_rule_that_does_not_hold_hides_nothing(css):
    assert styled('<p class="a">Kept.</p>', css).texts == ["Kept."]


def test_page_numbers_and_reading_guides_are_counted():
    mark = '<span epub:type="pagebreak">{}</span>'.format
    ruby = "<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>字"
    loaded = styled(
        f"<p>Pay 1{mark(12)}0 for<span class='pagenum'> [Pg ix] </span>{ruby}. {mark('It is due.')}</p>"
    )
    assert loaded.texts == ["Pay 10 for 漢字. It is due."]
    assert (loaded.omitted["page-numbers"], sum(loaded.omitted.values())) == (3, 5)


def test_the_spine_gives_the_order_and_links_the_rest():
    pages = {
        "nav.xhtml": page("<nav>One Two</nav>"),
        "draft.xhtml": page("secret"),
        "notes.xhtml": page("Notes"),
        "2.xhtml": page("Two"),
        "1.xhtml": page('<h1>One</h1><a href="notes.xhtml#a">*</a>'),
        "3.svg": '<svg xmlns="http://www.w3.org/2000/svg"><text>Three</text></svg>',
    }
    loaded = Loaded("a.epub", book(pages, ["1.xhtml", "2.xhtml", "1.xhtml", "3.svg"]))
    assert words_of(loaded.texts[0]) == ["One", "Two", "Three", "Notes"]
    assert (loaded.omitted, loaded.metadata[0]["title"]) == ({"repeated": 2, "hidden": 1}, "One")


def test_the_title_heads_the_text_once():
    assert Loaded("a.epub", epub("<h1>Tides</h1><p>Low.</p>")).texts == ["# Tides\n\nLow."]
    assert Loaded("a.epub", epub("<h1>Ebb</h1>")).texts == ["# Tides\n\n# Ebb"]


def test_names_match_in_any_spelling():
    unmarked = "章.xhtml".encode().decode("cp437")
    stored = ["a b.xhtml", "CAFE\u0301.xhtml", "r&d.xhtml", unmarked]
    listed = dict.fromkeys(["a%20b.xhtml", "./café.xhtml", "r&d.xhtml", "%E7%AB%A0.xhtml"])
    loaded = Loaded("a.epub", book(listed, files={name: page(n) for n, name in enumerate(stored)}))
    assert loaded.texts == ["0\n\n1\n\n2\n\n3"]


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        ("utf-8", "utf-8-sig"),
        ("utf-16", "utf-16"),
        ("utf-16", "utf-16-be"),
        ("koi8-r",) * 2,
        ("koi8-r", "utf-8"),
    ],
)
def test_encodings_and_a_chapters_own_entities(declared, encoding):
    prologue = f'<?xml version="1.0" encoding="{declared}"?><!DOCTYPE html [<!ENTITY dose "5 мг">]>'
    loaded = Loaded("a.epub", book({"a.xhtml": (prologue + page("Доза &dose;")).encode(encoding)}))
    assert (loaded.texts, loaded.warnings) == (["Доза 5 мг"], [])


@pytest.mark.parametrize(("harmed", "text"), [(None, "One"), (PNG, "One"), (page("Two")[:-16], "One\n\nT")])
def test_a_lost_chapter_costs_only_itself(harmed, text):
    pages = {"1.xhtml": page("One"), "2.xhtml": harmed}
    files = {name: content for name, content in pages.items() if content}
    loaded = Loaded("a.epub", book(pages, files=files))
    assert loaded.texts == [text]
    assert "OPS/2.xhtml" in loaded.warnings[0]
    with pytest.raises(Failed, match="corrupt"):
        Loaded("a.epub", book(pages, files={}))


def test_only_locked_chapters_make_a_book_encrypted():
    def locking(name):
        return package(
            members(epub("Low.")) | {"META-INF/encryption.xml": f"<CipherReference URI='{name}'/>"}
        )

    assert Loaded("a.epub", locking("font.otf")).texts == ["# Tides\n\nLow."]
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a.epub", locking("a.xml"))


def test_pictures_are_counted_or_read_in_place(monkeypatch):
    body = '<p>One<img src="../a.png"/></p><svg><image xlink:href="../a.png"/></svg><p>Two</p>'
    assert styled(body).omitted == {"pictures": 1}
    with pytest.raises(Failed, match="no-text-layer"):
        Loaded("a.epub", book({"a.png": PICTURE}))
    read = "| a\\|b |\n| --- |\n| 5 |\n\n\\# So"
    monkeypatch.setattr(Pictures, "_read", lambda *_: read)
    assert styled(body, ocr=True).texts == [f"One\n\n{read}\n\nTwo"]


def test_an_omission_knows_its_place():
    pages = {"1.xhtml": page("<p>One</p>"), "2.xhtml": page("<p>Two</p><p hidden=''>secret</p><p>Three</p>")}
    file = File("a.epub", book(pages), Options(), omissions=[])
    [part] = parse_file(file)
    assert [(each.text, part.text[each.at :]) for each in file.omissions] == [("secret", "Three")]


def test_a_paragraph_that_the_reader_drops_comes_back(monkeypatch):
    whole = chapter.whole_content
    monkeypatch.setattr(chapter, "whole_content", lambda body, account: whole(body.remove(".x"), account))
    body = "<p>First.</p><p class='x'>Pay <b>1</b>4 &euro;.</p><p>Last.<span hidden=''>secret</span></p>"
    assert styled(body).texts == ["First.\n\nPay 14 €.\n\nLast."]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.integers())
def test_every_word_and_number_is_found_again(seed):
    chance, tokens = random.Random(seed), []

    def word():
        tokens.append(chance.choice([str(chance.randrange(10**6)), "".join(chance.choices("abcéßж", k=6))]))
        cut, tag = chance.randrange(7), chance.choice(["b", "i", "span", "u"])
        within = chance.choice(
            ["", '<span role="doc-pagebreak">7</span>', "<span hidden=''>secret</span>", "&shy;"]
        )
        after = chance.choice([" ", "&nbsp;", "<br/>", " & ", " * "])
        return f"{tokens[-1][:cut]}{within}<{tag}>{tokens[-1][cut:]}</{tag}>{after}"

    def block(depth):
        simple = ["<p>{}</p>", "<h2>{}</h2>", "<header>{}</header>"]
        nested = [
            "<ul><li>{}</li></ul>",
            "<aside>{}{}</aside>",
            "<table><tr><td>{}</td><td>{}</td></tr></table>",
        ]
        form = chance.choice(simple + nested * (depth > 0))
        inner = (word() + word() if form in simple else block(depth - 1) for _ in range(form.count("{}")))
        return form.format(*inner)

    body = "".join(block(3) for _ in range(4))
    with pytest.MonkeyPatch.context() as patch:  # the check would mend what this is to find
        patch.setattr("loadstone._parsers.lost_text.lost_text", lambda *_: {})
        [text] = styled(body).texts
    assert sorted(words_of(re.sub("<br>", " ", text))) == sorted(tokens)
