"""Puts a page's blocks in reading order, by cutting the page along its white space."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from loadstone._parsers.pdf.model import CAPTION, Page, Paragraph, Rect, Table

# A page with more is a map or a plan, and is read as it is drawn.
_MAX_BLOCKS = 1500
_MAX_DEPTH = 12
# How many strips of the page may be joined into one band of columns.
_MAX_STRIPS = 80
# How many may pass with no sign of that.
_PATIENCE = 10
_NOTE_MARK = re.compile(r"\d{1,3}\b|\d{1,2}([A-Z]|http)|[*∗†‡]")


class _Placed(NamedTuple):
    # Its turn in the drawing of the page, which decides what places leave open.
    turn: int
    box: Rect
    block: Paragraph | Table

    @property
    def height(self) -> int:
        """In lines of text."""
        return len(self.block.lines) if isinstance(self.block, Paragraph) else 0

    @property
    def is_prose(self) -> bool:
        return self.height > 2 and self.box.width > 100


def in_reading_order(blocks: list[Paragraph | Table], page: Page) -> list[Paragraph | Table]:
    if len(blocks) > _MAX_BLOCKS:
        return blocks
    placed = [_Placed(turn, block.box, block) for turn, block in enumerate(blocks)]
    strips = _strips(placed)
    # A header or a footer belongs to no column.
    head = strips.pop(0) if strips and _is_margin(strips[0], page) else []
    foot = strips.pop() if strips and _is_margin(strips[-1], page) else []
    body = [each for strip in strips for each in strip]
    cutter = _Cutter(page)
    return [each.block for part in (head, body, foot) for each in cutter.ordered(part)]


def _is_margin(strip: list[_Placed], page: Page) -> bool:
    return all(each.box.bottom < 0.09 * page.height or each.box.top > 0.89 * page.height for each in strip)


class _Cutter:
    def __init__(self, page: Page) -> None:
        sizes: Counter[float] = Counter()
        for line in page.lines:
            sizes[line.style.size] += len(line.text)
        # Notes may be most of a page, so this is the largest size in which much is set.
        self._text_size = max((size for size in sizes if sizes[size] > sizes.total() / 5), default=0)

    def ordered(self, blocks: list[_Placed], depth: int = 0) -> list[_Placed]:
        parts = [blocks]
        if len(blocks) > 1 and depth < _MAX_DEPTH and len(parts := _bands(blocks)) == 1:
            parts = self._with_notes_last(_columns(blocks))
        if len(parts) == 1:
            return _overlapping(blocks)
        return [each for part in parts for each in self.ordered(part, depth + 1)]

    def _with_notes_last(self, columns: list[list[_Placed]]) -> list[list[_Placed]]:
        """So that a sentence runs on from the foot of one column to the head of the next."""
        if len(columns) == 1:
            return columns
        texts, notes = [], []
        for column in columns:
            column.sort(key=lambda each: each.box.top)
            end = len(column)
            while end and self._is_small(column[end - 1].block):
                end -= 1
            marked = any(
                isinstance(each.block, Paragraph) and _NOTE_MARK.match(each.block.text)
                for each in column[end:]
            )
            end = end if marked and end and column[end - 1].is_prose else len(column)
            texts.append(column[:end])
            notes.append(column[end:])
        return texts + notes

    def _is_small(self, block: Paragraph | Table) -> bool:
        return isinstance(block, Paragraph) and block.style.size < 0.93 * self._text_size


def _overlapping(blocks: list[_Placed]) -> list[_Placed]:
    """Blocks that no white space parts go as they are drawn, but none before one that is right above it."""
    ordered: list[_Placed] = []
    for each in sorted(blocks, key=lambda each: each.turn):
        recent = range(max(0, len(ordered) - _MAX_STRIPS), len(ordered))
        beneath = (index for index in recent if _is_above(each.box, ordered[index].box))
        ordered.insert(next(beneath, len(ordered)), each)
    return ordered


def _is_above(upper: Rect, lower: Rect) -> bool:
    return upper.bottom <= lower.top and upper.left < lower.right and lower.left < upper.right


def _parted(blocks: list[_Placed], extent: Callable[[_Placed], tuple[float, float]]) -> list[list[_Placed]]:
    parts: list[list[_Placed]] = []
    reach = float("-inf")
    for each in sorted(blocks, key=extent):
        start, end = extent(each)
        if start >= reach or not parts:
            parts.append([])
        parts[-1].append(each)
        reach = max(reach, end)
    return parts


def _columns(blocks: list[_Placed]) -> list[list[_Placed]]:
    return _parted(blocks, lambda each: (each.box.left, each.box.right))


def _strips(blocks: list[_Placed]) -> list[list[_Placed]]:
    return _parted(blocks, lambda each: (each.box.top, each.box.bottom))


def _bands(blocks: list[_Placed]) -> list[list[_Placed]]:
    strips, bands = _strips(blocks), []
    start = 0
    while start < len(strips):
        end = start + _strips_in_band(strips[start : start + _MAX_STRIPS])
        bands.append([each for strip in strips[start:end] for each in strip])
        start = end
    return bands


def _strips_in_band(strips: list[list[_Placed]]) -> int:
    """White space across the page does not end columns that are drawn on beyond it, or that hold prose."""
    first = strips[0][0].block
    if len(strips[0]) == 1 and isinstance(first, Paragraph):
        rest = (each.block for strip in strips[1:] for each in strip)
        largest = max((block.style.size for block in rest if isinstance(block, Paragraph)), default=0)
        if CAPTION.match(first.text) or first.style.size > 1.15 * largest:
            return 1
    count, above = 1, list(strips[0])
    width = len(_columns(above))
    for number, strip in enumerate(strips[1:], 2):
        columns = _columns(above + strip)
        if (len(columns) == 1 and (width > 1 or number > 3)) or number - count > _PATIENCE:
            break
        is_drawn_on = min(each.turn for each in strip) < max(each.turn for each in above)
        is_drawn_on = is_drawn_on and sum(map(_holds_text, columns)) > 1
        if len(columns) > 1 and (
            is_drawn_on or _is_set_in_columns(columns, strip) or _are_labels(above, columns)
        ):
            count = number
        above, width = above + strip, len(columns)
    return count


def _holds_text(column: list[_Placed]) -> bool:
    """The labels of a chart or a form are better read across."""
    return any(isinstance(each.block, Table) or len(each.block.text) > 25 for each in column)


def _is_set_in_columns(columns: list[list[_Placed]], strip: list[_Placed]) -> bool:
    """Whether running text fills them, and goes on in the strip."""
    widths = [max((each.box.width for each in column if each.is_prose), default=0) for column in columns]
    return min(widths) > 0.8 * max(widths) and len(_columns(strip)) == len(columns)


def _are_labels(above: list[_Placed], columns: list[list[_Placed]]) -> bool:
    """Whether a row of short lines heads as many columns of longer text."""
    is_row = len(above) == len(columns) > 2 and all(each.height == 1 for each in above)
    return is_row and any(each.height > 1 for column in columns for each in column)
