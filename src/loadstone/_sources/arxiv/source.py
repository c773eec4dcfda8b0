"""arXiv's papers: those with the given ids, or those that a query finds."""

from __future__ import annotations

import dataclasses
from collections.abc import AsyncGenerator
from functools import cached_property

from loadstone._content import Content
from loadstone._errors import Duplicate, Failed, Problem, Skipped, UsageError
from loadstone._model import Input, Metadata, Part
from loadstone._net.access import Service
from loadstone._net.fetcher import Hosts
from loadstone._options import Options
from loadstone._parsers.file import File, Reader
from loadstone._sources.arxiv import names
from loadstone._sources.arxiv.api import IDS_AT_ONCE, MOST_RESULTS, Api, Paper, gated_hosts
from loadstone._sources.protocol import RunContext, Source

_PLACE = ("page", "page_label", "total_pages")


class _Catalogue:
    """What a run's arXiv sources share: one pace, one lookup for many ids, and who has which paper."""

    def __init__(self) -> None:
        self.members: list[ArxivSource] = []
        # The input that loads each version.
        self.keys: dict[str, str] = {}
        self._found: dict[str, Paper | Problem] = {}

    @cached_property
    def hosts(self) -> Hosts:
        return gated_hosts(self.members[0].context.executor.send)

    async def look_up(self, id: str, source: ArxivSource) -> Paper | Problem:
        if id not in self._found:
            self._found |= await source.api.look_up(self._batch(id, source.options))
        return self._found[id]

    def _batch(self, first: str, options: Options) -> list[str]:
        """One version of each paper, or the answer would not show which is the latest."""
        batch = {names.without_version(first): first}
        for id in (id for source in self.members if source.options == options for id in source.ids):
            if id not in self._found and len(batch) < IDS_AT_ONCE:
                batch.setdefault(names.without_version(id), id)
        return list(batch.values())


class ArxivSource(Source):
    parse_options = ("abstracts", "ocr", "ocr_language", "parsers")

    def __init__(self, name: str, options: Options, reader: Reader | None = None) -> None:
        """`name` is a query, or ids and URLs with spaces or commas between them. `reader` is for the PDFs."""
        self._reader = reader
        self.ids = names.paper_ids(name)
        self.query = "" if self.ids else names.search_query(name)
        if not self.ids and (names.is_paper_url(name) or not self.query):
            raise UsageError(
                f"{name!r} names no paper; write arxiv:1706.03762, or a query as in arxiv:au:Noether"
            )
        root = "arxiv:" + (",".join(self.ids) or " ".join(name.split()))
        super().__init__(names.abs_url(self.ids[0]) if len(self.ids) == 1 else root, "arxiv", options)
        self._service = Service.from_setting("LOADSTONE_ARXIV_URL", "arxiv.org")

    def start(self, index: int, context: RunContext) -> None:
        super().start(index, context)
        self._catalogue = context.shared(_Catalogue)
        self._catalogue.members.append(self)
        self.api = Api(self._service, self._catalogue.hosts, self.options)

    @property
    def width(self) -> int:
        # One PDF is parsed while the next waits its turn.
        return 2

    def inputs(self) -> AsyncGenerator[Input, None]:
        return self._named() if self.ids else self._searched()

    async def _named(self) -> AsyncGenerator[Input, None]:
        for id in self.ids:
            found = await self._catalogue.look_up(id, self)
            if isinstance(found, Problem):
                # Listed as open, so that it takes the place of a line that a crawl wrote for a link to it.
                yield Input(names.abs_url(id), data={"failure": [found.reason, found.detail]})
            else:
                yield self._input(id, found)

    async def _searched(self) -> AsyncGenerator[Input, None]:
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
                self.name, problem=Skipped("limit", f"Listed {listed:,} of {total:,} papers. {advice}.")
            )

    def _input(self, id: str, paper: Paper) -> Input:
        key = names.abs_url(id)
        item = Input(key, found_on=self.name if self.query else None, data=dataclasses.asdict(paper))
        self._describe(item)
        if first := self._catalogue.keys.get(paper.id):
            self.gave_text = True
            item.problem = Duplicate("same-version", f"It is the same version of the paper as {first}.")
        else:
            self._catalogue.keys[paper.id] = key
        return item

    def _describe(self, item: Input) -> None:
        """A version's PDF never changes, though its entry may gain a DOI."""
        paper = Paper(**item.data)
        item.version, item.metadata = None if self.options.abstracts else paper.id, _metadata(paper)

    def revisit(self, item: Input) -> Problem | None:
        self._describe(item)
        return super().revisit(item)

    async def fetch(self, item: Input) -> Content:
        if "failure" in item.data:
            raise Failed(*item.data["failure"])
        paper = Paper(**item.data)
        if self.options.abstracts:
            return Content.of([Part(_unwrapped(paper.summary) or paper.title, verbatim=True)])
        name = paper.id.replace("/", "-") + ".pdf"
        file = File(name, await self.api.pdf(paper), self.options, reader=self._reader)
        content = await self.context.executor.parse(file)
        if content.problem:
            raise content.problem.as_failure()
        if not self._reader:  # the entry's facts stand in place of the PDF's own
            content.parts = [dataclasses.replace(page, metadata=_place(page)) for page in content.parts]
        return content


def _place(page: Part) -> Metadata:
    return {name: page.metadata[name] for name in _PLACE if name in page.metadata}


def _metadata(paper: Paper) -> Metadata:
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
