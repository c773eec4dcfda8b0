"""A file's bytes as text."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator

import chardet

from loadstone._errors import Failed
from loadstone._parsers.file import File

_BLOCK_SIZE = 1 << 16


def read_text(file: File) -> str:
    return "".join(read_lines(file))


def read_lines(file: File) -> Iterator[str]:
    """Stream the lines, each ending in a plain line feed."""
    encoding = _encoding(file)
    with io.TextIOWrapper(file.open(), encoding, errors="replace") as stream:
        lines = [stream.readline().lstrip("\ufeff")]
        is_sound = True
        while lines:
            if is_sound and "\ufffd" in "".join(lines):
                is_sound = False
                file.warn(f"Some characters are not valid {encoding} and show as \ufffd. Try --encoding.")
            yield from lines
            lines = stream.readlines(_BLOCK_SIZE)


def _encoding(file: File) -> str:
    name = (
        file.options.encoding
        or file.charset
        or chardet.detect(_sample(file), prefer_superset=True)["encoding"]
    )
    try:
        return codecs.lookup(name or "utf-8").name
    except LookupError:
        raise Failed("unreadable", f"The encoding {name!r} is unknown. Name one with --encoding.") from None


def _sample(file: File) -> bytes:
    """The part of the file that tells its encoding: a long table may be plain ASCII until its last row."""
    with file.open() as stream:
        first = stream.read(_BLOCK_SIZE)
        if not first.isascii() or b"\0" in first:
            return first
        while block := stream.read(_BLOCK_SIZE):
            if not block.isascii():
                return block + stream.readline(_BLOCK_SIZE)
    return first
