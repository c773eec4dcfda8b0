"""DirectoryLoader: which of a folder's files it takes, and how it loads each by default."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import os
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from langchain_core.documents import Document

from loadstone._content import Content
from loadstone._engine.session import Session
from loadstone._errors import Failed, Missing, Outcome, Problem, Skipped, UsageError
from loadstone._model import Entry, Part
from loadstone._omissions import most_first
from loadstone._options import CHUNKING, FIELDS, Options, ParseOptions
from loadstone._sources import Patterns, name_rule
from loadstone._sources.files import refusals, screened
from loadstone._text import shape
from loadstone._wording import printable
from loadstone.langchain._base import (
    FileLoader,
    LedgerWriter,
    Loader,
    as_tuple,
    documents_of,
    ledger_name,
    log,
    log_once,
    masked,
    not_reached,
    with_keywords,
)

_CUTS = {"single": "file", "paged": "unit", "elements": "section"}
_KEYWORDS = (*CHUNKING, *(option.name for option in dataclasses.fields(ParseOptions)))
_DEFAULT_GLOB = "**/[!.]*"


class RoutedFileLoader(FileLoader):
    """The default loader: loadstone's parser for each type, in the modes of Unstructured's."""

    def __init__(self, file_path: str, mode: str = "single", **options: Any) -> None:
        if mode not in _CUTS:
            raise UsageError(f"mode must be one of {', '.join(_CUTS)}")
        if foreign := [name for name in options if name not in FIELDS]:
            raise UsageError(
                f"{foreign[0]} is not an option of the default loader, which does not use Unstructured. "
                f"Pass a loader_cls that takes it, or use mode, {', '.join(_KEYWORDS)}."
            )
        self.file_path, self._mode = file_path, mode
        self._options = with_keywords(Options(by=_CUTS[mode]), options, _KEYWORDS)

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        path = Path(self.file_path)
        name = printable(path.name)
        with Session.borrowed() as session:
            lock_file = name_rule(path.name, hidden=True)
            content = Content(problem=lock_file) if lock_file else session.parse(name, path, self._options)
            if isinstance(problem := content.problem, Failed):
                raise Failed(problem.reason, f"{self.file_path}: {problem.detail}")
            yield from self._documents(content, "")
            for within, member in session.members(name, content, self._options):
                yield from self._documents(member, within)

    def _documents(self, content: Content, within: str) -> Iterator[Document]:
        """`within` is a member's `#path`."""
        count = 0
        for count, part in enumerate(self._cut(content.parts), 1):
            yield Document(part.text, metadata=self._metadata(part, f"{self.file_path}{within}", count))
        if content.problem:
            self.writer.note_problem(self._input + within, content.problem)
        elif count:
            key, omitted = self._input + within, most_first(content.omitted)
            self.writer.note(Entry(key, Outcome.LOADED, None, None, count, content.warnings, omitted=omitted))

    def _cut(self, parts: Iterable[Part]) -> Iterator[Part]:
        if self._mode != "paged":
            return shape(parts, self._options)
        whole = self._options.merge({"by": "file"})
        pages = groupby(parts, lambda part: (part.metadata.get("page"), part.metadata.get("sheet")))
        return (piece for _, page in pages for piece in shape(page, whole))

    def _metadata(self, part: Part, source: str, number: int) -> dict[str, Any]:
        metadata = part.metadata | {"source": source}
        if page := metadata.pop("page", None):
            metadata["page_number"] = page
        if self._mode != "single":
            metadata["file_directory"], metadata["filename"] = os.path.split(self.file_path)
        if self._mode == "elements":
            identity = hashlib.sha256(ascii((source, number, part.text)).encode())
            # Unstructured's name for the elements under one title, taken together.
            metadata |= {"category": "CompositeElement", "element_id": identity.hexdigest()[:32]}
        return metadata


class DirectoryLoader(Loader):
    """Loads a folder's files, in the order of their names.

    - `path`: the folder.
    - `glob`, `exclude`: one or more patterns in pathlib's syntax, for the files to load and to leave out.
      The default, `**/[!.]*`, takes the files at every depth.
    - `silent_errors`: log a file's error and go on. If false, it is raised.
    - `load_hidden`: also load names that start with a dot.
    - `loader_cls`: a class or function that takes a path and gives something with `lazy_load` or `load`. By
      default each file goes to loadstone's parser for its type.
    - `loader_kwargs`: keywords for `loader_cls`. The default one takes `mode`, and loadstone's options for
      files and chunks, such as `ocr`, `password` and `chunk_size`.
    - `recursive`: match `glob` at every depth.
    - `show_progress`: show a progress bar, which needs tqdm.
    - `use_multithreading`, `max_concurrency`: load that many files at once. The order stays the same.
    - `sample_size`, `randomize_sample`, `sample_seed`: load only that many files, the first or a random few.

    `mode` says what a document is:

    - `"single"`, the default: a file, an attachment or a member of an archive.
    - `"paged"`: a page, slide or sheet. The metadata gains `page_number` (from 1), `filename` and
      `file_directory`.
    - `"elements"`: a section, row or record. It also gains `section`, `element_id` and `category`, which is
      `"CompositeElement"`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        glob: str | Sequence[str] = _DEFAULT_GLOB,
        silent_errors: bool = False,
        load_hidden: bool = False,
        loader_cls: Callable[..., Any] = RoutedFileLoader,
        loader_kwargs: dict[str, Any] | None = None,
        recursive: bool = False,
        show_progress: bool = False,
        use_multithreading: bool = False,
        max_concurrency: int = 4,
        *,
        exclude: str | Sequence[str] = (),
        sample_size: int = 0,
        randomize_sample: bool = False,
        sample_seed: int | None = None,
    ) -> None:
        self.path = path
        self.glob = glob
        self.silent_errors = silent_errors
        self.load_hidden = load_hidden
        self.loader_cls = loader_cls
        self.loader_kwargs = loader_kwargs or {}
        self.recursive = recursive
        self.show_progress = show_progress
        self.use_multithreading = use_multithreading
        self.max_concurrency = max_concurrency
        self.exclude = as_tuple(exclude)
        self.sample_size = sample_size
        self.randomize_sample = randomize_sample
        self.sample_seed = sample_seed
        if loader_cls is RoutedFileLoader:
            loader_cls("", **self.loader_kwargs)  # so that silent_errors can't hide misuse

    def lazy_load(self) -> Iterator[Document]:
        self.writer = writer = LedgerWriter()
        paths = self._sample(self._files(writer), writer)
        with contextlib.ExitStack() as stack:
            session = stack.enter_context(Session())
            loads: Iterator[_FileLoad] = (_FileLoad(path, self._loader_for, session) for path in paths)
            if self.use_multithreading:
                threads = ThreadPoolExecutor(self.max_concurrency)
                stack.callback(threads.shutdown, cancel_futures=True)
                loads = _read_ahead(loads, threads, 2 * self.max_concurrency)
            advance = self._progress(len(paths), stack)
            for load in loads:
                yield from self._deliver(load, writer)
                advance()

    def _loader_for(self, path: Path) -> Any:
        return self.loader_cls(str(path), **self.loader_kwargs)

    def _files(self, writer: LedgerWriter) -> list[Path]:
        root = Path(self.path)
        if not root.exists():
            raise FileNotFoundError(f"Directory not found: '{self.path}'")
        if not root.is_dir():
            raise ValueError(f"Expected directory, got file: '{self.path}'")
        if not isinstance(self.glob, str | list | tuple):
            raise TypeError(f"Expected glob to be str or sequence of str, but got {type(self.glob)}")
        search = root.rglob if self.recursive else root.glob
        # Hidden files are among them, to be loaded or accounted for.
        globs = ["**/*" if glob == _DEFAULT_GLOB else glob for glob in as_tuple(self.glob)]
        found = sorted({path for glob in globs for path in search(glob)})
        fates = dict(_refusals(root, found, as_tuple(self.exclude), hidden=self.load_hidden))
        includes = [f"{'**' * self.recursive}/{Path(glob).as_posix()}" for glob in globs]
        withheld = dict(_withheld(root, [path for path, problem in fates.items() if not problem], includes))
        skipped = {path: problem for path, problem in withheld.items() if isinstance(problem, Skipped)}
        log_once("Left out", [f"{path} ({problem.reason})" for path, problem in skipped.items()])
        fates |= withheld
        for path, problem in fates.items():
            writer.note_problem(ledger_name(path), problem or not_reached())
        writer.log_failures()
        if not (files := [path for path, problem in fates.items() if not problem]):
            log.warning("No file to load in %s matches %r.", root, self.glob)
        return files

    def _sample(self, paths: list[Path], writer: LedgerWriter) -> list[Path]:
        if self.sample_size <= 0:
            return paths
        if self.randomize_sample:
            random.Random(self.sample_seed).shuffle(paths)
        for path in paths[self.sample_size :]:
            writer.note_problem(
                ledger_name(path), Skipped("limit", "It is not in the sample. Raise sample_size.")
            )
        return paths[: self.sample_size]

    def _progress(self, total: int, stack: contextlib.ExitStack) -> Callable[[], object]:
        if not self.show_progress:
            return lambda: None
        try:
            from tqdm import tqdm
        except ImportError:
            if not self.silent_errors:
                raise ImportError("show_progress needs tqdm: pip install tqdm") from None
            log.warning("show_progress needs tqdm: pip install tqdm")
            return lambda: None
        return stack.enter_context(tqdm(total=total)).update

    def _deliver(self, load: _FileLoad, writer: LedgerWriter) -> Iterator[Document]:
        try:
            yield from load.documents
        except Exception as error:
            if not self.silent_errors:
                error.add_note(f"Error loading file {load.path}")
                raise
            log.warning("Error loading file %s: %s", load.path, error)
        finally:
            for entry in load.writer.entries.values():
                writer.note(entry)


class _FileLoad:
    """One file's documents and its lines in the ledger, whatever the class of its loader."""

    def __init__(self, path: Path, loader_for: Callable[[Path], Any], session: Session) -> None:
        self.path = path
        self.writer = LedgerWriter()
        self._warnings: list[str] = []
        documents = _sharing(session, self._read(loader_for))
        self.documents = self.writer.tally(ledger_name(path), documents, self._warnings)

    def read_now(self) -> _FileLoad:
        """An error is kept for its turn, behind the documents that came before it."""
        documents: list[Document] = []
        try:
            documents.extend(self.documents)
        except Exception as error:  # noqa: BLE001 - it is in the ledger, and is raised again
            self.documents = _then_raise(documents, error)
        else:
            self.documents = iter(documents)
        return self

    def _read(self, loader_for: Callable[[Path], Any]) -> Iterator[Document]:
        loader = loader_for(self.path)
        yield from masked(documents_of(loader), self._warnings)
        if isinstance(loader, Loader):  # it knows more: warnings, attachments, why there was no text
            self.writer.merge(
                dataclasses.replace(entry, warnings=entry.warnings + self._warnings)
                for entry in loader.writer.entries.values()
            )


def _sharing(session: Session, documents: Iterator[Document]) -> Iterator[Document]:
    """Lend the session while the loader runs, but not to the caller's code in between."""
    context = copy_context()
    session.lend(context)
    while (document := context.run(lambda: next(documents, None))) is not None:
        yield document


def _then_raise(documents: Iterable[Document], error: Exception) -> Iterator[Document]:
    yield from documents
    raise error


def _read_ahead(loads: Iterator[_FileLoad], threads: ThreadPoolExecutor, most: int) -> Iterator[_FileLoad]:
    started = (threads.submit(load.read_now) for load in loads)
    waiting = deque(islice(started, most))
    while waiting:
        yield waiting.popleft().result()
        waiting.extend(islice(started, 1))


def _refusals(
    root: Path, paths: Sequence[Path], exclude: Sequence[str], *, hidden: bool
) -> Iterator[tuple[Path, Problem | None]]:
    """Each file, with the reason not to load it if there is one."""
    # Floating, as `Path.match` anchors at the right; but these also cover all below a folder.
    subtrees = Patterns((), [f"**/{Path(pattern).as_posix()}" for pattern in exclude if pattern[:1] != "/"])
    named = [Path(pattern) for pattern in exclude if Path(pattern).is_relative_to(root)]
    for path in paths:
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            continue  # its files speak for it
        below = path.relative_to(root)
        if any(
            rule and rule.reason == "hidden" for rule in (name_rule(part, hidden) for part in below.parts)
        ):
            yield path, Skipped("hidden", "Pass load_hidden=True to load hidden and system files.")
        elif (
            any(map(path.match, exclude))
            or any(map(path.is_relative_to, named))
            or subtrees.excludes(below.as_posix())
        ):
            yield path, Skipped("excluded", "It matches exclude.")
        else:
            yield path, _unloadable(path)


def _withheld(root: Path, files: Sequence[Path], includes: Sequence[str]) -> Iterator[tuple[Path, Problem]]:
    """Credentials, ignored files and installed packages, unless a glob names them; and shortcuts."""
    patterns = Patterns([*includes, "*"], ())
    below = [path.relative_to(root) for path in files]
    refused = refusals(str(root), below, patterns, hidden=True)
    for path, name in zip(files, below, strict=True):
        problem = refused.get(name)
        if not problem or problem.reason not in ("secret", "ignored", "installed"):
            problem = screened(path, is_named=patterns.names(name.as_posix()))
        if problem:
            yield (
                path,
                type(problem)(problem.reason, problem.detail.replace("--include", "glob").replace("--", "")),
            )


def _unloadable(path: Path) -> Problem | None:
    if path.is_file():
        return None
    if path.is_dir():
        return Failed("unreadable", "The folder can't be listed. Check its permissions.")
    if not path.exists():
        return Missing("broken-link", "It points to nothing. Mend or remove the link.")
    return Skipped("not-a-document", "It is a pipe, a socket or a device.")
