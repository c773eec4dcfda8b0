"""Lists that grow on scrolling or on "Load more", and the controls that must never be pressed."""

import json
import re

import pytest
from engine.test_cluster import client, start_worker  # noqa: F401 - fixtures
from programs import require
from runs import crawl
from sites import html, prose
from sync.syncing import Nights

HELPERS = """
    let count = 0;
    const row = number => `<p style="height: 150px; margin: 0">Crate ${number} holds apples.</p>`;
    const rows = (size, total = 30) => Array.from({length: Math.min(size, total - count)},
        () => row(++count));
    const add = (size = 10, total) => list.insertAdjacentHTML('beforeend', rows(size, total).join(''));
    const onSight = (mark, act) =>
        new IntersectionObserver(([it]) => it.isIntersecting && act()).observe(mark);
    const post = (url, body) => fetch(url, {method: 'POST', body});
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


def scrolled():
    page = "const page = document.documentElement; add(15);"
    debounced = (
        "let t; onscroll = () => { clearTimeout(t); t = setTimeout(() => nearEnd(page) && add(15), 200) }"
    )
    slow = "add(15); onSight(end, () => count < 30 && post('search').then(() => add(15)))"
    return {
        "tall-footer": app(LIST + '<div style="height: 5000px"></div>', slow),
        "always-in-sight": app(LIST, "onSight(end, () => add(count ? 14 : 2))"),
        "debounced": app(LIST, page + debounced),
        "polling": app(BOX.format(LIST), "add(15); setInterval(() => nearEnd(box) && add(15), 250)"),
    }


def pressed():
    """Each control brings five rows, and gives way to the next."""
    controls = [
        '<button onclick="next()">Show 10 more results »</button>',
        '<a href="#" onclick="next()">Mehr laden</a>',
        '<div class="load-more" onclick="next()">Onyesha zaidi</div>',
        "<button onclick=\"post('rows', 'action=list&page=2').then(next)\">もっと見る</button>",
        "<button onclick=\"post('rows', JSON.stringify({query: '{crates}'})).then(next)\">Load more</button>",
        "",
    ]
    in_turn = (
        f"const left = {json.dumps(controls)}; (next = () => {{ add(5); end.innerHTML = left.shift() }})()"
    )
    unfold = """add(30); [...list.children].forEach((each, at) => each.hidden = at > 9);
        go.onclick = () => [...list.children].forEach(each => each.hidden = false)"""
    return {"controls": app(LIST, in_turn), "unfolds": app(BUTTON.format("Show more"), unfold)}


def redrawn():
    """Lists that drop rows, or write the same ones again."""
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
    trim = (
        "add(20); onSight(end, () => { add(5); while (list.children.length > 20) list.firstChild.remove() })"
    )
    replace = "add(15); go.onclick = () => { if (count < 30) list.innerHTML = rows(15).join('') }"
    tick = "count = 0; list.innerHTML = rows(30).join('').replaceAll('apples', `${Date.now()} apples`)"
    reword = """add(); go.onclick = () => {
        count = 0; list.innerHTML = rows(30).join('').replaceAll('apples', 'figs') }"""
    columns = """a.innerHTML = rows(10).join(''); count = 15; b.innerHTML = rows(10).join('');
        go.onclick = () => { count = 10; a.innerHTML += rows(5).join(''); count = 25;
            b.innerHTML += rows(5).join(''); go.remove() }"""
    return {
        "drawn-anew": app(BOX.format(TRACK), drawn % anew),
        "reused": app(BOX.format(TRACK), "add(5);" + drawn % reused),
        "trimmed": app(LIST, trim),
        "ticking": app(LIST, f"(function tick() {{ {tick}; requestAnimationFrame(tick) }})()"),
        "replaced": app(BUTTON.format("Show next"), replace),
        "reworded": app(BUTTON.format("Load more"), reword),
        "columns": app('<div id="a"></div><div id="b"></div><button id="go">Load more</button>', columns),
    }


def test_each_row_is_read_once(site, chromium):
    site.serve("/rows", "{}")
    site.routes["/search"] = lambda call: (site.closing.wait(0.4), call.answer("{}"))
    frames = '<iframe id="frame"></iframe><iframe srcdoc="<p>Crate 30 holds pears.</p>"></iframe>'
    framed = app(LIST + frames, "add(28); frame.contentDocument.body.innerHTML = row(29)")
    pages = scrolled() | pressed() | redrawn() | {"framed": framed}
    crates, warnings = load_all(site, pages)
    assert crates == {name: list(range(1, 31)) for name in pages}
    assert warnings == dict.fromkeys(pages, "")


def test_nothing_is_changed_and_a_list_that_is_cut_short_says_why(site, chromium):
    site.serve("/down", "", 500)
    site.page("/paged?page=2")
    touch = "onclick=\"fetch('touched')\""
    labels = [
        "Delete",
        "Accept all",
        "Buy more",
        "Log out",
        "Load more credits",
        "Show all and confirm",
        "More",
    ]
    others = "".join(f"<button {touch}>{label}</button>" for label in labels) + (
        f'<button class="load-more" {touch}>Delete all</button><button hidden {touch}>Load more</button>'
        f'<div role="dialog"><button {touch}>Show more</button></div><a href="/" {touch}>Show more</a>'
        f'<button class="upload-more" {touch}>Publish</button>'
    )
    form = '<form method="post" action="touched"><button>Load more</button></form>'
    changes = """post('touched', 'id=7'); post('touched', 'op=markAllRead&page=2'); fetch('touched/add?id=7');
        fetch('touched?page=2', {method: 'DELETE'}); navigator.sendBeacon('touched'); open('touched')"""
    route = "history.pushState(0, '', 'view'); root.innerHTML = '<h1>Pears</h1>' + rows(20).join('')"

    def on_press(script):
        return app(BUTTON.format("Load more"), f"add(); go.onclick = () => {{ {script} }}")

    def on_scroll(script, body=""):
        return app(LIST + body, f"add(); onSight(end, () => {{ {script} }})")

    cases = {
        "others": (
            on_scroll("post('touched/seen'); post('touched/event'); fetch('no-such-page')", others),
            "",
        ),
        "leaves": (on_press("location = 'touched'"), ""),
        "paged": (on_press("location = '?page=2'"), ""),
        "routes": (on_press(route), ""),
        "form": (on_scroll("", form), "would submit a form"),
        "changes": (on_press(changes), "might change something"),
        "unknown": (on_scroll("post('touched', 'id=7')"), "might change something"),
        "failing": (on_scroll("fetch('down')"), "http-500"),
        "throws": (on_press("noSuchFunction()"), "script failed"),
        "wiped": (on_press("root.textContent = 'Oops'"), "lost its text"),
        "endless": (on_scroll("add(10, Infinity)"), "3 times, which is --max-batches. Raise that"),
    }
    crates, warnings = load_all(site, {name: page for name, (page, _) in cases.items()}, max_batches=3)
    assert crates == {name: list(range(1, 41 if name == "endless" else 11)) for name in cases}
    assert [seen.path for seen in site.seen if "touched" in seen.path] == []
    assert site.hits("/paged?page=2")
    for name, (_, why) in cases.items():
        assert why in warnings[name] and bool(why) == bool(warnings[name]), name


def test_a_list_has_a_bound_in_time(site, chromium, monkeypatch):
    monkeypatch.setattr("loadstone._net.growth.TIMEOUTS", 0.01)
    crates, warnings = load_all(site, {"feed": app(LIST, "add(); onSight(end, () => add(10, Infinity))")})
    assert crates["feed"][:10] == list(range(1, 11))
    assert "--timeout. Raise that" in warnings["feed"]


MORE = '<button id="go">Load more</button>'


def test_no_fault_shortens_a_static_list(site, tmp_path, chromium, client, start_worker):  # noqa: F811
    start_worker()
    grows = "go.onclick = () => { list.innerHTML += '<li>Crate 11 holds figs.</li>'; go.remove() }"
    site.page("/", "grows", "breaks", "no-script")
    site.serve("/grows", static(MORE, f"fetch('markAsRead', {{method: 'POST'}}); {grows}"))
    site.serve("/breaks", static(MORE, "document.body.innerHTML = '<p>Not today.</p>'"))
    site.serve("/no-script", static(MORE + '<script src="gone.js"></script>'))
    night, options = Nights(tmp_path, site.url()), {"render": "auto", "keep_duplicates": True}
    ledger = night(cluster=client, **options).ledger
    assert [entry.input for entry in ledger if entry.warnings] == [
        site.url("/breaks"),
        site.url("/no-script"),
    ]
    assert (night.text().count("Crate 10"), night.text().count("Crate 11")) == (3, 1)
    assert not site.hits("/markAsRead")
    night(browser="no-such-browser", grace=0, **options)
    assert (night.verdict(site.url("/grows")), night.changes) == (("failed", "list-cut-short"), [])
    night(browser="no-such-browser", refresh=True, **options)
    assert "Crate 11" not in night.text()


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
    assert [name for name, warning in warnings.items() if "a script loads the rest" in warning] == list(
        scripted
    )
