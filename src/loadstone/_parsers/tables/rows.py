"""A table's rows as parts of `header: value` lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

from loadstone._errors import Failed, Skipped
from loadstone._model import Metadata, Part
from loadstone._parsers.file import File
from loadstone._parsers.tables.columns import Columns
from loadstone._parsers.tables.header import Header, Row, filled, find_header, has_number, is_labels

_SAMPLE_ROWS = 60
# More text than this above a header is content, not a title.
_LONGEST_TITLE = 400


class Tables:
    """Reads one file's tables. Rows are numbered from 1 in each sheet; headers and empty rows don't count."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._columns = Columns(file)
        self._has_text = False

    def read(self, tables: Iterable[Iterable[Row]], sheet: str | None = None) -> Iterator[Part]:
        numbers = count(1)
        for table in tables:
            rows = iter(table)
            sample = self._sample(rows)
            header = self._header(sample, sheet)
            above = [", ".join(filter(None, row)) for row in sample[: header.start] if row]
            metadata: Metadata = {"sheet": sheet} if sheet else {}
            if sum(map(len, above)) > _LONGEST_TITLE:
                yield Part("\n".join(above), metadata, verbatim=True)
            elif above:
                metadata |= {"title": " ".join(above[0].split()), "description": "\n".join(above[1:])}
            body = filter(None, chain(sample[header.end :], rows))
            yield from self._parts(header.names, zip(body, numbers, strict=False), metadata)

    def finish(self) -> None:
        self._columns.check(self._has_text)

    def _sample(self, rows: Iterator[Row]) -> list[Row]:
        """Enough of the first rows to find the header in."""
        if (number := self._file.options.header_row) is not None:
            return list(islice(rows, number))
        sample: list[Row] = []
        for row in rows:
            if row or (sample and sample[-1]):
                sample.append(row)
            if len(sample) == _SAMPLE_ROWS:
                break
        return sample

    def _header(self, sample: list[Row], sheet: str | None) -> Header:
        number = self._file.options.header_row
        if number == 0 or (number is None and not any(sample)):
            return Header([], 0, 0)
        if number is not None:
            if len(sample) == number and sample[-1]:
                return Header(sample[-1], number - 1, number)
            if sheet is None:
                raise Failed("no-header", f"Row {number} is empty. Give another --header-row, or 0 for none.")
            self._file.warn(f"Sheet {sheet!r} has no header in row {number}; its columns are numbered.")
            return Header([], 0, 0)
        header = find_header(sample)
        if not any(sample[header.end :]):
            if sheet is None and filled(header.names) > 1 and not has_number(header.names):
                raise Skipped(
                    "empty", "The table has a header but no rows. If it is data, use --header-row 0."
                )
            return Header([], 0, 0)
        if _is_data(header.names, sample[header.end :]):
            where = f"Sheet {sheet!r}" if sheet else "The table"
            self._file.warn(
                f"{where} seems to have no header, so its columns are numbered. See --header-row."
            )
            return Header([], header.start, header.start)
        return header

    def _parts(self, header: Row, rows: Iterable[tuple[Row, int]], shared: Metadata) -> Iterator[Part]:
        layout = _Layout(header, self._columns)
        long_rows, first_long = 0, 0
        for row, number in rows:
            if len(row) > len(header):
                layout.widen(len(row))
                long_rows, first_long = long_rows + 1, first_long or number
            text = "\n".join(
                [label + cell for label, cell in zip(layout.labels, row, strict=False) if cell and label]
            )
            metadata = {**shared, "row": number}
            for index, field in layout.fields:
                if index < len(row) and row[index]:
                    metadata[field] = row[index]
            self._has_text = self._has_text or bool(text)
            yield Part(text, metadata, verbatim=True)
        if header and long_rows:
            where = f" of sheet {shared['sheet']!r}" if "sheet" in shared else ""
            self._file.warn(
                f"Row {first_long}{where} has more cells than the header ({long_rows} in all do). "
                "The extra cells are kept under their columns' numbers."
            )


class _Layout:
    """What stands before each column's cells in the text, and which columns are metadata."""

    def __init__(self, header: Row, columns: Columns) -> None:
        self._columns = columns
        self.labels: list[str] = []
        self.fields: list[tuple[int, str]] = []
        for name in header:
            self._add(" ".join(name.split()).removesuffix(":"))

    def widen(self, width: int) -> None:
        while len(self.labels) < width:
            self._add("")

    def _add(self, name: str) -> None:
        name = name or f"column {len(self.labels) + 1}"
        in_text, field = self._columns.place(name)
        if field:
            self.fields.append((len(self.labels), field))
        self.labels.append(f"{name}: " if in_text else "")


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether a would-be header has numbers in just the columns where the next row has them."""
    following = next(filter(None, below))
    alike = [has_number([cell]) for cell in row] == [has_number([cell]) for cell in following]
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 10]
    counts_up = len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_series = counts_up and not has_number(row[:1])
    return alike and not is_labels(row) and not is_series
