"""Refusing a file that would unpack or nest beyond the options' limits."""

from __future__ import annotations

from loadstone._errors import Failed
from loadstone._parsers.detect import ZIP
from loadstone._parsers.file import File


def check_unpacked(file: File) -> None:
    """Go by the sizes that a ZIP file declares. One that lies about them meets the memory limit."""
    with file.open() as stream:
        if stream.read(len(ZIP)) != ZIP:
            return
        import zipfile

        with zipfile.ZipFile(stream) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > file.options.max_unpacked:
        raise too_large_unpacked(file)


def too_large_unpacked(file: File) -> Failed:
    limit = file.options.max_unpacked
    return Failed("too-large", f"The file unpacks to over {limit:,} bytes. Raise --max-unpacked to load it.")


def too_deep(file: File) -> Failed:
    limit = file.options.max_nesting
    return Failed("too-deep", f"The content nests too deeply; --max-nesting allows {limit} levels.")
