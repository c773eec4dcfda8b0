"""What lies on top of a page: links, comments, form fields and attached files."""

import ctypes
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf import fields
from loadstone._parsers.pdf.characters import string
from loadstone._parsers.pdf.model import LinkArea, Note, Page, Rect
from loadstone._parsers.pdf.objects import View

_ON_WORDS = (raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TAG = re.compile(r"<(/?(?:p|br|div)\b)?[^<>]*>")


def attached(attachment: Any) -> Iterator[tuple[str, bytes]]:
    """Its name and bytes, unless it names a file and holds none."""
    with suppress(pdfium.PdfiumError):
        yield string(raw.FPDFAttachment_GetName, attachment), bytes(attachment.get_data())


def read(source: Any, page: Page, view: View) -> list[fields.Field]:
    """Fill in the page's links, comments and files, and give its fields, which its text will name."""
    document, found = source.pdf, []
    for index in range(raw.FPDFPage_GetAnnotCount(source)):
        annotation = raw.FPDFPage_GetAnnot(source, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        is_hidden = bool(raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN)
        if kind == raw.FPDF_ANNOT_WIDGET:
            found.append(
                fields.read(document.formenv, annotation, _boxes(annotation, view)[0], is_hidden=is_hidden)
            )
        elif kind == raw.FPDF_ANNOT_LINK:
            if address := _address(document, annotation):
                page.links += (LinkArea(address, box) for box in _boxes(annotation, view))
        elif kind != raw.FPDF_ANNOT_POPUP:  # which only shows another's comment
            note = _note(annotation, kind, view)
            if note.text:
                page.notes.append(note._replace(is_hidden=is_hidden))
        if kind == raw.FPDF_ANNOT_FILEATTACHMENT and (file := raw.FPDFAnnot_GetFileAttachment(annotation)):
            page.attachments += attached(pdfium.PdfAttachment(file, document))
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _address(document: Any, annotation: Any) -> str:
    """Where a link leads, unless that is within the file."""
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    kind = raw.FPDFAction_GetType(action)
    if kind == raw.PDFACTION_URI:
        getter, arguments = raw.FPDFAction_GetURIPath, [document, action]
    elif kind in (raw.PDFACTION_REMOTEGOTO, raw.PDFACTION_LAUNCH):
        getter, arguments = raw.FPDFAction_GetFilePath, [action]
    else:
        return ""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0) + 1)
    getter(*arguments, buffer, len(buffer))
    encoding = "utf-16" if buffer.raw.startswith(b"\xfe\xff") else "utf-8"
    return buffer.raw.decode(encoding, "ignore").strip("\0 \r\n")


def _boxes(annotation: Any, view: View) -> tuple[Rect, ...]:
    """One for each line that it covers, if it says."""
    boxes, quad, whole = [], raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append(view.from_file.rect(min(xs), min(ys), max(xs), max(ys)))
    raw.FPDFAnnot_GetRect(annotation, whole)
    return tuple(boxes) or (view.from_file.rect(whole.left, whole.bottom, whole.right, whole.top),)


def _entry(annotation: Any, key: bytes) -> str:
    return string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _note(annotation: Any, kind: int, view: View) -> Note:
    text = _entry(annotation, b"Contents") or _without_tags(_entry(annotation, b"RC"))
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return Note(text)
    label = f"Comment by {_entry(annotation, b'T') or 'a reviewer'}"
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        return Note(text or "Struck out", label, _boxes(annotation, view))
    return Note(text, label, _boxes(annotation, view) if kind in _ON_WORDS else ())


def _without_tags(rich_text: str) -> str:
    return " ".join(html.unescape(_TAG.sub(lambda tag: " " if tag[1] else "", rich_text)).split())
