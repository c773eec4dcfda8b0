"""Each error that comes with a 200, beside the innocent pages that look like it."""

import itertools
import random

import pytest
from runs import crawl
from sites import html, prose

REQUESTS = itertools.count(1)
FORM = '<form><input name="user"><input type="password" name="pass"></form>'


@pytest.mark.parametrize(
    "error",
    [
        lambda path: html("<p>Sorry, nothing lives here.</p>", title="Oops"),
        lambda path: html(
            f"<p>Ukurasa {path} haupo.</p><p>Ombi {random.getrandbits(64):x}1</p>", title="Samahani"
        ),
        lambda path: html("<p>お探しのページは見つかりませんでした。</p>", title="エラー"),
        lambda path: html(f"<p>您访问的{path}已经被删除。</p>", title="提示"),
        lambda path: html(f"<p>Hakuna ukurasa hapa. Ombi namba {next(REQUESTS)}.</p>", title="Samahani"),
        lambda path: html(
            f"<p>Tej strony tu nie ma. Sprawdź adres albo wyszukaj.</p><p>{'ab' * next(REQUESTS)}</p>"
        ),
        lambda path: html(
            "<p>There is no text here yet.</p>", title=path.rpartition("/")[2].replace("-", " ")
        ),
        lambda path: html(f"<p>We could not find that page. Did you mean {path[::-1][:4]}?</p>"),
        lambda path: html(prose("offers", 9), title="Oops!"),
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
        (html("<p>Bitte bestätigen Sie, dass Sie ein Mensch sind.</p>"), 200, {}),
        (html("<p>Sorry, we just need to make sure you're not a robot.</p>"), 200, {}),
        (html("<p>Your address was blocked.</p>", title="Firewall - Access Denied"), 200, {}),
        (
            html(
                "<p>Sorry, you have been blocked.</p>" + "<p>A security service guards this site.</p>" * 20,
                title="Attention Required! | Shield",
            ),
            200,
            {},
        ),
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
        html("<p>All systems are up.</p>", footer='<div class="g-recaptcha"></div>'),
        html("<p>All systems are up.</p>") + f"<div>Log in {FORM}</div>",
        f'<p>All systems are up.</p><div style="display: none">{FORM}</div>',
        html("<p>Ask for the role, then reload your browser.</p>", title="Access denied errors"),
        html("<p>Turn the captcha on to stop bots.</p>", title="Captcha settings"),
        html("<p>Press and hold the button for ten seconds.</p>", title="Reset the router"),
        html("<p>We ask you to verify you are human once.</p>", title="Joining"),
        html("<p>We open at nine.</p><p>You must be logged in to post a comment.</p>"),
        html("<p>I looked for it all day.</p>", title="Not found: a poem"),
        html("<p>The design team sits here.</p>", title="Room 404"),
        html("<p>Restart the service and try again.</p>", title="Server error: what to do"),
        html("<p>A test that tells humans from bots.</p>", title="CAPTCHA"),
        html("<p>Checking your browser version is easy.</p>"),
        html("<p>Open the app. Sign in to continue. Then pick a plan.</p>"),
        html("<p>A story of a garden.</p>", title="Forbidden"),
        html("<p>A novel about a clerk who loses his keys.</p>", title="Access Denied"),
        html("<p>Fatal error: out of memory in index.php. Who can help?</p>", title="My shop is down"),
    ],
)
def test_look_alikes_of_walls_are_kept(site, page):
    site.page("/", "page")
    site.serve("/page", page)
    assert crawl(site).fates["/page"] == "loaded"


@pytest.mark.parametrize("wall", ["/account/login", "/tili?paluu=%2Fmembers", "/session/new"])
def test_a_redirect_to_a_wordy_login_page_is_a_wall(site, wall):
    site.page("/", "members")
    site.redirect("/members", wall, 302)
    site.serve(
        wall.partition("?")[0], html(prose("benefits") + FORM, title="Log in" if "new" in wall else "Acme")
    )
    assert crawl(site).fates["/members"] == "failed: login-required"


def test_login_walls_give_no_document(site):
    site.page("/docs/", "sent", "inline", "staff", "login")
    site.redirect("/docs/sent", "/docs/login?next=sent", 302)
    site.redirect("/docs/staff", "https://id.example.org/oauth2/authorize?x=1", 302)
    site.serve("/docs/login", html("<p>Welcome back.</p>" + FORM, title="Sign in"))
    site.serve("/docs/inline", html("<p>Kirjaudu sisään.</p>" + FORM, title="Jäsenet"))
    walls = dict.fromkeys(["/docs/sent", "/docs/inline", "/docs/staff"], "failed: login-required")
    assert crawl(site, "/docs/").fates == {"/docs/": "loaded", **walls, "/docs/login": "skipped: login-page"}


@pytest.mark.parametrize(
    ("page", "fate"),
    [
        (html("<p>Sorry.</p>", title="Acme | Page Not Found"), "missing: soft-404"),
        (html("<p>Schade.</p>", title="Seite nicht gefunden"), "missing: soft-404"),
        (html("<p>Try a search.</p>", title="Oops! That page can’t be found."), "missing: soft-404"),
        ("<title>Acme</title><h1>ページが見つかりません</h1>", "missing: soft-404"),
        (html("<p>Error establishing a connection.</p>", title="Database Error"), "failed: error-page"),
        (html("<p>Please try again later.</p>", title="503 Service Unavailable"), "failed: error-page"),
        ("<title>401 Unauthorized</title><h1>401 Unauthorized</h1>", "failed: error-page"),
        ("<h1>400 Bad Request</h1><hr>nginx", "failed: error-page"),
        ("<title>Acme</title><h1>Access Denied</h1>", "failed: error-page"),
        ("<h1>We'll be back soon!</h1><p>We are performing some maintenance now.</p>", "failed: error-page"),
        ("<br><b>Fatal error</b>: Uncaught PDOException in <b>/srv/db.php</b>:12", "failed: error-page"),
        ("<title>Error</title><p>There has been a critical error on this website.</p>", "failed: error-page"),
        (html("<p>You must be logged in to view this page.</p>"), "failed: login-required"),
        (html("<p>Your session has expired.</p>", title="Session expired"), "failed: login-required"),
        (html(prose("terms", 2) + FORM, title="Sign in - Acme"), "failed: login-required"),
    ],
)
def test_a_notice_is_known_by_its_words_on_an_honest_site(site, page, fate):
    site.page("/", "page")
    site.serve("/page", page)
    assert crawl(site).fates == {"/": "loaded", "/page": fate}


@pytest.mark.parametrize(
    ("body", "type"), [("404 page not found", "text/plain"), ('{"error": "Not found"}', "application/json")]
)
def test_a_soft_404_need_not_be_html(site, body, type):
    site.page("/", "gone", "note")
    site.serve("/gone", body, type=type)
    site.serve("/note", "The key was not found until Monday.", type="text/plain")
    assert crawl(site).fates == {"/": "loaded", "/gone": "missing: soft-404", "/note": "loaded"}


@pytest.mark.parametrize(
    ("body", "type"),
    [
        ("503 Service Unavailable\n", "text/plain"),
        ('{"message": "Internal Server Error"}', "application/json"),
        ('{"statusCode": 401, "error": "Unauthorized", "id": "a1"}', "application/json"),
    ],
)
def test_a_fault_need_not_be_html(site, body, type):
    site.page("/", "down", "note")
    site.serve("/down", body, type=type)
    site.serve("/note", "Unauthorized parking costs a fine.", type="text/plain")
    assert crawl(site).fates == {"/": "loaded", "/down": "failed: error-page", "/note": "loaded"}


def test_a_soft_404_may_depend_on_the_query(site):
    site.page("/", "view?id=1", "view?id=2", "view?id=3")
    site.serve("/view?id=1", html("<p>Open daily.</p>"))
    site.serve("/view?id=2", html("<p>If the file is not found, ask the desk for a copy of it.</p>"))
    site.serve("/view", html("<p>Sorry, that article could not be found.</p>"))
    result = crawl(site)
    assert result.sources == ["/", "/view?id=1", "/view?id=2"]
    assert result.fates["/view?id=3"] == "missing: soft-404"


def test_a_page_whose_slug_the_site_ignores_is_kept(site):
    site.page("/", "q/12/how-to-pay")
    page = html("<p>If your card is not found, pay in cash.</p>", title="How to pay")
    site.otherwise = lambda call: call.answer(page, 200 if call.path.startswith("/q/12/") else 404)
    assert crawl(site).sources == ["/", "/q/12/how-to-pay"]


def test_a_short_page_is_not_taken_for_an_error_page_that_changes(site):
    site.page("/", "gone", "hours")
    frame = "<p>Our help desk answers every question within one working day.</p>"
    site.serve("/hours", html(f"<p>Open daily.</p>{frame}"))
    site.otherwise = lambda call: call.answer(html(f"<p>Hakuna ukurasa, {'ab' * next(REQUESTS)}.</p>{frame}"))
    assert crawl(site).fates == {"/": "loaded", "/gone": "missing: soft-404", "/hours": "loaded"}


def test_a_manual_page_may_move_to_a_url_like_a_login(site):
    site.page("/", "old")
    site.redirect("/old", "/sso/")
    site.serve("/sso/", html("<p>Turn on single sign-on in the console.</p>", title="Configuration"))
    assert crawl(site).sources == ["/", "/sso/"]


def test_a_start_page_that_is_a_notice_of_a_fault_gives_no_document(site):
    site.serve("/", html("<p>Please try again later.</p>", title="503 Service Unavailable"))
    assert crawl(site).fates == {"/": "failed: error-page"}


def test_a_servers_bare_notice_is_an_error_page(site):
    site.page("/", "/a")
    site.serve("/a", "<title>502 Bad Gateway</title><h1>502 Bad Gateway</h1><hr>nginx/1.24.0 (Ubuntu)")
    assert crawl(site).fates["/a"] == "failed: error-page"
