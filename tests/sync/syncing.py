"""What the tests of sync share."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from unittest import mock

from click.testing import CliRunner
from sites import html, prose

import loadstone
from loadstone import Part
from loadstone._cli import commands

COMMAND = [sys.executable, "-m", "loadstone"]


def read_note(file):
    """A caller's parser needs no worker process, which makes a night of these files quick."""
    if (text := file.read().decode()).startswith("damaged"):
        raise loadstone.Failed("corrupt", "Save it again.")
    return [Part(line, {"row": row}) for row, line in enumerate(text.splitlines(), 1)]


OPTIONS = {"retries": 0, "render": "never", "parsers": {".note": read_note}}


class Index:
    """The plainest sink."""

    def __init__(self):
        self.documents, self.calls = {}, []

    def upsert(self, documents):
        self.calls.append(("upsert", len(documents)))
        self.documents.update((document.id, document) for document in documents)

    def delete(self, ids):
        self.calls.append(("delete", len(ids)))
        for id in ids:
            self.documents.pop(id, None)


class Nights:
    """Syncs one store again and again, and has each night's changes at hand."""

    def __init__(self, folder, *sources):
        self.store, self.file, self.sources = folder / "store", folder / "changes.jsonl", sources

    def __call__(self, *sources, hours_later=24, **options):
        self.wait(hours_later)
        self.file.unlink(missing_ok=True)
        options = {**OPTIONS, "store": self.store, "changes": self.file, **options}
        self.result = loadstone.sync(*(sources or self.sources), **options)
        self.changes = read_lines(self.file) if self.file.exists() else []
        return self.result

    def wait(self, hours):
        """Make the store's doubts that much older."""
        if (file := self.store / "loadstone.sqlite").is_file():
            with (
                suppress(sqlite3.DatabaseError),
                closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True)) as db,
                db,
            ):
                db.execute(
                    "UPDATE known SET doubted_at = doubted_at - ? WHERE doubt IS NOT NULL", (hours * 3600,)
                )

    def text(self):
        return "\n".join(document.text for document in loadstone.export(self.store))

    def corpus(self):
        return by_id(loadstone.export(self.store))

    def inputs(self):
        return {document.metadata["source"] for document in loadstone.export(self.store)}

    def fresh(self, **options):
        return by_id(loadstone.load(*self.sources, **{**OPTIONS, **options}))

    def verdict(self, key):
        entry = self.result.ledger.get(key)
        return entry.outcome, entry.reason


def by_id(documents):
    return {document.id: document for document in documents}


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def notes(folder, count):
    return write(folder, {f"{number}.note": f"Note {number}" for number in range(count)})


def fill(site, count):
    """A start page that links to `count` others."""
    paths = [f"/p{number}" for number in range(count)]
    site.serve_with_etag("/", html(prose("/"), links=paths))
    for path in paths:
        site.serve_with_etag(path, html(prose(path)))
    return paths


def command(*arguments):
    """Run the command in this process, whose signals it leaves alone."""
    with mock.patch("loadstone._cli.output.signal"):
        done = CliRunner().invoke(
            commands.loadstone, list(map(str, arguments)), standalone_mode=False, catch_exceptions=False
        )
    return subprocess.CompletedProcess(arguments, done.return_value, done.stdout, done.stderr)
