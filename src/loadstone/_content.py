"""The values that travel through the engine: an input, and what reading it gave."""

from __future__ import annotations

import json
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any

from loadstone._errors import Problem
from loadstone._model import Part

_BATCH_CHARACTERS = 100_000
_SPOOL_MEMORY = 1_000_000


@dataclass(slots=True)
class Input:
    """One file, URL, video or paper. `key` is its name in the ledger."""

    key: str
    depth: int = 0
    found_on: str | None = None
    # What its source needs to read it, as JSON values. "identity" stands in for the key in document ids.
    data: dict[str, Any] = field(default_factory=dict)
    # Set when a listing already knows that this input won't be read.
    problem: Problem | None = None
    # Its source's place in the run.
    source: int = 0


@dataclass(slots=True)
class PageSignals:
    """What a web page says about itself, for the crawl to judge it by."""

    title: str = ""
    # Characters of text, without link targets.
    size: int = 0
    # A checksum of each block of text, in hex.
    block_hashes: str = ""
    # The main content, when the page's part holds something else (its HTML).
    text: str | None = None
    canonical: str | None = None
    refresh: str | None = None
    api_spec: str | None = None
    # It has no text of its own, or it has a little and looks as if a script will bring more.
    shell: bool = False
    maybe_shell: bool = False
    login_form: bool = False
    challenge: bool = False
    # The site gives this same page for URLs that can't exist.
    catch_all: bool = False


@dataclass(slots=True)
class Content:
    """What one input gave. It can have links or attachments in spite of a problem."""

    parts: Iterable[Part] = ()
    problem: Problem | None = None
    warnings: list[str] = field(default_factory=list)
    attachments: dict[str, Content] = field(default_factory=dict)
    # A hash of the bytes, and the cheaper signs (ETag, size, time) that they are still the same.
    content_hash: str = ""
    validators: dict[str, Any] = field(default_factory=dict)
    # A hash of the text, equal for twins.
    text_hash: str = ""
    # From the web: where it was found in the end and, if redirects led there, whether all were permanent.
    url: str | None = None
    moved: bool | None = None
    links: list[str] = field(default_factory=list)
    page: PageSignals | None = None
    noindex: bool = False
    is_sitemap: bool = False

    def main_text(self) -> str:
        """A web page's main content."""
        if self.page and self.page.text is not None:
            return self.page.text
        return next((part.text for part in self.parts), "")


def pack(parts: Iterable[Part]) -> Iterator[bytes]:
    """Parts as batches of JSON, so that no input has to fit in memory."""
    if isinstance(parts, Packed):
        yield from parts.batches
        return
    batch, size = [], 0
    for part in parts:
        batch.append((part.text, part.metadata, part.anchors, part.verbatim))
        size += len(part.text) + 100
        if size > _BATCH_CHARACTERS:
            yield json.dumps(batch).encode()
            batch, size = [], 0
    if batch:
        yield json.dumps(batch).encode()


@dataclass(slots=True)
class Packed:
    """Parts that are unpacked as they are iterated, any number of times."""

    batches: Iterable[bytes]

    def __iter__(self) -> Iterator[Part]:
        for batch in self.batches:
            for text, metadata, anchors, verbatim in json.loads(batch):
                yield Part(text, metadata, list(map(tuple, anchors)), verbatim)

    def __reduce__(self) -> tuple[type[Packed], tuple[list[bytes]]]:
        return Packed, (list(self.batches),)


class Spool:
    """Batches that move from memory to a temporary file when they grow large."""

    def __init__(self) -> None:
        self._spans: list[tuple[int, int]] = []

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.SpooledTemporaryFile(_SPOOL_MEMORY)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, batch: bytes) -> None:
        self._spans.append((self._file.seek(0, 2), len(batch)))
        self._file.write(batch)

    def __len__(self) -> int:
        return len(self._spans)

    def __iter__(self) -> Iterator[bytes]:
        for start, size in self._spans:
            self._file.seek(start)
            yield self._file.read(size)
