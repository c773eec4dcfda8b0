"""Rules that must hold on every path that does a job, not only on the main one."""

import functools
import gzip
import os
import threading
import time
from email.message import EmailMessage

import pytest
from programs import require
from runs import command, crawl, load_folder, run, write_files
from sites import html, prose

import loadstone
from loadstone.haystack import LinkContentFetcher
from loadstone.langchain import DirectoryLoader


def test_the_fetcher_refuses_a_compressed_body_that_breaks_off(site):
    site.serve("/", gzip.compress(prose("/", 50).encode())[:-100], headers={"Content-Encoding": "gzip"})
    fetcher = LinkContentFetcher(raise_on_failure=False, retry_attempts=0)
    fetcher.run([site.url()])
    assert [(entry.outcome, entry.reason) for entry in fetcher.ledger] == [("failed", "cut-short")]


@pytest.mark.parametrize("host", ["files", "outside", "youtube"])
def test_a_hosts_name_does_not_put_it_with_other_sources(site, tmp_path, host):
    start = f"http://{host}/"
    site.page(start, "/next")
    site.page(f"{start}next")
    result = run(write_files(tmp_path, {"a.txt": "A note"}), start, proxy=site.origin)
    assert sorted(result.sources) == [str(tmp_path / "a.txt"), start, f"{start}next"]


def test_a_plug_in_that_comes_or_goes_has_stored_files_read_again(tmp_path):
    files = {
        "in/a.memo": "quiet words",
        "site/loud-1.dist-info/METADATA": "Name: loud\nVersion: 1\n",
        "site/loud-1.dist-info/entry_points.txt": "[loadstone.parsers]\nmemo = loud:parse\n",
        "site/loud.py": "from loadstone import *\ndef parse(file): yield Part(file.read().decode().upper())",
    }
    write_files(tmp_path, files)
    for packages, text in [("none", "quiet words"), ("site", "QUIET WORDS"), ("none", "quiet words")]:
        command("sync", "in", "--store", "store", cwd=tmp_path, env=os.environ | {"PYTHONPATH": packages})
        assert [document.text for document in loadstone.export(tmp_path / "store")] == [text]


@pytest.mark.parametrize(
    ("options", "fate"),
    [
        ({}, "loaded"),
        ({"exclude": ["*.csv"]}, "skipped: excluded"),
        ({"include": ["*.eml"]}, "loaded"),
        ({"max_pages": 1}, "skipped: limit"),
    ],
)
def test_patterns_and_limits_apply_to_an_attachment(tmp_path, options, fate):
    message = EmailMessage()
    message["From"], message["Subject"] = "sales@example.org", "Prices"
    message.set_content("See the table.")
    message.add_attachment(b"plan,price\nTeam,49\n", "text", "csv", filename="plans.csv")
    result = load_folder(write_files(tmp_path, {"a.eml": bytes(message)}), **options)
    assert result.fates == {"a.eml": "loaded", "a.eml#plans.csv": fate}


def test_a_browsers_requests_count_as_connections(site):
    require("chromium")
    busy, overlapped = threading.Lock(), []

    def word(call):
        if busy.acquire(blocking=False):
            time.sleep(0.05)
            busy.release()
        else:
            overlapped.append(call.path)
        call.answer(prose(call.path, 1))

    site.routes["/word"] = word
    script = "for (const n of '123456') fetch('/word?' + n).then(r => r.text()).then(t => app.innerHTML += t)"
    site.serve("/", f"<title>App</title><div id=app></div><script>{script}</script>")
    assert (crawl(site, connections=1).text.count("This is about"), overlapped) == (6, [])


@pytest.mark.parametrize("is_sync", [False, True])
def test_quiet_does_not_silence_pythons_warning(tmp_path, caplog, is_sync):
    write_files(tmp_path, {"loadstone.toml": 'quiet = true\n[[source]]\nfrom = "absent"\n'})
    config = tmp_path / "loadstone.toml"
    loadstone.sync(config=config, store=tmp_path / "store") if is_sync else run(config=config)
    assert [record.levelname for record in caplog.records if record.name == "loadstone"] == ["WARNING"]


def test_the_directory_loader_skips_what_a_load_skips(tmp_path):
    write_files(tmp_path, {"a.txt": "A note", "loadstone.toml": 'auth = "me:secret"', "~$a.docx": "lock"})
    assert [document.page_content for document in DirectoryLoader(str(tmp_path)).load()] == ["A note"]


def test_links_are_followed_whoever_parses_the_page(site):
    site.page("/a.html", "/b.html")
    site.serve("/b.html", html(prose("b")))
    parsers = {".html": lambda file: [loadstone.Part(f"Seen {file.name}")]}
    assert crawl(site, "/a.html", parsers=parsers).text == "Seen a.html\nSeen b.html"


def weigh(text, weight):
    return len(text.split()) * weight


@pytest.mark.parametrize(
    "counter",
    [lambda weight: functools.partial(weigh, weight=weight), lambda weight: lambda text: weigh(text, weight)],
)
def test_another_counter_cuts_anew_and_the_same_one_does_not(tmp_path, counter):
    folder = write_files(tmp_path / "in", {"a.html": html(prose("a", 20))})

    def sync(weight):
        options = {"chunk_size": 200, "count_tokens": counter(weight)}
        result = loadstone.sync(folder, store=tmp_path / "store", **options)
        assert list(loadstone.export(tmp_path / "store")) == run(folder, **options).documents
        return result.added

    assert [bool(sync(weight)) for weight in (1, 5, 5)] == [True, True, False]


@pytest.mark.parametrize("date", ["31.12.2024", "31 December 2024", "2024/12/31"])
def test_a_page_and_front_matter_read_a_date_alike(date):
    files = {"a.md": f"---\ndate: {date}\n---\nText", "a.html": f'<meta name="date" content="{date}"><p>Text'}
    found = {loadstone.parse(text.encode(), name)[0].metadata["date"] for name, text in files.items()}
    assert found == {"2024-12-31"}
