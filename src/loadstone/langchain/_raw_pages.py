"""Reads a page for its HTML, links and head, and spends nothing on finding its main content."""

from __future__ import annotations

import dataclasses
import json
import re
from dataclasses import dataclass
from typing import Any, Self

import turbohtml
from turbohtml.detect import detect  # its module also registers the codecs that the parser decodes with

from loadstone import _urls
from loadstone._content import Content, PageSignals
from loadstone._crawl.pages import PageReader, Permit
from loadstone._errors import Problem, Skipped
from loadstone._html import parse_html
from loadstone._html.signals import find_signs
from loadstone._model import Metadata, Part
from loadstone._net import status
from loadstone._net.fetcher import Fetcher
from loadstone._net.messages import Response
from loadstone._net.tab import Rendered
from loadstone._parsers.detect import is_binary
from loadstone._sources.protocol import Executor, digest_of

_HTML_TAG = re.compile(r"<html[\s>]", re.I)
SHELL = 'It is an empty shell that a script fills; pass render="auto" to run it in a browser.'


@dataclass(frozen=True)
class Manner:
    """How a crawl reads its pages."""

    links: str
    link_regex: re.Pattern[str] | None
    check_status: bool
    encoding: str | None
    guess_encoding: bool
    # The caller's function may ask for the bytes.
    keep_body: bool


@dataclass
class Facts:
    """What the caller's side needs to know of a page."""

    html: str
    url: str
    status: int
    headers: list[Any]
    latency: float
    encoding: str
    head: dict[str, str | None]
    # Each byte as one character.
    body: str

    @classmethod
    def unpack(cls, metadata: Metadata) -> Self:
        return cls(str(metadata["html"]), **json.loads(str(metadata["facts"])))

    def pack(self) -> list[Part]:
        """All as metadata: the engine would hash a text for an id that nobody is given."""
        rest = {name: value for name, value in vars(self).items() if name != "html"}
        return [Part("", {"html": self.html, "facts": json.dumps(rest)}, verbatim=True)]

    def answer(self) -> Response:
        return Response(self.url, self.status, self.headers, self.body.encode("latin-1"), self.latency)


class RawPages(PageReader):
    def __init__(self, fetcher: Fetcher, executor: Executor, permit_data: Permit, manner: Manner) -> None:
        super().__init__(fetcher, executor, permit_data)
        self._manner = manner

    def judge_status(self, response: Response) -> Problem | None:
        return status.problem_of(response) if self._manner.check_status and response.status >= 400 else None

    def judge_markup(self, reading: Content, asked: str) -> Problem | None:
        """A login form is a page like any other here, but a challenge is never run in a browser."""
        is_challenge = reading.page and reading.page.challenge
        return status.blocked() if is_challenge and self._options.render != "never" else None

    async def _parse(self, response: Response, previous: Content | None) -> Content:
        if is_binary(response.body[:4096]) or response.body.startswith(b"%PDF-"):
            raise Skipped("not-a-document", "It is not text. LoadstoneLoader reads PDFs and other files.")
        options = self._options
        if options.keep_duplicates and options.ignore_robots and options.render == "never":
            return self._with_html(Content(content_hash=digest_of(response.url)), response)
        # Twins, robots tags and rendering need the engine's full reading of the page.
        reading = await super()._parse(response, previous)
        if reading.problem or reading.is_sitemap:
            return reading
        reading.attachments = {}
        return self._with_html(reading, response)

    async def complete(self, reading: Content, page: PageSignals, response: Response) -> Content:
        if self._options.render == "never" or not response.ok:
            return reading
        return await super().complete(reading, page, response)

    async def read_rendered(self, static: Content, rendered: Rendered) -> Content:
        reading = await super().read_rendered(static, rendered)
        facts = Facts.unpack(next(iter(static.parts)).metadata)
        tree = parse_html(rendered.html)
        reading.links = self._links(tree, rendered.html, facts.url) if reading.links else []
        reading.parts = dataclasses.replace(facts, html=rendered.html, head=_head(tree, rendered.html)).pack()
        return reading

    def _with_html(self, reading: Content, response: Response) -> Content:
        tree, html, encoding = self._decode(response)
        body = response.body.decode("latin-1") if self._manner.keep_body else ""
        answer = (response.url, response.status, response.headers, response.latency)
        reading.parts = Facts(html, *answer, encoding, _head(tree, html), body).pack()
        if reading.links or self._options.ignore_robots:  # else the page may have said nofollow
            reading.links = self._links(tree, html, response.url)
        if response.status >= 400:
            reading.warnings.append(
                f"It is an error page, of HTTP status {response.status}; pass check_response_status=True."
            )
        elif self._options.render == "never" and find_signs(tree).shell:
            reading.warnings.append(SHELL)
        return reading

    def _decode(self, response: Response) -> tuple[turbohtml.Document, str, str]:
        """By the caller's encoding, or else as a browser would."""
        if encoding := self._manner.encoding:
            html = response.body.decode(encoding, "replace").removeprefix("\ufeff")
            return parse_html(html), html, encoding
        try:
            tree = parse_html(response.body, response.charset)
        except LookupError:  # browsers ignore a label that they don't know
            tree = parse_html(response.body)
        is_unknown = tree.encoding_confidence == "tentative" and tree.encoding != "UTF-8"
        if self._manner.guess_encoding and is_unknown and not response.body.isascii():
            tree = parse_html(response.body, detect(response.body).encoding)
        html = response.body.decode(f"whatwg-{tree.encoding}", "replace").removeprefix("\ufeff")
        return tree, html, str(tree.encoding).lower()

    def _links(self, tree: turbohtml.Document, html: str, url: str) -> list[str]:
        if pattern := self._manner.link_regex:
            hrefs = [_unescaped(href) for href in pattern.findall(html)]
        else:
            hrefs = [link.attr("href") or "" for link in tree.select(self._manner.links)]
        return _urls.resolve_all(map(str.strip, hrefs), tree.base_url(url))


def _unescaped(href: str) -> str:
    """Only whole references: in a URL, `&copy=1` is a parameter."""
    return re.sub(r"&#?\w+;", lambda reference: turbohtml.unescape(reference[0]), href)


def _head(tree: turbohtml.Document, html: str) -> dict[str, str | None]:
    """Each key only if its tag is in the source."""
    head: dict[str, str | None] = {}
    if (title := tree.select_one("title")) is not None:
        head["title"] = title.text
    if (description := tree.select_one("meta[name=description]")) is not None:
        head["description"] = description.attr("content")
    if _HTML_TAG.search(html) and (root := tree.select_one("html")) is not None:
        head["language"] = root.attr("lang")
    return head
