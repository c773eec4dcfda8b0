"""Which rows name columns, where a second table begins, and what is no table at all."""

from datetime import date

import pytest
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table
from samples import Loaded, workbook

STAFF = [["Name", "Role"], ["Ann", "Cook"], ["Bob", "Driver"]]
ROOMS = [["Room", "Use"], ["Attic", "Storage"], ["Cellar", "Wine"]]
PRICES = [["Item", "Price"], ["Tea", 4], ["Milk", 6]]


def sheet_of(rows, bold="", shaded="", tables="", filtered=None, merged="", **options):
    def change(sheet):
        for cell in (cell for cells in bold.split() for row in sheet[cells] for cell in row):
            cell.font = Font(bold=True)
        for cell in (cell for cells in shaded.split() for row in sheet[cells] for cell in row):
            cell.fill = PatternFill("solid", fgColor="DDDDDD")
        for index, cells in enumerate(tables.split()):
            sheet.add_table(Table(displayName=f"Table{index}", ref=cells))
        for cells in merged.split():
            sheet.merge_cells(cells)
        sheet.auto_filter.ref = filtered

    loaded = Loaded("a.xlsx", workbook(*rows, change=change), **options)
    assert loaded.warnings == []
    return loaded


def csv_of(rows):
    return Loaded("a.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))


def records(header, *rows):
    return ["\n".join(f"{name}: {cell}" for name, cell in zip(header, row, strict=True)) for row in rows]


def pairs(rows):
    return "\n".join(f"{label.rstrip(':')}: {value}" for label, value in rows)


@pytest.mark.parametrize("load", [sheet_of, csv_of])
@pytest.mark.parametrize(
    "rows",
    [
        [["Site", "Bridge"], ["Crew", "Works office"], ["From", date(2024, 5, 6)], ["Sum", 4000]],
        [["Project", "Bridge"], ["Owner", "Works office"], ["Status", "Open"]],
        [["Farbe:", "rot"], ["Form:", "rund"]],
        [["Rechnung", 1042], ["Kunde", "Werft Nord"]],
        [["Project", "Bridge"], ["Budget", 4000]],
        [["Lieferant", "Werft Nord"], ["Post", "a@example.org"], ["Ruf", 5551234]],
    ],
    ids=["kinds", "fields", "colons", "first", "short", "phrase"],
)
def test_labels_and_values_give_no_false_pairs(rows, load):
    assert load(rows).texts == [pairs(rows)]


def test_labels_that_are_bold_or_side_by_side():
    assert sheet_of([["Cover"], [], *ROOMS[1:]], bold="A1:A4").texts == [f"Cover\n{pairs(ROOMS[1:])}"]
    rows = [["From:", "Oslo", None, "To:", "Rome"], ["Seats:", 2, None, "Class:", "First"]]
    assert sheet_of(rows).texts == ["From: Oslo\nTo: Rome\nSeats: 2\nClass: First"]


def test_labels_are_columns_to_the_options():
    loaded = sheet_of(
        [["Site:", "Bridge"], ["Crew:", "Works"], ["Sum:", 40]], content_column="crew", metadata_column="sum"
    )
    assert (loaded.texts, loaded.metadata[0]["sum"], loaded.omitted) == (
        ["Crew: Works"],
        "40",
        {"not-selected": 2},
    )


@pytest.mark.parametrize("load", [sheet_of, csv_of])
@pytest.mark.parametrize(
    "rows",
    [
        STAFF,
        PRICES,
        [["Setting", "Value"], ["host", "local"], ["port", 80], ["since", date(2024, 5, 6)]],
        [["Ware", "Preis"], ["Tee", 4], ["Milch", 6], ["Brot", 3], ["Wasser", "gratis"]],
        [["Teil", "Nummer"], ["Rad", "X12"], ["Achse", 77], ["Nabe", "Y9"]],
        [["Pupil", "Mark"], ["Ann", 71], ["Bob", "absent"], ["Cy", 64]],
        [["Task", "Due"], ["Write", date(2024, 5, 6)], ["Check", "soon"], ["Ship", date(2024, 6, 1)]],
        [["English", "German"], ["Name", "Name"], ["City", "Stadt"], ["Date", "Datum"]],
        [["Region", "2024-01"], ["North", 12], ["South", 14]],
        [["Key", "Val"], ["host", "local"], ["port", 80]],
    ],
)
def test_a_table_of_two_columns_keeps_its_header(rows, load):
    assert load(rows).texts == records(*rows)


def test_a_csv_file_s_header_takes_more_to_doubt():
    rows = [["Schiff", "Aurora"], ["Länge", 120], ["Breite", 18], ["Flagge", "Norwegen"]]
    assert (sheet_of(rows).texts, csv_of(rows).texts) == ([pairs(rows)], records(*rows))


def test_a_value_may_have_its_unit_beside_it():
    rows = [["Bau", "Neue Brücke"], ["Amt", "Tiefbau"], ["Länge", 120, "m"]]
    assert sheet_of(rows).texts == ["Bau: Neue Brücke\nAmt: Tiefbau\nLänge, 120, m"]


def test_a_note_or_a_list_below_a_table_takes_no_column_s_name():
    assert sheet_of([*PRICES, [], ["All prices exclude tax."]]).texts[2:] == ["All prices exclude tax."]
    rooms = [["Rooms"], ["Attic"], ["Cellar"]]
    assert sheet_of([*STAFF, [], *rooms], bold="A1:B1 A5:A5").texts[2:] == records(*rooms)


def test_a_list_of_one_column_keeps_a_long_name():
    rows = [["Name of the product"], ["Tea"], ["Milk"]]
    assert sheet_of(rows).texts == records(*rows)


def test_a_bold_header_outweighs_mixed_values():
    rows = [["Was", "Wie"], ["Ort", "Kiel"], ["Zahl", 4]]
    assert sheet_of(rows, bold="A1:B1").texts == records(*rows)


@pytest.mark.parametrize(
    "looks",
    [{"bold": "A1:B1 A5:B5"}, {"shaded": "A1:B1 A5:B5"}, {"tables": "A5:B7"}, {"filtered": "A5:B7"}],
    ids=str,
)
def test_a_second_table_of_words_keeps_its_header(looks):
    assert sheet_of([*STAFF, [], *ROOMS], **looks).texts == records(*STAFF) + records(*ROOMS)


@pytest.mark.parametrize("load", [sheet_of, csv_of])
@pytest.mark.parametrize(
    ("first", "second"),
    [(STAFF, PRICES), (PRICES, PRICES[:2]), (STAFF, STAFF), (PRICES, [["a", "b", "c"], ["x", "y", "z"]])],
)
def test_a_second_table_is_told_by_its_kinds_or_its_width(first, second, load):
    assert load([*first, [], *second]).texts == records(*first) + records(*second)


def test_a_second_table_of_the_same_kinds_is_one_only_on_a_sheet():
    days = [["Day", "Sum"], ["Mon", 5]]
    assert sheet_of([*PRICES, [], *days]).texts == records(*PRICES) + records(*days)
    assert csv_of([*PRICES, [], *days]).texts == records(*PRICES, *days)


@pytest.mark.parametrize(("word", "bold"), [("sold out", ""), ("Gone", "A1:B1")])
def test_a_word_among_numbers_makes_no_header_of_its_row(word, bold):
    odd = [["Jam", word], ["Oil", 7], ["Salt", 1]]
    assert sheet_of([*PRICES, [], *odd], bold=bold).texts == records(*PRICES, *odd)


@pytest.mark.parametrize("load", [sheet_of, csv_of])
def test_a_double_spaced_table_is_one_table(load):
    rows = [*PRICES, ["Cy", "Porter"], ["Di", 7], ["Ed", 8], ["Note:", "new"], ["Flo", 9]]
    assert load([line for row in rows for line in (row, [])]).texts == records(*rows)


def test_tables_side_by_side_that_end_in_different_rows():
    rows = [[*a, None, *b] for a, b in zip(STAFF, ROOMS, strict=True)] + [[None] * 3 + ["Hall", "Coats"]]
    assert sheet_of(rows, bold="A1:E1").texts == records(*STAFF) + records(*ROOMS, ["Hall", "Coats"])


def test_tables_that_touch():
    both = records(*STAFF) + records(*ROOMS)
    assert sheet_of(STAFF + ROOMS, tables="A1:B3 A4:B6").texts == both
    assert (
        sheet_of([[*a, None, *b] for a, b in zip(STAFF, ROOMS, strict=True)], tables="A1:B3 D1:E3").texts
        == both
    )
    assert sheet_of(PRICES * 2, bold="A1:B1 A4:B4").texts == records(*PRICES) * 2


@pytest.mark.parametrize(
    "looks",
    [
        {},
        {"bold": "A1:B1"},
        {"bold": "A1:B7"},
        {"bold": "A1:B1 A2:A7"},
        {"shaded": "A1:B1 A3:B3 A5:B5 A7:B7"},
    ],
    ids=str,
)
def test_a_gap_starts_no_table(looks):
    rest = [["Cy", "Porter"], ["Di", "Guard"], ["Ed", "Clerk"]]
    assert sheet_of([*STAFF, [], *rest], **looks).texts == records(*STAFF, *rest)


def test_a_bold_total_is_no_header():
    rows = [*PRICES, [], ["Total", 10], ["Tax", 2]]
    assert sheet_of(rows, bold="A1:B1 A5:B5").texts == records(*filter(None, rows))


def test_a_bold_row_of_amounts_is_no_header():
    rows = [["Land", "Votes", "Seats"], ["North", 5200, 3], [], ["All", 10400, 2003], ["South", 5200, 4]]
    assert sheet_of(rows, bold="A1:C1 A4:C4").texts == records(*filter(None, rows))
    sums = [["Assets", 8182.5], ["Shares", 81]]
    assert sheet_of(sums, bold="A1:B1").texts == [pairs(sums)]


def test_labels_and_values_above_and_below_a_table():
    above, below = [["Client:", "Yard"], ["Terms:", "Net"], ["Ship:", "Rail"]], [["Checked by:", "Sales"]]
    lines = [["Item", "Count", "Price"], ["Tea", 1, 4]]
    assert sheet_of([*above, [], *lines, [], *below]).texts == [pairs(above), *records(*lines), pairs(below)]


def test_bold_groups_join_the_names_below_them():
    rows = [["shop", "Sales"], [None, "in", "out"], ["A", 1, 2]]
    assert sheet_of(rows, bold="A1:C1", merged="A1:A2 B1:C1").texts == ["shop: A\nSales in: 1\nSales out: 2"]


def test_an_untidy_sheet_gives_no_warning():
    assert (
        sheet_of([["a", 1, 2], ["b", 3, "x", 5]]).texts[1]
        == "column 1: b\ncolumn 2: 3\ncolumn 3: x\ncolumn 4: 5"
    )
    assert sheet_of([*PRICES, ["Jam", 2, "new"]]).texts[2] == "Item: Jam\nPrice: 2\ncolumn 3: new"
    assert sheet_of([["Exported from Stock"], ["on Monday"]]).texts == ["Exported from Stock\non Monday"]
    assert sheet_of([["Read this first."], ["Then sign."]]).texts == ["Read this first.\nThen sign."]


def test_what_is_in_no_row_is_counted_or_kept():
    loaded = sheet_of([["Item", "Price", "Note", "Due 30 June"], ["Tea", 4], ["Milk", 6]])
    assert (loaded.texts[2:], loaded.omitted) == (["Due 30 June"], {"empty-fields": 1})
    assert Loaded("a.csv", "a,b\nx,two words\n", content_column="a").omitted == {"not-selected": 3}
