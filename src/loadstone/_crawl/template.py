"""A site's template, learned from a sample. What a page has beyond the template is the page's own text."""

import dataclasses
import re
import statistics
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from loadstone._content import Content, Doubt, PageSignals
from loadstone._crawl.parsing import wording_of
from loadstone._hashes import hash_of
from loadstone._html import PERIPHERAL
from loadstone._model import Part
from loadstone._text import headings, split_blocks

# Fewer pages than this share a thing by chance.
_FEWEST = 3
_NEARLY_ALL = 0.8
# Longer text is a passage. Shorter text may be a value that pages share, such as a colour.
_PASSAGE_WORDS = 12
# Chrome that the sample did not show is known by standing on this many pages in a row.
_STREAK = 5
_MOST_PLACES = 5000
_LETTER = re.compile(r"[^\W_]")


class Template(NamedTuple):
    """It is stored as JSON, so its sets are lists."""

    # The places of the boxes that pages share, and how many a page has.
    frame: Sequence[int]
    frame_size: int
    # The marks of the blocks that recur.
    chrome: Sequence[int]


class Mark(NamedTuple):
    """Equal for blocks that say the same in the same place, and for any two menus there."""

    place: int
    block: int

    @classmethod
    def of(cls, doubt: Doubt) -> "Mark":
        if doubt.is_menu:
            return cls(0, doubt.place)
        return cls(doubt.place, zlib.crc32(wording_of(doubt).encode(), doubt.place))


class TemplateFilter:
    """Learns from the sample, and then puts back on each page the doubted text that is its own."""

    def __init__(self, stored: Template | None) -> None:
        self._frames: list[list[int]] = []
        # The number of sampled pages with each mark, and with doubts in each place.
        self._marks: Counter[Mark] = Counter()
        self._places: Counter[int] = Counter()
        self._passages: set[Mark] = set()
        # For each place, the marks on the last page that had it, with the number of pages in a row.
        self._streaks: dict[int, dict[int, int]] = {}
        self._use(stored or Template([], 0, []))

    def learn(self, page: PageSignals) -> None:
        marks = {Mark.of(doubt): doubt for doubt in page.doubts}
        self._frames += [page.frame] if page.frame else []
        self._marks.update(marks.keys())
        self._places.update({mark.place for mark in marks})
        self._passages.update(
            mark for mark, doubt in marks.items() if doubt.words > _PASSAGE_WORDS and not doubt.is_menu
        )

    def settle(self) -> Template | None:
        """End the sample. The stored template stands for as long as it fits; a new one is returned."""
        learned = None
        if len(self._frames) >= _FEWEST and 2 * sum(map(self._fits, self._frames)) < len(self._frames):
            self._use(learned := self._learned())
        least = max(_FEWEST, _NEARLY_ALL * len(self._frames))
        self._chrome.update(mark.block for mark, pages in self._marks.items() if pages >= least)
        self._frames, self._marks, self._passages = [], Counter(), set()
        return learned

    def completed(self, content: Content) -> Content:
        """A page that the template does not fit has no evidence but its own."""
        page = content.web.signals
        if not (page and page.doubts):
            return content
        marks = list(map(Mark.of, page.doubts))
        if not (self._fits(page.frame) or any(mark.block in self._chrome for mark in marks)):
            return content
        is_own = self._own(page.doubts, marks)
        own = [doubt for doubt, is_kept in zip(page.doubts, is_own, strict=True) if is_kept]
        doubted, restored = (sum(doubt.words for doubt in doubts) for doubts in (page.doubts, own))
        omitted = Counter(content.omitted) + Counter({"page-chrome": doubted - restored})
        content = dataclasses.replace(content, omitted=dict(omitted - Counter({PERIPHERAL: doubted})))
        if not own:
            return content
        (part,) = content.parts
        return dataclasses.replace(
            content, parts=[_with(part, own)], content_hash=hash_of(content.content_hash, is_own)
        )

    def _use(self, template: Template) -> None:
        self._frame, self._frame_size, self._chrome = (
            set(template.frame),
            template.frame_size,
            {*template.chrome},
        )

    def _fits(self, frame: list[int]) -> bool:
        return 2 * len(self._frame.intersection(frame)) > min(len(frame), self._frame_size)

    def _learned(self) -> Template:
        boxes = Counter(place for frame in self._frames for place in frame)
        return Template(
            sorted(place for place, pages in boxes.items() if pages >= _FEWEST),
            statistics.median_low(map(len, self._frames)),
            sorted(
                mark.block
                for mark, pages in self._marks.items()
                if pages >= _FEWEST and (2 * pages >= self._places[mark.place] or mark in self._passages)
            ),
        )

    def _own(self, doubts: list[Doubt], marks: list[Mark]) -> list[bool]:
        runs = self._extend_streaks(doubts, marks)
        own = [
            mark.block not in self._chrome
            and run <= _STREAK
            and _LETTER.search(wording_of(doubt)) is not None
            for doubt, mark, run in zip(doubts, marks, runs, strict=True)
        ]
        for at in reversed(range(len(doubts) - 1)):
            own[at] |= doubts[at].leads and own[at + 1]
        return own

    def _extend_streaks(self, doubts: list[Doubt], marks: list[Mark]) -> list[int]:
        if len(self._streaks) > _MOST_PLACES:
            self._streaks.clear()
        placed = [(doubt.place, mark.block) for doubt, mark in zip(doubts, marks, strict=True)]
        runs = [self._streaks.get(place, {}).get(block, 0) + 1 for place, block in placed]
        self._streaks |= {place: {} for place, _ in placed}
        for (place, block), run in zip(placed, runs, strict=True):
            self._streaks[place][block] = run
        return runs


def _with(part: Part, doubts: list[Doubt]) -> Part:
    """The part with each of these in its place."""
    blocks, texts, anchors = split_blocks(part.text), [], []
    start = used = 0
    for doubt in doubts:
        passed = blocks[start : doubt.after]
        opened = used + len(headings("\n\n".join(passed)))
        texts += [*passed, doubt.text]
        anchors += [*part.anchors[used:opened], *doubt.anchors]
        start, used = doubt.after, opened
    text = "\n\n".join(filter(None, [*texts, *blocks[start:]]))
    return dataclasses.replace(part, text=text, anchors=[*anchors, *part.anchors[used:]])
