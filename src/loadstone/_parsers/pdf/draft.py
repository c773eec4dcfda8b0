"""An engine's draft of a page, checked against the lines that PDFium found there."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from itertools import pairwise
from statistics import median

from loadstone._parsers.pdf.model import Line, Table, key_of
from loadstone._parsers.pdf.tables import Cells, rows_of, stacked_numbers

_MARKUP = re.compile(r"</?(?:su[bp]|u)>|<!--[^<>]*-->|!\[[^\[\]]*\]\([^()]*\)|^```\w*", re.MULTILINE)
_TABLE_OR_LINE = re.compile(r"(?P<table>^\|.*\n\|[ :|-]+\n(?:\|.*\n)*)|.+", re.MULTILINE)
# The fewest letters that identify a piece of a line.
_DISTINCT = 10
# The share of its words that a table may get wrong.
_TOLERATED = 0.1
_WIDEST_LINE = 400  # characters


class Draft:
    """Gives each line its place in the engine's reading order, or hands it over to a table.

    A line that the engine dropped, or that its table holds only in part, stays as a line without a place.
    """

    def __init__(
        self, markdown: str, lines: list[Line], without_gaps: Callable[[list[Line]], list[Line]]
    ) -> None:
        self.tables: list[Table] = []
        # The key of everything outside tables. What a line has claimed is blanked out.
        self._prose = ""
        self._block_starts: list[int] = []
        self._heading_starts: set[int] = set()
        self._read(markdown)

        cells = Cells(self.tables)
        starts = self._claim_all(lines)
        lacking = {
            line: cells.take(line) for line in _rows_first([line for line in lines if starts[line] is None])
        }
        self.words_in_tables = cells.size
        # How many words its tables lose or misplace.
        self.faults = _lost_from_tables(lacking) + sum(map(stacked_numbers, self.tables))
        # Boxes drawn around code or notes make an engine cut running text into cells.
        divided = [line for line, count in lacking.items() if count is not None and cells.divide(line)]
        torn = sum(len(line.words) for line in without_gaps(divided))
        self.faults += torn if torn > _TOLERATED * cells.size else 0
        self.lines: list[Line] = []
        for line in lines:
            if line not in lacking:
                self.lines.append(self._at(line, starts[line]))
            elif lacking[line] != 0:
                self.lines += self._claim_in_pieces(line)

    @property
    def usable(self) -> bool:
        """Whether its tables are truer than the page's plain lines would be."""
        return self.faults <= _TOLERATED * self.words_in_tables

    def _read(self, markdown: str) -> None:
        markdown = _MARKUP.sub("", re.sub(r"(?<=\d)<sup>", "^", markdown))
        for match in _TABLE_OR_LINE.finditer(markdown + "\n"):
            start = len(self._prose)
            if match["table"] and (rows := rows_of(match["table"])):
                self.tables.append(Table(rows, start))
                self._prose += "|"
            else:
                if match[0].startswith("#"):
                    self._heading_starts.add(start)
                self._block_starts.append(start)
                self._prose += key_of(match[0])

    def _claim_all(self, lines: list[Line]) -> dict[Line, int | None]:
        """Long lines go first, so that a short one cannot claim a piece of them."""
        before = {line: previous for previous, line in pairwise(lines)}
        starts: dict[Line, int | None] = {}
        for line in sorted(lines, key=lambda line: -min(len(line.key), 3 * _DISTINCT)):
            previous = before.get(line, line)
            starts[line] = self._claim(line, (starts.get(previous) or 0) + len(previous.key))
        return starts

    def _claim(self, line: Line, expected: int = 0) -> int | None:
        start = expected if self._prose.startswith(line.key, expected) else self._prose.find(line.key)
        if start < 0 or not line.key:
            return None
        self._prose = self._prose[:start] + " " * len(line.key) + self._prose[start + len(line.key) :]
        return start

    def _at(self, line: Line, start: int | None) -> Line:
        if start is None:
            return line
        placed = copy(line)
        placed.position = start
        placed.prominent = (
            self._block_starts[bisect_right(self._block_starts, start) - 1] in self._heading_starts
        )
        return placed

    def _claim_in_pieces(self, line: Line) -> list[Line]:
        """Cut a line that the file draws across several columns. Any other is left whole and unplaced."""
        if len(line.text) > _WIDEST_LINE:
            return [line]
        pieces = [""]
        for word in line.text.split():
            if key_of(pieces[-1] + word) in self._prose:
                pieces[-1] += " " + word
            else:
                pieces.append(word)
        if len(pieces) < 2 or not all(
            len(key) >= _DISTINCT and key in self._prose for key in map(key_of, pieces)
        ):
            return [line]
        return [self._at(piece, self._claim(piece)) for piece in _cut(line, pieces)]


def _cut(line: Line, pieces: list[str]) -> Iterator[Line]:
    """Where the gaps lie is not known, so each piece gets somewhat less than its share of the width."""
    left, letter = line.left, (line.right - line.left) / sum(map(len, pieces))
    for piece in pieces:
        width = letter * len(piece)
        yield replace(line, text=piece.strip(), left=left, right=left + 0.7 * width)
        left += width


def _rows_first(lines: list[Line]) -> list[Line]:
    """Long and central lines first, so that a page number cannot pass for a cell with the same digits."""
    middle = median(line.baseline for line in lines) if lines else 0
    return sorted(lines, key=lambda line: (-len(line.words), abs(line.baseline - middle)))


def _lost_from_tables(lacking: dict[Line, int | None]) -> int:
    """The words missing from rows, and those of whole lines that are missing from between rows."""
    rows = [line.baseline for line, count in lacking.items() if count is not None]
    top, foot = min(rows, default=0), max(rows, default=0)
    between = [line for line, count in lacking.items() if count is None and top <= line.baseline <= foot]
    return sum(filter(None, lacking.values())) + sum(len(line.words) for line in between)
