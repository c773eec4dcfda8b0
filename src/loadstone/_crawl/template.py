"""A site's template, as the pages around each page show it. What a page has beyond that is its own text."""

import dataclasses
import re
import zlib
from collections import Counter, deque

from loadstone import _urls
from loadstone._content import Content, Doubt, PageSignals
from loadstone._crawl.parsing import wording_of
from loadstone._hashes import hash_of
from loadstone._html import PERIPHERAL
from loadstone._model import Part
from loadstone._store.sync_cache import SyncCache
from loadstone._text import headings, split_blocks

# The latest pages, which are the evidence. So a template may differ by section, and change at any time.
_WINDOW = 150
# Fewer pages than this share a thing by chance. This many show a section's template.
_FEWEST, _MANY = 3, 8
_NEARLY_ALL = 0.8
# Two pages have one template if they share this many of their outermost boxes, or most of them.
_SHARED_BOXES = 4
# Longer text is a passage. Shorter text may be a value that pages share, such as a colour.
_PASSAGE_WORDS = 12
_LETTER = re.compile(r"[^\W_]")


class TemplateFilter:
    """Is shown a site's pages in order, and puts back on each the doubted text that is its own."""

    def __init__(self, cache: SyncCache) -> None:
        self._cache = cache
        # What each page of the window has, and how many have each: boxes, and doubts' places, marks, texts.
        self._window: deque[set[tuple[str, int]]] = deque()
        self._pages_with: Counter[tuple[str, int]] = Counter()

    def see(self, key: str, page: PageSignals) -> list[int]:
        """Returns the marks of the page's doubts."""
        marks = [_mark_of(doubt, key) for doubt in page.doubts]
        things = {("box", place) for place in page.frame}
        for doubt, mark in zip(page.doubts, marks, strict=True):
            things |= {("place", doubt.place), ("mark", mark), ("text", hash(doubt.text))}
        self._window.append(things)
        self._pages_with.update(things)
        for thing in self._window.popleft() if len(self._window) > _WINDOW else ():
            self._pages_with[thing] -= 1
            if not self._pages_with[thing]:
                del self._pages_with[thing]
        return marks

    def completed(self, key: str, content: Content, marks: list[int]) -> Content:
        page = content.web.signals
        if not (page and marks and (verdicts := self._verdicts(key, page, marks))):
            return content
        own = [doubt for doubt, is_own in zip(page.doubts, verdicts, strict=True) if is_own]
        doubted, restored = (sum(doubt.words for doubt in doubts) for doubts in (page.doubts, own))
        omitted = Counter(content.omitted) + Counter({"page-chrome": doubted - restored})
        content = dataclasses.replace(content, omitted=dict(omitted - Counter({PERIPHERAL: doubted})))
        if not own:
            return content
        (part,) = content.parts
        return dataclasses.replace(
            content, parts=[_with(part, own)], content_hash=hash_of(content.content_hash, verdicts)
        )

    def _verdicts(self, key: str, page: PageSignals, marks: list[int]) -> list[bool]:
        """Whether each doubt is the page's own. None are given for a page that has too few like it."""
        stored, alike = self._cache.verdicts(key), self._pages_like(page, marks)
        if alike < _FEWEST and stored.keys().isdisjoint(marks):
            return []
        # A stored verdict stands, so that a page's text does not change because other pages have.
        verdicts = {
            mark: stored[mark] if mark in stored else not self._is_chrome(doubt, mark, alike)
            for doubt, mark in zip(page.doubts, marks, strict=True)
        }
        if verdicts != stored:
            self._cache.keep_verdicts(key, verdicts)
        own = [verdicts[mark] for mark in marks]
        for at in reversed(range(len(own) - 1)):
            own[at] |= page.doubts[at].leads and own[at + 1]
        return own

    def _pages_like(self, page: PageSignals, marks: list[int]) -> int:
        """How many pages, with this one, share its frame or one of its doubts."""
        boxes = sorted((self._pages_with["box", place] for place in page.frame), reverse=True)
        by_frame = boxes[min(len(boxes) // 2, _SHARED_BOXES - 1)]
        return max(by_frame, *(self._pages_with["mark", mark] for mark in marks))

    def _is_chrome(self, doubt: Doubt, mark: int, alike: int) -> bool:
        pages = self._pages_with["mark", mark]
        # A box that is named after its page gives all within it another place.
        most = max(pages, self._pages_with["text", hash(doubt.text)])
        if not _LETTER.search(wording_of(doubt)) or most >= max(2, min(alike - 1, _NEARLY_ALL * alike)):
            return True
        # What only some pages share may be one section's chrome, but not if it stands amid the content.
        if doubt.is_inside or pages < _FEWEST:
            return False
        if doubt.is_menu or doubt.words > _PASSAGE_WORDS:
            return pages >= min(_MANY, alike / 4)
        return pages >= max(_MANY, _NEARLY_ALL * self._pages_with["place", doubt.place])


def _mark_of(doubt: Doubt, url: str) -> int:
    """Equal for blocks that say the same in the same place, and for any two menus there."""
    path = _urls.path(url)
    wording = "" if doubt.is_menu else wording_of(doubt).replace(path if len(path) > 1 else url, "")
    return zlib.crc32(wording.encode(), doubt.place)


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
