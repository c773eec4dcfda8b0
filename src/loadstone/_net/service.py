"""A service that we are a client of, rather than a site that we crawl."""

from __future__ import annotations

import os
from dataclasses import dataclass

from loadstone import _urls
from loadstone._errors import UsageError
from loadstone._net.access import Access
from loadstone._net.messages import Request
from loadstone._options import Options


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

    def access(self, options: Options) -> Access:
        """Headers and logins are meant for sites, so a service gets none."""
        return Access(options, named=_urls.with_upgrade(self.mirror) if self.mirror else frozenset())

    def address(self, url: str) -> str:
        origin = _urls.origin(url)
        is_own = origin.endswith((f".{self.domain}", f"//{self.domain}"))
        return self.mirror.rstrip("/") + url.removeprefix(origin) if self.mirror and is_own else url

    def reroute(self, request: Request) -> None:
        if (address := self.address(request.url)) != request.url:
            request.url, request.named = address, True
