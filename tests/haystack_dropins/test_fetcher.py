import asyncio
import gzip
import inspect
import socket
import ssl
import sys
import threading

import h2.config
import h2.connection
import h2.events
import httpx
import pytest
import trustme
from error_site import serve_errors
from haystack import Pipeline
from haystack.components.converters import HTMLToDocument
from haystack.components.fetchers import LinkContentFetcher as Original
from haystack.components.writers import DocumentWriter
from haystack.dataclasses import ByteStream
from haystack.document_stores.in_memory import InMemoryDocumentStore

import loadstone
from loadstone.haystack import LinkContentFetcher


@pytest.fixture
def waits(monkeypatch):
    """The pauses before retries, recorded and not taken."""
    taken, sleep = [], asyncio.sleep

    async def record(seconds):
        taken.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr("asyncio.sleep", record)
    return taken


@pytest.fixture
def fetch(call, waits):
    return lambda fetcher, *urls: call(fetcher, urls=list(urls))["streams"]


def reasons(fetcher):
    return [entry.reason for entry in fetcher.ledger]


def test_the_documented_example(site, fetch):
    site.page("/")
    (stream,) = fetch(LinkContentFetcher(), site.origin)
    assert type(stream) is ByteStream
    assert stream.meta == {"content_type": "text/html", "url": site.origin}
    assert b"This is about /." in stream.data


def test_the_signature_is_the_originals():
    ours, theirs = (inspect.signature(kind.__init__).parameters for kind in (LinkContentFetcher, Original))
    assert [(p.name, p.default) for p in ours.values()][:-1] == [(p.name, p.default) for p in theirs.values()]


def test_streams_equal_the_originals(site, fetch):
    bodies = {
        "text/html": "<p>café</p>".encode(),
        "text/html; charset=latin-1": '<meta charset="latin-1">café'.encode("latin-1"),
        "text/plain; charset=latin-1": "café".encode("latin-1"),
        "application/json; charset=utf-16": '"日本"'.encode("utf-16"),
        "model/obj; charset=latin-1": b"\xe9",
        **dict.fromkeys(["application/pdf", "image/png", "audio/ogg", "video/mp4"], b"\x89\xff\0"),
    }
    for number, (kind, body) in enumerate(bodies.items()):
        site.serve(f"/{number}", body, type=kind)
    site.serve("/packed", gzip.compress(b"inside"), headers={"Content-Encoding": "gzip"})
    site.redirect("/old", "/0")
    urls = [site.url(f"/{name}") for name in [*range(len(bodies)), "packed", "old", 0]]
    ours = fetch(LinkContentFetcher(), *urls)
    assert ours == fetch(Original(), *urls)
    assert [stream.meta["url"] for stream in ours] == urls
    assert len(site.hits("/0")) == 6
    assert fetch(LinkContentFetcher()) == []


def test_a_body_with_no_type_keeps_its_bytes(site, fetch):
    site.serve("/", b"\x89\xff\0", headers={"Content-Type": None})
    assert fetch(LinkContentFetcher(), site.url())[0].data == b"\x89\xff\0"


def test_a_charset_in_the_header_alone_is_not_lost(site, fetch):
    site.serve("/", "<p>Привет</p>".encode("cp1251"), type="Text/HTML ; charset=windows-1251")
    (stream,) = fetch(LinkContentFetcher(), site.url())
    assert (stream.to_string(), stream.mime_type) == ("<p>Привет</p>", "text/html")


def test_a_handler_gets_the_whole_response(site, fetch):
    site.serve("/new", gzip.compress(b'{"a": "b"}'), headers={"Content-Encoding": "gzip"}, type="app/x-mine")
    site.redirect("/old", "/new")
    fetcher = LinkContentFetcher()
    fetcher.handlers["app/*"] = lambda response: ByteStream.from_string(
        f"{response.json()['a']} {response.url.path} {response.history[0].status_code}",
        meta={"quick": response.elapsed.total_seconds() < 60},
    )
    (stream,) = fetch(fetcher, site.url("/old"))
    assert (stream.data, stream.meta["quick"]) == (b"b /new 301", True)


@pytest.mark.parametrize("kind", [LinkContentFetcher, Original])
def test_a_lone_failure_raises_and_one_of_many_is_left_out(site, fetch, kind):
    site.page("/")
    with pytest.raises(httpx.HTTPStatusError) as raised:
        fetch(kind(retry_attempts=0), site.url("/gone"))
    assert (raised.value.response.status_code, raised.value.response.text) == (404, "Nothing here")
    streams = fetch(kind(retry_attempts=0), site.url("/gone"), site.url())
    assert [stream.meta["url"] for stream in streams] == [site.url()]


def test_failures_give_no_stream_one_warning_and_ledger_lines(site, fetch, warnings):
    site.page("/")
    site.redirect("/loop", "/loop")
    site.routes["/drop"] = lambda call: call.hang_up()
    site.serve("/broken", b"not gzip", headers={"Content-Encoding": "gzip"})
    fetcher = LinkContentFetcher(raise_on_failure=False)
    assert len(fetcher.ledger) == 0
    login = site.url("/gone?access_token=hunter2").replace("//", "//me:hunter2@")
    paths = ("/", "/loop", "/drop", "/broken")
    assert len(fetch(fetcher, login, *map(site.url, paths), "no scheme", "http://127.0.0.1:port/")) == 1
    assert reasons(fetcher) == [
        *("http-404", None, "too-many-redirects", "connection-dropped", "corrupt", "bad-url", "bad-url")
    ]
    (warning,) = warnings()
    assert "6 of 7" in warning and "hunter2" not in warning
    assert len(site.hits("/gone?access_token=hunter2")) == 1
    assert fetch(fetcher, site.url("/gone")) == []
    assert fetch(fetcher, login.replace("gone", ""))[0].meta["url"] == site.url()


def test_an_error_page_with_a_200_is_a_failure_unless_asked_for(site, fetch, warnings):
    serve_errors(site)
    site.redirect("/private", "/login?next=/private", 302)
    urls = [site.url(path) for path in ("/missing", "/fault", "/challenge", "/private", "/login", "/fine")]
    fetcher = LinkContentFetcher()
    assert [stream.meta["url"] for stream in fetch(fetcher, *urls)] == urls[-2:]
    assert reasons(fetcher) == ["soft-404", "error-page", "blocked", "login-required", None, None]
    assert len(warnings()) == 1
    with pytest.raises(httpx.RequestError, match="soft-404"):
        fetch(fetcher, urls[0])
    saved = pipeline_of(LinkContentFetcher(check_response_status=False)).dumps()
    unchecked = Pipeline.loads(saved, allowed_modules=["loadstone"]).get_component("fetcher")
    assert len(fetch(unchecked, *urls)) == len(urls)


@pytest.mark.parametrize("kind", [LinkContentFetcher, Original])
def test_of_headers_that_differ_in_case_the_last_is_sent(site, fetch, kind):
    site.page("/")
    given = {"x-token": "old", "X-Token": "new"}
    fetch(kind(request_headers=given, client_kwargs={"headers": {"X-TOKEN": "older"}}), site.url())
    assert site.seen[0].headers.get_all("X-Token") == ["new"]


def test_an_error_in_json_or_behind_a_redirect_is_a_failure(site, fetch):
    site.serve("/item", '{"error": "Not Found"}', type="application/json")
    site.redirect("/old", "/error/404.html", 302)
    site.serve("/error/404.html", "<title>Page not found</title><p>Sorry.</p>")
    site.redirect("/shop", "/error.aspx", 302)
    site.serve("/error.aspx", "<title>Server Error</title><p>Please try again.</p>")
    fetcher = LinkContentFetcher(raise_on_failure=False)
    assert fetch(fetcher, *map(site.url, ["/item", "/old", "/shop"])) == []
    assert reasons(fetcher) == ["soft-404", "soft-404", "error-page"]


def test_an_empty_shell_is_returned_with_a_warning(site, fetch, warnings):
    site.serve("/", '<div id="root"></div><script src="/app.js"></script>')
    assert len(fetch(LinkContentFetcher(), site.url())) == 1
    assert "A script builds this page's text" in warnings()[0]


def test_each_url_rotates_the_agents_by_itself(site, fetch):
    paths = [f"/{number}" for number in range(6)]
    for number, path in enumerate(paths):
        site.page(path)
        site.fail_first(path, 1 + number % 2, lambda call: call.answer("", 403))
    assert len(fetch(LinkContentFetcher(user_agents=["A", "B"]), *map(site.url, paths))) == 6
    agents = ["".join(seen.headers["User-Agent"] for seen in site.hits(path)) for path in paths]
    assert agents == ["AB", "ABA"] * 3


def test_the_waits_are_the_originals(site, waits):
    site.serve("/", "", 500)
    fetcher = LinkContentFetcher(retry_attempts=6, raise_on_failure=False)
    fetcher.run([site.url()])
    assert (waits, len(site.seen)) == ([2, 2, 4, 8, 10, 10], 7)
    waits.clear()
    asyncio.run(fetcher.run_async([site.url()]))
    assert waits == [2, 4, 8, 10, 10, 10]


@pytest.mark.parametrize(("asked", "waited"), [("30", [30]), ("0", [2]), ("3600", [])])
def test_retry_after(site, fetch, waits, asked, waited):
    site.page("/")
    site.fail_first("/", 1, lambda call: call.answer("", 429, {"Retry-After": asked}))
    assert len(fetch(LinkContentFetcher(raise_on_failure=False), site.url())) == len(waited)
    assert waits == waited


def test_default_headers_are_the_originals_but_for_the_referer(site, fetch):
    site.page("/")
    fetch(LinkContentFetcher(), site.url())
    fetch(Original(), site.url())
    ours, theirs = (seen.headers for seen in site.seen)
    assert all(ours[name] == theirs[name] for name in ("User-Agent", "Accept", "Accept-Language"))
    assert theirs["Referer"] and not ours["Referer"]


def test_the_callers_headers_and_login_go_only_to_the_named_site(new_site, fetch):
    home, away = new_site(), new_site()
    home.redirect("/", "/moved")
    home.redirect("/moved", away.url("/end"))
    away.page("/")
    away.page("/end")
    fetcher = LinkContentFetcher(
        request_headers={"x-api-key": "k", "user-agent": "mine"},
        client_kwargs={"auth": ("me", "pw"), "headers": {"Accept-Language": "de", "X-Token": "t"}},
    )
    assert len(fetch(fetcher, home.url(), away.url())) == 2
    names = ("X-Api-Key", "X-Token", "Authorization", "User-Agent", "Accept-Language")
    assert [home.hits("/moved")[0].headers[name] for name in names] == [
        "k",
        "t",
        "Basic bWU6cHc=",
        "mine",
        "de",
    ]
    assert [away.hits("/end")[0].headers[name] for name in names] == [None, None, None, "mine", "de"]


def test_client_kwargs(site, fetch):
    site.redirect("/docs/old", "/new")
    fetcher = LinkContentFetcher(client_kwargs={"base_url": site.url("/docs/"), "follow_redirects": False})
    with pytest.raises(httpx.HTTPStatusError, match="301"):
        fetch(fetcher, "old")
    assert [seen.path for seen in site.seen] == ["/docs/old"]
    transport = httpx.MockTransport(
        lambda request: httpx.Response(200, text=str(request.extensions["timeout"]))
    )
    (stream,) = fetch(LinkContentFetcher(client_kwargs={"transport": transport, "timeout": 7}), site.url())
    assert b"'read': 7" in stream.data


def test_sync_hooks_in_client_kwargs_run(site):
    site.page("/")
    seen = []
    hooks = {"response": [lambda response: seen.append(response.read())]}
    (stream,) = LinkContentFetcher(client_kwargs={"event_hooks": hooks}).run([site.url()])["streams"]
    assert seen == [stream.data]


@pytest.mark.parametrize("dns_changes_its_answer", [False, True])
def test_a_redirect_to_a_private_address_is_refused(new_site, fetch, monkeypatch, dns_changes_its_answer):
    named, other = new_site(), new_site()
    named.redirect("/", other.url())
    if dns_changes_its_answer:
        monkeypatch.setattr("loadstone._net.guard.check_before_proxy", lambda host: asyncio.sleep(0))
    fetcher = LinkContentFetcher()
    with pytest.raises(httpx.RequestError, match="private-address"):
        fetch(fetcher, named.url())
    assert (reasons(fetcher), len(named.seen), other.seen) == (["private-address"], 1, [])


def test_public_only_refuses_a_named_address(site, fetch):
    with pytest.raises(httpx.RequestError, match="private-address"):
        fetch(LinkContentFetcher(public_only=True), site.url())
    assert site.seen == []


def test_the_cap_on_size(site, fetch):
    site.serve("/fits", b"x" * 1000)
    site.serve("/long", b"x" * 1001)
    site.serve("/packed", gzip.compress(b"x" * 100_000), headers={"Content-Encoding": "gzip"})
    site.serve(
        "/twice", gzip.compress(gzip.compress(b"x" * 100_000)), headers={"Content-Encoding": "gzip, gzip"}
    )
    site.serve("/unasked", b"x", headers={"Content-Encoding": "gzip, br"})
    fetcher = LinkContentFetcher(max_size="1KB")
    fetch(fetcher, *map(site.url, site.routes))
    assert reasons(fetcher) == [None, "too-large", "too-large", "too-large", "corrupt"]


def test_the_caps_on_time(site, fetch):
    def drip(call, opening):
        call.wfile.write(opening)
        for _ in range(200):
            site.closing.wait(0.01)
            call.wfile.write(b"x")
        call.hang_up()

    site.routes["/silent"] = lambda call: call.stall()
    site.routes["/headers"] = lambda call: drip(call, b"HTTP/1.1 200 OK\r\nX-Slow: ")
    site.routes["/body"] = lambda call: drip(call, b"HTTP/1.1 200 OK\r\n\r\n")
    fetcher = LinkContentFetcher(timeout=0.2, retry_attempts=0)
    assert fetch(fetcher, *map(site.url, site.routes)) == []
    assert reasons(fetcher) == ["timeout", "timeout", "too-slow"]


def test_no_timeout_lifts_the_cap_on_time(site, fetch):
    site.page("/")
    assert fetch(LinkContentFetcher(timeout=None, min_speed="1000GB"), site.url())


def test_urls_are_fetched_side_by_side(site, fetch):
    together = threading.Barrier(8, timeout=10)
    site.routes["/"] = lambda call: call.answer(str(together.wait()))
    assert len(fetch(LinkContentFetcher(retry_attempts=0, timeout=10), *[site.url()] * 8)) == 8


def answer_over_http2(listener, tls):
    with tls.wrap_socket(listener.accept()[0], server_side=True) as peer:
        connection = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
        connection.initiate_connection()
        while data := peer.recv(65536):
            for event in connection.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    connection.send_headers(event.stream_id, [(":status", "200")])
                    connection.send_data(event.stream_id, b"over h2", end_stream=True)
            peer.sendall(connection.data_to_send())


def test_http2(fetch):
    authority = trustme.CA()
    server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("127.0.0.1").configure_cert(server)
    authority.configure_trust(client)
    server.set_alpn_protocols(["h2"])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer_over_http2, args=(listener, server), daemon=True).start()
        url = f"https://127.0.0.1:{listener.getsockname()[1]}/"
        streams = fetch(LinkContentFetcher(http2=True, client_kwargs={"verify": client}), url, url)
    assert [stream.data for stream in streams] == [b"over h2"] * 2


def test_without_h2_it_warns_and_goes_on(site, fetch, warnings, monkeypatch):
    site.page("/")
    monkeypatch.setitem(sys.modules, "h2", None)
    assert fetch(LinkContentFetcher(http2=True), site.url())
    assert "httpx[http2]" in warnings()[0]


def test_a_client_lasts_from_warm_up_to_close(site):
    site.routes["/"] = lambda call: call.answer(str(call.client_address[1]))
    fetcher, urls = LinkContentFetcher(), [site.url()]

    async def ports(warm_up, run, close):
        found = []
        for step in (warm_up, warm_up, close):
            if inspect.isawaitable(done := step()):
                await done
            result = run(urls)
            found.append((await result if inspect.isawaitable(result) else result)["streams"][0].data)
        return found

    for methods in [
        (fetcher.warm_up, fetcher.run, fetcher.close),
        (fetcher.warm_up_async, fetcher.run_async, fetcher.close_async),
        (fetcher.warm_up_async, fetcher.run_async, fetcher.close_async),
    ]:
        first, second, third = asyncio.run(ports(*methods))
        assert first == second != third


def test_misuse_says_what_to_use():
    with pytest.raises(loadstone.UsageError, match="did you mean 'max_size'"):
        LinkContentFetcher(maxsize=1)
    with pytest.raises(loadstone.UsageError, match="client_kwargs"):
        LinkContentFetcher(proxy="http://127.0.0.1:1")
    with pytest.raises(loadstone.UsageError, match="list"):
        LinkContentFetcher().run("http://127.0.0.1:1/")


def pipeline_of(fetcher):
    pipeline = Pipeline()
    pipeline.add_component("fetcher", fetcher)
    return pipeline


@pytest.mark.parametrize("given", [{}, {"user_agents": ["A"], "timeout": 9, "request_headers": {"X": "y"}}])
def test_saved_pipelines_differ_only_in_the_type(given):
    theirs = pipeline_of(Original(**given)).dumps()
    ours = theirs.replace("haystack.components.fetchers.link_content", "loadstone.haystack")
    assert pipeline_of(LinkContentFetcher(**given)).dumps() == ours
    assert Pipeline.loads(ours, allowed_modules=["loadstone"]).dumps() == ours


def test_a_saved_pipeline_keeps_its_agent_and_options(site):
    site.serve("/", b"x" * 11)
    saved = pipeline_of(LinkContentFetcher(request_headers={"User-Agent": "mine"}, max_size=10)).dumps()
    with pytest.raises(httpx.RequestError, match="too-large"):
        Pipeline.loads(saved, allowed_modules=["loadstone"]).get_component("fetcher").run([site.url()])
    assert site.seen[0].headers["User-Agent"] == "mine"


def test_from_fetcher_to_converter_to_store(site, call):
    site.page("/a")
    site.page("/b")
    store, pipeline = InMemoryDocumentStore(), pipeline_of(LinkContentFetcher())
    pipeline.add_component("converter", HTMLToDocument())
    pipeline.add_component("writer", DocumentWriter(store))
    pipeline.connect("fetcher.streams", "converter.sources")
    pipeline.connect("converter", "writer")
    call(pipeline, data={"fetcher": {"urls": [site.url("/a"), site.url("/gone"), site.url("/b")]}})
    stored = {document.meta["url"]: document.content for document in store.filter_documents()}
    assert list(stored) == [site.url("/a"), site.url("/b")]
    assert "This is about /b." in stored[site.url("/b")]
