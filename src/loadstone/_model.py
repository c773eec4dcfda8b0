"""The values that callers see, and the rules for their text and metadata."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, asdict, dataclass, field
from datetime import date, time
from enum import Enum
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from loadstone._errors import Outcome, Problem

Metadata: TypeAlias = dict[str, str | int | float | bool]


@dataclass(slots=True)
class Input:
    """One thing that a source lists: a file, a page, a ticket."""

    # Its name in the ledger. Its documents cite it as their `source`, unless `metadata` gives one.
    key: str
    # Anything that changes when the input does. While it is the stored one, a sync does not fetch the input.
    version: object = None
    # It joins the metadata of each of the input's documents.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    # The rest is private.
    _: KW_ONLY
    depth: int = field(default=0, repr=False)
    found_on: str | None = field(default=None, repr=False)
    # JSON values that a store keeps for its source. "identity" stands in for the key in document ids.
    data: dict[str, Any] = field(default_factory=dict, repr=False)
    # Set when a listing already knows that this input won't be read.
    problem: Problem | None = field(default=None, repr=False)
    # In bytes, if its listing says.
    size: int = field(default=0, repr=False)
    # Its source's place in the run.
    source: int = field(default=0, repr=False)


class SourceObject(Protocol):
    """A caller's own source. Either method may be `async`."""

    @property
    def name(self) -> str: ...
    def inputs(self) -> Any: ...
    def fetch(self, input: Any, /) -> Any: ...


# A URL, a path or an object; or a mapping with one of those as "from", and that source's own options.
SourceName: TypeAlias = str | os.PathLike[str] | SourceObject | Mapping[str, Any]


class Seam(NamedTuple):
    """How a chunk joins the one before, so that the text that they were cut from can be had again."""

    # The blank space between them. None before a page, a row or a window.
    gap: str | None = None
    # The characters at its start and end that are repeated or added: a prefix, overlap, a header or a fence.
    head: int = 0
    tail: int = 0

    def own(self, text: str) -> str:
        return text[self.head : len(text) - self.tail]


@dataclass(slots=True)
class Part:
    """What a parser gives for one unit of its input: a page, a slide, a row, a record or the whole text."""

    # Markdown, unless `verbatim` is set.
    text: str
    # It joins the metadata of the part's documents.
    metadata: Metadata = field(default_factory=dict)
    # Each heading's text as it stands in the Markdown, in order, with the fragment that opens it.
    anchors: list[tuple[str, str]] = field(default_factory=list)
    # The text is not Markdown, so a leading "#" in it starts no section.
    verbatim: bool = False
    # The rest is private.
    seam: Seam = field(default=Seam(), repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Document:
    """A piece of text to index, with what is needed to cite it."""

    # A hash of the input and the text, the same on every run.
    id: str
    # Markdown. Rows, records, plain text and code stand as they are.
    text: str
    # Strings, numbers and booleans. It always has `source`.
    metadata: Metadata

    def to_dict(self) -> dict[str, Any]:
        """As the command writes it."""
        return {"id": self.id, "text": self.text, "metadata": self.metadata}


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of the ledger: what became of an input."""

    # An absolute path, a URL with no login or token, or the key that your own source gave.
    input: str
    outcome: Outcome
    # A stable code, unless the input loaded.
    reason: str | None = None
    # What happened and what to do, for a person to read.
    detail: str | None = None
    # How many documents it gave.
    documents: int = 0
    # What may be amiss with them.
    warnings: list[str] = field(default_factory=list)
    # The page, sitemap or file that led to it.
    found_on: str | None = None
    # When a sync first kept this input's last good version in place of a current one.
    stale_since: str | None = None
    # How many of its words were left out on purpose, by kind, the most first.
    omitted: dict[str, int] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """As `--ledger` writes it."""
        return {name: value for name, value in asdict(self).items() if value not in (None, {})}


@dataclass(frozen=True, slots=True)
class Change:
    """One step that brings an index in line with the store."""

    op: Literal["upsert", "delete"]
    # The document's id.
    id: str
    # Empty for a delete, as is `metadata`.
    text: str = ""
    metadata: Metadata = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """As `--changes` writes it."""
        return asdict(self) if self.op == "upsert" else {"op": self.op, "id": self.id}


def encodable(text: str) -> str:
    """Without what UTF-8 or a database can't hold."""
    if "\0" in text:
        text = text.replace("\0", "")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return without_surrogates(text)
    return text


def without_surrogates(text: str) -> str:
    """A pair of surrogates becomes the character that it stands for, and a lone one U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def flat_metadata(metadata: Mapping[Any, Any]) -> Metadata:
    """Only strings, numbers and booleans, and nothing that is unknown."""
    return dict(_fields(metadata, ""))


def _fields(metadata: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, str | int | float]]:
    for key, value in metadata.items():
        name = encodable(f"{prefix}{key}")
        if not isinstance(value, str | int) and isinstance(value, Mapping):
            yield from _fields(value, f"{name}.")
        elif (scalar := _scalar(value)) != "":
            yield name, scalar


def _scalar(value: object) -> str | int | float:
    match value:
        case Enum():
            return _scalar(value.value)
        case str():
            return encodable(value).strip()
        case None:
            return ""
        case int():
            return value
        case Integral():
            return int(value)
        case Real():
            return float(value) if math.isfinite(value) else ""
        case date() | time():
            return value.isoformat()
        case Mapping():  # within a list
            return json.dumps(flat_metadata(value), ensure_ascii=False)
        case set() | frozenset():
            return _scalar(sorted(value, key=str))
        case list() | tuple():
            return ", ".join(filter(None, (str(_scalar(item)) for item in value)))
    return _scalar(str(value))
