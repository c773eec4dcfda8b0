"""Office, OpenDocument and EPUB files as packages: their properties, and damage that parsers pass over."""

import io
import posixpath
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from defusedxml.ElementTree import fromstring

from loadstone._errors import Failed
from loadstone._model import Metadata
from loadstone._parsers.detect import COMPOUND, ZIP, encrypted
from loadstone._parsers.file import File
from loadstone._parsers.office.code_pages import codec_of
from loadstone._text.dates import iso_date

# What reading a damaged part of a package raises.
DAMAGE = (BadZipFile, zlib.error, EOFError)

_PICTURE = re.compile(r"(?!docProps/|Thumbnails/).*\.(?:png|jpe?g|tiff?|gif|bmp|emf|wmf)", re.IGNORECASE)
_HOLDS_TEXT = re.compile(
    r"word/(?:document|footnotes|endnotes|comments|header|footer)\d*\.xml"
    r"|ppt/(?:slides|notesSlides)/[^/]+\.xml|content\.xml|.+\.x?html?"
)
_INDEX = re.compile(r"\[Content_Types\]\.xml|.+\.opf")
_LISTED = re.compile(rb'<(?:Override|item)\s[^<>]*?\b(?:PartName|href)="([^":]++)"')
_LAST_TAG = re.compile(
    rb"</(?:\w+:)?(?:document|document-content|\w*notes|comments|hdr|ftr|sld|html)\s*>"
    rb"|<\w+:(?:\w+notes|comments|hdr|ftr)\b[^<>]*/>"
)
# Enough for an empty part, whose only tag lists dozens of namespaces.
_TAIL_SIZE = 8000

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


def open_package(data: bytes) -> ZipFile | None:
    return ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None


def spelled(package: ZipFile, name: str) -> str:
    """A part's name as the package has it, in whichever case; or "" if it has no such part."""
    return next((each for each in package.namelist() if each.lower() == name), "")


def read_xml(package: ZipFile, name: str) -> Element:
    return fromstring(package.read(name))


def read_parts(data: bytes, names: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    """The sound parts whose names match. `report_unread` names the others."""
    if package := open_package(data):
        for name in filter(names.fullmatch, package.namelist()):
            with suppress(*DAMAGE):
                yield name, package.read(name)


def related(package: ZipFile, part: str) -> dict[str, str]:
    """The parts that one refers to, by the ids that it knows them by. Names match in any case."""
    names = {name.lower(): name for name in package.namelist()}
    folder, name = posixpath.split(part)
    index = names.get(f"{folder}/_rels/{name}.rels".lower())
    targets = {
        link.get("Id", ""): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
        for link in (read_xml(package, index) if index else ())
    }
    return {key: names[target.lower()] for key, target in targets.items() if target.lower() in names}


def refuse_locked(data: bytes) -> None:
    """Fail on an OpenDocument file with a password, or an EPUB with copy protection."""
    if not (package := open_package(data)):
        return
    names = package.namelist()
    if "META-INF/manifest.xml" in names and b":encryption-data" in package.read("META-INF/manifest.xml"):
        raise encrypted()
    # Many books that anyone can read encrypt their fonts.
    if "META-INF/encryption.xml" in names and re.search(
        rb"""\.(?:x?html?|xml)["']""", package.read("META-INF/encryption.xml")
    ):
        raise Failed("encrypted", "The book is copy-protected. Get a copy without DRM.")


def report_unread(file: File, data: bytes, *, has_text: bool, known: Iterable[str] = ()) -> None:
    """Warn of parts that were lost. A file that gave no text is not empty if it has those, or pictures."""
    if not (package := open_package(data)):
        return
    if lost := ", ".join(sorted({*known, *_damaged(package), *_absent(package)})[:5]):
        message = f"Text may be missing, as parts of the file are damaged or gone: {lost}. Get a whole copy."
        if not has_text:
            raise Failed("corrupt", message)
        file.warn(message)
    if not has_text and any(map(_PICTURE.fullmatch, package.namelist())):
        raise Failed(
            "no-text-layer", "The file holds only pictures. Save it as PDF and load that with --ocr."
        )


def _damaged(package: ZipFile) -> Iterator[str]:
    """The parts that fail their checksum or break off."""
    for name in filter(_HOLDS_TEXT.fullmatch, package.namelist()):
        try:
            tail = package.read(name)[-_TAIL_SIZE:].replace(b"\0", b"")
        except DAMAGE:
            tail = b""
        if not _LAST_TAG.search(tail):
            yield name


def _absent(package: ZipFile) -> Iterator[str]:
    names = {name.lower() for name in package.namelist()}
    for index in filter(_INDEX.fullmatch, package.namelist()):
        for target in _LISTED.findall(package.read(index)):
            path = posixpath.join(posixpath.dirname(index), unquote(target))
            name = posixpath.normpath(path).lstrip("/")
            if _HOLDS_TEXT.fullmatch(name) and name.lower() not in names:
                yield name


def properties(file: File, data: bytes) -> Metadata:
    """The title, authors and creation date that a document states."""
    try:
        package = open_package(data)
        found = _of_package(package) if package else _of_compound(data) if data.startswith(COMPOUND) else {}
    except Exception:  # noqa: BLE001 - the text is sound, and the ledger says what is not
        file.warn("The file's properties are damaged, so its title and date are unknown.")
        return {}
    return stated(found)


def stated(found: dict[str, str]) -> Metadata:
    """Of a document's properties, those that say something."""
    found["date"] = iso_date(found.get("date"))
    return {field: value for field, value in found.items() if value and value.lower() not in _PLACEHOLDERS}


def _of_package(package: ZipFile) -> dict[str, str]:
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
    import olefile  # type: ignore[import-untyped]

    with olefile.OleFileIO(io.BytesIO(data)) as compound:
        summary = compound.openstream(_SUMMARY).read() if compound.exists(_SUMMARY) else b""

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
