"""Cuts a transcript into parts by its chapters and the clock. Each opens the video at its first caption."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from loadstone._model import Metadata, Part
from loadstone._options import Options
from loadstone._sources.youtube.names import Target
from loadstone._sources.youtube.video import Caption, Video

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


def windows(video: Video, options: Options) -> Iterator[Part]:
    """Windows follow the clock from each chapter's start, so an edit to one caption changes one of them."""
    length = 0 if options.by == "file" else options.window
    has_sections = length or options.by == "section"
    chapters = (chapters_in(video.details.description) if has_sections else []) or [Chapter(0, "")]
    starts = [chapter.start for chapter in chapters]

    def place(caption: Caption) -> tuple[Chapter, float]:
        chapter = chapters[bisect_right(starts, caption.start) - 1]
        return chapter, (caption.start - chapter.start) // length if length else 0

    tidied = (caption._replace(text=" ".join(caption.text.split())) for caption in video.captions)
    spoken = sorted((caption for caption in tidied if caption.text), key=lambda caption: caption.start)
    for (chapter, _), window in groupby(spoken, place):
        for captions in _chunks(list(window), options):
            yield Part(_text(captions), _metadata(video, int(captions[0].start), chapter), verbatim=True)


def _chunks(window: list[Caption], options: Options) -> Iterator[list[Caption]]:
    """Cut for --chunk-size here, between captions, so that each chunk has a time of its own."""
    if not (size := options.chunk_size) or options.by == "file":
        yield window
        return

    def measure(start: int, end: int) -> int:
        return (options.count_tokens or len)(_text(window[start:end]))

    def next_span(last_start: int, done: int) -> tuple[int, int]:
        """It repeats what --chunk-overlap allows, and holds at least one new caption."""

        def may_start(at: int) -> bool:
            return measure(at, done) <= options.chunk_overlap and measure(at, done + 1) <= size

        start = last_start + bisect_left(range(last_start, done), True, key=may_start)
        ends = range(done + 2, min(len(window), start + size) + 1)
        return start, done + 1 + bisect_right(ends, size, key=lambda end: measure(start, end))

    start = end = 0
    while end < len(window):
        start, end = next_span(start, end)
        yield window[start:end]


def _text(captions: list[Caption]) -> str:
    return " ".join(caption.text for caption in captions)


def timestamp(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _metadata(video: Video, start: int, chapter: Chapter) -> Metadata:
    fields: Metadata = {
        "source": f"{Target(video.id).url}&t={start}s",
        "type": "youtube",
        "video_id": video.id,
        "title": video.details.title,
        "authors": video.details.author,
        "description": video.details.description,
        "language": video.language,
        "generated": video.generated,
        "start_seconds": start,
        "start_timestamp": timestamp(start),
        "section": chapter.name,
        "section_path": chapter.name,
    }
    return {name: value for name, value in fields.items() if value != ""}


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
