"""What an HTTP status means for the ledger."""

from __future__ import annotations

import re
import time
from email.utils import mktime_tz, parsedate_tz

from loadstone._errors import Failed, Missing, Problem
from loadstone._net.messages import Response, Transient

REDIRECTS = (301, 302, 303, 307, 308)
_CHALLENGE = re.compile(
    rb"_cf_chl_opt|captcha-delivery\.com|px-captcha|<title>\s*(Just a moment|Attention Required)", re.I
)
_ADVICE = {
    401: "Pass credentials with --auth or --header.",
    403: "The site refuses this client. Pass credentials with --header, or ask its owner for access.",
    407: "The proxy wants a login: put it in --proxy.",
    429: "The site kept asking us to slow down. Try later with --delay, or raise --max-wait.",
}


def blocked() -> Failed:
    return Failed("blocked", "The site answered with a bot challenge. Ask its owner to let loadstone in.")


def is_challenge(response: Response) -> bool:
    if response.header("cf-mitigated") == "challenge" or response.header("x-amzn-waf-action"):
        return True
    return response.status in (403, 429, 503) and _CHALLENGE.search(response.body) is not None


def problem_of(response: Response) -> Problem | None:
    status = response.status
    if is_challenge(response):
        return blocked()
    if status == 206 and not _is_whole(response.header("content-range")):
        return Transient("cut-short", "The server sent only a part of the body. Try later.")
    if response.ok:
        return None
    if status in (404, 410):
        return Missing(f"http-{status}", "Nothing is at this URL. Mend or remove the link to it.")
    if status >= 500 or status in (408, 429):
        return Transient(f"http-{status}", _ADVICE.get(status, "The server had a fault. Try later."))
    return Failed(
        f"http-{status}", _ADVICE.get(status, "The server gave no page. Check the URL in a browser.")
    )


def _is_whole(content_range: str) -> bool:
    span = re.fullmatch(r"bytes 0-([0-9]{1,18})/([0-9]{1,18})", content_range.strip())
    return span is not None and int(span[1]) + 1 == int(span[2])


def http_date(text: str) -> float | None:
    try:
        return mktime_tz(parsed) if (parsed := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None


def retry_after(response: Response) -> float:
    """The seconds that the server asks us to wait; 0 if it doesn't say."""
    value = response.header("retry-after").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    # A date is measured against the server's own clock.
    return max(0.0, (http_date(value) or 0) - (http_date(response.header("date")) or time.time()))
