import asyncio
import inspect
import pickle
import subprocess
import sys
from datetime import date

import docx
import pytest
from langchain_core.documents import Document
from pdfs import Page, pdf, scan
from samples import saved

import loadstone
from loadstone import langchain
from loadstone.langchain import DirectoryLoader, LoadstoneLoader, reconcile, to_schema

DROP_INS = [
    *("ArxivLoader", "CSVLoader", "DirectoryLoader", "Docx2txtLoader", "JSONLoader", "PyMuPDFLoader"),
    *("PyPDFLoader", "RecursiveUrlLoader", "TextLoader", "YoutubeLoader"),
]
PAPER = "http://arxiv.org/abs/1706.03762v7"


def test_the_public_names():
    assert set(langchain.__all__) == {
        *DROP_INS,
        "LoadstoneLoader",
        "LoaderSource",
        "TranscriptFormat",
        "reconcile",
        "to_schema",
    }
    assert {name for name in vars(langchain) if name[0] != "_"} == set(langchain.__all__)


@pytest.mark.parametrize("name", DROP_INS)
def test_every_argument_of_the_original_has_its_place(original, name):
    def arguments(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in found if each.kind != each.VAR_KEYWORD]

    for theirs, ours in zip(
        arguments(original), arguments(langchain)[: len(arguments(original))], strict=True
    ):
        own_default = theirs[0] in ("loader_cls", "transcript_format", "check_response_status")
        assert theirs[: 3 - own_default] == ours[: 3 - own_default]


@pytest.mark.parametrize(
    ("extra", "framework"), [("langchain", "langchain_core"), ("llamaindex", "llama_index")]
)
def test_importing_without_the_framework_names_the_extra(extra, framework):
    script = f"import sys; sys.modules[{framework!r}] = None; import loadstone.{extra}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"loadstone[{extra}]" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        (
            {"source": "a", "page": 0, "creationdate": "2024-03-15T09:30:00+01:00"},
            {"page": 1, "date": "2024-03-15"},
        ),
        ({"source": "a", "page": 2, "creationdate": "D:20240315093000"}, {"page": 3, "date": "2024-03-15"}),
        ({"source": "a", "page": 0, "producer": "", "creationdate": "", "type": "mine"}, {"page": 1}),
        ({"source": "a", "page": 2, "type": "pdf", "date": "2024-03"}, {"page": 2, "date": "2024-03"}),
        ({"source": "a", "page_number": 2}, {"page": 2}),
        ({"source": "a", "row": 0, "page": "n/a", "date": "soon"}, {}),
        ({"source": "a", "seq_num": 1, "language": None}, {}),
        ({"entry_id": PAPER, "Published": "2023-08-02"}, {"source": PAPER, "date": "2023-08-02"}),
        ({"Entry ID": PAPER, "Published": date(2023, 8, 2)}, {"source": PAPER, "date": "2023-08-02"}),
        ({"source": "SKU-1234567", "row": 0}, {"source": "SKU-1234567"}),
    ],
)
def test_each_loaders_metadata_maps_once(metadata, expected):
    document = Document("Text", metadata=dict(metadata))
    mapped = to_schema(iter([document]), type="route")
    assert mapped == [Document("Text", metadata={"source": "a", "type": "route"} | expected)]
    assert to_schema(mapped) == mapped
    assert document.metadata == metadata


def test_a_source_can_be_supplied_and_its_lack_is_logged(warned):
    line = Document("Hello", metadata={"start": 61.5, "duration": 2.0})
    assert to_schema([line], source="abcDEF_1-34")[0].metadata["source"].endswith("v=abcDEF_1-34&t=61s")
    assert to_schema([line])[0].metadata == {} and "no source" in warned()[0]


def test_an_elements_section_is_the_title_that_it_points_to():
    def element(text, category, parent=None, source="a.md"):
        fields = {"source": source, "category": category, "element_id": text, "parent_id": parent}
        return Document(text, metadata=fields)

    elements = [
        element("Notes", "Title"),
        element("Fixed", "Title", "Notes"),
        element("These:", "NarrativeText", "Fixed"),
        element("A bug", "ListItem", "These:"),
        element("Elsewhere", "NarrativeText", "Fixed", source="b.md"),
        element("Loop", "NarrativeText", "Loop"),
    ]
    sections = [document.metadata.get("section") for document in to_schema(elements, "markdown")]
    assert sections == [None, "Notes", "Fixed", "Fixed", None, None]


def test_a_nightly_job_with_a_route_for_each_type(write, tmp_path, site, original):
    guide = docx.Document()
    guide.add_paragraph("Welcome.")
    files = {
        "guide.docx": saved(guide),
        "broken.docx": "Not Word",
        "handbook.pdf": pdf(["One.", "Two."], info={"CreationDate": "D:20240315093000"}),
        "scan.pdf": pdf([scan(Page().text("Hidden"))]),
        "notes.md": "# Release\n\nFixed a bug.",
        "plans.csv": "plan\nBasic",
        "sub/unrouted.txt": "No route takes this.",
        ".hidden": "Nor this.",
        **dict.fromkeys(["prod.env", "settings.txt", "node_modules/a.js"], "DB_PASSWORD=made-up"),
    }
    for name, content in files.items():
        write(name, content)
    site.page("/")
    routes = {
        "pdf": {"loader_cls": original.PyPDFLoader},
        "docx": {"loader_cls": langchain.Docx2txtLoader},
        "md": {"loader_kwargs": {"mode": "elements"}},
        "csv": {"loader_cls": langchain.CSVLoader},
    }
    documents = []
    for kind, route in routes.items():
        documents += to_schema(DirectoryLoader(tmp_path, f"**/*.{kind}", True, **route).load(), type=kind)
    documents += to_schema(
        langchain.RecursiveUrlLoader(site.url(), check_response_status=True).load(), "html"
    )

    def at(name, **fields):
        return {"source": str(tmp_path / name), "type": name.partition(".")[2], **fields}

    assert [document.metadata for document in documents] == [
        *[at("handbook.pdf", page=page, date="2024-03-15") for page in (1, 2)],
        *[at("scan.pdf", page=1), at("guide.docx"), at("notes.md", section="Release"), at("plans.csv")],
        {"source": site.url(), "type": "html"},
    ]
    lost = [str(tmp_path / name) for name in ("broken.docx", "scan.pdf", "sub/unrouted.txt")]
    assert reconcile(tmp_path, documents) == lost
    assert reconcile(tmp_path, documents, hidden=True) == [str(tmp_path / ".hidden"), *lost]


def test_reconcile_knows_a_file_by_any_spelling(write, tmp_path, monkeypatch):
    for name in ("d/a.txt", "d/b#1.txt", "d/mail.eml", "d/lost"):
        write(name)
    (tmp_path / "link").symlink_to("d")
    monkeypatch.chdir(tmp_path)
    sources = ["./d/a.txt", "link/b#1.txt", "d/mail.eml#note.txt"]
    documents = [Document("Text", metadata={"source": source}) for source in sources]
    assert reconcile("d", documents) == [str(tmp_path / "d/lost")]
    with pytest.raises(loadstone.UsageError):
        reconcile("absent", documents)


def test_the_native_loader_gives_the_engines_documents(site):
    site.page("/", "broken")
    site.serve("/broken", "", 403)
    native = [
        Document(d.text, id=d.id, metadata=d.metadata) for d in loadstone.load(site.url(), chunk_size=300)
    ]
    loader = LoadstoneLoader(site.url(), chunk_size=300)
    assert len(loader.ledger) == 0
    assert loader.load() == asyncio.run(loader.aload()) == native and len(native) > 1
    assert loader.ledger.get(site.url("/broken")).reason == "http-403"
    with pytest.raises(loadstone.LoadError):
        loader.raise_for_failures()
    with pytest.raises(loadstone.UsageError):
        LoadstoneLoader(site.url(), chunksize=300)


def test_the_native_loader_can_be_pickled_after_a_load(write):
    loader = LoadstoneLoader(write("a.txt", "Some text"))
    assert loader.load() == pickle.loads(pickle.dumps(loader)).load() != []
