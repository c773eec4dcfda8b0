"""An index may hold the documents of other stores, of an earlier store, and of its user. They stay."""

import shutil
from dataclasses import replace

import pytest
from sync.stores import STORES, expected_of, found_in, pgvector
from sync.syncing import Nights, write

import loadstone
from loadstone import Input, Part
from loadstone._sinks.delivery import sinks_from


@pytest.mark.parametrize(
    ("kind", "store"), [*((kind, "restored") for kind in (*STORES, "readable")), ("memory", "new")]
)
def test_an_index_that_is_ahead_of_its_store_gets_the_corpus(
    files, folder, tmp_path, new_index, caplog, kind, store
):
    files(to=(index := new_index(kind)))
    shutil.copytree(files.store, tmp_path / "backup")
    write(
        folder, {"0.note": "Refunds take thirty days", "1.note": "Above\nNote 1", "brief.note": "Gone soon"}
    )
    files(to=index)
    strays = [each for each in expected_of(files) if each[0] in ("Refunds take thirty days", "Gone soon")]
    write(folder, {"0.note": "Refunds take five days", "1.note": "Note 1\nAbove"})
    (folder / "brief.note").unlink()
    shutil.rmtree(files.store)
    if store == "restored":
        (tmp_path / "backup").rename(files.store)
    for _ in range(2):
        files(to=index)
        assert found_in(index) == sorted(expected_of(files) + strays)
    assert caplog.text.count("2 documents of this store's sources that it did not send") == (
        kind != "readable"
    )


@pytest.mark.parametrize(
    "options",
    [
        {"parsers": {".note": lambda file: [Part(file.read().decode().upper())]}},
        {"include": ["other.note"], "parsers": {".note": lambda file: [Part("Another part of it")]}},
    ],
)
def test_what_another_store_made_of_the_same_inputs_stays(files, folder, tmp_path, new_index, options):
    index, other = new_index("memory"), Nights(tmp_path / "other", folder)
    write(folder, {"other.note": "Other"})
    other(to=index, **options)
    files(to=index)
    other(to=index, **options)
    (folder / "other.note").unlink()
    files(to=index)
    assert found_in(index) == expected_of(files, other)
    assert len(index.embeddings.texts) == len(other.corpus()) + 5


def test_a_new_store_deletes_nothing_in_an_outage(files, folder, tmp_path, new_index):
    files(to=(index := new_index("memory")))
    for name in "012":
        (folder / f"{name}.note").unlink()
    Nights(tmp_path / "new", folder)(to=index)
    assert found_in(index) == expected_of(files)


def test_a_key_that_the_user_adds_is_no_change(files, folder, new_index, caplog):
    write(folder, {"titled.md": "# Title\n\nSome words."})
    files(to=(index := new_index("memory")))
    for row in index.store.values():
        row["metadata"] = {"title": "Mine"} | row["metadata"]
    files(to=index)
    assert sorted(row["metadata"]["title"] for row in index.store.values()) == [*["Mine"] * 4, "Title"]
    assert not caplog.text


@pytest.mark.parametrize("kind", [*STORES, "readable", "read_back"])
def test_an_update_keeps_the_users_keys_and_drops_its_own_old_ones(files, new_index, kind):
    def parsers(**metadata):
        return {".note": lambda file: [Part(file.read().decode(), metadata)]}

    files(to=(index := new_index(kind)), parsers=parsers(draft=True), refresh=True)
    (sink,) = sinks_from(index).values()
    sink.update([replace(each, metadata=each.metadata | {"acl": "hr"}) for each in files.corpus().values()])
    files(to=index, parsers=parsers(year=2020), refresh=True)
    assert [[key for key, _ in pairs] for _, pairs in found_in(index)] == [
        ["acl", "source", "type", "year"]
    ] * 4


def test_lancedb_does_not_change_the_type_of_the_users_values(files, new_index):
    (index := new_index("lancedb")).add_texts(["Mine"], [{"row": 0.5, "title": 7}])
    with pytest.raises(loadstone.SinkError, match="'title' needs the type string"):
        files(to=index, parsers={".note": lambda file: [Part(file.read().decode(), {"title": "Notes"})]})
    files(to=index, refresh=True)
    assert found_in(index) == [("Mine", [("row", 0.5), ("title", 7)]), *expected_of(files)]


def test_a_new_store_finds_the_aliases_of_a_collection_whose_neighbour_was_dropped(
    files, folder, tmp_path, postgres
):
    url = postgres()
    files(to=[staging := pgvector(url, "staging"), production := pgvector(url, "production")])
    staging.delete_collection()
    (new := Nights(tmp_path / "new", folder))(to=production)
    (folder / "0.note").unlink()
    new(to=production)
    assert (found_in(production), len(production.embeddings.texts)) == (expected_of(new), 0)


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


def test_two_projects_that_load_one_input_share_it_with_a_warning(tmp_path, new_index, caplog):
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
        assert all(each in found_in(index) for each in expected_of(nights))
    assert len(index.store) == len(index.embeddings.texts) == 3
    assert "with other metadata, now replaced" in caplog.text


def test_a_project_whose_folder_is_away_keeps_its_documents(project, tmp_path, new_index, caplog):
    index, terms = new_index("memory"), {"terms.note": "Pay soon"}
    north = project("north", index, terms)
    (tmp_path / "north/docs").rename(tmp_path / "away")
    south = project("south", index, terms)
    assert found_in(index) == expected_of(north, south)
    assert caplog.text.count("If the project has moved") == 1


@pytest.mark.parametrize("store", ["moved", "copied"])
def test_a_project_in_a_new_place_takes_over_its_index(project, tmp_path, new_index, store):
    project("old", index := new_index("memory"), {"terms.note": "Pay soon\nOr else"})
    (shutil.copytree if store == "copied" else shutil.move)(tmp_path / "old", tmp_path / "new")
    nights = project("new", index)
    assert (found_in(index), set(index.store)) == (expected_of(nights), set(nights.corpus()))
    assert len(index.embeddings.texts) == 2
