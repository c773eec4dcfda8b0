"""PDF files: a part for each page that has text."""

from __future__ import annotations

from collections.abc import Iterator

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.file import File


def parse(file: File) -> Iterator[Part]:
    from loadstone._parsers.pdf.document import Pdf

    with Pdf(file.read(), file.options.password) as pdf:
        about = pdf.metadata()
        texts = {number: pdf.text(number) for number in pdf.numbers}
        if not any(texts.values()):
            raise Failed("no-text-layer", "no page has a text layer; use --ocr to read the pages as images")
        for number, text in texts.items():
            if text:
                yield Part(text, {**about, "page": number, "page_label": pdf.label(number)})
