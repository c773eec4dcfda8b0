"""Links that are there to log in or to edit. A login form behind one is no lost content."""

import re
from urllib.parse import unquote

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl.error_pages import WORDY_NOTICE
from loadstone._model import Input
from loadstone._options import Options

_LOG_OUT = r"(?:log|sign)[-_]?(?:out|off)"
_ACCOUNT = (
    rf"{_LOG_OUT}|(?:log|sign)[-_]?(?:in|on|up)|register|create[-_]?account|resendpwd|sendpassword"
    r"|(?:lost|forgot|reset)[-_]?(?:user)?password|password[-_]?reset"
)
_ENDING = r"(?:\.\w{2,6})?/?$"
_VERB = r"(?:^|[&;])(?:action|veaction|do|mode|act|op|task)="
_ACCOUNT_PATH = re.compile(
    rf"/(?:{_ACCOUNT}|wp-(?:login|signup)|anmelden|connexion|(?:password|session)s?/new){_ENDING}", re.I
)
_LOG_OUT_PATH = re.compile(rf"(?:/(?:accounts?|users?|auth|sessions?|admin))?/{_LOG_OUT}{_ENDING}", re.I)
# Wikis' own names for such pages, which no page about them would have.
_ACCOUNT_PAGE = re.compile(
    rf"(?:/|title=)Special:(?:User)?(?:{_ACCOUNT})\b|[?&;]do=(?:login|resendpwd)\b|[?&;](?:action|do)={_LOG_OUT}\b",
    re.I,
)
_ACTION = re.compile(
    rf"{_VERB}(?:{_ACCOUNT}|edit(?:page|form|post)?|formedit|new|add|create|delete|move|rename|revert|rollback"
    r"|(?:un)?(?:watch|subscribe)|upload|attach(?:file)?|media|admin|profile|post|reply|quote|purge)(?:[&;]|$)",
    re.I,
)
# MediaWiki's namespace for pages that are tools, in its larger languages.
_SPECIAL = r"(?:E?sp[eé][czs]i[aá]a?l\w{0,2}|Specjalna|Toiminnot|Özel|Istimewa|Служебная|特別|特殊|특수|خاص)"
_TOOL = re.compile(
    rf"[/=]{_SPECIAL}:\w|/wp-admin\b|/-/(?:edit|ide|new|forks)/|/(?:edit|create|copy)\w+\.action"
    rf"|/(?:edit|newticket|prefs|my-account|(?:issues|merge_requests|topics)/new){_ENDING}",
    re.I,
)
_VERBS_BENEATH = ("new", "delete", "watch", "reply")
# Where to send the reader afterwards. The shorter names have other uses, unless their value is an address.
_WAY_BACK = re.compile(
    r"(?:^|(?<=[&;?]))(?:(?:return|redirect|back)[-_]?(?:to|ur[il]|path)\w*=|(?:os_destination|came_from)="
    r"|(?:next|return|redirect|continue|destination|goto|rd)=(?:/|%2F|http))[^&;]*",
    re.I,
)
# What a login's own page may answer: each is a failure anywhere else.
_REFUSALS = ("login-required", "http-401", "http-403", "blocked", "empty-shell")


def is_account_page(url: str, options: Options) -> bool:
    """Beyond doubt, so that no request is needed; or a request would end the caller's session."""
    path = _urls.path(url)
    if _LOG_OUT_PATH.fullmatch(path) and any(name.lower() == "cookie" for name, _ in options.header):
        return True
    own_address, ways_back = _WAY_BACK.subn("", url)
    return bool((ways_back and _ACCOUNT_PATH.search(path)) or _ACCOUNT_PAGE.search(unquote(own_address)))


def labelled_as_login(page: Content) -> set[str]:
    """The URLs of a page's links that say "Log in", "Edit" or the like."""
    hrefs = page.web.signals.login_links if page.web.signals else []
    return set(_urls.resolve_all(hrefs, page.web.url)) if hrefs and page.web.url else set()


def led_to_login(link: Input, content: Content) -> bool:
    """Whether a link that may be to a login has proved so. Its URL or its label alone proves nothing."""
    page = content.web.signals
    is_refused = content.problem and content.problem.reason in _REFUSALS
    is_form = page and page.login_form and page.size < WORDY_NOTICE
    return bool(is_refused or is_form) and _may_be_login(link)


def _may_be_login(link: Input) -> bool:
    path, query = _urls.path(link.key), _urls.query(link.key)
    above, _, verb = path.rstrip("/").rpartition("/")
    if verb in _VERBS_BENEATH and link.found_on and _urls.path(link.found_on).rstrip("/") == above:
        return True
    is_tool = _TOOL.search(unquote(path)) or _TOOL.search(unquote(query)) or _ACTION.search(query)
    return bool("login" in link.data or is_tool or _ACCOUNT_PATH.search(path) or _WAY_BACK.search(query))
