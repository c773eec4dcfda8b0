"""Tells a table's rows from the further lines of its cells, where no rule does."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from loadstone._parsers.pdf.model import BULLET, Rect
from loadstone._parsers.pdf.phrases import Phrase

# The dots that lead the eye from a label to its number.
_LEADER = re.compile(r"(?<![. ])[. ]{8,}$")


@dataclass(eq=False)
class Record:
    """A row of a table, or one line of such a row: its phrases by column."""

    cells: dict[int, list[Phrase]] = field(default_factory=dict)
    # The columns that lie under a cell which spans several.
    spanned: set[int] = field(default_factory=set)
    # That of its last line.
    baseline: float = 0.0

    def add(self, phrase: Phrase, columns: range) -> None:
        self.cells.setdefault(columns.start, []).append(phrase)
        self.baseline = max(self.baseline, phrase.baseline)
        if len(columns) > 1:
            self.spanned.update(columns)

    def extend(self, other: "Record") -> None:
        for column, phrases in other.cells.items():
            self.cells.setdefault(column, []).extend(phrases)
        self.spanned |= other.spanned
        self.baseline = max(self.baseline, other.baseline)

    def heads(self, other: "Record") -> bool:
        """Whether one of its cells spans several of another's."""
        return len((self.spanned - other.spanned) & other.cells.keys()) > 1

    def text(self, column: int) -> str:
        return " ".join([phrase.text for phrase in self.cells.get(column, ())])

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for cell in self.cells.values() for phrase in cell]

    @property
    def numbers(self) -> set[int]:
        """The columns in which it has a number and nothing else."""
        return {column for column, cell in self.cells.items() if len(cell) == 1 and cell[0].is_value}


def joined(lines: list[Record]) -> Record:
    record = Record()
    for line in lines:
        record.extend(line)
    return record


def columns_of(found: list[Record]) -> list[int]:
    """Those that are not empty."""
    return sorted({column for record in found for column in record.cells})


def cells_of(found: list[Record]) -> list[list[str]]:
    columns = columns_of(found)
    return [[_LEADER.sub("", record.text(column)) for column in columns] for record in found]


def box_of(found: list[Record]) -> Rect:
    phrases = [phrase for record in found for phrase in record.phrases]
    return Rect(
        min(each.left for each in phrases),
        min(each.baseline - 0.7 * each.size for each in phrases),
        max(each.right for each in phrases),
        max(each.baseline for each in phrases),
    )


def stacks_numbers(lines: list[Record]) -> bool:
    """Whether lines must be several rows, since numbers don't wrap."""
    numbered = [line for line in lines if len(line.cells) > 1 and line.numbers]
    counts = Counter(column for line in numbered for column in line.numbers)
    stacked = counts.total() - len(counts)
    return stacked > 1 or (
        stacked == 1 and not any(line.text(min(line.cells))[0].islower() for line in numbered)
    )


def are_groups(strips: list[list[Record]]) -> bool:
    """Whether rules part groups of rows: most hold several lines, each drawn from side to side in turn."""
    return 2 * sum(map(is_drawn_across, strips)) > len(strips)


def is_drawn_across(lines: list[Record]) -> bool:
    """Lines that wrap in their cells are drawn a cell at a time. What OCR reads has no such order."""
    turns = [
        [phrase.line.characters.start for phrase in line.phrases] for line in lines if len(line.cells) > 1
    ]
    return len(turns) > 1 and all(max(above) < min(below) for above, below in pairwise(turns))


def is_drawn_down(lines: list[Record]) -> bool:
    """Whether each column is finished before the next is begun, as the cells of one row are."""
    cells = sorted(joined(lines).cells.items())
    turns = [[phrase.line.characters.start for phrase in cell] for _, cell in cells]
    return any(map(any, turns)) and all(max(left) <= min(right) for left, right in pairwise(turns))


def header(lines: list[Record]) -> list[Record]:
    """The lines of a header are one row, unless one of them heads several columns of the next."""
    records = [joined(lines[:1])]
    for line in lines[1:]:
        above = records[-1]
        is_over_spans = len(above.cells) == 1 and len(line.cells) > 1 and above.cells.keys() <= line.spanned
        is_over_numbers = len(line.numbers) > 2 * len(above.cells) > 0
        if above.heads(line) or is_over_spans or is_over_numbers or len(above.numbers & line.numbers) > 1:
            records.append(Record())
        records[-1].extend(line)
    return records


def _drawn_rows(lines: list[Record]) -> dict[Phrase, int]:
    """The row of each phrase, if the table is drawn a whole cell at a time, as word processors do.

    The pen then climbs from a cell's last line to the next cell's first, and goes left only for a new row.
    """
    placed = [(phrase, column) for line in lines for column, cell in line.cells.items() for phrase in cell]
    placed.sort(key=lambda each: (each[0].line.characters.start, each[0].left))
    # A header may be drawn so above a body that is not.
    body = lines[min(4, len(lines) // 2)].baseline - 1
    rows, climbs = [[placed[0][0]]], False
    for (last, last_column), (phrase, column) in pairwise(placed):
        if column < last_column:
            rows.append([])
        rises = column > last_column and phrase.baseline < last.baseline - 0.45 * phrase.size
        climbs |= rises and last.baseline >= body
        rows[-1].append(phrase)
    heights = [max(each.baseline for each in row) - min(each.baseline for each in row) for row in rows]
    are_stacked = len(rows) > 2 and sum(heights) < lines[-1].baseline - lines[0].baseline
    return (
        {phrase: number for number, row in enumerate(rows) for phrase in row}
        if climbs and are_stacked
        else {}
    )


class RowFinder:
    """Goes by how a table is drawn, how its lines are spaced, and whether their text could have wrapped."""

    def __init__(self, lines: list[Record]) -> None:
        phrases = [phrase for line in lines for phrase in line.phrases]
        self._size = sorted(phrase.size for phrase in phrases)[len(phrases) // 2]
        steps = [below.baseline - above.baseline for above, below in pairwise(lines)]
        self._leading = min((step for step in steps if step > 0.9 * self._size), default=self._size)
        # Whether rows stand further apart than the lines of a cell.
        self.padded = sum(map(self._is_wide, steps)) > max(1, len(steps) / 6)
        self._drawn = _drawn_rows(lines)
        self._widths: dict[int, float] = {}
        for line in lines:
            for column in line.cells.keys() - line.spanned:
                width = line.cells[column][-1].right - line.cells[column][0].left
                self._widths[column] = max(self._widths.get(column, 0), width)

    def rows(self, lines: list[Record]) -> list[Record]:
        records: list[Record] = []
        for line in lines:
            if not (records and self._continues(records[-1], line)):
                records.append(Record())
            records[-1].extend(line)
        return records

    def _is_wide(self, step: float) -> bool:
        return step > 1.15 * self._leading + 0.3

    def _continues(self, record: Record, line: Record) -> bool:
        step = line.baseline - record.baseline
        shared = record.cells.keys() & line.cells.keys()
        if any(record.cells[column][-1].is_value for column in line.numbers & shared):
            return False
        # A row with only a label is drawn like the first line of the next row's label.
        if self._drawn and not (record.cells.keys() == {0} and 0 in line.cells):
            return (
                self._drawn[record.cells[max(record.cells)][-1]]
                == self._drawn[line.cells[max(line.cells)][0]]
            )
        if step < 0.9 * self._size:  # cells that are centred on their row
            return True
        if self._is_wide(step) or record.heads(line):
            return False
        broken = [column for column in shared if not self._wraps(record, line, column)]
        if sum(not BULLET.match(line.text(column)) for column in broken) > 1:
            return False
        wrapped = not broken
        if 0 not in shared:
            return 0 not in line.cells and (wrapped or self.padded or len(line.cells) == 1)
        if line.text(0)[0].islower() or line.text(0)[0] == "(":
            return self.padded or (
                not record.text(0)[0].islower() and (wrapped or len(line.cells) < len(record.cells))
            )
        return self.padded and (wrapped or len(line.cells) < len(record.cells)) and len(line.numbers) < 2

    def _wraps(self, record: Record, line: Record, column: int) -> bool:
        """Whether a cell's next word had no room on the line above."""
        above, word = record.cells[column][-1], line.cells[column][0].words[0]
        needed = above.right - above.left + word.right - word.left + self._size / 2
        return needed > self._widths.get(column, 0) and not above.is_number
