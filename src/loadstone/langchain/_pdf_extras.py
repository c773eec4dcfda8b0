"""What a PDF loader adds after a page's text, if asked: the text of its pictures, and its tables."""

from __future__ import annotations

import base64
import csv
import html
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from langchain_core.document_loaders import BaseBlobParser, Blob

from loadstone._errors import UsageError

Rows: TypeAlias = list[list[str]]


def _csv_table(rows: Rows) -> str:
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue()


def _markdown_table(rows: Rows) -> str:
    header, *body = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    return "".join(f"|{'|'.join(row)}|\n" for row in (header, ["---"] * len(header), *body))


def _html_table(rows: Rows) -> str:
    cells = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in rows)
    return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>"


_TABLES = {"csv": _csv_table, "markdown": _markdown_table, "html": _html_table}
_IMAGES: dict[str, Callable[[str], str]] = {
    "text": str,
    "markdown-img": lambda text: "![" + text.replace("]", r"\]") + "](#)",
    "html-img": lambda text: f'<img alt="{html.escape(text)}" src="#" />',
}


@dataclass(frozen=True)
class Extras:
    extract_images: bool
    images_parser: BaseBlobParser | None
    images_format: str
    tables: str | None = None

    def __post_init__(self) -> None:
        if self.images_format not in _IMAGES:
            raise UsageError(f"images_inner_format must be one of {', '.join(_IMAGES)}")
        if self.tables and self.tables not in _TABLES:
            raise UsageError(f"extract_tables must be one of {', '.join(_TABLES)}")

    @property
    def pictures(self) -> str | None:
        """What the worker is to make of them. The caller's parser runs here, so it needs the files."""
        return "png" if self.images_parser else "ocr" if self.extract_images else None

    def text_of(self, page: dict[str, Any]) -> str:
        captions = map(_IMAGES[self.images_format], filter(None, map(self._caption, page["pictures"])))
        tables = map(_TABLES[self.tables], page["tables"]) if self.tables else ()
        return "\n\n".join(filter(None, ["\n".join(captions), "\n".join(tables)]))

    def _caption(self, picture: str) -> str:
        if not self.images_parser:
            return picture
        blob = Blob.from_data(base64.b64decode(picture), mime_type="image/png")
        return "\n".join(document.page_content for document in self.images_parser.lazy_parse(blob))
