"""Plain text, source code and YAML, which are given as they stand."""

from __future__ import annotations

from collections.abc import Iterator

from loadstone._model import Part
from loadstone._parsers.decoding import read_text
from loadstone._parsers.file import File


def parse(file: File) -> Iterator[Part]:
    yield Part(read_text(file).rstrip().lstrip("\n"), verbatim=True)
