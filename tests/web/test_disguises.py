"""Each error that comes with a 200, beside the innocent pages that look like it."""

import random

import pytest
from runs import crawl
from sites import html, prose

FORM = '<form><input name="user"><input type="password" name="pass"></form>'


@pytest.mark.parametrize(
    "error",
    [
        lambda path: html("<p>Sorry, nothing lives here.</p>", title="Oops"),
        lambda path: html(
            f"<p>Ukurasa {path} haupo.</p><p>Ombi {random.getrandbits(64):x}1</p>", title="Samahani"
        ),
        lambda path: html("<p>お探しのページは見つかりませんでした。</p>", title="エラー"),
        lambda path: html(
            prose("help", 9) + f"<p>Try {random.choice(['maps', 'news'])}</p>", title="Seite nicht gefunden"
        ),
    ],
)
def test_a_soft_404_is_missing_in_any_language(site, error):
    site.page("/", "gone.html", "deep/er/gone", "short")
    site.serve("/short", html("<p>Open daily.</p>", title="Hours"))
    site.otherwise = lambda call: call.answer(error(call.path))
    soft = dict.fromkeys(["/gone.html", "/deep/er/gone"], "missing: soft-404")
    assert crawl(site).fates == {"/": "loaded", **soft, "/short": "loaded"}


def test_a_redirect_to_an_error_page_is_a_soft_404(site):
    site.page("/", "gone")
    site.serve("/oops", html("<p>We could not find that.</p>", title="Oops"))
    site.otherwise = lambda call: call.answer("", 302, {"Location": "/oops"})
    assert crawl(site).fates == {"/": "loaded", "/gone": "missing: soft-404"}


def test_a_page_titled_not_found_needs_no_comparison(site):
    site.page("/", "deleted", "codes/404", "article")
    for path in ("/deleted", "/codes/404"):
        site.serve(path, html("<p>The server can't find the resource.</p>", title="404 Not Found"))
    site.serve("/article", html(prose("errors"), title="Page not found"))
    assert crawl(site).sources == ["/", "/codes/404", "/article"]


@pytest.mark.parametrize("body", [prose("home"), "<p>Welcome.</p>"])
def test_the_start_page_survives_being_the_catch_all(site, body):
    site.otherwise = lambda call: call.answer(html(body, links=["gone", "real"]))
    site.page("/real")
    assert crawl(site).fates == {"/": "loaded", "/gone": "missing: soft-404", "/real": "loaded"}


@pytest.mark.parametrize("by_redirect", [True, False])
def test_a_real_page_survives_being_the_catch_all(site, by_redirect):
    site.page("/", "gone", "intro")
    intro = site.page("/intro", head='<link rel="canonical" href="/intro">')
    site.otherwise = lambda call: (
        call.answer("", 302, {"Location": "/intro"}) if by_redirect else call.answer(intro)
    )
    assert crawl(site).sources == ["/", "/intro"]


def test_pages_that_differ_from_the_catch_all_only_in_figures_are_kept(site):
    site.page("/", "meter/1", "meter/2")
    template = "<p>The meter reads {} units.</p>"
    site.serve("/meter/1", html(template.format(4711)))
    site.serve("/meter/2", html(template.format(1234)))
    site.otherwise = lambda call: call.answer(html(template.format(0)))
    assert crawl(site).sources == ["/", "/meter/1", "/meter/2"]


@pytest.mark.parametrize(
    ("body", "status", "headers"),
    [
        (html("<p>Checking your browser before you go on.</p>", title="Just a moment..."), 200, {}),
        (html('<p>Bitte bestätigen.</p><div class="g-recaptcha"></div>', title="Prüfung"), 200, {}),
        ('<div id="challenge-running"></div><script>fetch("/solve")</script>', 200, {}),
        ("<title>Just a moment...</title>", 503, {}),
        ("", 403, {"cf-mitigated": "challenge"}),
    ],
)
def test_a_challenge_is_reported_and_left_alone(site, body, status, headers):
    site.page("/", "guarded")
    site.serve("/guarded", body, status, headers)
    assert crawl(site).fates["/guarded"] == "failed: blocked"
    assert (len(site.hits("/guarded")), site.hits("/solve")) == (1, [])


@pytest.mark.parametrize(
    "page",
    [
        html(
            "<p>It says: checking your browser, verify you are human.</p>" + prose("bots"),
            title="Just a moment...",
        ),
        html('<p>Write to us.</p><form><textarea></textarea><div class="g-recaptcha"></div></form>'),
        html("<p>A poem, in one line.</p>", title="Just a moment"),
        html(prose("manual") + FORM, title="Sign in"),
        html("<p>The sign-in form looks like this:</p><figure>" + FORM + "</figure>", title="Forms"),
        html("<p>All systems are up.</p>", footer=FORM),
    ],
)
def test_look_alikes_of_walls_are_kept(site, page):
    site.page("/", "page")
    site.serve("/page", page)
    assert crawl(site).fates["/page"] == "loaded"


@pytest.mark.parametrize("wall", ["/account/login", "/tili?paluu=%2Fmembers"])
def test_a_redirect_to_a_wordy_login_page_is_a_wall(site, wall):
    site.page("/", "members")
    site.redirect("/members", wall, 302)
    site.serve(wall.partition("?")[0], html(prose("benefits") + FORM))
    assert crawl(site).fates["/members"] == "failed: login-required"


def test_login_walls_give_no_document(site):
    site.page("/docs/", "sent", "inline", "staff", "login")
    site.redirect("/docs/sent", "/docs/login?next=sent", 302)
    site.redirect("/docs/staff", "https://id.example.org/oauth2/authorize?x=1", 302)
    site.serve("/docs/login", html("<p>Welcome back.</p>" + FORM, title="Sign in"))
    site.serve("/docs/inline", html("<p>Kirjaudu sisään.</p>" + FORM, title="Jäsenet"))
    walls = dict.fromkeys(["/docs/sent", "/docs/inline", "/docs/staff"], "failed: login-required")
    assert crawl(site, "/docs/").fates == {"/docs/": "loaded", **walls, "/docs/login": "skipped: login-page"}
