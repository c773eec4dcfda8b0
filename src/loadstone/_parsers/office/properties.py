"""The title, authors and date that an Office, OpenDocument or EPUB file states."""

import io
from datetime import datetime, timedelta
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring

from loadstone._model import Metadata
from loadstone._parsers.compound import compound_in
from loadstone._parsers.detect import ZIP
from loadstone._parsers.file import File
from loadstone._parsers.office.code_pages import codec_of
from loadstone._text.dates import iso_date

# For each field, the elements that may hold it, best first.
_ELEMENTS = {
    "title": ("title",),
    "authors": ("initial-creator", "creator"),
    "date": ("created", "creation-date", "date"),
    "description": ("description",),
    "language": ("language",),
}
_SUMMARY, _WIDE_TEXT = "\x05SummaryInformation", 31
# What templates call a document whose author gave it no title.
_PLACEHOLDERS = ("powerpoint presentation", "word document", "untitled", "slide 1", "unknown")


def properties(file: File, data: bytes) -> Metadata:
    """The title, authors and creation date that a document states."""
    try:
        found = _of_package(data) if data.startswith(ZIP) else _of_compound(data)
    except Exception:  # noqa: BLE001 - the text is sound, and the ledger says what is not
        file.warn("The file's properties are damaged, so its title and date are unknown.")
        return {}
    return stated(found)


def stated(found: dict[str, str]) -> Metadata:
    """Of a document's properties, those that say something."""
    found["date"] = iso_date(found.get("date"))
    return {field: value for field, value in found.items() if value and value.lower() not in _PLACEHOLDERS}


def _of_package(data: bytes) -> dict[str, str]:
    package = ZipFile(io.BytesIO(data))
    names = [
        name
        for name in package.namelist()
        if name in ("docProps/core.xml", "meta.xml") or name.endswith(".opf")
    ]
    if not names:
        return {}
    root = fromstring(package.read(names[0]))
    found = {}
    for field, tags in _ELEMENTS.items():
        for tag in reversed(tags):
            texts = [(node.text or "").strip() for node in root.iterfind(f".//{{*}}{tag}")]
            if values := list(filter(None, texts)):
                found[field] = ", ".join(values) if field == "authors" else values[0]
    return found


def _of_compound(data: bytes) -> dict[str, str]:
    summary = compound.read(_SUMMARY) if (compound := compound_in(data)) else b""

    # By MS-OLEPS. olefile's own reading would spend minutes on a value whose damaged type says "list".
    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(summary[at : at + size], "little")

    start = number(44)
    entries = range(start + 8, min(start + 8 + 8 * number(start + 4), len(summary)), 8)
    places = {number(at): start + number(at + 4) for at in entries}
    code_page, title, author, created = (places.get(key, len(summary)) for key in (1, 2, 4, 12))

    def text(at: int) -> str:
        is_wide = number(at) == _WIDE_TEXT
        codec = "utf-16-le" if is_wide else codec_of(number(code_page + 4, 2)) or "cp1252"
        stored = summary[at + 8 : at + 8 + number(at + 4) * (1 + is_wide)]
        return stored.decode(codec, "replace").partition("\0")[0].strip()

    moment = datetime(1601, 1, 1) + timedelta(microseconds=number(created + 4, 8) // 10)
    return {"title": text(title), "authors": text(author), "date": str(moment) if moment.year > 1601 else ""}
