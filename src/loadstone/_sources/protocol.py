"""What a source is to the engine, and what the engine lends it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeAlias, TypeVar
from urllib.parse import unquote

from loadstone import _urls
from loadstone._content import Content, Result
from loadstone._errors import Evidence, Outcome, Problem, Skipped, reason_of
from loadstone._hashes import described, hash_of
from loadstone._model import Input, Part
from loadstone._net.fetcher import Hosts
from loadstone._net.messages import Request, Response
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._parsers.run import PARSER_VERSION, installed_parsers
from loadstone._sources.patterns import Patterns
from loadstone._sources.tokenizing import with_tokenizer
from loadstone._store.frontier import Frontier
from loadstone._store.ledger import Notes
from loadstone._store.sync_cache import SyncCache
from loadstone._store.temp_tables import TempTables
from loadstone._text import Shaper
from loadstone._version import __version__

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from loadstone._net.tab import Rendered, Visit

T = TypeVar("T")
# Markdown, a file's bytes, or parts. Our own sources may also say more, with a `File` or `Content`.
Fetched: TypeAlias = str | bytes | Iterable[Part] | File | Content

# A tokenizer can't be looked into, but it shows in how it counts.
_SAMPLE = (
    "The 3 sha256 hashes (e.g. 0x1F) didn't match:\n    os.path.join(Größe, 東京, данные) — unbelievably!"
)


class Executor(Protocol):
    """The work that needs no knowledge of the run, done here or on a cluster."""

    # How many files are worth parsing at once.
    width: int
    is_cluster: bool

    async def send(self, request: Request) -> Response: ...

    async def parse(
        self, file: File, previous: Content | None = None, shaper: Shaper | None = None
    ) -> Content:
        """Gives `previous` itself if the bytes are the same. A failure is the content's problem.

        With a portable `shaper`, the content's documents are made where it is parsed.
        """

    async def render(self, visit: Visit) -> Rendered: ...

    async def close(self) -> None: ...


@dataclass
class RunContext:
    executor: Executor
    hosts: Hosts
    notes: Notes
    # The problem that closed an input of this run, if one did.
    problem_of: Callable[[str], Problem | None]
    # The run's own files by their real paths, each with why it is no input.
    own_files: Mapping[str, Problem]
    prune: bool
    # The caller's, if they iterate with `async for`.
    caller_loop: AbstractEventLoop | None
    # The store's folder, where a source may keep files of its own. A load and a dry run have none.
    store: Path | None = None
    # The names of the sources that were given.
    roots: tuple[str, ...] = ()
    _shared: dict[type, Any] = field(default_factory=dict)

    def shared(self, kind: type[T]) -> T:
        """The one object of a class that all the run's sources use."""
        if kind not in self._shared:
            self._shared[kind] = kind()
        found: T = self._shared[kind]
        return found


class CrawlHook(Protocol):
    """A crawl finds its inputs by reading, and decides on each in the light of those before it."""

    async def read(self, item: Input, previous: Content | None) -> Content:
        """In place of `fetch`. It gives `previous` itself if the input has not changed."""

    async def decide(self, item: Input, content: Content, last_good: Content | None) -> list[Result]:
        """Called in order. No result means that the input went to the back of the line."""

    def release(self, result: Result) -> list[Result]:
        """The results that can be delivered, now that this one is decided."""

    def release_all(self) -> list[Result]: ...

    def boilerplate(self) -> Sequence[str]:
        """The passages that are known to stand on nearly every page."""

    def look_ahead(self, item: Input, content: Content) -> list[Input]:
        """Inputs that are likely to follow from one whose turn has not come."""


class Source(ABC):
    """The public protocol (`name`, `inputs`, `fetch`), and what our own sources may add to it."""

    # The options that change what reading an input gives.
    parse_options: ClassVar[tuple[str, ...]] = (
        *("raw", "select", "ocr", "ocr_language", "jq", "content_column", "metadata_column"),
        *("header_row", "delimiter", "encoding", "parsers", "max_nesting", "hidden_text", "window"),
    )
    # Whether a resumed sync may skip an input with no version that it has just read.
    resumable: ClassVar[bool] = False
    # Its code is not ours: it may give an error page for content, and a key may mean something else to it.
    is_outside: ClassVar[bool] = False
    # Its inputs cost a download, so a sync also remembers those that gave nothing.
    is_remote: ClassVar[bool] = False
    # Its inputs are files on this machine, which cost little to read again after a kill.
    is_local: ClassVar[bool] = False

    # Those in the URL that names it.
    tokens: frozenset[str] = frozenset()

    index: int
    context: RunContext

    def __init__(self, name: str, group: str, options: Options) -> None:
        # In the ledger and the store, so with no credentials.
        self.name = name
        # Sources of one group are read as one sequence. Groups run side by side.
        self.group = group
        self.options = with_tokenizer(options)
        self.patterns = Patterns(options.include, options.exclude)
        self.loaded = 0
        # Its text was delivered, if only by a duplicate.
        self.gave_text = False
        # Something that lists inputs failed, so absence proves nothing.
        self.incomplete = False
        self.listed_all = False

    @abstractmethod
    def inputs(self) -> AsyncGenerator[Input, None]:
        """Raising a problem fails the source itself, and keeps those listed."""

    @abstractmethod
    async def fetch(self, item: Input) -> Fetched:
        """Get one input, or raise its problem."""

    def start(self, index: int, context: RunContext) -> None:
        self.index, self.context = index, context

    def stand_apart(self) -> None:  # noqa: B027 - most have nothing to tell them apart
        """Another source has the same name, and perhaps other `tokens`."""

    def close(self) -> None:  # noqa: B027 - most hold nothing
        pass

    @property
    def width(self) -> int:
        """How many inputs to read at once."""
        return self.context.executor.width

    def crawl_hook(
        self, group: Sequence[Source], frontier: Frontier, tables: TempTables, cache: SyncCache
    ) -> CrawlHook | None:
        return None

    def path_of(self, key: str) -> str:
        """What --include and --exclude see of a key."""
        return unquote(_urls.path(url)) if (url := _urls.resolve(key)) else key

    def over_limit(self) -> Problem | None:
        if self.options.max_pages and self.loaded >= self.options.max_pages:
            return Skipped("limit", f"{self.loaded} inputs have loaded. Raise --max-pages for more.")
        return None

    def revisit(self, item: Input) -> Problem | None:
        """What becomes of an input known from an earlier sync and not met in this one; None reads it."""
        return None if self.incomplete else unlisted()

    def evidence(self, outcome: Outcome, reason: str) -> Evidence:
        """What a reason proves about one of this source's inputs."""
        return reason_of(outcome, reason).evidence

    def goes_on_from(self, root: str, key: str, identity: str) -> bool:
        """Whether a stored source, shown with one of its inputs, is this one under any name."""
        return root == self.name

    def rules(self) -> dict[str, Any]:
        """What `why` needs to explain an input that was never met, as JSON values."""
        return {}

    def settings(self) -> list[object]:
        """All but our own code that decides what reading an input gives."""
        settings: list[object] = [getattr(self.options, name) for name in self.parse_options]
        if "parsers" in self.parse_options:
            points = sorted(installed_parsers().items())
            settings += [(end, point.value, point.dist and point.dist.version) for end, point in points]
        return settings

    def shaper(self, metadata: Mapping[str, Any]) -> Shaper:
        """For an input with this metadata."""
        return Shaper(self.options, self.shape_key, {**metadata, **dict(self.options.metadata)}, self.tokens)

    @cached_property
    def parse_key(self) -> str:
        """It changes whenever stored content would no longer be what reading gives."""
        return hash_of(__version__, PARSER_VERSION, described(self.settings()))

    @cached_property
    def shape_key(self) -> str:
        """It changes whenever the same content would be cut into other documents."""
        options, count = self.options, self.options.count_tokens
        counter = (described(count), count(_SAMPLE)) if count and options.chunk_size else None
        model = (limit.usual, limit.most, limit.key) if (limit := options.model_limit) else None
        rest = {
            "model": model,
            "tokenizer": options.token_counter and options.token_counter.key,
            "heading_prefix": options.heading_prefix,
            "no_links": options.no_links,
        }
        # Only those that are set, so that a new option leaves the keys of all stores as they are.
        chosen = (pair for pair in rest.items() if pair[1])
        return hash_of(options.by, options.chunk_size, options.chunk_overlap, counter, *chosen)


def unlisted() -> Problem:
    return Skipped("unlisted", "Nothing links to it or lists it any more. --prune removes its documents.")
