"""A PDF's tables: every number stays in its row and its column."""

import random
from collections import Counter

import pytest
from pdfs import HEIGHT, Page, pdf

from loadstone._parsers.file import File
from loadstone._parsers.pdf.reader import parse

PROSE = (
    "The ferry leaves the northern pier at nine and calls at each of the\n"
    "three islands in turn, weather allowing, before it comes back along\n"
    "the sheltered side of the sound in the late afternoon."
)
HEADER = ["Port", "Adult fare", "Child fare"]
FARES = [[f"Pier {name}", f"{n}2.50", f"{n}6.25"] for n, name in enumerate("ABCDEFGHI", 1)]
STYLES = ["grid", "rows", "three rules", "columns", "stripes", "bare"]


def line(x0, y0, x1, y1):
    return f"{x0} {HEIGHT - y0} m {x1} {HEIGHT - y1} l S\n"


def table(rows, style="grid", *, page=None, y=200, width=110, bold=True):
    """A cell's lines are parted by newlines. The first row is a header unless `bold` is false."""
    page, tops, right = page or Page(), [y], 72 + width * len(rows[0])
    for row in rows:
        tops.append(tops[-1] + 7.5 + 12.5 * max(cell.count("\n") + 1 for cell in row))
    for number, (row, top) in enumerate(zip(rows, tops, strict=False)):
        if style == "stripes" and number % 2:
            page.draw(f"q .9 g 72 {HEIGHT - top} {right - 72} {top - tops[number + 1]} re f Q\n")
        for column, cell in enumerate(row):
            font = "bold" if bold and not number else "regular"
            page.text(cell, x=76 + column * width, y=top + 14, size=10, font=font)
    few = [*tops[:2], tops[-1]]
    for top in {"grid": tops, "rows": tops, "three rules": few, "columns": few}.get(style, []):
        page.draw(line(72, top, right, top))
    for x in range(72, right + 1, width) if style in ("grid", "columns") else []:
        page.draw(line(x, y, x, tops[-1]))
    return page


def texts(*pages):
    return [part.text for part in parse(File("fares.pdf", pdf(pages)))]


def rows_of(text):
    lines = (each for each in text.splitlines() if each.startswith("|") and not each.startswith("| ---"))
    return [[cell.strip() for cell in each.split("|")[1:-1]] for each in lines]


def read(*pages):
    return [rows_of(text) for text in texts(*pages)]


@pytest.mark.parametrize("style", STYLES)
def test_random_numbers_keep_their_places(style):
    chance = random.Random(style)
    for _ in range(8):
        width = chance.randint(3, 6)
        rows = [["Port", *(f"Week {name}" for name in "ABCDE"[: width - 1])]]
        for name in "ABCDEFG"[: chance.randint(3, 7)]:
            numbers = [f"{chance.uniform(-999, 9999):,.{chance.randint(0, 2)}f}" for _ in range(width - 1)]
            numbers[chance.randrange(width - 1)] *= chance.random() < 0.7
            rows.append([f"Pier {name}", *numbers])
        page = table(rows, style, page=Page().text(PROSE), width=80).text(PROSE, y=420)
        assert read(page) == [rows]


@pytest.mark.parametrize("style", STYLES)
def test_a_cell_of_several_lines_is_one_cell(style):
    rows = [
        ["Boat", "Route", "Remark"],
        ["Island\nPrincess", "Northern pier to the\nOuter Islands", "Daily"],
        ["Tern", "Round the sound", "Only when the tide\nAllows a landing"],
        ["Puffin", "Southern pier and\nback by the\nlighthouse", "Sundays"],
        ["Gannet", "Cargo only", "On request"],
    ]
    assert read(table(rows, style)) == [[[cell.replace("\n", " ") for cell in row] for row in rows]]


def test_a_body_drawn_line_by_line_under_a_header_drawn_cell_by_cell():
    page = table([["Name of\nport", "Cargo", "Fee"]], "bare")
    for number in range(4):
        y = 245 + 25 * number
        page.text(f"Pier {number}", x=76, y=y, size=10).text("Timber", x=186, y=y, size=10)
        page.text(f"{number}.50", x=296, y=y, size=10).text("And wool", x=186, y=y + 12.5, size=10)
    assert read(page)[0][1:] == [[f"Pier {number}", "Timber And wool", f"{number}.50"] for number in range(4)]


def test_cells_across_columns_and_rows():
    page = Page().text("Fares for the crossing", x=235, y=214, size=10).text("Port", x=76, y=224, size=10)
    table([["", "Adult", "Child"], *FARES[:2]], "bare", page=page, y=220, bold=False)
    for y in (200, 220, 240, 260, 280):
        page.draw(line(182 if y == 220 else 72, y, 402, y))
    for x in (72, 182, 292, 402):
        page.draw(line(x, 220 if x == 292 else 200, x, 280))
    assert read(page) == [[["Port", "Fares for the crossing", ""], ["", "Adult", "Child"], *FARES[:2]]]


def test_rules_between_groups_of_rows_do_not_stack_their_numbers():
    rows = [HEADER, *(["\n".join(cells) for cells in zip(*FARES[n : n + 3], strict=True)] for n in (0, 3, 6))]
    assert read(table(rows)) == [[HEADER, *FARES]]


def test_rules_between_groups_of_columns_do_not_join_their_numbers():
    page = table([HEADER, *FARES], "rows").draw(line(182, 200, 182, 400))
    assert read(page) == [[HEADER, *FARES]]


def test_digits_that_are_spaced_out_to_the_next_column_are_two_numbers():
    page = table([HEADER, ["Pier A", "", ""], FARES[1]])
    page.draw(f"q BT /regular 10 Tf 104 Tc 186 {HEIGHT - 234} Td (47) Tj ET Q\n")
    assert read(page) == [[HEADER, ["Pier A", "4", "7"], FARES[1]]]


def test_an_account_keeps_its_labels_and_its_currency_signs():
    rows = [
        ["", "2023", "2024"],
        ["Tickets", "1,200", "1,350"],
        ["Cargo", "(75)", "410"],
        ["Total", "1,125", "1,760"],
    ]
    page = Page()
    for number, (label, *amounts) in enumerate(rows):
        y = 200 + 16 * number
        page.text(label, y=y)
        for x, amount in zip((330, 430), amounts, strict=True):
            page.text("$" * (number == 3), x=x - 30, y=y).text(amount, x=x, y=y)
        page.draw(line(295, y + 4, 470, y + 4))
    assert read(page) == [[*rows[:3], ["Total", "$ 1,125", "$ 1,760"]]]


def test_underlines_in_cells_part_no_rows():
    page = table([HEADER, ["Pier A\nSee the map\nand the notes", "12.50", "16.25"], FARES[1]])
    for y in (236, 248, 261):
        page.draw(line(74, y, 130, y))
    assert read(page) == [[HEADER, ["Pier A See the map and the notes", "12.50", "16.25"], FARES[1]]]


def test_text_between_two_tables_is_in_neither():
    page = table([HEADER, *FARES[:3]], "three rules").text("In winter", y=310, font="bold")
    [text] = texts(table([HEADER, *FARES[3:6]], "three rules", page=page, y=325))
    assert [len(rows_of(part)) for part in text.split("In winter")] == [4, 4]


def test_short_figures_beside_a_centred_heading_do_not_join_two_columns():
    rows = [["Port", "mean", "peak"], *([f"Pier {n}", f"0.{n}651", f"0.{n}484"] for n in range(4))]
    page = table([[row[0]] for row in [*rows, ["Boats"]]], "bare").text("mean", x=176, y=214, size=10)
    page.text("peak", x=214, y=214, size=10).text("8", x=205, y=314, size=10).text("9", x=245, y=314, size=10)
    for number, row in enumerate(rows[1:]):
        page.text(row[1], x=180, y=234 + 20 * number, size=10).text(
            row[2], x=220, y=234 + 20 * number, size=10
        )
    assert read(page) == [[[*rows[0]], *rows[1:], ["Boats", "8", "9"]]]


def test_rules_between_groups_of_rows_do_not_join_their_words():
    rows = [["Boat", "Route"], *([f"Tern {name}", f"Round isle {name}"] for name in "ABCDEF")]
    page = table(rows, "columns").draw(line(72, 260, 292, 260) + line(72, 300, 292, 300))
    assert read(page) == [rows]


@pytest.mark.parametrize(
    "body",
    [["• Coats\n• Boots\n• Maps", "• Dogs\n• Kites\n• Fires"], ["Warm coats\nBoots", "Large dogs\nKites"]],
)
def test_a_body_of_one_row_stays_one(body):
    assert read(table([["Bring", "Leave"], body]))[0][1:] == [[cell.replace("\n", " ") for cell in body]]


@pytest.mark.parametrize("sides", [True, False])
def test_cells_that_are_centred_on_their_row_keep_their_columns(sides):
    route, page = (
        "Round the sound\nand back by the\nlighthouse to the\nnorthern pier",
        table([["Boat", "Route"]], "rows"),
    )
    for top, name in ((220, "Tern"), (280, "Puffin")):
        page.text(name, x=76, y=top + 33, size=10).text(route, x=186, y=top + 14, size=10)
        page.draw(line(72, top + 60, 292, top + 60))
    if sides:
        page.draw(line(72, 200, 72, 340) + line(182, 200, 182, 280) + line(292, 200, 292, 340))
    assert read(page)[0][1:] == [[name, route.replace("\n", " ")] for name in ("Tern", "Puffin")]


def test_justified_words_are_one_cell():
    page = table([["Port", "Fare"], ["Pier A", "\n"], ["Pier B", "\n"]], "rows", width=150)
    for y in (234, 266.5):
        page.draw(f"q BT /regular 10 Tf 12 Tw 226 {HEIGHT - y} Td ($14 for each adult) Tj ET Q\n")
        page.text("or child", x=226, y=y + 12.5, size=10)
    assert read(page)[0][1:] == [[f"Pier {name}", "$14 for each adult or child"] for name in "AB"]


def test_a_header_of_two_lines_above_the_rules():
    page = table([["Port", "Adult\nfare", "Child\nfare"]], "bare", y=167.5)
    assert read(table(FARES[:3], page=page, bold=False)) == [[HEADER, *FARES[:3]]]


def test_rows_of_words_above_the_first_number_are_no_header():
    rows = [
        ["Port", "Boat", "Fare"],
        ["Pier A", "Tern", "Free"],
        *([f"Pier {n}", "Skua", f"{n}.50"] for n in range(4)),
    ]
    assert read(table(rows, "bare")) == [rows]


def test_labels_over_one_row_of_numbers_need_no_rules():
    assert read(table([HEADER, FARES[0]], "bare")) == [[HEADER, FARES[0]]]
    assert read(table(FARES[:2], "bare", bold=False)) == [[]]


def test_terms_and_their_meanings_need_no_rules():
    rows = [
        ["Length", "24 metres"],
        ["Engine", "Twin diesel"],
        ["Hull", "Steel"],
        ["Built", "At the old yard"],
    ]
    assert read(table(rows, "bare", bold=False)) == [rows]


@pytest.mark.parametrize("style", ["grid", "three rules"])
def test_a_caption_shows_that_bare_symbols_are_a_table(style):
    rows = [["x", "y"], ["a", "b"]]
    assert read(table(rows, style)) == [[]]
    assert read(table(rows, style).text("Table 2. Symbols", y=190)) == [rows]


def test_headings_and_running_headers_are_no_rows():
    page = table(FARES[:4], "bare", y=70, bold=False).text("12", y=45).text("Island Ferries", x=296, y=45)
    page.text("2.1", x=76, y=170, font="bold").text("In winter", x=105, y=170, font="bold")
    [text] = texts(table(FARES[4:8], "bare", page=page, y=180, bold=False))
    assert [rows_of(part) for part in text.split("# 2.1 In winter")] == [FARES[:4], FARES[4:8]]


def test_a_heading_that_is_underlined_like_a_table_is_no_row_of_it():
    page = (
        table([HEADER, *FARES[:3]], "rows")
        .text("In winter", x=76, y=305, size=14)
        .draw(line(72, 310, 402, 310))
    )
    [text] = texts(page.text(PROSE, y=330))
    assert rows_of(text) == [HEADER, *FARES[:3]]
    assert "# In winter" in text


def test_leader_dots_are_no_part_of_a_cell():
    rows = [["Port", "Fee"], ["Pier A", "60"], ["Pier B", "40"], ["Pier C", "250"]]
    dotted = [[f"{name} . . . . . . . .", fee] for name, fee in rows[1:]]
    assert read(table([rows[0], *dotted], "three rules")) == [rows]


def test_cells_keep_their_signs():
    rows = [["Sum", "Result"], ["5*3", "15"], ["2**3", "8"], ["a|b", "C:\\tmp"], ["x_1", "-4"]]
    expected = "| 5*3 | 15 |\n| 2**3 | 8 |\n| a\\|b | C:\\tmp |\n| x_1 | -4 |"
    assert texts(table(rows))[0].endswith(expected)


@pytest.mark.parametrize(
    "rows",
    [
        [["Routes", "3"], ["Fares", "7"], ["Safety", "12"], ["Cargo", "20"], ["Index", "31"]],
        [[f"{number}.", "Show your ticket"] for number in range(1, 6)],
        [["a = b", "x = 1", "(1)"], ["b = c", "y = 2", "(2)"], ["c = d", "z = 3", "(3)"]],
        [["Routes . . . . . . .", str(page), "Fares . . . . . . .", str(page + 9)] for page in range(1, 6)],
    ],
    ids=["contents", "list", "formulas", "contents in two columns"],
)
def test_what_only_lines_up_is_no_table(rows):
    [text] = texts(table(rows, "bare", bold=False))
    assert text.replace(".", "").split() == " ".join(map(" ".join, rows)).replace(".", "").split()


def test_a_list_between_a_pages_own_rules_is_no_table():
    page = table([[f"{number}.", "Show your ticket"] for number in range(1, 26)], "bare", y=90, bold=False)
    assert read(page.draw(line(72, 70, 540, 70) + line(72, 730, 540, 730))) == [[]]


def test_a_charts_labels_are_not_paired_with_its_legend():
    page = Page().draw("60 480 m 60 620 160 620 160 550 c 160 500 120 480 60 480 c f\n")
    for number, (share, x) in enumerate([("6%", 90), ("23%", 100), ("36%", 95), ("35%", 100)]):
        page.text("Share of", x=20, y=200 + 25 * number).text(share, x=x, y=200 + 25 * number)
        page.text(f"District {'ABCD'[number]}", x=180, y=200 + 25 * number)
    assert read(page) == [[]]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("bold", [True, False])
def test_a_table_keeps_its_header_on_later_pages(style, bold):
    first = table([HEADER, *FARES[:4]], style, page=Page().text(PROSE), y=620, bold=bold)
    second = table(FARES[4:8], style, y=60, bold=False)
    third = table(FARES[8:], style, y=60, bold=False).text(PROSE, y=130)
    assert read(first, second, third) == [[HEADER, *rows] for rows in (FARES[:4], FARES[4:8], FARES[8:])]


@pytest.mark.parametrize("style", STYLES)
def test_a_repeated_header_is_neither_doubled_nor_taken_for_a_running_one(style):
    parts = [[HEADER, *FARES[start : start + 3]] for start in (0, 3, 6)]
    assert read(*(table(rows, style, y=50) for rows in parts)) == parts


def test_the_last_rows_of_a_table_may_follow_a_line_in_the_margin():
    last = table(FARES[4:6], "bare", page=Page().text("Summer fares", y=40), y=80, bold=False)
    assert read(table([HEADER, *FARES[:4]], "bare", y=620), last)[1] == [HEADER, *FARES[4:6]]


def test_a_column_that_is_empty_on_the_next_page_keeps_its_place():
    rest = [[port, "", child] for port, _, child in FARES[4:]]
    assert read(table([HEADER, *FARES[:4]], y=620), table(rest, y=60, bold=False))[1] == [HEADER, *rest]


@pytest.mark.parametrize("bold", [True, False])
@pytest.mark.parametrize("header", [["Port", "Cars", "Lorries"], ["Port", "2023", "2024"]])
def test_a_new_table_does_not_take_the_old_header(header, bold):
    rows = [header, *FARES[4:]]
    assert read(table([HEADER, *FARES[:4]], y=620), table(rows, y=60, bold=bold))[1] == rows


@pytest.mark.parametrize("change", ["text after", "text before", "other columns"])
def test_a_table_that_has_ended_lends_no_header(change):
    first, second = table([HEADER, *FARES[:4]], y=520), Page()
    first.text(PROSE * (change == "text after"), y=660)
    second.text(PROSE * (change == "text before"))
    table(FARES[4:], page=second, y=170, bold=False, width=140 if change == "other columns" else 110)
    assert read(first, second)[1] == FARES[4:]


def test_a_table_with_no_header_repeats_none_of_its_numbers():
    pages = table(FARES[:4], y=620, bold=False), table(FARES[4:], y=60, bold=False)
    assert read(*pages)[1] == [["", "", ""], *FARES[4:]]


def test_scattered_words_and_rules_lose_and_double_nothing():
    chance = random.Random(7)
    for _ in range(40):
        page, words = Page(), []
        for y in range(100, 400, chance.choice([14, 20])):
            for x in range(72, 500, 70):
                if chance.random() < 0.7:
                    words.append(chance.choice(["Pier", "cargo", ""]) + str(len(words)))
                    page.text(words[-1], x=x + chance.choice([0, 0, 9]), y=y, size=chance.choice([9, 10]))
            page.draw(line(chance.choice([70, 210]), y + 4, 560, y + 4) * (chance.random() < 0.5))
        for x in range(70, 561, 70):
            page.draw(line(x, chance.choice([86, 204]), x, 404) * (chance.random() < 0.5))
        found = texts(page)[0].replace("|", " ").replace("#", " ").replace("---", " ").split()
        assert Counter(found) == Counter(words)
