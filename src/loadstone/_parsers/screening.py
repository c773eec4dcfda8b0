"""Turns away, before any parser sees them, credentials and the files that only point to a document."""

import json
from pathlib import Path

from loadstone._errors import Failed, Problem
from loadstone._parsers.credentials import secret_by_content, secret_by_name
from loadstone._parsers.detect import ending_of, served_kind
from loadstone._parsers.file import File
from loadstone._regex import lazy_regex

_HEAD_SIZE = 32_768
_DRIVE_ENDINGS = "gdoc gsheet gslides gdraw gform gsite gjam gvid gmaps glink gshortcut gmaillayout webloc"
_LARGEST_POINTER = 1024
_LFS_POINTER = lazy_regex(
    r"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\n(?:ext-.*\n)*oid \w+:\w+\nsize \d+"
)
_INTERNET_SHORTCUT = lazy_regex(r"(?:\[(?:DEFAULT|\{[\w-]+\})\]\n(?:.+\n)*?)?\[InternetShortcut\]\n")
# All that a shortcut of Google Drive or Dropbox has. The first holds a warning not to edit it.
_SHORTCUT_KEYS = {"", "url", "doc_id", "resource_id", "resource_key", "email"}
_ONLINE = lazy_regex(r"https://(?:(?:www|paper)\.dropbox|(?:docs|drive)\.google)\.com/")


def screen(file: File) -> None:
    """Raises the file's problem, if it has one."""
    # A page may be called after the file that it explains.
    is_page = file.media_type and served_kind(file.media_type) in ("html", "markdown")
    name = "" if is_page else file.name.rpartition("/")[2]
    if name and ending_of(file)[1:] in _DRIVE_ENDINGS.split():  # which Windows may refuse to open
        raise _shortcut()
    if secret := secret_by_name(name):
        # A file on disk has come this far only if the user asked for it.
        if file.is_named or not isinstance(file.content, bytes):
            return
        raise secret
    with file.open() as stream:
        head = stream.read(_HEAD_SIZE)
    text = head.decode(json.detect_encoding(head), "replace").replace("\r\n", "\n").strip()
    if len(head) < _LARGEST_POINTER and _LFS_POINTER.fullmatch(text):
        raise Failed(
            "shortcut", "It is a Git LFS pointer, not the file. Run `git lfs pull` in its repository."
        )
    if _INTERNET_SHORTCUT.match(text) or (len(head) < _LARGEST_POINTER and _is_drive_shortcut(text)):
        raise _shortcut()
    if not file.is_named and (secret := secret_by_content(name, head, text)):
        raise secret


def screened(path: Path, *, is_named: bool = False) -> Problem | None:
    """For a file that another library's loader is to read, which will report anything else."""
    try:
        if path.is_file():
            screen(File(path.name, path, is_named=is_named))
    except (Problem, OSError) as error:
        return error if isinstance(error, Problem) else None
    return None


def _is_drive_shortcut(text: str) -> bool:
    try:
        fields = json.loads(text) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return False
    has_ids = "doc_id" in fields and ("resource_key" in fields or "resource_id" in fields)
    return fields.keys() <= _SHORTCUT_KEYS and bool(has_ids or _ONLINE.match(str(fields.get("url"))))


def _shortcut() -> Failed:
    detail = "It only points to a document online. Download that, as DOCX, XLSX or PDF, or --exclude this."
    return Failed("shortcut", detail)
