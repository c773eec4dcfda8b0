"""An engine's tables, checked word by word against the lines that PDFium found."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

from loadstone._parsers.pdf.lines import clean
from loadstone._parsers.pdf.model import Line, Table, key_of, words_of

_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3})([^\s*](?:[^*]*[^\s*\\])?)\1(?![\w*])")
_ESCAPE = re.compile(r"\\([^\w\s]|_)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_NUMBERS = re.compile(r"[-+]?[\d.,]+%?( [-+]?[\d.,]+%?)+")
_THOUSANDS = re.compile(r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?")


def rows_of(markdown: str) -> list[list[str]]:
    """A table's cells without its empty rows and columns; none if what remains is no grid."""
    header, _, *body = markdown.strip().split("\n")
    rows = [[_cell(cell) for cell in _CELL_BORDER.split(row)[1:-1]] for row in (header, *body)]
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows if any(row)]
    columns = [column for column in zip(*padded, strict=True) if any(column)]
    return [list(row) for row in zip(*columns, strict=True)] if len(padded) > 1 and len(columns) > 1 else []


def _cell(markdown: str) -> str:
    return clean(_ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", markdown.replace("<br>", " "))))


def stacked_numbers(table: Table) -> int:
    """How many numbers share a cell with another row's, as when rules part only groups of rows."""
    count = 0
    for row in table.rows:
        stacks = [cell for cell in row if _NUMBERS.fullmatch(cell) and not _THOUSANDS.fullmatch(cell)]
        if len(stacks) > max(2, len(row) / 2):
            count += len(words_of(" ".join(stacks)))
    return count


class Cells:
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
