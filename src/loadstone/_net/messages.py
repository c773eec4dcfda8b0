"""One request, its answer and what that means, as plain values that can travel to a cluster and back."""

from __future__ import annotations

import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeAlias
from urllib.parse import unquote

from loadstone import _urls
from loadstone._errors import Failed, Missing, Problem
from loadstone._options import NetOptions

REDIRECTS = (301, 302, 303, 307, 308)
_CHALLENGE = re.compile(
    rb"_cf_chl_opt|captcha-delivery\.com|px-captcha|<title>\s*(Just a moment|Attention Required)", re.I
)
_CHARSET = re.compile(r"""charset=["']?([\w.:-]+)""", re.I)
_FILE_NAME = re.compile(r"""filename\*?=(?:[\w-]+'\w*')?"?([^";]+)""", re.I)
_ADVICE = {
    401: "Pass credentials with --auth or --header.",
    403: "The site refuses this client. Pass credentials with --header, or ask its owner for access.",
    407: "The proxy wants a login: put it in --proxy.",
    429: "The site kept asking us to slow down. Try later with --delay, or raise --max-wait.",
}


class Transient(Failed):
    """A failure that another try may cure."""


@dataclass(slots=True)
class Request:
    """One hop. Redirects are the fetcher's business."""

    url: str
    options: NetOptions
    headers: dict[str, str] = field(default_factory=dict)
    method: str = "GET"
    body: bytes | None = None
    # The user named this origin, so it may be a private address.
    named: bool = False
    # Media types, by their beginnings, that need not be downloaded.
    unwanted: tuple[str, ...] = ()
    # What a cluster's worker may do with the answer, and its own executor, before it sends the answer back.
    on_worker: Callable[[Response, Any], Awaitable[None]] | None = None
    # The host's delay, for a cluster that has to send this again because a worker died.
    spacing: float = 0.0
    # If redirects led here, whether all were permanent.
    moved: bool | None = None


@dataclass(slots=True)
class Response:
    url: str
    status: int
    # Names are in lower case.
    headers: list[tuple[str, str]]
    body: bytes = b""
    # Seconds until the headers came.
    latency: float = 0.0
    # What `Request.on_worker` made of it.
    result: Any = None

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def all(self, name: str) -> list[str]:
        return [value for header, value in self.headers if header == name]

    def header(self, name: str) -> str:
        for header, value in self.headers:
            if header == name:
                return value
        return ""

    @property
    def media_type(self) -> str:
        return self.header("content-type").partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        found = _CHARSET.search(self.header("content-type"))
        return found[1] if found else None

    @property
    def file_name(self) -> str:
        offered = _FILE_NAME.search(self.header("content-disposition"))
        return unquote(offered[1]) if offered else _urls.file_name(self.url)

    @property
    def is_challenge(self) -> bool:
        if self.header("cf-mitigated") == "challenge" or self.header("x-amzn-waf-action"):
            return True
        return self.status in (403, 429, 503) and _CHALLENGE.search(self.body) is not None

    @property
    def retry_after(self) -> float:
        """The seconds that the server asks us to wait; 0 if it doesn't say."""
        value = self.header("retry-after").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return float(value)
        # A date is measured against the server's own clock.
        return max(0.0, (_http_date(value) or 0) - (_http_date(self.header("date")) or time.time()))

    def problem(self) -> Problem | None:
        """What the status means for the ledger."""
        status = self.status
        if self.is_challenge:
            return blocked()
        if status == 206 and not _is_whole(self.header("content-range")):
            return Transient("cut-short", "The server sent only a part of the body. Try later.")
        if self.ok:
            return None
        if status in (404, 410):
            return Missing(f"http-{status}", "Nothing is at this URL. Mend or remove the link to it.")
        if status >= 500 or status in (408, 429):
            return Transient(f"http-{status}", _ADVICE.get(status, "The server had a fault. Try later."))
        return Failed(
            f"http-{status}", _ADVICE.get(status, "The server gave no page. Check the URL in a browser.")
        )


Send: TypeAlias = Callable[[Request], Awaitable[Response]]


def blocked() -> Failed:
    return Failed("blocked", "The site answered with a bot challenge. Ask its owner to let loadstone in.")


def _is_whole(content_range: str) -> bool:
    span = re.fullmatch(r"bytes 0-([0-9]{1,18})/([0-9]{1,18})", content_range.strip())
    return span is not None and int(span[1]) + 1 == int(span[2])


def _http_date(text: str) -> float | None:
    try:
        return mktime_tz(parsed) if (parsed := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None
