"""Runs a caller's or a package's source, off the loop if it blocks. What it raises is its own problem."""

import asyncio
import contextlib
import inspect
import os
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from loadstone import _urls
from loadstone._content import Content
from loadstone._errors import REASONS, Evidence, Failed, Missing, Outcome, Problem, UsageError
from loadstone._model import Input, Part, encodable, flat_metadata
from loadstone._options import Options
from loadstone._parsers.credentials import secret_by_name
from loadstone._parsers.file import File
from loadstone._parsers.masking import Masker
from loadstone._parsers.run import conformed
from loadstone._sources.files.walker import as_named
from loadstone._sources.protocol import Fetched, Source, unlisted
from loadstone._threads import Threads
from loadstone._tokens import key_of
from loadstone._wording import cause_of

_ASYNC_CONCURRENCY = 8
_END = object()


@dataclass(slots=True)
class _Listed(Input):
    """Our copy of an input, as it was when it was listed. `fetch` gets the original."""

    original: Input | None = field(default=None, kw_only=True)


class OutsideSource(Source):
    is_outside = True

    def __init__(self, source: Any, options: Options) -> None:
        _check(source)
        super().__init__(encodable(source.name), "outside", options)
        self._source, self._is_async = source, _is_async(source.fetch)
        self._concurrency = getattr(source, "concurrency", _ASYNC_CONCURRENCY if self._is_async else 1)
        if not isinstance(self._concurrency, int) or self._concurrency < 1:
            raise UsageError(f"the concurrency of {self.name} must be a whole number, 1 or more")
        self._turns = asyncio.Semaphore(self._concurrency)

    @cached_property
    def _threads(self) -> Threads:
        """With one thread, a client that is not thread-safe can serve both methods."""
        return Threads(1 if self._is_async else self._concurrency)

    def close(self) -> None:
        if "_threads" in vars(self):
            self._threads.close()

    @property
    def width(self) -> int:
        # An input's size shows only once it is in memory, so no more are fetched than keep the workers busy.
        share = 1 if self.context.executor.is_cluster else 4
        return max(super().width // share, self._concurrency)

    async def inputs(self) -> AsyncGenerator[Input, None]:
        is_empty = True
        with _blamed("inputs"):
            method = self._source.inputs
            listed = await self._resolved(method() if _is_async(method) else await self._threads.call(method))
            async with contextlib.aclosing(self._each(listed)) as listing:
                async for given in listing:
                    is_empty = False
                    yield self._listed(given)
                    await asyncio.sleep(0)  # its fetch goes first, as the listing may now wait a long time
        if is_empty:
            raise Failed("no-results", "It listed nothing, which proves nothing absent. Check its access.")

    async def fetch(self, item: Input) -> Fetched:
        assert isinstance(item, _Listed)
        with _blamed("fetch"):
            if not self._is_async:
                # A generator is run to its end in the same call, before any other.
                return await self._threads.call(lambda: self._taken(self._source.fetch(item.original)))
            async with self._turns:
                fetched = await self._resolved(self._source.fetch(item.original))
                is_stream = isinstance(fetched, AsyncIterable)
                return self._taken([part async for part in self._each(fetched)] if is_stream else fetched)

    def revisit(self, item: Input) -> Problem | None:
        if self.incomplete:
            return Failed("not-listed", f"The listing of {self.name} did not reach it. See that line.")
        if getattr(self._source, "skips_silently", False):
            return unlisted()
        return Missing("deleted", f"{self.name} no longer lists it.")

    def evidence(self, outcome: Outcome, reason: str) -> Evidence:
        is_own_rule = outcome == Outcome.SKIPPED and (outcome, reason) not in REASONS
        return Evidence.EXCLUDED if is_own_rule else super().evidence(outcome, reason)

    def rules(self) -> dict[str, Any]:
        return {"kind": "outside"}

    def settings(self) -> list[object]:
        # Another source's version of the same key says nothing about ours.
        return [*super().settings(), self.name]

    def _listed(self, given: object) -> Input:
        if not isinstance(given, Input):
            raise TypeError(f"it must yield loadstone.Input objects, not {type(given).__name__}")
        if (
            not isinstance(given.key, str | int | os.PathLike)
            or not (key := encodable(str(given.key))).strip()
        ):
            raise TypeError(f"an Input's key must be a string that is not empty, not {given.key!r}")
        key = key_of(key) if _urls.resolve(key) else key
        path = self.path_of(key)
        problem = self.patterns.refusal(path)
        metadata = flat_metadata(given.metadata or {})
        item = _Listed(key, given.version, metadata, problem=problem, original=given)
        if self.patterns.names(path):
            return as_named(item)
        if not key.startswith(("http:", "https:")):  # a page may be called after the file that it explains
            item.problem = problem or secret_by_name(os.path.basename(key))
        return item

    def _taken(self, fetched: Any) -> Fetched:
        """All of what `fetch` gave, since the next call may reuse its file or its cursor."""
        if isinstance(fetched, os.PathLike):
            return File(Path(fetched).name, Path(fetched).read_bytes(), self.options)
        if isinstance(fetched, bytes | bytearray | memoryview):
            return bytes(fetched)
        if isinstance(fetched, str):
            return fetched
        is_many = isinstance(fetched, Iterable) and not isinstance(fetched, Mapping)
        content = Content.of(_parts(fetched if is_many else [fetched], masker := Masker()))
        content.warnings = masker.warnings()
        return content

    async def _resolved(self, result: Any) -> Any:
        return await self._await(result) if inspect.isawaitable(result) else result

    async def _each(self, values: Iterable[Any] | AsyncIterable[Any]) -> AsyncGenerator[Any, None]:
        """However it ends, a generator is closed where it ran."""
        if isinstance(values, AsyncIterable):
            stream = aiter(values)
            try:
                while (value := await self._await(anext(stream, _END))) is not _END:
                    yield value
            finally:
                if inspect.isasyncgen(stream) and not stream.ag_running and not self.context.caller_loop:
                    await stream.aclose()
        else:
            iterator = await self._threads.call(partial(iter, values))
            try:
                while (value := await self._threads.call(partial(next, iterator, _END))) is not _END:
                    yield value
            finally:
                if inspect.isgenerator(iterator):
                    self._threads.submit(iterator.close)

    async def _await(self, work: Awaitable[Any]) -> Any:
        """On the caller's loop if there is one, since their clients belong to it."""
        if not (loop := self.context.caller_loop):
            return await work

        async def awaited() -> Any:
            return await work

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(awaited(), loop))


def _check(source: Any) -> None:
    kind = type(source).__name__
    if isinstance(source, type):
        raise UsageError(f"pass a source, not its class: {source.__name__}()")
    if hasattr(source, "inputs") or hasattr(source, "fetch"):
        if lacking := [name for name in ("inputs", "fetch") if not callable(getattr(source, name, None))]:
            raise UsageError(f"{kind} needs a method {lacking[0]} to be a source")
        if not isinstance(name := getattr(source, "name", None), str) or not name.strip():
            raise UsageError(f"{kind} needs a name, a string by which a store knows it")
    elif hasattr(source, "lazy_load") or hasattr(source, "load_data"):
        wrapper = "llamaindex.ReaderSource" if hasattr(source, "load_data") else "langchain.LoaderSource"
        raise UsageError(f"to make a source of a {kind}, wrap it in loadstone.{wrapper}")
    else:
        raise UsageError(
            "a source is a URL, a folder, a file or an object with name, inputs and fetch, "
            f"not {source!r}; pass several as separate arguments"
        )


def _is_async(method: Any) -> bool:
    forms = (method, inspect.unwrap(method))  # a decorator may hide it
    return any(inspect.iscoroutinefunction(form) or inspect.isasyncgenfunction(form) for form in forms)


def _parts(values: Iterable[object], masker: Masker) -> Iterator[Part]:
    for value in values:
        if not isinstance(value, Part):
            raise TypeError(f"it must give a str, bytes, a path or Parts, not {type(value).__name__}")
        yield from conformed([value], "text" if value.verbatim else "markdown", masker)


@contextlib.contextmanager
def _blamed(method: str) -> Iterator[None]:
    """Whatever it raises is its own problem, even an error of SQLite's or of ours."""
    try:
        yield
    except Problem as problem:
        reason, detail = (encodable(str(text)) for text in (problem.reason, problem.detail))
        raise Problem.of(problem.outcome, reason, detail or f"The source's {method}() says so.") from problem
    except (Exception, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():  # the run is being stopped
            raise asyncio.CancelledError from error
        raise Failed("source-error", f"The source's {method}() raised {cause_of(error)}") from error
