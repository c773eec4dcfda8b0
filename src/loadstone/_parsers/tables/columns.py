"""The options that choose which columns of a row, or keys of a record, go where."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

from loadstone._errors import Failed
from loadstone._parsers.file import File

# Fields that say where a document came from. A column of the same name gets a prefix.
_RESERVED = frozenset(
    {"source", "type", "page", "page_label", "total_pages", "row", "sheet", "date"}
    | {"section", "section_path", "anchor", "start_seconds"}
)
_NAMES_SHOWN = 20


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
