"""The text of a shape, a table's cell or a chart's title."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from loadstone._parsers.lost_text import Passage, lost_text
from loadstone._parsers.office.equations.omml import formula
from loadstone._parsers.office.model import BULLET, Gap, Look, Node, Omitted, Paragraph, Span, plain_text
from loadstone._parsers.office.numbering import bullet
from loadstone._parsers.office.numerals import numeral
from loadstone._parsers.office.parts import NO_LINK, ON, Package, chosen, number
from loadstone._text.symbols import SYMBOL_CODES, is_symbol_font

_BULLETS = ("buNone", "buAutoNum", "buChar", "buBlip")
# A field's name in place of its value: LibreOffice's <date>, or the [VALUE] of a chart's label.
_UNFILLED = re.compile(r"<[^<>\d]++>|\[[^][\d]++\]")
# By how the name of a scheme of numbers begins, and how it ends (20.1.10.61).
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "ea1Ch": "chineseCounting",
    "ea1Jpn": "japaneseCounting",
    "hebrew2": "hebrew2",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{}-"}
_NOTHING = Element("")
# In percent of the font's size.
_LEAST_SHIFT = 5
# XML cannot hold a control character, so a line break may be written as _x000B_.
_CONTROL = re.compile(rb"_x00(?!00)[01][0-9A-Fa-f]_")


class AutoNumbers:
    """Numbers the paragraphs of one shape. A list runs on past deeper paragraphs, and any other ends it."""

    def __init__(self) -> None:
        # For each level, its list's scheme and start, and the last number given.
        self._lists: dict[int, tuple[tuple[str, int], int]] = {}

    def interrupt(self, level: int) -> None:
        self._lists = {depth: each for depth, each in self._lists.items() if depth < level}

    def label(self, level: int, scheme: str, start: int) -> str:
        kind, last = self._lists.get(level, (None, 0))
        count = last + 1 if kind == (scheme, start) else start
        self.interrupt(level)
        self._lists[level] = (scheme, start), count
        style = next((style for name, style in _NUMERALS.items() if scheme.startswith(name)), "decimal")
        template = next((marks for name, marks in _PUNCTUATION.items() if scheme.endswith(name)), "{}")
        return template.format(numeral(count, style))


def text_body(package: Package, part: str, element: Element, styles: Sequence[Element] = ()) -> list[Node]:
    """`styles` are the list styles that it inherits from, the nearest first."""
    styles = [*element.findall("lstStyle"), *styles]
    numbers = AutoNumbers()
    paragraphs: list[Node] = []
    for paragraph in children(element):
        if paragraph.tag == "p":
            own = paragraph.findall("pPr")
            level = min(max(number(own[0].get("lvl")), 0), 8) if own else 0
            formats = [*own, *(each for style in styles for each in style.findall(f"lvl{level + 1}pPr"))]
            defaults = [run for each in formats for run in each.findall("defRPr")]
            content = list(_content(package, part, paragraph, defaults))
            label = _label(formats, level, numbers, is_empty=not plain_text(content).strip())
            paragraphs.append(Paragraph(content, label=label, level=level))
    return paragraphs


def joined(nodes: Sequence[Node], between: str = " ") -> list[Node]:
    """The content of those that are paragraphs, as that of one."""
    lines = (node.content for node in nodes if isinstance(node, Paragraph))
    return [node for line in lines if plain_text(line).strip() for node in (*line, Span(between))]


def unescaped(xml: bytes) -> bytes:
    return _CONTROL.sub(b"\n", xml)


def with_lost(nodes: list[Node], passages: Sequence[Passage], accounted: Sequence[str] = ()) -> list[Node]:
    """Followed by what only `passages`, a second reading of their part, has."""
    lost = lost_text(passages, "\n".join([plain_text(nodes), *accounted]).replace("\xad", ""))
    return [*nodes, *(Paragraph([Span(text)]) for text in lost.values())]


def address(package: Package, part: str, properties: Element) -> str:
    """Where a click on a run or a shape leads, if that is outside the file."""
    click = properties.find("hlinkClick")
    link = NO_LINK if click is None else package.links(part).get(click.get("r:id", ""), NO_LINK)
    return link.target if link.is_external else ""


def children(parent: Element) -> Iterator[Element]:
    """With the content of an `AlternateContent` in its place."""
    for child in parent:
        yield from chosen(child) if child.tag == "AlternateContent" else [child]


def _label(formats: Sequence[Element], level: int, numbers: AutoNumbers, *, is_empty: bool) -> str:
    mark = next((child for each in formats for child in each if child.tag in _BULLETS), _NOTHING)
    if mark.tag == "buAutoNum":
        return "" if is_empty else numbers.label(level, mark.get("type", ""), number(mark.get("startAt"), 1))
    numbers.interrupt(level)
    if is_empty or mark.tag in ("", "buNone"):
        return ""
    return bullet(mark.get("char", BULLET), _typeface(formats, "buFont"))


def _typeface(formats: Sequence[Element], tag: str) -> str:
    return next((font.get("typeface", "") for each in formats for font in each.findall(tag)), "")


def _content(package: Package, part: str, parent: Element, defaults: Sequence[Element]) -> Iterator[Node]:
    for child in children(parent):
        if child.tag == "fld" and child.get("type") == "slidenum":
            yield from (Omitted("page-numbers", [Span(child.findtext("t", ""))]), Gap())
        elif child.tag == "fld" and _UNFILLED.fullmatch(child.findtext("t", "")):
            yield Omitted("placeholders", [Span(child.findtext("t", ""))])
        elif child.tag in ("r", "fld"):
            yield from _spans(package, part, child, defaults)
        elif child.tag == "br":
            yield Span("\n")
        elif child.tag in ("oMath", "oMathPara"):
            yield formula(child)
        elif child.tag == "m":
            yield from _content(package, part, child, defaults)


def _spans(package: Package, part: str, run: Element, defaults: Sequence[Element]) -> Iterator[Span]:
    """Bold and italic are not inherited, as they then stress nothing."""
    own = next(iter(run.findall("rPr")), _NOTHING)
    formats = [own, *defaults]
    look = Look(
        bold=own.get("b") in ON,
        italic=own.get("i") in ON,
        struck=_inherited(formats, "strike") not in ("", "noStrike"),
        shift=shift_of(_percent(_inherited(formats, "baseline"))),
        link=address(package, part, own),
    )
    text = run.findtext("t", "")
    others = (_typeface(formats, tag) for tag in ("sym", "ea", "cs") if not text.isascii())
    return symbol_spans(text, look, _typeface(formats, "latin"), next(filter(is_symbol_font, others), ""))


def _inherited(formats: Sequence[Element], key: str) -> str:
    return next((each.attrib[key] for each in formats if key in each.attrib), "")


def _percent(text: str) -> float:
    """It is stored with its sign, or else in thousandths."""
    return number(text.rstrip("%").partition(".")[0]) / (1 if text.endswith("%") else 1000)


def shift_of(percent: float) -> int:
    """A slide that was made from a PDF has text that is only nudged off its line."""
    return (percent >= _LEAST_SHIFT) - (percent <= -_LEAST_SHIFT)


def symbol_spans(text: str, look: Look, font: str, symbol_font: str) -> Iterator[Span]:
    """A run's symbol font is only for the codes from U+F020, and ordinary text often names one."""
    fonts = font, symbol_font if is_symbol_font(symbol_font) else font
    for index, piece in enumerate(SYMBOL_CODES.split(text)):
        yield Span(piece, look._replace(font=name) if is_symbol_font(name := fonts[index % 2]) else look)
