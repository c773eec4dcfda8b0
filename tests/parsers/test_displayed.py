"""What styles and attributes add to a text, in each format that is made of HTML."""

import pytest
from samples import Loaded, epub

STYLES = """<style>.up{vertical-align:super} .lifted{position:relative;top:-4pt}
.old{text-decoration:line-through}
.sym{font-family:"Symbol",serif} .tick{font-family:Wingdings} .roman{list-style-type:lower-roman}</style>"""
FILES = {
    "a.eml": lambda html: f"Content-Type: text/html\n\n{html}",
    "a.epub": epub,
    "a.html": lambda html: f"<html><body>{html}</body></html>",
}


def text_of(name, html):
    loaded = Loaded(name, FILES[name](STYLES + html))
    assert loaded.warnings == []
    return loaded.texts[0].removeprefix("# Tides\n\n")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('10<span class="up">6</span> or 10<span class="lifted">9</span>', "10^6 or 10^9"),
        ('50 <span class="sym">m</span>g <span class="tick">J</span>', "50 µg ☺"),
        ('In <span class="old">30</span>14 days', "In ~~30~~ 14 days"),
    ],
)
def test_lettering(name, html, text):
    assert text_of(name, f"<p>{html}</p>") == text


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<ol type="a" start="2"><li>Rent</li><li><p>Fees</p></li></ol>', "- (b) Rent\n- (c) Fees"),
        ('<ol class="roman"><li value="4">Rent</li></ol>', "- (iv) Rent"),
        ('<ol reversed=""><li>Silver</li><li>Gold</li></ol>', "- (2) Silver\n- (1) Gold"),
    ],
)
def test_lists(name, html, text):
    assert text_of(name, html) == text


@pytest.mark.parametrize("name", ["a.eml", "a.epub"])
@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<input type="checkbox" checked=""/>Yes<input type="radio"/>No', "☒ Yes ☐ No"),
        ('Code<input value="47"/><input type="hidden" value="secret"/>', "Code 47"),
        ('Size<select><option>5</option><option selected="">6</option></select>', "Size 6"),
    ],
)
def test_forms(name, html, text):
    assert text_of(name, html) == text
