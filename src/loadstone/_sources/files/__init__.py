"""Folders: one walker, over any tree of files."""

from loadstone._sources.files.local import LocalTree
from loadstone._sources.files.source import FolderSource
from loadstone._sources.files.walker import walk

__all__ = ["FolderSource", "LocalTree", "walk"]
