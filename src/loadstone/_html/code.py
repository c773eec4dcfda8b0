"""Make every listing one `<pre>` of plain lines, however its highlighter wrote it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from turbohtml import Element, Node

from loadstone._html.code_lines import GUTTER, is_gutter, is_line, sign_of, write_lines
from loadstone._html.hidden import conceal
from loadstone._html.nodes import children, class_words, first_written, holders, parents, short_text
from loadstone._html.tables import cells_of, dissolve, rows_of
from loadstone._html.visible import ANY_HEADING, has_text

_TOOLTIP = (
    "[role=tooltip], .ttc, [class*=tooltiptext i], [class*=tooltip-text], [class*=tooltip-content], "
    "[class*=popup-container], [class*=popover-content]"
)
_CODE_WORDS = frozenset(
    {
        "code",
        "codeblock",
        "syntax",
        "syntaxhighlighter",
        "crayon",
        "cm",
        "ace",
        "monaco",
        "terminal",
        "mono",
        "hljs",
    }
)
_MONOSPACE = "[style*=monospace i], [style*=courier i], [style*=consolas i], .font-mono"
_PRESERVED = "[style*='space:pre' i], [style*='space: pre' i], [class*=whitespace-pre]"
_PROSE = f"{ANY_HEADING}, p, ul, img, form"
_GUTTER_CELL = f"td:is({GUTTER}, [class*=diff])"
# How far above its lines the box that is named as code may be, and its numbers.
_MAX_WRAPPERS = 4

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([\w+#.-]+)"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "txt", "wrapper", "container"})


def plain_listings(root: Element) -> None:
    for table in reversed(root.select("table")):
        if table.select_one(f"pre, {_GUTTER_CELL}") and not table.select_one("table"):
            _read_table(table)
    _gather_lines(root)
    for box in root.select(
        f"div:is({_PRESERVED}):is({_MONOSPACE}), code:has(div, br), div > code:only-child"
    ):
        if _is_listing(box):
            box.tag = "pre"
    for tooltip in root.select(f":is(span, div, a, code):is({_TOOLTIP})"):
        if tooltip.has_class("ttc") or tooltip.closest(f"pre, code, {ANY_HEADING}"):
            conceal(tooltip)
    for listing in [pre for pre in root.select("pre") if not (pre.parent or root).closest("pre")]:
        # Rewriting its lines takes away the inner element that may name the language.
        language = language_of(listing)
        listing.attrs["data-language"] = "diff" if write_lines(listing) else language
        _drop_numbers_beside(listing)


def language_of(listing: Element) -> str:
    for element in filter(None, (listing.select_one("code"), listing, *parents(listing, 2))):
        match = _LANGUAGE.search(element.attr("class") or "")
        name = element.attr("data-language") or element.attr("data-lang") or (match[1] if match else "")
        if _LANGUAGE_NAME.fullmatch(name) and name not in _NO_LANGUAGE:
            return name
    return ""


def _read_table(table: Element) -> None:
    """Take apart a table that only sets numbers or a diff's signs beside code. A title stays above it."""
    rows = [cells for row in rows_of(table) if (cells := cells_of(row))]
    titles = rows[:1] if rows and (len(rows[0]) == 1 or all(map(_is_title, rows[0]))) else []
    body = rows[len(titles) :]
    is_diff = any("diff" in class_words(cell) and sign_of(cell) for cells in body for cell in cells)
    is_titled = all(len(cells) == 1 for cells in titles)
    if not (is_diff or (is_titled and _is_numbered(body))) or table.closest("pre"):
        return
    if len(body) == 1 and not is_diff and len(body[0]) == 2 and not sign_of(body[0][1]):
        body[0][0].extract()
        if not body[0][1].select_one("pre, div"):
            body[0][1].wrap_children(Element("pre"))
        body[0][1].attrs["data-language"] = language_of(table)
        dissolve(table, "div")
        return
    for title in (*table.select("caption"), *(cell for cells in titles for cell in cells)):
        title.tag = "div"
        table.insert_before(title)
    table.wrap(Element("pre"))


def _is_title(cell: Element) -> bool:
    return cell.tag == "th" or "title" in (cell.attr("class") or "")


def _is_numbered(rows: list[list[Element]]) -> bool:
    """Whether the first column counts the lines of code in the last."""
    rows = [cells for cells in rows if len(cells) > 1]
    if not rows or any(len(cells) > 4 or cells[0].tag == "th" for cells in rows):
        return False
    if 2 * sum(is_gutter(cells[0]) for cells in rows) > len(rows):
        return all(_is_code(cells[-1]) for cells in rows)
    if not all(len(cells) == 2 and _is_filled_by(cells[1], "pre") for cells in rows):
        return False
    numbers = [number for cells in rows for number in _numbers(cells[0])]
    lines = sum(_count_lines(cells[1]) for cells in rows)
    if not _count_up(numbers) or abs(len(numbers) - lines) > (len(rows) == 1):
        return False
    for cells in rows:
        cells[0].add_class("lineno")
    return True


def _is_code(cell: Element) -> bool:
    is_named = not class_words(cell).isdisjoint({*_CODE_WORDS, "line", "diff", "src", "source"})
    return is_named or not has_text(cell) or _is_filled_by(cell, "pre, code, [class*=code], [class*=line]")


def _is_filled_by(cell: Element, selector: str) -> bool:
    inner = cell.select_one(selector)
    return inner is not None and inner.text.strip() == cell.text.strip()


def _numbers(node: Node) -> list[int]:
    """The numbers that are all of a node's text, or none."""
    numbers = []
    for word in (word.rstrip(".:") for text in node.stripped_strings for word in text.split()):
        if not word.isdecimal() or len(word) > 9:
            return []
        numbers.append(int(word))
    return numbers


def _count_up(numbers: list[int]) -> bool:
    return bool(numbers) and all(after == before + 1 for before, after in pairwise(numbers))


def _count_lines(listing: Element) -> int:
    return listing.text.strip("\n").count("\n") + 1


def _gather_lines(root: Element) -> None:
    """Put a `<pre>` around elements that are named as lines, within one that is named as code."""
    boxes: defaultdict[Element, list[Element]] = defaultdict(list)
    for line in root.select(":is(div, pre)[class*=line i]"):
        above = parents(line, _MAX_WRAPPERS)
        if is_line(line) and not any(map(is_line, above)) and not above[0].closest("pre"):
            box = next((parent for parent in above if _is_code_box(parent)), None)
            if box or not class_words(line).isdisjoint(_CODE_WORDS):
                boxes[box or above[0]].append(line)
    for box, lines in boxes.items():
        for run in _runs(box, lines):
            run[0].wrap_siblings(Element("pre"), until=run[-1])


def _is_code_box(box: Element) -> bool:
    is_named = not class_words(box).isdisjoint(_CODE_WORDS)
    return box.tag != "body" and (is_named or box.matches(f"code, .fragment, .highlight, {_MONOSPACE}"))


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
    """Whether a box in a code font stands alone and has lines."""
    if box.closest("pre, a, th") or box.select_one(f"pre, {_PROSE}") or not has_text(box):
        return False
    if box.tag == "code":
        is_alone = not first_written(box.previous_siblings) and not first_written(box.next_siblings)
        if not is_alone or parents(box, 1)[0].tag not in (
            "div",
            "p",
            "figure",
            "blockquote",
            "section",
            "main",
            "article",
        ):
            return box.select_one("div") is not None
    return box.select_one("div, br") is not None or "\n" in box.text.strip()


def _drop_numbers_beside(listing: Element) -> None:
    for holder in (listing, *parents(listing, 2)):
        before, after = first_written(holder.previous_siblings), first_written(holder.next_siblings)
        for box in (before, after):
            if isinstance(box, Element) and _counts_lines(box, listing, is_before=box is before):
                box.extract()
                return
        if before and after:
            return


def _counts_lines(box: Element, listing: Element, *, is_before: bool) -> bool:
    """A program's output may count too, so unnamed numbers must come first, and be no code themselves."""
    if not _count_up(numbers := _numbers(box)):
        return False
    if box.matches(GUTTER) or box.select_one(GUTTER):
        return not box.matches(".line-numbers:has(code)")
    if len(numbers) != _count_lines(listing):
        return False
    is_plain = box.tag == "div" and len(numbers) > 1 and not box.select_one("pre")
    return box.attr("aria-hidden") == "true" or (is_before and is_plain)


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
