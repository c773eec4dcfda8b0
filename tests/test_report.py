import io
import json

import pytest
import turbohtml
from omitting import install
from programs import require
from runs import command
from sites import html, prose

import loadstone
from loadstone._report import write_report
from loadstone._store import database, temp_tables
from loadstone._store.history import PastRun

SYNCED = {"added": 0, "updated": 0, "removed": 0, "held": []}
NO_NETWORK = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
]


def row(name, outcome="loaded", reason=None, **columns):
    return {"input": name, "outcome": outcome, "reason": reason, "documents": int(not reason), **columns}


def report_of(rows, **summary):
    ledger = temp_tables.TempTables(db := database.connect()).ledger
    for columns in rows:
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        db.execute(
            f"INSERT INTO inputs (lane, source, depth, {names}) VALUES (0, 0, 0, {marks})",
            [*columns.values()],
        )
    file = io.BytesIO()
    write_report(file, ledger, PastRun("2026-01-02T03:00:00+00:00", "2026-01-02T03:01:05+00:00", summary))
    return file.getvalue()


def texts(report, selector):
    return [element.text for element in turbohtml.parse(report).select(selector)]


@pytest.fixture(scope="module")
def browser():
    program = require("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_NETWORK)


@pytest.fixture
def view(browser, tmp_path):
    """Opens a report, and fails the test on any error, dialog or request that it causes."""
    page, path, complaints = browser.new_page(), tmp_path / "viewed.html", []
    page.set_default_timeout(20_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(str(what)))
    page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))

    def open_report(report):
        path.write_bytes(report)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert complaints == []


@pytest.mark.parametrize(
    ("rows", "summary", "tone", "headline"),
    [
        ([], {}, "bad", "Empty: no input gave a document"),
        ([row("/a"), row("/b", "skipped", "hidden")], {}, "good", "Complete: nothing failed"),
        ([row("/a"), row("/b", "missing", "deleted")], SYNCED, "good", "Complete: nothing failed"),
        ([row("/a"), row("/b", "failed", "corrupt")], {}, "bad", "Incomplete: 1 input failed"),
        ([row("/a", "failed", "not-reached")], {}, "bad", "Stopped early: 1 input not delivered"),
        (
            [row("/a")],
            SYNCED | {"held": ["too much"]},
            "doubt",
            "Nothing was deleted: the last good documents are kept",
        ),
        (
            [
                row("/a", warnings='["Odd."]'),
                row("/b", "missing", "http-404"),
                *(row(f"/{reason}", "skipped", reason) for reason in ("empty", "limit", "trap")),
            ],
            SYNCED,
            "doubt",
            "Nothing failed, but take a look: 1 missing, 1 empty, 2 cut off, 1 with warnings",
        ),
    ],
)
def test_the_verdict(rows, summary, tone, headline):
    assert texts(report_of(rows, **summary), f".{tone} h1") == [headline]


def test_changes_that_were_not_applied_say_so():
    report = report_of([row("/a", change="added")], **SYNCED, dry_run=True)
    assert texts(report, "#changes h2") == ["What would change (nothing was applied)"]
    report = report_of(
        [row("/a", change="added"), row("/b", change="held")], **SYNCED | {"held": ["too much"]}
    )
    assert texts(report, "#changes h3") == ["1 added", "0 changed", "0 removed", "1 held", "0 stale"]


def test_rounding_hides_no_failure():
    report = report_of([*(row(f"/{number}") for number in range(999)), row("/x", "failed", "corrupt")])
    assert texts(report, ".flow span.line") == ["999 loaded >99%", "1 failed <1%"]
    assert "took 1 min 5 s" in texts(report, ".masthead")[0]
    assert texts(report, "#changes") == []


def test_the_report_of_a_second_night(site, tmp_path):
    def publish(path, mark, *links):
        notice = "<p>Everything here is offered without any warranty at all.</p>"
        site.serve(path, html(prose(mark) + notice, links=links))

    paths = [f"/{number}" for number in range(8)]
    publish("/", "home", *paths, "/new")
    for path in paths:
        publish(path, path)
    loadstone.sync(site.url(), store=tmp_path, retries=0)
    site.serve("/0", "", 503)
    site.serve("/1", "", 410)
    publish("/2", "revised")
    publish("/new", "new")
    loadstone.sync(site.url(), store=tmp_path, retries=0)
    report = command("report", "--store", tmp_path, check=True).stdout

    assert texts(report, "h1, .verdict b") == [
        "The last good documents of 1 input are kept",
        "Incomplete: 1 input failed",
    ]
    assert "Those of 1 other input were removed" in texts(report, ".verdict p")[0]
    assert texts(report, ".flow a b") == ["2", "6", "1", "1"]
    assert texts(report, "#problems summary code") == ["http-503", "http-410"]
    assert "Try later" in texts(report, "#problems .fix")[0]
    assert texts(report, "#problems li small") == [f"found on {site.url()}"] * 2
    assert texts(report, ".tile h3") == ["1 added", "1 changed", "1 removed", "1 stale"]
    assert texts(report, ".tile .place") == [site.url(path) for path in ("/new", "/2", "/1", "/0")]
    assert texts(report, ".history tbody td") == [*"8112029", *"9109009"]
    assert texts(report, "blockquote") == ["Everything here is offered without any warranty at all."]


def test_crawled_text_stays_text(view):
    markup = '</script><!--<script>"><img src=x onerror=alert(1)>{policy}\u202e\x1b'
    shown = markup.replace("\u202e", "\\u202e").replace("\x1b", "\\x1b")
    everywhere = {"detail": markup, "preview": markup, "warnings": json.dumps([markup + "\ud800"])}
    rows = [
        row("javascript:alert(1)", "failed", markup, found_on="javascript:alert(2)", **everywhere),
        row(f"http://127.0.0.1/{markup}", change="added", found_on=markup),
    ]
    due = [{"action": "removed", "time": "2026-01-03T03:00:00+00:00", "inputs": [markup] * 4}]
    notes = {"advice": [markup], "boilerplate": {markup: 2}, "sinks": {markup: {"error": markup}}}
    page = view(report_of(rows, **SYNCED | {"held": [markup]}, **notes, due=due, prune=False))
    page.click(".tree .row")
    for selector in (
        ".advice",
        ".error",
        ".fix",
        "blockquote",
        "td .preview",
        "td .warning",
        ".tree .preview",
    ):
        assert shown in page.inner_text(selector)
    assert not {"\u202e", "\x1b"} & set(page.text_content("main"))
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert set(page.evaluate("[...document.links].map(link => link.protocol)")) == {"file:", "http:"}
    policy = page.get_attribute("[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';") and "unsafe" not in policy


def test_the_tree_by_keyboard(view):
    site = "http://127.0.0.1/docs/v1/"
    names = ["", "page10", "page9", "api/a?next=/x/y", "api/b", "guide/deep/a", "guide/deep/b"]
    rows = [row(site + name) for name in names]
    rows += [row(site + "z", "failed", "timeout"), row("http://127.0.0.1/blog", "skipped", "out-of-scope")]
    page = view(report_of(rows))
    shown = page.locator(".tree .name:visible")
    assert shown.all_inner_texts() == [
        *(site, "z", "api/", "guide/deep/", "(its own page)", "page9", "page10", "Links out of scope")
    ]
    assert page.locator(".tally").first.locator(".badge").all_text_contents() == ["1 failed", "7 loaded"]
    page.focus("[role=tree] > [role=treeitem]")
    for keys, name in (
        ("ArrowDown ArrowDown ArrowRight ArrowRight", "a?next=/x/y"),
        ("ArrowLeft ArrowLeft ArrowDown", "guide/deep/"),
        ("Enter ArrowDown ArrowDown ArrowUp", "a"),
        ("End", "Links out of scope"),
        ("Home p p", "page10"),
    ):
        for key in keys.split():
            page.keyboard.press(key)
        assert page.inner_text(":focus .name") == name
    page.keyboard.press("Tab")
    assert page.get_attribute(":focus", "name") == "search"
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text(":focus .place") == site + "page10"
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_tree_needs_no_script_and_has_a_greatest_depth():
    report = report_of([row("/top/" + "deep/" * depth + "a") for depth in range(400)])
    assert texts(report, ".tree > li > ul > li > .row .name") == ["deep/", "a"]
    assert texts(report, ".tree a") == ["381 more in the table"]


def test_a_large_ledger_is_shown_a_page_at_a_time(view):
    rows = [row(f"/files/{number}.txt", preview=f"Text (no. {number})") for number in range(20_000)]
    rows += [row(f"/files/{number}.pdf", "failed", "corrupt", detail="Mend it.") for number in range(30)]
    page = view(report_of(rows))
    status = page.locator("[role=status]")
    assert status.inner_text() == "1–25 of 20,030"
    assert page.evaluate("document.querySelectorAll('*').length") < 1500
    page.press("[role=treeitem]", "End")
    assert page.inner_text(":focus") == "19,830 more in the table"
    page.keyboard.press("Enter")
    assert page.input_value("[name=search]") == "/files/"

    page.fill("[name=search]", "text (NO. 19999)")
    assert page.locator("td .place").all_inner_texts() == ["/files/19999.txt"]
    page.press("text=Show all 30", "Enter")
    for _ in range(2):
        page.press("text=Next", "Enter")
    assert (status.inner_text(), page.input_value("[name=reason]")) == ("26–30 of 30", "corrupt")
    page.select_option("[name=outcome]", "loaded")
    assert status.inner_text() == "No input matches"
    page.press("text=Clear", "Enter")
    assert status.inner_text() == "1–25 of 20,030"


def losing(name, kept, **omitted):
    counts = {kind.replace("_", "-"): count for kind, count in omitted.items()}
    return row(name, words=kept, omitted=json.dumps(counts))


def test_the_totals_of_what_was_left_out_and_the_inputs_that_lost_most(view):
    rows = [losing(f"/menu{number}", 50, page_chrome=300) for number in range(4)]
    rows += [
        losing("/talk", 200, comments=100, page_chrome=300, pictures=900),
        losing("/mistaken", 100, page_chrome=700),
        losing("/long", 5000, comments=500, page_chrome=300),
        losing("/copy", 50, boilerplate=150, page_chrome=300),
        row("/whole"),
    ]
    page = view(report := report_of(rows))
    assert texts(report, ".kinds b") == ["kept", "page-chrome", "pictures", "comments", "boilerplate"]
    assert texts(report, ".kinds .number") == [
        *("5,550 words", "61%", "2,800 words", "31%", "900 pictures", "600 words", "7%", "150 words", "2%")
    ]
    assert texts(report, ".losses .place") == ["/mistaken", "/talk"]
    assert texts(report, ".losses .number") == ["400 words", "80%", "100 words", "33%"]
    page.press(".kinds a[data-kind=comments]", "Enter")
    assert page.locator("td .place").all_inner_texts() == ["/talk", "/long"]
    assert (
        page.inner_text("td .account")
        == "Words kept: 200. Left out: comments 100, page-chrome 300, pictures 900"
    )
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert texts(report_of([row("/whole")]), "#omitted") == []


def test_an_inspection_by_keyboard_with_its_text_as_text(view, tmp_path):
    markup = '</p></style><script>alert(1)</script><img src="http://127.0.0.1/x" onerror=alert(2)>'
    (path := tmp_path / "a.notes").write_text(f"~ Home\nKept {markup}\n# {markup}{' more' * 100} last\nEnd.")
    assert command("inspect", path, "-o", tmp_path / "a.html", env=install(tmp_path / "site")).returncode == 0
    page = view((tmp_path / "a.html").read_bytes())
    assert page.locator("script, img").count() == 0
    assert page.locator(".document > .text").all_inner_texts() == [f"Kept {markup}", "End."]
    assert markup in page.inner_text("summary") and "last" not in page.inner_text("main")
    for key in ("Tab", "Space", "Tab", "Tab", "Space", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert "last" in page.inner_text("main") and not {"Home", "End."} & set(page.inner_text("main").split())
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320
