"""Haystack 1.x's rules for a crawl: every page gives its whole body's text."""

import re
from collections.abc import Sequence

import turbohtml

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl.policy import DropInPolicy, Rendered, Scope
from loadstone._errors import Problem, Skipped
from loadstone._html import parse_html
from loadstone._model import Input, Part
from loadstone._net import Response

_SHOWN = ("text/html", "text/plain", "application/json")
_NOT_TEXT = "script, style, template, noscript"
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


class EveryPage(DropInPolicy):
    """It needs the `raw` option, so that a page's part is its HTML."""

    # One group for all start pages orders the documents by level, then by start page.
    group = "haystack"
    advice_on_shells = "To run it: pip install 'loadstone[browser]' && playwright install chromium"

    def __init__(
        self, url: str, filters: Sequence[re.Pattern[str]], *, hidden_text: bool, checks: bool
    ) -> None:
        super().__init__(checks=checks)
        # The caller's spelling, less any login.
        self.as_given = re.sub(r"^([^/]*//)[^/?#]*@", r"\1", url)
        self._filters, self._hidden_text = filters, hidden_text

    def start_refusal(self) -> Problem | None:
        return self._filtered(self.as_given)

    def refusal(self, url: str, depth: int, scope: Scope) -> Problem | None:
        """A redirect may lead to any site."""
        return scope.refusal_by_rule(url, depth)

    def links(self, item: Input, content: Content, scope: Scope) -> list[Input]:
        # A start page that has moved takes its site along. Any other may have left the site.
        origins = {_urls.origin(url) for url in (item.key, None if item.depth else content.web.url) if url}
        depth = item.depth + 1
        return [
            Input(url, depth=depth, found_on=item.key, problem=self._link_refusal(url, depth, origins, scope))
            for url in content.web.links
        ]

    def response_problem(self, response: Response) -> Problem | None:
        """Unchecked, an error that a browser shows as text is a page. One in any other form is a failure."""
        is_page = not self.checks and response.media_type in _SHOWN and response.body
        return None if is_page else super().response_problem(response)

    def finish(self, content: Content, response: Response, rendered: Rendered | None) -> None:
        """Put the text in place of the HTML, and keep only the links of `<a>` elements."""
        super().finish(content, response, rendered)
        if not content.web.signals:
            return
        tree = parse_html(next((part.text for part in content.parts), ""))
        hrefs = (str(href).strip() for href in tree.xpath_iter("//a/@href"))
        anchors = set(_urls.resolve_all(hrefs, tree.base_url(rendered.url if rendered else response.url)))
        content.web.links = [link for link in content.web.links if link in anchors]
        content.parts = [Part(self._text_of(tree.select_one("body"), rendered), verbatim=True)]

    def _link_refusal(self, url: str, depth: int, origins: set[str], scope: Scope) -> Problem | None:
        if _urls.origin(url) not in origins:
            return Skipped("out-of-scope", "It is on another site than its link. Add it to urls to crawl it.")
        if problem := self._filtered(url):
            return problem
        if depth > (scope.options.depth or 0):
            return Skipped("limit", f"It is {depth} links from the start. Raise crawler_depth to crawl it.")
        return self.refusal(url, depth, scope)

    def _filtered(self, url: str) -> Problem | None:
        if self._filters and not any(pattern.search(url) for pattern in self._filters):
            return Skipped("excluded", "It matches none of filter_urls.")
        return None

    def _text_of(self, body: turbohtml.Element | None, rendered: Rendered | None) -> str:
        """The body's `textContent`; or what a reader sees, as Selenium lays it out: a line for each block."""
        if body is None:
            return ""
        body.remove(_NOT_TEXT)
        if self._hidden_text:
            return body.text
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
