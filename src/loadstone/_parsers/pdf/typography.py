"""Tells a heading by its looks: its size, weight and number, and the space around it."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from loadstone._parsers.pdf.model import BULLET, CAPTION, SUBSECTION, Line, Page, Paragraph, Style, Table

# Sizes of type, as multiples of the body text's.
_LARGER = 1.15
_DISPLAY = 1.4
# The share of a page's height that is left to headers and footers.
_MARGIN = 0.07
# In ems: a gap that is wider parts the fields of a line.
_TAB = 1.5

_SECTION_NUMBER = re.compile(r"(\d{1,2}|[A-Z](?=\.)|[IVX]+(?=\.))((?:\.\d{1,2})*)\.? +(?=[^\W\d])")
# "Step 2:" or "Activity 4."
_LABEL = re.compile(r"[^\W\d]{4,} \d{1,2}(\.\d{1,2})*[.:] ")
_SYMBOLS = re.compile(r"[A-Za-z]( [A-Za-z]){1,2}")
_ABSTRACT = re.compile(r"abstract|zusammenfassung|résumé|resum(en|o)|摘要")
_FULL_STOP = re.compile(r"(?<!\.)(?<!\. )\.$")
_GREETING = re.compile(r"(Dear|Hello|Hi|To)\b")
_NOT_A_TITLE = re.compile(r"(\. ?){4}|(\. ){3}\d+$|[=@。]|://|[,;，；]$")


def body_style(lines: Iterable[Line]) -> Style:
    """The style of most of the text."""
    styles: Counter[Style] = Counter()
    sizes: Counter[float] = Counter()
    for line in lines:
        styles[line.style] += len(line.text)
        sizes[line.style.size] += len(line.text)
    return max(styles, key=lambda style: (sizes[style.size], styles[style]), default=Style(10.0))


def rank(heading: Paragraph) -> tuple[int, int, bool]:
    """Sorts headings from the highest to the lowest."""
    number = _SECTION_NUMBER.match(heading.text)
    return -round(heading.style.size), number[2].count(".") if number else 0, not heading.style.bold


def guess(pages: list[Page], body: Style) -> None:
    """Give level 1 to the paragraphs that are tagged as headings, or look like them."""
    for page in pages:
        # Where a page's own text is larger than the file's, its headings must be larger still.
        prose = [line for block in page.paragraphs if _is_prose(block) for line in block.lines]
        text = max(body, body_style(prose), key=lambda style: style.size) if prose else body
        for place in _candidates(page):
            place.block.level = int(bool(place.block.lines[0].tagged_level) or _stands_out(place, text))
    has_one_type = not any(block.level for page in pages for block in page.paragraphs)
    for page in pages:
        for place in _candidates(page) if has_one_type else ():
            place.block.level = int(_stands_alone(place))
        _join(page)
        for place in _places(page):
            if _is_chapter_number(place):
                place.block.level = 1
            elif _is_byline(place):
                place.block.level = 0
        for block in _front_matter(page):
            block.level = 0


class _Place(NamedTuple):
    """A paragraph among its neighbours in reading order."""

    page: Page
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
    def in_margin(self) -> bool:
        return self.page.in_margin(self.block.lines[0], _MARGIN)

    @property
    def heads_text(self) -> bool:
        """Whether it is set off from what is above, and stands over sentences, a list or a table."""
        after = self.after
        is_text = isinstance(after, Table) or (after and (len(after.text) > 60 or BULLET.match(after.text)))
        return bool(is_text) and self.space_below < 4 and self.space_above > max(1, 0.9 * self.space_below)


def _places(page: Page) -> Iterator[_Place]:
    neighbours = zip([None, *page.blocks], page.blocks, [*page.blocks[1:], None], strict=False)
    return (
        _Place(page, before, block, after)
        for before, block, after in neighbours
        if isinstance(block, Paragraph)
    )


def _candidates(page: Page) -> Iterator[_Place]:
    return (place for place in _places(page) if not place.block.level and _reads_as_heading(place.block))


def _is_prose(block: Paragraph) -> bool:
    return len(block.lines) > 2 and len(block.text) > 120


def _reads_as_heading(block: Paragraph) -> bool:
    first = block.lines[0]
    if len(block.lines) > 4 or len(text := block.text) > 200 or first.turned or CAPTION.match(text):
        return False
    if first.tagged_level:
        return bool(first.key) and not (len(text) > 80 and text.endswith("."))
    listed_in_contents = text[-1].isdigit() and max(_gaps(block.lines[-1])[-1:], default=0) > _TAB
    title = text[number.end() :] if (number := _SECTION_NUMBER.match(text)) else text
    wordy = sum(map(str.isalpha, title)) >= max(2, 0.4 * len(title)) and not _SYMBOLS.fullmatch(title)
    return wordy and not (listed_in_contents or _NOT_A_TITLE.search(text) or BULLET.match(text))


def _stands_out(place: _Place, body: Style) -> bool:
    block, after = place.block, place.after
    text, ratio = block.text, block.style.size / body.size
    numbered = bool(_SECTION_NUMBER.match(text) or _LABEL.match(text))
    bold = all(line.style.bold and (line.uniform or numbered) for line in block.lines) and not body.bold
    strong = bold or ratio >= _LARGER
    is_sentence = bool(_FULL_STOP.search(text)) and not (numbered and strong)
    if _continues_caption(place):
        return False
    if ratio >= _DISPLAY:
        return not is_sentence or (bold and len(block.lines) < 3)
    if is_sentence or _is_header(place):
        return False
    if (ratio >= _LARGER and _is_page_title(place)) or (strong and _is_numbered_title(place)):
        return True
    if after is None or not _has_place_of_heading(place, strong=strong):
        return False
    if isinstance(after, Paragraph) and after.style == block.style and not (bold and _opens(place, after)):
        return ratio >= 0.95 and place.heads_text and _is_marked_by_hand(place, after)
    if ratio >= _LARGER:
        return True
    is_long = len(block.lines) > 2 or len(text) > (50 if text.endswith(":") else 100)
    is_small = ratio < (0.8 if text.isupper() else 0.9)
    if is_long or is_small or (block.lines[0].is_code and not body.monospaced):
        return False
    if bold:
        return ratio >= 0.95 or place.heads_text
    is_scattered = block.lines[0].is_spread and not numbered
    return ratio >= 0.95 and not is_scattered and _is_in_other_type(place, body)


def _has_place_of_heading(place: _Place, *, strong: bool) -> bool:
    """Only a bold or large one, close to its text, may stand in the margin or start in lower case."""
    if place.in_margin and not (strong and place.space_below < 1.6):
        return False
    return not place.block.text[0].islower() or (strong and place.space_above > max(1.5, place.space_below))


def _is_numbered_title(place: _Place) -> bool:
    """As "2.1 Fares" or "3. FARES", which is no item of a list, and so needs no text after it."""
    text = place.block.text
    is_in_capitals = text.isupper() and len(text) < 80 and _SECTION_NUMBER.match(text)
    return bool(is_in_capitals or SUBSECTION.fullmatch(text)) and not place.in_margin


def _is_in_other_type(place: _Place, body: Style) -> bool:
    """Italics or a colour may be mere emphasis, so there must be a second sign."""
    text, style = place.block.text, place.block.style
    if style.font != body.font and (_SECTION_NUMBER.match(text) or text.isupper()):
        return True
    differs = style.font != body.font or style.colour != body.colour or style.size > 1.05 * body.size
    return (
        differs and len(text) < 70 and text[-1] != ":" and place.block.lines[0].uniform and place.heads_text
    )


def _is_marked_by_hand(place: _Place, after: Paragraph) -> bool:
    """As on a typewriter: by capitals, a number or an underline."""
    line = place.block.lines[0]
    if len(place.block.lines) > 1 or line.is_spread:
        return False
    if (line.text.isupper() and not after.text.isupper()) or SUBSECTION.fullmatch(line.text):
        return True
    beneath = (rule for rule in place.page.across if 0 < rule.at - line.baseline < 0.3 * line.style.size)
    return any(abs(rule.start - line.left) + abs(rule.end - line.right) < line.style.size for rule in beneath)


def _stands_alone(place: _Place) -> bool:
    """Where a file sets nothing off by its type, a title is a short line well above a paragraph."""
    line, after = place.block.lines[0], place.after
    if len(place.block.lines) > 1 or not isinstance(after, Paragraph) or len(after.lines) < 2:
        return False
    is_title = len(line.text) < 50 and line.text[0].isupper() and line.text[-1].isalpha()
    is_apart = place.heads_text and place.space_below > 1 and not place.page.in_margin(line, 0.09)
    return is_title and is_apart and line.style.size >= after.style.size and not _GREETING.match(line.text)


def _gaps(line: Line) -> list[float]:
    return [(after.left - before.right) / line.style.size for before, after in pairwise(line.spans)]


def _is_header(place: _Place) -> bool:
    """Whether it is a page's header, with the page's number, or a table's, with several fields."""
    line, *rest = place.block.lines
    gaps, words = [] if rest else _gaps(line), line.text.split()
    has_page_number = place.in_margin and (words[0].isdecimal() or words[-1].isdecimal())
    return has_page_number or max(gaps, default=0) > 5 or sum(gap > _TAB for gap in gaps) > 1


def _is_page_title(place: _Place) -> bool:
    """Whether it opens its page in the largest type there, as a slide's title does. A header is smaller."""
    is_first = not place.before or place.before.box.bottom < _MARGIN * place.page.height
    if not is_first or place.block.lines[0].baseline > place.page.height / 4:
        return False
    others = (block for block in place.page.paragraphs if block is not place.block)
    return all(block.style.size < 0.95 * place.block.style.size for block in others)


def _opens(place: _Place, after: Paragraph) -> bool:
    """Whether it is a heading over a lesser one, and not an item of a list."""
    block, before = place.block, place.before
    is_lesser = len(after.text) < 100 and (not _SECTION_NUMBER.match(after.text) or rank(after) > rank(block))
    is_first = not (isinstance(before, Paragraph) and before.style == block.style)
    is_apart = is_first and place.space_above >= place.space_below > 1
    return is_lesser and (is_apart or bool(_SECTION_NUMBER.match(block.text)))


def _continues_caption(place: _Place) -> bool:
    """As a figure's title does under "Figure 3"."""
    before = place.before
    is_label = isinstance(before, Paragraph) and len(before.text) < 16 and bool(CAPTION.match(before.text))
    return is_label and place.space_above < 1.5 and not _SECTION_NUMBER.match(place.block.text)


def _is_chapter_number(place: _Place) -> bool:
    block, after = place.block, place.after
    if block.level or not (
        isinstance(after, Paragraph) and after.level and re.fullmatch(r"\d\d?", block.text)
    ):
        return False
    return block.style.size >= after.style.size and place.space_below < 3 < place.space_above


def _is_byline(place: _Place) -> bool:
    """Whether it follows a larger title and heads nothing itself, as a cover's date does."""
    block, before = place.block, place.before
    if not (_is_guess(block) and isinstance(before, Paragraph) and before.level):
        return False
    return before.style.size > _LARGER * block.style.size and place.space_below > 6


def _front_matter(page: Page) -> list[Paragraph]:
    """What passed for headings between a paper's title and its abstract: authors, places and dates."""
    blocks = page.paragraphs
    end = next((at for at, block in enumerate(blocks) if _ABSTRACT.match(block.lines[0].key)), 0)
    title = max(range(end), key=lambda at: blocks[at].style.size, default=0)
    between = blocks[title + 1 : end]
    if any(map(_is_prose, between)):
        return []
    return [block for block in between if _is_guess(block) and block.style.size < blocks[title].style.size]


def _join(page: Page) -> None:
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
    wrapped = above.style == below.style and 0 < step < 1.6 * above.style.size
    return wrapped and len(above.lines) < 3 and not _SECTION_NUMBER.match(below.text)


def _is_overline(above: Paragraph, below: Paragraph) -> bool:
    """Whether it is a date, a series' name or the like over a larger heading. "Chapter 3" is not."""
    near = 0 < below.lines[0].baseline - above.lines[-1].baseline < 5 * below.style.size
    return near and below.style.size > _LARGER * above.style.size and not re.fullmatch(r"\w+ \d+", above.text)
