import gzip
import io
import os
import random
import subprocess
import sys
import zipfile

import pytest
from samples import PNG, Loaded, epub, open_document, package, workbook

from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Part
from loadstone._parsers.detect import kind_of
from loadstone._parsers.file import File
from loadstone._parsers.run import parse_file

PAGE = b"<!DOCTYPE html><html><body><p>Hello</p></body></html>"
PDF = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"
NOISE = random.Random(1).randbytes(2000)
BOOK = workbook(["a", "b"], [1, 2])


def outcome(name, content, **served):
    try:
        return kind_of(File(name, content, **served))
    except Problem as problem:
        return f"{problem.outcome} {problem.reason}"


BY_NAME_AND_BYTES = [
    ("A.CSV", b"a,b", "csv"),
    ("a.csv", b"BMI,MZ\n1,2", "csv"),
    ("a.md", PAGE, "markdown"),
    ("a.txt", PAGE, "html"),
    ("a.txt", b"%PDF-1.7 is how such a file begins.", "text"),
    ("a.txt", PDF, "pdf"),
    ("a.txt", "Привет, мир. Это текст.".encode("utf-16-le"), "text"),
    ("a.log", b"one\0two" + b" and more" * 20, "text"),
    ("a.html", PDF + NOISE, "pdf"),
    ("a.pdf", PAGE, "html"),
    ("a.pdf", b"junk\n" + PDF, "pdf"),
    ("a.doc", rb"{\rtf1 Hello}", "rtf"),
    ("a.xls", BOOK, "xlsx"),
    ("a.csv", BOOK, "xlsx"),
    ("a.zip", BOOK, "xlsx"),
    ("a.xls", b"a\tb\n1\t2\n", "tsv"),
    ("a.xls", b"<table><tr><td>1", "html"),
    ("book", epub("<p>Hi</p>"), "epub"),
    ("talk", open_document("presentation", ""), "odp"),
    ("scan", PNG, "image"),
    ("export", b"a,b\n1,2\n", "csv"),
    ("NOTES", b"Well, yes.\nNo, never.\n", "text"),
    ("Makefile", b"all:\n\techo", "text"),
    ("a.txt", b"", "skipped empty"),
    ("a.mp3", NOISE, "skipped not-a-document"),
    ("program", b"\x7fELF" + bytes(100), "skipped not-a-document"),
    ("a.svg", b"<svg/>", "skipped not-a-document"),
    ("a.ts", (b"G" + NOISE[:187]) * 5, "skipped not-a-document"),
    ("a.bin", NOISE, "failed unsupported-type"),
    ("a.zip", package({"a.txt": "Hi"}), "archive"),
    ("a.zip", package({"word/documents/a.md": "Hi"}), "archive"),
    ("a.zip", b"Service unavailable", "failed corrupt"),
    ("a.7z", b"7z\xbc\xaf" + NOISE, "failed unsupported-type"),
    ("a.csv.gz", gzip.compress(b"a,b"), "archive"),
    ("a.docx", b"This is no document.", "failed corrupt"),
    ("a.xlsx", BOOK[:500], "failed corrupt"),
    ("a.pdf", NOISE, "failed corrupt"),
    ("a.txt", NOISE, "failed corrupt"),
    ("a.txt", bytes(500), "failed corrupt"),
]


@pytest.mark.parametrize(
    ("name", "content", "expected"), BY_NAME_AND_BYTES, ids=lambda value: ascii(value)[:16]
)
def test_the_ending_decides_unless_the_bytes_disagree(name, content, expected):
    assert outcome(name, content) == expected


@pytest.mark.parametrize(
    ("name", "media_type", "content", "expected"),
    [
        ("a.md", "text/html", b"<p>Hello", "html"),
        ("a.js", "text/html", PAGE, "html"),
        ("a.md", "text/plain", b"# Hello", "markdown"),
        ("get.php", "text/csv; charset=utf-8", b"a,b", "csv"),
        ("get.php", "application/octet-stream", PDF, "pdf"),
        ("get.php", None, PAGE, "html"),
        ("get", "text/html", PDF, "pdf"),
        ("a.csv", "application/vnd.ms-excel", b"a,b", "csv"),
        ("a.ipynb", "application/json", b"{}", "notebook"),
        ("a.py", "text/x-python", b"pass", "code"),
        ("style", "text/css", b"p {}", "skipped not-a-document"),
        ("a.js", "text/plain", b"go()", "skipped not-a-document"),
        ("logo", "image/svg+xml", b"<svg/>", "skipped not-a-document"),
    ],
)
def test_a_server_outranks_the_ending_unless_it_is_vague(name, media_type, content, expected):
    assert outcome(name, content, url=f"https://example.org/{name}", media_type=media_type) == expected


def test_a_part_that_need_not_be_read_may_be_damaged():
    with zipfile.ZipFile(io.BytesIO(BOOK)) as book:
        at = book.getinfo("[Content_Types].xml").header_offset + 80
    assert Loaded("a.xlsx", BOOK[:at] + bytes(20) + BOOK[at + 20 :]).texts == ["a: 1\nb: 2"]


def test_blank_text_is_empty():
    with pytest.raises(Skipped, match="empty"):
        Loaded("a.md", "\ufeff \n\n")


def test_a_file_that_cannot_be_opened_is_unreadable(tmp_path):
    with pytest.raises(Failed, match="unreadable"):
        list(parse_file(File("a.txt", tmp_path / "gone.txt")))


def test_the_unpacked_size_is_limited():
    with pytest.raises(Failed, match=r"too-large.*--max-unpacked"):
        Loaded("a.epub", epub("<p>a</p>" * 100_000), max_unpacked="100KB")


def test_a_callers_parser_comes_first_and_is_held_to_the_schema():
    def parse(file):
        yield Part(" ")
        yield Part(file.read().decode().upper(), {"a": None, "b": "", "c": float("nan"), "d": 0, "e": ["x"]})

    loaded = Loaded("A.TXT", "hi", parsers={"txt": parse})
    assert (loaded.texts, loaded.metadata) == (["HI"], [{"type": "text", "d": 0, "e": "x"}])


@pytest.mark.parametrize(("raised", "seen"), [(KeyError("x"), Failed), (MemoryError(), MemoryError)])
def test_a_parsers_error_is_the_files_failure(raised, seen):
    def parse(file):
        raise raised

    with pytest.raises(seen):
        Loaded("a.x", "hi", parsers={".x": parse})


def run(script, **environment):
    script = "from loadstone._parsers.run import File, parse_file\n" + script
    return subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | environment, text=True
    ).strip()


def test_another_package_adds_a_parser(tmp_path):
    (tmp_path / "shout.py").write_text("from loadstone._model import Part\nparse = lambda file: [Part('HI')]")
    about = tmp_path / "shout-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: shout\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[loadstone.parsers]\nshout = shout:parse\n")
    script = "[part] = parse_file(File('a.Shout', b'hi')); print(part.text, part.metadata)"
    assert run(script, PYTHONPATH=str(tmp_path)) == "HI {'type': 'shout'}"


def test_parsing_needs_no_network_and_no_system_program(tmp_path):
    for name, content in {"a.txt": b"Hi", "a.xlsx": BOOK, "a.epub": epub("<p>Hi</p>"), "page": PAGE}.items():
        (tmp_path / name).write_bytes(content)
    script = f"""
import pathlib, sys
def forbid(event, arguments):
    assert not event.startswith(("socket.", "subprocess.")), event
sys.addaudithook(forbid)
print(sum(len(list(parse_file(File(path.name, path)))) for path in pathlib.Path({str(tmp_path)!r}).iterdir()))
"""
    assert run(script, PATH="") == "4"


def test_a_worker_imports_nothing_slow_for_a_page_or_a_plain_text():
    script = """
import sys, loadstone._crawl.parsing
for name, content in (("a.md", "# Café"), ("a.txt", "Tea"), ("a.html", "<p>Tea")):
    list(parse_file(File(name, content.encode(), seeks_installed_parsers=False)))
print({"asyncio", "importlib.metadata", "ssl"} & set(sys.modules))
"""
    assert run(script) == "set()"


def test_the_patterns_that_are_compiled_late_are_sound():
    script = """
import gc, loadstone._crawl.parsing, loadstone._parsers.markdown, loadstone._regex
print(len([each.groups for each in gc.get_objects() if isinstance(each, loadstone._regex._Lazy)]))
"""
    assert int(run(script)) > 100
