"""Plain text within a TeX formula."""

import unicodedata

from loadstone._regex import lazy_regex

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "{}$%#&_"}
    | {"\\": "\\backslash ", "^": "\\^{}"}
    | dict.fromkeys("\u2061\u2062\u2063\u2064\u200b", "")  # invisible operators
)
# Italic and bold letters and digits, which no search for the plain ones would find.
_STYLED = lazy_regex("[\U0001d400-\U0001d7ffℎ]+")


def tex_of(text: str) -> str:
    return _STYLED.sub(lambda styled: unicodedata.normalize("NFKC", styled[0]), text).translate(_ESCAPES)
