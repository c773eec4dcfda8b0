"""Errors that come with a 200: soft 404s, bot challenges and login walls."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import unquote

from loadstone import _urls
from loadstone._errors import Failed, Missing, Problem, Skipped
from loadstone._net.status import blocked
from loadstone._parsers.webpage import without_link_targets
from loadstone._reading import Page, Reading
from loadstone._sources.web.dates import without_dates

# Characters of text. A notice is a sentence or three; anything past `SHORT` is too long to be doubted alone.
_NOTICE = 350
_ERROR_PAGE = 500
_CHALLENGE_PAGE = 650
SHORT = 1500
_NOT_FOUND = re.compile(
    r"\b404\b|not found|(?:n't|n’t|not) (?:be found|find|exist)|no longer (?:exists|available)|nicht gefunden"
    r"|existiert nicht|introuvable|non trouvée|n.existe (?:pas|plus)|no (?:se ha )?encontra|não encontrad"
    r"|non trovat"
    r"|niet gevonden|nie znaleziono|hittades inte|не найден|bulunamadı|見つかりません|不存在|未找到"
    r"|找不到|찾을 수 없"
    r"|غير موجود",
    re.I,
)
_NOT_FOUND_TITLE = re.compile(
    r"\W*(?:oops|sorry|error)?\W*(?:404\W*)?(?:page not found|not found|404)\W*(?:404\W*)?(?:[-|–—·:].*)?",
    re.I,
)
_CHALLENGE_TITLE = re.compile(
    r"\W*(just a moment|one moment, please|attention required|access denied|are you (a )?(human|robot)"
    r"|ddos-guard"
    r"|(human|bot|security) (verification|check)|pardon our interruption|making sure you.re not a bot"
    r"|un (instant|momento)"
    r"|(nur )?einen moment|please wait|robot check|captcha)",
    re.I,
)
_CHALLENGE_TEXT = re.compile(
    r"checking (?:your browser|if the site connection)"
    r"|verif\w+ (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|enable javascript and cookies to continue|unusual traffic from your"
    r"|complete the (?:security check|captcha)"
    r"|(?:confirm|prove) (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)|press (?:&|and) hold",
    re.I,
)
_HINT_OF_BOTS = re.compile(r"browser|human|bot\b|captcha|cookies|automat|ray id|reference", re.I)
_REQUEST_ID = re.compile(r"\b(?=[a-z-]{0,40}\d)[0-9a-z-]{8,40}\b")
_LOGIN_URL = re.compile(
    r"/(?:log[-_]?in|sign[-_]?(?:in|on|up)|wp-login|sso|saml2?|oauth2?|authorize|register|anmeld\w*"
    r"|connexion)(?:[/.?]|$)",
    re.I,
)
_SIGN_IN = re.compile(
    r"\b(?:log|sign)[- ]?(?:in|on)\b|password|anmeld|connexion|connect|sesión|accedi|entrar|вход|войти"
    r"|ログイン|登录|登入|로그인",
    re.I,
)


def login_required() -> Problem:
    return Failed("login-required", "The site asks for a login. Pass a session with --header 'Cookie: ...'.")


def is_login_url(url: str) -> bool:
    return _LOGIN_URL.search(_urls.path(url)) is not None


def wall(reading: Reading, asked: str) -> Problem | None:
    """A bot challenge or a login form in place of the page that was asked for."""
    if not (page := reading.page):
        return None
    text = without_link_targets(reading.main_text()) if page.size < SHORT else ""
    return blocked() if _is_challenge(page, text) else _login_wall(page, text, asked, reading.url or asked)


def _is_challenge(page: Page, text: str) -> bool:
    """Two signs make a challenge, and being no more than a notice is one."""
    if page.size >= _CHALLENGE_PAGE:
        return False
    titled, worded = _CHALLENGE_TITLE.match(page.title), page.challenge or _CHALLENGE_TEXT.search(text)
    if page.size < _NOTICE:
        return bool(worded or (titled and _HINT_OF_BOTS.search(text)))
    return bool(titled and worded)


def _login_wall(page: Page, text: str, asked: str, final: str) -> Problem | None:
    brief = page.size < _NOTICE
    if is_login_url(asked):
        return (
            Skipped("login-page", "It is the site's own login form.") if page.login_form and brief else None
        )
    # A wall's URL says "login", or holds the way back to the page that it hides.
    leads_back = page.login_form and (_urls.file_name(asked) or _urls.path(asked)) in unquote(
        _urls.query(final)
    )
    if final != asked and (is_login_url(final) or leads_back):
        return login_required() if page.login_form or brief else None
    is_all_form = brief and (page.size < _NOTICE / 3 or _SIGN_IN.search(f"{page.title} {text}"))
    return login_required() if page.login_form and is_all_form else None


def soft_404() -> Problem:
    return Missing(
        "soft-404", "The site answers 200, but with its page for URLs that don't exist. Mend the link to it."
    )


def says_not_found(reading: Reading, url: str) -> bool:
    """A notice that is titled as an error, at a URL that is not about one."""
    if not (reading.page and reading.page.size < _NOTICE and _NOT_FOUND_TITLE.fullmatch(reading.page.title)):
        return False
    return not re.search(r"404|not.?found|error|status|troubleshoot", url.split("/", 3)[3], re.I)


@dataclass(frozen=True)
class CatchAll:
    """What a site answers, with a 200, for a URL that can't exist."""

    asked: str
    title: str
    size: int
    words: frozenset[str]
    says_so: bool
    # It reads as an error. Otherwise it is a real page, served for want of another.
    is_error: bool
    # The page that it really is, by a redirect or its canonical link.
    home: str | None

    @classmethod
    def of(cls, reading: Reading, asked: str) -> CatchAll:
        assert reading.page
        text, title = without_link_targets(reading.main_text()), reading.page.title
        home = reading.url if reading.url != asked else reading.page.canonical
        home = None if home == asked else home
        says_so = _NOT_FOUND.search(f"{title} {text[:_NOTICE]}") is not None
        return cls(
            asked,
            title,
            len(text),
            _words(text),
            says_so,
            says_so or (len(text) < _ERROR_PAGE and not home),
            home,
        )

    def matches(self, reading: Reading, url: str) -> bool:
        """Error pages echo the URL, and may add an id or a few suggestions."""
        if not reading.page or reading.page.size > 2 * self.size + SHORT:
            return False
        words = _words(without_link_targets(reading.main_text()))
        differing = (words ^ self.words) - _words(unquote(url)) - _words(self.asked)
        if reading.page.title == self.title and _NOT_FOUND.search(self.title):
            return len(differing) <= len(self.words)
        return bool(self.words) and all(self.says_so and word.isdigit() for word in differing)


def _words(text: str) -> frozenset[str]:
    """Dates and request ids differ from answer to answer, so they don't count."""
    return frozenset(re.findall(r"[^\W_]+", _REQUEST_ID.sub(" ", without_dates(text).lower())))
