"""Files as the drop-in loaders' originals give them: plain text, with nothing rearranged."""

from collections.abc import Iterator

from loadstone._content import Content
from loadstone._errors import Failed, Skipped
from loadstone._model import Part
from loadstone._parsers.detect import is_binary
from loadstone._parsers.file import File
from loadstone._parsers.office.parts import DAMAGE
from loadstone._parsers.pdf.model import PdfFacts
from loadstone._parsers.run import check_unpacked, parse_file

__all__ = ["PdfFacts", "docx_text", "is_text", "read_pdf", "text_lines"]

_HEAD_SIZE = 4096


def is_text(data: bytes) -> bool:
    return not (is_binary(data[:_HEAD_SIZE]) or data.startswith(b"%PDF-"))


def text_lines(file: File) -> Iterator[str]:
    """The lines of a file whose encoding is not known."""
    from loadstone._parsers.plain import read_lines  # the detector is slow to import

    with file.open() as stream:
        if not is_text(stream.read(_HEAD_SIZE)):
            raise Failed("unsupported-type", "It is not text in any encoding. Use a loader for its format.")
    return read_lines(file)


def docx_text(file: File) -> str:
    """With its page headers and footers."""
    from loadstone._parsers.office.word.docx.plain import plain_docx

    try:
        check_unpacked(file)
        return plain_docx(file)
    except DAMAGE as error:
        raise Failed("corrupt", f"It is not a whole DOCX file ({error}). Save it again as DOCX.") from error


def read_pdf(
    file: File, arrangement: str = "plain", tables: str | None = None, pictures: str | None = None
) -> Content:
    """A reader, whose value is `PdfFacts`. Each part has a `page` and a `role`: text, picture or table.

    `arrangement` is "plain", "sorted" or "layout"; `tables` is "csv", "markdown" or "html"; `pictures` is
    "ocr", or "png" in base64.
    """
    from loadstone._parsers.pdf import plain  # PDFium is slow to import

    def parts() -> Iterator[Part]:
        try:
            yield from parse_file(file, lambda file: plain.parse(file, facts, arrangement, tables, pictures))
        except Skipped:
            if not facts.labels:  # else its pages are blank, and still pages
                raise

    facts = PdfFacts()
    return Content(parts(), value=facts)
