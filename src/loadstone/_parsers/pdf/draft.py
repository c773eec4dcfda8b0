"""An engine's draft of a page and its tables, checked word by word against the lines that PDFium found."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from itertools import pairwise
from statistics import median

from loadstone._parsers.pdf.lines import clean
from loadstone._parsers.pdf.model import Line, Table, key_of, words_of

_MARKUP = re.compile(r"</?(?:su[bp]|u)>|<!--[^<>]*-->|!\[[^\[\]]*\]\([^()]*\)|^```\w*", re.MULTILINE)
_TABLE_OR_LINE = re.compile(r"(?P<table>^\|.*\n\|[ :|-]+\n(?:\|.*\n)*)|.+", re.MULTILINE)
# The fewest letters that identify a piece of a line.
_DISTINCT = 10
# The share of its words that a table may get wrong.
_TOLERATED = 0.1
_WIDEST_LINE = 400  # characters

_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3})([^\s*](?:[^*]*[^\s*\\])?)\1(?![\w*])")
_ESCAPE = re.compile(r"\\([^\w\s]|_)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_NUMBERS = re.compile(r"[-+]?[\d.,]+%?( [-+]?[\d.,]+%?)+")
_THOUSANDS = re.compile(r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?")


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

        cells = _Cells(self.tables)
        starts = self._claim_all(lines)
        lacking = {
            line: cells.take(line) for line in _rows_first([line for line in lines if starts[line] is None])
        }
        self.words_in_tables = cells.size
        # How many words its tables lose or misplace.
        self.faults = _lost_from_tables(lacking) + sum(map(_stacked_numbers, self.tables))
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
            if match["table"] and (rows := _rows_of(match["table"])):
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


def _rows_of(markdown: str) -> list[list[str]]:
    """A table's cells without its empty rows and columns; none if what remains is no grid."""
    header, _, *body = markdown.strip().split("\n")
    rows = [[_cell(cell) for cell in _CELL_BORDER.split(row)[1:-1]] for row in (header, *body)]
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows if any(row)]
    columns = [column for column in zip(*padded, strict=True) if any(column)]
    return [list(row) for row in zip(*columns, strict=True)] if len(padded) > 1 and len(columns) > 1 else []


def _cell(markdown: str) -> str:
    return clean(_ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", markdown.replace("<br>", " "))))


def _stacked_numbers(table: Table) -> int:
    """How many numbers share a cell with another row's, as when rules part only groups of rows."""
    count = 0
    for row in table.rows:
        stacks = [cell for cell in row if _NUMBERS.fullmatch(cell) and not _THOUSANDS.fullmatch(cell)]
        if len(stacks) > max(2, len(row) / 2):
            count += len(words_of(" ".join(stacks)))
    return count


class _Cells:
    """The words of a page's tables, less those that lines have been matched with."""

    def __init__(self, tables: list[Table]) -> None:
        self._rows = [row for table in tables for row in table.rows]
        self._text = " ".join(" ".join(row) for row in self._rows)
        self._words = Counter(words_of(self._text))
        self._keys = " ".join(key_of(cell) for row in self._rows for cell in row)
        self.size = self._words.total()

    def take(self, line: Line) -> int | None:
        """If the line belongs to a table, how many of its words the table lacks."""
        if not (self.size and line.words):
            return 0 if line.text in self._text else None
        self._part_glued_numbers(line)
        wanted = Counter(line.words)
        found = Counter({word: min(count, self._words[word]) for word, count in wanted.items()})
        if len(line.words) > 2 and 4 * found.total() < len(line.words):
            return None
        lacking = sum(count for word, count in (wanted - found).items() if not self._is_respaced(word))
        if 2 * lacking > len(line.words):
            return None
        self._words.subtract(found)
        return lacking

    def divide(self, line: Line) -> bool:
        """Whether no one cell holds all of the line."""
        return line.key not in self._keys

    def _is_respaced(self, word: str) -> bool:
        """Whether the table has the word, only joined to a neighbour or cut in two."""
        spare = [other for other, count in self._words.items() if count > 0 and not other.isdecimal()]
        pieces = ((word[:cut], word[cut:]) for cut in range(1, min(len(word), 30)))
        return any(other.startswith(word) or other.endswith(word) for other in spare) or (
            not word.isdecimal()
            and any(self._words[head] > 0 and self._words[tail] > 0 for head, tail in pieces)
        )

    def _part_glued_numbers(self, line: Line) -> None:
        """An engine may run a number and its exponent or footnote mark together, as another number."""
        for first, second in pairwise(line.words):
            glued = first + second
            if glued.isdecimal() and self._words[glued] > 0 and not self._words[first]:
                self._words.update({glued: -1})
                self._words.update([first, second])
                mark = "^" if f"{first}^{second}" in line.text else " "
                self._replace_once(re.compile(rf"\b{glued}\b"), first + mark + second)

    def _replace_once(self, old: re.Pattern[str], new: str) -> None:
        for row in self._rows:
            for column, cell in enumerate(row):
                row[column], done = old.subn(new, cell, 1)
                if done:
                    return
