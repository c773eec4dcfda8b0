"""Errors that come with a 200 and say so: notices, bot challenges and login walls."""

import re
from itertools import islice
from urllib.parse import unquote

from loadstone import _urls
from loadstone._content import Content, PageSignals
from loadstone._crawl import phrases
from loadstone._crawl.parsing import main_text
from loadstone._errors import Failed, Missing, Problem, Skipped
from loadstone._net.messages import blocked
from loadstone._text import without_link_targets

# Characters of text. A notice is a sentence or three; anything past `SHORT` is too long to be doubted alone.
NOTICE = 350
WORDY_NOTICE = 550
SHORT = 1500
# A server's own error page adds only its name to the title, as in "nginx/1.24.0 (Ubuntu)".
_SIGNATURE_WORDS = 4
_TITLE_PARTS = re.compile(r" [-–—·»/] |\||::")
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])|\n+")
_ABOUT_ERRORS = re.compile(
    r"(?<!\d)(?:40[0134]|429|50[0-4])(?!\d)|not.?found|error|status|troubleshoot", re.I
)
_LOGIN_URL = re.compile(
    r"/(?:log[-_]?in|sign[-_]?(?:in|on|up)|wp-login|sso|saml2?|oauth2?|authorize|register|anmeld\w*"
    r"|connexion)(?:[/.?]|$)",
    re.I,
)


def plain_text(content: Content) -> str:
    return without_link_targets(main_text(content))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def is_titled(pattern: re.Pattern[str], page: PageSignals, text: str) -> bool:
    """By its first heading, or by its title with or without the site's name."""
    heading = text.partition("\n")[0] if text.startswith("#") else ""
    return any(pattern.fullmatch(name[:200]) for name in [*_TITLE_PARTS.split(page.title)[:5], heading])


def login_required() -> Problem:
    return Failed("login-required", "The site asks for a login. Pass a session with --header 'Cookie: ...'.")


def login_page() -> Problem:
    return Skipped("login-page", "It is the site's own form for logging in, signing up or editing.")


def is_login_url(url: str) -> bool:
    return _LOGIN_URL.search(_urls.path(url)) is not None


def leads_back(final: str, asked: str) -> bool:
    """Whether the URL that a redirect led to holds the way back."""
    return (_urls.file_name(asked) or _urls.path(asked)) in unquote(_urls.query(final))


def wall(content: Content, asked: str) -> Problem | None:
    """A bot challenge or a login form in place of the page that was asked for."""
    if not (page := content.web.signals):
        return None
    text = plain_text(content) if page.size < SHORT else ""
    if page.size < SHORT and is_challenge(page, text):
        return blocked()
    final = content.web.url or asked
    # A manual's page on SSO has such a URL too, and a wall before it holds the way back.
    if is_login_url(asked) and not (final != asked and leads_back(final, asked)):
        is_form = page.login_form and (page.size < NOTICE or _asks_for_login(page, text))
        return login_page() if is_form else None
    is_wall = _asks_for_login(page, text) or (final != asked and _leads_to_login(page, text, asked, final))
    return login_required() if is_wall else None


def is_challenge(page: PageSignals, text: str) -> bool:
    """One sure sign makes a notice a challenge. A longer page needs two, and must speak of little else."""
    surely = is_titled(phrases.CHALLENGE_TITLE, page, text)
    titled = surely or is_titled(phrases.GUARD_TITLE, page, text)
    if page.size < NOTICE:
        hinted = titled and (phrases.HINT_OF_BOTS if surely else phrases.HINT_OF_A_GUARD).search(text)
        return bool(page.challenge or hinted or phrases.CHALLENGE.search(text))
    if not (titled or page.challenge) or titled + page.challenge + bool(phrases.CHALLENGE.search(text)) < 2:
        return False
    on_bots = sum(len(sentence) for sentence in sentences(text) if phrases.HINT_OF_BOTS.search(sentence))
    return page.size < WORDY_NOTICE or on_bots > page.size / 2


def _asks_for_login(page: PageSignals, text: str) -> bool:
    if page.size >= NOTICE:
        return page.login_form and page.size < WORDY_NOTICE and is_titled(phrases.LOGIN_TITLE, page, text)
    if page.login_form:
        return page.size < NOTICE / 3 or bool(phrases.HINT_OF_LOGIN.search(f"{page.title} {text}"))
    if is_titled(phrases.LOGIN_TITLE, page, text):
        return bool(phrases.LOGIN_DEMAND.search(text) or phrases.LOGIN_PROMPT.search(text))
    # A line beside some real text only offers more.
    return page.size < NOTICE / 2 and bool(phrases.LOGIN_DEMAND.search(text))


def _leads_to_login(page: PageSignals, text: str, asked: str, final: str) -> bool:
    """A wall is called "login", or its URL holds the way back. A manual's page on SSO may have moved too."""
    has_way_back = leads_back(final, asked)
    if page.login_form:
        return is_login_url(final) or has_way_back or is_titled(phrases.LOGIN_TITLE, page, text)
    if page.size >= NOTICE:
        return False
    return (
        is_login_url(final) + has_way_back + (page.shell or is_titled(phrases.LOGIN_TITLE, page, text)) >= 2
    )


def soft_404() -> Problem:
    return Missing(
        "soft-404", "The site answers 200, but with its page for URLs that don't exist. Mend the link to it."
    )


def says_not_found(content: Content, url: str) -> bool:
    return _is_notice(phrases.NOT_FOUND_TITLE, content, url)


def error_notice(content: Content, url: str) -> Problem | None:
    """A server's fault, or a "not found" in place of a file or after a redirect. `url` was asked for."""
    if _is_about_errors(url):
        return None
    if not (page := content.web.signals):
        parts = list(islice(content.parts, 2))
        text = parts[0].text if len(parts) == 1 and len(parts[0].text) < NOTICE / 2 else ""
        if phrases.BARE_NOT_FOUND.match(text):
            return soft_404()
        return _fault() if phrases.BARE_FAULT.match(text) or phrases.CRASH.match(text) else None
    if (content.web.url or url) != url and says_not_found(content, url):
        return soft_404()
    text = plain_text(content) if page.size < (NOTICE if page.title else SHORT) else ""
    if _is_notice(phrases.FAULT_TITLE, content, url):
        others = (
            line
            for line in text.replace(page.title, "").split("\n")
            if not phrases.FAULT_TITLE.fullmatch(line)
        )
        if len(" ".join(others).split()) <= _SIGNATURE_WORDS or phrases.FAULT.search(text):
            return _fault()
    is_crash = phrases.CRASH.match(text) and (
        not page.title or re.search("error|maintenance", page.title, re.I)
    )
    return _fault() if is_crash or (not page.title and phrases.BARE_FAULT.match(text)) else None


def _fault() -> Problem:
    return Failed("error-page", "The site answers 200, but with a notice of a fault. Try later.")


def _is_notice(title: re.Pattern[str], content: Content, url: str) -> bool:
    """Brief and titled as an error, at a URL that is not about one."""
    if not content.web.signals or content.web.signals.size >= NOTICE:
        return False
    return is_titled(title, content.web.signals, plain_text(content)) and not _is_about_errors(url)


def _is_about_errors(url: str) -> bool:
    return _ABOUT_ERRORS.search(url.split("/", 3)[-1]) is not None
