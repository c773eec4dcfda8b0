import hashlib
import json
import re
import ssl

import pytest
import trustme
from error_site import serve_errors
from haystack import Document
from pdfs import pdf
from programs import require

from loadstone import UsageError
from loadstone._crawl.soft_404 import PROBE_NAME
from loadstone.haystack import Crawler
from loadstone.haystack._crawler import default_name


@pytest.fixture
def chromium():
    return require("chromium", "chromium-browser", "google-chrome")


def static(*arguments, **keywords):
    """A crawler that starts no browser, for the rules that don't depend on one."""
    return Crawler(*arguments, render="auto", **keywords)


def paths(documents):
    return [re.sub(r"^http://[^/]+", "", document.meta["url"]) for document in documents]


def asked_for(site):
    return [seen.path for seen in site.seen if PROBE_NAME not in seen.path]


def test_the_documented_example(site, tmp_path):
    site.page("/overview/get-started", "/overview/use", "/blog")
    site.page("/overview/use")
    crawler = static(output_dir=str(tmp_path / "crawled_files"))
    documents = crawler.crawl(
        urls=[site.url("/overview/get-started")], filter_urls=[f"{site.port}/overview/"]
    )
    assert paths(documents) == ["/overview/get-started", "/overview/use"]
    assert type(documents[1]) is Document
    assert "This is about /overview/use." in documents[1].content
    assert len(list((tmp_path / "crawled_files").iterdir())) == 2
    assert asked_for(site) == paths(documents)
    assert crawler.ledger.get(site.url("/blog")).reason == "excluded"


@pytest.mark.parametrize(
    ("depth", "expected"),
    [(0, "/a /x"), (1, "/a /x /c /b /y"), (2, "/a /x /c /b /y /d"), (9, "/a /x /c /b /y /d /e")],
)
def test_the_order_is_by_level_then_by_start(new_site, depth, expected):
    one, two = new_site(), new_site()
    for path, links in {"/a": ["/c", "/b"], "/b": ["/c", "/d"], "/c": ["/a"], "/d": ["/e"], "/e": []}.items():
        one.page(path, *links)
    two.page("/x", "/y", one.url("/e"))
    two.page("/y")
    assert paths(static([one.url("/a"), two.url("/x"), one.url("/a")], depth).crawl()) == expected.split()


def test_which_links_are_followed(new_site):
    site, other = new_site(), new_site()
    links = ["/a", "/a#x", "#top", "?page=2", other.url(), "mailto:a@b.test", "/logo.png", "/old", "/twin"]
    site.page("/docs/", *links, head='<link rel="next" href="/next">')
    site.serve("/twin", site.page("/a", head='<meta name="robots" content="noindex">'))
    site.serve("/robots.txt", "User-agent: *\nDisallow: /", type="text/plain")
    site.redirect("/old", "/a")
    documents = static().crawl(site.url("/docs/"))
    assert paths(documents) == ["/docs/", "/a", "/docs/?page=2", "/old", "/twin"]
    assert len({document.id for document in documents[1:]}) == 2
    assert other.seen == site.hits("/robots.txt") == []


def test_a_redirect_to_a_private_address_is_refused(new_site):
    site, other = new_site(), new_site()
    site.page("/", "/out")
    site.redirect("/out", other.url())
    crawler = static([site.url()])
    assert paths(crawler.crawl()) == ["/"]
    assert (crawler.ledger.get(site.url("/out")).reason, other.seen) == ("private-address", [])


def test_only_a_start_url_takes_the_crawl_to_another_site(new_site, monkeypatch):
    monkeypatch.setattr("loadstone._net.guard.is_public", lambda address: True)
    old, new, foreign = new_site(), new_site(), new_site()
    old.redirect("/", new.url())
    new.page("/", "/out")
    new.redirect("/out", foreign.url())
    foreign.page("/", "/further")
    assert [document.meta["url"] for document in static([old.url()], 2).crawl()] == [
        old.url(),
        new.url("/out"),
    ]


def test_a_start_url_that_matches_no_filter_gives_nothing(site, warnings):
    assert static([site.url("/a")], filter_urls=["/b$", "(?i)/C"]).crawl() == []
    assert site.seen == []
    assert "excluded" in warnings()[0]


def test_loadstones_options_can_be_turned_on(site):
    site.page("/", "/private", "/unlisted", "/a", "/b")
    site.page("/unlisted", head='<meta name="robots" content="noindex">')
    site.page("/a")
    site.page("/b")
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private", type="text/plain")
    documents = static(ignore_robots=False, max_pages=2, header={"X-Key": "k"}).crawl([site.url()])
    assert paths(documents) == ["/", "/a"]
    assert site.hits("/a")[0].headers["X-Key"] == "k"


def test_errors_do_not_end_the_crawl(site, warnings):
    site.page("/", "/gone", "/drop", "/challenge", "/blank", "/paper.pdf")
    site.routes["/drop"] = lambda call: call.hang_up()
    site.serve("/challenge", "<title>Just a moment...</title>", 403)
    site.serve("/blank", "<html><body></body></html>")
    site.serve("/paper.pdf", pdf(["First page.", "Second page."]), type="application/pdf")
    crawler = static([site.url()])
    documents = crawler.crawl()
    assert paths(documents) == ["/", "/blank", "/paper.pdf"]
    assert [document.content for document in documents[1:]] == ["", "First page.\n\nSecond page."]
    assert [entry.reason for entry in crawler.ledger.failures()] == ["connection-dropped", "blocked"]
    (warning,) = warnings()
    assert "3 of 6" in warning and "/gone (http-404" in warning


@pytest.mark.parametrize("render", ["never", "always"])
def test_what_is_not_the_page_is_left_out_unless_asked_for(site, warnings, request, render):
    if render == "always":
        request.getfixturevalue("chromium")
    reasons = serve_errors(site)
    # A shell that never fills takes the browser seconds to give up on.
    options = {"render": render, "filter_urls": ["^(?!.*/app)"] if render == "always" else None}
    reasons["/app"] = "excluded" if render == "always" else "empty-shell"
    crawler = Crawler([site.url()], **options)
    assert paths(crawler.crawl()) == ["/", "/fine"]
    assert {path: crawler.ledger.get(site.url(path)).reason for path in reasons} == reasons
    assert len([warning for warning in warnings() if "not loaded" in warning]) == 1
    everything = Crawler([site.url()], check_response_status=False, **options).crawl()
    assert paths(everything) == ["/", *(path for path in reasons if reasons[path] != "excluded"), "/fine"]
    assert not site.hits("/solved")


def test_named_pages_are_checked_too(site, warnings):
    serve_errors(site)
    urls = [site.url(path) for path in ("/missing", "/fault", "/login", "/fine")]
    assert paths(static(urls, 0).crawl()) == ["/fine"]
    (warning,) = warnings()
    assert "3 of 4" in warning


def test_a_shell_that_stays_empty_in_the_browser_is_left_out(site, chromium, monkeypatch):
    monkeypatch.setattr("loadstone._net.tab._QUIET_WITH_TIMER", 0.3)
    site.serve("/", '<nav><a href="/a">Menu</a></nav><div id="root"></div><script>void 0</script>')
    crawler = Crawler([site.url()], 0)
    assert (crawler.crawl(), crawler.ledger[0].reason) == ([], "empty-shell")


def test_it_is_saved_with_its_arguments(site, tmp_path):
    given = {"output_dir": tmp_path, "webdriver_options": ["--user-agent=Mine"], "render": "never"}
    saved = Crawler([site.url()], check_response_status=False, **given).to_dict()
    restored = Crawler.from_dict(json.loads(json.dumps(saved)))
    assert restored.to_dict() == saved
    assert [document.content for document in restored.crawl()] == ["Nothing here"]
    assert (site.seen[0].headers["User-Agent"], len(list(tmp_path.iterdir()))) == ("Mine", 1)


def test_unchecked_an_error_in_plain_text_is_a_page_too(site, warnings):
    site.serve("/", "No such page", 404, type="text/plain")
    assert [document.content for document in static([site.url()], check_response_status=False).crawl()] == [
        "No such page"
    ]
    assert "error page (http-404)" in warnings()[0]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (None, "4070b2af04902b0b8704be672418f1b9"),
        (["content"], "7e92a24b1385b24718d397a3759b7b91"),
        (["content", "meta.absent"], "7e92a24b1385b24718d397a3759b7b91"),
    ],
)
def test_ids_are_those_of_haystack_1(site, keys, expected):
    site.serve("/", "<body>Home</body>")
    assert static([site.url()], id_hash_keys=keys).crawl()[0].id == expected


@pytest.mark.parametrize("key", ["meta", "meta.url"])
def test_meta_tells_twins_apart(site, key):
    site.otherwise = lambda call: call.answer("<body>Home</body>")
    first, second = static().crawl([site.url("/a"), site.url("/b")], id_hash_keys=["content", key])
    assert first.content == second.content and first.id != second.id


def test_the_file_is_that_of_haystack_1(site, tmp_path):
    site.serve("/", "<body>Café</body>")
    (bare,) = static().crawl([site.origin], id_hash_keys=["meta"])
    crawler = static(id_hash_keys=["meta"], output_dir=tmp_path, file_path_meta_field_name="file")
    (document,) = crawler.crawl([site.origin.replace("//", "//me:hunter2@")])
    path = (
        tmp_path / f"http___127.0.0.1_{site.port}_{hashlib.md5(site.origin.encode()).hexdigest()[-6:]}.json"
    )
    assert document.meta == {"url": site.origin, "file": str(path)}
    assert path.read_text() == (
        f'{{"content": "Caf\\u00e9", "content_type": "text", "score": null, '
        f'"meta": {json.dumps(document.meta)}, "id_hash_keys": ["meta"], "embedding": null, '
        f'"id": "{bare.id}"}}'
    )


def test_a_token_in_a_start_url_is_sent_but_not_kept(site, tmp_path):
    site.page("/?access_token=hunter2")
    (document,) = static([site.url("/?access_token=hunter2")], output_dir=tmp_path).crawl()
    assert document.meta == {"url": site.url()}
    assert "hunter2" not in next(tmp_path.iterdir()).name


def test_file_names():
    assert default_name("http://site.test/a", "") == "http___site.test_a_39a7c3"
    assert default_name('http://site.test/"\\', "").startswith("http___site.test____")


@pytest.mark.parametrize("letter", ["x", "語"])
def test_long_urls_get_short_names_of_their_own(site, tmp_path, letter):
    site.otherwise = lambda call: call.answer("<body>Home</body>")
    static(output_dir=tmp_path).crawl([site.url(f"/{letter * 300}{end}") for end in "ab"])
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    "naming",
    [
        lambda url, page_content: re.sub("[<>:'/\\|?*\0 ]", "_", url),
        lambda url, page_content: hashlib.md5(f"{url}{page_content}".encode()).hexdigest(),
    ],
)
def test_the_documented_naming_functions(site, tmp_path, naming):
    site.serve("/", "<body>Home</body>")
    static([site.url()], output_dir=tmp_path, crawler_naming_function=naming).crawl()
    assert [path.name for path in tmp_path.iterdir()] == [naming(site.url(), "Home") + ".json"]


def test_existing_files_can_be_left_alone(site, tmp_path):
    site.serve("/", "<body>Home</body>")
    (path := tmp_path / "page.json").write_text("old")
    crawler = static([site.url()], output_dir=tmp_path, crawler_naming_function=lambda *_: "page")
    assert len(crawler.crawl(overwrite_existing_files=False)) == 1
    assert path.read_text() == "old"
    crawler.crawl()
    assert json.loads(path.read_text())["content"] == "Home"


@pytest.mark.parametrize("name", ["no/such/folder", "../outside", "nul\0"])
def test_a_name_that_cannot_be_written_is_logged(site, tmp_path, warnings, name):
    site.page("/")
    assert static([site.url()]).crawl(output_dir=tmp_path / "out", crawler_naming_function=lambda *_: name)
    assert "could not be saved" in warnings()[0]
    assert not list(tmp_path.rglob("*.json"))


def test_run_is_crawl_as_a_node(site, tmp_path):
    site.serve("/", '<p>Shown</p><p hidden>Hidden</p><a href="/next"></a>')
    crawler = static([site.url()], crawler_depth=0, extract_hidden_text=False)
    assert crawler.run() == crawler.run_batch() == ({"documents": crawler.crawl()}, "output_1")
    assert crawler.run()[0]["documents"][0].content == "Shown"
    output, _ = crawler.run(None, 1, ["/$"], None, True, None, tmp_path, True, lambda *_: "page", "file")
    (document,) = output["documents"]
    assert (document.content, document.meta["file"]) == ("ShownHidden", str(tmp_path / "page.json"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"urls": None}, "no urls"),
        ({"urls": ["docs/"]}, "not a valid http"),
        ({"filter_urls": ["("]}, "regular expressions"),
        ({"id_hash_keys": ["text"]}, "not 'text'"),
        ({"id_hash_keys": ["meta.absent"]}, "only meta.url"),
        ({"crawler_depth": -1}, "whole number"),
        ({"webdriver": object()}, "use webdriver_options"),
        ({"webdriver_options": ["--user-data-dir=profile"]}, "pass cookies"),
        ({"urls": ["file:///srv/site/index.html"]}, "not a valid http"),
        ({"depth": 2}, "use crawler_depth"),
        ({"chunk_size": 100}, "use LoadstoneSource"),
        ({"max_page": 2}, "did you mean 'max_pages'"),
    ],
)
def test_misuse_is_refused_before_any_request(site, arguments, message):
    with pytest.raises(UsageError, match=message):
        Crawler(**{"urls": [site.url()], **arguments}).crawl()
    assert site.seen == []


LAYOUT = (
    "<style>.off {display: none}</style><body><h1>Title</h1><p>One&nbsp;<b>two</b></p>"
    '<span style="display: none">Inline</span><ul><li>a</li><li>b</li></ul>'
    "<table><tr><td></td><td>1</td><td>2</td></tr></table><script>var unseen</script><style>p {}</style>"
)


def test_with_no_browser_static_pages_load_and_shells_do_not(site, tmp_path, warnings):
    site.serve("/", LAYOUT + '<a href="/next"></a>')
    site.serve("/next", '<div id="root"></div><script src="/app.js"></script>')
    crawler = Crawler([site.url()], browser=tmp_path / "absent")
    assert [document.content for document in crawler.crawl()] == ["TitleOne\xa0twoInlineab12"]
    shell, warning = warnings()
    assert "/next (empty-shell" in shell and "playwright install chromium" in shell
    assert "scripts were not run" in warning and "playwright install chromium" in warning
    assert (
        static([site.url()], 0, extract_hidden_text=False).crawl()[0].content == "Title\nOne two\na\nb\n1 2"
    )


def test_text_and_links_come_from_one_snapshot_after_the_scripts(site, chromium):
    script = """<script>old.remove(); app.innerHTML = '<a href="/added">Built</a>'</script>"""
    site.serve("/", f'<a id="old" href="/removed">Old</a><div id="app"></div>{script}')
    site.serve("/added", LAYOUT)
    documents = Crawler([site.url()]).crawl()
    assert paths(documents) == asked_for(site) == ["/", "/added"]
    assert [document.content for document in documents] == ["Built", "TitleOne\xa0twoInlineab12"]


def test_visible_text_after_loading_wait_time(site, chromium):
    late = "let ticks = 0; setInterval(() => ++ticks == 35 && (p.innerText = 'Late'), 20)"
    site.serve("/", f'{LAYOUT}<p class="off">Styled</p><p id="p">Early</p><script>{late}</script>')
    (document,) = Crawler(loading_wait_time=1, extract_hidden_text=False).crawl([site.url()])
    assert document.content == "Title\nOne two\na\nb\n1 2\nLate"


def test_webdriver_options_reach_the_browser(site, chromium, warnings):
    show = "<script>document.write(typeof gc, ' ', navigator.userAgent)</script>"
    for path in ("/", "/b"):
        site.serve(path, f'<body>{show}<a href="/b"></a>')
    documented = ["--disable-gpu", "--no-sandbox", "--disable-dev-shm-usage", "--single-process"]
    flags = [*documented, "--remote-debugging-port=0", "js-flags=--expose-gc", "--user-agent=Mine"]
    documents = Crawler(webdriver_options=flags).crawl([site.url()])
    assert [document.content for document in documents] == ["function Mine"] * 2
    assert {seen.headers["User-Agent"] for seen in site.seen} == {"Mine"}
    assert len(flags) == 7
    assert "--single-process is left out" in warnings()[0]


def test_the_browsers_network_flags_are_honoured_by_our_client(new_site):
    proxy, tls = new_site(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    proxy.otherwise = lambda call: call.answer(f"<body>{call.path}</body>")
    url = new_site().url()
    assert static(webdriver_options=[f"--proxy-server=127.0.0.1:{proxy.port}"]).crawl(url)[0].content == url
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    (secure := new_site(tls=tls)).page("/")
    assert static().crawl(secure.url()) == []
    assert static(webdriver_options=["--ignore-certificate-errors"]).crawl(secure.url())
