"""Make every listing one `<pre>` of plain lines, however its highlighter wrote it."""

from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Element, Node

from loadstone._html.hidden import conceal
from loadstone._html.markup.code_lines import (
    INDENTED,
    is_marked_up,
    is_named_code,
    language_of,
    looks_like_code,
    write_lines,
)
from loadstone._html.markup.code_tables import read_code_table
from loadstone._html.markup.line_numbers import drop_numbers_beside, is_gutter, is_line
from loadstone._html.nodes import (
    ClassNames,
    children,
    class_words,
    first_written,
    holders,
    parents,
    short_text,
)
from loadstone._html.visible import ANY_HEADING, has_text

_CODE_NAMES = "code highlight enlighter syntax mono terminal fragment cm-content ace_ hljs crayon monaco"
_TOOLTIP_NAMES = "ttc tooltiptext tooltip-text tooltip-content popup-container popover-content"
_MAYBE_LINE = ":is(div, pre):is([class*=line i], [class*=code-row]):not(pre *)"
_MAYBE_LONE_CODE = "code:is(:only-child, :has(div, br)):not(pre *)"
_PRESERVED = (
    ":is([style*='space:pre' i], [style*='space: pre' i], [class*=whitespace-pre])"
    ":not([style*=pre-line i], .whitespace-pre-line)"
)
_PROSE = f"{ANY_HEADING}, p, ul, img, form"
_INLINE_PLACES = "a, b, dd, dt, em, i, li, span, strong, td"
# How far above its lines the box that is named as code may be.
_MAX_WRAPPERS = 4


def plain_listings(root: Element, names: ClassNames) -> None:
    # An example that can be run or copied is often in a field.
    for field in root.select("textarea:is([readonly], [class*=code i])"):
        field.tag = "pre"
    for table in reversed(root.select("table")):
        read_code_table(table)
    candidates = root.select(f":is({names.selector(_CODE_NAMES, '[style*=font i]')}):not(span, a, td, pre *)")
    if boxes := list(filter(is_named_code, candidates)):
        _gather_lines(root)
        for box in filter(_is_listing, reversed(boxes)):
            box.tag = "pre"
    for code in filter(_is_lone_code, reversed(root.select(_MAYBE_LONE_CODE))):
        code.tag = "pre"
    for tooltip in root.select(names.selector(_TOOLTIP_NAMES, "[role=tooltip]")):
        if tooltip.matches(f"div.ttc, :is(pre, code, {ANY_HEADING}) :not([class*=ttc i])"):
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
    for line in filter(is_line, root.select(_MAYBE_LINE)):
        above = parents(line, _MAX_WRAPPERS)
        if not any(map(is_line, above)):
            box = next((parent for parent in above if parent.tag != "body" and is_named_code(parent)), None)
            if box or is_named_code(line):
                boxes[box or above[0]].append(line)
    for box, lines in boxes.items():
        # An address has lines too, and a box may be highlighted for its headline.
        if lines[0].matches("pre, .line, .cm-line") or is_named_code(lines[0]) or looks_like_code(lines):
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
    """Whether a box of code has lines, though nothing names them."""
    if box.tag != "div" or not _is_bare(box) or not _is_laid_out(box):
        return False
    return box.select_one("div + div, li + li, br") is not None or "\n" in box.text.strip()


def _is_lone_code(code: Element) -> bool:
    """Whether code of several lines stands as a block."""
    if not ("\n" in code.text.strip() or code.select_one("div, br")) or not _is_bare(code):
        return False
    if first_written(code.previous_siblings) or first_written(code.next_siblings):
        return code.select_one("div") is not None
    # In a paragraph, a line feed may only wrap the markup.
    inline = _INLINE_PLACES if code.select_one("div, br") else f"{_INLINE_PLACES}, p"
    return _is_laid_out(code) or bool(language_of(code)) or not parents(code, 1)[0].matches(inline)


def _is_bare(box: Element) -> bool:
    return not box.closest("pre, a, th") and not box.select_one(f"pre, table, {_PROSE}")


def _is_laid_out(box: Element) -> bool:
    return box.matches(_PRESERVED) or any(map(_is_indented, box.select(":scope > div, br, li")))


def _is_indented(start: Element) -> bool:
    """Whether a line, or what follows a break, begins with spaces of its own."""
    line = start.next_sibling if start.tag == "br" else start
    return line is not None and INDENTED.match(line.text) is not None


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
