"""Websites, folders, videos and papers as clean, citable documents, with nothing skipped silently."""

import importlib
from typing import TYPE_CHECKING

from loadstone._version import __version__

if TYPE_CHECKING:
    from loadstone._api import aload, load, parse
    from loadstone._errors import (
        ClusterError,
        Failed,
        LoadError,
        LoadstoneError,
        Outcome,
        SinkError,
        Skipped,
        StoreError,
        UsageError,
    )
    from loadstone._html import extract
    from loadstone._model import Change, Document, Entry, Part
    from loadstone._parsers.file import File
    from loadstone._run import AsyncRun, Run
    from loadstone._store.ledger import Ledger
    from loadstone._sync import SyncResult, export, sync

__all__ = [
    "AsyncRun",
    "Change",
    "ClusterError",
    "Document",
    "Entry",
    "Failed",
    "File",
    "Ledger",
    "LoadError",
    "LoadstoneError",
    "Outcome",
    "Part",
    "Run",
    "SinkError",
    "Skipped",
    "StoreError",
    "SyncResult",
    "UsageError",
    "__version__",
    "aload",
    "export",
    "extract",
    "load",
    "parse",
    "sync",
]

# Each name is imported when first used, as start-up counts for the command and for every worker.
_HOMES = {
    "_api": ("aload", "load", "parse"),
    "_errors": (
        "ClusterError",
        "Failed",
        "LoadError",
        "LoadstoneError",
        "Outcome",
        "SinkError",
        "Skipped",
        "StoreError",
        "UsageError",
    ),
    "_html": ("extract",),
    "_model": ("Change", "Document", "Entry", "Part"),
    "_parsers.file": ("File",),
    "_run": ("AsyncRun", "Run"),
    "_store.ledger": ("Ledger",),
    "_sync": ("SyncResult", "export", "sync"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"loadstone.{home}"), name)
        raise AttributeError(f"module 'loadstone' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
