"""Finds the tables among each page's lines: first those that are ruled, then those that only line up."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import TypeAlias

from loadstone._parsers.pdf import alignment, columns, grids
from loadstone._parsers.pdf.continuation import OpenTable
from loadstone._parsers.pdf.likeness import Likeness
from loadstone._parsers.pdf.model import CAPTION, Line, Page, PlacedWord, Table
from loadstone._parsers.pdf.phrases import Phrase, phrases_by_line, text_rows
from loadstone._parsers.pdf.records import Record, box_of, cells_of

_Found: TypeAlias = list[Record]

# The share of a page's height, at its top and its foot, where a header or footer may stand.
_MARGIN = 0.09
# In points: a rule may be drawn under each column apart, with such breaks.
_BREAK = 12
# Each table that is tried costs a pass over them all.
_MAX_PHRASES = 20_000
_CONTINUED = re.compile(r"\b(continued\b|continuación|cont['’.]|fortsetzung|suite\))|[续續]表", re.IGNORECASE)


def find(pages: list[Page]) -> Iterator[list[Line | Table]]:
    """For each page, its tables and the lines outside them, in the order in which they are drawn."""
    unfinished = None
    for page in pages:
        search = _Search(page)
        search.find_tables()
        continued = unfinished if unfinished and search.go_on_with(unfinished) else None
        unfinished = search.unfinished(continued)
        yield search.items()


class _Search:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._free = [phrase for own in phrases_by_line(page.lines) for phrase in own]
        if len(self._free) > _MAX_PHRASES:
            self._free = []
        self._across = grids.merged(page.across)
        self._tables: dict[Table, _Found] = {}
        self._owners: dict[tuple[Line, PlacedWord], Table] = {}

    def find_tables(self) -> None:
        likeness = Likeness(self._page)
        for grid in grids.find(self._across, grids.merged(self._page.down)):
            if likeness.accepts_grid(found := grid.read(self._free)):
                self._take(found, cells_of(found))
        # A turned line can be a cell only where rules show which.
        self._free = [each for each in self._free if not each.line.turned]
        for frame in alignment.frames(grids.merged(self._across, _BREAK)):
            for found in alignment.between(frame, self._free, self._across, likeness):
                self._take(found, cells_of(found))
        self._take_unruled(self._free, likeness)
        for column in alignment.page_columns(self._free):
            self._take_unruled(column, likeness)

    def _take_unruled(self, phrases: list[Phrase], likeness: Likeness) -> None:
        for found in alignment.unruled(phrases, self._across, likeness):
            self._take(found, cells_of(found))

    def go_on_with(self, unfinished: OpenTable) -> bool:
        """Give the table with which the page starts the header of another, if it is the rest of that."""
        first = min(self._tables, key=lambda table: table.box.top, default=None)
        above = [each for each in self._free if not first or each.baseline < first.box.top]
        above = [each for each in above if not _CONTINUED.search(each.text)]
        # A row or two are too few to have been taken for a table.
        top = dropwhile(lambda row: len(row) == 1 and self._is_in_margin(row[0]), text_rows(above))
        found = columns.read(unfinished.leading(list(top)), self._across)
        if found and (rows := unfinished.rest(found)):
            self._take(found, rows)
            return len(self._tables) == 1
        if first and all(map(self._is_in_margin, above)) and (rows := unfinished.rest(self._tables[first])):
            first.rows = rows
            return len(self._tables) == 1
        return False

    def unfinished(self, continued: OpenTable | None) -> OpenTable | None:
        """The last table, if no more than notes follow it."""
        if not self._tables:
            return None
        last = max(self._tables, key=lambda table: table.box.bottom)
        found = self._tables[last]
        size = found[-1].phrases[0].size
        below = (each for each in self._free if each.y > last.box.bottom and not self._is_in_margin(each))
        if not all(
            each.size < 0.95 * size or _CONTINUED.search(each.text) or each.is_number for each in below
        ):
            return None
        return continued or OpenTable(found, fills_page=last.box.bottom > 0.8 * self._page.height)

    def items(self) -> list[Line | Table]:
        touched = {line for line, _ in self._owners}
        items: dict[Line | Table, None] = {}
        for line in self._page.lines:
            if line in touched:
                owners = [self._owners.get((line, word)) for word in line.spans]
                items |= dict.fromkeys(filter(None, owners))
                if rest := [word for word, owner in zip(line.spans, owners, strict=True) if not owner]:
                    items[Phrase(line, rest).as_line()] = None
            else:
                items[line] = None
        return list(items)

    def _is_in_margin(self, phrase: Phrase) -> bool:
        is_title = phrase.line.style.bold or CAPTION.match(phrase.text)
        return self._page.in_margin(phrase.line, _MARGIN) and not is_title

    def _take(self, found: _Found, rows: list[list[str]]) -> None:
        table = Table(rows, box_of(found))
        self._tables[table] = found
        for record in found:
            self._owners |= {(each.line, word): table for each in record.phrases for word in each.words}
        self._free = [each for each in self._free if (each.line, each.words[0]) not in self._owners]
