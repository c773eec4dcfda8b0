"""An input that is listed as it was gets its line at once, and that must change nothing else."""

import itertools
import os
import sqlite3
from contextlib import closing
from unittest import mock

import pytest
from sync.syncing import Nights, read_note, write

import loadstone
from loadstone._store.frontier import Frontier
from loadstone._store.sync_cache import StoredSyncCache

TIMES = itertools.count(10**9)


def read_draft(file):
    file.warn("It is a draft.")
    return read_note(file)


def read_memo(file):
    file.omit("comments", "two words")
    return read_note(file)


PARSERS = {".note": read_note, ".draft": read_draft, ".memo": read_memo}


def write_settled(folder, files):
    """A file that is seconds old has no version yet."""
    write(folder, files)
    for name in files:
        os.utime(folder / name, (next(TIMES),) * 2)


@pytest.fixture
def folder(tmp_path):
    files = {f"{number}.note": f"Note {number}" for number in range(8)}
    write_settled(tmp_path / "docs", files | {"a.draft": "Rough", "b.memo": "Short", "copy.note": "Note 1"})
    return tmp_path / "docs"


def stored(nights):
    with closing(sqlite3.connect(nights.store / "loadstone.sqlite")) as db:
        known = (
            "SELECT input, root, data, recipe, documents, words, doubt, stale_reason FROM known ORDER BY 1"
        )
        ledger = "SELECT input, outcome, reason, documents, warnings, preview, change, omitted FROM ledger"
        return db.execute(known).fetchall(), db.execute(f"{ledger} ORDER BY position").fetchall()


def test_only_what_has_changed_or_has_warnings_is_looked_up(files, folder):
    files(parsers=PARSERS)
    write_settled(folder, {"3.note": "Edited"})
    with mock.patch.object(
        StoredSyncCache, "recall", autospec=True, side_effect=StoredSyncCache.recall
    ) as recall:
        assert files(parsers=PARSERS).ledger.counts() == {"loaded": 1, "unchanged": 10}
    assert {os.path.basename(call.args[1]) for call in recall.call_args_list} == {"3.note", "a.draft"}
    assert files.result.ledger.get(folder / "b.memo").omitted == {"comments": 2}
    assert files.result.ledger.get(folder / "a.draft").warnings == ["It is a draft."]


def test_nights_end_as_if_each_input_had_taken_its_turn(tmp_path, folder):
    quick, slow = Nights(tmp_path / "quick", folder), Nights(tmp_path / "slow", folder)
    nights = [
        ({}, {}),
        ({"2.note": "Edited", "new.note": "New"}, {}),
        ({"4.note": "damaged"}, {}),
        ({"4.note": "Note 4"}, {"metadata": {"team": "a"}}),
        ({}, {"cite_as": "https://example.org/"}),
        ({}, {"chunk_size": 4}),
        ({}, {"skip_copies": True}),
        ({}, {"max_pages": 9}),
        ({}, {"exclude": ["1.note"]}),
        ({}, {"refresh": True}),
    ]
    quick.store.mkdir(parents=True), slow.store.mkdir(parents=True)
    for edits, options in nights:
        write_settled(folder, edits)
        for _ in range(2):
            quick(parsers=PARSERS, **options)
            with mock.patch.object(Frontier, "add_unchanged", return_value=False):
                slow(parsers=PARSERS, **options)
            assert (quick.changes, stored(quick)) == (slow.changes, stored(slow)), (edits, options)


def test_a_version_that_comes_back_has_its_own_text(tmp_path):
    class Wiki:
        name, version, team = "wiki", 1, "a"

        def inputs(self):
            yield loadstone.Input("page", self.version, {"team": self.team})

        def fetch(self, input):
            return f"Version {input.version}"

    nights = Nights(tmp_path, wiki := Wiki())
    for wiki.version, wiki.team in [(1, "a"), (2, "a"), (1, "a"), (1, "b"), (1, "b")]:
        nights()
        (document,) = nights.corpus().values()
        assert (document.text, document.metadata["team"]) == (f"Version {wiki.version}", wiki.team)
