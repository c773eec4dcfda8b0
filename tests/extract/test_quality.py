"""What the model keeps of cluttered pages."""

import pytest
from stories import NAMES, NO_NAMES, STORIES, article, by_model, cluttered

from loadstone._html.choice.model import SCALE, Forest


@pytest.mark.parametrize("names", [NAMES, NO_NAMES], ids=["named", "unnamed"])
@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_an_article_comes_whole_and_alone(story, names):
    blocks = [f"# {story.title}", *story.paragraphs[:2], f"## {story.subheading}", *story.paragraphs[2:]]
    assert by_model(cluttered(story, article(story), names)) == "\n\n".join(blocks)


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_every_post_of_a_thread_is_kept(story):
    posts = "".join(
        f'<div class="post"><div class="user"><a href="/u">user{at}</a>'
        f'</div><div class="message">{text}</div>'
        '<div class="actions"><a href="/like">+1</a></div></div>'
        for at, text in enumerate(story.paragraphs)
    )
    text = by_model(cluttered(story, posts))
    assert all(paragraph in text for paragraph in story.paragraphs)
    assert not any(junk in text for junk in (*story.teasers, story.appeal, story.consent))


def test_a_paragraph_for_each_width_of_screen_comes_once():
    story = STORIES["en"]
    second = story.paragraphs[1]
    assert by_model(cluttered(story, article(story, f"<p>{second}</p>"))).count(second) == 1


def test_every_product_of_a_collection_is_kept():
    products = [
        f"{colour} {thing}" for colour in ("Red", "Blue", "Grey") for thing in ("mug", "bowl", "jug", "plate")
    ]
    grid = "".join(
        '<div class="product-card"><img src="/p.jpg"><h3>'
        f'<a href="/p{at}">{name} of glazed stoneware</a></h3>'
        f'<div class="price">${at + 10}.00</div></div>'
        for at, name in enumerate(products)
    )
    text = by_model(cluttered(STORIES["en"], grid))
    assert all(name in text for name in products)
    assert STORIES["en"].consent not in text


STRUCTURE = {
    "code": ('<div class="highlight"><pre>a = 1\n\n© 2024</pre></div>', "```\na = 1\n\n© 2024\n```"),
    "table": ("<table><tr><th>A<th>B<tr><td>1<td>2</table>", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
    "a table of links": (
        "<table><tr><th>A<th>B" + '<tr><td><a href="/1">Ann</a><td><a href="/2">Bo</a>' * 30 + "</table>",
        "| [Ann](/1) | [Bo](/2) |",
    ),
    "list": ('<ul><li>Bring a coat<li><a href="/m">Map</a></ul>', "- Bring a coat\n- [Map](/m)"),
    "short paragraph": ("<p>No.</p>", "\n\nNo.\n\n"),
    "tabs": (
        '<div role="tabpanel">By tram</div><div role="tabpanel" hidden>On foot</div>',
        "By tram\n\nOn foot",
    ),
    "details": ("<details><summary>More</summary><p>Soon.</p></details>", "More\n\nSoon."),
    "picture": ('<figure><img src="/b.jpg" alt="The bridge"></figure>', "![The bridge](/b.jpg)"),
    "spaces between elements": ("<p><b>Yes</b> <i>or</i> <code>no</code></p>", "**Yes** *or* `no`"),
}


@pytest.mark.parametrize(("html", "expected"), STRUCTURE.values(), ids=STRUCTURE)
def test_structure_within_an_article_stays_whole(html, expected):
    assert expected in by_model(cluttered(STORIES["en"], article(STORIES["en"], html)))


@pytest.mark.parametrize(
    "chrome",
    [
        "<footer>Generated on 2024-05-06</footer>",
        f"<footer><p>{STORIES['de'].paragraphs[0] * 30}</p></footer>",
        f"<nav>{'<a href=/a>Archive</a>' * 300}</nav>",
        '<script type="application/ld+json">{"@type": "Product", "description": "A mug"}</script>',
    ],
    ids=["date", "long footer", "menu", "linked data"],
)
def test_other_chrome_gives_the_same_text(chrome):
    story = STORIES["en"]
    assert by_model(cluttered(story, article(story), chrome=chrome)) == by_model(
        cluttered(story, article(story))
    )


def test_trees_score_each_block_by_its_own_path():
    tree = (0, 2 * SCALE, (1, -SCALE, None, None), None)
    forest = Forest(bias=-SCALE, tests=[(0, 254), (1, 0)], trees=[tree])
    chances = forest.predict([bytes([255, 254, 0]), bytes([9, 1, 0])])
    assert chances == pytest.approx([0.731, 0.119, 0.269], abs=0.001)
