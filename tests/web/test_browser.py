import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from programs import require
from runs import crawl
from sites import Call, html, prose

APPS = Path(__file__).parents[2] / ".cache" / "apps"


@pytest.fixture
def chromium():
    return require("chromium", "chromium-browser", "google-chrome")


def shell(script, body='<div id="root"></div>'):
    return f"<!doctype html><title>App</title><body>{body}<script>{script}</script></body>"


def filled(mark, extra=""):
    return f"root.innerHTML = {json.dumps(prose(mark) + extra)}"


SHELLS = {
    "bare": shell(filled("x")),
    "framed": html('<div id="root"></div>', links=["#"] * 40, footer="We are a company. " * 90)
    + f"<script>{filled('x')}</script>",
    "waiting": shell(filled("x"), '<div id="root"><p>Loading…</p></div>'),
    "notice": shell(filled("x"), '<noscript>Turn on JavaScript.</noscript><span id="root"></span>'),
    "spinner": shell("", '<div id="root"><img src="/img/spinner.gif"></div>'),
    "busy": html('<div aria-busy="true"></div><script src="app.js"></script>'),
    "class": html("<div class='out'></div><script>document.querySelector('.out').append(x)</script>"),
    "fetching": html('<p>Fetching the latest notes, hang on</p><script src="app.js"></script>'),
    "apology": shell("", "<p>This app doesn't work properly without JavaScript.</p>"),
    "onload": '<body onload="start()">',
    "closed login": shell("", '<form hidden><input type="password"></form><div id="root"></div>'),
    "element": '<my-app></my-app><script src="app.js"></script>',
}


@pytest.mark.parametrize("kind", SHELLS)
@pytest.mark.parametrize("options", [{"render": "never"}, {"browser": "no-such-browser"}])
def test_without_a_browser_a_shell_fails_and_says_what_to_do(site, kind, options):
    site.serve("/", SHELLS[kind])
    result = crawl(site, **options)
    assert (result.fates, result.documents) == ({"/": "failed: empty-shell"}, [])
    assert ("--render" if "render" in options else "playwright install") in result.entry("/").detail


@pytest.mark.parametrize(
    "page",
    [
        html("<p>All is well.</p>", head='<script src="stats.js"></script>'),
        html(
            "<p>All is well.</p><div class='clearfix'></div><noscript>Comments need "
            "JavaScript</noscript><script>x()</script>"
        ),
        html("<p>All is well.</p><div id='root'></div>"),
        html("<p>Type a word.</p><input><div id='search-results'></div><script src='s.js'></script>"),
        html(prose("long") + "<div id='app'></div><script src='widget.js'></script>"),
        html("<p>More on this topic soon...</p><script src='stats.js'></script>"),
        html("<p>The dashboard requires JavaScript.</p><script src='stats.js'></script>"),
        html("<p>The site works without JavaScript.</p><script src='stats.js'></script>"),
        html("<p>All is well.</p><div id='modal-root'></div><share-bar></share-bar><script></script>"),
        html("<p>Loading takes a minute.</p><script src='stats.js'></script>"),
        shell("", f"<noscript>{prose('thread')}</noscript><div id='app'></div>"),
        html("<img src='chart.png' alt='A chart'><script src='stats.js'></script>"),
    ],
)
def test_a_static_page_never_asks_for_a_browser(site, page):
    site.serve("/", page)
    (entry,) = crawl(site, browser="no-such-browser").ledger
    assert (entry.outcome, entry.warnings) == ("loaded", [])


@pytest.mark.parametrize(
    "page",
    [
        shell(filled("x"), '<p>Our prices for this year.</p><div id="root"></div>'),
        html("<div class='prices'></div><script src='app.js'></script>"),
        html("<script>document.write(prices)</script>"),
        shell("location.href = 'new'", "<p>This page has moved.</p>"),
        shell("", f"<div id='app'></div><div>{prose('the small print')}</div>"),
    ],
)
def test_a_doubtful_page_loads_with_a_warning_when_there_is_no_browser(site, page):
    site.serve("/", page)
    (entry,) = crawl(site, render="never").ledger
    assert entry.outcome == "loaded"
    assert "script" in entry.warnings[0]


def test_shells_are_rendered_and_their_links_followed(site, chromium):
    menu = "".join(
        f'<a href="{path}">Go</a>'
        for path in ("static", "late", "shadow", "moves", "prunes", "dead", "clock")
    )
    site.serve("/", shell(filled("home", menu + '<img src="picture">')))
    site.page("/static")
    site.serve(
        "/late",
        shell(
            "root.innerHTML = '<p>A first line.</p>'; "
            "setTimeout(async () => root.innerHTML += await (await fetch('data')).text(), 900)"
        ),
    )
    site.serve("/data", prose("late"))
    slotted = json.dumps(prose("shadow") + '<slot></slot><a href="from-shadow">On</a>')
    site.serve(
        "/shadow",
        shell(f"root.attachShadow({{mode: 'open'}}).innerHTML = {slotted}; root.append('Slotted words')"),
    )
    site.page("/from-shadow")
    site.serve("/moves", shell("location.replace('arrival')"))
    site.page("/arrival")
    site.serve(
        "/prunes",
        shell(filled("prunes", '<a id="x" href="removed">x</a>') + "; setTimeout(() => x.remove(), 60)"),
    )
    site.serve(
        "/dead",
        shell("fetch('down').then(r => r.json()).catch(() => root.textContent = 'Something went wrong')"),
    )
    site.serve("/down", "", 500)
    site.serve(
        "/clock",
        shell(filled("clock", "<p id=t></p>") + "; setInterval(() => t.textContent = Date.now(), 20)"),
    )
    result = crawl(site)
    for mark in ("home", "/static", "late", "shadow", "/from-shadow", "/arrival", "prunes", "clock"):
        assert f"about {mark}" in result.text
    assert "Slotted words" in result.text
    assert "/removed" not in result.fates
    assert (result.fates["/moves"], result.fates["/dead"]) == ("duplicate: redirect", "failed: empty-shell")
    assert "http-500" in result.entry("/dead").detail
    assert (len(site.hits("/")), site.hits("/picture"), result.entry("/clock").warnings) == (1, [], [])


def test_wait_for_and_a_fixed_wait(site, chromium):
    script = (
        "let n = 0; const tick = setInterval(() => ++n == 15 && (root.innerHTML = '<p class=done>Ready "
        "now</p>'), 100)"
    )
    site.serve("/", shell(script, prose("first") + '<div id="root"></div>'))
    assert "Ready now" in crawl(site, wait_for=".done").text
    assert "Ready now" in crawl(site, render="always", wait=2).text


@pytest.mark.own_processes
def test_a_page_that_never_settles_or_never_yields_costs_only_itself(site, chromium, monkeypatch):
    monkeypatch.setattr("loadstone._net.browser._GRACE_SECONDS", 5.0)
    site.page("/", "restless", "spinning", "fine")
    site.serve("/restless", shell(filled("restless") + "; setInterval(() => root.append('more '), 30)"))
    site.serve("/spinning", shell("while (true);"))
    site.serve("/fine", shell(filled("fine")))
    result = crawl(site, timeout=4)
    assert result.fates == {
        "/": "loaded",
        "/restless": "loaded",
        "/spinning": "failed: timeout",
        "/fine": "loaded",
    }
    assert "never settled" in result.entry("/restless").warnings[0]


def test_the_run_survives_a_crash_of_the_browser(site, chromium, tmp_path):
    wrapper = tmp_path / "browser"
    wrapper.write_text(f'#!/bin/sh\necho $$ >> {tmp_path}/pids\nexec {chromium} "$@"\n')
    wrapper.chmod(0o755)
    site.serve("/", shell("fetch('data').then(r => r.text()).then(t => root.innerHTML = t)"))
    site.serve("/data", prose("second try"))
    site.fail_first(
        "/data", 1, lambda call: (os.kill(int((tmp_path / "pids").read_text()), signal.SIGKILL), call.stall())
    )
    assert "second try" in crawl(site, browser=wrapper).text
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 2
    assert subprocess.run(
        ["ps", "-o", "stat=", "-p", pids[1]], capture_output=True, text=True
    ).stdout.strip() in ("", "Z", "Zs")


def test_the_guard_headers_and_cookies_hold_in_the_browser(site, new_site, chromium):
    inner, named = new_site(), new_site()
    script = f"""
        for (const url of ['{inner.url("/fetch")}', 'bounce',
            '{named.url("/api")}']) fetch(url).catch(() => 0);
        new WebSocket('ws://127.0.0.1:{inner.port}/socket'); navigator.sendBeacon('{inner.url("/beacon")}');
        new Worker(URL.createObjectURL(new Blob(["fetch('{inner.url("/worker")}')"])));
        open('{inner.url("/popup")}');
        document.cookie = 'script=2';
        fetch('data', {{method: 'POST', body: 'ask'}}).then(r => r.text()).then(t => root.innerHTML = t)"""
    body = (
        f'<div id="root"></div><iframe src="{inner.url()}"></iframe><link rel=prefetch href="{inner.url()}">'
    )
    site.serve("/", shell(script, body), headers={"Set-Cookie": "server=1"})
    site.redirect("/bounce", inner.url("/bounced"), 302)
    site.serve("/data", prose("data"))
    result = crawl(site, header="X-Token: secret", scope=["/", named.url("/x/")], no_sitemaps=True)
    assert "about data" in result.text
    (asked,) = site.hits("/data")
    assert (asked.body, asked.headers["X-Token"]) == (b"ask", "secret")
    assert sorted(asked.headers["Cookie"].split("; ")) == ["script=2", "server=1"]
    assert [seen.headers["X-Token"] for seen in named.hits("/api")] == [None]
    assert not inner.seen


def test_what_is_redirected_knows_where_it_ended(site, chromium):
    head = '<link rel="stylesheet" href="/look.css"><script type="module" src="/app.js"></script>'
    site.serve("/", head + shell(""))
    for name in ("look.css", "app.js", "worker.js", "data"):
        site.redirect(f"/{name}", f"/latest/{name}", 302)
        site.serve(f"/latest/{name}", "", 307, {"Location": f"/v2/{name}", "Set-Cookie": "hop=1; Path=/"})
    app = """import {word} from './part.js';
        const data = await fetch('/data'), worker = new Worker('/worker.js');
        const said = await new Promise(done => worker.onmessage = event => done(event.data));
        const styled = getComputedStyle(root).getPropertyValue('--word');
        root.textContent = [word, styled, said, new URL(data.url).pathname, document.cookie].join(' ')"""
    scripts = {
        "app.js": app,
        "part.js": "export const word = 'imported'",
        "worker.js": "importScripts('task.js')",
        "task.js": "fetch('data').then(answer => answer.text()).then(text => postMessage(text))",
    }
    for name, script in scripts.items():
        site.serve(f"/v2/{name}", script, type="text/javascript")
    site.serve("/v2/look.css", "@import 'more.css';", type="text/css")
    site.serve("/v2/more.css", "#root {--word: styled}", type="text/css")
    site.serve("/v2/data", "worked")
    assert crawl(site).text == "imported styled worked /v2/data hop=1"


def test_a_script_that_redirects_for_ever_is_given_up(site, chromium, monkeypatch):
    monkeypatch.setattr("loadstone._net.tab._QUIET_WITH_TIMER", 0.3)
    site.serve("/", shell("") + '<script src="/loop.js"></script>')
    site.redirect("/loop.js", "/loop.js", 302)
    assert "too-many-redirects" in crawl(site, max_redirects=2).entry("/").detail
    assert len(site.hits("/loop.js")) == 3


def test_the_browser_judges_cookies_itself(site, chromium):
    refused = ["__Secure-a=1", "__Host-b=1; Path=/x", "c=1; SameSite=None", "d=" + "x" * 5000]
    kept = ["api=1; Path=/api", "secret=1; HttpOnly; Path=/", 'plain="a b"; Path=/']

    def set_cookies(call):
        call.send_response(302)
        for name, value in [("Location", "/app"), ("Content-Length", "0")]:
            call.send_header(name, value)
        for line in refused + kept:
            call.send_header("Set-Cookie", line)
        call.end_headers()

    site.routes["/"] = set_cookies
    site.serve("/app", shell("fetch('/api/x').then(() => root.textContent = 'Has ' + document.cookie)"))
    site.serve("/api/x", "{}")
    assert crawl(site, header="Cookie: given=1").text == 'Has plain="a b"'
    sent = site.hits("/api/x")[0].headers["Cookie"].split("; ")
    assert sorted(sent) == ["api=1", "given=1", 'plain="a b"', "secret=1"]


def test_a_page_reads_another_origin_only_with_its_leave(site, new_site, chromium, monkeypatch):
    api = new_site()
    monkeypatch.setattr("sites.Call.do_OPTIONS", Call.do_GET, raising=False)
    api.serve(
        "/open", "shared", headers={"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
    )
    api.serve("/closed", "private")
    script = f"""const read = (path, headers) => fetch('{api.origin}' + path, {{headers}})
            .then(answer => answer.text(), () => 'refused');
        Promise.all([read('/open', {{'X-Key': 'k'}}), read('/closed', {{}})])
            .then(texts => root.textContent = texts.join(' and '))"""
    site.serve("/", shell(script))
    assert crawl(site, scope=["/", api.url("/x/")], no_sitemaps=True).text == "shared and refused"


def test_odd_answers_and_bodies_pass_through_the_browser(site, chromium):
    script = """const post = body => fetch('odd', {method: 'POST', body});
        post(new Uint8Array([0, 255])).then(() => post(new Blob(['blob'])))
            .then(answer => root.textContent = `Got ${answer.status} as ${navigator.userAgent}`)"""
    site.serve("/", shell(script), headers={"Content-Disposition": "attachment"})
    site.serve("/odd", "", 299)
    assert crawl(site, header="user-agent: ours").text == "Got 299 as ours"
    assert [seen.body for seen in site.hits("/odd")] == [b"\0\xff", b"blob"]


@pytest.mark.parametrize("is_barred", [False, True])
def test_the_sandbox_is_given_up_only_where_it_cannot_start(site, chromium, tmp_path, monkeypatch, is_barred):
    """The wrapper notes what was asked for. Then it goes without, as the tests may run as root."""
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    wrapper = tmp_path / "browser"
    wrapper.write_text(
        f"""#!/bin/sh
        case "$*" in
            *--no-sandbox*) echo without >> {tmp_path}/tries;;
            *) echo sandbox >> {tmp_path}/tries; {"exit 1" if is_barred else ""};;
        esac
        exec {chromium} --no-sandbox "$@"
        """
    )
    wrapper.chmod(0o755)
    site.serve("/", SHELLS["bare"])
    assert "about x" in crawl(site, browser=wrapper).text
    assert (tmp_path / "tries").read_text().split() == ["sandbox", "without"][: 1 + is_barred]


def test_a_soft_404_is_known_after_rendering(site, chromium):
    pages = {"/": prose("home", 1) + '<a href="real">A</a> <a href="gone">B</a>', "/real": prose("real")}
    app = shell(
        f"root.innerHTML = {json.dumps(pages)}[location.pathname] ?? '<h1>Hoppla</h1><p>Hier ist nichts.</p>'"
    )
    site.otherwise = lambda call: call.answer(app)
    assert crawl(site).fates == {"/": "loaded", "/real": "loaded", "/gone": "missing: soft-404"}


def serve_app(site, name, *files):
    if not (APPS / name).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"{name} is not there: run `make apps`, which needs npm"
        )
    for file in files:
        site.serve(
            f"/{Path(file).name}", (APPS / name / file).read_bytes(), type="text/javascript; charset=utf-8"
        )


def test_a_real_docsify_site_loads_in_full(site, chromium):
    serve_app(site, "docsify", "dist/docsify.min.js")
    site.serve(
        "/docs/",
        shell("window.$docsify = {loadSidebar: true}", '<div id="app"></div>')
        + '<script src="/docsify.min.js"></script>',
    )
    texts = {
        "_sidebar": "- [Home](/)\n- [Install](install.md)\n- [Gone](gone.md)",
        "README": "# Kestrel\n\nKestrel counts birds.\n\n## Start\n\nRead [the tuning "
        "guide](deep/tuning.md).",
        "install": "# Install\n\nRun this:\n\n```sh\npip install kestrel\n```",
        "deep/tuning": "# Tuning\n\n| Knob | Range |\n|---|---|\n| gain | 1 to 9 |",
    }
    for name, text in texts.items():
        site.serve(f"/docs/{name}.md", text, type="text/markdown")
    result = crawl(site, "/docs/")
    assert result.sources == ["/docs/", "/docs/#/install", "/docs/#/deep/tuning"]
    assert result.fates["/docs/#/gone"] == "missing: soft-404"
    for passage in ("Kestrel counts birds.", "pip install kestrel\n```", "| gain | 1 to 9 |"):
        assert result.text.count(passage) == 1


SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Birds", "version": "2", "description": "Counts of birds."},
    "paths": {
        "/birds/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
            "get": {
                "summary": "Get a bird",
                "responses": {
                    "200": {
                        "description": "Found",
                        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Bird"}}},
                    }
                },
            },
            "delete": {"description": "Lets it fly.", "responses": {"204": {"description": "Flown"}}},
        }
    },
    "components": {
        "schemas": {
            "Bird": {
                "type": "object",
                "properties": {
                    "span": {"type": "number", "description": "Wing to wing"},
                    "mate": {"$ref": "#/components/schemas/Bird"},
                },
            }
        }
    },
}


def assert_is_the_api(result):
    assert [document.metadata["section"] for document in result.documents] == [
        "Birds",
        "GET /birds/{id}",
        "DELETE /birds/{id}",
    ]
    for line in ("- `id` (path, integer, required)", "  - `span` (number): Wing to wing", "Lets it fly."):
        assert line in result.text
    assert result.sources == ["/api/"]


def test_a_real_swagger_ui_page_loads_its_openapi_file(site, chromium):
    serve_app(site, "swagger-ui-dist", "swagger-ui-bundle.js")
    site.serve(
        "/api/",
        '<div id="swagger-ui"></div><script src="/swagger-ui-bundle.js"></script><script '
        'src="start.js"></script>',
    )
    start = "window.ui = SwaggerUIBundle({url: '/v2/spec', dom_id: '#swagger-ui', validatorUrl: null})"
    site.serve("/api/start.js", start, type="text/javascript")
    site.serve("/v2/spec", json.dumps(SPEC), type="application/json")
    assert_is_the_api(crawl(site, "/api/"))


@pytest.mark.parametrize(
    "page",
    [
        '<redoc spec-url="../spec.yaml"></redoc><script src="redoc.standalone.js"></script>',
        shell("SwaggerUIBundle({dom_id: '#swagger-ui', url: '/spec.yaml'})", '<div id="swagger-ui"></div>'),
    ],
)
def test_an_api_page_that_names_its_file_needs_no_browser(site, page):
    import yaml

    site.serve("/api/", page)
    site.serve("/spec.yaml", yaml.safe_dump(SPEC, sort_keys=False), type="application/yaml")
    assert_is_the_api(crawl(site, "/api/", render="never"))


def test_an_openapi_file_may_hold_nulls_and_broken_escapes(site):
    spec = {
        "openapi": "3.1.0",
        "components": None,
        "paths": {"/a": {"get": {"summary": "Half \ud83d a pair"}}},
    }
    site.serve("/", '<redoc spec-url="spec"></redoc><script src="redoc.standalone.js"></script>')
    site.serve("/spec", json.dumps(spec), type="application/json")
    assert "Half \ufffd a pair" in crawl(site, render="never").text


def test_a_browser_that_will_not_start_is_reported(site):
    site.serve("/", SHELLS["bare"])
    assert "false did not start" in crawl(site, browser="false").entry("/").detail
