"""Cutting one section's text into pieces of a bounded size."""

import math
import re
import unicodedata
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain

from loadstone._model import Seam
from loadstone._regex import lazy_regex
from loadstone._text.blocks import Frame, frames
from loadstone._text.budget import MOST_REPEATED, Budget, Limit

# Each pattern ends where a chunk may begin.
_PARAGRAPH = lazy_regex(r"\n[ \t>]*+\n")
_ITEM = lazy_regex(r"\n(?=[ \t>]*+(?:[-*+]|[0-9]+[.)]) )")
_SENTENCE = lazy_regex(r"[.!?…؟।][\"'”’)\]*_]{0,3}\s(?!\s?[a-z])|[。！？][」』”）]?")
_LINE = lazy_regex(r"\n")
_WORD = lazy_regex(r"[^\S\xa0]|[、，；]")
_IN_PROSE = (_PARAGRAPH, _ITEM, _SENTENCE, _LINE, _WORD)
_IN_LINES = (_PARAGRAPH, _LINE, _SENTENCE, _WORD)
_BLANK_LINES = lazy_regex(r"(?:[^\S\n]*+\n)*+")
_SPACE = lazy_regex(r"\s*+")
_WORD_END = lazy_regex(r"\S{0,40}+\s++")
# In estimating how far a tokenizer's limit reaches: characters for each token, and shares of the limit.
_FIRST_GUESS, _AIM, _NEAR_ENOUGH = 4, 0.98, 0.95


def chunks(text: str, budget: Budget, *, heading_end: int, verbatim: bool) -> Iterator[tuple[str, Seam]]:
    """Pieces that fit the budget and hold all of the text. The heading stays with what follows it."""
    chunker = _Chunker(text, budget, verbatim)
    body = _end_of(_SPACE, text, heading_end)
    start = done = chunker.next_start(0)
    while done < len(text):
        reach = chunker.reach(start)
        if start < done and reach <= _end_of(_SPACE, text, done):
            start, reach = done, chunker.reach(done)  # the overlap would leave no room for anything new
        cut = chunker.cut(start, done, body, reach)
        if text[done:cut].strip():
            yield chunker.piece(start, cut), chunker.seam(start, done, cut)
        done = chunker.next_start(cut)
        start = chunker.overlap_start(start, cut) or done


def gap_before(text: str, position: int) -> str | None:
    """The blank space there, or None if nothing comes before it."""
    start = position
    while start and text[start - 1].isspace():
        start -= 1
    return text[start:position] if start else None


class _Chunker:
    def __init__(self, text: str, budget: Budget, verbatim: bool) -> None:
        self.text = text
        self.budget = budget
        self.verbatim = verbatim
        # A header that would take up most of every chunk is not repeated.
        self.frames = [
            frame
            for frame in ([] if verbatim else frames(text))
            if budget.fits(frame.opener + frame.closer, MOST_REPEATED)
        ]
        self.edges = [edge for frame in self.frames for edge in (frame.start, frame.end)]

    def frame_at(self, position: int) -> Frame | None:
        index, inside = divmod(bisect_left(self.edges, position), 2)
        return self.frames[index] if inside and position < self.frames[index].end else None

    def piece(self, start: int, end: int) -> str:
        """A stretch of the text, with the frames that it cuts through opened and closed again."""
        text = self.text[start:end].rstrip()
        return self.opener_at(start) + text + self.closer_at(end) if self.frames else text

    def seam(self, start: int, done: int, end: int) -> Seam:
        """Of a piece whose own text begins at `done`."""
        head = len(self.opener_at(start)) + done - start
        return Seam(gap_before(self.text, done), head, len(self.closer_at(end)))

    def opener_at(self, position: int) -> str:
        frame = self.frame_at(position)
        return frame.opener if frame and position >= frame.body_start else ""

    def closer_at(self, position: int) -> str:
        return frame.closer if (frame := self.frame_at(position)) else ""

    def next_start(self, cut: int) -> int:
        """Skip blank space, but keep a line's indentation."""
        start = _end_of(_BLANK_LINES, self.text, cut)
        return start if start == 0 or self.text[start - 1] == "\n" else _end_of(_SPACE, self.text, start)

    def reach(self, start: int) -> int:
        """The furthest end of a piece that fits, with the blank space after it."""
        end = len(self.text)
        for limit in self.budget.limits:
            end = (self.estimated_reach if limit.is_slow else self.exact_reach)(limit, start, end)
        return end

    def exact_reach(self, limit: Limit, start: int, stop: int) -> int:
        def overflows(end: int) -> bool:
            return limit.measure(self.piece(start, end)) > limit.size

        low, high = start, min(start + limit.size + 1, stop)
        while not overflows(high):
            if high == stop:
                return high
            low, high = high, min(2 * high - start, stop)
        return low + bisect_left(range(low + 1, high), True, key=overflows)

    def estimated_reach(self, limit: Limit, start: int, stop: int) -> int:
        """Nearly as far, with two or three counts and not a dozen: tokens are spread quite evenly."""
        low, high, aim = start, stop + 1, start + _FIRST_GUESS * limit.size
        while high - low > 1:
            tries = (min(_end_of(_WORD_END, self.text, aim), stop), aim, (low + high) // 2)
            end = next(each for each in tries if low < each < high)
            share = limit.measure(self.piece(start, end)) / limit.size
            if _NEAR_ENOUGH <= share <= 1:
                return end
            low, high = (low, end) if share > 1 else (end, high)
            aim = start + math.ceil((end - start) * _AIM / max(share, 0.25))
        return low

    def cut(self, start: int, done: int, body: int, reach: int) -> int:
        """Where to end the piece that begins at `start`: past `done`, and if possible past `body`."""
        if reach == len(self.text):
            return reach
        floor = _end_of(_SPACE, self.text, done)
        for lowest in (body, floor) if floor < body else (floor,):
            for cut in self.best_cuts(lowest, reach, horizon=reach + 2 * (reach - start)):
                # A token count can fall as text is added, so a shorter piece need not fit.
                if self.budget.fits(self.piece(start, cut)):
                    return cut
        cuts = chain([self.between_characters(done, reach)], range(reach, done, -1))
        return next((cut for cut in cuts if self.budget.fits(self.piece(start, cut))), done + 1)

    def best_cuts(self, floor: int, reach: int, horizon: int) -> Iterator[int]:
        """The best place of each kind, from between blocks down to between words."""
        for places in self.places(floor, reach, horizon):
            within = bisect_right(places, reach)
            late = places[bisect_right(places, (floor + reach) // 2) : within]
            if late:
                # Choosing by content, not by distance, brings the cuts back into step soon after an edit.
                yield min(late, key=self.fingerprint)
            elif within:
                last, following = [*places[within - 1 : within + 1], len(self.text)][:2]
                if following <= horizon and self.budget.fits(self.piece(last, following)):
                    yield last  # a short chunk, so that the next block stays whole

    def places(self, floor: int, reach: int, horizon: int) -> Iterator[list[int]]:
        """For each kind of boundary, best first, where it occurs after `floor`."""

        def ends(boundary: re.Pattern[str], stop: int) -> list[int]:
            return [match.end() for match in boundary.finditer(self.text, floor, stop)]

        edges = self.edges[bisect_right(self.edges, floor) : bisect_right(self.edges, horizon)]
        yield sorted([*edges, *(end for end in ends(_PARAGRAPH, horizon) if not self.frame_at(end))])
        for boundary in _IN_LINES if self.verbatim or self.frame_at(reach) else _IN_PROSE:
            yield [end for end in ends(boundary, horizon) if self.can_cut(end)]

    def can_cut(self, position: int) -> bool:
        """Whether a cut here leaves some of a frame's body on both sides."""
        frame = self.frame_at(position)
        return not frame or frame.body_start < position < frame.body_end

    def fingerprint(self, position: int) -> int:
        return zlib.crc32(self.text[max(position - 40, 0) : position].encode(errors="replace"))

    def between_characters(self, done: int, reach: int) -> int:
        """The last resort: inside a word, though not before an accent or within a frame's own marks."""
        for cut in range(reach, done, -1):
            if self.can_cut(cut) and not unicodedata.category(self.text[cut]).startswith("M"):
                return cut
        return max(reach, done + 1)

    def overlap_start(self, start: int, cut: int) -> int | None:
        """Where the longest tail of a piece that may be repeated begins, at a sentence or word."""
        if not self.budget.overlap.size:
            return None
        cut = start + len(self.text[start:cut].rstrip())

        def is_short(position: int) -> bool:
            return self.budget.may_repeat(self.text[position:cut])

        earliest = start + bisect_left(range(start, cut), True, lo=1, key=is_short)
        for boundary in _IN_LINES if self.verbatim else _IN_PROSE:
            for match in boundary.finditer(self.text, earliest - 1, cut):
                position = self.next_start(match.end())
                splits_line = self.frame_at(position) and self.text[position - 1] != "\n"
                if position < cut and self.can_cut(position) and not splits_line:
                    return position
        return None


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
