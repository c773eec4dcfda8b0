"""Words for a person to read, in a terminal or in the report."""

import os
import re
from datetime import UTC, datetime

from loadstone._model import encodable

# Control characters, and the marks that could make a name read as another by reversing it.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """The text with its control characters spelt out, but for tabs and line ends."""
    return _UNSEEN.sub(lambda unseen: unseen[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def printable(path: str | os.PathLike[str]) -> str:
    """A name that is not UTF-8 is spelt with backslashes."""
    name = os.fspath(path)
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "backslashreplace")


def cause_of(error: BaseException) -> str:
    """An exception of someone else's code, fit for a ledger line."""
    return encodable(f"{type(error).__name__}: {error}"[:300])


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share_of(count: int, total: int) -> str:
    """Rounding never makes a few into none, or most into all."""
    percent = round(100 * count / total) if count else 0
    return "<1%" if count and not percent else ">99%" if percent == 100 and count < total else f"{percent}%"


def minute_of(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
