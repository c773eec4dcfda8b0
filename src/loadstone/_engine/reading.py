"""From an input to its content: from the cache if that still holds, or else fetched and parsed."""

import dataclasses
import json
import logging
import sqlite3
from pathlib import PurePosixPath

from loadstone import _urls
from loadstone._content import Content
from loadstone._engine.attachments import Attachments
from loadstone._errors import Evidence, Failed, LoadstoneError, Missing, Outcome, Problem, unexpected
from loadstone._model import Input, encodable
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.protocol import CrawlHook, Fetched, Source
from loadstone._store.sync_cache import SyncCache

_log = logging.getLogger("loadstone")


async def read(source: Source, item: Input, cache: SyncCache, hook: CrawlHook | None) -> Content:
    """An input's failure is its content's problem. Only the run's own trouble is raised."""
    if problem := source.over_limit():
        return Content(problem=problem)
    attachments = Attachments(source.context.executor, source.options, source.patterns)
    cached, previous = cache.recall(item.key), None
    if cached and cached.parse_key == source.parse_key:
        content = cached.content
        if not content.attachments or attachments.are_current(content, source.path_of(item.key)):
            previous, validators = content, _validators(item)
            if content.validators == validators if validators else source.resumable and cached.recent:
                return previous
    try:
        async with cache.attempt(item):
            content = await (hook.read(item, previous) if hook else _fetch(source, item, previous))
            if content.attached:
                await attachments.read(content, source.path_of(item.key))
            if isinstance(content.problem, Failed | Missing):
                return content
            if content is not previous:
                cache.refuse_collapse(
                    item.key, content, source.options.grace, hook.boilerplate() if hook else ()
                )
            if content.content_hash:
                cache.remember(item.key, source.parse_key, content, same_parts=content is previous)
    except Problem as problem:
        return Content(problem=problem.with_traceback(None))
    except (LoadstoneError, sqlite3.Error):  # such as a lost cluster or a full disk
        raise
    except Exception as error:  # noqa: BLE001 - one input must not end the run
        _log.debug("reading %s", item.key, exc_info=True)
        return Content(problem=unexpected(error))
    return content


def _validators(item: Input) -> dict[str, str]:
    """A blank is what many services give for a version that they don't know."""
    is_known = item.version is not None and item.version != ""
    return {"version": json.dumps(item.version, default=str, sort_keys=True)} if is_known else {}


async def _fetch(source: Source, item: Input, previous: Content | None) -> Content:
    fetched = _routed(await source.fetch(item), item, source.options)
    if isinstance(fetched, File):
        fetched.is_named = "named" in item.data
        content = await source.context.executor.parse(fetched, previous)
    else:
        content = previous if previous and previous.content_hash == fetched.content_hash else fetched
    if source.is_outside and (url := _urls.resolve(item.key)):
        from loadstone._crawl.notices import notice_in  # its phrases are slow to compile

        if notice := notice_in(content, url):
            raise notice
    # A blank that may be a mishap is fetched again, whatever its version.
    has_something = content.parts or content.attached or content.attachments
    is_blank = content.problem.reason == "empty" if content.problem else not has_something
    is_doubted = is_blank and source.evidence(Outcome.SKIPPED, "empty") is Evidence.SUSPECTED
    content.validators = {} if is_doubted else _validators(item)
    return content


def _routed(fetched: Fetched, item: Input, options: Options) -> File | Content:
    match fetched:
        case File() | Content():
            return fetched
        case str() if fetched:
            as_it_is = dataclasses.replace(options, encoding="utf-8")
            return File("", encodable(fetched).encode(), as_it_is, kind="markdown")
        case str():
            return Content.of([])
        case bytes():
            url = _urls.resolve(item.key)
            return File(_urls.file_name(url) if url else PurePosixPath(item.key).name, fetched, options)
    return Content.of(fetched)
