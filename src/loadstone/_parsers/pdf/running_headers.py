"""Takes running headers, footers, watermarks and page numbers out of the text, and keeps one copy of each."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from loadstone._parsers.pdf.model import Line, Page, Style
from loadstone._parsers.pdf.phrases import line_up

_MARGIN = 0.125
# LaTeX and some books set the page number well inside the page.
_NUMBER_MARGIN = 0.2
_MAX_ROWS = 3
# How far a page's number may be from its place in the file.
_FRONT_MATTER = 30
# All that is left of "Page 3 of 9" or "- 3 -" without the number.
_PAGE_NUMBER = re.compile(
    r"(?:(?:p|pg|pp|p[aá]g\w*|s|seite|side|sida|sivu|str\w*|blz|стр\w*|с|第) ?)?#"
    r"(?: ?[页頁])?(?: (?:\w{1,3} )?\d+(?: [页頁])?)?(?: p ?a ?g ?e)?"
)


class _Mark(NamedTuple):
    """What a line has in common with its like on other pages."""

    height: int
    text: str
    # Its number less the page's, if that is what changes from page to page.
    offset: int | None = None


def remove(pages: list[Page], body: Style) -> None:
    marks = {page: {line: set(_marks(line, page, body)) for line in _outer_lines(page)} for page in pages}
    seen: dict[_Mark, set[int]] = defaultdict(set)
    for page, lines in marks.items():
        for mark in set().union(*lines.values()):
            for height in (mark.height - 1, mark.height, mark.height + 1):
                seen[mark._replace(height=height)].add(page.number)
    with_text = sum(bool(page.lines) for page in pages)
    kept: set[str] = set()
    watermarks = _watermarks(pages, body)
    for page, lines in marks.items():
        running = {
            line: found
            for line, own in lines.items()
            if (found := [mark for mark in own if _runs(mark, seen[mark], with_text)])
            or line.key == page.label.lower()
        }
        running |= {line: [] for line in page.lines if line in watermarks}
        if len(running) < len(page.lines):
            for line in filter(running.__contains__, page.lines):
                _set_aside(line, _wording(line, running[line], page), page, kept)
            page.lines = [line for line in page.lines if line not in running]


def _watermarks(pages: list[Page], body: Style) -> set[Line]:
    """Large, turned lines that several pages have."""
    copies = defaultdict(list)
    for line in (line for page in pages for line in page.lines if line.turned):
        if line.style.size > 2 * body.size:
            copies[line.text].append(line)
    return {line for lines in copies.values() if len(lines) > 1 for line in lines}


def _wording(line: Line, marks: list[_Mark], page: Page) -> str:
    """A running line's words, with # for its page's number."""
    if line.key == page.label.lower():
        return "#"
    words, offsets = list(line.words), {mark.offset for mark in marks}
    for index, word in enumerate(words):
        if word.isdecimal() and len(word) < 5 and (offset := _offset(word, page)) in offsets:
            # Amid other words, a far number that goes up by one a page is rather a policy's or an order's.
            is_named = _PAGE_NUMBER.fullmatch(f"{words[index - 1]} #")
            if abs(offset) <= _FRONT_MATTER or index in (0, len(words) - 1) or is_named:
                words[index] = "#"
                break
    return " ".join(words)


def _set_aside(line: Line, wording: str, page: Page, kept: set[str]) -> None:
    if _PAGE_NUMBER.fullmatch(wording):
        page.omitted.append(("page-numbers", line))
    # Left and right pages have the number at opposite ends.
    elif (bare := wording.strip("# ")) in kept or not bare:
        page.omitted.append(("repeated", line))
    else:
        kept.add(bare)
        (page.headers if line.baseline < page.height / 2 else page.footers).append(line)


def _offset(number: str, page: Page) -> int:
    return 0 if number == page.label else int(number) - page.number


def _runs(mark: _Mark, numbers: set[int], total: int) -> bool:
    """Whether the pages with a mark are many enough, and close enough together, to call it running."""
    if not mark.text:
        return len(numbers) >= max(3, total / 2)
    return len(numbers) >= (2 if total <= 4 else 3) and len(numbers) >= (max(numbers) - min(numbers)) / 4


def _outer_lines(page: Page) -> list[Line]:
    """The lines at the top and the foot that white space parts from the rest."""
    lines = sorted((line for line in page.lines if not line.turned), key=lambda line: line.baseline)
    return _before_gap(lines, page) + _before_gap(lines[::-1], page)


def _before_gap(lines: list[Line], page: Page) -> list[Line]:
    end = rows = 0
    for count, (line, following) in enumerate(pairwise(lines), 1):
        gap = abs(following.baseline - line.baseline) / line.style.size
        if rows >= _MAX_ROWS or not page.in_margin(line, _NUMBER_MARGIN):
            break
        if gap > 0.5 and line_up(lines, line, following) and not page.in_margin(line, 0.04):
            gap = 1  # the space between a table's rows parts nothing from the page
        rows += gap > 0.5
        end = count if gap > 1.8 or (gap > 0.5 and page.in_margin(line, 0.04)) else end
    return lines[:end]


def _marks(line: Line, page: Page, body: Style) -> Iterator[_Mark]:
    bare_number = len(line.words) == 1 and line.key.isdecimal()
    if not bare_number and (line.style.size > 1.15 * body.size or not page.in_margin(line, _MARGIN)):
        return
    at_top = line.baseline < page.height / 2
    height = round((line.baseline if at_top else line.baseline - page.height) / 3)
    yield _Mark(height, " ".join(line.words) or line.text)
    words = line.words[:40]
    for index, word in enumerate(words):
        if re.fullmatch(r"[0-9]{1,4}", word) and _may_number_page(line, word, page, body):
            offset = _offset(word, page)
            yield _Mark(height, " ".join([*words[:index], "#", *words[index + 1 :]]), offset)
            # A header that names the current section has only its page number in common with the others.
            if (
                at_top
                and index in (0, len(words) - 1)
                and (line.style.size < body.size or not line.style.bold)
            ):
                yield _Mark(height, "", offset)


def _may_number_page(line: Line, number: str, page: Page, body: Style) -> bool:
    """Tells a page's number from that of an invoice or a question, which also goes up by one a page."""
    if len(line.words) == 2 and line.style.bold and line.baseline < page.height / 2:
        return False
    near_its_place = abs(_offset(number, page)) <= _FRONT_MATTER
    in_small_print = line.style.size < body.size and len(number) < 4
    return near_its_place or in_small_print or line.is_spread or not 1 < len(line.words) < 5
