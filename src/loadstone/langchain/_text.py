"""TextLoader and CSVLoader, which decode a file in the same way."""

import csv
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from langchain_core.documents import Document

from loadstone import File
from loadstone._errors import Failed
from loadstone._parsers.as_is import text_lines
from loadstone.langchain._base import FileLoader, as_tuple

_BLOCK_SIZE = 1 << 16


class _DecodingLoader(FileLoader):
    def __init__(
        self,
        file_path: str | os.PathLike[str],
        encoding: str | None = None,
        autodetect_encoding: bool = False,
    ) -> None:
        self.file_path = file_path
        self.encoding = encoding
        self.autodetect_encoding = autodetect_encoding

    def _lines(self, warnings: list[str], newline: str | None = None) -> Iterator[str]:
        """The encoding is settled before the first line, so that no line comes twice."""
        if self.autodetect_encoding and not self._decodes():
            yield from text_lines(File("", Path(self.file_path), warnings=warnings))
            return
        with open(self.file_path, encoding=self.encoding or "utf-8", newline=newline) as stream:
            yield stream.readline().removeprefix("\ufeff")
            yield from stream

    def _decodes(self) -> bool:
        with open(self.file_path, encoding=self.encoding or "utf-8") as stream:
            try:
                while stream.read(_BLOCK_SIZE):
                    pass
            except UnicodeError:
                return False
        return True


class TextLoader(_DecodingLoader):
    """A text file as one document, whose metadata is `source`.

    - `encoding`: the file's encoding, UTF-8 by default.
    - `autodetect_encoding`: detect the encoding of a file that is not valid in that one.
    """

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        try:
            text = "".join(self._lines(warnings))
        except (OSError, ValueError, LookupError, Failed) as error:
            raise RuntimeError(f"Error loading {self.file_path}") from error
        yield Document(text, metadata={"source": str(self.file_path)})


class CSVLoader(_DecodingLoader):
    """A document for each row, as `header: value` lines. The metadata is `source` and `row` (from 0).

    - `source_column`: the column that gives `source`, in place of the file's path.
    - `metadata_columns`: columns that go in the metadata, and not in the text.
    - `content_columns`: put only these columns in the text.
    - `csv_args`: keywords for `csv.DictReader`.
    - `encoding`: the file's encoding, UTF-8 by default.
    - `autodetect_encoding`: detect the encoding of a file that is not valid in that one.
    """

    def __init__(
        self,
        file_path: str | os.PathLike[str],
        source_column: str | None = None,
        metadata_columns: Sequence[str] = (),
        csv_args: dict[str, Any] | None = None,
        encoding: str | None = None,
        autodetect_encoding: bool = False,
        *,
        content_columns: Sequence[str] = (),
    ) -> None:
        super().__init__(file_path, encoding, autodetect_encoding)
        self.source_column = source_column
        self.metadata_columns = as_tuple(metadata_columns)
        self.content_columns = as_tuple(content_columns)
        self.csv_args = csv_args or {}

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        csv.field_size_limit(2**31 - 1)  # the default refuses a cell of over 128 KB
        try:
            for number, row in enumerate(self._rows(warnings)):
                yield Document(self._content(row), metadata=self._metadata(row, number))
        except (OSError, ValueError, TypeError, LookupError, csv.Error, Failed) as error:
            raise RuntimeError(f"Error loading {self.file_path}") from error

    def _rows(self, warnings: list[str]) -> Iterator[dict[str, Any]]:
        reader = csv.DictReader(self._lines(warnings, newline=""), **{"restval": "", **self.csv_args})
        header = list(reader.fieldnames or ())
        warnings += self._doubts(header)
        is_regular = True
        for row in reader:
            if any(extra := row.pop(None, [])):
                row |= {f"column {n}": cell for n, cell in enumerate(extra, len(header) + 1) if cell}
                if is_regular:
                    warnings.append(f"Line {reader.line_num} is the first with more cells than the header.")
                is_regular = False
            yield row

    def _doubts(self, header: list[str]) -> Iterator[str]:
        if len(header) == 1 and (separator := next((mark for mark in ";\t|," if mark in header[0]), None)):
            yield f'It was read as one column; try csv_args={{"delimiter": {separator!r}}}.'
        if len(set(header)) < len(header):
            yield "Of columns with one name only the last is kept; rename them, or use LoadstoneLoader."
        if absent := [name for name in self.content_columns if header and name not in header]:
            yield f"Its header lacks these content_columns: {', '.join(absent)}."

    def _content(self, row: dict[str, Any]) -> str:
        return "\n".join(
            f"{name.strip()}: {_cell(value)}"
            for name, value in row.items()
            if (name in self.content_columns if self.content_columns else name not in self.metadata_columns)
        )

    def _metadata(self, row: dict[str, Any], number: int) -> dict[str, Any]:
        column = self.source_column
        source = str(self.file_path) if column is None else _required(row, column, "Source")
        chosen = {name: _required(row, name, "Metadata") for name in self.metadata_columns}
        return {"source": source, "row": number, **chosen}


def _cell(value: object) -> str:
    """A list is the extra cells under the caller's `restkey`."""
    return ",".join(map(str.strip, value)) if isinstance(value, list) else str(value).strip()


def _required(row: dict[str, Any], name: str, role: str) -> Any:
    if name not in row:
        raise ValueError(f"{role} column '{name}' not found in CSV file.")
    return row[name]
