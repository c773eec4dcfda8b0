"""Bytes in, parts out: one module a format, each imported when a file first needs it."""

from loadstone._parsers.detect import kind_of
from loadstone._parsers.file import File
from loadstone._parsers.run import parse_file

__all__ = ["File", "kind_of", "parse_file"]
