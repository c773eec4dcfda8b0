"""Folders: one walker, over any tree of files, and what keeps their secrets out of a drop-in's documents."""

from loadstone._parsers.masking import Masker
from loadstone._parsers.screening import screened
from loadstone._sources.files.local import LocalTree, refusals
from loadstone._sources.files.source import FolderSource
from loadstone._sources.files.walker import walk

__all__ = ["FolderSource", "LocalTree", "Masker", "refusals", "screened", "walk"]
