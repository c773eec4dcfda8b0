"""Reads rows of text as a table, by the white space that runs down between their phrases."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from loadstone._parsers.pdf import records
from loadstone._parsers.pdf.model import Rule
from loadstone._parsers.pdf.phrases import Phrase, TextRow
from loadstone._parsers.pdf.records import Record, RowFinder

# Text that scatters into more is no table.
_MAX_COLUMNS = 100
_HEADER_LINES = 3
# In ems, from baseline to baseline: the most between the lines of a header that no rule ends.
_HEADER_STEP = 1.65


@dataclass
class _Use:
    """What stands in a column."""

    rows: set[int] = field(default_factory=set)
    values: int = 0
    # How many phrases run on from it into the next.
    overruns: int = 0


class TextColumns:
    """The stretches of a table's width that its phrases fill."""

    def __init__(self, rows: list[TextRow]) -> None:
        self.lefts: list[float] = []
        self.rights: list[float] = []
        # The fullest rows go first, so that a phrase across columns is known for one.
        for row in sorted(rows, key=lambda row: (-len(row), sum(each.right - each.left for each in row))):
            for phrase in row:
                self._add(phrase)
        if len(self) <= _MAX_COLUMNS:
            self._join_strays(rows)

    def __len__(self) -> int:
        return len(self.lefts)

    @property
    def borders(self) -> list[float]:
        return [(right + left) / 2 for right, left in zip(self.rights, self.lefts[1:], strict=False)]

    def under(self, left: float, right: float) -> range:
        """The columns that a stretch overlaps."""
        return range(bisect_right(self.rights, left), bisect_left(self.lefts, right))

    def _add(self, phrase: Phrase) -> None:
        under = self.under(phrase.left, phrase.right)
        if not under:
            self.lefts.insert(under.start, phrase.left)
            self.rights.insert(under.start, phrase.right)
        elif len(under) == 1:
            self.lefts[under.start] = min(self.lefts[under.start], phrase.left)
            self.rights[under.start] = max(self.rights[under.start], phrase.right)

    def _uses(self, rows: list[TextRow]) -> list[_Use]:
        uses = [_Use() for _ in self.lefts]
        for number, row in enumerate(rows):
            for phrase in row:
                if len(under := self.under(phrase.left, phrase.right)) == 1:
                    uses[under.start].rows.add(number)
                    uses[under.start].values += len(row) > 1 and phrase.is_value
                for column in under[:-1]:
                    uses[column].overruns += 1
        return uses

    def _join_strays(self, rows: list[TextRow]) -> None:
        while (gap := self._false_gap(self._uses(rows), len(rows))) is not None:
            del self.lefts[gap + 1], self.rights[gap]

    def _false_gap(self, uses: list[_Use], height: int) -> int | None:
        """Of those that part no columns, the one that most phrases run over, or else the narrowest."""
        return min(
            (gap for gap, pair in enumerate(pairwise(uses)) if _are_one(*pair, height)),
            key=lambda gap: (-uses[gap].overruns, self.lefts[gap + 1] - self.rights[gap]),
            default=None,
        )


def _are_one(before: _Use, after: _Use, height: int) -> bool:
    """A heading set to the side of its numbers, or a word that justifying set apart, is no column."""
    both = len(before.rows & after.rows)
    ends = min(max(before.rows, default=0), max(after.rows, default=0))
    if not both and ends < min(_HEADER_LINES, height / 2):
        return True
    if min(both, after.values) > 1:
        return False
    is_headless = min(after.rows, default=0) >= _HEADER_LINES
    return before.overruns > (0 if is_headless else max(both, 1))


def read(rows: list[TextRow], across: list[Rule]) -> list[Record]:
    """The table's rows; none if the text has no columns."""
    columns = TextColumns(rows)
    if not 1 < len(columns) <= _MAX_COLUMNS:
        return []
    left, right = columns.lefts[0], columns.rights[-1]
    across = across[bisect_left(across, (rows[0][0].y,)) : bisect_left(across, (rows[-1][0].y,))]
    across = [rule for rule in across if rule.start < right and rule.end > left]
    lines = [_line(row, columns, across if number < _HEADER_LINES else []) for number, row in enumerate(rows)]
    heights = [
        rule.at
        for rule in across
        if rule.end - rule.start > 0.6 * (right - left) or not _underlines(rule, rows)
    ]
    strips = [list(own) for _, own in groupby(lines, lambda line: bisect_left(heights, line.phrases[0].y))]
    is_ruled_by_rows = len(strips) > 3 and max(map(len, strips)) < len(lines) / 2
    is_ruled_by_rows = is_ruled_by_rows and not records.are_groups(strips[1:])

    finder, depth = RowFinder(lines), _header_depth(strips)
    found = records.header(lines[:depth]) if depth else []
    for strip in filter(None, [strips[0][depth:], *strips[1:]]):
        parted = finder.rows(strip)
        full = sum(len(record.cells) > max(1, len(columns) - 2) for record in parted)
        is_one_row = is_ruled_by_rows and full < 3 and not records.stacks_numbers(strip)
        found += [records.joined(strip)] if is_one_row else parted
    return found


def _underlines(rule: Rule, rows: list[TextRow]) -> bool:
    """Whether it clings to the text above it, as under a link."""
    above = rows[bisect_left(rows, rule.at, key=lambda row: row[0].y) - 1][0]
    return rule.at - above.baseline < 0.25 * above.size


def _line(row: TextRow, columns: TextColumns, across: list[Rule]) -> Record:
    line, borders = Record(), columns.borders
    for phrase in row:
        is_across = len(columns.under(phrase.left, phrase.right)) > 1
        for piece in phrase.cut_between_numbers(borders) if is_across else [phrase]:
            rule = next(
                (each for each in across if each.start > columns.rights[0] and _is_own(each, piece, row)),
                None,
            )
            under = (
                columns.under(rule.start + 2, rule.end - 2)
                if rule
                else columns.under(piece.left, piece.right)
            )
            nearest = bisect_left(borders, piece.x)
            line.add(piece, under or range(nearest, nearest + 1))
    return line


def _is_own(rule: Rule, heading: Phrase, row: TextRow) -> bool:
    """Whether a rule lies beneath one heading alone, and so shows which columns that spans."""
    over = (each for each in row if each.right > rule.start and each.left < rule.end)
    return 0 < rule.at - heading.baseline < heading.size and list(over) == [heading]


def _header_depth(strips: list[list[Record]]) -> int:
    """How many lines stand above the first rule, or else above the first numbers."""
    first = strips[0]
    if len(strips) > 1 and len(first) < 6 and not records.stacks_numbers(first):
        return len(first)
    worded = next((count for count, line in enumerate(first[:5]) if line.numbers), 0)
    for count, (above, line) in enumerate(pairwise(first[:worded]), 1):
        if not above.spanned and line.baseline - above.baseline > _HEADER_STEP * line.phrases[0].size:
            worded = min(worded, count)
    while worded and first[worded - 1].cells.keys() == {0}:  # the label of the first group of rows
        worded -= 1
    return worded if 2 * sum(bool(line.numbers) for line in first) > len(first) - worded else 0
