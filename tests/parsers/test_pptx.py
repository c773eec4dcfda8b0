"""PPTX files. All hidden text says "secret"."""

import io
import random
import re
from pathlib import Path

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt
from samples import PNG, Loaded, members, package, saved, workbook

from loadstone._errors import Failed
from loadstone._parsers.office.slides import pptx as reader

TITLE, BULLETS, TITLE_ONLY, BLANK = 0, 1, 5, 6
SLIDE, LAYOUT = "ppt/slides/slide1.xml", "ppt/slideLayouts/slideLayout7.xml"


def new(*layouts):
    deck = pptx.Presentation()
    return deck, *(deck.slides.add_slide(deck.slide_layouts[layout]) for layout in layouts)


def run(text, attributes="", within=""):
    return f"<a:r><a:rPr {attributes}>{within}</a:rPr><a:t>{text}</a:t></a:r>"


def line(*runs, format=""):
    return f"<a:p>{format}{''.join(each if each[0] == '<' else run(each) for each in runs)}</a:p>"


def shape(*lines, at=(0, 0, 100, 20), placeholder="", about=""):
    """`at` is its left, top, width and height in points."""
    left, top, width, height = map(Pt, at)
    body = "".join(each if each[0] == "<" else line(each) for each in lines)
    return (
        f"<p:sp><p:nvSpPr><p:cNvPr {about}/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr><p:spPr><a:xfrm>"
        f'<a:off x="{left}" y="{top}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm></p:spPr>'
        f"<p:txBody>{body}</p:txBody></p:sp>"
    )


def frame(content):
    return f"<p:graphicFrame><a:graphic><a:graphicData>{content}</a:graphicData></a:graphic></p:graphicFrame>"


def either(choice, fallback):
    branches = f"<mc:Choice>{choice}</mc:Choice><mc:Fallback>{fallback}</mc:Fallback>"
    return f"<mc:AlternateContent>{branches}</mc:AlternateContent>"


BLANKS = members(saved(new(BLANK, BLANK)[0]))


def draw(parts, name, *shapes):
    return parts | {name: parts[name].replace(b"</p:spTree>", f"{''.join(shapes)}</p:spTree>".encode())}


def attach(parts, owner, kind, name, content):
    """Its id is its name."""
    index = re.sub(r"[^/]+$", r"_rels/\g<0>.rels", owner)
    link = f'<Relationship Id="{name}" Type="x/{kind}" Target="/{name}"/></Relationships>'
    return parts | {index: parts[index].replace(b"</Relationships>", link.encode()), name: content}


def load(parts, **options):
    return Loaded("a.pptx", package(parts), **options)


def text_of(*shapes):
    loaded = load(draw(BLANKS, SLIDE, *shapes))
    assert loaded.warnings == []
    return loaded.texts[0]


def test_a_part_for_each_slide():
    deck, first, _, last = new(BULLETS, BLANK, TITLE)
    first.shapes.title.text, first.placeholders[1].text = "Road\vmap", "Ship\nSoon"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Smile."
    last.placeholders[1].text = "# of users"
    sales = CategoryChartData()
    sales.categories = ["East"]
    sales.add_series("Sales", [1.5])
    last.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, sales)
    loaded = Loaded("a.pptx", saved(deck))
    assert [(metadata["page"], metadata["total_pages"]) for metadata in loaded.metadata] == [(1, 3), (3, 3)]
    assert loaded.texts == [
        "## Road map\n\n- Ship\n  - Soon\n\n> Notes: Smile.",
        "|  | Sales |\n| --- | --- |\n| East | 1.5 |\n\n\\# of users",
    ]


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", run("6", 'baseline="30000"')], "10^6"),
        (["10", run("2", 'baseline="-25%"')], "10_2"),
        (["50 ", run("m", within='<a:latin typeface="Symbol"/>'), "g"], "50 µg"),
        ([run("5 mm or 50 \uf06dm", within='<a:sym typeface="Symbol"/>')], "5 mm or 50 µm"),
        (["2\u20113 tablets"], "2-3 tablets"),
        ([run("30", 'strike="sngStrike"'), "14 days"], "~~30~~ 14 days"),
        (["1", "<a:br/>", "2"], "1\n2"),
        (["1_x000B_2"], "1\n2"),
        (["1", '<a:fld type="slidenum"><a:t>3</a:t></a:fld>', "9"], "1 9"),
        (["1", run("200", 'baseline="1900"'), run("0", 'baseline="-2%"')], "12000"),
        (["50 ", run("\uf06d", within='<a:latin typeface="Arial"/><a:ea typeface="Symbol"/>'), "g"], "50 µg"),
        (["As of ", '<a:fld type="datetime1"><a:t>3/15/2024</a:t></a:fld>'], "As of 3/15/2024"),
    ],
)
def test_no_number_changes(runs, text):
    assert text_of(shape(line(*runs))) == text


def test_a_shapes_style_strikes_its_text():
    style = '<a:lstStyle><a:lvl1pPr><a:defRPr strike="sngStrike"/></a:lvl1pPr></a:lstStyle>'
    assert text_of(shape(style, line("30", run("14 days", 'strike="noStrike"')))) == "~~30~~ 14 days"


@pytest.mark.parametrize("unknown", ["<p:contentPart/>", frame("<p:new/>")])
def test_a_shape_of_an_unknown_kind_is_read_from_its_fallback(unknown):
    assert text_of(either(unknown, shape("Signed"))) == "Signed"


@pytest.mark.parametrize("content", ['<c:chart r:id="gone"/>', '<dgm:relIds r:dm="gone"/>'])
def test_a_chart_or_a_diagram_whose_link_is_gone_is_reported(content):
    assert f"of {SLIDE}" in load(draw(BLANKS, SLIDE, shape("Sales"), frame(content))).warnings[0]


def test_an_equation_is_read_once():
    parts = "<m:num><m:r><m:t>3</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den>"
    rich = shape(line("Fill to ", f"<a14:m><m:oMath><m:f>{parts}</m:f></m:oMath></a14:m>"))
    assert text_of(either(rich, shape("Fill to 34"))) == r"Fill to $\frac{3}{4}$"


def test_numbers_run_on_past_deeper_items_and_start_again_after_others():
    def item(text, scheme="arabicPeriod", level=0, start=1):
        return line(
            text, format=f'<a:pPr lvl="{level}"><a:buAutoNum type="{scheme}" startAt="{start}"/></a:pPr>'
        )

    ticked = '<a:pPr><a:buFont typeface="Wingdings"/><a:buChar char="ü"/></a:pPr>'
    lines = [item("A"), item("B", "romanLcParenBoth", 1), item(" "), item("C"), line("D", format=ticked)]
    assert text_of(shape(*lines, item("E", start=7))) == "1. A\n   - (i) B\n2. C\n- ✓ D\n7. E"


def test_a_layout_numbers_its_placeholders():
    deck, slide = new(BULLETS)
    slide.placeholders[1].text = "Mix\nPour"
    parts, name = members(saved(deck)), "ppt/slideLayouts/slideLayout2.xml"
    style = b'<a:lstStyle><a:lvl1pPr><a:buAutoNum type="arabicParenR"/></a:lvl1pPr></a:lstStyle>'
    assert load(parts | {name: parts[name].replace(b"<a:lstStyle/>", style)}).texts == ["1) Mix\n2) Pour"]


def test_links():
    deck, slide = new(BLANK)
    word = slide.shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0].add_run()
    word.text, word.hyperlink.address = "Terms", "https://example.org/terms"
    button = slide.shapes.add_textbox(0, 20, 9, 9)
    button.text, button.click_action.hyperlink.address = "Buy", "https://example.org/buy"
    assert Loaded("a.pptx", saved(deck)).texts == [
        "[Terms](https://example.org/terms)\n\n[Buy](https://example.org/buy)"
    ]


@pytest.mark.parametrize(
    ("stored", "read"), [("acbdzx", "xacbdz"), ("zabcdx", "xabcdz"), ("zdbcax", "xacbdz")]
)
def test_a_grid_is_read_by_rows_or_columns_as_it_was_made(stored, read):
    places = {"x": (0, 0, 400, 20), "z": (0, 200, 400, 20)}
    places |= {name: (n % 2 * 200, 50 + n // 2 * 50, 210, 40) for n, name in enumerate("abcd")}
    assert "".join(text_of(*(shape(name, at=places[name]) for name in stored)).split()) == read


@pytest.mark.parametrize(("left", "right"), [("שני", "ראשון"), ("الثاني PC", "الأول")])
def test_a_right_to_left_slide_begins_at_the_right(left, right):
    assert text_of(shape(left), shape(right, at=(200, 0, 100, 20))) == f"{right}\n\n{left}"


def test_a_shape_is_read_where_it_is_turned_to():
    upright = shape("side", at=(-90, 140, 200, 20)).replace("<a:xfrm>", '<a:xfrm rot="16200000">')
    rows = shape("top", at=(50, 70, 100, 20)), shape("bottom", at=(50, 200, 100, 20))
    assert text_of(*rows, upright).split() == ["side", "top", "bottom"]


def test_the_title_comes_first_and_a_group_stays_together():
    place = (
        f'<p:grpSpPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="{Pt(90)}" cy="{Pt(90)}"/></a:xfrm></p:grpSpPr>'
    )
    group = f"<p:grpSp>{place}{shape('b', at=(0, 900, 9, 9))}{shape('a')}</p:grpSp>"
    title = shape("Top", "line", at=(0, 400, 9, 9), placeholder='<p:ph type="title"/>')
    assert text_of(shape("c", at=(0, 100, 9, 9)), group, title) == "## Top line\n\na\n\nb\n\nc"


@pytest.mark.parametrize(
    "covered", [f'<a:tc vMerge="1"><a:txBody>{line("secret")}</a:txBody></a:tc>', "<a:tc/>", ""]
)
def test_a_merged_cell_keeps_the_others_in_their_columns(covered):
    def cell(text, span=""):
        return f"<a:tc {span}><a:txBody>{line(text)}</a:txBody></a:tc>"

    rows = [cell("Region") + cell("Price"), cell("North", 'rowSpan="2"') + cell("9"), covered + cell("12")]
    table = "".join(f"<a:tr>{row}</a:tr>" for row in rows)
    assert text_of(frame(f"<a:tbl>{table}</a:tbl>")).endswith("| North | 9 |\n| North | 12 |")


def test_old_comments_and_new_ones_with_replies():
    old = '<cmLst><cm authorId="0"><text>Too long</text></cm><cm authorId="9"><text>Yes</text></cm></cmLst>'
    reply = f'<replyLst><reply authorId="0"><txBody>{line("No")}</txBody></reply></replyLst>'
    modern = f'<cmLst><cm authorId="e">{reply}<txBody>{line("Sure?")}</txBody></cm></cmLst>'
    parts = attach(attach(BLANKS, SLIDE, "comments", "a.xml", old), SLIDE, "comments", "b.xml", modern)
    for kind, author in (("commentAuthors", 'id="0" name="Support"'), ("authors", 'id="e" name="Editor"')):
        parts = attach(parts, "ppt/presentation.xml", kind, f"{kind}.xml", f"<list><author {author}/></list>")
    assert load(parts).texts[0].split("\n\n") == [
        *("> Comment by Support: Too long", "> Comment by a reviewer: Yes"),
        *("> Comment by Editor: Sure?", "> Comment by Support: No"),
    ]


def test_a_diagram_is_read_once():
    data = f'<dataModel><ptLst><pt modelId="1"><t>{line("Plan")}</t></pt></ptLst></dataModel>'
    diagram = frame('<dgm:relIds r:dm="data.xml"/>')
    both = either(diagram, diagram)
    assert load(draw(attach(BLANKS, SLIDE, "diagramData", "data.xml", data), SLIDE, both)).texts == ["- Plan"]


def test_footers_and_a_layouts_own_text_are_kept_once():
    parts = BLANKS
    for page in (1, 2):
        number = line(f'<a:fld type="slidenum"><a:t>{page}</a:t></a:fld>')
        footers = (
            shape("Policy 4711", placeholder='<p:ph type="ftr"/>'),
            shape(number, placeholder='<p:ph type="sldNum"/>'),
        )
        parts = draw(parts, f"ppt/slides/slide{page}.xml", *footers, shape("Text"))
    drawn = [
        shape("No advice", at=(0, 250, 99, 20)),
        shape("Draft"),
        shape("Use blue", at=(-200, 250, 99, 20)),
    ]
    parts = draw(parts, LAYOUT, *drawn, shape("Type here", placeholder='<p:ph idx="5"/>'))
    loaded = load(parts)
    assert loaded.texts == ["Text\n\nNo advice\n\n> Page footer: Policy 4711\n\n> Page header: Draft", "Text"]
    assert loaded.omitted == {"page-numbers": 2, "repeated": 2}
    parts[SLIDE] = parts[SLIDE].replace(b"<p:sld ", b'<p:sld showMasterSp="0" ')
    assert ["No advice" in text for text in load(parts).texts] == [False, True]


def test_hidden_slides_and_shapes_are_counted_and_keep_the_numbering():
    deck, first, second = new(BULLETS, BULLETS)
    first.element.set("show", "0")
    first.shapes.title.text = first.notes_slide.notes_text_frame.text = "secret"
    second.shapes.title.text, second.placeholders[1].text = "Two", "secret"
    group = second.shapes.add_group_shape()
    group.shapes.add_textbox(0, 0, 9, 9).text = "secret"
    table = second.shapes.add_table(1, 1, 0, 0, 9, 9)
    table.table.cell(0, 0).text = "secret"
    for each in (second.placeholders[1], group, table):
        each.element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    loaded = Loaded("a.pptx", saved(deck))
    assert (loaded.texts, loaded.omitted, loaded.warnings) == (["## Two"], {"hidden": 5}, [])
    assert loaded.metadata[0].items() >= {"page": 2, "total_pages": 2}.items()
    assert "".join(Loaded("a.pptx", saved(deck), hidden_text=True).texts).count("secret") == 5


def test_damage_brings_no_hidden_text_to_light():
    parts = draw(BLANKS, SLIDE, shape("Salt"), shape("& pepper"), shape("secret", about='hidden="1"'))
    loaded = load(parts)
    assert (loaded.texts, len(loaded.warnings)) == (["Salt"], 1)


def test_an_embedded_workbook_is_an_attachment():
    parts = attach(BLANKS, SLIDE, "package", "book.xlsx", book := workbook(["plan"], ["Team"]))
    assert load(draw(parts, SLIDE, frame('<p:oleObj r:id="book.xlsx"/>'))).attachments == [
        ("book.xlsx", book)
    ]


def test_a_check_box_keeps_its_tick():
    values = '<ocxPr name="Value" value="1"/><ocxPr name="Caption" value="Agreed"/>'
    box = f'<ocx classid="{{8BD21D40-EC42-11CE-9E0D-00AA006002F3}}">{values}</ocx>'
    parts, control = attach(BLANKS, SLIDE, "control", "box.xml", box), '<p:control r:id="box.xml"/>'
    controls = f"<p:controls>{either(control, control)}</p:controls></p:cSld>".encode()
    assert load(parts | {SLIDE: parts[SLIDE].replace(b"</p:cSld>", controls)}).texts == ["☒ Agreed"]


def test_pictures_are_described_and_counted_at_the_size_that_they_show():
    deck, slide = new(BLANK)
    group = slide.shapes.add_group_shape()
    about = group.shapes.add_picture(io.BytesIO(PNG + bytes(200)), 0, 0, 99, 99).element.xpath(".//p:cNvPr")[
        0
    ]
    about.set("descr", "")
    with pytest.raises(Failed, match="no-text-layer"):
        Loaded("a.pptx", saved(deck))
    about.set("descr", "A map")
    assert Loaded("a.pptx", saved(deck)).omitted == {}
    group.width = group.height = Pt(200)
    loaded = Loaded("a.pptx", saved(deck))
    assert (loaded.texts, loaded.omitted) == (["A map"], {"pictures": 1})


def titled(*titles):
    deck, *slides = new(*[TITLE_ONLY] * len(titles))
    for slide, title in zip(slides, titles, strict=True):
        slide.shapes.title.text = title
    return members(saved(deck))


@pytest.mark.parametrize("harm", [lambda xml: xml[: len(xml) // 2], lambda xml: PNG, lambda xml: None])
def test_a_lost_slide_is_named_and_keeps_the_numbering(harm):
    name, parts = "ppt/slides/slide2.xml", titled("One", "Two", "Three")
    parts[name] = harm(parts[name])
    loaded = load({name: xml for name, xml in parts.items() if xml})
    assert loaded.texts == ["## One", "## Three"]
    assert [metadata["page"] for metadata in loaded.metadata] == [1, 3]
    assert name in loaded.warnings[0]


def test_slides_are_found_by_the_list_or_else_by_their_names():
    parts, index = titled("One", "Two"), "ppt/_rels/presentation.xml.rels"
    loaded = load(parts | {"ppt/presentation.xml": b""})
    assert (loaded.texts, len(loaded.warnings)) == (["## One", "## Two"], 1)
    parts |= {index: parts[index].replace(b"slides/slide1", b"../odd"), "odd.xml": titled("New")[SLIDE]}
    assert load(parts).texts == ["## New", "## Two"]


def test_a_paragraph_that_the_reader_drops_is_put_back(monkeypatch):
    read = reader.text_body
    monkeypatch.setattr(reader, "text_body", lambda *arguments: read(*arguments)[::2])
    assert (
        text_of(shape("Open it.", "Wait 40 minutes.", "Close it."))
        == "Open it.\n\nWait 40 minutes.\n\nClose it."
    )


@pytest.mark.parametrize("seed", range(20))
def test_every_word_and_number_is_found_again(seed):
    chance, terms = random.Random(seed), []

    def text():
        runs = []
        for _ in range(chance.randint(1, 4)):
            number = (
                f"{chance.choice(['', '−', '$'])}{chance.randint(0, 9999)}{chance.choice(['', '.5', '%'])}"
            )
            terms.append(term := chance.choice([number, "".join(chance.choices("abzéßжλ", k=5))]))
            cut = chance.randrange(len(term))
            runs += [
                run(piece, chance.choice(["", 'b="1"', 'i="1"'])) for piece in (term[:cut], f"{term[cut:]} ")
            ]
        return line(*runs, format=chance.choice(["", '<a:pPr lvl="1"><a:buChar char="x"/></a:pPr>']))

    def box():
        return shape(text(), text(), at=[chance.randrange(500) for _ in range(4)])

    rows = "".join(f"<a:tr><a:tc><a:txBody>{text()}</a:txBody></a:tc><a:tc/></a:tr>" for _ in range(2))
    shown = text_of(
        *(box() for _ in range(6)), f"<p:grpSp>{box()}{box()}</p:grpSp>", frame(f"<a:tbl>{rows}</a:tbl>")
    )
    assert sorted(re.findall(r"[\w−$.%]+", shown)) == sorted(terms)


@pytest.mark.parametrize("name", ["slides.pptx", "slides.ppt"])
def test_files_that_libreoffice_saved(name):
    loaded = Loaded(name, members((Path(__file__).parent / "saved/slides.zip").read_bytes())[name])
    assert loaded.warnings == []
    assert loaded.texts[0].split("\n\n") == [
        *("## Doses", "Take 2-3 of 50 µg at −18 for 10^6 cells in H2O"),
        "1. Mix\n   - Slowly\n2. Read [the label](https://example.org/label)",
        *("> Notes: Speak slowly.", "> Comment by Support: Is 50 right?", "> Page footer: Policy 4711"),
    ]
    assert (
        loaded.texts[1]
        == "| Region | Plan | Price |\n| --- | --- | --- |\n| North |  | 9 |\n| North | Team | 12 |"
    )
