"""Decides on a site's pages in link order: redirects, duplicates, traps, and which links to follow."""

import dataclasses
from collections import Counter

from loadstone import _urls
from loadstone._content import Content, Result
from loadstone._crawl import error_pages, login_links, sitemaps, traps
from loadstone._crawl.api_lists import whole_list
from loadstone._crawl.duplicates import Duplicates, plainer_forms
from loadstone._crawl.parsing import main_text
from loadstone._crawl.sample import Sample
from loadstone._crawl.scopes import Scopes
from loadstone._crawl.seed import Seed
from loadstone._errors import Duplicate, Failed, Problem, Skipped
from loadstone._model import Input
from loadstone._net.messages import Transient
from loadstone._store.frontier import Frontier
from loadstone._store.sync_cache import SyncCache
from loadstone._store.temp_tables import TempTables

_CATCH_ALL = "The site serves this same text for URLs that don't exist, so this URL may not be its own."

_REMEMBERED = 20_000


class Crawl:
    def __init__(
        self,
        seeds: dict[int, Seed],
        frontier: Frontier,
        duplicates: Duplicates,
        sample: Sample,
        tables: TempTables,
        cache: SyncCache,
    ) -> None:
        self._seeds, self._frontier = seeds, frontier
        self._duplicates, self._sample, self._cache = duplicates, sample, cache
        self._links = _Links(frontier, seeds, duplicates, tables)
        self._deferred: set[str] = set()
        self._starts = {seed.url for seed in seeds.values()}

    async def read(self, item: Input, previous: Content | None) -> Content:
        seed = self._seeds[item.source]
        content = await seed.read(item, previous)
        return await whole_list(content, seed, self._starts, self._cache) if item.key == seed.url else content

    async def decide(self, item: Input, content: Content, last_good: Content | None) -> list[Result]:
        seed, url, results = self._seeds[item.source], content.key_after(item.key), []
        has_had_text = last_good and not last_good.problem
        if not has_had_text and seed.guesses_logins(item) and login_links.led_to_login(item, content):
            content, last_good = content.refused(error_pages.login_page()), None
        if (links := seed.policy.links(item, content, seed.scope)) is not None:
            for link in links:
                self._frontier.add(seed.keyed(dataclasses.replace(link, source=item.source)))
            return [Result(item, content.refused(_noindex()) if content.web.noindex else content)]
        is_start = item.key == seed.url
        for page in content.value if isinstance(content.value, list) else ():  # of an API's list
            seed.source.incomplete |= isinstance(page.problem, Failed)
            self._add_link(item, page.key, hops=0, problem=page.problem)
        if content.problem and (last_good or not content.content_hash):
            return [Result(item, self._unread(item, content, last_good, is_start))]
        if url != item.key and seed.policy.merges_redirects:
            results.append(Result(item, content.refused(Duplicate("redirect", f"It redirects to {url}"))))
            if not (target := self._claim(item, content)):
                if is_start:
                    seed.source.gave_text = not self._frontier.problem(url)
                    await self._links.follow_start(item, content)
                return results
            item, seed = target, self._seeds[target.source]
            content = dataclasses.replace(content, moved=None)
            is_start = is_start or item.key == seed.url
        elif not is_start and self._defer(item, content):
            return []
        if not (problem := self._problem_of(item, content, seed)):
            seed.note_loaded(item)
        if is_start:
            await self._links.follow_start(item, content)
        elif problem and self._is_a_mirror_in_a_mirror(item, content):
            self._follow_all_but_beneath(item, content)
        else:
            self._links.follow(item, content, is_duplicate=isinstance(problem, Duplicate))
        return [*results, Result(item, _with_problem(content, problem))]

    def release(self, result: Result) -> list[Result]:
        return self._sample.add(result, self._seeds[result.item.source].options)

    def release_all(self) -> list[Result]:
        self._links.advise()
        return self._sample.finish()

    def boilerplate(self) -> list[str]:
        return self._sample.boilerplate.passages()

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
                self._add_link(item, url, problem=traps.mirror())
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
                self._links.settle_scope(seed, last_good)
            self._links.follow(item, last_good, is_duplicate=False)
            self._links.follow(item, content, is_duplicate=False)
            if last_good.web.url and last_good.key_after(item.key) != item.key:
                self._add_link(item, last_good.web.url, hops=0)
            elif isinstance(problem, Failed) and last_good.text_hash:
                self._duplicates.add(item.key, last_good)
                return dataclasses.replace(last_good.without_members(), problem=problem, warnings=[])
        return _with_problem(content, problem)

    def _add_link(self, page: Input, url: str, *, hops: int = 1, problem: Problem | None = None) -> None:
        self._frontier.add(self._seeds[page.source].keyed(_link(page, url, hops=hops, problem=problem)))

    def _claim(self, item: Input, content: Content) -> Input | None:
        """The input at a redirect's end, unless that has had its turn."""
        self._add_link(item, content.web.url or item.key, hops=0)
        target = self._frontier.waiting(content.key_after(item.key))
        if target and self._frontier.take(target.key):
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
        better = list(plainer_forms(item.key))
        if (canonical := content.web.signals and content.web.signals.canonical) and canonical != item.key:
            better.append(self._seeds[item.source].key_of(canonical))
            if not self._seeds[item.source].refusal(canonical, item.depth):
                self._add_link(item, canonical, hops=0)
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
        if content.problem or not (content.parts or content.members):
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
        if page and page.catch_all and _CATCH_ALL not in content.warnings:
            content.warnings.append(_CATCH_ALL)
        self._duplicates.add(item.key, content)
        return None


def _link(page: Input, url: str, *, hops: int = 1, problem: Problem | None = None) -> Input:
    """A redirect or a canonical link leads no deeper."""
    return Input(url, depth=page.depth + hops, found_on=page.key, problem=problem, source=page.source)


def _noindex() -> Problem:
    return Skipped("noindex", "The page asks not to be indexed. On your own site, pass --ignore-robots.")


def _with_problem(content: Content, problem: Problem | None) -> Content:
    """Its own problem leaves it its warnings."""
    if not problem:
        return content
    return dataclasses.replace(content, parts=()) if problem is content.problem else content.refused(problem)


class _Links:
    """Puts the links that a crawl meets into the frontier, each admitted or refused with a reason."""

    def __init__(
        self, frontier: Frontier, seeds: dict[int, Seed], duplicates: Duplicates, tables: TempTables
    ) -> None:
        self._frontier, self._seeds, self._duplicates = frontier, seeds, duplicates
        self._tables, self._traps, self._scopes = tables, traps.Traps(), Scopes(seeds.values())
        # Links that need no second look. Menus repeat on every page, and this spares the database.
        self._settled: set[str] = set()
        self._admitted: Counter[int] = Counter()
        self._left_out: Counter[int] = Counter()

    def settle_scope(self, seed: Seed, start: Content) -> None:
        seed.settle_scope(start)
        self._scopes.add(seed)
        self._settled.clear()  # what was out of every scope may be within this one

    async def follow_start(self, item: Input, content: Content) -> None:
        seed = self._seeds[item.source]
        self.settle_scope(seed, content)
        if content.web.is_sitemap:
            async for listed in sitemaps.walk(seed, [Input(content.web.url or item.key, found_on=item.key)]):
                self._add_listed(listed, seed, named=True)
            return
        self.follow(item, content, is_duplicate=False)
        if not seed.options.no_sitemaps and seed.options.depth != 0:
            async for listed in sitemaps.listed_urls(seed, content.web.url or seed.url, self._tables):
                self._add_listed(listed, seed, named=False)

    def _add_listed(self, item: Input, seed: Seed, *, named: bool) -> None:
        """Of a sitemap that we found, only the part in scope is met. One that was named is all wanted."""
        item.source = seed.source.index
        if item.problem:
            self._frontier.add(seed.keyed(item))
        elif named and _urls.origin(item.key) == _urls.origin(item.found_on or seed.url):
            item.data = {"listed": True}
            item.problem = seed.scope.refusal_by_rule(item.key, item.depth)
            self._frontier.add(seed.keyed(item))
        elif named or seed.scope.contains(item.key):
            self._meet(item, suspect=False)

    def follow(self, item: Input, content: Content, *, is_duplicate: bool) -> None:
        if len(self._settled) > _REMEMBERED:
            self._settled.clear()
        refresh = [content.web.signals.refresh] if content.web.signals and content.web.signals.refresh else []
        fresh = [url for url in content.web.links + refresh if url not in self._settled]
        if not fresh and not self._traps.suspects_any():
            return  # nothing depends on whether it brings news, which is costly to tell
        news = not is_duplicate and (
            not content.web.signals or self._traps.brings_news(item.key, main_text(content))
        )
        if news:
            self._renew(item.key)
            # A list with the same words on every page is no trap while it leads to new pages.
            self._renew(item.found_on or item.key)
        logins = login_links.labelled_as_login(content)
        for url in fresh:
            link = _link(item, url)
            link.data = {"login": True} if url in logins else {}
            self._meet(link, suspect=not news)

    def _renew(self, url: str) -> None:
        if self._traps.renew(shape := traps.shape_of(url)):
            self._traps.spend(shape, self._frontier.reopen(shape, traps.ALLOWANCE))

    def _meet(self, link: Input, *, suspect: bool) -> None:
        seed, url = self._choose_seed(link), link.key
        clean = link.key if seed.options.keep_duplicates else self._duplicates.cleaned(link.key)
        if not link.problem and clean != link.key:
            self._meet(dataclasses.replace(link, key=clean), suspect=suspect)
            link.problem = Duplicate("tracking", f"Without its tracking or session parameters it is {clean}")
        seed.keyed(link)
        shape = traps.shape_of(link.key) if suspect and not link.problem else ""
        if is_trap := shape and not self._traps.allows(shape):
            link.problem = traps.trap()
        if self._frontier.add(link, tag=shape if is_trap else None):
            self._note(link, seed, shape)
        if not link.problem or link.problem.reason not in ("trap", "limit"):
            self._settled.add(url)

    def _choose_seed(self, link: Input) -> Seed:
        """Give the link to the seed that found it or else to another of this site, or mark it refused."""
        finder = self._scopes.owner(link, self._seeds[link.source])
        link.source = finder.source.index
        link.problem = finder.refusal(link.key, link.depth)
        if link.problem and link.problem.reason == "out-of-scope":
            for other in self._scopes.near(link):
                if other is not finder and not other.refusal(link.key, link.depth):
                    link.source, link.problem = other.source.index, None
                    return other
        return finder

    def _note(self, link: Input, seed: Seed, shape: str) -> None:
        if not link.problem:
            self._admitted[seed.source.index] += 1
            if shape:
                self._traps.spend(shape)
        elif link.problem.reason == "out-of-scope" and _urls.origin(link.key) == _urls.origin(
            link.found_on or link.key
        ):
            self._left_out[seed.source.index] += 1

    def likely(self, item: Input, content: Content) -> list[Input]:
        seed = self._seeds[item.source]
        if not seed.scope_is_settled:
            return []
        fresh = (_link(item, url) for url in content.web.links if url not in self._settled)
        return [
            link
            for link in fresh
            if self._duplicates.cleaned(link.key) == link.key == seed.key_of(link.key)
            and not seed.refusal(link.key, link.depth)
            and not self._frontier.has(link.key)
        ]

    def advise(self) -> None:
        """Say how to widen a scope that left only the start page."""
        for index, count in self._left_out.items():
            seed = self._seeds[index]
            if not self._admitted[index] and seed.options.depth != 0:
                seed.source.context.notes.advice.append(
                    f"Only the start page is below {seed.scope.prefixes[0]}; "
                    f"{count} of its links lead elsewhere "
                    "on the site. To follow them, pass --scope / or a nearer directory."
                )
        self._left_out.clear()
