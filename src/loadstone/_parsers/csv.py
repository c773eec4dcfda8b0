"""CSV and TSV files, streamed a row at a time."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from loadstone._model import Part
from loadstone._parsers.detect import ending_of
from loadstone._parsers.file import File
from loadstone._parsers.plain import read_lines
from loadstone._parsers.tables.blocks import stacked
from loadstone._parsers.tables.cells import Row
from loadstone._parsers.tables.rows import Tables

_SAMPLE_LINES = 1000
_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
# A comma that is neither a decimal mark nor punctuation.
_BARE_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")


def parse(file: File) -> Iterator[Part]:
    csv.field_size_limit(2**31 - 1)  # the default refuses a cell of over 128 KB
    lines = read_lines(file)
    sample = list(islice(lines, _SAMPLE_LINES))
    hint = _EXCEL_HINT.fullmatch(sample[0])
    if hint:
        del sample[0]
    delimiter = file.options.delimiter or (hint[1] if hint else _steadiest_delimiter(sample, file))
    tables = Tables(file)
    rows = _rows(chain(sample, lines), delimiter, file)
    yield from tables.read(stacked(rows) if file.options.header_row is None else [rows])
    tables.finish()


def _steadiest_delimiter(sample: list[str], file: File) -> str:
    default = "\t" if ending_of(file) in (".tsv", ".tab") else ","
    if default == "\t" and any("\t" in line for line in sample):
        return default
    scores = {delimiter: _steadiness(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if best == "," and scores[best][0] and _may_be_one_column(sample):
        file.warn(
            "Line 1 has no comma, but the lines below have. They were split there. "
            "If the file has only one column, pass --delimiter tab."
        )
    return best if scores[best][0] else default


def _may_be_one_column(sample: list[str]) -> bool:
    """Whether the commas could all be punctuation under a lone header, as in a list of "Smith, John"."""
    first, *rest = sample
    return (
        bool(first.strip()) and "," not in first and "," in rest[0] and not re.search(",(?! )", "".join(rest))
    )


def _steadiness(sample: list[str], delimiter: str) -> tuple[int, int, int]:
    """How many lines a delimiter cuts into the same number of cells, and two measures to break a tie."""
    rows = [row for row in csv.reader(sample, delimiter=delimiter, skipinitialspace=True) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (len(rows[0]) == 1 and 2 * widths.total() < len(rows)):
        return 0, 0, 0
    [(width, steady)] = widths.most_common(1)
    oddities = sum(cell.count('"') for row in rows for cell in row)
    if delimiter == "," and not _BARE_COMMA.search("".join(sample)):
        oddities += 1
    return steady, -oddities, width


def _rows(lines: Iterable[str], delimiter: str, file: File) -> Iterator[Row]:
    """Split the lines. Quotation marks that enclose no whole cell count as text, and swallow no rows."""
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(recorded(), delimiter=delimiter, skipinitialspace=True, strict=True)
    first_open = 0
    while True:
        try:
            for cells in reader:
                taken.clear()
                yield list(map(str.strip, cells))
            break
        except csv.Error:
            if not first_open and taken[0].count('"') % 2:
                first_open = reader.line_num - len(taken) + 1
            yield from (_loose_cells(line, delimiter) for line in taken)
            taken.clear()
    if first_open:
        file.warn(f"Line {first_open} opens a quotation that is not closed. The mark was read as text.")


def _loose_cells(line: str, delimiter: str) -> Row:
    mark = re.escape(delimiter)
    cells = re.findall(rf'(?: *+"((?:[^"]|"")*+)" *+|([^{mark}]*+)){mark}', line.rstrip("\n") + delimiter)
    return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in cells]
