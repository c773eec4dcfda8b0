"""Tokens and session ids in URLs are sent, and never published."""

import pytest
from runs import crawl, run
from sites import html, prose
from sync.syncing import Nights, command

import loadstone
from loadstone._tokens import key_of, masked_in_text

TOKEN = "q7Lm2Xc9Vb4Nz8Rt5Yw3"


def guarded(site, path, *links, body=""):
    """A page that needs the token."""
    page = html(prose(path) + body, links=links)
    site.routes[path] = lambda call: call.answer(page, 200 if TOKEN in call.path else 403)


@pytest.mark.parametrize("name", ["access_token", "token", "api-key", "key", "sid", "X-Amz-Signature"])
def test_no_file_of_a_run_holds_the_token(site, tmp_path, monkeypatch, name):
    query = f"?{name}={TOKEN}"
    links = [f"{path}{query}" for path in ("/inner", "/gone", "/moved", "/away", "http://127.0.0.1:1/")]
    guarded(
        site, "/", *links, f"/inner;jsessionid={TOKEN}", body=f'<p>See <a href="/inner{query}">this</a>.</p>'
    )
    guarded(site, "/inner", f"/{query}")
    guarded(site, "/new")
    site.redirect("/moved", f"/new{query}")
    site.redirect("/away", f"http://127.0.0.1:1/file{query}")
    monkeypatch.chdir(tmp_path)
    flags = ("--store", "s", "--changes", "changes", "--ledger", "ledger", "--report", "report")
    said = command("sync", site.url(f"/{query}"), *flags).stderr
    said += command("why", site.url(f"/{query}"), "--store", "s").stdout
    assert {d.metadata["source"] for d in loadstone.export("s")} == set(
        map(site.url, ("/", "/inner", "/new"))
    )
    assert "outcome:      loaded" in said
    assert TOKEN not in said + "".join((tmp_path / name).read_text() for name in flags[3::2])


def test_a_new_token_changes_nothing(site, tmp_path):
    nights = Nights(tmp_path)
    for token in (TOKEN, TOKEN[::-1]):
        site.serve("/", html(f'{prose("/")}<p>See <a href="/a?token={token}">this</a>.</p>'))
        site.page("/a")
        result = nights(site.url(f"/?token={token}"))
    assert (result.ledger.counts(), result.advice) == ({"unchanged": 2}, [])
    assert result.ledger.get(site.url(f"/?token={token}")).input == site.url()


@pytest.mark.parametrize(
    ("query", "changes"),
    [("token={}", 1), ("sv=2022&se=2027-01-0{n}&sig={}", 0), ("X-Amz-Date=2027010{n}&X-Amz-Signature={}", 0)],
)
def test_a_link_whose_token_changes_each_night_stays_one_input(site, tmp_path, query, changes):
    nights = Nights(tmp_path, site.url())
    for night in range(3):
        token = f"{TOKEN}{night}"
        site.page("/", "/a?" + query.format(token, n=night))
        site.routes["/a"] = lambda call, token=token: call.answer(
            html(prose("a")), 200 if token in call.path else 403
        )
        result = nights()
    assert (len(nights.corpus()), result.added, list(result.ledger.failures())) == (2, changes, [])


@pytest.mark.parametrize(
    "path", ["/a?next=/b?access_token={}", "/a?next=%2Fb%3Fjwt%3D{}", "/a?user[api_key]={}", "/(S({}))/a"]
)
def test_a_token_is_found_wherever_it_stands(path):
    url = "https://example.org" + path.format(TOKEN)
    assert TOKEN not in key_of(url) + masked_in_text(f"See [this]({url}).")


def test_tokens_that_choose_the_content_keep_their_pages_apart(site):
    site.routes["/share"] = lambda call: call.answer(html(prose(call.path[-1])))
    urls = [site.url(f"/share?token={TOKEN}{end}") for end in "ab"]
    site.page("/", *urls)
    for result, count in ((crawl(site), 3), (run(*urls), 2)):
        assert len(result.sources) == count
        assert TOKEN not in repr(result)


def test_a_key_of_ones_own_loses_its_token():
    class Files:
        name = "files"

        def inputs(self):
            yield loadstone.Input(f"https://example.org/a?api_key={TOKEN}&v=2")

        def fetch(self, input):
            return f"It was fetched from {input.key}."

    (document,) = run(Files()).documents
    assert document.metadata["source"] == "https://example.org/a?v=2"
    assert document.text == "It was fetched from https://example.org/a?api_key=REDACTED&v=2."


@pytest.mark.parametrize(
    "query",
    [
        "?id=4&page=2",
        "?session_id=12",
        "?session=2023-2024&sid=20240117&sess=keynote2024",
        "?key=install_guide_for_version_2_0_1",
        "?code=AB1234",
        "?s=what+is+sha256+and+sha512",
        f"?pageToken={TOKEN}",
        "?",
    ],
)
def test_a_parameter_that_is_no_secret_stays(query):
    assert key_of(url := f"https://example.org/a{query}") == masked_in_text(url) == url


@pytest.mark.parametrize(
    "text",
    [
        "GET /v1/items?access_token=YOUR_ACCESS_TOKEN",
        "https://example.org/?api_key={key}&token=$TOKEN&jwt=<jwt>",
        "?password=hunter2 or ?token=xxxxxxxx1",
        "postgresql://user:mypassword@localhost:5432/db",
        "token=a1b2c3d4e5f6 is no URL",
    ],
)
def test_a_manuals_placeholders_stay(text):
    assert masked_in_text(text) == text


@pytest.mark.parametrize(
    "text",
    ["[a](/a?PHPSESSID=%s).", "?a=1&amp;sig=%s", r"/?access\_token=%s, then", "https://me:%s@example.org"],
)
def test_a_real_token_in_a_text_is_masked(text):
    assert masked_in_text(text % TOKEN) == text % "REDACTED"
