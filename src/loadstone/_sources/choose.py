"""Turns what a user names into sources."""

from __future__ import annotations

import os
import re
import ssl
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from loadstone._errors import UsageError
from loadstone._options import Options
from loadstone._sources.base import Source

# A URL or path, or a mapping with "from" and that source's own options.
Named: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def sources_from(named: Sequence[Named | Source], options: Options, base: Path = Path()) -> list[Source]:
    """`base` is where relative paths start."""
    return [name if isinstance(name, Source) else _source(name, options, base) for name in named]


def _source(name: Named, options: Options, base: Path) -> Source:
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
    _check_network(options)
    if isinstance(name, str) and (source := _remote(name.strip(), options)):
        return source
    from loadstone._sources.folder import FolderSource

    return FolderSource(os.fspath(name), base / Path(name).expanduser(), options)


def _remote(name: str, options: Options) -> Source | None:
    if re.match(r"https?:", name, re.I):
        from loadstone._sources.web.source import WebSource

        return WebSource(name, options)
    if scheme := re.match(r"([a-z][a-z0-9+.-]+)://", name, re.I):
        raise UsageError(f"{scheme[1]}:// is not supported; name an http(s) URL, a folder or a file")
    return None


def _check_network(options: Options) -> None:
    if options.proxy and not re.fullmatch(r"(https?://)?[^/\s]+/?", options.proxy):
        raise UsageError("proxy must be an HTTP proxy's URL, as in http://proxy.example.org:3128")
    if options.ca_bundle and not os.path.isdir(options.ca_bundle):
        try:
            ssl.create_default_context(cafile=options.ca_bundle)
        except OSError as error:
            raise UsageError(f"ca-bundle is not a file of PEM certificates: {error}") from None
