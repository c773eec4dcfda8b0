"""Deciding a file's format from what its name or server claims and what its bytes show."""

import codecs
import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import IO

from loadstone._errors import Failed, Problem, Skipped
from loadstone._parsers.file import File
from loadstone._parsers.registry import BY_ENDING, FORMATS
from loadstone._regex import lazy_regex

_HEAD_SIZE = 4096
_WEB_ASSETS = (".css", ".js", ".mjs", ".cjs", ".map")
# Servers send these for whole families of formats, of which the ending names the member.
_MEMBERS = {"json": ("jsonl", "notebook"), "csv": ("tsv",)}

ZIP = b"PK\x03\x04"
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
TNEF = b"\x78\x9f\x3e\x22"
# The line that opens each message of a mailbox: its sender and a time, above a header.
MBOX_LINE = rb"From [^\n]{0,200}\d:\d\d[^\n]{0,50}\n(?=>?[\w-]++:)"
_CONTROLS = bytes([*range(7), *range(14, 26), *range(28, 32)])
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)

_BZIP2, _XZ = rb"BZh\d1AY&SY", b"\xfd7zXZ"

_BINARY = {
    # First, as a tar file opens with its first member's name and bytes.
    "archive": _BZIP2 + rb"|\x1f\x8b|\xfd7zXZ|PK\x05\x06|.{257}ustar",
    "pdf": rb".{0,1024}%PDF-[12]",
    "msg": TNEF,
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM....\0\0\0\0|RIFF....WEBP",
    "other-archive": rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd",
    "media": rb"ID3|\xff[\xf2\xf3\xfb]|RIFF|OggS|fLaC|....ftyp|\x1a\x45\xdf\xa3|wOF[F2]|OTTO|\0\x01\0\0\0"
    rb"|\0\0\x01\0|\x7fELF|MZ|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|\0asm|G.{187}G.{187}G",
}
_PROLOGUE = rb"(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+)*+"
_MAIL_FIELD = rb"(?:from|to|subject|date|received|return-path|message-id|mime-version|delivered-to):"
# How each format of text opens. A "fragment" is HTML that doesn't declare itself.
_TEXT = {
    "pdf": rb"%PDF-[0-9]\.[0-9] *[\r\n%]",
    "subtitles": rb"WEBVTT(?:[ \t][^\n]*)?\r?\n",
    "rtf": rb"\{\\rtf",
    "html": _PROLOGUE + rb"<(?:!doctype\s+html|html)[\s>]",
    "media": _PROLOGUE + rb"<(?:!doctype\s+)?svg[\s>]",
    "xml": rb"<\?xml\s",
    "fragment": _PROLOGUE + rb"<(?:head|body|meta|title|script|style|table|div|h1|p)[\s>]",
    "json": rb"""(?:\[\s*+)*+\{\s*+"[^"\n]*+"\s*+:""",
    "mbox": MBOX_LINE,
    "eml": rb"(?:(?:[\w-]++:[^\n]*+\n|[ \t][^\n]*+\n)*?" + _MAIL_FIELD + rb"[^\n]*+\n){2}",
}
_TEXT_OPENING = lazy_regex(b"(?si)" + b"|".join(b"(?P<%b>%b)" % (k.encode(), p) for k, p in _TEXT.items()))
_ZIP_MEMBERS = {
    r"word/document\w*\.xml": "docx",
    r"ppt/presentation\w*\.xml": "pptx",
    r"xl/workbook\w*\.bin": "xlsb",
    r"xl/workbook\w*\.xml": "xlsx",
    r"meta-inf/container\.xml": "epub",
}
# Parts may have any names, and then only the media type of the main one tells.
_MAIN_PARTS = {
    "docx": rb"(?:wordprocessingml|ms-word)[\w.]*\.main",
    "pptx": rb"(?:presentationml|ms-powerpoint)[\w.]*\.main",
    "xlsb": rb"ms-excel\.sheet\.binary[\w.]*\.main",
    "xlsx": rb"(?:spreadsheetml|ms-excel)[\w.]*\.main",
}
_CONTENT_TYPES, _MOST_CONTENT_TYPES = "[Content_Types].xml", 10**6
# No document has more, and a directory this long takes much memory.
_MOST_PARTS = 30_000
_OPEN_DOCUMENTS = {b"opendocument.text": "odt", b"opendocument.spreadsheet": "ods", b"presentation": "odp"}
_STREAMS = {
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
    "Book": "xls",
    "__properties_version1.0": "msg",
}


def kind_of(file: File) -> str:
    """The name of the file's format. Raises a `Problem` if there is no parser for it."""
    with file.open() as stream:
        head = stream.read(_HEAD_SIZE)
    if not head:
        raise Skipped("empty", "The file is empty.")
    claimed = _claimed(file)
    kind = _of_binary(file, head, claimed) if is_binary(head) else _of_text(file, head, claimed)
    if kind is None or not FORMATS[kind].module:
        raise _refusal(kind)
    return kind


def ending_of(file: File) -> str:
    stem, _, ending = file.name.rpartition("/")[2].rpartition(".")
    return f".{ending}".lower().strip() if stem and ending else ""


def is_archive_name(name: str) -> bool:
    return BY_ENDING.get(os.path.splitext(name)[1].lower()) == "archive"


def _claimed(file: File) -> str | None:
    ending = ending_of(file)
    if file.name.lower() == "thumbs.db":
        return "media"
    named = "asset" if file.url and ending in _WEB_ASSETS else BY_ENDING.get(ending)
    served = served_kind(file.media_type) if file.media_type else None
    return named if served is None or named in _MEMBERS.get(served, ()) else served


@lru_cache(maxsize=256)
def served_kind(content_type: str) -> str | None:
    """The format of a media type; none for one that says little, such as text/plain."""
    media_type = content_type.partition(";")[0].strip().lower()
    for kind, known in FORMATS.items():
        if any(fnmatchcase(media_type, pattern) for pattern in known.media_types.split()):
            return kind
    return None


def name_for(media_type: str) -> str:
    """For an attachment that has none."""
    kind = served_kind(media_type)
    ending = FORMATS[kind].endings.partition(" ")[0] if kind and FORMATS[kind].module else ""
    return f"attachment.{ending}".rstrip(".")


def _of_binary(file: File, head: bytes, claimed: str | None) -> str | None:
    shown = _binary_kind(file, head)
    if shown not in (None, "archive"):
        return claimed if (shown, claimed) == ("xlsx", "xlsm") else shown
    if claimed is None:
        # An archive with an ending of its own, such as .pages, is some program's format.
        return None if ending_of(file) else shown
    if claimed == "other-archive" and shown:
        return shown
    if claimed == "archive" or not FORMATS[claimed].module:
        return claimed
    if shown and not FORMATS[claimed].signed:
        return shown
    raise _not_as_claimed(claimed)


def _of_text(file: File, head: bytes, claimed: str | None) -> str:
    # Without its zeros and mark, the start of UTF-16 text reads as ASCII.
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    shown = opening.lastgroup if (opening := _TEXT_OPENING.match(start)) else None
    is_overruled = claimed in ("text", "xml", "json", "csv") or (claimed == "code" and file.url)
    if shown in ("pdf", "rtf") or (shown in ("html", "mbox") and is_overruled):
        return shown
    shown = "html" if shown == "fragment" else shown
    if ending_of(file) in (".zip", ".tar") and not file.url:  # a server may have undone any other packing
        raise _not_as_claimed(ending_of(file)[1:])
    if claimed in (None, "archive", "other-archive", "msg"):
        return shown or _table_kind(start) or "text"
    if not FORMATS[claimed].signed or claimed == "image" or (claimed == "pdf" and b"%PDF-" in head):
        return claimed
    if claimed in ("odt", "odp") and re.search(rb"<office:document\s", head):  # a flat file
        return claimed
    # Web applications export HTML and tab-separated text under Office's endings.
    if shown in ("html", "xml", "eml"):
        return shown
    if not shown and claimed.startswith("xls") and (table := _table_kind(start)):
        return table
    raise _not_as_claimed(claimed)


def _not_as_claimed(claimed: str) -> Failed:
    return Failed(
        "corrupt",
        f"The content is not {claimed.upper()}. Get a whole copy, or give the file its right ending.",
    )


def _refusal(kind: str | None) -> Problem:
    if kind == "media":
        return Skipped("not-a-document", "Pictures, sound, video, fonts and programs hold no text to load.")
    if kind == "asset":
        return Skipped("not-a-document", "A site's styles and scripts are not documents.")
    if kind == "other-archive":
        return Failed(
            "unsupported-type", "Of archives, only zip and tar are read. Repack it, or --exclude it."
        )
    return Failed(
        "unsupported-type",
        "No parser reads this format. Convert the file, add a parser for it, or --exclude it.",
    )


def is_binary(head: bytes) -> bool:
    if head.startswith((ZIP, COMPOUND, TNEF, b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", _XZ)):
        return True
    if re.match(_BZIP2, head):
        return True
    if head.startswith(_WIDE_MARKS) or _count_controls(head) <= 1 + len(head) // 50:
        return False
    return not _is_utf16(head)


def _is_utf16(head: bytes) -> bool:
    """Without its mark UTF-16 is full of control bytes, but one byte of each pair hardly varies."""
    high, low = sorted((head[::2], head[1::2]), key=lambda half: len(set(half)))
    return len(set(high)) <= 8 and len(set(low)) > 2 * len(set(high)) and b"\0" * 8 not in head


def _count_controls(data: bytes) -> int:
    return len(data) - len(data.translate(None, _CONTROLS))


def _binary_kind(file: File, head: bytes) -> str | None:
    if head.startswith(ZIP):
        return _zip_kind(file)
    if head.startswith(COMPOUND):
        return _compound_kind(file)
    return next((kind for kind, pattern in _BINARY.items() if re.match(pattern, head, re.DOTALL)), None)


def _table_kind(start: bytes) -> str | None:
    lines = start.splitlines()[:10]
    for kind, delimiter in (("tsv", b"\t"), ("csv", b","), ("csv", b";")):
        counts = {re.sub(rb'"[^"]*"', b"", line).count(delimiter) for line in lines}
        is_prose = all(line.count(delimiter) == line.count(delimiter + b" ") for line in lines)
        if len(lines) > 1 and len(counts) == 1 and not is_prose and lines[0].strip(delimiter) == lines[0]:
            return kind
    return None


def _zip_kind(file: File) -> str:
    import zipfile

    from loadstone._parsers.containers.zip import has_too_many

    try:
        with file.open() as stream:
            if has_too_many(stream, _MOST_PARTS):
                return "archive"
            with zipfile.ZipFile(stream) as archive:
                return _package_kind(archive.namelist(), archive.open) or "archive"
    except Exception:  # noqa: BLE001 - a damaged ZIP file raises many types, and the caller reports it
        return "archive"


def _package_kind(names: list[str], open: Callable[[str], IO[bytes]]) -> str | None:
    """A part is read only if the names don't tell, as it may be the one that is damaged."""
    paths = [name.lower().replace("\\", "/") for name in names]
    for pattern, kind in _ZIP_MEMBERS.items():
        if any(map(re.compile(pattern).fullmatch, paths)):
            return kind
    types = open(_CONTENT_TYPES).read(_MOST_CONTENT_TYPES) if _CONTENT_TYPES in names else b""
    if main := next((kind for kind, pattern in _MAIN_PARTS.items() if re.search(pattern, types)), None):
        return main
    media_type = open("mimetype").read(100) if "mimetype" in names else b""
    return next((kind for mark, kind in _OPEN_DOCUMENTS.items() if mark in media_type), None)


def _compound_kind(file: File) -> str | None:
    import olefile  # type: ignore[import-untyped]

    try:
        with file.open() as stream, olefile.OleFileIO(stream) as compound:
            names = {path[0].lower() for path in compound.listdir()}
    except Exception as error:
        raise Failed("corrupt", f"The Office file is damaged ({error}). Get a whole copy.") from error
    if names & {"encryptedpackage", "encryptedsummary"}:
        raise encrypted()
    return next((kind for name, kind in _STREAMS.items() if name.lower() in names), None)


def encrypted() -> Failed:
    return Failed(
        "encrypted", "The file is locked, and --password opens only PDFs. Save a copy with no password."
    )
