"""Decides on a site's pages in link order: redirects, duplicates, traps, and which links to follow."""

from __future__ import annotations

import dataclasses

from loadstone import _urls
from loadstone._content import Content, Result
from loadstone._crawl import error_pages, traps
from loadstone._crawl.boilerplate import BoilerplateFilter
from loadstone._crawl.duplicates import Duplicates, plainer_forms
from loadstone._crawl.links import Links
from loadstone._crawl.seed import Seed
from loadstone._errors import Duplicate, Failed, Problem, Skipped
from loadstone._model import Input
from loadstone._net.messages import Transient
from loadstone._store.frontier import Frontier

_CATCH_ALL = "The site serves this same text for URLs that don't exist, so this URL may not be its own."


class Crawl:
    def __init__(
        self,
        seeds: dict[int, Seed],
        frontier: Frontier,
        duplicates: Duplicates,
        boilerplate: BoilerplateFilter,
    ) -> None:
        self._seeds, self._frontier = seeds, frontier
        self._duplicates, self._boilerplate = duplicates, boilerplate
        self._links = Links(frontier, seeds, duplicates)
        self._deferred: set[str] = set()

    async def read(self, item: Input, previous: Content | None) -> Content:
        return await self._seeds[item.source].read(item, previous)

    async def decide(self, item: Input, content: Content, last_good: Content | None) -> list[Result]:
        seed, url, results = self._seeds[item.source], content.web.url, []
        if (links := seed.policy.links(item, content, seed.scope)) is not None:
            for link in links:
                self._frontier.add(dataclasses.replace(link, source=item.source))
            return [Result(item, content.refused(_noindex()) if content.web.noindex else content)]
        is_start = item.key == seed.url
        if content.problem and (last_good or not content.content_hash):
            return [Result(item, self._unread(item, content, last_good, is_start))]
        if url and url != item.key and seed.policy.merges_redirects:
            results.append(Result(item, content.refused(Duplicate("redirect", f"It redirects to {url}"))))
            if not (target := self._claim(item, url)):
                if is_start:
                    seed.source.gave_text = not self._frontier.problem(url)
                    await self._links.follow_start(item, content)
                return results
            item, seed = target, self._seeds[target.source]
            content = dataclasses.replace(content, moved=None)
            is_start = is_start or item.key == seed.url
        elif not is_start and self._defer(item, content):
            return []
        problem = self._problem_of(item, content, seed)
        if is_start:
            await self._links.follow_start(item, content)
        elif problem and self._is_a_mirror_in_a_mirror(item, content):
            self._follow_all_but_beneath(item, content)
        else:
            self._links.follow(item, content, is_duplicate=isinstance(problem, Duplicate))
        return [*results, Result(item, _with_problem(content, problem))]

    def release(self, result: Result) -> list[Result]:
        return self._boilerplate.add(result, self._seeds[result.item.source].options)

    def release_all(self) -> list[Result]:
        self._links.advise()
        return self._boilerplate.finish()

    def look_ahead(self, item: Input, content: Content) -> list[Input]:
        return self._links.likely(item, content)

    def _is_a_mirror_in_a_mirror(self, item: Input, content: Content) -> bool:
        """A duplicate beneath a duplicate, by a link that it repeats: one page is served at every depth."""
        if not (item.found_on and traps.repeats_its_path(item.key, item.found_on, content.web.links)):
            return False
        first = self._duplicates.first_with(content)
        above, top = _urls.directory(item.found_on), first and _urls.directory(first)
        return bool(top and above.startswith(top) and above != top)

    def _follow_all_but_beneath(self, item: Input, content: Content) -> None:
        folder = _urls.directory(item.key)
        for url in content.web.links:
            if url.startswith(folder):
                self._frontier.add(
                    Input(
                        url,
                        depth=item.depth + 1,
                        found_on=item.key,
                        problem=traps.mirror(),
                        source=item.source,
                    )
                )
        others = [url for url in content.web.links if not url.startswith(folder)]
        web = dataclasses.replace(content.web, links=others)
        self._links.follow(item, dataclasses.replace(content, web=web), is_duplicate=True)

    def _unread(self, item: Input, content: Content, last_good: Content | None, is_start: bool) -> Content:
        """In a sync, a page that is down goes on linking to its children and standing for its text."""
        seed, problem = self._seeds[item.source], content.problem
        assert problem
        gone = isinstance(problem, Skipped) or problem.reason == "http-410"
        if is_start or (not last_good and (isinstance(problem, Transient) or problem.reason == "host-down")):
            seed.source.incomplete = True
        if last_good and not gone:
            if is_start:
                seed.settle_scope(last_good)
            self._links.follow(item, last_good, is_duplicate=False)
            self._links.follow(item, content, is_duplicate=False)
            if last_good.web.url and last_good.web.url != item.key:
                self._frontier.add(
                    Input(last_good.web.url, depth=item.depth, found_on=item.key, source=item.source)
                )
            if isinstance(problem, Failed) and last_good.web.url == item.key and last_good.text_hash:
                self._duplicates.add(item.key, last_good)
                return dataclasses.replace(last_good, problem=problem, warnings=[], attachments={})
        return _with_problem(content, problem)

    def _claim(self, item: Input, url: str) -> Input | None:
        """The input at a redirect's end, unless that has had its turn."""
        self._frontier.add(Input(url, depth=item.depth, found_on=item.key, source=item.source))
        target = self._frontier.waiting(url)
        if target and self._frontier.take(url):
            return dataclasses.replace(target, depth=min(target.depth, item.depth))
        return None

    def _defer(self, item: Input, content: Content) -> bool:
        """Let a better URL for the same text go first, if one is still to come."""
        if item.key in self._deferred:
            self._deferred.remove(item.key)
            return False
        if (
            not (content.web.signals or item.key.endswith(".md"))
            or self._seeds[item.source].options.keep_duplicates
        ):
            return False
        better = plainer_forms(item.key)
        if (canonical := content.web.signals and content.web.signals.canonical) and canonical != item.key:
            better.append(canonical)
            if not self._seeds[item.source].refusal(canonical, item.depth):
                self._frontier.add(Input(canonical, depth=item.depth, found_on=item.key, source=item.source))
        if not any(map(self._frontier.waiting, better)):
            return False
        self._deferred.add(item.key)
        self._frontier.requeue(item.key)
        return True

    def _problem_of(self, item: Input, content: Content, seed: Seed) -> Problem | None:
        if content.web.noindex:
            return _noindex()
        if content.web.is_sitemap:
            return Skipped(
                "sitemap", f"It is a sitemap of {len(content.web.links)} URLs, which have their own lines."
            )
        if content.problem or not (content.parts or content.attachments):
            return content.problem or Skipped("empty", "The page has no text.")
        if seed.options.keep_duplicates:
            return None
        page = content.web.signals
        if original := self._duplicates.original_of(item.key, content):
            seed.source.gave_text = True
            if page and page.catch_all and original not in plainer_forms(item.key):
                return error_pages.soft_404()
            reason = "canonical" if page and original == page.canonical else "same-text"
            return Duplicate(reason, f"Its text is that of {original}")
        if error := error_pages.error_notice(content, item.key):
            return error
        if page and page.catch_all and _CATCH_ALL not in content.warnings:
            content.warnings.append(_CATCH_ALL)
        self._duplicates.add(item.key, content)
        return None


def _noindex() -> Problem:
    return Skipped("noindex", "The page asks not to be indexed. On your own site, pass --ignore-robots.")


def _with_problem(content: Content, problem: Problem | None) -> Content:
    """Its own problem leaves it its warnings."""
    if not problem:
        return content
    return dataclasses.replace(content, parts=()) if problem is content.problem else content.refused(problem)
