import io

import docx
import pytest
from langchain_core.document_loaders import BaseBlobParser
from langchain_core.documents import Document
from pdfs import Page, pdf, scan
from PIL import Image
from programs import require
from samples import saved

from loadstone import Failed, UsageError
from loadstone.langchain import Docx2txtLoader, PyMuPDFLoader, PyPDFLoader

INFO = {
    "Title": " Tide (and) tables ",
    "Author": "Zoë",
    "Keywords": "",
    "Producer": "Writer",
    "CreationDate": "D:20240315093000+01'00'",
    "ModDate": "D:20240316000000Z",
    "Cost#20Centre": "/Docs 7",
}
PAGES = ["First page.\nSecond line.", "", "Third page."]
ROWS = [["Plan", "Price", "Seats"], ["Basic", "10", "<3"], ["Team", "20", "9"]]


@pytest.fixture
def handbook(write):
    return write("handbook.pdf", pdf(PAGES, info=INFO, catalog="/PageLabels << /Nums [0 << /S /r >>] >>"))


@pytest.fixture
def guide(write):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Top"
    document.sections[0].footer.paragraphs[0].text = "Bottom"
    document.add_heading("Welcome")
    document.add_paragraph("One\ttwo\nthree & é")
    document.add_table(1, 2).cell(0, 1).text = "Cell"
    return write("guide.docx", saved(document))


@pytest.mark.parametrize(
    ("loader", "arguments"), [(PyMuPDFLoader, {}), (PyPDFLoader, {"extraction_mode": "layout"})]
)
def test_words_are_as_shown(write, loader, arguments):
    page = Page().runs(("Take 50 ", "regular", 11, 0), ("m", "symbol", 11, 0), ("g", "regular", 11, 0))
    for index, letter in enumerate("渡轮九点出发"):
        page.text(letter, x=72 + 11 * index, y=150, font="chinese")
    (document,) = loader(write("a.pdf", pdf([page])), **arguments).load()
    assert document.page_content == "Take 50 µg\n渡轮九点出发"


@pytest.mark.parametrize(
    "arguments", [{}, {"mode": "single"}, {"mode": "single", "pages_delimiter": "|"}], ids=str
)
def test_pages_are_the_originals(handbook, original, arguments):
    assert PyPDFLoader(handbook, **arguments).load() == original.PyPDFLoader(handbook, **arguments).load()


def test_a_locked_pdf_without_information_is_the_originals(write, original):
    path = write("locked.pdf", pdf(["Secret."], password="key"))
    assert PyPDFLoader(path, b"key").load() == original.PyPDFLoader(path, "key").load()
    loader = PyMuPDFLoader(path, password="wrong")
    with pytest.raises(Failed, match=r"locked\.pdf.*password="):
        loader.load()
    assert loader.ledger.get(path).reason == "encrypted"


def test_pymupdfs_metadata(handbook):
    documents = PyMuPDFLoader(handbook).load()
    assert [document.page_content for document in documents] == PAGES
    assert documents[2].metadata == {
        "producer": "Writer",
        "creator": "",
        "creationdate": "2024-03-15T09:30:00+01:00",
        "source": str(handbook),
        "file_path": str(handbook),
        "total_pages": 3,
        "format": "PDF 1.7",
        "title": "Tide (and) tables",
        "author": "Zoë",
        "subject": "",
        "keywords": "",
        "moddate": "2024-03-16T00:00:00+00:00",
        "trapped": "",
        "modDate": INFO["ModDate"],
        "creationDate": INFO["CreationDate"],
        "page": 2,
    }


def test_dates_without_a_zone_are_iso_too(write):
    path = write("a.pdf", pdf(["Text"], info={"CreationDate": "D:20240315093000", "ModDate": "D:202404"}))
    metadata = PyPDFLoader(path).load()[0].metadata
    assert (metadata["creationdate"], metadata["moddate"]) == ("2024-03-15T09:30:00", "2024-04")


def test_a_signed_url_loads(site, handbook):
    site.serve("/x.pdf", handbook.read_bytes(), type="application/pdf")
    url = site.url("/x.pdf?sig=" + "a" * 300)
    loader = PyPDFLoader(url, headers={"X-Key": "k"})
    assert [d.page_content for d in loader.load()] == PAGES
    assert [seen.headers["X-Key"] for seen in site.seen] == ["k"]
    assert loader.ledger.get(url).documents == 3


@pytest.mark.parametrize("loader_cls", [PyPDFLoader, PyMuPDFLoader, Docx2txtLoader])
def test_the_constructor_raises_for_what_is_not_there(site, tmp_path, loader_cls):
    with pytest.raises(ValueError, match="not a valid file or url"):
        loader_cls(tmp_path / "absent")
    with pytest.raises(ValueError, match="status code 404"):
        loader_cls(site.url("/absent"))
    site.routes["/slow"] = lambda call: call.stall()
    with pytest.raises(OSError, match="silent"):
        loader_cls(site.url("/slow"), timeout=0.05)


@pytest.mark.parametrize(
    ("loader_cls", "arguments"),
    [
        (PyPDFLoader, {"mode": "elements"}),
        (PyPDFLoader, {"extraction_mode": "pretty"}),
        (PyPDFLoader, {"extraction_kwargs": {"space_width": 1}}),
        (PyPDFLoader, {"images_inner_format": "png"}),
        (PyMuPDFLoader, {"extract_tables": "xml"}),
        (PyMuPDFLoader, {"extract_tables_settings": {"strategy": "text"}}),
        (PyMuPDFLoader, {"flags": 1}),
    ],
)
def test_what_cannot_be_honoured_is_refused(handbook, loader_cls, arguments):
    with pytest.raises(UsageError, match=next(iter(arguments))):
        loader_cls(handbook, **arguments)


def test_text_by_its_place_on_the_page(write):
    page = Page().text("Below", y=200).text("Right", x=300).text("Left")
    path = write("a.pdf", pdf([page.text("Under", x=300, y=200)]))
    assert PyMuPDFLoader(path, sort=True).load()[0].page_content == "Left Right\nBelow Under"
    top, bottom = PyPDFLoader(path, extraction_mode="layout").load()[0].page_content.split("\n")
    assert top.index("Right") == bottom.index("Under") > 20


@pytest.mark.parametrize(
    ("form", "row"),
    [("csv", "Basic,10,<3"), ("markdown", "|Basic|10|<3|"), ("html", "<td>10</td><td>&lt;3</td>")],
)
def test_tables_follow_the_text(write, form, row):
    path = write("a.pdf", pdf([Page().text("Our plans are these.").table(ROWS)]))
    text = PyMuPDFLoader(path, extract_tables=form).load()[0].page_content
    assert text.startswith("Our plans") and row in text


def test_a_scan_is_never_silently_empty(write, warned):
    scanned = scan(Page().text("Hidden words"))
    assert len(PyPDFLoader(write("part.pdf", pdf(["Text", scanned]))).load()) == 2
    loader = PyPDFLoader(write("whole.pdf", pdf([scanned])))
    assert [document.page_content for document in loader.load()] == [""]
    assert (loader.ledger[0].outcome, loader.ledger[0].reason) == ("failed", "no-text-layer")
    first, second = warned()
    assert "part.pdf" in first and "page 2" in first and "whole.pdf" in second


def test_pictures_are_read_by_tesseract(write, warned):
    require("tesseract")
    path = write("a.pdf", pdf([scan(Page().text("Hidden words of the harbour", size=20))]))
    (document,) = PyPDFLoader(path, extract_images=True, images_inner_format="markdown-img").load()
    assert document.page_content == "![Hidden words of the harbour](#)"
    assert not warned()


def test_pictures_go_to_the_callers_parser(write):
    class Colours(BaseBlobParser):
        def lazy_parse(self, blob):
            image = Image.open(blob.as_bytes_io().__enter__())
            yield Document(f'"{image.size} {image.getpixel((2, 1))}"')

    picture = io.BytesIO()
    Image.new("RGB", (5, 3), (255, 0, 0)).quantize().save(picture, "PDF")
    loader = PyMuPDFLoader(
        write("a.pdf", picture.getvalue()), images_parser=Colours(), images_inner_format="html-img"
    )
    assert loader.load()[0].page_content == '<img alt="&quot;(5, 3) (255, 0, 0)&quot;" src="#" />'


def test_a_word_file_is_the_originals(guide, original, monkeypatch):
    monkeypatch.setenv("HOME", str(guide.parent))
    assert Docx2txtLoader("~/guide.docx").load() == original.Docx2txtLoader("~/guide.docx").load()


def test_a_word_file_by_url(guide, site):
    site.serve("/g", guide.read_bytes())
    (document,) = Docx2txtLoader(site.url("/g").replace("//", "//me:secret@")).load()
    assert document.metadata == {"source": site.url("/g")} and "Welcome" in document.page_content
    assert site.seen[0].headers["Authorization"] == "Basic bWU6c2VjcmV0"


@pytest.mark.parametrize(("loader_cls", "name"), [(PyPDFLoader, "bad.pdf"), (Docx2txtLoader, "bad.docx")])
@pytest.mark.parametrize("content", [b"", b"Neither"])
def test_a_damaged_file_is_named(write, loader_cls, name, content):
    with pytest.raises(Failed, match=name):
        loader_cls(write(name, content)).load()


def test_a_word_file_is_held_to_the_size_limit(guide):
    with pytest.raises(Failed, match="too-large"):
        Docx2txtLoader(guide, max_unpacked=1000).load()


def test_a_url_is_known_without_its_token(site):
    site.serve("/a.pdf?access_token=hunter2", pdf(["Text"]))
    loader = PyPDFLoader(site.url("/a.pdf?access_token=hunter2"))
    names = [loader.load()[0].metadata["source"], *(entry.input for entry in loader.ledger)]
    assert names == [site.url("/a.pdf")] * 2


def test_words_hidden_text_loads_only_when_asked_for(write, warned):
    document = docx.Document()
    document.add_paragraph("Our offer.").add_run(" Our margin.").font.hidden = True
    path = write("offer.docx", saved(document))
    assert Docx2txtLoader(path).load()[0].page_content == "Our offer."
    assert Docx2txtLoader(path, hidden_text=True).load()[0].page_content == "Our offer. Our margin."
    (message,) = warned()
    assert "hidden_text=True" in message
