"""Ends calendars, repeating paths and growing queries once they stop bringing new text."""

import re
from collections import Counter
from itertools import filterfalse
from urllib.parse import unquote

from loadstone import _urls
from loadstone._crawl import phrases
from loadstone._crawl.dates import without_dates
from loadstone._crawl.error_pages import NOTICE
from loadstone._errors import Problem, Skipped
from loadstone._text import without_link_targets

# How many links of one shape may be followed from pages with no news before one must bring some.
ALLOWANCE = 40
_REMEMBERED_LINES = 50_000
_ENOUGH_NEWS = 3
_FIGURE = re.compile(r"\b[\w-]{0,40}\d[\w-]*")
_WORD = re.compile(r"\d+|[^\W\d_]+")


def trap() -> Problem:
    detail = f"The last {ALLOWANCE} URLs like it brought no new text. If it is real, name it as a source."
    return Skipped("trap", detail)


def mirror() -> Problem:
    return Skipped(
        "trap", "The site serves one page at every depth here. If it is real, name it as a source."
    )


def shape_of(url: str) -> str:
    """What generated URLs have in common: their path's segments, less ids, in any order and number."""
    segments = {"#" if re.search(r"\d", segment) else segment for segment in _urls.path(url).split("/")}
    return "/".join(sorted(segments)) + ("?" if "?" in url else "")


class Traps:
    def __init__(self) -> None:
        self._lines: dict[int, None] = {}
        self._spent: Counter[str] = Counter()

    def brings_news(self, url: str, text: str) -> bool:
        """Whether some line is new, apart from its dates and what it echoes of the URL."""
        echoes = _echoes(url)
        news = 0
        if len(text) < NOTICE and phrases.NOTHING_HERE.search(text):
            # An empty page still counts its weeks or its offset, and is headed by them.
            text = re.sub(r"^[^|].*", _without_figures, without_dates(text), flags=re.M)
        for match in re.finditer(r"[^\n]+", text):
            key = _gist(match[0], echoes)
            news += key not in self._lines
            self._lines[key] = None
            if news >= _ENOUGH_NEWS:
                break
        if len(self._lines) > _REMEMBERED_LINES:
            self._lines = dict.fromkeys(list(self._lines)[_REMEMBERED_LINES // 2 :])
        return news > 0

    def suspects_any(self) -> bool:
        return any(self._spent.values())

    def allows(self, shape: str) -> bool:
        return self._spent[shape] < ALLOWANCE

    def spend(self, shape: str, count: int = 1) -> None:
        self._spent[shape] += count

    def renew(self, shape: str) -> bool:
        """A page of this shape brought news. Say whether links like it had been refused."""
        return self._spent.pop(shape, 0) >= ALLOWANCE


def repeats_its_path(url: str, found_on: str, links: list[str]) -> bool:
    """Whether the relative link that led down to this page leads on down from it."""
    above = _urls.directory(found_on)
    step = url.removeprefix(above)
    return url.startswith(above) and "/" in step and _urls.directory(url) + step in links


def _without_figures(line: re.Match[str]) -> str:
    return "" if line[0].startswith("# ") else _FIGURE.sub("", line[0])


def _gist(line: str, echoes: set[str]) -> int:
    """Figures count, but not small ones in a heading: that is where a calendar counts its months."""
    if phrases.PASSING_NOTE.match(line):
        return 0
    words = _WORD.findall(without_dates(without_link_targets(line)[:2000]).lower())
    ignored = (
        echoes.union(word for word in words if word.isdigit() and len(word) < 5)
        if line.startswith("#")
        else echoes
    )
    return hash(tuple(filterfalse(ignored.__contains__, words)))


def _echoes(url: str) -> set[str]:
    words = set(_WORD.findall(unquote(url.split("/", 3)[3]).lower()))
    numbers = [int(word) for word in words if word.isdecimal() and len(word) < 20]
    return words | {str(number + step) for number in numbers for step in (-1, 0, 1)}
