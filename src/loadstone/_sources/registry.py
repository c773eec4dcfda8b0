"""Turns what a user names into sources."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from loadstone._errors import UsageError
from loadstone._options import Options
from loadstone._sources.protocol import Source

# A URL or path, or a mapping with "from" and that source's own options.
SourceName: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def sources_from(named: Sequence[SourceName | Source], options: Options, base: Path = Path()) -> list[Source]:
    """`base` is where relative paths start."""
    return [name if isinstance(name, Source) else _source(name, options, base) for name in named]


def _source(name: SourceName, options: Options, base: Path) -> Source:
    if isinstance(name, Mapping):
        own = dict(name)
        if "from" not in own:
            options.merge(own)  # names the nearest key, if one is misspelt
            raise UsageError('every source needs a "from": its URL, folder or file')
        return _source(own.pop("from"), options.merge(own), base)
    if not isinstance(name, str | os.PathLike) or not str(name):
        raise UsageError(
            f"a source is a URL, a folder or a file, not {name!r}; pass several as separate arguments"
        )
    # A folder may be called arxiv.org.
    is_remote = isinstance(name, str) and not os.path.exists(base / name)
    if is_remote and (source := _remote(str(name).strip(), options)):
        return source
    from loadstone._sources.files.source import FolderSource

    return FolderSource(os.fspath(name), base / os.path.expanduser(name), options)


def _remote(name: str, options: Options) -> Source | None:
    from loadstone._sources.arxiv.names import is_paper_url
    from loadstone._sources.youtube.names import is_youtube_url

    rest = name.partition(":")[2]
    if (is_youtube := name.lower().startswith("youtube:")) or is_youtube_url(name):
        from loadstone._sources.youtube.source import YouTubeSource

        return YouTubeSource(rest if is_youtube else name, options)
    if (is_arxiv := name.lower().startswith("arxiv:")) or is_paper_url(name):
        from loadstone._sources.arxiv.source import ArxivSource

        return ArxivSource(rest if is_arxiv else name, options)
    if re.match(r"https?:", name, re.I):
        from loadstone._crawl.source import WebSource

        return WebSource(name, options)
    if scheme := re.match(r"([a-z][a-z0-9+.-]+)://", name, re.I):
        raise UsageError(f"{scheme[1]}:// is not supported; name an http(s) URL, a folder or a file")
    return None
