"""What word processors' built-in styles, outline levels and raised positions mean."""

import re
from typing import NamedTuple

_HEADING = re.compile(r"heading ?([1-9])")
_QUOTES = ("quote", "intense quote", "block text", "quotations")
_CODE = ("html preformatted", "preformatted text", "source code", "code", "code block", "macro", "macro text")
_BODY_TEXT = 9
# In half points. Text that is moved by less is only being lined up.
_LEAST_SHIFT = 4


class Role(NamedTuple):
    heading: int = 0
    is_quote: bool = False
    is_code: bool = False


def role_of(style_name: str) -> Role:
    """Files store these names in English, whichever language they show."""
    name = style_name.partition(",")[0].strip().lower()
    level = int(heading[1]) if (heading := _HEADING.fullmatch(name)) else int(name == "title")
    return Role(level, name in _QUOTES, name in _CODE)


def heading_of(outline_level: int) -> int:
    return outline_level + 1 if 0 <= outline_level < _BODY_TEXT else 0


def shift_of(position: int) -> int:
    """For text that is moved off the line by so many half points."""
    return (position >= _LEAST_SHIFT) - (position <= -_LEAST_SHIFT)
