"""Credentials, cookies, proxies, TLS and the address guard. Every name here resolves to loopback."""

import base64
import socket
import ssl
import subprocess

import pytest
import trustme
from programs import require
from runs import command, crawl, run
from sites import html, prose

from loadstone._net.environment import is_exempt
from loadstone._net.guard import PrivateAddress, is_public, public_socket


@pytest.fixture
def resolver(monkeypatch):
    """Names under .test resolve to loopback, but for those under .far.test, which don't resolve."""
    real = socket.getaddrinfo

    def resolve(host, *rest, **options):
        if host.endswith(".far.test") or not (host.endswith(".test") or host == "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


@pytest.mark.parametrize(
    "address",
    [
        *(
            "127.0.0.2",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.0.1",
            "169.254.0.7",
            "100.64.0.1",
            "0.0.0.0",
            "224.0.0.1",
        ),
        *(
            "::1",
            "::",
            "fe80::1%eth0",
            "fd00::1",
            "fec0::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ),
    ],
)
def test_no_socket_is_made_for_a_private_address(address):
    with pytest.raises(PrivateAddress):
        public_socket((socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, 80)))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::", "::ffff:93.184.216.34"])
def test_public_addresses_are_recognised(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "inner.test", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_a_redirect_cannot_reach_a_private_origin_that_was_not_named(site, new_site, resolver, host):
    inner = new_site()
    site.redirect("/", f"http://{host}:{inner.port}/")
    assert crawl(site).fates == {"/": "failed: private-address"}
    assert not inner.seen


def test_robots_txt_and_sitemaps_cannot_either(site, new_site):
    inner = new_site()
    site.serve("/robots.txt", f"Sitemap: {inner.url('/map.xml')}", type="text/plain")
    site.redirect("/sitemap.xml", inner.url())
    site.page("/")
    assert crawl(site).fates == {"/": "loaded", inner.url("/map.xml"): "failed: private-address"}
    assert not inner.seen


def test_public_only_refuses_even_a_named_origin(site, resolver):
    site.page("/")
    url = f"http://docs.test:{site.port}/"
    assert run(url, site.url(), public_only=True).fates == dict.fromkeys(
        [url, site.url()], "failed: private-address"
    )
    assert not site.seen
    assert run(url).fates == {url: "loaded"}


@pytest.mark.parametrize("value", ["a/b", '"a b\\073c"', '{"a":1}'])
def test_cookies_are_kept_across_redirects_just_as_they_came(site, value):
    def gate(call):
        if call.headers["Cookie"] == f"given=1; seen={value}":
            return call.answer(html(prose("inside")))
        return call.answer("", 302, {"Location": "/", "Set-Cookie": f"seen={value}; Path=/"})

    site.routes["/"] = gate
    assert crawl(site, header={"Cookie": "given=1"}).fates == {"/": "loaded"}


def test_credentials_go_to_their_origin_alone_and_are_written_nowhere(site, new_site, tmp_path):
    other = new_site()
    site.page("/", "away", "denied", f"http://ann:hunter2@127.0.0.1:{site.port}/linked")
    site.redirect("/away", other.url("/page"))
    site.serve("/denied", "", 401)
    other.page("/page")
    files = [tmp_path / name for name in ("ledger.jsonl", "report.html")]
    done = command(
        *("load", f"http://ann:hunter2@127.0.0.1:{site.port}/", "--header", "X-Token: hunter2"),
        *("--scope", "/", "--scope", other.url(), "--ledger", files[0], "--report", files[1]),
    )
    login = "Basic " + base64.b64encode(b"ann:hunter2").decode()
    assert {(seen.headers["Authorization"], seen.headers["X-Token"]) for seen in site.seen} == {
        (login, "hunter2")
    }
    assert {(seen.headers["Authorization"], seen.headers["X-Token"]) for seen in other.seen} == {(None, None)}
    assert "about /page" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr + "".join(file.read_text() for file in files)


def test_the_user_agent_is_honest_and_can_be_replaced(site):
    site.page("/")
    crawl(site)
    assert site.seen[-1].headers["User-Agent"].startswith("loadstone/")
    crawl(site, header="user-agent: ours/1")
    assert site.seen[-1].headers.get_all("User-Agent") == ["ours/1"]


@pytest.mark.parametrize("by_option", [True, False])
def test_requests_go_through_the_proxy(site, resolver, monkeypatch, by_option):
    proxy = f"http://ann:hunter2@127.0.0.1:{site.port}"
    if not by_option:
        monkeypatch.setenv("http_proxy", proxy)
    site.page("http://docs.far.test/")
    site.redirect("http://other.far.test/", "http://inner.test/")
    result = run("http://docs.far.test/", "http://other.far.test/", proxy=proxy if by_option else None)
    assert result.fates == {
        "http://docs.far.test/": "loaded",
        "http://other.far.test/": "failed: private-address",
    }
    assert all(seen.headers["Proxy-Authorization"] and "inner" not in seen.path for seen in site.seen)


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_direct"),
    [
        ("127.0.0.1", "127.0.0.1", True),
        ("127.0.0.1", "a.test, 127.0.0.0/8", True),
        ("127.0.0.1", "127.0.0.9/24", True),
        ("127.0.0.1", "127.0.0.1:PORT", True),
        ("127.0.0.1", "a.test,*", True),
        ("127.0.0.1", "127.0.1.0/24,::1,127.0.0.1:1,127.0.0.0/99", False),
        ("docs.site.test", ".site.test", True),
        ("docs.site.test", "*.SITE.test", True),
        ("docs.site.test", "a.test site.test:PORT", True),
        ("docs.site.test", "ite.test,127.0.0.0/8,site.test:1", False),
    ],
)
def test_no_proxy_is_obeyed(site, new_site, resolver, monkeypatch, host, no_proxy, is_direct):
    proxy = new_site()
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("NO_PROXY", no_proxy.replace("PORT", str(site.port)))
    run(f"http://{host}:{site.port}/")
    assert (bool(site.seen), bool(proxy.seen)) == (is_direct, not is_direct)


def test_no_proxy_takes_ipv6_and_default_ports():
    entries = ("::1", "[::1]", "[::1]:443", "::/120", "[::1]:80", "fd00::/8")
    assert [is_exempt("https://[::1]/", entry) for entry in entries] == [True] * 4 + [False] * 2


def test_a_socks_proxy_in_the_environment_is_named_as_the_fault(site, new_site, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{new_site().port}")
    (entry,) = crawl(site).ledger
    assert entry.reason == "proxy-error" and "SOCKS" in entry.detail


@pytest.fixture
def private_site(new_site, tmp_path, monkeypatch):
    """Its certificate is from the authority in ca.pem."""
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(variable, raising=False)
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    (site := new_site(tls=context)).page("/")
    return site


def test_a_private_ca_needs_its_bundle(private_site, tmp_path):
    assert crawl(private_site).fates == {"/": "failed: tls-error"}
    assert crawl(private_site, ca_bundle=tmp_path / "ca.pem").fates == {"/": "loaded"}
    assert crawl(private_site, insecure=True).fates == {"/": "loaded"}


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_the_environment_may_name_the_bundle(private_site, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))
    assert crawl(private_site).fates == {"/": "loaded"}
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    assert crawl(private_site, ca_bundle=tmp_path / "other.pem").fates == {"/": "failed: tls-error"}


def test_the_environments_bundle_may_be_a_folder(private_site, tmp_path, monkeypatch):
    subprocess.run([require("openssl"), "rehash", tmp_path], check=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path))
    assert crawl(private_site).fates == {"/": "loaded"}


def test_a_bundle_that_is_not_there_leaves_the_systems_certificates(
    private_site, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    assert crawl(private_site).fates == {"/": "loaded"}
    assert "REQUESTS_CA_BUNDLE is disregarded" in caplog.text


def test_a_system_without_certificates_gets_those_of_requests(private_site, tmp_path, monkeypatch):
    for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "absent"))
    monkeypatch.setattr("requests.utils.DEFAULT_CA_BUNDLE_PATH", str(tmp_path / "ca.pem"))
    assert crawl(private_site).fates == {"/": "loaded"}
