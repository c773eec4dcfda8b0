"""Icons, tables of boxes, tabs, folds, streamed parts and frames say what they show."""

from html import escape

import pytest

from loadstone._errors import Failed
from loadstone._html import check_nesting, extract, find_signals, parse_html
from tests.stories import STORIES, article, by_model, cluttered


def written(html):
    return extract(f"<main>{html}</main>")


def drawn(path):
    return f"<svg viewBox='0 0 24 24'><path d='{path}'/></svg>"


RING = "M12 1a11 11 0 0 1 11 11 11 11 0 01-11 11A11 11 0 0 1 1 12 11 11 0 0 1 12 1z"
ICONS = {
    "a label": ("<svg aria-label='Not offered'></svg>", "Not offered"),
    "a title": ("<svg><title>Ja</title></svg>", "Ja"),
    "a wrapper's title": ("<span title=Planned><i class=dot></i></span>", "Planned"),
    "text for screen readers": ("<i class='fa fa-check'></i><span class=sr-only>Offered</span>", "Offered"),
    "a font's tick": ("<i class='fa-solid fa-circle-check'></i>", "✓"),
    "a font's cross": ("<span class='bi bi-x-lg'></span>", "✗"),
    "a font's dash": ("<i class=icon-minus></i>", "–"),
    "a ligature": ("<span class=material-icons>close</span>", "✗"),
    "a negation": ("<span class=not-included></span>", "✗"),
    "a sprite": ("<svg><use href='/all.svg#icon-tick'/></svg>", "✓"),
    "a label that names the drawing": ("<svg aria-label='check icon'></svg>", "✓"),
    "a file's name": ("<img src=/a/green-tick.png alt=''>", "✓"),
    "a picture's description": ("<img src=/a/x.svg alt=Missing>", "Missing"),
    "an emoji": ("<img class=emoji src=/2705.png alt=✅>", "✅"),
    "a checkbox": ("<input type=checkbox checked disabled>", "☑"),
    "a colour": ("<span class='dot bg-red-500'></span>", "🔴"),
    "a drawn tick": (drawn("m4 13 5 5L20 6"), "✓"),
    "a drawn cross": ("<svg><line x1=5 y1=5 x2=19 y2=19 /><polyline points='19,5 5,19'/></svg>", "✗"),
    "a tick in a ring": (drawn(f"{RING}M7 12l3 4 7-8"), "✓"),
    "another drawing": (drawn("M5 8l7 8 7-8"), ""),
    "beside text": ("<i class='fa fa-times'></i>By phone", "✗ By phone"),
    "the one on show": ("<i class=icon-check hidden></i><i class=icon-cross></i>", "✗"),
    "a name in an attribute": ("<i data-feather=x></i>", "✗"),
    "a name after its set's": ("<span class='dashicons dashicons-yes'></span>", "✓"),
    "an empty checkbox": ("<i class=material-icons>check_box_outline_blank</i>", "✗"),
    "a greyed tick": ("<i class='icon-check disabled'></i>", "✗"),
    "an invisible tick": ("<i class='icon-check invisible'></i>", ""),
    "a size": ("<i class='fa fa-info fa-2x'></i>", ""),
    "another thing's name": ("<i class='fa fa-money-check'></i>", ""),
    "a spacer": ("<img src=/clear.gif>", ""),
    "a button that removes the row": ("<button><i class=icon-close></i></button>", ""),
    "a box that selects the row": ("<input type=checkbox>", ""),
    "spacing": ("<span class='space-x-2 no-wrap'></span>", ""),
    "a photograph": ("<img src=/fern.jpg alt=Fern>", "![Fern](/fern.jpg)"),
}


@pytest.mark.parametrize(("icon", "meaning"), ICONS.values(), ids=ICONS)
def test_an_icon_in_a_cell_says_what_it_means(icon, meaning):
    text = written(f"<table><tr><th>Part<th>Hub<tr><td>Help<td>{icon}</table>")
    assert text.splitlines()[-1] == f"| Help | {meaning} |"


LISTS = {
    "features": ("<li><i class=icon-check></i>Mail<li><i class=icon-x></i>Phone", "- ✓ Mail\n- ✗ Phone"),
    "ticks as bullets": (
        "<li><i class=icon-check></i>Mail<li><i class=icon-check></i>Chat",
        "- Mail\n- Chat",
    ),
    "dashes": ("<li><i class=icon-check></i>Mail<li><i class=icon-dash></i>Fax", "- ✓ Mail\n- – Fax"),
    "tasks": (
        "<li><input type=checkbox disabled checked> Dig<li><label><input type=checkbox disabled></label> Sow",
        "- [x] Dig\n- [ ] Sow",
    ),
}


@pytest.mark.parametrize(("items", "expected"), LISTS.values(), ids=LISTS)
def test_marks_that_tell_items_apart_are_kept(items, expected):
    assert written(f"<ul>{items}</ul>") == expected


HEAD = "<div role=row><span role=columnheader>Bed</span><span role=columnheader>Crop</span></div>"
GRIDS = {
    "rows": f"<div role=table>{HEAD}<div role=row><p role=cell>1<p role=cell>Kale</div></div>",
    "groups and wrappers": f"<div role=grid><div role=rowgroup>{HEAD}</div><div role=rowgroup><ul role=row>"
    "<li><div><b role=none></b><span role=rowheader>1</span></div><li role=gridcell>Kale</ul></div></div>",
    "cells with no role": f"<div role=table>{HEAD}<div role=row><div>1</div> <div>Kale</div></div></div>",
    "a hidden copy": f"<div role=table>{HEAD}<div hidden>{HEAD}</div><div role=row><p>1<p>Kale</div></div>",
}


@pytest.mark.parametrize("html", GRIDS.values(), ids=GRIDS)
def test_boxes_with_the_roles_of_a_table_are_one(html):
    assert written(html) == "| Bed | Crop |\n| --- | --- |\n| 1 | Kale |"


def test_a_cell_stands_in_the_column_that_it_names():
    html = "<div role=grid><div role=row><p>A<p>B<p>C</div><div role=row><p>1<p aria-colindex=3>3</div></div>"
    assert written(html).endswith("| 1 |  | 3 |")


def test_text_among_a_grids_rows_keeps_its_place():
    html = f"<div role=table><p>Beds</p>{HEAD}<p>North</p><div role=row><p>1<p>Kale</div><p>End</p></div>"
    assert written(html) == "Beds\n\n| Bed | Crop |\n| --- | --- |\n| North |  |\n| 1 | Kale |\n\nEnd"


TABS = {
    "roles": "<div role=tablist><button role=tab aria-controls=a>Pot</button><button role=tab "
    "aria-controls=b>Bed</button></div><div id=a>One</div><div id=b hidden>Two</div>",
    "roles alone": "<ul role=tablist><li role=tab>Pot<li role=tab>Bed</ul>"
    "<div><div role=tabpanel>One</div><div role=tabpanel hidden>Two</div></div>",
    "links in a menu": "<nav><a data-bs-toggle=tab href=#a>Pot</a><a data-bs-toggle=tab href=#b>Bed</a></nav>"
    "<div id=a>One</div><div id=b>Two</div>",
    "links in a list": "<ul class=tabs><li><a href=#a>Pot</a><li><a href=#b>Bed</a></ul>"
    "<div id=a>One</div><div id=b style='display:none'>Two</div>",
    "radio buttons": "<div class=tabbed-labels><label for=a>Pot</label><label for=b>Bed</label></div>"
    "<div><div>One</div><div>Two</div></div>",
    "by turns": "<div class=tab-set><label>Pot</label><div>One</div><label>Bed</label><div>Two</div></div>",
    "buttons": "<div><div class=tab><button>Pot</button><button>Bed</button></div>"
    "<section>One</section><section hidden>Two</section></div>",
}


@pytest.mark.parametrize("html", TABS.values(), ids=TABS)
def test_each_tabs_label_stands_before_its_panel(html):
    assert written(html) == "**Pot**\n\nOne\n\n**Bed**\n\nTwo"


def test_panels_that_name_their_labels_may_come_in_any_order():
    html = "<div role=tablist><a role=tab id=a>Pot</a><a role=tab id=b>Bed</a></div>"
    html += "<div role=tabpanel aria-labelledby=b>Two</div><div role=tabpanel aria-labelledby=a>One</div>"
    assert written(html).split() == ["**Bed**", "Two", "**Pot**", "One"]


def test_sets_of_tabs_may_use_the_same_ids():
    assert written(TABS["links in a list"] * 2).split() == ["**Pot**", "One", "**Bed**", "Two"] * 2


@pytest.mark.parametrize("first", ["unsent", "shown"], ids=["a panel each", "one panel"])
def test_the_only_panel_is_the_selected_tabs(first):
    html = f"<div role=tablist><a role=tab aria-controls={first}>Pot</a><a role=tab aria-controls=shown "
    html += "aria-selected=true>Bed</a></div><div id=shown>Two</div><div>Other text</div>"
    assert written(html) == "Pot\n\n**Bed**\n\nTwo\n\nOther text"


def test_a_label_stays_though_its_code_begins_with_it():
    html = "<div class=tabs><label>pip</label><label>uv</label></div>"
    html += "<pre><span>pip</span> install</pre><pre><span>uv</span> add</pre>"
    assert written(html) == "**pip**\n\n```\npip install\n```\n\n**uv**\n\n```\nuv add\n```"


def test_filters_above_a_list_label_nothing():
    assert "**" not in written(
        "<div class=tabs><button>All</button><button>New</button></div><div>A</div><div>B"
    )


def test_tabs_within_an_article_are_kept_as_a_set():
    story = STORIES["en"]
    assert "**Pot**\n\nOne\n\n**Bed**\n\nTwo" in by_model(cluttered(story, article(story, TABS["by turns"])))


def test_labels_without_panels_are_separate_words():
    assert written("<div class=tabs><label for=a>pot</label><label for=b>bed</label></div>") == "pot bed"


FOLDED = {
    "a definition": "<dl><dt>Frost<dd hidden>FOLDED</dl>",
    "after a question": "<p>Is it hardy?</p><div style='display:none'>FOLDED</div><p>More.",
    "all under a heading": "<h3>Frost</h3><div hidden>FOLDED</div><h3>Heat</h3><p>Shade it.",
    "after a control": "<div><button aria-expanded=false>Frost</button></div><p hidden>FOLDED<p>More.",
    "in a wrapper": "<h3><a aria-expanded=false>Frost</a></h3><div><p hidden>FOLDED</div><p>More.",
    "before its control": "<p>Frost <span id=a hidden>FOLDED</span><button aria-controls=a>More</button>",
    "an id that names the topic": "<h3>Is it hardy?</h3><div id=frost-alert hidden>FOLDED</div><p>More.",
    "among questions": "<div class=faq><div>Frost</div><div hidden>FOLDED</div></div>",
    "after a named title": "<div class=faq-title>Frost</div><div hidden>FOLDED</div><p>More.",
}
HIDDEN = {
    "a dialog": "<p>Delete it?</p><div role=dialog hidden>UNSEEN</div>",
    "an error": "<h3>Sign up</h3><p class=formError hidden>UNSEEN</p>",
    "an error in a panel": "<div class=panel><p>Send it.</p><div role=alert hidden>UNSEEN</div></div>",
    "a menu": "<button aria-expanded=false aria-haspopup=true>Sort</button><ul hidden><li>UNSEEN</ul>",
    "a control's dialog": "<a aria-controls=a>Call</a><div id=a class=site-modal hidden>UNSEEN</div>",
    "thanks for a vote": "<p>Did this help?</p><p class=feedback-yes hidden>UNSEEN</p>",
    "a template": "<h3>Results</h3><div id=row-template hidden>UNSEEN</div>",
    "a copy for phones": "<h3>Sizes</h3><div class=sizes-mobile hidden>UNSEEN</div>",
    "a copy beside the text": "<h3>Sizes</h3><div hidden>UNSEEN</div><p>Small and large.",
    "another control's box": "<button aria-expanded=false aria-controls=b>Cart</button><p hidden>UNSEEN",
}


@pytest.mark.parametrize("html", FOLDED.values(), ids=FOLDED)
def test_folded_text_is_read_with_its_title(html):
    text = written(f"<h1>Kale</h1><p>It grows.</p>{html}")
    assert "FOLDED" in text
    assert "Frost" in text or "hardy" in text


@pytest.mark.parametrize("html", HIDDEN.values(), ids=HIDDEN)
def test_text_for_another_occasion_stays_hidden(html):
    assert "UNSEEN" not in written(f"<h1>Kale</h1><p>It grows.</p>{html}")


def boundary(name, fallback="<p>Loading..."):
    return f"<!--$?--><template id={name}></template>{fallback}</p><!--/$-->"


STREAMS = {
    "paired by a script": f"<main>{boundary('B:0')}<p>Three</main>"
    "<div hidden id=S:7><p>One<p>Two</div><script>$RC('B:0','S:7')</script>",
    "paired by number": f"<main>{boundary('xB:a')}<p>Three</main><div hidden id=xS:a><p>One<p>Two</div>",
    "in pieces": f"<main>{boundary('B:0')}<p>Three</main><div hidden id=S:0><p>One</p><template id=P:1>"
    '</template></div><div hidden id=S:1><p>Two</div><script>$RS("S:1","P:1");$RC("B:0","S:0")</script>',
    "a fallback with a boundary": f"<main>{boundary('B:0', '<!--$--><p>Wait</p><!--/$--><p>Soon')}<p>Three"
    "</main><div hidden id=S:0><p>One<p>Two</div>",
}


@pytest.mark.parametrize("html", STREAMS.values(), ids=STREAMS)
def test_streamed_content_replaces_its_fallback(html):
    assert extract(html) == "One\n\nTwo\n\nThree"
    assert not find_signals(parse_html(html)).shell


def test_streamed_rows_join_their_table():
    html = "<table><tr><th>A<th>B</tr><template id=P:1></template></table>"
    html += "<table hidden><tbody id=S:1><tr><td>1<td>2</table>"
    assert extract(html) == "| A | B |\n| --- | --- |\n| 1 | 2 |"


def test_a_stream_that_broke_off_keeps_its_fallback():
    assert find_signals(parse_html(f"<main>{boundary('B:0')}</main><script>go()</script>")).shell


def framed(html, depth=1):
    for _ in range(depth):
        html = f'<iframe srcdoc="{escape(html)}"></iframe>'
    return html


def test_a_frames_own_text_is_read_in_place():
    inner = "<title>Frame</title><main><meta name=robots content=noindex><a href=/b>Two</a></main>"
    html = f"<main><p>One</p>{framed(inner, 4)}<p>Three</p></main>"
    assert extract(html) == "One\n\n[Two](/b)\n\nThree"
    assert [element.tag for element in parse_html(html).select("a, meta, title")] == ["a"]


def test_a_hidden_frame_stays_hidden():
    assert written("<p>One</p><iframe hidden srcdoc=Two></iframe>") == "One"


def test_frames_nested_past_the_limit_are_refused():
    with pytest.raises(Failed, match=r"too-deep.*Frames"):
        check_nesting(parse_html(framed("Deep", 5)), 500)
