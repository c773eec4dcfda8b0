"""RecursiveUrlLoader, in Python's terms and in LangChain.js's."""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
import math
import os
import re
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, Self

from langchain_core.documents import Document
from requests.structures import CaseInsensitiveDict

from loadstone import _model, _urls
from loadstone._content import Result
from loadstone._crawl.source import WebSource
from loadstone._engine.run import Job
from loadstone._errors import Failed, Problem, UsageError
from loadstone._html import Account, check_nesting, main_content, parse_html
from loadstone._omissions import count_words
from loadstone._options import CHUNKING, Options, RunOptions
from loadstone._text import shape
from loadstone._wording import count_of
from loadstone.langchain._base import NETWORK, LedgerWriter, RunLoader, as_tuple, log, log_once, with_keywords
from loadstone.langchain._crawl import SHELL, RawCrawl, RawPage
from loadstone.langchain._requests import PageResponse, as_raised, with_netrc

_AS_THE_ORIGINAL = Options(
    raw=True, render="never", ignore_robots=True, no_sitemaps=True, keep_duplicates=True, retries=0
)
_KEYWORDS = (
    *NETWORK,
    *("max_pages", "scope", "include", "exclude", "ignore_robots", "no_sitemaps", "keep_duplicates"),
    *("raw", "select", *CHUNKING),
    *("render", "wait_for", "wait", "browser", "browser_arg"),
)

_ASSETS = (".css", ".js", ".ico", ".png", ".jpg", ".jpeg", ".gif", ".svg")
_FILES = (".csv", ".bz2", ".zip", ".epub", ".webp", ".pdf", ".docx", ".xlsx", ".pptx", ".pptm")
_JS_OPTIONS: dict[str, Any] = {
    "excludeDirs": (),
    "extractor": None,
    "maxDepth": 2,
    "timeout": 10_000,
    "preventOutside": True,
    "callerOptions": {},
}
_JS_CALLER_OPTIONS = {"maxConcurrency": 64, "maxRetries": 0}
_MOST_CONNECTIONS = 256


class RecursiveUrlLoader(RunLoader):
    """Loads a page and those that it links to, concurrently and in breadth-first order.

    - `url`: the root URL, where the crawl starts.
    - `max_depth`: how many levels to load. 1 is the root alone, and 2 adds the pages that it links to.
    - `use_async`: gives the response's `url` aiohttp's attributes. Requests overlap either way.
    - `extractor`: a function from a page's HTML to its text. A page whose text is empty gives no document.
    - `metadata_extractor`: a function from `(html, url)` or `(html, url, response)` to all the metadata. The
      response is a `requests.Response` that also has aiohttp's `status`, `method`, `real_url`,
      `content_type`, `content_length`, `charset` and `get_encoding()`. Its `history` is empty.
    - `exclude_dirs`: prefixes to leave out, as URLs or as paths.
    - `timeout`: the seconds of silence after which a request fails. `None` lifts every limit on time.
    - `prevent_outside`: follow only links below the root URL's directory, or below `base_url`.
    - `link_regex`: finds the links in a page's HTML, in place of the rules for `<a>` and `<area>`.
    - `headers`: sent to the origins of `url` and `base_url`.
    - `check_response_status`: leave out error pages, login forms and empty shells.
    - `continue_on_failure`: log a failed request or extractor and go on. If false, it is raised.
    - `base_url`: the prefix that `prevent_outside` keeps to.
    - `autoset_encoding`: guess the encoding of a page that declares none.
    - `encoding`: read every page in this encoding.
    - `proxies`: HTTP proxies by scheme or host, as `requests` takes them.
    - `ssl`: whether to verify certificates, or the path of those to trust.

    Other keywords are loadstone's options for the network, the scope, the browser and chunks, such as
    `retries=3`, `ignore_robots=False` or `render="auto"`. `raw=False` gives the main content as Markdown.

    The metadata is `source` and `content_type`, and the page's `title`, `description` and `language`.
    """

    _is_javascript = False

    def __init__(
        self,
        url: str,
        max_depth: int | None = 2,
        use_async: bool | None = None,
        extractor: Callable[[str], str] | None = None,
        metadata_extractor: Callable[..., dict[str, Any]] | None = None,
        exclude_dirs: Sequence[str] | None = (),
        timeout: float | None = 10,
        prevent_outside: bool = True,
        link_regex: str | re.Pattern[str] | None = None,
        headers: Mapping[str, str | bytes | None] | None = None,
        check_response_status: bool = True,
        continue_on_failure: bool = True,
        *,
        base_url: str | None = None,
        autoset_encoding: bool = True,
        encoding: str | None = None,
        proxies: Mapping[str, str | None] | None = None,
        ssl: bool | str = True,
        **options: Any,
    ) -> None:
        self.url = url
        self.max_depth = 2 if max_depth is None else max_depth
        # Either way, requests overlap and documents come lazily.
        self.use_async = bool(use_async)
        self.extractor = extractor
        self.metadata_extractor = metadata_extractor
        self.exclude_dirs = as_tuple(exclude_dirs)
        self.timeout = timeout
        self.prevent_outside = True if prevent_outside is None else prevent_outside
        self.link_regex = link_regex
        self.headers = headers
        self.check_response_status = check_response_status
        self.continue_on_failure = continue_on_failure
        self.base_url = base_url
        self.autoset_encoding = autoset_encoding
        self.encoding = encoding
        self.proxies = proxies
        self.ssl = ssl
        self._keywords = options
        self._shaping = with_keywords(Options(raw="select" not in options), options, _KEYWORDS)
        if extractor and not self._shaping.raw:
            raise UsageError("raw=False and select make the text themselves; leave them or extractor out")
        needs_markdown = self._shaping.by == "section" or self._shaping.no_links
        if self._shaping.raw and (self._shaping.select or (needs_markdown and not extractor)):
            raise UsageError('select, no_links and by="section" work on the main content; pass raw=False')
        self._job()  # so that misuse is raised here

    @classmethod
    def from_js_options(cls, url: str, options: Mapping[str, Any] | None = None, **keywords: Any) -> Self:
        """The loader that LangChain.js makes of these options. Keywords go to the constructor.

        - `excludeDirs`, `preventOutside`: as `exclude_dirs` and `prevent_outside`.
        - `extractor`: a function from HTML to text. An empty result is kept.
        - `maxDepth`: how many links to follow from the root, 2 by default. 0 is the root alone.
        - `timeout`: in milliseconds, 10000 by default.
        - `callerOptions`: `maxConcurrency` (64 by default, 256 at most) and `maxRetries` (0).

        As in LangChain.js, only `<a>` links are read, and the metadata has no `content_type`.
        """
        loader = cls(url, **_from_javascript(options or {}) | keywords)
        loader._is_javascript = True
        return loader

    def alazy_load(self) -> LazyDocuments:
        return LazyDocuments(super().alazy_load(), self.lazy_load)

    def _job(self) -> Job:
        try:
            pattern = re.compile(self.link_regex) if self.link_regex else None
            "a".encode(self.encoding or "ascii")
        except (re.error, LookupError) as error:
            raise UsageError(f"link_regex or encoding is not valid: {error}") from None
        if pattern and pattern.groups > 1:
            raise UsageError("link_regex must capture the link alone; write other groups as (?:...)")
        options = self._options()
        endings = _ASSETS if self._is_javascript else _ASSETS + _FILES
        policy = RawCrawl(
            start=WebSource(self.url, options).name,
            options=options,
            prevent_outside=self.prevent_outside,
            base_url=self.base_url,
            exclude_dirs=as_tuple(self.exclude_dirs),
            skipped_endings=() if pattern else endings,
            link_selector="a[href]" if self._is_javascript else "a[href], area[href]",
            link_regex=pattern,
            proxies=self.proxies or {},
            check_status=self.check_response_status,
            stop_at_missing=not self.continue_on_failure,
            encoding=self.encoding,
            guess_encoding=self.autoset_encoding,
            keep_body=self._takes_response(),
        )
        sources = [WebSource(self.url, options, policy)] if self.max_depth > 0 else []
        return Job(sources, RunOptions(fail_fast=not self.continue_on_failure))

    def _options(self) -> Options:
        headers = {
            name: value.decode("latin-1") if isinstance(value, bytes) else value
            for name, value in CaseInsensitiveDict(self.headers).items()
            if value is not None
        }
        timeout = max(self.timeout) if isinstance(self.timeout, tuple) else self.timeout
        options = _AS_THE_ORIGINAL.merge(
            {
                "depth": None if self.max_depth == math.inf else max(int(self.max_depth) - 1, 0),
                "timeout": math.inf if timeout is None else timeout,
                "headers": headers,
                "user_agent": next((headers[name] for name in headers if name.lower() == "user-agent"), None),
                **({"ca_bundle": self.ssl} if isinstance(self.ssl, str | os.PathLike) else {}),
                "insecure": self.ssl is False,
            }
        ).merge(self._keywords)
        if not isinstance(self.ssl, bool | str | os.PathLike | None):
            raise UsageError("ssl must be True, False or the path of a file of certificates")
        # The engine hands over whole HTML, since that is what the caller's functions take.
        return dataclasses.replace(
            with_netrc(options, self.url), raw=True, select=None, by="unit", chunk_size=None, tokenizer=None
        )

    def _takes_response(self) -> bool:
        extractor = self.metadata_extractor
        return extractor is not None and len(inspect.signature(extractor).parameters) == 3

    def _convert(self, result: Result, writer: LedgerWriter) -> list[Document]:
        key, content = result.item.key, result.content
        if content.problem:
            return []
        try:
            html = next(iter(content.parts)).text
            part, omitted = self._content(html, content.value.response.url)
            documents = self._documents(key, part, html, content.value)
        except Exception as error:
            raised = Failed("extractor-error", f"An extractor raised {type(error).__name__}: {error}")
            writer.note_problem(key, error if isinstance(error, Problem) else raised, content.warnings)
            if not self.continue_on_failure:
                raise
            return []
        writer.note_documents(key, documents, content.warnings, omitted)
        return documents

    def _documents(self, key: str, part: _model.Part, html: str, page: RawPage) -> list[Document]:
        if not part.text and not self._is_javascript:
            return []
        # The start keeps the caller's spelling, unless that holds a password.
        url = self.url if key == _urls.resolve(self.url) and "@" not in self.url else key
        metadata = self._metadata(url, html, page)
        shaping = self._shaping
        if not (shaping.by == "section" or shaping.chunk_size or shaping.heading_prefix or shaping.no_links):
            return [Document(part.text, metadata=metadata)]
        if title := metadata.get("title"):
            part.metadata.setdefault("title", title)
        return [Document(cut.text, metadata=metadata | cut.metadata) for cut in shape([part], shaping)]

    def _content(self, html: str, url: str) -> tuple[_model.Part, Counter[str]]:
        """With the words that we left out of it."""
        omitted = Counter[str]()
        if self.extractor:
            return _model.Part(self.extractor(html) or ""), omitted
        if self._shaping.raw:
            return _model.Part(html, verbatim=True), omitted
        tree = parse_html(html)
        check_nesting(tree, self._shaping.max_nesting)
        account = Account()
        part = main_content(tree, tree.base_url(url), select=self._shaping.select, account=account)
        for omission in account.omissions(part.text):
            omitted[omission.kind] += count_words(omission.text)
        return part, +omitted

    def _metadata(self, url: str, html: str, page: RawPage) -> dict[str, Any]:
        if not self.metadata_extractor:
            if self._is_javascript:
                return {"source": url, **page.head, "language": page.head.get("language")}
            return {"source": url, "content_type": page.response.header("content-type"), **page.head}
        if not self._takes_response():
            return self.metadata_extractor(html, url)
        response = PageResponse(page.response, page.encoding, as_aiohttp=self.use_async)
        return self.metadata_extractor(html, url, response)

    def _conclude(self, writer: LedgerWriter, job: Job) -> None:
        for entry in [] if self.continue_on_failure else writer.failures():
            problem = Failed(entry.reason or "", entry.detail or "")
            raise as_raised(entry.input, problem) from problem
        writer.log_failures()
        dropped = (entry for entry in writer.entries.values() if not entry.documents)
        log_once("No text", [f"{entry.input} ({SHELL})" for entry in dropped if SHELL in entry.warnings])
        for source in job.sources:
            crawl = source.seed.policy if isinstance(source, WebSource) else None
            if isinstance(crawl, RawCrawl) and crawl.left_out:
                first = min(crawl.left_out)
                log.warning(
                    "Left out %s on the same host but outside the root URL, such as %s. "
                    'To follow such links, pass base_url="%s/".',
                    count_of(len(crawl.left_out), "link"),
                    first,
                    _urls.origin(first),
                )


class LazyDocuments(AsyncGenerator[Document, None]):
    """An async generator that may also be awaited and then looped over, as LangChain's manual does."""

    def __init__(
        self, documents: AsyncGenerator[Document, None], lazy_load: Callable[[], Iterator[Document]]
    ) -> None:
        self._documents, self._lazy_load = documents, lazy_load

    async def asend(self, value: None, /) -> Document:
        return await self._documents.asend(value)

    async def athrow(self, *error: Any) -> Document:
        return await self._documents.athrow(*error)

    def __await__(self) -> Generator[Any, None, Self]:
        return asyncio.sleep(0, self).__await__()

    def __iter__(self) -> Iterator[Document]:
        return self._lazy_load()


def _from_javascript(given: Mapping[str, Any]) -> dict[str, Any]:
    """The Python constructor's arguments."""
    options = _with_defaults(given, _JS_OPTIONS)
    caller = _with_defaults(options["callerOptions"], _JS_CALLER_OPTIONS)
    return {
        "exclude_dirs": options["excludeDirs"],
        "extractor": options["extractor"],
        "max_depth": options["maxDepth"] + 1,  # it counts hops, and Python counts levels
        "timeout": options["timeout"] / 1000,
        "prevent_outside": options["preventOutside"],
        "connections": min(caller["maxConcurrency"], _MOST_CONNECTIONS),
        "retries": caller["maxRetries"],
    }


def _with_defaults(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in defaults:
            raise UsageError(f"unknown option {name!r}; use {', '.join(defaults)}")
    return {**defaults, **{name: value for name, value in given.items() if value is not None}}
