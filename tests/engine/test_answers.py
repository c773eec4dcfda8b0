"""Less usual ways for a server to pack a page, and to point to another."""

import gzip
import zlib

import pytest
from runs import crawl
from sites import html, prose

PAGE = html(prose("packed", 40)).encode()
PACKED = [
    ("gzip", gzip.compress(PAGE)),
    ("X-Gzip", gzip.compress(PAGE[:900]) + gzip.compress(PAGE[900:])),
    ("deflate", zlib.compress(PAGE)),
    ("deflate", zlib.compress(PAGE, wbits=-15)),
]


@pytest.mark.parametrize(("coding", "body"), PACKED, ids=["gzip", "two members", "deflate", "bare deflate"])
def test_a_packed_body_loads_only_whole(site, coding, body):
    site.serve("/", PAGE, headers={"Content-Encoding": "utf-8"})
    plain = crawl(site).text
    site.serve("/", body, headers={"Content-Encoding": coding})
    assert crawl(site).text == plain
    assert crawl(site, max_size=len(PAGE) - 1).fates == {"/": "failed: too-large"}
    site.serve("/", body[:-200], headers={"Content-Encoding": coding})
    assert crawl(site, retries=0).fates == {"/": "failed: cut-short"}


def test_only_codings_that_can_be_undone_are_asked_for(site):
    site.page("/", "unasked", "gone")
    site.serve("/unasked", b"\x1b\x03", headers={"Content-Encoding": "br"})
    site.serve("/gone", "Not packed at all", 404, {"Content-Encoding": "gzip"})
    fates = crawl(site, header="accept-encoding: gzip, br").fates
    assert fates == {"/": "loaded", "/unasked": "failed: corrupt", "/gone": "missing: http-404"}
    assert site.hits("/")[0].headers.get_all("Accept-Encoding") == ["gzip, deflate"]


def test_a_wrong_charset_is_a_warning_and_a_real_replacement_character_is_not(site):
    site.page("/", "wrong", "real")
    site.serve("/wrong", html("<p>Un café crème.</p>").encode("cp1252"))
    site.serve("/real", html("<p>Bad bytes become \ufffd.</p>"))
    result = crawl(site)
    assert "--encoding" in result.entry("/wrong").warnings[0]
    assert result.entry("/real").warnings == []


def test_links_in_headers_and_embedded_things_are_followed(site):
    things = '<embed src="a"><object data="b"></object><svg><a xlink:href="c"><text>Go</text></a></svg>'
    links = '</font>; rel=preload, </d>; title="On"; rel="next"'
    site.serve("/", html(prose("home") + things, links=["moving"]), headers={"Link": links})
    site.serve("/moving", "<p>One moment.</p>", headers={"Refresh": "0; url=/e"})
    for name in "abcde":
        site.page(f"/{name}")
    fates = crawl(site).fates
    assert fates == {"/moving": "duplicate: redirect"} | {f"/{name}": "loaded" for name in ["", *"abcde"]}


def test_a_page_that_refreshes_after_minutes_is_no_redirect(site):
    site.page("/", "board")
    site.serve("/board", html("<p>All is up.</p>", head='<meta http-equiv="refresh" content="900; url=/">'))
    assert "All is up." in crawl(site).text


def test_a_list_with_the_same_words_on_every_page_is_followed_while_it_leads_to_news(site):
    site.page("/", "list?page=1")
    for n in range(1, 61):
        site.serve(f"/list?page={n}", html(f'<a href="item/{n}">Read</a>', links=[f"?page={min(n + 1, 60)}"]))
        site.page(f"/item/{n}")
    assert sum(source.startswith("/item/") for source in crawl(site).sources) == 60
