"""Puts the page together."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from typing import BinaryIO

from loadstone._report.markup import tag
from loadstone._store.history import PastRun
from loadstone._store.ledger import Ledger


def write_report(
    file: BinaryIO, db: sqlite3.Connection, table: str, run: PastRun, earlier: Sequence[PastRun] = ()
) -> None:
    """Write the page for the run whose ledger is `table`. `earlier` has the runs before it, latest first."""
    rows = (
        tag("tr", (tag("td", cell) for cell in (entry.input, entry.outcome, entry.reason, entry.detail)))
        for entry in Ledger(db, table)
    )
    page = tag("h1", f"Run of {run.finished}") + tag("table", rows)
    file.write(f'<!doctype html><meta charset="utf-8">{page}'.encode(errors="replace"))
