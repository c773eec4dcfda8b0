"""Asking a worker for a PDF's plain pages, and naming those that it could not read."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from loadstone._errors import Failed
from loadstone._parsers.file import Parser

_LISTED = 10


def plain_parser(arrangement: str = "plain", tables: bool = False, pictures: str | None = None) -> Parser:
    from loadstone._parsers.pdf import plain  # PDFium is slow to import

    return partial(plain.parse, arrangement=arrangement, tables=tables, pictures=pictures)


def why_no_text(flaws: Mapping[int, str | None], advice_for_scans: str) -> list[Failed]:
    """A problem for each kind of flaw among the pages, which count from 1."""
    causes = {
        "scanned": ("no-text-layer", f"scanned, or only a picture; {advice_for_scans}"),
        "damaged": ("corrupt", "damaged; get a new copy"),
    }
    problems = []
    for flaw, (reason, cause) in causes.items():
        if numbers := [str(number) for number in flaws if flaws[number] == flaw]:
            listed = ", ".join(numbers[:_LISTED]) + (", ..." if len(numbers) > _LISTED else "")
            problems.append(
                Failed(reason, f"No text was read from page {listed} (counting from 1): {cause}.")
            )
    return problems
