"""PDF files: a part for each page that has text."""

from __future__ import annotations

from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.file import File


def parse(file: File) -> Iterator[Part]:
    from loadstone._parsers.pdf.reader import read  # PDFium is slow to import

    return read(file)
