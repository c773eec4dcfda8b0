from datetime import date, datetime, time, timedelta

import pytest
from samples import Loaded, open_document, workbook

from loadstone._errors import Skipped


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        ("01234", None, "01234"),
        (12.0, None, "12"),
        (0.1 + 0.2, None, "0.3"),
        (4_000_000_000_123_456, None, "4000000000123456"),
        (False, None, "FALSE"),
        ("#DIV/0!", None, "#DIV/0!"),
        (date(2024, 3, 1), "dd/mm/yyyy", "2024-03-01"),
        (datetime(2024, 3, 1, 9, 30), None, "2024-03-01T09:30:00"),
        (time(9, 30), None, "09:30:00"),
        (timedelta(hours=26, minutes=5), None, "26:05:00"),
        (1234, "00000", "01234"),
        (0.075, "0.0%", "7.5%"),
        (7, '0"%"', "7%"),
        (9.99, '#,##0.00\\ "€"', "9.99 €"),
        (-5, "[$$-409]#,##0.00", "-$5.00"),
        (5, "[$CHF-807] #,##0.00", "CHF 5.00"),
        (5, "[$-409]0.00", "5.00"),
    ],
)
def test_values_read_as_typed(value, number_format, text):
    def change(sheet):
        sheet["B2"].number_format = number_format or sheet["B2"].number_format

    assert Loaded("a.xlsx", workbook(["k", "v"], ["x", value], change=change)).texts == [f"k: x\nv: {text}"]


def test_a_title_margins_and_empty_rows_change_no_row():
    loaded = Loaded(
        "a.xlsx", workbook([], [None, "Prices"], [], [None, "a", "b"], [None, "x", 1], [], [None, "y", 2])
    )
    assert loaded.texts == ["a: x\nb: 1", "a: y\nb: 2"]
    assert loaded.metadata[1] == {"type": "xlsx", "sheet": "Plans", "title": "Prices", "row": 2}


@pytest.mark.parametrize("odd", ["n/a", "TBD", None])
def test_a_row_without_numbers_after_a_gap_is_no_header(odd):
    loaded = Loaded("a.xlsx", workbook(["a", "b"], ["x", 1], [], ["y", odd], ["z", 3]))
    assert [text[:4] for text in loaded.texts] == ["a: x", "a: y", "a: z"]


def test_every_sheet_is_read_and_counts_its_own_rows():
    def change(sheet):
        sheet.parent.create_sheet("Blank")
        sheet.parent.create_sheet("Note").append(["Ask first."])
        sheet.parent.copy_worksheet(sheet).title = "Old"

    loaded = Loaded("a.xlsm", workbook(["a"], ["x"], change=change))
    assert loaded.texts == ["a: x", "Ask first.", "a: x"]
    assert loaded.metadata[2] == {"type": "xlsm", "sheet": "Old", "row": 1}


def test_tables_below_and_beside_each_other_keep_their_own_headers():
    rows = [
        ["a", "b"],
        [1, 2],
        [3, 4, None, "c", "d"],
        [5, 6, None, 7, 8],
        [],
        ["Next"],
        ["e", "f"],
        ["x", 9],
    ]
    loaded = Loaded("a.xlsx", workbook(*rows))
    assert loaded.texts == ["a: 1\nb: 2", "a: 3\nb: 4", "a: 5\nb: 6", "c: 7\nd: 8", "e: x\nf: 9"]
    assert loaded.metadata[-1]["title"] == "Next"


def test_merged_cells_hold_for_all_that_they_span():
    def change(sheet):
        for cells in ("A1:A2", "B1:C1", "A3:A4"):
            sheet.merge_cells(cells)

    data = workbook(["shop", "Sales"], [None, "in", "out"], ["A", 1, 2], [None, 3, 4], change=change)
    assert Loaded("a.xlsx", data).texts == [
        "shop: A\nSales in: 1\nSales out: 2",
        "shop: A\nSales in: 3\nSales out: 4",
    ]


def test_a_formula_that_was_never_calculated_warns():
    assert "formulas" in Loaded("a.xlsx", workbook(["a", "b"], [1, "=A2*2"])).warnings[0]


def test_a_blank_workbook_is_empty():
    with pytest.raises(Skipped, match="empty"):
        Loaded("a.xlsx", workbook())


def test_ods():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    day = '<table:table-cell office:value-type="date" office:date-value="2024-03-01"/>'
    rows = [cell.format("id") + cell.format("day"), cell.format("007") + day]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    loaded = Loaded(
        "a.ods", open_document("spreadsheet", f'<table:table table:name="S">{table}</table:table>')
    )
    assert loaded.texts == ["id: 007\nday: 2024-03-01"]
    assert loaded.metadata == [{"type": "ods", "sheet": "S", "row": 1}]
