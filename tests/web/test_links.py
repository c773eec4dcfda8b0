import pytest
from pdfs import pdf
from runs import crawl
from sites import html, prose


@pytest.mark.parametrize(
    ("start", "href", "target"),
    [
        ("/en/index.html", "api.html", "/en/api.html"),
        ("/start.html", "b.html", "/b.html"),
        ("/", "/a", "/a"),
        ("/a/", " b\n.html ", "/a/b.html"),
        ("/a/", "x/../b", "/a/b"),
        ("/a/", "\\a\\b", "/a/b"),
        ("/a/", "v?x=1&amp;y=2", "/a/v?x=1&y=2"),
        ("/a/list", "?page=2", "/a/list?page=2"),
        ("/a/", "руководство 1.html", "/a/руководство 1.html"),
        ("/a/", "File:Logo.png", None),
        ("/a/", "./File:Logo.png", "/a/File:Logo.png"),
        ("/a/", "three.js", "/a/three.js"),
    ],
)
def test_a_link_leads_where_a_browser_would_go(site, start, href, target):
    site.page(start, href)
    site.page(target or "/unused")
    result = crawl(site, start)
    assert result.sources[0] == start
    assert len(result.documents) == (2 if target else 1)
    assert not target or f"about {target.replace('&', '')}" in result.text.replace("\\", "").replace("&", "")


def test_dot_dot_climbs_one_level(site):
    site.page("/core/quick/", "../docker")
    site.page("/core/docker")
    assert crawl(site, "/core/quick/", scope="/").sources == ["/core/quick/", "/core/docker"]


def test_links_resolve_after_redirects(site):
    site.redirect("/", "/stable/", 302)
    site.page("/stable/", "r")
    site.redirect("/stable/r", "r/")
    site.page("/stable/r/", "k")
    site.page("/stable/r/k")
    result = crawl(site)
    assert result.sources == ["/stable/", "/stable/r/", "/stable/r/k"]
    assert result.fates["/"] == result.fates["/stable/r"] == "duplicate: redirect"
    assert len(site.hits("/stable/r/")) == 1


def test_base_href_is_obeyed(site):
    site.page("/x/y", "a", head='<base href="/">')
    site.page("/a")
    assert crawl(site, "/x/y", scope="/").sources == ["/x/y", "/a"]


def test_a_meta_refresh_stub_is_a_redirect(site):
    site.serve("/", '<meta http-equiv="refresh" content="0;url=en/"><p>Redirecting…</p>')
    site.page("/en/", "next")
    site.page("/en/next")
    assert crawl(site).fates == {"/": "duplicate: redirect", "/en/": "loaded", "/en/next": "loaded"}


def test_a_page_that_refreshes_itself_is_a_page(site):
    site.serve("/", html("<p>All is well.</p>", head='<meta http-equiv="refresh" content="30">'))
    assert crawl(site).fates == {"/": "loaded"}


def test_frames_and_image_maps_are_links(site):
    site.serve("/", '<frameset><frame src="menu"><frame src="text"></frameset>')
    site.serve("/menu", html('<map><area href="area"></map><iframe src="inner"></iframe>' + prose("menu")))
    for path in ("/text", "/area", "/inner"):
        site.page(path)
    assert crawl(site).sources == ["/menu", "/text", "/area", "/inner"]


def test_bad_links_cost_nothing(site):
    bad = [
        "http://[",
        "http://a b/",
        "javascript:x()",
        "mailto:a@example.org",
        "data:,x",
        "//",
        "\0",
        "http://x:99999",
    ]
    site.page("/", *bad, "good")
    site.page("/good")
    assert crawl(site).sources == ["/", "/good"]


def test_a_page_linked_twice_is_requested_once(site):
    site.page("/", "a", "b")
    site.page("/a", "c", "c#top", "%63")
    site.page("/b", "c")
    site.page("/c")
    assert crawl(site).sources == ["/", "/a", "/b", "/c"]
    assert len(site.hits("/c")) == 1


def test_the_server_says_what_a_url_is(site):
    signed = "x.pdf?sig=" + "a" * 300
    site.page("/", "report.pdf", "download", "logo", "logo.png", "style.css?v=1", signed, "broken.pdf")
    site.page("/report.pdf")
    site.serve("/download", pdf(["The quarterly figures"]), type="application/octet-stream")
    site.serve("/x.pdf", pdf(["A signed copy"]), type="application/pdf")
    site.serve("/broken.pdf", b"%PDF-1.4 and no more", type="application/pdf")
    site.serve("/logo", b"\x89PNG\r\n\x1a\n" + bytes(99), type="image/png")
    result = crawl(site)
    assert [document.metadata["type"] for document in result.documents] == ["html", "html", "pdf", "pdf"]
    assert {result.fates[path] for path in ("/logo", "/logo.png", "/style.css?v=1")} == {
        "skipped: not-a-document"
    }
    assert result.fates["/broken.pdf"] == "failed: corrupt"
    assert not site.hits("/logo.png")


@pytest.mark.parametrize(
    ("text", "codec", "header", "head"),
    [
        ("café à côté, señor", "latin-1", "text/html; charset=iso-8859-1", ""),
        ("café à côté", "latin-1", 'text/html; charset="ISO-8859-1"', '<meta charset="utf-8">'),
        ("한국어 문서입니다", "utf-8", "text/html", ""),
        ("中文文档说明", "gbk", "text/html", "<meta charset=gbk>"),
        ("naïve", "utf-8", "text/html; charset=nonsense", ""),
        ("Größe", "utf-16", "text/html; charset=utf-8", ""),
    ],
)
@pytest.mark.parametrize("raw", [False, True])
def test_text_is_decoded_as_declared(site, text, codec, header, head, raw):
    page = html(f"<p>{text}</p>", head=head)
    site.serve("/", page.encode(codec), type=header)
    (document,) = crawl(site, raw=raw).documents
    assert document.text == (page if raw else f"# A page\n\n{text}")


def test_an_empty_xhtml_element_does_not_swallow_the_page(site):
    page = (
        '<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a.js"/></head><body>{}</body></html>'
    )
    site.serve("/", page.format(prose("xhtml")), type="application/xhtml+xml")
    assert "about xhtml" in crawl(site, render="never").text


def test_a_page_gives_markdown_and_metadata(site):
    head = (
        '<meta name="description" content="How to pay"><meta property="article:published_time" '
        'content="2024-03-05">'
    )
    site.serve(
        "/", html('<p>See <a href="faq?a=1">the FAQ</a>.</p>', title="Billing", head=head, footer="© Us")
    )
    (document,) = crawl(site, depth=0).documents
    assert document.text == f"# Billing\n\nSee [the FAQ]({site.origin}/faq?a=1)."
    wanted = {
        "source": site.url(),
        "type": "html",
        "title": "Billing",
        "language": "en",
        "date": "2024-03-05",
    }
    assert wanted.items() | {("description", "How to pay")} <= document.metadata.items()


def test_select_names_the_content_and_a_miss_keeps_the_links(site):
    site.page("/", "a")
    site.serve("/a", html('<p>Outside</p><div class="note"><p>Inside</p></div>'))
    result = crawl(site, select=".note")
    assert (result.text, result.fates["/"]) == ("Inside", "failed: no-match")
