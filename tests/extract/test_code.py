"""Code keeps its lines and a diff its signs, however a highlighter wrote them."""

import pytest

from loadstone._html import extract, main_content, parse_html

LINES = ("if dry:", "    water()", "", "rest()")
CODE = "\n".join(LINES)


def each(form, lines=LINES, between=""):
    return between.join(form.format(line, n=n) for n, line in enumerate(lines, 1))


def written(html):
    return extract(f"<main>{html}</main>")


def fence(code, language=""):
    return f"```{language}\n{code}\n```"


NUMBERS = "1\n2\n3\n4"
LISTINGS = {
    "a box for each line": "<div class=fragment>"
    + each("<div class=line>{}</div>", between="\n  ")
    + "</div>",
    "numbered boxes": "<div class=fragment>"
    + each("<div class=line><a id=l{n}></a><span class=lineno>  {n}</span>{}</div>")
    + "</div>",
    "an editor": "<div class=cm-editor><div class=cm-gutters aria-hidden=true>"
    + each("<div>{n}</div>")
    + "</div><div class=cm-content>"
    + each("<div class=cm-line>{}<br></div>")
    + "</div></div>",
    "a pre for each line": "<div class=CodeMirror-code>"
    + each("<div><div class=CodeMirror-linenumber>{n}</div><pre class=CodeMirror-line>{}</pre></div>")
    + "</div>",
    "lines named as code": "<div>" + each("<div class=codeLine_x7Qa>{}</div>") + "</div>",
    "pasted from an editor": "<div style='font-family: monospace; white-space: pre'>"
    + each("<div>{}<br></div>")
    + "</div>",
    "breaks in code": "<div><code>" + each("{}", between="<br>") + "</code></div>",
    "code with no pre": f"<div><code>{CODE}</code></div>",
    "boxes in a pre": "<pre>" + each("<div class=line>{}</div>", between="\n") + "</pre>",
    "a gutter in each line": "<pre><code>"
    + each("<div class=ec-line><div class=gutter><div class=ln>{n}</div></div><div class=code>{}</div></div>")
    + "</code></pre>",
    "spans shown as blocks": "<pre>" + each("<span class=line>{}</span>") + "</pre>",
    "spans that end their lines": "<pre>"
    + each("<span class=line><span class=ln>{n}</span><span class=cl>{}\n</span></span>")
    + "</pre>",
    "numbers that can't be selected": "<pre>"
    + each("<span style='user-select:none'>{n}</span>{}\n")
    + "</pre>",
    "numbers that run into the code": "<pre>"
    + each("<span class=line><i>{n}</i>{}</span>", between="\n")
    + "</pre>",
    "indented boxes without names": "<div class=code>" + each("<div>{}<br></div>") + "</div>",
    "code that keeps its spaces": "<span><code style='white-space: pre'>"
    + each("<span><span class=linenumber>{n}</span>{}\n</span>")
    + "</code></span>",
    "rows of a table named as code": "<table class=code>"
    + each("<tr><td>{n}<td><code>{}</code>")
    + "</table>",
    "rows with no numbers": "<table class=source-code>" + each("<tr><td class=line>{}") + "</table>",
    "a list": "<pre><ol class=linenums>" + each("<li>{}</li>") + "</ol></pre>",
    "a list with no pre": "<div style='font-family:monospace'><ol>" + each("<li>{}</li>") + "</ol></div>",
    "rows numbered by data": "<table>"
    + each("<tr>\n <td class=blob-num data-line-number={n}></td>\n <td class=blob-code>{}</td>\n</tr>\n")
    + "</table>",
    "rows without names": "<table>" + each("<tr><td>{n}<td><pre>{}</pre>") + "</table>",
    "rows in a pre": "<pre><code><table>"
    + each("<tr><td class=hljs-ln-numbers><div data-line-number={n}></div><td class=hljs-ln-code>{}")
    + "</table></code></pre>",
    "columns of boxes": "<div class=syntaxhighlighter><table><tr><td class=gutter>"
    + each("<div class='line number{n}'>{n}</div>")
    + "<td class=code><div class=container>"
    + each("<div class='line number{n}'><code>{}</code></div>")
    + "</div></table></div>",
    "columns without names": f"<table><tr><td><pre>{NUMBERS}</pre><td><pre>{CODE}</pre></table>",
    "columns in a pre": f"<pre><code><table><tr><td class=rouge-gutter><pre>{NUMBERS}</pre>"
    f"<td class=rouge-code><pre>{CODE}\n</pre></table></code></pre>",
    "numbers after": f"<div><pre>{CODE}</pre><div aria-hidden=true>{each('<i>{n}</i><br>')}</div></div>",
    "numbers before": f"<div><div>{each('<div>{n}</div>')}</div><div><pre>{CODE}</pre></div></div>",
    "numbers in a pre of their own": f"<div><pre class=line-numbers>{NUMBERS}</pre><pre>{CODE}</pre></div>",
    "a folded stretch": "<pre><details><summary>2 more lines</summary>"
    + each("<div class=line>{}</div>", LINES[:2])
    + "</details>"
    + each("<div class=line>{}</div>", LINES[2:])
    + "</pre>",
    "a fold in plain code": "<pre>"
    + CODE.replace("rest()", "<details><summary>1 more</summary>rest()</details>"),
    "tooltips after": "<div class=fragment>"
    + each("<div class=line>{}</div>")
    + "<div class=ttc><div class=ttname>water</div><div>Opens the valve.</div></div></div>",
    "a tooltip within": "<pre>"
    + CODE.replace("dry", "<span>dry<span role=tooltip><div>bool</div></span></span>")
    + "</pre>",
}


@pytest.mark.parametrize("html", LISTINGS.values(), ids=LISTINGS)
def test_a_listing_is_its_lines(html):
    assert written(f"<p>So:</p>{html}") == f"So:\n\n{fence(CODE)}"
    assert main_content(parse_html(f"<main>{html}</main>"), None, select="main").text == fence(CODE)


TITLED = {
    "in the table": "<div class=language-py><table><tr><th colspan=2>bed.py<tr><td class=linenos><div>"
    f"<pre>{NUMBERS}</pre></div><td class=code><div><pre>{CODE}</pre></div></table></div>",
    "above the rows": "<div class=language-py><table><caption>bed.py</caption>"
    + each("<tr><td class=lineno>{n}<td class=code>{}")
    + "</table></div>",
    "beside the lines": "<div class='code-block language-py'><div class=title>bed.py</div>"
    + each("<div class=line>{}</div>")
    + "</div>",
    "with a label for the language": f"<p>bed.py<div class=language-py><span class=lang>py</span><pre>{CODE}",
}


@pytest.mark.parametrize("html", TITLED.values(), ids=TITLED)
def test_a_title_stays_above_its_code(html):
    assert written(html) == f"bed.py\n\n{fence(CODE, 'py')}"


DIFFS = {
    "classes": "<pre><span class=line>a</span>\n<span class='line diff remove'>b = 1</span>\n"
    "<span class='line diff add'>b = 2</span></pre>",
    "boxes": "<pre><code class=language-py><div>a</div><div class=del>b = 1</div><div class=ins>b = 2</div>",
    "elements": "<pre>a\n<del>b = 1\n</del><ins>b = 2</ins></pre>",
    "words": "<pre>a\nb = <del>1</del><ins>2</ins></pre>",
    "data": "<pre>a\n<span data-diff=remove>b = 1</span>\n<span data-diff=+>b = 2</span></pre>",
    "signs in the text": "<pre class=language-diff> a\n<span class=hljs-deletion>-b = 1</span>\n"
    "<span class=inserted><span class='prefix inserted'>+</span><span class=line>b = 2</span></span></pre>",
    "rows": "<table><tr><td class=blob-num>1<td class=blob-num>1<td class=blob-code>a"
    "<tr><td class=blob-num>2<td class=blob-num><td class='blob-code blob-code-deletion'>b = 1"
    "<tr><td class=blob-num><td class=blob-num>2<td class=blob-code><span data-code-marker=+>b = 2</table>",
    "a column of signs": "<table><tr><td class=lineno>1<td><td class=code>a<tr><td class=lineno>2<td>-"
    "<td class=code>b = 1<tr><td class=lineno>2<td>+<td class=code>b = 2</table>",
    "named rows": "<table class=diff><tr><td><td>a<tr class=del><td>-<td>b = 1"
    "<tr class=ins><td>+<td>b = 2</table>",
    "side by side": "<table><tr><td class=diff-marker><td class=diff-context><div>a</div>"
    "<td class=diff-marker><td class=diff-context><div>a</div>"
    "<tr><td class=diff-marker><td class=diff-deletedline><div>b = <del>1</del></div>"
    "<td class=diff-marker><td class=diff-addedline><div>b = <ins>2</ins></div>"
    "<tr><td class=diff-empty><div class=line></div><td class=diff-empty></table>",
}


@pytest.mark.parametrize("html", DIFFS.values(), ids=DIFFS)
def test_a_diff_keeps_its_signs(html):
    assert written(html) == fence(" a\n-b = 1\n+b = 2", "diff")


UNCHANGED = {
    "verse": ("<div class=line-block><div class=line>Rain,</div><div class=line>rain</div>", "Rain,\n\nrain"),
    "output that counts": ("<pre>a\nb</pre><pre>1\n2</pre>", fence("a\nb") + "\n\n" + fence("1\n2")),
    "numbers in code": ("<pre><span class=hl-num>1</span> a\n<i class=mi>2</i> b</pre>", fence("1 a\n2 b")),
    "a line that is a number": ("<pre><span data-line-number=1>42</span></pre>", fence("42")),
    "names of syntax": ("<pre><span class='keyword del'>del</span> a<sub>1</sub></pre>", fence("del a1")),
    "numbered steps": (
        "<table><tr><td class=step-num>1<td>Run <code>a</code><tr><td class=step-num>2<td>Wait</table>",
        "| 1 | Run `a` |\n| --- | --- |\n| 2 | Wait |",
    ),
    "figures that differ": (
        "<table><tr><td>Kale<td class='diff plus'>3<tr><td>Leek<td class='diff minus'>2</table>",
        "| Kale | 3 |\n| --- | --- |\n| Leek | 2 |",
    ),
    "a step's number": ("<div><i aria-hidden=true>2</i><pre>a\nb</pre></div>", "2\n\n" + fence("a\nb")),
    "votes": ("<div><svg aria-hidden=true></svg>7</div><pre>ls</pre>", "7\n\n" + fence("ls")),
    "a number in a line": ("<pre>port <span aria-hidden=true>80</span></pre>", fence("port 80")),
    "error codes": (
        "<table><tr><td class=c-num>404<td class=code>GONE<tr><td class=c-num>500<td class=code>BAD</table>",
        "| 404 | GONE |\n| --- | --- |\n| 500 | BAD |",
    ),
    "a command for each step": (
        "<table><tr><td>1<td><pre>dig</pre><tr><td>2<td><pre>sow</pre></table>",
        "| 1 | `dig` |\n| --- | --- |\n| 2 | `sow` |",
    ),
    "lines of an invoice": (
        "<table><tr><td class=line-no>1<td>Kale<td class=line>3<tr><td class=line-no>2<td>Leek<td></table>",
        "| 1 | Kale | 3 |\n| --- | --- | --- |\n| 2 | Leek |  |",
    ),
    "old and new prices": (
        "<table class=price-diff><tr><td>Kale<td class=old>3<td class=new>4</table>",
        "| Kale | 3 | 4 |\n| --- | --- | --- |",
    ),
    "lines of a banner": (
        "<div class=highlight><div class=head-line>Sale</div><div class=sub-line>Today</div></div>",
        "Sale\n\nToday",
    ),
    "a table of data in a pre": (
        "<pre><table><tr><td>Kale<td>-<td>3<td>3</table></pre>",
        fence("Kale\t-\t3\t3"),
    ),
    "underlining": ("<pre><ins>Yield</ins>\nKale 3</pre>", fence("Yield\nKale 3")),
    "names that are no signs": (
        "<pre><div class=sub-command>a</div><div class=new-line>b</div>",
        fence("a\nb"),
    ),
    "another format of diff": (
        "<pre><span class=deleted>&lt; a</span>\n<span class=inserted>&gt; b</span></pre>",
        fence("< a\n> b"),
    ),
    "a voucher": ("<div class=promo-code><div>Your code</div><div>KALE</div></div>", "Your code\n\nKALE"),
    "alternatives in a cell": (
        "<table><tr><th>Flag<th>Use<tr><td><code>-a<br>--all</code><td>Every bed</table>",
        "| Flag | Use |\n| --- | --- |\n| `-a` `--all` | Every bed |",
    ),
    "code wrapped in the markup": ("<p><code>f(a,\nb)</code>", "`f(a, b)`"),
    "code wrapped in a sentence": ("<p>Run <code>a\nb</code> now", "Run `a b` now"),
}


@pytest.mark.parametrize(("html", "expected"), UNCHANGED.values(), ids=UNCHANGED)
def test_what_only_looks_like_highlighting_is_left(html, expected):
    assert written(html) == expected


def test_one_numbered_line_loses_its_number():
    assert written("<table><tr><td><pre>1</pre><td><pre>make</pre></table>") == fence("make")


def test_two_versions_in_one_block_do_not_share_a_line():
    html = "<pre><code class=language-js>import a</code><code class=language-js>require(a)</code></pre>"
    assert written(html) == fence("import a\nrequire(a)", "js")


def test_a_row_with_lines_of_code_is_written_under_its_headers():
    html = f"<table><tr><th>Rule<th>Use<tr><td>Off<td><code>x</code><tr><td>Dry<td><pre>{CODE}</pre>"
    html += "<tr><td>On<td><pre>y</pre>"
    head = "| Rule | Use |\n| --- | --- |\n"
    assert written(html).split("\n\n**", 2) == [
        f"{head}| Off | `x` |",
        "Rule:** Dry",
        f"Use:**\n\n{fence(CODE)}\n\n{head}| On | `y` |",
    ]


def test_a_note_laid_out_as_a_table_keeps_its_code():
    html = "<table><tr><td rowspan=2><img src=tip.png><th>Tip<tr><td><p>Try:<pre>ls</pre></table>"
    assert written(html) == f"Tip\n\nTry:\n\n{fence('ls')}"


def test_an_example_in_a_field_is_code_but_a_field_to_write_in_is_not():
    html = "<p>Run:</p><textarea class=example-code>a = 1\nb = 2</textarea><textarea>Your comment</textarea>"
    assert extract(html) == "Run:\n\n```\na = 1\nb = 2\n```"
