import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstone._text import split_blocks
from loadstone._text.blocks import headings


@pytest.mark.parametrize(
    "blocks",
    [
        ["# A", "one\ntwo", "| a |\n| - |\n| 1 |"],
        ["```py\na\n\n\nb\n```", "after"],
        ["````\n```\n\n```\n````", "~~~\n```\n\nx\n~~~", "after"],
        ["- item\n\n  ```\n  a\n\n  ```\n\n  more", "after"],
        ["```not `a` fence", "after"],
        ["before", "```\nnever\n\nclosed"],
    ],
)
def test_blocks(blocks):
    assert split_blocks("\n" + "\n \n\n".join(blocks) + "\n") == blocks


@settings(derandomize=True, database=None)
@given(st.lists(st.sampled_from(["", " ", "a", "  b", "```", "- ```", "> ```", "# h", "---"])))
def test_blocks_hold_every_line(lines):
    blocks = split_blocks("\n".join(lines))
    assert [line for line in "\n\n".join(blocks).split("\n") if line.strip()] == [
        x for x in lines if x.strip()
    ]


@pytest.mark.parametrize(
    ("markdown", "found"),
    [
        ("# A #\n## C#\n#tag\n####### seven\n    # code\n#\n", [(1, "A"), (2, "C#")]),
        ("A\n===\n\nB\n---\ntext\n\n---\n\n- item\n---", [(1, "A"), (2, "B")]),
        ("# A\nB\n---", [(1, "A"), (2, "B")]),
        ("```\n# no\n~~~\n# no\n```\n# A", [(1, "A")]),
        ("1. ```sh\n   # no\n   ```\n# A", [(1, "A")]),
        ("- ```\n  left open\n# A", [(1, "A")]),
        ("> ```\n> left open\n\n# A", [(1, "A")]),
        ("```\n    ```\n# no\n```\n# A", [(1, "A")]),
        ("<!--\n# no\n-->\n<pre>\n# no\n</pre>\n# A", [(1, "A")]),
    ],
)
def test_headings_are_never_inside_code(markdown, found):
    assert [(heading.level, heading.text) for heading in headings(markdown)] == found
