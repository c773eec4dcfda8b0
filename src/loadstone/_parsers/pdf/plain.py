"""A PDF as plain text, page by page, with nothing left out or rearranged. The drop-in loaders read it so."""

from __future__ import annotations

import csv
import html
import io
import re
import statistics
import struct
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._model import Part
from loadstone._parsers import ocr
from loadstone._parsers.file import File
from loadstone._parsers.pdf import layout
from loadstone._parsers.pdf.characters import HYPHEN, Characters, clean, string
from loadstone._parsers.pdf.document import Pdf
from loadstone._parsers.pdf.model import STRUCK, PdfFacts, Table
from loadstone._parsers.pdf.objects import Objects
from loadstone._text.markdown import pipe_table

# A page with less text may be a scan that bears only a stamp or a number.
_STAMP = 200
_WIDEST = 400
_ENTRY = re.compile(rb"/([^\s/<>()\[\]]+)\s*(\((?:\\.|[^\\)])*\)|<\w*>|\d+ \d+ R|/?[^\s/<>()\[\]]+)", re.S)


def parse(
    file: File, facts: PdfFacts, arrangement: str, tables: str | None, pictures: str | None
) -> Iterator[Part]:
    with closing(PlainPdf(file.read(), file.options.password)) as pdf:
        facts.info, facts.version = dict(pdf.info()), pdf.version()
        for index, found in enumerate(pdf.tables() if tables else [[]] * len(pdf)):
            text = pdf.text(index, arrangement)
            facts.labels.append(pdf.label(index))
            facts.flaws.append(pdf.flaw(index) if len(text) < _STAMP else None)
            yield Part(text, {"page": index, "role": "text"})
            for image in pdf.images(index) if pictures else []:
                is_read = pictures == "ocr"
                shown = (
                    ocr.picture_text(image, file.options.ocr_language) or ""
                    if is_read
                    else b64encode(image).decode()
                )
                yield Part(shown, {"page": index, "role": "picture"})
            yield from (Part(_TABLES[tables or ""](rows), {"page": index, "role": "table"}) for rows in found)


def _csv_table(rows: list[list[str]]) -> str:
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue()


def _markdown_table(rows: list[list[str]]) -> str:
    return pipe_table(rows, padded=False) + "\n"


def _html_table(rows: list[list[str]]) -> str:
    cells = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in rows)
    return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>"


_TABLES = {"csv": _csv_table, "markdown": _markdown_table, "html": _html_table}


class PlainPdf(Pdf):
    def __len__(self) -> int:
        return len(self._document)

    def version(self) -> str:
        return ".".join(str(self._document.get_version() or 10))

    def label(self, index: int) -> str:
        return string(raw.FPDF_GetPageLabel, self._document, index) or str(index + 1)

    def text(self, index: int, arrangement: str) -> str:
        text = ""
        with suppress(pdfium.PdfiumError), closing(self._document[index]) as source:
            objects = Objects(source)
            objects.widen_blank_text()
            characters = Characters(source.get_textpage(), objects.in_symbol_fonts())
            text = characters.plain_text if arrangement == "plain" else _by_place(characters, arrangement)
        # PDFium writes one of these for a hyphen that ends a line.
        return re.sub("[\ufffe\x02](\r\n)?", "-\n", text).replace("\r\n", "\n").replace("\0", "").strip()

    def tables(self) -> list[list[Any]]:
        """For each page, the rows of each of its tables."""
        pages = self.pages()
        layout.arrange(pages)
        tables = ([block.rows for block in page.blocks if isinstance(block, Table)] for page in pages)
        return [
            [[[cell.replace(STRUCK, "~~") for cell in row] for row in rows] for rows in own] for own in tables
        ]

    def images(self, index: int) -> list[bytes]:
        with closing(self._document[index]) as source:
            return [_png(image.get_bitmap()) for image in source.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])]

    def flaw(self, index: int) -> str | None:
        page = self._page(index)
        if page.scanned:
            return "scanned"
        is_damaged = page.damaged or (not page.lines and self.destroyed([index + 1]))
        return "damaged" if is_damaged else None

    def info(self) -> Iterator[tuple[str, str]]:
        """PDFium can't list the keys, so they are read from a copy that it saves."""
        copy = self._copy()
        if not (reference := re.search(rb"/Info (\d+) ", copy[copy.rfind(b"trailer") :])):
            return
        start = copy.rfind(b"\n%s 0 obj\r\n" % reference[1])
        for key, spelling in (
            _ENTRY.findall(copy, start, copy.find(b"\r\nendobj", start)) if start > 0 else ()
        ):
            name = re.sub(rb"#([0-9A-Fa-f]{2})", lambda escape: bytes.fromhex(escape[1].decode()), key)
            is_string = spelling.startswith((b"(", b"<")) or spelling.endswith(b" R")
            value = (
                string(raw.FPDF_GetMetaText, self._document, name)
                if is_string
                else spelling.decode("latin-1")
            )
            yield name.decode(errors="replace"), value


@dataclass
class _Piece:
    text: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def middle(self) -> float:
        return (self.bottom + self.top) / 2

    def take(self, other: _Piece) -> bool:
        """Join on what follows, if it is near enough."""
        gap = max(other.left - self.right, self.left - other.right)
        if not self.bottom <= other.middle <= self.top or gap > self.top - self.bottom:
            return False
        self.text += other.text
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        return True


def _by_place(characters: Characters, arrangement: str) -> str:
    """Top to bottom and left to right. In a layout, spaces keep each piece of text in its column."""
    if not (pieces := _pieces(characters)):
        return ""
    letter = statistics.median((piece.right - piece.left) / len(piece.text) for piece in pieces) or 1
    margin = min(piece.left for piece in pieces)
    written = []
    for row in _rows(pieces):
        line = ""
        for piece in row:
            column = min(round((piece.left - margin) / letter), _WIDEST) if arrangement == "layout" else 0
            line = (line and line + " ").ljust(column) + clean(piece.text)
        written.append(line)
    return "\n".join(written)


def _pieces(characters: Characters) -> list[_Piece]:
    """Runs of characters that lie on one line, with no gap as wide as they are high."""
    pieces: list[_Piece] = []
    for place, character in enumerate(characters.text.replace(HYPHEN, "-")):
        if character.isspace():
            for last in pieces[-1:]:
                last.text += " "
        else:
            piece = _Piece(character, *characters.box(place))
            if not (pieces and pieces[-1].take(piece)):
                pieces.append(piece)
    return pieces


def _rows(pieces: list[_Piece]) -> list[list[_Piece]]:
    rows: list[list[_Piece]] = []
    for piece in sorted(pieces, key=lambda piece: -piece.middle):
        if not rows or piece.middle < rows[-1][0].bottom:
            rows.append([])
        rows[-1].append(piece)
    return [sorted(row, key=lambda piece: piece.left) for row in rows]


def _png(bitmap: Any) -> bytes:
    """From PDFium's greys, or its blue, green and red with perhaps a fourth byte."""
    width, height, step, pixels = bitmap.width, bitmap.height, bitmap.n_channels, bytes(bitmap.buffer)
    channels = min(step, 3)
    rows = bytearray()
    for start in range(0, height * bitmap.stride, bitmap.stride):
        row = bytearray(width * channels)
        for channel in range(channels):
            row[channels - 1 - channel :: channels] = pixels[start + channel : start + width * step : step]
        rows += b"\0" + row
    header = struct.pack(">IIBB3x", width, height, 8, 0 if channels == 1 else 2)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 1), b"IEND")
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
