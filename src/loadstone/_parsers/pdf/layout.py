"""Puts each page's lines and tables in reading order."""

from __future__ import annotations

from itertools import pairwise

from loadstone._parsers.pdf import engines, paragraphs
from loadstone._parsers.pdf.draft import Draft
from loadstone._parsers.pdf.model import Line, Page, Paragraph, Table

# Checking a draft takes time that grows with lines times characters, so a page with more gets none.
_MAX_LINES = 5000
# A smaller table that lost words is most often a formula or a drawing.
_FEWEST_WORDS_IN_REAL_TABLE = 20


def arrange(pages: list[Page], data: bytes, password: str | None) -> None:
    """Fill in the pages' blocks. An engine is asked only for the pages that the one before it got wrong."""
    drafts: dict[Page, Draft] = {}
    pending = [page for page in pages if 1 < len(page.lines) <= _MAX_LINES]
    for engine in engines.BEST_FIRST:
        texts = engine(data, password, [page.number for page in pending]) if pending else {}
        for page in pending:
            if page.number in texts:
                drafts[page] = _better(drafts.get(page), Draft(texts[page.number], page.lines))
        pending = [page for page in pending if page not in drafts or _deserves_second_try(drafts[page])]
    for page in pages:
        draft = drafts.get(page)
        if draft and draft.faults <= draft.words_in_tables / 4:
            page.blocks = _blocks(draft.lines, draft.tables)
        else:
            page.blocks = _blocks(page.lines, [])


def _deserves_second_try(draft: Draft) -> bool:
    return draft.faults > 0 and draft.words_in_tables >= _FEWEST_WORDS_IN_REAL_TABLE


def _better(first: Draft | None, second: Draft) -> Draft:
    if first is None:
        return second
    finds_the_tables = second.words_in_tables >= 0.9 * first.words_in_tables
    return second if finds_the_tables and second.faults < first.faults else first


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
