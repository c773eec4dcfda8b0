"""A demand for consent to cookies, in a page's place or at the end of a redirect. We never answer one."""

import re

from loadstone import _urls
from loadstone._content import Content, PageSignals
from loadstone._crawl import phrases
from loadstone._crawl.error_pages import NOTICE, SHORT, is_titled, leads_back, plain_text, sentences
from loadstone._errors import Failed, Problem, Skipped
from loadstone._html.signals.consent import COOKIES, WALL_TITLE, is_all_demand

_CONSENT_HOST = re.compile(r"https?://(?:\w*consent|guce|myprivacy|cookiewall)\.", re.I)
_CONSENT_PATH = re.compile(
    r"/(?:(?:cookies?|gdpr|privacy|collect)[-_]?)?consent(?:[/.]|$)|/(?:cookie|consent|privacy)[-_]?(?:wall|gate)"
    r"|/(?:accept[-_]?cookies|cookies?[-_/](?:accept|settings|preferences)|zustimmung|einwilligung|consentement)\b",
    re.I,
)
_LEGAL = re.compile(rf"{COOKIES.pattern}|priva[ct]|terms|legal|datenschutz|confidentialit", re.I)


def consent_required() -> Problem:
    return Failed(
        "consent-required",
        "The site demands consent to cookies before it shows the page. "
        "Answer it in a browser, and pass the cookie that it sets with --header 'Cookie: ...'.",
    )


def is_detour(asked: str, target: str, *, is_permanent: bool) -> bool:
    """Whether a redirect leads to a demand for consent, by its URL alone. A page about one may have moved."""
    is_passing = not is_permanent or leads_back(target, asked)
    return target != asked and is_passing and _is_consent_url(target) and not _is_consent_url(asked)


def wall(content: Content, asked: str) -> Problem | None:
    """Asked once any scripts have run, since a banner is all that an empty shell has."""
    page = content.web.signals
    if not page or not (page.consent or page.size < 2 * SHORT):
        return None
    final = content.web.url or asked
    was_sent_there = is_detour(asked, final, is_permanent=bool(content.moved))
    if not (page.consent or was_sent_there or _is_titled_as_a_wall(page, content)):
        return None
    text = plain_text(content)
    if _is_a_policy(page, text, final):
        return None
    # Its buttons may be in a frame, or wait for a script.
    demands = bool(phrases.CONSENT_DEMAND.search(text))
    if was_sent_there:
        is_bare = page.size < NOTICE or COOKIES.search(text)
        if demands or not page.size or (is_bare and leads_back(final, asked)):
            return consent_required()
    if not (page.consent or (demands and _is_titled_as_a_wall(page, content) and is_all_demand(_said(text)))):
        return None
    if _is_consent_url(asked):
        return Skipped("consent-page", "It is the site's own form for consent to cookies.")
    return consent_required()


def _is_titled_as_a_wall(page: PageSignals, content: Content) -> bool:
    return page.size < SHORT and any(map(WALL_TITLE.match, (page.title, plain_text(content))))


def _is_a_policy(page: PageSignals, text: str, url: str) -> bool:
    """It may well have the same buttons."""
    is_legal = _LEGAL.search(_urls.path(url)) and _LEGAL.search(page.title) and not _is_consent_url(url)
    return bool(is_legal and _said(text)) or is_titled(phrases.COOKIE_POLICY_TITLE, page, text)


def _said(text: str) -> list[str]:
    return [sentence for sentence in sentences(text) if not sentence.startswith("#")]


def _is_consent_url(url: str) -> bool:
    return bool(_CONSENT_HOST.match(url) or _CONSENT_PATH.search(_urls.path(url)))
