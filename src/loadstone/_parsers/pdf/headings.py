"""Finds headings: from bookmarks first, then from a tagged PDF's structure, then by their looks."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, TypeAlias

from loadstone._parsers.pdf.model import (
    BULLET,
    CAPTION,
    Bookmark,
    Line,
    Page,
    Paragraph,
    Style,
    Table,
    key_of,
)

_SECTION_NUMBER = re.compile(r"(\d{1,2}|[A-Z](?=\.)|[IVX]+(?=\.))((?:\.\d{1,2})*)\.? +(?=[^\W\d])")
# "Chapter 3", "Step 2:" or "Activity 4."
_LABEL = re.compile(r"[^\W\d]{4,} \d{1,2}(\.\d{1,2})*[.:] ")
_GREETING = re.compile(r"(Dear|Hello|Hi|To)\b")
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
    if not any(block.level for page in pages for block in page.paragraphs):
        for page in pages:
            _guess_by_space(page)
    _set_levels([block for page in pages for block in page.paragraphs if block.level])


def _guess(page: Page, body: Style) -> None:
    # Where a page's own text is larger than the file's, its headings must be larger still.
    if prose := [line for block in page.paragraphs if _is_prose(block) for line in block.lines]:
        body = max(body, body_style(prose), key=lambda style: style.size)
    for place in _places(page):
        if not place.block.level and _reads_as_heading(place.block):
            declared = place.block.lines[0].tagged_level
            place.block.level = int(bool(declared) or _looks_like_heading(place, page, body))


class _Place(NamedTuple):
    """A paragraph among its neighbours in reading order."""

    before: Paragraph | Table | None
    block: Paragraph
    after: Paragraph | Table | None

    @property
    def space_above(self) -> float:
        """In ems. The top of a column has plenty."""
        space = self.block.box.top - self.before.box.bottom if self.before else -1
        return space / self.block.style.size if space >= 0 else math.inf

    @property
    def space_below(self) -> float:
        space = self.after.box.top - self.block.box.bottom if self.after else -1
        return space / self.block.style.size if space >= 0 else math.inf

    @property
    def heads_text(self) -> bool:
        """Whether it is set off from what is above, and stands over sentences, a list or a table."""
        after = self.after
        is_text = isinstance(after, Table) or (after and (len(after.text) > 60 or BULLET.match(after.text)))
        return bool(is_text) and self.space_below < 4 and self.space_above > max(1, 0.9 * self.space_below)


def _places(page: Page) -> Iterator[_Place]:
    for before, block, after in zip(
        [None, *page.blocks], page.blocks, [*page.blocks[1:], None], strict=False
    ):
        if isinstance(block, Paragraph):
            yield _Place(before, block, after)


def _is_prose(block: Paragraph) -> bool:
    return len(block.lines) > 2 and len(block.text) > 120


def _guess_by_space(page: Page) -> None:
    """Where a file sets nothing off by its type, a title stands alone over a paragraph."""
    for place in _places(page):
        block, after = place.block, place.after
        is_title = (
            len(block.lines) == 1
            and len(block.text) < 50
            and block.text[0].isupper()
            and block.text[-1].isalpha()
        )
        if is_title and isinstance(after, Paragraph) and len(after.lines) > 1 and place.heads_text:
            is_apart = place.space_below > 1 and not page.in_margin(block.lines[0], 0.09)
            block.level = int(
                is_apart
                and block.style.size >= after.style.size
                and _reads_as_heading(block)
                and not _GREETING.match(block.text)
            )


def _reads_as_heading(block: Paragraph) -> bool:
    text, first = block.text, block.lines[0]
    if len(block.lines) > 4 or len(text) > 200 or first.turned or CAPTION.match(text):
        return False
    if first.tagged_level:
        return bool(first.key) and not (len(text) > 80 and text.endswith("."))
    listed_in_contents = text[-1].isdigit() and block.lines[-1].is_spread
    wordy = sum(map(str.isalpha, text)) >= max(2, 0.4 * len(text))
    return wordy and not (listed_in_contents or _NOT_A_TITLE.search(text) or BULLET.match(text))


def _looks_like_heading(place: _Place, page: Page, body: Style) -> bool:
    block, after = place.block, place.after
    text, style, first = block.text, block.style, block.lines[0]
    ratio = style.size / body.size
    numbered = bool(_SECTION_NUMBER.match(text) or _LABEL.match(text))
    bold = all(line.style.bold and (line.uniform or numbered) for line in block.lines) and not body.bold
    is_sentence = text.endswith(".") and not (numbered and (bold or ratio >= _LARGER))
    if _continues_caption(place):
        return False
    if ratio >= _DISPLAY:
        return not is_sentence or (bold and len(block.lines) < 3)
    if text[0].islower() or page.in_margin(first, 0.07) or after is None or is_sentence:
        return False
    if (
        isinstance(after, Paragraph)
        and after.style == style
        and not (numbered and _SECTION_NUMBER.match(after.text) and bold)
    ):
        return (
            text.isupper()
            and place.heads_text
            and len(block.lines) == 1
            and not after.text.isupper()
            and ratio > 0.95
            and not first.is_spread
        )
    if ratio >= _LARGER:
        return True
    introduces = text.endswith(":") and len(text) > 50
    if (
        len(block.lines) > 2
        or len(text) > 100
        or ratio < 0.9
        or (first.is_code and not body.monospaced)
        or introduces
    ):
        return False
    if bold:
        return ratio >= 0.95 or place.heads_text
    if first.is_spread and not numbered:
        return False
    differs = style.font != body.font or style.colour != body.colour or ratio > 1.05
    is_title = place.heads_text and ratio >= 0.95 and len(text) < 70 and first.uniform and text[-1] != ":"
    return differs and (
        is_title
        or (
            ratio >= 0.95
            and style.font != body.font
            and (bool(_SECTION_NUMBER.match(text)) or text.isupper())
        )
    )


def _continues_caption(place: _Place) -> bool:
    """As a figure's title does under "Figure 3"."""
    before = place.before
    is_label = isinstance(before, Paragraph) and len(before.text) < 16 and bool(CAPTION.match(before.text))
    return is_label and place.space_above < 1.5


def _join_and_prune(page: Page) -> None:
    """Mend headings that stand one directly above another."""
    for place in _places(page):
        if place.block.text.isdecimal() and len(place.block.text) < 3 and isinstance(place.after, Paragraph):
            is_chapter_number = place.block.style.size >= place.after.style.size and place.space_below < 3
            place.block.level = place.block.level or int(
                is_chapter_number and bool(place.after.level) and place.space_above > 3
            )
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
    for place in _places(page):
        if _is_byline(place):
            place.block.level = 0


def _is_byline(place: _Place) -> bool:
    """Whether it follows a larger title and heads nothing itself, as a cover's date does."""
    before = place.before
    follows_title = (
        isinstance(before, Paragraph)
        and before.level
        and before.style.size > _LARGER * place.block.style.size
    )
    return bool(follows_title) and _is_guess(place.block) and place.space_below > 6


def _is_guess(block: Paragraph) -> bool:
    return bool(block.level) and not (block.bookmarked or block.lines[0].tagged_level)


def _is_one_title(above: Paragraph, below: Paragraph) -> bool:
    step = below.lines[0].baseline - above.lines[-1].baseline
    if re.fullmatch(r"[IVXL]+\.?", above.text):
        return True
    wrapped = above.style == below.style and 0 < step < 1.6 * above.style.size
    return wrapped and len(above.lines) < 3 and not _SECTION_NUMBER.match(below.text)


def _is_overline(above: Paragraph, below: Paragraph) -> bool:
    """Whether it is a date, a series' name or the like over a larger heading. "Chapter 3" is not."""
    near = 0 < below.lines[0].baseline - above.lines[-1].baseline < 5 * below.style.size
    return (
        near and below.style.size > _LARGER * above.style.size and not re.fullmatch(r"(\w+ )?\d+", above.text)
    )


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
