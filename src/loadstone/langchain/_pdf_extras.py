"""What a PDF loader adds to a page's text: its pictures' text, its tables, and the originals' metadata."""

from __future__ import annotations

import base64
import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from langchain_core.document_loaders import BaseBlobParser, Blob

from loadstone._errors import UsageError
from loadstone._model import Part

_TABLES = ("csv", "markdown", "html")
_ROLES = ("picture", "table")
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

    def text_of(self, parts: Sequence[Part]) -> str:
        pictures, tables = ([part.text for part in parts if part.metadata["role"] == role] for role in _ROLES)
        captions = map(_IMAGES[self.images_format], filter(None, map(self._caption, pictures)))
        return "\n\n".join(filter(None, ["\n".join(captions), "\n".join(tables)]))

    def _caption(self, picture: str) -> str:
        if not self.images_parser:
            return picture
        blob = Blob.from_data(base64.b64decode(picture), mime_type="image/png")
        return "\n".join(document.page_content for document in self.images_parser.lazy_parse(blob))
