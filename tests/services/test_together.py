import json
import subprocess
import sys
import threading

import pytest

import loadstone


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_one_command_loads_a_folder_a_site_a_video_and_a_paper(youtube, arxiv, site, tmp_path):
    (tmp_path / "notes").mkdir()
    (note := tmp_path / "notes" / "plan.md").write_text("# Plan\n\nRide the tram.")
    site.page("/")
    video = youtube.add("tram_ride-1")
    arxiv.add("2001.00001v1")
    sources = ["notes", site.url(), "https://youtu.be/tram_ride-1", "arxiv:2001.00001"]
    command = [
        sys.executable,
        "-m",
        "loadstone",
        "load",
        *sources,
        "-o",
        "out.jsonl",
        "--ledger",
        "ledger.jsonl",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    types = sorted(document["metadata"]["type"] for document in lines(tmp_path / "out.jsonl"))
    assert types == ["arxiv", "arxiv", "html", "markdown", "youtube", "youtube"]
    loaded = {entry["input"] for entry in lines(tmp_path / "ledger.jsonl") if entry["outcome"] == "loaded"}
    assert loaded == {str(note), site.url(), video, "https://arxiv.org/abs/2001.00001"}
    # The command ran with the real interval.
    lookup, download = arxiv.site.seen
    assert download.time - lookup.time >= 3


def test_a_sites_credentials_reach_neither_service(youtube, arxiv):
    arxiv.add("2001.00001v1")
    sources = youtube.add("tram_ride-1"), "arxiv:2001.00001"
    assert len(list(loadstone.load(*sources, abstracts=True, header="X-Key: 1", auth="user:secret"))) == 3
    for seen in youtube.site.seen + arxiv.site.seen:
        assert "X-Key" not in seen.headers and "Authorization" not in seen.headers


def test_documents_and_the_ledger_do_not_depend_on_the_mirror(youtube, arxiv, new_site, monkeypatch):
    def load():
        run = loadstone.load("youtube:tram_ride-1", "arxiv:2001.00001", abstracts=True)
        return sorted(run, key=lambda document: document.id), {entry.input for entry in run.ledger}

    youtube.add("tram_ride-1")
    arxiv.add("2001.00001v1")
    first = load()
    other = new_site()
    other.routes = {
        "/mirror" + path: route for path, route in (youtube.site.routes | arxiv.site.routes).items()
    }
    monkeypatch.setenv("LOADSTONE_YOUTUBE_URL", other.url("/mirror/"))
    monkeypatch.setenv("LOADSTONE_ARXIV_URL", other.url("/mirror"))
    assert load() == first
    assert len(other.seen) == 4
    assert "127.0.0.1" not in repr(first)


def test_a_crawls_link_to_a_paper_does_not_hide_its_failure(arxiv, site):
    paper = "https://arxiv.org/abs/2001.00001"
    site.page("/", paper)
    crawled, lookup = threading.Event(), arxiv.site.routes["/api/query"]
    arxiv.site.routes["/api/query"] = lambda call: (crawled.wait(15), lookup(call))
    run = loadstone.load(site.url(), paper)
    for _ in run:
        crawled.set()
    assert run.ledger.get(paper).reason == "not-found"


def test_a_mirror_must_be_a_url(monkeypatch):
    monkeypatch.setenv("LOADSTONE_ARXIV_URL", "127.0.0.1:8000")
    with pytest.raises(loadstone.UsageError, match="LOADSTONE_ARXIV_URL"):
        loadstone.load("arxiv:2001.00001")


def test_public_only_refuses_a_private_mirror(youtube, arxiv):
    run = loadstone.load(youtube.add("tram_ride-1"), "arxiv:2001.00001", public_only=True)
    assert list(run) == []
    assert [entry.reason for entry in run.ledger] == ["private-address"] * 2
    assert youtube.site.seen == arxiv.site.seen == []


def test_a_folder_that_is_named_like_a_url_is_a_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "arxiv.org" / "abs" / "2001.00001").mkdir(parents=True)
    (folder / "note.txt").write_text("Saved by hand.")
    monkeypatch.chdir(tmp_path)
    assert [document.text for document in loadstone.load("arxiv.org/abs/2001.00001")] == ["Saved by hand."]
