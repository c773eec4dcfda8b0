"""Pages, metadata, locks and damage: what becomes of a PDF, and what the ledger is told."""

import base64
import io
import random
import zlib

import pypdfium2
import pytest
from pdfs import Page, pdf, scan

from loadstone._errors import Failed, Problem, Skipped
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._parsers.pdf.reader import parse

TWO_LINES = "The ferry leaves at nine.\nIt returns before dark."


def read(data, name="guide.pdf", **options):
    file = File(name, data, Options().merge(options))
    return list(parse(file)), file.warnings


def text_of(data, **options):
    [part], warnings = read(data, **options)
    assert warnings == []
    return part.text


def with_last_stream(data, filters, stream):
    start, end = data.rindex(b"/Filter"), data.rindex(b"\nendstream")
    return (
        data[:start] + f"/Filter {filters} /Length {len(stream)} >>\nstream\n".encode() + stream + data[end:]
    )


def failure(data, **options):
    with pytest.raises(Failed) as caught:
        read(data, **options)
    return caught.value


def test_a_page_carries_the_files_metadata():
    info = {"Title": "Fährplan", "Author": "Harbour Office", "CreationDate": "D:20240131233000-05'00'"}
    labels = "/PageLabels << /Nums [0 << /S /r >> 1 << /S /D /P (A-) >>] >>"
    parts, warnings = read(pdf(["Foreword", "Timetable"], info=info, catalog=labels))
    common = {
        "type": "pdf",
        "total_pages": 2,
        "title": "Fährplan",
        "authors": "Harbour Office",
        "date": "2024-01-31",
    }
    assert [part.metadata for part in parts] == [
        common | {"page": 1, "page_label": "i"},
        common | {"page": 2, "page_label": "A-1"},
    ]
    assert warnings == []


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("D:2021", "2021"),
        ("D:202103", "2021-03"),
        ("20210304", "2021-03-04"),
        ("2021-03-04T10:00:00Z", "2021-03-04"),
        ("D:00000000000000Z", None),
        ("D:20211340", None),
        ("", None),
    ],
)
def test_creation_dates(written, date):
    [part], _ = read(pdf(["Text"], info={"CreationDate": written, "Title": " "}))
    assert part.metadata.get("date") == date
    assert "title" not in part.metadata


def test_a_blank_page_keeps_the_numbering():
    parts, warnings = read(pdf(["First", "", "Third"]))
    assert [(part.text, part.metadata["page"]) for part in parts] == [("First", 1), ("Third", 3)]
    assert warnings == []


def test_a_file_of_blank_pages_is_empty():
    with pytest.raises(Skipped, match="empty"):
        read(pdf(["", Page().draw("36 36 540 720 re S\n")]))


def test_no_cap_on_pages():
    parts, _ = read(pdf([f"Entry {number}" for number in range(1, 1101)]))
    assert [part.text for part in parts] == [f"Entry {number}" for number in range(1, 1101)]


def test_japanese_in_a_font_that_is_not_embedded():
    [part], warnings = read(pdf(["渡し船は九時に出発し\n日没前に戻ります。"]))
    assert (part.text, warnings) == ("渡し船は九時に出発し日没前に戻ります。", [])


@pytest.mark.parametrize(
    "unreadable",
    [
        lambda: scan(TWO_LINES),
        lambda: Page().text("\u0412\u0b33\u0a41\u0003\u0c52\u1765" * 4, font="unmapped"),
        lambda: Page().draw("".join(f"{72 + 7 * n} 600 5 9 re f\n" for n in range(60))),
    ],
    ids=["scan", "font without Unicode", "letters as outlines"],
)
def test_a_page_with_no_text_to_extract_is_named(unreadable):
    parts, [warning] = read(pdf(["First", unreadable(), "Third"]))
    assert [part.metadata["page"] for part in parts] == [1, 3]
    assert "guide.pdf" in warning and "page 2" in warning and "--ocr" in warning
    error = failure(pdf([unreadable(), ""]))
    assert error.reason == "no-text-layer" and "--ocr" in error.detail


def test_a_stamp_does_not_hide_a_scan():
    stamped = scan(TWO_LINES).text("Scanned at the front desk", y=770)
    assert failure(pdf([stamped])).reason == "no-text-layer"
    _, [warning] = read(pdf(["First", *[stamped] * 4, "Sixth", stamped]))
    assert "pages 2-5, 7" in warning


def test_a_scan_with_a_text_layer_needs_no_ocr():
    [part], warnings = read(pdf([scan(TWO_LINES).draw("3 Tr\n").text(TWO_LINES)]))
    assert (part.text.split(), warnings) == (TWO_LINES.split(), [])


def test_only_the_damaged_one_of_two_files_is_warned_of_and_by_name():
    sound = pdf([TWO_LINES, "Second"])
    start = sound.rindex(b"<< /Type /Page ")
    end = sound.index(b"\nendobj", start)
    damaged = sound[:start] + b"null".ljust(end - start) + sound[end:]
    assert read(sound, "sound.pdf")[1] == []
    parts, [warning] = read(damaged, "damaged.pdf")
    assert [part.metadata["page"] for part in parts] == [1]
    assert "damaged.pdf" in warning and "page 2" in warning


def test_a_page_whose_content_is_destroyed_is_not_taken_for_blank():
    def destroy_last_page(data):
        start = data.rindex(b">>\nstream\n") + 10
        return data[:start] + b"\xff" * 20 + data[start + 20 :]

    _, [warning] = read(destroy_last_page(pdf([TWO_LINES, TWO_LINES])))
    assert "damaged" in warning and "page 2" in warning
    assert failure(destroy_last_page(pdf([TWO_LINES]))).reason == "corrupt"
    whole = pdf([TWO_LINES, TWO_LINES])
    start, end = whole.rindex(b" 0 obj", 0, whole.rindex(b"/Filter")), whole.rindex(b"endstream")
    assert "and page 2 could" in read(whole[:start] + bytes(end - start) + whole[end:])[1][0]
    locked = destroy_last_page(pdf([TWO_LINES, Page(), TWO_LINES], password="open"))
    assert "and page 3 could" in read(locked, password="open")[1][0]


@pytest.mark.parametrize(
    ("filters", "stream", "is_destroyed"),
    [
        ("/FlateDecode", b"", False),
        ("/FlateDecode", zlib.compress(b"q /P <</Alt (\xfe\xff)>> BDC EMC Q % \xe9"), False),
        ("[/ASCII85Decode /FlateDecode]", base64.a85encode(zlib.compress(b"q Q")) + b"~>", False),
        ("[]", b"q Q", False),
        ("/FlateDecode", bytes(60), True),
        ("/FlateDecode", zlib.compress(b"BT /F 9 Tf (The tide turns at noon.) Tj ET")[:9], True),
        ("[/ASCII85Decode /FlateDecode]", b"abcdefghij~>", True),
        ("/Unheard", b"q Q", True),
        ("[]", bytes(range(128, 200)), True),
    ],
)
def test_a_blank_page_is_told_from_a_destroyed_one(filters, stream, is_destroyed):
    _, warnings = read(with_last_stream(pdf([TWO_LINES, Page()]), filters, stream))
    assert ["page 2" in warning for warning in warnings] == [True] * is_destroyed


LOG = Page().text("\n".join(f"Sailing {n * n} left on time" for n in range(40))).content.encode()
PACKED, FLUSHING = zlib.compress(LOG), zlib.compressobj()


@pytest.mark.parametrize(
    ("filters", "stream", "is_broken"),
    [
        ("/FlateDecode", PACKED[: len(PACKED) // 2], True),
        ("/FlateDecode", PACKED[:200] + b"\x55" * 8 + PACKED[208:], True),
        ("/FlateDecode", zlib.compress(LOG[:2030]), True),
        ("[]", LOG[:2030], True),
        ("[]", LOG[:2000] + bytes(500) + LOG[2500:], True),
        ("[]", LOG[:2000] + bytes(range(128, 250)) + LOG[2500:], True),
        ("[]", LOG, False),
        ("/FlateDecode", PACKED[:-4], False),
        ("/FlateDecode", FLUSHING.compress(LOG) + FLUSHING.flush(zlib.Z_SYNC_FLUSH), False),
    ],
    ids=["cut", "changed", "cut first", "plain cut", "zeros", "noise", "plain", "no checksum", "not closed"],
)
def test_a_page_whose_content_breaks_off_is_named(filters, stream, is_broken):
    parts, warnings = read(with_last_stream(pdf([TWO_LINES, Page()]), filters, stream))
    assert "Sailing 1 left" in parts[1].text
    assert ["page 2 could be read only in part" in warning for warning in warnings] == [True] * is_broken


@pytest.mark.parametrize(
    "data", [b"%PDF-1.7\n", b"%PDF-1.4\n" + bytes(range(256)), pdf(["Text"])[:200], pdf([])]
)
def test_corrupt_files(data):
    assert failure(data).reason == "corrupt"


def test_damage_anywhere_gives_text_or_a_reason_and_prints_nothing(capfd):
    sound = pdf([Page().text(TWO_LINES).table([["a", "b"], ["c", "d"]]), "End"], bookmarks=[(1, "End", 2)])
    chance, outcomes = random.Random(1), set()
    for _ in range(150):
        start = chance.randrange(len(sound))
        try:
            read(sound[:start] + chance.randbytes(30) + sound[start + 30 :])
            outcomes.add("loaded")
        except Problem as problem:
            outcomes.add(problem.reason)
    assert {"loaded", "corrupt"} <= outcomes
    assert capfd.readouterr() == ("", "")


def test_passwords_are_tried_in_turn():
    locked = pdf([Page().table([["Port", "Fare"], ["Oban", "12"], ["Mull", "15"]])], password="sesame")
    [part], _ = read(locked, password=["wrong", "sesame"])
    assert "| Oban | 12 |" in part.text
    for options in ({}, {"password": "wrong"}):
        error = failure(locked, **options)
        assert error.reason == "encrypted" and "--password" in error.detail and "wrong" not in error.detail


@pytest.mark.parametrize("options", [{}, {"password": "for another file"}])
def test_a_file_that_only_forbids_copying_needs_no_password(options):
    [part], _ = read(pdf(["Open to read"], password=""), **options)
    assert part.text == "Open to read"


def test_text_beyond_the_pages_edge_is_hidden_text():
    data = pdf([Page().text("On the page").text("On the facing page", x=700, y=300)])
    file = File("spread.pdf", data)
    assert [part.text for part in parse(file)] == ["On the page"]
    assert (file.omitted, file.warnings) == ({"hidden": 4}, [])
    assert text_of(data, hidden_text=True) == "On the page\n\nOn the facing page"


def test_copies_of_running_lines_and_page_numbers_are_counted_in_their_places():
    pages = [
        Page().text("Policy HX-55019", y=40).text(TWO_LINES).text(f"Page {n} of 3", y=760) for n in (1, 2, 3)
    ]
    file = File("policy.pdf", pdf(pages), omissions=[])
    texts = [part.text for part in parse(file)]
    assert ["HX-55019" in text for text in texts] == [True, False, False]
    assert file.omitted == {"repeated": 6, "page-numbers": 12}
    assert [(each.part, each.at) for each in file.omissions[1:3]] == [(1, 0), (1, len(texts[1]))]


def test_a_number_in_a_header_that_only_goes_up_like_the_pages_is_kept():
    pages = [Page().text(f"Policy number {5500 + n} of the fleet", y=40).text(TWO_LINES) for n in range(4)]
    assert all(str(5500 + n) in part.text for n, part in enumerate(read(pdf(pages))[0]))


@pytest.mark.parametrize(
    ("lines", "whole"),
    [
        ("See https://example.org/annual-\nreport today.", "https://example.org/annual-report today"),
        ("See example.org/annual-\nreport today.", "example.org/annual-report today"),
        ("See https://example.org/a/\nb/c?x=\ny today.", "https://example.org/a/b/c?x=y today"),
        ("See https://www.example.\norg/fares today.", "https://www.example.org/fares today"),
        ("See https://example.org/ferry-\ntime-\ntable today.", "example.org/ferry-time-table today"),
        ("Write to harbour-\noffice@example.org today.", "harbour-office@example.org"),
        ("Write to office@\nexample.org today.", "office@example.org"),
        ("Look in /etc/ferry-\ntimes today.", "/etc/ferry-times"),
        ("Look in C:\\ferry-\ntimes today.", "ferry-times"),
        ("Open the file annual-\nreport.pdf today.", "annual-report.pdf"),
        ("Take from 10-\n20 drops.", "10-20"),
        ("See https://example.org/\nand/or ask us.", "example.org/ and/or"),
        ("See https://example.org/a.\nthen ask us.", "example.org/a. then"),
        ("See https://example.org/\nhttps://example.com/", "example.org/ https"),
        ("All of the input/out-\nput is kept.", "input/output"),
    ],
)
def test_addresses_and_ranges_that_wrap(lines, whole):
    assert whole in text_of(pdf([lines]))


def test_filled_fields_and_typed_notes():
    field = "<< /Subtype /Widget /FT /Tx /T (Surname) /V (Okafor) /Rect [200 600 300 620] >>"
    unfilled = "<< /Subtype /Widget /FT /Tx /T (Phone) /Rect [200 500 300 520] >>"
    note = "<< /Subtype /FreeText /Contents (Paid in cash) /Rect [200 400 300 420] >>"
    form = Page(f"/Annots [{field} {unfilled} {note}]").text("Booking form")
    [part], _ = read(pdf([form], catalog="/AcroForm << /Fields [] >>"))
    assert part.text == "Booking form\n\n- Surname: Okafor\n- Paid in cash"


def test_embedded_files_are_inputs_of_their_own():
    with pypdfium2.PdfDocument(pdf(["Cover"])) as document:
        document.new_attachment("fares.csv").set_data(b"port,fare\nOban,12\n")
        document.save(saved := io.BytesIO())
    file = File("bundle.pdf", saved.getvalue())
    assert [part.text for part in parse(file)] == ["Cover"]
    assert file.attachments == [("fares.csv", b"port,fare\nOban,12\n")]
