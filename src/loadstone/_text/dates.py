"""Dates as people write them, in ISO 8601."""

from __future__ import annotations

import re
import unicodedata
from datetime import date

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_YEAR_OR_MONTH = re.compile(r"[12][0-9]{3}(?:-0[1-9]|-1[0-2])?")
_DIGITS_ONLY = re.compile(r"(\d{4})(\d\d)(\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)")
_NAMED_MONTH = re.compile(
    r"(?:[a-z]+,? )??(?:(?P<before>\d\d?)(?:st|nd|rd|th|\.)?[ -])?"
    rf"(?P<month>{_MONTHS.replace(' ', '|')})[a-z]*\.?,?[ -]"
    r"(?:(?P<after>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{4})(?!\d)"
)


def iso_date(value: object) -> str:
    """The day as written, in ISO form; "" if it is none, or could be either of two as 01/02/2024 could."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)[:100]).lower().split())
    try:
        return text if _YEAR_OR_MONTH.fullmatch(text) else _day(text)
    except ValueError:
        return ""


def _day(text: str) -> str:
    if match := _YEAR_FIRST.match(text) or _DIGITS_ONLY.match(text):
        return date(*map(int, match.groups())).isoformat()
    if match := _NAMED_MONTH.match(text):
        day = match["before"] or match["after"]
        month = _MONTHS.split().index(match["month"]) + 1
        return date(int(match["year"]), month, int(day or 1)).isoformat()[: 10 if day else 7]
    if match := _YEAR_LAST.match(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if match[2] == "." or first > 12 or first == second:
            return date(year, second, first).isoformat()
        if second > 12:
            return date(year, first, second).isoformat()
    return ""
