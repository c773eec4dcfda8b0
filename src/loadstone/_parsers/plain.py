"""Plain text, source code and YAML, which are given as they stand."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.decoding import read_text
from loadstone._parsers.file import File


def parse(file: File) -> Iterator[Part]:
    yield Part(without_colours(read_text(file)).rstrip().lstrip("\n"), verbatim=True)


def without_colours(text: str) -> str:
    """Drop the terminal's escape codes, which logs and captured output are full of."""
    return re.sub(r"\x1b\[[0-9;]*+[A-Za-z]", "", text)
