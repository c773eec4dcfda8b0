"""What all word processors' formats share: fields, equations and page margins."""

import pytest

from loadstone._parsers.file import File
from loadstone._parsers.office.equations.omml import formula
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import Paragraph, Span
from loadstone._parsers.office.parts import tree_of
from loadstone._parsers.office.word.fields import field
from loadstone._parsers.office.writer import Writer


@pytest.mark.parametrize(
    ("instruction", "result", "text"),
    [
        (r' HYPERLINK \o "Tip" "https://example.org/a" \l "b" \h', "Go", "[Go](https://example.org/a#b)"),
        (r'HYPERLINK \l "_Toc1"', "Go", "Go"),
        (r'SYMBOL 109 \f "Symbol" \s 10', "", "µ"),
        ("symbol 0x2264", "", "≤"),
        ("MACROBUTTON NoMacro Sign here", "", "Sign here"),
        (r"EQ 2\f(1;\r(3,x))\s\up 6(n)", "", r"$2\frac{1}{\sqrt[3]{x}}^{n}$"),
        (r'EQ \* jc2 \* "Font:MS Mincho" \* hps10 \o\ad(\s\up 9(おおさか),大阪)', "", "大阪"),
        ("REF clause", "3.1", "3.1"),
    ],
)
def test_fields(instruction, result, text):
    assert (
        Writer(File("a", b"")).write([Paragraph(field(instruction, [Span(result)] if result else []))])
        == text
    )


def math(tag, **arguments):
    return (
        f"<m:{tag}>"
        + "".join(f"<m:{name}>{run(text)}</m:{name}>" for name, text in arguments.items())
        + f"</m:{tag}>"
    )


def run(text):
    return text if text.startswith("<") else f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("xml", "tex"),
    [
        (run("2") + math("f", num="3", den="4"), r"2\frac{3}{4}"),
        (math("sSup", e="10", sup="-6") + math("sSub", e="𝑥", sub="1"), "10^{-6}x_{1}"),
        (math("rad", deg="3", e=math("d", e="8%")), r"\sqrt[3]{(8\%)}"),
        (math("nary", naryPr='<m:chr m:val="∑"/>', sub="1", sup="9", e="5"), r"\sum_{1}^{9}{5}"),
        (math("m", mr=f"<m:e>{run('1')}</m:e><m:e>{run('2')}</m:e>"), r"\begin{matrix}1 & 2\end{matrix}"),
        (f"<w:del>{run('30')}</w:del><w:ins>{run('14')}</w:ins>", "14"),
    ],
)
def test_equations(xml, tex):
    assert formula(tree_of(f"<m:oMath>{xml}</m:oMath>".encode())[0]).tex == tex


def test_a_margin_is_kept_once_and_without_page_numbers():
    numbered = Paragraph([Span("Seite "), *field("PAGE", [Span("2")]), Span(" von 9")])
    lines = [Paragraph([Span("555-0100")]), numbered, Paragraph([Span("Page 1 of 3")])]
    file, seen = File("a", b""), set()
    assert (
        Writer(file).write(margin("footer", lines, seen) + margin("footer", lines, seen))
        == "> Page footer: 555-0100"
    )
    assert file.omitted == {"page-numbers": 16, "repeated": 2}


@pytest.mark.parametrize(
    ("spans", "text"),
    [
        (["Form 12\tPa", "ge ", None, " of ", "9"], "Form 12"),
        (["第", None, "页 共 9 页 合同"], "合同"),
        (["$250"], "$250"),
        (["-18"], "-18"),
    ],
)
def test_only_what_numbers_the_page_leaves_a_margin(spans, text):
    line = Paragraph([Span(each) if each else field("PAGE", [Span("2")])[0] for each in spans])
    assert Writer(File("a", b"")).write(margin("footer", [line], set())) == f"> Page footer: {text}"
