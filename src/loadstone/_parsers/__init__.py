"""Bytes in, parts out: one module a format, each imported when a file first needs it."""

from loadstone._parsers.detect import kind_of
from loadstone._parsers.file import File, Parser
from loadstone._parsers.routing import parse_file

# Raise this when a parser's output changes, and a sync will read its unchanged files again.
PARSER_VERSION = 1

__all__ = ["PARSER_VERSION", "File", "Parser", "kind_of", "parse_file"]
