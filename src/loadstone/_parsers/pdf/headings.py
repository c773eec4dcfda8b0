"""Finds headings: from bookmarks first, then from a tagged PDF's structure, then by their looks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import TypeAlias

from loadstone._parsers.pdf.model import BULLET, Bookmark, Line, Page, Paragraph, Style, Table, key_of

_CAPTION = re.compile(
    r"(fig|tab|abb|chart|diagram|graph|exhibit|listing|source|图|圖|図|表|рис|табл)\w*\.? ?[\d:]", re.I
)
_SECTION_NUMBER = re.compile(r"(\d{1,2}|[A-Z](?=\.)|[IVX]+(?=\.))((?:\.\d{1,2})*)\.? +(?=[^\W\d])")
# Sizes of type, as multiples of the body text's.
_LARGER = 1.15
_DISPLAY = 1.4
_NOT_A_TITLE = re.compile(r"(\. ?){4}|[=@]|://|[,;]$")

# "2.1", "IV." or "Chapter 3", which often stands only in the bookmark or only on the page.
_NUMBERING = re.compile(r"^(?:(?:[^\W\d]+ )?\d+(?:\.\d+)*|[A-Z](?:\.\d+)*|[IVX]+)[.:)]? (?=.*[^\W\d])")
_FILE_NAME = re.compile(r"\.(pdf|docx?|tiff?|jpe?g|png|indd)$", re.IGNORECASE)
_MAX_LINES = 4
# More than this on one page are left over from pages that were cut out of the file.
_MAX_UNPRINTED = 3

_Span: TypeAlias = list[Line]


def body_style(lines: Iterable[Line]) -> Style:
    """The style of most of the text."""
    styles: Counter[Style] = Counter()
    sizes: Counter[float] = Counter()
    for line in lines:
        styles[line.style] += len(line.text)
        sizes[line.style.size] += len(line.text)
    return max(styles, key=lambda style: (sizes[style.size], styles[style]), default=Style(10.0))


def mark(pages: list[Page], body: Style) -> None:
    """Give every heading its level."""
    for page in pages:
        _apply_bookmarks(page)
        _guess(page, body)
        _join_and_prune(page)
    _set_levels([block for page in pages for block in page.paragraphs if block.level])


def _guess(page: Page, body: Style) -> None:
    # Where a page's own text is larger than the file's, its headings must be larger still.
    if prose := [line for block in page.paragraphs if len(block.lines) > 2 for line in block.lines]:
        body = max(body, body_style(prose), key=lambda style: style.size)
    for block, following in zip(page.blocks, [*page.blocks[1:], None], strict=False):
        if isinstance(block, Paragraph) and not block.level and _reads_as_heading(block):
            declared = block.lines[0].tagged_level
            block.level = int(bool(declared) or _looks_like_heading(block, following, page, body))


def _reads_as_heading(block: Paragraph) -> bool:
    text, first = block.text, block.lines[0]
    if len(block.lines) > 4 or len(text) > 200 or first.turned or _CAPTION.match(text):
        return False
    if first.tagged_level:
        return bool(first.key) and not (len(text) > 80 and text.endswith("."))
    listed_in_contents = text[-1].isdigit() and block.lines[-1].is_spread
    wordy = sum(map(str.isalpha, text)) >= max(2, 0.4 * len(text))
    return wordy and not (listed_in_contents or _NOT_A_TITLE.search(text) or BULLET.match(text))


def _looks_like_heading(
    block: Paragraph, following: Paragraph | Table | None, page: Page, body: Style
) -> bool:
    text, style, first = block.text, block.style, block.lines[0]
    ratio = style.size / body.size
    numbered = bool(_SECTION_NUMBER.match(text))
    bold = all(line.style.bold and line.uniform for line in block.lines) and not body.bold
    if ratio >= _DISPLAY:
        return first.prominent or not text.endswith(".")
    if text[0].islower() or page.in_margin(first, 0.07) or following is None:
        return False
    if first.prominent:
        return ratio > 0.9 and (bold or numbered or not text.endswith("."))
    if text.endswith(".") or (isinstance(following, Paragraph) and following.style == style):
        return False
    if ratio >= _LARGER:
        return True
    if len(block.lines) > 2 or len(text) > 100 or ratio < 0.95 or first.is_code:
        return False
    return bold or (style.font != body.font and (numbered or text.isupper()) and not first.is_spread)


def _join_and_prune(page: Page) -> None:
    """Mend headings that stand one directly above another."""
    blocks = page.blocks[:1]
    for block in page.blocks[1:]:
        above = blocks[-1]
        if (
            isinstance(above, Paragraph)
            and isinstance(block, Paragraph)
            and _is_guess(above)
            and _is_guess(block)
        ):
            if _is_one_title(above, block):
                block.lines = above.lines + block.lines
                blocks.pop()
            elif _is_overline(above, block):
                above.level = 0
        blocks.append(block)
    page.blocks = blocks


def _is_guess(block: Paragraph) -> bool:
    return bool(block.level) and not (block.bookmarked or block.lines[0].tagged_level)


def _is_one_title(above: Paragraph, below: Paragraph) -> bool:
    step = below.lines[0].baseline - above.lines[-1].baseline
    if re.fullmatch(r"[IVXL]+\.?", above.text):
        return True
    wrapped = above.style == below.style and 0 < step < 1.35 * above.style.size
    return wrapped and len(above.lines) < 3 and not _SECTION_NUMBER.match(below.text)


def _is_overline(above: Paragraph, below: Paragraph) -> bool:
    """Whether it is a date, a series' name or the like over a larger heading. "Chapter 3" is not."""
    near = 0 < below.lines[0].baseline - above.lines[-1].baseline < 5 * below.style.size
    return near and below.style.size > _LARGER * above.style.size and not re.fullmatch(r"\w+ \d+", above.text)


def _set_levels(headings: list[Paragraph]) -> None:
    """Rank headings by size. Below a bookmark they are deeper than it, so they cannot end its section."""
    guessed = [heading for heading in headings if not heading.bookmarked]
    ranks = {look: rank for rank, look in enumerate(sorted(set(map(_look, guessed))))}
    floor = 0
    above: list[int] = []
    for heading in headings:
        if heading.bookmarked:
            floor, above = heading.level, []
        else:
            rank = ranks[_look(heading)]
            above = [*(other for other in above if other < rank), rank]
            tagged = heading.lines[0].tagged_level
            heading.level = max(tagged, floor + 1) if tagged else floor + len(above)


def _look(heading: Paragraph) -> tuple[int, int, bool]:
    """Sorts headings from the highest to the lowest."""
    number = _SECTION_NUMBER.match(heading.text)
    return -round(heading.style.size), number[2].count(".") if number else 0, not heading.style.bold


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
