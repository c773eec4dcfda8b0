"""RecursiveUrlLoader's rules for a crawl: which links to follow, and what to keep of a page."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import requests
import turbohtml
from turbohtml.detect import detect

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl.policy import DropInPolicy, Rendered, Scope
from loadstone._errors import Missing, Problem, Skipped, UsageError
from loadstone._html import is_shell, parse_html, source_of
from loadstone._model import Part
from loadstone._net import Request, Response, environment
from loadstone._options import Options
from loadstone._parsers.as_is import is_text
from loadstone._sources.files import Masker

_RENDER = 'Pass render="auto" to run it in a browser.'
SHELL = f"It is an empty shell that a script fills. {_RENDER}"
_HTML_TAG = re.compile(r"<html[\s>]", re.I)
_PROXY_KEY = re.compile(r"(https?|all)(://[^/]+)?")
_PROXY = re.compile(r"(https?://)?[^/\s]+/?")


class RawPage(NamedTuple):
    """What the caller's side needs to know of a page besides its HTML, which is its part."""

    response: Response
    encoding: str
    head: dict[str, str | None]


@dataclasses.dataclass
class RawCrawl(DropInPolicy):
    start: str
    options: Options
    prevent_outside: bool
    base_url: str | None
    exclude_dirs: tuple[str, ...]
    skipped_endings: tuple[str, ...]
    link_selector: str
    link_regex: re.Pattern[str] | None
    proxies: Mapping[str, Any]
    check_status: bool
    stop_at_missing: bool
    encoding: str | None
    guess_encoding: bool
    # The caller's function may ask for the bytes.
    keep_body: bool

    advice_on_shells = _RENDER

    def __post_init__(self) -> None:
        super().__init__(checks=self.check_status)
        # Links that the original would follow, since it takes the whole host by default.
        self.left_out: set[str] = set()
        self._base = _absolute(self.base_url, self.start, "base_url") if self.base_url else None
        self._excluded = self.exclude_dirs
        self.landed(self.start)
        if self.start.startswith(self._excluded):
            raise UsageError(f"Base url is included in exclude_dirs: {self.start} in {self.exclude_dirs}")
        _check_proxies(self.proxies)
        options = self.options
        self.trusted = _urls.with_upgrade(self._base or self.start)
        self.merges_redirects = not options.keep_duplicates
        # Duplicates, robots tags and rendering go by the engine's reading. The checks only consult it.
        self._needs_reading = not (
            options.keep_duplicates and options.ignore_robots and options.render == "never"
        )
        self.parses = self._needs_reading or self.checks

    def adjust(self, request: Request) -> None:
        # The other headers go only to the site that they were given for.
        pairs = [*request.headers.items(), *self.options.accept_headers]
        request.headers = dict(requests.structures.CaseInsensitiveDict(pairs))
        if (proxy := self._proxy_for(request.url)) is not None:
            request.options = dataclasses.replace(request.options, proxy=proxy)
        if not self.options.retries:  # a 429 still pauses the host, but its page is not asked for again
            request.options = dataclasses.replace(request.options, max_wait=0)

    def landed(self, url: str) -> None:
        self._landed = url
        self._excluded += tuple(_absolute(prefix, url, "exclude_dirs") for prefix in self.exclude_dirs)

    def refusal(self, url: str, depth: int, scope: Scope) -> Problem | None:
        problem = self._refusal_by_rule(url, depth, scope)
        if not self.prevent_outside or self._is_inside(url, scope):
            return problem
        if not (problem or self._base) and _urls.origin(url) == _urls.origin(self._landed):
            self.left_out.add(url)
        root = self._base or " or ".join(scope.prefixes)
        return Skipped("out-of-scope", f"It is not below {root}. Widen base_url to load it.")

    def response_problem(self, response: Response) -> Problem | None:
        if self.checks and (problem := response.problem()):
            # Only a failure stops a run.
            return problem.as_failure() if self.stop_at_missing and isinstance(problem, Missing) else problem
        if not is_text(response.body):
            return Skipped("not-a-document", "It is not text. LoadstoneLoader reads PDFs and other files.")
        return None

    def may_render(self, response: Response) -> bool:
        return response.ok and self.options.render != "never" and super().may_render(response)

    def without_browser(self, problem: Problem, *, is_needed: bool) -> str:
        if is_needed and self.checks:
            raise problem
        return super().without_browser(problem, is_needed=is_needed)

    def finish(self, content: Content, response: Response, rendered: Rendered | None) -> None:
        if not self._needs_reading:  # what our parsers make of it must not cost the caller its raw text
            if content.problem and content.problem.reason not in self.logins:
                content.problem = None
            content.warnings, content.web.is_sitemap = [], False
        if content.web.is_sitemap:
            return
        tree, html, encoding = self._decode(response)
        if rendered:
            tree, html = parse_html(rendered.html), rendered.html
        answer = dataclasses.replace(response, body=response.body if self.keep_body else b"")
        html = (masker := Masker()).text(html)
        content.parts, content.members, content.container = [Part(html, verbatim=True)], [], ""
        content.warnings += [warning for warning in masker.warnings() if warning not in content.warnings]
        super().finish(content, response, rendered)
        content.value = RawPage(answer, encoding, masker.metadata(_head(tree, html)))
        if content.web.links or self.options.ignore_robots:  # else the page may have said nofollow
            content.web.links = self._links(tree, html, response.url)
        if not self.checks and response.ok and self.options.render == "never" and is_shell(tree):
            content.warnings.append(SHELL)

    def _proxy_for(self, url: str) -> str | None:
        """As in requests. "" is none at all, and None leaves the choice to the environment."""
        proxy = requests.utils.select_proxy(url, {key: proxy or "" for key, proxy in self.proxies.items()})
        return (
            "" if proxy is None and environment.is_exempt(url, self.proxies.get("no_proxy") or "") else proxy
        )

    def _refusal_by_rule(self, url: str, depth: int, scope: Scope) -> Problem | None:
        if url.startswith(self._excluded):
            return Skipped("excluded", "It starts with one of exclude_dirs.")
        if _urls.path(url).lower().endswith(self.skipped_endings):
            return Skipped("not-a-document", "By its ending it is not a page. LoadstoneLoader reads files.")
        if self.options.depth is not None and depth > self.options.depth:
            return Skipped("limit", "It is deeper than the greatest depth. Raise max_depth.")
        problem = scope.refusal_by_rule(url, depth)
        return None if problem and problem.reason == "not-a-document" else problem  # endings are judged above

    def _is_inside(self, url: str, scope: Scope) -> bool:
        if not self._base:
            return scope.contains(url)
        named = bool(self.options.scope) and scope.contains(url)
        return named or url.startswith((self._base, self._base.replace("http://", "https://", 1)))

    def _decode(self, response: Response) -> tuple[turbohtml.Document, str, str]:
        """By the caller's encoding, or else as a browser would."""
        if encoding := self.encoding:
            html = response.body.decode(encoding, "replace").removeprefix("\ufeff")
            return parse_html(html), html, encoding
        tree = parse_html(response.body, response.charset)
        is_unknown = tree.encoding_confidence == "tentative" and tree.encoding != "UTF-8"
        if self.guess_encoding and is_unknown and not response.body.isascii():
            tree = parse_html(response.body, detect(response.body).encoding)
        return tree, source_of(tree, response.body), str(tree.encoding).lower()

    def _links(self, tree: turbohtml.Document, html: str, url: str) -> list[str]:
        if self.link_regex:
            hrefs = [_unescaped(href) for href in self.link_regex.findall(html)]
        else:
            hrefs = [link.attr("href") or "" for link in tree.select(self.link_selector)]
        return _urls.resolve_all(map(str.strip, hrefs), tree.base_url(url))


def _absolute(prefix: str, start: str, argument: str) -> str:
    if url := _urls.resolve(prefix, start):
        return url
    raise UsageError(f"{argument} takes http(s) URLs or paths such as /docs/, not {prefix!r}")


def _check_proxies(proxies: Mapping[str, Any]) -> None:
    for key, proxy in proxies.items():
        if not (_PROXY_KEY.fullmatch(key) or key.startswith(("ftp", "no_proxy"))):
            raise UsageError(f"proxies has the key {key!r}; use http, https, all, scheme://host or no_proxy")
        if proxy and key != "no_proxy" and not _PROXY.fullmatch(proxy):
            raise UsageError(f"proxies[{key!r}] must be an HTTP proxy's URL; SOCKS is not supported")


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
