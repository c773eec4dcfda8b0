"""Where the RecursiveUrlLoader of LangChain.js differs from Python's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from loadstone._errors import UsageError
from loadstone.langchain._crawl import RawPage

_ASSETS = (".css", ".js", ".ico", ".png", ".jpg", ".jpeg", ".gif", ".svg")
_FILES = (".csv", ".bz2", ".zip", ".epub", ".webp", ".pdf", ".docx", ".xlsx", ".pptx", ".pptm")
_OPTIONS: dict[str, Any] = {
    "excludeDirs": (),
    "extractor": None,
    "maxDepth": 2,
    "timeout": 10_000,
    "preventOutside": True,
    "callerOptions": {},
}
_CALLER_OPTIONS = {"maxConcurrency": 64, "maxRetries": 0}
_MOST_CONNECTIONS = 256


@dataclass(frozen=True)
class Dialect:
    links: str
    skipped_endings: tuple[str, ...]
    keeps_empty: bool
    metadata: Callable[[str, RawPage], dict[str, Any]]


def _python_metadata(url: str, page: RawPage) -> dict[str, Any]:
    return {"source": url, "content_type": page.response.header("content-type"), **page.head}


def _javascript_metadata(url: str, page: RawPage) -> dict[str, Any]:
    return {"source": url, **page.head, "language": page.head.get("language")}


PYTHON = Dialect("a[href], area[href]", _ASSETS + _FILES, False, _python_metadata)
JAVASCRIPT = Dialect("a[href]", _ASSETS, True, _javascript_metadata)


def from_javascript(given: Mapping[str, Any]) -> dict[str, Any]:
    """The Python constructor's arguments."""
    options = _with_defaults(given, _OPTIONS)
    caller = _with_defaults(options["callerOptions"], _CALLER_OPTIONS)
    return {
        "exclude_dirs": options["excludeDirs"],
        "extractor": options["extractor"],
        "max_depth": options["maxDepth"] + 1,  # it counts hops, and Python counts levels
        "timeout": options["timeout"] / 1000,
        "prevent_outside": options["preventOutside"],
        "connections": min(caller["maxConcurrency"], _MOST_CONNECTIONS),
        "retries": caller["maxRetries"],
    }


def _with_defaults(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in defaults:
            raise UsageError(f"unknown option {name!r}; use {', '.join(defaults)}")
    return {**defaults, **{name: value for name, value in given.items() if value is not None}}
