"""What the environment says of proxies and certificates, read as requests, httpx and curl read it."""

import ipaddress
import logging
import os
import ssl
import urllib.request
from urllib.parse import urlsplit

from loadstone._errors import Failed

_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")

_log = logging.getLogger("loadstone")


def proxy_for(url: str, proxies: dict[str, str]) -> str | None:
    """This URL's proxy among those that `urllib.request.getproxies` found."""
    proxy = proxies.get(url.partition(":")[0]) or proxies.get("all")
    # The last test is for the system's own settings, on macOS and Windows.
    if not proxy or is_exempt(url, proxies.get("no", "")) or urllib.request.proxy_bypass(url.split("/")[2]):
        return None
    if proxy.lower().startswith("socks"):
        detail = "The environment names a SOCKS proxy. Pass an HTTP one with --proxy, or set NO_PROXY."
        raise Failed("proxy-error", detail)
    return proxy


def is_exempt(url: str, no_proxy: str) -> bool:
    """Whether the list has `*`, a range that holds the URL's address, or its host or a domain above it."""
    parts = urlsplit(url)
    host, port = (parts.hostname or "").rstrip("."), parts.port or (443 if parts.scheme == "https" else 80)
    names = (host, f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    return any(
        entry == "*"
        or _is_in_range(host, entry)
        or any(f".{name}".endswith(f".{entry.strip('*.')}") for name in names)
        for entry in no_proxy.lower().replace(",", " ").split()
    )


def _is_in_range(host: str, entry: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:  # one of the two is a name
        return False


def trusted_certificates() -> ssl.SSLContext:
    """The system's, which SSL_CERT_FILE and SSL_CERT_DIR may name, and the bundle that requests would use."""
    context, system = ssl.create_default_context(), ssl.get_default_verify_paths()
    if variable := next(filter(os.environ.get, _BUNDLES), None):
        path = os.environ[variable]
        try:
            if os.path.isdir(path):
                context.load_verify_locations(capath=path)
            elif path != system.cafile:
                context.load_verify_locations(cafile=path)
        except OSError as error:
            _log.warning("%s is disregarded, as %s holds no certificates: %s", variable, path, error)
    elif not (system.cafile or system.capath):  # as with python.org's build for macOS
        from requests.utils import DEFAULT_CA_BUNDLE_PATH

        context.load_verify_locations(cafile=DEFAULT_CA_BUNDLE_PATH)
    return context
