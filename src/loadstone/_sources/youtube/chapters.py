"""The chapters that a video's description lists."""

from __future__ import annotations

import re
from typing import NamedTuple

_TIME = r"(?<![\w:])(?:\d{1,2}:)?\d{1,3}:[0-5]\d(?!:?\d)"
# A time or a span of two, perhaps in brackets.
_STAMP = rf"[\[(]?(?P<time>{_TIME})(?: ?[-–—~] ?{_TIME})?[\])]?"
_TIME_FIRST = re.compile(rf"(?:\d+[.)] )?[^\w\[(]*{_STAMP}(?P<name>.*)")
_TIME_LAST = re.compile(rf"(?P<name>.*?){_STAMP}")
_ORNAMENTS = " -–—:|•·*>→"
_LONGEST_LINE = 300


class Chapter(NamedTuple):
    start: int
    name: str


def chapters_in(description: str) -> list[Chapter]:
    """As on YouTube, a list of chapters starts at 0:00 and ascends. Other times are only links."""
    chapters: list[Chapter] = []
    for chapter in filter(None, map(_chapter, description.splitlines())):
        if chapters and chapter.start > chapters[-1].start:
            chapters.append(chapter)
        elif len(chapters) > 1 and not chapter.start:
            break  # a second list, as of the music
        elif not chapter.start:
            chapters = [chapter]
    return chapters if len(chapters) > 1 else []


def _chapter(line: str) -> Chapter | None:
    line = " ".join(line.split())[:_LONGEST_LINE]
    if not (match := _TIME_FIRST.fullmatch(line) or _TIME_LAST.fullmatch(line)):
        return None
    seconds = sum(int(part) * 60**place for place, part in enumerate(reversed(match["time"].split(":"))))
    return Chapter(seconds, match["name"].strip(_ORNAMENTS))
