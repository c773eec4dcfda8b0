"""DOCX, DOC, ODT, RTF and EPUB files, converted by anydoc."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import cast
from xml.etree.ElementTree import Element, ParseError

import anydoc

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.detect import encrypted, kind_of
from loadstone._parsers.file import File
from loadstone._parsers.office.hidden import doc, report_hidden
from loadstone._parsers.office.package import (
    DAMAGE,
    open_package,
    properties,
    read_xml,
    refuse_locked,
    report_unread,
)
from loadstone._text import title_of
from loadstone._text.markdown import escape_inline, without_scripts
from loadstone._wording import count_of

_WITHOUT_HIDDEN = {
    "doc": doc.without_hidden,
}
_WORD = re.compile(r"[^\W_]+")
_PAGE_NUMBER = re.compile(r"(?:page|of|[\W\d]|\b[ivx]+\b)++", re.IGNORECASE)


def parse(file: File) -> Iterator[Part]:
    data, kind = file.read(), kind_of(file)
    whole = text = _document(data, kind)
    if kind in _WITHOUT_HIDDEN and not file.options.hidden_text:
        if (shown := _WITHOUT_HIDDEN[kind](file, data)) != data:
            text = _document(shown, kind)
        if text != whole and (count := _words_lost(whole, text)):
            report_hidden(file, [f"about {count_of(count, 'word')} of text"])
    report_unread(file, data, has_text=bool(whole))
    yield Part(text, {"title": title_of(text)} | properties(file, data))


def _document(data: bytes, kind: str) -> str:
    return "\n\n".join(filter(None, [to_markdown(data, kind), *dict.fromkeys(_margins(data))]))


def _words_lost(whole: str, shown: str) -> int:
    return (Counter(_WORD.findall(whole)) - Counter(_WORD.findall(shown))).total()


def _margins(data: bytes) -> Iterator[str]:
    """What anydoc leaves out of a DOCX file: comments, and page headers and footers less their numbers."""
    if not (package := open_package(data)):
        return
    for name in sorted(package.namelist()):
        if margin := re.fullmatch(r"word/(comments|header|footer)\d*\.xml", name):
            with suppress(ParseError, *DAMAGE):  # report_unread names the part
                root = read_xml(package, name)
                yield from _comments(root) if margin[1] == "comments" else _page_lines(root, margin[1])


def _comments(root: Element) -> Iterator[str]:
    for comment in root:
        if text := " ".join(filter(None, map(_text, comment.iterfind(".//{*}p")))):
            author = next((value for key, value in comment.items() if key.endswith("}author")), "")
            yield "> " + escape_inline(f"Comment by {' '.join(author.split()) or 'a reviewer'}: {text}")


def _page_lines(root: Element, place: str) -> Iterator[str]:
    for paragraph in root.iterfind(".//{*}p"):
        if (text := _text(paragraph)) and not _PAGE_NUMBER.fullmatch(text):
            yield f"> Page {place}: {escape_inline(text)}"


def _text(paragraph: Element) -> str:
    """The text of a paragraph's own runs. A text box within it has paragraphs of its own."""
    nodes = [node for child in paragraph for run in (child, *child) if run.tag.endswith("}r") for node in run]
    pieces = (node.text or " " for node in nodes if node.tag.endswith(("}t", "}tab", "}br")))
    return " ".join("".join(pieces).split())


def to_markdown(data: bytes, kind: str) -> str:
    refuse_locked(data)
    try:
        # "reject" keeps the document on this machine; the alternative is a hosted service.
        return without_scripts(
            anydoc.to_markdown_bytes(data, cast(anydoc.Format, kind), ocr="reject").strip()
        )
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
