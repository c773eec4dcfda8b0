"""Indexes to sync into, and what they hold."""

from haystack.document_stores.in_memory import InMemoryDocumentStore
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore
from sync.syncing import Index

VECTOR_STORES = ["memory", "qdrant", "faiss", "lancedb", "pgvector"]
STORES = [*VECTOR_STORES, "haystack"]


class Counting(Embeddings):
    def __init__(self):
        self.texts, self.queries = [], []

    def embed_documents(self, texts):
        self.texts += texts
        return [[1.0, float(len(text))] for text in texts]

    def embed_query(self, text):
        self.queries.append(text)
        return [1.0, float(len(text))]


class Searched(VectorStore):
    """It has no `get_by_ids`, and adds an id twice if it is given twice."""

    embeddings = from_texts = None

    def __init__(self):
        self.rows, self.embeddings = [], Counting()

    def add_documents(self, documents, **_):
        self.embeddings.embed_documents([document.page_content for document in documents])
        self.rows += documents

    def delete(self, ids=None):
        self.rows = [row for row in self.rows if row.id not in ids]

    def similarity_search(self, query, k=4):
        return self.similarity_search_by_vector(self.embeddings.embed_query(query), k)

    def similarity_search_by_vector(self, embedding, k=4):
        return sorted(self.rows, key=lambda row: abs(len(row.page_content) - embedding[1]))[:k]


class Readable(Searched):
    """It can be asked for ids, but not counted or listed."""

    def get_by_ids(self, ids):
        return [row for row in self.rows if row.id in ids]


class Counted(Index):
    def __len__(self):
        return len(self.documents)


class ReadBack(Index):
    def read_back(self, ids):
        return [self.documents[id] for id in ids if id in self.documents]


def pgvector(url, name="docs"):
    from langchain_postgres import PGVector
    from sqlalchemy import NullPool

    return PGVector(Counting(), connection=url, collection_name=name, engine_args={"poolclass": NullPool})


def make(request, kind):
    match kind:
        case "memory":
            return InMemoryVectorStore(Counting())
        case "qdrant":
            from langchain_qdrant import QdrantVectorStore
            from qdrant_client import QdrantClient, models

            client = QdrantClient(":memory:")
            client.create_collection("docs", models.VectorParams(size=2, distance=models.Distance.COSINE))
            return QdrantVectorStore(client, "docs", Counting(), validate_collection_config=False)
        case "faiss":
            import faiss
            from langchain_community.docstore import InMemoryDocstore
            from langchain_community.vectorstores import FAISS

            return FAISS(Counting(), faiss.IndexFlatL2(2), InMemoryDocstore(), {})
        case "lancedb":
            from langchain_community.vectorstores import LanceDB

            folder = request.getfixturevalue("tmp_path_factory").mktemp("lance")
            return LanceDB(uri=str(folder), embedding=Counting())
        case "pgvector":
            return pgvector(request.getfixturevalue("postgres")())
        case "haystack":
            return InMemoryDocumentStore()
    return {"searched": Searched, "readable": Readable, "counted": Counted, "read_back": ReadBack}[kind]()


def found_in(store):
    """All that a search can find, less the keys that a store adds of its own."""
    if isinstance(store, Index):
        return _sorted((document.text, document.metadata) for document in store.documents.values())
    if isinstance(store, InMemoryDocumentStore):
        return _sorted((document.content, document.meta) for document in store.filter_documents())
    return _sorted((found.page_content, found.metadata) for found in store.similarity_search("all", k=1000))


def expected_of(*nights):
    return _sorted(
        (document.text, document.metadata) for each in nights for document in each.corpus().values()
    )


def _sorted(documents):
    return sorted(
        (text, sorted((key, value) for key, value in metadata.items() if key[0] != "_" and value is not None))
        for text, metadata in documents
    )
