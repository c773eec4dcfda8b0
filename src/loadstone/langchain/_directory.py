"""DirectoryLoader, and which of a folder's files it takes."""

from __future__ import annotations

import contextlib
import os
import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import islice
from pathlib import Path
from typing import Any

from langchain_core.documents import Document

from loadstone._engine.session import Session
from loadstone._errors import Failed, Missing, Problem, Skipped
from loadstone._sources import Patterns, name_rule
from loadstone.langchain._base import Loader, as_tuple, documents_of, ledger_name
from loadstone.langchain._ledger_writer import LedgerWriter, log, not_reached
from loadstone.langchain._routed import RoutedFileLoader

_DEFAULT_GLOB = "**/[!.]*"


class DirectoryLoader(Loader):
    """Loads a folder's files in name order, each with `loader_cls`. The default one routes by type."""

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
        found = _matches(root, as_tuple(self.glob), recursive=self.recursive)
        refusals = dict(_refusals(root, found, as_tuple(self.exclude), hidden=self.load_hidden))
        for path, problem in refusals.items():
            writer.note_problem(ledger_name(path), problem or not_reached())
        writer.log_failures()
        if not (files := [path for path, problem in refusals.items() if not problem]):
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
        self.documents = self.writer.tally(ledger_name(path), _sharing(session, self._read(loader_for)), [])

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
        yield from documents_of(loader)
        if isinstance(loader, Loader):  # it knows more: warnings, attachments, why there was no text
            self.writer.merge(loader.writer.entries.values())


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


def _matches(root: Path, globs: Sequence[str], *, recursive: bool) -> list[Path]:
    """Each path once, by name. Hidden files are among them, to be loaded or accounted for."""
    search = root.rglob if recursive else root.glob
    return sorted({path for glob in globs for path in search("**/*" if glob == _DEFAULT_GLOB else glob)})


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


def _unloadable(path: Path) -> Problem | None:
    if path.is_file():
        return None
    if path.is_dir():
        return Failed("unreadable", "The folder can't be listed. Check its permissions.")
    if not path.exists():
        return Missing("broken-link", "It points to nothing. Mend or remove the link.")
    return Skipped("not-a-document", "It is a pipe, a socket or a device.")
