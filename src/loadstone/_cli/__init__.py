"""The `loadstone` command."""

from loadstone._cli.commands import main

__all__ = ["main"]
