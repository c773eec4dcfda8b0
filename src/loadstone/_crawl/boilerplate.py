"""Passages that stand on nearly every page of a site. One copy of each is kept."""

from __future__ import annotations

import re
import statistics
from collections import Counter

from loadstone._crawl.dates import with_dates_of, without_dates
from loadstone._crawl.parsing import without_link_targets
from loadstone._text import split_blocks

SAMPLE = 30
_FEWEST_PAGES = 6
_SHARE = 0.8
_SHORTEST, _LONGEST = 20, 3000
_STRUCTURE = re.compile(r"^[ >]*(?:[-*+] |\d+\. )?(?:#{1,6} |```|~~~|\||\$\$|<table)", re.M)


def _may_be_removed(block: str) -> bool:
    """Not code, a table or a heading, and not a label that introduces what follows it."""
    sized = _SHORTEST <= len(block) <= _LONGEST
    return sized and not block.rstrip("*_ ").endswith((":", "：")) and not _STRUCTURE.search(block)


class Learner:
    """Watches a site's first pages. It is done as soon as no passage can qualify any more."""

    def __init__(self) -> None:
        self._pages: list[tuple[set[str], int]] = []
        self._counts: Counter[str] = Counter()

    def add(self, text: str) -> None:
        plain = without_link_targets(text)
        counts = Counter(split_blocks(plain))
        # What repeats within a page is a pattern of its content.
        blocks = [block for block, count in counts.items() if count == 1 and _may_be_removed(block)]
        self._pages.append((set(blocks), len(plain)))
        self._counts.update(blocks)

    @property
    def done(self) -> bool:
        fewest_misses = len(self._pages) - max(self._counts.values(), default=0)
        return len(self._pages) >= SAMPLE or fewest_misses > round(SAMPLE * (1 - _SHARE))

    def passages(self) -> list[str] | None:
        """None if there were too few pages to tell."""
        pages = len(self._pages)
        if pages < _FEWEST_PAGES:
            return None
        common = [block for block, count in self._counts.items() if count >= _SHARE * pages]
        shares = [
            sum(len(block) for block in common if block in blocks) / size for blocks, size in self._pages
        ]
        if statistics.median(shares) > 0.4:
            # So much in common is a family of like pages, whose shared terms are their content.
            return [block for block in common if self._counts[block] == pages]
        return common


class Stripper:
    def __init__(self, passages: list[str]) -> None:
        self.passages = passages
        # By their dateless form, so that "Updated on ..." is still known tomorrow.
        self._known = {without_dates(passage): passage for passage in passages}
        self._sizes = {size for passage in passages for size in range(len(passage) - 12, len(passage) + 13)}
        self._kept: set[str] = set()

    def strip(self, text: str) -> tuple[str, list[str]]:
        """The text without the passages that an earlier page has kept, and those passages."""
        kept, removed, blocks = [], [], split_blocks(text)
        for block in blocks:
            plain = without_link_targets(block)
            passage = self._known.get(without_dates(plain)) if len(plain) in self._sizes else None
            if not passage:
                kept.append(block)
            elif passage in self._kept:
                removed.append(passage)
            else:  # the one copy stays as it was learned, or a moving date would change it every night
                kept.append(block if plain == passage else with_dates_of(passage, block))
                self._kept.add(passage)
        if kept == blocks or all(block.startswith("#") for block in kept):
            return text, []
        return "\n\n".join(kept), removed
