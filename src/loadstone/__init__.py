"""Websites, folders and other sources as clean, citable documents, with nothing skipped silently."""

import importlib
from typing import TYPE_CHECKING

from loadstone._version import __version__

if TYPE_CHECKING:
    from loadstone._api import AsyncRun, Run, aload, load, parse
    from loadstone._errors import (
        ClusterError,
        EmbeddingError,
        Failed,
        LoadError,
        LoadstoneError,
        Missing,
        Outcome,
        SinkError,
        Skipped,
        StoreError,
        UsageError,
    )
    from loadstone._html import extract
    from loadstone._model import Change, Document, Entry, Input, Part
    from loadstone._parsers.file import File
    from loadstone._search import Hit, Hits
    from loadstone._store.ledger import Ledger
    from loadstone._sync.run import SyncResult, sync
    from loadstone._sync.store import Store, export

__all__ = [
    "AsyncRun",
    "Change",
    "ClusterError",
    "Document",
    "EmbeddingError",
    "Entry",
    "Failed",
    "File",
    "Hit",
    "Hits",
    "Input",
    "Ledger",
    "LoadError",
    "LoadstoneError",
    "Missing",
    "Outcome",
    "Part",
    "Run",
    "SinkError",
    "Skipped",
    "Store",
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
    "_api": "AsyncRun Run aload load parse",
    "_errors": "ClusterError EmbeddingError Failed LoadError LoadstoneError Missing Outcome SinkError "
    "Skipped StoreError UsageError",
    "_html": "extract",
    "_model": "Change Document Entry Input Part",
    "_parsers.file": "File",
    "_search": "Hit Hits",
    "_store.ledger": "Ledger",
    "_sync.run": "SyncResult sync",
    "_sync.store": "Store export",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"loadstone.{home}"), name)
        raise AttributeError(f"module 'loadstone' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
