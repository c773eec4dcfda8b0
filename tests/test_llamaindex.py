import asyncio
import pickle

import pytest
from llama_index.core import SimpleDirectoryReader
from llama_index.core.node_parser import MarkdownNodeParser
from llama_index.core.schema import MetadataMode

import loadstone
from loadstone.llamaindex import LoadstoneReader


def test_it_gives_the_engines_documents_in_every_way(site):
    site.page("/", "a")
    site.page("/a")
    native = [(d.id, d.text, d.metadata) for d in loadstone.load(site.url(), chunk_size=300)]
    reader = LoadstoneReader(site.url(), chunk_size=300)
    for documents in (
        reader.load_data(),
        asyncio.run(reader.aload_data()),
        asyncio.run(reader.alazy_load_data()),
        LoadstoneReader(chunk_size=50).lazy_load_data(site.url(), chunk_size=300),
    ):
        assert [(d.id_, d.text, d.metadata) for d in documents] == native
    assert reader.ledger.counts() == {"loaded": 2}


def test_failures_are_in_the_ledger(tmp_path):
    reader = LoadstoneReader(tmp_path / "absent")
    with pytest.raises(loadstone.UsageError, match="load_data"):
        reader.raise_for_failures()
    assert reader.load_data() == [] and reader.ledger[0].reason == "not-found"
    with pytest.raises(loadstone.LoadError):
        reader.raise_for_failures()


def test_nodes_cite_their_source_without_embedding_it(site):
    site.page("/")
    (document,) = LoadstoneReader(site.url()).load_data()
    (node,) = MarkdownNodeParser().get_nodes_from_documents([document])
    assert node.ref_doc_id == document.id_
    assert site.url() in node.get_content(MetadataMode.LLM)
    assert site.url() not in node.get_content(MetadataMode.EMBED)


def test_it_serves_as_a_file_extractor(tmp_path):
    (tmp_path / "plans.csv").write_text("plan,price\nBasic,10\nTeam,20")
    documents = SimpleDirectoryReader(tmp_path, file_extractor={".csv": LoadstoneReader()}).load_data()
    assert [(d.metadata["row"], d.metadata["file_name"]) for d in documents] == [
        (1, "plans.csv"),
        (2, "plans.csv"),
    ]


def test_it_can_be_pickled_after_a_load(tmp_path):
    (tmp_path / "a.txt").write_text("Some text")
    reader = LoadstoneReader(tmp_path)
    assert reader.load_data() == pickle.loads(pickle.dumps(reader)).load_data() != []
