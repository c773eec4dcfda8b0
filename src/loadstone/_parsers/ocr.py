"""Text from image files, by OCR."""

import math
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._errors import Skipped
from loadstone._model import Metadata, Part
from loadstone._parsers import tesseract
from loadstone._parsers.file import File
from loadstone._parsers.pdf import scans, writer
from loadstone._parsers.pdf.raster import MAX_PIXELS, Raster

# A heading within a picture must not end a section of the text around it.
_LOWEST_LEVEL = 6


def parse(file: File) -> Iterator[Part]:
    if not file.options.ocr:
        raise Skipped("not-a-document", "This is an image. --ocr would read the text in it.")
    found = list(_scans(file.read(), file.options.ocr_language, is_page=True))
    if not any(scan.page.lines for scan in found):
        raise Skipped("empty", "OCR found no text in the image.")
    done = 0
    for scan, text in zip(found, writer.markdown([scan.page for scan in found]), strict=True):
        number = scan.page.number
        place: Metadata = {"page": number, "total_pages": len(found)} if len(found) > 1 else {}
        if warning := scan.warning(f"page {number}" if place else "the image"):
            file.warn(f"{file.name}: {warning}")
        for kind, line in scan.page.omitted:
            file.omit(kind, line.text, done)
        if text:
            yield Part(text, {"type": "image"} | place)
            done += 1


def picture_text(picture: bytes, language: str) -> str | None:
    """The Markdown of a picture that stands amid other text. None if it gives noise, which may be text."""
    scan = next(_scans(picture, language, is_page=False))
    if scan.is_doubtful:
        return None if scan.confidence else ""
    return writer.markdown([scan.page], _LOWEST_LEVEL)[0]


def _scans(picture: bytes, language: str, *, is_page: bool) -> Iterator[scans.Scan]:
    for number, frame in enumerate(_frames(picture, language), 1):
        scan = scans.read(frame, language, is_page=is_page)
        scan.page.number, scan.page.label = number, str(number)
        yield scan


def _frames(picture: bytes, language: str) -> Iterator[Raster]:
    if raster := Raster.from_pgm(picture):
        yield raster
        return
    with closing(pdfium.PdfDocument(tesseract.as_pdf(picture, language))) as document:
        for index in range(len(document)):
            with closing(document[index]) as page:
                width, height = next(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])).get_px_size()
                scale = min(1, math.sqrt(MAX_PIXELS / (width * height))) * (width - 0.01) / page.get_width()
                yield Raster.of(page.render(scale=scale, grayscale=True))
