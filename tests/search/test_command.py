"""`loadstone search`."""

import json

import click
import pytest
from search.searching import damaged, store_of
from sync.syncing import command

from loadstone._cli import searching

TEXTS = {
    "fees": "# Fees\n\n" + "Nothing of note. " * 40 + "A [refund](https://example.org/r) takes **ten** days.",
    "odd\x1b[2J": "# Bell\x07\n\nA walrus \x1b]0;title\x07 \u202e rests.",
    "refund-form.pdf": damaged(),
    "old": "Narwhals dive.",
    "maths": "A *kibibyte* is `2**10`, **not `1e3`**, or a**2 \\* b**2.\n\n```py\n# why\nf(*a, **b)\n```",
    "units.py": b"# A mebibyte\nsize = `2` ** 20  # *not* r'\\.'",
}


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    store_of(folder := tmp_path_factory.mktemp("command"), TEXTS)
    store = store_of(folder, TEXTS | {"old": damaged()})
    return lambda *arguments: command("search", *arguments, "--store", store.path)


def test_a_hit_shows_the_matching_words_and_then_what_is_lacking(search):
    done = search("how long do refunds take?")
    assert done.stdout.startswith("1. Fees\n   fees\n   …")
    assert "A refund takes ten days." in " ".join(done.stdout.split())
    assert done.stdout.endswith("did not load:\n  refund-form.pdf\n    corrupt: Save it again.\n")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_hit_loses_its_markup_and_its_code_loses_nothing(search):
    assert "A kibibyte is 2**10, not 1e3, or a**2 * b**2. # why f(*a, **b)\n" in search("kibibyte").stdout
    assert "# A mebibyte size = `2` ** 20 # *not* r'\\.'\n" in search("mebibyte").stdout


def test_in_a_terminal_the_matching_words_are_stressed(search, monkeypatch):
    monkeypatch.setattr(searching, "has_colour", lambda descriptor: True)
    shown = search("taking refunds").stdout
    stressed = [
        word for word in ("refund", "takes", "ten") if click.style(word, fg="red", bold=True) in shown
    ]
    assert stressed == ["refund", "takes"]


def test_json_has_only_hits_on_standard_output(search):
    done = search("refund", "narwhals", "--json")
    hits = {hit["citation"]: hit for hit in map(json.loads, done.stdout.splitlines())}
    assert list(hits["fees"]) == ["id", "text", "metadata", "score", "citation"]
    assert "stale_since" in hits["old"]
    assert "refund-form.pdf" in done.stderr


def test_a_stale_hit_is_marked(search):
    assert "stale since 20" in search("narwhals").stdout


def test_stored_text_gives_no_control_codes(search):
    shown = search("walrus").stdout
    assert "walrus \\x1b]0;title\\x07 \\u202e" in shown
    assert shown.replace("\n", "").isprintable()


def test_a_query_may_look_like_an_option_but_a_mistyped_filter_is_no_query(search):
    assert "Narwhals dive." in search("--narwhals", "-k", "1").stdout
    assert search("->>").stdout == "No passage matches.\n"
    with pytest.raises(click.NoSuchOption):
        search("--wher", "tenant=acme", "narwhals")


def test_no_hit_is_no_error(search):
    done = search("unicorns")
    assert (done.returncode, done.stdout) == (0, "No passage matches.\n")
