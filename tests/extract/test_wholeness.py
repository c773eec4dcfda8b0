"""A cluttered page loses its clutter, but no part of its content: not of a manual, nor of a structure."""

import pytest
from stories import STORIES, article, by_model, cluttered

from loadstone._html import extract

STORY = STORIES["en"]
JUNK = (*STORY.teasers, STORY.appeal, STORY.consent)
NEWS = '<meta property="og:type" content="article">'
INTRODUCTION = (
    "<p>A <code>TideTable</code> holds the high waters of one port for a year. It is read from a file by "
    "<code>read_tides()</code>, and never changes after that, so that threads may share it.</p>"
) + article(STORY)
MEMBERS = {"nextHigh": "The next high water.", "isNeap": "True at a neap tide.", "port": "Its name."}

REFERENCE = {
    "terms": "<dl class=opts>{}</dl>".format(
        "".join(
            f"<dt class=o>--{name}</dt><dd><div class=d>{text}</div></dd>" for name, text in MEMBERS.items()
        )
    ),
    "signatures": "".join(
        f"<div class=member><h3 id={name}>Member</h3><div class=proto>Tide {name}()</div>"
        f"<div class=meta>{text}</div></div>"
        for name, text in MEMBERS.items()
    ),
    "an index of links": "<h2 id=all>All</h2>"
    + "".join(
        f"<div class=card><h4><a href=/{name}>{name}</a></h4><div class=teaser>{text}</div></div>"
        for name, text in MEMBERS.items()
    ),
    "related pages": "<div class=related-types><h2 id=see>See</h2><ul>{}</ul></div>".format(
        "".join(f"<li><a href=/{name}>{name}</a> {text}" for name, text in MEMBERS.items())
    ),
    "comments on members": "".join(
        f"<section class=doc-member><h3 id={name}>{name}</h3><div class=doc-comment>{text}</div></section>"
        for name, text in MEMBERS.items()
    ),
}


@pytest.mark.parametrize("members", REFERENCE.values(), ids=REFERENCE)
def test_a_reference_page_keeps_all_its_members_and_no_clutter(members):
    text = by_model(cluttered(STORY, f"<div class=about>{INTRODUCTION}</div><div class=more>{members}</div>"))
    assert [part for member in MEMBERS.items() for part in member if part not in text] == []
    assert [junk for junk in JUNK if junk in text] == []


def test_a_manual_goes_on_past_the_box_of_its_introduction():
    setting = (
        "<div class=part><h2 id=s>Datum</h2><dl><dt>Default</dt><dd>chart</dd></dl><p>Since 2.1.</p></div>"
    )
    page = cluttered(STORY, INTRODUCTION).replace('<div class="rail">', f'{setting}<div class="rail">')
    assert by_model(page).endswith("Since 2.1.")


PORTS = "".join(f"<li><a href=/{port}>{port}</a>" for port in ("Hull", "WANTED", "Leith", "Cork"))
STRUCTURES = {
    "links after a colon": f"<p>Your ticket is good on the ferries to:</p><ul class=links>{PORTS}</ul>",
    "links after a label": f"<p>Ports:</p><ul class=links>{PORTS}</ul>",
    "the label of a list": f"<div class=meta>WANTED:</div><ul><li>{STORIES['de'].paragraphs[0]}</ul>",
    "a term": f"<dl><dt><a href=/w>WANTED</a></dt><dd><p>{STORIES['de'].paragraphs[0]}</p></dd></dl>",
    "a signature": f"<h3>Tolls</h3><div class=meta>WANTED</div><p>{STORIES['de'].paragraphs[0]}</p>",
    "a warning": "<aside class='widget widget--warning'><div class=label>Mind</div><div>WANTED</div></aside>",
    "a quoted post": "<blockquote class=twitter-tweet><p>WANTED, at last!</p>A rider</blockquote>",
    "a recipe": "<div class=dish><div class=time>WANTED</div><div><h3>Use</h3><ul><li>Cod</ul></div></div>",
    "a line in a box": "<div class=needs><p>WANTED</p></div>",
    "links under a heading": f"<h2>Ports</h2><div class=columns><ul>{PORTS}</ul></div>",
    "a card's last line": "<div class=card><p>No refunds.</p><footer>WANTED</footer></div>",
    "a labelled link": "<p>Download: <a href=/r.pdf>The WANTED report of the bridge's inspectors</a></p>",
    "footnotes": "<div class=footnotes><div><a href=#r>1</a> WANTED</div></div>",
    "a topic named like a banner": (
        "<div class=parental-consent><h3>Children</h3><p>Those under twelve may cross by bicycle only if a "
        "parent has signed the WANTED form, which every school has.</p></div>"
    ),
}


@pytest.mark.parametrize("html", STRUCTURES.values(), ids=STRUCTURES)
def test_a_structure_within_an_article_is_not_cut(html):
    text = by_model(NEWS + cluttered(STORY, article(STORY, html)))
    assert "WANTED" in text
    assert [junk for junk in JUNK if junk in text] == []


def test_the_lead_under_a_headline_is_kept():
    lead = (
        "Two years of detours are over for the twenty thousand people who cross the harbour on a working day."
    )
    page = cluttered(STORY, article(STORY)).replace(
        "</h1>", f"</h1><div class=teaser-hero><p>{lead}</p></div>"
    )
    assert by_model(NEWS + page).split("\n\n")[1] == lead


def test_an_answer_that_two_questions_share_stays_with_both():
    answer = STORIES["de"].paragraphs[0]
    questions = "".join(f"<h3>{question}</h3><p>{answer}</p>" for question in ("By tram?", "On foot?"))
    assert by_model(cluttered(STORY, article(STORY, questions))).count(answer) == 2


def test_a_passage_under_like_headings_of_two_sections_stays_in_both():
    step = STORIES["de"].paragraphs[0]
    sections = "".join(f"<h2>{name}</h2><h3>Fares</h3><p>{step}</p>" for name in ("Tram", "Ferry"))
    assert by_model(cluttered(STORY, article(STORY, sections))).count(step) == 2


def test_a_line_under_two_bold_labels_stays_under_both():
    hours = "<p>Open on working days from nine to five, and on Saturdays until noon.</p>"
    banks = "".join(f"<p><b>{bank} bank</b></p>{hours}" for bank in ("North", "South"))
    assert by_model(cluttered(STORY, article(STORY, banks))).count("until noon") == 2


def test_an_article_loses_its_pointers_to_others():
    pointer = "<p>Read also: <a href=/t>Why the tunnel will never be built at all</a></p>"
    assert "tunnel" not in by_model(NEWS + cluttered(STORY, article(STORY, pointer)))


def test_an_article_loses_its_comments_however_long_they_are():
    long = STORIES["de"].paragraphs
    comments = "".join(f"<div class=comment><cite>A reader</cite><p>{text}</p></div>" for text in long)
    text = by_model(NEWS + cluttered(STORY, f"{article(STORY)}<div class=comments>{comments}</div>"))
    assert STORY.paragraphs[-1] in text and not any(comment in text for comment in long)


TEXT = "<h1>Shares</h1><p>The company has one class of shares, and each has one vote at the meeting.</p>"
NAMES = {
    "<div class=share-capital><p>WANTED shares have been issued.</p></div>": True,
    "<div class=related-party-deals><p>WANTED</p></div>": True,
    "<div class=modal-verbs><p>WANTED</p></div>": True,
    "<div class=cookies><h2>Cookies</h2><p>WANTED</p></div>": True,
    "<section id=comments><h2>Comments</h2><p>WANTED begins one.</p></section>": True,
    "<footer><ol class=footnotes><li>WANTED</ol></footer>": True,
    "<div class='plan popular'><h3>WANTED</h3><p>For fleets of ten ships.</p><a href=b>Buy</a></div>": True,
    "<div id=social><h2>People</h2><p>WANTED</p></div>": True,
    "<div class=cookie-list><table><tr><th>Name<th>Use<tr><td>sid<td>WANTED</table></div>": True,
    "<div id=method-i-skip><a href=#s>WANTED</a></div>": True,
    "<p>See the <a class=popup href=m>WANTED</a> for more.</p>": True,
    "<p>The rules are published here:</p><ul>" + "<li><a hreflang=en href=a>WANTED</a>" * 2 + "</ul>": True,
    "<h3>issue()</h3><div class=comment>WANTED</div>": True,
    "<section><h2>Fees</h2><p>Ten a share.</p><footer>WANTED</footer></section>": True,
    "<aside class=note>See <a href=a>the WANTED rules</a></aside>": True,
    "<div class=toc><a href=other>WANTED</a></div>": True,
    "<div class=toc><a href=#votes>WANTED</a></div>": False,
    "<div class=share-buttons>WANTED</div>": False,
    "<div class=acme-related><a href=a>WANTED</a></div>": False,
    "<div class=acme-newsletter><p>WANTED</p><form><input></form></div>": False,
    "<div class=docnav><a href=a>WANTED</a></div>": False,
    "<p>Next: <a rel=next href=a>WANTED</a>, up: <a href=b>Contents</a></p>": False,
}


@pytest.mark.parametrize(("html", "is_kept"), NAMES.items())
def test_a_name_that_may_be_a_topic_is_not_enough_to_drop_a_box(html, is_kept):
    assert ("WANTED" in extract(f"<main>{TEXT}{html}</main>")) == is_kept


def test_letters_are_composed_except_in_code():
    assert extract("<p>Cafe\u0301 <code>e\u0301</code>") == "Caf\xe9 `e\u0301`"


def test_a_title_that_is_no_heading_is_kept():
    page = cluttered(STORY, INTRODUCTION).replace("<h1>", "<div class=top-bar>").replace("</h1>", "</div>")
    assert by_model(page).startswith(STORY.title)


@pytest.mark.parametrize(
    "html",
    [
        "<div class=verdict><h3>In short</h3><p>WANTED</p></div>",
        "<div class=faq><h3>Is there a toll?</h3><div style=display:none>WANTED</div></div>",
        "<div class=tabs><div role=tabpanel>By tram</div><div role=tabpanel hidden>WANTED</div></div>",
    ],
)
def test_boxes_at_the_end_of_an_article_are_kept(html):
    assert "WANTED" in by_model(NEWS + cluttered(STORY, f"{article(STORY)}<p>And:</p><p>So.</p>{html}"))
