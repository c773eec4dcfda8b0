"""CSV and TSV files, streamed a row at a time."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.decoding import read_lines
from loadstone._parsers.file import File
from loadstone._parsers.kinds import ending_of
from loadstone._parsers.tables.header import Row, trimmed
from loadstone._parsers.tables.rows import Tables

_SAMPLE_LINES = 200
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
    delimiter = _given_delimiter(file) or (hint[1] if hint else _steadiest_delimiter(sample, file))
    tables = Tables(file)
    yield from tables.read([_rows(chain(sample, lines), delimiter, file)])
    tables.finish()


def _given_delimiter(file: File) -> str | None:
    given = file.options.delimiter
    if given in ("\\t", "tab"):
        return "\t"
    if given and (len(given) > 1 or given in '"\r\n'):
        raise Failed(
            "unreadable", f"--delimiter {given!r} cannot separate cells. Give one character, or 'tab'."
        )
    return given


def _steadiest_delimiter(sample: list[str], file: File) -> str:
    default = "\t" if ending_of(file) in (".tsv", ".tab") else ","
    if default == "\t" and any("\t" in line for line in sample):
        return default
    scores = {delimiter: _steadiness(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][0] else default


def _steadiness(sample: list[str], delimiter: str) -> tuple[int, int, int]:
    """How many lines a delimiter cuts into the same number of cells, and two measures to break a tie."""
    rows = [row for row in _reader(sample, delimiter) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (len(rows[0]) == 1 and 2 * widths.total() < len(rows)):
        return 0, 0, 0
    [(width, steady)] = widths.most_common(1)
    oddities = sum(cell.count('"') for row in rows for cell in row)
    if delimiter == "," and not _BARE_COMMA.search("".join(sample)):
        oddities += 1
    return steady, -oddities, width


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _rows(lines: Iterable[str], delimiter: str, file: File) -> Iterator[Row]:
    """Split the lines. A quotation mark that is never closed counts as text, and swallows no rows."""
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line
        taken.append("")

    number = 1
    for cells in _reader(recorded(), delimiter):
        if len(taken) == 1 or _is_well_quoted(taken, delimiter):
            yield trimmed(cells)
        else:
            file.warn(f"Line {number} opens a quotation that is not closed. It was read as text.")
            yield trimmed(taken[0].split(delimiter))
            yield from (trimmed(next(_reader([line], delimiter))) for line in taken[1:] if line)
        number += len(taken)
        taken.clear()


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    """Whether the quotation that made one record of several lines is closed at the end of a cell."""
    _, mark, rest = lines[-1].replace('""', "").partition('"')
    return bool(mark) and rest.lstrip(" ")[:1] in ("", "\n", delimiter)
