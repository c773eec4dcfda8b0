"""The title, authors and creation date that an office document states."""

from __future__ import annotations

import io
import zipfile

import olefile  # type: ignore[import-untyped]

from loadstone._model import Metadata
from loadstone._parsers.detect import COMPOUND
from loadstone._parsers.file import File
from loadstone._parsers.office.package import open_package, read_xml
from loadstone._text.dates import iso_date

# For each field, the elements that may hold it, best first.
_ELEMENTS = {
    "title": ("title",),
    "authors": ("initial-creator", "creator"),
    "date": ("created", "creation-date", "date"),
    "description": ("description",),
    "language": ("language",),
}
# What templates call a document whose author gave it no title.
_PLACEHOLDERS = ("powerpoint presentation", "word document", "untitled", "slide 1", "unknown")


def properties(file: File, data: bytes) -> Metadata:
    try:
        package = open_package(data)
        found = _of_package(package) if package else _of_compound(data) if data.startswith(COMPOUND) else {}
    except Exception:  # noqa: BLE001 - the text is sound, and the ledger says what is not
        file.warn("The file's properties are damaged, so its title and date are unknown.")
        return {}
    found["date"] = iso_date(found.get("date"))
    return {field: value for field, value in found.items() if value and value.lower() not in _PLACEHOLDERS}


def _of_package(package: zipfile.ZipFile) -> dict[str, str]:
    names = [
        name
        for name in package.namelist()
        if name in ("docProps/core.xml", "meta.xml") or name.endswith(".opf")
    ]
    if not names:
        return {}
    root = read_xml(package, names[0])
    found = {}
    for field, tags in _ELEMENTS.items():
        for tag in reversed(tags):
            texts = [(node.text or "").strip() for node in root.iterfind(f".//{{*}}{tag}")]
            if values := list(filter(None, texts)):
                found[field] = ", ".join(values) if field == "authors" else values[0]
    return found


def _of_compound(data: bytes) -> dict[str, str]:
    with olefile.OleFileIO(io.BytesIO(data)) as compound:
        summary = compound.get_metadata()
    encoding = f"cp{(summary.codepage or 1252) % 2**16}".replace("cp10000", "mac-roman")

    def text(value: bytes | str | None) -> str:
        return (value.decode(encoding, "replace") if isinstance(value, bytes) else value or "").strip()

    return {"title": text(summary.title), "authors": text(summary.author), "date": str(summary.create_time)}
