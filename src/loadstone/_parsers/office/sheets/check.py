"""The check on each load: that the cells hold what the file stores, and the parts what the cells hold."""

import re
from collections import Counter
from collections.abc import Sequence

from loadstone._omissions import words_of
from loadstone._parsers.lost_text import lost_text
from loadstone._parsers.office.number_formats import contradicts, general
from loadstone._parsers.office.sheets.sheet import MOST_COLUMNS, Sheet
from loadstone._parsers.tables.cells import FIGURE, Row, marked, marks_of

_VALUE = re.compile(r"^[^:\n]*+: (.*)|^.+", re.MULTILINE)


def restore_cells(sheet: Sheet) -> None:
    """What only the second reading has goes back into its own cell, and so stays hidden if that is."""
    cells = sheet.cells
    for row, column, stored in sheet.stored:
        shown = cells[row].get(column)
        if shown is None:
            if 0 <= column < MOST_COLUMNS:
                sheet.put(row, column, stored if isinstance(stored, float) else "".join(stored))
        elif isinstance(stored, float):
            if contradicts(shown, stored) and not marks_of(shown) & FIGURE:
                cells[row][column] = marked(general(stored), marks_of(shown))
        elif (text := "".join(stored).strip()) != shown:
            passage = [piece.replace("\xad", "") for piece in stored]
            for lost in lost_text([passage], f"{shown}\n{sheet.respelled.get((row, column), '')}").values():
                cells[row][column] = marked(text if shown in text else f"{shown} {lost}", marks_of(shown))


class RowCheck:
    """Compares a sheet's rows with the text that was made of them: whole, or else by their words."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._keys = [hash(tuple(filter(None, row))) for row in rows]
        self._unseen = Counter(self._keys)
        self._found: Counter[str] = Counter()

    def add(self, text: str) -> None:
        """Text that was written, or counted as left out."""
        if text and self._unseen.get(key := hash(tuple(_VALUE.findall(text)))):
            self._unseen[key] -= 1
        else:
            self._found.update(words_of(text))

    def lost(self) -> list[str]:
        """The rows with words that were not found."""
        lines = {}
        for at, key in enumerate(self._keys):
            if self._unseen[key] > 0:
                self._unseen[key] -= 1
                # A merged cell stands in a row many times, and may be written once.
                lines[at] = ", ".join(filter(None, dict.fromkeys(self._rows[at])))
        missing = Counter(word for line in lines.values() for word in words_of(line)) - self._found

        def share_found(at: int) -> float:
            words = words_of(lines[at])
            return sum(word not in missing for word in words) / (len(words) or 1)

        # Those that lack the most come first, as they are why the others seem to lack a word.
        lost = []
        for at in sorted(lines, key=share_found) if missing else ():
            if any(missing[word] > 0 for word in words_of(lines[at])):
                missing.subtract(words_of(lines[at]))
                lost.append(at)
        return [lines[at] for at in sorted(lost)]
