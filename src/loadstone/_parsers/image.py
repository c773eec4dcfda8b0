"""Image files, which are documents only with OCR."""

from __future__ import annotations

from collections.abc import Iterator

from loadstone._errors import Skipped
from loadstone._model import Part
from loadstone._parsers import ocr
from loadstone._parsers.file import File


def parse(file: File) -> Iterator[Part]:
    if not file.options.ocr:
        raise Skipped("not-a-document", "an image; --ocr would read the text in it")
    yield Part(ocr.read(file.read(), file.options.ocr_language), {"type": "image"})
