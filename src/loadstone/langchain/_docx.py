"""Docx2txtLoader."""

from __future__ import annotations

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from langchain_core.documents import Document

from loadstone._errors import Failed
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._parsers.limits import check_unpacked
from loadstone._parsers.office.package import read_xml, refuse_locked
from loadstone.langchain._keywords import NETWORK, with_keywords
from loadstone.langchain._located import LocatedLoader

_WORD = (
    "{http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "{http://purl.oclc.org/ooxml/wordprocessingml/main",
)
_BREAKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": "\t"}
_PARTS = (r"word/header\d*\.xml", r"word/document\d*\.xml", r"word/footer\d*\.xml")


class Docx2txtLoader(LocatedLoader):
    """A DOCX file's plain text, with its page headers and footers, as one document."""

    def __init__(self, file_path: str | os.PathLike[str], **options: Any) -> None:
        super().__init__(file_path, with_keywords(Options(retries=0), options, (*NETWORK, "max_unpacked")))
        self.original_file_path = self.web_path or str(file_path)

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        try:
            text = _text_of(self._file())
        except (zipfile.BadZipFile, zlib.error, ParseError, ValueError) as error:
            detail = f"{self.source} is not a whole DOCX file ({error}). Save it again as DOCX."
            raise Failed("corrupt", detail) from error
        except Failed as problem:
            raise Failed(problem.reason, f"{self.source}: {problem.detail}") from None
        yield Document(text, metadata={"source": self.original_file_path})


def _text_of(file: File) -> str:
    refuse_locked(file.read())
    check_unpacked(file)
    with file.open() as stream, zipfile.ZipFile(stream) as package:
        headers, body, footers = ([n for n in package.namelist() if re.fullmatch(part, n)] for part in _PARTS)
        if not body:
            raise ValueError("it has no word/document.xml")
        nodes = (node for name in headers + body + footers for node in read_xml(package, name).iter())
        return "".join(map(_piece, nodes)).strip()


def _piece(node: Element) -> str:
    namespace, _, name = node.tag.partition("}")
    if namespace not in _WORD:
        return ""
    return node.text or "" if name == "t" else _BREAKS.get(name, "")
