"""A public site's links to its login are skipped. Pages behind that login still fail."""

from urllib.parse import quote

import pytest
from runs import crawl
from sites import html, prose
from sync.syncing import Nights

FORM = html('<form><input name="user"><input type="password"></form>', title="Kirjaudu")
PAGES = [f"/wiki/Page{number}" for number in range(8)]


def wiki(site, link, label="Go"):
    """Every page has the link, and every other URL has the login form."""
    for path in ["/", *PAGES]:
        own = f'<a href="{link.format(path.rstrip("/") or "/Start")}">{label}</a>'
        site.serve(path, html(prose(path), links=PAGES, footer=own))
    site.serve("/login", FORM)
    site.otherwise = to_login


def to_login(call):
    if "loadstone-no-such" in call.path or call.path.endswith((".txt", ".xml")):
        call.answer("", 404)
    else:
        call.answer("", 302, {"Location": f"/login?next={quote(call.path)}"})


def other_fates(result):
    return {fate for path, fate in result.fates.items() if path not in ["/", *PAGES]}


def other_requests(site):
    paths = (seen.path for seen in site.seen if seen.path not in ["/", *PAGES])
    return [path for path in paths if not any(word in path for word in (".txt", ".xml", "loadstone-no-such"))]


@pytest.mark.parametrize(
    "link",
    [
        "/index.php?title=Special:UserLogin&returnto={}",
        "/index.php?title=Special:CreateAccount&returnto={}",
        "/doku.php?id={}&do=login&sectok=",
        "/doku.php?id={}&do=logout",
        "/login.action?os_destination={}",
        "/wp-login.php?action=lostpassword&redirect_to={}",
        "/login?back_url={}",
        "/users/sign_in?redirect_to={}",
    ],
)
def test_a_link_that_is_surely_to_an_account_is_not_requested(site, link):
    wiki(site, link)
    assert other_fates(crawl(site)) == {"skipped: login-page"}
    assert other_requests(site) == []


@pytest.mark.parametrize(
    ("link", "label"),
    [
        ("/index.php?title=Spezial:Anmelden&returnto={}", "Go"),
        ("/index.php?title={}&action=edit", "Go"),
        ("/pages/editpage.action?pageId={}", "Go"),
        ("/project/-/edit/main{}", "Go"),
        ("{}/edit", "Go"),
        ("/wiki/Special:Watchlist", "Go"),
        ("/wiki/Spezial:Einstellungen", "Go"),
        ("/wp-admin/", "Go"),
        ("/wp-login.php", "Go"),
        ("/index.php?action=register", "Go"),
        ("/account/lost_password", "Go"),
        ("/portal", "Log in"),
        ("/oma", "Kirjaudu sisään"),
    ],
)
def test_a_link_that_may_be_to_an_account_is_skipped_if_it_is(site, link, label):
    wiki(site, link, label)
    assert other_fates(crawl(site)) == {"skipped: login-page"}


@pytest.mark.parametrize("status", [401, 403])
def test_a_login_need_not_be_a_form(site, status):
    wiki(site, "/reset-password")
    site.serve("/reset-password", "", status)
    assert other_fates(crawl(site)) == {"skipped: login-page"}


def test_one_link_to_a_login_does_not_answer_for_its_like(site):
    site.page("/", "a?action=post", "b?action=post")
    site.serve("/a", FORM)
    site.page("/b")
    assert crawl(site).sources == ["/", "/b?action=post"]


def test_the_callers_session_is_not_ended(site):
    site.page("/", "accounts/logout/", "cli/logout")
    site.page("/cli/logout")
    assert crawl(site, header="Cookie: session=1").sources == ["/", "/cli/logout"]
    assert not site.hits("/accounts/logout/")


@pytest.mark.parametrize(
    "link",
    [
        "/staff{}",
        "/index.php?title=Login_policy&id={}",
        "/docs/sso/setup",
        "/report?from={}",
        "/admin",
        "/a?mode=edition",
    ],
)
def test_a_page_behind_the_login_still_fails(site, link):
    wiki(site, link, "Log in to the staff's handbook")
    assert other_fates(crawl(site)) == {"failed: login-required"}


def test_pages_that_only_have_such_urls_load(site):
    paths = ["/cli/login", "/auth/logout", "/edit", "/help?action=edit", "/a?next=/b", "/src/wp-login.php"]
    paths += ["/api.asmx?op=Login", "/fair?action=register", "/find?q=Special:UserLogin", "/register"]
    site.serve("/", html(prose("/") + "".join(f'<a href="{path}">Register</a>' for path in paths)))
    for path in paths:
        site.serve(path, html(prose(path, 1) + '<form><input type="email"></form>'))
    assert crawl(site).sources == ["/", *paths]


@pytest.mark.parametrize("options", [{}, {"refresh": True}])
def test_an_expired_session_deletes_nothing(site, tmp_path, options):
    site.page("/", "login", "guide", "?action=edit")
    site.page("/login", "behind")
    for path in ("/guide", "/behind", "/?action=edit"):
        site.page(path)
    night = Nights(tmp_path, site.url())
    night()
    before = night.corpus()
    site.routes = {}
    site.otherwise = lambda call: call.answer(FORM)
    for _ in range(2):
        night(prune=True, allow_mass_change=True, **options)
        assert night.verdict(site.url("/guide")) == ("failed", "login-required")
        assert night.corpus() == before
    assert len(before) == 5
