import pytest

from loadstone._text.blocks import frames, headings
from loadstone._text.markdown import escape, fenced, pipe_table

MARKUP = ["# of users", "> 5", "```", "~~~", "[1]: note", "* * *", "___", "--", "==", "<b>"]


@pytest.mark.parametrize("line", MARKUP)
def test_text_does_not_turn_into_markup(line):
    assert escape(line) == f"\\{line}"
    assert escape(f"Above\n {line}") == f"Above\n \\{line}"
    assert not headings(escape(f"Above\n{line}"))


@pytest.mark.parametrize("text", ["#1 seller", "<5%", "a > b", "=", "= = =", "- item", "[1] Knuth"])
def test_what_is_no_markup_stays_as_written(text):
    assert escape(text) == text


def test_a_table():
    rows = [["Plan", "Price"], ["a|b", ""]]
    assert pipe_table(rows) == "| Plan | Price |\n| --- | --- |\n| a\\|b |  |"
    assert pipe_table(rows, padded=False) == "|Plan|Price|\n|---|---|\n|a\\|b||"


def test_code_cannot_close_its_fence():
    text = fenced("a\n```\nb", "sh")
    assert text == "````sh\na\n```\nb\n````"
    assert [(frame.start, frame.end) for frame in frames(text)] == [(0, len(text))]
