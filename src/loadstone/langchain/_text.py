"""TextLoader, and the decoding that CSVLoader shares."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from langchain_core.documents import Document

from loadstone import File
from loadstone._errors import Failed
from loadstone._parsers.as_is import text_lines
from loadstone.langchain._base import FileLoader

_BLOCK_SIZE = 1 << 16


class DecodingLoader(FileLoader):
    def __init__(
        self,
        file_path: str | os.PathLike[str],
        encoding: str | None = None,
        autodetect_encoding: bool = False,
    ) -> None:
        self.file_path = file_path
        self.encoding = encoding
        self.autodetect_encoding = autodetect_encoding

    def _lines(self, warnings: list[str], newline: str | None = None) -> Iterator[str]:
        """The encoding is settled before the first line, so that no line comes twice."""
        if self.autodetect_encoding and not self._decodes():
            yield from text_lines(File("", Path(self.file_path), warnings=warnings))
            return
        with open(self.file_path, encoding=self.encoding or "utf-8", newline=newline) as stream:
            yield stream.readline().removeprefix("\ufeff")
            yield from stream

    def _decodes(self) -> bool:
        with open(self.file_path, encoding=self.encoding or "utf-8") as stream:
            try:
                while stream.read(_BLOCK_SIZE):
                    pass
            except UnicodeError:
                return False
        return True


class TextLoader(DecodingLoader):
    """A text file as one document. It is read as UTF-8 unless told otherwise."""

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        try:
            text = "".join(self._lines(warnings))
        except (OSError, ValueError, LookupError, Failed) as error:
            raise RuntimeError(f"Error loading {self.file_path}") from error
        yield Document(text, metadata={"source": str(self.file_path)})
