"""Deciding a file's format from what its name or server claims and what its bytes show."""

from __future__ import annotations

from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePosixPath

from loadstone._errors import Failed, Problem, Skipped
from loadstone._parsers import signatures
from loadstone._parsers.file import File
from loadstone._parsers.registry import BY_ENDING, FORMATS

_HEAD_SIZE = 4096
_WEB_ASSETS = (".css", ".js", ".mjs", ".cjs", ".map")
# Servers send these for whole families of formats, of which the ending names the member.
_MEMBERS = {"json": ("jsonl", "notebook"), "csv": ("tsv",)}


def kind_of(file: File) -> str:
    """The name of the file's format. Raises a `Problem` if there is no parser for it."""
    with file.open() as stream:
        head = stream.read(_HEAD_SIZE)
    if not head:
        raise Skipped("empty", "The file is empty.")
    claimed = _claimed(file)
    kind = _of_binary(file, head, claimed) if signatures.is_binary(head) else _of_text(file, head, claimed)
    if kind is None or not FORMATS[kind].module:
        raise _refusal(kind)
    return kind


def ending_of(file: File) -> str:
    return PurePosixPath(file.name).suffix.lower().strip()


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


def _of_binary(file: File, head: bytes, claimed: str | None) -> str | None:
    shown = signatures.binary_kind(file, head)
    if shown not in (None, "archive"):
        return claimed if (shown, claimed) == ("xlsx", "xlsm") else shown
    if claimed is None:
        # An archive with an ending of its own, such as .pages, is some program's format.
        return None if ending_of(file) else shown
    if not FORMATS[claimed].module:
        return claimed
    if shown and not FORMATS[claimed].signed:
        return shown
    raise _not_as_claimed(claimed)


def _of_text(file: File, head: bytes, claimed: str | None) -> str:
    shown = signatures.text_kind(head)
    is_overruled = claimed in ("text", "xml", "json", "csv") or (claimed == "code" and file.url)
    if shown in ("pdf", "rtf") or (shown == "html" and is_overruled):
        return shown
    shown = "html" if shown == "fragment" else shown
    if claimed is None or claimed in ("archive", "msg"):
        return shown or "text"
    if not FORMATS[claimed].signed or claimed == "image" or (claimed == "pdf" and b"%PDF-" in head):
        return claimed
    # Web applications export HTML and tab-separated text under Office's endings.
    if shown in ("html", "xml", "eml") or (shown in ("csv", "tsv") and claimed.startswith("xls")):
        return shown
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
    if kind == "archive":
        return Failed(
            "unsupported-type", "This is an archive. Unpack it and load the folder, or --exclude it."
        )
    return Failed(
        "unsupported-type",
        "No parser reads this format. Convert the file, add a parser for it, or --exclude it.",
    )
