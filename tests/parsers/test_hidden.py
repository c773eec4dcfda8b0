"""What an author hid stays out, and is counted, unless it is asked for. All such text says "secret"."""

import re
import struct
import tracemalloc

import pytest
from openpyxl.worksheet.table import Table
from runs import load_folder, write_files
from samples import Loaded, binary_workbook, converted, members, package, workbook

import loadstone


def shown(name, data, **options):
    """The texts and how many words are hidden, having checked that the option loads the rest."""
    whole = Loaded(name, data, hidden_text=True, **options)
    assert "secret" in "".join(whole.texts)
    assert "hidden" not in whole.omitted
    loaded = Loaded(name, data, **options)
    assert "secret" not in str(loaded.parts)
    assert loaded.warnings == whole.warnings == []
    return loaded.texts, loaded.omitted["hidden"]


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls", "book.ods"])
def test_hidden_sheets_columns_and_rows_go_but_filtered_and_folded_rows_stay(name):
    texts, hidden = shown(name, converted(name))
    rows = [("bolt", 5), ("nut", 7), ("washer", 1), ("screw", 2), ("rivet", 3), ("total", 3)]
    assert texts == [f"item: {item}\nprice: {price}" for item, price in rows]
    assert hidden == 10


def test_a_workbooks_parts_are_found_in_any_case():
    parts = {
        name.replace("workbook", "Workbook"): xml for name, xml in members(converted("book.xlsx")).items()
    }
    assert shown("a.xlsx", package(parts))[0][0] == "item: bolt\nprice: 5"


def test_xlsb():
    rows = [["item", "secret", "price"], ["secret", "secret", "6"], ["nut", "secret", "7"]]
    cells = {(row, column): text for row, texts in enumerate(rows) for column, text in enumerate(texts)}
    hiding = {"before": [(60, struct.pack("<4IH", 1, 1, 2000, 0, 1))], "hidden_rows": [1]}
    assert shown("a.xlsb", binary_workbook(cells, **hiding)) == (["item: nut\nprice: 7"], 7)
    filtered = binary_workbook(cells, **hiding, after=[(161, struct.pack("<4I", 0, 2, 0, 2))])
    assert Loaded("a.xlsb", filtered).texts[0] == "item: secret\nprice: 6"
    elsewhere = binary_workbook(cells, **hiding, after=[(161, struct.pack("<4I", 5, 9, 0, 2))])
    assert Loaded("a.xlsb", elsewhere).texts == ["item: nut\nprice: 7"]


def test_a_very_hidden_sheet_and_a_range_of_columns():
    def change(sheet):
        sheet.parent.create_sheet("Unused").sheet_state = "hidden"
        (workings := sheet.parent.create_sheet("Workings")).sheet_state = "veryHidden"
        workings.append(["secret"])
        sheet.column_dimensions.group("A", "B", hidden=True)
        sheet.column_dimensions.group("F", "XFD", hidden=True)
        sheet.merge_cells("A1:D1")

    data = workbook(["Prices"], ["secret", "secret", "item", "price"], [1, 2, "bolt", 5], change=change)
    assert shown("a.xlsm", data) == (["item: bolt\nprice: 5"], 5)
    assert Loaded("a.xlsm", data).metadata[0]["title"] == "Prices"


def test_a_tables_filter_keeps_its_rows_and_the_header_row_counts_hidden_ones():
    def change(sheet):
        sheet.add_table(Table(displayName="Stock", ref="A2:B4"))
        sheet.row_dimensions[1].hidden = sheet.row_dimensions[3].hidden = True

    data = workbook(["secret"], ["item", "price"], ["bolt", 5], ["nut", 7], change=change)
    assert Loaded("a.xlsx", data, header_row=2).texts == ["item: bolt\nprice: 5", "item: nut\nprice: 7"]
    assert "secret" not in str(Loaded("a.xlsx", data).parts)


@pytest.mark.parametrize("cells", ["A1:B3", "A1:B1"])
@pytest.mark.parametrize("hiding", [b'hidden="1"', b'ht="0"'])
def test_a_filter_keeps_only_its_own_rows(cells, hiding):
    def change(sheet):
        sheet.auto_filter.ref = cells
        sheet.row_dimensions[3].hidden = True

    data = workbook(["item", "price"], ["bolt", 5], ["nut", 7], [], ["secret", 9], change=change)
    parts = {name: xml.replace(b'<row r="5"', b'<row r="5" ' + hiding) for name, xml in members(data).items()}
    assert shown("a.xlsx", package(parts)) == (["item: bolt\nprice: 5", "item: nut\nprice: 7"], 2)


def test_a_filter_in_xls_keeps_only_its_own_rows():
    data = converted("book.xls")
    # The filter's name gives its first and last row, of which this makes the header the last.
    narrowed, count = re.subn(rb"(\0\x0d\x3b..)(..)..", rb"\1\2\2", data, flags=re.DOTALL)
    assert count == 1 and Loaded("a.xls", narrowed).texts == Loaded("a.xls", data).texts
    moved = re.sub(rb"(\0\x0d\x3b..)....", b"\\1\x50\0\x60\0", data, flags=re.DOTALL)
    assert len(Loaded("a.xls", moved).texts) == len(Loaded("a.xls", data).texts) - 1


def test_far_columns_cost_little_memory_and_keep_their_formats_and_their_hiding():
    def change(sheet):
        sheet.column_dimensions["XFC"].hidden = True
        sheet["XFD1"] = "share"
        for row in range(2, 1002):
            sheet.cell(row, 1, "bolt"), sheet.cell(row, 2**14 - 1, "secret")
            sheet.cell(row, 2**14, 0.5).number_format = "0%"

    data = workbook(["item"], change=change)
    tracemalloc.start()
    try:
        result, peak = shown("a.xlsx", data), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result == (["item: bolt\nshare: 50%"] * 1000, 1000)
    assert peak < 50_000_000


def test_the_ledger_says_why_a_wholly_hidden_file_is_empty(tmp_path):
    folder = write_files(tmp_path, {"a.rtf": r"{\rtf1 {\v secret}\par}"})
    run = loadstone.load(folder)
    assert list(run) == []
    [entry] = [entry for entry in run.ledger if entry.input.endswith("a.rtf")]
    assert entry.reason == "empty"
    assert "--hidden-text" in entry.detail
    assert [document.text for document in load_folder(folder, hidden_text=True).documents] == ["secret"]
