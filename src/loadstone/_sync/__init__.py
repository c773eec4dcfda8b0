"""Keeps a store, and the indexes fed from it, in step with the sources."""

from loadstone._sync.api import SyncResult, export, sync

__all__ = ["SyncResult", "export", "sync"]
