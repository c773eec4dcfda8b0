"""Runs the Tesseract program, and reads what it writes."""

import os
import re
import shutil
import subprocess
from operator import add
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from loadstone._errors import Failed
from loadstone._parsers.pdf.model import Rect

# Tesseract takes any other input for a list of paths and URLs to read.
_PICTURE = re.compile(
    rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a"
    rb"|BM.{4}\0{4}|RIFF.{4}WEBP|\0\0\0\x0cjP  |P[1-6]\s",
    re.DOTALL,
)
_SMALLEST_PICTURE = 12  # bytes that Tesseract needs to tell the format
# Its ways to cut up a picture: as a page that may lie any way up, as rows of text, and not at all.
PAGE, ROWS, _WHOLE = "1", "6", "13"
_SPAN = "{http://www.w3.org/1999/xhtml}span"
# Capitals, digits and tall letters reach this share of their size above the baseline.
_ASCENT = 0.72
_AS_TALL_AS_CAPITALS = re.compile(r"(?=.*[A-Z0-9bdfhkl])[\w.,:;%-]+")


class OcrWord(NamedTuple):
    text: str
    box: Rect
    # Out of 100.
    confidence: float

    def lies_in(self, box: Rect) -> bool:
        left, top, right, bottom = self.box
        return box.left < (left + right) / 2 < box.right and box.top < (top + bottom) / 2 < box.bottom


class OcrLine(NamedTuple):
    """Measured in pixels."""

    words: list[OcrWord]
    # Where its baseline would meet the left edge, and how much that falls for each pixel to the right.
    intercept: float
    slope: float
    rough_size: float
    # Anticlockwise.
    degrees: int

    @property
    def letters(self) -> int:
        return sum(len(word.text) for word in self.words)

    @property
    def size(self) -> float:
        """Tesseract's own figure depends on whether the line has small letters."""
        tall = [word for word in self.words if _AS_TALL_AS_CAPITALS.fullmatch(word.text) and not self.degrees]
        heights = sorted(self.baseline(word) - word.box.top for word in tall)
        return max(heights[(len(heights) - 1) // 2] / _ASCENT if heights else self.rough_size, 1)

    def baseline(self, word: OcrWord) -> float:
        return word.box.bottom if self.degrees else self.intercept + self.slope * word.box.left

    def moved(self, x: float, y: float) -> "OcrLine":
        words = [word._replace(box=Rect(*map(add, word.box, (x, y, x, y)))) for word in self.words]
        return self._replace(words=words, intercept=self.intercept + y - self.slope * x)


def lines(pgm: bytes, language: str, mode: str) -> list[OcrLine]:
    page = fromstring(_run(pgm, language, mode, "tessedit_create_hocr=1"))
    found = (_line(span) for span in page.iter(_SPAN) if "x_size" in span.get("title", ""))
    return [line for line in found if line.words]


def as_pdf(picture: bytes, language: str) -> bytes:
    """A page for each frame of an image file. So Tesseract decodes the formats that PDFium can't."""
    if len(picture) < _SMALLEST_PICTURE or not _PICTURE.match(picture):
        raise Failed(
            "unsupported-type", "OCR reads PNG, JPEG, TIFF, GIF, BMP, WebP, JPEG 2000 and PNM images."
        )
    return _run(picture, language, _WHOLE, "tessedit_create_pdf=1", "jpg_quality=95")


def _run(picture: bytes, language: str, mode: str, *settings: str) -> bytes:
    if not (program := shutil.which("tesseract")):
        raise Failed("ocr-unavailable", "--ocr needs the tesseract program. Install it and put it on PATH.")
    options = (word for setting in settings for word in ("-c", setting))
    done = subprocess.run(
        [program, "stdin", "stdout", "-l", language, "--psm", mode, *options],
        input=picture,
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    errors = done.stderr.decode(errors="replace")
    if absent := sorted(set(re.findall(r"Failed loading language '(.*)'", errors)) - {"osd"}):
        advice = "Install it or change --ocr-language."
        raise Failed("ocr-unavailable", f"Tesseract has no data for the language {absent[0]!r}. {advice}")
    if done.returncode or not re.search(rb"ocr_page'|/Type /Page\s", done.stdout):
        cause = errors.strip().partition("\n")[0] or f"exit status {done.returncode}"
        raise Failed("corrupt", f"Tesseract could not read the image ({cause}). Get a new copy.")
    return done.stdout


def _properties(span: Element) -> dict[str, list[float]]:
    """From hOCR's "bbox 0 0 9 9; x_wconf 96"."""
    entries = map(str.split, span.get("title", "").split(";"))
    return {name: list(map(float, values)) for name, *values in entries}


def _line(span: Element) -> OcrLine:
    own = _properties(span)
    box, (slope, offset) = Rect(*own["bbox"]), own.get("baseline", (0, 0))
    words = [
        OcrWord(text, Rect(*(found := _properties(word))["bbox"]), found["x_wconf"][0])
        for word in span
        if (text := "".join(word.itertext()).strip())
    ]
    degrees = int(own.get("textangle", (0,))[0])
    return OcrLine(words, box.bottom + offset - slope * box.left, slope, own["x_size"][0], degrees)
