"""Puts each page's lines and tables in reading order."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from loadstone._parsers.pdf import engines, paragraphs
from loadstone._parsers.pdf.document import Pdf
from loadstone._parsers.pdf.draft import Draft
from loadstone._parsers.pdf.model import Line, Page, Paragraph, Table

# Checking a draft takes time that grows with lines times characters, so a page with more gets none.
_MAX_LINES = 5000
# The engines slow down and grow with the number of pages in one call.
_BATCH = 250
# A smaller table that lost words is most often a formula or a drawing.
_FEWEST_WORDS_IN_REAL_TABLE = 20


def arrange(pages: list[Page], pdf: Pdf) -> None:
    """Fill in the pages' blocks."""
    for start in range(0, len(pages), _BATCH):
        batch = pages[start : start + _BATCH]
        drafts = _best_drafts(batch, pdf)
        for page in batch:
            draft = drafts.get(page)
            page.blocks = (
                _blocks(draft.lines, draft.tables) if draft and draft.usable else _blocks(page.lines, [])
            )


def _best_drafts(pages: list[Page], pdf: Pdf) -> dict[Page, Draft]:
    """An engine is asked only for the pages that the one before it got wrong."""
    drafts: dict[Page, Draft] = {}
    pending = [page for page in pages if 1 < len(page.lines) <= _MAX_LINES]
    for engine in engines.BEST_FIRST:
        texts = engine(pdf.data, pdf.password, [page.number for page in pending]) if pending else {}
        for page in pending:
            if page.number in texts:
                draft = Draft(texts[page.number], page.lines, partial(pdf.without_gaps, page))
                if page not in drafts or _improves(draft, drafts[page]):
                    drafts[page] = draft
        pending = [page for page in pending if page not in drafts or _deserves_second_try(drafts[page])]
    return drafts


def _deserves_second_try(draft: Draft) -> bool:
    return draft.faults > 0 and draft.words_in_tables >= _FEWEST_WORDS_IN_REAL_TABLE


def _improves(second: Draft, first: Draft) -> bool:
    finds_the_tables = second.words_in_tables >= 0.9 * first.words_in_tables
    return second.faults < first.faults and (finds_the_tables or not first.usable)


def _blocks(lines: list[Line], tables: list[Table]) -> list[Paragraph | Table]:
    spacing = paragraphs.Spacing(lines)
    groups = spacing.group(lines)
    positions = range(len(groups)) if not tables and _interleaves_columns(groups) else _positions(groups)
    placed: list[tuple[float, Paragraph | Table]] = [(table.position, table) for table in tables]
    placed += zip(positions, groups, strict=True)
    blocks: list[Paragraph | Table] = []
    for _, block in sorted(placed, key=lambda pair: pair[0]):
        last = blocks[-1] if blocks else None
        if isinstance(last, Paragraph) and isinstance(block, Paragraph) and spacing.resumes(last, block):
            last.lines += block.lines
        else:
            blocks.append(block)
    return blocks


def _positions(groups: list[Paragraph]) -> list[float]:
    """Where each paragraph goes. One that the engine lacks goes first, last, or where the file has it."""
    known = {}
    for group in groups:
        if placed := [line for line in group.lines if line.position is not None]:
            known[group] = max(placed, key=lambda line: len(line.key)).position or 0
    positions: list[float] = []
    for group in groups:
        if group in known:
            positions.append(known[group])
        else:
            positions.append(_position_by_neighbours(group, known, positions[-1] if positions else -1))
    return positions


def _position_by_neighbours(group: Paragraph, known: dict[Paragraph, int], previous: float) -> float:
    baseline = group.lines[0].baseline
    if all(baseline <= other.lines[0].baseline for other in known):
        return -1
    if all(baseline > other.lines[-1].baseline for other in known):
        return float("inf")
    return previous


def _interleaves_columns(groups: list[Paragraph]) -> bool:
    """Whether the engine read straight across columns, so that other text parts a paragraph's lines."""
    parted = [
        abs(below.position - above.position - len(above.key)) > 15
        for group in groups
        for above, below in pairwise(group.lines)
        if above.position is not None and below.position is not None and len(above.key) > 20
    ]
    return sum(parted) > max(4, 0.3 * len(parted))
