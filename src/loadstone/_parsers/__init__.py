"""Bytes in, parts out: one module a format, each imported when a file first needs it."""
