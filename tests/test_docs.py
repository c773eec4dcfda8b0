"""The manual's examples run, its links lead somewhere, and its references are those of the code."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_arxiv import FakeArxiv
from fake_desk import FakeDesk
from fake_youtube import FakeYouTube
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore

from loadstone._cli.commands import loadstone as command
from loadstone._errors import REASONS

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
# These name the flags of other programs too.
FOREIGN_FLAGS = ("docs/maintainers/", "docs/benchmarks.md", "docs/haystack.md", "docs/migration.md")
PROBLEMS = {"Duplicate", "Skipped", "Missing", "Failed", "Transient", "NoBrowser"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("loadstone ")]


@pytest.fixture
def localise(site, new_site, tmp_path, monkeypatch):
    """Sets up all that the examples name, and gives a function that points their URLs at it."""
    site.page("/", "/status.html")
    site.page("/status.html")
    FakeYouTube(new_site(), monkeypatch).add("GJLlxj_dtq8")
    FakeArxiv(new_site(), monkeypatch).add("1605.08386v1")
    desk = FakeDesk(new_site(), 4)
    for folder in ("handbook", "examples/demo/handbook"):
        shutil.copytree(ROOT / "examples/demo/handbook", tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def localise(example):
        example = example.replace(r"docs\.example\.org", re.escape(site.origin))
        example = example.replace("https://desk.example.org", desk.site.origin)
        return example.replace("https://docs.example.org", site.origin)

    (tmp_path / "loadstone.toml").write_text(localise(blocks("docs/usage.md", "toml")[0]))
    return localise


@pytest.mark.parametrize("page", list(filter(commands, PAGES)))
def test_the_commands_succeed(page, localise):
    for line in commands(page):
        arguments = shlex.split(localise(line), comments=True)[1:]
        assert command.main(arguments, standalone_mode=False) == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_programs_run_with_no_failed_input(page, localise, caplog):
    stores = ("vector_store", "staging", "production")
    names = {name: InMemoryVectorStore(DeterministicFakeEmbedding(size=4)) for name in stores}
    for example in ["import loadstone", *blocks(page, "python")]:
        exec(localise(example), names)
        assert all(names[name] for name in ("documents", "windows", "abstracts") if name in names), example
    assert [record.message for record in caplog.records if record.name.startswith("loadstone")] == []


def test_the_demo_answers_with_a_citation_and_names_the_file_that_failed():
    script = [sys.executable, ROOT / "examples/demo/run.py"]
    demo = subprocess.run(script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert demo.returncode == 0, demo.stdout
    _, _, first, quiet, refunds, _, lacking, _, answered = demo.stdout.split("\n$ loadstone ")
    assert re.search(r"Synced 5 inputs .*\n +5 loaded", first)
    assert re.search(r"0 added, 0 updated, 0 removed\n +5 unchanged", quiet)
    assert "ten working days" in refunds and "handbook.pdf#page=2" in refunds
    assert "parental-leave.pdf" in lacking and "--password" in lacking and "sixteen" not in lacking
    assert "sixteen weeks" in answered and "parental-leave.pdf#page=1" in answered


def test_the_references_are_current():
    made = runpy.run_path(ROOT / "scripts/reference.py")["pages"]()
    stale = [path.name for path, text in made.items() if path.read_text(encoding="utf-8") != text]
    assert (len(made), stale) == (3, []), "run scripts/reference.py"


def test_every_flag_that_is_named_exists():
    flags = {flag for each in command.commands.values() for option in each.params for flag in option.opts}
    guides = "".join(text for page, text in PAGES.items() if not page.startswith(FOREIGN_FLAGS))
    named = set(re.findall(r"`(--[a-z-]+)", guides))
    assert len(named) > 40
    assert named - flags - {"--help"} == set()


def test_every_reason_code_is_in_the_table():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.py"))
    raised = set(re.findall(rf'\b(?:{"|".join(PROBLEMS)})\(\s*"([\w-]+)"', sources))
    assert len(raised) > 40
    assert raised - {code for _, code in REASONS} == set()


def test_the_files_that_are_named_exist():
    paths = re.findall(r"`(_\w+/[\w/]+\.py)`", "".join(PAGES.values()))
    assert len(paths) > 30
    assert [path for path in paths if not (ROOT / "src/loadstone" / path).exists()] == []


def test_every_link_leads_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.M)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    broken = []
    for page, text in PAGES.items():
        prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", text, flags=re.S | re.M)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page}: {name}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"]({page})" not in PAGES["README.md"]] == ["README.md"]
