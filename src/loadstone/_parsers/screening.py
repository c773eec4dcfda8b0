"""Turns away, before any parser sees them, credentials and the files that only point to a document."""

import json
import re
from pathlib import Path

from loadstone._errors import Failed, Problem
from loadstone._parsers.credentials import secret_by_content, secret_by_name
from loadstone._parsers.detect import ending_of, served_kind
from loadstone._parsers.file import File

_HEAD_SIZE = 32_768
_DRIVE_ENDINGS = "gdoc gsheet gslides gdraw gform gsite gjam gvid gmaps glink gshortcut gmaillayout webloc"
_LFS_POINTER = re.compile(
    r"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\n(?:.*\n)*?oid \w+:\w+\nsize "
)
_SHORTCUT = re.compile(
    r"""(?:\[(?:DEFAULT|\{[\w-]+\})\]\n(?:.+\n)*?)?\[InternetShortcut\]\n
    | \{(?=[^{}]*"doc_id")(?=[^{}]*"resource_(?:key|id)")[^{}]{,1000}\}\Z  # Google Drive, for any other kind
    | \{\s*"url":\s*"https://(?:www|paper)\.dropbox\.com/[^{}]{,1000}\}\Z""",
    re.VERBOSE,
)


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
    if _LFS_POINTER.match(text):
        raise Failed(
            "shortcut", "It is a Git LFS pointer, not the file. Run `git lfs pull` in its repository."
        )
    if _SHORTCUT.match(text):
        raise _shortcut()
    if not file.is_named and (secret := secret_by_content(name, head, text)):
        raise secret


def secret_in(path: Path) -> Problem | None:
    """For a file that another library's loader is to read, which will report anything else."""
    try:
        if path.is_file():
            screen(File(path.name, path))
    except (Problem, OSError) as error:
        return error if isinstance(error, Problem) and error.reason == "secret" else None
    return None


def _shortcut() -> Failed:
    detail = "It only points to a document online. Download that, as DOCX, XLSX or PDF, or --exclude this."
    return Failed("shortcut", detail)
