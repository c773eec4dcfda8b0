"""Every word of a page is in its text, or is counted under the reason that it was left out."""

import random
import re
from collections import Counter
from itertools import count

import pytest
from runs import load_folder, write_files
from stories import STORIES, article, cluttered

from loadstone._html import Account, main_content, parse_html


def accounted(html, select=None):
    account = Account(with_positions=True)
    text = main_content(parse_html(html), None, select=select, account=account).text
    return text, [omission for omission in account.omissions(text) if omission.text]


PIECES = [
    *(f"<{tag}>@</{tag}>" for tag in ("p", "p", "p", "h1", "h2", "pre", "button", "noscript", "textarea")),
    *(
        f"<{tag}>%</{tag}>"
        for tag in ("nav", "footer", "header", "aside", "main", "article", "dialog", "form")
    ),
    *(
        f"<div class={name}>%</div>"
        for name in (
            "comments",
            "related",
            "ad",
            "sidebar",
            "menu",
            "story",
            "card",
            "toc",
            "a",
            "b",
            "c",
            "d",
        )
    ),
    "@",
    "<a href=/a>@</a> ",
    "<a href=/a>%</a>",
    "<ul><li><a href=/a>@</a><li>%</ul>",
    "<table><tr><td>@<td>%</table>",
    "<dl><dt>@<dd>%</dl>",
    "<div hidden>%</div>",
    "<p>@ <span hidden>@</span> <span class=sr-only>@</span></p>",
    "<select><option>@</select>",
    "<svg><text>@</text></svg>",
    "<details><summary>@</summary>%</details>",
    "<div class=body role=main>%</div>",
    "<script>unread</script>",
]


def random_page(seed):
    pick, numbers = random.Random(seed), count()

    def fill(piece, depth):
        def inner(match):
            if match[0] == "@" or depth > 3:
                return f" {' '.join(f'w{next(numbers)}x' for _ in range(pick.choice([1, 3, 30])))} "
            return "".join(fill(pick.choice(PIECES), depth + 1) for _ in range(pick.randint(1, 4)))

        return re.sub("[@%]", inner, piece)

    return fill("<body>%%", 0)


@pytest.mark.parametrize("select", [None, "body > *:first-child, p"])
def test_each_word_is_kept_or_left_out_once(select):
    for seed in range(150):
        html = random_page(seed) + "<p></p>"
        text, omissions = accounted(html, select)
        found = Counter(re.findall(r"w\d+x|unread", " ".join([text, *(each.text for each in omissions)])))
        assert found == Counter(re.findall(r"w\d+x", html)), seed


def test_each_omission_has_its_kind_and_its_place():
    story = STORIES["en"]
    middle = "<div class=ad>Buy boots</div>"
    comments = "<div class=comments><div class=comment><cite>A reader</cite><p>At last.</p></div></div>"
    html = "<nav>Home</nav>" + cluttered(story, article(story, middle) + "<p hidden>Draft</p>" + comments)
    text, omissions = accounted('<meta property="og:type" content="article">' + html)
    found = {omission.text: (omission.kind, omission.at) for omission in omissions}
    assert found["Home"] == ("page-chrome", 0)
    assert found["Buy boots"] == ("adverts", text.index("## "))
    assert found["Draft"] == ("hidden", len(text))
    assert found["At last."] == ("comments", len(text))
    assert found[story.teasers[0]] == ("teasers", len(text))


@pytest.mark.parametrize(
    ("options", "omitted"),
    [
        ({}, {"page-chrome": 3, "hidden": 2, "drawings": 1}),
        ({"select": "h1"}, {"not-selected": 8}),
        ({"raw": True}, {}),
    ],
)
def test_the_ledger_counts_a_files_omissions(tmp_path, options, omitted):
    html = (
        "<nav><a href=a>Home</a><a href=b>Our work</a></nav><main><h1>Tides</h1><p>Twice daily.</p>"
        "<p hidden>Old draft</p><svg><style>a{}</style><text>High</text></svg></main><script>go()</script>"
    )
    assert load_folder(write_files(tmp_path, {"a.html": html}), **options).entry("a.html").omitted == omitted


@pytest.mark.parametrize(
    "around", ["<ul><li>{}</ul>", "<table><tr><th>A<th>B<tr><td>a<td>{}</table>", "<h2>{}"]
)
def test_content_within_a_list_table_or_heading_is_not_also_left_out(around):
    account = Account(with_doubts=True)
    html = "<div>Harbour office</div>" + around.format("<main><p>Tides turn.</p></main>")
    text = main_content(parse_html(html), None, account=account).text
    assert text == "Tides turn." and account.doubts(text)[0].text == "Harbour office"
    assert not any("Tides" in omission.text for omission in account.omissions(text))
