"""DirectoryLoader's default loader: loadstone's parser for each type, in the modes of Unstructured's."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from langchain_core.documents import Document

from loadstone._content import Content
from loadstone._engine.session import Session
from loadstone._errors import Failed, Outcome, UsageError
from loadstone._model import Entry, Part
from loadstone._options import FIELDS, Options
from loadstone._sources import name_rule
from loadstone._text import shape
from loadstone._wording import printable
from loadstone.langchain._base import PARSING, FileLoader, with_keywords

_CUTS = {"single": "file", "paged": "unit", "elements": "section"}
_KEYWORDS = (
    *PARSING,
    *("by", "chunk_size", "chunk_overlap", "count_tokens"),
    *("raw", "select", "max_nesting", "password", "ocr", "ocr_language", "encoding", "parsers"),
    *("jq", "content_column", "metadata_column", "header_row", "delimiter"),
)


class RoutedFileLoader(FileLoader):
    def __init__(self, file_path: str, mode: str = "single", **options: Any) -> None:
        if mode not in _CUTS:
            raise UsageError(f"mode must be one of {', '.join(_CUTS)}")
        if foreign := [name for name in options if name not in FIELDS]:
            raise UsageError(
                f"{foreign[0]} is not an option of the default loader, which does not use Unstructured. "
                f"Pass a loader_cls that takes it, or use mode, {', '.join(_KEYWORDS)}."
            )
        self.file_path, self._mode = file_path, mode
        self._options = with_keywords(Options(by=_CUTS[mode]), options, _KEYWORDS)

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        path = Path(self.file_path)
        if lock_file := name_rule(path.name, hidden=True):
            content = Content(problem=lock_file)
        else:
            with Session.borrowed() as session:
                content = session.parse(printable(path.name), path, self._options)
        if isinstance(problem := content.problem, Failed):
            raise Failed(problem.reason, f"{self.file_path}: {problem.detail}")
        yield from self._documents(content, "")

    def _documents(self, content: Content, within: str) -> Iterator[Document]:
        """`within` is an attachment's `#name`."""
        count = 0
        for count, part in enumerate(self._cut(content.parts), 1):
            yield Document(part.text, metadata=self._metadata(part, f"{self.file_path}{within}", count))
        if content.problem:
            self.writer.note_problem(self._input + within, content.problem)
        elif count:
            self.writer.note(Entry(self._input + within, Outcome.LOADED, None, None, count, content.warnings))
        for name, attachment in content.attachments.items():
            yield from self._documents(attachment, f"{within}#{name}")

    def _cut(self, parts: Iterable[Part]) -> Iterator[Part]:
        if self._mode != "paged":
            return shape(parts, self._options)
        whole = self._options.merge({"by": "file"})
        pages = groupby(parts, lambda part: (part.metadata.get("page"), part.metadata.get("sheet")))
        return (piece for _, page in pages for piece in shape(page, whole))

    def _metadata(self, part: Part, source: str, number: int) -> dict[str, Any]:
        metadata = part.metadata | {"source": source}
        if page := metadata.pop("page", None):
            metadata["page_number"] = page
        if self._mode != "single":
            metadata["file_directory"], metadata["filename"] = os.path.split(self.file_path)
        if self._mode == "elements":
            identity = hashlib.sha256(ascii((source, number, part.text)).encode())
            # Unstructured's name for the elements under one title, taken together.
            metadata |= {"category": "CompositeElement", "element_id": identity.hexdigest()[:32]}
        return metadata
