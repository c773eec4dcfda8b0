"""Files as the drop-in loaders' originals give them: plain text, with nothing rearranged."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from loadstone._content import Content
from loadstone._errors import Failed, Skipped
from loadstone._model import Part
from loadstone._parsers.detect import is_binary
from loadstone._parsers.file import File
from loadstone._parsers.office.hidden import docx
from loadstone._parsers.office.package import read_xml, refuse_locked
from loadstone._parsers.pdf.model import PdfFacts
from loadstone._parsers.run import check_unpacked, parse_file

__all__ = ["PdfFacts", "docx_text", "is_text", "read_pdf", "text_lines"]

_HEAD_SIZE = 4096
_WORD = (
    "{http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "{http://purl.oclc.org/ooxml/wordprocessingml/main",
)
_BREAKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": "\t"}
_DOCX_PARTS = (r"word/header\d*\.xml", r"word/document\d*\.xml", r"word/footer\d*\.xml")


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
    try:
        refuse_locked(data := file.read())
        check_unpacked(file)
        text = whole = _text_in(data)
        if not file.options.hidden_text and (shown := docx.without_hidden(file, data)) != data:
            text = _text_in(shown)
    except (zipfile.BadZipFile, zlib.error, ParseError, ValueError) as error:
        raise Failed("corrupt", f"It is not a whole DOCX file ({error}). Save it again as DOCX.") from error
    if text.split() != whole.split():
        file.warn("Left out as hidden: some text. Pass hidden_text=True to load it.")
    return text


def _text_in(docx_data: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(docx_data)) as package:
        names = package.namelist()
        headers, body, footers = ([n for n in names if re.fullmatch(part, n)] for part in _DOCX_PARTS)
        if not body:
            raise ValueError("it has no word/document.xml")
        nodes = (node for name in headers + body + footers for node in read_xml(package, name).iter())
        return "".join(map(_piece, nodes)).strip()


def _piece(node: Element) -> str:
    namespace, _, name = node.tag.partition("}")
    if namespace not in _WORD:
        return ""
    return node.text or "" if name == "t" else _BREAKS.get(name, "")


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
