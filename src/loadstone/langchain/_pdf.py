"""PyPDFLoader and PyMuPDFLoader: their pages and metadata, read by PDFium in a worker process."""

from __future__ import annotations

import base64
import html
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from langchain_core.document_loaders import BaseBlobParser, Blob
from langchain_core.documents import Document

from loadstone._engine.session import Session
from loadstone._errors import Failed, UsageError
from loadstone._model import Part
from loadstone._options import Options
from loadstone._parsers.as_is import PdfFacts, read_pdf
from loadstone._text import iso_moment
from loadstone.langchain._base import NETWORK, PARSING, with_keywords
from loadstone.langchain._located import LocatedLoader

_KEYWORDS = (*NETWORK, *PARSING, "ocr_language")
_LISTED = 10
_DATES = ("creationdate", "moddate")
_TABLES = ("csv", "markdown", "html")
_ROLES = ("picture", "table")
_IMAGES: dict[str, Callable[[str], str]] = {
    "text": str,
    "markdown-img": lambda text: "![" + text.replace("]", r"\]") + "](#)",
    "html-img": lambda text: f'<img alt="{html.escape(text)}" src="#" />',
}


class _PdfLoader(LocatedLoader):
    mode: str
    pages_delimiter: str
    _arrangement: str
    _extras: _Extras

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        facts, parts = self._parse()
        about, texts = self._about(facts), self._texts(facts, parts, warnings)
        if self.mode == "single":
            yield Document(self.pages_delimiter.join(texts), metadata=about)
            return
        for number, text in enumerate(texts):
            yield Document(text, metadata=about | self._place(number, facts.labels[number]))

    def _parse(self) -> tuple[PdfFacts, Iterable[Part]]:
        extras = self._extras
        reader = partial(
            read_pdf, arrangement=self._arrangement, tables=extras.tables, pictures=extras.pictures
        )
        with Session.borrowed() as session:
            content = session.parse(self._name, self._content, self._options, reader)
        if problem := content.problem:
            raise Failed(
                problem.reason, f"{self.source}: {problem.detail.replace('--password', 'password=')}"
            )
        return content.value, content.parts

    def _texts(self, facts: PdfFacts, parts: Iterable[Part], warnings: list[str]) -> Iterator[str]:
        """Each page's text, blank or not. A page that holds more than was read is named."""
        flaws, done, has_text = list(facts.flaws), 0, False
        for number, group in groupby(parts, lambda part: int(part.metadata["page"])):
            page = list(group)
            if extra := self._extras.text_of(page):
                flaws[number] = None
            own = "".join(part.text for part in page if part.metadata["role"] == "text")
            yield from [*[""] * (number - done), text := f"{own}\n\n{extra}".strip()]
            done, has_text = number + 1, has_text or bool(text)
        yield from [""] * (len(flaws) - done)
        problems = why_no_text(flaws, "pass extract_images=True")
        if problems and not has_text:
            self.writer.note_problem(self._input, problems[0])
        else:
            warnings += [problem.detail for problem in problems]

    @abstractmethod
    def _about(self, facts: PdfFacts) -> dict[str, Any]: ...

    @abstractmethod
    def _place(self, number: int, label: str) -> dict[str, Any]: ...


class PyPDFLoader(_PdfLoader):
    """A document for each page of a PDF, blank or not, with the metadata that pypdf gives.

    - `file_path`: a path, or a URL that is downloaded at once with `headers`.
    - `password`: opens a locked file.
    - `mode`: `"page"`, or `"single"` for one document whose pages are joined by `pages_delimiter`.
    - `extract_images`: add the text of each page's pictures, as Tesseract reads it.
    - `images_parser`: reads the pictures in Tesseract's place. It gets each as a PNG `Blob`.
    - `images_inner_format`: how that text is written: `"text"`, `"markdown-img"` or `"html-img"`.
    - `extraction_mode`: `"plain"`, or `"layout"` to keep the text's place on the page.
    - `extraction_kwargs`: must be empty, as pypdf is not used.

    Other keywords are `ocr_language`, `parse_timeout`, `max_memory` and loadstone's options for the network.

    The metadata is `source`, `page` (from 0), `page_label`, `total_pages` and the PDF's own information.
    """

    def __init__(
        self,
        file_path: str | os.PathLike[str],
        password: str | bytes | None = None,
        headers: dict[str, str] | None = None,
        extract_images: bool = False,
        *,
        mode: str = "page",
        images_parser: BaseBlobParser | None = None,
        images_inner_format: str = "text",
        pages_delimiter: str = "\n\f",
        extraction_mode: str = "plain",
        extraction_kwargs: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        if extraction_mode not in ("plain", "layout"):
            raise UsageError("extraction_mode must be plain or layout")
        if extraction_kwargs:
            raise UsageError(
                "extraction_kwargs are pypdf's, which is not used. Choose with extraction_mode alone."
            )
        self.mode, self.pages_delimiter, self.headers = _checked(mode), pages_delimiter, headers
        self._arrangement = extraction_mode
        self._extras = _Extras(extract_images, images_parser, images_inner_format)
        super().__init__(file_path, _options(password, headers, options))

    def _about(self, facts: PdfFacts) -> dict[str, Any]:
        own = {name.lower(): value.strip() for name, value in facts.info.items()}
        own |= {name: iso_moment(own[name]) for name in _DATES if name in own}
        defaults = {"producer": "PyPDF", "creator": "PyPDF", "creationdate": ""}
        return {**defaults, **own, "source": self.source, "total_pages": len(facts.labels)}

    def _place(self, number: int, label: str) -> dict[str, Any]:
        return {"page": number, "page_label": label}


class PyMuPDFLoader(_PdfLoader):
    """A document for each page of a PDF, blank or not, with the metadata that PyMuPDF gives.

    The arguments that it shares with `PyPDFLoader` mean the same. The others are:

    - `extract_tables`: add each page's tables after its text, as `"csv"`, `"markdown"` or `"html"`.
    - `extract_tables_settings`: must be empty, as PyMuPDF is not used.
    - `sort`: order a page's text by its place.

    The metadata is `source`, `file_path`, `page` (from 0), `total_pages`, `format`, and the PDF's `title`,
    `author`, `subject`, `keywords`, `creator`, `producer`, `trapped` and dates.
    """

    def __init__(
        self,
        file_path: str | os.PathLike[str],
        *,
        password: str | None = None,
        mode: str = "page",
        pages_delimiter: str = "\n\f",
        extract_images: bool = False,
        images_parser: BaseBlobParser | None = None,
        images_inner_format: str = "text",
        extract_tables: str | None = None,
        headers: dict[str, str] | None = None,
        extract_tables_settings: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if extract_tables_settings:
            raise UsageError(
                "extract_tables_settings are PyMuPDF's, which is not used. Pass extract_tables alone."
            )
        self._arrangement = "sorted" if kwargs.pop("sort", False) else "plain"
        if foreign := [name for name in kwargs if name not in _KEYWORDS]:
            raise UsageError(
                f"{foreign[0]} is for PyMuPDF, which is not used. Of its keywords, use only sort."
            )
        self.mode, self.pages_delimiter, self.headers = _checked(mode), pages_delimiter, headers
        self._extras = _Extras(extract_images, images_parser, images_inner_format, extract_tables)
        super().__init__(file_path, _options(password, headers, kwargs))

    def _about(self, facts: PdfFacts) -> dict[str, Any]:
        def field(name: str) -> str:
            return facts.info.get(name, "").strip()

        return {
            "producer": field("Producer"),
            "creator": field("Creator"),
            "creationdate": iso_moment(field("CreationDate")),
            "source": self.source,
            "file_path": self.source,
            "total_pages": len(facts.labels),
            "format": f"PDF {facts.version}",
            **{name.lower(): field(name) for name in ("Title", "Author", "Subject", "Keywords")},
            "moddate": iso_moment(field("ModDate")),
            # PyMuPDF reads strings only, and this is usually a name, such as /False.
            "trapped": "" if field("Trapped").startswith("/") else field("Trapped"),
            "modDate": field("ModDate"),
            "creationDate": field("CreationDate"),
        }

    def _place(self, number: int, label: str) -> dict[str, Any]:
        return {"page": number}


def _checked(mode: str) -> str:
    if mode not in ("single", "page"):
        raise UsageError("mode must be single or page")
    return mode


def _options(
    password: str | bytes | None, headers: dict[str, str] | None, keywords: dict[str, Any]
) -> Options:
    text = password.decode(errors="replace") if isinstance(password, bytes) else password
    return with_keywords(
        Options(retries=0).merge({"password": text, "headers": headers}), keywords, _KEYWORDS
    )


def why_no_text(flaws: Sequence[str | None], advice_for_scans: str) -> list[Failed]:
    """A problem for each kind of flaw among the pages."""
    causes = {
        "scanned": ("no-text-layer", f"scanned, or only a picture; {advice_for_scans}"),
        "damaged": ("corrupt", "damaged; get a new copy"),
    }
    problems = []
    for flaw, (reason, cause) in causes.items():
        if numbers := [str(number) for number, found in enumerate(flaws, 1) if found == flaw]:
            listed = ", ".join(numbers[:_LISTED]) + (", ..." if len(numbers) > _LISTED else "")
            problems.append(
                Failed(reason, f"No text was read from page {listed} (counting from 1): {cause}.")
            )
    return problems


@dataclass(frozen=True)
class _Extras:
    """What is added to a page's text: its pictures' text, and its tables."""

    extract_images: bool
    images_parser: BaseBlobParser | None
    images_format: str
    tables: str | None = None

    def __post_init__(self) -> None:
        if self.images_format not in _IMAGES:
            raise UsageError(f"images_inner_format must be one of {', '.join(_IMAGES)}")
        if self.tables and self.tables not in _TABLES:
            raise UsageError(f"extract_tables must be one of {', '.join(_TABLES)}")

    @property
    def pictures(self) -> str | None:
        """What the worker is to make of them. The caller's parser runs here, so it needs the files."""
        return "png" if self.images_parser else "ocr" if self.extract_images else None

    def text_of(self, parts: Sequence[Part]) -> str:
        pictures, tables = ([part.text for part in parts if part.metadata["role"] == role] for role in _ROLES)
        captions = map(_IMAGES[self.images_format], filter(None, map(self._caption, pictures)))
        return "\n\n".join(filter(None, ["\n".join(captions), "\n".join(tables)]))

    def _caption(self, picture: str) -> str:
        if not self.images_parser:
            return picture
        blob = Blob.from_data(base64.b64decode(picture), mime_type="image/png")
        return "\n".join(document.page_content for document in self.images_parser.lazy_parse(blob))
