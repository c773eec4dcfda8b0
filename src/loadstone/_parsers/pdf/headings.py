"""Finds headings: from bookmarks first, then from a tagged PDF's structure, then by their looks."""

import re
from collections import defaultdict
from itertools import groupby
from typing import TypeAlias

from loadstone._parsers.pdf import typography
from loadstone._parsers.pdf.model import (
    Bookmark,
    Line,
    Page,
    Paragraph,
    Style,
    Table,
    key_of,
)

# "2.1", "IV." or "Chapter 3", which often stands only in the bookmark or only on the page.
_NUMBERING = re.compile(r"^(?:(?:[^\W\d]+ )?\d+(?:\.\d+)*|[A-Z](?:\.\d+)*|[IVX]+)[.:)]? (?=.*[^\W\d])")
_FILE_NAME = re.compile(r"\.(pdf|docx?|tiff?|jpe?g|png|indd)$", re.IGNORECASE)
_MAX_LINES = 4
# More than this on one page are left over from pages that were cut out of the file.
_MAX_UNPRINTED = 3

_Span: TypeAlias = list[Line]


def mark(pages: list[Page], body: Style) -> None:
    """Give every heading its level."""
    for page in pages:
        _apply_bookmarks(page)
    typography.guess(pages, body)
    _set_levels([block for page in pages for block in page.paragraphs if block.level])


def _set_levels(headings: list[Paragraph]) -> None:
    """Rank headings by size. Below a bookmark they are deeper than it, so they cannot end its section."""
    guessed = [heading for heading in headings if not heading.bookmarked]
    ranks = {look: rank for rank, look in enumerate(sorted(set(map(typography.rank, guessed))))}
    floor = 0
    above: list[int] = []
    for heading in headings:
        if heading.bookmarked:
            floor, above = heading.level, []
        else:
            rank = ranks[typography.rank(heading)]
            above = [*(other for other in above if other < rank), rank]
            tagged = heading.lines[0].tagged_level
            heading.level = max(tagged, floor + 1) if tagged else floor + len(above)


def _apply_bookmarks(page: Page) -> None:
    """Make a heading of the lines that each bookmark names, or of its title if the page lacks it."""
    if not (page.bookmarks and page.blocks):
        return
    spans = _spans_by_key(page)
    headings: dict[Line, Paragraph] = {}
    unprinted = []
    for bookmark in page.bookmarks:
        named = spans.get(key_of(bookmark.title), []) + spans.get(_bare_key(bookmark.title), [])
        if free := [span for span in named if not any(line in headings for line in span)]:
            span = min(free, key=lambda span: _misfit(span, bookmark))
            headings |= dict.fromkeys(span, Paragraph(span, bookmark.level, bookmarked=True))
        elif _names_a_section(bookmark, page):
            unprinted.append(bookmark)
    page.blocks = _regroup(page.blocks, headings)
    for bookmark in unprinted if len(unprinted) <= _MAX_UNPRINTED else ():
        _insert(bookmark, page)


def _bare_key(title: str) -> str:
    return key_of(_NUMBERING.sub("", title))


def _spans_by_key(page: Page) -> dict[str, list[_Span]]:
    lines = [line for block in page.paragraphs for line in block.lines]
    spans = defaultdict(list)
    for start in range(len(lines)):
        for end in range(start + 1, min(start + _MAX_LINES, len(lines)) + 1):
            span = lines[start:end]
            text = " ".join(line.text for line in span)
            if span[0].key and span[-1].key:
                for key in {"".join(line.key for line in span), _bare_key(text)}:
                    spans[key].append(span)
    return spans


def _misfit(span: _Span, bookmark: Bookmark) -> tuple[float, bool, bool, float]:
    """Prefers large type, then the whole title, then nearness to where the bookmark points."""
    style = span[-1].style
    whole = "".join(line.key for line in span) == key_of(bookmark.title)
    return -round(style.size), not style.bold, not whole, abs(span[0].baseline - (bookmark.top or 0))


def _names_a_section(bookmark: Bookmark, page: Page) -> bool:
    """Scanners and merging tools also leave bookmarks, named after pages and files."""
    numbered = re.fullmatch(rf"((page|slide|p)\W*)?0*{page.number}", bookmark.title, re.IGNORECASE)
    return any(map(str.isalpha, bookmark.title)) and not numbered and not _FILE_NAME.search(bookmark.title)


def _regroup(blocks: list[Paragraph | Table], headings: dict[Line, Paragraph]) -> list[Paragraph | Table]:
    result: list[Paragraph | Table] = []
    for block in blocks:
        if isinstance(block, Table):
            result.append(block)
        else:
            for heading, lines in groupby(block.lines, headings.get):
                if not (heading and result and result[-1] is heading):
                    result.append(heading or Paragraph(list(lines)))
    return result


def _insert(bookmark: Bookmark, page: Page) -> None:
    """Put a bookmark's title before the first text below its target, but after the bookmarks above it."""
    top = bookmark.top or 0.0
    below = (
        index
        for index, block in enumerate(page.blocks)
        if (block.lines[0].baseline > top if isinstance(block, Paragraph) else not top)
    )
    heading = Paragraph([Line(bookmark.title, 0, 0, top, Style(0))], bookmark.level, bookmarked=True)
    page.blocks.insert(next(below, len(page.blocks)), heading)
