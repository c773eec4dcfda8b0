"""The five formats of spreadsheet: what their cells show, what lies beside those, and the check."""

import random
import re
import struct
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from samples import PNG, Loaded, compound, members, open_document, package, workbook

from loadstone._errors import Failed, Skipped
from loadstone._parsers.file import File
from loadstone._parsers.office.sheets.sheet import Sheet
from loadstone._parsers.run import parse_file
from loadstone._parsers.tables import rows as table_rows

SAVED = members((Path(__file__).parent / "saved/stock.zip").read_bytes())
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SHEET = "xl/worksheets/sheet1.xml"
CODES = ["General", '"kr "#,##0.00', "0.0%", "0;[Red]0"]


def links(*pairs):
    listed = (f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for kind, to in pairs)
    return f"<Relationships>{''.join(listed)}</Relationships>"


def ooxml(ending, book, sheet, **parts):
    """No part has its usual name. `parts` are by the kind of link to them, from the workbook or its sheet."""
    own = {kind for kind in parts if kind in ("styles", "sharedStrings", "person")}
    return package(
        {
            "_rels/.rels": links(("officeDocument", f"xl/workbook2.{ending}")),
            f"xl/workbook2.{ending}": book,
            f"xl/_rels/workbook2.{ending}.rels": links(
                ("worksheet", "page"), *((kind, kind) for kind in own)
            ),
            "xl/page": sheet,
            "xl/_rels/page.rels": links(*((kind, kind) for kind in parts.keys() - own)),
            **{f"xl/{kind}": content for kind, content in parts.items()},
        }
    )


def xlsx(cells, after="", **parts):
    """A header, and a row whose second cell is given."""
    texts = ("<c t='str'><v>k</v></c><c t='str'><v>v</v></c>", f"<c t='str'><v>x</v></c>{cells}")
    sheet = f"<worksheet><sheetData><row>{'</row><row>'.join(texts)}</row></sheetData>{after}</worksheet>"
    book = '<workbook><sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>'
    return ooxml("xml", book, sheet, **parts)


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def bin_records(*pairs):
    def varying(number):
        return bytes([number] if number < 128 else [number & 127 | 128, number >> 7])

    return b"".join(varying(kind) + varying(len(body)) + body for kind, body in pairs)


def xlsb(rows, more=(), strings=(), **parts):
    """A cell is a text, a number with the index of its code, or a record's kind with its value."""
    strings, cells = list(strings), []
    for top, row in enumerate(rows):
        cells.append((0, struct.pack("<I13x", top)))
        for left, cell in enumerate(row):
            if isinstance(cell, str):
                cells.append((7, struct.pack("<I4xI", left, len(strings))))
                strings.append(b"\0" + wide(cell))
            elif isinstance(cell[1], bytes):
                cells.append((cell[0], struct.pack("<I4x", left) + cell[1]))
            else:
                cells.append((5, struct.pack("<IId", left, cell[1], cell[0])))
    styles = [(44, struct.pack("<H", 200 + at) + wide(code)) for at, code in enumerate(CODES)]
    styles += [(43, struct.pack("<4xHH13x", 400, shift) + wide("Arial")) for shift in (0, 1)]
    styles += [(617, b""), *((47, struct.pack("<2xH12x", 200 + at)) for at in range(len(CODES)))]
    return ooxml(
        "bin",
        bin_records((156, bytes(8) + wide("worksheet") + wide("S"))),
        bin_records(*cells, *more, (130, b"")),
        styles=bin_records(*styles),
        sharedStrings=bin_records(*((19, each) for each in strings)),
        **parts,
    )


def biff(*pairs):
    return b"".join(struct.pack("<HH", kind, len(body)) + body for kind, body in pairs)


def xls(rows, more=(), version=0x600, head=(), storages=None):
    """Cells are as for `xlsb`. Each string is cut in two, as at the end of a record."""

    def text(words, size="H"):
        if version < 0x600:
            return struct.pack(size, len(words)) + words.encode("cp1251")
        return struct.pack(f"<{size}B", len(words), 1) + words.encode("utf-16-le")

    strings, cells = [], []
    for top, row in enumerate(rows):
        for left, cell in enumerate(row):
            if isinstance(cell, str) and version < 0x600:
                cells.append((0x204, struct.pack("<3H", top, left, 0) + text(cell)))
            elif isinstance(cell, str):
                cells.append((0xFD, struct.pack("<3HI", top, left, 0, len(strings) // 2)))
                strings += [(0x3C, text(cell)[:5]), (0x3C, b"\1" + text(cell)[5:] if cell[1:] else b"")]
            else:
                cells.append((0x203, struct.pack("<3Hd", top, left, cell[1], cell[0])))
    size = "H" if version == 0x600 else "B"
    book = [(0x809, struct.pack("<HH", version, 5)), (0x42, struct.pack("<H", 1251)), *head]
    book += [(0x41E, struct.pack("<H", 200 + at) + text(code, size)) for at, code in enumerate(CODES)]
    book += [(0xE0, struct.pack("<2xH16x", 200 + at)) for at in range(len(CODES))]
    start = biff(*book, (0xFC, bytes(8)), *strings)
    name = bytes(2) + text("S", "B")
    start += biff((0x85, struct.pack("<I", len(start) + len(name) + 12) + name), (0x0A, b""))
    stream = start + biff((0x809, struct.pack("<HH", version, 0x10)), *cells, *more, (0x0A, b""))
    return compound({"Workbook": stream, **(storages or {})})


def ods(rows, styles=""):
    def cell(value):
        if isinstance(value, str) and value.startswith("<"):
            return value
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind = "percentage" if value[1] == 2 else "float"
        return f'<table:table-cell office:value-type="{kind}" office:value="{value[0]}"/>'

    table = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return open_document("spreadsheet", f'<table:table table:name="S">{table}</table:table>', styles)


def by_openpyxl(rows):
    def change(sheet):
        for top, row in enumerate(rows, 1):
            for left, cell in enumerate(row, 1):
                if not isinstance(cell, str):
                    sheet.cell(top, left, cell[0]).number_format = CODES[cell[1]]

    return workbook(
        *([cell if isinstance(cell, str) else None for cell in row] for row in rows), change=change
    )


WRITERS = {"xlsx": by_openpyxl, "xlsm": by_openpyxl, "xlsb": xlsb, "xls": xls, "ods": ods}


@pytest.mark.parametrize("name", SAVED)
def test_a_workbook_that_libreoffice_saved(name):
    loaded = Loaded(name, SAVED[name])
    assert [text.partition("\nvalue: ")[2] for text in loaded.texts[:15]] == [
        *[
            "R$ 1,234.50",
            "7.5%",
            "01234",
            "(1,500)",
            "-18",
            "1 1/2",
            "1.23E+04",
            "1,235k",
            "2024-03-01",
            "26:05",
        ],
        *["#DIV/0!", "10^6", "50 µg", "~~30~~ 14", "Terms (https://example.org/terms)"],
    ]
    assert loaded.texts[15:-1] == [
        "> Page header: Policy HX-55019",
        "shop: North\nitem: Tea\nComment by a reviewer: Only until March\ncount: 4",
        "shop: North\nitem: Milk\ncount: 6",
        "room: Attic\nuse: Storage",
    ]
    assert {"Prices exclude delivery", "Stock by item"} <= set(loaded.texts[-1].split("\n"))
    assert name.endswith("xls") or loaded.texts[-1].endswith("| 1 | 4 |\n| 2 | 6 |")
    assert loaded.metadata[-1] == {"type": name.partition(".")[2], "sheet": "Stock"}
    assert (loaded.omitted["repeated"], loaded.warnings) == (3, [])


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.integers(), st.sampled_from(list(WRITERS)))
def test_every_word_and_number_is_found_again(seed, kind):
    chance, words, numbers = random.Random(seed), set(), set()

    def cell():
        if chance.random() < 0.6:
            words.add(word := "".join(chance.choices("abcéßж", k=chance.randint(1, 7))))
            return word
        numbers.add(number := chance.randint(-(10**6), 10**6))
        code = chance.randrange(len(CODES))
        return number / 100 if code == 2 else float(number), code

    rows = [[cell() for _ in range(chance.choice([0, 1, 2, 2, 4, 4]))] for _ in range(chance.randint(0, 12))]
    loaded = Loaded(f"a.{kind}", WRITERS[kind]([*rows, ["end"]]))
    titles = [metadata.get(key, "") for metadata in loaded.metadata for key in ("title", "description")]
    text = "\n".join(loaded.texts + titles)
    assert len(words - set(re.findall(r"\w+", text))) <= loaded.omitted.get("empty-fields", 0)
    found = re.findall(r"(-?)(?:kr )?(\d+(?:,\d{3})*(?:\.\d+)?)", text)
    assert numbers <= {float(sign + digits.replace(",", "")) for sign, digits in found}
    assert loaded.warnings == []


@pytest.mark.parametrize("kind", WRITERS)
def test_cells_that_the_reader_drops_or_cuts_come_back_in_place(kind, monkeypatch):
    put, spoilt = Sheet.put, {"green tea": "green", 7.0: "", "milk": ""}
    monkeypatch.setattr(
        Sheet,
        "put",
        lambda self, row, at, value, *style: put(self, row, at, spoilt.pop(value, value), *style),
    )
    rows = [["item", "price"], ["green tea", (7.0, 0)], ["milk", (2.0, 0)]]
    assert Loaded(f"a.{kind}", WRITERS[kind](rows)).texts == [
        "item: green tea\nprice: 7",
        "item: milk\nprice: 2",
    ]
    assert not spoilt


def test_a_row_that_is_not_written_comes_back_but_no_hidden_one(monkeypatch):
    def change(sheet):
        sheet.row_dimensions[4].hidden = True

    text = table_rows._RowWriter.text
    monkeypatch.setattr(table_rows._RowWriter, "text", lambda self, row: text(self, row) * ("nut" not in row))
    data = workbook(["item", "price"], ["bolt", 5], ["nut", 5], ["secret", 9], change=change)
    assert Loaded("a.xlsx", data).texts == ["item: bolt\nprice: 5", "nut, 5"]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<c t='inlineStr'><is><t>a_x000D_\nb _x005F_x0041_</t></is></c>", "a\nb _x0041_"),
        ("<c t='inlineStr'><is><t>R&D\x0bunit&#11;2</t></is></c>", "R&D unit 2"),
        ("<c t='d'><v>2024-03-01T00:00:00Z</v></c>", "2024-03-01"),
        ("<c><v>soon</v></c>", "soon"),
        ("<y:c t='e'><y:f>1/0</y:f><y:v>#N/A</y:v></y:c>", "#N/A"),
    ],
)
def test_cells_as_exporters_write_them(cell, text):
    loaded = Loaded("a.xlsx", xlsx(cell))
    assert (loaded.texts, loaded.warnings) == ([f"k: x\nv: {text}"], [])


def test_formats_hold_in_prefixed_xml():
    parts = members(by_openpyxl([["k", "v"], ["x", (0.075, 2)]]))
    parts[SHEET] = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", parts[SHEET]).replace(b"xmlns=", b"xmlns:x=")
    assert Loaded("a.xlsx", package(parts)).texts == ["k: x\nv: 7.5%"]


def test_a_reading_guide_is_counted():
    strings = "<sst><si><t>大阪</t><rPh><t>おおさか</t></rPh></si></sst>"
    loaded = Loaded("a.xlsx", xlsx("<c r='B2' t='s'><v>0</v></c>".replace("'", '"'), sharedStrings=strings))
    assert (loaded.texts, loaded.omitted) == (["k: x\nv: 大阪"], {"reading-guides": 4})


def test_a_thread_replaces_its_note():
    said = '<threadedComment ref="B2" personId="1"><text>{}</text></threadedComment>'.format
    data = xlsx(
        "<c><v>4</v></c>",
        comments='<c><commentList><comment ref="B2"><text><t>Copy</t></text></comment></commentList></c>',
        threadedComment=f"<all>{said('Net?')}{said('Yes')}</all>",
        person='<all><person id="1" displayName="Sales"/></all>',
    )
    assert Loaded("a.xlsx", data).texts == ["k: x\nv: 4\nComment by Sales: Net?\nComment by Sales: Yes"]


def test_comments_on_a_header_an_empty_cell_and_a_hidden_one():
    def change(sheet):
        for place, text in {"B1": "Buyer:\nNet", "B3": "Ask", "C2": "secret", "A9": "Alone"}.items():
            sheet[place].comment = Comment(text, "Buyer")
        sheet.column_dimensions["C"].hidden = True

    loaded = Loaded("a.xlsx", workbook(["item", "price"], ["tea", 4], ["milk"], change=change))
    assert loaded.texts[1:] == [
        "item: milk\nB3: Comment by Buyer: Ask",
        "B1: price\nComment by Buyer: Net\n\nA9: Comment by Buyer: Alone",
    ]
    assert loaded.omitted == {"hidden": 4}


def test_shapes_controls_pictures_and_files():
    shape = '<sp><nvSpPr><cNvPr hidden="{}"/></nvSpPr><txBody><p><r><t>{}</t></r></p></txBody></sp>'.format
    picture = '<pic><blipFill><blip r:embed="image"/></blipFill><spPr><xfrm><ext cx="3000000" cy="3000000"/>'
    box = (
        '<shape><textbox><div>Paid<br></div></textbox><ClientData ObjectType="Checkbox">'
        "<Anchor>1, 0, 0, 18, 2, 0, 2, 1</Anchor><Checked>1</Checked></ClientData></shape>"
    )
    drawing = (
        f"<d><a><grpSp>{shape(0, '*Net*')}{shape(1, 'secret')}</grpSp>{picture}</xfrm></spPr></pic></a></d>"
    )
    parts = members(xlsx("", drawing=drawing, vmlDrawing=f"<xml>{box}</xml>", package=workbook(["inner"])))
    parts |= {"xl/_rels/drawing.rels": links(("image", "a.png")), "xl/a.png": PNG + bytes(200)}
    loaded = Loaded("a.xlsx", package(parts))
    assert loaded.texts == ["k: x\nv: ☒ Paid", "\\*Net\\*"]
    assert loaded.omitted == {"hidden": 1, "pictures": 1}
    assert [name for name, _ in loaded.attachments] == ["package.xlsx"]


def test_a_chart_sheet_gives_its_title_and_no_hidden_cell():
    def change(sheet):
        chart = BarChart()
        chart.title = "Sales"
        chart.add_data(Reference(sheet, 2, 1, 2, 2), titles_from_data=True)
        sheet.column_dimensions["B"].hidden = True
        sheet.parent.create_chartsheet("Plot").add_chart(chart)

    loaded = Loaded("a.xlsx", workbook(["item", "secret"], ["tea", 4], change=change))
    assert (loaded.texts, loaded.metadata[1]["sheet"], loaded.warnings) == (
        ["item: tea", "Sales"],
        "Plot",
        [],
    )


def test_page_margins_lose_their_codes():
    codes = '&amp;L&amp;"Arial,Bold"&amp;12 R&amp;&amp;D m&amp;X2&amp;CPage &amp;P of &amp;N&amp;R&amp;A'
    margins = f"<headerFooter><oddFooter>{codes}</oddFooter><evenHeader>secret</evenHeader></headerFooter>"
    loaded = Loaded("a.xlsx", xlsx("<c><v>4</v></c>", margins))
    assert (loaded.texts[1], loaded.omitted) == ("> Page footer: R&D m^2", {"hidden": 1, "page-numbers": 2})


def test_a_cell_that_its_format_hides_is_hidden():
    def change(sheet):
        sheet["B2"].number_format = ";;;"

    data = workbook(["item", "cost"], ["tea", 42], ["milk", 7], change=change)
    assert (Loaded("a.xlsx", data).texts[0], Loaded("a.xlsx", data).omitted) == ("item: tea", {"hidden": 1})
    assert Loaded("a.xlsx", data, hidden_text=True).texts[0] == "item: tea\ncost: 42"


def test_xlsb_records():
    rich = b"\3" + wide("106") + struct.pack("<IHH", 1, 2, 1) + wide("mega")
    rows = [
        ["shop", "a", "b", "c"],
        ["North", (1234.5, 1), (2, struct.pack("<i", -150 << 2 | 3)), (7, bytes(4))],
        [(1, b""), (11, b"\7"), (4, b"\1"), (8, wide("sum"))],
    ]
    more = [(176, struct.pack("<4I", 1, 2, 0, 0)), (479, bytes(2) + wide("&CDraft") + b"\xff" * 20)]
    notes = bin_records(
        (632, wide("Sales")), (635, struct.pack("<5I", 0, 1, 1, 1, 1)), (637, b"\0" + wide("Net"))
    )
    loaded = Loaded("a.xlsb", xlsb(rows, more, [rich], comments=notes))
    assert loaded.texts == [
        "shop: North\na: kr 1,234.50\nComment by Sales: Net\nb: -1.5\nc: 10^6",
        "shop: North\na: #DIV/0!\nb: TRUE\nc: sum",
        "> Page header: Draft",
    ]
    assert loaded.omitted == {"reading-guides": 1}


def test_xls_records_and_a_chart_whose_records_look_like_cells():
    formula = struct.pack("<3H", 1, 3, 0) + bytes(6) + b"\xff\xff"
    chart = [
        (0x809, b"\0\6\x20\0"),
        (0x100D, b"\0\0\4\0Cups"),
        (0x203, struct.pack("<3Hd", 1, 1, 0, 99)),
        (10, b""),
    ]
    more = [(0xBD, struct.pack("<HHHiHiH", 1, 1, 2, 25 << 2 | 3, 0, 7 << 2 | 2, 2)), (6, formula)]
    more += [(0x207, b"\3\0\0sum"), (0x205, struct.pack("<3H2B", 1, 4, 0, 42, 1)), *chart]
    loaded = Loaded("a.xls", xls([["k", "a", "b", "c", "d"], ["x"]], more))
    assert loaded.texts == ["k: x\na: 25.0%\nb: 7\nc: sum\nd: #N/A", "Cups"]


def test_xls_tick_box_and_embedded_file():
    anchor = struct.pack("<HHI9H", 0, 0xF010, 18, 0, 1, 0, 1, 0, 2, 0, 2, 0)
    shape = struct.pack("<HHI", 15, 0xF004, 34) + anchor + struct.pack("<HHI", 0, 0xF011, 0)
    more = [(0xEC, shape), (0x5D, struct.pack("<4H14x2HH6x", 0x15, 18, 0x0B, 1, 0x12, 8, 1))]
    more += [(0x1B6, struct.pack("<10xHH4x", 4, 0)), (0x3C, b"\0Paid")]
    more += [(0x5D, struct.pack("<4H14x3HI", 0x15, 18, 8, 2, 9, 6, 0, 0xAB))]
    storages = {"MBD000000AB": {"CONTENTS": b"%PDF-1.4\n"}}
    loaded = Loaded("a.xls", xls([["k", "v"], ["x"]], more, storages=storages))
    assert (loaded.texts, loaded.attachments) == (["k: x\nv: ☒ Paid"], [("MBD000000AB.pdf", b"%PDF-1.4\n")])


def test_xls_of_excel_95_and_one_with_a_password():
    assert Loaded("a.xls", xls([["имя", "n"], ["чай", (5.0, 1)]], version=0x500)).texts == [
        "имя: чай\nn: kr 5.00"
    ]
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a.xls", xls([["a"]], head=[(0x2F, bytes(6))]))


def test_a_damaged_sheet_gives_what_it_can_with_a_warning():
    rows = [["item", "price"], ["tea", (4.0, 0)], ["milk", (6.0, 0)]]
    files = {"a.xls": xls(rows[:2], [(0x203, b"\0")])}
    for name, part, cut in (
        ("xlsx", SHEET, b'<row r="3"'),
        ("xlsb", "xl/page", b"\0\x11\2"),
        ("ods", "content.xml", b"milk"),
    ):
        parts = members(WRITERS[name](rows))
        files[f"a.{name}"] = package(parts | {part: parts[part].partition(cut)[0]})
    for loaded in (Loaded(*file) for file in files.items()):
        assert loaded.texts == ["item: tea\nprice: 4"]
        assert ["damaged" in warning for warning in loaded.warnings] == [True]


def test_ods_repeats_and_an_error_with_a_value():
    twice = '<table:table-cell table:number-columns-repeated="2" office:value-type="float" office:value="3"/>'
    error = (
        '<table:table-cell table:formula="=1/0" office:value-type="float" office:value="0"><text:p>#DIV/0!'
    )
    data = ods([["k", "a", "b", "c"], ["x", twice, f"{error}</text:p></table:table-cell>"]])
    assert Loaded("a.ods", data).texts == ["k: x\na: 3\nb: 3\nc: #DIV/0!"]


def test_a_small_file_that_stands_for_a_vast_one_is_refused():
    parts = members(
        ods([['<table:table-cell table:number-columns-repeated="999"><text:p>a</text:p></table:table-cell>']])
    )
    repeated = b'<table:table-row table:number-rows-repeated="999999">'
    parts["content.xml"] = parts["content.xml"].replace(b"<table:table-row>", repeated)
    with pytest.raises(Failed, match="too-large"):
        Loaded("a.ods", package(parts))


def test_a_number_that_its_format_masks_is_hidden():
    def change(sheet):
        sheet["B2"].number_format = sheet["B3"].number_format = '[<5]"<5";0'

    data = workbook(["town", "cases"], ["Kiel", 3], ["Bonn", 12], change=change)
    loaded = Loaded("a.xlsx", data)
    assert (loaded.texts, loaded.omitted) == (
        ["town: Kiel\ncases: <5", "town: Bonn\ncases: 12"],
        {"hidden": 2},
    )
    assert Loaded("a.xlsx", data, hidden_text=True).texts[2] == "B2: 3"


@pytest.mark.parametrize(("result", "texts"), [(0, ["a: 4"]), (8, ["a: 4\nb: 0\nc: 8"])])
def test_zeros_that_stand_in_for_all_results_are_no_numbers(result, texts):
    parts = members(workbook(["a", "b", "c"], [4, "=A2-4", "=A2*2"]))
    for value in (0, result):
        parts[SHEET] = re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % value, parts[SHEET], count=1)
    loaded = Loaded("a.xlsx", package(parts))
    assert (loaded.texts, len(loaded.warnings)) == (texts, not result)


def test_a_link_by_formula_and_a_validation_s_prompt():
    cell = '<c t="str"><f>HYPERLINK("https://example.org/a","Terms")</f><v>Terms</v></c>'
    loaded = Loaded("a.xlsx", xlsx(cell, '<dataValidations><each prompt="Per kilo"/></dataValidations>'))
    assert (loaded.texts, loaded.omitted) == (["k: x\nv: Terms (https://example.org/a)"], {"placeholders": 2})


@pytest.mark.parametrize("kind", WRITERS)
def test_a_number_that_the_reader_changes_is_put_right(kind, monkeypatch):
    put, spoilt = Sheet.put, {-18.0: 18.0, 0.075: 0.75}
    monkeypatch.setattr(
        Sheet,
        "put",
        lambda self, row, at, value, *style: put(self, row, at, spoilt.pop(value, value), *style),
    )
    rows = [["item", "low", "rate"], ["ice", (-18.0, 0), (0.075, 2)]]
    assert Loaded(f"a.{kind}", WRITERS[kind](rows)).texts == ["item: ice\nlow: -18\nrate: 0.075"]
    assert not spoilt


@pytest.mark.parametrize(
    ("code", "text"), [("#,##0,", "1,235"), ('0"%"', "1234567%"), ("0\\.00", "12345.67")]
)
def test_a_format_may_scale_its_number(code, text):
    def change(sheet):
        sheet["B2"].number_format = code

    assert Loaded("a.xlsx", workbook(["k", "v"], ["x", 1234567], change=change)).texts == [f"k: x\nv: {text}"]


@pytest.mark.parametrize(("side", "problem"), [(3_000_000, Failed), (300_000, Skipped)])
def test_a_sheet_of_one_picture_is_empty_unless_that_could_hold_text(side, problem):
    size = f'<spPr><xfrm><ext cx="{side}" cy="{side}"/></xfrm></spPr>'
    parts = members(xlsx("", drawing=f'<d><pic><blipFill><blip r:embed="image"/></blipFill>{size}</pic></d>'))
    parts |= {"xl/_rels/drawing.rels": links(("image", "a.png")), "xl/a.png": PNG + bytes(200)}
    with pytest.raises(problem, match="only pictures" if problem is Failed else "no text"):
        Loaded("a.xlsx", package(parts | {"xl/page": "<worksheet/>"}))


def test_a_hidden_sheet_is_counted_where_it_would_have_stood():
    def change(sheet):
        for name in ("secret", "last"):
            sheet.parent.create_sheet(name)["A1"] = name
        sheet.parent["secret"].sheet_state = "hidden"

    file = File("a.xlsx", workbook(["item", "price"], ["tea", 4], ["milk", 6], change=change), omissions=[])
    assert [part.text for part in parse_file(file)][2:] == ["last"]
    assert file.omissions == [("hidden", "secret", 2, 0)]


def test_ods_takes_an_unnamed_currency_and_a_truth_from_the_cell_s_text():
    styles = (
        '<number:currency-style style:name="N"><number:currency-symbol/>'
        '<number:number number:decimal-places="2"/></number:currency-style>'
        '<style:style style:name="c" style:family="table-cell" style:data-style-name="N"/>'
    )
    cell = '<table:table-cell office:value="1" {}><text:p>{}</text:p></table:table-cell>'.format
    price = cell('table:style-name="c" office:value-type="currency"', "£1.00")
    truth = cell('table:formula="of:=TRUE()" office:value-type="float"', "TRUE")
    data = ods([["k", "a", "b"], ["x", price, truth]], styles)
    assert Loaded("a.ods", data).texts == ["k: x\na: £1.00\nb: TRUE"]


def test_a_row_with_no_number_lies_where_its_cells_say():
    rows = '</row><row hidden="1"><c r="A5"><v>7731</v></c></row><row><c r="A6"><v>8</v></c>'
    loaded = Loaded("a.xlsx", xlsx(f"<c><v>4</v></c>{rows}"))
    assert (loaded.texts, loaded.omitted) == (["k: x\nv: 4", "k: 8"], {"hidden": 1})
