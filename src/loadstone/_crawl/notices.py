"""A crawl's tests of a page that other code fetched, of which we have only the title and the text."""

from itertools import islice

from loadstone._content import Content, PageSignals, Web
from loadstone._crawl import consent_walls
from loadstone._crawl.error_pages import SHORT, error_notice, is_challenge, says_not_found
from loadstone._errors import Failed, Missing, Problem
from loadstone._net.messages import blocked
from loadstone._text import without_link_targets


def notice_in(content: Content, url: str) -> Problem | None:
    parts = list(islice(content.parts, 2))
    if len(parts) != 1 or parts[0].metadata.get("type") not in ("html", "text") or len(parts[0].text) > SHORT:
        return None
    text = without_link_targets(parts[0].text).strip()
    signals = PageSignals(str(parts[0].metadata.get("title", "")), len(" ".join(text.split())), text=text)
    page = Content(parts, web=Web(signals=signals))
    if says_not_found(page, url):
        return Missing("soft-404", "The source gave a page that says it was not found. Check the URL.")
    if error_notice(page, url):
        return Failed("error-page", "The source gave a notice of a fault in place of the page. Try later.")
    if isinstance(consent_walls.wall(page, url), Failed):
        detail = (
            "The source gave a demand for consent to cookies in place of the page. Have it send your answer."
        )
        return Failed("consent-required", detail)
    return blocked() if is_challenge(signals, text) else None
