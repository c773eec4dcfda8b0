"""Learns what a site answers, with a 200, for URLs that can't exist; and whether a page is that answer."""

import asyncio
import contextlib
import hashlib
import re
from collections.abc import Awaitable, Callable
from functools import lru_cache
from urllib.parse import unquote

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl import phrases
from loadstone._crawl.dates import without_dates
from loadstone._crawl.error_pages import NOTICE, SHORT, WORDY_NOTICE, is_titled, plain_text, sentences
from loadstone._crawl.parsing import main_text
from loadstone._errors import Missing, Problem

_REQUEST_ID = re.compile(r"\b(?=[a-z-]{0,40}\d)[0-9a-z-]{8,40}\b", re.A)
# Scripts without spaces run into an echoed URL, so other alphabets are words apart.
_WORD = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]+")
# It says what it is to whoever reads the server's log.
PROBE_NAME = "loadstone-no-such-page-"
_REMEMBERED = 1000
# Once this many directories of one part of a site have answered 404 as they should, the rest are trusted.
_TRUSTED_AFTER = 8


class CatchAll:
    def __init__(self, content: Content, asked: str) -> None:
        assert content.web.signals
        page, text = content.web.signals, plain_text(content)
        self._text, self._words = text, _words(text)
        # A second answer to the same URL shows which words change by themselves.
        self.second_text: str | None = None
        self._title, self._echo = page.title, _echoes(asked)
        home = content.web.url if content.web.url != asked else page.canonical
        # The page that it really is, by a redirect or its canonical link.
        self.home = None if home == asked else home
        wording = phrases.NOT_FOUND if page.size < WORDY_NOTICE else phrases.NO_SUCH_PAGE
        self._says_so = bool(
            phrases.NOT_FOUND.search(page.title)
            or is_titled(phrases.APOLOGY_TITLE, page, text)
            or wording.search(text[:NOTICE])
        )
        # It reads as an error. Otherwise it is a real page, served for want of another.
        self.is_error = self._says_so or (page.size < WORDY_NOTICE and not self.home)

    def needs_second(self, content: Content, url: str) -> bool:
        """Only a near miss is worth another request."""
        return (
            self.is_error
            and self.second_text is None
            and self._resembles(content)
            and not self.matches(content, url)
        )

    def matches(self, content: Content, url: str) -> bool:
        """Error pages echo the URL, and may add an id or a few suggestions."""
        if not content.web.signals or not self._resembles(content) or self._is_named_by(url):
            return False
        text, echoes = plain_text(content), _echoes(url) | self._echo
        ours, theirs = self._words, _words(text)
        differing = (ours ^ theirs) - echoes
        if ours and all(self._says_so and word.isdigit() for word in differing):
            return True
        if content.web.signals.title == self._title and phrases.NOT_FOUND.search(self._title):
            return len(differing) <= len(ours)
        if 2 * len(differing) <= len(ours) and self._has_its_apology(text, echoes):
            return True
        second = self.second_text or self._text
        return second != self._text and self._has_its_fixed_part(text, second, echoes)

    def _resembles(self, content: Content) -> bool:
        if not content.web.signals or content.web.signals.size > 2 * len(self._text) + SHORT:
            return False
        ours = self._words - self._echo
        return 3 * len(ours & _words(plain_text(content))) >= len(ours)

    def _is_named_by(self, url: str) -> bool:
        """Many sites find a page by its id and ignore its slug: then the slug of that page is no error."""
        slug = _words(_urls.file_name(url).partition(".")[0])
        title = _words(self._title)
        is_error_title = phrases.NOT_FOUND.search(self._title) or title & {"loadstone", "error"}
        return len(slug) > 1 and slug <= title and not is_error_title

    def _has_its_apology(self, text: str, echoes: set[str]) -> bool:
        apology = "\n".join(filter(phrases.NO_SUCH_PAGE.search, sentences(self._text)))
        return bool(apology) and _sentences(apology, echoes) <= _sentences(text, echoes)

    def _has_its_fixed_part(self, text: str, second_text: str, echoes: set[str]) -> bool:
        first, second, theirs = (_words(each) - echoes for each in (self._text, second_text, text))
        steady, changing = first & second, max(len(first - second), len(second - first))
        fixed = _sentences(self._text, echoes) & _sentences(second_text, echoes)
        loose = steady.difference(*fixed)
        return (
            (changing <= 2 or any(len(sentence) > 3 for sentence in fixed))
            and (self._says_so or changing < len(steady))
            and fixed <= _sentences(text, echoes)
            and len(loose - theirs) <= (len(loose) / 2 if changing > 2 else 0)
            and len(theirs - steady) <= 2 * changing
        )


def _words(text: str) -> set[str]:
    """Dates and request ids differ from answer to answer, so they don't count."""
    return set(_WORD.findall(_REQUEST_ID.sub(" ", without_dates(text).lower())))


def _echoes(url: str) -> set[str]:
    return set(_WORD.findall(unquote(url).lower()))


def _sentences(text: str, echoes: set[str]) -> set[frozenset[str]]:
    return {frozenset(words) for sentence in sentences(text) if (words := _words(sentence) - echoes)}


@lru_cache(maxsize=64)
def _probe_name(origin: str) -> str:
    return PROBE_NAME + hashlib.sha256(origin.encode()).hexdigest()[:8]


def impossible_sibling(url: str, content: Content) -> str:
    """A URL beside this one and of the same form."""
    name = _probe_name(_urls.origin(url))
    # For a value that it doesn't know, a site often gives a real page. So ask only about one that complains.
    is_brief = content.web.signals and content.web.signals.size < NOTICE
    if is_brief and "=" in _urls.query(url) and phrases.NO_SUCH_PAGE.search(main_text(content)):
        return url.partition("?")[0] + "?" + re.sub(r"=[^&]*", f"={name}", _urls.query(url))
    if route := _urls.route(url):
        return url.partition("#")[0] + route.rpartition("/")[0] + "/" + name
    path = _urls.path(url)
    ending = re.search(r"\.[A-Za-z]{2,5}$|/$|$", path)
    return f"{_urls.origin(url)}{path.rstrip('/').rpartition('/')[0]}/{name}{ending[0] if ending else ''}"


class Probes:
    def __init__(self, read: Callable[[str], Awaitable[Content]]) -> None:
        self._read = read
        self._answers: dict[str, CatchAll | None] = {}
        self._asking: dict[str, asyncio.Lock] = {}
        self._honest: dict[str, int] = {}

    async def catch_all_beside(self, url: str, content: Content) -> CatchAll | None:
        sibling = impossible_sibling(url, content)
        if sibling in self._answers and not self._answers[sibling]:
            return None
        part = "/".join(sibling.split("/")[:-1][:5])
        # A long page is doubted only until its part of the site has once answered honestly.
        enough = _TRUSTED_AFTER if content.web.signals and content.web.signals.size < SHORT else 1
        if sibling not in self._answers and self._honest.get(part, 0) >= enough:
            return None
        async with self._asking.setdefault(sibling, asyncio.Lock()):
            if sibling not in self._answers:
                self._answers[sibling] = await self._ask(sibling, part)
            answer = self._answers[sibling]
            if answer and answer.needs_second(content, url):
                answer.second_text = ""  # asked for once, whatever comes of it
                with contextlib.suppress(Problem):
                    answer.second_text = plain_text(await self._read(sibling))
        for remembered in (self._answers, self._asking, self._honest):
            if len(remembered) > _REMEMBERED:
                del remembered[next(iter(remembered))]
        return answer

    async def _ask(self, sibling: str, part: str) -> CatchAll | None:
        try:
            content = await self._read(sibling)
        except Problem as problem:  # any refusal is unlike a page, so there is nothing to compare
            self._honest[part] = self._honest.get(part, 0) + isinstance(problem, Missing)
            return None
        return CatchAll(content, sibling) if content.web.signals and content.text_hash else None
