"""A file's bytes as text. Plain text, source code and YAML are given as they stand."""

import io
import re
from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.file import File

_BLOCK_SIZE = 1 << 16


def parse(file: File) -> Iterator[Part]:
    yield Part(without_colours(read_text(file)).rstrip().lstrip("\n"), verbatim=True)


def without_colours(text: str) -> str:
    """Drop the terminal's escape codes, which logs and captured output are full of."""
    return re.sub(r"\x1b\[[0-9;]*+[A-Za-z]", "", text)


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
    # Like a browser, pass over a server's label that names no encoding.
    stated = file.options.encoding or (file.charset if file.charset and _is_known(file.charset) else None)
    return stated or _detected(file.read())


def _detected(data: bytes) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, max_bytes=len(data) + 1, encoding_era=era, prefer_superset=True)
    return found["encoding"] or "utf-8"


def _is_known(encoding: str) -> bool:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        return False
    return True
