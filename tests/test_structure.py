"""The shape of the package: which way imports point, and what is public."""

import ast
import functools
import graphlib
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "loadstone"

PUBLIC = {
    "loadstone": """load aload parse extract sync export Run AsyncRun SyncResult Ledger Entry Outcome Document
        Change File Part Input Store Failed Missing Skipped LoadstoneError UsageError LoadError StoreError
        SinkError ClusterError EmbeddingError Hit Hits __version__""",
    "loadstone.langchain": """LoadstoneLoader RecursiveUrlLoader DirectoryLoader TextLoader CSVLoader
        JSONLoader PyPDFLoader PyMuPDFLoader Docx2txtLoader YoutubeLoader TranscriptFormat ArxivLoader
        LoaderSource to_schema reconcile""",
    "loadstone.haystack": "Crawler LinkContentFetcher LoadstoneSource",
    "loadstone.llamaindex": "LoadstoneReader ReaderSource",
}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
DROP_INS = {"langchain", "haystack", "llamaindex"}
# All that a drop-in may take from the engine and the crawl: the three seams, and what they are called with.
SEAMS = {
    "_engine.stream": ["results"],
    "_engine.run": ["Job"],
    "_crawl.policy": ["DropInPolicy", "Rendered", "Scope", "error_in"],
    "_crawl.source": ["WebSource"],
    "_engine.session": ["Session"],
}
# Sources to put in a job and functions that run nothing, as their packages export them.
HELPERS = {
    *("_sources", "_sources.arxiv", "_sources.files", "_sources.youtube"),
    *("_html", "_net", "_net.compression", "_net.environment", "_net.guard", "_parsers.as_is", "_text"),
}


def floors():
    """Each package's row in the table of the architecture page, from the top."""
    rows = re.findall(
        r"^\| (`\w+`(?:, `\w+`)*) \|", (ROOT / "docs/maintainers/architecture.md").read_text(), re.M
    )
    named = {name: floor for floor, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    return {"": 0, **named}  # only a front end may use the public package


@functools.cache
def nodes_of(module):
    return list(ast.walk(ast.parse(MODULES[module].read_bytes())))


def imports_of(importer):
    """The module and name of each import of our own, even inside a function or for types alone."""
    for node in nodes_of(importer):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            for alias in node.names if node.module in MODULES else ():
                whole = f"{node.module}.{alias.name}"
                yield (whole, "") if whole in MODULES else (node.module, alias.name)


def package_of(module):
    return ".".join(module.split(".")[1:2])


def imports_between_packages():
    for importer in MODULES:
        if package_of(importer) not in ("", "__main__"):
            for module, name in imports_of(importer):
                if package_of(module) != package_of(importer):
                    yield importer, module, name


def test_imports_point_down():
    floor, found = floors(), list(imports_between_packages())
    assert len(found) > 100
    assert [each for each in found if floor[package_of(each[1])] < floor[package_of(each[0])]] == []


@pytest.mark.parametrize("unit", [str, package_of], ids=["modules", "packages"])
def test_imports_form_no_circle(unit):
    sorter = graphlib.TopologicalSorter()
    for importer in MODULES:
        sorter.add(unit(importer), *{unit(module) for module, _ in imports_of(importer)} - {unit(importer)})
    assert len(list(sorter.static_order())) > 20  # a circle raises, and is named


def test_the_drop_ins_stand_on_three_seams():
    floor = floors()
    taken = {
        (module.removeprefix("loadstone."), name)
        for importer, module, name in imports_between_packages()
        if package_of(importer) in DROP_INS and 0 < floor[package_of(module)] < floor["_model"]
    }
    assert {module for module, _ in taken} - HELPERS == set(SEAMS)
    assert [(module, name) for module, name in taken if name not in SEAMS.get(module, [name])] == []


def test_only_the_store_speaks_sql():
    speakers = {
        package_of(module)
        for module in MODULES
        for node in nodes_of(module)
        if isinstance(node, ast.Attribute) and node.attr in ("execute", "executemany", "executescript")
        if module != "loadstone._sinks.pgvector"  # its SQL is for a server
    }
    assert speakers == {"_store"}


@pytest.mark.parametrize("apart", ["._parsers.pdf", "._parsers.office"])
def test_no_two_classes_share_a_name(apart):
    """PDFs and office files each have paragraphs and tables of their own, and never meet."""
    trees = [nodes_of(module)[0] for module in MODULES if apart not in module]
    names = [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    assert [name for name in names if names.count(name) > 1 and name[0] != "_"] == []


def test_every_other_module_is_private():
    names = {path.stem for path in PACKAGE.glob("[!_]*")} - {"py"}
    assert {f"loadstone.{name}" for name in names} | {"loadstone"} == set(PUBLIC)
    assert [path for name in names for path in (PACKAGE / name).glob("[!_]*.py")] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_names(name):
    module = importlib.import_module(name)
    assert sorted(module.__all__) == sorted(PUBLIC[name].split())
    assert all(getattr(module, public) is not None for public in module.__all__)


def test_help_imports_nothing_heavy():
    script = (
        "import sys, loadstone._cli; print(*{'asyncio', 'aiohttp', 'sqlite3', 'turbohtml'} & {*sys.modules})"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split() == []
    )
