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


@pytest.mark.parametrize(("code", "shown"), [("0%", "12%"), ("[$R$-416] 0.00", "R$ 0.12")])
def test_numbers_follow_their_format(code, shown):
    assert drawn(by_category(["a"], code, Share=[0.12]))[1] == f"| a | {shown} |"


@pytest.mark.parametrize(("shows", "shown"), [("showVal", "25%"), ("showPercent", "0.25")])
def test_a_labels_format_counts_only_if_it_shows_the_value(shows, shown):
    labels = f'<dLbls><numFmt formatCode="0%" sourceLinked="0"/><{shows} val="1"/></dLbls>'
    assert table(series("S", words("a"), points(0.25), labels))[1] == f"| a | {shown} |"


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
    text = '<p><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r><fld><t>[VALUE]</t></fld></p>'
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
