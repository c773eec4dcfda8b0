"""What one source may send where: its headers, credentials and cookies."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from loadstone import _urls
from loadstone._net.messages import Request, Response
from loadstone._options import Options
from loadstone._version import __version__

if TYPE_CHECKING:
    from aiohttp import CookieJar

USER_AGENT = f"loadstone/{__version__} (document loader for search indexes)"
_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"


@dataclass(frozen=True)
class Access:
    options: Options
    # The origins that credentials were given for, and those that may be private addresses.
    home: frozenset[str] = frozenset()
    named: frozenset[str] = frozenset()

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
        return Request(url, self.options, dict(latest.values()), named=origin in self.named)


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

    def for_url(self, url: str) -> dict[str, str]:
        if self._jar is None:
            return {}
        from yarl import URL

        return {
            name: cookie.coded_value
            for name, cookie in self._jar.filter_cookies(URL(url, encoded=True)).items()
        }

    def add_to(self, request: Request) -> None:
        if cookies := self.for_url(request.url):
            name = next((name for name in request.headers if name.lower() == "cookie"), "Cookie")
            given = [pair.strip() for pair in request.headers.get(name, "").split(";")]
            kept = [pair for pair in given if pair and pair.partition("=")[0] not in cookies]
            request.headers[name] = "; ".join(kept + [f"{key}={value}" for key, value in cookies.items()])
