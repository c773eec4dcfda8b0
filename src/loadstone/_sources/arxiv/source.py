"""arXiv's papers: those with the given ids, or those that a query finds."""

from __future__ import annotations

import dataclasses
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import cast

from loadstone._content import Content, Input
from loadstone._errors import Duplicate, Failed, Problem, Skipped, UsageError
from loadstone._model import Metadata, Part
from loadstone._net.service import Service
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.arxiv import names
from loadstone._sources.arxiv.api import IDS_AT_ONCE, MOST_RESULTS, Api, gated_hosts
from loadstone._sources.arxiv.feed import Paper
from loadstone._sources.protocol import CrawlHook, Source, digest_of, unlisted
from loadstone._store.frontier import Frontier

_PLACE = ("page", "page_label", "total_pages")


class Catalogue(CrawlHook):
    """What a run's arXiv sources share: one pace, one lookup for many ids, and who has which paper."""

    def __init__(self, frontier: Frontier, sources: Sequence[Source]) -> None:
        super().__init__(frontier, sources)
        self._members = cast("Sequence[ArxivSource]", sources)
        self._found: dict[str, Paper | Problem] = {}
        # The input that loads each version.
        self.keys: dict[str, str] = {}
        hosts = gated_hosts(sources[0].context.executor.send)
        for source in self._members:
            source.catalogue, source.api = self, Api(source.service, hosts, source.options)

    async def look_up(self, id: str, source: ArxivSource) -> Paper | Problem:
        if id not in self._found:
            self._found |= await source.api.look_up(self._batch(id, source.options))
        return self._found[id]

    def _batch(self, first: str, options: Options) -> list[str]:
        """One version of each paper, or the answer would not show which is the latest."""
        batch = {names.without_version(first): first}
        for id in (id for source in self._members if source.options == options for id in source.ids):
            if id not in self._found and len(batch) < IDS_AT_ONCE:
                batch.setdefault(names.without_version(id), id)
        return list(batch.values())


class ArxivSource(Source):
    read_with = ("abstracts", "ocr", "ocr_language", "parsers")
    judge = Catalogue

    catalogue: Catalogue
    api: Api

    def __init__(self, name: str, options: Options) -> None:
        """`name` is a query, or ids and URLs with spaces or commas between them."""
        self.ids = names.paper_ids(name)
        self.query = "" if self.ids else names.search_query(name)
        if not self.ids and (names.is_paper_url(name) or not self.query):
            raise UsageError(
                f"{name!r} names no paper; write arxiv:1706.03762, or a query as in arxiv:au:Noether"
            )
        root = "arxiv:" + (",".join(self.ids) or " ".join(name.split()))
        super().__init__(names.abs_url(self.ids[0]) if len(self.ids) == 1 else root, "arxiv", options)
        self.service = Service.from_setting("LOADSTONE_ARXIV_URL", "arxiv.org")

    @property
    def width(self) -> int:
        # One PDF is parsed while the next waits its turn.
        return 2

    def inputs(self) -> AsyncIterator[Input]:
        return self._named() if self.ids else self._searched()

    async def _named(self) -> AsyncIterator[Input]:
        for id in self.ids:
            found = await self.catalogue.look_up(id, self)
            if isinstance(found, Problem):
                # Listed as open, so that it takes the place of a line that a crawl wrote for a link to it.
                yield Input(names.abs_url(id), data={"failure": [found.reason, found.detail]})
            else:
                yield self._input(id, found)

    async def _searched(self) -> AsyncIterator[Input]:
        listed = total = 0
        async for page in self.api.search(self.query):
            listed, total = listed + len(page.papers), page.total
            for paper in page.papers:
                # Without its version, so that a sync replaces a paper that has been revised.
                yield self._input(names.without_version(paper.id), paper)
        if not listed:
            raise Failed("no-results", "arXiv found no paper. Check the query, or widen it.")
        if listed < total:
            advice = (
                "Raise --max-results for more" if listed < MOST_RESULTS else "arXiv lists no more: narrow it"
            )
            yield Input(
                self.root, problem=Skipped("limit", f"Listed {listed:,} of {total:,} papers. {advice}.")
            )

    def _input(self, id: str, paper: Paper) -> Input:
        key = names.abs_url(id)
        item = Input(key, found_on=self.root if self.query else None, data=dataclasses.asdict(paper))
        if first := self.catalogue.keys.get(paper.id):
            self.gave_text = True
            item.problem = Duplicate("same-version", f"It is the same version of the paper as {first}.")
        else:
            self.catalogue.keys[paper.id] = key
        return item

    def revisit(self, item: Input, frontier: Frontier) -> Problem | None:
        return None if self.incomplete else unlisted()

    async def read(self, item: Input, previous: Content | None) -> Content:
        if "failure" in item.data:
            raise Failed(*item.data["failure"])
        paper = Paper(**item.data)
        digest = digest_of(metadata_of(paper))
        if previous and previous.content_hash == digest:
            return previous
        if self.options.abstracts:
            text = Content([Part(_unwrapped(paper.summary) or paper.title, verbatim=True)])
        elif previous and previous.validators == {"version": paper.id}:
            text = previous  # a version's PDF never changes, though its entry may gain a DOI
        else:
            text = await self._full_text(paper)
        parts = list(self.parts(paper, text.parts))
        return Content(parts, None, text.warnings, text.attachments, digest, {"version": paper.id})

    async def _full_text(self, paper: Paper) -> Content:
        file = File(paper.id.replace("/", "-") + ".pdf", await self.api.pdf(paper), self.options)
        content = await self.context.executor.parse(file)
        if content.problem:
            raise Failed(content.problem.reason, content.problem.detail)
        return content

    def parts(self, paper: Paper, pages: Iterable[Part]) -> Iterable[Part]:
        """A paper's pages, or its abstract, with the entry's facts in place of the PDF's own."""
        about = metadata_of(paper)
        for page in pages:
            place = {name: page.metadata[name] for name in _PLACE if name in page.metadata}
            yield dataclasses.replace(page, metadata=about | place)


def metadata_of(paper: Paper) -> Metadata:
    fields = {
        "source": names.abs_url(paper.id),
        "type": "arxiv",
        "arxiv_id": paper.id,
        "title": paper.title,
        "authors": ", ".join(paper.authors),
        "date": (paper.updated or paper.published)[:10],
        "first_published": paper.published[:10],
        "summary": _unwrapped(paper.summary),
        "primary_category": paper.primary_category,
        "categories": ", ".join(paper.categories),
        "doi": paper.doi,
        "journal_ref": paper.journal_ref,
        "comment": paper.comment,
    }
    return {name: value for name, value in fields.items() if value}


def _unwrapped(abstract: str) -> str:
    """arXiv wraps an abstract's lines, and indents the first of each paragraph."""
    return "\n\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in abstract.split("\n  "))))
