"""`loadstone why`."""

import pytest
from samples import package
from sync.syncing import command, fill, write


def why(nights, name):
    result = command("why", name, "--store", nights.store)
    assert result.returncode == 0
    return {line[:14].strip(": "): line[14:] for line in result.stdout.splitlines()}


def test_a_page_through_its_life(web, site):
    url = site.url(fill(site, 2)[0])
    web()
    loaded = why(web, url + "#part")
    assert (loaded["input"], loaded["outcome"], loaded["found on"]) == (url, "loaded", site.url())
    site.serve("/p0", status=503)
    web()
    stale = why(web, url)
    assert (stale["reason"], stale["last loaded"]) == ("http-503", loaded["last loaded"])
    assert "Try later" in stale["what to do"]
    assert stale["stale since"] >= stale["last good"]
    site.serve("/p0", status=404)
    web()
    assert "a sync that finds the same will remove" in why(web, url)["note"]
    web()
    assert (why(web, url)["outcome"], why(web, url).get("documents")) == ("missing", None)
    assert "removed its documents" in why(web, url)["note"]
    site.redirect("/p0", "/p1")
    web()
    assert site.url("/p1") in why(web, url)["what to do"]


def test_a_page_that_is_no_longer_linked_says_so(web, site):
    fill(site, 2)
    web()
    fill(site, 1)
    assert [entry.input for entry in web().ledger if entry.detail] == [site.url("/p1")]
    assert "Kept 1 page that no link led to" in web.result.advice[0]
    assert "--prune" in why(web, site.url("/p1"))["what to do"]
    site.serve("/", status=503)
    assert not web().ledger.get(site.url("/p1")).detail


def test_another_spelling_leads_to_the_input(web, site, folder):
    url = site.url(fill(site, 12)[1])
    web(site.url(), folder)
    for spelling in (
        url + "/",
        url + "?from=mail",
        url.replace("http:", "https:"),
        url.removeprefix("http://"),
    ):
        assert why(web, spelling)["similar"] == url
    assert why(web, "1.note")["similar"] == str(folder / "1.note")
    assert "similar" not in why(web, site.url("/p"))


def test_a_member_is_found_by_its_name_and_a_source_has_no_outcome(files, folder):
    (folder / "a.zip").write_bytes(package({"deploy.note": "Deploy"}))
    files()
    assert why(files, "deploy.note")["similar"] == f"{folder / 'a.zip'}#deploy.note"
    assert why(files, str(folder)).keys() == {"input", "why"}


def test_urls_never_met(web, site):
    site.page("/docs/")
    site.serve("/robots.txt", "User-agent: *\nDisallow: /docs/private", type="text/plain")
    web(site.url("/docs/"), exclude="drafts/", depth=2)
    rules = {
        "/blog/a": "out-of-scope",
        "/docs/drafts/a": "excluded",
        "/docs/private/a": "robots",
        "/docs/logo.png": "not-a-document",
        "/docs/a": "within --depth 2",
    }
    for path, rule in rules.items():
        assert rule in why(web, site.url(path))["why"]
    site.serve("/docs/", status=503)
    web(site.url("/docs/"))
    assert "http-503" in why(web, site.url("/docs/a"))["why"]


@pytest.mark.parametrize(
    ("name", "label", "words"),
    [
        ("0.note", "outcome", "loaded"),
        ("bad.note", "what to do", "Save it again"),
        (".git/config", "why", "hidden"),
        ("drafts/a.note", "why", "excluded"),
        ("a.txt", "why", "no --include"),
        ("link/a.note", "why", "link-leaves-folder"),
        ("later.note", "why", "Sync again"),
        ("never.note", "why", "no such file"),
        ("sub", "why", "is a folder"),
        ("../elsewhere.note", "why", "out-of-scope"),
        (".", "why", "is a source"),
    ],
)
def test_files(files, folder, monkeypatch, name, label, words):
    write(folder, {"bad.note": "damaged", ".git/config": "", "drafts/a.note": "Draft", "sub/a.note": "A"})
    (folder / "link").symlink_to(folder.parent)
    files(exclude="drafts/", include="*.note")
    monkeypatch.chdir(write(folder, {"later.note": "Later"}))
    assert words in why(files, name)[label]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("build/a.note", 'ignored: It matches "build/" in'),
        ("later.log", 'ignored: It matches "*.log" in'),
        ("node_modules/lib/a.note", "installed: It holds installed packages"),
        ("node_modules/lib/never.note", "installed: "),
        ("later.env", "secret: "),
    ],
)
def test_files_that_stay_out_by_default(files, folder, monkeypatch, name, words):
    write(folder, {".gitignore": "build/\n*.log", "build/a.note": "A", "node_modules/lib/a.note": "A"})
    files()
    monkeypatch.chdir(write(folder, {"later.log": "Later", "later.env": "A=1"}))
    assert why(files, name)["why"].startswith(words)


def test_videos_and_papers_go_by_their_urls(files):
    files()
    assert why(files, "arxiv:1706.03762")["input"] == "https://arxiv.org/abs/1706.03762"
    assert why(files, "https://youtu.be/abcdefghijk")["input"].endswith("/watch?v=abcdefghijk")
    assert "no playlist listed it" in why(files, "youtube:abcdefghijk")["why"]
    assert "no query listed it" in why(files, "arxiv:1706.03762")["why"]


def test_a_paper_that_a_failed_query_may_have_listed(web, site, monkeypatch):
    monkeypatch.setenv("LOADSTONE_ARXIV_URL", site.origin)
    site.otherwise = lambda call: call.answer("", 403)
    web("arxiv:attention")
    assert "arxiv:attention failed" in why(web, "arxiv:1706.03762")["why"]


def test_a_source_no_longer_named(files, folder, tmp_path):
    files(folder, other := write(tmp_path / "other", {"0.note": "Quay", "1.note": "Dock"}))
    files()
    assert "--prune" in why(files, other / "0.note")["what to do"]
    files(prune=True)
    assert "held back" in why(files, other / "0.note")["note"]
    assert "note" not in why(files, folder / "0.note")
