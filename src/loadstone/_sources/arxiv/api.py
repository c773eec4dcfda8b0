"""Requests to arXiv, at the pace of its terms: searches, lookups and PDFs, and the feeds that answer them."""

import asyncio
import dataclasses
import math
import os
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlencode
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from loadstone import _urls
from loadstone._errors import Failed, Problem
from loadstone._net.access import Service
from loadstone._net.fetcher import Fetcher, Hosts, backoff
from loadstone._net.messages import Request, Response, Send
from loadstone._options import Options
from loadstone._sources.arxiv.names import paper_id, without_version

_NAMESPACES = {
    "": "http://www.w3.org/2005/Atom",
    "arxiv": "http://arxiv.org/schemas/atom",
    "opensearch": "http://a9.com/-/spec/opensearch/1.1/",
}

ORIGIN = "https://export.arxiv.org"
# arXiv pages no further than this.
MOST_RESULTS = 30_000
IDS_AT_ONCE = 100
# arXiv's terms allow one request in so many seconds, on one connection, however many runs there are.
INTERVAL = 3.0
_PAGE_SIZE = 200
_SORT_BY = {"relevance": "relevance", "submitted": "submittedDate", "updated": "lastUpdatedDate"}


@dataclass(frozen=True)
class Paper:
    """One version of a paper, as JSON values. What its entry lacks is empty."""

    # With the version, as in 1707.08567v2.
    id: str
    entry_id: str
    title: str
    authors: list[str]
    summary: str
    # When the first version was submitted, and when this one was.
    published: str
    updated: str
    primary_category: str
    categories: list[str]
    comment: str
    journal_ref: str
    doi: str
    links: list[str]
    pdf_link: str


@dataclass
class Feed:
    papers: list[Paper] = field(default_factory=list)
    # The entries on this page, papers or not, and on all pages.
    entries: int = 0
    total: int = 0
    # Why arXiv refused the request.
    error: str | None = None


def _parse_feed(body: bytes) -> Feed | None:
    """None if the body is something else."""
    try:
        root = fromstring(body)
    except (ParseError, ValueError, LookupError):  # also forbidden entities and unknown encodings
        return None
    if root.tag != f"{{{_NAMESPACES['']}}}feed":
        return None
    entries = root.findall("entry", _NAMESPACES)
    for entry in entries:
        if "/api/errors" in _line(entry, "id"):
            return Feed(error=_line(entry, "summary") or "no reason given")
    papers = [_paper(entry, id) for entry in entries if (id := _id(entry))]
    total = _line(root, "opensearch:totalResults")
    return Feed(papers, len(entries), int(total) if total.isdecimal() else len(entries))


def _paper(entry: Element, id: str) -> Paper:
    return Paper(
        id=id,
        entry_id=_line(entry, "id"),
        title=_line(entry, "title"),
        authors=[name for author in entry.findall("author", _NAMESPACES) if (name := _line(author, "name"))],
        summary=entry.findtext("summary", "", _NAMESPACES).strip(),
        published=_line(entry, "published"),
        updated=_line(entry, "updated"),
        primary_category=next(iter(_attributes(entry, "arxiv:primary_category", "term")), ""),
        categories=_attributes(entry, "category", "term"),
        comment=_line(entry, "arxiv:comment"),
        journal_ref=_line(entry, "arxiv:journal_ref"),
        doi=_line(entry, "arxiv:doi"),
        links=_attributes(entry, "link", "href"),
        pdf_link=next(iter(_attributes(entry, "link[@title='pdf']", "href")), ""),
    )


def _id(entry: Element) -> str | None:
    """Whatever the host: a mirror may put its own there."""
    return paper_id(_line(entry, "id").rpartition("/abs/")[2])


def _line(element: Element, path: str) -> str:
    return " ".join(element.findtext(path, "", _NAMESPACES).split())


def _attributes(element: Element, path: str, name: str) -> list[str]:
    return [value for found in element.findall(path, _NAMESPACES) if (value := found.get(name))]


def gated_hosts(send: Send) -> Hosts:
    """Beneath the fetcher, so that retries and redirects wait their turn too."""

    async def send_in_turn(request: Request) -> Response:
        async with GATE.turn():
            return await send(request)

    return Hosts(send_in_turn)


class Api:
    def __init__(self, service: Service, hosts: Hosts, options: Options) -> None:
        self._service, self._options = service, options
        self._fetcher = Fetcher(hosts, service.access(dataclasses.replace(options, connections=1)))

    async def search(self, query: str) -> AsyncIterator[Feed]:
        """Pages of papers not given before, up to --max-results. A shortfall is raised after the last."""
        seen: set[str] = set()

        def unseen(feed: Feed) -> list[Paper]:
            papers = {without_version(paper.id): paper for paper in feed.papers}
            return [paper for id, paper in papers.items() if id not in seen]

        wanted = min(self._options.max_results, MOST_RESULTS)
        start = total = 0
        while not start or (len(seen) < wanted and start < min(total, MOST_RESULTS)):
            size = min(_PAGE_SIZE, wanted - len(seen), MOST_RESULTS - start)
            parameters = {"search_query": query, "start": start, "max_results": size}
            feed = await self._feed(parameters, lambda feed, _: bool(unseen(feed)))
            start, total = start + feed.entries, max(total, feed.total)
            if not (papers := unseen(feed)[:size]):
                break
            seen.update(without_version(paper.id) for paper in papers)
            yield Feed(papers, len(papers), total)
        if len(seen) < (expected := min(wanted, total)):
            detail = f"arXiv listed only {len(seen):,} of {expected:,} papers. Run it again later."
            raise Failed("shortfall", detail)

    async def look_up(self, ids: Sequence[str]) -> dict[str, Paper | Problem]:
        """Each id's paper, or why there is none. No two of the ids may be versions of one paper."""
        try:
            return await self._look_up(ids)
        except Problem as problem:
            if problem.reason != "bad-query" or len(ids) == 1:
                return dict.fromkeys(ids, problem)
        # One id that arXiv refuses spoils a whole list.
        half = len(ids) // 2
        return await self.look_up(ids[:half]) | await self.look_up(ids[half:])

    async def _look_up(self, ids: Sequence[str]) -> dict[str, Paper | Problem]:
        parameters = {"id_list": ",".join(ids), "start": 0, "max_results": IDS_AT_ONCE}
        # "No such paper" is believed the second time.
        feed = await self._feed(
            parameters, lambda feed, tries: bool(feed.papers or (tries and not feed.total))
        )
        found: dict[str, Paper | Problem] = {
            id: paper for paper in feed.papers for id in (paper.id, without_version(paper.id))
        }
        absent = [id for id in ids if id not in found]
        if feed.total > len(feed.papers) and 0 < len(absent) < len(ids):  # the page was short
            found |= await self.look_up(absent)
        if feed.total and not feed.papers:
            raise Failed(
                "shortfall", "arXiv counted papers for these ids, but listed none. Run it again later."
            )
        detail = "arXiv returned no paper with this id. Check the id and its version."
        return {id: found.get(id, Failed("not-found", detail)) for id in ids}

    async def pdf(self, paper: Paper) -> bytes:
        # Only the link's path is taken, so no feed can send us to another host.
        link = _urls.resolve(paper.pdf_link)
        response = await self._get(_urls.path(link) if link else f"/pdf/{paper.id}")
        if response.status in (404, 410):
            detail = "arXiv has no PDF of this version: it may be withdrawn. --abstracts loads its abstract."
            raise Failed(f"http-{response.status}", detail)
        _check_status(response)
        if b"%PDF-" not in response.body[:1024]:
            raise Failed("not-a-pdf", "arXiv sent something else for the PDF. Try later, or use --abstracts.")
        return response.body

    async def _feed(self, parameters: Mapping[str, object], is_final: Callable[[Feed, int], bool]) -> Feed:
        """arXiv at times answers with an empty page or no feed at all, and then with the right one."""
        direction = "ascending" if self._options.ascending else "descending"
        query = urlencode({**parameters, "sortBy": _SORT_BY[self._options.sort], "sortOrder": direction})
        for tries in range(self._options.retries + 1):
            if tries:
                await asyncio.sleep(backoff(tries - 1))
            feed = _feed_in(await self._get(f"/api/query?{query}"))
            if feed and is_final(feed, tries):
                break
        if not feed:
            raise Failed("bad-answer", "arXiv's answer is not an Atom feed. Try later.")
        return feed

    async def _get(self, path: str) -> Response:
        async def prepare(request: Request) -> None:
            self._service.reroute(request)
            request.headers["Accept"] = "*/*"
            # What the fetcher asks for to learn whether the host is up; otherwise it is robots.txt.
            pace = self._fetcher.pace(request.url)
            pace.canary = pace.canary or request.url

        return await self._fetcher.get(ORIGIN + path, prepare)


def _feed_in(response: Response) -> Feed | None:
    feed = _parse_feed(response.body)
    if feed and feed.error and response.status in (200, 400):
        raise Failed("bad-query", f"arXiv refused the request: {feed.error}. Correct the id or query.")
    _check_status(response)
    return feed


def _check_status(response: Response) -> None:
    if response.status == 429:
        raise Failed("http-429", "arXiv kept asking us to slow down. Try later, or raise --max-wait.")
    if response.is_challenge:
        raise Failed("blocked", "arXiv answered with a bot challenge. Try later.")
    if not response.ok:
        raise Failed(f"http-{response.status}", f"arXiv answered with status {response.status}. Try later.")


class Gate:
    """A queue for turns that works across threads and their event loops."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._last_end = -math.inf
        # The first in line has the turn.
        self._line: deque[Future[None]] = deque()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        ticket: Future[None] = Future()
        ticket.set_running_or_notify_cancel()  # so that a cancelled wait leaves it as it is
        with self._lock:
            self._line.append(ticket)
            self._call_first()
        try:
            await asyncio.wrap_future(ticket)
            await asyncio.sleep(max(0.0, self._last_end + INTERVAL - time.monotonic()))
            try:
                yield
            finally:
                self._last_end = time.monotonic()
        finally:
            with self._lock:
                self._line.remove(ticket)
                self._call_first()

    def _call_first(self) -> None:
        if self._line and not self._line[0].done():
            self._line[0].set_result(None)


# The terms bind the process, so this state is the process's. A forked child has none of the queue's threads.
GATE = Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=GATE.reset)
