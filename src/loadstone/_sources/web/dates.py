"""Finds dates and times in text, since a change in those alone is no news."""

from __future__ import annotations

import re

# The first letters of the months in the larger European languages.
_MONTH = (
    r"(?:jan|jän|ene|gen|feb|f[eé]v|m[aä]r|apr|a[vb]r|ma[iyg]|mei|jun|jui|giu|jul|lug|aug|ao[uû]|ago"
    r"|se[pt]|o[ckut]t"
    r"|nov|d[eé][cz]|dic|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)[^\W\d]{0,7}\.?"
)
# Every date has these, and looking for them is far quicker.
_TWO_DIGITS = re.compile(r"\d\d")
_DATE = re.compile(
    r"\b\d{4}[-/]\d\d?(?:[-/]\d\d?)?(?:T|\b)|\b\d\d?[./]\d\d?[./]\d{4}\b|\b\d\d?/\d{4}\b"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    rf"|\b(?:\d\d?(?:\.|st|nd|rd|th)? (?:de )?)?{_MONTH},? (?:de )?(?:\d\d?(?:st|nd|rd|th)?,? )?\d{{3,4}}\b"
    r"|\d{4} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日일])?",
    re.I,
)


def without_dates(text: str) -> str:
    return _DATE.sub("#", text) if _TWO_DIGITS.search(text) else text


def with_dates_of(model: str, text: str) -> str:
    dates = iter(_DATE.findall(model))
    return _DATE.sub(lambda found: next(dates, found[0]), text)
