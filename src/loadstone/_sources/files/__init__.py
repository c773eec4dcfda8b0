"""Folders: one walker, over any tree of files."""
