"""Answers, errors and proxies in the forms of `requests`, which the original loaders expose."""

from __future__ import annotations

import dataclasses
import re
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from http.client import responses
from http.cookies import CookieError, SimpleCookie
from typing import Any

import requests
import yarl

from loadstone._errors import Problem, UsageError
from loadstone._net.access import Access
from loadstone._net.messages import Request, Response

_ERRORS: dict[str, type[requests.RequestException]] = {
    "timeout": requests.ReadTimeout,
    "too-slow": requests.ReadTimeout,
    "tls-error": requests.exceptions.SSLError,
    "proxy-error": requests.exceptions.ProxyError,
    "too-many-redirects": requests.TooManyRedirects,
    "cut-short": requests.exceptions.ChunkedEncodingError,
    **dict.fromkeys(
        ("dns-error", "connection-failed", "connection-dropped", "host-down"), requests.ConnectionError
    ),
}
_PROXY_KEY = re.compile(r"(https?|all)(://[^/]+)?")
_PROXY = re.compile(r"(https?://)?[^/\s]+/?")


def as_raised(url: str, problem: Problem) -> Exception:
    """What callers of the originals catch when a request fails so."""
    if status := re.fullmatch(r"http-(\d+)", problem.reason):
        return ValueError(f"Received HTTP status {status[1]}")
    if kind := _ERRORS.get(problem.reason):
        return kind(f"{url}: {problem.detail}")
    return type(problem)(problem.reason, f"{url}: {problem.detail}")


class _Url(str):
    """A string that also has the attributes of aiohttp's URLs, such as `host` and `path`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(yarl.URL(str(self), encoded=True), name)


class PageResponse(requests.Response):
    """A response of `requests`, with the attributes of aiohttp's as well."""

    def __init__(self, answer: Response, encoding: str, *, as_aiohttp: bool) -> None:
        super().__init__()
        self.real_url = _Url(answer.url)
        self.url = self.real_url if as_aiohttp else answer.url
        self.status_code = self.status = answer.status
        self.reason = responses.get(answer.status, "")
        self.method = "GET"
        self.elapsed = timedelta(seconds=answer.latency)
        self.encoding = encoding
        self.headers.update({name.title(): ", ".join(answer.all(name)) for name, _ in answer.headers})
        self.content_type = answer.media_type or "application/octet-stream"
        self.content_length = int(length) if (length := answer.header("content-length")).isdecimal() else None
        self.charset = answer.charset
        for line in answer.all("set-cookie"):
            with suppress(CookieError):  # both libraries drop a malformed cookie
                for name, cookie in SimpleCookie(line.partition(";")[0]).items():
                    self.cookies.set(name, cookie.value)
        self.request = requests.PreparedRequest()
        self.request.method, self.request.url = self.method, self.url
        self._content, self._content_consumed = answer.body, True

    def get_encoding(self) -> str | None:
        return self.encoding


@dataclass(frozen=True)
class CrawlAccess(Access):
    """Makes requests as RecursiveUrlLoader does: each through the proxy that `proxies` gives it."""

    proxies: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for key, proxy in self.proxies.items():
            if not _PROXY_KEY.fullmatch(key) and not key.startswith("ftp"):
                raise UsageError(
                    f"proxies has the key {key!r}; use http, https, all or scheme://host, and NO_PROXY"
                )
            if proxy and not _PROXY.fullmatch(proxy):
                raise UsageError(f"proxies[{key!r}] must be an HTTP proxy's URL; SOCKS is not supported")
            if not proxy and key.partition(":")[0] in urllib.request.getproxies():
                raise UsageError(f"proxies[{key!r}] can't turn the environment's proxy off; set NO_PROXY")

    def request(self, url: str, headers: dict[str, str] | None = None) -> Request:
        # Headers go only to the site that they were given for, but these choose content and are no secret.
        choosing = {name: value for name, value in self.options.header if name.lower().startswith("accept")}
        request = super().request(url, choosing | (headers or {}))
        if proxy := requests.utils.select_proxy(url, dict(self.proxies)):
            request.options = dataclasses.replace(request.options, proxy=proxy)
        if not self.options.retries:  # a 429 still pauses the host, but its page is not asked for again
            request.options = dataclasses.replace(request.options, max_wait=0)
        return request
