"""What reading an input gave, and how its parts are held without filling the memory."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import weakref
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, NamedTuple, TypeAlias

from loadstone._errors import Problem
from loadstone._model import Input, Part, Seam
from loadstone._omissions import Omission

_BATCH_CHARACTERS = 100_000
_SPOOL_MEMORY = 1_000_000

# A file's bytes, piece by piece. Each step may block, and raises a `Problem` if the file can't be had.
Chunks: TypeAlias = Generator[bytes, None, None]


class Doubt(NamedTuple):
    """A block that a page alone does not show to be content. The site's other pages may."""

    text: str
    anchors: list[tuple[str, str]]
    words: int
    # A hash of the boxes that lead to it.
    place: int
    # It stands amid the content. Or it stands outside, and only leads to other pages.
    is_inside: bool
    is_menu: bool
    # It only introduces the next one, as a heading does.
    leads: bool
    # How many blocks of the content's Markdown come before it.
    after: int = 0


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
    # The places of its outermost boxes.
    frame: list[int] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    canonical: str | None = None
    refresh: str | None = None
    api_spec: str | None = None
    # It has no text of its own, or it has a little and looks as if a script will bring more.
    shell: bool = False
    maybe_shell: bool = False
    login_form: bool = False
    challenge: bool = False
    # The targets, as written, of its links that say "Log in", "Edit" or the like.
    login_links: list[str] = field(default_factory=list)
    # It has nothing but a demand for consent to cookies.
    consent: bool = False
    # It has a list whose rest only a script can bring.
    more_rows: bool = False
    # The site gives this same page for URLs that can't exist.
    catch_all: bool = False


@dataclass(slots=True)
class Web:
    """What a crawl has learnt of a URL. The rest of the engine only carries it."""

    # Where it was found in the end, and that URL's key if it has a token in it.
    url: str | None = None
    key: str | None = None
    links: list[str] = field(default_factory=list)
    # None for anything but a page.
    signals: PageSignals | None = None
    noindex: bool = False
    is_sitemap: bool = False
    # When the server last sent all of it.
    fetched_at: int = 0


class Listed(NamedTuple):
    """A file as a listing gives it: a bucket's, a commit's, or that of the file that holds it."""

    # With "/" between its names.
    path: str
    size: int
    # Anything that changes when its bytes do.
    version: str = ""
    # Why it is not to be read, as a link is not.
    problem: Problem | None = None
    # Its text, if it is a .gitignore in an archive.
    rules: str = ""


@dataclass(slots=True)
class Allowance:
    """What an archive and those within it may still unpack to."""

    size: int
    count: int


@dataclass(slots=True)
class Unpacker:
    """Gives the bytes of a content's members, by their paths."""

    chunks: Callable[[str], Chunks]
    allowance: Allowance | None = None


class Shaped(NamedTuple):
    """What a worker has made of a content's parts, with the key of the shaper that it used."""

    parts: Iterable[Part]
    key: object
    documents: list[Part]
    words: int | None


@dataclass(slots=True)
class Content:
    """What one input gave. It can have links or members in spite of a problem."""

    parts: Iterable[Part] = ()
    problem: Problem | None = None
    warnings: list[str] = field(default_factory=list)
    # How many words were left out of its parts on purpose, by kind.
    omitted: dict[str, int] = field(default_factory=dict)
    # That text itself, unmasked, in an inspection. No store keeps it.
    omissions: list[Omission] = field(default_factory=list)
    # Its format, if all that it does is to hold other files: "archive" or "mbox".
    container: str = ""
    # The files within it, be they a container's or attachments. Each is an input of its own.
    members: list[Listed] = field(default_factory=list)
    # Their bytes, if the input was fetched in this run, and their contents in order. No store keeps these.
    unpacker: Unpacker | None = None
    read_members: Callable[[], AsyncGenerator[Result, None]] | None = None
    # A hash of the bytes, and the cheaper signs (a version, an ETag) that they are still the same.
    content_hash: str = ""
    validators: dict[str, Any] = field(default_factory=dict)
    # A hash of the text, equal for duplicates.
    text_hash: str = ""
    # Its bytes end with a line end or a closing tag, and so were not cut off.
    is_closed: bool = False
    # If the input now lives under another key, whether for good.
    moved: bool | None = None
    web: Web = field(default_factory=Web)
    # No store keeps this.
    shaped: Shaped | None = None
    # For a drop-in loader, what the parts were made from. No store keeps it.
    value: Any = None

    @classmethod
    def of(cls, parts: Iterable[Part]) -> Content:
        """Parts that no parser of ours made, hashed as a file's bytes would be."""
        spool, whole, text = Spool(), hashlib.blake2b(digest_size=16), hashlib.blake2b(digest_size=16)

        def hashed(part: Part) -> Part:
            text.update(part.text.encode(errors="surrogatepass") + b"\0")
            return part

        for batch in pack(map(hashed, parts)):
            spool.append(batch)
            whole.update(batch)
        return cls(Packed(spool) if spool else (), content_hash=whole.hexdigest(), text_hash=text.hexdigest())

    def key_after(self, asked: str) -> str:
        """The key of the input that this is the content of, once redirects are followed."""
        return self.web.key or self.web.url or asked

    def refused(self, problem: Problem) -> Content:
        """It was read, but none of it is wanted."""
        return dataclasses.replace(self.without_members(), parts=(), problem=problem, warnings=[])

    def without_members(self) -> Content:
        return dataclasses.replace(self, container="", members=[], unpacker=None, read_members=None)


class Result(NamedTuple):
    item: Input
    content: Content


def pack(parts: Iterable[Part]) -> Iterator[bytes]:
    """Parts as batches of JSON, so that no input has to fit in memory."""
    if isinstance(parts, Packed):
        yield from parts.batches
        return
    batch, size = [], 0
    for part in parts:
        seam = part.seam if part.seam.head else ()  # only speech is cut before it is kept
        batch.append((part.text, part.metadata, part.anchors, part.verbatim, *seam))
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
            for text, metadata, anchors, verbatim, *seam in json.loads(batch):
                yield Part(text, metadata, list(map(tuple, anchors)), verbatim, Seam(*seam))

    def __reduce__(self) -> tuple[type[Packed], tuple[list[bytes]]]:
        return Packed, (list(self.batches),)


class Spool:
    """Batches, of which the first megabyte is in memory and the rest in a temporary file."""

    def __init__(self) -> None:
        # Each batch, or its place in the file.
        self._batches: list[bytes | tuple[int, int]] = []
        self._size = 0

    @cached_property
    def _file(self) -> IO[bytes]:
        import tempfile  # slow to import, and no worker needs it

        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, batch: bytes) -> None:
        self._size += len(batch)
        if self._size <= _SPOOL_MEMORY:
            self._batches.append(batch)
        else:
            self._batches.append((self._file.seek(0, 2), len(batch)))
            self._file.write(batch)

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, index: int) -> bytes:
        if isinstance(batch := self._batches[index], bytes):
            return batch
        start, size = batch
        self._file.seek(start)
        return self._file.read(size)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(len(self)))
