"""The Markdown of a PDF's pages."""

import pytest
from pdfs import Page, pdf
from samples import Loaded

from loadstone._parsers.file import File
from loadstone._parsers.pdf.reader import parse

PROSE = (
    "The ferry leaves the northern pier at nine and calls at each of the\n"
    "three islands in turn, weather allowing, before it comes back along\n"
    "the sheltered side of the sound in the late afternoon."
)
JOINED = PROSE.replace("\n", " ")
NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve"]
FARES = [["Port", "Adult fare", "Child fare"], *([f"Pier {n}", f"{n}2.50", f"{n}6.25"] for n in range(1, 6))]
FARES_TABLE = "\n".join(f"| {' | '.join(row)} |" for row in (FARES[0], ["---"] * 3, *FARES[1:]))


def texts(*pages, **settings):
    return [part.text for part in parse(File("guide.pdf", pdf(pages, **settings)))]


def headings(*pages, **settings):
    return [line for text in texts(*pages, **settings) for line in text.splitlines() if line.startswith("#")]


def test_a_page_with_everything():
    page = Page().text("Island Ferries", y=90, size=22, font="bold").text(PROSE, y=130)
    page.text("What to bring", y=200, size=15, font="bold").text("• A warm coat\n• Your ticket", y=225)
    page.text("Fares", y=290, size=15, font="bold").table(FARES, y=305)
    page.text("Booking by program", y=470, font="bold").text(PROSE, y=490)
    page.text("for day in week:", y=560, font="mono").text("book(day)", x=98, y=574, font="mono")
    assert texts(page) == [
        f"# Island Ferries\n\n{JOINED}\n\n## What to bring\n\n- A warm coat\n- Your ticket\n\n"
        f"## Fares\n\n{FARES_TABLE}\n\n### Booking by program\n\n{JOINED}\n\n"
        "```\nfor day in week:\n    book(day)\n```"
    ]


@pytest.mark.parametrize("drawn", ["down", "across"])
def test_columns_are_read_one_after_the_other(drawn):
    left = [f"{word} boats go by the western shore and on" for word in NUMBERS]
    right = [f"as {word} carts come up an eastern road to" for word in NUMBERS]
    lines = [
        (line, x, 112 + 14 * n) for x, column in ((72, left), (330, right)) for n, line in enumerate(column)
    ]
    page = Page()
    for line in lines if drawn == "down" else sorted(lines, key=lambda line: line[2]):
        page.text(*line)
    assert texts(page)[0].split() == " ".join(left + right).split()


def test_notes_follow_both_columns():
    page = Page()
    for x, text, note in ((72, PROSE, "1 By the timetable."), (330, PROSE.lower(), "2 In summer.")):
        page.text(text, x=x, size=8).text(note, x=x, y=160, size=6)
    assert texts(page) == [f"{JOINED}\n\n{JOINED.lower()}\n\n1 By the timetable.\n\n2 In summer."]


def test_what_is_drawn_out_of_turn_is_read_in_its_place():
    page = Page().text("Last.", y=700).text(PROSE, y=150).text("First.")
    assert texts(page) == [f"First.\n\n{JOINED}\n\nLast."]


def test_headings_side_by_side_each_head_their_own_text():
    page, names = Page(), {72: "Northern route", 240: "Southern route", 410: "Island route"}
    for x, name in names.items():
        page.text(name, x=x, font="bold")
    for x in names:
        page.text("Boats leave on the hour and\ncome back by the same way.", x=x, y=135)
    body = "Boats leave on the hour and come back by the same way."
    assert texts(page) == ["\n\n".join(f"# {name}\n\n{body}" for name in names.values())]


@pytest.mark.parametrize(
    ("title", "drawn"),
    [("2.1 Winter sailings", ""), ("WINTER SAILINGS", ""), ("Winter", "72 590 m 104 590 l S\n")],
    ids=["numbered", "capitals", "underlined"],
)
def test_a_heading_in_the_type_of_the_text(title, drawn):
    page = Page().text("Routes", y=90, size=18).text(PROSE, y=120).text(title, y=200).draw(drawn)
    page.text(PROSE, y=220).text("See below", y=300).text(PROSE, y=320)
    assert headings(page) == ["# Routes", f"## {title}"]


@pytest.mark.parametrize(
    ("first", "expected"), [("Winter sailings", ["# Winter sailings"]), ("Dear Anna", [])]
)
def test_a_file_with_one_type_has_its_titles_alone_over_paragraphs(first, expected):
    assert headings(Page().text(first).text(PROSE, y=145)) == expected


def test_the_title_of_a_figure_is_no_heading():
    page = Page().text(PROSE).text("Figure 3", y=200).text("Passengers by month", y=215, font="bold")
    assert headings(page.text(PROSE, y=300)) == []


@pytest.mark.parametrize("title", ["10.1.2 Pier 7", "Other routes...", "eTickets", "Fares for 2031"])
def test_headings_that_are_not_worded_like_most(title):
    page = Page().text(PROSE).text(title, y=200, font="bold").text(PROSE.lower(), y=215)
    assert headings(page) == [f"# {title}"]


@pytest.mark.parametrize("titles", [["Part One", "The islands"], ["4.1 Fares", "4.2 Routes", "4.3 Cargo"]])
def test_headings_in_one_type_with_no_text_between(titles):
    page = Page().text(PROSE).text(PROSE, y=190 + 30 * len(titles))
    for number, title in enumerate(titles):
        page.text(title, y=200 + 30 * number, font="bold")
    assert headings(page) == [f"# {title}" for title in titles]


@pytest.mark.parametrize(("line", "expected"), [("Winter fares", ["# Winter fares"]), ("8 Winter fares", [])])
def test_a_heading_in_the_margin_has_no_page_number(line, expected):
    assert headings(Page().text(line, y=50, font="bold").text(PROSE, y=68)) == expected


def test_a_slides_title_needs_no_text_under_it():
    assert headings(Page().text(PROSE, size=20), Page().text("Our fleet", size=26)) == ["# Our fleet"]


def test_a_papers_authors_are_no_headings():
    page = (
        Page()
        .text("Tides and Ferries", size=20)
        .text("Ann Lee", y=150, size=14)
        .text("Harbour School", y=170)
    )
    page.text("Abstract", y=220, font="bold").text(PROSE, y=240)
    assert headings(page) == ["# Tides and Ferries", "## Abstract"]


def test_a_page_drawn_sideways():
    page = Page("/Rotate 90").draw("0 1 -1 0 792 0 cm\n").text("Sailings", y=260, size=18).text(PROSE, y=300)
    assert texts(page) == [f"# Sailings\n\n{JOINED}"]


def test_hyphens_at_line_ends():
    lines = (
        "A well-known crossing takes the whole of the after-\n"
        "noon, and it is by far the most popular and well-\n"
        "known of those that are run for the Anglo-\n"
        "Irish line, with sailings in the years 1990-\n"
        "1995 and again today."
    )
    assert texts(Page().text(lines)) == [
        "A well-known crossing takes the whole of the afternoon, and it is by far the most popular and "
        "well-known of those that are run for the Anglo-Irish line, with sailings in the years 1990-1995 "
        "and again today."
    ]


def test_an_exponent_does_not_join_its_number():
    page = Page().draw("BT /regular 11 Tf 72 680 Td (About 10) Tj /regular 7 Tf 4 Ts (23) Tj")
    assert texts(page.draw(" /regular 11 Tf 0 Ts ( drops) Tj ET\n")) == ["About 10^23 drops"]


def test_text_is_not_taken_for_markup():
    page = (
        Page().text("# of seats is limited.").text("``` opens no fence.", y=150).text("Use <b> tags.", y=190)
    )
    assert texts(page) == ["\\# of seats is limited.\n\n\\``` opens no fence.\n\nUse \\<b> tags."]


def test_captions_and_emphasis_are_not_headings():
    page = Page().text("Table 2. Fares", font="bold").text(PROSE, y=140)
    assert headings(page.text("Never lean on the rail.", y=220, font="bold").text(PROSE, y=250)) == []


def test_bookmarks_outrank_looks():
    first = Page().text("1 Routes").text(PROSE, y=126).text("Big notice", y=220, size=24).text(PROSE, y=250)
    second = Page().text("1.1 Winter", size=20).text(PROSE, y=150)
    bookmarks = [(1, "Routes", 1), (2, "1.1 Winter", 2), (1, "Appendix", 3), (1, "Page 4", 4)]
    assert headings(first, second, PROSE, PROSE, bookmarks=bookmarks) == [
        "# 1 Routes",
        "## Big notice",
        "## 1.1 Winter",
        "# Appendix",
    ]


def test_bookmarks_of_pages_that_were_cut_out_add_no_text():
    assert texts(PROSE, bookmarks=[(1, f"Lost chapter {name}", 1) for name in "ABCDE"]) == [JOINED]


def test_headings_from_the_structure_tree():
    page = Page().text("Routes", tag="H1").text(PROSE, y=126, tag="P")
    page.text("In winter", y=200, tag="H3").text(PROSE, y=214, tag="P")
    assert headings(page) == ["# Routes", "### In winter"]


@pytest.mark.parametrize("count", [2, 6])
@pytest.mark.parametrize("footer", ["{}", "Page {} of 6", "Harbour Office - {}", "For staff only"])
def test_running_headers_and_footers_are_kept_once(count, footer):
    pages = [
        Page().text("Ferry Handbook", y=40).text(PROSE).text(footer.format(number), x=280, y=760)
        for number in range(1, count + 1)
    ]
    kept = [footer.format(1)] if "Office" in footer or "staff" in footer else []
    assert texts(*pages) == ["\n\n".join(["Ferry Handbook", JOINED, *kept]), *[JOINED] * (count - 1)]


def test_a_header_that_follows_the_section_is_kept_where_it_changes():
    names = ["Routes", "Routes", "Safety", "Safety"]
    pages = [Page().text(f"{name} {41 + n}", y=40, size=9).text(PROSE) for n, name in enumerate(names)]
    assert texts(*pages) == [f"Routes 41\n\n{JOINED}", JOINED, f"Safety 43\n\n{JOINED}", JOINED]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Invoice 100{}", {"y": 50}),
        ("Question {}", {"y": 50, "font": "bold"}),
        ("Safety notice", {"y": 60, "size": 20}),
        ("Total 1{}0", {"y": 750}),
        ("Sign here", {"y": 400}),
        ("The first line of every page", {"y": 98}),
    ],
)
def test_repeated_content_stays(text, place):
    pages = [Page().text(text.format(number), **place).text(PROSE) for number in range(1, 6)]
    assert all(text.format(number) in found for number, found in enumerate(texts(*pages), 1))


def test_a_pages_only_text_stays():
    pages = [Page().text("Ferry Handbook", y=40).text(PROSE) for _ in range(3)]
    only = Page().text("Ferry Handbook", y=40).text("4", y=760)
    assert texts(*pages, only) == [f"Ferry Handbook\n\n{JOINED}", JOINED, JOINED, "Ferry Handbook\n\n4"]


def test_loosely_set_lines_with_no_capitals_make_one_paragraph():
    lines = ["一丁七万丈三上下不与" * 3] * 4 + ["世丘丙业"]
    page = Page()
    for number, line in enumerate(lines):
        page.text(line, y=200 + 23 * number, font="wide")
    assert Loaded("a.pdf", pdf([page])).texts == ["".join(lines)]
