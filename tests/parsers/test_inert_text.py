"""Text stays text in every format that becomes Markdown, as a CommonMark renderer judges it."""

import html
import json
from email.message import EmailMessage

import docx
import pptx
import pytest
import turbohtml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pdfs import Page, pdf
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from samples import Loaded, epub, open_document, saved

import loadstone
from loadstone._text.markdown import escape, escape_inline, heading, paragraph, pipe_table

TEXT = r"# <script>a</script> \<b> [x](y) ![x](javascript:y) *a* `b` ~~c~~ &lt; a|b #"
SCRIPTS = ["javascript:run()", " JavaScript:run()", "data:text/html,a b", "&#106;avascript:run()"]
LIVE = "script, b, a, img, em, strong, code, s"


def rendered(markdown):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    renderer.validateLink = lambda address: True
    return turbohtml.parse(renderer.render(markdown)).select_one("body")


def times_shown(name, data):
    page = rendered("\n\n".join(Loaded(name, data).texts))
    assert page.select(f"{LIVE}, h1") == []
    return page.text.count(TEXT)


def test_slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = slide.placeholders[1].text = slide.notes_slide.notes_text_frame.text = TEXT
    box = slide.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    for letter in TEXT:
        box.add_run().text = letter
    for address in SCRIPTS:
        link = box.add_run()
        link.text, link.hyperlink.address = "More", address
    slide.shapes.add_table(2, 2, 0, 20, 9, 9).table.cell(1, 1).text = TEXT
    sales = CategoryChartData()
    sales.categories = [TEXT]
    sales.add_series(TEXT, (1,))
    slide.shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, 0, 40, 9, 9, sales)
    assert times_shown("a.pptx", saved(deck)) == 7


def test_a_docx_files_headers_and_comments():
    document = docx.Document()
    document.add_comment(document.add_paragraph(TEXT).runs, TEXT, author=TEXT)
    document.sections[0].header.paragraphs[0].text = TEXT
    document.sections[0].footer.paragraphs[0].text = f"{TEXT} too"
    assert times_shown("a.docx", saved(document)) == 5


def test_an_odp_slide():
    frame = f"<draw:frame><draw:text-box><text:p>{html.escape(TEXT)}</text:p></draw:text-box></draw:frame>"
    assert times_shown("a.odp", open_document("presentation", f"<draw:page>{frame}</draw:page>")) == 1


@pytest.mark.parametrize("address", SCRIPTS)
def test_a_link_to_a_script_is_its_text(address):
    quoted = html.escape(address)
    body = f'<p><a href="{quoted}">Go <b>on</b></a> <img src="{quoted}" alt="now"/></p>'
    assert Loaded("a.epub", epub(body)).texts == ["# Tides\n\nGo **on** now"]
    field = rf'{{\field{{\*\fldinst HYPERLINK "{address}"}}{{\fldrslt Go}}}}'
    assert Loaded("a.rtf", rf"{{\rtf1 {field}\par}}").texts == ["Go"]
    assert Loaded("a.rst", f"`Go <{address}>`_").texts == ["Go"]


def test_real_links_and_code_stay():
    code = "[x](javascript:y) <b>"
    shown = html.escape(code)
    body = f'<p><a href="https://example.org/a_(b)">Go</a> <code>{shown}</code></p><pre>{shown}</pre>'
    page = rendered(Loaded("a.epub", epub(body)).texts[0])
    assert page.select_one("a").attr("href") == "https://example.org/a_(b)"
    assert [element.text.strip() for element in page.select("code")] == [code, code]


def test_formulas():
    text = html.escape("<script>a</script> [x](javascript:y)")
    math = f'<math xmlns="http://www.w3.org/1998/Math/MathML"><mtext>{text}</mtext></math>'
    assert rendered(Loaded("a.epub", epub(math)).texts[0]).select(LIVE) == []
    assert rendered(loadstone.extract(f"<p>So <span class=math>\\({text}\\)</span>")).select(LIVE) == []


def test_a_pdf():
    short = "[x](y) *a* <b>"
    page = Page().text(TEXT).table([["Name", "Note"], ["One", short], ["Two", "b"]])
    data = pdf([page], bookmarks=[(1, f"On {short}", 1)])
    shown = rendered(Loaded("a.pdf", data).texts[0])
    assert shown.select(LIVE) == []
    assert (shown.text.count(TEXT), shown.text.count(short)) == (1, 2)


def test_a_letter_that_is_partly_html():
    message = EmailMessage()
    message["From"], message["Subject"] = "Desk <desk@example.org>", TEXT
    message.set_content(f"<p>{html.escape(TEXT)}", subtype="html")
    message.add_attachment(TEXT, disposition="inline")
    [text] = Loaded("a.eml", bytes(message)).texts
    assert text.startswith("From: Desk <desk@example.org>\n")
    page = rendered(text)
    assert [link.text for link in page.select(LIVE)] == ["desk@example.org"]
    assert page.text.count(TEXT) == 3


def test_rst_keeps_its_own_markup_only():
    page = rendered(Loaded("a.rst", "<b> [x](y)\n==========\n\n` ``<b>`` *so* \\\\<script> &lt;").texts[0])
    assert page.select_one("h1").text == "<b> [x](y)"
    assert [element.tag for element in page.select(LIVE)] == ["code", "em"]


def test_a_notebooks_language_cannot_end_its_fence():
    cells = [{"cell_type": "code", "source": "<script>"}]
    notebook = {"metadata": {"language_info": {"name": "py\n```\n<script>"}}, "cells": cells}
    assert Loaded("a.ipynb", json.dumps(notebook)).texts == ["```py\n<script>\n```"]


MARKS = [*"\\<>[]()*`~#|!&:=+ \na", "<b>", "&lt;", "](", "]:", "```", "---", "- ", "|-|", "\n\n", "<a:b>"]
texts = st.lists(st.sampled_from(MARKS), max_size=12).map("".join)
often = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def letters(text):
    """Less white space, and the hyphens that make a list."""
    return "".join(text.replace("-", "").split())


@often
@given(texts)
@example("- [a]: b")
@example("[a\nb]: c")
@example("a|b\n-|-")
def test_any_text_is_shown_as_it_is(text):
    page = rendered(escape(text := "\n".join(map(str.strip, text.split("\n")))))
    assert page.select(":not(p, ul, li, br)") == []
    assert letters(page.text) == letters(text)
    line = " ".join(text.split())
    for markdown in (heading(2, text), pipe_table([[escape_inline(line)]])):
        assert rendered(markdown).text.strip() == line


@often
@given(texts)
def test_any_text_of_a_converters_is_inert(text):
    page = rendered(
        Loaded("a.epub", epub(f"<p>a{html.escape(text)}[x](data:y){html.escape(text)}</p>")).texts[0]
    )
    assert page.select("script, b, a, img") == []
    assert "[x](data:y)" in page.text


@often
@given(texts, texts, texts, texts)
def test_any_text_beside_and_within_a_link(before, label, address, after):
    before, label, after = (text.replace("\n", "") for text in (f"a{before}", f"a{label}", after))
    page = rendered(paragraph([(before, ""), (label, f"https://example.org/{address}"), (after, "")]))
    assert [(link.tag, link.text) for link in page.select("p *")] == [("a", label)]
    assert page.text.strip() == (before + label + after).strip()


@pytest.mark.parametrize(
    "text", [r"C:\Users", "2 * 3 * 4", "p < .05*", "~5 to ~10 (~7)", "a[i] (b)", "R&D; it`s", "a | b", "a_b_"]
)
def test_ordinary_prose_gets_no_escapes(text):
    assert escape(text) == text
