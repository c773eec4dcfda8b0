"""What is content on the pages that rules decide: manuals, short pages and plain ones."""

import subprocess
import sys

import pytest
import turbohtml

from loadstone._errors import Failed, UsageError
from loadstone._html import extract, main_content

LINKS = "".join(f'<li><a href="/{number}">JUNK {number}</a></li>' for number in range(200))
SMALL_PRINT = (
    "<p>JUNK is a trade mark, and every right in it is reserved to the fullest extent of the law.</p>" * 40
)
TEXT = "<h1>Billing</h1><p>Invoices go out monthly.</p><p>Pay in 30 days.</p>"
MARKDOWN = "# Billing\n\nInvoices go out monthly.\n\nPay in 30 days."

FRAMED = {
    "main": f"<nav><ul>{LINKS}</ul></nav><main>{TEXT}</main><footer>{SMALL_PRINT}</footer>",
    "article": (
        f"<header>JUNK</header><article>{TEXT}</article><aside>JUNK</aside><footer>{SMALL_PRINT}</footer>"
    ),
    "page chrome within main": f"<main><nav>{LINKS}</nav>{TEXT}<footer>{SMALL_PRINT}</footer></main>",
    "roles": f'<div role="navigation">{LINKS}</div><div role="main">{TEXT}</div><div>JUNK</div>',
    "classes": (
        '<div class="cookie-banner"><p>JUNK</p><button>Accept</button></div>'
        f'<div class="sidebar"><ul>{LINKS}</ul></div><div class="content">{TEXT}</div>'
        '<div class="footer">JUNK</div><script>JUNK</script>'
    ),
    "other classes": (
        f'<div id="gdpr-consent">JUNK</div><div class="topbar"><ul>{LINKS}</ul></div><div>{TEXT}</div>'
        '<div class="newsletter-box">JUNK</div><div id="page-footer">JUNK</div>'
    ),
    "unwanted twice over": f'<a class="skip" href="#main">JUNK</a>{TEXT}',
    "languages": f"<main>{TEXT}<ul>{'<li><a hreflang=de href=/de>JUNK</a>' * 2}</ul></main>",
    "named languages": f"{TEXT}<div class=language-switcher>{'<a href=/de>JUNK</a>' * 2}</div>",
    "unnamed menu": f"<ul>{LINKS}</ul>{TEXT}",
    "hidden": (
        f'<main>{TEXT}<p hidden>JUNK</p><div style="DISPLAY: none">JUNK</div><dialog>JUNK</dialog></main>'
    ),
    "hidden until a script runs": f'<div style="display:none">{TEXT}</div>',
    "unclosed nav": f"<nav><ul>{LINKS}</ul><main>{TEXT}</main>",
    "a name for the whole page": f'<div class="page has-sidebar modal-open">{TEXT}</div>',
    "notice": f"<body><noscript><p>Bitte aktivieren Sie JavaScript. JUNK</p></noscript>{TEXT}",
    "noscript content": f"<div id=app></div><noscript>{TEXT}</noscript>",
    "self-closed tracker": f'<body><noscript><iframe src="/t"/></noscript>{TEXT}',
    "template": f"{TEXT}<template><p>JUNK</p></template>",
    "a button that is an icon": f'{TEXT}<button class="material-icons">JUNK</button>',
    "Sphinx": (
        f'<div class="related">JUNK</div><div class="body" role="main">{TEXT}</div><div>{SMALL_PRINT}</div>'
    ),
    "DocBook": (
        f'<div class="navheader">JUNK</div><div class="sect1">{TEXT}</div><div class="navfooter">JUNK</div>'
    ),
    "Docusaurus": f'<main><div>JUNK</div><div class="theme-doc-markdown">{TEXT}</div><div>JUNK</div></main>',
}


@pytest.mark.parametrize("html", FRAMED.values(), ids=FRAMED)
def test_only_the_content_is_kept(html):
    assert extract(html) == MARKDOWN


SHORT = {
    "status line": (
        "<nav><a href=/>Home</a></nav><main><p>All systems are up.</p></main>",
        "All systems are up.",
    ),
    "bare text": ("Not found", "Not found"),
    "heading alone": ("<nav><a href=/>Home</a></nav><main><h1>404</h1></main><footer>Ltd</footer>", "# 404"),
    "login": (
        "<h1>Sign in</h1><form><label>Name<input></label><button>Go</button></form>",
        "# Sign in\n\nName",
    ),
    "button alone": ("<form><input><button>Log in</button></form>", "Log in"),
    "dialog alone": ('<div role="dialog">Please sign in.</div>', "Please sign in."),
    "list of links": ("<ul><li><a href=a>A</a><li><a href=b>B</a></ul>", "- [A](a)\n- [B](b)"),
    "hub in a nav": ("<h1>Guides</h1><nav><a href=a>A</a></nav><footer>Ltd</footer>", "# Guides\n\n[A](a)"),
    "hub within main": ("<nav><a href=/>Home</a></nav><main><nav><a href=a>A</a></nav></main>", "[A](a)"),
    "text beside an empty main": ("<main></main><p>Moved.</p>", "Moved."),
    "nothing": ("", ""),
    "frames": ("<frameset><frame src=a></frameset>", ""),
    "shell": ('<div id="root"></div><noscript>You need to enable JavaScript to run this app.</noscript>', ""),
    "shell with menus": ('<nav><a href=/>Home</a></nav><div id="root"></div><footer>Ltd</footer>', ""),
}


@pytest.mark.parametrize(("html", "expected"), SHORT.values(), ids=SHORT)
def test_a_short_page_gives_what_it_says(html, expected):
    assert extract(html) == expected


KEPT = {
    "inactive tab": '<div role="tabpanel">One</div><div role="tabpanel" hidden>WANTED</div>',
    "tab by class": '<div class="tabs"><div>One</div><div style="display:none">WANTED</div></div>',
    "closed details": "<details><summary>More</summary><p>WANTED</p></details>",
    "folded question": '<button aria-expanded="false">WANTED?</button>',
    "folded answer": '<button aria-controls="a1">Fees</button><div id="a1" hidden>WANTED</div>',
    "open shadow root": '<x-a><template shadowrootmode="open"><p>WANTED</p></template></x-a>',
    "closed shadow root": '<div><template shadowrootmode="closed"><p>WANTED</p></template></div>',
    "slot": (
        '<x-a><template shadowrootmode="open"><p><slot name="s"></slot>'
        '</p></template><b slot="s">WANTED</b></x-a>'
    ),
    "shadow root within another": (
        '<x-a><template shadowrootmode="open"><x-b><template shadowrootmode="open">WANTED</template></x-b>'
        "</template></x-a>"
    ),
    "topic named like a banner": (
        '<div class="section" id="cookie-consent"><h2>Consent</h2><p>WANTED</p></div>'
    ),
    "topic named like a menu": '<section id="navigation"><h2>Navigation</h2><a href=a>WANTED</a></section>',
    "topic named like a footer": '<div id="footer"><h2>Footer</h2><p>WANTED</p></div>',
    "restaurant's menu": '<ul class="menu"><li>WANTED with rice</li></ul>',
    "footnote": '<aside class="footnote"><p>WANTED</p></aside>',
    "article's header": "<header><p>WANTED</p></header>",
    "quotation's author": "<blockquote>Go.<footer>WANTED</footer></blockquote>",
}


@pytest.mark.parametrize("html", KEPT.values(), ids=KEPT)
def test_content_in_odd_places_is_kept(html):
    assert extract(f"<main>{TEXT}{html}</main>").count("WANTED") == 1


def test_an_undeclared_encoding_is_detected():
    text = "Мост через гавань снова открыт после двух лет ремонта."
    assert extract(f"<p>{text}".encode("cp1251")) == text


def selected(html, selector):
    return main_content(turbohtml.parse(html), None, select=selector).text


def test_a_selector_names_the_content():
    html = f"<nav class=x>A<b class=x>B</b></nav>{TEXT}<span class=x hidden>C<script>JUNK</script></span>"
    assert selected(html, ".x") == "AB\n\nC"


@pytest.mark.parametrize(
    ("selector", "expected"), [("td", "a\n\nb"), ("tr", "a b"), ("html", "| a | b |\n| --- | --- |")]
)
def test_a_selector_may_name_any_element(selector, expected):
    assert selected("<title>T</title><table><tr><td>a<td>b</table>", selector) == expected


def test_a_selector_that_matches_nothing_fails_the_page():
    with pytest.raises(Failed, match=r"no-match.*--select"):
        selected(TEXT, "#content")


def test_a_malformed_selector_is_misuse():
    with pytest.raises(UsageError, match="--select"):
        selected(TEXT, "div[")


def test_a_plain_page_needs_no_model():
    script = (
        "from loadstone import extract; from loadstone._html.choice import model;"
        f"print(extract({TEXT!r})[:9], model.shipped_model.cache_info().misses)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "# Billing 0\n"
