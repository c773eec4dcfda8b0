"""Lists that grow on scrolling or on "Load more", and the controls that must never be pressed."""

import json
import re

import pytest
from engine.test_cluster import client, start_worker  # noqa: F401 - fixtures
from programs import require
from runs import crawl
from sites import html, prose

HELPERS = """
    let count = 0;
    const row = number => `<p style="height: 150px; margin: 0">Crate ${number} holds apples.</p>`;
    const rows = (size, total = 30) => Array.from({length: Math.min(size, total - count)},
        () => row(++count));
    const add = (size = 10, total) => list.insertAdjacentHTML('beforeend', rows(size, total).join(''));
    const onSight = (mark, act) =>
        new IntersectionObserver(([it]) => it.isIntersecting && act()).observe(mark);
    const nearEnd = box => box.scrollTop + box.clientHeight > box.scrollHeight - 50;
"""
LIST = '<div id="list"></div><div id="end"></div>'
BUTTON = '<div id="list"></div><button id="go">{}</button>'
BOX = '<div id="box" style="height: 600px; overflow: auto">{}</div>'
TRACK = '<div id="list" style="height: 4500px; position: relative"></div>'


@pytest.fixture
def chromium():
    return require("chromium", "chromium-browser", "google-chrome")


def app(body, script):
    markup = json.dumps(f"<main><h1>Crates</h1>{body}</main>")
    return (
        f'<!doctype html><div id="root"></div><script>root.innerHTML = {markup}; {HELPERS} {script}</script>'
    )


def static(end, script="", head=""):
    crates = "".join(f"<li>Crate {number} holds apples.</li>" for number in range(1, 11))
    return html(f'{prose("crates")}<ul id="list">{crates}</ul>{end}<script>{script}</script>', head=head)


def load_all(site, pages, **options):
    """Each page's crates in order, and its warnings."""
    site.page("/", *pages)
    for name, page in pages.items():
        site.serve(f"/{name}", page)
    result = crawl(site, keep_duplicates=True, keep_boilerplate=True, **options)
    texts = {document.metadata["source"]: document.text for document in result.documents}
    crates = {name: list(map(int, re.findall(r"Crate (\d+)", texts[site.url(f"/{name}")]))) for name in pages}
    return crates, {name: " ".join(result.entry(f"/{name}").warnings) for name in pages}


def assert_whole(site, pages):
    crates, warnings = load_all(site, pages)
    assert crates == {name: list(range(1, 31)) for name in pages}
    assert warnings == dict.fromkeys(pages, "")


def test_a_list_that_grows_on_scrolling_is_whole(site, chromium):
    site.routes["/slow"] = lambda call: (site.closing.wait(0.6), call.answer("{}"))
    debounced = (
        "let t; onscroll = () => { clearTimeout(t); t = setTimeout(() => nearEnd(page) && add(), 200) }"
    )
    page = "const page = document.documentElement; add();"
    pages = {
        "tall-footer": app(LIST + '<div style="height: 5000px"></div>', "add(); onSight(end, add)"),
        "always-in-sight": app(LIST, "onSight(end, () => add(2))"),
        "slow": app(LIST, "add(); onSight(end, () => count < 30 && fetch('slow').then(() => add()))"),
        "debounced": app(LIST, page + debounced),
        "polling": app(LIST, page + "setInterval(() => nearEnd(page) && add(), 250)"),
        "inner": app(BOX.format(LIST), "add(); box.onscroll = () => nearEnd(box) && add()"),
    }
    assert_whole(site, pages)


def test_load_more_is_pressed(site, chromium):
    site.serve("/rows", "{}")
    press = "add(); go.onclick = () => add()"
    post = "add(); go.onclick = () => fetch('rows', {method: 'POST', body: %s}).then(() => add())"
    unfold = (
        "add(30); const show = () => [...list.children].filter(each => each.hidden).slice(0, 10);"
        "[...list.children].forEach((each, at) => each.hidden = at > 9);"
        "go.onclick = () => show().forEach(each => each.hidden = false)"
    )
    pages = {
        "counted": app(BUTTON.format("Show 10 more results »"), press),
        "japanese": app(BUTTON.format("もっと見る"), press),
        "link": app('<div id="list"></div><a id="go" href="#">Mehr laden</a>', press),
        "named": app('<div id="list"></div><div id="go" class="load-more">Onyesha zaidi</div>', press),
        "post": app(BUTTON.format("Load more"), post % "'action=list&page=2'"),
        "graphql": app(BUTTON.format("Load more"), post % "JSON.stringify({query: '{crates {name}}'})"),
        "unfolds": app(BUTTON.format("Show more"), unfold),
    }
    assert_whole(site, pages)


def test_rows_that_a_list_drops_are_kept(site, chromium):
    drawn = """(box.onscroll = () => {
        const first = Math.floor(box.scrollTop / 150), shown = [0, 1, 2, 3, 4].map(at => first + at);
        const place = (each, at) => each.style.cssText += `position: absolute; top: ${at * 150}px`;
        %s
    })()"""
    anew = "list.innerHTML = shown.map(at => at < 30 ? row(at + 1) : '').join('');"
    anew += "[...list.children].forEach((each, at) => place(each, first + at))"
    reused = """for (const at of shown.filter(at => at < 30)) {
        const each = list.children[at % 5];
        place(each, at); each.textContent = `Crate ${at + 1} holds apples.` }"""
    trim = "add(); onSight(end, () => { add(5); while (list.children.length > 15) list.firstChild.remove() })"
    replace = "add(); go.onclick = () => { if (count < 30) list.innerHTML = rows(10).join('') }"
    tick = "count = 0; list.innerHTML = rows(30).join('').replaceAll('apples', `${Date.now()} apples`)"
    columns = "(go.onclick = () => { for (const list of [a, b]) list.innerHTML += row(list.id + count++) })()"
    pages = {
        "drawn-anew": app(BOX.format(TRACK), drawn % anew),
        "reused": app(BOX.format(TRACK), "add(5);" + drawn % reused),
        "trimmed": app(LIST, trim),
        "ticking": app(LIST, f"(function tick() {{ {tick}; requestAnimationFrame(tick) }})()"),
        "replaced": app(BUTTON.format("Show next"), replace),
    }
    assert_whole(site, pages)
    site.serve("/", app('<div id="a"></div><div id="b"></div><button id="go">Load more</button>', columns))
    assert re.findall(r"Crate (\w+)", crawl(site, max_batches=2).text) == ["a0", "a2", "a4", "b1", "b3", "b5"]


def test_a_list_that_is_cut_short_says_why(site, chromium):
    site.serve("/down", "", 500)
    ask = "add(); onSight(end, () => fetch('%s').then(answer => answer.ok && add()))"
    pages = {
        "endless": app(LIST, "add(); onSight(end, () => add(10, Infinity))"),
        "failing": app(LIST, ask % "down"),
        "ended": app(LIST, ask % "no-such-page"),
        "wiped": app(BUTTON.format("Load more"), "add(); go.onclick = () => root.textContent = 'Oops'"),
    }
    crates, warnings = load_all(site, pages, max_batches=3)
    assert [len(found) for found in crates.values()] == [40, 10, 10, 10]
    assert "3 times, which is --max-batches. Raise that" in warnings["endless"]
    assert "http-500" in warnings["failing"]
    assert "lost its text" in warnings["wiped"]
    assert warnings["ended"] == ""


def test_a_list_has_a_bound_in_time(site, chromium, monkeypatch):
    monkeypatch.setattr("loadstone._net.growth.TIMEOUTS", 0.05)
    crates, warnings = load_all(site, {"feed": app(LIST, "add(); onSight(end, () => add(10, Infinity))")})
    assert crates["feed"][:10] == list(range(1, 11))
    assert "--timeout. Raise that" in warnings["feed"]


def test_nothing_is_changed_and_the_page_is_not_left(site, chromium):
    labels = [
        "Delete",
        "Accept all",
        "Buy more",
        "Log out",
        "Load more credits",
        "Show all and confirm",
        "More",
    ]
    touch = "onclick=\"fetch('touched')\""
    others = "".join(f"<button {touch}>{label}</button>" for label in labels) + (
        f'<button class="load-more" {touch}>Delete all</button><button hidden {touch}>Load more</button>'
        f'<div role="dialog"><button {touch}>Show more</button></div><a href="/" {touch}>Show more</a>'
    )
    more = BUTTON.format("Load more")
    send = "add(); go.onclick = () => fetch('touched', {method: '%s', body: '%s'})"
    route = "history.pushState(0, '', 'view'); root.innerHTML = '<h1>Pears</h1>' + rows(20).join('')"
    pages = {
        "others": app(LIST + others, "add()"),
        "leaves": app(more, "add(); go.onclick = () => location = 'touched'"),
        "routes": app(more, f"add(); go.onclick = () => {{ {route} }}"),
        "form": app(LIST + '<form method="post" action="touched"><button>Load more</button></form>', "add()"),
        "unknown": app(more, send % ("POST", "id=7")),
        "change": app(more, send % ("POST", "action=delete_rows&page=2")),
        "delete": app(more, send % ("DELETE", "page=2")),
    }
    crates, warnings = load_all(site, pages)
    assert crates == {name: list(range(1, 11)) for name in pages}
    assert site.hits("/touched") == []
    assert [name for name in pages if warnings[name]] == ["form", "unknown", "change", "delete"]


def test_a_button_that_leads_to_the_next_page_is_a_link(site, chromium):
    site.serve("/", app(BUTTON.format("Load more"), "add(); go.onclick = () => location = '?page=2'"))
    site.page("/?page=2")
    assert crawl(site).sources == ["/", "/?page=2"]


def test_what_a_script_writes_into_a_frame_is_read(site, chromium):
    script = "add(1); frame.contentDocument.body.innerHTML = row(2)"
    frames = '<iframe id="frame"></iframe><iframe srcdoc="<p>Crate 3 holds pears.</p>"></iframe>'
    site.serve("/", app(LIST + frames, script))
    assert re.findall(r"Crate (\d)", crawl(site).text) == ["1", "2", "3"]


GROWS = "let n = 10; go.onclick = () => { if (n < 12) list.innerHTML += `<li>Crate ${++n} holds figs.</li>` }"
MORE = '<button id="go">Load more</button>'


def test_a_static_list_is_grown_and_loses_nothing_if_that_fails(site, chromium):
    pages = {
        "grows": static(MORE, GROWS),
        "breaks": static(MORE, "document.body.innerHTML = '<p>Not today.</p>'"),
        "no-script": static(MORE + '<script src="gone.js"></script>'),
    }
    crates, warnings = load_all(site, pages)
    assert [len(found) for found in crates.values()] == [12, 10, 10]
    assert [name for name in pages if warnings[name]] == ["breaks", "no-script"]


def test_a_cluster_grows_a_list_too(site, chromium, client, start_worker):  # noqa: F811
    start_worker()
    crates, _ = load_all(site, {"grows": static(MORE, GROWS)}, cluster=client)
    assert crates["grows"] == list(range(1, 13))


@pytest.mark.parametrize("options", [{"render": "never"}, {"max_batches": 0}, {"browser": "no-such-browser"}])
def test_without_a_browser_only_a_scripted_list_is_warned_of(site, options):
    scripted = {
        "button": static(MORE),
        "pager": static('<p>10 of 30</p><nav><a href="javascript:;">Charger plus</a></nav>'),
        "sentinel": static('<div class="scroll-sentinel"></div>'),
        "htmx": static('<div hx-get="rows" hx-trigger="revealed">Loading</div>'),
    }
    ordinary = {
        "link": static('<div class="load-more"><a href="/">Load more</a></div>'),
        "paged": static(MORE, head='<link rel="next" href="/">'),
        "spent": static("<button disabled>Load more</button>"),
        "comments": static(f'<div class="comments">{MORE}</div>'),
        "menu": static(f"<nav>{prose('menu', 1)}{MORE}</nav>"),
        "sticky": static('<div class="sticky-sentinel"></div>'),
        "example": static(f"<figure>{MORE}</figure>"),
        "no-list": html(f"{prose('one', 1)}{MORE}"),
    }
    _, warnings = load_all(site, scripted | ordinary, **options)
    assert [name for name, warning in warnings.items() if "load more of" in warning] == list(scripted)
