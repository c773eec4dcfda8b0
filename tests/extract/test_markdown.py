"""How chosen content is written: code, tables, headings, links, formulas and spacing."""

import pytest
import turbohtml

from loadstone._html import extract, main_content

URL = "https://example.org/docs/page.html"


def written(html):
    return extract(f"<main>{html}</main>", url=URL)


def anchors(html):
    return main_content(turbohtml.parse(f"<main>{html}</main>"), URL).anchors


def table(*rows):
    lines = ["| " + " | ".join(row) + " |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    return "\n".join(lines)


CODE = {
    "spaces between highlighted words": (
        "<pre><span>FROM</span><span> </span><span>go</span></pre>",
        "",
        "FROM go",
    ),
    "indentation": ("<pre>if a_b &lt; 2:\n    return a_b * 2</pre>", "", "if a_b < 2:\n    return a_b * 2"),
    "language on code": ('<pre><code class="hljs language-c++">x;</code></pre>', "c++", "x;"),
    "language on a wrapper": (
        '<div class="highlight-sql"><div><pre>SELECT 1</pre></div></div>',
        "sql",
        "SELECT 1",
    ),
    "language as data": ('<pre data-language="go"><code>x</code></pre>', "go", "x"),
    "no language": ('<div class="highlight-default"><pre>x</pre></div>', "", "x"),
    "line numbers": (
        '<pre><span class="linenos">1</span>a\n<span class="linenos">2</span>b</pre>',
        "",
        "a\nb",
    ),
    "line numbers in a table": (
        '<table><tr><td class="linenos"><pre>1\n2</pre><td class="code"><pre>a\n  b</pre></table>',
        "",
        "a\n  b",
    ),
    "line numbers in an unnamed cell": (
        '<table><tr><td><pre><span class="lnt">1</span></pre><td><pre>a</pre></table>',
        "",
        "a",
    ),
    "a line's own class is not its number": (
        '<pre><span class="line-number">a = 1</span></pre>',
        "",
        "a = 1",
    ),
    "lines as blocks": ("<pre><div>a</div><div>  b</div></pre>", "", "a\n  b"),
    "blank lines": ("<pre>a\n\n\n\\\n- \nb</pre>", "", "a\n\n\n\\\n- \nb"),
    "copy button": ("<pre><button>Copy</button><code>ls</code></pre>", "", "ls"),
    "inside code": ("<code><pre>a\nb</pre></code>", "", "a\nb"),
}


@pytest.mark.parametrize(("html", "language", "code"), CODE.values(), ids=CODE)
def test_code_keeps_its_shape(html, language, code):
    assert written(html) == f"```{language}\n{code}\n```"


TABLES = {
    "paragraphs in cells": (
        "<tr><th>Plan<th>Limit<tr>\n<td><p>Free</p>\n<td><p>5</p><p>a|b</p>",
        table(["Plan", "Limit"], ["Free", "5 a\\|b"]),
    ),
    "a list in a cell": ("<tr><th>A<th>B<tr><td>1<td><ul><li>a</ul>b", table("AB", ["1", "* a b"])),
    "rowspan": (
        "<tr><th>Team<th>Name<th>Age<tr><td rowspan=2>Red<td>Ann<td>31<tr><td>Bo<td>28",
        table(["Team", "Name", "Age"], ["Red", "Ann", "31"], ["Red", "Bo", "28"]),
    ),
    "rowspan in the middle": (
        "<tr><th>A<th>B<th>C<tr><td>1<td rowspan=0>2<td>3<tr><td>4<td>6",
        table(["A", "B", "C"], ["1", "2", "3"], ["4", "2", "6"]),
    ),
    "colspan": (
        "<tr><th>A<th>B<th>C<tr><td colspan=2>both<td>3",
        table(["A", "B", "C"], ["both", "", "3"]),
    ),
    "a span past the edge": ("<tr><th>A<th>B<tr><td colspan=999>all", table(["A", "B"], ["all", ""])),
    "two header rows": (
        "<thead><tr><th rowspan=2>Shop<th colspan=2>2024<tr><th>Q1<th>Q2</thead><tr><td>Oslo<td>1<td>2",
        table(["Shop", "2024 Q1", "2024 Q2"], ["Oslo", "1", "2"]),
    ),
    "foot written first": (
        "<tfoot><tr><td>Sum<td>1</tfoot><thead><tr><th>A<th>B</thead><tbody><tr><td>x<td>1",
        table(["A", "B"], ["x", "1"], ["Sum", "1"]),
    ),
    "a row with only a decoration": (
        "<tr><th>A<th>B<tr><td><img src=x><td><tr><td>1<td>2",
        table("AB", "12"),
    ),
    "caption": ("<caption>Sizes</caption><tr><th>A<th>B<tr><td>1<td>2", "Sizes\n\n" + table("AB", "12")),
    "layout": ("<tr><td><h2>News</h2><p>One.<p>Two.<td><p>Three.", "## News\n\nOne.\n\nTwo.\n\nThree."),
    "data within layout": (
        "<tr><td>Intro<td><table><tr><th>A<th>B<tr><td>1<td>2</table>",
        "Intro\n\n" + table("AB", "12"),
    ),
}


@pytest.mark.parametrize(("rows", "expected"), TABLES.values(), ids=TABLES)
def test_values_stay_under_their_headers(rows, expected):
    assert written(f"<table>{rows}</table>") == expected


def test_heading_levels_and_a_table_survive():
    html = "<h1>One</h1><h2>Two</h2><table><tr><td>a<td>b<tr><td>c<td>d</table>"
    assert extract(html) == "# One\n\n## Two\n\n" + table("ab", "cd")


INLINE = {
    "relative link": ('<a href="../a b.html#x" title="t">a</a>', "[a](https://example.org/a%20b.html#x)"),
    "backslashes": ('<a href="\\a\\b">a</a>', "[a](https://example.org/a/b)"),
    "fragment": ('<a href="#top">up</a>', f"[up]({URL}#top)"),
    "broken link": ('<a href="http://[">a</a>', "a"),
    "script link": ('<a href=" java\nscript:go()">a</a>', "a"),
    "data link": ('<a href="DATA:text/plain,x">a</a>', "a"),
    "empty link": ('a<a href="x"> </a>', "a"),
    "picture": ('<img src="a.png" alt="A\ncat">', "![A cat](https://example.org/docs/a.png)"),
    "late picture": ('<img src="data:,x" data-src="/a.png" alt="A">', "![A](https://example.org/a.png)"),
    "inline picture": ('a<img src="data:image/png;base64,AAAA" alt="A"><img src="b.png">', "a"),
    "card": ('<a href="/x"><h2>Title</h2><p>Text</p></a>', "## [Title](https://example.org/x)\n\nText"),
    "emphasis": ("<b>Note:</b> an <em>odd</em> <del>old</del> one", "**Note:** an *odd* ~~old~~ one"),
    "a change": ("in <del>30</del><ins>14</ins> days", "in ~~30~~ 14 days"),
    "an old price": ("<span>Was </span><s>$30</s><b>$20</b>", "Was ~~$30~~ $20"),
    "struck by a style": ('<p style="text-decoration:line-through">Pay <s>30</s></p>', "~~Pay 30~~"),
    "struck lines": ("<del><p>Pay</p><p>30</p></del>", "~~Pay~~\n\n~~30~~"),
    "emphasis within a word": ("<b>W</b>ord<i>s,</i>too", "Words,too"),
    "names stay searchable": ("max_pages and soft&shy;ware", "max_pages and software"),
    "markup stays text": ("&lt;b&gt; *a* [b](c)", "\\<b> \\*a\\* \\[b\\](c)"),
    "no needless escapes": ("3.5 m[1], f(*a, **b), ~5, C:\\dir", "3.5 m[1], f(*a, **b), ~5, C:\\dir"),
    "no list": ("<p>-5</p><p>#tag</p><p>- a</p><p>1. b</p><p>* c", "-5\n\n#tag\n\n\\- a\n\n1\\. b\n\n\\* c"),
    "a bracket in a link": (
        '<a href="/1">[1</a>, <a href="/2">2]</a>',
        "[\\[1](https://example.org/1), [2\\]](https://example.org/2)",
    ),
    "backslashes in code and TeX": (
        '<code>\\[a\\]</code> [b] <span class="math">\\(\\#a\\\\b\\)</span>',
        "`\\[a\\]` [b] $\\#a\\\\b$",
    ),
    "a break in a permalink": ('<h2>A<a href="#a">#<br></a></h2>b', "## A\n\nb"),
    "odd spaces": ("<p>&nbsp;</p><p>&emsp;a&nbsp;b</p>", "a b"),
    "breaks": ("<p><br>a<br>b<br><br><br><b>c<br></b>d</p>", "a  \nb\n\n**c**  \nd"),
    "breaks within an inline element": ("<font>a<br><br>b<br><span></span>c</font>", "a\n\nb  \nc"),
    "a break within emphasis": ("<b>a<br>b</b> c", "a  \nb c"),
    "breaks within a link": ('<a href="/x">a<br><br>b</a>', "[a  \nb](https://example.org/x)"),
    "preserved space is not code": ('<p style="white-space:pre-wrap">a <b>b</b> c\nd</p>', "a **b** c  \nd"),
    "nor within a sentence": ('a <span style="white-space: pre">b</span> c', "a b c"),
    "powers": ("10<sup>6</sup> on the 1<sup>st</sup>", "10^6 on the 1st"),
    "no shifted text joins a number": (
        "101<sub>2</sub>, 2019.<sup>4</sup>, 10<sup>−3</sup>, 2<sup>n</sup>, "
        "2<sup>2<sup>3</sup></sup>, <sup>1</sup>9",
        "101_2, 2019.^4, 10^−3, 2^n, 2^2^3, 1 9",
    ),
    "other shifted text is searched for as typed": (
        "H<sub>2</sub>O, m<sup>2</sup>, $19.<sup>99</sup>, 2019<sup>[4]</sup>",
        "H2O, m2, $19.99, 2019[4]",
    ),
    "a fraction": ("3<sup>1</sup>/<sub>2</sub> cups", "3 1/2 cups"),
    "a power as Word writes it": (
        '<span>10<o:p></o:p></span><span style="vertical-align:super"><span>−</span></span>'
        "<sup>1</sup><sup>2</sup>",
        "10^−12",
    ),
    "a linked note": ('2019<a href="/n"><sup>4</sup></a>', "2019^[4](https://example.org/n)"),
    "symbol fonts": (
        '50&nbsp;<span style="font-family:Symbol">m<i style="font:7pt Arial">g</i></span> '
        '<font face="Wingdings">J</font> <span style="mso-bidi-font-family:Symbol">a</span>',
        "50 µg ☺ a",
    ),
    "ruby over several lines": ("<ruby>\n漢 <rt>かん</rt>\n字 <rt>じ</rt></ruby>", "漢字"),
    "code beside code": ("<code>Field.</code><code>null</code><code>x</code>", "`Field.null` `x`"),
    "wrapped code beside code": (
        "<span><a></a><code>a_b</code></span><span><code>c</code></span>",
        "`a_b` `c`",
    ),
    "a negated link": ('not !<a href="/s">Send</a>', "not [!Send](https://example.org/s)"),
    "a description escaped twice": ('<img src="/a" alt="A &amp;amp; B">', "![A & B](https://example.org/a)"),
    "empty items": ("<ul><li><span></span><li>a</ul>", "- a"),
    "empty elements": ("<p>a</p><div><span></span><div></div></div><div><b></b></div><p>b</p>", "a\n\nb"),
    "an item that begins empty": ("<ul><li><span></span><p>a</p><p>b</p></ul>", "- a\n\n  b"),
    "a break after a list": ("<ul><li>a</ul><br>b", "- a\n\nb"),
    "a quotation's paragraphs": ("<blockquote><p>a</p><div><i></i></div><p>b</blockquote>", "> a\n>\n> b"),
    "a tag within TeX": ('<script type="math/tex">a<b>c</script>', "$a< b>c$"),
    "labels": ("<span>Mug</span><span>$9</span> <span>s</span><span>plit</span>", "Mug $9 split"),
    "wrapped Chinese": ("大桥于周一\n  恢复通车。 A\nB", "大桥于周一恢复通车。 A B"),
    "ruby": ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp></ruby>字", "漢字"),
    "KaTeX": (
        '<span class="katex"><math><semantics><mi>x</mi><annotation encoding="application/x-tex">x_1^*'
        '</annotation></semantics></math><span class="katex-html">x1</span></span>',
        "$x_1^*$",
    ),
    "MathJax": ('a<script type="math/tex; mode=display">\\frac a b</script>', "a\n\n$$\\frac a b$$"),
    "Sphinx formula": ('<span class="math">\\(a*b\\)</span>', "$a*b$"),
    "formula as a picture": ('<img class="math" src="f.png" alt="\\pi">', "$\\pi$"),
    "MathML alone": ("<math><mi>x</mi><mo>=</mo><mn>1</mn></math>", "x=1"),
    "MathML with a layout": (
        "<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac><msqrt><mi>y</mi></msqrt></math>",
        "$\\frac{1}{x^{2}}\\sqrt{y}$",
    ),
    "MathJax drawn": ('<mjx-container class="MathJax"><svg></svg><math><mi>x</mi></math>', "$x$"),
    "a box named math": (
        '<div class="math"><img src="/a.png" alt="A"><p>Algebra</p></div>',
        "![A](https://example.org/a.png)\n\nAlgebra",
    ),
}


@pytest.mark.parametrize(("html", "expected"), INLINE.values(), ids=INLINE)
def test_inline_markup(html, expected):
    assert written(html) == expected


def test_links_follow_the_base_element():
    assert extract('<base href="/v2/"><p><a href="a">a</a>', url=URL) == "[a](https://example.org/v2/a)"


@pytest.mark.parametrize("url", [None, "page.html"])
def test_links_stay_relative_without_an_address(url):
    assert extract('<p><a href="a#b">a</a> <a href="data:,x">b</a>', url=url) == "[a](a#b) b"


ANCHORS = {
    "own id": ('<h2 id="a">Set <code>x</code></h2>', ("Set `x`", "a")),
    "permalink": ('<h2>Maß<a href="#ma%C3%9F">¶</a></h2>', ("Maß", "maß")),
    "wordy permalink": ('<h2 id="a">A<a class="headerlink" href="#a">Link here</a></h2>', ("A", "a")),
    "self link": ('<h2 id="a"><a class="header-anchor" href="#a">A</a></h2>', ("A", "a")),
    "section": ('<section id="a"><div><h2><a href="#toc">A</a></h2></div></section>', ("A", "a")),
    "named anchor": ('<p>x</p><a name="a"></a>\n<h2>A</h2>', ("A", "a")),
    "inner id": ('<h2><span id="a">A</span></h2>', ("A", "a")),
    "not the section's first": ('<section id="a"><p>x</p><h2>A<br>B</h2></section>', ("A B", "")),
    "numbered": ("<h2>9.3. Sums</h2>", ("9.3. Sums", "")),
    "like a list": ("<h2>1. Of a[i]</h2>", ("1. Of a[i]", "")),
    "closing marks": ("<h2>Issue #</h2><h3> </h3>", ("Issue \\#", "")),
    "button": ('<h2 id="q"><button aria-expanded="false">Refunds</button></h2>', ("Refunds", "q")),
    "copy button": ('<h2 id="q">Refunds<button>Copy link</button></h2>', ("Refunds", "q")),
}


@pytest.mark.parametrize(("html", "anchor"), ANCHORS.values(), ids=ANCHORS)
def test_each_heading_has_its_anchor(html, anchor):
    assert anchors(f"{html}<p>Text") == [anchor]
    assert f"## {anchor[0]}" in written(f"{html}<p>Text").splitlines()


def test_a_heading_in_a_cell_is_no_section():
    assert anchors("<h1>A</h1><table><tr><th><h3>B</h3><th>C<tr><td>1<td>2</table>") == [("A", "")]
