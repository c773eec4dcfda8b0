import asyncio
import os
import subprocess
import sys
import threading
from email.message import EmailMessage

import pytest
from archives import zipped
from credentials import pem
from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document
from pdfs import pdf
from samples import PNG
from sites import html, prose

from loadstone import Failed, UsageError
from loadstone.langchain import CSVLoader, DirectoryLoader, PyPDFLoader, TextLoader

NAMES = [
    "a.txt",
    "b.md",
    "sub/c.txt",
    "sub/deep/d.md",
    "vendor/a/b.txt",
    "vendor/e.txt",
    ".h.txt",
    ".git/f.txt",
]


@pytest.fixture
def tree(write, tmp_path, monkeypatch):
    for name in NAMES:
        write(f"d/{name}", name)
    monkeypatch.chdir(tmp_path)
    return "./d"


def names(folder, **arguments):
    return [d.page_content for d in DirectoryLoader(folder, loader_cls=TextLoader, **arguments).load()]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"glob": "*.txt"},
        {"glob": "*.txt", "recursive": True},
        {"glob": ["*.md", "sub/*.txt"]},
        {"glob": "**/*.txt", "load_hidden": True},
        {"exclude": "*.md"},
        {"exclude": ["sub/c.txt", "**/e.*"]},
        {"exclude": "d/*.txt"},
        {"use_multithreading": True, "max_concurrency": 2},
        {"loader_kwargs": {"encoding": "ascii"}},
    ],
    ids=str,
)
def test_it_gives_the_originals_documents_in_name_order(tree, original, arguments):
    theirs = original.DirectoryLoader(tree, loader_cls=original.TextLoader, **arguments).load()
    theirs.sort(key=lambda document: document.metadata["source"])
    for loader_cls in (TextLoader, original.TextLoader):
        assert DirectoryLoader(tree, loader_cls=loader_cls, **arguments).load() == theirs


@pytest.mark.parametrize("pattern", ["vendor", "vendor/", "vendor/**", "**/vendor/**", "vend*", "d/vendor"])
def test_excluding_a_folder_leaves_out_all_below_it(tree, pattern):
    assert names(tree, exclude=pattern) == NAMES[:4]


def test_only_parts_below_the_root_are_hidden_or_excluded(write):
    folder = write(".data/vendor/docs/a.txt", "a").parent
    assert names(folder, exclude="vendor") == ["a"]


def test_each_file_loads_once_and_hidden_ones_when_asked(tree):
    assert names(tree, glob=["*.txt", "a.*"]) == ["a.txt"]
    assert names(tree, load_hidden=True) == sorted(NAMES)


def test_samples(tree):
    assert names(tree, glob="**/*", sample_size=2) == NAMES[:2]
    drawn = [names(tree, sample_size=4, randomize_sample=True, sample_seed=seed) for seed in (0, 0, 1)]
    assert drawn[0] == drawn[1] != drawn[2] and len(drawn[0]) == 4


def test_the_ledger_has_every_file(tree, write, warned):
    write("d/bad.txt", b"\xff")
    write("d/blank.txt")
    os.symlink("nowhere", "d/broken.txt")
    loader = DirectoryLoader(tree, loader_cls=TextLoader, silent_errors=True, exclude="vendor", sample_size=5)
    loader.load()
    assert {os.path.relpath(entry.input, "d"): entry.reason for entry in loader.ledger} == {
        **dict.fromkeys([".git/f.txt", ".h.txt"], "hidden"),
        **dict.fromkeys(["a.txt", "b.md", "sub/c.txt"]),
        "bad.txt": "unreadable",
        "blank.txt": "empty",
        "broken.txt": "broken-link",
        "sub/deep/d.md": "limit",
        **dict.fromkeys(["vendor/a/b.txt", "vendor/e.txt"], "excluded"),
    }
    assert ["broken.txt" in warned()[0], "bad.txt" in warned()[1]] == [True, True]


def test_wrong_paths_raise_at_load_time(tree, warned):
    absent, file = DirectoryLoader("absent"), DirectoryLoader("d/a.txt")
    with pytest.raises(FileNotFoundError):
        absent.load()
    with pytest.raises(ValueError, match="Expected directory"):
        file.load()
    assert names(tree, glob="*.{txt,md}") == [] and "No file" in warned()[0]


class Faulty(BaseLoader):
    def __init__(self, path):
        self.path = path

    def lazy_load(self):
        yield Document(os.path.basename(self.path))
        if self.path.endswith("b.md"):
            raise KeyError("broken")


@pytest.mark.parametrize("threads", [False, True])
def test_a_files_error_comes_in_its_turn(tree, threads):
    loader = DirectoryLoader(tree, loader_cls=Faulty, use_multithreading=threads)
    documents = []
    with pytest.raises(KeyError):
        documents.extend(loader.lazy_load())
    assert [document.page_content for document in documents] == ["a.txt", "b.md"]
    assert loader.ledger.reasons()["failed"] == {"not-reached": 4, "loader-error": 1}
    loader.silent_errors = True
    assert len(asyncio.run(loader.aload())) == 6


def test_threads_overlap_and_a_loader_needs_only_load(tree):
    together = threading.Barrier(3, timeout=5)

    class Waiting:
        def __init__(self, path):
            self.path = path

        def load(self):
            together.wait()
            return [Document(self.path)]

    loader = DirectoryLoader(tree, loader_cls=Waiting, use_multithreading=True, max_concurrency=3)
    assert [document.page_content for document in loader.load()] == [f"d/{name}" for name in NAMES[:6]]


def test_progress(tree, capsys):
    names(tree, show_progress=True)
    assert "6/6" in capsys.readouterr().err


def test_a_loaders_warnings_reach_the_ledger(write):
    loader = DirectoryLoader(write("a.csv", "a\n1,2").parent, loader_cls=CSVLoader)
    loader.load()
    assert "more cells" in loader.ledger[0].warnings[0]


@pytest.fixture
def mixed(write):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "a@example.org", "Hello"
    mail.set_content("See the note.")
    mail.add_attachment("A note.", filename="note.txt")
    write("book.pdf", pdf(["Page one.", "Page two."]))
    write("logo.png", PNG)
    write("mail.eml", mail.as_bytes())
    write("notes.md", "# Notes\n\nIntro.\n\n## Fixed\n\nA bug.")
    return write("plans.csv", "plan,price\nBasic,10\nTeam,20").parent


def test_by_default_each_file_is_one_document_of_its_type(mixed):
    loader = DirectoryLoader(mixed)
    documents = loader.load()
    assert [(os.path.basename(d.metadata["source"]), d.metadata["type"]) for d in documents] == [
        *[("book.pdf", "pdf"), ("mail.eml", "eml"), ("mail.eml#note.txt", "text")],
        *[("notes.md", "markdown"), ("plans.csv", "csv")],
    ]
    assert documents[0].page_content == "Page one.\n\nPage two."
    assert loader.ledger.counts() == {"loaded": 5, "skipped": 1}


def test_elements_and_pages(mixed):
    def load(mode):
        loader = DirectoryLoader(mixed, exclude="*.eml", loader_kwargs={"mode": mode})
        return [
            (d.metadata["filename"], d.metadata.get("page_number"), d.metadata.get("section"))
            for d in loader.load()
        ]

    pages, row = [("book.pdf", 1, None), ("book.pdf", 2, None)], ("plans.csv", None, None)
    assert load("elements") == [*pages, ("notes.md", None, "Notes"), ("notes.md", None, "Fixed"), row, row]
    assert load("paged") == [*pages, ("notes.md", None, "Notes"), row]


def test_the_default_loader_takes_the_limit_on_an_archives_members(write):
    folder = write("notes.zip", zipped({"a.txt": "One", "b.txt": "Two"})).parent
    assert len(DirectoryLoader(folder, loader_kwargs={"max_members": 2}).load()) == 2
    with pytest.raises(Failed, match="max-members"):
        DirectoryLoader(folder, loader_kwargs={"max_members": 1}).load()


def test_the_default_loader_raises_for_a_damaged_file_and_for_misuse(write):
    folder = write("guide.docx", "Not Word").parent
    with pytest.raises(Failed, match=r"guide\.docx"):
        DirectoryLoader(folder).load()
    for arguments in ({"strategy": "hi_res"}, {"mode": "all"}, {"depth": 1}):
        with pytest.raises(UsageError):
            DirectoryLoader(folder, silent_errors=True, loader_kwargs=arguments)


@pytest.mark.own_processes
@pytest.mark.parametrize("arguments", [{}, {"loader_cls": PyPDFLoader}], ids=["default", "pdf"])
def test_files_share_a_worker_that_ends_with_the_load(write, tmp_path, monkeypatch, arguments):
    workers, start = [], asyncio.create_subprocess_exec

    async def counted(*command, **options):
        workers.append(await start(*command, **options))
        return workers[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", counted)
    for number in range(20):
        write(f"{number}.pdf", pdf(["Text"]))
    assert len(DirectoryLoader(tmp_path, **arguments).load()) == 20
    (worker,) = workers
    assert worker.returncode is not None


def test_a_program_can_exit_in_the_middle_of_loads(tree, site):
    site.page("/", "slow")
    site.routes["/slow"] = lambda call: call.stall()
    script = (
        "import sys; from loadstone.langchain import *\n"
        f"loaders = DirectoryLoader('d', use_multithreading=True), RecursiveUrlLoader({site.url()!r})\n"
        "loads = [loader.lazy_load() for loader in loaders]; list(map(next, loads))\n"
        "print({'langchain_community', 'bs4', 'pypdf', 'pymupdf', 'pypdfium2'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=30)
    assert (done.returncode, done.stdout, done.stderr) == (0, "set()\n", "")


@pytest.mark.parametrize("arguments", [{}, {"loader_cls": TextLoader}])
def test_a_folder_leaks_nothing_unless_a_glob_names_it(write, tmp_path, caplog, arguments):
    files = {
        "a.txt": f"Use {pem()}",
        "b.key": pem(),
        "c.log": "C",
        "node_modules/d.txt": "D",
        "prod.env": "E",
    }
    for name, content in (files | {".gitignore": "*.log"}).items():
        write(name, content)
    loader = DirectoryLoader(tmp_path, **arguments)
    assert [document.page_content.strip() for document in loader.load()] == ["Use (private key masked)"]
    assert [entry.reason for entry in loader.ledger] == [
        "hidden",
        None,
        "secret",
        "ignored",
        "installed",
        "secret",
    ]
    assert loader.ledger.get(str(tmp_path / "a.txt")).warnings[0].startswith("Masked 1 private key")
    assert "b.key (secret)" in caplog.text
    named = DirectoryLoader(tmp_path, ["*.log", "node_modules/**/*", "prod.env"], **arguments)
    assert [document.page_content for document in named.load()] == ["C", "D", "E"]


@pytest.mark.parametrize("arguments", [{}, {"loader_cls": TextLoader}])
def test_a_file_whose_content_is_elsewhere_is_no_document(write, tmp_path, warned, arguments):
    write("a.txt", "A")
    write("b.txt", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d7a' * 16}\nsize 12\n")
    write("c.gdoc", '{"doc_id": "1abc"}')
    loader = DirectoryLoader(tmp_path, **arguments)
    assert [document.page_content for document in loader.load()] == ["A"]
    assert loader.ledger.reasons()["failed"] == {"shortcut": 2}
    assert "git lfs pull" in warned()[0]


def test_a_lone_loader_masks_too(write):
    (document,) = TextLoader(write("a.txt", f"Use {pem()}")).load()
    assert document.page_content == "Use (private key masked)\n"


def test_the_ledger_counts_the_words_that_were_left_out(write, tmp_path):
    write("d/a.html", html(prose("home"), footer="All rights reserved"))
    (loader := DirectoryLoader(str(tmp_path / "d"))).load()
    assert [entry.omitted for entry in loader.ledger] == [{"page-chrome": 3}]
