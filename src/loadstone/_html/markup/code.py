"""Make every listing one `<pre>` of plain lines, however its highlighter wrote it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Element, Node

from loadstone._html.hidden import conceal
from loadstone._html.markup.code_lines import MONOSPACE, is_marked_up, is_named_code, language_of, write_lines
from loadstone._html.markup.code_tables import read_code_table
from loadstone._html.markup.line_numbers import drop_numbers_beside, is_gutter, is_line
from loadstone._html.nodes import children, class_words, first_written, holders, parents, short_text
from loadstone._html.visible import ANY_HEADING, has_text

# The first tests are quick, and spare most elements the others.
_TOOLTIP = (
    ":is([role=tooltip], .ttc, [class*=ooltip], [class*=pop]):is([role=tooltip], .ttc, "
    "[class*=tooltiptext i], [class*=tooltip-text], [class*=tooltip-content], [class*=popup-container], "
    "[class*=popover-content])"
)
_PRESERVED = "[style*='space:pre' i], [style*='space: pre' i], [class*=whitespace-pre]"
_MAYBE_LISTING = (
    f"div:is([class*=code i], [class*=lighter], .highlight, {MONOSPACE}), code:is(:only-child, :has(div, br))"
)
_PROSE = f"{ANY_HEADING}, p, ul, img, form"
_INLINE_PLACES = "a, b, dd, dt, em, i, li, span, strong, td"
_INDENTED = re.compile(r"[ \xa0]{2,}+\S|[\t\xa0]++\S")
# How far above its lines the box that is named as code may be.
_MAX_WRAPPERS = 4


def plain_listings(root: Element) -> None:
    for table in reversed(root.select("table")):
        read_code_table(table)
    _gather_lines(root)
    for box in reversed(root.select(_MAYBE_LISTING)):
        if _is_listing(box):
            box.tag = "pre"
    for tooltip in root.select(f":is(span, div, a, code){_TOOLTIP}"):
        if tooltip.has_class("ttc") or tooltip.closest(f"pre, code, {ANY_HEADING}"):
            conceal(tooltip)
    for listing in [pre for pre in root.select("pre") if not (pre.parent or root).closest("pre")]:
        if is_marked_up(listing):
            # Rewriting its lines takes away the inner element that may name the language.
            language = language_of(listing)
            listing.attrs["data-language"] = "diff" if write_lines(listing) else language
        drop_numbers_beside(listing)


def _gather_lines(root: Element) -> None:
    """Put a `<pre>` around elements that are named as lines, within one that is named as code."""
    boxes: defaultdict[Element, list[Element]] = defaultdict(list)
    for line in root.select(":is(div, pre):is([class*=line i], [class*=code-row])"):
        above = parents(line, _MAX_WRAPPERS)
        if is_line(line) and not any(map(is_line, above)) and not above[0].closest("pre"):
            box = next((parent for parent in above if parent.tag != "body" and is_named_code(parent)), None)
            if box or is_named_code(line):
                boxes[box or above[0]].append(line)
    for box, lines in boxes.items():
        for run in _runs(box, lines):
            run[0].wrap_siblings(Element("pre"), until=run[-1])


def _runs(box: Element, lines: list[Element]) -> Iterator[list[Node]]:
    """Each stretch of lines, with their own wrappers, that no other text interrupts."""
    members = holders(lines, box) | set(lines)
    while len(inner := [child for child in children(box) if child in members]) == 1 and inner != lines[:1]:
        box = inner[0]
    run: list[Node] = []
    for child in list(box):
        if child in members and not child.select_one(_PROSE):
            run.append(child)
        elif run and has_text(child) and not (isinstance(child, Element) and is_gutter(child)):
            yield run
            run = []
    if run:
        yield run


def _is_listing(box: Element) -> bool:
    """Whether a box of code stands alone and has lines, though nothing names them."""
    if box.tag == "code" and not box.select_one("div, br") and "\n" not in box.text.strip():
        return False
    if box.select_one(f"pre, table, {_PROSE}") or box.closest("pre, a, th") or not is_named_code(box):
        return False
    is_laid_out = box.matches(_PRESERVED) or any(map(_is_indented, box.select(":scope > div, br")))
    if box.tag != "code":
        return is_laid_out and (box.select_one("div + div, br") is not None or "\n" in box.text.strip())
    if first_written(box.previous_siblings) or first_written(box.next_siblings):
        return box.select_one("div") is not None
    # In a paragraph, a line feed may only wrap the markup.
    inline = _INLINE_PLACES if box.select_one("div, br") else f"{_INLINE_PLACES}, p"
    return is_laid_out or bool(language_of(box)) or not parents(box, 1)[0].matches(inline)


def _is_indented(start: Element) -> bool:
    """Whether a line, or what follows a break, begins with spaces of its own."""
    line = start.next_sibling if start.tag == "br" else start
    return line is not None and _INDENTED.match(line.text) is not None


def tidy_listing(listing: Element) -> None:
    """Name a code block's language as the renderer reads it, and only there."""
    # Markdown has no code block within a code span.
    while outer := listing.closest("code"):
        outer.tag = "div"
    language = language_of(listing)
    label = first_written(listing.previous_siblings)
    if isinstance(label, Element) and _names_language(label, language):
        label.extract()
    if not has_text(listing):
        listing.tag = "div"
    for element in filter(None, (listing, listing.select_one("code"))):
        element.attrs["class"] = f"language-{language}" if language else ""


def _names_language(label: Element, language: str) -> bool:
    if class_words(label).isdisjoint({"lang", "language"}) or not language:
        return False
    return short_text(label, 30).lower() in (language.lower(), language_of(label) or None)
