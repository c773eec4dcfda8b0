"""Timed speech, from a video or a subtitle file: how it is cut into windows and chunks."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple, Protocol, TypeVar

from loadstone._model import Metadata, Part, Seam
from loadstone._options import ShapeOptions
from loadstone._regex import lazy_regex
from loadstone._text.budget import Budgets

_WORD = lazy_regex(r"\n?\S+")


class Caption(NamedTuple):
    # One that opens with a line feed starts a line.
    text: str
    # In seconds. Captions may overlap.
    start: float
    duration: float = 0


class _Timed(Protocol):
    @property
    def start(self) -> float: ...


T = TypeVar("T", bound=_Timed)


def in_windows(captions: Iterable[T], length: int, origin: int = 0) -> Iterator[list[T]]:
    """Windows follow the clock from `origin`, so an edit to one caption changes one of them."""
    windows = groupby(captions, lambda caption: length and (caption.start - origin) // length)
    return (list(window) for _, window in windows)


def in_chunks(
    window: list[Caption], options: ShapeOptions, metadata: Metadata
) -> Iterator[tuple[list[Caption], int]]:
    """Cut between captions, so that each chunk has a time of its own. With each, how many it repeats."""
    budget = Budgets(options)(metadata)
    if not budget.limits or options.by == "file":
        yield window, 0
        return

    def fits(start: int, end: int) -> bool:
        return budget.fits(_text(window[start:end]))

    def next_span(last_start: int, done: int) -> tuple[int, int]:
        """It repeats what --chunk-overlap allows, and holds at least one new caption."""

        def may_start(at: int) -> bool:
            return budget.may_repeat(_text(window[at:done])) and fits(at, done + 1)

        start = last_start + bisect_left(range(last_start, done), True, key=may_start)
        ends = range(done + 2, min(len(window), start + budget.limits[0].size) + 1)
        return start, done + 1 + bisect_left(ends, True, key=lambda end: not fits(start, end))

    start = done = 0
    while done < len(window):
        start, end = next_span(start, done)
        yield window[start:end], done - start
        done = end


def as_part(captions: list[Caption], metadata: Metadata, repeated: int = 0) -> Part:
    start = int(captions[0].start)
    times: Metadata = {"start_seconds": start, "start_timestamp": timestamp(start)}
    text = _text(captions)
    head = len(text) - len(_text(captions[repeated:])) if repeated else 0
    return Part(text, metadata | times, verbatim=True, seam=Seam(head=head))


def anchors_of(captions: list[Caption]) -> list[tuple[str, str]]:
    """For a window that is not cut yet: how many words come before each caption, and its media fragment.

    They quote no text, as that may still be masked.
    """
    before = accumulate((len(caption.text.split()) for caption in captions), initial=0)
    return [(str(count), f"t={int(each.start)}") for count, each in zip(before, captions, strict=False)]


def timed_chunks(part: Part, options: ShapeOptions) -> Iterator[Part]:
    """Cut a window that has the anchors of its captions. Any other part stays as it is."""
    if not (options.has_size and part.anchors and all(_is_timed(*anchor) for anchor in part.anchors)):
        yield part
        return
    words = _WORD.findall(part.text)
    spans = pairwise([*(int(count) for count, _ in part.anchors), len(words)])
    captions = [
        Caption(" ".join(words[start:end]), int(fragment[2:]))
        for (start, end), (_, fragment) in zip(spans, part.anchors, strict=True)
        if words[start:end]
    ]
    for chunk, repeated in in_chunks(captions, options, part.metadata):
        yield as_part(chunk, part.metadata, repeated)


def timestamp(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _is_timed(count: str, fragment: str) -> bool:
    return count.isdecimal() and fragment.startswith("t=") and fragment[2:].isdecimal()


def _text(captions: list[Caption]) -> str:
    return " ".join(caption.text for caption in captions).replace(" \n", "\n").lstrip("\n")
