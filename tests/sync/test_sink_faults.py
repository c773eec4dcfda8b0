"""A sink is right, or the sync fails: backups, shared indexes, and stores that don't keep what they get."""

import contextlib
import random
import shutil
import sqlite3
from unittest.mock import Mock

import pytest
from langchain_core.documents import Document as Theirs
from sync.stores import STORES, Counted, Readable, Searched, expected_of, found_in
from sync.syncing import Index, Nights, write

import loadstone
from loadstone import Input

MANY = {"many.note": "\n".join(f"Row {number}" for number in range(250))}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("loadstone._sinks.sink._PAUSES", (0, 0, 0))


@pytest.fixture
def no_luck(monkeypatch):
    """As in a large corpus, where the ids that take turns to be asked for miss the fault."""
    monkeypatch.setattr("loadstone._store.receipts._IDS_SAMPLED", 0)


def rows_in(nights, table):
    with contextlib.closing(sqlite3.connect(nights.store / "loadstone.sqlite")) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def backup_of(nights, index, tmp_path):
    """Fill an index from a copy of the store, so that the store's own cursor knows nothing of it."""
    copy = Nights(tmp_path / "copy", *nights.sources)
    shutil.copytree(nights.store, copy.store)
    copy(to={"backup": index})
    return index


HISTORIES = {
    "edits": [{"0.note": "Edited"}, {"new.note": "New"}, {}, {"1.note": "Edited too"}],
    "a deletion": [{"rows.note": "One\nTwo"}, {}, {}],
    "metadata": [{"rows.note": "Two\nOne\nThree"}, {}],
    "a deletion, then comings and goings": [
        {"rows.note": "One\nTwo"},
        {"rows.note": "One\nTwo\nFour"},
        {"rows.note": "One\nTwo"},
    ],
}


@pytest.mark.parametrize(
    ("kind", "history"),
    [
        *((kind, history) for kind in ("memory", "readable", "read_back") for history in HISTORIES),
        *((kind, "edits") for kind in (*STORES[1:], "searched", "counted")),
        *((kind, "a deletion") for kind in ("searched", "counted")),
    ],
)
def test_a_restored_index_catches_up(files, folder, tmp_path, new_index, no_luck, kind, history):
    write(folder, {"rows.note": "One\nTwo\nThree"})
    files(to=(index := new_index(kind)))
    backup = backup_of(files, new_index(kind), tmp_path)
    for edits in HISTORIES[history]:
        write(folder, edits)
        files(to=index)
    files(to=backup)
    assert found_in(backup) == expected_of(files)


def test_random_restores_end_with_the_corpus_under_its_own_ids(files, folder, no_luck):
    index, backups, chance = Readable(), [[]], random.Random(1)
    for _ in range(40):
        write(folder, {f"{chance.randrange(3)}.note": "\n".join(chance.sample("ABCD", chance.randint(2, 3)))})
        if chance.random() < 0.5:
            index.rows = list(chance.choice(backups))
        files(to=index, allow_mass_change=True)
        assert found_in(index) == expected_of(files)
        assert {row.id for row in index.rows} == set(files.corpus())
        backups.append(list(index.rows))


def test_a_quiet_night_reads_a_sample_that_comes_round_to_every_id(files, folder):
    write(folder, MANY)
    files(to=(index := Readable()))
    index.get_by_ids = asking = Mock(wraps=index.get_by_ids)
    files(to=index)
    assert sum(len(call.args[0]) for call in asking.call_args_list) <= 202
    assert len(index.embeddings.texts) == 254
    index.rows.remove(max(index.rows, key=lambda row: row.id))
    files(to=index)
    files(to=index)
    assert (found_in(index), len(index.embeddings.texts)) == (expected_of(files), 255)


def test_a_quiet_night_embeds_nothing_for_a_store_that_can_only_be_searched(files, folder):
    files(to=(index := Searched()))
    write(folder, {"0.note": "Edited"})
    files(to=index)
    index.embeddings.texts, index.embeddings.queries = [], []
    files(to=index)
    assert index.embeddings.texts == index.embeddings.queries == []


def test_a_quiet_night_sends_an_own_object_nothing(files, folder):
    files(to=(indexes := [Index(), Counted()]))
    write(folder, {"0.note": "Edited"})
    files(to=indexes)
    files(to=indexes)
    assert [index.calls for index in indexes] == [[("upsert", 4), ("upsert", 1), ("delete", 1)]] * 2
    assert files.changes == []


def test_old_deletions_are_forgotten(files, folder, monkeypatch):
    monkeypatch.setattr("loadstone._store.receipts._DELETIONS_KEPT", 5)
    index, sizes = Readable(), []
    for night in range(16):
        (folder / f"night{night - 1}.note").unlink(missing_ok=True)
        write(folder, {f"night{night}.note": f"Night {night}"})
        files(to=index, allow_mass_change=True)
        sizes.append((rows_in(files, "receipts"), rows_in(files, "cited")))
    assert sizes[-1] == sizes[-4] == (15, 15)


@pytest.mark.parametrize(
    ("kind", "store"),
    [*((kind, "restored") for kind in (*STORES, "readable")), ("memory", "new"), ("readable", "new")],
)
def test_an_index_that_is_ahead_of_its_store_loses_outdated_text(
    files, folder, tmp_path, new_index, kind, store
):
    files(to=(index := new_index(kind)))
    shutil.copytree(files.store, tmp_path / "backup")
    write(
        folder,
        {"0.note": "Refunds take thirty days", "brief.note": "Gone soon\nGone soon", "new.note": "New"},
    )
    files(to=index)
    write(folder, {"0.note": "Refunds take five days"})
    (folder / "brief.note").unlink()
    shutil.rmtree(files.store)
    if store == "restored":
        (tmp_path / "backup").rename(files.store)
    files(to=index)
    assert found_in(index) == expected_of(files)


def test_what_others_made_of_the_same_inputs_stays(files, folder, tmp_path, new_index):
    write(folder, {"0.note": "The desk opens\nat nine on weekdays"})
    whole = Nights(tmp_path / "whole", folder)
    index, as_one = (
        new_index("memory"),
        {".note": lambda file: [loadstone.Part(file.read().decode(), {"row": 1})]},
    )
    index.add_texts(["A summary"], [{"source": str(folder / "0.note")}], ids=["0" * 32])
    for _ in range(2):
        whole(to=index, parsers=as_one)
        files(to=index)
    assert set(index.store) == {"0" * 32, *whole.corpus(), *files.corpus()}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Syncs the folder `docs` of a project, whose ids are those of any other project's `docs`."""

    def night(name, index, files=None):
        write(tmp_path / name / "docs", files or {})
        monkeypatch.chdir(tmp_path / name)
        (nights := Nights(tmp_path / name, "docs"))(to=index)
        return nights

    return night


@pytest.mark.parametrize("kind", [*STORES, "readable"])
def test_two_projects_with_equal_ids_keep_their_own(project, new_index, kind):
    index, terms = new_index(kind), {"terms.note": "Pay soon\nOr else"}
    both = [project(name, index, terms) for name in ("north", "south")]
    assert set(both[0].corpus()) == set(both[1].corpus())
    for name, text in [
        ("north", "Or else\nPay now"),
        ("south", "Or else\nPay soon"),
        ("south", "Pay soon\nDo"),
    ]:
        assert found_in(index) == expected_of(*both)
        project(name, index, {"terms.note": text})
    project("north", index)
    assert found_in(index) == expected_of(*both)


def test_two_projects_that_load_one_input_end_with_their_own(tmp_path, new_index, caplog):
    class Desk:
        name = "desk"

        def __init__(self, team):
            self.team = team

        def inputs(self):
            return [Input("terms", metadata={"team": self.team}), Input(self.team)]

        def fetch(self, input):
            return f"About {input.key}"

    index, both = new_index("memory"), [Nights(tmp_path / team, Desk(team)) for team in ("north", "south")]
    for nights in both * 3:
        nights(to=index)
    assert found_in(index) == expected_of(*both)
    assert "1 document with another store's metadata" in caplog.text


def test_what_one_project_drops_comes_back_for_the_other_for_good(files, folder, tmp_path, new_index, caplog):
    index, other = new_index("memory"), Nights(tmp_path / "other", folder)
    files(to=index)
    other(to=index)
    for _ in range(3):
        files(to=index, exclude=["0.note"])
        other(to=index)
    assert "1 document missing" in caplog.text
    files(to=index, exclude=["0.note"])
    assert found_in(index) == expected_of(other)


@pytest.mark.parametrize("store", ["moved", "copied", "new"])
def test_a_project_in_a_new_place_takes_over_its_index(project, tmp_path, new_index, store):
    project("old", index := new_index("memory"), {"terms.note": "Pay soon\nOr else"})
    (shutil.copytree if store == "copied" else shutil.move)(tmp_path / "old", tmp_path / "new")
    if store == "new":
        shutil.rmtree(tmp_path / "new/store")
    nights = project("new", index)
    assert (found_in(index), set(index.store)) == (expected_of(nights), set(nights.corpus()))
    assert len(index.embeddings.texts) == 2


def test_an_index_that_a_release_without_receipts_left_short_is_mended(files, folder, new_index):
    write(folder, MANY)
    files(to=(index := new_index("lancedb")))
    with contextlib.closing(sqlite3.connect(files.store / "loadstone.sqlite")) as db:
        db.executescript("DELETE FROM receipts; DELETE FROM sinks")
    index.delete(list(files.corpus())[:200])
    write(folder, {"0.note": "Edited"})
    files(to=index)
    assert (found_in(index), len(index.embeddings.texts)) == (expected_of(files), 254 + 200)


@pytest.mark.parametrize("kind", [Readable, Searched, Counted])
def test_a_store_that_keeps_nothing_fails_every_night(files, folder, kind):
    write(folder, MANY)
    index = kind()
    index.add_documents = index.upsert = writing = Mock()
    for _ in range(2):
        with pytest.raises(loadstone.SinkError, match="keeps each write"):
            files(to=index)
    assert writing.call_count == (2 if kind is Readable else 6)


@pytest.mark.parametrize("kind", [Readable, Searched])
@pytest.mark.parametrize("is_small_at_first", [False, True])
def test_a_store_that_keeps_only_its_last_write_fails(files, folder, kind, is_small_at_first):
    index = kind()
    index.add_documents = lambda documents, **_: setattr(index, "rows", documents)
    if is_small_at_first:
        files(to=index)
    write(folder, {"new.note": "New"} if is_small_at_first else MANY)
    with pytest.raises(loadstone.SinkError, match="write"):
        files(to=index)


def test_a_deletion_that_does_nothing_fails_until_it_does(files, folder, monkeypatch):
    files(to=(index := Readable()))
    (folder / "0.note").unlink()
    for _ in range(2):
        with monkeypatch.context() as patch, pytest.raises(loadstone.SinkError, match="still holds"):
            patch.setattr(index, "delete", Mock())
            files(to=index)
    files(to=index)
    assert found_in(index) == expected_of(files)


def test_metadata_that_is_not_replaced_fails(files, folder, new_index):
    files(to=(index := new_index("read_back")))
    index.update_metadata = Mock()
    write(folder, {"0.note": "Above\nNote 0"})
    for _ in range(2):
        with pytest.raises(loadstone.SinkError, match=r"kept the old metadata of \w+ of .*0\.note"):
            files(to=index)


def test_text_that_is_cut_off_fails(files):
    index = Readable()
    index.add_documents = lambda documents, **_: index.rows.extend(Theirs("Note", id=d.id) for d in documents)
    with pytest.raises(loadstone.SinkError, match="cut off"):
        files(to=index)


def test_a_store_that_is_slow_to_show_changes_is_waited_for(files, folder, monkeypatch):
    class Slow(Readable):
        shown = ()

        def get_by_ids(self, ids):
            return [row for row in self.shown if row.id in ids]

    index = Slow()
    monkeypatch.setattr(
        "loadstone._sinks.sink.time", Mock(sleep=lambda _: setattr(index, "shown", [*index.rows]))
    )
    files(to=index)
    write(folder, {"0.note": "Above\nNote 0", "1.note": "Edited"})
    files(to=index)
    assert (found_in(index), index.shown) == (expected_of(files), index.rows)


def test_a_store_that_rewrites_ids_and_metadata_is_left_in_peace(files, folder, caplog):
    class Rewriting(Readable):
        def add_documents(self, documents, **_):
            for document in documents:
                document.metadata = {
                    "source": document.metadata["source"].upper(),
                    "row": f"#{document.metadata['row']}",
                }
            super().add_documents(documents)

        def get_by_ids(self, ids):
            rows = super().get_by_ids(ids)
            return [Theirs(row.page_content, id=f"doc:{row.id}", metadata=row.metadata) for row in rows]

    files(to=(index := Rewriting()))
    index.rows[-1].metadata["rating"] = 5
    write(folder, {"0.note": "Above\nNote 0", "1.note": "Edited"})
    for _ in range(2):
        files(to=index)
    assert {row.id for row in index.rows} == set(files.corpus())
    assert (index.embeddings.texts[4:], caplog.text) == (["Above", "Edited", "Note 0"], "")
