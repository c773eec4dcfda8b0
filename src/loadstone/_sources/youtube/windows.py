"""Cuts a transcript into parts that each open the video at their first caption."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby

from loadstone._model import Metadata, Part
from loadstone._options import Options
from loadstone._sources.youtube.chapters import Chapter, chapters_in
from loadstone._sources.youtube.names import Target
from loadstone._sources.youtube.video import Caption, Video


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
