import time
from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import crawl, run
from sync.syncing import command

from loadstone import _urls
from loadstone._content import Content, Web
from loadstone._crawl.scope import Scope
from loadstone._crawl.source import WebSource
from loadstone._options import Options


def test_the_scope_is_the_start_urls_directory(site):
    site.page("/docs/index.html", "a", "/docs-old/b", "/blog", "https://example.org/")
    site.page("/docs/a")
    fates = crawl(site, "/docs/index.html").fates
    assert fates.pop("/docs/index.html") == fates.pop("/docs/a") == "loaded"
    assert fates == dict.fromkeys(["/docs-old/b", "/blog", "https://example.org/"], "skipped: out-of-scope")


def test_a_start_with_pages_beneath_it_is_their_directory(site):
    site.page("/wiki/A", "/wiki/A/sub", "/wiki/B")
    site.page("/wiki/A/sub")
    site.page("/wiki/B")
    assert crawl(site, "/wiki/A").sources == ["/wiki/A", "/wiki/A/sub"]


def test_a_start_with_none_beneath_it_takes_its_siblings(site):
    site.page("/wiki/A", "/wiki/B")
    site.page("/wiki/B")
    assert crawl(site, "/wiki/A").sources == ["/wiki/A", "/wiki/B"]


def test_the_summary_says_how_to_widen_a_scope_of_one_page(site):
    site.page("/a/", "/b/")
    site.page("/b/")
    assert "--scope /" in command("load", site.url("/a/")).stderr
    assert crawl(site, "/a/", scope="/").sources == ["/a/", "/b/"]


def test_the_scope_follows_the_start_to_another_host(site, new_site):
    www = new_site()
    site.redirect("/", www.url("/en/"))
    www.page("/en/", "a")
    www.page("/en/a")
    # Being private, the second host has to be named to be reached at all.
    result = run({"from": site.url(), "scope": [www.url("/en/")]}, prefix=www.origin)
    assert result.sources == ["/en/", "/en/a"]


def test_the_default_scope_moves_to_the_www_twin():
    source = WebSource("http://example.org/", Options()).seed
    source.settle_scope(Content(web=Web("https://www.example.org/en/")))
    assert source.refusal("https://www.example.org/en/a", 1) is None
    assert source.refusal("https://www.example.org/de/", 1).reason == "out-of-scope"


def test_a_redirect_out_of_scope_is_not_followed(site, new_site):
    other = new_site()
    site.page("/", "out")
    site.redirect("/out", other.url("/x"), 302)
    result = crawl(site)
    assert result.fates["/out"] == "skipped: out-of-scope"
    assert other.url("/x") in result.entry("/out").detail
    assert not other.seen


def test_excluded_paths_are_never_requested(site):
    site.page("/", "api/x", "api-guide", "old.bak", "to-api")
    site.page("/api-guide")
    site.redirect("/to-api", "api/y")
    result = crawl(site, exclude=["/api/", "*.bak"])
    assert result.sources == ["/", "/api-guide"]
    assert result.fates["/api/x"] == result.fates["/to-api"] == "skipped: excluded"
    assert not [seen for seen in site.seen if seen.path.startswith(("/api/", "/old"))]


def test_include_narrows_the_crawl(site):
    site.page("/", "guide/a", "blog/b")
    site.page("/guide/a")
    assert crawl(site, include="guide/").fates == {
        "/": "loaded",
        "/guide/a": "loaded",
        "/blog/b": "skipped: excluded",
    }


@pytest.mark.parametrize(("depth", "pages"), [(0, 1), (1, 2), (2, 3), (None, 6)])
def test_depth_counts_hops(site, depth, pages):
    for number in range(6):
        site.page(f"/{number}", str(min(number + 1, 5)))
    result = crawl(site, "/0", depth=depth)
    assert len(result.documents) == pages
    assert depth is None or result.fates[f"/{pages}"] == "skipped: limit"


def test_max_pages_is_exact_and_takes_the_first_in_link_order(site):
    site.page("/", "gone", *map(str, range(20)))
    for number in range(20):
        site.page(f"/{number}")
    site.fail_first("/0", 1, lambda call: (time.sleep(0.3), call.answer("<p>Late but first</p>")))
    result = crawl(site, max_pages=10)
    assert result.sources == ["/", *(f"/{number}" for number in range(9))]
    assert list(result.fates.values()).count("skipped: limit") == 11
    assert not site.hits("/9")


def test_two_sources_on_one_site_share_its_pages(site):
    site.page("/a/", "/b/only-linked-from-a", "/b/")
    site.page("/b/", "/a/")
    site.page("/b/only-linked-from-a")
    result = run(site.url("/a/"), site.url("/b/"), site.url("/a/"), prefix=site.origin)
    assert result.fates == dict.fromkeys(["/a/", "/b/", "/b/only-linked-from-a"], "loaded")


segments = st.lists(st.sampled_from(["a", "b", "docs", "docs-old", ".", "..", "x.html"]), max_size=5).map(
    "/".join
)


@given(st.text(max_size=30) | st.text(":/\\?#@%.[]ab2F ", max_size=20), segments)
def test_resolving_is_total_and_settles(href, path):
    if url := _urls.resolve(href, f"https://example.org/{path}"):
        assert _urls.resolve(url) == url
        assert "#" not in url and "@" not in _urls.origin(url)
        assert url.startswith(_urls.directory(url))


@given(st.lists(segments | segments.map("?".__add__) | segments.map("/".__add__), max_size=6), segments)
def test_resolving_a_page_at_once_agrees_with_the_standard_library(hrefs, path):
    base = _urls.resolve(f"https://example.org/{path}?q=1")
    wanted = (urljoin(base, href) for href in hrefs if href != "?")
    assert _urls.resolve_all([href for href in hrefs if href != "?"], base) == list(dict.fromkeys(wanted))


@given(segments, st.sampled_from(["/docs", "/docs/"]), st.sampled_from(["%2e", "."]))
def test_no_spelling_escapes_the_scope(path, prefix, dot):
    url = _urls.resolve(path.replace(".", dot), "https://example.org/docs/")
    assert Scope([f"https://example.org{prefix}"], Options()).contains(url) == (url.split("/")[3] == "docs")


@pytest.mark.parametrize(
    ("url", "inside"),
    [
        ("https://example.org/a", True),
        ("http://example.org.evil.example/", False),
        ("http://example.org:8080/", False),
        ("http://example.org@evil.example/", False),
    ],
)
def test_only_an_upgrade_to_https_changes_the_origin_within_scope(url, inside):
    assert Scope(["http://example.org/"], Options()).contains(_urls.resolve(url)) == inside
