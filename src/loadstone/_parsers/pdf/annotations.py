"""What lies on top of a page: links, comments, form fields and attached files."""

import ctypes
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from loadstone._parsers.pdf.characters import string
from loadstone._parsers.pdf.model import LinkArea, Note, Page, Rect
from loadstone._parsers.pdf.objects import View

_ON_WORDS = (raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY)
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD_FIELD = 1 << 13
_TAG = re.compile(r"<(/?(?:p|br|div)\b)?[^<>]*>")


def attached(attachment: Any) -> Iterator[tuple[str, bytes]]:
    """Its name and bytes, unless it names a file and holds none."""
    with suppress(pdfium.PdfiumError):
        yield string(raw.FPDFAttachment_GetName, attachment), bytes(attachment.get_data())


def read(source: Any, page: Page, view: View) -> None:
    document = source.pdf
    for index in range(raw.FPDFPage_GetAnnotCount(source)):
        annotation = raw.FPDFPage_GetAnnot(source, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_LINK:
            if address := _address(document, annotation):
                page.links += (LinkArea(address, box) for box in _boxes(annotation, view))
        elif kind != raw.FPDF_ANNOT_POPUP:  # which only shows another's comment
            note = _note(document, annotation, kind, view)
            if note.text:
                page.notes.append(note._replace(is_hidden=bool(raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN)))
        if kind == raw.FPDF_ANNOT_FILEATTACHMENT and (file := raw.FPDFAnnot_GetFileAttachment(annotation)):
            page.attachments += attached(pdfium.PdfAttachment(file, document))
        raw.FPDFPage_CloseAnnot(annotation)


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


def _note(document: Any, annotation: Any, kind: int, view: View) -> Note:
    if kind == raw.FPDF_ANNOT_WIDGET:
        return Note(_field(document.formenv, annotation))
    text = _entry(annotation, b"Contents") or _without_tags(_entry(annotation, b"RC"))
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return Note(text)
    label = f"Comment by {_entry(annotation, b'T') or 'a reviewer'}"
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        return Note(text or "Struck out", label, _boxes(annotation, view))
    return Note(text, label, _boxes(annotation, view) if kind in _ON_WORDS else ())


def _without_tags(rich_text: str) -> str:
    return " ".join(html.unescape(_TAG.sub(lambda tag: " " if tag[1] else "", rich_text)).split())


def _field(form: Any, widget: Any) -> str:
    """As in "Surname: Okafor" or "☒ Smoker"; nothing if it is not filled in."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:  # merging files often loses the form and leaves its fields
        name, value = _entry(widget, b"TU") or _entry(widget, b"T"), _entry(widget, b"V")
        if state := _entry(widget, b"AS"):
            return name and _tick(name, state != "Off")
        return f"{name}: {value}" if name and value else value
    name = string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        is_ticked = bool(raw.FPDFAnnot_IsChecked(form, widget))
        if kind == raw.FPDF_FORMFIELD_CHECKBOX and raw.FPDFAnnot_GetFormControlCount(form, widget) == 1:
            return _tick(name, is_ticked)
        value = string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget) if is_ticked else ""
    elif (
        kind == raw.FPDF_FORMFIELD_TEXTFIELD
        and raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FIELD
    ):
        value = ""
    else:
        value = _choices(form, widget) or string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    return value and f"{name}: {value}"


def _tick(name: str, is_ticked: bool) -> str:
    return f"{'☒' if is_ticked else '☐'} {name}"


def _choices(form: Any, widget: Any) -> str:
    """As the list shows them. The field's value is only the code of the first."""
    options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
    chosen = (index for index in options if raw.FPDFAnnot_IsOptionSelected(form, widget, index))
    return ", ".join(string(raw.FPDFAnnot_GetOptionLabel, form, widget, index) for index in chosen)
