"""DOCX files. All text that must stay out says "secret"."""

import html
import io
import re
import struct
from datetime import datetime

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PNG, Loaded, compound, converted, members, package, saved, workbook

import loadstone
from loadstone._errors import Failed, Skipped
from loadstone._parsers.office.word.docx.story import Story

OOXML = "http://schemas.openxmlformats.org"
TYPES = f"{OOXML}/officeDocument/2006/relationships"
NAMESPACES = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{TYPES}"'
MAIN = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
HIDDEN, RAISED = "<w:vanish/>", '<w:vertAlign w:val="superscript"/>'
STYLES = (
    '<w:style w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:styleId="Draft"><w:basedOn w:val="Aside"/></w:style>'
    '<w:style w:styleId="Greek"><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr></w:style>'
    '<w:style w:styleId="Ü2"><w:name w:val="heading 2"/></w:style>'
    '<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>'
)


def links(targets):
    listed = (f'<Relationship Id="{kind}" Type="{TYPES}/{kind}" Target="{name}"/>' for kind, name in targets)
    return f"<Relationships>{''.join(listed)}</Relationships>"


def word(body, main="word/document.xml", **linked):
    """Each linked part is its XML, or its name and its bytes. Its relationship's kind is also its id."""
    parts = {
        kind: (f"{kind}.xml", f"<w:{kind} {NAMESPACES}>{part}</w:{kind}>") if isinstance(part, str) else part
        for kind, part in ({"styles": STYLES} | linked).items()
    }
    folder, name = main.split("/")
    return package(
        {
            "[Content_Types].xml": f'<Types><Override PartName="/{main}" ContentType="{MAIN}"/></Types>',
            "_rels/.rels": links([("officeDocument", main)]),
            main: f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            f"{folder}/_rels/{name}.rels": links((kind, part[0]) for kind, part in parts.items()),
            **{f"{folder}/{name}": content for name, content in parts.values()},
        }
    )


def run(text, properties=""):
    content = text if text.startswith("<") else f"<w:t>{text}</w:t>"
    return f"<w:r><w:rPr>{properties}</w:rPr>{content}</w:r>"


def para(*pieces, properties=""):
    content = "".join(piece if piece.startswith("<") else run(piece) for piece in pieces)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{para(text)}</w:tc>"


def row(*cells, properties=""):
    content = "".join(each if each.startswith(("<w:tc", "<w:sdt")) else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{content}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def control(content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def field(instruction, result=None, form="", properties=""):
    def mark(kind, content=""):
        return run(f'<w:fldChar w:fldCharType="{kind}">{content}</w:fldChar>', properties)

    code = instruction if instruction.startswith("<") else run(f"<w:instrText>{instruction}</w:instrText>")
    shown = "" if result is None else mark("separate") + run(result, properties)
    return mark("begin", form and f"<w:ffData>{form}</w:ffData>") + code + shown + mark("end")


def box(content, about=""):
    inner = f"<wp:docPr {about}/><w:txbxContent>{content}</w:txbxContent>"
    return run(f"<w:drawing><wp:anchor>{inner}</wp:anchor></w:drawing>")


def deleted(text):
    return f"<w:del>{run(f'<w:delText>{text}</w:delText>')}</w:del>"


def text_of(body, **linked):
    loaded = Loaded("a.docx", word(body, **linked))
    assert loaded.warnings == []
    return "".join(loaded.texts)


def test_a_file_with_its_properties_comments_and_margins():
    document = docx.Document()
    document.core_properties.created = datetime(2024, 3, 15, 9, 30)
    document.core_properties.author = "Support"
    document.add_heading("Guide", 1)
    document.add_comment(document.add_paragraph("Welcome.").runs, "Too short?", author="Editor")
    for each, text in zip(document.add_table(2, 2)._cells, ["Plan", "Price", "Team", "9"], strict=True):
        each.text = text
    document.sections[0].header.paragraphs[0].text = "Internal"
    document.sections[0].first_page_header.paragraphs[0].text = "A secret from an earlier use"
    document.sections[0].footer.paragraphs[0].text = "Page 1 of 3"
    loaded = Loaded("guide.docx", saved(document))
    assert loaded.texts == [
        "# Guide\n\nWelcome.\n\n| Plan | Price |\n| --- | --- |\n| Team | 9 |\n\n"
        "> Comment by Editor: Too short?\n\n> Page header: Internal"
    ]
    assert loaded.omitted == {"hidden": 6, "page-numbers": 4}
    stated = {"type": "docx", "title": "Guide", "authors": "Support", "date": "2024-03-15"}
    assert loaded.metadata[0].items() >= stated.items()


CHECKBOX = '<w:checkBox><w:default w:val="{}"/>{}</w:checkBox>'.format
DELETED_MARK = "<w:rPr><w:del/></w:rPr>"
CHOICES = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Tea"/><w:listEntry w:val="Milk"/></w:ddList>'
FRACTION = f"<m:oMath><m:f><m:num>{run('3')}</m:num><m:den>{run('4')}</m:den></m:f></m:oMath>"
RUBY = f"<w:ruby><w:rt>{run('えき')}</w:rt><w:rubyBase>{run('駅')}</w:rubyBase></w:ruby>"
ALTERNATIVES = (
    "<mc:AlternateContent><mc:Choice>{0}</mc:Choice><mc:Fallback>{0}</mc:Fallback></mc:AlternateContent>"
)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (para("4", run("<w:noBreakHyphen/>"), "5 we", run("<w:softHyphen/>"), "eks"), "4-5 weeks"),
        (para("10", run("9", RAISED), " and 2", run("8", '<w:position w:val="8"/>')), "10^9 and 2^8"),
        (para(run('<w:sym w:font="Symbol" w:char="F02D"/>'), "18"), "−18"),
        (para("5 ", run("m", '<w:rStyle w:val="Greek"/>'), "l"), "5 µl"),
        (para("In ", deleted("30"), f"<w:ins>{run('14')}</w:ins>", " days"), "In 14 days"),
        (para(f"<w:moveFrom>{run('7')}</w:moveFrom>", "1 or ", f"<w:moveTo>{run('7')}</w:moveTo>"), "1 or 7"),
        (
            para("In 1", properties=DELETED_MARK) + para(deleted("2"), properties=DELETED_MARK) + para("4"),
            "In 1 4",
        ),
        (para("1", run("<w:drawing><wp:inline/></w:drawing>"), "4"), "1 4"),
        (para("1", field("FORMDROPDOWN", form=CHOICES)), "1Milk"),
        (para("2", run("8", '<w:position w:val="3pt"/>')), "2^8"),
        (para("<w:r><w:t>a<![CDATA[<b]]>c</w:t></w:r>"), "a\\<bc"),
        ('<w:p w:rsidR="1" xmlns:x="a/b"><w:r w:rsidR="2"/>' + run("Own") + "</w:p>", "Own"),
        (para(run(FRACTION)), "$\\frac{3}{4}$"),
        (para(ALTERNATIVES.format(run("Old")).replace(run("Old"), "<x:new/>", 1)), "Old"),
        (
            table(row("Tea"), para("Stray", run("secret", HIDDEN)), f"<w:del>{row('')}</w:del>").replace(
                "<w:t></w:t>", "<w:t>secret</w:t>"
            ),
            "| Tea |\n| --- |\n\nStray",
        ),
        (para(f'<w:fldSimple w:instr="EQ \\f(1,2)">{run("")}</w:fldSimple>'), "$\\frac{1}{2}$"),
        (para("Tea", '<w:del><w:fldSimple w:instr="MACROBUTTON a secret"/></w:del>'), "Tea"),
        (para("Fill to ", FRACTION), "Fill to $\\frac{3}{4}$"),
        (para("次の", run(RUBY), "です"), "次の駅です"),
        (
            para(
                field("FORMCHECKBOX", form=CHECKBOX(1, "")),
                " Yes ",
                field("FORMCHECKBOX", form=CHECKBOX(1, '<w:checked w:val="0"/>')),
                " No",
            ),
            "☒ Yes ☐ No",
        ),
        (para("Drink: ", field("FORMDROPDOWN", form=CHOICES)), "Drink: Milk"),
        (para(control("", '<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>'), " Paid"), "☒ Paid"),
        (para("Sum: ", control(run("$0.00"), "<w:showingPlcHdr/>")), "Sum:"),
        (para(field('HYPERLINK "https://example.org/"', "Go")), "[Go](https://example.org/)"),
        (para(field(field("MERGEFIELD a", "20"), "Yes")), "Yes"),
        (
            para(run('<w:fldChar w:fldCharType="begin"/>'), "Never closed") + para("Next"),
            "Never closed\n\nNext",
        ),
        (para(run('<w:pict><v:shape><v:textpath string="Sale 20%"/></v:shape></w:pict>')), "Sale 20%"),
        (para("See", ALTERNATIVES.format(box(para("Boxed")))), "See\n\nBoxed"),
        (
            para("Costs", properties='<w:pStyle w:val="Ü2"/>')
            + para("On", properties='<w:pStyle w:val="Loop"/>'),
            "## Costs\n\nOn",
        ),
        (
            f"<w:customXml><x:new>{para(f'<w:smartTag>{run(chr(97))}</w:smartTag>')}</x:new></w:customXml>",
            "a",
        ),
    ],
)
def test_words_and_numbers_are_as_word_shows_them(body, text):
    assert text_of(body) == text


def test_a_control_shows_the_data_that_it_is_bound_to():
    binding = '<w:dataBinding w:storeItemID="{a}" w:xpath="/n:order[1]/n:sum[2]"/><w:text/>'
    data = ("item.xml", "<n:order><n:sum>1</n:sum><n:sum>250</n:sum></n:order>")
    parts = members(word(para("Due: ", control(run("100"), binding)), customXml=data))
    parts["word/_rels/item.xml.rels"] = links([("customXmlProps", "about.xml")])
    parts["word/about.xml"] = '<ds:datastoreItem ds:itemID="{A}"/>'
    assert Loaded("a.docx", package(parts)).texts == ["Due: 250"]


def test_an_activex_controls_tick_and_caption():
    # Its mask, its display style, the sizes of its value and caption, its own size, and those texts.
    stored = struct.pack("<4xQB3xII8x", 1 << 6 | 1 << 8 | 3 << 22, 4, 1 | 1 << 31, 8) + b"1\0\0\0"
    about = ("x.xml", '<ax:ocx ax:classid="{8BD21D40-EC42-11CE-9E0D-00AA006002F3}" r:id="binary"/>')
    parts = members(word(para(run('<w:object><w:control r:id="control"/></w:object>')), control=about))
    parts["word/_rels/x.xml.rels"] = links([("binary", "x.bin")])
    parts["word/x.bin"] = compound({"contents": stored + "Paid".encode("utf-16-le")})
    assert Loaded("a.docx", package(parts)).texts == ["☒ Paid"]


def test_a_table_with_controls_merged_cells_and_a_deleted_row():
    body = table(
        row("Region", cell("Sales", '<w:gridSpan w:val="2"/>')),
        control(row(cell("North", '<w:vMerge w:val="restart"/>'), control(cell("1")), "2")),
        row(cell("", "<w:vMerge/>"), "3", "4"),
        row("secret", "8", "9", properties="<w:del/>"),
        row("5", properties='<w:gridBefore w:val="2"/>'),
    )
    assert text_of(body).split("\n")[2:] == ["| North | 1 | 2 |", "| North | 3 | 4 |", "|  |  | 5 |"]


def test_clauses_have_the_numbers_that_word_gives_them():
    level = (
        '<w:lvl w:ilvl="{}"><w:start w:val="{}"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'.format
    )
    levels = (
        level(0, 7, "decimal", "§ %1") + level(1, 1, "decimal", "%1.%2") + level(2, 1, "lowerRoman", "(%3)")
    )
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="4">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="4"/>{again * (n == 3)}</w:num>' for n in (1, 2, 3)
    )
    item = '<w:numPr><w:numId w:val="{}"/><w:ilvl w:val="{}"/></w:numPr>'.format
    struck = para(deleted("Gone"), properties=item(1, 1) + "<w:rPr><w:del/></w:rPr>")
    first, *rest = (
        para("A", properties=item(*each)) for each in [(1, 0), (1, 1), (1, 2), (2, 1), (3, 0), (0, 0)]
    )
    assert text_of(first + struck + "".join(rest), numbering=numbering) == (
        "- § 7 A\n  - 7.1 A\n    - (i) A\n  - 7.2 A\n- § 1 A\n\nA"
    )


def test_parts_are_found_by_their_relationships():
    note = run('<w:footnoteReference w:id="2"/>')
    notes = ("n.xml", f'<w:footnotes><w:footnote w:id="2">{para("Daily.", note)}</w:footnote></w:footnotes>')
    header = ("top.xml", f"<w:hdr>{control(para(control(run('Plan 7'))))}</w:hdr>")
    body = para("Check", note) + '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>'
    assert text_of(body, main="content/main.xml", footnotes=notes, header=header) == (
        "Check[^1]\n\n[^1]: Daily.\n\n> Page header: Plan 7"
    )


@pytest.mark.parametrize(
    "part",
    [
        ("a.htm", "<html><body><nav><a href='/'>Gate</a></nav><p>Shut at 10<sup>2</sup></p></body></html>"),
        ("a.mht", "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Gate</p><p>Shut at 10<sup>2</sup></p>"),
        ("a.dat", word(para("Gate") + para("Shut at 10", run("2", RAISED)))),
        ("a.txt", "Gate\n\nShut at 10^2"),
    ],
    ids=lambda part: part[0],
)
def test_an_imported_part_stands_in_its_place(part):
    text = text_of(para("Before") + '<w:altChunk r:id="aFChunk"/>' + para("After"), aFChunk=part)
    assert re.fullmatch(r"Before\n\n.*Gate.*\n\nShut at 10\^2\n\nAfter", text)


def test_an_imported_page_gives_all_that_it_shows():
    page = ("a.htm", b'<meta charset="cp1252"><nav>Caf\xe9</nav><p>Open<b style="display:none"> secret</b>')
    assert text_of('<w:altChunk r:id="aFChunk"/>', aFChunk=page) == "Café\n\nOpen"


@pytest.mark.parametrize("listed", ['Override PartName="/word/a.dat"', 'Default Extension="DAT"'])
def test_an_imported_part_is_of_the_type_that_the_file_states(listed):
    parts = members(word('<w:altChunk r:id="aFChunk"/>', aFChunk=("a.dat", "Tea &amp; <i>milk</i>")))
    parts["[Content_Types].xml"] = f'<Types><{listed} ContentType="text/html"/></Types>'
    assert Loaded("a.docx", package(parts)).texts == ["Tea & *milk*"]


def test_an_imported_part_that_cannot_be_read_is_named():
    loaded = Loaded(
        "a.docx", word(para("Kept") + '<w:altChunk r:id="aFChunk"/>', aFChunk=("b.docx", "\0" * 99))
    )
    assert loaded.texts == ["Kept"]
    assert "word/b.docx" in loaded.warnings[0]


BOOK = workbook(["Item", "Price"], ["Rope", 12])


@pytest.mark.parametrize(
    "data", [BOOK, compound({"Package": package({"xl/workbook.xml": ""})})], ids=["bare", "OLE"]
)
def test_an_embedded_workbook_is_an_input_of_its_own(data):
    shown = run('<w:object><o:OLEObject r:id="oleObject"/></w:object>')
    assert [
        name for name, _ in Loaded("a.docx", word(para(shown), oleObject=("sums.bin", data))).attachments
    ] == ["sums.xlsx"]
    hidden = para("Kept", shown.replace("<w:rPr>", f"<w:rPr>{HIDDEN}"))
    assert Loaded("a.docx", word(hidden, oleObject=("sums.bin", data))).attachments == []


def test_an_embedded_workbooks_rows_are_loaded():
    data = word(
        para("Prices", run('<w:object><o:OLEObject r:id="package"/></w:object>')), package=("b.xlsx", BOOK)
    )
    assert [each.text for each in loadstone.parse(data, name="a.docx")] == ["Prices", "Item: Rope\nPrice: 12"]


def test_pictures_that_could_hold_text_are_counted():
    document = docx.Document()
    with pytest.raises(Skipped, match="empty"):
        Loaded("a.docx", saved(document))
    for padding, width in ((200, 3_000_000), (200, 3_000_000), (300, 200_000)):
        document.add_picture(io.BytesIO(PNG + bytes(padding)), width)
    with pytest.raises(Failed, match=r"no-text-layer.*--ocr"):
        Loaded("a.docx", saved(document))
    document.add_paragraph("Kept.")
    assert Loaded("a.docx", saved(document)).omitted == {"pictures": 1}


@pytest.mark.parametrize(
    "body",
    [
        para(run("secret", HIDDEN), properties='<w:numPr><w:numId w:val="1"/></w:numPr>'),
        para("secret", properties='<w:pStyle w:val="Draft"/>'),
        para(f"<w:fldSimple w:instr='HYPERLINK https://example.org/secret'>{run('a', HIDDEN)}</w:fldSimple>"),
        para(field("HYPERLINK https://example.org/secret", "a", properties=HIDDEN)),
        para(field("MACROBUTTON a secret", properties=HIDDEN)),
        control(para(f"<w:ins>{run('secret', HIDDEN)}</w:ins>")),
        table(row(*[f"<w:tc>{para(run('secret', HIDDEN))}</w:tc>"] * 2)),
        table(row("secret", "secret", properties="<w:hidden/>")),
        para(box(para("secret"), 'hidden="1"')),
        para(run('<w:footnoteReference w:id="1"/><w:commentReference w:id="1"/>', HIDDEN)),
    ],
)
def test_what_is_hidden_is_counted_and_loads_on_request(body):
    notes = {
        f"{kind}s": f'<w:{kind} w:id="1">{para("secret")}</w:{kind}>'
        for kind in ("footnote", "comment")
        if "Reference" in body
    }
    data = word(para("Kept.") + body, **notes)
    loaded = Loaded("a.docx", data)
    assert (loaded.texts, loaded.warnings, list(loaded.omitted)) == (["Kept."], [], ["hidden"])
    whole = Loaded("a.docx", data, hidden_text=True)
    assert "secret" in whole.texts[0]
    assert not whole.omitted


def test_a_file_of_only_hidden_text_says_so():
    with pytest.raises(Skipped, match="--hidden-text"):
        Loaded("a.docx", word(para(run("secret", HIDDEN))))


def test_what_word_shows_is_not_called_hidden():
    twice = para(run("One", '<w:rStyle w:val="Aside"/>'), properties='<w:pStyle w:val="Draft"/>')
    undone = para(run("Two", '<w:rStyle w:val="Aside"/><w:vanish w:val="0"/>'))
    before = run("Three", f"<w:webHidden/><w:rPrChange><w:rPr>{HIDDEN}</w:rPr></w:rPrChange>")
    assert text_of(twice + undone + para(before, field("XE a", properties=HIDDEN))) == "One\n\nTwo\n\nThree"


def test_a_file_saved_by_libreoffice():
    assert Loaded("a.docx", converted("text.docx")).texts == [
        "The price is 900 euros.\n\nDelivery is free.[^1]\n\nShown again.\n\n"
        "| Item | Cost |\n| --- | --- |\n|  | 5 |\n\nThe end.\n\n[^1]: In town.\n\n> Page header: Offer"
    ]


def test_a_part_that_breaks_off_gives_what_came_before():
    parts = members(word(para("Kept.") + "<<" + para(run("secret", HIDDEN))))
    loaded = Loaded("a.docx", package(parts))
    assert loaded.texts == ["Kept."]
    assert "word/document.xml" in loaded.warnings[0]
    with pytest.raises(Failed, match="corrupt"):
        Loaded("a.docx", package(parts | {"word/document.xml": "<"}))


def test_damaged_properties_cost_no_text():
    loaded = Loaded("a.docx", package(members(word(para("Kept."))) | {"docProps/core.xml": "<"}))
    assert loaded.texts == ["Kept."]
    assert "properties" in loaded.warnings[0]


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(Failed, match="too-deep"):
        Loaded("a.docx", word("<w:sdt>" * 100_000 + "</w:sdt>" * 100_000))


def test_a_paragraph_that_the_reader_drops_is_put_back(monkeypatch):
    add = Story._add_paragraph

    def add_but_one(self, element, *arguments):
        if "4" not in "".join(element.itertext()):
            add(self, element, *arguments)

    monkeypatch.setattr(Story, "_add_paragraph", add_but_one)
    dropped = para(
        *(
            "Wait ",
            deleted("9"),
            f"<w:moveFrom>{run('8')}</w:moveFrom>",
            "4",
            run("0"),
            run(" secret", HIDDEN),
        ),
        *(" minutes for 10", run("6", RAISED), run(" secret", '<w:rStyle w:val="Draft"/>'), " "),
        *(run("m", '<w:rStyle w:val="Greek"/>'), "l."),
    )
    aside = para("secret 40", properties='<w:pStyle w:val="Aside"/>')
    body = para("Open the valve.", run(" secret", HIDDEN)) + dropped + aside + para("Close the valve.")
    assert text_of(body) == "Open the valve.\n\nWait 40 minutes for 10^6 µl.\n\nClose the valve."


terms = st.one_of(
    st.text("abcxyzÄéßжλ", min_size=1, max_size=6),
    st.from_regex(r"[-−$€]?[0-9]{1,4}([.,][0-9]{1,3})?%?", fullmatch=True),
    st.sampled_from(["R&D", "a<b", "2/3", "1:30", "(7)"]),
)
looks = st.sampled_from(["", "<w:b/>", "<w:i/>", "<w:b/><w:i/>", "<w:u/>", '<w:rFonts w:ascii="Arial"/>'])
holders = st.sampled_from(
    ["{}", "<w:ins>{}</w:ins>", control("{}"), "<w:smartTag>{}</w:smartTag>", "<w:hyperlink>{}</w:hyperlink>"]
)
asides = st.sampled_from(["", "<w:proofErr/>", deleted("77"), run("88", HIDDEN)])
places = st.sampled_from(
    [
        "{}",
        control("{}"),
        table(row("k", "k"), row(control("<w:tc>{}</w:tc>"), "k")),
        table(row("k", f"<w:tc>{table(row('k', '<w:tc>{}</w:tc>'))}</w:tc>")),
        para(box("{}")),
    ]
)
roles = st.sampled_from(
    ["", '<w:pStyle w:val="Ü2"/>', '<w:numPr><w:numId w:val="1"/><w:ilvl w:val="5"/></w:numPr>']
)


@st.composite
def paragraphs(draw):
    """Its terms, and its XML, in which they are cut into runs at random."""
    said = draw(st.lists(terms, min_size=1, max_size=5))
    text = " ".join(said)
    cuts = sorted(draw(st.sets(st.integers(1, len(text)), max_size=4)) | {len(text)})
    runs = [
        draw(holders).format(run(html.escape(text[start:end]), draw(looks))) + draw(asides)
        for start, end in zip([0, *cuts], cuts, strict=False)
    ]
    return said, draw(places).format(para(*runs, properties=draw(roles)))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(paragraphs(), min_size=1, max_size=4))
def test_every_word_and_number_is_found_again(written):
    text = text_of("".join(xml for _, xml in written)).replace("<br>", " ")
    found = [
        term
        for term in re.sub(r"[\\*]", "", text).split()
        if term not in ("k", "/", "|", "-", "•", "---", "##")
    ]
    assert found == [term for said, _ in written for term in said]
