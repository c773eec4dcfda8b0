"""Pages that only demand consent to cookies, beside the pages that look like them."""

import pytest
from runs import crawl
from sites import html, prose
from sync.syncing import Nights, fill

DEMAND = "<p>We store cookies on your device to remember you and to measure our advertising.</p>"
BUTTONS = "<form method='post'><button>Reject all</button><input type='submit' value='Accept all'></form>"
BANNER = f"<div>{DEMAND}{BUTTONS}</div>"
DIALOG = f"<div role='dialog'><h2>We value your privacy</h2>{DEMAND}{BUTTONS}</div>"


def page(body, title="The Courier"):
    return f"<!doctype html><title>{title}</title><body>{body}</body>"


WALLS = {
    "plain": page(f"<img src='logo.png'><h1>The Courier</h1>{DEMAND}{BUTTONS}<a href='/'>Privacy</a>"),
    "dialog": page(f"<nav><a href='/'>Home</a></nav>{DIALOG}<footer>The Courier</footer>", "Tides in March"),
    "named": page(f"<h1>Tides in March</h1><div class='cookie-consent'>{DEMAND}{BUTTONS}</div>"),
    "noindex": page(f"<meta name='robots' content='noindex'>{BANNER}"),
    "search engine": page(
        "<a href='/'>Sign in</a><img src='g.png'><h1>Before you continue to Finder</h1>"
        "<div>We use <a href='/'>cookies</a> and data to<ul><li>Run our services<li>Guard against spam</li>"
        "<li>Measure audiences</li></ul></div><div>If you accept all, we will also use cookies and data to"
        f"<ul><li>Develop new services</li><li>Show personalised ads</li></ul></div>{BUTTONS}"
        "<a href='/'>More options</a><div><a href='/'>Privacy Policy</a> · <a href='/'>Terms</a></div>"
    ),
    "pay or accept": page(
        "<h1>Willkommen beim Boten</h1><div><h2>Mit Werbung lesen</h2><p>Wir und unsere Partner verarbeiten "
        "Daten mit Cookies und Tracking.</p><button>Akzeptieren und weiter</button></div><div><h2>Werbefrei "
        "lesen</h2><p>Lesen Sie ohne Werbung für 3 € im Monat.</p><a href='/'>Jetzt abonnieren</a></div>"
    ),
    "nested": page(
        f"<div class='modal'><div role='dialog'>{DEMAND}<div class='consent'>{BUTTONS}</div></div></div>"
    ),
    "with its settings": page(
        f"<div id='consent-sdk'>{DIALOG}<div role='dialog'>{prose('terms', 30)}</div></div>"
    ),
    "french": page(
        "<p>Avec votre accord, nos partenaires déposent des cookies.</p><a href='#'>Tout accepter</a>"
    ),
    "spanish": page("<p>Este sitio utiliza cookies propias y de terceros.</p><button>Aceptar todo</button>"),
    "japanese": page(
        "<p>当サイトでは、広告の配信のためにクッキーを使用します。</p><button>同意する</button>"
    ),
    "buttons in a frame": page(f"{DEMAND}<iframe src='data:,'></iframe>", "Before you continue"),
}
LOOK_ALIKES = {
    "short, with a banner": html("<p>Open daily.</p>") + BANNER,
    "short, with a dialog": DIALOG + page("<p>Open daily.</p>"),
    "short, with a loose banner": page(f"<h1>Hours</h1><p>Open daily.</p>{DEMAND}{BUTTONS}"),
    "short, after a loose banner": page(f"{DEMAND}{BUTTONS}<h1>Hours</h1><p>Open daily.</p>"),
    "links": html("<ul><li><a href='/'>Maps</a><li><a href='/'>Tides</a></ul>") + DIALOG,
    "a picture": html("<img src='chart.png' alt='Tides in March'>") + BANNER,
    "policy": html(DEMAND + "<p>The session cookie lasts a day.</p>" + BUTTONS, title="Cookie policy"),
    "policy with a banner": html(DEMAND, title="Cookies") + BANNER,
    "German policy": html(DEMAND + BUTTONS, title="Cookie-Richtlinie"),
    "about consent": html("<p>Ask for consent before you set cookies.</p>", title="Consent") + BANNER,
    "an example": html(f"<p>A banner for cookies looks like this.</p>{BANNER}", title="Banners"),
    "prerequisites": html("<p>Have your passport and a recent bill at hand.</p>", title="Before you continue")
    + BANNER,
    "other consent": html("<p>I take part in the study of my own free will.</p><button>I agree</button>"),
    "a recipe": html("<p>Bake the cookies for ten minutes, then let them cool.</p>") + BANNER,
    "prices": html("<p>Read ad-free for 3 € a month.</p>", title="Prices") + BANNER,
    "in a wrapper": page(f"<div class='has-cookie-bar'><p>Open daily, from nine to five.</p>{BANNER}</div>"),
    "long, in a wrapper": page(f"<div class='has-cookie-bar'>{prose('tides', 30)}{DIALOG}</div>"),
    "long": html(prose("tides")) + DIALOG,
    "titled like a wall": html(f"{DEMAND}<p>The ferry takes about an hour.</p>", title="Before you continue"),
    "legal links": html("<a href='/'>Privacy policy</a> <a href='/'>Terms</a>") + DIALOG,
    "a drawing": html("<svg><circle r='9'/></svg>") + DIALOG,
    "a front page": page(f"<nav>{'<a href=/>Maps</a>' * 3}</nav><div class='cookie-bar'>{BANNER}</div>"),
}


@pytest.mark.parametrize("kind", WALLS)
def test_a_wall_gives_no_document(site, kind):
    site.page("/", "tides")
    site.serve("/tides", WALLS[kind])
    result = crawl(site)
    assert (result.sources, result.fates["/tides"]) == (["/"], "failed: consent-required")
    assert "--header" in result.entry("/tides").detail
    assert {seen.method for seen in site.seen} == {"GET"}


@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_a_look_alike_loads(site, kind):
    site.serve("/", LOOK_ALIKES[kind])
    assert crawl(site).fates["/"] == "loaded"


@pytest.mark.parametrize(
    ("path", "title"), [("/terms", "Terms of use"), ("/legal/2", "Your privacy choices")]
)
def test_a_legal_page_may_ask_for_consent(site, path, title):
    site.serve(path, html(DEMAND + BUTTONS, title=title))
    assert crawl(site, path).sources == [path]
    site.serve(path, WALLS["plain"])
    assert crawl(site, path).fates[path] == "failed: consent-required"


def test_a_redirect_to_a_wall_is_known_by_its_url(site):
    site.page("/docs/", "host", "outside", "inside", "moved", "left", "cookie-settings")
    site.redirect("/docs/host", "https://consent.example.org/m?continue=x", 302)
    site.redirect("/docs/outside", "/privacy-gate/accept", 302)
    site.redirect("/docs/inside", "/docs/consent?to=/docs/inside", 302)
    site.serve("/docs/consent", html("<p>Tunatumia vidakuzi.</p><button>Kubali</button>"))
    site.redirect("/docs/moved", "/docs/api/consent")
    site.serve("/docs/api/consent", html("<p>This call stores consent to cookies.</p>"))
    site.redirect("/docs/left", "/legal/consent")
    site.serve("/docs/cookie-settings", WALLS["plain"])
    assert crawl(site, "/docs/").fates == {
        **dict.fromkeys(["/docs/", "/docs/api/consent"], "loaded"),
        **dict.fromkeys(["/docs/host", "/docs/outside", "/docs/inside"], "failed: consent-required"),
        "/docs/moved": "duplicate: redirect",
        "/docs/left": "skipped: out-of-scope",
        "/docs/cookie-settings": "skipped: consent-page",
    }


def test_a_shell_under_a_banner_still_needs_a_browser(site):
    site.serve("/", page(f"<div id='root'></div>{DIALOG}<script src='app.js'></script>"))
    assert crawl(site, render="never").fates == {"/": "failed: empty-shell"}


def test_the_cookie_of_consent_opens_the_page(site):
    site.routes["/"] = lambda call: call.answer(html(prose("tides")) if call.headers["Cookie"] else BANNER)
    assert crawl(site).fates == {"/": "failed: consent-required"}
    assert "about tides" in crawl(site, header="Cookie: consent=no").text


@pytest.mark.parametrize("kind", ["dialog", "noindex"])
@pytest.mark.parametrize("everywhere", [False, True])
def test_a_wall_never_replaces_or_deletes_a_page(site, tmp_path, kind, everywhere):
    paths = fill(site, 3)
    night = Nights(tmp_path, site.url())
    night()
    before = night.corpus()
    for path in ["/", *paths] if everywhere else paths[:1]:
        site.serve(path, WALLS[kind])
    site.otherwise = site.routes[paths[0]] if everywhere else site.otherwise
    for _ in range(3):
        night(hours_later=24 * 40, prune=True, allow_mass_change=True, grace=0)
        assert night.verdict(site.url(paths[0])) == ("failed", "consent-required")
        assert night.corpus() == before
