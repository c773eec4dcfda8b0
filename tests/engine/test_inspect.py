"""`loadstone inspect` in the terminal, and how an input's documents are laid along its text."""

import io
import os
import pty
import re
import subprocess
from email.message import EmailMessage
from functools import partial

import pytest
from credentials import leaked, letters, pem
from omitting import NOTES, PARSERS, install
from programs import require
from runs import COMMAND, command, run
from sites import html, prose

from loadstone import Document, Part, UsageError
from loadstone._engine.alignment import Cut, Passage, align
from loadstone._engine.inspection import inspect
from loadstone._model import Seam
from loadstone._omissions import Omission
from loadstone._options import Options
from loadstone._plan import plan
from loadstone._report.inspection import write_inspection
from loadstone._text import shape


@pytest.fixture
def notes(tmp_path):
    def write(text):
        (path := tmp_path / "tide.notes").write_text(text)
        return path

    return write


@pytest.fixture
def environment(tmp_path):
    return install(tmp_path / "site")


def inspected(source, **options):
    return inspect(plan([source], {"parsers": PARSERS, **options}))


def outline(flow):
    return [piece.body if isinstance(piece, Cut) else piece for piece in flow]


def test_the_text_in_order_with_its_gaps_and_cuts(notes, environment):
    text = "~ Home\n~ About\nThe tide turns at noon. Boats leave then.\n\n# Really?\nThey are back by dusk.\n"
    done = command("inspect", path := notes(text), "--chunk-size", 50, "--chunk-overlap", 20, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        *("-- Left out: page-chrome, 2 words", "- Home | About", ""),
        *("@@ Document 1 | page 1 | 41 characters", "  The tide turns at noon. Boats leave then.", ""),
        *("-- Left out: comments, 1 word", "- Really?", ""),
        "@@ Document 2 | page 1 | 41 characters, 17 of them repeated",
        *("= Boats leave then.", "  They are back by dusk.", ""),
        str(path),
        "Kept 13 of 16 words (81%) in 2 documents",
        "        2 page-chrome   The site's menus, headers, footers, dialogs and controls.",
        "        1 comments      Readers' comments, and the comments in a JSON or XML file.",
    ]


def test_a_long_passage_is_shortened_unless_it_is_asked_for(notes, environment):
    path = notes(f"Text.\n# {'word ' * 200}last\n")
    short, full = (command("inspect", path, *flags, env=environment).stdout for flags in ([], ["--full"]))
    assert "last" not in short and "--full" in short
    assert "last" in full and "--full" not in full


@pytest.mark.parametrize(
    "text", ["Tide.\f" * 2001, "Tide.\n# Why?\n" * 1001, "Tide. " * 170_000], ids=["pages", "gaps", "long"]
)
def test_of_a_huge_input_the_start_is_shown_and_the_whole_is_counted(notes, text):
    job = partial(plan, [notes(f"{text}End.")], {"parsers": PARSERS})
    [start], [whole] = inspect(job()), inspect(job(), in_full=True)
    assert (start.is_cut_off, whole.is_cut_off, start.headline) == (True, False, whole.headline)
    assert "End." not in str(outline(start.flow)) and "End." in str(outline(whole.flow))
    write_inspection(page := io.BytesIO(), [start])
    assert b"Only the start is shown" in page.getvalue()


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_our_colours_and_none_of_the_inputs_controls(notes, environment, no_colour):
    path = notes(f"Bell\a \x1b]0;title\x07 \x9b2J\n# \x1b[8mback\rwards\u202e\n{'long ' * 30}\n")
    ours, theirs = pty.openpty()
    settings = {"NO_COLOR": no_colour, "TERM": "xterm", "COLUMNS": "60"}
    subprocess.run([*COMMAND, "inspect", path], stdout=theirs, env=environment | settings, check=True)
    shown = os.read(ours, 10_000).decode().replace("\r\n", "\n")
    for end in (ours, theirs):
        os.close(end)
    plain = re.sub(r"\x1b\[(?:[01]|3\d)m", "", shown)
    assert (plain == shown) == bool(no_colour)
    assert plain.replace("\n", "").isprintable() and r"- \x1b[8mback\rwards\u202e" in plain
    assert [len(line) for line in plain.splitlines() if line.startswith("  long")] == [56, 56, 41]


def test_secrets_are_masked_in_what_was_left_out(notes):
    token, key = f"ghp_{letters(36)}", "".join(f"# {line}\n" for line in pem().splitlines())
    [only] = inspected(notes(f"Text.\n~ {token} https://example.org/?access_token={letters(30)}\n{key}"))
    shown = str(only.flow)
    assert "(private key masked)" in shown and "access_token=REDACTED" in shown
    assert token not in shown and not leaked(shown)


def test_a_page_that_was_left_out_whole_keeps_the_others_in_place(notes):
    [only] = inspected(notes("One.\f~ Menu\fThree.\n# Why?\nEnd."))
    assert outline(only.flow) == [
        ["One."],
        Passage("page-chrome", "Menu"),
        ["Three.", Passage("comments", "Why?"), "End."],
    ]


def test_an_input_that_was_left_empty_shows_where_its_words_went(notes):
    [only] = inspected(notes("~ Home About\n"))
    assert (only.headline, only.flow) == ("Failed: empty", [Passage("page-chrome", "Home About")])


def test_an_input_that_fails_shows_its_line(notes, environment):
    done = command("inspect", path := notes("~ Menu\nbroken"), env=environment)
    assert (done.returncode, done.stdout) == (1, f"{path}\nFailed: corrupt\nIt is broken.\n")
    assert inspected(path.with_name("absent"))[0].headline == "Failed: not-found"


def test_attachments_are_named(tmp_path):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "office@example.org", "Tides"
    mail.set_content("They are attached.")
    mail.add_attachment(NOTES, filename="tide.notes")
    (path := tmp_path / "a.eml").write_bytes(bytes(mail))
    _, attached = inspected(path)
    assert attached.entry.input == f"{path}#tide.notes"
    assert attached.headline == "Kept 5 of 13 words (38%) in 1 document"


def test_a_url_is_read_as_load_reads_it_but_no_link_is_followed(site):
    site.redirect("/old", "/new")
    site.serve("/new", html(prose("new"), links=["/other"], head='<link rel="canonical" href="/first">'))
    options = {"header": "X-Team: docs", "chunk_size": 300, "chunk_overlap": 50}
    [only] = inspected(site.url("/old"), **options)
    assert not any(map(site.hits, ("/other", "/first", "/sitemap.xml")))
    assert site.hits("/new")[0].headers["X-Team"] == "docs"
    assert (only.redirects_to, only.is_web_page) == (site.url("/new"), True)
    cuts = [piece.document.text for piece in only.flow if isinstance(piece, Cut)]
    assert cuts == [document.text for document in run(site.url("/new"), depth=0, **options).documents]
    site.serve("/robots.txt", "User-agent: *\nDisallow: /new", type="text/plain")
    assert inspected(site.url("/old"))[0].headline == "Failed: robots"


@pytest.mark.parametrize("render", ["never", "always"])
def test_a_pages_gaps_are_in_place_and_have_no_secret(site, render):
    if render == "always":
        require("chromium", "chromium-browser", "google-chrome")
    token, hidden = letters(24), f"<pre hidden>{pem()}</pre>"
    site.serve(f"/?token={token}", html(f"{prose('a')}{hidden}<p>End.</p>", footer=f"Go to /?token={token}"))
    [only] = inspected(site.url(f"/?token={token}"), render=render)
    [(_, key, end), footer] = outline(only.flow)
    assert (key, end) == (Passage("hidden", "(private key masked)"), "End.")
    assert footer == Passage("page-chrome", "Go to /?token=REDACTED")
    assert token not in str(only)


def test_a_source_of_many_inputs_is_wrong_usage(tmp_path, site):
    site.serve("/map.xml", f"<urlset><url><loc>{site.url('/a')}</loc></url></urlset>", type="text/xml")
    playlist = "https://www.youtube.com/playlist?list=PL0123456789abcdef"
    for source in (tmp_path, site.url("/map.xml"), "arxiv:au:Noether", playlist):
        with pytest.raises(UsageError, match="one page or file"):
            inspected(source)
    assert not site.hits("/a")


def test_it_takes_a_config_files_options_and_writes_none_of_its_files(here, tmp_path):
    (tmp_path / "a.md").write_text("# One\n\nText.\n\n# Two\n\nMore.")
    (tmp_path / "job.toml").write_text('by = "section"\noutput = "out.jsonl"\nledger = "ledger.jsonl"')
    assert "@@ Document 2 | Two |" in here("inspect", "a.md", "--config", "job.toml").stdout
    assert here("inspect", "a.md", "-o", "a.md").returncode == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.md", "job.toml"]


def test_an_offset_is_clamped_and_snapped_to_a_line():
    text = "First line\nSecond line"
    places = [(0, -5), (0, 9), (0, 13), (0, 999), (7, 0)]
    omissions = [Omission("hidden", str(number), *place) for number, place in enumerate(places)]
    assert outline(align([text], [(Document("id", text, {}), Seam())], omissions)) == [
        Passage("hidden", "0"),
        ["First line", Passage("hidden", "1\n2"), "Second line"],
        *(Passage("hidden", "3"), Passage("hidden", "4")),
    ]


@pytest.mark.parametrize("overlap", [0, 30])
def test_all_but_what_is_repeated_is_the_text_once(overlap):
    rows, lines = (
        "".join(form.format(number) for number in range(30)) for form in ("| {} | x |\n", "x = {}\n")
    )
    text = f"# A\n\n{'Same again. ' * 30}\n\n| n | v |\n|---|---|\n{rows}\n"
    text += f"## B\n\n```py\n{lines}```\n\n{'-' * 300}"
    parts = shape([Part(text)], Options(chunk_size=80, chunk_overlap=overlap))
    cuts = list(align([text], [(Document("id", part.text, part.metadata), part.seam) for part in parts], []))
    own = "".join(piece for cut in cuts for piece in cut.body)
    assert re.sub(r"\s|```", "", own) == re.sub(r"\s|```", "", text)
    assert {"| n | v |", "```py"} <= {cut.repeated.partition("\n")[0] for cut in cuts}
