"""A PDF as PDFium reads it."""

from __future__ import annotations

from typing import Self

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._errors import Failed
from loadstone._model import Metadata


class Pdf:
    def __init__(self, data: bytes, passwords: tuple[str, ...]) -> None:
        self.data = data
        self._document, self.password = _open(data, passwords)
        self.numbers = range(1, len(self._document) + 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._document.close()

    def metadata(self) -> Metadata:
        return {"type": "pdf", "total_pages": len(self.numbers)}

    def label(self, number: int) -> str:
        return str(self._document.get_page_label(number - 1) or number)

    def text(self, number: int) -> str:
        return str(self._document[number - 1].get_textpage().get_text_range().strip())


def _open(data: bytes, passwords: tuple[str, ...]) -> tuple[pdfium.PdfDocument, str | None]:
    for password in (None, *passwords):
        try:
            return pdfium.PdfDocument(data, password), password
        except pdfium.PdfiumError as error:
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                raise Failed("corrupt", "the PDF is damaged or cut short; get a new copy") from None
    raise Failed("encrypted", "the PDF is locked; give its password with --password")
