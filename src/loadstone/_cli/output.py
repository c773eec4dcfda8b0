"""Where the command writes, in whole lines whatever interrupts it."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import click

from loadstone._errors import UsageError
from loadstone._outputs import silence
from loadstone._parsers.registry import BY_ENDING
from loadstone._store.ledger import json_line

# JSON Lines is text, and Spark, BigQuery and others keep it in files named .json.
_FITTING_ENDINGS = {".jsonl", ".ndjson", ".json", ".txt", ".text", ".log"}
# Beside those that we read.
_OTHER_ENDINGS = {
    *(".parquet", ".pq", ".arrow", ".feather", ".ipc", ".orc", ".avro", ".lance", ".h5", ".hdf5"),
    *(".db", ".sqlite", ".sqlite3", ".duckdb", ".pkl", ".pickle", ".npy", ".npz", ".msgpack", ".bson"),
    *(".cbor", ".tfrecord", ".warc", ".zstd", ".lz4", ".lzma", ".br"),
}


def check_ending(path: str | None) -> None:
    """JSON Lines under another format's name would fail only in the program that reads it."""
    ending = os.path.splitext(path or "")[1].lower()
    if ending in _FITTING_ENDINGS or not (ending in BY_ENDING or ending in _OTHER_ENDINGS):
        return
    if BY_ENDING.get(ending) == "markdown":
        advice = "For a Markdown file for each input, name a folder: -o DIR/"
    elif BY_ENDING.get(ending) in ("archive", "other-archive"):
        advice = "Name a .jsonl file, or leave out -o and pipe the output to a program that packs it"
    else:
        advice = "Name a .jsonl file and convert that, or a folder (-o DIR/) for Markdown files"
    raise UsageError(f"can't write {path}: documents are written as JSON Lines, not as {ending}. {advice}")


class Interruptions:
    """Ctrl-C and SIGTERM raise KeyboardInterrupt, but only once, and never in the middle of a line."""

    def __init__(self) -> None:
        self.status = 0
        self.shielded = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    def _handle(self, number: int, _: object) -> None:
        if self.status:  # asked twice, so stop at once
            os._exit(128 + number)
        self.status = 128 + number
        if not self.shielded:
            raise KeyboardInterrupt

    def write(self, file: BinaryIO, record: dict[str, Any]) -> None:
        self._whole(file.write, json_line(record))

    def flush(self, file: BinaryIO) -> None:
        self._whole(file.flush)

    def _whole(self, action: Callable[..., object], *arguments: bytes) -> None:
        self.shielded = True
        action(*arguments)
        self.shielded = False
        if self.status:
            raise KeyboardInterrupt


def say(line: str) -> None:
    """To a person, on standard error."""
    try:
        click.echo(line, err=True)
    except BrokenPipeError:
        silence(sys.stderr)
