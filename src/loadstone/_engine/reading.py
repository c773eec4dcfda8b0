"""From a source's input to its content, and on to the files within it."""

import dataclasses
from functools import partial
from pathlib import PurePosixPath

from loadstone import _urls
from loadstone._content import Content
from loadstone._engine.cached import CachedReader, validators_of
from loadstone._engine.members import Holder, begin_members
from loadstone._errors import Evidence, Outcome
from loadstone._model import Input, encodable
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.protocol import CrawlHook, Fetched, Source
from loadstone._store.sync_cache import SyncCache


async def read(source: Source, item: Input, cache: SyncCache, hook: CrawlHook | None) -> Content:
    reader = CachedReader(
        source.options,
        cache,
        source.parse_key,
        source.over_limit,
        source.resumable,
        source.is_remote,
        source.is_local,
        hook.boilerplate if hook else tuple,
    )
    fetch = partial(hook.read, item) if hook else partial(_fetch, source, item)
    content = await reader.read(item, fetch)
    if content.members:
        key = content.key_after(item.key)
        holder = Holder(key, source.path_of(item.key), content, fetch, is_source=item.key == source.name)
        await begin_members(source.context.executor, reader, source.patterns, holder)
    return content


async def _fetch(source: Source, item: Input, previous: Content | None) -> Content:
    fetched = _routed(await source.fetch(item), item, source.options)
    if isinstance(fetched, File):
        fetched.is_named = "named" in item.data
        executor = source.context.executor
        # Sending documents back is work too. It pays for chunks, and where the workers have other machines.
        is_worth_it = source.options.chunk_size or executor.is_cluster
        shaper = source.shaper(item.metadata).portable() if is_worth_it else None
        content = await executor.parse(fetched, previous, shaper)
    else:
        content = previous if previous and previous.content_hash == fetched.content_hash else fetched
    if source.is_outside and (url := _urls.resolve(item.key)):
        from loadstone._crawl.notices import notice_in  # the crawl is slow to import

        if notice := notice_in(content, url):
            raise notice
    # A blank that may be a mishap is fetched again, whatever its version.
    has_something = content.parts or content.members
    is_blank = content.problem.reason == "empty" if content.problem else not has_something
    is_doubted = is_blank and source.evidence(Outcome.SKIPPED, "empty") is Evidence.SUSPECTED
    content.validators = {} if is_doubted else validators_of(item)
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
