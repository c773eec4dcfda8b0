"""Readings on disk: those that wait for their turn, and those that a sync keeps for the next run."""

from __future__ import annotations

import dataclasses
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from loadstone._errors import Problem
from loadstone._reading import Packed, Page, Reading, pack


def schema(table: str) -> str:
    """Batch 0 holds all but the parts, which follow. An attachment's parts have their own `path`."""
    return f"""
    CREATE TABLE {table} (
        input TEXT NOT NULL, path TEXT NOT NULL, batch INTEGER NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (input, path, batch)
    );"""


@dataclass
class Shelf:
    db: sqlite3.Connection
    table: str

    def put(self, key: str, reading: Reading) -> None:
        self.drop(key)
        self._put_parts(key, "", reading)
        self.update(key, reading)

    def update(self, key: str, reading: Reading) -> None:
        """Store all but the parts."""
        data = json.dumps(_describe(reading))
        self.db.execute(f"INSERT OR REPLACE INTO {self.table} VALUES (?, '', 0, ?)", (key, data))

    def get(self, key: str) -> Reading | None:
        query = f"SELECT data FROM {self.table} WHERE input = ? AND path = '' AND batch = 0"
        row = self.db.execute(query, (key,)).fetchone()
        return self._rebuild(key, "", json.loads(row[0])) if row else None

    def drop(self, key: str) -> None:
        self.db.execute(f"DELETE FROM {self.table} WHERE input = ?", (key,))

    def _put_parts(self, key: str, path: str, reading: Reading) -> None:
        for number, batch in enumerate(pack(reading.parts), 1):
            self.db.execute(f"INSERT INTO {self.table} VALUES (?, ?, ?, ?)", (key, path, number, batch))
        for index, attachment in enumerate(reading.attachments.values()):
            self._put_parts(key, f"{path}/{index}", attachment)

    def _rebuild(self, key: str, path: str, fields: dict[str, Any]) -> Reading:
        attached = enumerate(fields["attachments"].items())
        fields |= {
            "parts": Packed(_Batches(self, key, path)) if fields["parts"] else (),
            "problem": fields["problem"] and Problem.of(*fields["problem"]),
            "page": fields["page"] and Page(**fields["page"]),
            "attachments": {
                name: self._rebuild(key, f"{path}/{index}", inner) for index, (name, inner) in attached
            },
        }
        return Reading(**fields)


@dataclass
class _Batches:
    shelf: Shelf
    key: str
    path: str

    def __iter__(self) -> Iterator[bytes]:
        # A query each, as the table is written to while these are read.
        query = f"SELECT data FROM {self.shelf.table} WHERE input = ? AND path = ? AND batch = ?"
        number = 1
        while row := self.shelf.db.execute(query, (self.key, self.path, number)).fetchone():
            yield row[0]
            number += 1


def _fields(value: Reading | Page) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _describe(reading: Reading) -> dict[str, Any]:
    problem = reading.problem
    return _fields(reading) | {
        "parts": bool(reading.parts),
        "problem": problem and (problem.outcome, problem.reason, problem.detail),
        "page": reading.page and _fields(reading.page),
        "attachments": {name: _describe(attachment) for name, attachment in reading.attachments.items()},
    }
