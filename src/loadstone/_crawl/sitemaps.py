"""Finds a site's sitemaps and llms.txt, and the URLs that they list."""

import asyncio
import dataclasses
from collections import deque
from collections.abc import AsyncIterator, Iterable

from loadstone import _urls
from loadstone._crawl.seed import Seed
from loadstone._crawl.sitemap_formats import Sitemap, parse_llms_txt, parse_sitemap
from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Input
from loadstone._net.fetcher import backoff
from loadstone._net.messages import Request, Transient

_MAX_SITEMAPS = 1000
_MAX_INDEX_DEPTH = 4
_AT_ONCE = 4


async def listed_urls(seed: Seed, start: str) -> AsyncIterator[Input]:
    """Every URL listed, in scope or not. A sitemap that the site names but that fails is an input too."""
    origin = _urls.origin(start)
    try:
        declared = (await seed.robots(start)).sitemaps
    except Problem:  # only with --ignore-robots; otherwise the start page has failed with it
        declared, seed.source.incomplete = [], True
    robots_txt = f"{origin}/robots.txt"
    named = [Input(url, found_on=robots_txt) for url in _urls.resolve_all(declared, robots_txt)]
    folders = dict.fromkeys(
        [f"{origin}/", *(prefix for prefix in seed.scope.prefixes if prefix.endswith("/"))]
    )
    usual = [Input(folder + name) for name in ("sitemap.xml", "llms.txt") for folder in folders]
    async for item in walk(seed, named + usual):
        yield item


async def walk(seed: Seed, sitemaps: Iterable[Input]) -> AsyncIterator[Input]:
    waiting: deque[Input] = deque()
    # Each with its number. Indexes may name each other.
    seen: dict[str, int] = {}

    def meet(items: Iterable[Input]) -> None:
        for item in items:
            if item.key not in seen:
                seen[item.key] = len(seen) + 1
                waiting.append(item)

    async def answer(item: Input) -> Sitemap | Problem:
        if seen[item.key] > _MAX_SITEMAPS or item.depth > _MAX_INDEX_DEPTH:
            most = f"Only {_MAX_SITEMAPS} sitemaps, {_MAX_INDEX_DEPTH} indexes deep, are read."
            return Skipped("limit", f"{most} Name it as a source.")
        try:
            return await _read(seed, item)
        except Problem as problem:
            return problem

    meet(sitemaps)
    while batch := [waiting.popleft() for _ in range(min(_AT_ONCE, len(waiting)))]:
        for item, found in zip(batch, await asyncio.gather(*map(answer, batch)), strict=True):
            if isinstance(found, Problem):
                # A guess that finds nothing is no input.
                seed.source.incomplete |= isinstance(found, Failed if item.found_on else Transient)
                if item.found_on:
                    yield Input(item.key, found_on=item.found_on, problem=found)
            elif found.is_index:
                meet(Input(url, depth=item.depth + 1, found_on=item.key) for url in found.urls)
            else:
                for url in found.urls:
                    yield Input(url, depth=1, found_on=item.key)


async def _read(seed: Seed, item: Input) -> Sitemap:
    async def prepare(request: Request) -> None:
        if item.found_on is None:
            await seed.obey_robots(request)
            request.options = dataclasses.replace(request.options, retries=0)

    response = await seed.fetcher.get(item.key, prepare)
    if response.status in (502, 503, 504) and item.found_on is None:
        # A guess gets no retries, since it may stall; but a busy server deserves one.
        await asyncio.sleep(backoff(0))
        response = await seed.fetcher.get(item.key, prepare)
    if problem := response.problem():
        raise problem
    parse = parse_llms_txt if item.key.endswith("/llms.txt") else parse_sitemap
    if not (sitemap := parse(response.body, response.url)):
        raise Skipped(
            "not-a-sitemap", "The site names it as a sitemap, but it is not one. Mend or remove the entry."
        )
    return sitemap
