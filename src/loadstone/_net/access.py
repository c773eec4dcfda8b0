"""What one source may send where: its headers, credentials and cookies."""

from __future__ import annotations

import base64
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from loadstone import _urls
from loadstone._errors import UsageError
from loadstone._net.messages import Request, Response
from loadstone._options import NetOptions, narrowed
from loadstone._version import __version__

if TYPE_CHECKING:
    from aiohttp import CookieJar

USER_AGENT = f"loadstone/{__version__} (document loader for search indexes)"
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


@dataclass(frozen=True)
class Access:
    options: NetOptions
    # The origins that credentials were given for, and those that may be private addresses.
    home: frozenset[str] = frozenset()
    named: frozenset[str] = frozenset()
    # It has the last word on each request.
    adjust: Callable[[Request], None] | None = None

    def __post_init__(self) -> None:
        # These go to a cluster with every request.
        object.__setattr__(self, "options", narrowed(self.options, NetOptions))

    def request(self, url: str, headers: dict[str, str] | None = None) -> Request:
        """A request with this source's headers. Their names are matched in any case."""
        origin = _urls.origin(url)
        pairs = [
            ("User-Agent", self.options.user_agent or USER_AGENT),
            ("Accept", _ACCEPT),
            *(headers or {}).items(),
        ]
        if origin in self.home:
            if self.options.auth:
                pairs.append(
                    ("Authorization", "Basic " + base64.b64encode(self.options.auth.encode()).decode())
                )
            pairs += self.options.header
        latest = {name.lower(): (name, value) for name, value in pairs}
        request = Request(url, self.options, dict(latest.values()), named=origin in self.named)
        if self.adjust:
            self.adjust(request)
        return request


@dataclass
class Cookies:
    """The cookies that sites have set for one source."""

    _jar: CookieJar | None = field(default=None, repr=False)

    def keep(self, response: Response) -> None:
        if lines := response.all("set-cookie"):
            from aiohttp import CookieJar
            from yarl import URL

            if self._jar is None:
                self._jar = CookieJar(unsafe=True, quote_cookie=False)  # unsafe: for hosts named by IP too
            self._jar.update_cookies_from_headers(lines, URL(response.url, encoded=True))

    def for_url(self, url: str) -> list[str]:
        """The Set-Cookie lines that would give a browser at this URL all that we hold for its host."""
        if self._jar is None:
            return []
        host, lines = urlsplit(url).hostname, []
        host_only = {(key[0], key[-1]) for key in self._jar.host_only_cookies}
        for cookie in self._jar:
            is_shared = (cookie["domain"], cookie.key) not in host_only
            if cookie["domain"] == host or (is_shared and f"{host}".endswith(f".{cookie['domain']}")):
                lines.append(
                    cookie.OutputString(["path", "secure", "httponly", "samesite", *["domain"] * is_shared])
                )
        return lines

    def add_to(self, request: Request) -> None:
        if self._jar is None:
            return
        from yarl import URL

        # The jar would drop a value's quotes, but a cookie must go back just as it came.
        as_set = {(cookie.key, cookie.value): cookie.coded_value for cookie in self._jar}
        chosen = self._jar.filter_cookies(URL(request.url, encoded=True)).values()
        add_cookies(
            request, [f"{each.key}={as_set.get((each.key, each.value), each.value)}" for each in chosen]
        )


def add_cookies(request: Request, pairs: list[str]) -> None:
    """Beside those that the caller gave, and in place of any with the same name."""
    if pairs:
        header = next((name for name in request.headers if name.lower() == "cookie"), "Cookie")
        names = {pair.partition("=")[0] for pair in pairs}
        given = [pair.strip() for pair in request.headers.get(header, "").split(";")]
        kept = [pair for pair in given if pair and pair.partition("=")[0] not in names]
        request.headers[header] = "; ".join(kept + pairs)


@dataclass(frozen=True)
class Service:
    """YouTube or arXiv, and the mirror that a setting may name in its place."""

    domain: str
    mirror: str | None

    @classmethod
    def from_setting(cls, variable: str, domain: str) -> Service:
        setting = os.environ.get(variable, "").strip()
        mirror = _urls.resolve(setting) if setting else None
        if setting and not mirror:
            raise UsageError(f"{variable} must be an http(s) URL, as in http://127.0.0.1:8000")
        return cls(domain, mirror)

    def access(self, options: NetOptions) -> Access:
        """Headers and logins are meant for sites, so a service gets none."""
        return Access(options, named=_urls.with_upgrade(self.mirror) if self.mirror else frozenset())

    def address(self, url: str) -> str:
        origin = _urls.origin(url)
        is_own = origin.endswith((f".{self.domain}", f"//{self.domain}"))
        return self.mirror.rstrip("/") + url.removeprefix(origin) if self.mirror and is_own else url

    def reroute(self, request: Request) -> None:
        if (address := self.address(request.url)) != request.url:
            request.url, request.named = address, True
