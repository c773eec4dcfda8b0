"""Any LangChain loader or LlamaIndex reader as a source."""

import pytest
from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document
from llama_index.core import Document as TheirDocument
from llama_index.core.readers.base import BaseReader
from runs import run
from sync.syncing import Nights

import loadstone
from loadstone.langchain import LoaderSource
from loadstone.llamaindex import ReaderSource


def pages_of(wiki):
    for page in wiki:
        if isinstance(page, Exception):
            raise page
        yield page


class Loader(BaseLoader):
    def __init__(self, wiki):
        self.wiki = wiki

    def lazy_load(self):
        return (Document(text, metadata=metadata) for text, metadata in pages_of(self.wiki))


class Reader(BaseReader):
    def load_data(self, wiki):
        return [TheirDocument(text=text, metadata=metadata) for text, metadata in pages_of(wiki)]


@pytest.fixture
def wiki():
    return [
        ("First half", {"source": "wiki/a", "space": {"key": "HR"}, "labels": ["pay", "leave"]}),
        ("Other", {"source": "wiki/b"}),
        ("Second half", {"source": "wiki/a"}),
        ("From nowhere", {}),
    ]


@pytest.fixture(params=["loader", "reader"])
def source(request, wiki):
    if request.param == "loader":
        return LoaderSource(Loader(wiki), name="wiki")
    return ReaderSource(Reader(), name="wiki", wiki=wiki)


def test_documents_are_grouped_by_source_with_flat_metadata(source):
    result = run(source)
    assert [entry.documents for entry in result.ledger] == [2, 1, 1]
    first, second = result.documents[:2]
    assert (first.metadata["space.key"], first.metadata["labels"]) == ("HR", "pay, leave")
    assert (second.text, result.sources[:2]) == ("Second half", ["wiki/a", "wiki/b"])


def test_only_what_changed_is_sent(source, wiki, tmp_path):
    nights = Nights(tmp_path, source)
    nights()
    wiki[2] = ("A new half", {"source": "wiki/a"})
    nights()
    assert [change.get("text") for change in nights.changes] == ["A new half", None]


def test_absence_deletes_only_with_prune(source, wiki, tmp_path):
    nights = Nights(tmp_path, source)
    nights()
    del wiki[1]
    assert (nights().removed, nights.verdict("wiki/b")) == (0, ("skipped", "unlisted"))
    assert nights(prune=True).removed == 1


def test_a_loader_that_breaks_off_changes_nothing(source, wiki, tmp_path):
    nights = Nights(tmp_path, source)
    nights()
    wiki.insert(1, ConnectionError("reset"))
    nights(prune=True)
    assert (nights.changes, nights.verdict("wiki")) == ([], ("failed", "source-error"))


@pytest.mark.parametrize(("bare", "wrapper"), [(Loader([]), "LoaderSource"), (Reader(), "ReaderSource")])
def test_a_bare_loader_is_told_its_wrapper(bare, wrapper):
    with pytest.raises(loadstone.UsageError, match=wrapper):
        loadstone.load(bare)
