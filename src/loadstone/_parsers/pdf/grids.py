"""Tables whose cells are drawn, by rules that cross or by shading."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile

from loadstone._parsers.pdf import records
from loadstone._parsers.pdf.columns import TextColumns
from loadstone._parsers.pdf.model import CAPTION, Rect, Rule
from loadstone._parsers.pdf.phrases import Phrase, TextRow, interlock, text_rows
from loadstone._parsers.pdf.records import Record, RowFinder

# In points: rules that are nearer than this touch, or are one.
_NEAR = 3.0
# In points: an upright rule that is no longer may be the side of a box to tick.
_TICK_BOX = 16
# A page with more in one direction is a drawing.
_MAX_RULES = 1000


def merged(rules: list[Rule], gap: float = _NEAR) -> list[Rule]:
    """Whole rules from their pieces, in order."""
    levels: list[list[Rule]] = []
    for rule in sorted(set(rules)):
        if not levels or rule.at - levels[-1][0].at > _NEAR:
            levels.append([])
        levels[-1].append(rule)
    whole: list[Rule] = []
    for level in levels:
        at = level[len(level) // 2].at
        for rule in sorted(level, key=lambda rule: rule.start):
            if whole and whole[-1].at == at and rule.start <= whole[-1].end + gap:
                whole[-1] = whole[-1]._replace(end=max(whole[-1].end, rule.end))
            else:
                whole.append(rule._replace(at=at))
    return whole if len(whole) <= _MAX_RULES else []


def find(across: list[Rule], down: list[Rule]) -> Iterator["RuledGrid"]:
    """Each set of rules that hang together and part columns, from the smallest up."""
    heights = [rule.at for rule in across]
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        near = across[bisect_left(heights, rule.start - _NEAR) : bisect_right(heights, rule.end + _NEAR)]
        met, uprights = {each for each in near if each.start - _NEAR <= rule.at <= each.end + _NEAR}, [rule]
        for group in [group for group in groups if not group[0].isdisjoint(met)]:
            groups.remove(group)
            met, uprights = met | group[0], uprights + group[1]
        if met:
            groups.append((met, uprights))
    grids = [RuledGrid(list(met), uprights) for met, uprights in groups]
    yield from sorted(filter(RuledGrid.is_regular, grids), key=lambda grid: grid.box.width * grid.box.height)


def _reaches(rule: Rule, borders: list[float]) -> bool:
    return bisect_right(borders, rule.end + _NEAR) - bisect_left(borders, rule.start - _NEAR) > 1


class _Borders:
    """The lines of a grid in one direction, and how much of each is drawn."""

    def __init__(self, rules: list[Rule], crossing: list[Rule]) -> None:
        self._rules: dict[float, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._rules[rule.at].append(rule)
        self.at = sorted(self._rules)
        # A grid may be open at its sides.
        if (start := min(rule.start for rule in crossing)) < self.at[0] - 2 * _NEAR:
            self.at.insert(0, start)
        if (end := max(rule.end for rule in crossing)) > self.at[-1] + 2 * _NEAR:
            self.at.append(end)

    def is_drawn(self, border: float, where: float) -> bool:
        return any(rule.start <= where <= rule.end for rule in self._rules[border])

    def index(self, place: float) -> int:
        """Of the row or column that holds a place."""
        return bisect_right(self.at, place, 1, len(self.at) - 1) - 1

    def drawn_length(self) -> float:
        """The mean for its inner lines."""
        inner = self.at[1:-1]
        return sum(rule.end - rule.start for border in inner for rule in self._rules[border]) / len(inner)


class RuledGrid:
    def __init__(self, across: list[Rule], down: list[Rule]) -> None:
        xs, ys = _Borders(down, across).at, _Borders(across, down).at
        # What does not reach from one border to another is an underline, a box to tick or the like.
        across = [rule for rule in across if _reaches(rule, xs)] or across
        down = [rule for rule in down if rule.end - rule.start > _TICK_BOX or _reaches(rule, ys)] or down
        self._xs, self._ys = _Borders(down, across), _Borders(across, down)
        self.box = Rect(self._xs.at[0], self._ys.at[0], self._xs.at[-1], self._ys.at[-1])

    def is_regular(self) -> bool:
        """The lines of a chart or a diagram mostly stop short."""
        if len(self._xs.at) < 3 or len(self._ys.at) < 3:
            return False
        down, across = self._drawn_shares()
        return min(down, across) > 0.4 or (across > 0.7 and down > 0.15)

    def read(self, phrases: list[Phrase]) -> list[Record]:
        """The rows that it makes of those among a page's phrases that lie in it."""
        strips = self._strips(phrases)
        self._drop_titles(strips)
        is_blank_form = 0 in strips and min(self._drawn_shares()) > 0.9
        if len(strips) < 2 and not is_blank_form:
            return []
        self._add_undrawn_columns([row for rows in strips.values() for row in rows])
        lines = {strip: self._lines(rows) for strip, rows in strips.items()}
        tall = self._take_tall_cells(lines)
        left_over = [line for own in lines.values() for line in own if line.cells]
        finder = RowFinder(left_over) if left_over else None
        is_padded = bool(finder and finder.padded)
        is_grouped = records.are_groups([*lines.values()][1:])
        found: list[Record] = []
        for strip in sorted({*lines, *tall}):
            own = [line for line in lines.get(strip, ()) if line.cells]
            parted = finder.rows(own) if finder and len(own) > 1 else []
            is_body = found and len(own) > 0.6 * len(left_over) and not records.is_drawn_down(own)
            is_group = found and is_grouped and parted and 0 in own[0].cells
            has_rows = is_group or records.stacks_numbers(own) or (is_body and _are_rows(parted, is_padded))
            if not (parted and has_rows):
                parted = [records.joined(own)] if found else records.header(own)
            parted[0].extend(tall.get(strip, Record()))
            found += (record for record in parted if record.cells)
        return found

    def _drawn_shares(self) -> tuple[float, float]:
        """How much of its inner lines is drawn, down and across."""
        return self._xs.drawn_length() / self.box.height, self._ys.drawn_length() / self.box.width

    def _strips(self, phrases: list[Phrase]) -> dict[int, list[TextRow]]:
        """The text between each two level rules, cut at the upright ones."""
        phrases = [phrase for phrase in phrases if self.box.left < phrase.x < self.box.right]
        self._take_in_header(phrases)
        held: dict[int, list[Phrase]] = defaultdict(list)
        for phrase in phrases:
            if self._ys.at[0] < phrase.y < self.box.bottom:
                held[self._ys.index(phrase.y)].append(phrase)
        return {strip: [self._cut(row) for row in text_rows(held[strip])] for strip in sorted(held)}

    def _take_in_header(self, phrases: list[Phrase]) -> None:
        """A header may stand just above the rules."""
        edge, header = self.box.top, []
        for row in reversed(text_rows(each for each in phrases if 0 <= edge - each.y < 7 * each.size)):
            if edge - row[0].y > 1.5 * row[0].size or not self._could_head(row):
                break
            header.append(row)
            edge = row[0].y
        while header and len(header[-1]) == 1 and self._xs.index(header[-1][0].left + 1) == 0:  # a title
            header.pop()
        if any(len(row) > max(1, (len(self._xs.at) - 2) / 2) for row in header):
            self._ys.at.insert(0, header[-1][0].y - header[-1][0].size / 2)

    def _could_head(self, row: TextRow) -> bool:
        """Whether its phrases are short, and no two share a column."""
        if row[0].is_marker or CAPTION.match(row[0].text) or any(len(each.words) > 5 for each in row):
            return False
        if len(row) == 1:
            return len(self._under(row[0], range(len(self._xs.at)))) == 1
        return all(self._xs.index(a.right - 1) < self._xs.index(b.left + 1) for a, b in pairwise(row))

    def _walls(self, row: TextRow) -> list[float]:
        """The upright rules that run through a row."""
        y = row[0].y
        return [x for x in self._xs.at[1:-1] if self._xs.is_drawn(x, y)]

    def _cut(self, row: TextRow) -> TextRow:
        walls = self._walls(row)
        return sorted((piece for phrase in row for piece in phrase.cut(walls)), key=lambda piece: piece.left)

    def _drop_titles(self, strips: dict[int, list[TextRow]]) -> None:
        """The frame may also hold a title above the table and notes below it."""
        few = max(1, (len(self._xs.at) - 1) // 4)

        def is_text(strip: int) -> bool:
            rows = strips[strip]
            return not (interlock(rows) or any(self._walls(row) or len(row) > few for row in rows))

        def is_note(strip: int) -> bool:
            return is_text(strip) and not any(row[-1].text[-1].isdigit() for row in strips[strip])  # a total

        for strip in {*takewhile(is_text, strips), *takewhile(is_note, reversed(strips))}:
            del strips[strip]

    def _add_undrawn_columns(self, rows: list[TextRow]) -> None:
        """Rules may part only groups of columns."""
        within: dict[int, list[TextRow]] = defaultdict(list)
        for row in rows:
            for column, phrases in groupby(row, lambda phrase: self._xs.index(phrase.left + 1)):
                if own := [each for each in phrases if self._xs.index(each.right - 1) == column]:
                    within[column].append(own)
        for own_rows in within.values():
            parted = [row for row in own_rows if len(row) > 1 and not row[0].is_marker]
            paired = sum(row[-2].is_value and row[-1].is_value for row in parted)
            if paired > 1 or len(parted) > max(1, 0.6 * len(own_rows)):
                self._xs.at = sorted(self._xs.at + TextColumns(own_rows).borders)

    def _lines(self, rows: list[TextRow]) -> list[Record]:
        lines = [Record() for _ in rows]
        rooms: dict[tuple[float, float], list[tuple[Record, Phrase]]] = defaultdict(list)
        for line, row in zip(lines, rows, strict=True):
            edges = [self.box.left, *self._walls(row), self.box.right]
            for phrase in row:
                room = bisect_left(edges, phrase.x, 1, len(edges) - 1)
                rooms[edges[room - 1], edges[room]].append((line, phrase))
        for (left, right), placed in rooms.items():
            columns = range(self._xs.index(left), self._xs.index(right - 0.01) + 1)
            is_one_cell = len(columns) == 1 or self._is_merged(placed)
            for line, phrase in placed:
                for piece in [phrase] if is_one_cell else phrase.cut_between_numbers(self._xs.at):
                    line.add(piece, columns if is_one_cell else self._under(piece, columns))
        return lines

    def _under(self, phrase: Phrase, among: range) -> range:
        slack = min(phrase.size, (phrase.right - phrase.left) / 2)
        first, last = self._xs.index(phrase.left + slack), self._xs.index(phrase.right - slack)
        return range(max(first, among.start), min(last + 1, among.stop))

    def _is_merged(self, placed: list[tuple[Record, Phrase]]) -> bool:
        """Whether text between two rules is one cell across columns, and not cells with no rule between."""
        anywhere = range(len(self._xs.at))
        crossing = [phrase for _, phrase in placed if len(self._under(phrase, anywhere)) > 1]
        if any(phrase.is_number for _, phrase in placed):
            return len(placed) == len(crossing) == 1 and len(crossing[0].words) == 1
        side_by_side = sum(
            before.right < after.left or (above is not below and after.right < before.left)
            for (above, before), (below, after) in pairwise(placed)
        )
        return side_by_side == 0 or len(crossing) > side_by_side + 1

    def _take_tall_cells(self, lines: dict[int, list[Record]]) -> dict[int, Record]:
        """Take out the cells that span rows, and give them by the strip in which they start."""
        cells: dict[tuple[int, int], list[tuple[int, Record]]] = defaultdict(list)
        tops: dict[int, list[int]] = {}
        for strip, own in lines.items():
            for line in own:
                for column in line.cells:
                    if column not in tops:
                        x = (self._xs.at[column] + self._xs.at[column + 1]) / 2
                        tops[column] = [
                            n for n, y in enumerate(self._ys.at) if not n or self._ys.is_drawn(y, x)
                        ]
                    cells[tops[column][bisect_right(tops[column], strip) - 1], column].append((strip, line))
        tall: dict[int, Record] = defaultdict(Record)
        for (top, column), held in cells.items():
            if held[-1][0] > top and _is_one_cell(held, column, is_ruled=len(tops[column]) > 3):
                for _, line in held:
                    tall[top].cells.setdefault(column, []).extend(line.cells.pop(column))
        return tall


def _is_one_cell(held: list[tuple[int, Record]], column: int, *, is_ruled: bool) -> bool:
    """A column may also lack rules between cells of different rows."""
    lines = [line for _, line in held]
    numbers = sum(column in line.numbers for line in lines)
    if held[0][0] == held[-1][0]:
        return not numbers or (is_ruled and numbers == 1)
    apart = any(
        below.cells[column][0].baseline - above.cells[column][0].baseline > 2 * below.cells[column][0].size
        for above, below in pairwise(lines)
    )
    in_step = all(len(line.cells) > 1 and not line.text(column)[0].islower() for line in lines)
    return not (apart or in_step or numbers > 1)


def _are_rows(parted: list[Record], is_padded: bool) -> bool:
    """Whether a body with no rules across it is a row for each line or so, and not one row of lists."""
    width = max((len(record.cells) for record in parted), default=0)
    full = sum(len(record.cells) == width for record in parted)
    return len(parted) > 1 and (full == len(parted) or (full > len(parted) / 2 and (width > 2 or is_padded)))
