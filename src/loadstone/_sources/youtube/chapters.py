"""The chapters that a video's description lists."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

_TIME = r"(?<![\w:])(?:\d{1,2}:)?\d{1,3}:[0-5]\d(?!:?\d)"
# A time or a span of two, perhaps in brackets.
_STAMP = rf"[\[(]?(?P<time>{_TIME})(?: ?[-–—~] ?{_TIME})?[\])]?"
_TIME_FIRST = re.compile(rf"(?:\d+[.)] )?[^\w\[(]*{_STAMP}(?P<name>.*)")
_TIME_LAST = re.compile(rf"(?P<name>.*?){_STAMP}")
_STYLES = (_TIME_FIRST, _TIME_LAST)
_ORNAMENTS = " -–—:|•·*>→"
_LONGEST_LINE = 300


class Chapter(NamedTuple):
    start: int
    name: str


def chapters_in(description: str) -> list[Chapter]:
    """As on YouTube, a list of chapters starts at 0:00 and ascends. Other times are only links."""
    lines = [" ".join(line.split())[:_LONGEST_LINE] for line in description.splitlines()]
    # A list keeps to one style, which tells it from a sentence that happens to end in a time.
    lists = (_ascending(map(_chapter, filter(None, map(style.fullmatch, lines)))) for style in _STYLES)
    return next((chapters for chapters in lists if len(chapters) > 1), [])


def _ascending(candidates: Iterable[Chapter]) -> list[Chapter]:
    chapters: list[Chapter] = []
    for chapter in candidates:
        if chapters and chapter.start > chapters[-1].start:
            chapters.append(chapter)
        elif len(chapters) > 1 and not chapter.start:
            break  # a second list, as of the music
        elif not chapter.start:
            chapters = [chapter]
    return chapters


def _chapter(match: re.Match[str]) -> Chapter:
    seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(match["time"].split(":"))))
    return Chapter(seconds, match["name"].strip(_ORNAMENTS))
