"""A PDF as PDFium reads it: its pages, bookmarks, attached files and metadata."""

import ctypes
import io
import logging
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._errors import Failed
from loadstone._model import Metadata
from loadstone._parsers.pdf import annotations, fields, images, layers, lines
from loadstone._parsers.pdf.characters import string
from loadstone._parsers.pdf.damage import is_damaged, may_be_damaged
from loadstone._parsers.pdf.model import Bookmark, Line, Page, Rect, Style
from loadstone._parsers.pdf.objects import Objects, View
from loadstone._parsers.pdf.raster import Raster
from loadstone._parsers.pdf.saved import SavedPdf
from loadstone._text.dates import iso_date

_TAGS_WITHOUT_HEADINGS = {"P", "L", "Table", "TOC", "Figure", "Span", "Link"}

# With no handler, its complaints about odd bookmarks would go to standard error.
logging.getLogger("pypdfium2").addHandler(logging.NullHandler())


class Pdf:
    def __init__(self, data: bytes, passwords: tuple[str, ...]) -> None:
        self.data = data
        self._document = _open(data, passwords)
        self._form_type = self._document.get_formtype()
        self._views: dict[int, View] = {}
        self._is_locked = raw.FPDF_GetSecurityHandlerRevision(self._document) >= 0
        self._hidden_layers: set[bytes] = set()
        self._tagged = self._document.is_tagged()
        if self._form_type in (raw.FORMTYPE_ACRO_FORM, raw.FORMTYPE_XFA_FOREGROUND):
            self._document.init_forms()

    def close(self) -> None:
        self._document.close()

    @property
    def is_dynamic_form(self) -> bool:
        return bool(self._form_type == raw.FORMTYPE_XFA_FULL)

    def metadata(self) -> Metadata:
        title, authors, created = (
            string(raw.FPDF_GetMetaText, self._document, name)
            for name in (b"Title", b"Author", b"CreationDate")
        )
        found: Metadata = {
            "total_pages": len(self._document),
            "title": title,
            "authors": authors,
            "date": iso_date(created),
        }
        return {"type": "pdf", **{name: value for name, value in found.items() if value}}

    def leave_out_hidden_layers(self) -> None:
        if self._is_locked or layers.may_have_hidden(self.data):
            with suppress(pdfium.PdfiumError):
                self._hidden_layers = layers.hidden_names(self._saved)

    def pages(self) -> list[Page]:
        pages = [self._page(index) for index in range(len(self._document))]
        for item in self._document.get_toc():
            target = item.get_dest() or self._target_of_action(item)
            index = target.get_index() if target else None
            if index is not None and index < len(pages):
                title = string(raw.FPDFBookmark_GetTitle, item)
                pages[index].bookmarks.append(Bookmark(title, item.level + 1, _top(target, pages[index])))
        return pages

    def attachments(self) -> Iterator[tuple[str, bytes]]:
        for index in range(self._document.count_attachments()):
            with suppress(pdfium.PdfiumError):
                yield from annotations.attached(self._document.get_attachment(index))

    def destroyed(self, numbers: list[int]) -> list[int]:
        """Those of some pages without text that are not truly blank."""
        checked = self._damaged(numbers)
        return numbers if checked is None else checked

    def broken_off(self, numbers: list[int]) -> list[int]:
        """Those of some pages with text that have lost more of it."""
        return (self._damaged(numbers) or []) if self._is_locked or may_be_damaged(self.data) else []

    def _damaged(self, numbers: list[int]) -> list[int] | None:
        """None if the file cannot be saved, or its tree of pages is damaged."""
        with suppress(pdfium.PdfiumError):
            if len(pages := self._saved.pages) == len(self._document):
                return [number for number in numbers if is_damaged(self._saved, pages[number - 1])]
        return None

    @cached_property
    def _saved(self) -> SavedPdf:
        return SavedPdf(self._copy())

    def _copy(self) -> bytes:
        """The file as PDFium saves it, unpacked and unlocked."""
        with io.BytesIO() as buffer:
            self._document.save(buffer, flags=raw.FPDF_NO_INCREMENTAL | raw.FPDF_REMOVE_SECURITY)
            return buffer.getvalue()

    def picture(self, number: int) -> Raster:
        with closing(self._document[number - 1]) as source:
            return images.whole_page(source)

    def cut_out(self, number: int, box: Rect) -> bytes:
        with closing(self._document[number - 1]) as source:
            return images.cut_out(source, self._views[number], box)

    def _page(self, index: int) -> Page:
        page = Page(index + 1, string(raw.FPDF_GetPageLabel, self._document, index) or str(index + 1))
        try:
            with closing(self._document[index]) as source:
                if words := self._hidden_layers and layers.hide(source, self._hidden_layers):
                    page.outside.append(Line(words, 0, 0, 0, Style(0)))
                objects = Objects(source, has_inactive=bool(self._hidden_layers))
                readings = lines.read(source, objects, _tagged_headings(source) if self._tagged else {})
                view = self._views[page.number] = readings[0].view
                form = annotations.read(source, page, view)
                lines.fill(page, readings, objects)
                page.notes[:0] = fields.notes(form, page.lines)
                images.read(objects, page, view)
        except pdfium.PdfiumError:
            page.damaged = True
        return page

    def _target_of_action(self, item: Any) -> Any:
        action = raw.FPDFBookmark_GetAction(item)
        target = action and raw.FPDFAction_GetDest(self._document, action)
        return pdfium.PdfDest(target, self._document) if target else None


def _open(data: bytes, passwords: tuple[str, ...]) -> Any:
    for password in (None, *passwords):
        try:
            return pdfium.PdfDocument(data, password)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_SECURITY:
                raise Failed(
                    "encrypted", "The PDF is locked by a certificate or DRM. Get an open copy."
                ) from None
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                raise Failed(
                    "corrupt", "The PDF is damaged, cut short or has no pages. Get a new copy."
                ) from None
    cause = "No given password opens the PDF" if passwords else "The PDF is locked"
    raise Failed("encrypted", f"{cause}. Give its password with --password.")


def _top(target: Any, page: Page) -> float | None:
    mode, place = target.get_view()
    if mode == raw.PDFDEST_VIEW_XYZ and len(place) > 1 and place[1]:
        return float(page.height - place[1])
    return page.height - place[0] if mode == raw.PDFDEST_VIEW_FITH and place else None


def _tagged_headings(source: Any) -> dict[int, int]:
    """The heading level of each piece of marked content that the structure tree puts in a heading."""
    tree = raw.FPDF_StructTree_GetForPage(source)
    roots = range(raw.FPDF_StructTree_CountChildren(tree))
    pending = [(raw.FPDF_StructTree_GetChildAtIndex(tree, index), 0) for index in roots]
    levels, seen = {}, set()
    while pending:
        element, level = pending.pop()
        if element and (address := ctypes.addressof(element.contents)) not in seen:
            seen.add(address)
            tag = string(raw.FPDF_StructElement_GetType, element)
            level = int(tag[1]) if re.fullmatch("H[1-6]", tag) else level
            if level or tag not in _TAGS_WITHOUT_HEADINGS:
                for index in range(raw.FPDF_StructElement_CountChildren(element)):
                    levels[raw.FPDF_StructElement_GetChildMarkedContentID(element, index)] = level
                    pending.append((raw.FPDF_StructElement_GetChildAtIndex(element, index), level))
    raw.FPDF_StructTree_Close(tree)
    return {mark: level for mark, level in levels.items() if level and mark >= 0}
