"""Holds a site's first pages until what they have in common is known, and judges every page by that."""

from loadstone._content import Result
from loadstone._crawl.boilerplate import BoilerplateFilter
from loadstone._crawl.parsing import main_text
from loadstone._crawl.template import Template, TemplateFilter
from loadstone._options import Options
from loadstone._store.ledger import Notes
from loadstone._store.sync_cache import SyncCache

_SAMPLE = 30
# Files and failures wait among the pages, to keep the order.
_MOST_HELD = 4 * _SAMPLE
# What fewer pages show is not stored, so that a site that grows is learned again.
_FEWEST_PAGES = 6


class Sample:
    def __init__(self, site: str, cache: SyncCache, notes: Notes) -> None:
        self._site, self._cache = site, cache
        self.boilerplate = BoilerplateFilter(cache.boilerplate(site), _SAMPLE, notes)
        self._template = TemplateFilter(Template(*stored) if (stored := cache.template(site)) else None)
        self._held: list[tuple[Result, Options | None]] = []
        self._pages = 0
        self._has_doubts = self._is_over = False

    def add(self, result: Result, options: Options) -> list[Result]:
        """The results that can now go on. A page that is down comes with its stored text, and its copies."""
        content, is_first = result.content, not self._held
        page = content.web.signals if content.parts and content.text_hash and not options.raw else None
        self._held.append((result, options if page else None))
        if self._is_over or (is_first and not page):
            return self._release()
        if page:
            self._pages += 1
            self._has_doubts |= bool(page.doubts)
            self._template.learn(page)
            if not options.keep_boilerplate and not self.boilerplate.learn(main_text(content)):
                self._settle_boilerplate()
        if self._pages >= _SAMPLE or len(self._held) >= _MOST_HELD:
            return self.finish()
        # Pages wait only for as long as the sample can still change them.
        return [] if self._has_doubts or self.boilerplate.is_learning else self._release()

    def finish(self) -> list[Result]:
        if not self._is_over:
            self._is_over = True
            self._settle_boilerplate()
            if (template := self._template.settle()) and self._pages >= _FEWEST_PAGES:
                self._cache.keep_template(self._site, list(template))
        return self._release()

    def _settle_boilerplate(self) -> None:
        if (passages := self.boilerplate.settle(_FEWEST_PAGES)) is not None:
            self._cache.keep_boilerplate(self._site, passages)

    def _release(self) -> list[Result]:
        held, self._held = self._held, []
        return [self._judged(result, options) if options else result for result, options in held]

    def _judged(self, result: Result, options: Options) -> Result:
        content = self._template.completed(result.content)
        return Result(
            result.item, content if options.keep_boilerplate else self.boilerplate.stripped(content)
        )
