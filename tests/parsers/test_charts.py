"""Charts and diagrams, which slides, documents and workbooks store alike."""

from datetime import date

import pptx
import pytest
from pptx.chart.data import BubbleChartData, CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from samples import members, package, saved, workbook

from loadstone._errors import Failed
from loadstone._parsers.file import File
from loadstone._parsers.office.drawingml import chart
from loadstone._parsers.office.drawingml.diagrams import diagram
from loadstone._parsers.office.parts import Package
from loadstone._parsers.office.writer import Writer


def read(parts, name="chart.xml", reader=chart):
    """The Markdown, less the tables' rules, and the file."""
    file = File("a", package(parts))
    lines = Writer(file).write(list(reader(Package(file, file.read()), name))).splitlines()
    return [line for line in lines if line and "---" not in line], file


def drawn(data, kind=XL_CHART_TYPE.COLUMN_CLUSTERED, change=lambda chart: None):
    deck = pptx.Presentation()
    made = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(kind, 0, 0, 9, 9, data).chart
    change(made)
    return read(members(saved(deck)), made.part.partname[1:])[0]


def by_category(categories, code="General", **series):
    data = CategoryChartData(number_format=code)
    data.categories = categories
    for name, values in series.items():
        data.add_series(name, values)
    return data


def points(*texts, tag="numCache", code="General"):
    stored = "".join(f'<pt idx="{n}"><v>{text}</v></pt>' for n, text in enumerate(texts) if text is not None)
    return f"<{tag}><formatCode>{code}</formatCode>{stored}</{tag}>"


def words(*texts):
    return points(*texts, tag="strLit")


def series(name, categories, values, more=""):
    return f"<ser><tx><v>{name}</v></tx><cat>{categories}</cat><val>{values}</val>{more}</ser>"


def space(plot, axes="", before=""):
    area = f"<plotArea><barChart>{plot}</barChart>{axes}</plotArea>"
    return f"<chartSpace>{before}<chart>{area}</chart></chartSpace>"


def table(*arguments, **more):
    return read({"chart.xml": space(*arguments, **more)})[0]


def link(kind, target):
    return f'<Relationships><Relationship Id="a" Type="x/{kind}" Target="{target}"/></Relationships>'


def test_titles_and_gaps():
    def name(chart):
        chart.chart_title.text_frame.text = "Sales"
        chart.value_axis.axis_title.text_frame.text = "Tonnes"

    data = by_category(["Q1", "Q2", "Q3"], North=(11, None, 33), South=(None, 2.5, None))
    assert drawn(data, change=name) == [
        *("Sales", "Value axis: Tonnes", "|  | North | South |"),
        *("| Q1 | 11 |  |", "| Q2 |  | 2.5 |", "| Q3 | 33 |  |"),
    ]


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("0%", 0.12, "12%"),
        ("0%", 0.1234, "12.34%"),
        ("[$R$-416] #,##0", 1195.29, "R$ 1,195.29"),
        ("0.00_);[Red](0.00)", -2.125, "(2.125)"),
        ("0.00", 2.5, "2.50"),
        ('#,##0,,"M"', 12_540_000, "12.54M"),
        ("0.0E+00", 12_540, "1.254E+04"),
        ('0 "m; 0.5 each"', 20.25, "20.25 m; 0.5 each"),
        ("# ?/?", 1.5, "1 1/2"),
        ("000-0000", 5551234, "555-1234"),
    ],
)
def test_numbers_follow_their_format_but_are_not_rounded(code, value, shown):
    assert drawn(by_category(["a"], code, Share=[value]))[1] == f"| a | {shown} |"


def labels(code="", shows="showVal"):
    own = f'<numFmt formatCode="{code}" sourceLinked="0"/>' if code else ""
    return f'<dLbls>{own}<{shows} val="1"/></dLbls>'


def value_axis(code, more=""):
    return f'<catAx><axId val="1"/></catAx><valAx><axId val="2"/><numFmt formatCode="{code}"/>{more}</valAx>'


@pytest.mark.parametrize(
    ("code", "of_series", "of_plot", "axes", "shown"),
    [
        ("0.0", labels(), "", "", "4.3"),
        ("0", labels("$0.00"), "", "", "$4.26"),
        ("General", "", labels("0.0"), "", "4.3"),
        ("0.0", '<dLbls><delete val="1"/></dLbls>', labels(), "", "4.256"),
        ("General", labels("0%", "showPercent"), "", "", "4.256"),
        ("General", "", "", value_axis("0%"), "425.6%"),
        ("General", "", '<grouping val="percentStacked"/>', value_axis("0%"), "4.256"),
        ("General", "", "", value_axis("d/m/yy"), "4.256"),
        ("General", labels("0.0\\M"), "", value_axis("0\\M", "<dispUnits/>"), "4.256"),
    ],
)
def test_only_a_label_that_shows_a_value_rounds_it(code, of_series, of_plot, axes, shown):
    plot = series("S", words("a"), points(4.256, code=code), of_series) + of_plot
    assert table(plot, axes) == ["|  | S |", f"| a | {shown} |"]


def test_dates():
    assert drawn(by_category([date(2024, 2, 1)], Sales=[5]))[1] == "| 2024-02-01 | 5 |"
    plot, axis = series("S", points(366), points(5)), '<dateAx><numFmt formatCode="d/m/yy"/></dateAx>'
    assert table(plot, axis, before='<date1904 val="1"/>')[1] == "| 1905-01-01 | 5 |"
    assert table(plot, '<catAx><numFmt formatCode="0 &quot;days&quot;"/></catAx>')[1] == "| 366 | 5 |"


def test_an_outer_category_is_named_in_each_of_its_rows():
    data = CategoryChartData()
    for year, halves in {"2023": ["H2"], "2024": ["H1", "H2"]}.items():
        outer = data.add_category(year)
        for half in halves:
            outer.add_sub_category(half)
    data.add_series("Sales", (1, 2, 3))
    assert drawn(data)[1:] == ["| 2023 | H2 | 1 |", "| 2024 | H1 | 2 |", "| 2024 | H2 | 3 |"]


def test_each_series_keeps_its_own_x_values():
    data = BubbleChartData()
    data.add_series("A").add_data_point(1, 2, 3)
    data.add_series("B").add_data_point(4, 5, 6)
    assert drawn(data, XL_CHART_TYPE.BUBBLE) == [
        *("| x | A | A (size) |", "| 1 | 2 | 3 |"),
        *("| x | B | B (size) |", "| 4 | 5 | 6 |"),
    ]


def test_a_series_has_its_own_categories_or_else_the_first_ones():
    plot = (
        series("A", words("a"), points(1)) + series("B", words("b"), points(2)) + series("C", "", points(3))
    )
    assert table(plot) == ["|  | A | C |", "| a | 1 | 3 |", "|  | B |", "| b | 2 |"]


def test_labels_boxes_and_filtered_series():
    text = '<p><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r><fld><t>[SERIES NAME]</t></fld></p>'
    label = f'<dLbls><dLbl><idx val="1"/><tx><rich>{text}</rich></tx></dLbl></dLbls>'
    filtered = (
        f"<extLst><ext><filteredBarSeries>{series('Old', '', points(7))}</filteredBarSeries></ext></extLst>"
    )
    lines, file = read(
        {
            "chart.xml": space(series("S", words("a", "b"), points(1, 2), label) + filtered),
            "_rels/chart.xml.rels": link("chartUserShapes", "shapes.xml"),
            "shapes.xml": "<userShapes><sp><txBody><p><r><t>Estimate</t></r></p></txBody></sp></userShapes>",
        }
    )
    assert lines == ["|  | S | S (label) |", "| a | 1 |  |", "| b | 2 | 10^6 |", "Estimate"]
    assert file.omitted["hidden"]


def test_a_labels_fields_are_filled_and_its_struck_text_is_set_apart():
    text = """<r><rPr strike="sngStrike"/><t>30</t></r><fld type="VALUE"><t>[VALUE]</t></fld>
        <r><t> in </t></r><fld id="k" type="CELLREF"><t>[CELLREF]</t></fld>"""
    cell = (
        f"<dlblFieldTable><dlblFTEntry><txfldGUID>k</txfldGUID>{words('May')}</dlblFTEntry></dlblFieldTable>"
    )
    label = f'<dLbls><dLbl><idx val="0"/><tx><rich><p>{text}</p></rich></tx>{cell}</dLbl></dLbls>'
    assert table(series("S", words("a"), points(14), label))[1:] == ["| a | 14 | ~~30~~ 14 in May |"]


def test_error_bars_and_an_axis_of_x_values():
    bars = f'<errBars><errDir val="y"/><plus>{points(0.5)}</plus><minus>{points(0.25)}</minus></errBars>'
    plot = f"<ser><xVal>{points(1)}</xVal><yVal>{points(2)}</yVal>{bars}</ser><axId val='x'/><axId val='y'/>"
    axes = "".join(f'<valAx><axId val="{n}"/><title><tx><v>{n}s</v></tx></title></valAx>' for n in "yx")
    assert table(plot, axes) == [
        *("Value axis: ys", "X axis: xs"),
        *("| x | Series 1 | Series 1 (y error +) | Series 1 (y error −) |", "| 1 | 2 | 0.5 | 0.25 |"),
    ]


@pytest.mark.parametrize(
    ("calculation", "state", "last"),
    [("1", "visible", "Series: S"), ("1", "hidden", "| 1 | 7 |"), ("0", "visible", "| 1 | 7 |")],
)
def test_a_librarys_copy_of_cells_gives_way_to_the_sheets_rows(calculation, state, last):
    sheets = f'<sheets><sheet name="My data" state="{state}"/></sheets>'
    lines, file = read(
        {
            "chart.xml": space(series("S", "", f"<numRef><f>'My data'!A1</f>{points(7)}</numRef>")),
            "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook>{sheets}<calcPr fullCalcOnLoad="{calculation}"/></workbook>',
        }
    )
    assert (lines[-1], file.omitted["repeated"]) == (last, "7" not in last)


def test_what_the_reader_of_a_chart_or_a_diagram_drops_is_put_back():
    known = "<title><tx><rich><p><r><t>Co\xadop_x000B_2024</t></r></p></rich></tx></title>"
    unknown = f"<new><p><r><t>Up 4 points</t></r></p>{points(77)}</new>"
    lines, _ = read({"chart.xml": f"<chartSpace><chart>{known}{unknown}</chart></chartSpace>"})
    assert lines == ["Coop", "2024", "77", "Up 4 points"]
    assert read({"data.xml": f"<dataModel>{unknown}</dataModel>"}, "data.xml", diagram)[0] == ["Up 4 points"]


def test_a_chart_of_office_2016():
    xml = """<chartSpace><chartData><data id="0">
        <strDim type="cat"><lvl><pt idx="0">Tea</pt><pt idx="1">Rum</pt></lvl>
        <lvl><pt idx="0">Drinks</pt><pt idx="1">Drinks</pt></lvl></strDim>
        <numDim type="size"><lvl formatCode="0%"><pt idx="1">0.5</pt></lvl></numDim></data></chartData>
        <chart><title><tx><txData><v>Mix</v></txData></tx></title><plotArea><plotAreaRegion>
        <series><tx><txData><f>A!$B$1</f><v>Share</v></txData></tx><dataId val="0"/></series><series/>
        </plotAreaRegion></plotArea></chart></chartSpace>"""
    lines, _ = read({"chart.xml": xml})
    assert lines == ["Mix", "|  |  | Share |", "| Drinks | Tea |  |", "| Drinks | Rum | 50% |"]


def test_a_chart_without_a_copy_of_its_values():
    def percent(sheet):
        sheet["B3"].number_format = "0%"

    book = workbook(["", "Share"], ["a", None], [date(2024, 2, 1), 0.5], change=percent)
    cells = {"tx": "$B$1", "cat": "$A$2:$A$3", "val": "$B$2:$B$3"}
    plot = "".join(f"<{tag}><numRef><f>'Plans'!{at}</f></numRef></{tag}>" for tag, at in cells.items())
    alone = {"chart.xml": space(f"<ser>{plot}</ser>")}
    for parts in (members(book), {"_rels/chart.xml.rels": link("package", "a.xlsx"), "a.xlsx": book}):
        lines, file = read(alone | parts)
        assert (lines, file.warnings) == (["|  | Share |", "| a |  |", "| 2024-02-01 | 50% |"], [])
    assert "values are missing" in read(alone)[1].warnings[0]


def test_a_vast_and_empty_table_is_refused():
    plot = "".join(series("S", "", f'<numLit><pt idx="{n}"><v>1</v></pt></numLit>') for n in range(500))
    with pytest.raises(Failed, match="too-large"):
        table(plot)


def test_a_diagram_is_its_outline_even_with_a_circle():
    texts = "".join(f'<pt modelId="{name}"><t><p><r><t>{name}</t></r></p></t></pt>' for name in "cbaz")
    links = "".join(
        f'<cxn srcId="{source}" destId="{target}" srcOrd="{order}"/>'
        for source, target, order in ("0c1", "0a0", "ab0", "ba0")
    )
    xml = f'<dataModel><ptLst>{texts}<pt modelId="0" type="doc"/></ptLst><cxnLst>{links}</cxnLst></dataModel>'
    assert read({"data.xml": xml}, "data.xml", diagram)[0] == ["- a", "  - b", "- c", "- z"]


def test_a_chart_that_is_shown_without_end_is_refused():
    file = File("a", package({"chart.xml": space("") + " " * 30_000_000}))
    parts = Package(file, file.read())
    with pytest.raises(Failed, match="too-large"):
        [chart(parts, "chart.xml") for _ in range(5)]
