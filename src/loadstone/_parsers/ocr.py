"""Text from image files and scanned pages, by the Tesseract program."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from loadstone._errors import Failed, Skipped
from loadstone._model import Metadata, Part
from loadstone._parsers.file import File
from loadstone._text.markdown import escape
from loadstone._text.wrapping import LineJoiner

# Tesseract takes any other input for a list of paths and URLs to read.
_PICTURE = re.compile(
    rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a"
    rb"|BM.{4}\0{4}|RIFF.{4}WEBP|\0\0\0\x0cjP  |P[1-6]\s",
    re.DOTALL,
)
_SMALLEST_PICTURE = 12  # bytes that Tesseract needs to tell the format
# Out of 100. Clean print gets over 90, and print read upside down about 40.
_SURE = 65


class OcrResult(NamedTuple):
    """One picture's text, as Markdown."""

    text: str
    confidence: float

    @property
    def doubtful(self) -> bool:
        return self.confidence < _SURE

    def warning(self, place: str) -> str | None:
        if not self.text:
            return f"OCR found no text on {place}."
        return f"OCR is unsure of {place}. Check the scan and --ocr-language." if self.doubtful else None


class _Word(NamedTuple):
    frame: str
    paragraph: tuple[str, str]
    line: str
    confidence: float
    text: str


def parse(file: File) -> Iterator[Part]:
    if not file.options.ocr:
        raise Skipped("not-a-document", "This is an image. --ocr would read the text in it.")
    results = read(file.read(), file.options.ocr_language)
    if not any(result.text for result in results):
        raise Skipped("empty", "OCR found no text in the image.")
    for number, result in enumerate(results, 1):
        place: Metadata = {"page": number, "total_pages": len(results)} if len(results) > 1 else {}
        if warning := result.warning(f"page {number}" if place else "the image"):
            file.warn(f"{file.name}: {warning}")
        if result.text:
            yield Part(result.text, {"type": "image"} | place)


def read(picture: bytes, language: str) -> list[OcrResult]:
    """A result for each frame of an image file."""
    if len(picture) < _SMALLEST_PICTURE or not _PICTURE.match(picture):
        raise Failed(
            "unsupported-type", "OCR reads PNG, JPEG, TIFF, GIF, BMP, WebP, JPEG 2000 and PNM images."
        )
    words = _words(_tesseract(picture, language))
    return [_result([word for word in frame if word.text]) for _, frame in groupby(words, lambda w: w.frame)]


def read_any_way_up(render: Callable[[int], bytes], language: str) -> OcrResult:
    """Read what `render` draws when turned by some degrees. Tesseract can right only a page full of text."""
    best = OcrResult("", -1)
    for degrees in (0, 180, 90, 270):
        best = max(best, *read(render(degrees), language), key=lambda result: result.confidence)
        if not (best.text and best.doubtful):
            break
    return best


def _tesseract(picture: bytes, language: str) -> str:
    if not (program := shutil.which("tesseract")):
        raise Failed("ocr-unavailable", "--ocr needs the tesseract program. Install it and put it on PATH.")
    done = subprocess.run(
        [program, "stdin", "stdout", "-l", language, "--psm", "1", "-c", "tessedit_create_tsv=1"],
        input=picture,
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    errors = done.stderr.decode(errors="replace")
    if absent := sorted(set(re.findall(r"Failed loading language '(.*)'", errors)) - {"osd"}):
        advice = "Install it or change --ocr-language."
        raise Failed("ocr-unavailable", f"Tesseract has no data for the language {absent[0]!r}. {advice}")
    # Not even a row for the frame itself follows the header when the image cannot be decoded.
    if done.returncode or done.stdout.count(b"\n") < 2:
        cause = errors.strip().partition("\n")[0] or f"exit status {done.returncode}"
        raise Failed("corrupt", f"Tesseract could not read the image ({cause}). Get a new copy.")
    return done.stdout.decode(errors="replace")


def _words(table: str) -> Iterator[_Word]:
    """Every row of Tesseract's table. Those for frames, blocks and lines have no text."""
    for row in table.rstrip("\n").split("\n")[1:]:
        _, frame, block, paragraph, line, *_, confidence, text = row.split("\t")
        yield _Word(frame, (block, paragraph), line, float(confidence), text.strip())


def _result(words: list[_Word]) -> OcrResult:
    paragraphs = [
        [" ".join(word.text for word in line) for _, line in groupby(paragraph, lambda word: word.line)]
        for _, paragraph in groupby(words, lambda word: word.paragraph)
    ]
    joiner = LineJoiner("\n".join(line for lines in paragraphs for line in lines))
    text = "\n\n".join(escape(joiner.unwrap(lines)) for lines in paragraphs)
    letters = sum(len(word.text) for word in words)
    return OcrResult(text, sum(word.confidence * len(word.text) for word in words) / max(letters, 1))
