"""The shape of the package: which way imports point, and what is public."""

import ast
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
        Change File Part Failed Skipped LoadstoneError UsageError LoadError StoreError SinkError ClusterError
        __version__""",
    "loadstone.langchain": """LoadstoneLoader RecursiveUrlLoader DirectoryLoader TextLoader CSVLoader
        JSONLoader PyPDFLoader PyMuPDFLoader Docx2txtLoader YoutubeLoader TranscriptFormat ArxivLoader
        to_schema reconcile""",
    "loadstone.haystack": "Crawler LinkContentFetcher LoadstoneSource",
    "loadstone.llamaindex": "LoadstoneReader",
}


def floors():
    """Each package's row in the table of the architecture page, from the top."""
    rows = re.findall(r"^\| (`\w+`(?:, `\w+`)*) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    return {name: floor for floor, row in enumerate(rows) for name in re.findall(r"\w+", row)}


def imports_between_packages():
    for path in sorted(PACKAGE.rglob("*.py")):
        importer = path.relative_to(PACKAGE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and not importer.startswith("__"):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for name in ((start + alias.name).split(".") for alias in node.names):
                    if name[0] == "loadstone" and name[1:2] != [importer]:
                        yield path.relative_to(PACKAGE), importer, ".".join(name[1:2])


def test_imports_point_down():
    floor, found = floors(), list(imports_between_packages())
    assert len(found) > 100
    assert [f"{path} imports {name}" for path, own, name in found if floor[name] < floor[own]] == []


def test_no_two_packages_import_each_other():
    pairs = {(importer, imported) for _, importer, imported in imports_between_packages()}
    assert {pair for pair in pairs if pair[::-1] in pairs} == set()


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
