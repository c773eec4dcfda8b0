"""The count of the words that were left out, from a parser to the ledger."""

import json
import pickle
from email.message import EmailMessage

import pytest

import loadstone
from loadstone import Entry, Outcome, Part

TEXT = "The tide turns at noon.\n~ Home About\n# Is this still so, in winter?\n"
COUNTS = {"comments": 6, "page-chrome": 2}


def parse_notes(file):
    """A line that starts with a tilde is a menu, and one with a hash is a comment."""
    kept = ""
    for line in file.read().decode().splitlines(keepends=True):
        if kind := {"~": "page-chrome", "#": "comments"}.get(line[0]):
            file.omit(kind, line[1:], at=len(kept))
        else:
            kept += line
    if "broken" in kept:
        raise loadstone.Failed("corrupt", "It is broken.")
    yield Part(kept)


PARSERS = {".notes": parse_notes}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "tide.notes").write_text(TEXT)
    return folder


def ledger_of(*sources):
    run = loadstone.load(*sources, parsers=PARSERS)
    list(run)
    return run.ledger


def test_a_line_has_the_counts_the_most_first_and_no_field_without_any(folder, tmp_path):
    (folder / "whole.notes").write_text("All of it stays.")
    ledger_of(folder).write(tmp_path / "ledger.jsonl")
    tide, whole = map(json.loads, (tmp_path / "ledger.jsonl").read_text().splitlines())
    assert list(tide["omitted"].items()) == list(COUNTS.items())
    assert "omitted" not in whole


def test_an_attachment_has_its_own_counts(tmp_path):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "office@example.org", "Tides"
    mail.set_content("They are attached.")
    mail.add_attachment(TEXT, filename="tide.notes")
    (tmp_path / "a.eml").write_bytes(bytes(mail))
    assert [entry.omitted for entry in ledger_of(tmp_path / "a.eml")] == [{}, COUNTS]


def test_an_input_that_failed_has_none(folder):
    (folder / "tide.notes").write_text(f"{TEXT}broken")
    assert [(entry.outcome, entry.omitted) for entry in ledger_of(folder)] == [("failed", {})]


def test_the_counts_survive_pickling(folder):
    [entry] = pickle.loads(pickle.dumps(ledger_of(folder)))
    assert entry == Entry(str(folder / "tide.notes"), Outcome.LOADED, None, None, 1, [], None, None, COUNTS)


def test_an_unchanged_input_has_the_counts_that_it_loaded_with(folder, tmp_path):
    for outcome in ("loaded", "unchanged"):
        result = loadstone.sync(folder, store=tmp_path / "store", parsers=PARSERS)
        for ledger in (result.ledger, loadstone.Store(tmp_path / "store").ledger):
            assert [(entry.outcome, entry.omitted) for entry in ledger] == [(outcome, COUNTS)]
