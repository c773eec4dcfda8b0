"""Removes running headers, footers and page numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from loadstone._parsers.pdf.model import Line, Page, Style

_MARGIN = 0.125
# LaTeX and some books set the page number well inside the page.
_NUMBER_MARGIN = 0.2
_MAX_ROWS = 3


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
    for page, lines in marks.items():
        running = {
            line
            for line, own in lines.items()
            if line.key == page.label.lower() or any(_runs(mark, seen[mark], with_text) for mark in own)
        }
        if len(running) < len(page.lines):
            page.lines = [line for line in page.lines if line not in running]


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
            offset = 0 if word == page.label else int(word) - page.number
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
    near_its_place = number == page.label or abs(int(number) - page.number) <= 30
    in_small_print = line.style.size < body.size and len(number) < 4
    return near_its_place or in_small_print or line.is_spread or not 1 < len(line.words) < 5
