"""Reads a page as Haystack 1.x did: the whole body's text, whatever the status."""

from __future__ import annotations

import re

import turbohtml

from loadstone import _urls
from loadstone._content import Content, PageSignals
from loadstone._crawl.pages import PageReader
from loadstone._errors import Problem
from loadstone._html import parse_html
from loadstone._model import Part
from loadstone._net import status
from loadstone._net.browser import NoBrowser
from loadstone._net.messages import Response
from loadstone._net.tab import Rendered

_SHOWN = ("text/html", "text/plain", "application/json")
_NOT_TEXT = "script, style, template, noscript"
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


class AllText(PageReader):
    """Gives the body's `textContent`. It needs the `raw` option, so that a page's part is its HTML."""

    def judge_status(self, response: Response) -> Problem | None:
        """An error that a browser shows as text is a page. One in any other form is a failure."""
        is_page = response.media_type in _SHOWN and response.body and not status.is_challenge(response)
        return None if is_page else super().judge_status(response)

    async def _read_answer(
        self, response: Response, route: str, asked: str, previous: Content | None
    ) -> Content:
        reading = await super()._read_answer(response, route, asked, previous)
        if error := status.problem_of(response):
            reading.warnings.insert(0, f"It is an error page ({error.reason}).")
        return reading

    def judge_markup(self, reading: Content, asked: str) -> Problem | None:
        wall = super().judge_markup(reading, asked)
        if wall and wall.reason == "login-required":
            reading.warnings.append(str(wall))
        return wall if wall and wall.reason == "blocked" else None

    async def complete(self, reading: Content, page: PageSignals, response: Response) -> Content:
        try:
            completed = await super().complete(reading, page, response)
        except NoBrowser as problem:
            completed = reading
            reading.warnings.append(f"Its scripts were not run. {problem.detail}")
        if completed is reading:
            self._take_text(reading, response.url, None)
        return completed

    async def read_rendered(self, static: Content, rendered: Rendered) -> Content:
        reading = await super().read_rendered(static, rendered)
        if reading.problem and reading.problem.reason == "empty-shell":
            reading.warnings.append(str(reading.problem))
            reading.problem = None
        self._take_text(reading, rendered.url, rendered)
        return reading

    def _take_text(self, reading: Content, url: str, rendered: Rendered | None) -> None:
        """Put the text in place of the HTML, and keep only the links of `<a>` elements."""
        if reading.problem:
            return
        tree = parse_html(next((part.text for part in reading.parts), ""))
        hrefs = (str(href).strip() for href in tree.xpath_iter("//a/@href"))
        anchors = set(_urls.resolve_all(hrefs, tree.base_url(url)))
        reading.links = [link for link in reading.links if link in anchors]
        body = tree.select_one("body")
        if body is not None:
            body.remove(_NOT_TEXT)
        reading.parts = [Part("" if body is None else self.text_of(body, rendered), verbatim=True)]
        reading.page = None

    def text_of(self, body: turbohtml.Element, rendered: Rendered | None) -> str:
        return body.text


class VisibleText(AllText):
    """Gives what a reader sees, laid out as Selenium does: a line for each block, a space between cells."""

    def text_of(self, body: turbohtml.Element, rendered: Rendered | None) -> str:
        text = rendered.visible_text if rendered else _without_hidden(body)
        lines = (" ".join(filter(None, row.split("\t"))) for row in text.replace("\xa0", " ").split("\n"))
        return "\n".join(line for line in lines if line.strip())


def _without_hidden(body: turbohtml.Element) -> str:
    """With no browser there are no style sheets, so only an element's own attributes can hide it."""
    for element in body.select("[style]"):
        if _HIDDEN_STYLE.search(element.attr("style") or ""):
            element.attrs["hidden"] = ""
    body.remove("[hidden]")
    return body.to_text(turbohtml.PlainText(layout="strict", table_cell_separator="\t", bullet=""))
