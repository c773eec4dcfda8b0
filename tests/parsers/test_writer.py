"""From what a reader made of a document to Markdown, whatever the format."""

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import with_lost_text
from loadstone._parsers.office.model import (
    BULLET,
    Cell,
    Footnote,
    Formula,
    Gap,
    Look,
    Omitted,
    Paragraph,
    Picture,
    Span,
    Table,
    comment,
)
from loadstone._parsers.office.numbering import Level, ListCounter
from loadstone._parsers.office.numerals import format_like, numeral
from loadstone._parsers.office.writer import Writer

UP, DOWN, BOLD, STRUCK = Look(shift=1), Look(shift=-1), Look(bold=True), Look(struck=True)


def line(*spans, **look):
    return Paragraph([Span(span) if isinstance(span, str) else span for span in spans], **look)


def cell(text, **spans):
    return Cell([line(text)], **spans)


def written(*nodes, file=None):
    return Writer(file or File("a", b"")).write(nodes)


def rendered(markdown):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return turbohtml.parse(renderer.render(markdown)).select_one("body")


@pytest.mark.parametrize(
    ("spans", "text"),
    [
        (["10", Span("6", UP), " cells"], "10^6 cells"),
        (["2\u20113 tablets"], "2-3 tablets"),
        (["10", Span("-", UP), Span("3", UP._replace(bold=True))], "10^-3"),
        (["in 2019.", Span("4", UP)], "in 2019.^4"),
        (
            ["10", Span("\u20103", UP), " 10", Span(".5", UP), " 10", Span("2", UP), ".5"],
            "10^‐3 10^.5 10^2 .5",
        ),
        (["rate ", Span("(a)", UP), " of ", Span("14", UP), "C"], "rate (a) of ^14 C"),
        ([Span("12 people came", UP)], "12 people came"),
        (["10", Gap(), "30", Gap(), "%"], "10 30%"),
        (["5 m", Span("2", UP), ", 2", Span("n", UP)], "5 m^2, 2^n"),
        (["the 1", Span("st", UP), " M", Span("me", UP)], "the 1st Mme"),
        (
            ["H", Span("2", DOWN), "O, 101", Span("2", DOWN), ", log", Span("2", DOWN), "8"],
            "H2O, 101_2, log2 8",
        ),
        (["3", Span("1", UP), "/", Span("2", DOWN), " in"], "3 1/2 in"),
        (
            ["50 ", Span("m", Look(font="Symbol")), "g at ", Span("\uf02d", Look(font="SymbolMT")), "18"],
            "50 µg at −18",
        ),
        ([Span("\uf0fe", Look(font="Wingdings")), Span("1", Look(font="Wingdings 2"))], "☑•"),
        (
            [Span("1", BOLD), "00 and 2.", Span("5", BOLD), " un", Span("likely", BOLD)],
            "100 and 2.5 unlikely",
        ),
        (
            ["-", Span("18", BOLD), " or ", Span("7", BOLD), ",5 or ", Span("9", BOLD), "%"],
            "-18 or 7,5 or 9%",
        ),
        ([Span("Note: ", BOLD), "see ", Span("this", BOLD), "."], "**Note:** see **this**."),
        (["in ", Span("30", STRUCK), "14 days"], "in ~~30~~ 14 days"),
        (["co\xadop", Formula("x^{2}"), Footnote([line("See.")])], "coop$x^{2}$[^1]\n\n[^1]: See."),
        (
            ["Go!", Span("on ", Look(link="https://example.org/")), "now"],
            "Go\\![on](https://example.org/) now",
        ),
    ],
)
def test_words_and_numbers_stay_whole_and_apart(spans, text):
    assert written(line(*spans)) == text


MARKS = [*"\\<>[]()*`~#|!&:=+. a1", "<b>", "&lt;", "](", "```"]
looks = st.builds(
    Look,
    st.booleans(),
    st.booleans(),
    st.booleans(),
    st.just(0),
    st.just(""),
    link=st.sampled_from(["", "", "https://example.org/x"]),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(st.builds(Span, st.lists(st.sampled_from(MARKS), max_size=4).map("".join), looks), max_size=5)
)
def test_any_text_in_any_emphasis_is_shown_as_it_is(spans):
    page = rendered(written(line("a", *spans)))
    assert page.select(":not(p, em, strong, s, a)") == []
    assert "".join(page.text.split()) == "a" + "".join("".join(span.text for span in spans).split())


def test_lists_of_any_depth_are_no_code():
    items = [line("Rent", label="Article 3"), *(line("Due", label="3.1", level=n) for n in (4, 8))]
    text = written(*items, line("Tea", label="10."), line("Milk", label=BULLET, level=1))
    assert text == "- Article 3 Rent\n  - 3.1 Due\n    - 3.1 Due\n10. Tea\n    - Milk"
    assert rendered(text).select("code") == []


def test_numbers_of_a_list():
    levels = {
        0: Level("upperRoman", "Part %1", 4),
        1: Level("lowerLetter", "(%2)"),
        2: Level(template="%1.%2.%3", is_legal=True),
    }
    counter = ListCounter()
    labels = [counter.label(levels, depth) for depth in (0, 1, 1, 2, 0, 2, 1)]
    assert labels == ["Part IV", "(a)", "(b)", "4.2.1", "Part V", "5.1.1", "(b)"]


@pytest.mark.parametrize(
    ("sample", "number", "shown"),
    [
        ("a", 28, "bb"),
        ("I", 10**9, "1000000000"),
        ("1st", 12, "12th"),
        ("One", 21, "Twenty-one"),
        ("First", 40, "Fortieth"),
        ("001, 002, 003, ...", 12, "012"),
        ("一, 二, 三, ...", 21, "二十一"),
        ("α, β, ... (gr)", 3, "γ"),
        ("أ, ب, ت, ...", 11, "ز"),
        ("ก, ข, ค, ...", 10, "ญ"),
        ("Native Numbering", 7, "7"),
    ],
)
def test_numerals(sample, number, shown):
    assert numeral(number, format_like(sample)) == shown


def test_a_merged_cell_stands_in_each_row_and_column():
    rows = [
        [cell("Region"), cell("2024", columns=2)],
        [cell("North", rows=2), cell("1"), cell("2")],
        [cell("3"), cell("4")],
        [cell("Total", columns=2), cell("6")],
    ]
    assert written(Table(rows)).split("\n") == [
        *("| Region | 2024 | 2024 |", "| --- | --- | --- |"),
        *("| North | 1 | 2 |", "| North | 3 | 4 |", "| Total |  | 6 |"),
    ]


def test_notes_come_before_comments_and_margins():
    nodes = [line("Rent", Footnote([line("Net.")]))]
    asides = [comment("Editor", [line("So?", Footnote([line("Yes.")]))])]
    assert Writer(File("a", b"")).write(nodes, asides=asides) == (
        "Rent[^1]\n\n[^1]: Net.\n\n> Comment by Editor: So?[^2]\n\n[^2]: Yes."
    )


@pytest.mark.parametrize(
    "name", ["C:\\My files\\logo 2.PNG", "image1.jpeg", "Picture 12", "https://example.org/a.gif"]
)
def test_a_pictures_mere_name_is_counted(name):
    file, description = File("a", b""), "A chart of sales, from sales.png"
    pictures = [Picture(bytes, description=each) for each in (name, description)]
    assert written(*pictures, file=file) == description
    assert list(file.omitted) == ["placeholders"]


def test_absurd_spans_cost_nothing():
    rows = [[cell("a", columns=10**9, rows=10**9), cell("b")]] * 500
    assert written(Table(rows)).count("| a | b |") == 500


def test_a_first_row_of_data_is_no_header():
    assert written(Table([[cell("Tea"), cell("$4")], [cell("Milk"), cell("$2")]])).startswith("|  |  |\n")


def test_what_is_left_out_is_counted_in_its_place():
    secret = [Omitted("hidden", [Span(" or se")]), Omitted("hidden", [Span("ven")])]
    nodes = [
        line("First."),
        line("Nine", *secret, Omitted("deleted", [Span("ty")])),
        comment("", [line("So?")]),
    ]
    file = File("a", b"", omissions=[])
    assert written(*nodes, file=file) == "First.\n\nNine\n\n> Comment by a reviewer: So?"
    assert file.omitted == {"hidden": 2, "deleted": 1}
    assert file.omissions[0] == ("hidden", "or seven", 0, 8)
    assert "Nine or seven\n" in written(*nodes, file=File("a", b"", Options(hidden_text=True)))


PASSAGES = [
    ["Open the ", "valve."],
    ["Wait 4", "0 minutes, *then* close the valve."],
    ["40"],
    ["Close the door."],
]


@pytest.mark.parametrize("dropped", [[0], [1], [2], [3], [1, 2], [0, 3], [0, 1, 2, 3]])
def test_lost_passages_are_put_back_in_place(dropped):
    texts = ["".join(passage).replace("*", "\\*") for passage in PASSAGES]
    kept = "\n\n".join(text for number, text in enumerate(texts) if number not in dropped)
    assert with_lost_text(kept, PASSAGES) == "\n\n".join(texts)


def test_a_lost_piece_comes_back_without_what_is_hidden_beside_it():
    passages = [["The price is 900", " or even 700", " euros.", " Valid in May."]]
    assert with_lost_text("The price is 900 euros.", passages, " or even 700").endswith(
        "euros.\n\nValid in May."
    )


def test_words_that_were_only_cut_otherwise_are_not_lost():
    passages = [["10", "6"], ["50 ", "m", "g"], ["a", "b", "c"], ["x", " ", "y"]]
    assert with_lost_text(text := "10^6\n\n50 µg\n\nac\n\nxy", passages, "m\nb") == text


def test_a_word_that_is_cut_in_one_place_and_whole_in_another_is_not_doubled():
    assert with_lost_text("1^2\n\n12", [["1", "2"], ["12"]]) == "1^2\n\n12"


def test_a_lost_passage_keeps_a_word_that_is_also_elsewhere():
    passages = [["Take ", "40", " tablets."], ["Page 140, 1", "0"]]
    assert with_lost_text("Page 140, 1^0", passages) == "Take 40 tablets.\n\nPage 140, 1^0"
