"""A table's rows as parts of `header: value` lines, with the columns that the options choose."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

from loadstone._errors import Failed, Skipped
from loadstone._model import Metadata, Part
from loadstone._parsers.file import File
from loadstone._parsers.tables.header import Header, Row, filled, find_header, has_number, is_data, trimmed

_SAMPLE_ROWS = 60
# More text than this above a header is content, not a title.
_LONGEST_TITLE = 400
_NO_HEADER = Header([], 0, 0)

# Fields that say where a document came from. A column of the same name gets a prefix.
_RESERVED = frozenset(
    {"source", "type", "page", "page_label", "total_pages", "row", "sheet", "date"}
    | {"section", "section_path", "anchor", "start_seconds"}
)
_NAMES_SHOWN = 20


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
            header = self._header(list(map(trimmed, sample)), sheet)
            body = sample[header.end :]
            above = [", ".join(filter(None, row)) for row in sample[: header.start] if any(row)]
            metadata: Metadata = {"sheet": sheet} if sheet else {}
            if sum(map(len, above)) > _LONGEST_TITLE or (above and not header.names and not body):
                yield Part("\n".join(above), metadata, verbatim=True)
            elif above:
                metadata |= {"title": " ".join(above[0].split()), "description": "\n".join(above[1:])}
            numbered = zip(filter(any, chain(body, rows)), numbers, strict=False)
            yield from self._parts(header.names, numbered, metadata)

    def finish(self) -> None:
        self._columns.check(self._has_text)

    def _sample(self, rows: Iterator[Row]) -> list[Row]:
        """Enough of the first rows to find the header in. A run of empty ones counts once."""
        if (number := self._file.options.header_row) is not None:
            return list(islice(rows, number))
        sample: list[Row] = []
        for row in rows:
            if any(row) or (sample and any(sample[-1])):
                sample.append(row)
            if len(sample) >= _SAMPLE_ROWS and any(row):
                break
        return sample

    def _header(self, sample: list[Row], sheet: str | None) -> Header:
        if (number := self._file.options.header_row) is not None:
            return self._given_header(sample, number, sheet)
        if not any(sample):
            return _NO_HEADER
        header = find_header(sample)
        if not any(sample[header.end :]):
            if sheet is None and not has_number(header.names) and filled(header.names) > 1:
                raise Skipped(
                    "empty", "The table has a header but no rows. If it is data, use --header-row 0."
                )
            return Header([], len(sample), len(sample))
        if is_data(header.names, sample[header.end :]):
            where = f"Sheet {sheet!r}" if sheet else "The table"
            self._file.warn(
                f"{where} seems to have no header, so its columns are numbered. See --header-row."
            )
            return Header([], header.start, header.start)
        return header

    def _given_header(self, sample: list[Row], number: int, sheet: str | None) -> Header:
        if number == 0:
            return _NO_HEADER
        if len(sample) == number and sample[-1]:
            return Header(sample[-1], number - 1, number)
        if sheet is None:
            raise Failed("no-header", f"Row {number} is empty. Give another --header-row, or 0 for none.")
        self._file.warn(f"Sheet {sheet!r} has no header in row {number}, so its columns are numbered.")
        return _NO_HEADER

    def _parts(self, header: Row, rows: Iterable[tuple[Row, int]], shared: Metadata) -> Iterator[Part]:
        writer = _RowWriter(header, self._columns)
        ragged, first_ragged = 0, 0
        for row, number in rows:
            # Only in a text file can a row be too short: a sheet's cells have their places.
            if len(row) != len(header) and (
                writer.widen(row) or (len(row) < len(header) and "sheet" not in shared)
            ):
                ragged, first_ragged = ragged + 1, first_ragged or number
            text = writer.text(row)
            self._has_text = self._has_text or bool(text)
            metadata = {**shared, "row": number}
            yield Part(text, metadata | writer.metadata(row) if writer.fields else metadata, verbatim=True)
        if header and ragged:
            where = f" of sheet {shared['sheet']!r}" if "sheet" in shared else ""
            self._file.warn(
                f"Row {first_ragged}{where} does not have the header's {len(header)} cells "
                f"({ragged} such in all). Any extra cells are kept under their columns' numbers."
            )


class _RowWriter:
    """What stands before each column's cells in the text, and which columns are metadata."""

    def __init__(self, header: Row, columns: Columns) -> None:
        self._columns = columns
        self._named = len(header)
        self._labels: list[str] = []
        self.fields: dict[int, str] = {}
        for name in header:
            self._add(" ".join(name.split()).removesuffix(":"))

    def widen(self, row: Row) -> bool:
        """Make room for any text beyond the header's last column, and say whether there is some."""
        if not any(row[self._named :]):
            return False
        while len(self._labels) < len(row):
            self._add("")
        return True

    def text(self, row: Row) -> str:
        return "\n".join(
            [label + cell for label, cell in zip(self._labels, row, strict=False) if cell and label]
        )

    def metadata(self, row: Row) -> Metadata:
        return {field: row[index] for index, field in self.fields.items() if index < len(row) and row[index]}

    def _add(self, name: str) -> None:
        name = name or f"column {len(self._labels) + 1}"
        in_text, field = self._columns.place(name)
        if field:
            self.fields[len(self._labels)] = field
        self._labels.append(f"{name}: " if in_text else "")


class Columns:
    """Applies --content-column and --metadata-column to one file, whatever the names' case."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._content = {_folded(name): name for name in file.options.content_column}
        self._metadata = {_folded(name): name for name in file.options.metadata_column}
        self._seen: dict[str, None] = {}
        self.are_chosen = bool(self._content or self._metadata)

    def place(self, name: str) -> tuple[bool, str | None]:
        """Whether a column is part of the text, and its field in the metadata if it has one."""
        self._seen[name] = None
        field = self._metadata.get(_folded(name))
        in_text = _folded(name) in self._content if self._content else field is None
        return in_text, f"column_{field}" if field in _RESERVED else field

    def check(self, has_text: bool) -> None:
        """At the end of the file, report the chosen columns that it lacks."""
        seen = set(map(_folded, self._seen))
        absent = [name for key, name in (self._content | self._metadata).items() if key not in seen]
        present = f"Its columns are {_listed(self._seen)}."
        if self._seen and self.are_chosen and not has_text:
            raise Failed("no-content", f"--content-column and --metadata-column leave no text. {present}")
        if self._seen and absent:
            self._file.warn(f"The file has no column {_listed(absent)}. {present}")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, list(names)[:_NAMES_SHOWN]))
