import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from samples import PNG, Loaded, compound, epub, members, open_document, package, saved

from loadstone._errors import Failed


@pytest.mark.parametrize(
    ("name", "content", "ending", "metadata"),
    [
        ("a.rtf", r"{\rtf1\ansi Caf\'e9\par}", "Café", {}),
        (
            "a.odt",
            open_document("text", '<text:h text:outline-level="2">Hi</text:h>'),
            "## Hi",
            {"date": "2024-03-15"},
        ),
        ("a.epub", epub("<h2>Ebb</h2><p>Low.</p>"), "## Ebb\n\nLow.", {"title": "Tides", "language": "en"}),
    ],
    ids=["rtf", "odt", "epub"],
)
def test_other_word_processors(name, content, ending, metadata):
    [part] = Loaded(name, content).parts
    assert part.text.endswith(ending)
    assert part.metadata == {"type": name[2:], **metadata}


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.pptx"])
def test_a_locked_file_is_called_encrypted(name):
    with pytest.raises(Failed, match="encrypted"):
        Loaded(name, compound({"EncryptionInfo": b"\4\0\4\0", "EncryptedPackage": bytes(range(256))}))


def test_pptx_by_slide():
    deck = pptx.Presentation()
    first, _, last = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 6, 6))
    first.shapes.title.text = "Road\vmap"
    first.placeholders[1].text = "Ship\nSoon"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Smile."
    sales = CategoryChartData()
    sales.categories = ["East", "West"]
    sales.add_series("Sales", (1.5, 2))
    last.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, sales)
    last.shapes.add_group_shape().shapes.add_textbox(0, 10, 9, 9).text_frame.text = "# of users"
    table = last.shapes.add_table(2, 2, 0, 20, 9, 9).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(1, 1).text = "Both", "a|b"
    loaded = Loaded("a.pptx", saved(deck))
    assert [(metadata["page"], metadata["total_pages"]) for metadata in loaded.metadata] == [(1, 3), (3, 3)]
    assert loaded.texts[0] == "## Road map\n\n- Ship\n  - Soon\n\n> Notes: Smile."
    for text in (
        "East, West",
        "Sales: 1.5, 2",
        "\\# of users",
        "| Both | Both |\n| --- | --- |\n|  | a\\|b |",
    ):
        assert text in loaded.texts[1]


def deck_of(*titles):
    deck = pptx.Presentation()
    for title in titles:
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
    return saved(deck)


@pytest.mark.parametrize("harm", [lambda xml: xml[: len(xml) // 2], lambda xml: PNG, lambda xml: None])
def test_a_lost_slide_is_named_and_keeps_the_numbering(harm):
    name = "ppt/slides/slide2.xml"
    parts = members(deck_of("One", "Two", "Three"))
    parts[name] = harm(parts[name])
    loaded = Loaded("a.pptx", package({name: xml for name, xml in parts.items() if xml}))
    assert loaded.texts == ["## One", "## Three"]
    assert [metadata["page"] for metadata in loaded.metadata] == [1, 3]
    assert name in loaded.warnings[0]


def test_a_chapter_that_breaks_off_is_named():
    parts = members(epub("<p>One.</p><p>Two.</p>"))
    assert Loaded("a.epub", package(parts)).warnings == []
    parts["a.xhtml"] = parts["a.xhtml"].partition(b"<p>Two")[0]
    assert "a.xhtml" in Loaded("a.epub", package(parts)).warnings[0]


def test_rtf_that_breaks_off_warns():
    assert "breaks off" in Loaded("a.rtf", r"{\rtf1 One {\b tw").warnings[0]


@pytest.mark.parametrize(
    ("data", "name", "content"),
    [
        (epub("<p>x</p>"), "META-INF/encryption.xml", '<CipherReference URI="a.xhtml"/>'),
        (open_document("spreadsheet", ""), "META-INF/manifest.xml", "<manifest:encryption-data/>"),
    ],
    ids=["epub", "ods"],
)
def test_a_locked_package_is_called_encrypted(data, name, content):
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a", package(members(data) | {name: content}))
