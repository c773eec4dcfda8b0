"""Vectors for the caller's sinks: those of `embed=`, and those of a LangChain store's own Embeddings."""

import random
import shutil
import threading
from dataclasses import dataclass

import pytest
from fake_embeddings import MODEL, FakeEmbeddings, error
from haystack.document_stores.in_memory import InMemoryDocumentStore
from langchain_core.documents import Document as Theirs
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from sync.stores import Counting, Searched, expected_of, found_in
from sync.syncing import Index, write

import loadstone

NOTES = [f"Note {number}" for number in range(4)]


@pytest.fixture
def server(site, monkeypatch):
    return FakeEmbeddings(site, monkeypatch)


class WithVectors(Index):
    def __init__(self):
        super().__init__()
        self.vectors = {}

    def upsert(self, documents, vectors):
        super().upsert(documents)
        self.vectors.update(zip((document.id for document in documents), vectors, strict=True))


class Pairs(Searched):
    """It takes vectors as FAISS does, and has no Embeddings."""

    def __init__(self):
        self.rows, self.vectors = [], {}

    def add_embeddings(self, text_embeddings, metadatas, ids):
        for (text, vector), metadata, id in zip(text_embeddings, metadatas, ids, strict=True):
            self.rows.append(Theirs(text, id=id, metadata=metadata))
            self.vectors[id] = vector

    def similarity_search_by_vector(self, embedding, k=4):
        return self.rows[:k]


class Columns(Pairs):
    def add_embeddings(self, texts, embeddings, metadatas, ids):
        super().add_embeddings(zip(texts, embeddings, strict=True), metadatas, ids)


class Scaled(Embeddings):
    def __init__(self, scale):
        self.scale, self.calls, self.texts = scale, 0, []

    def embed_documents(self, texts):
        self.calls += 1
        self.texts += texts
        return list(map(self.embed_query, texts))

    def embed_query(self, text):
        return [self.scale, self.scale * len(text)]


class Slotted(Scaled):
    __slots__ = ("scale",)


@dataclass
class Config:
    scale: int


class Configured(Scaled):
    def __init__(self, scale):
        self.config, self.calls, self.texts = Config(scale), 0, []

    scale = property(lambda self: self.config.scale)


class Sealed(Scaled):
    """No setting shows which model it is."""

    def __init__(self, scale):
        self.session, self.calls, self.texts = iter(lambda: scale, None), 0, []

    scale = property(lambda self: next(self.session))


def vectors_in(store):
    if isinstance(store, InMemoryDocumentStore):
        return {document.content: document.embedding for document in store.storage.values()}
    if isinstance(store, InMemoryVectorStore):
        return {row["text"]: row["vector"] for row in store.store.values()}
    if isinstance(store, Pairs):
        return {row.page_content: store.vectors[row.id] for row in store.rows}
    return {document.text: store.vectors[id] for id, document in store.documents.items()}


def assert_vectors(store, vector_of, texts=NOTES):
    assert vectors_in(store) == {text: pytest.approx(vector_of(text), abs=1e-6) for text in texts}


def test_a_sync_that_drops_the_model_says_so_once(files, server):
    assert files(embed="openai:fake").advice == []
    assert "by words alone. To keep openai:fake," in files().advice[0]
    assert files().advice == []


def test_vectors_follow_the_title_and_the_model(files, server):
    stores, plain = (
        [InMemoryDocumentStore(), WithVectors(), InMemoryVectorStore(None), Pairs(), Columns()],
        Index(),
    )
    for model, title in (("fake", "Spain"), ("fake", "Germany"), ("other", "Germany")):
        result = files(to=[*stores, plain], embed=f"openai:{model}", metadata={"title": title})
        assert len(server.take()) == result.embedding.embedded == 4
        for store in stores:
            assert_vectors(store, lambda text: server.vector(f"{title} {text}", model))  # noqa: B023
    assert [tally.updated for tally in result.sinks.values()] == [0, 4, 4, 4, 4, 4, 0]
    assert stores[1].calls == [("upsert", 4), ("upsert", 4), ("delete", 4), ("upsert", 4)]
    assert plain.calls == [("upsert", 4)] * 2


def test_what_was_sent_without_vectors_gets_them(files, folder, server):
    store = InMemoryDocumentStore()
    for text in ("Note 0", "Edited"):
        write(folder, {"0.note": text})
        files(to=store)
        files(to=store, embed=MODEL)
        assert_vectors(store, server.vector, [text, *NOTES[1:]])


def test_an_own_sinks_first_parameter_takes_the_documents_whatever_its_name(files):
    (index := Index()).upsert = lambda vectors: Index.upsert(index, vectors)
    files(to=index)
    assert index.documents == files.corpus()


def test_an_own_sink_that_must_have_vectors_needs_a_model(files):
    with pytest.raises(loadstone.UsageError, match="--embed"):
        files(to=WithVectors())


def test_a_text_that_the_model_refuses_holds_back_only_deletions(files, folder, server):
    sinks = {"vectors": WithVectors(), "plain": Index(), "own": InMemoryVectorStore(Counting())}
    files(to=sinks, embed=MODEL)
    write(folder, {"0.note": "Poison", "new.note": "New"})
    server.poison = {"Poison": error(400)}
    with pytest.raises(loadstone.EmbeddingError, match=r"0\.note.*vectors of 1 document") as raised:
        files(to=sinks, embed=MODEL)
    assert [name for name, tally in raised.value.result.sinks.items() if tally.error] == ["vectors"]
    assert_vectors(sinks["vectors"], server.vector, [*NOTES, "New"])
    assert found_in(sinks["plain"]) == found_in(sinks["own"]) == expected_of(files)


def test_a_langchain_store_gets_the_vectors_of_embed_only_from_its_own_model(files, server):
    class Same(Counting):
        def embed_documents(self, texts):
            self.texts += texts
            return list(map(server.vector, texts))

    same, other = InMemoryVectorStore(Same()), InMemoryVectorStore(Scaled(1))
    for _ in range(2):
        files(to=[same, other], embed=MODEL, metadata={"title": "Rules"})
    assert_vectors(same, lambda text: server.vector(f"Rules {text}"))
    assert_vectors(other, other.embeddings.embed_query)
    assert (len(same.embeddings.texts), len(other.embeddings.texts)) == (1, 5)


def test_a_kill_between_embedding_and_writing_pays_nothing(files):
    class Dying(InMemoryVectorStore):
        def add_documents(self, documents, **options):
            super().add_documents(documents, **options)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        files(to=(dying := Dying(model := Scaled(1))))
    files(to=(store := InMemoryVectorStore(model)))
    assert_vectors(store, model.embed_query)
    assert (model.texts, dying.embeddings) == (NOTES, model)


@pytest.mark.parametrize("kind", [Scaled, Slotted, Configured, Sealed])
def test_two_embedders_of_one_class_are_never_taken_for_one(files, folder, kind):
    stores = [InMemoryVectorStore(kind(scale)) for scale in (1, 2)]
    files(to=stores)
    files(to=stores)
    for store in stores:
        assert_vectors(store, store.embeddings.embed_query)
        assert sorted(store.embeddings.texts) == NOTES
    stores[0].embedding = kind(3)
    write(folder, {"new.note": "New"})
    files(to=stores)
    for store in stores:
        assert_vectors(store, store.embeddings.embed_query, [*NOTES, "New"])


def test_refresh_notices_a_model_that_was_swapped_behind_the_same_settings(files, server):
    class Remote(Counting):
        def embed_documents(self, texts):
            return list(map(server.vector, texts))

    files(to=(store := InMemoryVectorStore(Remote())))
    server.salt = "another"
    files(to=store, refresh=True)
    assert_vectors(store, server.vector)


def test_a_new_setting_that_changes_no_vector_costs_one_text(files):
    files(to=(store := InMemoryVectorStore(Scaled(1))))
    store.embedding = Scaled(1)
    store.embedding.timeout = 5
    assert (files(to=store).sinks["InMemoryVectorStore()"].updated, len(store.embedding.texts)) == (0, 1)


@pytest.mark.parametrize(
    ("embed", "fault"),
    [(lambda texts: 1 / 0, "ZeroDivision"), (lambda t: [[1, 2, 3]] * len(t), "2 dimensions")],
)
def test_a_new_embedder_that_cannot_serve_leaves_the_store_whole(files, folder, new_index, embed, fault):
    files(to=(store := new_index("faiss")))
    before = expected_of(files)
    store.embedding_function.embed_documents = embed
    write(folder, {"0.note": "Edited"})
    with pytest.raises(loadstone.SinkError, match=fault):
        files(to=store)
    assert found_in(store) == before


def tallying():
    """It counts in every place that a program might, and is a class of its own."""
    calls, counts = 0, {"queries": 0}

    class Tallying(Counting):
        batches = 0

        def embed_documents(self, texts):
            nonlocal calls
            with self.lock:
                calls += 1
                Tallying.batches += 1
                self.log.append(len(texts))
            return super().embed_documents(texts)

        def embed_query(self, text):
            counts["queries"] += 1
            self.asked += 1
            return super().embed_query(text)

    vars(made := Tallying()).update(lock=threading.Lock(), log=[], asked=0)
    return made


class Random(Counting):
    def embed_documents(self, texts):
        return [[random.random() for _ in range(16)] for _ in super().embed_documents(texts)]


def night(files, store, **options):
    """The texts that were embedded, and how many documents were written."""
    store.embeddings.texts.clear()
    *_, tally = files(to=store, **options).sinks.values()
    return store.embeddings.texts, tally.added + tally.updated


def test_counters_and_logs_are_no_settings(files, folder):
    files(to=(store := InMemoryVectorStore(tallying())))
    store.similarity_search("Note")
    write(folder, {"0.note": "Edited"})
    assert night(files, store) == (["Edited"], 1)
    assert night(files, InMemoryVectorStore(tallying())) == ([], 4)


def test_a_default_that_is_filled_in_at_first_use_is_still_a_setting(files):
    class Lazy(Scaled):
        def embed_query(self, text):
            self.scale = self.scale or 1
            return [self.scale, len(self.arguments.setdefault("model", "small"))]

    for scale, arguments in ((None, {}), (2, {}), (2, {"model": "the largest"})):
        (store := InMemoryVectorStore(Lazy(scale))).embeddings.arguments = arguments
        files(to=store)
        assert_vectors(store, store.embeddings.embed_query)


def test_a_quiet_night_asks_only_of_a_new_value_and_needs_no_answer(files):
    class Down(Scaled):
        def embed_documents(self, texts):
            self.texts += texts
            raise ConnectionError

    files(to=(store := InMemoryVectorStore(Scaled(1))))
    for embeddings, expected in ((Scaled(1), (0, 0)), (Down(2), (1, 0)), (Scaled(2), (4, 4))):
        store.embedding = embeddings
        texts, written = night(files, store)
        assert (len(set(texts)), written) == expected


def test_what_a_helper_method_encloses_is_a_setting(files):
    def scaled(scale):
        class Enclosing(Scaled):
            def embed_query(self, text):
                return [scale, len(text)]

        return Enclosing(None)

    files(to=(stores := [InMemoryVectorStore(scaled(scale)) for scale in (1, 2)]))
    for store in stores:
        assert_vectors(store, store.embeddings.embed_query)


@pytest.mark.parametrize("kind", [Random, Counting])
def test_no_index_is_emptied_where_nothing_can_be_compared(files, folder, kind):
    """Random vectors prove nothing, and none are kept of an index that was filled before."""
    store = InMemoryVectorStore(kind())
    store.add_texts(["Another project's"])
    files(to=store)
    if kind is Counting:
        shutil.rmtree(files.store)
        files(to=store)
    for timeout in (1, 2, 1):
        store.embedding.timeout = timeout
        write(folder, {"0.note": f"Edited at {len(store.embedding.queries)}"})
        assert night(files, store)[1] == 1
        store.embedding.queries.append("")


def test_noise_is_no_new_model(files):
    class Noisy(Counting):
        def embed_documents(self, texts):
            return [[n + len(texts) / 100 for n in range(1, 9)] for _ in super().embed_documents(texts)]

    files(to=(store := InMemoryVectorStore(Noisy())))
    assert night(files, store, refresh=True) == (NOTES[:1], 0)


def test_add_embeddings_is_used_only_where_it_does_what_add_documents_would(files):
    class Keyed(Searched):
        def add_embeddings(self, text_embeddings, metadatas, *, keys):
            raise AssertionError

    class Routing(Pairs):
        __init__ = Searched.__init__

        def add_documents(self, documents, **options):
            self.routed = len(documents)
            super().add_documents(documents, **options)

    files(to=(stores := [Keyed(), Routing()]))
    assert [found_in(store) for store in stores] == [expected_of(files)] * 2
    assert (stores[1].routed, len(stores[1].embeddings.texts)) == (4, 4)


@pytest.mark.parametrize("kind", ["memory", "faiss"])
def test_two_indexes_of_two_models_may_share_a_cursor(files, new_index, kind):
    first, second = new_index(kind), new_index(kind)
    second.embeddings.embed_documents = Scaled(2).embed_documents
    first.add_texts(["Another project's"])
    files(to=first)
    files(to=second)
    assert night(files, first) == ([], 0)
