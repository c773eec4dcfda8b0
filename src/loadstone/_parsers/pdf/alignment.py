"""Tables whose columns show only in how their text lines up, with or without rules across them."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise

from loadstone._parsers.pdf import records
from loadstone._parsers.pdf.likeness import Likeness
from loadstone._parsers.pdf.model import CAPTION, Rule
from loadstone._parsers.pdf.phrases import Phrase, TextColumns, TextRow, text_rows
from loadstone._parsers.pdf.records import Record, RowFinder

# In points: rules whose ends are nearer than this are of one length.
_SAME_END = 6
_MAX_DEPTH = 3


def frames(across: list[Rule]) -> list[list[Rule]]:
    """Sets of level rules of one length, from the narrowest up."""
    found: list[list[Rule]] = []
    for rule in across:
        if rule.end - rule.start > 60:
            for frame in found:
                if abs(frame[0].start - rule.start) < _SAME_END > abs(frame[0].end - rule.end):
                    frame.append(rule)
                    break
            else:
                found.append([rule])
    return sorted(
        (frame for frame in found if len(frame) > 1), key=lambda frame: frame[0].start - frame[0].end
    )


def between(
    frame: list[Rule], phrases: list[Phrase], across: list[Rule], judge: Likeness
) -> Iterator[list[Record]]:
    """The tables that a set of rules encloses. Other text may lie between one table and the next."""
    left, right = frame[0].start - _SAME_END, frame[0].end + _SAME_END
    rows = text_rows(phrase for phrase in phrases if phrase.right > left and phrase.left < right)
    heights = [rule.at for rule in frame]
    bands = [(band, list(own)) for band, own in groupby(rows, lambda row: bisect_left(heights, row[0].y))]
    inner = [own for band, own in bands if 0 < band < len(frame)]
    taken: set[Phrase] = set()
    for is_tabular, run in groupby(inner, lambda band: _is_tabular(band, left, right)):
        own = [row for band in run for row in band if row[0] not in taken]
        if is_tabular and sum(len(row) > 1 for row in own) > 0:
            start = rows.index(own[0])
            above = [row for row in rows[:start] if row[0] not in taken]
            own = _with_header(_grown(_grown(own, rows[start + len(own) :]), above[::-1]), above)
            found = read(own, across)
            if judge.accepts(found, ruled=True):
                taken.update(phrase for row in own for phrase in row)
                yield found


def _is_tabular(band: list[TextRow], left: float, right: float) -> bool:
    if any(row[0].left < left or row[-1].right > right for row in band):
        return False
    if any(CAPTION.match(row[0].text) and (len(row) < 3 and not row[-1].is_number) for row in band):
        return False
    wide = [
        row
        for row in band
        if len(row) == 1 and row[0].left < left + 30 and row[0].right > 0.3 * left + 0.7 * right
    ]
    gaps = [(below[0].baseline - above[0].baseline) / below[0].size for above, below in pairwise(band)]
    if all(len(row) == 1 for row in band):
        return len(band) == 1 or (len(band) < 4 and not wide and max(gaps) < 2)
    return len(wide) <= len(band) / 8 and max(gaps, default=0) < 6


def _grown(rows: list[TextRow], beyond: list[TextRow]) -> list[TextRow]:
    """With the next rows outside the rules, for as long as they keep to the columns."""
    columns, kept = TextColumns(rows), 0
    edge = min((rows[0], rows[-1]), key=lambda row: abs(row[0].y - beyond[0][0].y)) if beyond else rows[0]
    for count, row in enumerate(beyond, 1):
        step, size = abs(row[0].baseline - edge[0].baseline), edge[0].size
        under = [columns.under(phrase) for phrase in row]
        fits = all(len(each) <= 1 for each in under) and len({each.start for each in under}) == len(row)
        if not fits or step > 3.2 * size or row[0].size > 1.25 * size or CAPTION.match(row[0].text):
            break
        if (
            len(row) > max(1, len(columns) / 2)
            or (len(row) > 1 and row[-1].is_number)
            or (step < 1.4 * size and kept == count - 1 > 0)
        ):
            kept = count
        elif step > 1.4 * size and count - kept > 1:
            break
        edge = row
    return sorted(rows + beyond[:kept], key=lambda row: row[0].baseline)


def _with_header(rows: list[TextRow], above: list[TextRow]) -> list[TextRow]:
    """With the upper lines of a header, which may span columns or leave most of them empty."""
    style, left, right = (
        rows[0][-1].line.style,
        min(row[0].left for row in rows),
        max(row[-1].right for row in rows),
    )
    second = next((row[1].left for row in rows if len(row) > 1), right)
    for row in [row for row in above[-4:] if row[0].y < rows[0][0].y][::-1]:
        step, is_inset = (rows[0][0].baseline - row[0].baseline) / style.size, row[0].left > rows[0][0].right
        is_alike = all(each.line.style == style and left - 2 < each.x < right for each in row)
        if len(row) > 1:
            belongs = step < 2.4 and (is_inset or step < 1.45)
        else:
            belongs = step < 1.45 and (is_inset or (style.bold and row[0].right < second))
        if not (is_alike and belongs) or CAPTION.match(row[0].text):
            break
        rows = [row, *rows]
    return rows


def unruled(
    phrases: list[Phrase], across: list[Rule], judge: Likeness, depth: int = 0
) -> Iterator[list[Record]]:
    """The tables that white space alone makes. What is no table may be columns of text that hold one."""
    everything = text_rows(phrases)
    for rows in _runs(everything):
        if sum(len(row) > 1 for row in rows) > 2:
            above = everything[: everything.index(rows[0])]
            found = read(_with_header(_trimmed(rows), above), across)
            if judge.accepts(found, ruled=_is_underlined(found, across)):
                yield found
            elif depth < _MAX_DEPTH:
                for side in _sides(rows):
                    yield from unruled(side, across, judge, depth + 1)


def _is_underlined(found: list[Record], across: list[Rule]) -> bool:
    """Whether a rule from side to side parts the first row from the rest."""
    if len(found) < 3:
        return False
    box, below = records.box_of(found), records.box_of(found[1:2]).top
    near = (rule for rule in across if found[0].baseline < rule.at < below)
    return any(
        box.left - 30 < rule.start < box.left + _SAME_END and rule.end > box.right - _SAME_END
        for rule in near
    )


def _runs(rows: list[TextRow]) -> Iterator[list[TextRow]]:
    """Rows that follow one another closely, with white space running down between their phrases."""
    run: list[TextRow] = []
    gaps: list[tuple[float, float]] = []
    for row in rows:
        if run:
            left_open = [part for gap in gaps for part in _open_part(gap, row)]
            near = row[0].baseline - run[-1][0].baseline < 3.6 * row[0].size
            is_caption = len(row) < 3 and CAPTION.match(row[0].text) and not row[-1].is_number
            if near and 2 * len(left_open) >= len(gaps) and not (is_caption and len(gaps) > 1):
                run.append(row)
                gaps = _gaps(row) if len(row) > len(left_open) + 1 and len(run) < 4 else left_open
            else:
                yield run
                run = []
        if not run and len(row) > 1:
            run, gaps = [row], _gaps(row)
    yield run


def _gaps(row: TextRow) -> list[tuple[float, float]]:
    return [(before.right, after.left) for before, after in pairwise(row)]


def _open_part(gap: tuple[float, float], row: TextRow) -> list[tuple[float, float]]:
    """The widest part of a gap that a row leaves white, if that is wider than a space."""
    inside = [phrase for phrase in row if phrase.right > gap[0] and phrase.left < gap[1]]
    starts, ends = [gap[0], *(each.right for each in inside)], [*(each.left for each in inside), gap[1]]
    start, end = max(zip(starts, ends, strict=True), key=lambda part: part[1] - part[0])
    return [(start, end)] if end - start > 0.4 * row[0].size else []


def _trimmed(rows: list[TextRow]) -> list[TextRow]:
    """Without the lone phrases after the last row, unless they are further lines of its cells."""
    end = max(index for index, row in enumerate(rows) if len(row) > 1) + 1
    for above, row in pairwise(rows[end - 1 :]):
        is_close = row[0].baseline - above[0].baseline < 1.4 * row[0].size
        if not (is_close and (row[0].text[0].islower() or row[0].left > rows[0][0].right)):
            break
        end += 1
    return rows[:end]


def _sides(rows: list[TextRow]) -> list[list[Phrase]]:
    """The phrases before, in and after the widest column, if that is one of running text."""
    columns = TextColumns(rows)
    widest = max(range(len(columns)), key=lambda column: columns.rights[column] - columns.lefts[column])
    if len(columns) < 2 or columns.rights[widest] - columns.lefts[widest] < 12 * rows[0][0].size:
        return []
    sides: list[list[Phrase]] = [[], [], []]
    for phrase in (phrase for row in rows for phrase in row):
        sides[(phrase.x > columns.lefts[widest]) + (phrase.x > columns.rights[widest])].append(phrase)
    return sides


def read(rows: list[TextRow], across: list[Rule]) -> list[Record]:
    columns = TextColumns(rows)
    if len(columns) < 2:
        return []
    lines = [_line(row, columns, across if number < 3 else []) for number, row in enumerate(rows)]
    left, right = columns.lefts[0], columns.rights[-1]
    near = (
        rule
        for rule in across
        if rows[0][0].y < rule.at < rows[-1][0].y and rule.start < right and rule.end > left
    )
    heights = [
        rule.at
        for rule in near
        if rule.end - rule.start > 0.6 * (right - left) or not _underlines(rule, rows)
    ]
    strips = [list(own) for _, own in groupby(lines, lambda line: bisect_left(heights, line.phrases[0].y))]
    finder = RowFinder(lines)
    ruled_throughout = len(strips) > 3 and max(map(len, strips)) < len(lines) / 2
    depth = _header_depth(strips)
    found = records.header(lines[:depth]) if depth else []
    for strip in [strips[0][depth:], *strips[1:]]:
        parted = finder.rows(strip)
        is_one_row = (
            ruled_throughout
            and not records.stacks_numbers(strip)
            and sum(len(each.cells) == len(columns) for each in parted) < 3
        )
        found += [records.joined(strip)] if strip and is_one_row else parted
    return found


def _underlines(rule: Rule, rows: list[TextRow]) -> bool:
    """Whether it clings to the text above it, as under a link."""
    above = rows[bisect_left(rows, rule.at, key=lambda row: row[0].y) - 1][0]
    return rule.at - above.baseline < 0.25 * above.size


def _line(row: TextRow, columns: TextColumns, across: list[Rule]) -> Record:
    line, borders = Record(), columns.borders
    for phrase in row:
        for piece in phrase.cut_between_numbers(borders) if len(columns.under(phrase)) > 1 else [phrase]:
            nearest = bisect_left(borders, piece.x)
            under = _underlined(piece, row, columns, across) or columns.under(piece)
            line.add(piece, under or range(nearest, nearest + 1))
    return line


def _underlined(phrase: Phrase, row: TextRow, columns: TextColumns, across: list[Rule]) -> range:
    """The columns that a heading spans, if a rule of its own beneath it shows them."""
    for rule in across:
        is_beneath = 0 < rule.at - phrase.baseline < phrase.size and rule.start > columns.rights[0]
        if is_beneath and [each for each in row if each.right > rule.start and each.left < rule.end] == [
            phrase
        ]:
            return range(
                bisect_left(columns.rights, rule.start + 2), bisect_left(columns.lefts, rule.end - 2)
            )
    return range(0)


def _header_depth(strips: list[list[Record]]) -> int:
    """How many lines stand above the first rule, or else above the first numbers."""
    first = strips[0]
    if len(strips) > 1 and len(first) < 6 and not records.stacks_numbers(first):
        return len(first)
    worded = next((count for count, line in enumerate(first[:5]) if line.numbers), 0)
    while worded and first[worded - 1].cells.keys() == {0}:
        worded -= 1
    return worded if 2 * sum(bool(line.numbers) for line in first) > len(first) - worded else 0
