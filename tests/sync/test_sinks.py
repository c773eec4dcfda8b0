"""Delivery into real stores."""

import dataclasses
import sqlite3
from unittest.mock import Mock

import pytest
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack.document_stores.types import DuplicatePolicy
from haystack.errors import FilterError
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore
from sync.syncing import OPTIONS, Index, Nights, notes, write

import loadstone
from loadstone import Part


class Counting(Embeddings):
    def __init__(self):
        self.texts = []

    def embed_documents(self, texts):
        self.texts += texts
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        return [1.0, float(len(text))]


def in_memory(embeddings):
    return InMemoryVectorStore(embeddings)


def qdrant(embeddings):
    from langchain_qdrant import QdrantVectorStore
    from qdrant_client import QdrantClient, models

    client = QdrantClient(":memory:")
    client.create_collection("docs", models.VectorParams(size=2, distance=models.Distance.COSINE))
    return QdrantVectorStore(client, "docs", embeddings, validate_collection_config=False)


STORES = [in_memory, qdrant]


def found_in(store):
    """All that a search can find, less the keys that a store adds of its own."""
    return sorted(
        (document.page_content, sorted(item for item in document.metadata.items() if item[0][0] != "_"))
        for document in store.similarity_search("anything", k=1000)
    )


def expected_of(nights):
    return sorted((document.text, sorted(document.metadata.items())) for document in nights.corpus().values())


@pytest.mark.parametrize("make", STORES)
def test_a_vector_store_embeds_each_text_once(files, folder, make):
    store = make(embeddings := Counting())

    def night(**options):
        embeddings.texts.clear()
        files(to=store, **options)
        assert found_in(store) == expected_of(files)
        return embeddings.texts

    write(folder, {"rows.note": "One\nTwo"})
    assert len(night()) == 6
    assert night() == []
    write(folder, {"rows.note": "Zero\nOne\nTwo", "0.note": "Edited"})
    (folder / "1.note").unlink()
    assert night() == ["Edited", "Zero"]
    without_rows = {".note": lambda file: map(Part, file.read().decode().splitlines())}
    assert night(parsers=without_rows) == []


@pytest.mark.parametrize("make", STORES)
def test_a_new_vector_store_gets_everything(files, folder, make):
    files(to=make(Counting()))
    (folder / "1.note").unlink()
    files(to=(new := make(Counting())))
    assert found_in(new) == expected_of(files)


@pytest.mark.parametrize("make", STORES)
def test_a_batch_that_arrived_unconfirmed_is_not_embedded_again(files, make, monkeypatch):
    store = make(embeddings := Counting())
    add = store.add_documents

    def add_and_time_out(*arguments, **options):
        add(*arguments, **options)
        raise TimeoutError

    with monkeypatch.context() as patch, pytest.raises(loadstone.SinkError):
        patch.setattr(store, "add_documents", add_and_time_out)
        files(to=store)
    files(to=store)
    assert (found_in(store), len(embeddings.texts)) == (expected_of(files), 4)


def test_an_old_copy_of_a_vector_store_catches_up(tmp_path):
    nights = Nights(tmp_path, folder := notes(tmp_path / "docs", 60))
    nights(to=(store := in_memory(Counting())))
    backup = dict(store.store)
    write(folder, {"new.note": "New"})
    nights(to=store)
    store.store = backup
    nights(to=store)
    assert (found_in(store), len(store.embedding.texts)) == (expected_of(nights), 62)


class Plain(VectorStore):
    """It has no `get_by_ids`, and adds an id twice if it is given twice."""

    def __init__(self):
        self.rows = []

    def add_documents(self, documents, **_):
        self.rows += documents

    def delete(self, ids=None):
        self.rows = [row for row in self.rows if row.id not in ids]

    def similarity_search(self, query, k=4):
        return self.rows

    from_texts = None


def test_any_vector_store_will_do(files, folder):
    files(to=(store := Plain()))
    write(folder, {"0.note": "Above\nNote 0", "1.note": "Edited"})
    files(to=store)
    assert found_in(store) == expected_of(files)


def test_a_deletion_that_is_refused_is_tried_again(files, folder, monkeypatch):
    files(to=(store := Plain()))
    (folder / "0.note").unlink()
    with monkeypatch.context() as patch, pytest.raises(loadstone.SinkError):
        patch.setattr(store, "delete", lambda ids: False)
        files(to=store)
    files(to=store)
    assert found_in(store) == expected_of(files)


def test_a_new_sink_is_known_by_being_empty(files):
    class Counted(Index):
        def __len__(self):
            return len(self.documents)

    class Unfiltered(InMemoryDocumentStore):
        def filter_documents(self, filters=None):
            raise FilterError("ids can't be filtered by")

    for _ in range(2):
        files(to=[index := Counted(), store := Unfiltered()])
        assert len(index) == store.count_documents() == 4


def test_a_haystack_store_keeps_the_embeddings_of_what_moved(files, folder):
    def held(store):
        return {d.id: loadstone.Document(d.id, d.content, d.meta) for d in store.filter_documents()}

    files(to=(store := InMemoryDocumentStore()))
    embedded = [dataclasses.replace(d, embedding=[1.0]) for d in store.filter_documents()]
    store.write_documents(embedded, DuplicatePolicy.OVERWRITE)
    write(folder, {"0.note": "Above\nNote 0", "1.note": "Edited"})
    files(to=store)
    assert held(store) == files.corpus()
    assert {d.content for d in store.filter_documents() if not d.embedding} == {"Above", "Edited"}
    files(to=(new := InMemoryDocumentStore()))
    assert held(new) == files.corpus()


def test_a_haystack_store_is_searched_only_for_what_it_may_hold(files, folder):
    store = InMemoryDocumentStore()
    store.filter_documents = search = Mock(wraps=store.filter_documents)
    files(to=store)
    assert search.call_count == 0
    embedded = [dataclasses.replace(d, embedding=[1.0]) for d in store.filter_documents()]
    store.write_documents(embedded, DuplicatePolicy.OVERWRITE)
    files(to={"a new cursor": store})
    assert [document.embedding for document in store.filter_documents()] == [[1.0]] * 4
    search.reset_mock()
    write(folder, {"new.note": "\n".join(map(str, range(250)))})
    files(to=store)
    assert (search.call_count, store.count_documents()) == (1, 254)


def test_batches_go_new_before_old(files, folder):
    class Relabelling(Index):
        def update_metadata(self, documents):
            self.calls.append(("update", len(documents)))

    files(to=(index := Relabelling()))
    write(folder, {"0.note": "Above\nNote 0", "1.note": "\n".join(map(str, range(149)))})
    files(to=index)
    assert index.calls[1:] == [("upsert", 100), ("upsert", 50), ("update", 1), ("delete", 1)]


def test_a_sink_that_fails_halfway_catches_up_and_holds_no_other_back(files, folder):
    class Flaky(Index):
        room = 150

        def upsert(self, documents):
            for document in documents:
                if len(self.documents) >= self.room:
                    raise sqlite3.OperationalError("no room")
                self.documents[document.id] = document
            self.calls.append(("upsert", len(documents)))

    flaky, sound = Flaky(), Index()
    write(folder, {"rows.note": "\n".join(map(str, range(250)))})
    with pytest.raises(loadstone.SinkError, match=r"Flaky.*no room"):
        files(to=[flaky, sound])
    assert sound.documents == files.corpus()
    # Some of what arrived unconfirmed is gone by the next run.
    write(folder, {"rows.note": "\n".join(map(str, range(120)))})
    flaky.room, sound.calls = 1000, []
    files(to=[flaky, sound])
    assert flaky.documents == sound.documents == files.corpus()
    assert flaky.calls[:2] == [("upsert", 100), ("upsert", 24)]
    assert {op for op, _ in sound.calls} == {"delete"}


def test_each_name_has_its_own_cursor(files, folder):
    first, second, late = Index(), Index(), Index()
    files(to={"first": first, "second": second})
    write(folder, {"0.note": "Edited"})
    files(to={"first": first})
    files(to={"second": second, "late": late})
    assert first.documents == second.documents == late.documents == files.corpus()
    assert (second.calls[1:], late.calls) == ([("upsert", 1), ("delete", 1)], [("upsert", 4)])


def test_a_changes_file_that_was_cut_off_is_mended(files, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("loadstone._store.corpus.Cursor.confirm", Mock(side_effect=KeyboardInterrupt))
        files()
    whole = files.file.read_bytes()
    files.file.write_bytes(whole[: len(whole) * 5 // 8])
    loadstone.sync(*files.sources, store=files.store, changes=files.file, **OPTIONS)
    assert files.file.read_bytes() == whole


def test_what_is_no_sink_is_refused_before_any_work(files):
    with pytest.raises(loadstone.UsageError, match="upsert"):
        files(to="index")
    assert not files.store.exists()
