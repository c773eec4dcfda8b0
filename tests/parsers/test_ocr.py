"""Scanned pages and image files, read by the real Tesseract."""

import io
import random
import struct
import zipfile
from functools import cache
from pathlib import Path

import pytest
from pdfs import Page, pdf, picture, scan
from PIL import Image, ImageFilter
from programs import require

from loadstone._errors import Failed, Skipped
from loadstone._options import Options
from loadstone._parsers import ocr
from loadstone._parsers.file import File
from loadstone._parsers.pdf import reader as pdf_parser
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.run import parse_file
from loadstone._parsers.tesseract import _run

SENTENCE = "The ferry leaves the northern pier at nine."


def slip(text=SENTENCE):
    """A small page, which is quick to read."""
    return Page("/MediaBox [0 692 320 792]").text(text, x=20, y=50, size=14)


def pgm(page):
    width, height, pixels = picture(page)
    return b"P5 %d %d 255\n" % (width, height) + pixels


def tiff(*pages):
    data = b"II*\0"
    for width, height, pixels in map(picture, pages):
        start = len(data) + 4
        tags = {256: width, 257: height, 258: 8, 259: 1, 262: 1, 273: start, 278: height, 279: len(pixels)}
        data += struct.pack("<I", start + len(pixels)) + pixels + struct.pack("<H", len(tags))
        data += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return data + bytes(4)


def read(parser, data, **options):
    file = File("scan", data, Options(ocr=True).merge(options))
    return list(parser.parse(file)), file.warnings


# Many tests show Tesseract the same picture.
run_once = cache(_run)


@pytest.fixture
def tesseract(monkeypatch):
    require("tesseract")
    monkeypatch.setattr("loadstone._parsers.tesseract._run", run_once)


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_scanned_page_any_way_up(tesseract, degrees):
    parts, warnings = read(pdf_parser, pdf(["Typed page", scan(slip(), degrees)]))
    assert [(part.metadata["page"], part.text) for part in parts] == [(1, "Typed page"), (2, SENTENCE)]
    assert warnings == []


def test_a_scan_in_which_ocr_finds_nothing(tesseract):
    _, [warning] = read(pdf_parser, pdf(["Typed page", scan(slip(""))]))
    assert "no text on page 2" in warning
    with pytest.raises(Failed, match="no-text-layer: OCR found no text"):
        read(pdf_parser, pdf([scan(slip(""))]))


def test_tesseract_is_needed_only_for_scans(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert read(pdf_parser, pdf(["Typed page", ""]))[0][0].text == "Typed page"
    with pytest.raises(Failed, match=r"ocr-unavailable: .*tesseract program"):
        read(pdf_parser, pdf([scan(slip())]))


@pytest.mark.parametrize("language", ["qqq", "eng+qqq"])
def test_a_language_that_is_not_installed(tesseract, language):
    with pytest.raises(Failed, match=r"ocr-unavailable: .*'qqq'"):
        read(ocr, pgm(slip()), ocr_language=language)


def test_an_image_is_a_document_only_with_ocr(tesseract):
    with pytest.raises(Skipped, match=r"not-a-document: .*--ocr"):
        read(ocr, pgm(slip()), ocr=False)
    [part], warnings = read(ocr, pgm(slip()))
    assert (part.text, part.metadata, warnings) == (SENTENCE, {"type": "image"}, [])


def test_each_frame_of_a_tiff_is_a_page(tesseract):
    parts, [warning] = read(ocr, tiff(slip(), slip(""), slip("It returns before dark.")))
    assert [(part.metadata["page"], part.text) for part in parts] == [
        (1, SENTENCE),
        (3, "It returns before dark."),
    ]
    assert "page 2" in warning


def test_an_image_without_text_is_empty(tesseract):
    with pytest.raises(Skipped, match="empty"):
        read(ocr, pgm(slip("")))


@pytest.mark.parametrize("signature", [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff\xe0", b"II*\0"])
def test_a_damaged_image(tesseract, signature):
    with pytest.raises(Failed, match="corrupt"):
        read(ocr, signature + bytes(range(200)))


@pytest.mark.parametrize("first_line", [b"", b"P5\n", b"GIF89a\n"])
def test_a_list_of_paths_is_not_followed(tesseract, tmp_path, first_line):
    (other := tmp_path / "other.pgm").write_bytes(pgm(slip()))
    with pytest.raises(Failed):
        read(ocr, first_line + bytes(other) + b"\n")


def test_pictures_that_may_hold_text_are_counted_once():
    file = File("report", b"")
    pictures, icon = Pictures(file), b"P5 32 32 255\n" + bytes(32 * 32)
    shown = [(pgm(slip()), None), (pgm(slip()), (300, 90)), (pgm(slip("Rule")), (400, 3)), (icon, None)]
    assert [pictures.text(*each) for each in shown] == ["", "", "", ""]
    assert file.omitted == {"pictures": 1}


def test_a_picture_is_read_once_and_one_that_cannot_be_is_counted(tesseract):
    file = File("report", b"", Options(ocr=True))
    pictures, metafile, damaged = Pictures(file), b"\1\0\0\0" + bytes(400), b"\x89PNG\r\n\x1a\n" + bytes(400)
    shown = [pgm(slip()), pgm(slip()), metafile, damaged]
    assert [pictures.text(data, (300, 90)) for data in shown] == [SENTENCE, "", "", ""]
    assert (file.omitted, file.warnings) == ({"pictures": 2, "repeated": 8}, [])


def test_without_tesseract_pictures_are_counted_with_one_warning(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    file = File("report", b"", Options(ocr=True))
    pictures = Pictures(file)
    assert pictures.text(pgm(slip())) == pictures.text(pgm(slip("Another"))) == ""
    [warning] = file.warnings
    assert "tesseract program" in warning
    assert file.omitted == {"pictures": 2}


@pytest.mark.parametrize(
    "ending", ["docx", "doc", "rtf", "odt", "epub", "pptx", "ppt", "odp", "xlsx", "xls", "ods"]
)
def test_a_picture_in_an_office_file_is_read_or_counted(tesseract, ending):
    data = zipfile.Path(Path(__file__).parent / "saved/sign.zip", f"sign.{ending}").read_bytes()
    for is_read in (True, False):
        file = File(f"sign.{ending}", data, Options(ocr=is_read))
        text = "\n".join(part.text for part in parse_file(file))
        assert "Boarding" in text and ("The gate is number 12" in text) == is_read
        assert (file.omitted["pictures"], file.warnings) == (not is_read, [])


FARES = [["Port", "Adults", "Boats"], ["Oban", "12.50", "4"], ["Mull", "18.25", "7"], ["Barra", "30.75", "2"]]
TABLE = "\n".join(f"| {' | '.join(row)} |" for row in (FARES[0], ["---"] * 3, *FARES[1:]))
NOTICE = "Fares are paid on board, and tickets are good for a day."


def price_list(style):
    page = (
        Page("/MediaBox [50 490 430 692]")
        .text("Island Fares", y=140, size=20, font="bold")
        .text(NOTICE, y=170)
    )
    if style == "ruled":
        return page.table(FARES)
    if style == "dark header":
        page.draw("0.2 g 72 572 330 20 re f 1 g\n")
    for r, row in enumerate(FARES):
        for c, cell in enumerate(row):
            page.text(cell, x=76 + 110 * c, y=214 + 20 * r, size=10)
        page.draw("0 g\n")
    return page


def png(image):
    image.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


@pytest.mark.parametrize("style", ["unruled", "dark header"])
def test_a_scans_heading_and_table(tesseract, style):
    [part], warnings = read(pdf_parser, pdf([scan(price_list(style))]))
    assert (part.text, warnings) == (f"# Island Fares\n\n{NOTICE}\n\n{TABLE}", [])


def test_a_ruled_table_in_an_image_file_that_lies_askew(tesseract):
    image = Image.open(io.BytesIO(pgm(price_list("ruled")))).rotate(2, Image.BICUBIC, fillcolor=255)
    [part], _ = read(ocr, png(image))
    assert part.text.endswith(TABLE)


def test_a_picture_is_read_in_its_place_without_the_text_that_lies_on_it(tesseract):
    shown = slip().text("Pier seven", x=20, y=80)
    page = Page().text("Before the picture.", y=280).show(shown).text("Pier seven", x=92, y=380)
    [part], warnings = read(pdf_parser, pdf([page.text("After the picture.", y=450)]))
    assert part.text == f"Before the picture.\n\n{SENTENCE}\n\nPier seven\n\nAfter the picture."
    assert warnings == []


def test_a_photograph_gives_no_text(tesseract):
    grain = Image.frombytes("L", (150, 100), random.Random(1).randbytes(15000))
    photograph = (
        grain.filter(ImageFilter.GaussianBlur(1)).resize((450, 300)).point(lambda grey: 6 * grey - 600)
    )
    assert Pictures(File("report", b"", Options(ocr=True))).text(png(photograph)) == ""
