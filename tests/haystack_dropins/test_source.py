import pickle
import subprocess
import sys

import pytest
from haystack import Pipeline
from haystack.components.writers import DocumentWriter
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack.utils import Secret

import loadstone
from loadstone.haystack import LoadstoneSource


def test_it_gives_the_engines_documents_to_a_store(site, call):
    site.page("/", "/a")
    site.page("/a")
    store, source, pipeline = InMemoryDocumentStore(), LoadstoneSource(chunk_size=300), Pipeline()
    pipeline.add_component("source", source)
    pipeline.add_component("writer", DocumentWriter(store))
    pipeline.connect("source", "writer")
    call(pipeline, data={"source": {"sources": [site.url()]}})
    expected = [(d.id, d.text, d.metadata) for d in loadstone.load(site.url(), chunk_size=300)]
    assert len(expected) > 2
    assert [(d.id, d.content, d.meta) for d in store.filter_documents()] == expected
    assert source.ledger.counts() == {"loaded": 2}


def test_failures_raise_only_when_asked(site, call):
    assert call(LoadstoneSource(site.url())) == {"documents": []}
    for asking in ({"raise_on_failure": True}, {"strict": True}):
        source = LoadstoneSource(site.url(), **asking)
        with pytest.raises(loadstone.LoadError, match="http-404"):
            call(source)
        assert source.ledger.get(site.url()).outcome == "failed"


def test_no_sources_from_an_earlier_component_load_nothing(site, call):
    assert call(LoadstoneSource(site.url()), sources=[]) == {"documents": []}
    assert site.seen == []


def test_a_misspelt_option_is_refused_at_once():
    with pytest.raises(loadstone.UsageError, match="did you mean 'chunk_size'"):
        LoadstoneSource(chunksize=10)


def count_words(text):
    return len(text.split())


def test_paths_functions_and_secrets_round_trip(site, tmp_path, monkeypatch):
    site.page("/")
    (tmp_path / "note.html").write_text("<p>A note.</p>")
    monkeypatch.setenv("DOCS_TOKEN", "hunter2")
    page = {"from": site.url(), "header": {"X-Token": Secret.from_env_var("DOCS_TOKEN")}}
    pipeline = Pipeline()
    pipeline.add_component(
        "source", LoadstoneSource([tmp_path, page], chunk_size=50, count_tokens=count_words)
    )
    saved = pipeline.dumps()
    assert "type: loadstone.haystack.LoadstoneSource" in saved and "hunter2" not in saved
    loaded = Pipeline.loads(saved, allowed_modules=["loadstone", __name__])
    documents = loaded.run({})["source"]["documents"]
    assert site.hits("/")[0].headers["X-Token"] == "hunter2"
    assert "A note." in [document.content for document in documents]
    assert max(len(document.content) for document in documents) > 50 >= count_words(documents[-1].content)
    assert loaded.dumps() == saved


def test_without_haystack_the_import_names_the_extra():
    code = "import sys; sys.modules['haystack'] = None; import loadstone.haystack"
    errors = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "pip install 'loadstone[haystack]'" in errors.splitlines()[-1]


def test_it_can_be_pickled_after_a_run(tmp_path):
    (tmp_path / "a.txt").write_text("Some text")
    source = LoadstoneSource([tmp_path])
    result = source.run()
    copy = pickle.loads(pickle.dumps(source))
    assert len(copy.ledger) == 1 and list(copy.ledger) == list(source.ledger)
    assert copy.run() == result
