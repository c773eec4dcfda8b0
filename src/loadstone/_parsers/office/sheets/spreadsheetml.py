"""What a workbook's reader and a chart's both need of SpreadsheetML (ECMA-376 Part 1, 18)."""

import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from loadstone._model import without_surrogates
from loadstone._parsers.office.number_formats import BUILT_IN
from loadstone._parsers.office.parts import number

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


@lru_cache(26**3)
def column_index(letters: str) -> int:
    """0 for "A", and -1 for no letters."""
    index = 0
    for letter in letters[:3].upper():
        index = 26 * index + ord(letter) - ord("A") + 1
    return index - 1


def format_codes(styles: Element) -> dict[int, str]:
    own = styles.iterfind("numFmts/numFmt")
    return BUILT_IN | {number(each.get("numFmtId")): each.get("formatCode", "") for each in own}


def unescaped(text: str) -> str:
    """A character that XML cannot hold is written as in _x000D_."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return without_surrogates(units)
