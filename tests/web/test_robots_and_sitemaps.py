import gzip
from itertools import pairwise

import pytest
from runs import crawl
from sites import html, prose


def urlset(*urls, root="urlset", item="url"):
    items = "".join(f"<{item}><loc>{url}</loc></{item}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'
    )


def index(*urls):
    return urlset(*urls, root="sitemapindex", item="sitemap")


@pytest.mark.parametrize(
    ("rules", "allowed"),
    [
        ("User-agent: *\nDisallow: /staff", False),
        ("\ufeffUser-agent: *\nDisallow: /staff", False),
        ("User-agent: *\nDisallow: /staff\nAllow: /staff/pay", True),
        ("User-agent: *\nDisallow: /staff/pay\nAllow: /staff/pay", True),
        ("User-agent: *\nDisallow: /*/pay$", False),
        ("User-agent: *\nDisallow: /Staff", True),
        ("User-agent: *\nDisallow: /staff\n\nUser-agent: LoadStone\nDisallow: /other", True),
        ("User-agent: loadstone\nDisallow: /x\n\nUser-agent: loadstone\nDisallow: /staff", False),
        ("User-agent: stone\nDisallow: /staff", True),
        ("User-agent: load\nDisallow: /staff", True),
        ("User-agent: load\nAllow: /\n\nUser-agent: *\nDisallow: /staff", False),
        ("User-agent: *\nContent-Signal: search=yes\nUser-agent: other\nDisallow: /staff", False),
        ("User-agent: *\rCrawl-delay: 0\r\rUser-agent: other\rDisallow: /staff", False),
        ("User-agent: loadstone\nAllow-Training: no\nUser-agent: other\nDissalow: /staff", False),
        ("User-agent: *\nDisallow:\nNoindex: /x\nUser-agent: other\nDisallow: /staff", True),
        ("User-agent: other\nCrawl-delay: 900\nUser-agent: *\nDisallow: /x", True),
        ("User-agent load\nDisallow /staff", True),
        ("<html>A catch-all page</html>", True),
    ],
)
def test_robots_rules(site, rules, allowed):
    site.serve("/robots.txt", rules, type="text/plain")
    site.page("/", "staff/pay")
    site.page("/staff/pay")
    assert crawl(site).fates["/staff/pay"] == ("loaded" if allowed else "skipped: robots")
    assert len(site.hits("/staff/pay")) == allowed
    assert len(site.hits("/robots.txt")) == 1


@pytest.mark.parametrize(("status", "fate"), [(401, "loaded"), (403, "loaded"), (503, "failed: http-503")])
def test_the_status_of_robots_txt(site, quick_retries, status, fate):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /", status)
    site.page("/")
    assert crawl(site).fates == {"/": fate}
    assert crawl(site, ignore_robots=True).fates == {"/": "loaded"}


def test_robots_txt_may_redirect_and_governs_redirects(site):
    site.redirect("/robots.txt", "/rules.txt")
    site.serve("/rules.txt", "User-agent: *\nDisallow: /secret", type="text/plain")
    site.page("/", "door")
    site.redirect("/door", "/secret")
    assert crawl(site).fates["/door"] == "skipped: robots"
    assert not site.hits("/secret")


def test_a_forbidden_start_is_a_failure(site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /", type="text/plain")
    site.page("/")
    assert crawl(site).fates == {"/": "failed: robots"}
    assert crawl(site, ignore_robots=True).fates == {"/": "loaded"}


def test_crawl_delay_spaces_every_request(site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.1", type="text/plain")
    site.page("/", "a", "b", "c")
    crawl(site)
    assert min(later.time - earlier.time for earlier, later in pairwise(site.seen)) >= 0.1


@pytest.mark.parametrize(
    ("head", "header", "loaded"),
    [
        ('<meta name="robots" content="noindex">', None, ["/", "/b"]),
        ('<meta name="ROBOTS" content="NOFOLLOW">', None, ["/", "/a"]),
        ('<meta name="robots" content="none">', None, ["/"]),
        ('<meta name="robots" content="max-image-preview:none">', None, ["/", "/a", "/b"]),
        ('<meta name="googlebot" content="noindex">', None, ["/", "/a", "/b"]),
        ("", "noindex, nofollow", ["/"]),
        ("", "googlebot: noindex, nofollow", ["/", "/a", "/b"]),
        ("", "loadstone: noindex", ["/", "/b"]),
    ],
)
def test_noindex_and_nofollow(site, head, header, loaded):
    site.page("/", "a")
    site.serve("/a", html(prose("a"), links=["b"], head=head), headers={"X-Robots-Tag": header})
    site.page("/b")
    assert crawl(site).sources == loaded
    assert crawl(site, ignore_robots=True).sources == ["/", "/a", "/b"]


def test_sitemaps_and_llms_txt_add_what_is_in_scope(site):
    site.serve("/robots.txt", f"Sitemap: {site.url('/all.xml')}", type="text/plain")
    site.serve("/all.xml", index(site.url("/all.xml"), site.url("/s.xml.gz"), site.url("/lost.xml")))
    packed = gzip.compress(
        urlset(f"<![CDATA[{site.url('/docs/a?x=1&copy=2')}]]>", site.url("/shop/")).encode()
    )
    site.serve("/s.xml.gz", packed, type="application/gzip")
    site.serve("/sitemap.xml", f"{site.url('/docs/b')}\n", type="text/plain")
    site.serve(
        "/docs/llms.txt", "# Docs\n\n- [C](c.md): notes\n- [Far](https://example.org/)", type="text/plain"
    )
    site.serve("/docs/c.md", "# C\n\nNotes on C.", type="text/markdown")
    for path in ("/docs/", "/docs/a", "/docs/b"):
        site.page(path)
    result = crawl(site, "/docs/")
    assert sorted(result.sources) == ["/docs/", "/docs/a?x=1&copy=2", "/docs/b", "/docs/c.md"]
    assert result.fates["/lost.xml"] == "missing: http-404"
    assert result.entry("/docs/b").found_on == site.url("/sitemap.xml")
    assert (
        crawl(site, "/docs/", no_sitemaps=True).sources
        == crawl(site, "/docs/", depth=0).sources
        == ["/docs/"]
    )


@pytest.mark.parametrize("name", ["/maps/s.xml", "/maps/s.xml.gz", "/maps/index.xml"])
def test_a_sitemap_is_a_source(site, name):
    listing = urlset(site.url("/page"), site.url("/loop"))
    site.serve("/maps/s.xml", listing, type="application/xml")
    site.serve("/maps/s.xml.gz", gzip.compress(listing.encode()), type="application/gzip")
    site.serve("/maps/index.xml", index(site.url("/maps/s.xml")), type="text/xml")
    site.page("/page")
    site.redirect("/loop", "/loop")
    fates = {name: "skipped: sitemap", "/page": "loaded", "/loop": "failed: too-many-redirects"}
    assert crawl(site, name).fates == fates


def test_a_sitemap_bomb_is_refused(site):
    site.serve("/robots.txt", f"Sitemap: {site.url('/s.gz')}", type="text/plain")
    site.serve("/s.gz", gzip.compress(b"<urlset>" + b" " * 60_000_000, 1))
    site.page("/")
    assert crawl(site).fates == {"/": "loaded", "/s.gz": "failed: too-large"}


SPELLINGS = {
    "utf-16": lambda url: urlset(url).encode("utf-16"),
    "doctype": lambda url: f"<!DOCTYPE urlset><urlset><url><loc >\n {url}\n</loc></url></urlset>",
    "prefix": lambda url: f"<s:urlset><s:loc>{url}</s:loc><image:loc>{url}2</image:loc></s:urlset>",
    "comment": lambda url: f"<urlset><!-- <loc>{url}2</loc> --><loc></loc><loc>{url}</loc></urlset>",
    "warning first": lambda url: f"<b>Warning</b>: deprecated<br>{urlset(url)}",
    "packed twice": lambda url: gzip.compress(gzip.compress(urlset(url).encode())),
    "with a comment after it": lambda url: gzip.compress(urlset(url).encode()) + b"<!-- cached -->",
    "two members": lambda url: gzip.compress(b"<urlset>") + gzip.compress(f"<loc>{url}</loc>".encode()),
    "list": lambda url: f"# Pages, but not {url}2\n{url}\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_sitemap_is_read_however_it_is_spelled(site, spelling):
    site.serve("/sitemap.xml", SPELLINGS[spelling](site.url("/orphan")), type="application/xml")
    site.page("/")
    site.page("/orphan")
    assert crawl(site).fates == {"/": "loaded", "/orphan": "loaded"}


def test_a_packed_sitemap_that_is_cut_short_is_reported(site):
    site.serve("/robots.txt", f"Sitemap: {site.url('/s.gz')}", type="text/plain")
    site.serve("/s.gz", gzip.compress(urlset(site.url("/a")).encode())[:-20])
    site.page("/")
    assert crawl(site).fates == {"/": "loaded", "/s.gz": "failed: corrupt"}


def test_a_busy_server_is_asked_again_for_the_usual_sitemap(site, quick_retries):
    site.serve("/sitemap.xml", urlset(site.url("/orphan")), type="application/xml")
    site.fail_first("/sitemap.xml", 1, lambda call: call.answer("", 503))
    site.page("/")
    site.page("/orphan")
    assert crawl(site).sources == ["/", "/orphan"]
