"""OpenDocument texts and slides. All hidden text says "secret"."""

import base64
import random
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import PNG, Loaded, converted, members, open_document, package, workbook

from loadstone._errors import Failed, Skipped
from loadstone._omissions import words_of
from loadstone._parsers.office.odf.content import Reader

SAVED = Path(__file__).parent / "saved"
PICTURE = PNG + bytes(200)


def style(name, properties, family="text", more=""):
    return (
        f'<style:style style:name="{name}" style:family="{family}" {more}>'
        f"<style:text-properties {properties}/></style:style>"
    )


def level(depth, form="1", more='style:num-suffix="."', tag="list-level-style-number"):
    return f'<text:{tag} text:level="{depth}" style:num-format="{form}" {more}/>'


STYLES = "".join(
    [
        style("up", 'style:text-position="super 58%"'),
        style("down", 'style:text-position="-33% 58%"'),
        style("level", 'style:text-position="0% 100%"', more='style:parent-style-name="up"'),
        style("heir", "", more='style:parent-style-name="up"'),
        style("circle", 'style:font-weight="700"', more='style:parent-style-name="circle"'),
        style("slanted", 'style:font-style="italic"'),
        style("struck", 'style:text-line-through-style="solid"'),
        style("greek", 'style:font-name="Symbol"'),
        style("aside", 'text:display="none"'),
        style("draft", 'text:display="none"', "paragraph"),
        style("Preformatted_20_Text", "", "paragraph"),
        style("Quotations", "", "paragraph"),
        style("listed", "", "paragraph", 'style:list-style-name="L"'),
        style("unlisted", "", "paragraph", 'style:list-style-name=""'),
        style("wide", "", "paragraph", 'style:master-page-name="Wide"'),
        style("skipped", 'presentation:visibility="hidden"', "drawing-page"),
        style("scan", 'draw:fill="bitmap" draw:fill-image-name="page"', "drawing-page"),
        '<draw:fill-image draw:name="page" draw:href="a.png"/>',
        '<text:list-style style:name="L">',
        level(1),
        level(2, more='text:display-levels="2"'),
        level(3, "i", 'style:num-prefix="(" style:num-suffix=")"'),
        level(4, "A", 'style:num-list-format="%1%-%4%"'),
        "</text:list-style>",
    ]
)


def document(body, parts=None, kind="text", styles=""):
    return package(members(open_document(kind, body, STYLES + styles)) | (parts or {}))


def odt(body, parts=None, styles="", **options):
    return Loaded("a.odt", document(body, parts, styles=styles), **options)


def odp(*slides, parts=None, **options):
    pages = (
        slide if slide.startswith("<draw:page") else f"<draw:page>{slide}</draw:page>" for slide in slides
    )
    return Loaded("a.odp", document("".join(pages), parts, "presentation"), **options)


def text_of(body, parts=None, styles=""):
    loaded = odt(body, parts, styles)
    assert loaded.warnings == []
    return loaded.texts[0]


def tagged(tag):
    return lambda *content, more="": f"<{tag} {more}>{''.join(content)}</{tag}>"


p, h, item, listed = map(tagged, ("text:p", "text:h", "text:list-item", "text:list"))
table, row, frame = map(tagged, ("table:table", "table:table-row", "draw:frame"))


def span(name, text):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def cell(text="", more=""):
    return f"<table:table-cell {more}>{p(text)}</table:table-cell>"


def box(*content, more=""):
    return frame(f"<draw:text-box>{''.join(content)}</draw:text-box>", more=more)


def note(text):
    body = f"<text:note-body>{p(text)}</text:note-body>"
    return f"<text:note><text:note-citation>7</text:note-citation>{body}</text:note>"


def comment(text):
    return f"<office:annotation><meta:creator>Legal</meta:creator>{p(text)}</office:annotation>"


def masters(*elements):
    styles = f"<office:master-styles>{''.join(elements)}</office:master-styles>"
    return {"styles.xml": f"<office:document-styles>{styles}</office:document-styles>"}


def saved_or_flat(name):
    return (SAVED / name).read_bytes() if ".f" in name else members((SAVED / "odf.zip").read_bytes())[name]


@pytest.mark.parametrize("name", ["contract.odt", "contract.fodt"])
def test_a_text_that_libreoffice_saved_and_its_source(name):
    loaded = Loaded(name, saved_or_flat(name))
    assert loaded.texts == [
        "# Article I Doses\n\nTake 2-3 tablets of 50 µg for 14 days, up to 10^6 units.\n\n"
        "1. Store\n   - 1.a cold\n\nThen 漢字.\n\n2. Ship\n\n# Article II Prices\n\n"
        "| Zone | Plan | Cost |\n| --- | --- | --- |\n| North | Solo | 5 |\n| North | Team | 9 |\n\n"
        "☒ Signed\n\n> Comment by Legal: Too many?\n\n> Page header: Policy 4471"
    ]
    assert loaded.omitted == {"deleted": 1, "reading-guides": 3, "page-numbers": 2}
    assert (loaded.metadata, loaded.warnings) == ([{"type": "odt", "title": "Supply contract"}], [])


@pytest.mark.parametrize("name", ["review.odp", "review.fodp"])
def test_slides_that_libreoffice_saved_and_their_source(name):
    loaded = Loaded(name, saved_or_flat(name))
    assert loaded.texts == [
        "## Results\n\nChurn\n\nValue axis: Of all users\n\n"
        "|  | Lost |\n| --- | --- |\n| 2024-01-01 | 7.0% |\n| 2024-02-01 |  |\n| 2024-03-01 | 12.5% |\n\n"
        "> Notes: Smile.\n\n> Page footer: Board pack 7",
        "Questions",
    ]
    assert loaded.warnings == []


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f"10{span('heir', '6')} 101{span('down', '2')} 1{span('level', '0')}", "10^6 101_2 10"),
        (f"{span('circle', 'Now')} {span('struck', '30')}14", "**Now** ~~30~~ 14"),
        (f"5 {span('greek', '&#xF06D;')}g", "5 µg"),
        (f"\n  a \n{span('x', ' b')}<text:s text:c='2'/>c<text:tab/>1<text:line-break/>2", "a b  c\t1\n2"),
        ('<text:a text:href="https://a.example/">Go</text:a>', "[Go](https://a.example/)"),
        ('<text:a text:href="#x">See</text:a> <text:a text:href="javascript:a()">it</text:a>', "See it"),
        (
            "<text:title>Deal</text:title> <text:date>1 May</text:date><text:script>a()</text:script>",
            "Deal 1 May",
        ),
        (f"Up 5{note('In town.')}%", "Up 5[^1]%\n\n[^1]: In town."),
        (f"1{comment('Sure?')}2", "12\n\n> Comment by Legal: Sure?"),
        (f"1{box(p('3'), more='text:anchor-type=' + repr('as-char'))}2", "1 2\n\n3"),
        (f"<draw:rect><draw:desc>A sign</draw:desc>\n{p('Stop')}</draw:rect>", "A sign\n\nStop"),
    ],
)
def test_a_paragraph(content, text):
    assert text_of(p(content)) == text


def test_code_and_quotations():
    lines = (p(line, more='text:style-name="Preformatted_20_Text"') for line in ("if a:", "", "<text:s/>*b*"))
    assert text_of("".join(lines) + p("So.", more='text:style-name="Quotations"')) == (
        "```\nif a:\n\n *b*\n```\n\n> So."
    )


def test_lists_go_on_start_again_and_nest():
    named = 'text:style-name="L"'
    deep = listed(item(p("b"), listed(item(p("c"), listed(item(p("d")))))))
    body = [
        listed(item(p("a"), deep), more=f'{named} text:id="first"'),
        listed(item(p("e", more='text:style-name="listed"'), p("more"))),
        listed(item(p("f")), item(listed(item(p("g")))), more=f'{named} text:continue-list="first"'),
        listed(
            f"<text:list-header>{p('h')}</text:list-header>",
            item(p("i")),
            more=f'{named} text:continue-numbering="true"',
        ),
        listed(item(p("j"), more='text:start-value="9"'), item(p("k")), more=named),
        listed(item(p("l"))),
        f"<text:numbered-paragraph><text:number>4.2</text:number>{p('m')}</text:numbered-paragraph>",
    ]
    assert [line.strip(" -") for line in text_of("".join(body)).split("\n") if line] == [
        *("1. a", "1.1 b", "(i) c", "1-A d", "1. e", "more", "2. f", "2.1 g", "h", "3. i", "9. j", "10. k"),
        *("l", "4.2 m"),
    ]


def test_headings_are_numbered_by_the_outline():
    levels = (level(depth, more='text:display-levels="2"', tag="outline-level-style") for depth in (1, 2))
    body = [
        h("One"),
        h("Part", more='text:outline-level="2"'),
        h("Aside", more='text:style-name="unlisted"'),
        h("Plain", more='text:is-list-header="true"'),
        h("Two"),
        h("Annex", more='text:restart-numbering="true" text:start-value="7"'),
        h(),
    ]
    assert text_of("".join(body), styles=f"<text:outline-style>{''.join(levels)}</text:outline-style>") == (
        "# 1 One\n\n## 1.1 Part\n\n# Aside\n\n# Plain\n\n# 2 Two\n\n# 7 Annex\n\n# 8"
    )


def test_an_index_gives_its_entries_and_not_its_template():
    source = "<text:index-title-template>Contents</text:index-title-template>"
    index = f"<text:table-of-content>{source}<text:index-body>{p('Doses<text:tab/>3')}</text:index-body>"
    assert text_of(f"<text:section>{index}</text:table-of-content></text:section>") == "Doses\t3"


def test_repeated_and_nested_cells_keep_their_columns():
    twice, inner = 'table:number-columns-repeated="2"', table(row(cell("x"), cell("y")))
    body = table(
        f"<table:table-header-rows>{row(cell('2'), cell('b'), cell('c'))}</table:table-header-rows>",
        row(cell("", twice), '<table:table-cell office:value="7.5"/>', more='table:number-rows-repeated="2"'),
        row(cell("1", twice), f"<table:table-cell>{inner}</table:table-cell>"),
        row(cell("", 'table:number-columns-repeated="16000"'), more='table:number-rows-repeated="999999999"'),
    )
    assert (
        text_of(body) == "| 2 | b | c |\n| --- | --- | --- |\n" + "|  |  | 7.5 |\n" * 2 + "| 1 | 1 | x / y |"
    )


def test_repeats_that_multiply_are_refused():
    body = p("a")
    for _ in range(5):
        body = table(row(f'<table:table-cell table:number-columns-repeated="99">{body}</table:table-cell>'))
    with pytest.raises(Failed, match="too-large"):
        odt(body)


def deletion(name, content=""):
    change = f"<text:deletion>{content}</text:deletion>"
    return f'<text:changed-region text:id="{name}">{change}</text:changed-region>'


def test_tracked_deletions_are_counted_wherever_they_are_stored():
    gone = listed(item(p("30", comment("Why?"))), more='text:style-name="L"')
    changes = (
        f"<text:tracked-changes>{deletion('a', gone)}{deletion('b')}{deletion('c', p('lost'))}{deletion('d')}"
    )
    mark = '<text:change{} text:change-id="{}"/>'.format
    line = p(mark("", "a"), "14 or ", mark("-start", "b"), "5", mark("-end", "b"), mark("-start", "d"), "6")
    body = listed(item(line), more='text:style-name="L" text:continue-numbering="true"')
    loaded = odt(f"{changes}</text:tracked-changes>{body}", hidden_text=True)
    assert (loaded.texts, loaded.omitted) == (["1. 14 or 6"], {"deleted": 4})


@pytest.mark.parametrize(
    "body",
    [
        f'<text:section text:display="none">{p("secret")}</text:section>',
        f'<text:section text:display="condition" text:is-hidden="true">{p(comment("secret"))}</text:section>',
        p('<text:hidden-text text:is-hidden="true">secret</text:hidden-text>'),
        p('secret<text:hidden-paragraph text:is-hidden="true"/>'),
        listed(item(p("secret", more='text:style-name="draft"')), more='text:style-name="L"'),
        p(span("aside", note("secret"))),
        p(span("aside", comment("secret"))),
        p(span("aside", box(p("secret")))),
        box(p("secret"), more='draw:display="printer"'),
        table(row(cell(), f"<table:covered-table-cell>{p('secret')}</table:covered-table-cell>")),
        table(row(cell("secret"), more='table:visibility="collapse"')),
    ],
)
def test_hidden_text_is_counted_and_loads_if_asked_for(body):
    loaded, whole = odt(p("Kept.") + body), odt(body, hidden_text=True)
    assert (loaded.texts, loaded.omitted, loaded.warnings) == (["Kept."], {"hidden": 1}, [])
    assert ("secret" in whole.texts[0], whole.omitted) == (True, {})


def test_what_libreoffice_saved_as_hidden():
    text, deck = Loaded("a.odt", converted("text.odt")), Loaded("a.odp", converted("deck.odp"))
    assert text.texts == [
        "The price is 900 euros.\n\nDelivery is free.[^1]\n\nShown again.\n\n"
        "| Item | Cost |\n| --- | --- |\n|  | 5 |\n\nThe end.\n\n[^1]: In town.\n\n> Page header: Offer"
    ]
    assert (text.omitted, deck.omitted["hidden"]) == ({"hidden": 10}, 3)
    assert (deck.texts, text.warnings + deck.warnings) == (["One", "Three"], [])


@pytest.mark.parametrize(
    ("control", "text"),
    [
        ('checkbox form:label="~Paid" form:state="checked" form:current-state="unchecked"/', "☐ Paid"),
        ('radio form:label="Yes" form:current-selected="true"/', "☒ Yes"),
        ('text form:value="0" form:current-value="12"/', "12"),
        ('text form:echo-char="*" form:current-value="secret"/', ""),
        (
            'listbox><form:option form:label="A" form:selected="true"/>'
            '<form:option form:label="B" form:current-selected="true"/></form:listbox',
            "B",
        ),
    ],
)
def test_a_forms_controls(control, text):
    forms = f"<office:forms><form:{control}></office:forms>"
    forms = re.sub(r"<form:\w+", r'\g<0> form:id="c"', forms, count=1)
    assert text_of(forms + p('1<draw:control draw:control="c"/> 2')).split() == ["1", *text.split(), "2"]


def test_fields_within_the_text():
    parameter = '<field:param field:name="{}" field:value="{}"/>'.format
    mark = '<field:fieldmark field:type="field.FORM{}">{}</field:fieldmark>'.format
    entries = "".join(parameter("Dropdown_ListEntry", days) for days in (30, 14))
    loaded = odt(
        p(mark("CHECKBOX", parameter("Checkbox_Checked", "true")), "Net")
        + p(mark("DROPDOWN", entries + parameter("Dropdown_Selected", 1)))
        + p("<text:placeholder>Your name</text:placeholder>")
    )
    assert (loaded.texts, loaded.omitted) == (["☒ Net\n\n14"], {"placeholders": 3})


def test_the_margins_of_the_pages_in_use_come_once():
    def master(name, text, more=""):
        areas = (
            f"<style:header>{p('Policy 7')}</style:header><style:footer-left>{p(text)}</style:footer-left>"
        )
        return f'<style:master-page style:name="{name}" {more}>{areas}</style:master-page>'

    pages = master("Standard", "A"), master("Wide", "B", 'style:next-style-name="Next"'), master("Next", "C")
    loaded = odt(p("Text", more='text:style-name="wide"'), masters(*pages, master("Unused", "secret")))
    assert loaded.texts == [
        "Text\n\n> Page header: Policy 7" + "".join(f"\n\n> Page footer: {n}" for n in "ABC")
    ]
    assert loaded.omitted == {"repeated": 4, "hidden": 3}


def shown(name, tag="object"):
    return frame(f'<draw:{tag} draw:href="./{name}"/><draw:image draw:href="a.png"/>')


@pytest.mark.parametrize(
    ("mathml", "tex"),
    [
        ("<mfrac><mn>1</mn><mn>2</mn></mfrac>", r"\frac{1}{2}"),
        ("<mn>1</mn><mspace/><mn>2</mn><mn>3</mn>", "1~2~3"),
        ('<mfenced open="[" separators=";"><mn>1</mn><mn>2</mn></mfenced>', "[1;2)"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "_{6}^{14}C"),
    ],
)
def test_formulas(mathml, tex):
    math = f"<math><semantics><mrow>{mathml}</mrow><annotation>source</annotation></semantics></math>"
    parts = {"Object 1/content.xml": re.sub(r"</?", r"\g<0>math:", math)}
    assert text_of(p("So ", shown("Object%201"), "."), parts) == f"So ${tex}$."


def test_a_bubble_chart_has_its_x_values_sizes_and_labels_in_their_columns():
    domains = "".join(f'<chart:domain table:cell-range-address="local-table.${n}$2"/>' for n in "BC")
    label = f"<chart:data-point/><chart:data-point>{p('Peak')}</chart:data-point>"
    series = (
        f'<chart:series chart:values-cell-range-address="local-table.$D$2">{domains}{label}</chart:series>'
    )
    data = table(
        *(row(cell(), *map(cell, line.split())) for line in ("Series1 Series2 A", "2 1 30", "5 4 60"))
    )
    plot = f"<chart:plot-area>{series}</chart:plot-area>"
    body = f"<office:chart><chart:chart>{plot}{data}</chart:chart></office:chart>"
    chart = f"<draw:object><office:document><office:body>{body}</office:body></office:document></draw:object>"
    assert text_of(p(frame(chart))).splitlines() == [
        *("| x | A | A (size) | A (label) |", "| --- | --- | --- | --- |"),
        *("| 1 | 2 | 30 |  |", "| 4 | 5 | 60 | Peak |"),
    ]


@pytest.mark.parametrize(("is_of_shares", "shown"), [("false", "R$1,200.5"), ("true", "1200.5")])
def test_a_charts_numbers_follow_their_format_and_are_not_rounded(is_of_shares, shown):
    styles = (
        '<number:currency-style style:name="real"><number:currency-symbol>R$</number:currency-symbol>'
        '<number:number number:decimal-places="0" number:min-integer-digits="1" number:grouping="true"/>'
        "</number:currency-style>"
        '<style:style style:name="y" style:family="chart" style:data-style-name="real">'
        f'<style:chart-properties chart:percentage="{is_of_shares}"/></style:style>'
    )
    series = '<chart:series chart:style-name="y" chart:values-cell-range-address="local-table.$B$2"/>'
    data = table(row(cell(), cell("Sales")), row(cell("May"), cell("1200.5", 'office:value="1200.5"')))
    chart = (
        f"<office:document><office:automatic-styles>{styles}</office:automatic-styles><office:body><office:chart>"
        f'<chart:chart><chart:plot-area chart:style-name="y">{series}</chart:plot-area>{data}</chart:chart>'
        "</office:chart></office:body></office:document>"
    )
    assert text_of(p(frame(f"<draw:object>{chart}</draw:object>"))).endswith(f"| May | {shown} |")


def test_embedded_files_become_attachments():
    rows = (row(cell(text, 'office:value-type="string"')) for text in "ab")
    sheet = members(open_document("spreadsheet", table(*rows, more='table:name="S"')))
    parts = {"Sheet/content.xml": sheet["content.xml"], "Book": workbook(["c"], ["d"]), "a.png": PICTURE}
    loaded = odt(p("See", shown("Sheet"), shown("Book", "object-ole")), parts)
    assert [name for name, _ in loaded.attachments] == ["Sheet.ods", "Book.xlsx"]
    assert [Loaded(*attachment).texts for attachment in loaded.attachments] == [["a: b"], ["c: d"]]
    assert loaded.omitted == {}


def test_an_object_that_shows_itself_is_read_once_and_one_that_is_gone_is_named():
    inner = members(open_document("text", p("Within", shown("../Inner"), shown(".."))))["content.xml"]
    loaded = odt(
        p("Out", shown("Inner"), shown("Gone"), shown("../linked.ods")), {"Inner/content.xml": inner}
    )
    assert loaded.texts == ["Out\n\nWithin"]
    [warning] = loaded.warnings
    assert ": Gone/content.xml. " in warning


def test_pictures_are_counted_and_a_file_of_them_is_not_empty():
    encoded = base64.b64encode(PICTURE).decode()
    data = f"<draw:image><office:binary-data>{encoded}</office:binary-data></draw:image>"
    large = frame(data, "<draw:title>A map</draw:title>", more='draw:width="9cm" draw:height="2in"')
    icon = frame('<draw:image draw:href="a.png"/>', more='draw:width="5mm" draw:height="5mm"')
    loaded = odt(p(large, icon), {"a.png": PICTURE + b"!"})
    assert (loaded.texts, loaded.omitted) == (["A map"], {"pictures": 1})
    with pytest.raises(Failed, match="no-text-layer"):
        odt(p(icon), {"a.png": PICTURE})
    with pytest.raises(Failed, match="no-text-layer"):
        odp('<draw:page draw:style-name="scan"/>', parts={"a.png": PICTURE})
    with pytest.raises(Skipped, match="empty"):
        odt(p())


def test_a_file_that_breaks_off_gives_what_it_has():
    parts = members(document(p("Kept.") + p(span("aside", "secret"), "cut")))
    whole = parts["content.xml"]
    loaded = Loaded("a.odt", package(parts | {"content.xml": whole.partition(b"cut")[0]}))
    assert loaded.texts == ["Kept."]
    assert "content.xml" in loaded.warnings[0]
    with pytest.raises(Failed, match="corrupt"):
        Loaded("a.odt", package(parts | {"content.xml": whole[:99]}))
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a.odt", package(parts | {"META-INF/manifest.xml": "<manifest:encryption-data/>"}))


def test_slides_keep_their_numbers_and_say_shared_text_once():
    page = '<draw:page draw:master-page-name="M" {}>{}</draw:page>'.format
    layers = '<draw:layer-set><draw:layer draw:name="off" draw:display="none"/></draw:layer-set>'
    prompt = box(p("Click to edit"), more='presentation:class="title"')
    draft = box(p("Draft 4"), more='draw:x="1cm" draw:y="1mm" draw:width="2cm" draw:height="1cm"')
    master = f'<style:master-page style:name="M">{draft}{prompt}</style:master-page>'
    first = [
        box(listed(item(p("Ship"), listed(item(p("Soon")))))),
        box(p("Road"), p("map"), more='presentation:class="title"'),
        box(p("secret"), more='draw:layer="off"'),
        box(p("2"), more='presentation:class="page-number"'),
        box(p("Add text"), more='presentation:placeholder="true"'),
        comment("Late?"),
    ]
    slides = (
        page('draw:style-name="skipped"', box(p("secret"))),
        page("", "".join(first)),
        page("", box(p("End"))),
    )
    loaded = odp(*slides, parts=masters(layers, master))
    assert loaded.texts == [
        "## Road map\n\n- Ship\n  - Soon\n\n> Comment by Legal: Late?\n\n> Page header: Draft 4",
        "End",
    ]
    assert loaded.metadata[1] == {"type": "odp", "date": "2024-03-15", "page": 3, "total_pages": 3}
    assert loaded.omitted == {"hidden": 2, "page-numbers": 1, "placeholders": 2}
    assert "".join(odp(*slides, parts=masters(layers, master), hidden_text=True).texts).count("secret") == 2


def test_shapes_are_read_from_the_top_on_layers_that_all_claim_to_be_hidden():
    def shape(text, place):
        return box(p(text), more=f'draw:layer="layout" draw:width="9cm" draw:height="1cm" {place}')

    names = ("layout", "background", "backgroundobjects", "controls")
    layers = "".join(f'<draw:layer draw:name="{name}" draw:display="none"/>' for name in names)
    shapes = [
        shape("Three", 'draw:transform="rotate (0.1) translate (1cm 9cm)"'),
        f"<draw:g>{shape('Two', 'draw:y=' + repr('2in'))}</draw:g>",
        shape("One", 'draw:y="-1mm"'),
    ]
    loaded = odp("".join(shapes), parts=masters(f"<draw:layer-set>{layers}</draw:layer-set>"))
    assert loaded.texts == ["One\n\nTwo\n\nThree"]


def test_a_paragraph_that_the_reader_drops_comes_back(monkeypatch):
    read = Reader._paragraph
    monkeypatch.setattr(
        Reader, "_paragraph", lambda self, each, *rest: [] if each.text == "Pay " else read(self, each, *rest)
    )
    body = (
        p("First.")
        + p("Pay ", span("x", "1"), span("aside", "secret"), "4 euros.")
        + p("Last.", span("aside", "secret"))
    )
    assert odt(body).texts == ["First.\n\nPay 14 euros.\n\nLast."]
    assert odp(box(p("One")), box(body)).texts == ["One", "First.\n\nPay 14 euros.\n\nLast."]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.integers(), st.booleans())
def test_every_word_and_number_is_found_again(seed, is_deck):
    chance, tokens = random.Random(seed), []

    def word():
        tokens.append(chance.choice([str(chance.randrange(10**6)), "".join(chance.choices("abcéßж", k=6))]))
        cut, name = chance.randrange(7), chance.choice(["circle", "slanted", "level", "x"])
        text = tokens[-1][:cut] + span(name, tokens[-1][cut:])
        after = chance.choice([" ", "<text:s/>", "<text:tab/>", "<text:line-break/>", "\u2011", " * "])
        return chance.choice([text, span("struck", tokens[-1]), text + span("aside", "secret")]) + after

    def line():
        return "".join(word() for _ in range(chance.randint(1, 4)))

    def block(depth):
        simple = [lambda: p(line()), lambda: h(line()), lambda: p(line(), note(line()), comment(line()))]
        nested = [
            lambda: listed(item(p(line()), block(depth - 1))),
            lambda: box(block(depth - 1), block(depth - 1)),
            lambda: table(row(cell(line()), f"<table:table-cell>{block(depth - 1)}</table:table-cell>")),
        ]
        return chance.choice(simple + nested * (depth > 0))()

    body = "".join(block(3) for _ in range(4))
    with pytest.MonkeyPatch.context() as patch:  # the check would mend what this is to find
        patch.setattr("loadstone._parsers.lost_text.lost_text", lambda *_: {})
        [text] = (odp(box(body)) if is_deck else odt(body)).texts
    found = words_of(re.sub(r"\[\^\d+\]|<br>|Comment by Legal", " ", text))
    assert sorted(found) == sorted(tokens)


def test_a_reading_guide_in_a_repeated_margin_is_not_put_back():
    ruby = "<text:ruby><text:ruby-base>Rd</text:ruby-base><text:ruby-text>road</text:ruby-text></text:ruby>"
    margins = "".join(f"<style:{place}>{p(ruby)}</style:{place}>" for place in ("header", "footer"))
    master = f"<office:master-styles><style:master-page>{margins}</style:master-page></office:master-styles>"
    parts = {"styles.xml": f"<office:document-styles>{master}</office:document-styles>"}
    assert text_of(p("Go."), parts) == "Go.\n\n> Page header: Rd"


def test_a_margin_that_the_reader_drops_comes_back(monkeypatch):
    monkeypatch.setattr("loadstone._parsers.office.odf.text._margins", lambda document: [])
    page = f"<style:master-page><style:header>{p('Policy 7')}</style:header></style:master-page>"
    parts = {
        "styles.xml": f"<office:styles><office:master-styles>{page}</office:master-styles></office:styles>"
    }
    assert text_of(p("Go."), parts) == "Go.\n\nPolicy 7"


def test_hidden_text_that_is_loaded_keeps_the_space_after_it():
    assert odt(p("Or ", span("aside", "700"), " 5 times"), hidden_text=True).texts == ["Or 700 5 times"]
