"""Only what changed is read, and only what changed is emitted."""

import os
import sqlite3
from email.message import EmailMessage

import pytest
from sites import html, prose
from sync.syncing import Index, Nights, fill, notes, read_note, write

import loadstone
from loadstone._parsers import csv, markdown


def ops(nights):
    return [(change["op"], change.get("text")) for change in nights.changes]


def dump(nights):
    db = sqlite3.connect(nights.store / "loadstone.sqlite")
    lines = list(db.iterdump())
    db.close()
    return lines


def test_the_first_night_is_a_load_and_the_second_says_nothing(files):
    assert files().added == 4
    assert files.corpus() == files.fresh()
    assert files.changes == [{"op": "upsert", **d.to_dict()} for d in loadstone.export(files.store)]
    assert files().ledger.counts() == {"unchanged": 4}
    assert files.file.read_text() == ""


def test_changes_pile_up_until_the_consumer_removes_the_file(files, folder):
    files()
    write(folder, {"0.note": "Edited"})
    loadstone.sync(folder, store=files.store, changes=files.file, parsers={".note": read_note})
    assert len(files.file.read_text().splitlines()) == 6


def test_a_file_is_parsed_only_when_its_bytes_change(files, folder):
    parsed = []
    parsers = {".note": lambda file: parsed.append(file.name) or read_note(file)}
    for path in folder.iterdir():
        os.utime(path, (1e9, 1e9))
    files(parsers=parsers)
    parsed.clear()
    os.utime(folder / "0.note")
    write(folder, {"1.note": "Note 9"})
    os.utime(folder / "1.note", (1e9, 1e9))  # the same size and time as before
    files(parsers=parsers)
    assert parsed == ["1.note"]
    assert ops(files) == [("upsert", "Note 9"), ("delete", None)]


def test_a_304_reuses_the_stored_links(web, site):
    fill(site, 2)
    web()
    site.serve_with_etag("/p1", html(prose("edited")))
    site.seen.clear()
    web(prune=True)
    assert [len(site.hits(path)) for path in ("/", "/p0", "/p1")] == [1, 1, 1]
    assert site.hits("/")[0].headers["If-None-Match"]
    assert web.result.ledger.counts() == {"loaded": 1, "unchanged": 2}
    assert web.corpus() == web.fresh()


def test_last_modified_is_sent_back(web, site):
    date = "Mon, 01 Jan 2024 00:00:00 GMT"
    site.serve("/", html(prose("start")), headers={"Last-Modified": date})
    web()
    site.routes["/"] = lambda call: call.answer("", 304 if call.headers["If-Modified-Since"] == date else 500)
    assert web().ledger.counts() == {"unchanged": 1}


@pytest.mark.parametrize(("place", "changed"), [("footer", 0), ("content", 1)])
def test_a_moving_date_changes_only_the_one_copy_that_is_kept(web, site, place, changed):
    def publish(date):
        line = f"<p>This site was last updated on {date} by its build.</p>"
        paths = [f"/p{number}" for number in range(9)]
        for path in ["/", *paths]:
            body, footer = (prose(path), line) if place == "footer" else (prose(path) + line, "")
            site.serve(path, html(body, links=paths, footer=footer))

    publish("March 9, 2026")
    web()
    publish("March 10, 2026")
    web()
    assert (web.result.added, web.result.removed) == (changed, changed)
    assert (web.text().count("March 10"), web.text().count("March 9")) == (changed, 0)


def test_boilerplate_stays_as_it_was_learned(web, site):
    def publish(count, with_notice):
        paths = [f"/p{number}" for number in range(count)]
        for number, path in enumerate(["/", *paths]):
            notice = "<p>Subscribe to our newsletter for more.</p>" if number < with_notice else ""
            site.serve(path, html(prose(path) + notice, links=paths))

    def copies():
        return sum("Subscribe" in document.text for document in web.corpus().values())

    publish(7, with_notice=8)
    web()
    publish(20, with_notice=8)
    assert (web().added, web.result.removed, copies()) == (13, 0, 1)
    web(refresh=True)
    assert copies() == 8


def test_rows_and_paragraphs_that_only_move_keep_their_ids(tmp_path):
    sections = "".join(f"## Part {n}\n\n{f'Words of part {n}. ' * 4}\n\n" for n in range(3))
    folder = write(tmp_path / "docs", {"a.csv": "plan,price\nsolo,1\nteam,2\n", "b.md": sections})
    nights = Nights(tmp_path, folder)
    # The built-in parsers, as a caller's, need no worker process.
    options = {"chunk_size": 100, "parsers": {".csv": csv.parse, ".md": markdown.parse}}
    nights(**options)
    before = nights.corpus()
    write(folder, {"a.csv": "plan,price\nfree,0\nsolo,1\nteam,2\n", "b.md": "A new opening.\n\n" + sections})
    result = nights(**options)
    assert (result.added, result.updated, result.removed) == (2, 2, 0)
    assert set(before) < set(nights.corpus())
    assert list(nights.corpus().items()) == list(nights.fresh(**options).items())


def test_changed_options_reload_what_they_affect(web, site):
    site.serve_with_etag("/", html(prose("start") + "<p id=only>Just this.</p>"))
    web()
    for options, asks_afresh in [({"chunk_size": 300}, False), ({"select": "#only"}, True), ({}, True)]:
        assert web(**options).added
        assert ("If-None-Match" not in site.hits("/")[-1].headers) == asks_afresh
        assert web.corpus() == web.fresh(**options)


def test_a_new_parser_version_reads_everything_again(web, site, monkeypatch):
    fill(site, 1)
    web()
    monkeypatch.setattr("loadstone._sources.protocol.PARSER_VERSION", "next")
    web()
    assert "If-None-Match" not in site.hits("/p0")[-1].headers
    assert web.changes == []


def test_attachments_come_and_go_with_their_mail(files, folder):
    def send(**attachments):
        mail = EmailMessage()
        mail["From"], mail["Subject"] = "sales@example.org", "Plans"
        mail.set_content("See the files.")
        for name, text in attachments.items():
            mail.add_attachment(text.encode(), "application", "octet-stream", filename=f"{name}.note")
        (folder / "mail.eml").write_bytes(mail.as_bytes())

    def attached():
        return {d.text for d in files.corpus().values() if "#" in d.metadata["source"]}

    send(a="First", b="Second", c="Third")
    files()
    files()
    assert (attached(), files.changes) == ({"First", "Second", "Third"}, [])
    send(a="Edited", c="damaged")
    files(prune=True)
    assert attached() == {"Edited", "Third"}
    (folder / "mail.eml").unlink()
    files()
    assert attached() == set()


def test_a_moved_folder_takes_its_documents_along(tmp_path, monkeypatch):
    nights = Nights(tmp_path, "docs")
    write(notes(tmp_path / "old" / "docs", 12), {"0.note": "Kept\nOld"})
    write(notes(tmp_path / "new" / "docs", 12), {"0.note": "Kept\nNew"})
    for place, prune in [("old", False), ("new", False), ("old", True), ("new", True)]:
        monkeypatch.chdir(tmp_path / place)
        assert not nights(prune=prune).held
        assert nights.fresh().items() <= nights.corpus().items()
    assert nights.corpus() == nights.fresh()
    assert (nights.result.added, nights.result.updated, nights.result.removed) == (1, 12, 1)


def test_the_store_and_the_changes_may_lie_in_the_source(folder):
    nights = Nights(folder, folder)
    nights()
    assert nights().ledger.reasons() == {"skipped": {"own-output": 1}}


def test_a_first_dry_run_makes_nothing(files):
    assert len(files(dry_run=True).changes) == 4
    assert not files.store.exists()
    assert not files.file.exists()


@pytest.mark.parametrize("with_file", [True, False])
def test_a_dry_run_shows_the_changes_and_stores_nothing(web, site, with_file):
    options, index = {} if with_file else {"changes": None}, Index()
    fill(site, 3)
    web(**options)
    before = dump(web)
    site.page("/p0")
    site.serve("/p1", html(prose("edited")))
    site.serve("/p2", status=410)
    shown = web(dry_run=True, refresh=True, to=index, **options).changes
    assert [change.op for change in shown] == ["upsert", "delete", "delete"]
    assert (dump(web), index.calls, web.file.exists()) == (before, [], False)
    assert (web(**options).added, web.result.removed) == (1, 2)
    assert web.changes == ([change.to_dict() for change in shown] if with_file else [])


def test_a_run_that_fails_fast_changes_nothing(files, folder):
    files()
    before = files.corpus()
    write(folder, {"0.note": "Edited", "1.note": "damaged"})
    with pytest.raises(loadstone.LoadError):
        files(fail_fast=True).raise_for_failures()
    assert files.corpus() == before
    assert files().added == 1
