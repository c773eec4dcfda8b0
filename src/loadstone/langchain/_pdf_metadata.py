"""A PDF's document information under the keys that pypdf and PyMuPDF give it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

_MOMENT = re.compile(r"(?:D:|(?=\d{8}))(\d{4}(?:\d\d){0,5})(?:(Z)[0']*|([+-]\d\d)'?(\d\d)?'?)?")
_DATES = ("creationdate", "moddate")


def iso_moment(text: str) -> str:
    """From "D:20240131093000+01'00'", in which all after the year is optional. Other text stays as it is."""
    if not (match := _MOMENT.fullmatch(text.strip())):
        return text
    digits, utc, hours, minutes = match.groups()
    if len(digits) <= 8:
        return "-".join(filter(None, (digits[:4], digits[4:6], digits[6:])))
    with suppress(ValueError):
        zone = utc or (hours + (minutes or "00") if hours else "")
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}{zone}").isoformat()
    return text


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
