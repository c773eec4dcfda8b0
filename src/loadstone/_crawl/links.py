"""Puts the links that a crawl meets into the frontier, each admitted or refused with a reason."""

from __future__ import annotations

from collections import Counter

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl import sitemaps, traps
from loadstone._crawl.duplicates import Duplicates
from loadstone._crawl.parsing import main_text
from loadstone._crawl.seed import Seed
from loadstone._errors import Duplicate
from loadstone._model import Input
from loadstone._store.frontier import Frontier

_REMEMBERED = 20_000


class Links:
    def __init__(self, frontier: Frontier, seeds: dict[int, Seed], duplicates: Duplicates) -> None:
        self._frontier, self._seeds, self._duplicates = frontier, seeds, duplicates
        self._traps = traps.Traps()
        # Links that need no second look. Menus repeat on every page, and this spares the database.
        self._settled: set[str] = set()
        self._admitted: Counter[int] = Counter()
        self._left_out: Counter[int] = Counter()

    async def follow_start(self, item: Input, content: Content) -> None:
        seed = self._seeds[item.source]
        seed.settle_scope(content)
        self._settled.clear()  # what was out of every scope may be within this one
        if content.web.is_sitemap:
            async for listed in sitemaps.walk(seed, [Input(content.web.url or item.key, found_on=item.key)]):
                self._add_listed(listed, seed, named=True)
            return
        self.follow(item, content, is_duplicate=False)
        if not seed.options.no_sitemaps and seed.options.depth != 0:
            async for listed in sitemaps.listed_urls(seed, content.web.url or seed.url):
                self._add_listed(listed, seed, named=False)

    def _add_listed(self, item: Input, seed: Seed, *, named: bool) -> None:
        """Of a sitemap that we found, only the part in scope is met. One that was named is all wanted."""
        item.source = seed.source.index
        if item.problem:
            self._frontier.add(item)
        elif named and _urls.origin(item.key) == _urls.origin(item.found_on or seed.url):
            item.data = {"listed": True}
            item.problem = seed.scope.refusal_by_rule(item.key, item.depth)
            self._frontier.add(item)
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
        for url in fresh:
            self._meet(
                Input(url, depth=item.depth + 1, found_on=item.key, source=item.source), suspect=not news
            )

    def _renew(self, url: str) -> None:
        if self._traps.renew(shape := traps.shape_of(url)):
            self._traps.spend(shape, self._frontier.reopen(shape, traps.ALLOWANCE))

    def _meet(self, link: Input, *, suspect: bool) -> None:
        seed = self._choose_seed(link)
        clean = link.key if seed.options.keep_duplicates else self._duplicates.cleaned(link.key)
        if not link.problem and clean != link.key:
            self._meet(
                Input(clean, depth=link.depth, found_on=link.found_on, source=link.source), suspect=suspect
            )
            link.problem = Duplicate("tracking", f"Without its tracking or session parameters it is {clean}")
        shape = traps.shape_of(link.key) if suspect and not link.problem else ""
        if is_trap := shape and not self._traps.allows(shape):
            link.problem = traps.trap()
        if self._frontier.add(link, tag=shape if is_trap else None):
            self._note(link, seed, shape)
        if not link.problem or link.problem.reason not in ("trap", "limit"):
            self._settled.add(link.key)

    def _choose_seed(self, link: Input) -> Seed:
        """Give the link to the seed that found it or else to another of this site, or mark it refused."""
        finder = self._seeds[link.source]
        link.problem = finder.refusal(link.key, link.depth)
        if link.problem and link.problem.reason == "out-of-scope":
            for other in self._seeds.values():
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
        fresh = (
            url
            for url in content.web.links
            if url not in self._settled and self._duplicates.cleaned(url) == url
        )
        links = (Input(url, depth=item.depth + 1, found_on=item.key, source=item.source) for url in fresh)
        return [
            link
            for link in links
            if not seed.refusal(link.key, link.depth) and not self._frontier.has(link.key)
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
