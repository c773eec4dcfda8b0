"""Text that shows as something else than it is stored: raised, lowered, struck, in symbols or under ruby."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from turbohtml import Element, Node, Text

from loadstone._html.visible import ANY_HEADING, WIDE, has_text
from loadstone._regex import lazy_regex
from loadstone._text.symbols import as_shown, is_symbol_font, shift_mark

_SOUGHT = (
    "sup, sub, ruby, font[face], span:is(.superscript, .subscript), del, s, strike, [style]:is("
    "[style*=vertical-align i], [style*=symbol i], [style*=dings i], [style*=dingbats i], "
    "[style*=line-through i])"
)
_STRUCK = "del, s, strike"
_LINES = f"br, p, div, li, tr, td, pre, {ANY_HEADING}"
_INLINE = lazy_regex(
    r"a|abbr|b|bdi|big|cite|code|del|em|font|i|ins|mark|nobr|rb|ruby|s|small|span|strike|strong|sub|sup|time|tt"
    r"|u|var|wbr|\w+:\w+"  # Word's own tags have a prefix
)
_ALIGNED = lazy_regex(r"(?<![\w-])vertical-align\s*:\s*(sup|sub)", re.IGNORECASE)
_FAMILY = lazy_regex(r"(?<![\w-])font(?:-family\s*:|\s*:[^;,]*?\d(?:p[tx]|em|%)\s)([^;,!]*)", re.IGNORECASE)
_NUMBER_END = lazy_regex(r"\d[.,]?$")
_NUMBER_START = lazy_regex(r"[.,]?\d")
_WHOLE_PRICE = lazy_regex(r"[$€£] ?[\d,.]*\d[.,]$")
_WOULD_JOIN = lazy_regex(r"[\w$€£¥]")
_DENOMINATOR = lazy_regex(r"[/⁄]\d")
# How many nodes, and how many characters, to look at on each side.
_MAX_STEPS = 12


def write_as_shown(root: Element) -> None:
    sought = root.select(_SOUGHT)
    for element in sought:
        if element.tag == "ruby":
            _close_up(element)
        elif is_symbol_font(font := _font_of(element)):
            _translate(element, font)
    for element in sought:
        if shift := _shift_of(element):
            _part_from_numbers(element, shift)
        if _is_struck(element):
            _mark_struck(element)


def in_symbol_fonts(root: Element) -> list[Element]:
    return [element for element in root.select(_SOUGHT) if is_symbol_font(_font_of(element))]


def is_inline(element: Element) -> bool:
    return bool(_INLINE.fullmatch(element.tag))


def _close_up(ruby: Element) -> None:
    """The space around a guide would part the letters of its word."""
    if WIDE.search(ruby.text):
        for node in (node for node in ruby.descendants if isinstance(node, Text)):
            node.data = node.data.strip()


def _is_struck(element: Element) -> bool:
    is_struck = element.matches(_STRUCK) or "line-through" in (element.attr("style") or "").lower()
    return is_struck and not element.closest("pre, code")


def _mark_struck(element: Element) -> None:
    """Markdown's marks neither nest nor span lines."""
    if element.matches(_STRUCK):
        element.tag = "span"
    if element.closest(_STRUCK) or not has_text(element):
        return
    if element.select_one(_LINES):
        texts = [node for node in element.descendants if isinstance(node, Text) and has_text(node)]
        bare = (text for text in texts if not (text.parent or element).closest(f"{_STRUCK}, pre, code"))
        marks = [text.wrap(Element("del")) for text in bare]
    else:
        marks = [element.wrap_children(Element("del"))]
    for mark in marks:
        _set_apart(mark)


def _set_apart(mark: Element) -> None:
    """Lest 30, changed to 14, read as 3014. Even an empty text tells the renderer that a word ends."""
    before, after = (next(_beside(mark, side), Text("")).data for side in (-1, 1))
    mark.insert_before(Text(" " if _WOULD_JOIN.match(before[-1:]) else ""))
    mark.insert_after(Text(" " if _WOULD_JOIN.match(after) else ""))


def _font_of(element: Element) -> str:
    family = _FAMILY.search(element.attr("style") or "")
    return (family[1] if family else element.attr("face") or "").partition(",")[0].strip("\"' ")


def _translate(element: Element, font: str) -> None:
    waiting = [element]
    while waiting:
        for node in waiting.pop():
            if isinstance(node, Text):
                node.data = as_shown(node.data, font)
            elif isinstance(node, Element) and not _font_of(node):
                waiting.append(node)
    # So that the glyphs are not translated again.
    element.attrs["style"] = f"font-family:serif;{element.attr('style') or ''}"


def _shift_of(node: Node) -> str:
    """One of "sup", "sub" and ""."""
    if not isinstance(node, Element) or not is_inline(node):
        return ""
    if aligned := _ALIGNED.search(node.attr("style") or ""):
        return aligned[1].lower()
    if node.tag in ("sup", "sub"):
        return node.tag
    return next((name[:3] for name in ("superscript", "subscript") if node.has_class(name)), "")


def _part_from_numbers(element: Element, shift: str) -> None:
    """Only a number's neighbours are marked, lest 10⁶ read as 106. Elsewhere m² is searched for as m2."""
    before, after = list(_beside(element, -1)), list(_beside(element, 1))
    left = "".join(node.data[-_MAX_STEPS:] for node in reversed(before))
    # One exponent may be written as several elements.
    rest = list(takewhile(lambda node: _continues(node, element, shift), after))
    text = element.text + "".join(node.data for node in rest)
    right = "".join(node.data[:_MAX_STEPS] for node in after[len(rest) :])
    follows_number = _NUMBER_END.search(left) and not _continues(before[0], element, shift)
    if follows_number and (mark := _mark(left, text, right, is_raised=shift == "sup")):
        # Within a link's brackets, it would read as a footnote's label.
        link = element.closest("a")
        (link if link and link not in before[0].ancestors else element).insert_before(Text(mark))
    if text[-1:].isdigit() and not rest and _NUMBER_START.match(right) and not _is_shifted(after[0], element):
        element.insert_after(Text(" "))


def _mark(number: str, text: str, after: str, *, is_raised: bool) -> str:
    # Brackets set a note's number apart, and a price's raised cents belong to it.
    if text.startswith("[") or (len(text) == 2 and _WHOLE_PRICE.search(number)):
        return ""
    if is_raised and text.isdigit() and _DENOMINATOR.match(after):
        return " "
    would_join = number[-1].isdigit() or text[:1].isdigit()
    return shift_mark(number[-1], text, is_raised=is_raised) if would_join else ""


def _continues(neighbour: Text, element: Element, shift: str) -> bool:
    return shift in _shifts(neighbour, element)


def _is_shifted(neighbour: Text, element: Element) -> bool:
    return any(_shifts(neighbour, element))


def _shifts(neighbour: Text, element: Element) -> Iterator[str]:
    """Of the elements that hold a neighbour, and not the element too."""
    shared = set(islice(element.ancestors, _MAX_STEPS))
    return map(_shift_of, takewhile(lambda node: node not in shared, islice(neighbour.ancestors, _MAX_STEPS)))


def _beside(element: Element, side: int) -> Iterator[Text]:
    """The texts on one side of an element within its line, the nearest first."""
    node: Node = element
    for _ in range(_MAX_STEPS):
        if (sibling := node.next_sibling if side > 0 else node.previous_sibling) is None:
            if not isinstance(parent := node.parent, Element) or not is_inline(parent):
                return
            node = parent
        else:
            node = sibling
            while isinstance(node, Element) and is_inline(node) and len(node):
                node = node[0 if side > 0 else -1]
            if isinstance(node, Text) and node.data:
                yield node
            elif isinstance(node, Element) and not is_inline(node):
                return
