"""What the names of a word processor's built-in styles say of a paragraph."""

import re
from typing import NamedTuple

_HEADING = re.compile(r"heading ?([1-9])")
_QUOTES = ("quote", "intense quote", "block text", "quotations")
_CODE = ("html preformatted", "preformatted text", "source code", "code", "code block", "macro", "macro text")


class Role(NamedTuple):
    heading: int = 0
    is_quote: bool = False
    is_code: bool = False


def role_of(style_name: str) -> Role:
    """Files store these names in English, whichever language they show."""
    name = style_name.partition(",")[0].strip().lower()
    level = int(heading[1]) if (heading := _HEADING.fullmatch(name)) else int(name == "title")
    return Role(level, name in _QUOTES, name in _CODE)
