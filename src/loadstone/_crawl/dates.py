"""Finds dates, times and counters in text, since a change in those alone is no news."""

import re

# The first letters of the months in the larger European languages.
_MONTH = (
    r"(?:jan|jän|ene|gen|feb|f[eé]v|m[aä]r|apr|a[vb]r|ma[iyg]|mei|jun|jui|giu|jul|lug|aug|ao[uû]|ago"
    r"|se[pt]|o[ckut]t"
    r"|nov|d[eé][cz]|dic|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)[^\W\d]{0,7}\.?"
)
# With no year beside it, only a month's exact name will do.
_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)"
)
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?"
_DAY = r"\d\d?(?:\.|st|nd|rd|th)?"
# Every date has one, and looking for it is far quicker.
_DIGIT = re.compile(r"\d")
_DATE = re.compile(
    rf"\b{_WEEKDAY}(?:\d{{4}}[-/]\d\d?(?:[-/]\d\d?)?(?:T|\b)"
    r"|\d\d?[./]\d\d?[./]\d{4}\b|\d\d?/\d\d?/\d\d\b|\d\d?/\d{4}\b"
    rf"|(?:{_DAY} (?:de )?)?{_MONTH},? (?:de )?(?:{_DAY},? )?\d{{3,4}}\b"
    rf"|{_DAY} {_NAME}\b|{_NAME} \d\d?(?:st|nd|rd|th)?\b)"
    r"|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    r"|\d{4} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日일])?",
    re.I,
)
# What a server writes anew for each request: its clock, its timing, the request's id, a count of visitors.
_COUNTER = re.compile(
    r"\b(?:generated|rendered|served|server time|current time)\b[^\n]{0,40}\d(?::\d\d:\d\d|\.\d)[\d.]*+"
    r"|\b(?:request|trace|session|ray)[ -]id\W{1,4}[\w-]++"
    r"|\b(?:visitor(?: number)?|views|viewed|hits|online)\W{1,4}[\d,.]++"
    r"|(?<![\d,.])[\d,.]++(?= (?:\w{1,12} )?(?:views|hits|likes|comments|online|ago)\b)",
    re.I,
)


def without_counters(text: str) -> str:
    return _COUNTER.sub("#", text) if _DIGIT.search(text) else text


def without_dates(text: str) -> str:
    return _DATE.sub("#", text) if _DIGIT.search(text) else text
