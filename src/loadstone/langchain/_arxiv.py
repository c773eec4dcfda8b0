"""ArxivLoader."""

import copy
from datetime import date
from typing import Any

from langchain_core.documents import Document

from loadstone._content import Result
from loadstone._engine.run import Job
from loadstone._errors import Failed, Problem
from loadstone._options import Options
from loadstone._parsers.as_is import read_pdf
from loadstone._sources.arxiv import ArxivSource, Paper, paper_ids
from loadstone.langchain._base import PARSING, SERVICES, LedgerWriter, RunLoader, with_keywords
from loadstone.langchain._pdf import why_no_text

# The original gives nothing for these and goes on, whatever continue_on_failure says.
_PASSED_OVER = ("no-results", "not-found", "shortfall", "not-a-pdf", "corrupt", "encrypted", "no-text-layer")


class ArxivLoader(RunLoader):
    """A document for each paper that a query finds, or that a list of ids names.

    - `query`: a query in arXiv's syntax, or ids with spaces between them.
    - `doc_content_chars_max`: cut each paper's text to this length.
    - `load_max_docs`: the most papers to load. `top_k_results` outranks it.
    - `load_all_available_meta`: add the entry's id, categories, DOI, links and the like to the metadata.
    - `continue_on_failure`: log a failed search or download and go on. If false, it is raised.
    - `ARXIV_MAX_QUERY_LENGTH`: cut the query to this length.

    Other keywords are loadstone's options, such as `sort`, `ascending`, `proxy`, `timeout` and `retries`.

    The metadata is `source`, `Published`, `Title`, `Authors` and `Summary`.
    """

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
            self.writer = abstracts.writer

    def _job(self) -> Job:
        query = self.query if paper_ids(self.query) else self.query[: self._longest_query]
        return Job([ArxivSource(query, self._options, read_pdf)])

    def _convert(self, result: Result, writer: LedgerWriter) -> list[Document]:
        item, content = result
        problem = content.problem
        if not problem:
            paper, source = Paper(**item.data), item.metadata["source"]
            if self._options.abstracts:
                return [Document(paper.summary, metadata=_of_abstract(paper, source))]
            flaws = why_no_text(content.value.flaws, "use LoadstoneLoader with ocr=True")
            if text := "".join(page.text + "\n" for page in content.parts):
                metadata = _of_paper(paper, source) | (_all_of(paper) if self.load_all_available_meta else {})
                documents = [Document(text[: self.doc_content_chars_max], metadata=metadata)]
                writer.note_documents(item.key, documents, [flaw.detail for flaw in flaws])
                return documents
            problem = flaws[0] if flaws else Failed("no-text-layer", "Every page of the PDF is blank.")
        if isinstance(problem, Failed):
            writer.note_problem(item.key, problem)
            self._stop_at(item.key, problem)
        return []

    def _conclude(self, writer: LedgerWriter, job: Job) -> None:
        for entry in writer.failures():
            self._stop_at(entry.input, Failed(entry.reason or "", entry.detail or ""))
        writer.log_failures()

    def _stop_at(self, name: str, problem: Problem) -> None:
        if not self.continue_on_failure and problem.reason not in _PASSED_OVER:
            raise Failed(problem.reason, f"{name}: {problem.detail} Or pass continue_on_failure=True.")


def _of_paper(paper: Paper, source: str) -> dict[str, Any]:
    return {
        "Published": (paper.updated or paper.published)[:10],
        "Title": paper.title,
        "Authors": ", ".join(paper.authors),
        "Summary": paper.summary,
        "source": source,
    }


def _of_abstract(paper: Paper, source: str) -> dict[str, Any]:
    metadata = {"Entry ID": paper.entry_id, **_of_paper(paper, source)}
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
