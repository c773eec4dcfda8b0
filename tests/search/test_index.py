"""The index is in step with the corpus."""

import contextlib
import pickle
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from search.searching import Texts, failed, sources, store_of
from sites import html, prose
from sync import released
from sync.syncing import OPTIONS, Nights, notes, write

import loadstone
from loadstone._store import database, passages, views


def contents(db):
    """Each word of the index with where it stands, whatever the passages' numbers."""
    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.found USING fts5vocab(main, passage_words, instance)")
    query = """SELECT term, col, offset, document, start, places, (SELECT passages FROM search_index)
        FROM found LEFT JOIN passages ON number = doc ORDER BY 1, 2, 3, 4, 5"""
    return db.execute(query).fetchall()


def assert_as_if_built_anew(folder):
    with contextlib.closing(database.private_copy(views.open_to_read(folder))) as db:
        kept = contents(db)
        passages.rebuild(db)
        assert kept == contents(db) != []


def test_after_any_changes_it_is_as_if_built_anew(tmp_path):
    pick, texts = random.Random(3), {"kept": "Always here."}
    blocks = [
        *(prose(number, 4) for number in range(4)),
        "# Título",
        "## getUser 退款",
        "```\n" + "x = 1\n" * 300,
    ]
    for night in range(6):
        for key in pick.sample("abcdef", 3):
            texts[key] = "\n\n".join(pick.choices(blocks, k=pick.randint(1, 6)))
        texts.pop(pick.choice("abcdef"), None)
        store = store_of(
            tmp_path, texts, chunk_size=[None, 2500][night // 3], metadata={"title": f"T{night // 2}"}
        )
        assert_as_if_built_anew(store.path)


def test_it_is_in_step_after_every_kind_of_night(tmp_path):
    pick, folder, options = random.Random(1), notes(tmp_path / "docs", 14), dict(OPTIONS)
    night, file = Nights(tmp_path), tmp_path / "store/loadstone.sqlite"
    night(folder)
    kinds = ["rename", "move", "relabel", "hold", "prune", "fail_fast", "dry_run", "vacuum"]
    for number, kind in enumerate(pick.sample(kinds, len(kinds))):
        first, second, *rest = pick.sample(files := sorted(folder.iterdir()), len(files))
        first.write_text(f"Edited {number}\n{prose(number, 12)}")
        if kind in ("rename", "prune"):
            second.rename(folder / f"{kind}.note")
        if kind in ("relabel", "fail_fast"):
            second.write_text("damaged")
            options["metadata"] = {"title": kind}
        if kind == "vacuum":
            with contextlib.closing(sqlite3.connect(file)) as db:
                db.execute("VACUUM")
        folder = folder.rename(tmp_path / "moved") if kind == "move" else folder
        flags = {kind: True} if kind in ("prune", "fail_fast", "dry_run") else {}
        exclude = [each.name for each in rest] if kind == "hold" else []
        assert bool(night(folder, exclude=exclude, **options, **flags).held) == (kind == "hold")
        assert_as_if_built_anew(night.store)


def test_a_store_that_is_held_sees_each_sync_and_none_half_done(tmp_path):
    store, meanwhile = store_of(tmp_path, {"a": "Walruses rest."}), []

    class Watched(Texts):
        def fetch(self, input):
            meanwhile.append((sources(store.search("walruses")), store.search("narwhals")))
            return super().fetch(input)

    store_of(tmp_path, Watched({"b": "Narwhals dive.", "c": "Seals bark."}))
    assert meanwhile == [(["a"], [])] * 2
    assert (store.search("walruses"), sources(store.search("narwhals"))) == ([], ["b"])
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: sources(store.search("seals")), range(12))) == [["c"]] * 12
    assert sources(pickle.loads(pickle.dumps(store)).search("seals")) == ["c"]


def test_a_folder_that_moves_is_found_by_its_new_name(tmp_path):
    folder = write(tmp_path / "drafts", {f"{number}.note": f"Note {number}" for number in range(3)})
    store = store_of(tmp_path, folder, **OPTIONS)
    assert store.search(tmp_path.name.split("_")[2]) == []  # a folder above the source
    store_of(tmp_path, folder.rename(tmp_path / "published"), **OPTIONS)
    assert (len(store.search("drafts")), len(store.search("published"))) == (0, 3)


def test_a_store_gives_the_hits_of_a_fresh_one_whatever_came_before(tmp_path):
    rows = [f"Walrus {'far ' * number}out." for number in range(5)]
    folder = write(tmp_path / "docs", {"sub/a.note": "\n".join(rows), "sub/b.note": "Walrus"})
    store_of(tmp_path, folder, **OPTIONS)
    write(folder, {"sub/a.note": "\n".join(rows).replace("far out", "far in", 1)})
    kept, fresh = (store_of(place, folder / "sub", **OPTIONS) for place in (tmp_path, tmp_path / "fresh"))
    assert kept.search("walrus docs", k=9) == fresh.search("walrus docs", k=9) != []


def test_no_word_of_a_removed_text_stays_in_the_file(tmp_path):
    store_of(tmp_path, {"a": "The password is xq7zebrakeeper", "b": "Walruses rest."})
    store = store_of(tmp_path, {"a": "The password is in the vault.", "b": "Walruses rest."})
    assert not any(b"7zebra" in file.read_bytes() for file in store.path.glob("loadstone.*"))


def test_an_anchor_that_alone_changes_is_followed(tmp_path, site):
    for anchor in ("old", "new"):
        site.serve(
            "/", html(f"<h1>Top</h1>{prose('top', 12)}<h2 id={anchor}>Pets</h2><p>Ferrets are welcome.</p>")
        )
        assert store_of(tmp_path, site.url()).search("ferrets")[0].citation == site.url(f"/#{anchor}")


def test_a_quiet_night_and_a_dry_run_index_nothing(tmp_path, monkeypatch):
    store = store_of(tmp_path, {"a": "Walruses rest."})
    monkeypatch.delattr(passages, "PassageCutter")
    store_of(tmp_path, {"a": "Walruses rest."})
    store_of(tmp_path, {"b": "Narwhals dive."}, dry_run=True)
    assert (sources(store.search("walruses")), store.search("narwhals")) == (["a"], [])


def test_another_version_is_built_anew(tmp_path, monkeypatch):
    store = store_of(tmp_path, {"a": "Walruses rest."})
    monkeypatch.setattr(passages, "VERSION", passages.VERSION + 1)
    assert sources(store.search("walruses")) == ["a"]
    store_of(tmp_path, {"a": "Walruses rest."})
    with views.reading(store.path) as db:
        assert passages.is_current(db)


def test_a_store_whose_first_sync_has_not_finished_says_so(tmp_path):
    with database.locked(tmp_path, dry_run=False):
        hits = loadstone.Store(tmp_path).search("anything")
    assert (hits, hits.warnings) == ([], ["No sync has finished in this store yet."])


def test_a_store_of_the_first_format_is_searched_and_left_as_it_is(tmp_path, site, monkeypatch):
    monkeypatch.chdir(tmp_path)
    released.set_up(site)
    released.restore(1)
    file, store = Path("store/loadstone.sqlite"), loadstone.Store("store")
    before = file.read_bytes()
    assert store.search("kitchen")[0].citation == f"{tmp_path}/notes/rows.csv#row=1"
    with monkeypatch.context() as patched:
        patched.delattr(passages, "rebuild")
        assert [len(store.search("floor", where={"row": row})) for row in (1, 3)] == [1, 0]
        assert failed(store.search("gone")) == [f"{released.ORIGIN}/gone"]
    assert file.read_bytes() == before
    write(Path("notes"), {"b.md": "Narwhals dive."})
    released.sync(site)
    assert sources(store.search("narwhals")) == [f"{tmp_path}/notes/b.md"]


def test_a_store_that_is_gone_is_an_error(tmp_path):
    store = store_of(tmp_path, {"a": "Walruses rest."})
    assert store.search("walruses")
    (store.path / "loadstone.sqlite").unlink()
    with pytest.raises(loadstone.StoreError, match="no store"):
        store.search("walruses")
