"""Runs loadstone, and gives its result in the terms that tests ask about."""

import json
import subprocess
import sys
from dataclasses import dataclass

import loadstone

COMMAND = [sys.executable, "-m", "loadstone"]


@dataclass
class Result:
    documents: list
    ledger: list
    prefix: str

    @property
    def text(self):
        return "\n".join(document.text for document in self.documents)

    @property
    def sources(self):
        return list(dict.fromkeys(d.metadata["source"].removeprefix(self.prefix) for d in self.documents))

    @property
    def fates(self):
        """Each input's "outcome" or "outcome: reason"."""
        return {
            entry.input.removeprefix(self.prefix): ": ".join(filter(None, [entry.outcome, entry.reason]))
            for entry in self.ledger
        }

    def entry(self, path):
        return next(entry for entry in self.ledger if entry.input.removeprefix(self.prefix) == path)


def run(*sources, prefix="", **options):
    with loadstone.load(*sources, **options) as loading:
        return Result(list(loading), list(loading.ledger), prefix)


def crawl(site, path="/", **options):
    return run(site.url(path), prefix=site.origin, **options)


def load_folder(folder, **options):
    return run(folder, prefix=f"{folder}/", **options)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=100, **options
    )


def records(text):
    return [json.loads(line) for line in text.splitlines()]
