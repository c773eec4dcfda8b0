"""What a source is, and what the engine lends it."""

from __future__ import annotations

import hashlib
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from loadstone._content import Content, Input
from loadstone._errors import Problem, Skipped
from loadstone._net.fetcher import Hosts
from loadstone._net.messages import Request, Response
from loadstone._net.robots import Robots
from loadstone._net.tab import Rendered, Visit
from loadstone._options import Options
from loadstone._parsers import PARSER_VERSION
from loadstone._parsers.file import File
from loadstone._store.frontier import Frontier
from loadstone._store.ledger import Notes
from loadstone._store.sync_cache import SyncCache
from loadstone._version import __version__


class Executor(Protocol):
    """The work that needs no knowledge of the run, done here or on a cluster."""

    # How many files are worth parsing at once.
    width: int

    async def send(self, request: Request) -> Response: ...

    async def parse(self, file: File, previous: Content | None = None) -> Content:
        """Gives `previous` itself if the bytes are the same. A failure is the reading's problem."""

    async def render(self, visit: Visit) -> Rendered: ...

    async def close(self) -> None: ...


@dataclass
class RunContext:
    executor: Executor
    hosts: Hosts
    db: sqlite3.Connection
    memory: SyncCache
    robots: Robots = field(default_factory=Robots)
    notes: Notes = field(default_factory=Notes)
    own_files: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Verdict:
    """An input's fate: its reading becomes documents, unless there is a problem."""

    item: Input
    content: Content
    problem: Problem | None = None


class CrawlHook:
    """Sees a lane's readings in order, and has the last word on each. This one accepts them as they are."""

    def __init__(self, frontier: Frontier, sources: Sequence[Source]) -> None:
        self.frontier = frontier
        self.sources = {source.index: source for source in sources}

    async def decide(self, item: Input, content: Content, last_good: Content | None) -> list[Verdict]:
        """No verdict means that the input went to the back of the line."""
        return [Verdict(item, content, content.problem)]

    def release(self, verdict: Verdict) -> list[Verdict]:
        """The verdicts that can be delivered, now that this one is made."""
        return [verdict]

    def release_all(self) -> list[Verdict]:
        return []

    def look_ahead(self, item: Input, content: Content) -> list[Input]:
        """Inputs that are likely to follow from a reading whose turn has not come."""
        return []


class Source(ABC):
    # The options that change what reading an input gives.
    read_with: ClassVar[tuple[str, ...]] = (
        *("raw", "select", "ocr", "ocr_language", "jq", "content_column", "metadata_column"),
        *("header_row", "delimiter", "encoding", "parsers", "max_nesting"),
    )
    # Whether a resumed sync may skip what it has just read. Files are cheap to check again.
    remote: ClassVar[bool] = True
    judge: ClassVar[type[CrawlHook]] = CrawlHook

    index: int
    context: RunContext

    def __init__(self, root: str, lane: str, options: Options) -> None:
        # Its name in the ledger and the store, with no credentials.
        self.root = root
        # Sources of one lane are read as one sequence. Lanes run side by side.
        self.lane = lane
        self.options = options
        self.loaded = 0
        # Its text was delivered, if only by a twin.
        self.gave_text = False
        # Something that lists inputs failed, so absence proves nothing.
        self.incomplete = False
        self.listed_all = False

    def start(self, index: int, context: RunContext) -> None:
        self.index, self.context = index, context

    @property
    def width(self) -> int:
        """How many inputs to read at once."""
        return self.context.executor.width

    @abstractmethod
    def inputs(self) -> AsyncIterator[Input]:
        """List the first inputs. Raising a problem fails the source itself, and keeps those listed."""

    @abstractmethod
    async def read(self, item: Input, previous: Content | None) -> Content:
        """Read one input, or raise its problem. Give `previous` itself if the input has not changed."""

    def over_limit(self) -> Problem | None:
        if self.options.max_pages and self.loaded >= self.options.max_pages:
            return Skipped("limit", f"{self.loaded} inputs have loaded. Raise --max-pages for more.")
        return None

    def revisit(self, item: Input, frontier: Frontier) -> Problem | None:
        """What becomes of an input known from an earlier sync and not met in this one; None reads it."""
        return unlisted()

    def rules(self) -> dict[str, Any]:
        """What `why` needs to explain an input that was never met, as JSON values."""
        return {}

    def signature(self) -> str:
        """Changes whenever a stored reading would no longer be what reading gives."""
        values = [getattr(self.options, name) for name in self.read_with]
        return digest_of(__version__, PARSER_VERSION, *values)


def unlisted() -> Problem:
    return Skipped("unlisted", "Nothing links to it or lists it any more. --prune removes its documents.")


def digest_of(*values: object) -> str:
    return hashlib.sha256(repr([_stable(value) for value in values]).encode()).hexdigest()[:32]


def _stable(value: object) -> object:
    """A function's repr holds its address, so it is known by its name and code."""
    if isinstance(value, dict):
        return {key: _stable(inner) for key, inner in value.items()}
    if callable(value):
        code = getattr(value, "__code__", None)
        constants = [
            constant for constant in getattr(code, "co_consts", ()) if isinstance(constant, str | int | float)
        ]
        return getattr(value, "__qualname__", type(value).__qualname__), code and (
            code.co_code,
            code.co_names,
            constants,
        )
    return value
