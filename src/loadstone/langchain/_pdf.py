"""PyPDFLoader and PyMuPDFLoader: their pages and metadata, read by PDFium in a worker process."""

from __future__ import annotations

import json
import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.document_loaders import BaseBlobParser
from langchain_core.documents import Document

from loadstone._errors import Failed, UsageError
from loadstone._options import Options
from loadstone.langchain._keywords import NETWORK, PARSING, with_keywords
from loadstone.langchain._located import LocatedLoader
from loadstone.langchain._pdf_extras import Extras
from loadstone.langchain._pdf_metadata import as_pymupdf, as_pypdf
from loadstone.langchain._pdf_pages import plain_parser, why_no_text
from loadstone.langchain._workshop import workshop

_KEYWORDS = (*NETWORK, *PARSING, "ocr_language")


class _PdfLoader(LocatedLoader):
    mode: str
    pages_delimiter: str
    _arrangement: str
    _extras: Extras

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        facts, pages = self._parse()
        about = self._about(facts)
        texts = self._texts(pages, warnings)
        if self.mode == "single":
            yield Document(self.pages_delimiter.join(text for text, _ in texts), metadata=about)
            return
        for number, (text, label) in enumerate(texts):
            yield Document(text, metadata=about | self._place(number, label))

    def _parse(self) -> tuple[dict[str, Any], Iterator[dict[str, Any]]]:
        file = self._file()
        file.parser = plain_parser(self._arrangement, bool(self._extras.tables), self._extras.pictures)
        with workshop() as shop:
            reading = shop.parse(file)
        if problem := reading.problem:
            raise Failed(
                problem.reason, f"{self.source}: {problem.detail.replace('--password', 'password=')}"
            )
        records = (json.loads(part.text) for part in reading.parts)
        return next(records), records

    def _texts(self, pages: Iterable[dict[str, Any]], warnings: list[str]) -> Iterator[tuple[str, str]]:
        """Each page's text and label. A page that holds more than was read is named."""
        flaws = {}
        has_text = False
        for number, page in enumerate(pages, 1):
            extra = self._extras.text_of(page)
            flaws[number] = None if extra else page["flaw"]
            text = f"{page['text']}\n\n{extra}".strip()
            has_text = has_text or bool(text)
            yield text, page["label"]
        problems = why_no_text(flaws, "pass extract_images=True")
        if problems and not has_text:
            self.account.note_problem(self._input, problems[0])
        else:
            warnings += [problem.detail for problem in problems]

    @abstractmethod
    def _about(self, facts: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def _place(self, number: int, label: str) -> dict[str, Any]: ...


class PyPDFLoader(_PdfLoader):
    """A document for each page, or one for all, with the metadata that pypdf gives."""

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
        self._extras = Extras(extract_images, images_parser, images_inner_format)
        super().__init__(file_path, _options(password, headers, options))

    def _about(self, facts: dict[str, Any]) -> dict[str, Any]:
        return as_pypdf(facts["info"], self.source, facts["pages"])

    def _place(self, number: int, label: str) -> dict[str, Any]:
        return {"page": number, "page_label": label}


class PyMuPDFLoader(_PdfLoader):
    """A document for each page, or one for all, with the metadata that PyMuPDF gives. It is not used."""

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
        self._extras = Extras(extract_images, images_parser, images_inner_format, extract_tables)
        super().__init__(file_path, _options(password, headers, kwargs))

    def _about(self, facts: dict[str, Any]) -> dict[str, Any]:
        return as_pymupdf(facts["info"], self.source, facts["pages"], facts["version"])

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
