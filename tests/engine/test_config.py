"""The config file keeps secrets and exclusions, however the command is given."""

import pytest
from runs import records, write_files
from sync.syncing import command

import loadstone

FILES = {
    "docs/guide.md": "Open",
    "docs/drafts/next.md": "Draft",
    "docs/private/pay.md": "Pay",
    "more/a.md": "More",
}
CONFIG = """
store = "state"
prune = true
exclude = ["private/"]
[[source]]
from = "docs"
exclude = ["drafts/"]
[[source]]
from = "more"
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "project", FILES))
    return tmp_path / "project"


def texts(documents):
    return sorted(document.text for document in documents)


def test_exclusions_add_up(project):
    write_files(project, {"loadstone.toml": CONFIG})
    assert texts(loadstone.load()) == ["More", "Open"]
    assert [record["text"] for record in records(command("load", "--exclude", "a.md").stdout)] == ["Open"]


@pytest.mark.parametrize(
    ("file", "folder", "arguments"),
    [
        ("loadstone.toml", ".", ["docs", "--store", "state"]),
        ("loadstone.toml", ".", ["./docs/"]),
        ("loadstone.toml", "..", ["project/docs", "--store", "project/state"]),
        ("nightly.toml", ".", ["docs", "--store", "state"]),
        ("nightly.toml", ".", ["docs", "--config", "nightly.toml"]),
    ],
)
def test_naming_a_source_keeps_the_stores_settings_and_its_other_sources(
    project, monkeypatch, file, folder, arguments
):
    write_files(project, {file: CONFIG})
    command("sync", "--config", file)
    write_files(project, {"docs/guide.md": "Edited"})
    monkeypatch.chdir(folder)
    for _ in range(2):
        assert command("sync", *arguments).returncode == 0
        assert texts(loadstone.export(project / "state")) == ["Edited", "More"]


@pytest.mark.parametrize("source", ["docs/private", "docs/drafts/next.md", "."])
def test_a_folder_that_would_escape_a_listed_ones_patterns_is_refused(project, source):
    write_files(project, {"loadstone.toml": CONFIG})
    with pytest.raises(loadstone.UsageError, match="overlaps"):
        loadstone.sync(source)


def test_a_file_that_names_no_store_serves_any(project):
    write_files(project, {"loadstone.toml": CONFIG.replace('store = "state"', "")})
    assert loadstone.sync("docs", store="other").added == 1


def test_another_store_has_settings_of_its_own(project):
    write_files(project, {"loadstone.toml": CONFIG})
    assert loadstone.sync("docs", store="other").added == 3


def test_the_files_credentials_go_only_to_its_own_sites(project, new_site):
    listed, other = new_site(), new_site()
    config = f'store = "state"\nheader = ["X-Key: 1"]\n[[source]]\nfrom = "{listed.url()}"'
    write_files(project, {"loadstone.toml": config})
    for site in (listed, other):
        site.page("/a/")
        loadstone.sync(site.url("/a/"))
    assert [site.hits("/a/")[0].headers["X-Key"] for site in (listed, other)] == ["1", None]


def test_a_variable_is_taken_from_the_environment(project, site, monkeypatch):
    site.page("/")
    headers = '{ X-Key = "Bearer ${DOCS_KEY}", X-Plain = "$${DOCS_KEY} $5" }'
    write_files(
        project, {"loadstone.toml": f'store = "s"\n[[source]]\nfrom = "{site.url()}"\nheader = {headers}'}
    )
    monkeypatch.setenv("DOCS_KEY", 'a"b\\1')
    loadstone.sync()
    sent = site.hits("/")[0].headers
    assert (sent["X-Key"], sent["X-Plain"]) == ('Bearer a"b\\1', "${DOCS_KEY} $5")
    monkeypatch.delenv("DOCS_KEY")
    with pytest.raises(loadstone.UsageError, match="DOCS_KEY is not set"):
        loadstone.sync()
    assert len(records(command("export").stdout)) == 1


def test_the_config_is_no_document_under_any_name(project):
    write_files(project, {"more/job.txt": 'password = ["sesame"]\nhidden = true\n[[source]]\nfrom = "."'})
    run = loadstone.load(config="more/job.txt")
    assert texts(run) == ["More"]
    assert run.ledger.get(project / "more/job.txt").reason == "secret"
