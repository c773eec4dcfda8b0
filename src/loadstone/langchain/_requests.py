"""Logins, answers and errors in the forms of `requests`, which the original loaders expose."""

import re
from contextlib import suppress
from datetime import timedelta
from http.client import responses
from http.cookies import CookieError, SimpleCookie
from typing import Any

import requests
import yarl

from loadstone import _urls
from loadstone._errors import Problem
from loadstone._net import Response
from loadstone._options import Options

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


def with_netrc(options: Options, url: str) -> Options:
    """The login that .netrc holds for this URL's host, unless the caller gave one."""
    login = None if options.auth else requests.utils.get_netrc_auth(_urls.resolve(url) or "")
    return options.merge({"auth": login})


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
