"""DOCX, DOC, ODT, RTF and EPUB files, converted by anydoc."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import cast
from xml.etree.ElementTree import Element

import anydoc

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.kinds import kind_of
from loadstone._parsers.packages import open_package, read_xml, refuse_pictures_only
from loadstone._parsers.properties import properties
from loadstone._parsers.signatures import encrypted
from loadstone._text import title_of

_TEXT = re.compile(r"\}(?:t|tab|br)$")
_PAGE_NUMBER = re.compile(r"(?:page|of|[\W\d]|\b[ivx]+\b)++", re.IGNORECASE)


def parse(file: File) -> Iterator[Part]:
    data = file.read()
    text = "\n\n".join(filter(None, [to_markdown(data, kind_of(file)), *dict.fromkeys(_margins(data))]))
    if not text:
        refuse_pictures_only(data)
    yield Part(text, {"title": title_of(text)} | properties(file, data))


def _margins(data: bytes) -> Iterator[str]:
    """What anydoc leaves out of a DOCX file: comments, and page headers and footers less their numbers."""
    if not (package := open_package(data)):
        return
    for name in sorted(package.namelist()):
        if name == "word/comments.xml":
            for comment in read_xml(package, name):
                if text := " ".join(filter(None, map(_text, comment.iterfind(".//{*}p")))):
                    author = next((value for key, value in comment.items() if key.endswith("}author")), "")
                    yield f"> Comment by {author or 'a reviewer'}: {text}"
        elif margin := re.fullmatch(r"word/(header|footer)\d*\.xml", name):
            for paragraph in read_xml(package, name).iterfind(".//{*}p"):
                text = _text(paragraph) if paragraph.find(".//{*}p") is None else ""
                if text and not _PAGE_NUMBER.fullmatch(text):
                    yield f"> Page {margin[1]}: {text}"


def _text(paragraph: Element) -> str:
    pieces = (
        node.text or "" if node.tag.endswith("}t") else " "
        for node in paragraph.iter()
        if _TEXT.search(node.tag)
    )
    return " ".join("".join(pieces).split())


def to_markdown(data: bytes, kind: str) -> str:
    try:
        # "reject" keeps the document on this machine; the alternative is a hosted service.
        return anydoc.to_markdown_bytes(data, cast(anydoc.Format, kind), ocr="reject").strip()
    except anydoc.EncryptedError as error:
        raise encrypted() from error
    except anydoc.ResourceLimitError as error:
        reason = "too-deep" if "depth" in error.limit else "too-large"
        raise Failed(
            reason, f"The file is past a fixed limit of its parser ({error}). Split it up."
        ) from error
    except anydoc.UnsupportedError as error:
        raise Failed(
            "unsupported-type", f"This variant cannot be read ({error}). Save it as DOCX."
        ) from error
