import asyncio
import contextlib
import re
import ssl
import threading
import time

import pytest
import requests
import trustme
from bs4 import BeautifulSoup
from credentials import letters
from error_site import serve_errors
from langchain_core.document_loaders import BaseLoader
from langchain_text_splitters import CharacterTextSplitter
from pdfs import pdf
from programs import require
from sites import html, prose

from loadstone import UsageError
from loadstone.langchain import RecursiveUrlLoader

SHELL = '<html><body><div id="root"></div><script>root.textContent = "Built" + " by a script"</script></body>'
UNCHECKED = {"check_response_status": False}


@pytest.fixture
def manual(site):
    site.page("/", "a", "b", "api/", "api-guide", "gone", "logo.png", "mailto:x@example.org", "a#top")
    site.page("/a", "a1", "/", head='<meta name="description" content="About A">')
    site.serve("/b", '<title> Bare &amp; plain </title><meta name="description"><a href="b1?x=1">b1</a>')
    site.serve("/api/", '<html><a href="/notes.txt">notes</a> <a href="/old">old</a></html>')
    site.serve("/notes.txt", "Only text", type="text/plain")
    site.redirect("/old", "/a1")
    for path in ("/api-guide", "/a1", "/b1"):
        site.page(path)
    return site


def paths(site, documents):
    return [document.metadata["source"].removeprefix(site.origin) for document in documents]


def crawl(site, start="/", **arguments):
    return paths(site, RecursiveUrlLoader(site.url(start), **arguments).load())


def by_source(documents):
    return sorted(documents, key=lambda document: document.metadata["source"])


def soup_text(markup):
    return re.sub(r"\n\n+", "\n\n", BeautifulSoup(markup, "html.parser").text).strip()


def with_type(markup, url, response):
    return {"source": url, "content_type": response.headers.get("Content-Type", ""), "at": str(response.url)}


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"max_depth": None},
        {"max_depth": 0},
        {"max_depth": 1},
        {"max_depth": 3},
        {"max_depth": 3, "use_async": True},
        {"extractor": soup_text},
        {"max_depth": 3, "extractor": lambda markup: "" if "about /a." in markup else markup},
        {"metadata_extractor": lambda markup, url: {"source": url, "size": len(markup)}},
        {"max_depth": 3, "metadata_extractor": with_type},
        {"use_async": True, "metadata_extractor": with_type},
        {"link_regex": r'href="(a[^"#]*)"', "max_depth": 3},
        {"link_regex": re.compile(r'href="([^"]*png)"')},
        {"timeout": None, "autoset_encoding": False},
        {"encoding": "cp437"},
    ],
    ids=lambda arguments: "-".join(arguments),
)
@pytest.mark.parametrize("checks", [{}, UNCHECKED], ids=["checked", "unchecked"])
def test_it_gives_the_originals_documents(manual, original, arguments, checks):
    theirs = original.RecursiveUrlLoader(manual.url(), **arguments, check_response_status=not checks).load()
    loader = RecursiveUrlLoader(manual.url(), **arguments, **checks)
    assert isinstance(loader, BaseLoader)
    assert by_source(loader.load()) == by_source(theirs)


def test_exclude_dirs_are_plain_prefixes(manual, original):
    arguments = {"exclude_dirs": [manual.url("/api")], **UNCHECKED}
    ours = RecursiveUrlLoader(manual.origin, **arguments).load()
    assert paths(manual, ours) == ["", "/a", "/b", "/gone"]
    assert not manual.hits("/api/")
    assert by_source(ours) == by_source(original.RecursiveUrlLoader(manual.origin, **arguments).load())


@pytest.mark.parametrize("excluded", ["/api", ["/api"], ("api",)])
def test_exclude_dirs_may_be_paths_or_one_string(manual, excluded):
    assert crawl(manual, exclude_dirs=excluded) == ["/", "/a", "/b"]


def test_order_is_breadth_first_whatever_is_slow(site):
    site.page("/", "a", "b")
    page = html("", links=["b", "d"])
    site.routes["/a"] = lambda call: (time.sleep(0.1), call.answer(page))
    site.page("/b", "c")
    site.page("/c", "too-deep")
    site.page("/d")
    loader = RecursiveUrlLoader(site.url(), max_depth=3, **UNCHECKED)
    assert paths(site, loader.load()) == ["/", "/a", "/b", "/d", "/c"]
    assert sorted(seen.path for seen in site.seen) == ["/", "/a", "/b", "/c", "/d"]
    entry = loader.ledger.get(site.url("/too-deep"))
    assert (entry.reason, entry.found_on) == ("limit", site.url("/c"))


def test_requests_overlap(site):
    both = threading.Barrier(2, timeout=5)
    site.page("/", "a", "b")
    site.routes["/a"] = site.routes["/b"] = lambda call: (both.wait(), call.answer("Met"))
    assert crawl(site) == ["/", "/a", "/b"]


def test_it_stays_below_the_root_and_says_how_to_leave(site, warned):
    site.page("/docs/", "a", "/blog/x", "/blog/y", "/logo.png", "https://elsewhere.invalid/")
    for path in ("/docs/a", "/blog/x", "/blog/y"):
        site.page(path)
    assert crawl(site, "/docs/", base_url=site.origin) == ["/docs/", "/docs/a", "/blog/x", "/blog/y"]
    assert warned() == []
    assert crawl(site, "/docs/") == ["/docs/", "/docs/a"]
    (message,) = warned()
    assert "2 links" in message and f'base_url="{site.url()}"' in message


def test_filters_combine(site, original):
    site.page("/3/", "genindex.html", "faq/index.html", "about.html", "/index.html", "lib/index.html")
    for path in (
        "/3/genindex.html",
        "/3/faq/index.html",
        "/3/about.html",
        "/index.html",
        "/3/lib/index.html",
    ):
        site.page(path)
    arguments = {
        "prevent_outside": True,
        "base_url": site.origin,
        "link_regex": r'<a href="([^"]*(?=index)[^"]*)"',
        "exclude_dirs": [site.url("/3/faq")],
    }
    ours = RecursiveUrlLoader(site.url("/3/"), **arguments).load()
    assert paths(site, ours) == ["/3/", "/3/genindex.html", "/index.html", "/3/lib/index.html"]
    assert by_source(ours) == by_source(original.RecursiveUrlLoader(site.url("/3/"), **arguments).load())


def test_another_private_origin_must_be_named_and_gets_no_secret(site, new_site):
    other = new_site()
    other.page("/")
    site.page("/docs/", "/top", other.url())
    site.page("/top")
    headers = {"Authorization": "secret", "user-agent": "mine", "Accept-Language": "de"}
    loader = RecursiveUrlLoader(site.url("/docs/"), prevent_outside=False, headers=headers)
    assert paths(site, loader.load()) == ["/docs/", "/top"]
    assert loader.ledger.get(other.url()).reason == "private-address" and not other.seen
    assert crawl(site, "/docs/", prevent_outside=False, headers=headers, scope=other.url())[-1] == other.url()
    assert [site.seen[0].headers[name] for name in headers] == ["secret", "mine", "de"]
    assert [other.seen[0].headers[name] for name in headers] == [None, "mine", "de"]


def test_links_are_read_as_a_browser_reads_them(site):
    site.redirect("/r", "/r/")
    site.serve(
        "/r/",
        '<link href="feed"><a href=bare>1</a><a href="q?a=1&amp;b=2">2</a><a href="s.css?v=1">3</a>'
        '<a href="G.PDF?x=1">4</a><a href="tel:123">5</a><a href="deep/based">6</a><a href="out">7</a>',
    )
    site.serve("/r/deep/based", '<base href="/r/"><a href="k">k</a>')
    site.redirect("/r/out", "/elsewhere")
    for path in ("/r/bare", "/r/q", "/r/k", "/r/feed"):
        site.page(path)
    assert crawl(site, "/r", max_depth=3) == ["/r", "/r/bare", "/r/q?a=1&b=2", "/r/deep/based", "/r/k"]
    assert not site.hits("/elsewhere")


def test_a_link_regex_match_loses_its_html_escapes(site):
    site.serve("/", '<i data-to="q?a=1&amp;b=2&copy=3">')
    site.page("/q")
    assert crawl(site, link_regex='data-to="(.*?)"') == ["/", "/q?a=1&b=2&copy=3"]


@pytest.mark.parametrize("use_async", [False, True])
@pytest.mark.parametrize(
    ("text", "codec", "label", "arguments"),
    [
        ("café à côté, señor", "latin-1", "; charset=iso-8859-1", {}),
        ("<meta charset=gbk>中文页面", "gbk", "", {}),
        ("한국어 문서", "utf-8-sig", "; charset=nonsense", {}),
        ("Это страница на русском языке, и кодировка её не названа.", "cp1251", "", {}),
        ("café", "latin-1", "", {"autoset_encoding": False}),
        ("Привет", "cp866", "; charset=utf-8", {"encoding": "cp866"}),
    ],
)
def test_encodings(site, text, codec, label, arguments, use_async):
    site.serve("/", text.encode(codec), type="text/html" + label)
    (document,) = RecursiveUrlLoader(site.url(), use_async=use_async, **arguments).load()
    assert document.page_content == text


def test_what_is_not_the_page_is_left_out_unless_asked_for(site, warned):
    reasons = serve_errors(site)
    loader = RecursiveUrlLoader(site.url())
    assert paths(site, loader.load()) == ["/", "/fine"]
    assert {path: loader.ledger.get(site.url(path)).reason for path in reasons} == reasons
    (message,) = warned()
    assert f"and {len(reasons) - 3} more" in message
    assert crawl(site, **UNCHECKED) == ["/", *reasons, "/fine"]


@pytest.mark.parametrize("path", ["/gone", "/missing", "/fault", "/challenge", "/members", "/login", "/app"])
def test_a_root_that_is_not_the_page_gives_nothing(site, warned, path):
    serve_errors(site)
    assert crawl(site, path) == []
    (message,) = warned()
    assert site.url(path) in message


@pytest.mark.parametrize("path", ["/", "/login"])
def test_the_links_beside_a_login_form_are_followed(site, path):
    form = '<h1>Intranet</h1><form><input name="user"><input type="password"></form>'
    site.serve(path, f'{form}<a href="/handbook">Public handbook</a>')
    site.page("/handbook")
    assert crawl(site, path) == ["/handbook"]


def test_a_token_is_masked_in_the_raw_html(site, warned):
    site.serve("/", f"<title>CI</title><p>Sign in with ghp_{letters(36)} first.</p>")
    (page,) = RecursiveUrlLoader(site.url()).load()
    assert page.page_content == "<title>CI</title><p>Sign in with (access token masked) first.</p>"
    assert warned()[0].count("Masked 1 access token") == 1


def test_the_checks_cost_no_text_that_our_parsers_would_refuse(site, warned):
    bodies = {"/deep": "<div>" * 600 + "Deep", "/cut.json": '{"a": [1,', "/map.xml": "<urlset></urlset>"}
    site.page("/", *bodies)
    for (path, body), type in zip(bodies.items(), ("text/html", "application/json", "text/xml"), strict=True):
        site.serve(path, body, type=type)
    assert [page.page_content for page in RecursiveUrlLoader(site.url()).load()[1:]] == [*bodies.values()]
    assert warned() == []


def test_unchecked_error_pages_and_shells_are_returned_with_one_warning(site, warned):
    site.page("/", "gone", "app", "broken")
    site.serve("/app", SHELL)
    site.serve("/broken", "Sorry", 500)
    loader = RecursiveUrlLoader(site.url(), **UNCHECKED)
    assert paths(site, loader.load()) == ["/", "/gone", "/app", "/broken"]
    (message,) = warned()
    assert "404" in message and "empty shell" in message and "500" in message
    assert len(list(loader.ledger.warned())) == 3
    assert len(site.hits("/broken")) == 1


@pytest.mark.parametrize("arguments", [{"raw": False}, {"extractor": soup_text}])
def test_a_shell_that_gives_no_text_is_not_dropped_in_silence(site, warned, arguments):
    site.serve("/", SHELL)
    assert RecursiveUrlLoader(site.url(), **arguments, **UNCHECKED).load() == []
    (message,) = warned()
    assert site.url() in message and "empty shell" in message


def test_failures_are_logged_and_in_the_ledger(site, warned):
    site.page("/", "gone", "drop", "file", "empty", "last")
    site.routes["/drop"] = lambda call: call.hang_up()
    site.serve("/file", b"PK\3\4\0\0")
    site.serve("/empty", "")
    site.page("/last")
    loader = RecursiveUrlLoader(site.url(), check_response_status=True)
    assert paths(site, loader.load()) == ["/", "/last"]
    reasons = [None, "http-404", "connection-dropped", "not-a-document", "empty", None]
    assert [entry.reason for entry in loader.ledger] == reasons
    (message,) = warned()
    assert "/gone" in message and "/drop" in message


def test_a_pdf_as_the_root_is_not_given_as_text(site, warned):
    site.serve("/a.pdf", pdf(["Text"]), type="application/pdf")
    assert crawl(site, "/a.pdf") == []
    assert "LoadstoneLoader" in warned()[0]


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        (lambda call: call.answer("", 404), ValueError, "^Received HTTP status 404$"),
        (lambda call: call.answer("", 503), ValueError, "^Received HTTP status 503$"),
        (lambda call: call.hang_up(), requests.ConnectionError, None),
        (lambda call: call.stall(), requests.Timeout, None),
    ],
)
def test_a_failure_is_raised_in_its_turn_as_the_original_raises_it(site, original, fault, error, message):
    site.page("/", "a", "bad", "b")
    site.page("/a")
    site.page("/b")
    site.routes["/bad"] = fault
    arguments = {"check_response_status": True, "continue_on_failure": False}
    arguments["timeout"] = 0.5 if error is requests.Timeout else 10
    documents = []
    with pytest.raises(error, match=message):
        documents.extend(RecursiveUrlLoader(site.url(), **arguments).lazy_load())
    assert paths(site, documents) == ["/", "/a"]
    with pytest.raises(error, match=message):
        original.RecursiveUrlLoader(site.url(), **arguments).load()


def test_an_extractors_error_follows_continue_on_failure(manual):
    def picky(markup):
        return str(1 / ("about /a." not in markup))

    loader = RecursiveUrlLoader(manual.url(), max_depth=3, extractor=picky)
    found = paths(manual, loader.load())
    assert "/a" not in found and "/a1" in found
    assert loader.ledger.get(manual.url("/a")).reason == "extractor-error"
    with pytest.raises(ZeroDivisionError):
        crawl(manual, extractor=picky, continue_on_failure=False)


def test_the_response_has_the_attributes_of_both_libraries(site):
    site.redirect("/", "/data")
    site.serve("/data", '{"é": 1}', 201, {"ETag": "v1"}, type="application/json; charset=utf-8")
    (document,) = RecursiveUrlLoader(site.url(), metadata_extractor=lambda a, b, c: {"response": c}).load()
    response = document.metadata["response"]
    assert (response.status_code, response.status, response.ok, response.reason) == (
        201,
        201,
        True,
        "Created",
    )
    assert (response.url, response.headers["etag"]) == (site.url("/data"), "v1")
    assert (response.content, response.text, response.json()) == ('{"é": 1}'.encode(), '{"é": 1}', {"é": 1})
    assert (response.content_type, response.charset, response.content_length) == (
        "application/json",
        "utf-8",
        9,
    )


@pytest.mark.parametrize("use_async", [False, True])
def test_the_responses_url_and_cookies_are_the_originals(site, original, use_async):
    def extractor(markup, url, response):
        where = response.url.path if use_async else response.url
        return {"where": where, "url": str(response.url), "cookies": list(response.cookies.keys())}

    site.serve("/a", "Text", headers={"Set-Cookie": "seen=1"})
    ours, theirs = (
        loader(site.url("/a"), use_async=use_async, metadata_extractor=extractor).load()
        for loader in (RecursiveUrlLoader, original.RecursiveUrlLoader)
    )
    assert len(ours) == 1 and ours == theirs


@pytest.mark.parametrize(("retries", "text"), [(0, "Slow down"), (1, "Welcome")])
def test_a_429_is_asked_for_again_only_with_retries(site, retries, text, monkeypatch):
    monkeypatch.setattr("loadstone._net.pace._FIRST_PAUSE", 0.01)
    site.serve("/", "Welcome")
    site.fail_first("/", 1, lambda call: call.answer("Slow down", 429, {"Retry-After": "0"}))
    (document,) = RecursiveUrlLoader(site.url(), retries=retries, **UNCHECKED).load()
    assert (document.page_content, len(site.seen)) == (text, retries + 1)


@pytest.mark.parametrize("arguments", [{}, {"encoding": "utf-8"}])
def test_shadow_roots_give_their_links_and_cannot_crash_the_parser(site, arguments):
    site.serve("/", '<x-menu><template shadowrootmode="open"><a href="deep">Deep</a></template></x-menu>')
    site.serve("/deep", "<x-a><template shadowrootmode=open>" * 2000)
    assert crawl(site, **arguments) == ["/", "/deep"]


@pytest.mark.parametrize("use_async", [False, True])
def test_it_is_lazy(site, use_async):
    site.page("/", "slow")
    site.routes["/slow"] = lambda call: call.stall()
    loader = RecursiveUrlLoader(site.url(), use_async=use_async)
    documents = loader.lazy_load()
    assert not site.seen
    assert paths(site, [next(documents)]) == ["/"]
    documents.close()
    assert [entry.reason for entry in loader.ledger] == [None, "not-reached"]


@pytest.mark.parametrize("use_async", [False, True])
def test_every_way_to_load_works_in_a_running_loop(manual, use_async):
    loader = RecursiveUrlLoader(manual.url(), use_async=use_async)

    async def all_ways():
        return loader.load(), await loader.aload(), [document async for document in loader.alazy_load()]

    first, second, third = asyncio.run(all_ways())
    assert first == second == third and len(first) == 5


def test_alazy_load_is_lazy_and_may_be_awaited(site):
    site.page("/", "slow")
    site.routes["/slow"] = lambda call: call.stall()
    loader = RecursiveUrlLoader(site.url())

    async def firsts():
        async with contextlib.aclosing(loader.alazy_load()) as documents:
            first = await anext(documents)
        assert loader.ledger[1].reason == "not-reached"
        return first, next(iter(await loader.alazy_load()))

    assert paths(site, asyncio.run(firsts())) == ["/", "/"]


def test_neither_the_server_nor_an_extractor_blocks_the_loop(site):
    async def load():
        loop = asyncio.get_running_loop()

        def needing_the_loop(text):
            return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, text), loop).result(5)

        site.routes["/"] = lambda call: call.answer(needing_the_loop("Served"))
        return await RecursiveUrlLoader(site.url(), extractor=needing_the_loop).aload()

    assert [document.page_content for document in asyncio.run(load())] == ["Served"]


def test_cancelling_an_async_load_stops_the_crawl(site):
    site.routes["/"] = lambda call: call.stall()
    loader = RecursiveUrlLoader(site.url(), timeout=None)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(loader.aload(), 0.1))
    assert loader.ledger[0].reason == "not-reached"


def test_a_subclasss_lazy_load_also_serves_aload(manual):
    class RootOnly(RecursiveUrlLoader):
        def lazy_load(self):
            yield next(super().lazy_load())

    assert paths(manual, asyncio.run(RootOnly(manual.url()).aload())) == ["/"]


def test_load_and_split(manual, original):
    splitter = CharacterTextSplitter(" ", chunk_size=100, chunk_overlap=0)
    for given in (None, splitter):
        theirs = original.RecursiveUrlLoader(manual.url(), max_depth=1).load_and_split(given)
        assert RecursiveUrlLoader(manual.url(), max_depth=1).load_and_split(given) == theirs
    assert len(theirs) > 3


def test_proxies_are_chosen_by_scheme(site, new_site):
    proxy = new_site()
    proxy.otherwise = lambda call: call.answer(f"Through the proxy: {call.path}")
    site.serve("/", "Direct")
    (document,) = RecursiveUrlLoader(site.url(), use_async=True, proxies={"http": proxy.origin}).load()
    assert document.page_content == f"Through the proxy: {site.url()}"
    (document,) = RecursiveUrlLoader(site.url(), proxies={"https": proxy.origin, "http": None}).load()
    assert document.page_content == "Direct"


def test_proxies_can_turn_the_environments_proxy_off(site, new_site, original, monkeypatch):
    proxy = new_site()
    proxy.otherwise = lambda call: call.answer("By proxy")
    site.serve("/", "Direct")
    monkeypatch.setenv("http_proxy", proxy.origin)
    for proxies, text in [
        ({"https": None}, "By proxy"),
        ({"http": None}, "Direct"),
        ({"http": ""}, "Direct"),
        ({"no_proxy": "a.test, 127.0.0.0/8"}, "Direct"),
    ]:
        for loader in (RecursiveUrlLoader, original.RecursiveUrlLoader):
            assert loader(site.url(), proxies=proxies).load()[0].page_content == text


def test_headers_and_netrc_are_sent_as_by_the_original(site, original, tmp_path, monkeypatch):
    site.page("/")
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password pw")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    headers = {"user-agent": "old", "User-Agent": "new", "x-key": "old", "X-Key": b"new"}
    for loader in (RecursiveUrlLoader, original.RecursiveUrlLoader):
        loader(site.url(), headers=headers).load()
        sent = [site.seen[-1].headers.get_all(name) for name in ("User-Agent", "X-Key", "Authorization")]
        assert sent == [["new"], ["new"], ["Basic bWU6cHc="]]


def test_certificates(new_site, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site = new_site(tls=context)
    site.page("/")
    with pytest.raises(requests.exceptions.SSLError):
        crawl(site, continue_on_failure=False)
    assert crawl(site, ssl=False) == crawl(site, ssl=str(tmp_path / "ca.pem")) == ["/"]


def test_robots_and_twins_count_only_when_asked(site):
    site.page("/", "private", "a", "twin", "unlisted", "a.txt")
    site.page("/private")
    site.serve("/twin", site.page("/a"))
    site.page("/unlisted", head='<meta name="robots" content="noindex">')
    site.serve("/a.txt", "Plain", type="text/plain")
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private", type="text/plain")
    assert crawl(site) == ["/", "/private", "/a", "/twin", "/unlisted", "/a.txt"]
    assert not site.hits("/robots.txt")
    assert crawl(site, ignore_robots=False) == ["/", "/a", "/twin", "/a.txt"]
    assert crawl(site, keep_duplicates=False) == ["/", "/private", "/a", "/unlisted", "/a.txt"]


def test_limits_retries_and_sitemaps_by_keyword(manual, quick_retries):
    manual.fail_first("/a", 1, lambda call: call.answer("", 503))
    assert crawl(manual, retries=1, max_pages=2, check_response_status=True) == ["/", "/a"]
    manual.serve("/sitemap.xml", manual.url("/b1"), type="text/plain")
    assert crawl(manual, no_sitemaps=False, include="b*") == ["/", "/b", "/b1"]
    loader = RecursiveUrlLoader(manual.url(), max_size=100)
    assert loader.load() == [] and loader.ledger[0].reason == "too-large"


def test_main_content_by_keyword(site):
    site.serve("/", html(prose("tides") + "<h2>Neaps</h2><p id=n>Small tides.</p>", title="Tides"))
    (whole,) = RecursiveUrlLoader(site.url(), raw=False).load()
    assert whole.page_content.startswith("# Tides\n\nThis is about tides.")
    sections = RecursiveUrlLoader(site.url(), raw=False, by="section").load()
    assert [document.metadata["section"] for document in sections] == ["Tides", "Neaps"]
    assert RecursiveUrlLoader(site.url(), select="#n").load()[0].page_content == "Small tides."


def test_rendering_by_keyword(site):
    require("chromium")
    site.serve("/", SHELL)
    (document,) = RecursiveUrlLoader(site.url(), render="auto", extractor=soup_text).load()
    assert document.page_content == "Built by a script"
    assert document.metadata["content_type"] == "text/html; charset=utf-8"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"exclude_dirs": ["/"]}, "included in exclude_dirs"),
        ({"link_regex": "(a)(b)"}, "capture the link alone"),
        ({"link_regex": "("}, "not valid"),
        ({"encoding": "nonsense"}, "not valid"),
        ({"proxies": {"all": "socks5://127.0.0.1:1"}}, "SOCKS"),
        ({"ssl": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}, "ssl must be"),
        ({"ocr": True}, "LoadstoneLoader"),
        ({"max_page": 3}, "did you mean"),
        ({"raw": False, "extractor": str}, "extractor"),
    ],
)
def test_what_cannot_be_honoured_is_refused(site, arguments, message):
    with pytest.raises(UsageError, match=message):
        RecursiveUrlLoader(site.url(), **arguments)


def test_javascripts_options(manual):
    options = {"extractor": soup_text, "maxDepth": 1, "excludeDirs": [manual.url("/api/")]}
    documents = RecursiveUrlLoader.from_js_options(manual.url(), options).load()
    assert paths(manual, documents) == ["/", "/a", "/b", "/api-guide"]
    about = {"source": manual.url("/a"), "title": "A page", "description": "About A", "language": "en"}
    assert documents[1].metadata == about
    assert "/a1" in paths(manual, RecursiveUrlLoader.from_js_options(manual.url(), {}).load())


def test_javascripts_rules(site, quick_retries):
    site.serve("/d/", '<a href="t.csv">t</a><a href="/up">u</a><a href="slow">s</a><area href="map">')
    site.serve("/d/t.csv", "a,b")
    site.page("/up")
    site.routes["/d/slow"] = lambda call: call.stall()
    site.fail_first("/up", 1, lambda call: call.answer("", 503))
    caller = {"maxConcurrency": 2, "maxRetries": 1}
    options = {"extractor": lambda _: "", "timeout": 300, "preventOutside": False, "callerOptions": caller}
    loader = RecursiveUrlLoader.from_js_options(site.url("/d/"), options)
    assert paths(site, loader.load()) == ["/d/", "/d/t.csv", "/up"]
    assert "0.3 s" in loader.ledger.get(site.url("/d/slow")).detail
    with pytest.raises(UsageError, match="use maxConcurrency"):
        RecursiveUrlLoader.from_js_options(site.url(), {"callerOptions": {"onFailedAttempt": print}})


def test_max_concurrency_holds(site):
    alone = threading.Lock()

    def answer(call):
        if was_alone := alone.acquire(blocking=False):
            time.sleep(0.02)
            alone.release()
        call.answer(str(was_alone))

    site.page("/", *"abcd")
    site.otherwise = answer
    documents = RecursiveUrlLoader.from_js_options(
        site.url(), {"callerOptions": {"maxConcurrency": 1}}, **UNCHECKED
    ).load()
    assert [document.page_content for document in documents[1:]] == ["True"] * 4


@pytest.mark.parametrize(
    ("arguments", "omitted"), [({"raw": False}, {"page-chrome": 3}), ({}, {}), ({"extractor": str}, {})]
)
def test_the_ledger_counts_only_the_words_that_we_left_out(site, arguments, omitted):
    site.serve("/", html(prose("home"), footer="All rights reserved"))
    (loader := RecursiveUrlLoader(site.url(), **arguments)).load()
    assert loader.ledger[0].omitted == omitted
