"""A PDF's words as they are shown, whichever way they run, and what lies on top of them."""

import io

import pypdfium2
import pytest
from pdfs import Page, pdf, scan

from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._parsers.pdf.reader import parse

PROSE = (
    "The ferry leaves the northern pier at nine and calls at each of the\n"
    "three islands in turn, weather allowing, before it comes back."
)
JOINED = PROSE.replace("\n", " ")
FARES = [["Port", "Adult", "Child"], *([f"Pier {n}", f"{n}2.50", f"{n}6.25"] for n in range(1, 5))]
TURNS = {90: "0 1 -1 0 792 0 cm\n", 180: "-1 0 0 -1 612 792 cm\n", 270: "0 -1 1 0 -200 792 cm\n"}


def load(*pages, catalog="", **options):
    file = File("guide.pdf", pdf(pages, catalog=catalog), Options().merge(options))
    return "\n\n".join(part.text for part in parse(file)), file


def text_of(*pages, **settings):
    text, file = load(*pages, **settings)
    assert file.warnings == []
    return text


def annotated(*annotations):
    return Page(f"/Annots [{' '.join(f'<< {each} >>' for each in annotations)}]")


def link(address, rect):
    return f"/Subtype /Link /Rect [{rect}] /A << /S /URI /URI ({address}) >>"


@pytest.mark.parametrize("mode", [0, 3], ids=["seen", "OCR layer"])
@pytest.mark.parametrize(
    ("font", "text"),
    [
        ("chinese", "渡轮天天九点出发"),
        ("japanese", "渡し船は九時に出る"),
        ("korean", "여객선은아홉시"),
        ("wide", "一丁七万丈"),
    ],
)
def test_letters_set_one_by_one_in_a_missing_font(font, text, mode):
    page = Page().draw(f"{mode} Tr\n").text("Notice 2024")
    for y in (150, 165):
        for index, letter in enumerate(text):
            page.text(letter, x=72 + 12 * index, y=y, size=12, font=font)
    assert text_of(page) == f"Notice 2024\n\n{text}{' ' * (font == 'korean')}{text}"


def test_columns_of_japanese_are_read_from_the_right():
    page = (
        Page()
        .text("渡し船は九時に出発し", x=400, font="downward")
        .text("日没前に戻ります。", x=385, font="downward")
    )
    assert text_of(page) == "渡し船は九時に出発し日没前に戻ります。"


@pytest.mark.parametrize(("lines", "prose"), [(8, "Notice"), (6, PROSE * 3)], ids=["most", "a passage"])
def test_text_that_maps_to_private_codes_is_not_lost_silently(lines, prose):
    page = Page().text(prose).text("\n".join(["\ue041\ue042\ue043" * 10] * lines), y=300, font="wide")
    _, file = load(PROSE, page)
    [warning] = file.warnings
    assert "page 2" in warning and "--ocr" in warning


@pytest.mark.parametrize("rotate", [0, 90, 180])
@pytest.mark.parametrize("degrees", TURNS)
def test_turned_text_in_several_fonts_keeps_its_order(degrees, rotate):
    page = Page(f"/Rotate {rotate}").draw(TURNS[degrees])
    for y, (first, second) in ((300, ("The ", "ferry")), (314, ("and it ", "always"))):
        rest = (" leaves the northern pier at nine", "regular", 11, 0)
        page.runs((first, "regular", 11, 0), (second, "bold", 11, 0), rest, y=y)
    rest = "leaves the northern pier at nine"
    assert text_of(page) == f"The ferry {rest} and it always {rest}"


def test_a_sideways_table_on_an_upright_page():
    page = Page().text(PROSE, y=80).text(PROSE, y=125).draw(TURNS[90]).table(FARES, y=300)
    assert text_of(page) == f"{JOINED}\n\n{JOINED}\n\n{text_of(Page().table(FARES))}"


def test_the_turned_heads_of_columns_are_in_their_cells():
    page = Page().table([["Port", "", ""], *FARES[1:]])
    for x, name in ((200, "Ad"), (310, "Ch")):
        page.draw(f"BT /regular 10 Tf 0 1 -1 0 {x} 575 Tm ({name}) Tj ET\n")
    assert text_of(page).startswith("| Port | Ad | Ch |\n")


def test_a_right_to_left_table_begins_at_the_right():
    page = Page()
    for r, row in enumerate([["ריחמ", "רצומ"], ["12", "םחל"], ["8", "בלח"]]):
        for c, cell in enumerate(row):
            page.draw(f"{72 + c * 110} {572 - 20 * r} 110 20 re S\n").text(
                cell, 76 + c * 110, 214 + 20 * r, font="wide"
            )
    assert text_of(page) == "| מוצר | מחיר |\n| --- | --- |\n| לחם | 12 |\n| חלב | 8 |"


def test_right_to_left_columns_begin_at_the_right():
    first, last = (f"זאת שורה ארוכה של הטור {which} בעמוד הזה שלנו" for which in ("הראשון", "האחרון"))
    page = Page()
    for y in range(100, 164, 8):
        page.text(last[::-1], 40, y, size=6, font="wide").text(first[::-1], 320, y, size=6, font="wide")
    assert text_of(page).split() == first.split() * 8 + last.split() * 8


def test_columns_that_are_set_letter_by_letter():
    page = Page()
    for x, column in ((400, "渡し船は19時に出発し"), (385, "日没前に戻ります。")):
        for index, letter in enumerate(column):
            page.text(letter, x, 100 + 11 * index, font="japanese")
    assert text_of(page) == "渡し船は19時に出発し日没前に戻ります。"


def test_a_minus_sign_with_no_map_to_unicode_is_known_by_its_shape():
    data = pdf([Page().text("Keep at –18 degrees")])
    unnamed = b"/Encoding << /BaseEncoding /WinAnsiEncoding /Differences [150 /endash] >> /ToUnicode 900 0 R"
    codes = (
        b"900 0 obj << /Length 35 >> stream\n1 beginbfchar <96> <0002> endbfchar\nendstream endobj\nxref\n0"
    )
    data = data.replace(b"/Encoding /WinAnsiEncoding", unnamed).replace(b"xref\n0", codes)
    assert [part.text for part in parse(File("guide.pdf", data))] == ["Keep at −18 degrees"]


def test_a_turned_line_in_the_margin_does_not_part_a_paragraph():
    first, second = PROSE.split("\n")
    page = Page().text(first).draw(f"q {TURNS[90]}").text("Draft copy number 12 of 30", x=300, y=30)
    assert text_of(page.draw("Q\n").text(second, y=126)) == f"{JOINED}\n\nDraft copy number 12 of 30"


@pytest.mark.parametrize(
    ("drawn", "read"),
    [
        (".(22,072 חטש) 1948 תנש", "שנת 1948 (שטח 22,072)."),
        (".)22,072 חטש( 1948 תנש", "שנת 1948 (שטח 22,072)."),
        ("15% אוה iPhone 15 Pro לש ריחמה", "המחיר של iPhone 15 Pro הוא 15%"),
        ("!www.example.com וא 2-3 לוטיל", "ליטול 2-3 או www.example.com!"),
        ("%45.5 ةبسنب 2023-2019 ذنم", "منذ 2019-2023 بنسبة 45.5%"),
        ("١٢٣ \ufee1\ufefc\ufeb4\ufedf\ufe8d", "السلام ١٢٣"),
        ("תולעמ \u221218 דע", "עד \u221218 מעלות"),
        ("They all say םלוע םולש in 2024.", "They all say שלום עולם in 2024."),
    ],
)
@pytest.mark.parametrize("letter_by_letter", [False, True])
def test_right_to_left_text_is_in_the_order_of_reading(drawn, read, letter_by_letter):
    page = Page()
    for index, piece in list(enumerate(drawn))[::-1] if letter_by_letter else [(0, drawn)]:
        page.text(piece, x=72 + 11 * index, font="wide")
    assert text_of(page) == read


@pytest.mark.parametrize(
    ("runs", "read"),
    [
        (["10", ("-3", 4), " m"], "10^-3 m"),
        (["In 2019", ("1,2", 4), " it"], "In 2019^1,2 it"),
        (["It rose by 5.", ("3", 4), " Then"], "It rose by 5.^3 Then"),
        ([("1", 4), "2019 was dry"], "1 2019 was dry"),
        (["2", ("10", 4), "3"], "2^10 3"),
        (["1011", ("2", -2), " and H", ("2", -2), "O"], "1011_2 and H2O"),
        (["2", ("n", 4), " on the 21", ("st", 4)], "2^n on the 21st"),
        (["25 m", ("2", 4), " at 9 m s", ("-2", 4)], "25 m^2 at 9 m s^-2"),
        (["As agreed.", ("12", 4), " (a+b)", ("2", 6)], "As agreed.^12 (a+b)^2"),
        (["Add C", ("6", -6), "H", ("12", -6), "O", ("6", -6)], "Add C6H12O6"),
        (["About 10", ("23", 6), " drops"], "About 10^23 drops"),
    ],
)
def test_raised_and_lowered_digits_make_no_other_number(runs, read):
    styled = [
        (run, "regular", 11, 0) if isinstance(run, str) else (run[0], "regular", 7, run[1]) for run in runs
    ]
    assert text_of(Page().runs(*styled)) == read


@pytest.mark.parametrize(
    ("code", "font", "shown"),
    [
        ("m", "symbol", "µ"),
        ("\uf06d", "symbol", "µ"),
        ("\uf02d", "symbol", "−"),
        ("\uf0b3", "symbol", "≥"),
        ("×", "symbol", "×"),
        ("þ", "wingdings", "☑"),
        ("\uf0fc", "wingdings", "✓"),
        ("\xad", "regular", "-"),
        ("\ue001", "wide", "\ufffd"),
    ],
)
def test_symbols_are_as_shown(code, font, shown):
    page = Page().runs(("Take 2", "regular", 11, 0), (code, font, 11, 0), ("3 of them", "regular", 11, 0))
    assert text_of(page) == f"Take 2{shown}3 of them"


def test_an_unreadable_sign_is_a_bullet_only_at_the_start_of_a_line():
    sign = ("\ue001", "wide", 11, 0)
    page = Page().runs(sign, (" Bring a coat ", "regular", 11, 0), sign, (" and boots", "regular", 11, 0))
    assert text_of(page) == "- Bring a coat and boots"


def test_an_accent_that_is_drawn_apart_joins_its_letter():
    page = Page().draw("BT /regular 11 Tf 72 680 Td [(M) -110 (\\250) 443 (uller\\264s)] TJ ET\n")
    assert text_of(page) == "Müller´s"


@pytest.mark.parametrize(
    ("drawn", "read"),
    [
        ("142 683 20 0.5 re f", "Pay in ~~30~~ 14 days"),
        ("72 683 m 232 683 l S", "~~Pay in 3014 days~~"),
        ("142 678 20 0.5 re f", "Pay in 3014 days"),
        ("20 683 m 400 683 l S", "Pay in 3014 days"),
        ("142 683 20 40 re S", "Pay in 3014 days"),
    ],
    ids=["part of a number", "line", "underline", "chart's rule", "box's side"],
)
def test_struck_text_is_set_apart(drawn, read):
    assert text_of(Page().text("Pay in 3014 days", size=10, font="wide").draw(f"{drawn}\n")) == read


def test_a_number_that_is_set_over_another_does_not_join_it():
    assert text_of(Page().text("Price 30").text("14", x=101)) == "Price 30 14"


def test_a_watermark_is_no_heading_and_is_kept_once():
    mark = "BT /regular 60 Tf 0.72 0.7 -0.7 0.72 200 300 Tm (DRAFT COPY) Tj ET\n"
    text, file = load(*(Page().text(f"{PROSE} {end}").draw(mark) for end in ("Yes.", "No.")))
    assert text.count("DRAFT COPY") == 1 and "#" not in text
    assert file.omitted == {"repeated": 2}


def test_narrow_spaces_on_a_right_to_left_page():
    page = Page().text("םלוע םולש", font="wide")
    page.draw("BT /regular 11 Tf 72 600 Td [(If) -160 (you)] TJ ET\n")
    assert text_of(page).endswith("If you")


def test_a_space_that_takes_no_room_is_persians_non_joiner():
    first, rest = ("دوش ".encode("utf-16-be").hex(), "یم".encode("utf-16-be").hex())
    assert (
        text_of(Page().draw(f"BT /wide 10 Tf 72 680 Td [<{first}> 1000 <{rest}>] TJ ET\n")) == "می\u200cشود"
    )


@pytest.mark.parametrize(
    ("drawn", "font", "read"),
    [
        ("渡轮天天九点出发", "chinese", "渡轮[天天九](https://example.org/)点出发"),
        ("ab123456", "wide", "ab[123](https://example.org/)456"),
        ("ו הדג ב א ז ח ט י", "wide", "י ט ח ז א ב [גדה](https://example.org/) ו"),
    ],
)
def test_a_link_covers_only_its_own_letters(drawn, font, read):
    page = annotated(link("https://example.org/", "92 677 122 690"))
    assert text_of(page.text(drawn, size=10, font=font)) == read


def test_a_link_is_written_on_its_words_across_lines():
    terms = "https://example.org/terms"
    page = annotated(link(terms, "331 677 400 690"), link(terms, "70 663 135 676"))
    assert f"at [each of the three islands]({terms}) in turn" in text_of(page.text(PROSE))


def test_links_that_have_no_words_of_their_own_or_lead_nowhere():
    page = annotated(
        link("https://www.example.org/", "90 677 160 690"),
        link("javascript:go()", "70 677 90 690"),
        link("https://example.org/map", "300 300 400 400"),
    )
    assert (
        text_of(page.text("See example.org today.")) == "See example.org today.\n\n- https://example.org/map"
    )


def test_a_link_in_a_table_is_in_its_cell():
    page = annotated(link("https://example.org/2", "74 534 110 548")).table(FARES)
    assert "| [Pier 2](https://example.org/2) | 22.50 |" in text_of(page)


def test_a_links_address_tells_how_its_words_wrap():
    page = annotated(link("https://example.org/timetable", "90 677 200 690"))
    assert "example.org/timetable today" in text_of(page.text("See https://example.org/time\ntable today."))


def test_comments_follow_the_text_and_hidden_ones_are_counted():
    page = annotated(
        "/Subtype /Text /T (Purser) /Contents (Ask *first*) /Rect [0 0 9 9]",
        "/Subtype /Popup /Contents (Ask *first*) /Rect [0 0 9 9]",
        "/Subtype /Highlight /RC (<p>Now <b>ten</b></p>) /Rect [92 677 152 690]",
        "/Subtype /Highlight /Rect [92 677 152 690]",
        "/Subtype /Text /F 2 /Contents (Not for print) /Rect [0 0 9 9]",
    ).text(PROSE)
    text, file = load(page)
    comments = "> Comment by Purser: Ask \\*first\\*\n\n> Comment by a reviewer on “ferry leaves”: Now ten"
    assert (text, file.omitted) == (f"{JOINED}\n\n{comments}", {"hidden": 3})
    assert "Not for print" in text_of(page, hidden_text=True)


@pytest.mark.parametrize("name", [r"(Trade \(net\))", "<feff00540072>"])
@pytest.mark.parametrize("settings", ["/OFF [901 0 R]", "/BaseState /OFF /ON [900 0 R]"])
def test_a_layer_that_is_switched_off_is_hidden(name, settings):
    page = Page().draw("/OC /On BDC\n").text("Retail 40").draw("EMC /OC /Off BDC\n").text("Trade 25", y=200)
    data = pdf([page.draw("EMC")], catalog=f"/OCProperties << /OCGs [900 0 R 901 0 R] /D << {settings} >> >>")
    data = data.replace(b"/Resources <<", b"/Resources << /Properties << /On 900 0 R /Off 901 0 R >>")
    layers = (
        f"900 0 obj << /Type /OCG /Name (Retail) >> endobj 901 0 obj << /Type /OCG /Name {name} >> endobj"
    )
    data = data.replace(b"xref\n0", layers.encode() + b"\nxref\n0")
    file = File("prices.pdf", data)
    assert ([part.text for part in parse(file)], file.omitted) == (["Retail 40"], {"hidden": 2})
    [part] = parse(File("prices.pdf", data, Options(hidden_text=True)))
    assert part.text == "Retail 40\n\nTrade 25"


def test_ticks_and_choices():
    def field(entries):
        return f"/Subtype /Widget /Rect [0 0 9 9] {entries}"

    def box(entries, state):
        return field(f"/FT /Btn {entries} /V /{state} /AS /{state} /AP << /N << /Sea << >> /Off << >> >> >>")

    page = annotated(
        box("/T (Car)", "Sea"),
        box("/T (b2) /TU (Dog)", "Off"),
        box("/T (Route) /Ff 32768", "Sea"),
        field("/FT /Ch /Ff 131072 /T (Port) /V (OB) /Opt [[(MU) (Mull)] [(OB) (Oban)]]"),
        field("/FT /Ch /Ff 2097152 /T (Days) /V [(Mon) (Fri)] /Opt [(Mon) (Wed) (Fri)]"),
        field("/FT /Tx /Ff 8192 /T (PIN) /V (1234)"),
    ).text("Booking")
    filled = "Booking\n\n- ☒ Car\n- ☐ Dog\n- Route: Sea\n- Port: Oban\n- Days: Mon, Fri"
    assert text_of(page, catalog="/AcroForm << /Fields [] >>") == filled


def test_a_field_with_a_made_up_name_goes_by_its_printed_label():
    def field(name, x, y, entries="/FT /Tx /V (7)", width=60):
        return f"/Subtype /Widget /T ({name}) /Rect [{x} {790 - y} {x + width} {802 - y}] {entries}"

    ticked = "/FT /Btn /V /1 /AS /1 /AP << /N << /1 << >> /Off << >> >> >>"
    page = annotated(
        field("Text1", 150, 100),
        field("Text2", 220, 100),
        field("Text3", 72, 215),
        field("berths", 150, 300),
        field("Box1", 56, 400, ticked, 12),
        field("Box2", 92, 500, ticked, 12),
        field("Group1", 56, 600, f"{ticked} /Ff 32768", 12),
    )
    for y, label in enumerate(["Adults: ____", "Children", "Beds", "Car", "Yes      No", "Yearly"], 1):
        page.text(label, y=100 * y)
    filled = "- Adults: 7\n- Text2: 7\n- Children: 7\n- berths: 7\n- ☒ Car\n- ☒ Box2\n- ☒ Yearly"
    assert text_of(page, catalog="/AcroForm << /Fields [] >>").endswith(filled)


def test_fields_that_have_lost_their_form():
    page = annotated("/Subtype /Widget /FT /Tx /T (Surname) /V (Okafor) /Rect [0 0 9 9]").text("Booking")
    assert text_of(page) == "Booking\n\n- Surname: Okafor"


def test_a_file_attached_to_a_page():
    with pypdfium2.PdfDocument(pdf(["Cover"])) as document:
        page = document[0]
        annotation = pypdfium2.raw.FPDFPage_CreateAnnot(page, pypdfium2.raw.FPDF_ANNOT_FILEATTACHMENT)
        name = (pypdfium2.raw.FPDF_WCHAR * 10)(*b"fares.csv")
        attachment = pypdfium2.raw.FPDFAnnot_AddFileAttachment(annotation, name)
        pypdfium2.PdfAttachment(attachment, document).set_data(b"port,fare\n")
        pypdfium2.raw.FPDFPage_CloseAnnot(annotation)
        document.save(saved := io.BytesIO())
    file = File("bundle.pdf", saved.getvalue())
    assert [part.text for part in parse(file)] == ["Cover"]
    assert file.attachments == [("fares.csv", b"port,fare\n")]


def test_pictures_are_counted_once_but_not_icons_or_those_under_a_text_layer():
    slip = Page("/MediaBox [0 692 320 792]").text("Fares rise in May", x=20, y=50)
    pages = [Page().text(PROSE).show(slip) for _ in range(2)]
    icon = Page().text(PROSE).show(Page("/MediaBox [0 0 90 90]"), width=30, height=30)
    layers = [scan(PROSE).draw("3 Tr\n").text(PROSE), scan(PROSE).draw("3 Tr\n").text("渡轮", font="chinese")]
    _, file = load(*pages, icon, *layers)
    assert (file.omitted, file.warnings) == ({"pictures": 1}, [])
