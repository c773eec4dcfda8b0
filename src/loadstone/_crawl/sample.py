"""Holds a site's pages until enough others have been seen to judge them by."""

from collections import deque
from typing import NamedTuple

from loadstone._content import Result
from loadstone._crawl.boilerplate import BoilerplateFilter
from loadstone._crawl.parsing import main_text
from loadstone._crawl.template import TemplateFilter
from loadstone._options import Options
from loadstone._store.ledger import Notes
from loadstone._store.sync_cache import SyncCache

_SAMPLE = 30
# Files and failures wait among the pages, to keep the order.
_MOST_HELD = 4 * _SAMPLE


class _Held(NamedTuple):
    result: Result
    # None for anything but a page.
    options: Options | None
    marks: list[int]
    # It waits until this many pages have been seen.
    until: int


class Sample:
    def __init__(self, site: str, cache: SyncCache, notes: Notes) -> None:
        self.boilerplate = BoilerplateFilter(site, _SAMPLE, cache, notes)
        self._template = TemplateFilter(cache)
        self._held: deque[_Held] = deque()
        self._pages = 0

    def add(self, result: Result, options: Options) -> list[Result]:
        """The results that can now go on. A page that is down comes with its stored text, and its copies."""
        item, content = result
        page = content.web.signals if content.parts and content.text_hash and not options.raw else None
        marks = self._template.see(item.key, page) if page else []
        until = self._pages + _SAMPLE if marks else 0
        self._held.append(_Held(result, options if page else None, marks, until))
        if page:
            self._pages += 1
            if not options.keep_boilerplate:
                self.boilerplate.learn(main_text(content))
        if len(self._held) >= _MOST_HELD:
            self.boilerplate.settle()
        released = []
        while self._held and not self.boilerplate.is_learning and self._is_due(self._held[0]):
            released.append(self._judged(self._held.popleft()))
        return released

    def finish(self) -> list[Result]:
        self.boilerplate.settle()
        held, self._held = self._held, deque()
        return list(map(self._judged, held))

    def _is_due(self, first: _Held) -> bool:
        return first.until <= self._pages or len(self._held) >= _MOST_HELD

    def _judged(self, held: _Held) -> Result:
        if not held.options:
            return held.result
        item, content = held.result
        content = self._template.completed(item.key, content, held.marks)
        return Result(item, content if held.options.keep_boilerplate else self.boilerplate.stripped(content))
