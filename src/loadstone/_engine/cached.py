"""An input's content: from the cache if that still holds, or else as its fetch gives it."""

import json
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from loadstone._content import Content
from loadstone._errors import LASTING, Failed, LoadstoneError, Missing, Problem, unexpected
from loadstone._model import Input
from loadstone._options import Options
from loadstone._parsers.run import installed_parsers
from loadstone._store.sync_cache import SyncCache

_log = logging.getLogger("loadstone")
_VERSIONS = json.JSONEncoder(default=str, sort_keys=True)

# It is given the stored content, and gives that itself if the input has not changed.
Fetch: TypeAlias = Callable[[Content | None], Awaitable[Content]]


@dataclass(frozen=True)
class CachedReader:
    options: Options
    cache: SyncCache = field(default_factory=SyncCache)
    parse_key: str = ""
    # These four are as a `Source` has them.
    over_limit: Callable[[], Problem | None] = lambda: None
    resumable: bool = False
    is_remote: bool = False
    is_local: bool = False
    boilerplate: Callable[[], Sequence[str]] = tuple
    # Validators that hold for any input, besides its own.
    shared_validators: dict[str, str] | None = None

    async def read(self, item: Input, fetch: Fetch) -> Content:
        """An input's failure is its content's problem. Only the run's own trouble is raised."""
        if problem := self.over_limit():
            return Content(problem=problem)
        cached, previous = self.cache.recall(item.key), None
        if cached and cached.parse_key == self.parse_key and self._is_final(cached.content):
            previous, validators = cached.content, validators_of(item)
            is_same = previous.validators in (validators, self.shared_validators)
            if is_same if validators else self.resumable and cached.recent:
                return previous
        try:
            async with self.cache.attempt(item):
                content = await fetch(previous)
                self._keep(item, content, is_same=content is previous)
        except Problem as problem:
            return Content(problem=problem.with_traceback(None))
        except (LoadstoneError, sqlite3.Error):  # such as a lost cluster or a full disk
            raise
        except Exception as error:  # noqa: BLE001 - one input must not end the run
            _log.debug("reading %s", item.key, exc_info=True)
            return Content(problem=unexpected(error))
        return content

    def _keep(self, item: Input, content: Content, *, is_same: bool) -> None:
        if not self._is_final(content):
            return
        if not (is_same or isinstance(content.problem, Failed | Missing)):
            self.cache.refuse_collapse(item.key, content, self.options.grace, self.boilerplate())
        if content.content_hash or self.is_remote:
            self.cache.remember(item.key, self.parse_key, content, same_parts=is_same)
            self.cache.commit(may_wait=self.is_local and not self.options.parsers)

    def _is_final(self, content: Content) -> bool:
        """A failure deserves another try, unless that costs a download and must end the same."""
        if not isinstance(problem := content.problem, Failed | Missing):
            return True
        if (
            self.options.parsers
            or installed_parsers()
            or (problem.reason == "encrypted" and self.options.password)
        ):
            return False
        return self.is_remote and problem.reason in LASTING


def validators_of(item: Input) -> dict[str, str]:
    """A blank is what many services give for a version that they don't know."""
    is_known = item.version is not None and item.version != ""
    return {"version": _VERSIONS.encode(item.version)} if is_known else {}
