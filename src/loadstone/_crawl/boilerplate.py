"""Passages that stand on nearly every page of a site. One copy of each is kept."""

import dataclasses
import re
import statistics
from collections import Counter

from loadstone._content import Content
from loadstone._crawl.dates import without_dates
from loadstone._hashes import hash_of
from loadstone._omissions import count_words
from loadstone._store.ledger import Notes
from loadstone._store.sync_cache import SyncCache
from loadstone._text import split_blocks, without_link_targets

_FEWEST_PAGES = 6
_SHARE = 0.8
_SHORTEST, _LONGEST = 20, 3000
_STRUCTURE = re.compile(r"^[ >]*(?:[-*+] |\d+\. )?(?:#{1,6} |```|~~~|\||\$\$|<table)", re.M)


def _may_be_removed(block: str) -> bool:
    """Not code, a table or a heading, and not a label that introduces what follows it."""
    sized = _SHORTEST <= len(block) <= _LONGEST
    return sized and not block.rstrip("*_ ").endswith((":", "：")) and not _STRUCTURE.search(block)


class BoilerplateFilter:
    """Learns a site's boilerplate from a sample of some size, then takes that out of every page."""

    def __init__(self, site: str, sample: int, cache: SyncCache, notes: Notes) -> None:
        self._site, self._sample, self._cache, self._notes = site, sample, cache, notes
        # While learning: each page's blocks and size, and the number of pages with each block.
        self._pages: list[tuple[set[str], int]] = []
        self._counts: Counter[str] = Counter()
        # After it: the passages by their dateless form, so that "Updated on ..." is still known tomorrow.
        self._known: dict[str, str] | None = None
        self._sizes: set[int] = set()
        self._kept: set[int] = set()
        if (stored := cache.boilerplate(site)) is not None:
            self._know(stored)

    @property
    def is_learning(self) -> bool:
        return bool(self._pages)

    def passages(self) -> list[str]:
        return list(self._known.values()) if self._known else []

    def learn(self, text: str) -> None:
        if self._known is not None:
            return
        plain = without_link_targets(text)
        counts = Counter(split_blocks(plain))
        # What repeats within a page is a pattern of its content.
        blocks = [block for block, count in counts.items() if count == 1 and _may_be_removed(block)]
        self._pages.append((set(blocks), len(plain)))
        self._counts.update(blocks)
        # Learning ends as soon as no passage can qualify any more.
        fewest_misses = len(self._pages) - max(self._counts.values(), default=0)
        if len(self._pages) >= self._sample or fewest_misses > round(self._sample * (1 - _SHARE)):
            self.settle()

    def settle(self) -> None:
        if self._known is None:
            can_tell = len(self._pages) >= _FEWEST_PAGES
            self._know(passages := self._common() if can_tell else [])
            if can_tell:
                self._cache.keep_boilerplate(self._site, passages)

    def stripped(self, content: Content) -> Content:
        if not self._known:
            return content
        (part,) = content.parts
        text, removed = self._strip(part.text, self._known)
        for passage in removed:
            self._notes.boilerplate[passage] = self._notes.boilerplate.get(passage, 0) + 1
        return dataclasses.replace(
            content,
            parts=[dataclasses.replace(part, text=text)] if removed else content.parts,
            content_hash=hash_of(content.content_hash, removed),
            omitted=dict(Counter(content.omitted) + Counter(boilerplate=count_words(" ".join(removed)))),
        )

    def _common(self) -> list[str]:
        pages = len(self._pages)
        common = [block for block, count in self._counts.items() if count >= _SHARE * pages]
        shares = [
            sum(len(block) for block in common if block in blocks) / size for blocks, size in self._pages
        ]
        if statistics.median(shares) > 0.4:
            # So much in common is a family of like pages, whose shared terms are their content.
            return [block for block in common if self._counts[block] == pages]
        return common

    def _know(self, passages: list[str]) -> None:
        self._known = {without_dates(passage): passage for passage in passages}
        self._sizes = {size for passage in passages for size in range(len(passage) - 12, len(passage) + 13)}
        self._pages, self._counts = [], Counter()

    def _strip(self, text: str, known: dict[str, str]) -> tuple[str, list[str]]:
        """The text without the passages that an earlier page has kept, and those passages."""
        kept, removed, blocks = [], [], split_blocks(text)
        for block in blocks:
            plain = without_link_targets(block)
            passage = known.get(without_dates(plain)) if len(plain) in self._sizes else None
            if passage and hash(plain) in self._kept:
                removed.append(passage)
            else:
                kept.append(block)
                if passage:  # with another date it says something else, and is kept again
                    self._kept.add(hash(plain))
        if not removed or all(block.startswith("#") for block in kept):
            return text, []
        return "\n\n".join(kept), removed
