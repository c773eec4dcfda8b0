"""Dates as people and file formats write them, in ISO 8601."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from loadstone._regex import lazy_regex

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_YEAR_OR_MONTH = lazy_regex(r"[12][0-9]{3}(?:-0[1-9]|-1[0-2])?")
_YEAR_FIRST = lazy_regex(r"(?:D:)?(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)")
_YEAR_LAST = lazy_regex(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)")
_NAMED_MONTH = lazy_regex(
    r"(?:[a-z]+,? )??(?:(?P<before>\d\d?)(?:st|nd|rd|th|\.)?[ -])?"
    rf"(?P<month>{_MONTHS.replace(' ', '|')})[a-z]*\.?,?[ -]"
    r"(?:(?P<after>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{4})(?!\d)"
)
# PDF's "D:20240131093000+01'00'", in which all after the year is optional.
_COMPACT = lazy_regex(r"(?:D:|(?=\d{8}))(\d{4}(?:\d\d){0,5})(?:(Z)[0']*|([+-]\d\d)'?(\d\d)?'?)?")
_UNIX_TIME = lazy_regex(r"\d{10}(?:\d{3})?(?!\d)")
# A date that was never set is stored as one of the days that computers count from.
_UNSET = ("0", "1601-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1969-12-31", "1970-01-01")


def iso_date(value: object) -> str:
    """The day, month or year as written; "" if it is none, or could be either of two as 01/02/2024 could."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)[:100]).split())
    if (match := _COMPACT.match(text)) and not (_YEAR_FIRST.match(text) or _UNIX_TIME.match(text)):
        text = _dashed(match[1])
    try:
        found = text if _YEAR_OR_MONTH.fullmatch(text) else _day(text)
    except (ValueError, OverflowError):
        return ""
    return "" if found.startswith(_UNSET) else found


def best_date(values: Iterable[object]) -> str:
    """The first of them that names a day, or else the first month or year."""
    vague = ""
    for found in map(iso_date, values):
        if len(found) == len("YYYY-MM-DD"):
            return found
        vague = vague or found
    return vague


def iso_moment(text: str) -> str:
    """A PDF's date with its time and zone. Other text stays as it is."""
    if not (match := _COMPACT.fullmatch(text.strip())):
        return text
    digits, utc, hours, minutes = match.groups()
    if len(digits) <= 8:
        return _dashed(digits)
    with suppress(ValueError):
        zone = utc or (hours + (minutes or "00") if hours else "")
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}{zone}").isoformat()
    return text


def _dashed(digits: str) -> str:
    return "-".join(filter(None, (digits[:4], digits[4:6], digits[6:8])))


def _day(text: str) -> str:
    if match := _YEAR_FIRST.match(text):
        return date(*map(int, match.groups())).isoformat()
    if match := _NAMED_MONTH.match(text.lower()):
        day = match["before"] or match["after"]
        month = _MONTHS.split().index(match["month"]) + 1
        return date(int(match["year"]), month, int(day or 1)).isoformat()[: 10 if day else 7]
    if match := _YEAR_LAST.match(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if match[2] == "." or first > 12 or first == second:
            return date(year, second, first).isoformat()
        return date(year, first, second).isoformat() if second > 12 else ""
    return _mail_day(text) if text else ""


def _mail_day(text: str) -> str:
    """The older forms of mail and HTTP, such as "Thursday, 04-Mar-21" and "Thu Mar 4 10:00:00 2021"."""
    from email.utils import parsedate_to_datetime  # slow to import

    return parsedate_to_datetime(text if ":" in text else f"{text} 00:00").date().isoformat()
