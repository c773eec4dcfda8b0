"""Judges a site's pages in link order: redirects, twins, traps and boilerplate, and which links to follow."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from loadstone import _urls
from loadstone._content import Content, Input
from loadstone._crawl import error_pages, traps
from loadstone._crawl.duplicates import Duplicates, plainer_forms
from loadstone._crawl.links import Links
from loadstone._crawl.sieve import BoilerplateFilter
from loadstone._errors import Duplicate, Failed, Problem, Skipped
from loadstone._net.messages import Transient
from loadstone._sources.protocol import CrawlHook, Source, Verdict
from loadstone._store.frontier import Frontier
from loadstone._store.temp_tables import Texts

if TYPE_CHECKING:
    from loadstone._crawl.source import WebSource

_CATCH_ALL = "The site serves this same text for URLs that don't exist, so this URL may not be its own."


class Crawl(CrawlHook):
    def __init__(self, frontier: Frontier, sources: Sequence[Source]) -> None:
        super().__init__(frontier, sources)
        self._crawls = cast("dict[int, WebSource]", self.sources)
        context, lane = sources[0].context, sources[0].lane
        self._duplicates = Duplicates(Texts(context.db, lane))
        self._links = Links(frontier, self._crawls, self._duplicates)
        self._boilerplate = BoilerplateFilter(context, lane)
        self._deferred: set[str] = set()

    async def decide(self, item: Input, content: Content, last_good: Content | None) -> list[Verdict]:
        source = self._crawls[item.source]
        is_start = item.key == source.root
        if content.problem and (last_good or not content.content_hash):
            return [await self._unread(item, content, last_good, is_start)]
        verdicts = []
        if content.url and content.url != item.key:
            verdicts.append(Verdict(item, content, Duplicate("redirect", f"It redirects to {content.url}")))
            if not (target := self._claim(item, content.url)):
                if is_start:
                    source.gave_text = not self.frontier.problem(content.url)
                    await self._links.follow_start(item, content)
                return verdicts
            item, source = target, self._crawls[target.source]
            content = dataclasses.replace(content, moved=None)
            is_start = is_start or item.key == source.root
        elif not is_start and self._defer(item, content):
            return []
        problem = self._problem_of(item, content, source)
        if is_start:
            await self._links.follow_start(item, content)
        elif problem and self._is_a_mirror_in_a_mirror(item, content):
            self._follow_all_but_beneath(item, content)
        else:
            self._links.follow(item, content, is_duplicate=isinstance(problem, Duplicate))
        return [*verdicts, Verdict(item, content, problem)]

    def _is_a_mirror_in_a_mirror(self, item: Input, content: Content) -> bool:
        """A twin beneath a twin, by a link that it repeats: one page is served at every depth."""
        if not (item.found_on and traps.repeats_its_path(item.key, item.found_on, content.links)):
            return False
        first = self._duplicates.first_with(content)
        above, top = _urls.directory(item.found_on), first and _urls.directory(first)
        return bool(top and above.startswith(top) and above != top)

    def _follow_all_but_beneath(self, item: Input, content: Content) -> None:
        folder = _urls.directory(item.key)
        for url in content.links:
            if url.startswith(folder):
                self.frontier.add(
                    Input(url, item.depth + 1, item.key, problem=traps.mirror(), source=item.source)
                )
        others = [url for url in content.links if not url.startswith(folder)]
        self._links.follow(item, dataclasses.replace(content, links=others), is_duplicate=True)

    async def _unread(
        self, item: Input, content: Content, last_good: Content | None, is_start: bool
    ) -> Verdict:
        """In a sync, a page that is down goes on linking to its children and standing for its text."""
        source, problem = self._crawls[item.source], content.problem
        assert problem
        gone = isinstance(problem, Skipped) or problem.reason == "http-410"
        if is_start or (not last_good and (isinstance(problem, Transient) or problem.reason == "host-down")):
            source.incomplete = True
        if last_good and not gone:
            if is_start:
                source.settle_scope(last_good)
            self._links.follow(item, last_good, is_duplicate=False)
            self._links.follow(item, content, is_duplicate=False)
            if last_good.url and last_good.url != item.key:
                self.frontier.add(Input(last_good.url, item.depth, item.key, source=item.source))
            if isinstance(problem, Failed) and last_good.url == item.key and last_good.text_hash:
                self._duplicates.add(item.key, last_good)
                return Verdict(item, last_good, problem)
        return Verdict(item, content, problem)

    def _claim(self, item: Input, url: str) -> Input | None:
        """The input at a redirect's end, unless that has had its turn."""
        self.frontier.add(Input(url, item.depth, item.key, source=item.source))
        target = self.frontier.waiting(url)
        if target and self.frontier.take(url):
            return dataclasses.replace(target, depth=min(target.depth, item.depth))
        return None

    def _defer(self, item: Input, content: Content) -> bool:
        """Let a better URL for the same text go first, if one is still to come."""
        if item.key in self._deferred:
            self._deferred.remove(item.key)
            return False
        if (
            not (content.page or item.key.endswith(".md"))
            or self._crawls[item.source].options.keep_duplicates
        ):
            return False
        better = plainer_forms(item.key)
        if (canonical := content.page and content.page.canonical) and canonical != item.key:
            better.append(canonical)
            if not self._crawls[item.source].refusal(canonical, item.depth):
                self.frontier.add(Input(canonical, item.depth, item.key, source=item.source))
        if not any(map(self.frontier.waiting, better)):
            return False
        self._deferred.add(item.key)
        self.frontier.requeue(item.key)
        return True

    def _problem_of(self, item: Input, content: Content, source: WebSource) -> Problem | None:
        if content.noindex:
            return Skipped(
                "noindex", "The page asks not to be indexed. On your own site, pass --ignore-robots."
            )
        if content.is_sitemap:
            return Skipped(
                "sitemap", f"It is a sitemap of {len(content.links)} URLs, which have their own lines."
            )
        if content.problem or not content.parts:
            return content.problem or Skipped("empty", "The page has no text.")
        if source.options.keep_duplicates:
            return None
        if duplicate := self._duplicates.original_of(item.key, content):
            source.gave_text = True
            is_alias = any(duplicate.detail.endswith(form) for form in plainer_forms(item.key))
            return (
                error_pages.soft_404()
                if content.page and content.page.catch_all and not is_alias
                else duplicate
            )
        if error := error_pages.error_notice(content, item.key):
            return error
        if content.page and content.page.catch_all and _CATCH_ALL not in content.warnings:
            content.warnings.append(_CATCH_ALL)
        self._duplicates.add(item.key, content)
        return None

    def release(self, verdict: Verdict) -> list[Verdict]:
        return self._boilerplate.add(verdict, self._crawls[verdict.item.source].options)

    def release_all(self) -> list[Verdict]:
        self._links.advise()
        return self._boilerplate.finish()

    def look_ahead(self, item: Input, content: Content) -> list[Input]:
        return self._links.likely(item, content)
