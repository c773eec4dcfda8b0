"""Links that are there to log in or to edit. A login form behind one is no lost content."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from loadstone import _urls
from loadstone._content import Content
from loadstone._crawl.error_pages import WORDY_NOTICE, login_page
from loadstone._errors import Problem
from loadstone._model import Input

_ACCOUNT = (
    r"(?:log|sign)[-_]?(?:in|on|out|off|up)|register|create[-_]?account|resendpwd|sendpassword"
    r"|(?:lost|forgot|reset)[-_]?(?:user)?password|password[-_]?reset"
)
_ENDING = r"(?:\.\w{2,6})?/?$"
_VERB = r"(?:^|[&;])(?:action|veaction|do|mode|act|op|task)="
_ACCOUNT_PATH = re.compile(rf"/(?:{_ACCOUNT}|anmelden|connexion|(?:password|session)s?/new){_ENDING}", re.I)
_ACCOUNT_QUERY = re.compile(rf"{_VERB}(?:{_ACCOUNT})(?:[&;]|$)", re.I)
# Programs' own names for such pages, which no page about them would have.
_ACCOUNT_PROGRAM = re.compile(
    rf"[/=]Special:(?:User)?(?:{_ACCOUNT})\b|/wp-(?:login|signup)\.php|/(?:{_ACCOUNT})\.action", re.I
)
_ACTION = re.compile(
    rf"{_VERB}(\w*edit\w*|new|add|create|delete|move|rename|revert|rollback|(?:un)?(?:watch|subscribe)|upload"
    r"|attach\w*|media|admin|profile|post|reply|quote|report|purge)(?:[&;]|$)",
    re.I,
)
# MediaWiki's namespace for pages that are tools, in its larger languages.
_SPECIAL = r"(?:E?sp[eé][czs]i[aá]a?l\w{0,2}|Specjalna|Toiminnot|Özel|Istimewa|Служебная|特別|特殊|특수|خاص)"
_TOOL = re.compile(
    rf"[/=]({_SPECIAL}:[\w-]+)|/(wp-admin)\b|/-/(edit|ide|new|forks)/|/((?:edit|create|copy)\w+\.action)"
    rf"|/(newticket|prefs|my-account|(?:issues|merge_requests|topics)/new){_ENDING}",
    re.I,
)
_VERBS_BENEATH = ("edit", "new", "delete", "watch", "reply")
# Where to send the reader afterwards. The shorter names have other uses, unless their value is an address.
_WAY_BACK = re.compile(
    r"(?:^|(?<=[&;]))(?:(?:return|redirect|back)[-_]?(?:to|ur[il]|path)\w*=|(?:os_destination|came_from)="
    r"|(?:next|return|redirect|continue|destination|goto|rd)=(?:/|%2F|http))[^&;]*",
    re.I,
)
# What a login's own page may answer: each is a failure anywhere else.
_REFUSALS = ("login-required", "login-page", "http-401", "http-403", "blocked", "empty-shell")


class LoginLinks:
    """A site has such a link on each page, so the first of each kind answers for the rest."""

    def __init__(self) -> None:
        self._turns = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._leads_to_login: dict[str, bool] = {}

    async def read(self, link: Input, read: Callable[[], Awaitable[Content]]) -> Content:
        if _is_account_page(link.key):
            raise login_page()
        if not (kind := kind_of(link)):
            return await read()
        async with self._turns[kind]:
            if kind not in self._leads_to_login:
                self._leads_to_login[kind] = False
                content = await _unless_login(read)
                self._leads_to_login[kind] = bool(content.problem and content.problem.reason == "login-page")
                return content
        if self._leads_to_login[kind]:
            raise login_page()
        return await _unless_login(read)


def labelled_as_login(page: Content) -> set[str]:
    """The URLs of a page's links that say "Log in", "Edit" or the like."""
    hrefs = page.web.signals.login_links if page.web.signals else []
    return set(_urls.resolve_all(hrefs, page.web.url)) if hrefs and page.web.url else set()


def kind_of(link: Input) -> str | None:
    """What a link that may lead to a login has in common with its like on other pages."""
    url, query = link.key, _urls.query(link.key)
    path = _urls.path(url)
    if (
        named := _ACTION.search(query)
        or _TOOL.search(unquote(f"{path}?{query}" if query else path))
        or _TOOL.search(path)
    ):
        return f"{_urls.origin(url)} {named[named.lastindex or 0]}"
    above, _, verb = path.rstrip("/").rpartition("/")
    if verb in _VERBS_BENEATH and link.found_on and _urls.path(link.found_on).rstrip("/") == above:
        return f"{_urls.origin(url)} /{verb}"
    if _WAY_BACK.search(query) or _ACCOUNT_PATH.search(path) or verb == "edit" or "login" in link.data:
        return f"{_urls.origin(url)}{path}?{_WAY_BACK.sub('', query).strip('&;')}"
    return None


def _is_account_page(url: str) -> bool:
    """Beyond doubt, so that no request is needed. One to log out would end the caller's session."""
    query = _urls.query(url)
    has_way_back = _ACCOUNT_PATH.search(_urls.path(url)) and _WAY_BACK.search(query)
    own_address = unquote(_WAY_BACK.sub("", url))
    return bool(has_way_back or _ACCOUNT_QUERY.search(query) or _ACCOUNT_PROGRAM.search(own_address))


async def _unless_login(read: Callable[[], Awaitable[Content]]) -> Content:
    try:
        content = await read()
    except Problem as problem:
        if problem.reason not in _REFUSALS:
            raise
        return Content(problem=login_page())
    page = content.web.signals
    is_form = page and page.account_form and page.size < WORDY_NOTICE
    if is_form or (content.problem and content.problem.reason in _REFUSALS):
        return content.refused(login_page())
    return content
