"""The count of the words that were left out, from a parser to the ledger."""

import json
import pickle
from email.message import EmailMessage

import pytest
from omitting import COUNTS, NOTES, PARSERS, install
from runs import command
from sites import html, prose

import loadstone
from loadstone import Entry, Outcome
from loadstone._omissions import WORD, count_words, describe


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "tide.notes").write_text(NOTES)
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
    mail.add_attachment(NOTES, filename="tide.notes")
    (tmp_path / "a.eml").write_bytes(bytes(mail))
    assert [entry.omitted for entry in ledger_of(tmp_path / "a.eml")] == [{}, COUNTS]


def test_an_input_that_failed_has_none(folder):
    (folder / "tide.notes").write_text(f"{NOTES}broken")
    assert [(entry.outcome, entry.omitted) for entry in ledger_of(folder)] == [("failed", {})]


def test_the_counts_survive_pickling(folder):
    [entry] = pickle.loads(pickle.dumps(ledger_of(folder)))
    assert entry == Entry(str(folder / "tide.notes"), Outcome.LOADED, None, None, 1, [], None, None, COUNTS)


def test_an_unchanged_input_has_the_counts_that_it_loaded_with(folder, tmp_path):
    for outcome in ("loaded", "unchanged"):
        result = loadstone.sync(folder, store=tmp_path / "store", parsers=PARSERS)
        for ledger in (result.ledger, loadstone.Store(tmp_path / "store").ledger):
            assert [(entry.outcome, entry.omitted) for entry in ledger] == [(outcome, COUNTS)]


def test_a_page_keeps_its_counts_while_it_is_unchanged_and_its_duplicate_has_none(site, tmp_path):
    for path in ("/", "/copy"):
        site.serve_with_etag(path, html(prose("home"), links=["/copy"], footer="All rights reserved"))
    for outcome in ("loaded", "unchanged"):
        ledger = loadstone.sync(site.url(), store=tmp_path).ledger
        assert [(each.outcome, each.omitted) for each in ledger] == [
            (outcome, {"page-chrome": 4}),
            ("duplicate", {}),
        ]


def test_why_tells_of_the_stored_version_even_when_that_is_stale(folder, tmp_path):
    loadstone.sync(folder, store=tmp_path / "store", parsers=PARSERS)
    (folder / "tide.notes").write_text("broken")
    [entry] = loadstone.sync(folder, store=tmp_path / "store", parsers=PARSERS).ledger
    assert entry.stale_since and not entry.omitted
    why = loadstone.Store(tmp_path / "store").why(entry.input)
    assert "left out:     8 words (comments 6, page-chrome 2)\n" in why


def test_the_summary_has_one_line_and_the_store_none_of_the_text(folder, tmp_path):
    done = command("sync", folder, "--store", tmp_path / "store", "--strict", env=install(tmp_path / "site"))
    assert done.returncode == 0
    assert done.stderr.endswith(
        "\nLeft out 8 words, chiefly comments. To see them: loadstone inspect INPUT\n"
    )
    stored = b"".join(path.read_bytes() for path in (tmp_path / "store").iterdir())
    assert b"noon" in stored and b"winter" not in stored


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" - ", 0),
        ("os.path_of(2)", 3),
        ("It’s Größe — so\xa0big", 5),
        ("東京 is a都市。", 6),
        ("a\ud800b", 2),
    ],
)
def test_what_a_word_is(text, words):
    assert count_words(text) == len(WORD.findall(text)) == words


def test_pictures_are_no_words():
    assert describe({"hidden": 14, "pictures": 3}) == "14 words (hidden 14) and 3 pictures"
    assert describe({"pictures": 1}) == "1 picture"
