import os
import subprocess
import sys
from email.message import EmailMessage

import pytest
from pdfs import pdf
from runs import load_folder, run, write_files


def test_every_file_has_a_line_and_the_order_is_by_name(tmp_path):
    files = {
        "b/plans.CSV": "plan,price\nBasic,9\nTeam,29\n",
        "a.pdf": pdf(["First page", "Second page"]),
        "notes": "No ending at all.",
        "copy.txt": "No ending at all.",
        ".git/config": "x",
        ".env": "x",
        "~$draft.docx": "x",
        "empty.txt": "",
        "blank.md": " \n",
        "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(50),
        "broken.docx": b"PK\x03\x04 and no more",
        "model.xyz": bytes(range(256)),
        "app.html": '<div id="root"></div><script src="app.js"></script>',
    }
    result = load_folder(write_files(tmp_path, files))
    assert list(result.fates.items()) == [
        (".env", "skipped: hidden"),
        (".git", "skipped: hidden"),
        ("a.pdf", "loaded"),
        ("app.html", "failed: empty-shell"),
        ("b/plans.CSV", "loaded"),
        ("blank.md", "skipped: empty"),
        ("broken.docx", "failed: corrupt"),
        ("copy.txt", "loaded"),
        ("empty.txt", "skipped: empty"),
        ("logo.png", "skipped: not-a-document"),
        ("model.xyz", "failed: unsupported-type"),
        ("notes", "loaded"),
        ("~$draft.docx", "skipped: lock-file"),
    ]
    assert [document.metadata["type"] for document in result.documents] == [
        "pdf",
        "pdf",
        "csv",
        "csv",
        "text",
        "text",
    ]
    assert [entry.documents for entry in result.ledger if entry.documents] == [2, 2, 1, 1]
    assert all(entry.detail for entry in result.ledger if entry.reason)


def test_an_excluded_folder_has_one_line_for_its_whole_tree(tmp_path):
    write_files(
        tmp_path, {"vendor/a/b.txt": "x", "x/drafts/c.txt": "x", "x/keep.md": "Kept", "x/other.txt": "x"}
    )
    assert load_folder(tmp_path, exclude=["vendor", "drafts/"], include="*.md").fates == {
        "vendor": "skipped: excluded",
        "x/drafts": "skipped: excluded",
        "x/keep.md": "loaded",
        "x/other.txt": "skipped: excluded",
    }


def test_only_parts_below_the_root_count_as_hidden(tmp_path):
    root = write_files(tmp_path / ".data" / "docs", {"a.txt": "Seen", ".b.txt": "Unseen"})
    assert load_folder(root).sources == ["a.txt"]
    assert load_folder(root, hidden=True).sources == [".b.txt", "a.txt"]


def test_links_and_pipes_neither_hang_nor_escape(tmp_path):
    root = write_files(tmp_path / "root", {"real.txt": "Inside"})
    (tmp_path / "secret.txt").write_text("Outside")
    links = {
        "alias.txt": "real.txt",
        "away.txt": "../secret.txt",
        "dangling": "nothing",
        "here": ".",
        "self": "self",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.txt")
    assert load_folder(root).fates == {
        "alias.txt": "loaded",
        "away.txt": "skipped: link-leaves-folder",
        "dangling": "missing: broken-link",
        "here": "skipped: link-to-folder",
        "pipe.txt": "skipped: not-a-document",
        "real.txt": "loaded",
        "self": "skipped: link-loop",
    }


def test_unreadable_files_and_folders_fail(tmp_path):
    write_files(tmp_path, {"locked/a.txt": "x", "locked.txt": "x", "open.txt": "Open"})
    for name in ("locked", "locked.txt"):
        (tmp_path / name).chmod(0)
    script = (
        "import loadstone, sys; list(run := loadstone.load(sys.argv[1])); "
        "print(*(e.reason for e in run.ledger))"
    )
    # Root may read anything, unless it gives that up.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    done = subprocess.run([*as_user, sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    (tmp_path / "locked").chmod(0o700)
    assert done.stdout.split() == ["unreadable", "unreadable", "None"], done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such names")
def test_a_name_that_is_not_utf8_loads(tmp_path):
    write_files(tmp_path, {os.fsdecode(b"caf\xe9.txt"): "Menu"})
    assert load_folder(tmp_path).fates == {"caf\\xe9.txt": "loaded"}


@pytest.mark.parametrize(
    ("files", "name", "reason"),
    [
        ({}, "typo", "not-found"),
        ({}, "", "empty"),
        ({".keep": ""}, "", "nothing-loaded"),
        ({"a.txt": ""}, "a.txt", "empty"),
        ({"a.png": b"\x89PNG\r\n\x1a\n\0"}, "a.png", "not-a-document"),
    ],
)
def test_a_named_source_that_gives_nothing_has_failed(tmp_path, files, name, reason):
    source = write_files(tmp_path, files) / name
    assert run(source).fates[str(source)] == f"failed: {reason}"


@pytest.mark.parametrize(
    ("name", "hint"), [("docs/*.pdf", "--include"), ("example.org/a", "https://"), ("../typo.pdf", "mounted")]
)
def test_a_source_that_is_not_there_gets_a_hint_that_fits(tmp_path, monkeypatch, name, hint):
    monkeypatch.chdir(tmp_path)
    assert hint in run(name).ledger[0].detail


def test_attachments_are_inputs_of_their_own(tmp_path):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Figures", "finance@example.org"
    mail.set_content("See the attachments.")
    for data in (pdf(["The figures"]), b"%PDF-1.4 torn"):
        mail.add_attachment(data, "application", "pdf", filename="q1.pdf")
    result = load_folder(write_files(tmp_path, {"mail.eml": bytes(mail)}))
    assert result.fates == {
        "mail.eml": "loaded",
        "mail.eml#q1.pdf": "loaded",
        "mail.eml#q1 (2).pdf": "failed: corrupt",
    }
    assert result.entry("mail.eml#q1.pdf").found_on == str(tmp_path / "mail.eml")


def test_ids_follow_the_name_and_the_text_but_not_the_place(tmp_path, monkeypatch):
    def ids(place, name, rows):
        monkeypatch.chdir(write_files(tmp_path / place, {"docs/a.csv": "item,n\n" + rows}))
        return [document.id for document in run(name).documents]

    first = ids("here", "docs", "same,1\nsame,1\n")
    assert len(set(first)) == 2
    assert ids("there", "./docs/", "new,2\nsame,1\nsame,1\n")[1:] == first


def test_repeats_are_counted_past_what_memory_holds(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.csv": "item,n\n" + "".join(f"x,{number % 7}\n" for number in range(40))})
    in_memory = [document.id for document in run(tmp_path).documents]
    monkeypatch.setattr("loadstone._store.temp_tables._COUNTED_IN_MEMORY", 2)
    assert [document.id for document in run(tmp_path).documents] == in_memory
    assert len(set(in_memory)) == 40


def test_a_name_that_begins_with_a_tilde_need_not_be_a_home(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"~draft.txt": "Draft"}))
    assert run("~draft.txt").text == "Draft"


def test_a_file_within_a_named_folder_loads_once(tmp_path):
    write_files(tmp_path, {"a.txt": "One"})
    assert run(tmp_path, tmp_path / "a.txt").fates == {str(tmp_path / "a.txt"): "loaded"}


def test_fail_fast_stops_at_the_first_failure(tmp_path):
    write_files(tmp_path, {"a.txt": "One", "b.pdf": "%PDF-1.4 torn", "c.txt": "Three"})
    result = load_folder(tmp_path, fail_fast=True)
    assert result.fates == {"a.txt": "loaded", "b.pdf": "failed: corrupt", "c.txt": "failed: not-reached"}
    assert result.sources == ["a.txt"]
