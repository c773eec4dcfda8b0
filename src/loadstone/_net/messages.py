"""One request and its answer, as plain values that can travel to a cluster and back."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import unquote

from loadstone import _urls
from loadstone._errors import Failed
from loadstone._options import NetOptions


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
        return next(iter(self.all(name)), "")

    @property
    def media_type(self) -> str:
        return self.header("content-type").partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        found = re.search(r"""charset=["']?([\w.:-]+)""", self.header("content-type"), re.I)
        return found[1] if found else None

    @property
    def file_name(self) -> str:
        offered = re.search(
            r"""filename\*?=(?:[\w-]+'\w*')?"?([^";]+)""", self.header("content-disposition"), re.I
        )
        return unquote(offered[1]) if offered else _urls.file_name(self.url)


Send: TypeAlias = Callable[[Request], Awaitable[Response]]
