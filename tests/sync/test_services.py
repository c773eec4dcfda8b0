"""The sinks that have an address: pgvector, Qdrant and `python:`."""

import contextlib
import itertools
import json
import logging
import socket
import sys
import traceback
import uuid
from types import SimpleNamespace
from unittest.mock import Mock

import psycopg
import pytest
from fake_embeddings import MODEL, FakeEmbeddings, error
from sync.syncing import Nights, command, write

import loadstone
from loadstone import Document, Part
from loadstone._cli.jobs import job_of
from loadstone._sinks.delivery import sinks_from

PASSWORD = "s3cr3t-Pw9"
NUMBERS = itertools.count()
TITLED = {".note": lambda file: [Part(file.read().decode(), {"title": "Rules"})]}


class Table:
    def __init__(self, url, name=None):
        self.url, self.name = url, name or f"docs{next(NUMBERS)}"
        self.address = f"{url}#{self.name}"

    def sql(self, statement, *values):
        with psycopg.connect(self.url, autocommit=True) as db:
            cursor = db.execute(statement.replace("TABLE_", self.name), values or None)
            return cursor.fetchall() if cursor.description else None

    def rows(self):
        rows = self.sql("SELECT id, text, metadata, embedding::text FROM TABLE_")
        return {row[0]: (Document(*row[:3]), json.loads(row[3])) for row in rows}

    def drop(self):
        self.sql("DROP TABLE TABLE_")


class Collection:
    def __init__(self, folder):
        self.folder, self.address = folder, f"qdrant:{folder}#docs"

    def client(self):
        from qdrant_client import QdrantClient

        return contextlib.closing(QdrantClient(path=str(self.folder)))

    def rows(self):
        with self.client() as client:
            points, _ = client.scroll("docs", limit=1000, with_vectors=True)
        assert all(uuid.UUID(point.id).hex == point.payload["id"] for point in points)
        fields = ("id", "page_content", "metadata")
        return {p.payload["id"]: (Document(*map(p.payload.get, fields)), p.vector) for p in points}

    def drop(self):
        with self.client() as client:
            client.delete_collection("docs")


@pytest.fixture(scope="module")
def database(postgres):
    return postgres().replace("+psycopg", "")


@pytest.fixture
def table(database):
    return Table(database)


@pytest.fixture(params=["pgvector", "qdrant"])
def index(request, tmp_path):
    return request.getfixturevalue("table") if request.param == "pgvector" else Collection(tmp_path / "q")


@pytest.fixture
def server(site, monkeypatch):
    return FakeEmbeddings(site, monkeypatch)


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def models_in(index, server):
    """The model of each vector."""

    def model_of(document, vector):
        text = "\n\n".join(filter(None, (document.metadata.get("title"), document.text)))
        return next(m for m in ("fake", "other") if vector == pytest.approx(server.vector(text, m), abs=1e-5))

    return [model_of(*row) for row in index.rows().values()]


def assert_in_step(index, nights, server, model="fake"):
    assert {id: document for id, (document, _) in index.rows().items()} == nights.corpus()
    assert set(models_in(index, server)) == {model}


def got(result):
    *_, tally = result.sinks.values()
    return tally.added, tally.updated, tally.removed, tally.holds


def test_it_is_made_and_kept_in_step(files, folder, index, server):
    def night(**options):
        result = files(to=index.address, embed=MODEL, allow_mass_change=True, **options)
        assert_in_step(index, files, server)
        return got(result)

    files(embed=MODEL)
    server.take()
    assert (night(), files.result.added, server.take()) == ((4, 0, 0, 4), 0, [])
    write(folder, {"0.note": "Above\nNote 0", "1.note": "Ed\0ited"})
    assert (night(), sorted(server.take())) == ((2, 1, 1, 5), ["Above", "Edited"])
    index.drop()
    assert (night(), server.take()) == ((5, 0, 0, 5), [])
    write(folder, {"0.note": "Note 0"})
    assert night(parsers=TITLED) == (0, 4, 1, 4)


def test_a_new_model_replaces_every_vector_and_a_kill_mixes_none(files, folder, index, server, monkeypatch):
    files(to=index.address, embed=MODEL)
    kind = type(*sinks_from(index.address).values())
    upsert = kind.upsert

    def dying(self, documents):
        upsert(self, documents[:2])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(kind, "upsert", dying)
        files(to=index.address, embed="openai:other")
    assert models_in(index, server) == (["fake"] * 4 if isinstance(index, Table) else ["other"] * 2)
    files(to=index.address, embed=MODEL)
    assert_in_step(index, files, server)
    (folder / "0.note").unlink()
    assert got(files(to=index.address, embed="openai:other")) == (0, 3, 1, 3)
    assert_in_step(index, files, server, "other")


def test_a_new_store_replaces_another_models_vectors_unless_they_are_others(folder, tmp_path, index, server):
    def new_store(source, model):
        return Nights(tmp_path / f"store{next(NUMBERS)}", source)(to=index.address, embed=model)

    other = write(tmp_path / "other", {"a.note": "Another project"})
    new_store(folder, MODEL)
    assert got(new_store(folder, "openai:other")) == (0, 4, 0, 4)
    with pytest.raises(loadstone.SinkError, match="another model's, and it holds 4 documents"):
        new_store(other, MODEL)
    new_store(other, "openai:other")
    server.salt = "Another model of the same name"
    with pytest.raises(loadstone.SinkError, match="another model's, and it holds 1 document"):
        new_store(folder, "openai:other")
    server.salt = ""
    assert models_in(index, server) == ["other"] * 5


def test_rows_that_name_no_model_are_judged_by_a_vector(files, table, server):
    table.sql("""CREATE EXTENSION IF NOT EXISTS vector;
        CREATE TABLE TABLE_ (id text PRIMARY KEY, text text, metadata jsonb, embedding vector(64))""")
    table.sql("INSERT INTO TABLE_ VALUES ('mine', 'By hand', NULL, %s)", str(server.vector("By hand")))
    with pytest.raises(loadstone.SinkError, match="another model's"):
        files(to=table.address, embed="openai:other")
    files(to=table.address, embed=MODEL)
    assert set(table.rows()) == {"mine", *files.corpus()}


def test_a_wrong_dimension_is_refused_before_any_write(files, folder, index, server):
    files(to=index.address, embed=MODEL)
    before, server.dimensions = index.rows(), 8
    (folder / "0.note").unlink()
    with pytest.raises(loadstone.SinkError, match="have 64 dimensions, and those of openai:other have 8"):
        files(to=index.address, embed="openai:other")
    assert index.rows() == before


def test_an_outage_of_the_model_deletes_nothing(files, folder, table, server):
    files(to=table.address, embed=MODEL)
    write(folder, {"0.note": "Edited"})
    server.outage = error(401)
    for model in (MODEL, "openai:other"):
        with pytest.raises(loadstone.EmbeddingError, match="401") as raised:
            files(to=table.address, embed=model, metadata={"team": "a"})
        assert raised.value.result.sinks["changes"].holds == 4
        teams = {document.text: document.metadata.get("team") for document, _ in table.rows().values()}
        assert teams == {"Note 0": None, "Note 1": "a", "Note 2": "a", "Note 3": "a"}
    server.outage = None
    files(to=table.address, embed=MODEL)
    assert_in_step(table, files, server)


@pytest.mark.parametrize(("dimensions", "cast"), [(64, ""), (3072, "halfvec(3072)"), (4001, None)])
def test_a_tables_name_is_only_a_name_and_its_index_fits(files, database, server, dimensions, cast):
    server.dimensions, schema = dimensions, f"My {dimensions}"
    files(to=f'{database}#{schema}.a"; DROP %25s {{x}}', embed=MODEL)
    indexes = Table(database).sql("SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = %s", schema)
    assert {name for name, _ in indexes} == {'a"; DROP %s {x}'}
    assert [cast in definition for _, definition in indexes if "hnsw" in definition] == [True] * (
        cast is not None
    )


def test_a_table_made_by_hand_serves_a_role_that_only_writes(files, table, server):
    table.sql("CREATE EXTENSION IF NOT EXISTS vector; CREATE TABLE TABLE_ (id text PRIMARY KEY, body text)")
    with pytest.raises(
        loadstone.SinkError, match="lacks these columns: text text, metadata jsonb, embedding"
    ):
        files(to=table.address, embed=MODEL)
    table.sql("""ALTER TABLE TABLE_ ADD text text, ADD metadata jsonb, ADD embedding vector(64);
        CREATE ROLE writer LOGIN; GRANT SELECT, INSERT, UPDATE, DELETE ON TABLE_ TO writer""")
    for model in ("fake", "other"):
        files(to=table.address.replace("tests@", "writer@"), embed=f"openai:{model}")
        assert_in_step(table, files, server, model)


def test_langchain_reads_a_collection_which_takes_one_client(files, tmp_path, server):
    from langchain_qdrant import QdrantVectorStore

    index = Collection(tmp_path / "q")
    files(to=[index.address, index.address + "2"], embed=MODEL)
    with index.client() as client:
        store = QdrantVectorStore(client, "docs2", Mock(), validate_collection_config=False)
        (hit,) = store.get_by_ids([min(files.corpus())])
        assert hit.page_content == files.corpus()[min(files.corpus())].text
        assert hit.metadata["source"].endswith(".note")
        with pytest.raises(loadstone.SinkError, match="already accessed"):
            files(to=index.address, embed=MODEL)


def test_a_qdrant_server_gets_the_key_and_no_version_check(files, site, server, new_site, monkeypatch):
    calls = []

    def refuse(call):
        calls.append(call)
        call.answer(json.dumps({"status": {"error": f"{call.headers['api-key']} is wrong"}}), 403)

    (qdrant := new_site()).routes.update(dict.fromkeys(("/", "/collections/docs/exists"), refuse))
    monkeypatch.setenv("QDRANT_API_KEY", PASSWORD)
    with pytest.raises(loadstone.SinkError, match="REDACTED is wrong"), pytest.warns(match="insecure"):
        files(to=f"qdrant:{qdrant.origin}#docs", embed=MODEL)
    assert len(calls) == 1


def test_a_password_is_recorded_nowhere_and_may_change(files, tmp_path, table, server, closed_port, caplog):
    caplog.set_level(logging.DEBUG)
    down = f"postgres://me:{PASSWORD}@127.0.0.1:{closed_port}/db?sslpassword={PASSWORD}#docs"
    for password in ("first", PASSWORD):
        with pytest.raises(loadstone.SinkError, match="refused") as raised:
            to = [down, table.address.replace("@", f":{password}@")]
            files(to=to, embed=MODEL, summary=tmp_path / "summary.json")
    assert got(raised.value.result) == (0, 0, 0, 4)
    assert raised.value.__cause__ is raised.value.__context__ is None
    said = [*traceback.format_exception(raised.value), repr(raised.value.result), caplog.text]
    written = [file.read_bytes().decode("latin-1") for file in tmp_path.rglob("*") if file.is_file()]
    assert PASSWORD not in "".join(said + written)


@pytest.mark.parametrize(
    ("address", "advice"),
    [
        *(
            (f"postgresql://me:{rest}", "USER:PASSWORD")
            for rest in ("PW@h/db", "PW#PW@h/db", "a@PW@h/db#t", "PW/PW@h/db#t", "PW%@h/db#t", "PW#t")
        ),
        *(
            (f"postgresql://h{rest}", "USER:PASSWORD")
            for rest in ("/db?PW=1#t", "/db#t?password=PW", "/db&password=PW#t", ":1?password=a@PW#t")
        ),
        *((f"postgresql://me:PW@h/db#{name}", "SCHEMA.NAME") for name in ("a.b.c", "x" * 64, "a%00", ".a")),
        ("mysql://me:PW@h/db#t", "a sink is"),
        ("qdrant:https://me:PW@h#docs", "QDRANT_API_KEY"),
        *((f"qdrant:{rest}", "URL_OR_PATH") for rest in ("q", "#docs", "h:6333#docs", "//h#docs")),
        ("qdrant:q#../up", "collection's name"),
        ("qdrant:q#docs", "--embed"),
        ("postgresql://me:PW@h/db#t", "--embed"),
        ("python:json", "python:module:name"),
        ("python:no_such_module:x", "can't be imported"),
        ("python:json:nothing", "has no nothing"),
        ("python:json:dumps", "no arguments"),
    ],
)
def test_a_wrong_address_is_refused_before_any_work(files, address, advice):
    with pytest.raises(loadstone.UsageError, match=advice) as raised:
        files(to=address.replace("PW", PASSWORD))
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    assert not files.store.exists()


def test_a_sink_that_would_never_be_awaited_is_refused(files):
    async def write(documents): ...

    with pytest.raises(loadstone.UsageError, match="async"):
        files(to=SimpleNamespace(upsert=write, delete=write))


def test_an_empty_model_is_not_taken_for_none(folder, tmp_path):
    with pytest.raises(loadstone.UsageError, match="--embed takes"):
        job_of([str(folder)], {"store": str(tmp_path / "store"), "embed": ""}, is_sync=True)


def test_a_missing_extra_is_named(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "qdrant_client", None)
    with pytest.raises(loadstone.UsageError, match=r"loadstone\[qdrant\]"):
        files(to="qdrant:q#docs")


MODULE = """
from sync.syncing import Index

made, ready = [], Index()

class Closing(Index):
    def close(self):
        made.append(self)

def down():
    raise ConnectionError("no answer from redis://me:{}@cache")
"""


def test_the_command_serves_the_sinks_of_its_config(tmp_path, table, server, monkeypatch):
    sinks = [
        "${TABLE}",
        "qdrant:q#docs",
        *(f"python:own_sinks:{name}" for name in ("down", "ready", "Closing")),
    ]
    config = f"""store = "state"\nembed = "{MODEL}"\nsummary = "summary.json"\nto = {json.dumps(sinks)}
        exclude = ["*.py", "__pycache__"]\n[[source]]\nfrom = "."\n"""
    files = {
        "loadstone.toml": config,
        "own_sinks.py": MODULE.format(PASSWORD),
        "a.txt": "Refunds take a week.",
    }
    project = write(tmp_path / "project", files)
    monkeypatch.setenv("TABLE", table.address)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "own_sinks", raising=False)
    assert command("sync", "--config", "project/loadstone.toml", "--dry-run").returncode == 0
    assert (server.requests, (project / "q").exists()) == ([], False)

    done = command("sync", "--config", "project/loadstone.toml")
    module = sys.modules.pop("own_sinks")
    assert done.returncode == 1
    assert f"Vectors of {MODEL}: 1 embedded, 0 reused" in done.stderr
    assert done.stderr.count("1 added, 0 updated, 0 removed. It holds 1 document") == 4
    assert "python:own_sinks:down: ConnectionError: no answer from redis://me:REDACTED@" in done.stderr
    held = (table.rows(), Collection(project / "q").rows(), module.ready.documents, module.made[0].documents)
    assert [list(each) for each in held] == [
        [document.id for document in loadstone.export(project / "state")]
    ] * 4

    done = command("sync", "--config", "project/loadstone.toml", "--to", "qdrant:project/q#docs")
    summary = json.loads((project / "summary.json").read_text())
    assert (done.returncode, summary["status"], summary["added"]) == (0, 0, 0)
    assert summary["sinks"] == {
        f"qdrant:{project}/q#docs": {
            "added": 0,
            "updated": 0,
            "removed": 0,
            "holds": 1,
            "lacking": 0,
            "error": None,
        }
    }
