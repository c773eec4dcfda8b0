"""DOC and RTF store text as one stream, with marks where paragraphs, cells, rows and fields end.

A `WordStory` makes a tree of such a stream.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from loadstone._parsers.office.model import Cell, Gap, Node, Omitted, Paragraph, Span, Table
from loadstone._parsers.office.word import fields
from loadstone._parsers.office.word.joined_cells import StoredCell, joined

# Tables and fields that are nested any deeper join the one around them.
_DEEPEST = 40
# In twips. The edges of different rows' cells that are nearer than this are meant as one.
_SAME_EDGE = 120


@dataclass
class CellLayout:
    # In twips.
    right: int = 0
    joins_left: bool = False
    joins_above: bool = False


@dataclass
class RowLayout:
    left: int = 0
    cells: list[CellLayout] = field(default_factory=list)
    is_header: bool = False


class _Row(NamedTuple):
    cells: list[list[Node]]
    layout: RowLayout


@dataclass
class _OpenTable:
    rows: list[_Row] = field(default_factory=list)
    cells: list[list[Node]] = field(default_factory=list)
    blocks: list[Node] = field(default_factory=list)


@dataclass
class _OpenField:
    # Where its instruction, and then its result, begins in the open paragraph.
    start: int
    omission: str
    instruction: str | None = None
    # A form's tick or choice.
    value: str = ""


class WordStory:
    """The main text, or that of a note, a comment, a page header or a text box."""

    def __init__(self) -> None:
        self._content: list[Node] = []
        self._fields: list[_OpenField] = []
        self._excess_fields = 0
        # The story's own blocks, and then the tables that are open, by their depth.
        self._tables = [_OpenTable()]
        self._last: Node | None = None
        # Whether anything of the open paragraph is left.
        self._shows = False

    def aside(self, comment: Node, omission: str) -> Node:
        """A comment goes with the text before its mark. Old versions of Word hide the mark of every one."""
        return Omitted(omission, [comment]) if omission and isinstance(self._last, Omitted) else comment

    def add(self, node: Node, omission: str = "") -> None:
        self._last = Omitted(omission, [node]) if omission else node
        self._shows |= not omission
        self._content.append(self._last)

    def begin_field(self, omission: str = "") -> None:
        if len(self._fields) < _DEEPEST:
            self._fields.append(_OpenField(len(self._content), omission))
        else:
            self._excess_fields += 1

    def begin_result(self) -> None:
        """What was added since the field began was its instruction."""
        if self._fields and not self._excess_fields and (last := self._fields[-1]).instruction is None:
            last.instruction = "".join(map(_code_of, self._content[last.start :]))
            del self._content[last.start :]

    def fill_field(self, value: str) -> None:
        if self._fields:
            self._fields[-1].value = value

    def end_field(self) -> None:
        if self._excess_fields:
            self._excess_fields -= 1
        elif self._fields:
            self.begin_result()
            self._show(self._fields.pop())

    def _show(self, opened: _OpenField) -> None:
        result = self._content[opened.start :]
        shown = fields.field(opened.instruction or "", result)
        is_omitted = opened.omission and (opened.value or len(shown) > len(result))
        if opened.value:
            shown, opened.value = [Span(opened.value), Omitted("repeated", result)], ""
        self._content[opened.start :] = [Omitted(opened.omission, shown)] if is_omitted else shown

    def end_paragraph(self, paragraph: Paragraph, depth: int = 0, omission: str = "") -> None:
        """`paragraph` is still empty. `depth` counts the tables around it; `omission` is its mark's."""
        if any(opened.instruction is None for opened in self._fields):
            self._content.append(Span("\n"))
        elif omission and not self._shows:
            paragraph.label = ""  # nothing is left of it, not even its number
            self._add_block(paragraph, depth)
        elif omission == "deleted":
            self.add(Span("\n"), omission)
            self._content.append(Gap())
        else:
            self._add_block(paragraph, depth)

    def _add_block(self, paragraph: Paragraph, depth: int) -> None:
        for opened in reversed(self._fields):
            if len(self._content) > opened.start:
                self._show(opened)
            opened.start = 0
        paragraph.content, self._content, self._shows = self._content, [], False
        self._table(depth).blocks.append(paragraph)

    def end_cell(self, paragraph: Paragraph, depth: int) -> None:
        self._abandon_instructions()
        self._add_block(paragraph, depth)
        table = self._table(depth)
        table.cells.append(table.blocks)
        table.blocks = []

    def end_row(self, layout: RowLayout, depth: int) -> None:
        if self._content:
            self.end_cell(Paragraph(), depth)
        table = self._table(depth)
        table.rows.append(_Row([*table.cells, table.blocks] if table.blocks else table.cells, layout))
        table.cells, table.blocks = [], []

    def finish(self, paragraph: Paragraph | None = None) -> list[Node]:
        """The blocks. `paragraph` is for any text after the last mark."""
        self._abandon_instructions()
        if self._content:
            self._add_block(paragraph or Paragraph(), 0)
        while len(self._tables) > 1:
            self._close_table()
        return self._tables[0].blocks

    def _abandon_instructions(self) -> None:
        """A field that never ends must not swallow the text."""
        self._fields = [opened for opened in self._fields if opened.instruction is not None]

    def _table(self, depth: int) -> _OpenTable:
        depth = min(max(depth, 0), _DEEPEST)
        # Some writers leave a cell's paragraphs unmarked, so no table closes within a row.
        while len(self._tables) > depth + 1 and not (len(self._tables) == 2 and self._tables[1].cells):
            self._close_table()
        self._tables += [_OpenTable() for _ in range(depth + 1 - len(self._tables))]
        return self._tables[-1]

    def _close_table(self) -> None:
        table = self._tables.pop()
        rows = [row for row in [*table.rows, _Row(table.cells, RowLayout())] if row.cells]
        self._tables[-1].blocks += [_table_of(rows), *table.blocks] if rows else table.blocks


def _code_of(node: Node) -> str:
    """The instructions of some fields are always stored as hidden."""
    if isinstance(node, Omitted):
        return "".join(map(_code_of, node.content)) if node.kind != "deleted" else ""
    return node.text if isinstance(node, Span) else ""


def _table_of(rows: Sequence[_Row]) -> Table:
    return Table(joined(map(_stored_cells, rows, _column_bounds(rows))), rows[0].layout.is_header)


def _stored_cells(row: _Row, bounds: Sequence[int]) -> Iterator[StoredCell]:
    if bounds[0]:
        yield StoredCell(Cell(columns=bounds[0]))
    layouts = chain(row.layout.cells, repeat(CellLayout()))
    for content, layout, (start, end) in zip(row.cells, layouts, pairwise(bounds), strict=False):
        yield StoredCell(Cell(content, end - start), layout.joins_left, layout.joins_above)


def _column_bounds(rows: Sequence[_Row]) -> list[Sequence[int]]:
    """For each row, the column in which each cell begins, and that after the last. Only their edges tell."""
    edges = [[row.layout.left, *(cell.right for cell in row.layout.cells[: len(row.cells)])] for row in rows]
    widths = [right - left for row in edges for left, right in pairwise(row) if right > left]
    nearest = min(_SAME_EDGE, min(widths, default=0) // 2)
    columns: list[int] = []
    for edge in sorted({edge for row in edges if len(row) > 1 for edge in row}):
        if not columns or edge - columns[-1] > nearest:
            columns.append(edge)
    if len({len(row.cells) for row in rows}) == 1 and _overlap(edges):
        return [range(len(row.cells) + 1) for row in rows]
    found: list[Sequence[int]] = []
    for row, own in zip(rows, edges, strict=True):
        bounds = [max(bisect_right(columns, own[0]) - 1, 0) if len(own) > 1 else 0]
        for index in range(1, len(row.cells) + 1):
            bounds.append(
                max(bounds[-1] + 1, bisect_right(columns, own[index]) - 1 if index < len(own) else 0)
            )
        found.append(bounds)
    return found


def _overlap(edges: Sequence[Sequence[int]]) -> bool:
    """Whether each cell lies partly below the one of its number, as in columns that are only ragged."""
    return all(
        max(upper[0], lower[0]) < min(upper[1], lower[1])
        for above, below in pairwise(edges)
        for upper, lower in zip(pairwise(above), pairwise(below), strict=False)
    )
