"""Image files, which are documents only with OCR."""

from __future__ import annotations

from collections.abc import Iterator

from loadstone._errors import Skipped
from loadstone._model import Metadata, Part
from loadstone._parsers import ocr
from loadstone._parsers.file import File


def parse(file: File) -> Iterator[Part]:
    if not file.options.ocr:
        raise Skipped("not-a-document", "This is an image. --ocr would read the text in it.")
    readings = ocr.read(file.read(), file.options.ocr_language)
    if not any(reading.text for reading in readings):
        raise Skipped("empty", "OCR found no text in the image.")
    for number, reading in enumerate(readings, 1):
        place: Metadata = {"page": number, "total_pages": len(readings)} if len(readings) > 1 else {}
        if warning := reading.warning(f"page {number}" if place else "the image"):
            file.warn(f"{file.name}: {warning}")
        if reading.text:
            yield Part(reading.text, {"type": "image"} | place)
