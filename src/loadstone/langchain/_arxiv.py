"""ArxivLoader."""

from __future__ import annotations

import copy
import dataclasses
import json
from collections.abc import Iterable
from datetime import date
from typing import Any

from langchain_core.documents import Document

from loadstone import _model
from loadstone._content import Content, Input
from loadstone._engine.run import Job
from loadstone._errors import Failed, Problem
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.arxiv import names
from loadstone._sources.arxiv.feed import Paper
from loadstone._sources.arxiv.source import ArxivSource
from loadstone.langchain._base import RunLoader
from loadstone.langchain._keywords import PARSING, SERVICES, with_keywords
from loadstone.langchain._ledger_writer import LedgerWriter
from loadstone.langchain._pdf_pages import plain_parser, why_no_text

# The original gives nothing for these and goes on, whatever continue_on_failure says.
_PASSED_OVER = ("no-results", "not-found", "shortfall", "not-a-pdf", "corrupt", "encrypted", "no-text-layer")


class ArxivLoader(RunLoader):
    """A document for each paper that a query finds, or that a list of ids names."""

    def __init__(
        self,
        query: str,
        doc_content_chars_max: int | None = None,
        *,
        top_k_results: int | None = None,
        load_max_docs: int = 100,
        load_all_available_meta: bool = False,
        continue_on_failure: bool = False,
        ARXIV_MAX_QUERY_LENGTH: int = 300,
        **options: Any,
    ) -> None:
        self.query = query
        self.doc_content_chars_max = doc_content_chars_max
        self.load_all_available_meta = load_all_available_meta
        self.continue_on_failure = continue_on_failure
        self._longest_query = ARXIV_MAX_QUERY_LENGTH
        most = load_max_docs if top_k_results is None else top_k_results
        limits = Options().merge({"max_results": most, "max_pages": most})
        self._options = with_keywords(limits, options, (*SERVICES, *PARSING, "max_wait", "sort", "ascending"))

    def get_summaries_as_docs(self) -> list[Document]:
        """The abstracts, with no PDF downloaded."""
        abstracts = copy.copy(self)
        abstracts._options = self._options.merge({"abstracts": True})
        try:
            return list(RunLoader.lazy_load(abstracts))
        finally:
            self.account = abstracts.account

    def _job(self) -> Job:
        query = self.query if names.paper_ids(self.query) else self.query[: self._longest_query]
        return Job([_Papers(query, self._options)])

    def _convert(self, document: _model.Document, account: LedgerWriter) -> list[Document]:
        found = json.loads(document.text)
        key = str(document.metadata["source"])
        if "problem" in found:
            account.note_problem(key, problem := Failed(*found["problem"]))
            self._stop_at(key, problem)
            return []
        paper = Paper(**found["paper"])
        if self._options.abstracts:
            return [Document(paper.summary, metadata=_of_abstract(paper))]
        metadata = _of_paper(paper) | (_all_of(paper) if self.load_all_available_meta else {})
        return [Document(found["text"][: self.doc_content_chars_max], metadata=metadata)]

    def _conclude(self, account: LedgerWriter, job: Job) -> None:
        for entry in account.failures():
            self._stop_at(entry.input, Failed(entry.reason or "", entry.detail or ""))
        account.log_failures()

    def _stop_at(self, name: str, problem: Problem) -> None:
        if not self.continue_on_failure and problem.reason not in _PASSED_OVER:
            raise Failed(problem.reason, f"{name}: {problem.detail} Or pass continue_on_failure=True.")


class _Papers(ArxivSource):
    """Gives each paper as one part, in JSON. A failure goes the same way, to be raised in its turn."""

    async def read(self, item: Input, previous: Content | None) -> Content:
        try:
            return await super().read(item, previous)
        except Failed as problem:
            return Content([_as_part(problem=[problem.reason, problem.detail])])

    async def _full_text(self, paper: Paper) -> Content:
        file = File("paper.pdf", await self.api.pdf(paper), self.options, parser=plain_parser())
        reading = await self.context.executor.parse(file)
        if reading.problem:
            raise Failed(reading.problem.reason, reading.problem.detail)
        _, *pages = (json.loads(part.text) for part in reading.parts)
        flaws = why_no_text(
            {number: page["flaw"] for number, page in enumerate(pages, 1)},
            "use LoadstoneLoader with ocr=True",
        )
        if not (text := "".join(page["text"] + "\n" for page in pages if page["text"])):
            raise flaws[0] if flaws else Failed("no-text-layer", "Every page of the PDF is blank.")
        return Content([_model.Part(text)], warnings=[flaw.detail for flaw in flaws])

    def parts(self, paper: Paper, pages: Iterable[_model.Part]) -> Iterable[_model.Part]:
        return [_as_part(paper=dataclasses.asdict(paper), text=page.text) for page in pages]


def _as_part(**fields: object) -> _model.Part:
    return _model.Part(json.dumps(fields), verbatim=True)


def _of_paper(paper: Paper) -> dict[str, Any]:
    return {
        "Published": (paper.updated or paper.published)[:10],
        "Title": paper.title,
        "Authors": ", ".join(paper.authors),
        "Summary": paper.summary,
        "source": names.abs_url(paper.id),
    }


def _of_abstract(paper: Paper) -> dict[str, Any]:
    metadata = {"Entry ID": paper.entry_id, **_of_paper(paper)}
    del metadata["Summary"]
    return metadata | {"Published": date.fromisoformat(day) if (day := metadata["Published"]) else None}


def _all_of(paper: Paper) -> dict[str, Any]:
    return {
        "entry_id": paper.entry_id,
        "published_first_time": paper.published[:10],
        "comment": paper.comment or None,
        "journal_ref": paper.journal_ref or None,
        "doi": paper.doi or None,
        "primary_category": paper.primary_category,
        "categories": paper.categories,
        "links": paper.links,
    }
