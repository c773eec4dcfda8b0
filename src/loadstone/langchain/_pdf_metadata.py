"""A PDF's document information under the keys that pypdf and PyMuPDF give it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from loadstone._text import iso_moment

_DATES = ("creationdate", "moddate")


def as_pypdf(info: Mapping[str, str], source: str, pages: int) -> dict[str, Any]:
    own = {name.lower(): value.strip() for name, value in info.items()}
    own |= {name: iso_moment(own[name]) for name in _DATES if name in own}
    return {
        "producer": "PyPDF",
        "creator": "PyPDF",
        "creationdate": "",
        **own,
        "source": source,
        "total_pages": pages,
    }


def as_pymupdf(info: Mapping[str, str], source: str, pages: int, version: str) -> dict[str, Any]:
    def field(name: str) -> str:
        return info.get(name, "").strip()

    return {
        "producer": field("Producer"),
        "creator": field("Creator"),
        "creationdate": iso_moment(field("CreationDate")),
        "source": source,
        "file_path": source,
        "total_pages": pages,
        "format": f"PDF {version}",
        **{name.lower(): field(name) for name in ("Title", "Author", "Subject", "Keywords")},
        "moddate": iso_moment(field("ModDate")),
        # PyMuPDF reads strings only, and this is usually a name, such as /False.
        "trapped": "" if field("Trapped").startswith("/") else field("Trapped"),
        "modDate": field("ModDate"),
        "creationDate": field("CreationDate"),
    }
