"""`Crawler`, with the interface that it had in Haystack 1.x, and its way to identify and save a page."""

# Annotations are not postponed here, as 1.x may evaluate them when it loads YAML.
import contextlib
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from loadstone._crawl.source import WebSource
from loadstone._engine.run import Job
from loadstone._engine.stream import results
from loadstone._errors import UsageError
from loadstone._options import CHUNKING, Options
from loadstone._text import shape
from loadstone.haystack._crawl import EveryPage
from loadstone.haystack._framework import Document, KeepsLedger, Node, document_from, hash128, log

T = TypeVar("T")

_DEFAULTS = Options(raw=True, by="file", render="always", ignore_robots=True, retries=0)
_USE_INSTEAD = {
    "depth": "crawler_depth",
    "scope": "filter_urls",
    "wait": "loading_wait_time",
    "browser_arg": "webdriver_options",
    **dict.fromkeys(
        (*CHUNKING, "raw", "select", "keep_boilerplate", "keep_duplicates", "no_sitemaps"), "LoadstoneSource"
    ),
}

# Our client makes the browser's requests, so Chromium itself would disregard these.
_REFUSED_FLAGS = {
    "--user-data-dir": "every page gets a fresh profile; pass cookies as header={'Cookie': ...}",
    "--profile-directory": "every page gets a fresh profile; pass cookies as header={'Cookie': ...}",
    "--proxy-pac-url": "pass proxy=URL",
    "--proxy-bypass-list": "set HTTP_PROXY, HTTPS_PROXY and NO_PROXY in the environment",
    "--host-resolver-rules": "names are resolved by the system; use its hosts file, or proxy=URL",
    "--host-rules": "names are resolved by the system; use its hosts file, or proxy=URL",
    "--accept-lang": "pass header={'Accept-Language': ...}",
}

_HASHABLE_FIELDS = ("content", "content_type", "score", "meta", "embedding")
_NOT_IN_FILE_NAMES = re.compile(r"""[<>:'"/\\|?*\0 ]""")
_URL_IN_NAME = 129
# File systems allow 255 bytes. The hash and the ending take 12.
_BYTES_IN_NAME = 243


@dataclass
class Archive:
    """A folder with one JSON file for each page."""

    folder: Path
    name_of: Callable[[str, str], str]
    overwrite: bool
    path_field: str | None

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def save(self, record: dict[str, Any]) -> None:
        """A file that can't be written is logged, and its page is still returned."""
        url = record["meta"]["url"]
        path = self.folder / f"{self.name_of(url, record['content'])}.json"
        if self.path_field:
            record["meta"][self.path_field] = str(path)
        try:
            if not path.resolve().is_relative_to(self.folder.resolve()):
                raise ValueError("crawler_naming_function gave a name outside output_dir")
            if self.overwrite or not path.exists():
                path.write_text(json.dumps(record), encoding="ascii")
        except (OSError, ValueError) as error:
            log.error("%s could not be saved as %s: %s", url, path, error)


class Crawler(KeepsLedger, Node):
    """Crawls sites in a browser, and gives each page's text as a `Document`.

    - `urls`: the http(s) URLs to start from. Links are followed within each one's scheme, host and port.
    - `crawler_depth`: how many links to follow from the start. 0 reads `urls` alone.
    - `filter_urls`: regular expressions. Every URL, a start URL too, must match one.
    - `id_hash_keys`: the fields that make the id, such as `content`, `meta` or `meta.url`.
    - `extract_hidden_text`: give all the body's text. If false, only what a reader sees.
    - `loading_wait_time`: the seconds to wait in the browser before a page is read.
    - `output_dir`: a folder that gets a JSON file for each page.
    - `overwrite_existing_files`: if false, a file that exists stays as it is. Its page is still returned.
    - `file_path_meta_field_name`: the field of `meta` that gets the file's path.
    - `crawler_naming_function`: a function from `(url, text)` to the file's name, less `.json`.
    - `webdriver_options`: Chromium's flags.
    - `webdriver`: must be `None`, as Selenium is not used.
    - `check_response_status`: leave out error pages, login forms and empty shells.

    Other keywords are loadstone's options, such as `max_pages`, `header` or `ignore_robots=False`, except
    those that choose or cut the text.
    """

    __module__ = "loadstone.haystack"  # the name that it is saved under
    outgoing_edges = 1

    def __init__(
        self,
        urls: list[str] | None = None,
        crawler_depth: int = 1,
        filter_urls: list[str] | None = None,
        id_hash_keys: list[str] | None = None,
        extract_hidden_text: bool = True,
        loading_wait_time: float | None = None,
        output_dir: str | Path | None = None,
        overwrite_existing_files: bool = True,
        file_path_meta_field_name: str | None = None,
        crawler_naming_function: Callable[[str, str], str] | None = None,
        webdriver_options: list[str] | None = None,
        webdriver: object = None,
        *,
        check_response_status: bool = True,
        **options: Any,
    ) -> None:
        super().__init__()
        if webdriver is not None:
            raise UsageError(
                "Crawler runs its own Chromium: for webdriver, use webdriver_options and browser=PATH"
            )
        if name := next((name for name in options if name in _USE_INSTEAD), None):
            raise UsageError(f"Crawler can't take {name}: use {_USE_INSTEAD[name]}")
        self.urls = urls
        self.crawler_depth = crawler_depth
        self.filter_urls = filter_urls
        self.id_hash_keys = id_hash_keys
        self.extract_hidden_text = extract_hidden_text
        self.loading_wait_time = loading_wait_time
        self.output_dir = output_dir
        self.overwrite_existing_files = overwrite_existing_files
        self.file_path_meta_field_name = file_path_meta_field_name
        self.crawler_naming_function = crawler_naming_function
        self.webdriver_options = webdriver_options
        self.check_response_status = check_response_status
        self._given_options = options
        self._options = _DEFAULTS.merge(_options_for(_listed(webdriver_options))).merge(options)

    def to_dict(self) -> dict[str, Any]:
        """In haystack-ai's form. 1.x saves a node's arguments by itself."""
        from loadstone.haystack._saving import to_dict

        named = inspect.signature(Crawler.__init__).parameters.keys() & vars(self).keys()
        return to_dict(self, {name: getattr(self, name) for name in sorted(named)} | self._given_options)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        from loadstone.haystack._saving import from_dict

        return from_dict(cls, data)

    def crawl(
        self,
        urls: list[str] | None = None,
        crawler_depth: int | None = None,
        filter_urls: list[str] | None = None,
        id_hash_keys: list[str] | None = None,
        extract_hidden_text: bool | None = None,
        loading_wait_time: float | None = None,
        output_dir: str | Path | None = None,
        overwrite_existing_files: bool | None = None,
        file_path_meta_field_name: str | None = None,
        crawler_naming_function: Callable[[str, str], str] | None = None,
    ) -> list[Document]:
        """Crawl, and save each page if there is an `output_dir`. An argument outranks the constructor's."""
        if not (start_urls := _listed(urls or self.urls)):
            raise UsageError("Got no urls to crawl. Pass urls to Crawler(), crawl() or run().")
        hash_keys = _listed(_either(id_hash_keys, self.id_hash_keys))
        _check_hash_keys(hash_keys)
        depth = _either(crawler_depth, self.crawler_depth)
        options = self._options.merge(
            {"depth": depth, "wait": _either(loading_wait_time, self.loading_wait_time)}
        )
        filters = _compiled(_listed(filter_urls or self.filter_urls))
        hidden_text = _either(extract_hidden_text, self.extract_hidden_text)
        policies = [
            EveryPage(url, filters, hidden_text=hidden_text, checks=self.check_response_status)
            for url in start_urls
        ]
        starts = [WebSource(url, options, policy) for url, policy in zip(start_urls, policies, strict=True)]
        # A start page keeps the caller's first spelling, unless that holds a token.
        spellings = reversed(list(zip(starts, policies, strict=True)))
        as_given = {start.name: policy.as_given for start, policy in spellings if not start.tokens}
        archive = None
        if folder := output_dir or self.output_dir:
            archive = Archive(
                Path(folder),
                crawler_naming_function or self.crawler_naming_function or default_name,
                _either(overwrite_existing_files, self.overwrite_existing_files),
                _either(file_path_meta_field_name, self.file_path_meta_field_name),
            )
        return self._collect(Job(starts), as_given, hash_keys, archive)

    def run(
        self,
        urls: list[str] | None = None,
        crawler_depth: int | None = None,
        filter_urls: list[str] | None = None,
        id_hash_keys: list[str] | None = None,
        extract_hidden_text: bool | None = None,
        loading_wait_time: float | None = None,
        output_dir: str | Path | None = None,
        overwrite_existing_files: bool | None = None,
        crawler_naming_function: Callable[[str, str], str] | None = None,
        file_path_meta_field_name: str | None = None,
    ) -> tuple[dict[str, list[Document]], str]:
        """`crawl`, as a node of a 1.x pipeline. It returns `({"documents": documents}, "output_1")`."""
        documents = self.crawl(
            urls=urls,
            crawler_depth=crawler_depth,
            filter_urls=filter_urls,
            id_hash_keys=id_hash_keys,
            extract_hidden_text=extract_hidden_text,
            loading_wait_time=loading_wait_time,
            output_dir=output_dir,
            overwrite_existing_files=overwrite_existing_files,
            file_path_meta_field_name=file_path_meta_field_name,
            crawler_naming_function=crawler_naming_function,
        )
        return {"documents": documents}, "output_1"

    run_batch = run

    def _collect(
        self, job: Job, as_given: Mapping[str, str], hash_keys: Sequence[str], archive: Archive | None
    ) -> list[Document]:
        documents = []
        with contextlib.closing(results(job)) as run:
            self._ledger = run.ledger
            for item, content in iter(run.next, None):
                for page in shape(() if content.problem else content.parts, self._options):
                    record = _record_of(as_given.get(item.key, item.key), page.text, hash_keys)
                    if archive:
                        archive.save(record)
                    documents.append(document_from(record))
        self._log_ledger()
        return documents


def _either(given: T | None, default: T) -> T:
    return default if given is None else given


def _listed(values: str | Iterable[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else list(values or ())


def _compiled(patterns: Sequence[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise UsageError(f"filter_urls takes regular expressions; {error.pattern!r}: {error}") from None


def _options_for(flags: Iterable[str]) -> dict[str, Any]:
    """`webdriver_options` as loadstone's options."""
    arguments: list[str] = []
    options: dict[str, Any] = {"browser_arg": arguments}
    for flag in flags:
        argument = "--" + flag.lstrip("-")  # Selenium lets the dashes be left out
        name, _, value = argument.partition("=")
        match name:
            case "--user-agent":
                options["user_agent"] = value
            case "--proxy-server":
                options["proxy"] = value
            case "--ignore-certificate-errors":
                options["insecure"] = True
            case "--single-process":  # among the original's defaults, so often copied
                log.warning("%s is left out: Chromium would end when its first page closes.", name)
            case _ if name in _REFUSED_FLAGS:
                raise UsageError(f"webdriver_options can't take {name}: {_REFUSED_FLAGS[name]}")
            case _:
                arguments.append(argument)
    return options


def _check_hash_keys(keys: Sequence[str]) -> None:
    if unknown := [key for key in keys if key not in _HASHABLE_FIELDS and not key.startswith("meta.")]:
        raise UsageError(f"id_hash_keys takes {', '.join(_HASHABLE_FIELDS)} and meta.url, not {unknown[0]!r}")
    if keys and all(key.startswith("meta.") and key != "meta.url" for key in keys):
        raise UsageError("id_hash_keys names nothing that a page has; its meta holds only meta.url")


def _record_of(url: str, text: str, hash_keys: Sequence[str]) -> dict[str, Any]:
    """The fields of a 1.x document, in the order of its JSON files."""
    record: dict[str, Any] = {
        "content": text,
        "content_type": "text",
        "score": None,
        "meta": {"url": url},
        "id_hash_keys": list(hash_keys) or ["content"],
        "embedding": None,
    }
    values = {**record, "meta.url": url}
    hashed = "".join(f":{values[key]}" for key in hash_keys if key in values) if hash_keys else text
    return {**record, "id": f"{hash128(hashed):02x}"}


def default_name(url: str, text: str) -> str:
    readable = _NOT_IN_FILE_NAMES.sub("_", url[:_URL_IN_NAME]).encode()[:_BYTES_IN_NAME]
    digest = hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()
    return f"{readable.decode(errors='ignore')}_{digest[-6:]}"
