"""Every option, declared once: Python keywords, command-line flags and TOML keys all come from here."""

from __future__ import annotations

import dataclasses
import difflib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeGuard, TypeVar

from loadstone import _option_values as read
from loadstone._errors import UsageError

V = TypeVar("V", "ParseOptions", "NetOptions", "ShapeOptions")

_FUNCTIONS = ("parsers", "count_tokens", "model_limit", "token_counter")


@dataclass(frozen=True)
class ModelLimit:
    """What an embedding model reads of a text, in the unit that `measure` counts."""

    # The size of a chunk where the user names none, and the size that none may pass.
    usual: int
    most: int
    measure: Callable[[str], int]
    # It changes whenever the measure does.
    key: str


class TokenCounter(Protocol):
    # It changes whenever the counts do.
    key: str

    def count(self, text: str) -> int: ...


def _option(default: object, reader: Callable[[object], object], value_name: str, help: str) -> Any:
    """Declare an option. One without help gets no flag from here."""
    return field(default=default, metadata={"read": reader, "value_name": value_name, "help": help})


# Each class is a section of the reference: its docstring has the title, and then where the options apply.


@dataclass(frozen=True, repr=False)  # no repr: some values are secrets
class ScopeOptions:
    """Which inputs to load.

    Patterns are in gitignore's style. They match paths in a folder or an archive, and the paths of URLs.
    """

    max_pages: int | None = _option(
        None, read.whole(1), "N", "Stop a source of any kind once N of its inputs have loaded."
    )
    include: tuple[str, ...] = _option(
        (), read.texts, "PATTERN", "Load only paths that match, as in '*.pdf' or 'guide/**'."
    )
    exclude: tuple[str, ...] = _option(
        (), read.texts, "PATTERN", "Leave out paths that match, as in 'drafts/' or '*.zip'."
    )
    hidden: bool = _option(False, read.flag, "", "Load dot files, dot folders and system files too.")
    skip_copies: bool = _option(False, read.flag, "", "Of files with the same bytes, load only the first.")


@dataclass(frozen=True, repr=False)
class CrawlOptions:
    """How a website is crawled.

    These apply to websites only.
    """

    depth: int | None = _option(
        None, read.whole(0), "N", "Follow links at most N hops from the start; 0: that page alone."
    )
    scope: tuple[str, ...] = _option(
        (), read.texts, "URL", "Crawl below this URL or path; / is the whole site."
    )
    ignore_robots: bool = _option(False, read.flag, "", "Disregard robots.txt, noindex and nofollow.")
    no_sitemaps: bool = _option(False, read.flag, "", "Do not look for sitemaps or llms.txt.")
    keep_boilerplate: bool = _option(False, read.flag, "", "Keep passages that repeat across a site.")
    keep_duplicates: bool = _option(False, read.flag, "", "Load pages that repeat another page's text.")
    render: str = _option(
        "auto",
        read.choice("auto", "always", "never"),
        "auto|always|never",
        "When to run a page in a browser; auto: if scripts build its text.",
    )


@dataclass(frozen=True, repr=False)
class ShapeOptions:
    """How documents are cut and labelled.

    These apply to sources of every kind.
    """

    by: str = _option(
        "unit",
        read.choice("unit", "section", "file"),
        "unit|section|file",
        "Make a document of each unit (a page, slide or row), each section, or each whole input.",
    )
    chunk_size: int | None = _option(None, read.whole(1), "N", "Cut documents to at most N characters.")
    chunk_overlap: int = _option(
        0, read.whole(0), "N", "Repeat up to N characters between neighbouring chunks."
    )
    tokenizer: str | None = _option(
        None, read.text, "REPO_OR_FILE", "Count chunk sizes in the tokens of this Hugging Face tokenizer."
    )
    # Count chunk sizes with this function, from a text to its number of tokens.
    count_tokens: Callable[[str], int] | None = _option(None, read.function, "", "")
    heading_prefix: bool = _option(False, read.flag, "", "Start each chunk with its title and section path.")
    no_links: bool = _option(False, read.flag, "", "Give a link's text without its target.")
    metadata: tuple[tuple[str, str | int | float], ...] = _option(
        (), read.metadata, "KEY=VALUE", "Add this to the metadata of every document."
    )
    cite_as: str | None = _option(
        None, read.base_url, "URL", "Cite a file as this URL plus its path below the folder."
    )
    # Set by the run: what `tokenizer` names, and the limit of the model that it embeds with.
    token_counter: TokenCounter | None = _option(None, read.unset, "", "")
    model_limit: ModelLimit | None = _option(None, read.unset, "", "")

    @property
    def has_size(self) -> bool:
        return bool(self.chunk_size or self.model_limit)


# The options that a caller may give for chunks.
CHUNKING = ("by", "chunk_size", "chunk_overlap", "count_tokens", "tokenizer", "heading_prefix", "no_links")


@dataclass(frozen=True, repr=False)
class ParseOptions:
    """How pages and files are read.

    These apply wherever a file comes from, each to the formats that it names.
    """

    raw: bool = _option(False, read.flag, "", "Give a page's HTML, not its main content.")
    select: str | None = _option(
        None, read.selector, "CSS", "Take a page's content from the elements that match."
    )
    password: tuple[str, ...] = _option((), read.texts, "TEXT", "Try this password on locked PDFs and zips.")
    hidden_text: bool = _option(False, read.flag, "", "Load the text, sheets and slides that an author hid.")
    ocr: bool = _option(False, read.flag, "", "Read scanned pages and pictures with Tesseract.")
    ocr_language: str = _option("eng", read.text, "CODES", "Tesseract's languages, as in eng+deu.")
    jq: str | None = _option(None, read.jq_query, "QUERY", "Make a document of each match in a JSON file.")
    content_column: tuple[str, ...] = _option(
        (), read.texts, "NAME", "Put only these columns in a row's text."
    )
    metadata_column: tuple[str, ...] = _option(
        (), read.texts, "NAME", "Put this column, or key of a record or front matter, in the metadata."
    )
    header_row: int | None = _option(
        None, read.whole(0), "N", "Take a table's column names from row N, not a detected one; 0: none."
    )
    delimiter: str | None = _option(
        None, read.delimiter, "CHAR", "Split a CSV file at this character or 'tab', not a detected one."
    )
    encoding: str | None = _option(
        None, read.encoding, "NAME", "Read text in this encoding, not a detected one."
    )
    window: int = _option(
        120, read.whole(0), "SECONDS", "Cut captions and subtitles into documents this long; 0: never."
    )
    # Your own parsers: a mapping from a file's ending to a function that takes a `File` and yields `Part`s.
    parsers: Mapping[str, Any] | None = _option(None, read.parsers, "", "")
    max_nesting: int = _option(500, read.whole(1), "N", "The deepest nesting of markup or records.")
    max_unpacked: int = _option(
        10**9,
        read.size,
        "SIZE",
        "The largest unpacked size of a packed file. Unless set, an archive may also grow twentyfold.",
    )
    max_members: int = _option(100_000, read.whole(1), "N", "The most files that an archive may hold.")
    max_memory: int = _option(
        4 * 10**9, read.size, "SIZE", "The memory that parsing one file may take, on Linux."
    )
    parse_timeout: float = _option(
        300.0, read.time_limit, "SECONDS", "The time that parsing one file may take."
    )


@dataclass(frozen=True, repr=False)
class NetOptions:
    """How requests are sent, and pages run in the browser.

    These apply to websites. Other remote sources heed those for proxies, certificates, time and size.
    """

    header: tuple[tuple[str, str], ...] = _option(
        (), read.headers, "'NAME: VALUE'", "Send this header to the site that you name, and to no other."
    )
    auth: str | None = _option(
        None, read.login, "USER:PASSWORD", "Log in to the site that you name, with Basic authentication."
    )
    user_agent: str | None = _option(None, read.text, "TEXT", "Replace the User-Agent header.")
    proxy: str | None = _option(None, read.proxy, "URL", "Use this HTTP proxy, not the environment's.")
    ca_bundle: str | None = _option(
        None, read.certificates, "FILE", "Trust the certificates in this file, not the system's."
    )
    insecure: bool = _option(False, read.flag, "", "Do not verify TLS certificates.")
    public_only: bool = _option(False, read.flag, "", "Refuse private addresses, even ones that you name.")
    connections: int = _option(16, read.whole(1), "N", "Open at most N connections to one host.")
    delay: float = _option(0.0, read.seconds, "SECONDS", "Wait this long between requests to one host.")
    retries: int = _option(
        3, read.whole(0), "N", "Try again N times after a timeout, a 5xx or a dropped body."
    )
    timeout: float = _option(20.0, read.time_limit, "SECONDS", "Give up a try after this long a silence.")
    min_speed: int = _option(
        10_000, read.size, "SIZE", "Give up a download that averages fewer bytes a second."
    )
    max_wait: float = _option(
        60.0, read.seconds, "SECONDS", "Wait this long at most for a host that throttles."
    )
    max_redirects: int = _option(10, read.whole(0), "N", "Follow at most N redirects from one URL.")
    max_size: int = _option(
        100 * 10**6,
        read.size,
        "SIZE",
        "The largest download, after decompression. Unless set, 10GB for buckets, SFTP and git.",
    )
    wait_for: str | None = _option(
        None, read.selector, "CSS", "Run every page in the browser, and wait for this element."
    )
    wait: float = _option(0.0, read.seconds, "SECONDS", "In the browser, wait at least this long.")
    max_batches: int = _option(
        100, read.whole(0), "N", 'Scroll or press "Load more" until a page has grown N times; 0: never.'
    )
    browser: str | None = _option(
        None, read.text, "PATH", "Run this Chromium or Chrome. LOADSTONE_BROWSER names one too."
    )
    browser_arg: tuple[str, ...] = _option((), read.texts, "ARG", "Pass this argument to the browser.")

    @property
    def accept_headers(self) -> list[tuple[str, str]]:
        """The given headers that choose the content. Unlike the rest, they are no secret."""
        return [header for header in self.header if header[0].lower().startswith("accept")]


@dataclass(frozen=True, repr=False)
class VideoAndPaperOptions:
    """Videos and papers.

    These apply to YouTube and arXiv only.
    """

    language: tuple[str, ...] = _option(
        ("en",), read.texts, "CODE", "Take a video's captions in this language; name the best first."
    )
    translate: str | None = _option(
        None, read.text, "CODE", "Have YouTube translate captions to this language."
    )
    max_results: int = _option(100, read.whole(1), "N", "Load at most N papers of an arXiv query.")
    sort: str = _option(
        "relevance",
        read.choice("relevance", "submitted", "updated"),
        "relevance|submitted|updated",
        "The order of an arXiv query's papers.",
    )
    ascending: bool = _option(False, read.flag, "", "Reverse the order of an arXiv query: oldest first.")
    abstracts: bool = _option(False, read.flag, "", "Load arXiv abstracts and download no PDF.")


@dataclass(frozen=True, repr=False)
class Options(VideoAndPaperOptions, NetOptions, ParseOptions, ShapeOptions, CrawlOptions, ScopeOptions):
    """How one source is loaded. Each layer below the sources sees only its own part."""

    # In a sync, the seconds for which a collapse or an absence must last to be believed.
    grace: float = _option(12 * 3600.0, read.duration, "", "")

    def merge(self, given: Mapping[str, object]) -> Options:
        """With the given ones on top. Exclusions and metadata add up, and `None` changes nothing."""
        changes = dict(_read(name, value) for name, value in given.items())
        changes["exclude"] = self.exclude + (changes.get("exclude") or ())
        changes["metadata"] = tuple((dict(self.metadata) | dict(changes.get("metadata") or ())).items())
        merged = dataclasses.replace(self, **{k: v for k, v in changes.items() if v is not None})
        if merged.chunk_size and merged.chunk_overlap >= merged.chunk_size:
            raise UsageError("chunk-overlap must be smaller than chunk-size")
        return merged


@dataclass(frozen=True)
class RunOptions:
    """Options of a whole run, which can't differ from source to source."""

    strict: bool = False
    fail_fast: bool = False
    # A scheduler's address, or a dask.distributed client.
    cluster: object = None
    # The real path of the config file that was read.
    config: str | None = None
    # For the command
    output: str | None = None
    ledger: str | None = None
    report: str | None = None
    quiet: bool = False
    # For a sync
    store: str | None = None
    changes: str | None = None
    embed: str | None = None
    # Sinks, or their addresses.
    to: object = field(default=None, repr=False)
    summary: str | None = None
    prune: bool = False
    dry_run: bool = False
    allow_mass_change: bool = False
    refresh: bool = False


# What `load` and `sync` take for a whole run, beside the options of its sources.
RUN_KEYWORDS = ("source_list", "config", "strict", "fail_fast", "cluster")


def names_folder(output: str | None) -> TypeGuard[str]:
    """An output that does gets a Markdown file for each input."""
    return bool(output and output != "-" and (output.endswith(("/", os.sep)) or os.path.isdir(output)))


def narrowed(options: V, view: type[V]) -> V:
    """Only one layer's options, fit for another process: the caller's functions stay in the caller's."""
    names = (name for name in view.__dataclass_fields__ if name not in _FUNCTIONS)
    return view(**{name: getattr(options, name) for name in names})


def is_default(options: object, name: str) -> bool:
    """A limit that the user has left alone may be wider where that is safe."""
    return bool(getattr(options, name) == FIELDS[name].default)


FIELDS = {declared.name: declared for declared in dataclasses.fields(Options)}


def option_name(spelling: str) -> str | None:
    """Hyphens or underscores, and `headers=` as well as `header=`."""
    name = spelling.replace("-", "_")
    return next((form for form in (name, name.removesuffix("s")) if form in FIELDS), None)


def _read(spelling: str, value: object) -> tuple[str, Any]:
    if not (name := option_name(spelling)):
        raise unknown_name("option", spelling, [*FIELDS, "from", *RUN_KEYWORDS])
    try:
        return name, None if value is None else FIELDS[name].metadata["read"](value)
    except ValueError as error:
        raise UsageError(f"{spelling} {error}") from None


def unknown_name(kind: str, spelling: str, names: Iterable[str], *, hyphens: bool = False) -> UsageError:
    """The error for a misspelt name, with the nearest right one."""
    spellings = [name.replace("_", "-") if hyphens or "-" in spelling else name for name in names]
    nearest = difflib.get_close_matches(spelling, spellings, n=1)
    return UsageError(f"unknown {kind} {spelling!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))
