"""A sheet's cells as the rows that a reader sees: without what is hidden, and with merged cells and notes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from loadstone._parsers.file import File
from loadstone._parsers.office.model import Node, Paragraph, Span, plain_text
from loadstone._parsers.office.sheets.sheet import Area, Sheet, address, line_of
from loadstone._parsers.tables.cells import (
    CONCEALED,
    NAMED,
    Marked,
    Row,
    is_labels,
    marked,
    marks_of,
    with_note,
)
from loadstone._text.markdown import is_address

# More empty rows than this say nothing more about where a table ends.
_LONGEST_GAP = 20
# Past so many places, if most are empty, one empty column stands for each run of them.
_SMALL_AREA, _MOST_PLACES_A_CELL = 250_000, 8


class _Runs:
    """The numbers in some ranges, however long those are."""

    def __init__(self, ranges: Iterable[range]) -> None:
        self._edges: list[int] = []
        for start, stop in sorted((each.start, each.stop) for each in ranges if each):
            if self._edges and start <= self._edges[-1]:
                self._edges[-1] = max(stop, self._edges[-1])
            else:
                self._edges += [start, stop]

    def __bool__(self) -> bool:
        return bool(self._edges)

    def __contains__(self, number: int) -> bool:
        return bisect_right(self._edges, number) % 2 == 1

    def first_outside(self, number: int) -> int:
        return self._edges[bisect_right(self._edges, number)] if number in self else number


class SheetLayout:
    """Uses up the sheet's cells. `hidden` is then the text that it left out."""

    def __init__(self, sheet: Sheet, file: File) -> None:
        self._sheet, self._cells, self._options, self._budget = sheet, sheet.cells, file.options, sheet.budget
        self._shows_all = file.options.hidden_text
        self._rows, self._columns = _Runs(sheet.hidden_rows), _Runs(sheet.hidden_columns)
        self._filters = _Runs(self._filtered_rows())
        self._noted: list[tuple[int, int, str]] = []
        self.hidden: list[str] = []

    @property
    def has_notes(self) -> bool:
        return bool(self._noted)

    def rows(self) -> list[Row]:
        for row, column, text in self._sheet.controls:
            self._sheet.put(row, column, f"{self._cells[row].get(column, '')} {text}")
        self._add_notes()
        order = sorted(self._cells)
        merged = [self._shown_part(area, order) for area in sorted(set(self._sheet.merged), key=_corner)]
        if not self._shows_all:
            self._remove_hidden()
        order = sorted(row for row, cells in self._cells.items() if cells)
        self._mark_headers()
        for area in merged:
            self._repeat(area, order)
        self._move_lone_notes()
        return list(self._in_order())

    def unwritten_notes(self) -> Iterator[Node]:
        """After the rows are written: the notes on headers, titles and cells that are in no row."""
        for row, column, cell in self._noted:
            if (text := with_note(cell)) != cell:
                yield Paragraph([Span(f"{address(row, column)}: {text.strip()}")])

    def _filtered_rows(self) -> Iterator[range]:
        end = 0
        for rows in sorted(self._sheet.filters, key=lambda rows: rows.start) if self._rows else ():
            # Some writers give only the header, and mean the table below it.
            end = max(end, rows.stop)
            while len(rows) == 1 and self._cells.get(end):
                end += 1
            yield range(rows.start + 1, end)

    def _is_hidden(self, row: int) -> bool:
        return row in self._rows and row not in self._filters

    def _add_notes(self) -> None:
        notes: dict[tuple[int, int], list[str]] = {}
        for row, column, target in self._sheet.links:
            cell = self._cells.get(row, {}).get(column, "")
            if (
                cell
                and is_address(target)
                and target.partition(":")[2].strip("/") not in cell
                and target not in cell
            ):
                notes.setdefault((row, column), []).append(f" ({target})")
        for row, column, (label, content) in self._sheet.comments:
            if text := "\n".join(filter(None, _lines(content))):
                notes.setdefault((row, column), []).append(f"\n{label}: {text}")
        for (row, column), lines in notes.items():
            self._cells[row][column] = marked(self._cells[row].get(column, ""), note="".join(lines))

    def _within(self, area: Area, order: Sequence[int]) -> Sequence[int]:
        """Those of its rows that have cells."""
        rows = order[bisect_left(order, area.rows.start) : bisect_left(order, area.rows.stop)]
        self._budget.spend(len(rows))
        return rows

    def _used(self, row: int, columns: range) -> list[int]:
        cells = self._cells.get(row, {})
        self._budget.spend(min(len(cells), len(columns)) // 16)
        return [
            at for at in (columns if len(columns) < len(cells) else cells) if at in cells and at in columns
        ]

    def _shown_part(self, area: Area, order: Sequence[int]) -> Area:
        """A merged cell shows for as long as any part of it does, and what it covers does not."""
        top, left = _corner(area)
        if self._shows_all or not (area.rows and area.columns):
            return area
        cell = self._cells[top].pop(left, None)
        for row in self._within(area, order):
            for column in self._used(row, area.columns):
                if (covered := with_note(self._cells[row].pop(column))) != cell:
                    self.hidden.append(covered)
        row = self._rows.first_outside(top) if self._is_hidden(top) else top
        column = self._columns.first_outside(left)
        if row in area.rows and column in area.columns:
            top, left = row, column
        if cell is not None:
            self._cells[top][left] = cell
        return Area(range(top, area.rows.stop), range(left, area.columns.stop))

    def _remove_hidden(self) -> None:
        used = set().union(*self._cells.values()) if self._columns else set()
        columns = {column for column in used if column in self._columns}
        has_concealed = self._sheet.has_concealed
        for row in sorted(self._cells) if self._rows or columns or has_concealed else ():
            cells, is_hidden = self._cells[row], self._is_hidden(row)
            gone = [
                at
                for at, cell in cells.items()
                if is_hidden or at in columns or (has_concealed and marks_of(cell) & CONCEALED)
            ]
            if gone:
                self.hidden.append(", ".join(with_note(cells.pop(at)) for at in gone))

    def _mark_headers(self) -> None:
        """A filter may have been set on any row."""
        for areas in (self._sheet.tables, self._sheet.filtered):
            for rows, columns in areas:
                used, cells = self._used(rows.start, columns), self._cells[rows.start]
                if rows and (areas is self._sheet.tables or is_labels([cells[at] for at in used])):
                    cells |= {at: marked(cells[at], NAMED) for at in used}

    def _repeat(self, area: Area, order: Sequence[int]) -> None:
        """Repeat a merged cell in each row that it spans, and in each column whose label it stands over."""
        top, left = _corner(area)
        if not (area.rows and (cell := self._cells[top].get(left))):
            return
        labelled = self._used(area.rows.stop, area.columns)
        is_group = len(labelled) > 1 and len(self._cells[top]) > 1
        if is_group and is_labels([self._cells[area.rows.stop][at] for at in labelled]):
            for column in labelled:
                self._cells[top].setdefault(column, cell)
        rows = self._within(area, order)
        self._budget.spend((len(rows) + len(labelled) - 1) * (len(cell) // 100))
        for row in rows:
            self._cells[row].setdefault(left, cell)

    def _move_lone_notes(self) -> None:
        """A comment on an empty cell goes with the last cell of its row."""
        if not (self._sheet.comments or self._sheet.links):
            return
        for row, cells in sorted(self._cells.items()):
            lone = {column: cells.pop(column) for column in sorted(cells) if not cells[column]}
            if lone and cells:
                notes = "".join(
                    f"\n{address(row, at)}: {with_note(cell).strip()}" for at, cell in lone.items()
                )
                cells[max(cells)], lone = marked(cells[max(cells)], note=notes), {}
            noted = sorted((cells | lone).items())
            self._noted += [(row, at, cell) for at, cell in noted if isinstance(cell, Marked) and cell.note]

    def _places(self) -> dict[int, int]:
        """Each used column's place in a row."""
        rows = [cells for cells in self._cells.values() if cells]
        used, count = sorted(set().union(*rows)), sum(map(len, rows))
        most = max(_SMALL_AREA, _MOST_PLACES_A_CELL * count)
        is_sparse = sum(map(max, rows)) > most
        places, place, last = {}, -1, -1
        for column in used:
            if self._shows_all or not self._columns:
                gap = column - last - 1
            else:
                gap = sum(empty not in self._columns for empty in range(last + 1, column))
            place, last = place + 1 + (min(gap, 1) if is_sparse else gap), column
            places[column] = place
        if is_sparse:
            self._budget.spend(max(sum(places[max(cells)] for cells in rows) - most, 0) // 4)
        return places

    def _in_order(self) -> Iterator[Row]:
        """The rows, in their true places as far as --header-row counts. Below that a hidden one is no gap."""
        places, counted, following = self._places(), self._options.header_row or 0, 0
        for row in sorted(self._cells):
            if cells := self._cells.pop(row):
                if row > following:
                    yield from ([] for _ in range(following, min(row, counted)))
                    gap = range(max(following, counted), row)[:_LONGEST_GAP]
                    yield from ([] for empty in gap if not self._is_hidden(empty))
                line = [""] * (places[max(cells)] + 1)
                for column, cell in cells.items():
                    line[places[column]] = cell
                yield line
                following = row + 1


def _corner(area: Area) -> tuple[int, int]:
    return area.rows.start, area.columns.start


def _lines(content: Sequence[Node]) -> Iterator[str]:
    """A comment's text."""
    for node in content:
        inner = node.content if isinstance(node, Paragraph) else [node]
        yield line_of([each for each in inner if isinstance(each, Span)]).strip()
        yield plain_text([each for each in inner if not isinstance(each, Span)]).strip()
